use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, bail};
use serde::Serialize;
use statemill_engine::{
    Budget, Error, Job, OtherSuite, Outcome, StopReason, TargetProofs, generate, prove,
};

use crate::coverage::Summary;
use crate::engine_args::CriterionArgs;
use crate::generator_args::{GeneratorArgs, generators_help};
use crate::interrupt::{Interrupt, seconds};
use crate::listing::{FailUnder, list};
use crate::model_args::ModelArgs;
use crate::output::{Json, count};
use crate::suite_file::{self, Opened};

const EXAMPLES: &str = "Examples:
  statemill generate models/account.sm -c transition-pairs -o suite.json
  statemill generate models/elevator.sm -c k8 -g ga --set polish=200 --seed 7 -o suite.json";

/// Generate one suite. Ctrl-C stops a search, and keeps its best suite so far
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, after_long_help = format!("{}\n{EXAMPLES}", generators_help()))]
#[command(mut_arg("criterion", CriterionArgs::recommending))]
pub struct Args {
    #[command(flatten)]
    model: ModelArgs,

    /// The suite to write [default: only show the tests]
    #[arg(short, long, value_name = "SUITE")]
    output: Option<PathBuf>,

    /// Write the other suites too: the front of `nsga2`, or the ideal suites of `holistic`
    #[arg(long, value_name = "DIR")]
    others: Option<PathBuf>,

    /// A suite to continue from
    #[arg(long, value_name = "SUITE")]
    from: Option<PathBuf>,

    /// Stop after this long with the best suite so far, which the seed then no longer fixes
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time_limit: Option<Duration>,

    #[command(flatten)]
    fail_under: FailUnder,
    #[command(flatten)]
    json: Json,
    #[command(flatten)]
    criterion: CriterionArgs,
    #[command(flatten)]
    generator: GeneratorArgs,
}

#[derive(Serialize)]
struct Report<'a> {
    generator: &'static str,
    seed: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    lower_bound: Option<u64>,
    long_tests: usize,
    stop_reason: &'static str,
    generations: Option<u64>,
    simulated_steps: u64,
    #[serde(flatten)]
    summary: Summary<'a>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    others: Vec<Other<'a>>,
}

#[derive(Serialize)]
struct Other<'a> {
    name: &'a str,
    tests: usize,
    steps: usize,
    cost: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    covered: Option<usize>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let generator = &args.generator.generator()?;
    args.output.iter().try_for_each(|path| suite_file::check_output(path, &[&args.model.model]))?;
    let (subject, start) = match &args.from {
        Some(path) => {
            let Opened { subject, suite, .. } = suite_file::read(&args.model, path)?;
            (subject, Some(suite))
        }
        None => (args.model.subject()?, None),
    };
    let (subject, targets) = (&subject, &args.criterion.targets_for(&subject, generator)?);
    generator.check(targets.criterion())?;

    // Proofs get half of a time limit, so that the search has time to find something.
    let [proving, searching] = [(); 2].map(|()| Budget::unlimited());
    let interrupt = Interrupt::cancels(&[&proving, &searching])?;
    if let Some(limit) = args.time_limit {
        crate::interrupt::cancel_after(limit / 2, &proving);
        crate::interrupt::cancel_after(limit, &searching);
    }
    let proofs = &match prove::targets(subject, targets, &proving) {
        Err(Error::Cancelled) if !interrupt.came() => TargetProofs::none(targets.len()),
        proofs => proofs?,
    };
    let (seed, start) = (args.generator.seed, start.as_ref());
    let outcome =
        match generate(&Job { subject, targets, proofs, generator, seed, start }, &searching) {
            Ok(outcome)
                if outcome.stop_reason != StopReason::Interrupted || outcome.covered > 0 =>
            {
                outcome
            }
            Ok(_) | Err(Error::Cancelled) => {
                bail!("stopped before any test was found; nothing is written")
            }
            Err(error) => return Err(error.into()),
        };
    let aim = args.criterion.aim(targets);
    let write =
        |path: &Path, suite| suite_file::write(path, suite, subject, &args.model.model, Some(&aim));
    if let Some(path) = &args.output {
        write(path, &outcome.suite)?;
    }

    if let Some(folder) = &args.others {
        if outcome.others.is_empty() {
            eprintln!("warning: `{}` made no other suites", generator.name());
        }
        for OtherSuite { name, suite, .. } in &outcome.others {
            write(&folder.join(format!("{name}.json")), suite)?;
        }
    }

    let others = outcome.others.iter().map(|OtherSuite { name, suite, covered }| {
        let (tests, cost) = (suite.tests.len(), suite.cost(generator.reset_cost()));
        Other { name, tests, steps: suite.steps(), cost, covered: *covered }
    });
    let Outcome { suite, covered_targets, lower_bound, long_tests, .. } = &outcome;
    let report = Report {
        generator: generator.name(),
        seed,
        lower_bound: *lower_bound,
        long_tests: *long_tests,
        stop_reason: match outcome.stop_reason {
            StopReason::Interrupted if !interrupt.came() => "time-limit",
            reason => reason.name(),
        },
        generations: outcome.generations,
        simulated_steps: outcome.simulated_steps,
        others: others.collect(),
        summary: Summary::new(
            subject,
            targets,
            proofs,
            suite,
            covered_targets,
            generator.reset_cost(),
        ),
    };
    if *long_tests > 0 {
        eprintln!(
            "warning: --max-length is exceeded by {}, as nothing shorter was found for their targets",
            count(*long_tests, "test")
        );
    }
    args.json.print(&report, |out| {
        let bound = lower_bound.map(|bound| format!(" (lower bound {bound})"));
        report.summary.write(out, &bound.unwrap_or_default())?;
        if !matches!(outcome.stop_reason, StopReason::Covered | StopReason::Coverage) {
            writeln!(out, "Reason for stopping: {}", report.stop_reason)?;
        }
        if !report.others.is_empty() {
            writeln!(out, "Other suites, for --others DIR:")?;
            let lines =
                report.others.iter().rev().map(|Other { name, tests, steps, cost, .. }| {
                    format!(
                        "{name}: {}, {}, cost {cost}",
                        count(*tests, "test"),
                        count(*steps, "step")
                    )
                });
            list(out, report.others.len(), lines, "--json")?;
        }
        if let Some(path) = &args.output {
            return writeln!(out, "Wrote {}", path.display());
        }
        let tests = suite.tests.iter().enumerate();
        let lines =
            tests.map(|(at, test)| format!("{}: {}", suite.name(at), subject.show_test(test)));
        list(out, suite.tests.len(), lines, "-o")
    });
    Ok(args.fail_under.judge("coverage", report.summary.coverage))
}
