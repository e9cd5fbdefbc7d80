//! State diagrams as text: PlantUML and Mermaid, alone in a file or fenced in Markdown.

mod markup;
mod mermaid;
mod plantuml;
mod requirements;
mod sketch;
mod write;

use sketch::Sketch;

use super::{Format, Loaded, Source, Written};
use crate::import::declarations;
use crate::import::drawing::Reading;
use crate::{Error, Result, Warning};

pub(super) const PLANTUML: Format = Format {
    name: "PlantUML",
    extensions: &["puml", "plantuml", "pu", "iuml", "wsd"],
    roots: &[],
    read: |source| {
        let text = source.text()?;
        into_model(source, plantuml::blocks(&numbered(&text)))
    },
    write: Some(|model, _| Ok(Written::whole(write::diagram(model, Language::PlantUml)))),
};

pub(super) const MERMAID: Format = Format {
    name: "Mermaid",
    extensions: &["mmd", "mermaid"],
    roots: &[],
    read: |source| {
        let text = source.text()?;
        let lines = numbered(&text);
        let fenced = Some(fences(&lines)).filter(|blocks| !blocks.is_empty());
        into_model(
            source,
            fenced.unwrap_or_else(|| vec![Block { language: Language::Mermaid, lines: &lines }]),
        )
    },
    write: Some(|model, _| Ok(Written::whole(write::diagram(model, Language::Mermaid)))),
};

pub(super) const MARKDOWN: Format = Format {
    name: "Markdown",
    extensions: &["md", "markdown", "mdx"],
    roots: &[],
    read: |source| {
        let text = source.text()?;
        into_model(source, fences(&numbered(&text)))
    },
    write: Some(|model, _| {
        Ok(Written::whole(format!("```mermaid\n{}```\n", write::diagram(model, Language::Mermaid))))
    }),
};

#[derive(Clone, Copy, PartialEq)]
enum Language {
    PlantUml,
    Mermaid,
}

impl Language {
    fn comment(self) -> &'static str {
        match self {
            Self::PlantUml => "'",
            Self::Mermaid => "%%",
        }
    }
}

/// A line's number, and its trimmed text.
type Line<'a> = (usize, &'a str);

/// One diagram, of any kind.
struct Block<'a> {
    language: Language,
    lines: &'a [Line<'a>],
}

fn numbered(text: &str) -> Vec<Line<'_>> {
    (1..).zip(text.lines().map(str::trim)).collect()
}

/// What follows `keyword`, if the text starts with that word in any letter case.
fn after<'a>(text: &'a str, keyword: &str) -> Option<&'a str> {
    let (head, rest) = text.split_at_checked(keyword.len())?;
    let ends = !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_');
    (head.eq_ignore_ascii_case(keyword) && ends).then(|| rest.trim_start())
}

/// The diagrams in the code fences of Markdown.
fn fences<'a>(mut lines: &'a [Line<'a>]) -> Vec<Block<'a>> {
    let mut blocks = Vec::new();
    while let [(_, text), rest @ ..] = lines {
        lines = rest;
        // Azure DevOps fences with colons, and with them other tools wrap whole sections.
        let is_fence =
            |mark: &&str| text.starts_with(mark) && (*mark != ":::" || text.ends_with("mermaid"));
        let Some(mark) = ["```", "~~~", ":::"].into_iter().find(is_fence) else { continue };
        let info = text.trim_start_matches(&mark[..1]);
        if info.contains('`') {
            continue;
        }
        let fence = &text[..text.len() - info.len()];
        let closes = |(_, text): &Line| {
            text.starts_with(fence) && text.trim_start_matches(&mark[..1]).is_empty()
        };
        let body = &rest[..rest.iter().position(closes).unwrap_or(rest.len())];
        lines = rest.get(body.len() + 1..).unwrap_or_default();
        let is = |language| after(info.trim_start_matches([' ', '{', '.']), language).is_some();
        if is("mermaid") {
            blocks.push(Block { language: Language::Mermaid, lines: body });
        } else if is("plantuml") || is("puml") {
            blocks.extend(plantuml::blocks(body));
        }
    }
    blocks
}

/// Each state diagram is a component.
fn into_model(source: &Source, blocks: Vec<Block>) -> Result<Loaded> {
    let mut reading = Reading { initial: source.initial(), ..Reading::default() };
    let (mut drawings, mut warnings) = (Vec::new(), Vec::new());
    for &Block { language, lines } in &blocks {
        let declarations = declarations::find(lines.iter().copied(), language.comment())?;
        let mut sketch = Sketch::new(language, &source.stem(), declarations.as_ref());
        sketch.requirements = requirements::find(lines, language);
        let is_state_diagram = match language {
            Language::PlantUml => plantuml::parse(lines, &mut sketch)?,
            Language::Mermaid => mermaid::parse(lines, &mut sketch)?,
        };
        let first = lines.first().map_or(0, |&(line, _)| line);
        if !is_state_diagram {
            reading.notes.push(Warning::at(first, "this is no state diagram, and is left out"));
            continue;
        }
        if !drawings.is_empty() && (declarations.is_some() || reading.declarations.is_some()) {
            return Err(Error::at(
                first,
                "a diagram with `statemill:` comments must be the only state diagram of its file",
            ));
        }
        warnings.extend(sketch.requirements.iter().map(|(&line, names)| {
            let advice = "put its comment straight above an arrow, or a state's own line";
            Warning::at(
                line,
                format!("the requirement `{}` is tied to nothing; {advice}", names[0]),
            )
        }));
        drawings.extend(sketch.finish(declarations.as_ref(), &mut reading.notes)?);
        reading.declarations = declarations;
    }
    if drawings.is_empty() {
        return Err(Error::new(
            "the file has no state diagram: Mermaid's starts with `stateDiagram-v2`, PlantUML's has a `state` or \
             a `[*]`, and in Markdown either stands in a fence that names its language",
        ));
    }
    Ok(Loaded { warnings, ..reading.into_model(drawings)? })
}
