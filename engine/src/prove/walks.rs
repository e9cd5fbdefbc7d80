//! Random tests, which reach most targets and kill most mutants of a model too large to search, and their shortening.

use fixedbitset::FixedBitSet;
use smallvec::SmallVec;

use super::extent::ARGUMENTS;
use super::system::System;
use super::{moves, relevant_slots};
use crate::program::Program;
use crate::simulate::{Code, Simulator};
use crate::{Hits, Observer, Random, Step, Test};

/// The calls of a test that is to kill mutants, and of a walk that is to hit targets.
const LENGTH: usize = 250;
const ROAMING: usize = 60;

pub(crate) struct Walker<'a> {
    pub work: u64,
    pub simulator: Simulator<&'a Code>,
    pub random: Random,
    /// Those that it calls, in rising order.
    pub inputs: Vec<usize>,
    program: &'a Program,
    relevant: Vec<bool>,
    before: Vec<i64>,
    offered: Vec<usize>,
    solved: Test,
    step_work: u64,
}

impl<'a> Walker<'a> {
    pub fn new(program: &'a Program, simulator: Simulator<&'a Code>, seed: u64) -> Self {
        Self {
            work: 0,
            simulator,
            random: Random::new(seed),
            inputs: Vec::from_iter(0..program.ports.len()),
            program,
            relevant: relevant_slots(program, None),
            before: Vec::new(),
            offered: Vec::new(),
            solved: Test::with_arity(program.arity),
            step_work: program.step_work(),
        }
    }

    /// Tests from the start, with about this much work in all.
    pub fn tests(mut self, work: u64) -> Vec<Test> {
        let mut tests = Vec::new();
        while self.work < work && !self.inputs.is_empty() && self.simulator.start(&mut ()).is_ok() {
            let mut test = Test::with_arity(self.program.arity);
            self.extend(&mut test, LENGTH);
            tests.push(test);
        }
        tests
    }

    pub fn extend(&mut self, test: &mut Test, calls: usize) {
        (0..calls).for_each(|_| self.call(test, &mut ()));
    }

    /// Goes on from the simulator's configuration, mostly with a call that the model offers. One
    /// that faults is taken back.
    fn call(&mut self, test: &mut Test, observer: &mut impl Observer) {
        let Self {
            program,
            relevant,
            simulator,
            random,
            work,
            inputs,
            before,
            offered,
            solved,
            ..
        } = self;
        *work += self.step_work;
        before.clear();
        before.extend_from_slice(simulator.config());
        offered.clear();
        program.offered_in(before).for_each(|input| offered.push(input));
        if inputs.len() < program.ports.len() {
            offered.retain(|input| inputs.binary_search(input).is_ok());
        }
        let among = if offered.is_empty() || random.below(4) == 0 { inputs } else { offered };
        let input = *random.pick(among);
        let port = &program.ports[input];
        // A mutant may tell apart arguments that the model does not, so few are drawn from all.
        solved.truncate(0);
        if !port.has_few_calls() {
            let system = System::alone(program, relevant);
            moves::choose(&system, before, input, ARGUMENTS[0], solved, work);
        }
        let any: SmallVec<[i64; 4]> =
            port.ranges.iter().map(|r| random.between(r.0, r.1)).collect();
        let step = match solved.len() {
            0 => Step { input, args: &any },
            some => solved.step(random.below(some)),
        };
        match simulator.step(step, observer) {
            Ok(_) => test.push(step),
            Err(_) => simulator.restore(before),
        }
    }

    /// A few steps from a configuration that hit a wanted target, if this much work finds any.
    pub fn stray(&mut self, from: &[i64], wanted: &FixedBitSet, work: u64) -> Option<Test> {
        let (limit, mut test) = (self.work + work, Test::with_arity(self.program.arity));
        while self.work < limit && !self.inputs.is_empty() {
            test.truncate(0);
            self.simulator.restore(from);
            let hits = self.roam(&mut test);
            let mut hits = hits.into_iter().filter(|&target| wanted[target as usize]);
            if let Some(steps) = hits.find_map(|target| self.witness(from, &test, target)) {
                return Some(steps);
            }
        }
        None
    }

    /// Extends a test, and returns the hits. Those of a call that was taken back are among them.
    pub fn roam(&mut self, test: &mut Test) -> Vec<u32> {
        let mut hits = Hits::default();
        (0..ROAMING).for_each(|_| self.call(test, &mut hits));
        hits.0
    }

    /// The few of some steps that it takes to hit a target, unless they all miss it.
    pub fn witness(&mut self, from: &[i64], steps: &Test, target: u32) -> Option<Test> {
        let mut hits = Hits::default();
        let mut steps_needed = |trial: &Test| {
            self.simulator.restore(from);
            for (made, step) in (1..).zip(trial.steps()) {
                self.work += self.step_work;
                hits.0.clear();
                self.simulator.step(step, &mut hits).ok()?;
                if hits.0.contains(&target) {
                    return Some(made);
                }
            }
            None
        };
        Some(shorten(steps.prefix(steps_needed(steps)?), steps_needed))
    }
}

/// Takes ever shorter stretches out of a test while it still does its job. `steps_needed` says
/// how many steps of a trial do that.
pub(super) fn shorten(
    mut test: Test,
    mut steps_needed: impl FnMut(&Test) -> Option<usize>,
) -> Test {
    let mut trial = test.emptied();
    let mut stretch = test.len().next_power_of_two() / 2;
    while stretch > 0 {
        let mut end = test.len().saturating_sub(1);
        while end > 0 {
            let start = end.saturating_sub(stretch);
            trial.truncate(0);
            trial.extend(&test, 0..start);
            trial.extend(&test, end..test.len());
            if let Some(steps) = steps_needed(&trial) {
                trial.truncate(steps);
                std::mem::swap(&mut test, &mut trial);
            }
            end = start.min(test.len().saturating_sub(1));
        }
        stretch /= 2;
    }
    test
}
