//! Short tests that kill every killable mutant of a set.
//!
//! A test begins with a witness, and goes on with whichever living mutant is cheapest to kill from
//! where it stands. Under `trace` a later step may hide an earlier difference, so only scoring the
//! finished test counts as a kill.

use rustc_hash::FxHashMap;

use crate::generate::Job;
use crate::mutate::Patcher;
use crate::program::{Action, Patch, Program, Rule};
use crate::prove::{Duel, Judge, Limits, Round, Verdict};
use crate::score::Scorer;
use crate::{Budget, Mutants, Random, Result, Subject, Test};

/// Checking a mutant replays the test so far, which must thus stay short.
const MAX_LENGTH: usize = 400;
/// How many mutants compete for each extension.
const RIVALS: usize = 12;
/// The work of searching for an extension, for each unit of effort.
const SEARCH: u64 = 300;

struct Hunt<'a> {
    subject: &'a Subject,
    mutants: &'a Mutants,
    duel: Duel<'a>,
    patcher: Patcher,
    scorer: Scorer<'a>,
    /// For each mutant: whether it needs no more attention.
    settled: Vec<bool>,
    /// The living mutants by the machine and state in which they depart, the next to try last.
    by_state: FxHashMap<(usize, usize), Vec<u32>>,
    /// Those that the test being built is expected to kill.
    claimed: Vec<u32>,
    reset_cost: u64,
    max_length: usize,
    /// Of one search.
    work: u64,
    /// If so, searches would waste their work on the components that a mutant does not involve.
    is_spread: bool,
}

/// Adds tests for the mutants that `tests` leave alive. Returns the work done.
pub(super) fn extend(
    job: &Job,
    mutants: &Mutants,
    tests: &mut Vec<Test>,
    budget: &Budget,
) -> Result<u64> {
    let Job { subject, targets, proofs, generator, seed, .. } = *job;
    let oracle = targets.options().oracle;
    budget.afford(mutants.len() * 16)?;
    let mut judge = Judge::new(subject, mutants, oracle, budget);
    let mut hunt = Hunt {
        is_spread: judge.is_spread()?,
        subject,
        mutants,
        duel: Duel::new(subject.program(), subject.code(), oracle),
        patcher: Patcher::default(),
        scorer: Scorer::new(subject, oracle),
        settled: vec![false; mutants.len()],
        by_state: FxHashMap::default(),
        claimed: Vec::new(),
        work: SEARCH * generator.count("effort").max(1),
        reset_cost: generator.reset_cost(),
        max_length: generator.max_length().unwrap_or(usize::MAX).min(MAX_LENGTH),
    };
    let hopeless = proofs.infeasible.iter().chain(&proofs.unknown);
    let hopeless = hopeless.filter_map(|&target| (target as usize).checked_sub(targets.probed()));
    hopeless.for_each(|mutant| hunt.settled[mutant] = true);
    tests.iter().for_each(|test| hunt.scorer.add(test));
    let mut order: Vec<u32> =
        (0..mutants.len() as u32).filter(|&m| !hunt.settled[m as usize]).collect();
    let mut random = Random::stream(seed, &[1]);
    random.shuffle(&mut order);
    // The operators that take data to kill come first, and their tests kill the many that rewire.
    order.sort_by_key(|&mutant| mutant / (1 + mutants.len() as u32 / 8));
    for &mutant in order.iter().rev() {
        let patch = mutants.patch(subject, mutant as usize, &mut hunt.patcher);
        for state in departures(subject.program(), patch) {
            hunt.by_state.entry(state).or_default().push(mutant);
        }
    }
    let first_own = tests.len();
    for (at, &mutant) in order.iter().enumerate() {
        budget.poll()?;
        if hunt.is_settled(mutant) {
            continue;
        }
        let Verdict::Killable(witness) = judge.verdict(mutant as usize)? else { continue };
        let test = hunt.grow(witness.clone(), &order[at + 1..], budget)?;
        hunt.scorer.add(&test);
        tests.push(test);
        hunt.claimed.drain(..).for_each(|claimed| hunt.settled[claimed as usize] = false);
        if !hunt.is_settled(mutant) {
            hunt.scorer.add(&witness);
            tests.push(witness);
        }
    }
    drop_redundant(job, mutants, tests, first_own, budget)?;
    Ok(hunt.duel.work)
}

fn departures<'a>(
    program: &'a Program,
    patch: &'a Patch,
) -> impl Iterator<Item = (usize, usize)> + 'a {
    let places = patch.changed_cells().filter_map(|cell| program.place(cell)).take(2);
    places.map(|place| (place.machine, place.state))
}

/// The machines whose inputs a mutant changes, and those that it then calls differently. `None` if
/// it changes what no input reaches directly, which any machine may lead to.
fn involved(program: &Program, patch: &Patch) -> Option<Vec<usize>> {
    let mut machines = Vec::new();
    for cell in patch.changed_cells() {
        machines.push(program.ports[program.place(cell)?.input?].machine);
        let callees = |rules: &[Rule]| {
            let mut calls = Vec::new();
            for rule in rules {
                Action::visit(patch.block(program, rule.effect), &mut |action| {
                    if let Action::Call { machine, .. } = action {
                        calls.push((*machine, action));
                    }
                });
            }
            calls
        };
        let [own, other] = [program.cell(cell), patch.cell(program, cell)].map(callees);
        if own != other {
            machines.extend(own.iter().chain(&other).map(|call| call.0));
        }
    }
    Some(machines)
}

/// Tests made late kill many mutants of those made early. Scored in reverse, some kill nothing new.
fn drop_redundant(
    job: &Job,
    mutants: &Mutants,
    tests: &mut Vec<Test>,
    first: usize,
    budget: &Budget,
) -> Result<()> {
    for _ in 0..2 {
        tests[first..].reverse();
        let kills = crate::score::score_tests(
            job.subject,
            mutants,
            tests,
            job.targets.options().oracle,
            true,
            budget,
        )?;
        let mut needed = vec![false; tests.len()];
        (0..first)
            .chain(kills.first_tests.iter().map(|&test| test as usize))
            .for_each(|test| needed[test] = true);
        let mut needed = needed.into_iter();
        tests.retain(|_| needed.next() == Some(true));
    }
    Ok(())
}

impl Hunt<'_> {
    /// Whether the finished tests kill the mutant, or the test being built is expected to.
    fn is_settled(&mut self, mutant: u32) -> bool {
        if !self.settled[mutant as usize] {
            let patch = self.mutants.patch(self.subject, mutant as usize, &mut self.patcher);
            self.settled[mutant as usize] = self.scorer.kills(patch);
        }
        self.settled[mutant as usize]
    }

    fn grow(&mut self, mut test: Test, others: &[u32], budget: &Budget) -> Result<Test> {
        let program = self.subject.program();
        let mut others = others.iter().copied();
        let mut distant: Vec<u32> = Vec::new();
        while test.len() < self.max_length {
            budget.poll()?;
            let mut simulator = self.subject.simulator();
            let _ = simulator.run(&test, &mut ());
            let mut best: Option<Test> = None;
            for (index, machine) in
                program.machines.iter().enumerate().filter(|m| !m.1.states.is_empty())
            {
                let state = (index, simulator.config()[machine.slot] as usize);
                let mut local = self.by_state.remove(&state).unwrap_or_default();
                let mut living = Vec::new();
                while let Some(mutant) = local.pop_if(|_| living.len() < RIVALS) {
                    living.extend(self.attack(mutant, &test, &mut best).then_some(mutant));
                }
                local.extend(living.into_iter().rev());
                self.by_state.insert(state, local);
            }
            if best.as_ref().is_none_or(|best| best.len() > 2) {
                distant.retain(|&mutant| self.attack(mutant, &test, &mut best));
                while let Some(mutant) = (distant.len() < RIVALS).then(|| others.next()).flatten() {
                    distant.extend(self.attack(mutant, &test, &mut best).then_some(mutant));
                }
            }
            let Some(steps) = best else { break };
            test.extend(&steps, 0..steps.len());
        }
        Ok(test)
    }

    /// Looks for steps after the test that kill the mutant and are fewer than the best so far.
    /// Returns whether the mutant is still alive.
    fn attack(&mut self, mutant: u32, test: &Test, best: &mut Option<Test>) -> bool {
        if self.is_settled(mutant) {
            return false;
        }
        let patch = self.mutants.patch(self.subject, mutant as usize, &mut self.patcher);
        self.duel.set_mutant(patch);
        if self.duel.replay(test).0 == Round::Killed {
            self.settled[mutant as usize] = true;
            self.claimed.push(mutant);
            return false;
        }
        let worthwhile = best.as_ref().map_or(self.reset_cost as usize + 4, |best| best.len() - 1);
        let depth = worthwhile.min(self.max_length - test.len()) as u32;
        let limits = Limits { work: self.work, arguments: 48, past_rejoining: true, depth };
        if self.is_spread {
            self.duel.focus = involved(self.subject.program(), patch).unwrap_or_default();
        }
        if let Some(steps) = self.duel.search_onward(patch, limits) {
            *best = Some(steps);
        }
        true
    }
}
