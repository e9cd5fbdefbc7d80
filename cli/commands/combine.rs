use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail};
use statemill_covering::model::pict::{self, Syntax};
use statemill_covering::model::table::{self, Table};
use statemill_covering::model::{Model, Remark, casa};
use statemill_covering::{Options, generate, measure};
use statemill_model::{Error, read_text, write_file_with};

use crate::combinations::{Format, Summary};
use crate::output::{print_with, warn_of};
use crate::suite_file::check_output;

/// Combine the values of parameters in few rows, under constraints
#[derive(clap::Args)]
#[command(after_help = "Examples:
  statemill combine parameters/checkout.pict -t 3 -o tests.csv
  statemill combine parameters/checkout.pict --measure old-tests.csv")]
pub struct Args {
    /// A model in PICT's format, or in CASA's
    parameters: PathBuf,

    /// How many parameters to combine at a time [default: 2, or what a CASA model says]
    #[arg(short = 't', long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=6))]
    strength: Option<u8>,

    /// The table to write; its extension chooses the format
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// The format of the table [default: tsv]
    #[arg(long)]
    format: Option<Format>,

    /// Print the result as one JSON object
    #[arg(long, conflicts_with = "format")]
    json: bool,

    /// A table of rows to begin with; empty cells are filled in
    #[arg(long, value_name = "TABLE")]
    seed_rows: Option<PathBuf>,

    /// The same seed gives the same table
    #[arg(long, value_name = "N", default_value_t = Options::default().seed)]
    seed: u64,

    /// Multiplies the work spent on saving rows; 0 is the fastest
    #[arg(long, value_name = "X", default_value_t = 1.0, value_parser = parse_effort)]
    effort: f64,

    /// Generate nothing: say what this table covers, and exit with 1 unless it is complete and valid
    #[arg(long, value_name = "TABLE", conflicts_with_all = ["output", "format", "seed_rows"])]
    measure: Option<PathBuf>,

    /// Generate nothing: list the combinations that the constraints rule out
    #[arg(long, conflicts_with_all = ["output", "format", "seed_rows", "measure"])]
    excluded: bool,

    /// What separates values
    #[arg(long, value_name = "CHAR", default_value_t = ',', help_heading = "PICT models")]
    separator: char,

    /// What separates the names of one value
    #[arg(long, value_name = "CHAR", default_value_t = '|', help_heading = "PICT models")]
    alias_separator: char,

    /// What marks a negative value
    #[arg(long, value_name = "CHAR", default_value_t = '~', help_heading = "PICT models")]
    negative_prefix: char,

    /// Tell upper case from lower in names and values
    #[arg(long, help_heading = "PICT models")]
    case_sensitive: bool,

    /// The constraints [default: NAME.constraints beside the model]
    #[arg(long, value_name = "FILE", help_heading = "CASA models")]
    constraints: Option<PathBuf>,
}

fn parse_effort(text: &str) -> Result<f64, &'static str> {
    let effort = text.parse().ok().filter(|effort| (0.0..=1e6).contains(effort));
    effort.ok_or("give a number from 0 to 1000000")
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (model, rules_file) = args.read_model()?;
    let explain = |error| locate(&rules_file, model.explain(&error));
    let strength = args.strength.map(usize::from).or(model.strength).unwrap_or(2);
    let mut problem = model.problem(strength).map_err(explain)?;

    if args.excluded || args.measure.is_some() {
        let table = read_table(&model, args.measure.as_deref())?;
        let coverage = measure(&problem, &table.rows).map_err(explain)?;
        let summary = Summary { model: &model, strength, coverage: &coverage };
        print_with(|out| match args.excluded {
            true => summary.write_excluded(out, args.json),
            false => summary.write_measure(out, &table, args.json),
        });
        let is_sound = coverage.missing.is_empty() && coverage.invalid_rows.is_empty();
        return Ok(if args.excluded || is_sound { ExitCode::SUCCESS } else { ExitCode::FAILURE });
    }

    let seeds = read_table(&model, args.seed_rows.as_deref())?;
    problem.seeds = seeds.rows;
    let array =
        generate(&problem, &Options { seed: args.seed, effort: args.effort }).map_err(explain)?;
    for &seed in &array.skipped_seeds {
        let message = "the constraints rule out this row, so it is skipped".into();
        let path = args.seed_rows.as_deref().expect("seeds have a file");
        warn(path, &[Remark { line: seeds.lines[seed], message }]);
    }
    let rows = model.labels(&problem, &array.rows).map_err(explain)?;
    let summary = Summary { model: &model, strength, coverage: &array.coverage };
    let format = args.format.or(args.json.then_some(Format::Json));
    let format = format.unwrap_or_else(|| Format::of(args.output.as_deref()));
    match &args.output {
        Some(path) => write_file_with(path, |out| summary.write_table(out, &rows, format))?,
        None => print_with(|out| summary.write_table(out, &rows, format)),
    }
    eprintln!("{}", summary.conclusion(rows.len()));
    Ok(ExitCode::SUCCESS)
}

impl Args {
    /// The model, and the file that has its constraints.
    fn read_model(&self) -> Result<(Model, PathBuf)> {
        let (path, text) = (&self.parameters, read_text(&self.parameters)?);
        let beside = path.with_extension("constraints");
        if let Some(output) = &self.output {
            check_output(output, &[path, &beside, self.constraints.as_ref().unwrap_or(path)])?;
        }
        if !casa::is_casa(&text) {
            if self.constraints.is_some() {
                bail!("--constraints is for CASA's models; a PICT model holds its own");
            }
            let syntax = Syntax {
                separator: self.separator,
                alias_separator: self.alias_separator,
                negative_prefix: self.negative_prefix,
                is_case_sensitive: self.case_sensitive,
            };
            let model = pict::parse(&text, syntax).map_err(|remark| locate(path, remark))?;
            warn(path, &model.warnings);
            return Ok((model, path.clone()));
        }
        if *path == beside {
            bail!("{} holds only constraints; name the model that goes with it", path.display());
        }
        let mut model = casa::parse(&text).map_err(|remark| locate(path, remark))?;
        let Some(rules) = self.constraints.clone().or(beside.exists().then_some(beside.clone()))
        else {
            eprintln!("There is no {}, so nothing is ruled out.", beside.display());
            return Ok((model, path.clone()));
        };
        casa::add_constraints(&mut model, &read_text(&rules)?)
            .map_err(|remark| locate(&rules, remark))?;
        Ok((model, rules))
    }
}

fn read_table(model: &Model, path: Option<&Path>) -> Result<Table> {
    let Some(path) = path else { return Ok(Table::default()) };
    let text = read_text(path)?;
    if serde_json::from_str::<serde_json::Value>(&text)
        .is_ok_and(|json| json.is_object() || json.is_array())
    {
        bail!("{}: this is JSON; give the table as TSV or CSV", path.display());
    }
    let table = table::parse(model, &text).map_err(|remark| locate(path, remark))?;
    warn(path, &table.warnings);
    Ok(table)
}

fn locate(path: &Path, remark: Remark) -> Error {
    Error::at(remark.line, remark.message).in_file(path)
}

fn warn(path: &Path, remarks: &[Remark]) {
    let warnings = remarks.iter().map(|remark| locate(path, remark.clone()));
    warn_of(warnings, 20, format_args!(" in {}", path.display()));
}
