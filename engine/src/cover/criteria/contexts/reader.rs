//! Automata that read a test from left to right, and report what it covers of a context table.
//!
//! A backward index depends on the symbols that follow. So a reader keeps each row that the last
//! symbol may turn out to be, with the entries that the test has covered if it does, and reports an
//! entry once all agree on it. Such states multiply, so each reader minds only some of the entries.

use std::ops::Range;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::table::{Symbol, Table};
use crate::Result;
use crate::cover::criteria::check_size;

/// It starts in state 0.
pub(super) struct Reader {
    /// For each op and state: the next state, and the entries that are then covered.
    pub reads: Vec<Vec<(usize, Vec<usize>)>>,
    /// For each state, the entries that are covered if the word ends there.
    pub endings: Vec<Vec<usize>>,
}

pub(super) fn forward(table: &Table, ops: usize) -> Reader {
    let astray = table.rows.len();
    let read = |row, symbol| match (row < astray).then(|| table.read(row, symbol)).flatten() {
        Some((next, pair)) if row == 0 => (next, vec![0, pair, next]),
        Some((next, pair)) => (next, vec![pair, next]),
        None => (astray, Vec::new()),
    };
    Reader {
        reads: (0..ops)
            .map(|op| (0..=astray).map(|row| read(row, Symbol::Op(op))).collect())
            .collect(),
        endings: (0..=astray).map(|row| read(row, Symbol::End).1).collect(),
    }
}

pub(super) fn backward(table: &Table, ops: usize) -> Result<Vec<Reader>> {
    const MAX_WORK: usize = 1 << 25;
    // For each row, those whose symbol can stand to its right, with the number of the pair.
    let mut rights = vec![Vec::new(); table.rows.len()];
    for (pair, &(right, left)) in table.pairs.iter().enumerate() {
        rights[left].push((right, table.rows.len() + pair));
    }
    let mut builder = Builder { table, rights, ops, work: 0 };
    let plain = builder.reader(0..0, 20_000).map_or(usize::MAX, |reader| reader.endings.len());
    check_size(plain, 20_000, "states in the reader of its backward table")?;
    let starts = (0..table.len()).step_by(u64::BITS as usize).rev();
    let mut shares: Vec<_> =
        starts.map(|at| at..table.len().min(at + u64::BITS as usize)).collect();
    let mut readers = Vec::new();
    while let Some(share) = shares.pop() {
        let most = if share.len() == 1 { 100_000 } else { 4 * plain + 500 };
        match builder.reader(share.clone(), most) {
            Some(reader) => readers.push(reader),
            None if share.len() == 1 => builder.work = usize::MAX,
            None => {
                let middle = share.start.midpoint(share.end);
                shares.extend([middle..share.end, share.start..middle]);
            }
        }
        check_size(builder.work, MAX_WORK, "cases to tell apart in its backward table")?;
    }
    Ok(readers)
}

/// The rows that the last symbol may be, each with the minded entries that then are covered.
type Guesses = Vec<(usize, u64)>;

struct Builder<'a> {
    table: &'a Table,
    rights: Vec<Vec<(usize, usize)>>,
    ops: usize,
    work: usize,
}

impl Builder<'_> {
    /// `None` if it has more than `most` states.
    fn reader(&mut self, minded: Range<usize>, most: usize) -> Option<Reader> {
        let bit =
            |entry: usize| if minded.contains(&entry) { 1 << (entry - minded.start) } else { 0 };
        let entries = |bits: u64| {
            let rests = std::iter::successors(Some(bits), |rest| Some(rest & rest.wrapping_sub(1)));
            let rests = rests.take_while(|&rest| rest != 0);
            rests.map(|rest| minded.start + rest.trailing_zeros() as usize).collect()
        };
        let start = self.table.rows.iter().position(|row| row.symbol == Symbol::Start);
        let mut states = IndexSet::<Guesses, FxBuildHasher>::from_iter([Vec::from_iter(
            start.map(|row| (row, bit(row))),
        )]);
        let (mut reads, mut endings) = (vec![Vec::new(); self.ops], Vec::new());
        // The guesses after each op, and last those after the end.
        let mut after = vec![Guesses::new(); self.ops + 1];
        while let Some(guesses) = states.get_index(endings.len()) {
            after.iter_mut().for_each(Vec::clear);
            for &(left, covered) in guesses {
                for &(row, pair) in &self.rights[left] {
                    let guess = (row, covered | bit(row) | bit(pair));
                    match self.table.rows[row].symbol {
                        Symbol::Op(op) => after[op].push(guess),
                        Symbol::End => after[self.ops].push(guess),
                        Symbol::Start => {}
                    }
                }
                self.work += self.rights[left].len();
            }
            self.work += self.ops;
            let certain =
                |guesses: &Guesses| guesses.iter().map(|g| g.1).reduce(|a, b| a & b).unwrap_or(0);
            endings.push(entries(certain(&after[self.ops])));
            for (next, reads) in after.iter_mut().zip(&mut reads) {
                let certain = certain(next);
                next.iter_mut().for_each(|(_, covered)| *covered &= !certain);
                next.sort_unstable();
                let known = states.get_index_of(next);
                reads.push((
                    known.unwrap_or_else(|| states.insert_full(next.clone()).0),
                    entries(certain),
                ));
            }
            if states.len() > most {
                return None;
            }
        }
        Some(Reader { reads, endings })
    }
}
