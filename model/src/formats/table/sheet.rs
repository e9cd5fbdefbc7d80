//! Rows of cells, and how separated text is split into them.

use crate::formats::source::LineIndex;
use crate::limits::MAX_CELLS;
use crate::{Error, Result};

/// A row that is not empty.
pub struct Cells {
    pub line: usize,
    pub cells: Vec<String>,
}

impl Cells {
    /// Trimmed, and empty past the end.
    pub fn get(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| cell.trim())
    }

    /// The cells that are not empty, with their columns.
    pub fn filled(&self) -> impl Iterator<Item = (usize, &str)> {
        self.cells.iter().map(|cell| cell.trim()).enumerate().filter(|(_, cell)| !cell.is_empty())
    }
}

pub fn is_comment(line: &str) -> bool {
    line == "#" || ["# ", "//", "```"].iter().any(|mark| line.starts_with(mark))
}

pub fn too_many_cells() -> Error {
    Error::new(format!("the table has more cells than the limit of {MAX_CELLS}"))
}

/// The separator is the one that gives the most rows one and the same width.
pub fn separated(text: &str) -> Result<Vec<Cells>> {
    const SAMPLE: usize = 50;
    let fit = |separator: &u8| {
        let widths: Vec<_> = records(text, *separator)
            .take(SAMPLE)
            .map(|row| row.cells.len())
            .filter(|&width| width > 1)
            .collect();
        widths.iter().map(|width| widths.iter().filter(|other| *other == width).count()).max()
    };
    let separator = b"|,;\t"
        .iter()
        .filter(|separator| fit(separator).is_some())
        .max_by_key(|separator| fit(separator));
    let mut cells = 0;
    let counted = |row: Cells| {
        cells += row.cells.len();
        if cells > MAX_CELLS { Err(too_many_cells()) } else { Ok(row) }
    };
    records(text, separator.copied().unwrap_or(b' ')).map(counted).collect()
}

fn records(text: &str, separator: u8) -> impl Iterator<Item = Cells> {
    let lines = LineIndex::new(text);
    let reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator)
        .from_reader(text.as_bytes());
    // Text in memory, of any width, gives the reader nothing to fail on.
    let rows = reader.into_records().map_while(Result::ok).map(move |record| {
        let start = record.position().map_or(0, |position| position.byte() as usize);
        let breaks =
            text.as_bytes()[start..].iter().take_while(|byte| b"\r\n".contains(byte)).count();
        let cells = record.iter().filter(|cell| separator != b' ' || !cell.is_empty());
        Cells { line: lines.line(start + breaks), cells: cells.map(unquoted).collect() }
    });
    rows.filter(move |row| {
        let is_rule = row
            .filled()
            .all(|(_, cell)| cell.len() > 1 && cell.chars().all(|c| "-:=+".contains(c)));
        let is_remark = is_comment(row.get(0)) && (separator == b' ' || row.get(0) != "#");
        !is_rule && !is_remark && !row.get(0).starts_with("sep=")
    })
}

/// After `, ` the quotes of a cell are still on it.
fn unquoted(cell: &str) -> String {
    let quoted =
        cell.strip_prefix(' ').and_then(|cell| cell.trim().strip_prefix('"')?.strip_suffix('"'));
    quoted.unwrap_or(cell).to_owned()
}
