//! Repairs an obsolete test with the fewest edits: other arguments, added steps, removed steps.
//!
//! It is a shortest-path search over pairs of a configuration and a place in the old test. When
//! the search outgrows its limit, it settles for the furthest place so far and goes on from there.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashSet;

use super::compare::Carried;
use crate::generate::Mix;
use crate::{Budget, Code, Random, Result, Simulator, Step, Subject, Test};

const CHANGE: u32 = 2;
const INSERT: u32 = 3;
const REMOVE: u32 = 4;
/// How many arguments are drawn for a call, and how many of those that work are followed.
const DRAWS: usize = 48;
const FOLLOWED: usize = 4;
/// The most calls that one search tries.
const WORK: usize = 200_000;

pub(super) struct Repairer<'a> {
    simulator: Simulator<&'a Code>,
    mix: Mix<'a>,
    random: Random,
}

struct Node {
    config: Box<[i64]>,
    /// How many of the old steps are dealt with.
    place: usize,
    parent: usize,
    /// The input and the arguments of the step that leads here, unless one was removed.
    call: Option<(usize, Box<[i64]>)>,
}

impl<'a> Repairer<'a> {
    pub fn new(subject: &'a Subject, seed: u64) -> Self {
        Self { simulator: subject.simulator(), mix: Mix::new(subject), random: Random::new(seed) }
    }

    /// A test that runs, and how many of the old steps it still has. If adding steps takes it past
    /// `most`, none is added.
    pub fn repair(&mut self, old: &Carried, most: usize, budget: &Budget) -> Result<(Test, usize)> {
        let repaired = self.edit(old, true, budget)?;
        if repaired.0.len() <= most { Ok(repaired) } else { self.edit(old, false, budget) }
    }

    fn edit(&mut self, old: &Carried, may_add: bool, budget: &Budget) -> Result<(Test, usize)> {
        _ = self.simulator.start(&mut ());
        let (mut config, mut place) = (Box::from(self.simulator.config()), 0);
        let (mut test, mut surviving) = (old.test.emptied(), 0);
        while place < old.test.len() {
            budget.poll()?;
            let (nodes, end) = self.search(old, may_add, config, place);
            let back = std::iter::successors(Some(end), |&at| Some(nodes[at].parent));
            let path: Vec<usize> = back.take_while(|&at| at != 0).collect();
            for node in path.into_iter().rev().map(|at| &nodes[at]) {
                if let Some((input, args)) = &node.call {
                    test.push(Step { input: *input, args });
                    surviving += usize::from(node.place > nodes[node.parent].place);
                }
            }
            (config, place) = (nodes[end].config.clone(), nodes[end].place);
        }
        Ok((test, surviving))
    }

    /// The nodes found, and the one to go on from, which is past `place`.
    fn search(
        &mut self,
        old: &Carried,
        may_add: bool,
        config: Box<[i64]>,
        place: usize,
    ) -> (Vec<Node>, usize) {
        let mut nodes = vec![Node { config, place, parent: 0, call: None }];
        let mut open = BinaryHeap::from([(Reverse(0), place, Reverse(0))]);
        let (mut seen, mut best, mut work) = (FxHashSet::default(), 0, 0);
        // Arguments are drawn as for a last step of the old test, which may echo its values.
        let (mut scratch, last) = (old.test.clone(), old.test.len());
        while let Some((Reverse(cost), place, Reverse(parent))) = open.pop() {
            if !seen.insert((place, nodes[parent].config.clone())) {
                continue;
            }
            if place > nodes[best].place {
                best = parent;
            }
            if place == last || (work > WORK && best != 0) {
                break;
            }
            let from = nodes[parent].config.clone();
            let mut add = |config: &[i64], place, extra, step: Option<Step>| {
                let (cost, call) = (cost + extra, step.map(|step| (step.input, step.args.into())));
                open.push((Reverse(cost), place, Reverse(nodes.len())));
                nodes.push(Node { config: config.into(), place, parent, call });
            };
            let step = old.test.step(place);
            self.simulator.restore(&from);
            if self.simulator.step(step, &mut ()).is_ok_and(|taken| taken || old.was_dropped[place])
            {
                add(self.simulator.config(), place + 1, 0, Some(step));
            }
            add(&from, place + 1, REMOVE, None);
            for input in (0..self.mix.inputs()).filter(|&input| may_add || input == step.input) {
                let draws = if self.mix.ranges(input).is_empty() { 1 } else { DRAWS };
                let mut reached: Vec<Box<[i64]>> = Vec::new();
                scratch.truncate(last);
                scratch.push(Step { input, args: &[] });
                for _ in 0..draws {
                    work += 1;
                    self.mix.fill(&mut scratch, last, &mut self.random);
                    self.simulator.restore(&from);
                    let is_taken = self.simulator.step(scratch.step(last), &mut ()) == Ok(true);
                    let config = self.simulator.config();
                    if !is_taken || reached.iter().any(|known| **known == *config) {
                        continue;
                    }
                    if may_add {
                        add(config, place, INSERT, Some(scratch.step(last)));
                    }
                    if input == step.input {
                        add(config, place + 1, CHANGE, Some(scratch.step(last)));
                    }
                    reached.push(config.into());
                    if reached.len() == FOLLOWED {
                        break;
                    }
                }
            }
        }
        (nodes, best)
    }
}
