//! The calls of an op with few arguments that a state can tell apart.
//!
//! In a flat machine only the rules of the called cell see the arguments, and only through the
//! terms that read nothing else. Two calls that agree on all of those do the same in any configuration.

use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Action, Port, Program, Term};
use crate::{Step, Test};

/// Up to this many combinations of arguments are listed rather than solved for.
pub(crate) const FEW: u128 = 24;

/// By cell, worked out on first use. A copy starts afresh, since programs are copied to be rewritten.
#[derive(Debug, Default)]
pub(crate) struct Distinct(OnceLock<FxHashMap<usize, Test>>);

impl Clone for Distinct {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Program {
    /// Calls that stand for all calls of a cell's op, unless those are not few or a chart takes them.
    #[inline]
    pub fn distinct_calls(&self, cell: usize) -> Option<&Test> {
        let ports = self.ports.iter().enumerate();
        let all = || ports.flat_map(|(input, port)| self.distinct_by_cell(input, port)).collect();
        self.distinct.0.get_or_init(all).get(&cell)
    }

    fn distinct_by_cell(&self, input: usize, port: &Port) -> Vec<(usize, Test)> {
        let mut calls = Test::with_arity(self.arity);
        if port.ranges.is_empty()
            || self.chart(port.machine).is_some()
            || !all_arguments(input, &port.ranges, FEW, &mut calls)
        {
            return Vec::new();
        }
        let machine = &self.machines[port.machine];
        let cells = (machine.column(Some(port.op))..).take(machine.states.len());
        cells.map(|cell| (cell, self.distinct_among(cell, &calls))).collect()
    }

    fn distinct_among(&self, cell: usize, calls: &Test) -> Test {
        let mut terms = Vec::new();
        for rule in self.cell(cell) {
            self.guards.get(rule.guard as usize).inspect(|guard| of_arguments(guard, &mut terms));
            for block in [rule.effect, rule.entry].map(|block| self.blocks.get(block as usize)) {
                Action::visit(block.map_or(&[], Vec::as_slice), &mut |action| {
                    action.terms().iter().for_each(|term| of_arguments(term, &mut terms));
                });
            }
        }
        let values = |call: Step| Vec::from_iter(terms.iter().map(|t| t.evaluate(&[], call.args)));
        let (mut seen, mut distinct) = (FxHashSet::default(), calls.emptied());
        calls
            .steps()
            .filter(|&call| seen.insert(values(call)))
            .for_each(|call| distinct.push(call));
        distinct
    }
}

/// Adds the largest parts of a term that read arguments, and no slot.
fn of_arguments<'a>(term: &'a Term, parts: &mut Vec<&'a Term>) {
    let (mut reads_argument, mut reads_slot) = (false, false);
    term.visit(&mut |part| {
        reads_argument |= matches!(part, Term::Arg(_));
        reads_slot |= matches!(part, Term::Slot(_) | Term::Table(..));
    });
    match term {
        _ if !reads_argument => {}
        Term::Unary(_, operand) if reads_slot => of_arguments(operand, parts),
        Term::Binary(_, left, right) if reads_slot => {
            of_arguments(left, parts);
            of_arguments(right, parts);
        }
        _ => parts.push(term),
    }
}

impl Port {
    pub fn has_few_calls(&self) -> bool {
        combinations(&self.ranges) <= FEW
    }
}

#[inline]
fn combinations(ranges: &[(i64, i64)]) -> u128 {
    let sizes = ranges.iter().map(|&(low, high)| u128::from(high.abs_diff(low)) + 1);
    sizes.fold(1, u128::saturating_mul)
}

/// Appends a call for each combination of arguments, unless they are more than `most`.
#[inline]
pub(crate) fn all_arguments(
    input: usize,
    ranges: &[(i64, i64)],
    most: u128,
    moves: &mut Test,
) -> bool {
    if combinations(ranges) > most {
        return false;
    }
    let mut args: smallvec::SmallVec<[i64; 4]> = ranges.iter().map(|range| range.0).collect();
    loop {
        moves.push(Step { input, args: &args });
        let Some(at) = (0..args.len()).rfind(|&at| args[at] < ranges[at].1) else { return true };
        args[at] += 1;
        (at + 1..args.len()).for_each(|later| args[later] = ranges[later].0);
    }
}

#[test]
fn calls_are_distinct_where_a_term_of_their_arguments_differs() {
    let text = "component C { var x: int = 0  op go(n: int in 0..5)  initial unread
        state guarded, stored, compared, divided
        unread -> guarded on go
        guarded -> stored on go [n > 2 && x == 0]
        stored -> compared on go / x = n / 2
        compared -> divided on go [n < x]
        divided -> unread on go [n == 0 || 4 / (n - 1) > 9] }";
    let model = statemill_model::sm::parse(text).unwrap();
    let subject = crate::Subject::new(model.into(), None).unwrap();
    let (program, states) = (subject.program(), &subject.component(0).states);
    let arguments = |name: &str| {
        let state = states.iter().position(|state| state.name == name).unwrap();
        let calls = program.distinct_calls(program.machines[0].column(Some(0)) + state).unwrap();
        Vec::from_iter(calls.steps().map(|call| call.args[0]))
    };
    assert_eq!(arguments("unread"), [0]);
    assert_eq!(arguments("guarded"), [0, 3]);
    assert_eq!(arguments("stored"), [0, 2, 4]);
    assert_eq!(arguments("compared"), [0, 1, 2, 3, 4, 5]);
    assert_eq!(arguments("divided"), [0, 1, 2]);
}
