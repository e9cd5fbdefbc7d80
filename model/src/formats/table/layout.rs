//! Tells what the cells of a table mean.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::sheet::Cells;
use super::{Row, Table};
use crate::import::label::{Label, pieces, top_level};
use crate::import::one_line;
use crate::{Error, Result, Warning};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Column {
    Pre,
    Post,
    Input,
    Guard,
    Action,
    Output,
    Requirement,
    /// A whole `trigger [guard] / effect`.
    Label,
}

/// Headers, in lower case, without spaces, punctuation, a plural `s` or the word `state`.
const HEADERS: [(Column, &str); 8] = [
    (Column::Pre, "from source src current present start starting pre old origin begin initial"),
    (
        Column::Post,
        "to target next new end ending destination dest dst post resulting finish final",
    ),
    (Column::Input, "input event trigger symbol stimulu stimuli on op operation command signal in"),
    (Column::Guard, "guard condition guardcondition precondition if when"),
    (Column::Action, "action effect do activity"),
    (Column::Output, "output response out expected expectedresult expectedoutput result"),
    (Column::Requirement, "requirement req reqtag"),
    (Column::Label, "label transition inputoutput eventaction"),
];

const EXPECTED: &str = "name the columns `from`, `input` and `to` in a header, and if you like `guard`, `action` and `output`";

/// How many rows a title may take.
const TITLE_ROWS: usize = 20;

fn column(header: &str) -> Option<Column> {
    let word: String =
        header.split('(').next()?.to_lowercase().chars().filter(|c| c.is_alphanumeric()).collect();
    let word = word.trim_end_matches("name").trim_end_matches('s');
    if word == "state" {
        return Some(Column::Pre);
    }
    let word = word.replace("state", "");
    HEADERS
        .iter()
        .find(|(_, words)| words.split(' ').any(|known| known == word))
        .map(|(column, _)| *column)
}

/// The row that names both a column of states and one of next states.
fn header(rows: &[Cells]) -> Option<usize> {
    let is_header = |row: &Cells| {
        let columns: Vec<_> =
            row.filled().filter_map(|(_, cell)| Some((column(cell)?, cell))).collect();
        let has = |wanted| columns.iter().any(|&(column, _)| column == wanted);
        // In an edge list that begins `start, go, end`, those are states, and come again.
        let others =
            || rows.iter().filter(|other| !other.filled().eq(row.filled())).flat_map(Cells::filled);
        let is_data = || {
            columns.len() == 2
                && others().any(|(_, cell)| columns.iter().any(|&(_, name)| name == cell))
        };
        has(Column::Pre) && has(Column::Post) && !is_data()
    };
    rows.iter().take(TITLE_ROWS).position(is_header)
}

pub fn has_header(rows: &[Cells]) -> bool {
    header(rows).is_some()
}

pub fn read(rows: &[Cells]) -> Result<Table> {
    let mut table = Table::default();
    if let Some(at) = header(rows) {
        let columns = named_columns(&rows[at], &mut table.notes)?;
        let is_data = |row: &&Cells| !row.filled().eq(rows[at].filled());
        list(&mut table, &columns, rows[at + 1..].iter().filter(is_data))?;
        return Ok(table);
    }
    let title = rows.iter().take(TITLE_ROWS).take_while(|row| row.filled().count() < 2).count();
    let [first, others @ ..] = &rows[title..] else {
        return Err(Error::new(format!("the table has no transitions; {EXPECTED}")));
    };
    table.notes.extend(
        rows[..title].iter().map(|row| Warning::at(row.line, "this line is taken for a title")),
    );
    let left =
        rows[title..].iter().filter_map(|row| Some(row.filled().next()?.0)).min().unwrap_or(0);
    if is_matrix(first, others, left) {
        matrix(&mut table, first, others, left)?;
    } else {
        let columns = guessed_columns(&rows[title..], left, &mut table.notes)?;
        list(&mut table, &columns, rows[title..].iter())?;
    }
    Ok(table)
}

type Columns = IndexMap<Column, usize>;

fn named_columns(header: &Cells, notes: &mut Vec<Warning>) -> Result<Columns> {
    let mut columns = Columns::new();
    for (index, name) in header.filled() {
        let Some(column) = column(name) else {
            notes.push(Warning::at(header.line, format!("the column `{name}` is left out")));
            continue;
        };
        if let Some(other) = columns.insert(column, index) {
            let message = format!(
                "the columns `{}` and `{name}` mean the same; rename or remove one",
                header.get(other)
            );
            return Err(Error::at(header.line, message));
        }
    }
    // Where nothing else names the inputs, the actions are the tester's.
    if !columns.contains_key(&Column::Input)
        && !columns.contains_key(&Column::Label)
        && let Some(index) = columns.shift_remove(&Column::Action)
    {
        columns.insert(Column::Input, index);
    }
    Ok(columns)
}

/// Without a header, the next states are in the one column that repeats names from the first.
fn guessed_columns(rows: &[Cells], left: usize, notes: &mut Vec<Warning>) -> Result<Columns> {
    let width =
        rows.iter().filter_map(|row| Some(row.filled().last()?.0 + 1 - left)).max().unwrap_or(0);
    let states: FxHashSet<_> = rows.iter().map(|row| row.get(left)).collect();
    let holds_states = |column: &usize| {
        width == 2 || rows.iter().any(|row| states.contains(row.get(left + column)))
    };
    let found: Vec<_> =
        if width <= 4 { (1..width).filter(holds_states).collect() } else { Vec::new() };
    let [post] = found[..] else {
        return Err(Error::at(
            rows[0].line,
            format!("cannot tell which column is which; {EXPECTED}"),
        ));
    };
    let foreign = |column: usize| {
        rows[1..].iter().all(|row| row.get(left + column) != rows[0].get(left + column))
    };
    let is_isolated =
        |cell| rows[1..].iter().all(|row| row.get(left) != cell && row.get(left + post) != cell);
    if rows.len() > 1
        && foreign(0)
        && is_isolated(rows[0].get(left))
        && is_isolated(rows[0].get(left + post))
    {
        return Err(Error::at(
            rows[0].line,
            format!("this row looks like a header, but its words are unknown; {EXPECTED}"),
        ));
    }
    let others = [Column::Label, Column::Output]
        .into_iter()
        .zip((1..width).filter(|&column| column != post));
    let columns = [(Column::Pre, 0), (Column::Post, post)].into_iter().chain(others);
    notes.push(Warning::at(
        rows[0].line,
        format!("the table has no header; column {} is taken for the next state", post + 1),
    ));
    Ok(columns.map(|(column, index)| (column, left + index)).collect())
}

fn is_blank(cell: &str) -> bool {
    ["", "-", "--", "–", "—", "∅", "{}", "/", "-/-", "n/a"]
        .iter()
        .any(|blank| cell.eq_ignore_ascii_case(blank))
}

/// A guard as one side of `&&`.
fn conjunct(guard: &str) -> String {
    let has_or = ["||", " or ", " OR "].iter().any(|or| top_level(guard, or).next().is_some());
    if has_or { format!("({guard})") } else { guard.to_owned() }
}

fn list<'a>(
    table: &mut Table,
    columns: &Columns,
    rows: impl Iterator<Item = &'a Cells>,
) -> Result<()> {
    let mut above = None;
    for row in rows {
        let raw = |column| columns.get(&column).map_or("", |&index| row.get(index));
        let cell = |column| Some(raw(column)).filter(|cell| !is_blank(cell)).unwrap_or("");
        let is_heading = row.filled().count() == 1 && raw(Column::Post).is_empty();
        if is_heading || columns.keys().all(|&column| raw(column).is_empty()) {
            table.notes.push(Warning::at(row.line, "this row holds no transition"));
            above = None;
            continue;
        }
        // A merged cell has its text in its first row only.
        let pre = match above.filter(|_| raw(Column::Pre).is_empty()) {
            Some(state) => state,
            None => table.state(raw(Column::Pre), row.line)?,
        };
        above = Some(pre);
        if raw(Column::Post).is_empty() {
            return Err(Error::at(
                row.line,
                "the next state is missing; repeat the state to stay in it, or write `-` for no transition",
            ));
        }
        if is_blank(raw(Column::Post)) {
            table
                .notes
                .push(Warning::at(row.line, "this row has no next state, so its input is dropped"));
            continue;
        }
        let mut label = Label::plain(raw(Column::Input));
        if !columns.contains_key(&Column::Input) {
            label = Label::split(cell(Column::Label));
        } else if label.trigger.ends_with(']') && label.trigger.contains(" [") {
            label = Label::split(&label.trigger);
        }
        let guard = cell(Column::Guard);
        let guard =
            guard.strip_prefix('[').and_then(|guard| guard.strip_suffix(']')).unwrap_or(guard);
        if !guard.is_empty() {
            label.guard = if label.guard.is_empty() {
                guard.into()
            } else {
                [&label.guard, guard].map(conjunct).join(" && ")
            };
        }
        if !cell(Column::Action).is_empty() {
            label.effect = format!("{};{}", label.effect, cell(Column::Action));
        }
        let requirements = cell(Column::Requirement)
            .split([',', ';'])
            .map(one_line)
            .filter(|name| !name.is_empty());
        let (post, output) =
            (table.state(raw(Column::Post), row.line)?, one_line(cell(Column::Output)));
        table.rows.push(Row {
            pre,
            post,
            label,
            output,
            requirements: requirements.collect(),
            line: row.line,
        });
    }
    Ok(())
}

/// A matrix has inputs across its top, and in its corner nothing, or a word for states.
fn is_matrix(first: &Cells, others: &[Cells], left: usize) -> bool {
    let corner = first.get(left).to_lowercase();
    let comes_again =
        others.iter().any(|row| row.filled().any(|(_, cell)| cell == first.get(left)));
    let is_corner = corner.contains("state")
        || corner.contains(['\\', 'δ'])
        || matches!(&*corner, "q" | "from");
    corner.is_empty() || (is_corner && !comes_again)
}

fn matrix(table: &mut Table, header: &Cells, rows: &[Cells], left: usize) -> Result<()> {
    let states =
        rows.iter().map(|row| table.state(row.get(left), row.line)).collect::<Result<Vec<_>>>()?;
    let listed = table.states.len();
    let is_remark = |header: &str| {
        ["note", "remark", "comment", "description"]
            .contains(&header.to_lowercase().trim_end_matches('s'))
    };
    for (_, name) in header.filled().filter(|(_, name)| is_remark(name)) {
        table.notes.push(Warning::at(header.line, format!("the column `{name}` is left out")));
    }
    for (row, pre) in rows.iter().zip(states) {
        for (index, cell) in row.filled().filter(|&(index, cell)| index > left && !is_blank(cell)) {
            let input = header.get(index);
            if input.is_empty() {
                return Err(Error::at(
                    row.line,
                    format!("`{cell}` is in a column with no input above it"),
                ));
            }
            if is_remark(input) {
                continue;
            }
            if input.eq_ignore_ascii_case("output") {
                table.states[pre].output = Some(one_line(cell));
                continue;
            }
            let (posts, output) = cell
                .split_once('/')
                .filter(|_| !table.states.contains_key(cell))
                .unwrap_or((cell, ""));
            let set = posts.trim().strip_prefix('{').and_then(|posts| posts.strip_suffix('}'));
            for post in set.map_or(vec![posts], |posts| pieces(posts, ",")) {
                let (post, output) = (table.state(post, row.line)?, one_line(output));
                table.rows.push(Row {
                    pre,
                    post,
                    label: Label::plain(input),
                    output,
                    line: row.line,
                    ..Row::default()
                });
            }
        }
    }
    if !table.rows.is_empty() && table.rows.iter().all(|row| row.post >= listed) {
        let message = format!(
            "no cell names a state of the first column; put the states down the side and the inputs across the top, or {EXPECTED}"
        );
        return Err(Error::at(header.line, message));
    }
    Ok(())
}
