//! What the calls from a configuration do. Many paths pass each, so this is worked out once.

use std::hash::BuildHasher;
use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::generate::search::{Mix, push_call};
use crate::program::{FEW, Program, all_arguments};
use crate::simulate::{Code, Simulator};
use crate::{Hits, Random, Subject, Targets, Test};

/// What is remembered is dropped once it has this many moves.
const MOST_KEPT: usize = 200_000;

/// A call that is taken.
pub(super) struct Move {
    /// Numbers the states that it enters and the transitions that it takes.
    pub route: usize,
    /// Of `config`. A collision only loses one of the tests that stand for a path.
    pub hash: u64,
    pub config: Box<[i64]>,
    pub input: usize,
    pub args: smallvec::SmallVec<[i64; 2]>,
}

pub(super) struct Mover<'a> {
    pub routes: IndexSet<Vec<u32>, FxBuildHasher>,
    program: &'a Program,
    simulator: Simulator<&'a Code>,
    mix: Mix<'a>,
    known: FxHashMap<Box<[i64]>, Rc<[Move]>>,
    kept: usize,
}

impl<'a> Mover<'a> {
    pub fn new(subject: &'a Subject, tracker: &'a Targets) -> Self {
        Self {
            routes: IndexSet::default(),
            program: subject.program(),
            simulator: tracker.simulator(),
            mix: Mix::new(subject),
            known: FxHashMap::default(),
            kept: 0,
        }
    }

    /// A test's start, as a move.
    pub fn start(&mut self) -> Move {
        let mut hits = Hits::default();
        self.simulator.start(&mut hits).expect("targets exist only if the model starts");
        self.made(0, &[], &hits)
    }

    pub fn known(&self, config: &[i64]) -> Option<Rc<[Move]>> {
        self.known.get(config).cloned()
    }

    /// The moves from where a test ends, in random order. An op with many arguments gets `draws` calls.
    pub fn find(
        &mut self,
        config: &[i64],
        mut test: Test,
        draws: usize,
        random: &mut Random,
    ) -> Rc<[Move]> {
        let mut calls = test.emptied();
        for input in self.program.offered_in(config) {
            if !all_arguments(input, self.mix.ranges(input), FEW, &mut calls) {
                for _ in 0..draws {
                    push_call(&mut test, input, &self.mix, random);
                    calls.push(test.step(test.len() - 1));
                    test.truncate(test.len() - 1);
                }
            }
        }
        let (mut moves, mut hits) = (Vec::new(), Hits::default());
        for call in calls.steps() {
            hits.0.clear();
            self.simulator.restore(config);
            if self.simulator.step(call, &mut hits) == Ok(true) {
                moves.push(self.made(call.input, call.args, &hits));
            }
        }
        random.shuffle(&mut moves);
        let mut seen = rustc_hash::FxHashSet::default();
        moves.retain(|made| seen.insert((made.route, made.hash)));
        self.kept += moves.len() + 1;
        if self.kept > MOST_KEPT {
            (self.known, self.kept) = Default::default();
        }
        self.known.entry(config.into()).or_insert(moves.into()).clone()
    }

    fn made(&mut self, input: usize, args: &[i64], hits: &Hits) -> Move {
        let known = self.routes.get_index_of(&hits.0);
        let route = known.unwrap_or_else(|| self.routes.insert_full(hits.0.clone()).0);
        let config = self.simulator.config();
        Move {
            route,
            hash: FxBuildHasher.hash_one(config),
            config: config.into(),
            input,
            args: args.into(),
        }
    }
}
