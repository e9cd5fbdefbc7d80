//! The file formats that hold a model: one module each, and one line in `FORMATS`.

mod diagram;
mod dot;
mod graphwalker;
mod javascript;
mod jflap;
mod kiss2;
mod scxml;
mod sm;
mod source;
mod table;
mod xmi;

pub use graphwalker::{Origin, Place};

use std::path::Path;

use source::Source;

use crate::{Component, Error, Lines, Model, Result, Transition, Warning, files, lint};

#[rustfmt::skip]
const FORMATS: &[Format] = &[
    sm::FORMAT,
    dot::FORMAT,
    graphwalker::JSON,
    graphwalker::YED,
    diagram::PLANTUML,
    diagram::MERMAID,
    diagram::MARKDOWN,
    scxml::FORMAT,
    xmi::FORMAT,
    kiss2::FORMAT,
    jflap::FORMAT,
    table::TEXT,
    table::WORKBOOK,
];

struct Format {
    name: &'static str,
    extensions: &'static [&'static str],
    /// The root elements that mark an XML file as this format, whatever its extension.
    roots: &'static [&'static str],
    /// Obeys `Options::initial`.
    read: fn(&Source) -> Result<Loaded>,
    write: Option<Writer>,
}

/// Is given the extension, too.
type Writer = fn(&Model, &str) -> Result<Written>;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The state to start in, as `STATE` or `COMPONENT.STATE`. It overrules the file.
    pub initial: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Loaded {
    pub model: Model,
    /// The name of the format that was read.
    pub format: &'static str,
    /// By component.
    pub lines: Vec<Lines>,
    pub warnings: Vec<Warning>,
    /// How the reader understood what the format leaves open, such as a guard in prose.
    pub notes: Vec<Warning>,
    pub origin: Option<std::sync::Arc<Origin>>,
}

#[derive(Clone, Debug, Default)]
pub struct Written {
    pub text: String,
    /// What the format could not keep.
    pub warnings: Vec<String>,
}

impl Written {
    /// For a format that keeps everything.
    fn whole(text: String) -> Self {
        Self { text, warnings: Vec::new() }
    }
}

/// For a format that has no nested states.
fn flat(model: &Model) -> Result<&Model> {
    match model.components.iter().find(|component| component.is_chart) {
        None => Ok(model),
        Some(chart) => Err(Error::new(format!(
            "`{}` is a statechart, and this format holds only flat machines; write .sm, .scxml, .puml, .mmd or .dot",
            chart.name
        ))),
    }
}

/// Whether [`render`] can write a statechart in the format of `path`'s extension.
pub fn holds_charts(path: &Path) -> bool {
    !graphwalker::JSON.extensions.contains(&&*source::extension(path))
}

/// Reads and validates a model in any format.
pub fn load(path: &Path, options: &Options) -> Result<Loaded> {
    load_bytes(path, &files::read_bytes(path)?, options)
}

/// As [`load`], for the contents of a file called `path`.
pub fn load_bytes(path: &Path, bytes: &[u8], options: &Options) -> Result<Loaded> {
    read(&Source { path, bytes, options }).map_err(|error| error.in_file(path))
}

fn read(source: &Source) -> Result<Loaded> {
    let format = identify(source)?;
    let mut loaded = (format.read)(source)?;
    loaded.format = format.name;
    for (index, component) in loaded.model.components.iter_mut().enumerate() {
        component.is_chart |= component.needs_chart();
        component.check_chart(loaded.lines.get(index).unwrap_or(&Lines::default()))?;
    }
    loaded.warnings.extend(lint::warnings(&loaded.model, &loaded.lines));
    for warning in loaded.warnings.iter_mut().chain(&mut loaded.notes) {
        warning.path.get_or_insert_with(|| source.path.to_owned());
    }
    Ok(loaded)
}

fn identify(source: &Source) -> Result<&'static Format> {
    let named = by_extension(source.path, "reads", |_| true);
    if named.as_ref().is_ok_and(|format| format.roots.is_empty()) {
        return named;
    }
    let text = source.xml_text().unwrap_or_default();
    let Some(root) = source::root_element(&text) else { return named };
    FORMATS.iter().find(|format| format.roots.contains(&root)).map_or(named, Ok)
}

/// The model in the format of `path`'s extension.
pub fn render(model: &Model, path: &Path) -> Result<Written> {
    let format = by_extension(path, "writes", |format| format.write.is_some())?;
    let write = format.write.expect("the format was chosen for it");
    write(model, &source::extension(path)).map_err(|error| error.in_file(path))
}

fn by_extension(path: &Path, verb: &str, able: fn(&Format) -> bool) -> Result<&'static Format> {
    let extension = source::extension(path);
    let formats = || FORMATS.iter().filter(|format| able(format));
    formats().find(|format| format.extensions.contains(&&*extension)).ok_or_else(|| {
        let known: Vec<_> =
            formats().map(|f| format!("{} (.{})", f.name, f.extensions[0])).collect();
        let known = known.join(", ");
        Error::new(format!("this is no format that statemill {verb}; those are {known}"))
            .in_file(path)
    })
}

/// Whether two models differ at most in the names of their transitions and the order of their ops.
fn same_behaviour(one: &Model, other: &Model) -> bool {
    let same_component = |a: &Component, b: &Component| {
        let same_transition = |(s, t): (&Transition, &Transition)| {
            (s.pre, s.post, &s.guard, &s.effect) == (t.pre, t.post, &t.guard, &t.effect)
                && s.trigger.map(|op| &a.ops[op]) == t.trigger.map(|op| &b.ops[op])
        };
        (&a.name, a.is_chart, &a.variables, &a.states, a.initial)
            == (&b.name, b.is_chart, &b.variables, &b.states, b.initial)
            && (a.ops.len(), a.transitions.len()) == (b.ops.len(), b.transitions.len())
            && a.transitions.iter().zip(&b.transitions).all(same_transition)
    };
    (&one.enums, &one.constants, &one.contexts) == (&other.enums, &other.constants, &other.contexts)
        && one.components.len() == other.components.len()
        && one.components.iter().zip(&other.components).all(|(a, b)| same_component(a, b))
}
