use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use statemill_engine::Budget;

use crate::coverage::{ProofArgs, Summary};
use crate::engine_args::CriterionArgs;
use crate::listing::FailUnder;
use crate::model_args::ModelArgs;
use crate::output::Json;
use crate::suite_file::{self, Opened};

/// Measure a suite's coverage, and list what it misses
#[derive(clap::Args)]
#[command(after_help = "Example:
  statemill cover models/account.sm suite.json -c transition-pairs --fail-under 90%")]
#[command(mut_arg("criterion", CriterionArgs::measuring))]
pub struct Args {
    #[command(flatten)]
    model: ModelArgs,

    /// The suite, in JSON
    suite: PathBuf,

    /// What starting a test costs, in steps
    #[arg(long, value_name = "N", default_value_t = 10)]
    reset_cost: u32,

    #[command(flatten)]
    proofs: ProofArgs,
    #[command(flatten)]
    fail_under: FailUnder,
    #[command(flatten)]
    json: Json,
    #[command(flatten)]
    criterion: CriterionArgs,
}

pub fn run(mut args: Args) -> Result<ExitCode> {
    let Opened { subject, suite, aim, .. } = suite_file::read(&args.model, &args.suite)?;
    args.criterion.default_to(aim, &subject)?;
    let (targets, budget) = (args.criterion.targets(&subject)?, Budget::unlimited());
    let coverage = targets.measure(&subject, &suite, &budget)?;
    let dropped = if targets.wants_dropped_steps() { 0 } else { coverage.dropped_steps };
    suite_file::warn(&suite, &coverage.faulty_tests, dropped, "it covers nothing");
    let proofs = args.proofs.of_missed(&subject, &targets, &coverage.covered)?;
    let reset_cost = args.reset_cost.into();
    let summary = Summary::new(&subject, &targets, &proofs, &suite, &coverage.covered, reset_cost);
    args.json.print(&summary, |out| summary.write(out, ""));
    Ok(args.fail_under.judge("coverage", summary.coverage))
}
