//! Writes a model as a state diagram. Its comments hold the declarations.

use rustc_hash::FxHashSet;

use super::sketch::Sign;
use super::{Language, markup, requirements};
use crate::import::declarations;
use crate::{Children, Component, Model, State, StateKind, Transition, sm};

pub fn diagram(model: &Model, language: Language) -> String {
    let mut ids = Ids::default();
    let (mut states, mut arrows) = (Vec::new(), Vec::new());
    for component in &model.components {
        let wrapper = (model.components.len() > 1).then(|| ids.claim(&component.name));
        let ids = component.states.iter().map(|state| ids.claim(&state.name)).collect();
        let writer = Writer::new(model, component, ids, language);
        let body = writer.scope(None, wrapper.is_some());
        match wrapper {
            Some(id) => states.extend(braced(writer.declaration(&component.name, &id), body)),
            None => states.extend(body),
        }
        arrows.extend(writer.arrows(None));
    }
    let body: String = states.iter().chain(&arrows).map(|line| format!("  {line}\n")).collect();
    let comments = declarations::comments(model, &format!("  {}", language.comment()));
    match language {
        Language::PlantUml => {
            format!("@startuml\n{comments}  hide empty description\n{body}@enduml\n")
        }
        Language::Mermaid => format!("stateDiagram-v2\n{comments}{body}"),
    }
}

fn braced(head: String, body: Vec<String>) -> impl Iterator<Item = String> {
    [format!("{head} {{")]
        .into_iter()
        .chain(body.into_iter().map(|line| format!("  {line}")))
        .chain(["}".into()])
}

/// A name is its own id where both languages allow it.
#[derive(Default)]
struct Ids(FxHashSet<String>);

impl Ids {
    fn claim(&mut self, name: &str) -> String {
        const KEYWORDS: &str = "as begin caption center class classdef click default direction end footer frame header hide href \
            json left legend mainframe newpage note remove restore right root scale set show skin skinparam sprite state \
            statediagram style title top url acctitle accdescr root_start root_end";
        let is_word = name.starts_with(char::is_alphabetic)
            && name.split('_').all(|part| {
                !part.is_empty() && part.chars().all(|c| c.is_alphabetic() || c.is_ascii_digit())
            })
            && !KEYWORDS.split(' ').any(|keyword| keyword.eq_ignore_ascii_case(name))
            && !name.to_lowercase().ends_with("direction");
        let numbered = (self.0.len()..).map(|number| format!("s{number}"));
        let id = is_word
            .then(|| name.to_owned())
            .into_iter()
            .chain(numbered)
            .find(|id| !self.0.contains(id));
        let id = id.expect("the numbers never run out");
        self.0.insert(id.clone());
        id
    }
}

const DOT: &str = "[*]";

/// By state: whether it is a dot as a diagram has them, and can be drawn as one again.
fn dots(model: &Model, component: &Component) -> Vec<bool> {
    let states = &component.states;
    let (mut entered, mut left, mut crosses) =
        (vec![false; states.len()], vec![false; states.len()], vec![false; states.len()]);
    for &Transition { pre, post, .. } in &component.transitions {
        (left[pre], entered[post]) = (true, true);
        crosses[pre] |= states[pre].parent != states[post].parent;
    }
    let children = component.children();
    let is_dot = |(index, state): (usize, &State)| {
        let initial = state.parent.map_or(Some(component.initial), |parent| states[parent].initial);
        let sign = match (entered[index], left[index]) {
            (false, true)
                if state.kind == StateKind::Start && initial == Some(index) && !state.is_final =>
            {
                Sign::Start
            }
            (true, false) if state.is_final && initial != Some(index) => Sign::End,
            _ => return false,
        };
        let is_bare =
            state.entry.is_empty() && state.exit.is_empty() && children.of(Some(index)).is_empty();
        let in_parallel =
            state.parent.is_some_and(|parent| states[parent].kind == StateKind::Parallel);
        state.is_pseudo
            && is_bare
            && !in_parallel
            && state.name == sign.name(state.parent.map(|parent| &*states[parent].name))
    };
    let mut dots: Vec<_> =
        states.iter().enumerate().map(|each| model.components.len() == 1 && is_dot(each)).collect();
    // A nested dot needs its arrows within its braces, and with them all others of their states.
    for transition in component.transitions.iter().filter(|transition| crosses[transition.pre]) {
        for end in [transition.pre, transition.post] {
            dots[end] &= states[end].parent.is_none();
        }
    }
    dots
}

struct Writer<'a> {
    model: &'a Model,
    component: &'a Component,
    children: Children,
    ids: Vec<String>,
    language: Language,
    /// By state: whether `--` parts its regions. Within those, PlantUML joins only siblings.
    is_divided: Vec<bool>,
    /// By state, after those of the diagram itself: the transitions that must be written in it.
    transitions: Vec<Vec<&'a Transition>>,
}

impl<'a> Writer<'a> {
    fn new(
        model: &'a Model,
        component: &'a Component,
        mut ids: Vec<String>,
        language: Language,
    ) -> Self {
        let states = &component.states;
        let mut is_divided: Vec<_> =
            states.iter().map(|state| state.kind == StateKind::Parallel).collect();
        let is_region = |state: usize| {
            states[state].parent.is_some_and(|owner| states[owner].kind == StateKind::Parallel)
        };
        let crossing = component
            .transitions
            .iter()
            .filter(|t| states[t.pre].parent != states[t.post].parent || is_region(t.pre));
        for end in crossing.flat_map(|t| [t.pre, t.post]).chain([component.initial]) {
            component.ancestors(end).for_each(|owner| is_divided[owner] = false);
        }
        let is_dot = dots(model, component);
        let mut is_confined: Vec<_> = (0..states.len())
            .map(|state| component.ancestors(state).any(|owner| is_divided[owner]))
            .collect();
        for transition in component.transitions.iter().filter(|t| is_dot[t.pre] || is_dot[t.post]) {
            is_confined[transition.pre] = states
                [if is_dot[transition.pre] { transition.pre } else { transition.post }]
            .parent
            .is_some();
        }
        let mut transitions = vec![Vec::new(); states.len() + 1];
        for transition in &component.transitions {
            let scope = states[transition.pre].parent.filter(|_| is_confined[transition.pre]);
            transitions[scope.map_or(0, |scope| scope + 1)].push(transition);
        }
        ids.iter_mut()
            .zip(is_dot)
            .filter(|(_, is_dot)| *is_dot)
            .for_each(|(id, _)| *id = DOT.into());
        Self {
            model,
            component,
            children: component.children(),
            ids,
            language,
            is_divided,
            transitions,
        }
    }

    fn declaration(&self, name: &str, id: &str) -> String {
        if name == id {
            format!("state {id}")
        } else {
            format!("state \"{}\" as {id}", markup::escape(name, self.language, true))
        }
    }

    /// The lines for what `parent` holds. `is_wrapped` says whether braces stand around them.
    fn scope(&self, parent: Option<usize>, is_wrapped: bool) -> Vec<String> {
        let states = &self.component.states;
        let is_divided = parent.is_some_and(|parent| self.is_divided[parent]);
        let mut lines = Vec::new();
        let (dots, named): (Vec<usize>, Vec<_>) =
            self.children.of(parent).iter().partition(|&&index| self.ids[index] == DOT);
        for (position, &index) in named.iter().enumerate() {
            lines.extend((is_divided && position > 0).then(|| "--".into()));
            lines.extend(self.state(index));
        }
        // Within braces, Mermaid would take an arrow to a deeper state for a move of that state.
        let initial = parent.map_or(Some(self.component.initial), |parent| states[parent].initial);
        let shown = initial.filter(|&initial| {
            self.ids[initial] != DOT && (!is_wrapped || states[initial].parent == parent)
        });
        lines.extend(parent.into_iter().flat_map(|parent| self.arrows(Some(parent))));
        lines.extend(shown.map(|initial| format!("[*] --> {}", self.ids[initial])));
        if !dots.iter().any(|&dot| states[dot].is_final) {
            lines.extend(
                named
                    .iter()
                    .filter(|&&index| states[index].is_final)
                    .map(|&index| format!("{} --> [*]", self.ids[index])),
            );
        }
        lines
    }

    fn state(&self, index: usize) -> Vec<String> {
        let (state, id) = (&self.component.states[index], &self.ids[index]);
        let head = self.declaration(&state.name, id);
        let stereotype = match state.kind {
            StateKind::Choice | StateKind::Junction => Some("choice"),
            StateKind::Fork => Some("fork"),
            StateKind::Join => Some("join"),
            _ => None,
        };
        let mut lines = match stereotype {
            _ if !self.children.of(Some(index)).is_empty() => {
                braced(head, self.scope(Some(index), true)).collect()
            }
            Some(name) if self.language == Language::PlantUml || state.name == *id => {
                vec![format!("{head} <<{name}>>")]
            }
            _ if self.language == Language::Mermaid && state.name == *id => {
                let is_described = !state.entry.is_empty() || !state.exit.is_empty();
                vec![if is_described { format!("state \"{id}\" as {id}") } else { id.clone() }]
            }
            _ => vec![head],
        };
        let actions = [("entry", &state.entry), ("exit", &state.exit)]
            .into_iter()
            .filter(|(_, block)| !block.is_empty());
        for (keyword, block) in actions {
            lines.push(self.description(
                index,
                &format!(
                    "{keyword} {}",
                    sm::label::effect(self.model, self.component, None, block)
                ),
            ));
        }
        lines
    }

    fn description(&self, index: usize, text: &str) -> String {
        let (id, text) = (&self.ids[index], markup::escape(text, self.language, false));
        // Mermaid fails on a composite state that has a description.
        let is_note =
            self.language == Language::Mermaid && !self.children.of(Some(index)).is_empty();
        if is_note { format!("note right of {id} : {text}") } else { format!("{id} : {text}") }
    }

    fn arrows(&self, scope: Option<usize>) -> Vec<String> {
        let arrow = |transition: &&Transition| {
            let label = markup::escape(
                &sm::label::transition(self.model, self.component, transition),
                self.language,
                false,
            );
            let separator = if label.is_empty() { "" } else { " : " };
            let [pre, post] = [transition.pre, transition.post].map(|state| &self.ids[state]);
            let comment = requirements::comment(&transition.requirements, self.language);
            comment.into_iter().chain([format!("{pre} --> {post}{separator}{label}")])
        };
        self.transitions[scope.map_or(0, |scope| scope + 1)].iter().flat_map(arrow).collect()
    }
}
