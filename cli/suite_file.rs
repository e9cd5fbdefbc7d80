//! Reading and writing suites.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use serde::Serialize;
use serde_json::ser::{CompactFormatter, Formatter, PrettyFormatter};
use statemill_engine::{Fault, Subject, Suite, SuiteFile};
use statemill_model::Model;

use crate::engine_args::Aim;
use crate::model_args::ModelArgs;
use crate::output::{count, warn_of};

/// A suite file, read against a model.
pub struct Opened {
    /// The model in the context that `--context` names, or else the suite.
    pub subject: Subject,
    pub suite: Suite,
    pub aim: Option<Aim>,
    pub text: String,
}

pub fn read(model: &ModelArgs, path: &Path) -> Result<Opened> {
    read_for(model.load()?.model, model, path)
}

/// As [`read`], for a model that is loaded already.
pub fn read_for(loaded: Model, model: &ModelArgs, path: &Path) -> Result<Opened> {
    let loaded = Arc::new(loaded);
    let (text, in_file) = (statemill_model::read_text(path)?, || path.display().to_string());
    if Suite::is_graphwalker(&text) {
        let subject = Subject::new(loaded, model.context.as_deref())?;
        let suite = Suite::from_graphwalker(&subject, &text).with_context(in_file)?;
        return Ok(Opened { subject, suite, aim: None, text });
    }
    let file = SuiteFile::parse(&text).with_context(in_file)?;
    let subject = match (&model.context, &file.context) {
        (None, Some(own)) => Subject::new(loaded, Some(own)).with_context(in_file)?,
        (given, _) => Subject::new(loaded, given.as_deref())?,
    };
    let aim = Aim::of(&file);
    let suite = file.resolve(&subject).with_context(in_file)?;
    Ok(Opened { subject, suite, aim, text })
}

pub fn write(
    path: &Path,
    suite: &Suite,
    subject: &Subject,
    model: &Path,
    aim: Option<&Aim>,
) -> Result<()> {
    let name = model.file_name().unwrap_or_default().to_string_lossy();
    Ok(statemill_model::write_file_with(path, |out| {
        let layout = StepPerLine { pretty: PrettyFormatter::new(), depth: 0 };
        let mut serializer = serde_json::Serializer::with_formatter(&mut *out, layout);
        suite.json_with(subject, &name, aim).serialize(&mut serializer)?;
        writeln!(out)
    })?)
}

/// Fails if writing `output` would destroy one of the inputs.
pub fn check_output(output: &Path, inputs: &[&Path]) -> Result<()> {
    let same = |input: &&Path| {
        input.canonicalize().is_ok_and(|input| {
            output.canonicalize().is_ok_and(|output| input == output && input.is_file())
        })
    };
    if inputs.iter().any(same) {
        bail!("{} is an input of this command; write to another file", output.display());
    }
    Ok(())
}

/// Warns of what a suite's author would not expect. `consequence` is that of a faulty test.
pub fn warn(
    suite: &Suite,
    faulty_tests: &[(usize, Fault)],
    dropped_steps: usize,
    consequence: &str,
) {
    let faults = faulty_tests.iter().map(|(test, fault)| {
        format!("the model faults on `{}` ({fault}), so {consequence}", suite.name(*test))
    });
    warn_of(faults, 5, " on which it faults");
    if dropped_steps > 0 {
        eprintln!(
            "warning: the model drops {} of the suite's {}, for which no transition is enabled",
            dropped_steps,
            count(suite.steps(), "step"),
        );
    }
}

/// Indents down to the steps, and keeps each on one line.
struct StepPerLine {
    pretty: PrettyFormatter<'static>,
    depth: usize,
}

macro_rules! by_depth {
    ($($method:ident($($first:ident)?) $before:literal $after:literal;)*) => {$(
        fn $method<W: ?Sized + Write>(&mut self, out: &mut W $(, $first: bool)?) -> io::Result<()> {
            self.depth += $before;
            let within_step = self.depth > 4;
            self.depth -= $after;
            match within_step {
                true => CompactFormatter.$method(out $(, $first)?),
                false => self.pretty.$method(out $(, $first)?),
            }
        }
    )*};
}

impl Formatter for StepPerLine {
    by_depth! {
        begin_array() 1 0;
        begin_array_value(first) 0 0;
        end_array_value() 0 0;
        end_array() 0 1;
        begin_object() 1 0;
        begin_object_key(first) 0 0;
        begin_object_value() 0 0;
        end_object_value() 0 0;
        end_object() 0 1;
    }
}
