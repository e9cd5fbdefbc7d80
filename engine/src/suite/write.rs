//! Writes a suite as JSON, with what the model expects at each step.

use serde::{Serialize, Serializer};
use statemill_model::Type;

use super::{FORMAT, Step, Suite, Test};
use crate::Subject;
use crate::simulate::Shown;

#[derive(Serialize)]
struct SuiteView<'a, K, T> {
    format: u32,
    model: &'a str,
    context: Option<&'a str>,
    #[serde(flatten)]
    keys: K,
    tests: T,
}

#[derive(Serialize)]
struct TestView<'a> {
    name: String,
    /// What the fresh system shows.
    #[serde(skip_serializing_if = "Traces::is_empty")]
    expect: Traces<'a>,
    steps: Vec<StepView<'a>>,
}

#[derive(Serialize)]
struct StepView<'a> {
    component: &'a str,
    op: &'a str,
    args: Vec<Arg<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    expect: Option<Traces<'a>>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    dropped: bool,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Arg<'a> {
    Int(i64),
    Bool(bool),
    Name(&'a str),
}

/// Each component's part of a normalised [`Shown`], under its name.
struct Traces<'a>(&'a Subject, Shown);

impl Traces<'_> {
    fn is_empty(&self) -> bool {
        self.1.0.is_empty()
    }
}

impl Serialize for Traces<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(subject, shown) = self;
        serializer.collect_map(shown.0.chunk_by(|a, b| a.0 == b.0).map(|trace| {
            let names = Each(trace.iter().map(|&(_, symbol)| subject.symbol(symbol)));
            (&subject.component(trace[0].0).name, names)
        }))
    }
}

/// Serialises an iterator's items without collecting them.
struct Each<I>(I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for Each<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.clone())
    }
}

impl Subject {
    fn step_view(&self, step: Step) -> StepView<'_> {
        let op = self.op(step.input);
        let args =
            op.parameters.iter().zip(step.args).map(|(parameter, &value)| match parameter.ty {
                Type::Int => Arg::Int(value),
                Type::Bool => Arg::Bool(value != 0),
                Type::Enum(index) => Arg::Name(&self.model().enums[index].values[value as usize]),
            });
        let component = &self.component(self.inputs()[step.input].component).name;
        StepView { component, op: &op.name, args: args.collect(), expect: None, dropped: false }
    }

    /// A step as a suite or an adapter's request writes it: `component`, `op` and `args`.
    pub fn step_json(&self, step: Step) -> impl Serialize + use<'_> {
        self.step_view(step)
    }

    /// A step's traces as a suite or an adapter's answer writes them.
    pub fn shown_json(&self, mut shown: Shown) -> impl Serialize {
        shown.normalise();
        Traces(self, shown)
    }

    fn test_view(&self, name: String, test: &Test) -> TestView<'_> {
        let mut seen = self.observe(test).into_iter().filter(|seen| seen.outcome.is_ok());
        let expect = Traces(self, seen.next().map(|start| start.shown).unwrap_or_default());
        let steps = test.steps().map(|step| {
            let seen = seen.next();
            let dropped = seen.as_ref().is_some_and(|seen| seen.outcome == Ok(false));
            let expect = seen.map(|seen| Traces(self, seen.shown));
            StepView { expect, dropped, ..self.step_view(step) }
        });
        TestView { name, expect, steps: steps.collect() }
    }
}

impl Suite {
    /// The suite file's content. `model` is the name by which it refers to its model.
    pub fn json<'a>(&'a self, subject: &'a Subject, model: &'a str) -> impl Serialize + 'a {
        self.json_with(subject, model, ())
    }

    /// The same with further keys, which stand before the tests.
    pub fn json_with<'a>(
        &'a self,
        subject: &'a Subject,
        model: &'a str,
        keys: impl Serialize + 'a,
    ) -> impl Serialize + 'a {
        let tests = self.tests.iter().enumerate();
        let tests = Each(tests.map(|(index, test)| subject.test_view(self.name(index), test)));
        SuiteView { format: FORMAT, model, context: subject.context_name(), keys, tests }
    }
}
