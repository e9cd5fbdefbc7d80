//! A comment `requirement: R1, R2` ties requirements to the arrow or state on the line below it.

use std::collections::BTreeMap;

use super::{Language, Line, after};
use crate::import::label::pieces;

/// The requirements that each line is given.
pub type Requirements = BTreeMap<usize, Vec<String>>;

pub fn find(lines: &[Line], language: Language) -> Requirements {
    let (mut found, mut waiting) = (Requirements::new(), Vec::new());
    for &(line, text) in lines.iter().filter(|(_, text)| !text.is_empty()) {
        match text.strip_prefix(language.comment()) {
            Some(comment) => waiting.extend(names(comment.trim_start()).into_iter().flatten()),
            None if waiting.is_empty() => {}
            None => _ = found.insert(line, std::mem::take(&mut waiting)),
        }
    }
    found.extend(lines.last().filter(|_| !waiting.is_empty()).map(|&(line, _)| (line, waiting)));
    found
}

fn names(comment: &str) -> Option<impl Iterator<Item = String>> {
    let rest = after(comment, "requirement").or(after(comment, "requirements"))?;
    let names = pieces(rest.strip_prefix(':')?, ",").into_iter().filter(|name| !name.is_empty());
    Some(names.map(|name| serde_json::from_str(name).unwrap_or_else(|_| name.to_owned())))
}

/// The comment that [`find`] reads back, if there is anything to say.
pub fn comment(requirements: &[String], language: Language) -> Option<String> {
    let is_plain = |c: char| c.is_alphanumeric() || "-_.".contains(c);
    let name = |name: &String| match !name.is_empty() && name.chars().all(is_plain) {
        true => name.clone(),
        false => {
            let coded = name.chars().map(|c| match c {
                _ if (c.is_ascii() && c != ' ' && !is_plain(c)) || c.is_control() => {
                    format!("\\u{:04x}", u32::from(c))
                }
                _ => c.to_string(),
            });
            format!("\"{}\"", String::from_iter(coded))
        }
    };
    let names = Vec::from_iter(requirements.iter().map(name)).join(", ");
    (!names.is_empty()).then(|| format!("{} requirement: {names}", language.comment()))
}
