use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;
use statemill_campaign::csv::Rows;
use statemill_engine::{
    Budget, Killability, Kills, MutantProofs, Mutants, Oracle, Subject, Suite, prove, score,
};

use crate::engine_args::MutantArgs;
use crate::listing::{FailUnder, Streamed, list, percent, share};
use crate::model_args::ModelArgs;
use crate::mutant_entry::{Entry, within};
use crate::output::{Json, count};
use crate::suite_file::{self, Opened};

/// Score a suite on the model's mutants, and list the survivors
#[derive(clap::Args)]
#[command(after_help = "Example:
  statemill score models/account.sm suite.json -m component -o verdicts.csv")]
pub struct Args {
    #[command(flatten)]
    model: ModelArgs,

    /// The suite, in JSON
    suite: PathBuf,

    /// Write each mutant's verdict
    #[arg(short, long, value_name = "CSV")]
    output: Option<PathBuf>,

    /// Do not try to prove the survivors equivalent
    #[arg(long)]
    no_proofs: bool,

    #[command(flatten)]
    fail_under: FailUnder,
    #[command(flatten)]
    json: Json,
    #[command(flatten)]
    mutants: MutantArgs,
}

#[derive(Serialize)]
struct Report<T> {
    oracle: Oracle,
    mutants: usize,
    killed: usize,
    equivalent: usize,
    /// The survivors that may yet be equivalent.
    unknown: usize,
    raw_score: f64,
    score: f64,
    operators: Vec<OperatorRow>,
    survivors: T,
}

#[derive(Serialize)]
struct OperatorRow {
    class: &'static str,
    operator: &'static str,
    mutants: usize,
    killed: usize,
    equivalent: usize,
}

struct Verdicts<'a> {
    subject: &'a Subject,
    mutants: &'a Mutants,
    kills: &'a Kills,
    /// About the mutants that are not killed.
    proofs: &'a MutantProofs,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let inputs = [args.model.model.as_path(), &args.suite];
    args.output.iter().try_for_each(|path| suite_file::check_output(path, &inputs))?;
    let Opened { subject, suite, .. } = &suite_file::read(&args.model, &args.suite)?;
    let mutants = &args.mutants.mutants(subject)?;
    let (oracle, budget) = (args.mutants.oracle(), &Budget::unlimited());
    let kills = &score(subject, mutants, suite, oracle, args.output.is_some(), budget)?;
    suite_file::warn(suite, &kills.faulty_tests, kills.dropped_steps, "it kills nothing");
    let proofs = &match args.no_proofs {
        true => MutantProofs::none(kills.killed.zeroes()),
        false => prove::mutants(subject, mutants, kills.killed.zeroes(), oracle, budget)?,
    };
    let verdicts = Verdicts { subject, mutants, kills, proofs };
    if let Some(path) = &args.output {
        statemill_model::write_file_with(path, |out| verdicts.write_csv(suite, out))?;
    }
    let (killed, equivalent) = (kills.count(), proofs.equivalent.len());
    let report = Report {
        oracle,
        mutants: mutants.len(),
        killed,
        equivalent,
        unknown: proofs.unknown.len(),
        raw_score: share(killed, mutants.len()),
        score: share(killed, mutants.len() - equivalent),
        operators: verdicts.by_operator(),
        survivors: Streamed(|| verdicts.survivors()),
    };
    args.json.print(&report, |out| {
        let survivors = mutants.len() - killed - equivalent;
        if survivors > 0 {
            writeln!(out, "Survivors:")?;
            list(out, survivors, verdicts.survivors().map(|entry| entry.line()), "-o or --json")?;
        }
        writeln!(out, "{:20} {:>10} {:>10} {:>10}", "operator", "mutants", "killed", "equivalent")?;
        for OperatorRow { operator, mutants, killed, equivalent, .. } in &report.operators {
            writeln!(out, "{operator:20} {mutants:10} {killed:10} {equivalent:10}")?;
        }
        let total = count(mutants.len(), "mutant");
        write!(out, "{total}: {killed} killed, {equivalent} equivalent, {survivors} survived")?;
        if report.unknown > 0 {
            write!(out, " ({} of which may be equivalent)", report.unknown)?;
        }
        writeln!(out, "\nScore {} (raw {})", percent(report.score), percent(report.raw_score))
    });
    Ok(args.fail_under.judge("score", report.score))
}

impl Verdicts<'_> {
    fn entry(&self, mutant: usize) -> Entry {
        Entry::new(self.subject, self.mutants, mutant, self.proofs.status(mutant))
    }

    fn survivors(&self) -> impl Iterator<Item = Entry> {
        let killable = |&mutant: &usize| self.proofs.status(mutant) != Killability::Equivalent;
        self.kills.killed.zeroes().filter(killable).map(|mutant| self.entry(mutant))
    }

    fn by_operator(&self) -> Vec<OperatorRow> {
        let rows = self.mutants.groups().into_iter().map(|group| OperatorRow {
            class: group.class,
            operator: group.operator,
            mutants: group.mutants.len(),
            equivalent: within(&self.proofs.equivalent, &group.mutants),
            killed: self.kills.killed.count_ones(group.mutants),
        });
        rows.collect()
    }

    fn write_csv(&self, suite: &Suite, out: &mut dyn Write) -> io::Result<()> {
        let columns =
            ["mutant", "operator", "class", "site", "change", "verdict", "status", "first_test"];
        let mut row = Rows::with_header(columns);
        let names: Vec<String> = (0..suite.tests.len()).map(|test| suite.name(test)).collect();
        let mut first_tests = self.kills.first_tests.iter();
        for mutant in 0..self.mutants.len() {
            out.write_all(row.as_str().as_bytes())?;
            row.clear();
            let Entry { id, operator, class, site, change, status } = self.entry(mutant);
            let killer = if self.kills.killed[mutant] { first_tests.next() } else { None };
            let verdict = match status {
                _ if killer.is_some() => "killed",
                Killability::Equivalent => "equivalent",
                _ => "survived",
            };
            let killer = killer.map_or("", |&test| &names[test as usize]);
            for cell in [&id, operator, class, &site, &change, verdict, status.name(), killer] {
                row.text(cell);
            }
            row.end();
        }
        out.write_all(row.as_str().as_bytes())
    }
}
