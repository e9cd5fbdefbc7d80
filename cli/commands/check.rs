use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;

use crate::model_args::ModelArgs;
use crate::output::{Json, count, print_with};

/// Validate models, and count their parts
#[derive(clap::Args)]
#[command(after_help = "Examples:
  statemill check models/elevator.sm --context Cabin
  statemill check models/*.sm")]
pub struct Args {
    #[command(flatten)]
    model: ModelArgs,

    /// Further models. One that is refused does not stop the others
    #[arg(value_name = "MODEL")]
    more: Vec<PathBuf>,

    #[command(flatten)]
    output: Json,
}

#[derive(Default, Serialize)]
struct Summary {
    components: usize,
    states: usize,
    transitions: usize,
    inputs: usize,
    warnings: Vec<String>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct Checked {
    path: String,
    format: &'static str,
    #[serde(flatten)]
    summary: Summary,
}

#[derive(Serialize)]
struct Report<'a> {
    /// Unless the models differ in it.
    format: Option<&'static str>,
    #[serde(flatten)]
    total: Summary,
    errors: &'a [String],
    models: &'a [Checked],
}

pub fn run(Args { mut model, more, output }: Args) -> Result<ExitCode> {
    let (mut models, mut errors) = (Vec::new(), Vec::new());
    for path in [model.model.clone()].into_iter().chain(more) {
        model.model = path;
        match check(&model) {
            Ok(checked) => {
                checked.summary.warnings.iter().for_each(|own| eprintln!("warning: {own}"));
                if !output.json {
                    print_with(|out| checked.write(out));
                }
                models.push(checked);
            }
            Err(error) => {
                eprintln!("error: {error:#}");
                errors.push(format!("{error:#}"));
            }
        }
    }
    if !models.is_empty() {
        output.print(&Report::new(&models, &errors), |_| Ok(()));
    }
    Ok(if errors.is_empty() { ExitCode::SUCCESS } else { ExitCode::from(2) })
}

fn check(model: &ModelArgs) -> Result<Checked> {
    let loaded = model.load_quietly()?;
    let subject = model.subject_of(loaded.model)?;
    let summary = Summary {
        components: subject.component_count(),
        states: subject.state_count(),
        transitions: subject.transition_count(),
        inputs: subject.inputs().len(),
        warnings: loaded.warnings.iter().map(ToString::to_string).collect(),
        notes: loaded.notes.iter().map(ToString::to_string).collect(),
    };
    Ok(Checked { path: model.model.display().to_string(), format: loaded.format, summary })
}

impl Checked {
    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let Self { path, summary, .. } = self;
        let counts = [
            count(summary.components, "component"),
            count(summary.states, "state"),
            count(summary.transitions, "transition"),
            count(summary.inputs, "input"),
        ];
        writeln!(out, "{path}: {}", counts.join(", "))?;
        summary.notes.iter().try_for_each(|note| writeln!(out, "note: {note}"))
    }
}

impl<'a> Report<'a> {
    fn new(models: &'a [Checked], errors: &'a [String]) -> Self {
        let mut total = Summary::default();
        for Checked { summary, .. } in models {
            total.components += summary.components;
            total.states += summary.states;
            total.transitions += summary.transitions;
            total.inputs += summary.inputs;
            total.warnings.extend_from_slice(&summary.warnings);
            total.notes.extend_from_slice(&summary.notes);
        }
        let formats = BTreeSet::from_iter(models.iter().map(|model| model.format));
        let format = formats.first().copied().filter(|_| formats.len() == 1);
        Self { format, total, errors, models }
    }
}
