//! Reading a campaign file.

mod cells;
mod design;
mod exclude;
mod matrix;
mod models;
mod outside;
mod sets;
mod value;
mod versions;

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use statemill_model::did_you_mean;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use self::design::Design;
use self::matrix::Matrix;
use self::outside::Tools;
use self::sets::Sets;
use self::value::{Source, Value, normal};
use crate::{Axes, Keep, Limits, Plan};

const MAX_CONTROL: u32 = 10_000;
const MAX_RUNS: u128 = 100_000_000;

pub fn read(path: &Path) -> Result<Plan> {
    let text = statemill_model::read_text(path)?;
    let source = Source { path, text: &text };
    let document = DeTable::parse(&text).map_err(|error| {
        source.error(error.span().map_or(0, |span| span.start), error.message())
    })?;
    let document = Spanned::new(0..0, DeValue::Table(document.into_inner()));
    let root = Value { source: &source, key: "", value: &document };

    let mut table = root.table()?;
    let name = table.take("name").map(name).transpose()?;
    let repetitions = table.take("repetitions").map_or(Ok(1), |value| value.number(1))?;
    let seed = table.take("seed").map_or(Ok(1), |value| value.number(0))?;
    let design = table.take("design").map_or(Ok(None), |value| Design::read(value, seed))?;
    let keep = keep(table.take("keep"))?;
    let mutant_proofs = table.take("mutant-proofs").map_or(Ok(true), |value| value.boolean())?;
    let limits = Limits {
        time: table.take("time-limit").map(duration).transpose()?,
        memory: table.take("memory-limit").map(bytes).transpose()?,
    };
    let control = table.take("control").map_or(Ok(0), control)?;
    let baseline_at = table.take("baseline");
    let sets_at = table.take("mutant-sets");
    let tools = table.take("generators");
    let matrix = table.take("matrix");
    let includes = table.take("include").map_or(Vec::new(), |value| value.list());
    let excludes = table.take("exclude").map_or(Vec::new(), |value| value.list());
    table.finish(|key| matrix::is_axis(key).then(|| "; put it under [matrix]".to_owned()))?;

    let (sets, tools) = (Sets::read(sets_at)?, Tools::read(tools)?);
    let matrix = matrix.ok_or_else(|| {
        root.error("a campaign needs a [matrix]; `statemill init` writes an example")
    })?;
    let base = path.parent().unwrap_or(Path::new(""));
    let read = Matrix::read(matrix, &includes, &sets, &tools, base)?;
    let check_size = |cells: u128| match cells * u128::from(repetitions) {
        runs if runs > MAX_RUNS => Err(matrix.error(format_args!(
            "the matrix has {runs} runs, and the limit is {MAX_RUNS}; split the campaign"
        ))),
        _ => Ok(()),
    };
    check_size(read.size(design.is_some()))?;
    let cells = read.cells(&excludes, design)?;
    check_size(cells.len() as u128)?;
    if cells.is_empty() {
        return Err(matrix.error("every cell of the matrix is excluded"));
    }
    let stem = || path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let axes = Axes {
        name: name.unwrap_or_else(stem),
        seed,
        repetitions,
        design: design.map(|design| design.strength),
        models: read.models,
        criteria: read.criteria,
        sweeps: read.sweeps,
        sets: read.sets,
        oracles: read.oracles,
        control,
        baseline: None,
        mutant_proofs,
        keep,
        limits,
    };
    let mut plan = Plan {
        axes,
        cells,
        files: read.files,
        suites: Default::default(),
        source: text.clone(),
        warnings: read.warnings,
    };
    plan.axes.baseline = baseline_at.map(|at| baseline(at, &plan)).transpose()?;
    sets_at.map_or(Ok(()), |at| versions::read(at, base, &mut plan))?;
    tools.read_suites(base, &mut plan);
    Ok(plan)
}

fn control(value: Value) -> Result<u32> {
    match value.number(0)? {
        count @ ..=MAX_CONTROL => Ok(count),
        _ => Err(value.error(format_args!("the limit of `control` is {MAX_CONTROL} suites a run"))),
    }
}

/// The label of a config that runs. A generator's name will do where it has only one.
fn baseline(value: Value, plan: &Plan) -> Result<String> {
    let numbers: BTreeSet<u32> = plan.cells.iter().map(|cell| cell.config).collect();
    let configs = || numbers.iter().map(|&number| plan.axes.config(number));
    let parts = |text: &str| -> BTreeSet<String> {
        let text = normal(text).replace(' ', "");
        text.split(['(', ',', ')']).filter(|part| !part.is_empty()).map(str::to_owned).collect()
    };
    let (text, labels) = (value.string()?, configs().map(|config| config.label()));
    let (wanted, labels): (_, Vec<String>) = (parts(text), labels.collect());
    let fitting: Vec<&String> = labels.iter().filter(|own| wanted.is_subset(&parts(own))).collect();
    match (fitting.iter().find(|own| parts(own) == wanted), &fitting[..]) {
        (Some(&label), _) | (None, &[label]) => Ok(label.clone()),
        (None, [one, other, ..]) => Err(value.error(format_args!(
            "`{text}` could be `{one}` or `{other}`; give the baseline's settings too"
        ))),
        (None, []) if plan.axes.design.is_some() => Err(value.error(format_args!(
            "the design runs no config `{text}`; add the baseline with an [[include]]"
        ))),
        (None, []) => {
            let advice = did_you_mean(text, labels.iter().map(String::as_str));
            Err(value.error(format_args!("the matrix has no config `{text}`{advice}")))
        }
    }
}

fn name(value: Value) -> Result<String> {
    let name = value.string()?;
    if name.contains(['/', '\\']) || name.contains(char::is_control) || matches!(name, "." | "..") {
        return Err(value.error("`name` names the results folder, so it cannot be a path"));
    }
    Ok(name.to_owned())
}

fn keep(value: Option<Value>) -> Result<Keep> {
    const TABLES: [&str; 4] = ["operators", "convergence", "suites", "kills"];
    let mut kept = [true, true, true, false];
    if let Some(value) = value {
        kept = [false; 4];
        for item in value.list() {
            let name = item.string()?;
            let position = TABLES.iter().position(|table| table.eq_ignore_ascii_case(name));
            kept[position.ok_or_else(|| {
                item.error(format_args!("cannot keep `{name}`{}", did_you_mean(name, TABLES)))
            })?] = true;
        }
    }
    let [operators, convergence, suites, kills] = kept;
    Ok(Keep { operators, convergence, suites, kills })
}

fn duration(value: Value) -> Result<Duration> {
    parse_duration(&value.scalar()?).ok_or_else(|| {
        value.error(format_args!("`{}` must be a time such as \"90s\" or \"2h\"", value.key))
    })
}

fn bytes(value: Value) -> Result<u64> {
    parse_size(&value.scalar()?).ok_or_else(|| {
        value.error(format_args!("`{}` must be a size with a unit, such as \"2GiB\"", value.key))
    })
}

/// `90s`, `1h 30m`, or a number of seconds; more than nothing, and less than ten years.
pub fn parse_duration(text: &str) -> Option<Duration> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let time = seconds.or(humantime::parse_duration(text).ok())?;
    (!time.is_zero() && time < Duration::from_hours(10 * 365 * 24)).then_some(time)
}

/// `512MB` or `2GiB`, in bytes. A bare number would leave its unit in doubt.
pub fn parse_size(text: &str) -> Option<u64> {
    let size = text.parse::<bytesize::ByteSize>().ok()?.0;
    (size > 0 && text.contains(char::is_alphabetic)).then_some(size)
}
