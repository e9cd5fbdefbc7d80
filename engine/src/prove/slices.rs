//! Splits a program by its ghosts, whose values multiply the configurations to explore.
//!
//! Ghosts that never read each other, as those of two joined criteria or of two variables, cannot
//! change each other's hits. So a program that keeps one group of them, with the hits that read it,
//! covers those hits' targets with exactly the tests that the whole program does.

use fixedbitset::FixedBitSet;
use petgraph::unionfind::UnionFind;
use statemill_model::BinaryOp;

use crate::program::{Action, Program, Role, Term};

/// Further groups share the slices.
const MAX_SLICES: usize = 12;

pub(super) struct Slices<'a> {
    program: &'a Program,
    /// For each ghost its slice, from 1. Slice 0 has the hits that read no ghost.
    slice_of: Vec<usize>,
    pub len: usize,
    pub are_shared: bool,
}

impl<'a> Slices<'a> {
    /// `None` unless there are several groups.
    pub fn of(program: &'a Program) -> Option<Self> {
        let ghosts = (0..program.slots.len()).filter(|&slot| is_ghost(program, slot));
        (ghosts.count() > 1).then(|| Self::new(program)).filter(|slices| slices.len > 2)
    }

    pub fn new(program: &'a Program) -> Self {
        let mut groups = UnionFind::new(program.slots.len());
        for block in program.blocks.iter().chain([&program.start]) {
            link(program, block, None, &mut groups);
        }
        let (mut slice_of, mut roots) = (vec![0; program.slots.len()], indexmap::IndexSet::new());
        for ghost in (0..program.slots.len()).filter(|&slot| is_ghost(program, slot)) {
            slice_of[ghost] = 1 + roots.insert_full(groups.find(ghost)).0 % MAX_SLICES;
        }
        Self {
            program,
            slice_of,
            len: 1 + roots.len().min(MAX_SLICES),
            are_shared: roots.len() > MAX_SLICES,
        }
    }

    /// The program of one slice, and the targets that it may hit.
    pub fn slice(&self, slice: usize, targets: usize) -> (Program, FixedBitSet) {
        let (mut program, mut own) = (self.program.clone(), FixedBitSet::with_capacity(targets));
        for block in program.blocks.iter_mut().chain([&mut program.start]) {
            self.keep(block, slice, 0, &mut own);
        }
        for (slot, _) in
            program.slots.iter_mut().zip(&self.slice_of).filter(|s| ![0, slice].contains(s.1))
        {
            (slot.initial, slot.range) = (0, (0, 0));
        }
        (program, own)
    }

    /// `within` is the slice of the ghosts that the enclosing conditions read.
    fn keep(&self, block: &mut Vec<Action>, slice: usize, within: usize, own: &mut FixedBitSet) {
        block.retain_mut(|action| {
            let ghost = action.terms().iter().flat_map(|term| ghosts(self.program, term)).next();
            let reads = ghost.map_or(within, |ghost| self.slice_of[ghost]);
            match action {
                Action::Assign(slot, _) => [0, slice].contains(&self.slice_of[*slot]),
                Action::If(..) if reads != 0 && reads != slice => false,
                Action::If(_, then, otherwise) => {
                    self.keep(then, slice, reads, own);
                    self.keep(otherwise, slice, reads, own);
                    true
                }
                Action::Hit(_) if reads != slice => false,
                Action::Hit(term) => {
                    self.add_targets(term, own);
                    true
                }
                _ => true,
            }
        });
    }

    fn add_targets(&self, term: &Term, own: &mut FixedBitSet) {
        let targets = 0..own.len() as i64;
        let mut add =
            |target: i64| own.extend(targets.contains(&target).then_some(target as usize));
        match term {
            Term::Const(target) => add(*target),
            Term::Table(entries, _) => entries.iter().copied().for_each(add),
            Term::Binary(BinaryOp::Add, base, ghost)
                if let (&Term::Const(base), &Term::Slot(ghost)) = (&**base, &**ghost) =>
            {
                (base..=base + self.program.slots[ghost].range.1).for_each(add)
            }
            _ => own.insert_range(..),
        }
    }
}

fn is_ghost(program: &Program, slot: usize) -> bool {
    program.slots[slot].role == Role::Ghost
}

fn ghosts(program: &Program, term: &Term) -> Vec<usize> {
    let mut ghosts = Vec::new();
    term.visit(&mut |part| match *part {
        Term::Slot(slot) | Term::Table(_, slot) if is_ghost(program, slot) => ghosts.push(slot),
        _ => {}
    });
    ghosts
}

/// Joins the ghosts that an action reads or writes with those of the conditions around it.
fn link(program: &Program, block: &[Action], around: Option<usize>, groups: &mut UnionFind<usize>) {
    for action in block {
        let written = match *action {
            Action::Assign(slot, _) if is_ghost(program, slot) => Some(slot),
            _ => None,
        };
        let read = action.terms().iter().flat_map(|term| ghosts(program, term));
        let any = around.into_iter().chain(written).chain(read).reduce(|first, other| {
            groups.union(first, other);
            first
        });
        if let Action::If(_, then, otherwise) = action {
            link(program, then, any, groups);
            link(program, otherwise, any, groups);
        }
    }
}
