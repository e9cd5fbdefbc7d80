use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use serde::Serialize;
use statemill_engine::{Budget, Fate, Generator, Job, Regression, prove, regress};

use crate::coverage::Summary;
use crate::engine_args::CriterionArgs;
use crate::listing::{FailUnder, list};
use crate::model_args::ModelArgs;
use crate::output::Json;
use crate::stale;
use crate::suite_file::{self, Opened};

/// Classify, repair and complete a suite after a change of its model
#[derive(clap::Args)]
#[command(after_help = "Example:
  statemill regress old.sm new.sm suite.json -o updated.json")]
#[command(mut_arg("model", |old| old.index(1).value_name("OLD").help("The model that the suite was made for")))]
#[command(mut_arg("criterion", CriterionArgs::completing))]
pub struct Args {
    #[command(flatten)]
    old: ModelArgs,

    /// The model as it is now
    #[arg(index = 2)]
    new: PathBuf,

    /// The suite, in JSON
    #[arg(index = 3)]
    suite: PathBuf,

    /// The suite to write [default: only report]
    #[arg(short, long, value_name = "SUITE")]
    output: Option<PathBuf>,

    /// The same seed gives the same suite
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// What starting a test costs, in steps [default: 10]
    #[arg(long, value_name = "N")]
    reset_cost: Option<String>,

    /// The most steps in a repaired or new test [default: none]
    #[arg(long, value_name = "N")]
    max_length: Option<String>,

    #[command(flatten)]
    fail_under: FailUnder,
    #[command(flatten)]
    json: Json,
    #[command(flatten)]
    criterion: CriterionArgs,
}

#[derive(Serialize)]
struct Report<'a> {
    identical: Vec<String>,
    retest: Vec<String>,
    obsolete: Vec<String>,
    repaired: Vec<String>,
    new: &'a [String],
    /// For each obsolete test.
    reasons: Vec<&'a str>,
    #[serde(flatten)]
    summary: Summary<'a>,
}

pub fn run(mut args: Args) -> Result<ExitCode> {
    let generator = &mut Generator::new("auto")?;
    for (key, value) in [("reset-cost", &args.reset_cost), ("max-length", &args.max_length)] {
        value.iter().try_for_each(|value| generator.set(key, value))?;
    }
    if let Some(path) = &args.output {
        suite_file::check_output(path, &[&args.old.model, &args.new])?;
    }
    let opened = suite_file::read(&args.old, &args.suite)?;
    if let Err(change) = stale::check(&opened) {
        let (old, suite) = (args.old.model.display(), args.suite.display());
        bail!(
            "{suite} was not made for {old}, on which {change}. Name first the version that it was \
             made for, or generate a new suite"
        );
    }
    let Opened { subject: old, suite, aim, .. } = opened;
    let context = old.context_name().map(str::to_owned);
    let new = ModelArgs { model: args.new, context, initial: args.old.initial };
    let (subject, budget) = (&new.subject()?, Budget::unlimited());
    args.criterion.default_to(aim, subject)?;
    let targets = &args.criterion.targets_for(subject, generator)?;
    generator.check(targets.criterion())?;
    let proofs = &prove::targets(subject, targets, &budget)?;
    let job = Job { subject, targets, proofs, generator, seed: args.seed, start: None };
    let Regression { fates, kept, outcome } = regress(&old, &suite, &job, &budget)?;
    if let Some(path) = &args.output {
        let aim = args.criterion.aim(targets);
        suite_file::write(path, &outcome.suite, subject, &new.model, Some(&aim))?;
    }

    let names = |is: fn(&Fate) -> bool| {
        (0..fates.len()).filter(|&test| is(&fates[test])).map(|test| suite.name(test)).collect()
    };
    let obsolete = || {
        fates.iter().enumerate().filter_map(|(test, fate)| match fate {
            Fate::Obsolete { reason, is_repaired } => Some((test, reason.as_str(), *is_repaired)),
            _ => None,
        })
    };
    let (covered, reset_cost) = (&outcome.covered_targets, generator.reset_cost());
    let report = Report {
        identical: names(|fate| *fate == Fate::Identical),
        retest: names(|fate| *fate == Fate::Retest),
        obsolete: names(|fate| matches!(fate, Fate::Obsolete { .. })),
        repaired: names(|fate| matches!(fate, Fate::Obsolete { is_repaired: true, .. })),
        new: &outcome.suite.names[kept..],
        reasons: obsolete().map(|(_, reason, _)| reason).collect(),
        summary: Summary::new(subject, targets, proofs, &outcome.suite, covered, reset_cost),
    };
    args.json.print(&report, |out| {
        const NAMED: usize = 10;
        let kinds = [("identical", &report.identical[..]), ("to retest", &report.retest)];
        for (kind, names) in kinds.into_iter().chain([("new", report.new)]) {
            let (colon, rest) = (names.first().map(|_| ": "), names.get(NAMED).map(|_| ", …"));
            let named = names[..names.len().min(NAMED)].join(", ");
            writeln!(
                out,
                "{} {kind}{}{named}{}",
                names.len(),
                colon.unwrap_or(""),
                rest.unwrap_or("")
            )?;
        }
        writeln!(
            out,
            "{} obsolete, {} of them repaired",
            report.obsolete.len(),
            report.repaired.len()
        )?;
        let lines = obsolete().map(|(test, reason, is_repaired)| {
            let end = if is_repaired { "repaired" } else { "removed" };
            format!("{} ({end}): {reason}", suite.name(test))
        });
        list(out, report.obsolete.len(), lines, "--json")?;
        report.summary.write(out, "")?;
        args.output.iter().try_for_each(|path| writeln!(out, "Wrote {}", path.display()))
    });
    Ok(args.fail_under.judge("coverage", report.summary.coverage))
}
