//! What the searches share: evaluating tests, counting the budget, and keeping the best suite.

mod arguments;
mod case;
mod goal;
mod graph;
mod overlong;
mod pareto;
mod runner;
mod variation;

use std::cmp::Reverse;
use std::rc::Rc;

pub(crate) use arguments::Mix;
pub(super) use case::{Case, TargetSet, Union};
pub(super) use goal::{Approach, Goal, Guide};
pub(super) use graph::Graph;
use overlong::Overlong;
pub(super) use pareto::{best_first, reorder};
use runner::Runner;
pub(super) use variation::{Variation, cross};

use super::{Found, Improvement, Job, OtherSuite, StopReason};
use crate::score::kills_by_test;
use crate::{Budget, Error, Feasibility, Random, Result, Step, Suite, Test};

/// Why a search ends. A search loops until `?` passes one of these up.
pub(super) enum Halt {
    Stop(StopReason),
    Failed(Error),
}

pub(super) type Flow<T = ()> = std::result::Result<T, Halt>;

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        match error {
            Error::Cancelled => Self::Stop(StopReason::Interrupted),
            _ => Self::Failed(error),
        }
    }
}

/// A suite's standing: more coverage wins, and then less cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Standing {
    pub covered: usize,
    pub cost: u64,
}

impl Standing {
    /// The better has the smaller key.
    pub fn key(self) -> (Reverse<usize>, u64) {
        (Reverse(self.covered), self.cost)
    }
}

pub(super) struct Search<'a> {
    pub job: Job<'a>,
    pub budget: &'a Budget,
    pub generation: u64,
    pub best: Vec<Rc<Case>>,
    pub standing: Standing,
    pub others: Vec<OtherSuite>,
    /// The mutants that new tests are run on.
    pub quarry: Vec<u32>,
    runner: Runner<'a>,
    overlong: Option<Overlong>,
    /// The cases that still have to meet the mutants.
    unscored: Vec<Rc<Case>>,
    union: Union,
    /// The generation in which coverage became full.
    full_since: Option<u64>,
    reset_cost: u64,
    spent: u64,
    allowed: u64,
    convergence: Vec<Improvement>,
}

impl<'a> Search<'a> {
    /// Runs a search until it halts, and returns its best suite.
    pub fn run(
        job: &Job<'a>,
        budget: &'a Budget,
        search: impl FnOnce(&mut Self) -> Flow<StopReason>,
    ) -> Result<Found> {
        let Job { subject, targets, proofs, generator, .. } = *job;
        let mutants = (targets.probed()..targets.len())
            .filter(|&target| proofs.status(target) != Feasibility::Infeasible);
        let mut this = Self {
            job: *job,
            budget,
            generation: 0,
            best: Vec::new(),
            standing: Standing::default(),
            quarry: mutants.map(|target| (target - targets.probed()) as u32).collect(),
            runner: Runner::new(subject, targets),
            overlong: generator.max_length().map(|most| Overlong::new(most, targets.len())),
            unscored: Vec::new(),
            union: Union::new(targets.len()),
            others: Vec::new(),
            full_since: None,
            reset_cost: generator.reset_cost(),
            spent: 0,
            allowed: generator.get("budget").map_or(u64::MAX, |_| generator.count("budget")),
            convergence: Vec::new(),
        };
        let searched = this.begin().and_then(|()| search(&mut this));
        match searched {
            Ok(reason) | Err(Halt::Stop(reason)) => this.finish(reason),
            Err(Halt::Failed(error)) => Err(error),
        }
    }

    /// The suite to continue from is the first best one, whatever the budget.
    fn begin(&mut self) -> Flow {
        let idle = self.job.subject.inputs().is_empty() || self.job.proofs.reachable() == 0;
        let only_start = [Test::new(self.job.subject)];
        let tests = match self.job.start {
            Some(suite) => &suite.tests[..],
            None if idle => &only_start,
            None => &[],
        };
        let cases: Vec<_> = tests.iter().map(|test| self.evaluate(test.clone())).collect();
        self.score_within(&Budget::unlimited())?;
        self.offer(&cases);
        match (idle, self.is_full()) {
            (true, true) => Err(Halt::Stop(StopReason::Covered)),
            (true, false) => Err(Halt::Stop(StopReason::Exhausted)),
            _ => Ok(()),
        }
    }

    fn finish(mut self, stop_reason: StopReason) -> Result<Found> {
        let best = std::mem::take(&mut self.best);
        let mut suite = self.suite(&best);
        if let Some(overlong) = self.overlong.take() {
            let mut covered = self.union(&best);
            if overlong.complete(&mut suite, &mut covered, &mut self.runner, self.budget) {
                let covered =
                    self.job.targets.measure(self.job.subject, &suite, &Budget::unlimited());
                let cost = suite.cost(self.reset_cost);
                self.improve(Standing { covered: covered?.covered.count_ones(..), cost });
            }
        }
        Ok(Found {
            suite,
            stop_reason,
            generations: self.job.generator.get("generations").map(|_| self.generation),
            simulated_steps: self.spent,
            convergence: self.convergence,
            others: self.others,
            ..Found::default()
        })
    }

    pub fn is_full(&self) -> bool {
        self.standing.covered >= self.job.proofs.reachable()
    }

    /// Whether coverage has been full for `polish` generations.
    pub fn is_polished(&self) -> bool {
        self.full_since
            .is_some_and(|since| self.generation - since >= self.job.generator.count("polish"))
    }

    /// Tests then count in full, whatever `max-length`.
    pub fn lift_cap(&mut self) {
        self.overlong = None;
    }

    pub fn budget_left(&self) -> usize {
        (self.allowed - self.spent).try_into().unwrap_or(usize::MAX)
    }

    /// Pays for evaluating this many calls, or halts. Nothing is free, so that every search ends.
    #[inline]
    pub fn charge(&mut self, calls: usize) -> Flow {
        self.budget.poll()?;
        if calls.max(1) > self.budget_left() {
            return Err(Halt::Stop(StopReason::Budget));
        }
        self.spent += calls.max(1) as u64;
        Ok(())
    }

    /// Starts the next generation, unless that was the last.
    pub fn next_generation(&mut self) -> Flow {
        if self.generation >= self.job.generator.count("generations") {
            return Err(Halt::Stop(StopReason::Generations));
        }
        self.generation += 1;
        Ok(())
    }

    /// Runs calls on the model. The mutants that they kill are known after [`Search::score`].
    pub fn evaluate(&mut self, calls: Test) -> Rc<Case> {
        self.runner.run(calls);
        self.case()
    }

    /// Whether calls cover a probed target. It is [`Search::evaluate`] without keeping the case.
    pub fn covers(&mut self, calls: &Test, target: usize) -> bool {
        let mut copy = self.runner.take_test();
        copy.truncate(0);
        copy.extend(calls, 0..calls.len());
        self.runner.run(copy);
        let Runner { test, hits, .. } = &self.runner;
        let steps = self.overlong.as_mut().map_or(test.len(), |long| long.note(test, hits));
        hits.iter().any(|hit| hit.target as usize == target && hit.steps as usize <= steps)
    }

    /// Tries up to `length` calls that the model offers, and pays for them.
    pub fn walk(&mut self, length: usize, mix: &Mix, random: &mut Random) -> Flow<Rc<Case>> {
        let tried = self.runner.walk(length.min(self.budget_left()), mix, random);
        self.charge(tried)?;
        Ok(self.case())
    }

    fn case(&mut self) -> Rc<Case> {
        let Runner { test, hits, .. } = &self.runner;
        let steps = self.overlong.as_mut().map_or(test.len(), |long| long.note(test, hits));
        let within = hits.iter().take_while(|hit| hit.steps as usize <= steps);
        let hits = self.union.pack(within.map(|hit| hit.target as usize));
        let case = Rc::new(Case::new(self.runner.take_test(), steps, hits));
        if !self.quarry.is_empty() {
            self.unscored.push(case.clone());
        }
        case
    }

    /// Runs the new cases on the mutants, together, so that each mutant is compiled once.
    pub fn score(&mut self) -> Flow {
        Ok(self.score_within(self.budget)?)
    }

    fn score_within(&mut self, budget: &Budget) -> Result<()> {
        const BATCH: usize = 512;
        let Job { subject, targets, .. } = self.job;
        let Some(mutants) = targets.mutants() else { return Ok(()) };
        let kills = |tests: &[Test]| {
            kills_by_test(subject, mutants, &self.quarry, tests, targets.options().oracle, budget)
        };
        let numbered =
            |mutants: Vec<u32>| mutants.into_iter().map(|m| targets.probed() + m as usize);
        for batch in std::mem::take(&mut self.unscored).chunks(BATCH) {
            let capped = batch.iter().map(|case| case.test.prefix(case.steps));
            for (case, killed) in batch.iter().zip(kills(&capped.collect::<Vec<_>>())?) {
                case.set_kills(self.union.pack(numbered(killed)));
            }
            let Some(overlong) = &mut self.overlong else { continue };
            batch.iter().for_each(|case| overlong.note_short(case));
            let long = batch.iter().filter(|case| case.test.len() > case.steps);
            let long: Vec<Test> = long.map(|case| case.test.clone()).collect();
            for (test, killed) in long.iter().zip(kills(&long)?) {
                overlong.note_kills(test, numbered(killed));
            }
        }
        Ok(())
    }

    #[inline]
    pub fn measure(&mut self, suite: &[Rc<Case>]) -> Standing {
        let (mut steps, mut tests) = (0, 0);
        let covered = self.union.count(suite, |case| {
            steps += case.steps as u64;
            tests += u64::from(!case.is_idle());
        });
        Standing { covered, cost: steps + self.reset_cost * tests.max(u64::from(covered > 0)) }
    }

    /// The targets that a suite covers.
    pub fn union(&self, suite: &[Rc<Case>]) -> TargetSet {
        let mut covered = TargetSet::new(self.job.targets.len());
        suite.iter().for_each(|case| covered.add(case));
        covered
    }

    /// The targets that are neither covered nor proved infeasible.
    pub fn missing(&self, covered: &TargetSet) -> Vec<usize> {
        let possible = |&target: &usize| self.job.proofs.status(target) != Feasibility::Infeasible;
        covered.0.zeroes().filter(possible).collect()
    }

    /// Keeps the suite if it is the best so far.
    pub fn offer(&mut self, suite: &[Rc<Case>]) {
        let standing = self.measure(suite);
        if standing.key() < self.standing.key() {
            self.best = suite.to_vec();
            self.improve(standing);
        }
    }

    /// Adds a test to the best suite, where it covers `gain` more targets.
    pub fn extend(&mut self, case: Rc<Case>, gain: usize) {
        let Standing { covered, mut cost } = self.standing;
        if let [only] = &self.best[..]
            && only.is_idle()
        {
            (self.best, cost) = (Vec::new(), 0);
        }
        cost += case.steps as u64 + self.reset_cost;
        self.best.push(case);
        self.improve(Standing { covered: covered + gain, cost });
    }

    fn improve(&mut self, standing: Standing) {
        self.standing = standing;
        self.full_since = self.full_since.or(self.is_full().then_some(self.generation));
        let Standing { covered, cost } = standing;
        let (generation, simulated_steps) = (self.generation, self.spent);
        self.convergence.push(Improvement { generation, simulated_steps, covered, cost });
    }

    /// An idle test stays only if it is the only one.
    pub fn suite(&self, cases: &[Rc<Case>]) -> Suite {
        let busy = cases.iter().filter(|case| !case.is_idle());
        let mut tests: Vec<Test> = busy.map(|case| case.test.prefix(case.steps)).collect();
        if tests.is_empty() && !cases.is_empty() {
            tests.push(Test::new(self.job.subject));
        }
        Suite::new(tests)
    }
}

/// Appends a call with arguments from the mix.
#[inline]
pub(super) fn push_call(test: &mut Test, input: usize, mix: &Mix, random: &mut Random) {
    test.push(Step { input, args: &[] });
    mix.fill(test, test.len() - 1, random);
}
