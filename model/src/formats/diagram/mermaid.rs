//! The statements of Mermaid's `stateDiagram`.

use super::sketch::Sketch;
use super::{Line, after};
use crate::{Error, Result};

/// Statements about looks.
const IGNORED: [&str; 9] =
    ["direction", "classDef", "class", "style", "click", "hide", "scale", "accTitle", "accDescr"];

/// Returns whether the lines are a state diagram at all.
pub fn parse(lines: &[Line], sketch: &mut Sketch) -> Result<bool> {
    let mut lines = lines.iter().copied().filter(|(_, text)| !text.is_empty());
    let mut is_open = false;
    while let Some((line, text)) = lines.next() {
        let mut skip_to = |end: &str| {
            let closed = lines.by_ref().any(|(_, text)| text.to_lowercase().ends_with(end));
            closed
                .then_some(())
                .ok_or_else(|| Error::at(line, format!("what starts here lacks its `{end}`")))
        };
        if text.starts_with("%%{") && !text.contains("}%%") {
            skip_to("}%%")?;
        } else if text.starts_with("%%") || text.starts_with('#') {
        } else if !is_open && text == "---" {
            let matter: Vec<_> = lines.by_ref().take_while(|(_, text)| *text != "---").collect();
            let title = matter.iter().find_map(|(_, text)| text.strip_prefix("title:"));
            title.into_iter().for_each(|title| sketch.name(title));
        } else if !is_open {
            let Some(rest) = after(text, "stateDiagram-v2").or(after(text, "stateDiagram")) else {
                return Ok(false);
            };
            is_open = true;
            statement(rest, line, sketch)?;
        } else if let Some(rest) = keyword(text, "note") {
            if !rest.contains([':', '"']) {
                skip_to("end note")?;
            } else if let Some((id, text)) =
                rest.split_once(" of ").and_then(|(_, note)| note.split_once(':'))
                && ["entry /", "exit /"].iter().any(|action| text.trim_start().starts_with(action))
            {
                // A composite state can have no description, so its actions stand in notes.
                let state = sketch.mention(id.trim(), line);
                sketch.describe(state, text, line);
            }
        } else if keyword(text, "accDescr")
            .is_some_and(|rest| rest.starts_with('{') && !rest.ends_with('}'))
        {
            skip_to("}")?;
        } else if !IGNORED.iter().any(|word| keyword(text, word).is_some()) {
            statement(text, line, sketch)?;
        }
    }
    Ok(is_open)
}

/// As [`after`], unless the word is the name of a state.
fn keyword<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    after(text, word).filter(|rest| {
        word.starts_with("acc") || !(rest.is_empty() || rest.starts_with(['-', ':']))
    })
}

fn statement(mut text: &str, line: usize, sketch: &mut Sketch) -> Result<()> {
    loop {
        text = text.trim_start_matches(|c: char| c == ';' || c.is_whitespace());
        text = if text.is_empty() || text.starts_with("%%") {
            return Ok(());
        } else if let Some(rest) = text.strip_prefix('}') {
            sketch.close(line)?;
            rest
        } else if let Some(rest) = text.strip_prefix('{') {
            sketch.open(line)?;
            rest
        } else if text.trim_end_matches('-').is_empty() {
            sketch.next_region();
            ""
        } else if let Some(rest) = keyword(text, "state") {
            declaration(rest, line, sketch)?
        } else {
            relation(text, line, sketch)?
        };
    }
}

/// An id without its `:::class`, and the rest.
fn id(text: &str, line: usize) -> Result<(&str, &str)> {
    let end = |text: &str| {
        let ends = |&(at, c): &(usize, char)| {
            c.is_whitespace()
                || ":;{}".contains(c)
                || ["->", "-->", "%%", "<<", "[["].iter().any(|mark| text[at..].starts_with(mark))
        };
        text.char_indices().find(ends).map_or(text.len(), |(at, _)| at)
    };
    let (id, rest) = text.split_at(end(text));
    if id.is_empty() {
        return Err(Error::at(
            line,
            format!("expected a state, found `{}`", text.chars().take(40).collect::<String>()),
        ));
    }
    let rest = rest.trim_start();
    Ok((id, rest.strip_prefix(":::").map_or(rest, |class| class[end(class)..].trim_start())))
}

/// What follows `state`. Returns what is left of the line.
fn declaration<'a>(text: &'a str, line: usize, sketch: &mut Sketch) -> Result<&'a str> {
    let alias = text.strip_prefix('"').and_then(|quoted| quoted.split_once('"'));
    let aliased = alias.map(|(_, rest)| {
        after(rest.trim_start(), "as")
            .ok_or_else(|| Error::at(line, "write `state \"name\" as id`"))
    });
    let (id, rest) = id(aliased.transpose()?.unwrap_or(text), line)?;
    let state = sketch.declare(id, alias.map(|(name, _)| name), line);
    if let Some(description) = rest.strip_prefix(':') {
        sketch.describe(state, description, line);
        return Ok("");
    }
    let stereotype = [("<<", ">>"), ("[[", "]]")]
        .iter()
        .find_map(|(open, close)| rest.strip_prefix(open)?.split_once(close));
    stereotype.into_iter().for_each(|(name, _)| sketch.stereotype(state, name));
    Ok(stereotype.map_or(rest, |(_, rest)| rest))
}

/// `A`, `A : text` or `A --> B : text`. Returns what is left of the line.
fn relation<'a>(text: &'a str, line: usize, sketch: &mut Sketch) -> Result<&'a str> {
    let (first, rest) = id(text, line)?;
    let second = rest.strip_prefix("-->").map(|rest| id(rest.trim_start(), line)).transpose()?;
    let rest = second.map_or(rest, |(_, rest)| rest);
    let label = rest.strip_prefix(':').map(|label| label.split(" %%").next().unwrap_or(label));
    if label.is_none() && !(rest.is_empty() || rest.starts_with([';', '}', '%'])) {
        let advice = "a transition reads `A --> B : label`, and a name with spaces needs `state \"name\" as id`";
        return Err(Error::at(
            line,
            format!("cannot read `{}`; {advice}", rest.chars().take(40).collect::<String>()),
        ));
    }
    if let Some((second, _)) = second {
        sketch.arrow(first, second, label.unwrap_or_default(), line);
    } else {
        let state = sketch.mention(first, line);
        sketch.describe(state, label.unwrap_or_default(), line);
    }
    Ok(if label.is_some() { "" } else { rest })
}
