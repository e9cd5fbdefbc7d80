//! Reads `[matrix]` and `[[include]]`, each into a block of cells.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use rustc_hash::FxHashSet;
use statemill_engine::{Criterion, Generator, Oracle};

use super::cells::Block;
use super::models::Models;
use super::outside::Tools;
use super::sets::Sets;
use super::value::{Table, Value};
use crate::config::COMMON;
use crate::{Config, Id, ModelEntry, NamedSet, Sweep};

const MAX_CONFIGS: u128 = 1_000_000;

pub fn is_axis(key: &str) -> bool {
    ["model", "criterion", "generator", "mutants", "oracle"].contains(&key) || COMMON.contains(&key)
}

/// What one table says. An `[[include]]` takes from the matrix all that it does not say.
#[derive(Clone, Default)]
struct Said<'a> {
    models: Vec<usize>,
    criteria: Vec<(u32, Value<'a>)>,
    generators: Vec<String>,
    /// By generator, or under `None` for all, and then by key.
    settings: BTreeMap<(Option<String>, String), Value<'a>>,
}

pub struct Matrix<'a> {
    pub models: Vec<ModelEntry>,
    pub files: BTreeMap<Id, Vec<u8>>,
    pub warnings: Vec<String>,
    pub criteria: Vec<Criterion>,
    pub sweeps: Vec<Sweep>,
    pub sets: Vec<NamedSet>,
    pub oracles: Vec<Oracle>,
    pub defined: &'a Sets,
    tools: &'a Tools,
    pub(super) blocks: Vec<Block<'a>>,
}

impl<'a> Matrix<'a> {
    pub fn read(
        matrix: Value<'a>,
        includes: &[Value<'a>],
        defined: &'a Sets,
        tools: &'a Tools,
        base: &'a Path,
    ) -> Result<Self> {
        let mut table = matrix.table()?;
        let mut read = Self {
            models: Vec::new(),
            files: BTreeMap::new(),
            warnings: Vec::new(),
            criteria: Vec::new(),
            sweeps: Vec::new(),
            sets: defined.chosen(table.take("mutants"))?,
            oracles: oracles(table.take("oracle"))?,
            defined,
            tools,
            blocks: Vec::new(),
        };
        let mut models = Models::new(base);
        let defaults = Said { generators: vec![Generator::DEFAULT.to_owned()], ..Said::default() };
        let said = read.block(table, &defaults, &mut models)?;
        for include in includes {
            read.block(include.table()?, &said, &mut models)?;
        }
        // Settings for a generator that never runs are more likely a slip than a wish.
        for ((generator, _), at) in &said.settings {
            if let Some(name) = generator
                && read.sweeps.iter().all(|sweep| sweep.generator != *name)
            {
                return Err(at.error(format_args!(
                    "`{name}` has settings but never runs; add it to `generator`, or remove them"
                )));
            }
        }
        let loaded = models.load()?;
        for model in read.blocks.iter_mut().flat_map(|block| &mut block.models) {
            *model = loaded.entry_of[*model] as usize;
        }
        (read.models, read.files, read.warnings) = (loaded.entries, loaded.files, loaded.warnings);
        Ok(read)
    }

    fn block(
        &mut self,
        mut table: Table<'a>,
        inherited: &Said<'a>,
        models: &mut Models<'a>,
    ) -> Result<Said<'a>> {
        let mut said = inherited.clone();
        if let Some(value) = table.take("model") {
            said.models.clear();
            for item in value.filled_list()? {
                said.models.extend(models.mention(item)?);
            }
        }
        if let Some(value) = table.take("criterion") {
            let numbered = value.filled_list()?.into_iter().map(|at| Ok((self.criterion(at)?, at)));
            said.criteria = numbered.collect::<Result<_>>()?;
        }
        if let Some(value) = table.take("generator") {
            let name = |at: Value| Ok(at.blame(self.tools.config(at.string()?))?.name().to_owned());
            said.generators = value.filled_list()?.into_iter().map(name).collect::<Result<_>>()?;
        }
        for key in COMMON {
            if let Some(value) = table.take(key) {
                said.settings.retain(|(_, inherited), _| inherited != key);
                said.settings.insert((None, key.to_owned()), value);
            }
        }
        for (generator, settings) in table.take_if(|value| value.is_table()) {
            let generator = settings.blame(self.tools.config(&generator))?.name().to_owned();
            for (key, value) in settings.table()?.take_if(|_| true) {
                said.settings.insert((Some(generator.clone()), key), value);
            }
        }
        table.finish(|key| misplaced(key, &said.generators))?;
        for (axis, missing) in
            [("model", said.models.is_empty()), ("criterion", said.criteria.is_empty())]
        {
            if missing {
                return Err(table.whole.error(format_args!("the matrix needs a `{axis}`")));
            }
        }
        let first = self.sweeps.iter().map(Sweep::len).sum::<usize>() as u32;
        let mut end = u128::from(first);
        for generator in &said.generators {
            let sweep = sweep(generator, &said, self.tools)?;
            end += sweep
                .axes
                .iter()
                .fold(1, |n: u128, (_, v)| n.saturating_mul(v.len() as u128))
                .min(MAX_CONFIGS + 1);
            if end > MAX_CONFIGS {
                return Err(table.whole.error(format_args!(
                    "the settings make more than {MAX_CONFIGS} configs; split the campaign"
                )));
            }
            self.sweeps.push(sweep);
        }
        let (models, criteria) = (said.models.clone(), said.criteria.clone());
        let generators = said.generators.len();
        self.blocks.push(Block { models, criteria, configs: first..end as u32, generators });
        Ok(said)
    }

    fn criterion(&mut self, at: Value) -> Result<u32> {
        let criterion = self.defined.criterion(at)?;
        let known = self.criteria.iter().position(|known| *known == criterion);
        Ok(known.unwrap_or_else(|| {
            self.criteria.push(criterion);
            self.criteria.len() - 1
        }) as u32)
    }
}

/// A generator's own value goes before a common one. One that is no search has no `budget`.
fn sweep(generator: &str, said: &Said, tools: &Tools) -> Result<Sweep> {
    let mut config = tools.config(generator)?;
    let mut given = BTreeMap::new();
    for ((owner, key), at) in &said.settings {
        if owner.as_deref().map_or(config.has(key), |owner| owner == generator) {
            given.insert(key, at);
        }
    }
    let mut axes = Vec::new();
    for (key, at) in given {
        let (mut values, mut seen) = (Vec::new(), FxHashSet::default());
        for item in at.filled_list()? {
            let value = item.blame(config.set(key, &item.scalar()?))?;
            if seen.insert(value.clone()) {
                values.push(value);
            }
        }
        axes.push((key.clone(), values));
    }
    Ok(Sweep { generator: generator.to_owned(), is_outside: tools.has(generator), axes })
}

fn oracles(value: Option<Value>) -> Result<Vec<Oracle>> {
    let Some(value) = value else { return Ok(vec![Oracle::Trace]) };
    let mut oracles = Vec::new();
    for item in value.filled_list()? {
        let oracle = item.blame(item.string()?.parse::<Oracle>())?;
        if !oracles.contains(&oracle) {
            oracles.push(oracle);
        }
    }
    Ok(oracles)
}

/// Says where a key belongs, if it is known elsewhere.
fn misplaced(key: &str, generators: &[String]) -> Option<String> {
    let has_setting =
        |generator: &&String| Config::new(generator).is_ok_and(|config| config.has(key));
    match key {
        "name" | "control" | "baseline" | "repetitions" | "seed" | "design" | "keep"
        | "mutant-proofs" | "time-limit" | "memory-limit" => {
            Some("; put it at the top of the file, above [matrix]".to_owned())
        }
        "mutants" | "oracle" => {
            Some("; it holds for all runs, so put it under [matrix]".to_owned())
        }
        "context" => Some("; write a model as { path = \"…\", context = \"…\" }".to_owned()),
        _ => {
            let generator = generators.iter().find(has_setting)?;
            Some(format!("; it is a setting of one generator, so write `{generator}.{key}`"))
        }
    }
}
