//! `contexts` (Mercan et al.): the rows and neighbour pairs of each component's two context tables.

mod expression;
mod reader;
mod table;

use serde::Serialize;
use statemill_model::{Component, sm};

use expression::Expression;
use reader::Reader;
use table::{Symbol, Table};

use super::sequences::ends;
use super::{Family, Listed, Probes, check_size};
use crate::program::{Action, Term};
use crate::{Element, Result, Subject};

/// A component's regular expression and its tables, for people.
#[derive(Clone, Debug, Serialize)]
pub struct ContextTables {
    pub component: String,
    pub expression: String,
    pub forward: Vec<ContextRow>,
    pub backward: Vec<ContextRow>,
}

/// An indexed symbol with its neighbours, left and right as a test is written.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ContextRow {
    pub left: Vec<String>,
    pub symbol: String,
    pub right: Vec<String>,
}

impl ContextTables {
    pub fn of(subject: &Subject) -> Result<Vec<Self>> {
        super::check_flat(subject, "`contexts`")?;
        let tables = subject.components().map(|(_, component)| {
            let expression = Expression::of(component)?;
            let rows = |mirrored| {
                let table = Table::new(&expression, mirrored)?;
                let name = |row| row_name(component, &table, row);
                let row = |at| ContextRow { left: Vec::new(), symbol: name(at), right: Vec::new() };
                let mut rows: Vec<ContextRow> = (0..table.rows.len()).map(row).collect();
                for (left, right) in written_pairs(&table, mirrored) {
                    rows[left].right.push(name(right));
                    rows[right].left.push(name(left));
                }
                Ok(rows)
            };
            let names: Vec<String> =
                component.ops.iter().map(|op| sm::name(&op.name).into()).collect();
            let (forward, backward) = (rows(false)?, rows(true)?);
            Ok(Self {
                component: component.name.clone(),
                expression: expression.show(&names),
                forward,
                backward,
            })
        });
        tables.collect()
    }
}

fn row_name(component: &Component, table: &Table, row: usize) -> String {
    match table.rows[row].symbol {
        Symbol::Start => "[".to_owned(),
        Symbol::Op(op) => format!("{}#{}", component.ops[op].name, table.rows[row].index),
        Symbol::End => "]".to_owned(),
    }
}

fn written_pairs(table: &Table, mirrored: bool) -> impl Iterator<Item = (usize, usize)> {
    table
        .pairs
        .iter()
        .map(move |&(first, next)| if mirrored { (next, first) } else { (first, next) })
}

pub(super) fn place(subject: &Subject, probes: &mut Probes) -> Result<Box<dyn Family>> {
    super::check_flat(subject, "`contexts`")?;
    let (mut listed, mut size) = (Listed::default(), 0);
    for (c, component) in subject.components() {
        let expression = Expression::of(component)?;
        for (direction, mirrored) in [("forward", false), ("backward", true)] {
            let table = Table::new(&expression, mirrored)?;
            if table.pairs.is_empty() {
                continue;
            }
            let (first, name) = (listed.len(), |row| row_name(component, &table, row));
            let rows = (0..table.rows.len()).map(|row| (name(row), row));
            let pairs = written_pairs(&table, mirrored)
                .map(|(l, r)| (format!("{} {}", name(l), name(r)), r));
            for (entry, last) in rows.chain(pairs) {
                let routes =
                    reading(c, component, table.rows[last].symbol).into_iter().map(|e| vec![e]);
                listed.add_routes(
                    subject.qualify(c, &format!("{direction} {entry}")),
                    routes.collect(),
                );
            }
            let readers = match mirrored {
                false => vec![reader::forward(&table, component.ops.len())],
                true => reader::backward(&table, component.ops.len())?,
            };
            for reader in readers {
                size += reader.endings.len() * component.transitions.len();
                check_size(size, 1 << 23, "cases to tell apart in its context tables")?;
                install(&reader, first, c, component, probes);
            }
        }
    }
    Ok(Box::new(listed))
}

/// The elements at which a symbol is read.
fn reading(c: usize, component: &Component, symbol: Symbol) -> Vec<Element> {
    match symbol {
        Symbol::Start => vec![Element::State(c, component.initial)],
        Symbol::Op(op) => {
            let triggered =
                component.transitions.iter().enumerate().filter(|(_, t)| t.trigger == Some(op));
            triggered.map(|(at, _)| Element::Transition(c, at)).collect()
        }
        Symbol::End => {
            let ends = ends(component).into_iter().enumerate().filter(|(_, is_end)| *is_end);
            ends.map(|(state, _)| Element::State(c, state)).collect()
        }
    }
}

/// `first` is the target of the table's first entry.
fn install(reader: &Reader, first: usize, c: usize, component: &Component, probes: &mut Probes) {
    let ghost = probes.ghost(reader.endings.len() - 1);
    let hits = |probes: &Probes, entries: Vec<&Vec<usize>>| -> Vec<Action> {
        let most = entries.iter().map(|entries| entries.len()).max().unwrap_or(0);
        let nth =
            |n: usize| entries.iter().map(move |entries| entries.get(n).map(|entry| first + entry));
        // Few states of a reader have many entries, so the others skip those hits.
        let past = |n: usize| {
            Term::Table(entries.iter().map(|own| i64::from(own.len() > n)).collect(), ghost)
        };
        let hits = |range: std::ops::Range<usize>| range.map(|n| probes.hit_by(ghost, nth(n)));
        let many = (most > 2).then(|| Action::If(past(2), hits(2..most).collect(), Vec::new()));
        let any = Action::If(past(0), hits(0..most.min(2)).chain(many).collect(), Vec::new());
        Vec::from_iter((most > 0).then_some(any))
    };
    let mut on = |symbol, actions: &dyn Fn(&Probes) -> Vec<Action>| {
        let actions = actions(probes);
        for element in reading(c, component, symbol) {
            actions.iter().for_each(|action| probes.add(element, action.clone()));
        }
    };
    for (op, reads) in reader.reads.iter().enumerate() {
        on(Symbol::Op(op), &|probes| {
            let mut actions = hits(probes, reads.iter().map(|(_, entries)| entries).collect());
            let next = reads.iter().map(|&(next, _)| next as i64).collect();
            actions.push(Action::Assign(ghost, Term::Table(next, ghost)));
            actions
        });
    }
    on(Symbol::End, &|probes| hits(probes, reader.endings.iter().collect()));
}
