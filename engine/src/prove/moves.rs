//! Chooses the arguments to try for an input in a concrete configuration.

use super::arithmetic::{Prefer, Solution};
use super::extent::ARGUMENTS;
use super::symbolic::{self, End, Path};
use super::system::System;
use crate::program::{FEW, Program, all_arguments};
use crate::{Step, Test};

/// Where the paths are too many to follow, this many are: it takes less than giving up did.
const TANGLED: u128 = 1 << 16;

/// The calls worth trying in the configurations of one program.
pub(crate) struct Calls<'a> {
    system: System<'a>,
    calls: Test,
}

impl<'a> Calls<'a> {
    pub fn new(program: &'a Program, relevant: &'a [bool]) -> Self {
        Self { system: System::alone(program, relevant), calls: Test::with_arity(program.arity) }
    }

    #[inline]
    pub fn of(&mut self, config: &[i64], input: usize, work: &mut u64) -> &Test {
        choose(&self.system, config, input, ARGUMENTS[0], &mut self.calls, work);
        &self.calls
    }
}

/// Fills `moves` with calls of the input. Returns whether they do all that any call of it could:
/// each path is then either enumerated, which it is up to `most` combinations, or has one outcome.
#[inline]
pub(super) fn choose(
    system: &System,
    config: &[i64],
    input: usize,
    most: u128,
    moves: &mut Test,
    work: &mut u64,
) -> bool {
    let ranges = &system.program.ports[input].ranges;
    moves.truncate(0);
    if ranges.is_empty() {
        moves.push(Step { input, args: &[] });
        return true;
    }
    if let Some(calls) = system.distinct_calls(config, input) {
        moves.extend(calls, 0..calls.len());
        return true;
    }
    if all_arguments(input, ranges, FEW, moves) {
        return true;
    }
    // Probes that tell all combinations of arguments apart make as many paths, so a first
    // exploration takes the criterion's word for which calls matter.
    if let Some(calls) = &system.program.ports[input].calls {
        calls.arguments.iter().for_each(|args| moves.push(Step { input, args }));
        if calls.are_enough && most <= ARGUMENTS[0] {
            return false;
        }
    }
    let mut exhaustive = true;
    let from = Path::at(config.iter().copied());
    let followed = symbolic::paths(system, &from, Some(input), &[], work, |path, end, work| {
        if matches!(end, End::Moved | End::Killed) {
            exhaustive &= represent(system, input, &path, end, most, moves, work);
        }
    });
    if followed.is_err() { all_arguments(input, ranges, TANGLED, moves) } else { exhaustive }
}

fn represent(
    system: &System,
    input: usize,
    path: &Path,
    end: End,
    most: u128,
    moves: &mut Test,
    work: &mut u64,
) -> bool {
    let settled =
        |slot: usize| !system.is_relevant(slot) || path.known.constant(&path.slots[slot]).is_some();
    let one_outcome = end == End::Killed || (0..path.slots.len()).all(settled);
    let bounds = path.args.iter().map(|arg| path.known.bounds_of(&arg.unwrapped()));
    let bounds: Vec<(i64, i64)> = bounds.map(|(low, high)| (low as i64, high as i64)).collect();
    if !one_outcome && all_arguments(input, &bounds, most, moves) {
        return true;
    }
    let first = moves.len();
    for prefer in [Prefer::Small, Prefer::Low, Prefer::High] {
        let values = match path.known.solve(prefer, work) {
            Solution::Found(values) => values,
            Solution::None => return true,
            Solution::Unknown => return false,
        };
        let args: Vec<i64> = path.args.iter().map(|arg| arg.evaluate(&values)).collect();
        if !moves.steps().skip(first).any(|step| step.args.starts_with(&args)) {
            moves.push(Step { input, args: &args });
        }
        if one_outcome {
            break;
        }
    }
    one_outcome
}
