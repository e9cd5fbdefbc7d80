use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use statemill_engine::{Budget, Suite};
use statemill_model::{did_you_mean, write_file};
use statemill_report::draw::{Format, Measured, Request};

use crate::coverage::ProofArgs;
use crate::engine_args::CriterionArgs;
use crate::model_args::ModelArgs;
use crate::suite_file::{self, Opened};

/// Draw a model, and a suite's coverage of it
#[derive(clap::Args)]
#[command(after_help = "Example:
  statemill draw models/account.sm suite.json -c transitions -o coverage.html")]
#[command(mut_arg("no_proofs", |no_proofs| no_proofs.requires("suite")))]
#[command(mut_arg("criterion", CriterionArgs::measuring))]
pub struct Args {
    #[command(flatten)]
    model: ModelArgs,

    /// The suite whose coverage is shown
    suite: Option<PathBuf>,

    /// The picture: .svg, .html (where one can step through tests) or .dot
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,

    /// Mark this test in blue: its name, or its number from 1
    #[arg(long, value_name = "NAME", requires = "suite")]
    test: Option<String>,

    #[command(flatten)]
    proofs: ProofArgs,
    #[command(flatten)]
    criterion: CriterionArgs,
}

pub fn run(mut args: Args) -> Result<ExitCode> {
    let (format, path) = (Format::of(&args.output)?, args.model.model.as_path());
    suite_file::check_output(&args.output, &[path, args.suite.as_deref().unwrap_or(path)])?;
    let title = &path.file_name().unwrap_or_default().to_string_lossy();
    let picture = if let Some(suite) = &args.suite {
        let Opened { ref subject, ref suite, aim, .. } = suite_file::read(&args.model, suite)?;
        args.criterion.default_to(aim, subject)?;
        let test = args.test.as_deref().map(|name| find(suite, name)).transpose()?;
        let (targets, budget) = (&args.criterion.targets(subject)?, Budget::unlimited());
        let coverage = targets.measure(subject, suite, &budget)?;
        suite_file::warn(suite, &coverage.faulty_tests, 0, "it covers nothing");
        let proofs = &args.proofs.of_missed(subject, targets, &coverage.covered)?;
        let measured = Some(Measured { suite, targets, proofs, covered: &coverage.covered });
        Request { title, subject, measured, test }.draw(format)?
    } else {
        args.criterion.criterion()?;
        Request { title, subject: &args.model.subject()?, measured: None, test: None }
            .draw(format)?
    };
    write_file(&args.output, picture.text)?;
    for component in picture.tabulated {
        eprintln!("note: `{component}` is too large to lay out, so it is shown as a table");
    }
    println!("Wrote {}", args.output.display());
    Ok(ExitCode::SUCCESS)
}

fn find(suite: &Suite, name: &str) -> Result<usize> {
    let names: Vec<String> = (0..suite.tests.len()).map(|test| suite.name(test)).collect();
    let numbered = name.parse::<usize>().ok().filter(|number| (1..=names.len()).contains(number));
    names.iter().position(|own| own == name).or(numbered.map(|number| number - 1)).with_context(
        || {
            format!(
                "the suite has no test `{name}`{}",
                did_you_mean(name, names.iter().map(String::as_str))
            )
        },
    )
}
