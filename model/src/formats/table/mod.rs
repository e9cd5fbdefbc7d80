//! Transition tables as people type them: a list of rows, a matrix of states by inputs, or lines
//! such as `A -> B : x`.

mod arrows;
mod layout;
mod sheet;
mod workbook;

use indexmap::IndexMap;
use unicode_normalization::UnicodeNormalization;

use super::{Format, Loaded, Source};
use crate::import::automaton::{self, Automaton, Edge, is_epsilon};
use crate::import::drawing::{Arrow, Drawing, Node, Reading};
use crate::import::label::Label;
use crate::import::one_line;
use crate::{Error, Result, Warning, look_alikes};

pub(super) const TEXT: Format = Format {
    name: "transition table",
    extensions: &["csv", "tsv", "txt", "edges"],
    roots: &[],
    read: |source| {
        let text = source.text()?;
        arrows::read(&text)
            .unwrap_or_else(|| layout::read(&sheet::separated(&text)?))?
            .into_model(source)
    },
    write: None,
};

pub(super) const WORKBOOK: Format = Format {
    name: "spreadsheet",
    extensions: &["xlsx", "xlsm"],
    roots: &[],
    read: |source| workbook::read(source.bytes)?.into_model(source),
    write: None,
};

#[derive(Default)]
struct Table {
    states: IndexMap<String, automaton::Node>,
    rows: Vec<Row>,
    initial: Vec<usize>,
    notes: Vec<Warning>,
}

#[derive(Default)]
struct Row {
    pre: usize,
    post: usize,
    /// Its effect is an action, which may be code; `output` is always just a name.
    label: Label,
    output: String,
    requirements: Vec<String>,
    line: usize,
}

impl Table {
    /// As in textbooks, an arrow before a name marks the start and a star an accepting state.
    fn state(&mut self, cell: &str, line: usize) -> Result<usize> {
        let (mut name, mut is_initial, mut accepting) = (cell.trim(), false, false);
        for _ in 0..2 {
            if let Some(rest) = ["->", "→", ">"].iter().find_map(|mark| name.strip_prefix(mark)) {
                (name, is_initial) = (rest.trim_start(), true);
            }
            if let Some(rest) = name.strip_prefix('*') {
                (name, accepting) = (rest.trim_start(), true);
            }
        }
        if name.is_empty() {
            let advice = if accepting {
                "; `*` for any state is not read, so write a row for each"
            } else {
                ""
            };
            return Err(Error::at(line, format!("a state's name is missing{advice}")));
        }
        let entry = self.states.entry(one_line(name).nfc().collect());
        let (index, name) = (entry.index(), entry.key().clone());
        entry.or_insert(automaton::Node { name, line, ..automaton::Node::default() }).accepting |=
            accepting;
        self.initial.extend(is_initial.then_some(index));
        Ok(index)
    }

    fn into_model(self, source: &Source) -> Result<Loaded> {
        let mut warnings =
            look_alikes(self.states.values().map(|state| (&*state.name, state.line)));
        warnings.extend(look_alikes(self.rows.iter().map(|row| (&*row.label.trigger, row.line))));
        Ok(Loaded { warnings, ..self.into_machine(source)? })
    }

    fn into_machine(mut self, source: &Source) -> Result<Loaded> {
        let Some(first) = self.states.values().next().filter(|_| !self.rows.is_empty()) else {
            return Err(Error::new("the table has no transitions"));
        };
        if self.initial.is_empty() && source.initial().is_none() {
            let message = format!(
                "tests start in `{}`, the first state named; `--initial` chooses another",
                first.name
            );
            self.notes.push(Warning::at(first.line, message));
            self.initial.push(0);
        }
        let is_acceptor = self.states.values().any(|state| state.accepting);
        let has_outputs = self.rows.iter().any(|row| !row.output.is_empty())
            || self.states.values().any(|state| state.output.is_some());
        let is_plain = self.rows.iter().all(|Row { label, requirements, .. }| {
            label.guard.is_empty()
                && label.effect.is_empty()
                && requirements.is_empty()
                && !label.trigger.is_empty()
        });
        if !(is_plain && (is_acceptor || has_outputs)) {
            return self.into_drawing(source);
        }
        let edges = self.rows.iter().map(|row| Edge {
            pre: row.pre,
            post: row.post,
            input: Some(&*row.label.trigger).filter(|input| has_outputs || !is_epsilon(input)),
            output: Some(&*row.output).filter(|output| !output.is_empty()),
            line: row.line,
        });
        let automaton = Automaton {
            name: source.stem().into(),
            states: self.states.into_values().collect(),
            edges: edges.collect(),
            initial: self.initial,
            is_acceptor: is_acceptor && !has_outputs,
            notes: self.notes,
        };
        automaton.into_model(source.initial())
    }

    fn into_drawing(self, source: &Source) -> Result<Loaded> {
        let emit = |output: &str, line| crate::import::drawing::Snippet {
            text: format!("emit({})", serde_json::Value::from(output)),
            line,
            prefix: String::new(),
        };
        let node = |state: automaton::Node| Node {
            entry: Vec::from_iter(state.output.map(|output| emit(&output, state.line))),
            name: state.name,
            is_final: state.accepting,
            line: state.line,
            ..Node::default()
        };
        let arrow = |Row { pre, post, label, output, requirements, line }| {
            let effects = Vec::from_iter((!output.is_empty()).then(|| emit(&output, line)));
            Arrow { pre, post, label, effects, requirements, line, ..Arrow::default() }
        };
        if let Some(&other) = self.initial.iter().find(|&&state| state != self.initial[0]) {
            return Err(Error::at(
                self.states[other].line,
                "two states are marked as the start; keep one mark",
            ));
        }
        let drawing = Drawing {
            name: source.stem().into(),
            nodes: self.states.into_values().map(node).collect(),
            arrows: self.rows.into_iter().map(arrow).collect(),
            initial: self.initial.first().copied(),
            ..Drawing::default()
        };
        Reading { initial: source.initial(), notes: self.notes, ..Reading::default() }
            .into_model(vec![drawing])
    }
}
