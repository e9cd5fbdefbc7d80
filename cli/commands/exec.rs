use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use serde_json::{Value, json};
use statemill_engine::{Budget, Subject, Suite};
use statemill_harness::exec::{self, Cause, Options, Ran, Shrunk, Verdict};

use crate::adapter_args::AdapterArgs;
use crate::interrupt::Interrupt;
use crate::model_args::ModelArgs;
use crate::output::{Json, count};
use crate::suite_file::{self, Opened};

/// Run a suite on a real system, and shrink what fails
#[derive(clap::Args)]
#[command(after_help = "Example:
  statemill exec models/account.sm suite.json --junit results.xml -- python3 adapter.py")]
#[command(mut_arg("adapter", |adapter| adapter.required(true)))]
pub struct Args {
    #[command(flatten)]
    model: ModelArgs,

    /// The suite, in JSON
    suite: PathBuf,

    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,

    /// How many adapters run at once. Each finds its number, from 0, in STATEMILL_JOB
    #[arg(short, long, value_name = "N", default_value = "1")]
    jobs: NonZeroUsize,

    /// The most tests to run while shrinking one failure; 0 for no shrinking
    #[arg(long, value_name = "N", default_value_t = 200)]
    shrink_runs: usize,

    /// Also write the shrunk tests, as a suite
    #[arg(long, value_name = "SUITE")]
    shrunk: Option<PathBuf>,

    #[command(flatten)]
    json: Json,
    #[command(flatten)]
    adapter: AdapterArgs,
}

#[derive(Serialize)]
struct Report {
    tests: usize,
    passed: usize,
    failed: usize,
    not_run: usize,
    failures: Vec<Value>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    const MAX_JOBS: usize = 128;
    if args.jobs.get() > MAX_JOBS {
        bail!("--jobs can be at most {MAX_JOBS}");
    }
    for output in args.junit.iter().chain(&args.shrunk) {
        suite_file::check_output(output, &[&args.model.model, &args.suite])?;
    }
    let Opened { subject, suite, .. } = &suite_file::read(&args.model, &args.suite)?;
    subject.check_start()?;
    if suite.tests.is_empty() {
        eprintln!("warning: {} has no tests", args.suite.display());
    }
    let launch = args.adapter.launch().expect("the adapter is required");
    let budget = Budget::unlimited();
    let interrupt = Interrupt::cancels(&[&budget])?;
    let bar = match launch.verbose {
        true => ProgressBar::hidden(),
        false => ProgressBar::new(suite.tests.len() as u64),
    };
    bar.set_style(ProgressStyle::with_template("{bar:30} {pos}/{len} tests")?);
    let options = Options { jobs: args.jobs.get(), shrink_runs: args.shrink_runs };
    let results = exec::run(subject, suite, &launch, options, &budget, |_| bar.inc(1));
    bar.finish_and_clear();
    let results = results?;

    let named = || results.iter().enumerate().map(|(at, ran)| (suite.name(at), &ran.verdict));
    let failures: Vec<Value> = named().filter_map(|(name, v)| failure(subject, name, v)).collect();
    let passed = results.iter().filter(|ran| matches!(ran.verdict, Verdict::Passed)).count();
    let (tests, failed) = (results.len(), failures.len());
    let report = Report { tests, passed, failed, not_run: tests - passed - failed, failures };
    args.json.print(&report, |out| {
        write_failures(out, subject, suite, &results)?;
        write!(out, "{}: {passed} passed, {failed} failed", count(tests, "test"))?;
        match report.not_run {
            0 => writeln!(out),
            not_run => writeln!(out, ", {not_run} not run"),
        }
    });

    if let Some(path) = &args.junit {
        let name = args.model.model.file_stem().unwrap_or_default().to_string_lossy();
        statemill_model::write_file_with(path, |out| {
            exec::write_junit(out, &name, subject, suite, &results)
        })?;
    }
    if let Some(path) = &args.shrunk {
        let shortest = named().filter_map(|(name, verdict)| match verdict {
            Verdict::Failed(failed) => Some(match &**failed {
                (_, Shrunk::To(failure)) | (failure, _) => (name, failure.test.clone()),
            }),
            _ => None,
        });
        let (names, tests) = shortest.unzip();
        suite_file::write(path, &Suite { tests, names }, subject, &args.model.model, None)?;
    }
    Ok(match failed {
        _ if interrupt.came() => ExitCode::from(130),
        0 => ExitCode::SUCCESS,
        _ => ExitCode::FAILURE,
    })
}

fn failure(subject: &Subject, name: String, verdict: &Verdict) -> Option<Value> {
    let (failure, shrunk) = match verdict {
        Verdict::Passed | Verdict::NotRun => return None,
        Verdict::ModelFaults(fault) => {
            return Some(json!({ "name": name, "kind": "model", "message": fault.to_string() }));
        }
        Verdict::Failed(failed) => &**failed,
    };
    Some(json!({
        "name": name,
        "kind": failure.cause.kind(),
        "message": failure.message(subject),
        "step": failure.test.len(),
        "expected": failure.expected,
        "observed": if let Cause::Mismatch(observed) = &failure.cause { Some(observed) } else { None },
        "flaky": matches!(shrunk, Shrunk::Flaky),
        "shrunk": match shrunk {
            Shrunk::To(to) => Some(Vec::from_iter(to.test.steps().map(|s| subject.step_json(s)))),
            _ => None,
        },
        "stderr": failure.log,
    }))
}

/// Failures that shrink alike, as those of one fault do, are spelled out once.
fn write_failures(
    out: &mut dyn Write,
    subject: &Subject,
    suite: &Suite,
    results: &[Ran],
) -> io::Result<()> {
    let mut firsts = std::collections::HashMap::new();
    for (index, ran) in results.iter().enumerate() {
        let name = suite.name(index);
        match &ran.verdict {
            Verdict::Passed | Verdict::NotRun => {}
            Verdict::ModelFaults(fault) => {
                writeln!(out, "FAILED {name}: the model itself faults on it ({fault})")?;
            }
            Verdict::Failed(failed) => {
                let (failure, shrunk) = &**failed;
                writeln!(out, "FAILED {name} {}", failure.message(subject))?;
                let details = failure.details(shrunk, subject);
                match *firsts.entry(details.clone()).or_insert(index) {
                    first if first == index || details.is_empty() => {
                        details.lines().try_for_each(|line| writeln!(out, "  {line}"))?;
                    }
                    first => writeln!(out, "  As {}.", suite.name(first))?,
                }
            }
        }
    }
    Ok(())
}
