//! What a template sees. docs/exporting.md lists it for users.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;
use statemill_engine::{Element, Shown, Step, Subject, Test, Tracer};
use statemill_model::Type;

use super::Export;
use super::conditions::Conditions;
use super::language::{Language, Role};

#[derive(Serialize)]
pub struct Spec<'a> {
    model: &'a str,
    /// Identifiers: the class of the tests, its Java package, and the adapter's class and module.
    class: String,
    package: String,
    adapter: String,
    module: String,
    /// What the names of each component's trace begin with.
    prefixes: Vec<String>,
    bit_patterns: bool,
    pub ops: Vec<Op<'a>>,
    steps: usize,
    tests: Vec<Case<'a>>,
}

#[derive(Serialize)]
pub struct Op<'a> {
    name: String,
    pub method: String,
    parameters: Vec<Parameter<'a>>,
}

#[derive(Serialize)]
struct Parameter<'a> {
    name: &'a str,
    id: String,
    #[serde(rename = "type")]
    ty: &'static str,
}

#[derive(Serialize)]
struct Case<'a> {
    name: String,
    id: String,
    requirements: BTreeSet<&'a str>,
    start: Expectation,
    steps: Vec<Action<'a>>,
}

#[derive(Serialize)]
struct Expectation {
    expect: Vec<String>,
    /// The same for people.
    expected: String,
}

#[derive(Serialize)]
struct Action<'a> {
    number: usize,
    op: String,
    method: String,
    args: Vec<Argument<'a>>,
    /// The arguments for people, without the conditions that the step does not ask about.
    data: String,
    dropped: bool,
    expect: Vec<String>,
    expected: String,
}

#[derive(Serialize)]
struct Argument<'a> {
    name: &'a str,
    #[serde(rename = "type")]
    ty: &'static str,
    value: Value,
}

fn type_name(ty: Type) -> &'static str {
    match ty {
        Type::Int => "int",
        Type::Bool => "bool",
        Type::Enum(_) => "enum",
    }
}

/// A step's arguments, by their parameters' names.
pub fn arguments<'a>(subject: &'a Subject, step: Step) -> Vec<(&'a str, Value)> {
    let parameters = subject.op(step.input).parameters.iter().zip(step.args);
    let values = parameters.map(|(parameter, &value)| match parameter.ty {
        Type::Int => (parameter.name.as_str(), value.into()),
        Type::Bool => (parameter.name.as_str(), (value != 0).into()),
        ty => (parameter.name.as_str(), subject.show_value(ty, value).into()),
    });
    values.collect()
}

impl<'a> Spec<'a> {
    pub fn new(export: &Export<'a>, language: Language) -> Result<Self> {
        let Export { subject, suite, name: model, output, .. } = *export;
        let mut methods = language.names(Role::Method);
        let ops = subject.inputs().iter().enumerate().map(|(index, input)| {
            let name = subject.qualify(input.component, &subject.op(index).name);
            let mut ids = language.names(Role::Parameter);
            let parameters = subject.op(index).parameters.iter();
            let parameters = parameters.map(|p| Parameter {
                name: &p.name,
                id: ids.claim(&p.name),
                ty: type_name(p.ty),
            });
            Op { method: methods.claim(&name), name, parameters: parameters.collect() }
        });
        let ops: Vec<Op> = ops.collect();
        let (tracer, mut ids) = (Tracer::new(subject)?, language.names(Role::Method));
        let conditions = Conditions::new(subject);
        let tests = suite.tests.iter().enumerate().map(|(index, test)| {
            let name = suite.name(index);
            // pytest finds tests by this prefix.
            let id = ids.claim(&if name.starts_with("test-") {
                name.clone()
            } else {
                format!("test {name}")
            });
            let route = tracer.route(test);
            let (start, steps) = actions(subject, test, &ops, &conditions.needed(test, &route));
            Case { name, id, requirements: requirements(subject, &route), start, steps }
        });
        let tests = tests.collect();
        let stem = output.file_stem().unwrap_or_default().to_string_lossy();
        let is_class = stem.starts_with(char::is_uppercase)
            && stem.chars().all(unicode_ident::is_xid_continue);
        let adapter = |role| language.identifier(&format!("{model} adapter"), role);
        Ok(Self {
            class: if is_class {
                stem.into()
            } else {
                language.identifier(&format!("{stem} suite"), Role::Class)
            },
            package: java_package(output),
            adapter: adapter(Role::Class),
            module: adapter(Role::Module),
            prefixes: subject
                .components()
                .map(|(component, _)| subject.qualify(component, ""))
                .collect(),
            bit_patterns: subject.has_bit_patterns(),
            steps: suite.steps(),
            model,
            ops,
            tests,
        })
    }
}

/// The folders after `src/test/java`, where Maven and Gradle look for a package.
fn java_package(output: &Path) -> String {
    let output = std::path::absolute(output).unwrap_or_default();
    let folders: Vec<_> =
        output.parent().into_iter().flatten().map(|f| f.to_string_lossy()).collect();
    let root = folders.windows(3).rposition(|three| three[0] == "src" && three[2] == "java");
    let package = root.map_or(&[][..], |root| &folders[root + 3..]);
    let is_name = package.iter().all(|folder| folder.chars().all(unicode_ident::is_xid_continue));
    if is_name { package.join(".") } else { String::new() }
}

fn requirements<'a>(subject: &'a Subject, route: &[Vec<Element>]) -> BTreeSet<&'a str> {
    let own = |element| match element {
        Element::State(c, state) => &subject.component(c).states[state].requirements,
        Element::Transition(c, at) => &subject.component(c).transitions[at].requirements,
    };
    route.iter().flatten().copied().flat_map(own).map(String::as_str).collect()
}

fn expectation(subject: &Subject, shown: &Shown, is_dropped: bool) -> Expectation {
    let names = shown.0.iter().map(|&(c, symbol)| subject.qualify(c, subject.symbol(symbol)));
    let expect: Vec<String> = names.collect();
    let expected = match expect.is_empty() {
        true if is_dropped => "(ignored: nothing happens)".to_owned(),
        true => "(nothing visible)".to_owned(),
        false => expect.join(", "),
    };
    Expectation { expect, expected }
}

fn actions<'a>(
    subject: &'a Subject,
    test: &Test,
    ops: &[Op<'a>],
    needed: &[Vec<bool>],
) -> (Expectation, Vec<Action<'a>>) {
    let seen = subject.observe(test);
    let steps = (1..).zip(test.steps()).zip(&seen[1..]).map(|((number, step), seen)| {
        let (op, dropped) = (&ops[step.input], seen.outcome == Ok(false));
        let args = arguments(subject, step).into_iter().zip(&op.parameters);
        let args: Vec<_> =
            args.map(|((name, value), p)| Argument { name, ty: p.ty, value }).collect();
        let listed = args.iter().zip(&needed[number - 1]).filter(|(_, is_needed)| **is_needed);
        let data = listed.map(|(Argument { name, value, .. }, _)| match value.as_str() {
            Some(text) => format!("{name} = {text}"),
            None => format!("{name} = {value}"),
        });
        let data = data.collect::<Vec<_>>().join(", ");
        let Expectation { expect, expected } = expectation(subject, &seen.shown, dropped);
        Action {
            number,
            op: op.name.clone(),
            method: op.method.clone(),
            args,
            data,
            dropped,
            expect,
            expected,
        }
    });
    (expectation(subject, &seen[0].shown, false), steps.collect())
}
