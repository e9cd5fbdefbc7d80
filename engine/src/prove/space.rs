//! Explores concrete configurations on the simulator. Every path in it is a real test, and if it
//! closes with every argument accounted for, what it has not reached is proved unreachable.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::graph::{Consults, Graph, Interner, ROOT, Tree};
use super::moves;
use super::system::System;
use crate::program::{Program, Role};
use crate::simulate::{Code, Simulator, same};
use crate::{Budget, Observer, Result, Step, Test};

pub(crate) type Config = smallvec::SmallVec<[i64; 24]>;

#[derive(Clone, Debug)]
pub(crate) struct Space {
    pub graph: Graph,
    /// An edge's label is its step's position here. The start's is a placeholder.
    pub steps: Test,
    /// Numbers the steps, so that edges share them and they stay in the processor's cache.
    labels: Interner,
    pub work: u64,
    pub(super) consults: Option<Consults>,
    /// Node `n` has configuration `n - 1`, of which only the `live` slots are kept. The others are 0.
    configs: Interner,
    live: Vec<usize>,
    relevant: Vec<bool>,
    /// How many combinations of arguments are enumerated on one path.
    most_arguments: u128,
    exhaustive: bool,
    expanded: Vec<bool>,
    unexpanded: usize,
    /// All nodes, and those in which a slot has a new value. Taking turns between the two reaches
    /// the end of a long counter as well as the corners of a wide product.
    queues: [VecDeque<u32>; 2],
    seen_values: FxHashSet<(usize, i64, i64)>,
}

/// Extends a space, on the simulator of its program.
pub(crate) struct Explorer<'a> {
    pub space: Space,
    program: &'a Program,
    simulator: Simulator<&'a Code>,
    seen: Seen,
    key: Vec<i64>,
    inputs: Vec<usize>,
    moves: Test,
    step_work: u64,
}

#[derive(Default)]
struct Seen {
    hits: Vec<u32>,
    cells: Vec<usize>,
}

impl Observer for Seen {
    fn hit(&mut self, target: usize) {
        self.hits.push(target as u32);
    }

    fn consult(&mut self, cell: usize) {
        self.cells.push(cell);
    }
}

impl Space {
    pub fn new(
        program: &Program,
        targets: usize,
        relevant: Vec<bool>,
        most_arguments: u128,
    ) -> Self {
        let is_live = |slot: &usize| relevant[*slot] && program.slots[*slot].range != (0, 0);
        let live = Vec::from_iter((0..program.slots.len()).filter(is_live));
        Self {
            graph: Graph::new(targets),
            steps: Test::with_arity(program.arity),
            labels: Interner::new(1 + program.arity),
            work: 0,
            consults: None,
            configs: Interner::new(live.len()),
            live,
            relevant,
            most_arguments,
            exhaustive: true,
            expanded: vec![false],
            unexpanded: 1,
            queues: [VecDeque::from([ROOT]), VecDeque::new()],
            seen_values: FxHashSet::default(),
        }
    }

    /// One for the same program and targets, with nothing explored.
    pub fn emptied(&self, program: &Program) -> Self {
        Self::new(program, self.graph.reached.len(), self.relevant.clone(), self.most_arguments)
    }

    #[inline]
    pub fn config(&self, node: u32) -> Config {
        let mut config = Config::from_elem(0, self.relevant.len());
        self.live
            .iter()
            .zip(self.configs.get(node - 1))
            .for_each(|(&at, &value)| config[at] = value);
        config
    }

    /// The node that agrees with a configuration on all the slots that it tells apart.
    pub fn find(&self, config: &[i64]) -> Option<u32> {
        let key: Config = self.live.iter().map(|&slot| config[slot]).collect();
        self.configs.find(&key).map(|index| index + 1)
    }

    pub fn tells_apart(&self, slot: usize) -> bool {
        self.live.contains(&slot)
    }

    pub fn nodes(&self) -> usize {
        self.configs.len()
    }

    /// Whether the arguments tried so far stand for all others.
    pub fn is_exhaustive(&self) -> bool {
        self.exhaustive
    }

    /// Whether it holds every reachable configuration and step.
    pub fn is_complete(&self) -> bool {
        self.exhaustive && self.unexpanded == 0
    }

    /// Whether it lacks configurations only because they are too many.
    pub fn is_sample(&self) -> bool {
        self.exhaustive && self.unexpanded > 0
    }

    /// The test that follows edges from the root, of which the first is the start.
    pub fn test(&self, labels: &[u32]) -> Test {
        let mut test = self.steps.emptied();
        labels.iter().skip(1).for_each(|&label| test.push(self.steps.step(label as usize)));
        test
    }

    pub fn test_to(&self, tree: &Tree, node: u32) -> Test {
        self.test(&tree.labels_to(node))
    }

    /// The shortest test that ends with an edge, given by its node and label.
    pub fn test_through(&self, tree: &Tree, (node, label): (u32, u32)) -> Test {
        self.test(&[tree.labels_to(node), vec![label]].concat())
    }
}

impl<'a> Explorer<'a> {
    pub fn new(space: Space, program: &'a Program, simulator: Simulator<&'a Code>) -> Self {
        let (moves, seen) = (space.steps.emptied(), Seen::default());
        let (key, inputs, step_work) = (Vec::new(), Vec::new(), program.step_work());
        Self { space, program, simulator, seen, key, inputs, moves, step_work }
    }

    /// Explores until nothing is left, or `enough` says so.
    pub fn explore(
        &mut self,
        budget: &Budget,
        mut enough: impl FnMut(&Space) -> bool,
    ) -> Result<()> {
        for turn in 0.. {
            let space = &mut self.space;
            if space.unexpanded == 0 || turn > 0 && enough(space) {
                break;
            }
            budget.poll()?;
            budget.afford(space.nodes() * (8 * space.live.len() + 300) + space.steps.len() * 48)?;
            let novel = (turn % 2 == 1).then(|| space.queues[1].pop_front()).flatten();
            if let Some(node) = novel.or_else(|| space.queues[0].pop_front()) {
                self.expand(node);
            }
        }
        Ok(())
    }

    /// Adds the edges out of a node, if that has not been done.
    pub fn expand(&mut self, node: u32) {
        if std::mem::replace(&mut self.space.expanded[node as usize], true) {
            return;
        }
        self.space.unexpanded -= 1;
        if node == ROOT {
            self.take(ROOT, &[], None, 0);
            return;
        }
        let mut inputs = std::mem::take(&mut self.inputs);
        let mut moves = std::mem::replace(&mut self.moves, self.space.steps.emptied());
        inputs.clear();
        let config = &self.space.config(node)[..];
        inputs.extend(self.program.offered_in(config));
        for &input in &inputs {
            let Space { relevant, most_arguments, work, exhaustive, .. } = &mut self.space;
            let system = System::alone(self.program, relevant);
            *exhaustive &= moves::choose(&system, config, input, *most_arguments, &mut moves, work);
            let since = self.space.graph.out[node as usize].len();
            moves.steps().for_each(|step| _ = self.take(node, config, Some(step), since));
        }
        (self.inputs, self.moves) = (inputs, moves);
    }

    /// Replays a test into the space, up to any fault.
    pub fn follow(&mut self, test: &Test) {
        let started = self.take(ROOT, &[], None, 0);
        let take = |node, step| self.take(node, &self.space.config(node), Some(step), 0);
        started.and_then(|started| test.steps().try_fold(started, take));
    }

    /// The node that agrees with a configuration, which is added if it is new, with no way to it.
    pub fn locate(&mut self, config: &[i64]) -> u32 {
        self.space.node_of(self.program, config, &mut self.key)
    }

    /// Simulates a step, or the start, and records its edge. `None` is a fault.
    #[inline]
    fn take(&mut self, from: u32, config: &[i64], step: Option<Step>, since: usize) -> Option<u32> {
        let Self { space, simulator, seen, program, key, step_work, .. } = self;
        space.work += *step_work;
        seen.hits.clear();
        seen.cells.clear();
        let outcome = match step {
            None => simulator.start(seen),
            Some(step) => {
                simulator.restore(config);
                simulator.step(step, seen).map(drop)
            }
        };
        if outcome.is_err() {
            space.work += seen.cells.len() as u64;
            space.graph.hit_in_faults.extend(seen.hits.iter().map(|&target| target as usize));
            return None;
        }
        let to = match step.is_some() && same(simulator.config(), config) {
            true => from,
            false => space.node_of(program, simulator.config(), key),
        };
        if let Some(consults) = &mut space.consults {
            consults.note_step(from, step.map(|step| step.input), &seen.cells);
        }
        let Space { graph, steps, labels, .. } = space;
        let label = || {
            let step = step.unwrap_or(Step { input: 0, args: &[] });
            key.clear();
            key.extend([step.input as i64].iter().chain(step.args));
            key.resize(1 + program.arity, 0);
            let (label, is_new) = labels.intern(key);
            if is_new {
                steps.push(step);
            }
            label
        };
        graph.link(from, to, label, &mut seen.hits, since);
        Some(to)
    }
}

impl Space {
    #[inline]
    fn node_of(&mut self, program: &Program, config: &[i64], key: &mut Vec<i64>) -> u32 {
        key.clear();
        key.extend(self.live.iter().map(|&slot| config[slot]));
        let (index, new) = self.configs.intern(key);
        if new {
            self.admit(program, index + 1, config);
        }
        index + 1
    }

    fn admit(&mut self, program: &Program, node: u32, config: &[i64]) {
        self.graph.add_node();
        self.expanded.push(false);
        self.unexpanded += 1;
        self.queues[0].push_back(node);
        let mut novel = false;
        for &slot in &self.live {
            let state = match program.slots[slot].role {
                Role::Variable(machine, _) => config[program.machines[machine].slot],
                _ => 0,
            };
            novel |= self.seen_values.insert((slot, config[slot], state));
        }
        if novel {
            self.queues[1].push_back(node);
        }
        if let Some(consults) = &mut self.consults {
            consults.note_node(program, node, |slot| (config[slot], config[slot]));
        }
    }
}
