//! Collects a diagram statement by statement, for both languages.

use rustc_hash::{FxHashMap, FxHashSet};

use super::requirements::Requirements;
use super::{Language, after, markup};
use crate::import::drawing::{Arrow, Drawing, Node, Snippet};
use crate::import::label::{Label, top_level};
use crate::import::nesting;
use crate::import::one_line;
use crate::limits::MAX_DEPTH;
use crate::{Error, Model, Result, StateKind, Warning};

/// A composite state, or the diagram itself, and which of its regions.
type Scope = (Option<usize>, usize);

pub struct Sketch {
    language: Language,
    /// Whether the diagram has declarations, and so is read to the letter.
    is_exact: bool,
    /// Declared pseudostates that have no statement of their own. Where a `[*]` is none of them,
    /// it only marks a state of such a diagram as initial or final.
    dots: FxHashSet<String>,
    drawing: Drawing,
    /// By node.
    places: Vec<Place>,
    ids: FxHashMap<String, usize>,
    /// The nodes that have a sign for a name, such as `[*]`, by scope.
    signs: FxHashMap<(Scope, Sign), usize>,
    /// The braces that are open, with their lines.
    open: Vec<(Scope, usize)>,
    top: Scope,
    last_declared: Option<usize>,
    notes: Vec<Warning>,
    /// Those that no arrow or state has taken yet.
    pub requirements: Requirements,
}

#[derive(Clone, Copy, Default)]
struct Place {
    region: usize,
    is_declared: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Sign {
    Start,
    End,
    History,
    DeepHistory,
}

impl Sign {
    /// The name of the node, within the state `owner`.
    pub fn name(self, owner: Option<&str>) -> String {
        let word = match self {
            Sign::Start => "start",
            Sign::End => "end",
            Sign::History => "history",
            Sign::DeepHistory => "deep history",
        };
        owner.map_or(format!("({word})"), |owner| format!("({word} of {owner})"))
    }
}

impl Sketch {
    pub fn new(language: Language, name: &str, declarations: Option<&Model>) -> Self {
        let declared = declarations
            .iter()
            .filter(|model| model.components.len() == 1)
            .flat_map(|model| &model.components[0].states);
        Self {
            language,
            is_exact: declarations.is_some(),
            dots: declared
                .filter(|state| state.is_pseudo)
                .map(|state| state.name.clone())
                .collect(),
            drawing: Drawing { name: name.into(), shows_nesting: true, ..Drawing::default() },
            places: Vec::new(),
            ids: FxHashMap::default(),
            signs: FxHashMap::default(),
            open: Vec::new(),
            top: (None, 0),
            last_declared: None,
            notes: Vec::new(),
            requirements: Requirements::new(),
        }
    }

    pub fn name(&mut self, name: &str) {
        let name = name.trim().trim_matches(['"', '\'']);
        if !name.is_empty() {
            self.drawing.name = name.into();
        }
    }

    pub fn note(&mut self, line: usize, message: String) {
        self.notes.push(Warning::at(line, message));
    }

    fn scope(&self) -> Scope {
        self.open.last().map_or(self.top, |&(scope, _)| scope)
    }

    fn add(&mut self, node: Node, (parent, region): Scope) -> usize {
        self.drawing.nodes.push(Node { parent, ..node });
        self.places.push(Place { region, is_declared: false });
        self.places.len() - 1
    }

    fn settle_in_scope(&mut self, state: usize) {
        (self.drawing.nodes[state].parent, self.places[state].region) = self.scope();
    }

    /// A state belongs where it is declared, or else where it is first named; but Mermaid moves
    /// one from the top into the first composite state that names it.
    pub fn mention(&mut self, id: &str, line: usize) -> usize {
        let inner = |(outer, inner): (&str, &str)| {
            self.ids.get(inner).filter(|&&state| {
                self.drawing.nodes[state].parent
                    == self.ids.get(outer.rsplit('.').next().unwrap_or(outer)).copied()
            })
        };
        let Some(&state) = self.ids.get(id).or_else(|| inner(id.rsplit_once('.')?)) else {
            let is_bar = id.starts_with("==");
            let kind = if is_bar { StateKind::Fork } else { StateKind::Plain };
            let state = self.add(
                Node { name: id.trim_matches('=').into(), kind, line, ..Node::default() },
                self.scope(),
            );
            self.ids.insert(id.into(), state);
            return state;
        };
        let is_loose =
            !self.places[state].is_declared && self.drawing.nodes[state].parent.is_none();
        if self.language == Language::Mermaid && is_loose {
            self.settle_in_scope(state);
        }
        state
    }

    pub fn declare(&mut self, id: &str, shown: Option<&str>, line: usize) -> usize {
        // StateSmith draws arrows from such a state in place of its parent.
        if let (Some("$parent_alias"), (Some(parent), _)) = (shown, self.scope()) {
            self.ids.insert(id.into(), parent);
            self.note(line, format!("`{id}` stands for `{}`", self.drawing.nodes[parent].name));
            self.last_declared = None;
            return parent;
        }
        let state = self.mention(id, line);
        if !std::mem::replace(&mut self.places[state].is_declared, true) && self.scope().0.is_some()
        {
            self.settle_in_scope(state);
        }
        let shown = shown.map(|shown| markup::plain(shown, self.language));
        if let Some(name) = shown.map(|name| if self.is_exact { name } else { one_line(&name) }) {
            self.drawing.nodes[state].name =
                if name.is_empty() && !self.is_exact { id.into() } else { name };
        }
        self.dots.remove(&self.drawing.nodes[state].name);
        self.take_requirements(state, line);
        *self.last_declared.insert(state)
    }

    fn take_requirements(&mut self, state: usize, line: usize) {
        let requirements = self.requirements.remove(&line);
        self.drawing.nodes[state].requirements.extend(requirements.into_iter().flatten());
    }

    pub fn stereotype(&mut self, state: usize, name: &str) {
        let node = &mut self.drawing.nodes[state];
        node.kind = match &*name.trim().to_lowercase() {
            "choice" | "junction" => StateKind::Choice,
            "fork" => StateKind::Fork,
            "join" => StateKind::Join,
            "history" => StateKind::History,
            "history*" => StateKind::DeepHistory,
            "entrypoint" | "inputpin" | "expansioninput" => StateKind::EntryPoint,
            "exitpoint" | "outputpin" | "expansionoutput" => StateKind::ExitPoint,
            "start" => StateKind::Start,
            "end" => return node.is_final = true,
            _ => return,
        };
    }

    /// A line of text in a state: an entry or exit action, an internal transition, or a remark.
    pub fn describe(&mut self, state: usize, description: &str, line: usize) {
        let text = markup::plain(description, self.language);
        let action = |words: &[&str]| {
            let code =
                words.iter().find_map(|word| after(&text, word)?.strip_prefix(['/', ':']))?;
            Some(Snippet { text: code.into(), line, prefix: String::new() })
        };
        if let Some(code) = action(&["entry", "enter", "onentry", "on entry", "do"]) {
            self.drawing.nodes[state].entry.push(code);
        } else if let Some(code) = action(&["exit", "onexit", "on exit"]) {
            self.drawing.nodes[state].exit.push(code);
        } else if let Some(label) = action(&["internal"])
            .map(|code| code.text)
            .or_else(|| is_behaviour(&text).then(|| text.clone()))
        {
            self.push(Arrow { is_internal: true, ..Arrow::labelled(state, state, &label, line) });
            self.note(
                line,
                format!(
                    "`{}` is an internal transition of `{}`",
                    one_line(&label),
                    self.drawing.nodes[state].name
                ),
            );
        }
        self.take_requirements(state, line);
    }

    fn push(&mut self, mut arrow: Arrow) {
        arrow.requirements = self.requirements.remove(&arrow.line).unwrap_or_default();
        // `2. GO` gives the order in which to try it.
        let numbered =
            arrow.label.trigger.split_once(". ").filter(|(number, _)| number.parse::<u8>().is_ok());
        if let Some((_, trigger)) = numbered {
            arrow.label.trigger = trigger.into();
        }
        self.drawing.arrows.push(arrow);
    }

    pub fn arrow(&mut self, pre: &str, post: &str, label: &str, line: usize) {
        let label = markup::plain(label, self.language);
        let is_mark =
            |sign| self.is_exact && !self.dots.contains(&self.name_of(sign, self.scope()));
        if label.is_empty()
            && pre != post
            && ((pre == "[*]" && is_mark(Sign::Start)) || (post == "[*]" && is_mark(Sign::End)))
        {
            let state = self.mention(if pre == "[*]" { post } else { pre }, line);
            match self.scope().0 {
                _ if post == "[*]" => self.drawing.nodes[state].is_final = true,
                Some(parent) => self.drawing.nodes[parent].initial = Some(state),
                None => self.drawing.initial = Some(state),
            }
            return;
        }
        let (pre, post) = (self.end(pre, Sign::Start, line), self.end(post, Sign::End, line));
        self.push(Arrow::labelled(pre, post, &label, line));
    }

    fn name_of(&self, sign: Sign, (owner, _): Scope) -> String {
        sign.name(owner.map(|owner| &*self.drawing.nodes[owner].name))
    }

    /// One end of an arrow. `dot` is what `[*]` means there.
    fn end(&mut self, id: &str, dot: Sign, line: usize) -> usize {
        let signs = [("[*]", dot), ("[H]", Sign::History), ("[H*]", Sign::DeepHistory)];
        let Some((owner, sign)) =
            signs.into_iter().find_map(|(mark, sign)| Some((id.strip_suffix(mark)?, sign)))
        else {
            return self.mention(id, line);
        };
        let scope =
            if owner.is_empty() { self.scope() } else { (Some(self.mention(owner, line)), 0) };
        if let Some(&known) = self.signs.get(&(scope, sign)) {
            return known;
        }
        // It now holds a node, so it may move no more.
        scope.0.into_iter().for_each(|owner| self.places[owner].is_declared = true);
        let kind = match sign {
            Sign::Start => StateKind::Start,
            Sign::End => StateKind::Plain,
            Sign::History => StateKind::History,
            Sign::DeepHistory => StateKind::DeepHistory,
        };
        let name = self.name_of(sign, scope);
        let node = self.add(
            Node {
                name,
                kind,
                is_pseudo: true,
                is_final: sign == Sign::End,
                line,
                ..Node::default()
            },
            scope,
        );
        *self.signs.entry((scope, sign)).or_insert(node)
    }

    /// Enters the state that was declared last.
    pub fn open(&mut self, line: usize) -> Result<()> {
        let state = self
            .last_declared
            .take()
            .ok_or_else(|| Error::at(line, "a `{` must follow `state NAME`"))?;
        self.enter((Some(state), 0), line)
    }

    /// A frame only groups what it holds.
    pub fn open_frame(&mut self, line: usize) -> Result<()> {
        self.enter(self.scope(), line)
    }

    fn enter(&mut self, scope: Scope, line: usize) -> Result<()> {
        let nodes = &self.drawing.nodes;
        let depth = std::iter::successors(scope.0, |&state| nodes[state].parent).count();
        if depth.max(self.open.len()) >= MAX_DEPTH / 2 {
            return Err(Error::at(line, format!("states nest more than {} deep", MAX_DEPTH / 2)));
        }
        self.open.push((scope, line));
        Ok(())
    }

    pub fn close(&mut self, line: usize) -> Result<()> {
        self.open.pop().map(drop).ok_or_else(|| Error::at(line, "this `}` closes nothing"))
    }

    pub fn next_region(&mut self) {
        self.open.last_mut().map_or(&mut self.top, |(scope, _)| scope).1 += 1;
    }

    /// One drawing, or one for each of several declared components.
    pub fn finish(
        mut self,
        declarations: Option<&Model>,
        notes: &mut Vec<Warning>,
    ) -> Result<Vec<Drawing>> {
        if let Some(&(_, line)) = self.open.last() {
            return Err(Error::at(line, "this `{` lacks its `}`"));
        }
        notes.append(&mut self.notes);
        match declarations {
            Some(model) if model.components.len() > 1 => return nesting::split(self.drawing),
            Some(_) => {}
            None => {
                let regions: Vec<_> = self.places.iter().map(|place| place.region).collect();
                nesting::complete(&mut self.drawing, &regions, notes);
            }
        }
        Ok(vec![self.drawing])
    }
}

/// Whether a description reads `trigger / effect`, as `fine V/I control` does not.
fn is_behaviour(text: &str) -> bool {
    top_level(text, "/").next().is_some_and(|at| {
        let (head, effect) = (&text[..at], &text[at + 1..]);
        let is_code = ["()", ");", "=", "++", "--"].iter().any(|sign| effect.contains(sign))
            || head.ends_with(']');
        let trigger = Label::split(head).trigger;
        let is_event =
            (1..=3).contains(&trigger.split_whitespace().count()) && !trigger.contains([':', ',']);
        is_event && (is_code || head.ends_with(' '))
    })
}
