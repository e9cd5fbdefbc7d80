//! Under `max-length`, a search earns only what its tests cover within the cap. For each target
//! that it meets only later in a test, the shortest such test is kept here.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::runner::{Hit, Runner};
use super::{Case, TargetSet};
use crate::{Budget, Suite, Test};

pub(super) struct Overlong {
    most: usize,
    /// What some test covered within the cap.
    short: TargetSet,
    /// A test, and how many of its steps the target takes.
    shortest: BTreeMap<usize, (Rc<Test>, usize)>,
}

impl Overlong {
    pub fn new(most: usize, targets: usize) -> Self {
        Self { most, short: TargetSet::new(targets), shortest: BTreeMap::new() }
    }

    /// Returns how many of the test's steps count.
    pub fn note(&mut self, test: &Test, hits: &[Hit]) -> usize {
        let mut shared = None;
        for hit in hits {
            match hit.steps as usize {
                steps if steps <= self.most => self.short.0.insert(hit.target as usize),
                steps => self.note_long(hit.target as usize, test, steps, &mut shared),
            }
        }
        test.len().min(self.most)
    }

    pub fn note_short(&mut self, case: &Case) {
        self.short.add(case);
    }

    pub fn note_kills(&mut self, test: &Test, targets: impl Iterator<Item = usize>) {
        let mut shared = None;
        targets.for_each(|target| self.note_long(target, test, test.len(), &mut shared));
    }

    fn note_long(
        &mut self,
        target: usize,
        test: &Test,
        steps: usize,
        shared: &mut Option<Rc<Test>>,
    ) {
        if !self.short.0[target] && self.shortest.get(&target).is_none_or(|old| steps < old.1) {
            let test = shared.get_or_insert_with(|| Rc::new(test.clone()));
            self.shortest.insert(target, (test.clone(), steps));
        }
    }

    /// Adds the tests for those targets to a suite. Returns whether there were any.
    pub fn complete(
        self,
        suite: &mut Suite,
        covered: &mut TargetSet,
        runner: &mut Runner,
        budget: &Budget,
    ) -> bool {
        let mut wanted: Vec<_> = self.shortest.into_iter().filter(|w| !self.short.0[w.0]).collect();
        // The longest tests come first, since they pass other targets on their way.
        wanted.sort_by_key(|&(target, (_, steps))| (std::cmp::Reverse(steps), target));
        let mut added = indexmap::IndexSet::new();
        for (target, (test, steps)) in wanted {
            if !covered.0[target] {
                let test = shorten(test.prefix(steps), target, runner, budget);
                runner.run(test.clone());
                covered.0.extend(runner.hits.iter().map(|hit| hit.target as usize));
                added.insert(test);
            }
        }
        let any = !added.is_empty();
        suite.tests.extend(added);
        any
    }
}

/// Cuts out runs of steps while the probes still report the target.
fn shorten(mut test: Test, target: usize, runner: &mut Runner, budget: &Budget) -> Test {
    const LONGEST_CUT: usize = 16;
    let steps_to = |runner: &Runner| {
        runner.hits.iter().find(|hit| hit.target as usize == target).map(|hit| hit.steps as usize)
    };
    runner.run(test.clone());
    let mut at = if steps_to(runner).is_some() { 0 } else { test.len() };
    while at < test.len() && !budget.is_cancelled() {
        let shorter = (1..=LONGEST_CUT.min(test.len() - at)).find_map(|cut| {
            let mut calls = test.clone();
            calls.remove(at..at + cut);
            runner.run(calls);
            steps_to(runner).map(|steps| runner.test.prefix(steps))
        });
        match shorter {
            Some(shorter) => test = shorter,
            None => at += 1,
        }
    }
    test
}
