//! What is being explored: a program alone, or in step with one of its mutants.

use smallvec::SmallVec;
use statemill_model::BinaryOp;

use crate::Test;
use crate::program::{Action, Patch, Program, Role, Term};

/// With a mutant, a configuration is the original's slots followed by the mutant's.
#[derive(Clone, Copy)]
pub(crate) struct System<'a> {
    pub program: &'a Program,
    pub mutant: Option<&'a Patch>,
    /// Whether a differing state or variable kills the mutant.
    pub weak: bool,
    /// For each slot of the program, whether its value matters.
    pub relevant: &'a [bool],
}

impl<'a> System<'a> {
    pub fn alone(program: &'a Program, relevant: &'a [bool]) -> Self {
        Self { program, mutant: None, weak: false, relevant }
    }

    pub fn width(&self) -> usize {
        self.program.slots.len() * (1 + usize::from(self.mutant.is_some()))
    }

    pub fn is_relevant(&self, slot: usize) -> bool {
        self.relevant[slot % self.relevant.len()]
    }

    /// [`Program::distinct_calls`], unless a mutant takes the input by other rules than the original.
    #[inline]
    pub fn distinct_calls(&self, config: &[i64], input: usize) -> Option<&'a Test> {
        let (program, port) = (self.program, &self.program.ports[input]);
        let machine = &program.machines[port.machine];
        let state = config[machine.slot];
        let cell = machine.column(Some(port.op)) + state as usize;
        let departs = |patch: &Patch| {
            config[program.slots.len() + machine.slot] != state
                || patch.changed_cells().any(|changed| changed == cell)
        };
        program.distinct_calls(cell).filter(|_| !self.mutant.is_some_and(departs))
    }

    /// The inputs that some rule answers, given the least and greatest value of each slot.
    pub fn inputs(&self, range: impl Fn(usize) -> (i64, i64), inputs: &mut Vec<usize>) {
        let program = self.program;
        inputs.clear();
        let sides = (0..self.width()).step_by(program.slots.len().max(1));
        for (side, (machine, offered)) in
            sides.flat_map(|side| program.offers().map(move |m| (side, m)))
        {
            let (first, last) = range(side + machine.slot);
            let states = &offered[first.max(0) as usize..=(last as usize).min(offered.len() - 1)];
            inputs.extend(states.iter().flatten().map(|&input| input as usize));
        }
        let patched = self.mutant.into_iter().flat_map(Patch::changed_cells);
        inputs.extend(patched.filter_map(|cell| program.place(cell)?.input));
        if !inputs.is_sorted_by(|a, b| a < b) {
            inputs.sort_unstable();
            inputs.dedup();
        }
    }
}

/// Each term of the program and the patch, with the slot that it is assigned to, if any.
pub(super) fn terms<'a>(
    program: &'a Program,
    patch: Option<&'a Patch>,
) -> Vec<(Option<usize>, &'a Term)> {
    let guards = program.guards.iter().chain(patch.iter().flat_map(|patch| &patch.guards));
    let mut terms: Vec<_> = guards.map(|guard| (None, guard)).collect();
    for block in program.blocks.iter().chain(patch.iter().flat_map(|patch| &patch.blocks)) {
        Action::visit(block, &mut |action| {
            let assigned = if let Action::Assign(slot, _) = action { Some(*slot) } else { None };
            terms.extend(action.terms().iter().map(|term| (assigned, term)));
        });
    }
    terms
}

/// Which slots can influence a guard, a branch, an argument or a fault. The others, such as a
/// counter that nothing reads, need not be told apart.
pub(crate) fn relevant_slots(program: &Program, patch: Option<&Patch>) -> Vec<bool> {
    let mut sources = vec![SmallVec::<[usize; 4]>::new(); program.slots.len()];
    let control = |slot: &usize| !matches!(program.slots[*slot].role, Role::Variable(..));
    let mut pending: Vec<usize> = (0..program.slots.len()).filter(control).collect();
    for (assigned, term) in terms(program, patch) {
        let (mut read, mut may_fault) = (SmallVec::<[usize; 4]>::new(), false);
        term.visit(&mut |part| match part {
            Term::Slot(slot) | Term::Table(_, slot) => read.push(*slot),
            Term::Binary(BinaryOp::Div | BinaryOp::Rem, _, divisor) => {
                may_fault |= !matches!(**divisor, Term::Const(value) if value != 0);
            }
            _ => {}
        });
        match assigned {
            Some(slot) if !may_fault => sources[slot].extend(read),
            _ => pending.extend(read),
        }
    }
    let mut relevant = vec![false; program.slots.len()];
    while let Some(slot) = pending.pop() {
        if !std::mem::replace(&mut relevant[slot], true) {
            pending.extend(sources[slot].iter());
        }
    }
    relevant
}
