//! The program that a subject lowers to: rules over numbered slots, without names or types.
//!
//! The simulator compiles it and the prover reasons about it, so both give it one meaning. A
//! criterion adds probes to it; a mutant is a patch on it.

mod chart;
mod distinct;
mod lower;
mod patch;

use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use statemill_model::{BinaryOp, UnaryOp};

pub(crate) use distinct::{FEW, all_arguments};
pub(crate) use lower::{Lowering, check_size, lower, model_slots};
pub(crate) use patch::Patch;

/// Stands for "no guard", "no block", "no symbol" and "no post-state" in a [`Rule`].
pub(crate) const NONE: u32 = u32::MAX;

/// The cell that a test consults at its start. It has no rules.
pub(crate) const START: usize = 0;

/// A step that takes more transitions than this is a fault.
pub(crate) const MAX_TRANSITIONS: u32 = 1000;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Term {
    Const(i64),
    Slot(usize),
    /// An argument of the call being delivered.
    Arg(usize),
    Unary(UnaryOp, Box<Term>),
    Binary(BinaryOp, Box<Term>, Box<Term>),
    /// The entry that a control slot selects.
    Table(Arc<[i64]>, usize),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Assign(usize, Term),
    Call {
        machine: usize,
        op: usize,
        args: Vec<Term>,
    },
    /// Adds a symbol to a machine's trace.
    Show {
        machine: usize,
        symbol: u32,
    },
    If(Term, Vec<Action>, Vec<Action>),
    /// Covers the target with this number, unless it is negative.
    Hit(Term),
    Settle(usize),
}

/// One candidate of a cell. If its guard holds, `post` becomes active, `shows` is traced, and
/// `effect` and `entry` run. A rule without a post-state runs its effect and passes on to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Rule {
    pub guard: u32,
    pub post: u32,
    pub shows: u32,
    pub effect: u32,
    pub entry: u32,
    /// The transition as drawn.
    pub transition: u32,
    /// The rules of a cell are tried in rising rank.
    pub rank: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// The active state of this machine.
    State(usize),
    /// A component and its variable.
    Variable(usize, usize),
    /// What a criterion remembers. The model never reads it.
    Ghost,
    /// What a chart remembers, or notes during a step.
    Chart,
}

#[derive(Clone, Debug)]
pub(crate) struct Slot {
    pub role: Role,
    pub initial: i64,
    /// Every value that the slot can hold lies within these bounds.
    pub range: (i64, i64),
}

/// One for each component of the model, and then the hidden ones of charts. Those outside the
/// context are empty.
#[derive(Clone, Debug, Default)]
pub(crate) struct Machine {
    /// Holds the active state. The component's variables follow it.
    pub slot: usize,
    pub first_cell: usize,
    /// What entering each state traces and runs. The last is a spare, for mutants that add one.
    pub states: Vec<Entering>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Entering {
    pub shows: u32,
    pub entry: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct Port {
    pub machine: usize,
    pub op: usize,
    pub ranges: Vec<(i64, i64)>,
    pub calls: Option<Calls>,
}

/// The arguments that a criterion would have an input called with: the rows of a covering array.
#[derive(Clone, Debug)]
pub(crate) struct Calls {
    pub arguments: Vec<Vec<i64>>,
    /// Whether the criterion's targets depend on nothing but the arguments.
    pub are_enough: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Program {
    pub slots: Vec<Slot>,
    pub machines: Vec<Machine>,
    /// By component.
    pub charts: FxHashMap<usize, chart::Layout>,
    /// One for each input of the subject.
    pub ports: Vec<Port>,
    /// For each machine and state, the inputs that have a rule there, in rising order.
    pub offered: Vec<Vec<Vec<u32>>>,
    /// The most parameters that any op has.
    pub arity: usize,
    /// The ghosts that a caller sets just before a call, and that are 0 at all other calls.
    pub carried: Vec<usize>,
    pub start: Vec<Action>,
    pub cell_count: usize,
    pub cells: FxHashMap<usize, Range<u32>>,
    pub rules: Vec<Rule>,
    pub guards: Vec<Term>,
    pub blocks: Vec<Vec<Action>>,
    pub symbols: IndexSet<String, FxBuildHasher>,
    pub distinct: distinct::Distinct,
}

impl Rule {
    /// A rule that only runs a block, and passes on.
    pub fn passing(effect: u32, rank: i32) -> Self {
        Self { guard: NONE, post: NONE, shows: NONE, effect, entry: NONE, transition: NONE, rank }
    }
}

impl Machine {
    /// The cell of state 0 under a trigger. Those of the other states follow it.
    #[inline]
    pub fn column(&self, trigger: Option<usize>) -> usize {
        self.first_cell + trigger.map_or(0, |op| op + 1) * self.states.len()
    }
}

impl Program {
    pub fn chart(&self, component: usize) -> Option<&chart::Layout> {
        self.charts.get(&component)
    }

    #[inline]
    pub fn cell(&self, cell: usize) -> &[Rule] {
        self.cells.get(&cell).map_or(&[], |at| &self.rules[at.start as usize..at.end as usize])
    }

    /// The work of one step, which is 1 unless there are dozens of ghosts to keep up.
    pub fn step_work(&self) -> u64 {
        1 + self.slots.iter().filter(|slot| slot.role == Role::Ghost).count() as u64 / 32
    }

    /// Each machine of the context, with the inputs that each of its states offers.
    pub fn offers(&self) -> impl Iterator<Item = (&Machine, &Vec<Vec<u32>>)> {
        self.machines.iter().zip(&self.offered).filter(|(_, offered)| !offered.is_empty())
    }

    /// The inputs that have a rule in a configuration, each once. Any other is dropped.
    pub fn offered_in<'a>(&'a self, config: &'a [i64]) -> impl Iterator<Item = usize> + 'a {
        let inputs =
            self.offers().flat_map(|(machine, offered)| &offered[config[machine.slot] as usize]);
        inputs.map(|&input| input as usize)
    }

    /// `None` for [`START`].
    pub fn place(&self, cell: usize) -> Option<Place> {
        let holds = |machine: &Machine| !machine.states.is_empty() && machine.first_cell <= cell;
        let machine = self.machines.iter().rposition(holds)?;
        let (within, states) =
            (cell - self.machines[machine].first_cell, self.machines[machine].states.len());
        let port = |op| self.ports.binary_search_by_key(&(machine, op), |p| (p.machine, p.op)).ok();
        let op = (within / states).checked_sub(1);
        Some(Place { machine, state: within % states, op, input: op.and_then(port) })
    }

    /// Every rule, cell by cell.
    pub fn placed_rules(&self) -> impl Iterator<Item = (Place, &Rule)> {
        let mut cells = Vec::from_iter(self.cells.keys().copied());
        cells.sort_unstable();
        let placed =
            cells.into_iter().filter_map(|cell| Some((self.place(cell)?, self.cell(cell))));
        placed.flat_map(|(place, rules)| rules.iter().map(move |rule| (place, rule)))
    }
}

/// What a cell is for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    pub machine: usize,
    pub state: usize,
    pub op: Option<usize>,
    /// `None` if its trigger is internal, or if it has none.
    pub input: Option<usize>,
}

impl Term {
    pub fn binary(op: BinaryOp, left: Term, right: Term) -> Term {
        let folded = match (&left, &right) {
            (Term::Const(left), Term::Const(right)) => op.apply(*left, *right),
            _ => None,
        };
        folded.map_or_else(|| Term::Binary(op, Box::new(left), Box::new(right)), Term::Const)
    }

    pub fn unary(op: UnaryOp, operand: Term) -> Term {
        match operand {
            Term::Const(value) => Term::Const(op.apply(value)),
            _ => Term::Unary(op, Box::new(operand)),
        }
    }

    /// `None` is a division by zero. A missing argument counts as 0.
    pub fn evaluate(&self, config: &[i64], args: &[i64]) -> Option<i64> {
        let value = |term: &Term| term.evaluate(config, args);
        match self {
            Term::Const(constant) => Some(*constant),
            Term::Slot(slot) => Some(config[*slot]),
            Term::Arg(index) => Some(args.get(*index).copied().unwrap_or(0)),
            Term::Unary(op, operand) => Some(op.apply(value(operand)?)),
            Term::Binary(op, left, right) => match (op, value(left)?) {
                (BinaryOp::And, 0) => Some(0),
                (BinaryOp::Or, left) if left != 0 => Some(left),
                (_, left) => op.apply(left, value(right)?),
            },
            Term::Table(entries, slot) => Some(entries[config[*slot] as usize]),
        }
    }

    pub fn visit<'a>(&'a self, visitor: &mut impl FnMut(&'a Term)) {
        visitor(self);
        match self {
            Term::Unary(_, operand) => operand.visit(visitor),
            Term::Binary(_, left, right) => {
                left.visit(visitor);
                right.visit(visitor);
            }
            _ => {}
        }
    }
}

impl Action {
    /// Visits each action of a block, nested ones included.
    pub fn visit<'a>(block: &'a [Action], visitor: &mut impl FnMut(&'a Action)) {
        for action in block {
            visitor(action);
            if let Action::If(_, then, otherwise) = action {
                Action::visit(then, visitor);
                Action::visit(otherwise, visitor);
            }
        }
    }

    /// The action's own terms, without those of nested actions.
    pub fn terms(&self) -> &[Term] {
        match self {
            Action::Assign(_, term) | Action::If(term, ..) | Action::Hit(term) => {
                std::slice::from_ref(term)
            }
            Action::Call { args, .. } => args,
            Action::Show { .. } | Action::Settle(_) => &[],
        }
    }
}
