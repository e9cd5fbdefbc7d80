//! The table in an Excel workbook.

use std::io::{self, Cursor, Read, Seek, SeekFrom};

use calamine::{Data, DataRef, Reader, Xlsx};
use rustc_hash::FxHashMap;

use super::sheet::{Cells, too_many_cells};
use super::{Table, layout};
use crate::limits::{MAX_CELLS, MAX_SHEETS, MAX_WORKBOOK_BYTES};
use crate::{Error, Result, Warning};

/// The first sheet whose header names the columns, or else the first with any cells.
pub fn read(bytes: &[u8]) -> Result<Table> {
    let mut workbook = Xlsx::new(Archive::new(bytes)?).map_err(unreadable)?;
    let (names, mut size, mut chosen) = (workbook.sheet_names(), Size::default(), None);
    for name in names.iter().take(MAX_SHEETS) {
        let sheet = read_sheet(&mut workbook, name, &mut size)?;
        if layout::has_header(&sheet.rows) {
            chosen = Some((name, sheet));
            break;
        }
        chosen = chosen.or((!sheet.rows.is_empty()).then_some((name, sheet)));
    }
    let (name, Sheet { rows, flaw }) = chosen.ok_or_else(|| Error::new("the workbook is empty"))?;
    let in_sheet =
        |error: Error| Error { message: format!("in sheet `{name}`, {}", error.message), ..error };
    let mut table = flaw.map_or_else(|| layout::read(&rows), Err).map_err(in_sheet)?;
    table.notes.extend(
        (names.len() > 1).then(|| Warning::new(format!("only the sheet `{name}` is read"))),
    );
    Ok(table)
}

fn unreadable(cause: impl std::fmt::Display) -> Error {
    Error::new(format!(
        "cannot read the workbook ({cause}); save it as `.xlsx` without a password, or as CSV"
    ))
}

fn too_much_text() -> Error {
    Error::new(format!(
        "the workbook unpacks to more than the limit of {} MiB; save the table's sheet alone, or as CSV",
        MAX_WORKBOOK_BYTES >> 20
    ))
}

/// A workbook's bytes. Many sheets may name one part, so a part counts each time it is unpacked.
struct Archive<'a> {
    bytes: Cursor<&'a [u8]>,
    /// The size of each part once it is unpacked, by where its data starts.
    sizes: FxHashMap<u64, u64>,
    left: u64,
}

impl<'a> Archive<'a> {
    /// Measures by unpacking, since the sizes that an archive states may be false.
    fn new(bytes: &'a [u8]) -> Result<Self> {
        let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(unreadable)?;
        let (mut left, mut sizes) = (MAX_WORKBOOK_BYTES, FxHashMap::<_, u64>::default());
        for index in 0..archive.len() {
            let mut part = archive.by_index(index).map_err(unreadable)?;
            let size = io::copy(&mut (&mut part).take(left + 1), &mut io::sink());
            let size = size.map_err(unreadable)?;
            left = left.checked_sub(size).ok_or_else(too_much_text)?;
            *sizes.entry(part.data_start().unwrap_or(0)).or_default() += size;
        }
        // The reader may open a part twice, or start a search for the directory at one.
        Ok(Self { bytes: Cursor::new(bytes), sizes, left: 2 * MAX_WORKBOOK_BYTES })
    }
}

impl Read for Archive<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let size = self.sizes.get(&self.bytes.position()).copied().unwrap_or(0);
        let repeats = || io::Error::other("it lists one sheet many times");
        self.left = self.left.checked_sub(size).ok_or_else(repeats)?;
        self.bytes.read(buffer)
    }
}

impl Seek for Archive<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.bytes.seek(to)
    }
}

#[derive(Default)]
struct Size {
    cells: usize,
    bytes: u64,
}

#[derive(Default)]
struct Sheet {
    rows: Vec<Cells>,
    /// The first cell that cannot be read, which matters only in the sheet with the table.
    flaw: Option<Error>,
}

/// Cell by cell, since one stray cell far away would make a dense range huge.
fn read_sheet(workbook: &mut Xlsx<Archive>, name: &str, size: &mut Size) -> Result<Sheet> {
    let mut reader = match workbook.worksheet_cells_reader(name) {
        Err(calamine::XlsxError::NotAWorksheet(_)) => return Ok(Sheet::default()),
        reader => reader.map_err(unreadable)?,
    };
    let Sheet { mut rows, mut flaw } = Sheet::default();
    while let Some(cell) = reader.next_cell().map_err(unreadable)? {
        let (line, column) = (cell.get_position().0 as usize + 1, cell.get_position().1 as usize);
        let text = Data::from(cell.get_value().clone()).to_string();
        if let (DataRef::Error(_), None) = (cell.get_value(), &flaw) {
            flaw = Some(Error::at(line, format!("a cell shows `{text}`; mend its formula")));
        }
        // Any number of cells may share one string, even a blank one.
        size.bytes += text.len() as u64;
        if size.bytes > MAX_WORKBOOK_BYTES {
            return Err(too_much_text());
        }
        if text.trim().is_empty() {
            continue;
        }
        if rows.last().is_none_or(|row| row.line != line) {
            rows.push(Cells { line, cells: Vec::new() });
        }
        let cells = &mut rows.last_mut().expect("a row was just added").cells;
        size.cells += (column + 1).saturating_sub(cells.len());
        if size.cells > MAX_CELLS {
            return Err(too_many_cells());
        }
        cells.resize(cells.len().max(column + 1), String::new());
        cells[column] = text;
    }
    Ok(Sheet { rows, flaw })
}
