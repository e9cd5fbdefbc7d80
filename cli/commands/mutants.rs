use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail};
use serde::Serialize;
use statemill_engine::prove::{Judge, Verdict};
use statemill_engine::{Budget, Killability, MutantProofs, Mutants, Subject, prove};
use statemill_model::sm;

use crate::engine_args::MutantArgs;
use crate::listing::{Streamed, list};
use crate::model_args::ModelArgs;
use crate::mutant_entry::{Entry, within};
use crate::output::{Json, count};
use crate::witness::Witness;

/// List a model's mutants, and tell the killable ones from the equivalent ones
#[derive(clap::Args)]
#[command(after_help = "Example:\n  statemill mutants models/account.sm -m guard -o mutants")]
pub struct Args {
    #[command(flatten)]
    model: ModelArgs,

    /// Write each mutant as DIR/ID.sm
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,

    /// Only list them: each is `unknown`
    #[arg(long)]
    no_proofs: bool,

    /// Give each killable mutant a test that kills it
    #[arg(long, conflicts_with = "no_proofs")]
    witnesses: bool,

    #[command(flatten)]
    json: Json,
    #[command(flatten)]
    mutants: MutantArgs,
}

#[derive(Serialize)]
struct Report<T> {
    total: usize,
    killable: usize,
    equivalent: usize,
    unknown: usize,
    mutants: T,
}

#[derive(Serialize)]
struct Listed<'a> {
    #[serde(flatten)]
    entry: Entry,
    #[serde(skip_serializing_if = "Option::is_none")]
    witness: Option<Witness<'a>>,
}

impl Listed<'_> {
    fn line(self) -> String {
        self.entry.line()
            + &self.witness.map(|test| format!("; killed by {test}")).unwrap_or_default()
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    let subject = &args.model.subject()?;
    let mutants = &args.mutants.mutants(subject)?;
    if let Some(folder) = &args.output {
        write_models(subject, mutants, folder)?;
    }
    let (total, oracle) = (mutants.len(), args.mutants.oracle());
    let proofs = match args.no_proofs {
        true => MutantProofs::none(0..total),
        false => prove::mutants(subject, mutants, 0..total, oracle, &Budget::unlimited())?,
    };
    let (budget, proofs) = (&Budget::unlimited(), &proofs);
    let entries = || {
        let mut judge = args.witnesses.then(|| Judge::new(subject, mutants, oracle, budget));
        (0..total).map(move |at| {
            let status = proofs.status(at);
            let judge = judge.as_mut().filter(|_| status == Killability::Killable);
            let witness = match judge.map(|judge| judge.verdict(at)) {
                Some(Ok(Verdict::Killable(test))) => Some(Witness { subject, test }),
                _ => None,
            };
            Listed { entry: Entry::new(subject, mutants, at, status), witness }
        })
    };
    let (equivalent, unknown) = (proofs.equivalent.len(), proofs.unknown.len());
    let killable = total - equivalent - unknown;
    let report = Report { total, killable, equivalent, unknown, mutants: Streamed(entries) };
    args.json.print(&report, |out| {
        list(out, total, entries().map(Listed::line), "--json")?;
        writeln!(
            out,
            "{:20} {:>10} {:>10} {:>10}",
            "operator", "mutants", "equivalent", "unknown"
        )?;
        for group in mutants.groups() {
            let [equivalent, unknown] =
                [&proofs.equivalent, &proofs.unknown].map(|list| within(list, &group.mutants));
            writeln!(
                out,
                "{:20} {:10} {equivalent:10} {unknown:10}",
                group.operator,
                group.mutants.len()
            )?;
        }
        let total = count(total, "mutant");
        writeln!(out, "{total}: {killable} killable, {equivalent} equivalent, {unknown} unknown")?;
        args.output
            .iter()
            .try_for_each(|folder| writeln!(out, "Wrote them to {}", folder.display()))
    });
    Ok(ExitCode::SUCCESS)
}

fn write_models(subject: &Subject, mutants: &Mutants, folder: &Path) -> Result<()> {
    const MAX_BYTES: usize = 16 << 30;
    let bytes = sm::print(subject.model()).len().next_multiple_of(4096) * mutants.len();
    if bytes > MAX_BYTES {
        bail!(
            "{} would take {} GiB as files, and the limit is {} GiB; choose fewer with -m or --sample",
            count(mutants.len(), "mutant"),
            bytes >> 30,
            MAX_BYTES >> 30
        );
    }
    for mutant in 0..mutants.len() {
        let path = folder.join(format!("{}.sm", mutants.id(mutant)));
        statemill_model::write_file(&path, sm::print(&mutants.model(subject, mutant)))?;
    }
    Ok(())
}
