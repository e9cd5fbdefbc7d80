//! The cells of a matrix: the product of each block's axes, less what is excluded.

use std::ops::Range;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::design::Design;
use super::exclude::Rule;
use super::matrix::Matrix;
use super::value::Value;
use crate::{Cell, Config, Sweep};

pub(super) struct Block<'a> {
    pub models: Vec<usize>,
    pub criteria: Vec<(u32, Value<'a>)>,
    pub configs: Range<u32>,
    pub generators: usize,
}

impl Block<'_> {
    /// A design is for the first block, whose generators have the first `sweeps`.
    fn cells(&self, rules: &[Rule], design: Option<Design>, sweeps: &[Sweep]) -> Result<Vec<Cell>> {
        let mut models: Vec<u32> = self.models.iter().map(|&model| model as u32).collect();
        let mut criteria: Vec<u32> = self.criteria.iter().map(|&(own, _)| own).collect();
        for values in [&mut models, &mut criteria] {
            values.sort_unstable();
            values.dedup();
        }
        if let Some(design) = design {
            return design.cells(&models, &criteria, &sweeps[..self.generators], rules);
        }
        let mut cells = Vec::new();
        for &model in &models {
            for &criterion in &criteria {
                let all = self.configs.clone().map(|config| Cell { model, criterion, config });
                cells.extend(all.filter(|&cell| !rules.iter().any(|rule| rule.matches(cell))));
            }
        }
        Ok(cells)
    }

    /// Where the file names the criterion.
    fn mention(&self, criterion: u32) -> Option<Value<'_>> {
        self.criteria.iter().find(|(own, _)| *own == criterion).map(|&(_, at)| at)
    }
}

/// What is known of every config.
#[derive(Default)]
struct Survey {
    /// For each, the first that means the same.
    same_as: Vec<u32>,
    /// By criterion and config: why the generator does not serve it.
    refusals: FxHashMap<(u32, u32), statemill_engine::Error>,
}

impl Matrix<'_> {
    /// The number of cells, before any is excluded, but for those that a design chooses among.
    pub fn size(&self, has_design: bool) -> u128 {
        let size = |block: &Block| {
            block.models.len() as u128 * block.criteria.len() as u128 * block.configs.len() as u128
        };
        self.blocks.iter().skip(has_design.into()).map(size).sum()
    }

    /// Excluding comes first, so an `[[include]]` can bring a cell back. A cell that is asked for
    /// twice, in whatever words, runs once.
    pub fn cells(&self, excludes: &[Value], mut design: Option<Design>) -> Result<Vec<Cell>> {
        let Survey { same_as, refusals } = self.survey()?;
        let (mut rules, mut cells) = (self.rules(excludes)?, Vec::new());
        for block in &self.blocks {
            let mut own = block.cells(&std::mem::take(&mut rules), design.take(), &self.sweeps)?;
            for cell in &mut own {
                if let Some(error) = refusals.get(&(cell.criterion, cell.config)) {
                    let at = block.mention(cell.criterion).expect("the cell is of this block");
                    return Err(at.error(format_args!("{error}; [[exclude]] that pair")));
                }
                cell.config = same_as[cell.config as usize];
            }
            // The first block may have millions of cells, which are not copied.
            if cells.is_empty() { cells = own } else { cells.extend(own) }
        }
        cells.sort_unstable();
        cells.dedup();
        self.check_narrowing(&cells)?;
        Ok(cells)
    }

    fn configs(&self) -> impl Iterator<Item = Result<Config>> {
        self.sweeps.iter().flat_map(|sweep| (0..sweep.len()).map(move |index| sweep.config(index)))
    }

    fn survey(&self) -> Result<Survey> {
        let (mut survey, mut first_with_id) = (Survey::default(), FxHashMap::default());
        for (number, config) in (0u32..).zip(self.configs()) {
            let config = config?;
            survey.same_as.push(*first_with_id.entry(config.id()).or_insert(number));
            for (index, criterion) in (0u32..).zip(&self.criteria) {
                if let Err(error) = config.generator.check(criterion) {
                    survey.refusals.insert((index, number), error);
                }
            }
        }
        Ok(survey)
    }

    fn rules(&self, excludes: &[Value]) -> Result<Vec<Rule>> {
        if excludes.is_empty() {
            return Ok(Vec::new());
        }
        let configs: Vec<Config> = self.configs().collect::<Result<_>>()?;
        excludes.iter().map(|&rule| Rule::read(rule, self, &configs)).collect()
    }

    /// Each name after `only` must be in each model that its criterion meets.
    fn check_narrowing(&self, cells: &[Cell]) -> Result<()> {
        let mut seen = FxHashSet::default();
        for cell in cells {
            let (criterion, model) =
                (&self.criteria[cell.criterion as usize], &self.models[cell.model as usize]);
            if criterion.only().is_empty() || !seen.insert((cell.model, cell.criterion)) {
                continue;
            }
            if let Err(error) = criterion.check_names(&model.subject(&self.files)?) {
                let at = self.blocks.iter().find_map(|block| block.mention(cell.criterion));
                let at = at.expect("a block has it");
                return Err(at.error(format_args!("in `{}`, {error}", model.name)));
            }
        }
        Ok(())
    }
}
