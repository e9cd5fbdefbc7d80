//! Reads a suite's JSON, and resolves its names against a subject.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::Value;
use statemill_model::{Parameter, Type, did_you_mean};

use super::{FORMAT, Step, Suite, Test};
use crate::error::invalid;
use crate::{Result, Subject};

/// A suite file that is parsed but not yet matched with a model.
#[derive(Debug, Deserialize)]
pub struct SuiteFile<'a> {
    format: Option<f64>,
    /// The context that the suite was made for.
    pub context: Option<String>,
    /// What it was made to cover. Another tool may mean anything by the key.
    #[serde(default)]
    pub criterion: Value,
    #[serde(default)]
    pub criterion_options: Value,
    #[serde(borrow)]
    tests: Vec<TestEntry<'a>>,
}

#[derive(Debug, Deserialize)]
struct TestEntry<'a> {
    name: Option<String>,
    #[serde(borrow)]
    steps: Vec<StepEntry<'a>>,
}

/// A step by name, as a suite or an adapter's request has it.
#[derive(Debug, Deserialize)]
pub struct StepEntry<'a> {
    /// Empty where the op's name is enough.
    #[serde(borrow, default)]
    pub component: Cow<'a, str>,
    #[serde(borrow)]
    pub op: Cow<'a, str>,
    #[serde(default)]
    pub args: Vec<Value>,
}

impl<'a> SuiteFile<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        let file: Self = serde_json::from_str(text).map_err(|error| {
            invalid!(
                "not a suite: {error}; expected JSON like \
                 {{\"format\": 1, \"tests\": [{{\"steps\": [{{\"op\": \"a\", \"args\": []}}]}}]}}"
            )
        })?;
        match file.format {
            Some(other) if other != f64::from(FORMAT) => Err(invalid!(
                "the suite has format {other}, and this statemill reads format {FORMAT}; upgrade it"
            )),
            _ => Ok(file),
        }
    }

    pub fn resolve(self, subject: &Subject) -> Result<Suite> {
        let resolver = StepResolver::new(subject);
        let mut suite = Suite::default();
        for (index, entry) in self.tests.into_iter().enumerate() {
            let name = entry.name.unwrap_or_else(|| suite.name(index));
            let mut test = Test::new(subject);
            for (at, step) in entry.steps.iter().enumerate() {
                resolver
                    .push(step, &mut test)
                    .map_err(|cause| invalid!("test `{name}`, step {}: {cause}", at + 1))?;
            }
            suite.tests.push(test);
            suite.names.push(name);
        }
        Ok(suite)
    }
}

/// Turns named steps into numbered ones.
pub struct StepResolver<'a> {
    subject: &'a Subject,
    inputs: FxHashMap<&'a str, Vec<usize>>,
}

impl<'a> StepResolver<'a> {
    pub fn new(subject: &'a Subject) -> Self {
        let mut inputs = FxHashMap::<_, Vec<_>>::default();
        for input in 0..subject.inputs().len() {
            inputs.entry(subject.op(input).name.as_str()).or_default().push(input);
        }
        Self { subject, inputs }
    }

    /// Appends the step to a test, or says what is wrong with it.
    pub fn push(&self, step: &StepEntry, test: &mut Test) -> Result<()> {
        let input = self.input(&step.component, &step.op)?;
        let parameters = &self.subject.op(input).parameters;
        if parameters.len() != step.args.len() {
            let (op, wanted, given) = (&step.op, parameters.len(), step.args.len());
            return Err(invalid!("`{op}` takes {wanted} argument(s), and the step has {given}"));
        }
        let args = parameters.iter().zip(&step.args).map(|(p, value)| self.argument(p, value));
        test.push(Step { input, args: &args.collect::<Result<Vec<_>>>()? });
        Ok(())
    }

    fn input(&self, component: &str, op: &str) -> Result<usize> {
        let subject = self.subject;
        let owner = |input: usize| subject.component(subject.inputs()[input].component);
        // The only component of an imported model is named after its file, which may be renamed.
        let anywhere = component.is_empty() || subject.model().components.len() == 1;
        let named = self.inputs.get(op).into_iter().flatten().copied();
        let mut matches = named.filter(|&input| anywhere || owner(input).name == component);
        match (matches.next(), matches.next()) {
            (Some(input), None) => return Ok(input),
            (Some(_), _) => {
                return Err(invalid!(
                    "several components have `{op}`; give the step a `component`"
                ));
            }
            _ => {}
        }
        let components = subject.components().map(|(_, component)| component);
        let meant = components.clone().filter(|c| anywhere || c.name == component);
        if meant.clone().next().is_none() {
            let hint = did_you_mean(component, components.map(|c| c.name.as_str()));
            return Err(invalid!("the context has no component `{component}`{hint}"));
        }
        let ops = meant.flat_map(|component| &component.ops).map(|op| op.name.as_str());
        Err(match ops.clone().any(|name| name == op) {
            true => invalid!(
                "`{op}` is internal, since a component of the context calls it; tests call only \
                 inputs, so leave the step out or choose another context"
            ),
            false => invalid!("there is no op `{op}`{}", did_you_mean(op, ops)),
        })
    }

    fn argument(&self, parameter: &Parameter, value: &Value) -> Result<i64> {
        let (low, high) = parameter.range;
        let (number, wanted) = match parameter.ty {
            Type::Int => (whole_number(value), None),
            Type::Bool => (value.as_bool().map(i64::from), Some(&[][..])),
            Type::Enum(index) => {
                let values = &self.subject.model().enums[index].values;
                let at = values.iter().position(|name| Some(name.as_str()) == value.as_str());
                (at.map(|at| at as i64), Some(&values[..]))
            }
        };
        number.filter(|number| (low..=high).contains(number)).ok_or_else(|| {
            let wanted = match wanted {
                None => format!("a whole number from {low} to {high}"),
                Some([]) => "true or false".to_owned(),
                Some(values) => {
                    format!("one of \"{}\"", values[low as usize..=high as usize].join("\", \""))
                }
            };
            invalid!("`{}` must be {wanted}, not {value}", parameter.name)
        })
    }
}

/// Data frames write 7 as `7.0`. From 2^53 on, such a number may have been rounded.
fn whole_number(value: &Value) -> Option<i64> {
    let exact = |number: &f64| number.fract() == 0.0 && number.abs() < (1_u64 << 53) as f64;
    value.as_i64().or_else(|| value.as_f64().filter(exact).map(|number| number as i64))
}
