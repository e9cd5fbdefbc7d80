//! Diagrams whose arrows carry text, and in which the tester chooses the arrow.

use rustc_hash::FxHashMap;

use super::behaviour::{self, Dialect, Slot, Texts, is_else};
use super::inputs::{self, Ops};
use super::label::Label;
use super::{Unique, completions, declarations, no_start, start_in, triggers};
use crate::{
    Component, Error, Expr, Lines, Loaded, Model, Result, State, StateKind, Statement, Transition,
    TransitionKind, Type, Warning, did_you_mean, sm,
};

/// One component.
#[derive(Default)]
pub struct Drawing {
    pub name: String,
    pub nodes: Vec<Node>,
    pub arrows: Vec<Arrow>,
    pub initial: Option<usize>,
    /// Whether the nodes' parents overrule those of the declarations.
    pub shows_nesting: bool,
    /// Whether a state's only arrow is taken at once, whatever else the diagram has, as in UML.
    pub completes_at_once: bool,
    /// Code that gives the variables their initial values.
    pub start: Vec<Snippet>,
}

#[derive(Clone, Default)]
pub struct Snippet {
    pub text: String,
    pub line: usize,
    /// See [`behaviour::Text::prefix`].
    pub prefix: String,
}

/// The fields are those of a [`State`].
#[derive(Clone, Default)]
pub struct Node {
    pub name: String,
    pub kind: StateKind,
    pub is_pseudo: bool,
    pub is_final: bool,
    pub parent: Option<usize>,
    pub initial: Option<usize>,
    pub entry: Vec<Snippet>,
    pub exit: Vec<Snippet>,
    pub defers: Vec<String>,
    pub requirements: Vec<String>,
    /// Orders siblings, before the order in which they were drawn.
    pub rank: usize,
    pub line: usize,
}

impl Node {
    /// The dot that a diagram starts from.
    pub fn start(name: &str, line: usize) -> Self {
        Self { name: name.into(), kind: StateKind::Start, is_pseudo: true, line, ..Self::default() }
    }

    /// Whether it is the ringed dot at which a diagram ends.
    pub fn is_end(&self) -> bool {
        self.is_pseudo && self.is_final
    }

    /// Whether a test can see it.
    fn is_visible(&self) -> bool {
        self.is_end() || !(self.is_pseudo || self.kind.is_transient())
    }
}

#[derive(Clone, Default)]
pub struct Arrow {
    pub pre: usize,
    pub post: usize,
    pub label: Label,
    /// The label as it was written, for a file with declarations.
    pub text: String,
    /// Further effects, after that of the label.
    pub effects: Vec<Snippet>,
    pub prefix: String,
    pub requirements: Vec<String>,
    /// Further triggers.
    pub also_on: Vec<String>,
    pub is_internal: bool,
    pub is_local: bool,
    /// Drawn, but switched off.
    pub blocked: bool,
    pub line: usize,
}

impl Arrow {
    /// Whether it has neither a trigger nor a guard.
    pub fn is_bare(&self) -> bool {
        self.label.trigger.is_empty() && self.label.guard.is_empty()
    }

    pub fn labelled(pre: usize, post: usize, text: &str, line: usize) -> Self {
        Self {
            pre,
            post,
            label: Label::split(text),
            text: text.to_owned(),
            line,
            ..Self::default()
        }
    }
}

/// How a file's drawings are to be read.
#[derive(Default)]
pub struct Reading<'a> {
    pub dialect: Dialect,
    pub declarations: Option<Model>,
    /// Variables, ops and enums that the file declares, with a component for each drawing.
    pub interface: Option<Model>,
    /// The user's choice of a start.
    pub initial: Option<&'a str>,
    pub notes: Vec<Warning>,
}

impl Reading<'_> {
    pub fn into_model(mut self, mut drawings: Vec<Drawing>) -> Result<Loaded> {
        let is_exact = self.declarations.is_some();
        let mut model = self.declarations.take().unwrap_or_default();
        if is_exact {
            drawings = matched(&model, drawings)?;
            drawings
                .iter_mut()
                .zip(&model.components)
                .for_each(|(drawing, declared)| drawing.adopt(declared));
        } else if let Some(interface) = self.interface.take() {
            drawings.iter_mut().for_each(Drawing::put_else_last);
            model = interface;
        } else {
            for drawing in &mut drawings {
                drawing.read_branches();
                drawing.put_else_last();
            }
            let mut names = Unique::default();
            let named = |drawing: &Drawing| Component {
                name: names.claim(&drawing.name),
                ..Component::default()
            };
            model.components = drawings.iter().map(named).collect();
        }
        for (component, drawing) in model.components.iter_mut().zip(&mut drawings) {
            drawing.order_nodes();
            drawing.outline(component);
        }
        let started = start_in(&mut model, self.initial)?;
        let unstarted = |&(index, drawing): &(usize, &Drawing)| {
            drawing.initial.is_none() && started != Some(index)
        };
        if let Some((index, drawing)) = drawings.iter().enumerate().find(unstarted) {
            let states = model.components[index].states.iter().zip(&drawing.nodes);
            return Err(no_start(
                states.filter(|(_, node)| !node.is_pseudo).map(|(state, _)| &*state.name),
            ));
        }
        let mut lines: Vec<_> = drawings.iter().map(Drawing::lines).collect();
        if is_exact && self.dialect == Dialect::Prose {
            read_exactly(&mut model, &drawings)?;
        } else {
            self.interpret(&mut model, &drawings, &lines, is_exact)?;
            for (component, lines) in model.components.iter_mut().zip(&mut lines) {
                triggers::split(component, lines, &mut self.notes)?;
            }
        }
        self.notes.sort_by_key(|note| note.line);
        self.notes.dedup();
        Ok(Loaded { model, lines, notes: self.notes, ..Loaded::default() })
    }

    fn interpret(
        &mut self,
        model: &mut Model,
        drawings: &[Drawing],
        lines: &[Lines],
        is_exact: bool,
    ) -> Result<()> {
        for (component, drawing) in model.components.iter_mut().zip(drawings) {
            let automatic = match self.dialect {
                _ if is_exact => vec![true; drawing.arrows.len()],
                Dialect::Prose => completions::automatic(drawing),
                Dialect::JavaScript => vec![false; drawing.arrows.len()],
            };
            drawing.name_inputs(component, &automatic, &mut self.notes);
        }
        let texts: Vec<_> = drawings.iter().map(Drawing::texts).collect();
        behaviour::attach(model, &texts, self.dialect, &mut self.notes)?;
        let mut emits = false;
        for ((component, drawing), lines) in model.components.iter_mut().zip(drawings).zip(lines) {
            for (transition, _) in
                component.transitions.iter_mut().zip(&drawing.arrows).filter(|(_, a)| a.blocked)
            {
                transition.guard = Some(Expr::Literal(Type::Bool, 0));
            }
            if !is_exact {
                let ordered = |index: usize| is_else(&drawing.arrows[index].label.guard);
                inputs::separate(component, ordered, &lines.transitions, &mut self.notes);
            }
            emits |= component.has_statement(|statement| matches!(statement, Statement::Emit(_)));
        }
        // The states of a drawing are there to be seen. Often the model implies just that.
        let mut nodes = drawings.iter().flat_map(|drawing| &drawing.nodes);
        if !is_exact && (emits || nodes.any(|node| node.is_visible() == node.is_pseudo)) {
            for (component, drawing) in model.components.iter_mut().zip(drawings) {
                component
                    .states
                    .iter_mut()
                    .zip(&drawing.nodes)
                    .for_each(|(state, node)| state.external = node.is_visible());
            }
        }
        Ok(())
    }
}

/// The drawings in the order of the components that they show.
fn matched(model: &Model, drawings: Vec<Drawing>) -> Result<Vec<Drawing>> {
    if model.components.len() == 1 && drawings.len() == 1 {
        return Ok(drawings);
    }
    let advice = "mend the `statemill:` comments, or remove them all";
    let declared: FxHashMap<_, _> =
        model.components.iter().enumerate().map(|(index, c)| (&*c.name, index)).collect();
    let mut found: Vec<Option<Drawing>> = model.components.iter().map(|_| None).collect();
    for drawing in drawings {
        let Some(&index) = declared.get(&*drawing.name).filter(|&&index| found[index].is_none())
        else {
            let known = did_you_mean(
                &drawing.name,
                model.components.iter().map(|component| &*component.name),
            );
            return Err(Error::new(format!(
                "`{}` is not declared, or drawn twice: {advice}{known}",
                drawing.name
            )));
        };
        found[index] = Some(drawing);
    }
    let drawn = |(drawing, component): (Option<_>, &Component)| {
        drawing.ok_or_else(|| {
            Error::new(format!(
                "component `{}` is declared but not drawn; {advice}",
                component.name
            ))
        })
    };
    found.into_iter().zip(&model.components).map(drawn).collect()
}

fn read_exactly(model: &mut Model, drawings: &[Drawing]) -> Result<()> {
    let declarations = model.clone();
    let reader = sm::label::Reader::new(&declarations);
    for (index, (component, drawing)) in model.components.iter_mut().zip(drawings).enumerate() {
        let read = |text: &str, line| {
            reader.read(index, text, line).map_err(|mut error| {
                error.message += " (this diagram has `statemill:` comments, so its labels are in the `.sm` language)";
                error
            })
        };
        for (transition, arrow) in component.transitions.iter_mut().zip(&drawing.arrows) {
            let Transition { name, pre, post, requirements, .. } = std::mem::take(transition);
            let read = read(&arrow.text, arrow.line)?;
            let kind = if arrow.is_internal { TransitionKind::Internal } else { read.kind };
            if kind == TransitionKind::Internal && (pre != post || !read.also_to.is_empty()) {
                return Err(Error::at(arrow.line, "an internal transition must stay in its state"));
            }
            *transition = Transition { name, pre, post, kind, requirements, ..read };
        }
        for (state, node) in component.states.iter_mut().zip(&drawing.nodes) {
            for (block, snippets) in
                [(&mut state.entry, &node.entry), (&mut state.exit, &node.exit)]
            {
                for Snippet { text, line, .. } in snippets {
                    block.extend(read(&format!("/ {text}"), *line)?.effect);
                }
            }
        }
    }
    Ok(())
}

fn sorted(requirements: impl IntoIterator<Item = String>) -> Vec<String> {
    std::collections::BTreeSet::from_iter(requirements).into_iter().collect()
}

impl Drawing {
    /// A node, and then those that hold it.
    pub fn lineage(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| self.nodes[node].parent)
    }

    /// Puts each node straight before those that it holds, as `.sm` declares them.
    fn order_nodes(&mut self) {
        let mut children = vec![Vec::new(); self.nodes.len()];
        let mut open = Vec::new();
        let mut ranked: Vec<_> = self.nodes.iter().enumerate().collect();
        ranked.sort_by_key(|(_, node)| node.rank);
        for (index, node) in ranked.into_iter().rev() {
            node.parent.map_or(&mut open, |parent| &mut children[parent]).push(index);
        }
        let (mut nodes, mut moved) = (Vec::new(), vec![0; self.nodes.len()]);
        while let Some(index) = open.pop() {
            moved[index] = nodes.len();
            nodes.push(std::mem::take(&mut self.nodes[index]));
            open.append(&mut children[index]);
        }
        let links = nodes.iter_mut().flat_map(|node| [&mut node.parent, &mut node.initial]);
        let ends = self.arrows.iter_mut().flat_map(|arrow| [&mut arrow.pre, &mut arrow.post]);
        links
            .chain([&mut self.initial])
            .flatten()
            .chain(ends)
            .for_each(|node| *node = moved[*node]);
        self.nodes = nodes;
    }

    /// Out of a choice, `if …` and `else` are guards without their brackets, and `yes` and `no`
    /// answer the question that the choice is.
    fn read_branches(&mut self) {
        for Arrow { pre, label, .. } in &mut self.arrows {
            let Node { name, kind: StateKind::Choice, .. } = &self.nodes[*pre] else { continue };
            let text = match (&*label.trigger, &*label.guard) {
                (text, "") | ("", text) => text,
                _ => continue,
            };
            let question = format!("{}?", name.trim_end_matches('?'));
            label.guard = match (&*text.to_lowercase(), text.split_once(' ')) {
                ("yes" | "true", _) => question,
                ("no" | "false", _) => format!("not {question}"),
                (_, Some(("if" | "If", condition))) => condition.into(),
                _ if is_else(text) => text.into(),
                _ => continue,
            };
            label.trigger.clear();
        }
    }

    /// Out of a choice, an arrow without a guard is an `else` too.
    fn put_else_last(&mut self) {
        let mut decides = vec![false; self.nodes.len()];
        for arrow in self.arrows.iter().filter(|arrow| !arrow.label.guard.is_empty()) {
            decides[arrow.pre] = self.nodes[arrow.pre].kind.is_transient();
        }
        self.arrows.sort_by_key(|arrow| {
            is_else(&arrow.label.guard) || (decides[arrow.pre] && arrow.is_bare())
        });
    }

    /// Takes over what the declarations say of the nodes, where the drawing is silent.
    fn adopt(&mut self, declared: &Component) {
        let drawn: FxHashMap<_, _> =
            self.nodes.iter().enumerate().map(|(index, node)| (&*node.name, index)).collect();
        let places: Vec<_> =
            declared.states.iter().map(|state| drawn.get(&*state.name).copied()).collect();
        let lists_all = declarations::lists_all_states(declared);
        self.nodes.iter_mut().for_each(|node| node.rank = usize::MAX);
        for (rank, (state, place)) in declared.states.iter().zip(&places).enumerate() {
            let Some(node) = place.map(|place| &mut self.nodes[place]) else { continue };
            (node.kind, node.is_pseudo) = (state.kind, state.is_pseudo);
            node.rank = if lists_all { rank } else { node.rank };
            node.is_final |= state.is_final;
            node.initial = node.initial.or_else(|| places[state.initial?]);
            node.requirements.extend_from_slice(&state.requirements);
            if !self.shows_nesting {
                node.parent = state.parent.and_then(|parent| places[parent]);
            }
        }
        self.initial = self.initial.or(places[declared.initial]);
    }

    /// The states and the bare transitions. The component's own states are declarations.
    fn outline(&self, component: &mut Component) {
        let mut declared: FxHashMap<_, _> =
            component.states.drain(..).map(|state| (state.name.clone(), state)).collect();
        let mut names = Unique::default();
        for node in &self.nodes {
            let name = names.claim(&node.name);
            let State { external, done, defers, .. } = declared.remove(&name).unwrap_or_default();
            let Node { kind, is_pseudo, is_final, parent, initial, .. } = *node;
            let requirements = sorted(node.requirements.iter().cloned());
            let state = State {
                name,
                external,
                is_final,
                kind,
                is_pseudo,
                parent,
                initial,
                done,
                defers,
                requirements,
                ..State::default()
            };
            component.states.push(state);
        }
        component.initial = self.initial.unwrap_or(0);
        let finishes = completions::can_finish(self);
        let transitions = self.arrows.iter().enumerate().map(|(index, arrow)| Transition {
            name: format!("t{}", index + 1),
            pre: arrow.pre,
            post: arrow.post,
            kind: if arrow.is_internal {
                TransitionKind::Internal
            } else if arrow.is_local {
                TransitionKind::Local
            } else if finishes[arrow.pre] && arrow.label.trigger.is_empty() {
                TransitionKind::Completion
            } else {
                TransitionKind::External
            },
            requirements: sorted(arrow.requirements.iter().cloned()),
            ..Transition::default()
        });
        component.transitions = transitions.collect();
    }

    fn lines(&self) -> Lines {
        Lines {
            states: self.nodes.iter().map(|node| node.line).collect(),
            transitions: self.arrows.iter().map(|arrow| arrow.line).collect(),
        }
    }

    fn name_inputs(&self, component: &mut Component, automatic: &[bool], notes: &mut Vec<Warning>) {
        let mut ops = Ops::of(component);
        for (index, arrow) in self.arrows.iter().enumerate() {
            let [pre, post] = [arrow.pre, arrow.post].map(|state| &component.states[state].name);
            let name = match &*arrow.label.trigger {
                "" if automatic[index] => continue,
                "" => {
                    let name = format!("{pre} to {post}");
                    notes.push(Warning::at(
                        arrow.line,
                        format!("an arrow without a trigger is input `{name}`"),
                    ));
                    name
                }
                trigger => trigger.to_owned(),
            };
            component.transitions[index].trigger = Some(ops.get(component, &name));
            component.transitions[index].also_on =
                arrow.also_on.iter().map(|name| ops.get(component, name)).collect();
        }
        for (index, node) in
            self.nodes.iter().enumerate().filter(|(_, node)| !node.defers.is_empty())
        {
            component.states[index].defers =
                node.defers.iter().map(|name| ops.get(component, name)).collect();
        }
    }

    fn texts(&self) -> Texts {
        let choices = self.nodes.iter().map(|node| node.kind.is_transient()).collect();
        let mut texts = Texts { choices, ..Texts::default() };
        let mut push = |slot, text: &str, line, prefix: &str| {
            let known = texts.texts.len();
            texts.push(slot, text, line);
            texts.texts[known..].iter_mut().for_each(|text| text.prefix = prefix.to_owned());
        };
        self.start.iter().for_each(|code| push(Slot::Start, &code.text, code.line, &code.prefix));
        for (index, Arrow { label, effects, line, prefix, .. }) in self.arrows.iter().enumerate() {
            if !is_else(&label.guard) {
                push(Slot::Guard(index), &label.guard, *line, prefix);
            }
            push(Slot::Effect(index), &label.effect, *line, prefix);
            effects
                .iter()
                .for_each(|code| push(Slot::Effect(index), &code.text, code.line, &code.prefix));
        }
        for (index, node) in self.nodes.iter().enumerate() {
            for (slot, snippets) in
                [(Slot::Entry(index), &node.entry), (Slot::Exit(index), &node.exit)]
            {
                snippets.iter().for_each(|code| push(slot, &code.text, code.line, &code.prefix));
            }
        }
        texts
    }
}
