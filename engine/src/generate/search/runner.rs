//! Runs calls on the model, and keeps those that make an executable test.

use fixedbitset::FixedBitSet;
use smallvec::SmallVec;

use super::{Mix, push_call};
use crate::program::{NONE, Program};
use crate::simulate::{Code, Simulator};
use crate::{Observer, Random, Step, Subject, Targets, Test};

/// A time at which a test covers a target.
#[derive(Clone, Copy, Debug)]
pub(super) struct Hit {
    pub target: u32,
    /// How many steps of the test that takes.
    pub steps: u32,
}

/// Which dropped calls stay in a test.
#[derive(Clone, Copy, PartialEq)]
enum Keep {
    None,
    /// Those that cover a target, or change what the criterion or a chart remembers.
    Probed,
    /// A mutant may take any of them.
    All,
}

pub(super) struct Runner<'a> {
    /// The executable test so far.
    pub test: Test,
    pub hits: Vec<Hit>,
    program: &'a Program,
    simulator: Simulator<&'a Code>,
    keep: Keep,
    /// The targets of the first `noted` hits.
    seen: FixedBitSet,
    noted: usize,
    before: Vec<i64>,
}

struct Collector<'a> {
    hits: &'a mut Vec<Hit>,
    steps: u32,
}

impl Observer for Collector<'_> {
    #[inline(always)]
    fn hit(&mut self, target: usize) {
        self.hits.push(Hit { target: target as u32, steps: self.steps });
    }
}

impl<'a> Runner<'a> {
    pub fn new(subject: &Subject, targets: &'a Targets) -> Self {
        let program = &targets.program;
        let keep = match targets.mutants() {
            Some(_) => Keep::All,
            None if program.rules.iter().any(|rule| rule.post == NONE) => Keep::Probed,
            None => Keep::None,
        };
        Self {
            test: Test::new(subject),
            hits: Vec::new(),
            program,
            simulator: targets.simulator(),
            keep,
            seen: FixedBitSet::with_capacity(targets.probed()),
            noted: 0,
            before: Vec::new(),
        }
    }

    #[inline]
    fn start(&mut self) {
        let noted = &self.hits[..std::mem::take(&mut self.noted)];
        noted.iter().for_each(|hit| self.seen.remove(hit.target as usize));
        self.hits.clear();
        let mut collector = Collector { hits: &mut self.hits, steps: 0 };
        self.simulator.start(&mut collector).expect("targets exist only if the model starts");
    }

    /// Makes a call as the test's step number `steps`, and returns whether it is of use there. After
    /// a fault, which gives `None`, the test cannot go on.
    #[inline(always)]
    fn attempt(&mut self, step: Step, steps: usize) -> Option<bool> {
        let hits = self.hits.len();
        if self.keep == Keep::Probed {
            self.before.clear();
            self.before.extend_from_slice(self.simulator.config());
        }
        let mut collector = Collector { hits: &mut self.hits, steps: steps as u32 };
        let stays = match (self.simulator.step(step, &mut collector), self.keep) {
            (Ok(true), _) | (Ok(false), Keep::All) => return Some(true),
            (Ok(false), Keep::Probed) => {
                Some(self.is_any_new_from(hits) || self.before != self.simulator.config())
            }
            (Ok(false), Keep::None) => Some(false),
            (Err(_), _) => None,
        };
        if stays != Some(true) {
            self.hits.truncate(hits);
        }
        stays
    }

    fn is_any_new_from(&mut self, first: usize) -> bool {
        self.seen.extend(self.hits[self.noted..first].iter().map(|hit| hit.target as usize));
        self.noted = first;
        self.hits[first..].iter().any(|hit| !self.seen[hit.target as usize])
    }

    /// Leaves in `test` the calls that stay.
    pub fn run(&mut self, mut calls: Test) {
        self.start();
        let mut kept = 0;
        for at in 0..calls.len() {
            let Some(stays) = self.attempt(calls.step(at), kept + 1) else { break };
            calls.copy_step(at, kept);
            kept += usize::from(stays);
        }
        calls.truncate(kept);
        self.test = calls;
    }

    /// Hands over the test, with its room.
    pub fn take_test(&mut self) -> Test {
        let empty = self.test.emptied();
        std::mem::replace(&mut self.test, empty)
    }

    /// Returns how many calls it tried.
    pub fn walk(&mut self, length: usize, mix: &Mix, random: &mut Random) -> usize {
        self.start();
        let (mut test, mut tried) = (self.test.empty_with_room(length.min(256)), 0);
        let offers = SmallVec::<[_; 8]>::from_iter(self.program.offers());
        while tried < length {
            let config = self.simulator.config();
            let lists =
                offers.iter().map(|(machine, by_state)| &by_state[config[machine.slot] as usize]);
            let offered: usize = lists.clone().map(Vec::len).sum();
            let input = match self.keep {
                Keep::All if offered == 0 || random.below(4) == 0 => {
                    random.below(self.program.ports.len())
                }
                _ if offered == 0 => break,
                _ => nth(lists, random.below(offered)),
            };
            let steps = test.len();
            push_call(&mut test, input, mix, random);
            let stays = self.attempt(test.step(steps), steps + 1);
            test.truncate(steps + usize::from(stays == Some(true)));
            tried += 1;
            if stays.is_none() {
                break;
            }
        }
        self.test = test;
        tried
    }
}

/// An item of some lists in a row. Which list holds it is random, so no branch depends on that.
#[inline]
fn nth<'a>(lists: impl Iterator<Item = &'a Vec<u32>>, mut at: usize) -> usize {
    let mut rest: &[u32] = &[];
    for list in lists {
        rest = std::hint::select_unpredictable(at < list.len(), &list[at.min(list.len())..], rest);
        at = at.wrapping_sub(list.len());
    }
    rest[0] as usize
}
