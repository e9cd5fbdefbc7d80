//! Writes a machine without data as learning tools read it, and any other with its declarations.

use super::read::from_text;
use super::text::{escape, quote_id};
use crate::formats::{Written, same_behaviour};
use crate::import::declarations;
use crate::{Children, Component, Model, Statement, sm};

pub fn write(model: &Model) -> Written {
    // Some names, such as an input with a slash, do not survive the plain form.
    let reads_back = |text: &String| {
        from_text(text, "", None).is_ok_and(|read| same_behaviour(model, &read.model))
    };
    let mut transitions = model.components.iter().flat_map(|component| &component.transitions);
    let loses = transitions.any(|transition| !transition.requirements.is_empty());
    let warning = loses.then(|| "the requirements of transitions are left out".into());
    Written {
        text: plain(model).filter(reads_back).unwrap_or_else(|| declared(model)),
        warnings: Vec::from_iter(warning),
    }
}

fn output(block: &[Statement]) -> Option<&str> {
    if let [Statement::Emit(output)] = block { Some(output) } else { None }
}

fn plain(model: &Model) -> Option<String> {
    let [component] = &model.components[..] else { return None };
    let verdict = |state: &crate::State| matches!(output(&state.entry), Some("accept" | "reject"));
    let is_acceptor = component.states.iter().all(verdict)
        && component.states.iter().any(|state| output(&state.entry) == Some("accept"));
    let id = |state: usize| bare_id(&component.states[state].name);
    let mut lines = Vec::new();
    for (index, state) in component.states.iter().enumerate() {
        let name = escape(&state.name, "");
        lines.push(match output(&state.entry) {
            Some("accept") if is_acceptor => {
                format!("{} [label=\"{name}\", shape=doublecircle];", id(index))
            }
            Some(output) if !is_acceptor => {
                let [name, output] = [&*state.name, output].map(|text| escape(text, "|{}<>"));
                format!("{} [label=\"{name}|{output}\", shape=record, style=rounded];", id(index))
            }
            _ => format!("{} [label=\"{name}\"];", id(index)),
        });
    }
    for transition in &component.transitions {
        let input = &component.ops[transition.trigger?].name;
        let label =
            output(&transition.effect).map_or(input.clone(), |output| format!("{input}/{output}"));
        lines.push(format!(
            "{} -> {} [label=\"{}\"];",
            id(transition.pre),
            id(transition.post),
            escape(&label, "")
        ));
    }
    lines.extend(start(0, &id(component.initial)));
    Some(format!("digraph {} {{\n{}}}\n", bare_id(&component.name), indented(lines)))
}

/// Some learning tools take the quotes for a part of the name.
fn bare_id(name: &str) -> String {
    let is_keyword = ["node", "edge", "graph", "digraph", "subgraph", "strict"]
        .iter()
        .any(|k| name.eq_ignore_ascii_case(k));
    let is_word = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_');
    let is_number = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_digit());
    if (is_word && !is_keyword) || is_number { name.into() } else { quote_id(name) }
}

fn start(index: usize, state: &str) -> [String; 2] {
    [
        format!("__start{index} [label=\"\", shape=none];"),
        format!("__start{index} -> {state} [label=\"\"];"),
    ]
}

fn indented(lines: Vec<String>) -> String {
    lines.iter().map(|line| format!("  {line}\n")).collect()
}

fn declared(model: &Model) -> String {
    let mut lines = vec!["node [shape=box, style=rounded];".to_owned()];
    for (index, component) in model.components.iter().enumerate() {
        let body = self::component(model, index, component);
        if model.components.len() == 1 {
            lines.extend(body);
        } else {
            lines.extend(cluster(&index.to_string(), &component.name, body));
        }
    }
    format!("digraph {{\n{}{}}}\n", declarations::comments(model, "  //"), indented(lines))
}

/// The states within `parent`. One that holds others is a node inside a frame around them.
fn states(model: &Model, index: usize, children: &Children, parent: Option<usize>) -> Vec<String> {
    let component = &model.components[index];
    let mut lines = Vec::new();
    for &position in children.of(parent) {
        let state = &component.states[position];
        let mut label = state.name.clone();
        for (keyword, block) in [("entry", &state.entry), ("exit", &state.exit)] {
            if !block.is_empty() {
                label +=
                    &format!("\n{keyword} {}", sm::label::effect(model, component, None, block));
            }
        }
        let ring = if state.is_final { ", peripheries=2" } else { "" };
        let node = format!("c{index}s{position} [label=\"{}\"{ring}];", escape(&label, ""));
        match states(model, index, children, Some(position)) {
            inner if inner.is_empty() => lines.push(node),
            inner => lines.extend(cluster(
                &format!("{index}_{position}"),
                "",
                [vec![node], inner].concat(),
            )),
        }
    }
    lines
}

fn cluster(id: &str, label: &str, body: Vec<String>) -> impl Iterator<Item = String> {
    let head = [format!("subgraph cluster_{id} {{"), format!("  label=\"{}\";", escape(label, ""))];
    head.into_iter().chain(body.into_iter().map(|line| format!("  {line}"))).chain(["}".into()])
}

fn component(model: &Model, index: usize, component: &Component) -> Vec<String> {
    let id = |state: usize| format!("c{index}s{state}");
    let states = states(model, index, &component.children(), None).into_iter();
    let transitions = component.transitions.iter().map(|transition| {
        let label = escape(&sm::label::transition(model, component, transition), "");
        format!("{} -> {} [label=\"{label}\"];", id(transition.pre), id(transition.post))
    });
    states.chain(transitions).chain(start(index, &id(component.initial))).collect()
}
