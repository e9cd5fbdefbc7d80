//! A suite for a program that is divided into parts: always carry out the nearest plan of any part.

use fixedbitset::FixedBitSet;

use super::lookahead::Lookahead;
use crate::generate::Job;
use crate::prove::{Explorer, Helm, Parts, Space, View, Walker};
use crate::simulate::{Code, Simulator};
use crate::{Budget, Hits, Random, Result, Test};

/// About how many real steps it takes to have a message sent: by any transition, and by a certain one.
const MESSAGE: [u32; 2] = [3, 7];
const QUEUES: usize = 8;
/// How many edges all searches may look at for each target and unit of effort, and each search after that.
const EDGES: (usize, usize) = (1_000, 4_000);
/// The most work of looking ahead, for each target and unit of effort.
const LOOKING: u64 = 200;
/// How much new exploring all searches may do for each target, and one search.
const NEW_WORK: (u64, u64) = (500, 1_000);
/// The work of straying, for each unit of effort: in all for each target, and at one time.
const STRAYING: (u64, u64) = (200, 2_000);
/// After so many plans in a row that could not be carried out, a test ends.
const FAILURES: usize = 3;

/// The way to a target in one view.
struct Plan {
    view: usize,
    cost: u32,
    steps: Test,
    target: u32,
}

/// Searches one view.
struct Scout<'a> {
    view: &'a View,
    explorer: Explorer<'a>,
    /// How many wanted targets it can hit.
    left: usize,
    /// A node, and a cost below which no wanted target lies from there.
    clear: (u32, u32),
    /// For each node: the search that reached it, its cost, and the node and label before it.
    reached: Vec<(u32, u32, u32, u32)>,
    searches: u32,
}

pub(super) struct Rover<'a> {
    parts: &'a Parts,
    scouts: Vec<Scout<'a>>,
    helm: Helm<'a>,
    simulator: Simulator<&'a Code>,
    wanted: FixedBitSet,
    edges_left: usize,
    new_work_left: u64,
    random: Random,
}

impl<'a> Rover<'a> {
    pub fn new(job: &Job<'a>, parts: &'a Parts, wanted: FixedBitSet) -> Self {
        let scout = |view: &'a View| Scout {
            view,
            explorer: Explorer::new(
                view.reach.space.clone(),
                &view.program,
                Simulator::new(&view.code),
            ),
            left: view.own.intersection_count(&wanted),
            clear: (0, 0),
            reached: Vec::new(),
            searches: 0,
        };
        let views = parts.views.iter().filter(|view| !view.own.is_disjoint(&wanted));
        Self {
            parts,
            scouts: views.map(scout).collect(),
            helm: parts.helm(),
            simulator: job.targets.simulator(),
            edges_left: EDGES.0 * job.generator.count("effort") as usize * wanted.count_ones(..),
            new_work_left: NEW_WORK.0 * wanted.count_ones(..) as u64,
            wanted,
            random: Random::new(job.seed),
        }
    }

    /// Each test begins as a witness in `space`. Returns the tests, and the work done.
    pub fn run(mut self, job: &Job, space: &Space, budget: &Budget) -> Result<(Vec<Test>, u64)> {
        let max_length = job.generator.max_length().unwrap_or(usize::MAX);
        let tree = space.graph.tree();
        let nearest = space.graph.nearest_hits(&tree);
        let witnesses = self.wanted.ones().filter_map(|target| Some((target, nearest[target]?)));
        let mut witnesses = Vec::from_iter(witnesses);
        self.random.shuffle(&mut witnesses);
        witnesses.sort_by_key(|&(_, (node, _))| tree.depth(node));
        let (mut tests, mut failures) = (Vec::<Test>::new(), 0);
        let (effort, may_drop) = (job.generator.count("effort"), job.targets.wants_dropped_steps());
        let mut ahead =
            Lookahead::new(&job.targets.program, job.targets.simulator(), effort as usize);
        let allowed = effort * LOOKING * witnesses.len() as u64;
        // Where a view is a mere sample, most ways are not in it, and random walks find them.
        let mut walker = Walker::new(&job.targets.program, job.targets.simulator(), job.seed);
        let is_sampled = self.scouts.iter().any(|scout| scout.view.reach.space.is_sample());
        let may_stray = u64::from(is_sampled) * effort * STRAYING.0 * witnesses.len() as u64;
        for (target, hit) in witnesses {
            while self.wanted[target] {
                budget.poll()?;
                let afresh = tree.depth(hit.0) as u64 + job.generator.reset_cost();
                let room = tests.last().map_or(0, |test| max_length.saturating_sub(test.len()));
                let (worthwhile, config) = (room.min(afresh as usize), self.simulator.config());
                let found = match tests.last() {
                    Some(_) if ahead.work < allowed => {
                        Some(ahead.steps(config, &self.wanted, room, &mut self.random))
                    }
                    _ => None,
                };
                let found = found.filter(|steps| !steps.is_empty()).or_else(|| {
                    let may = worthwhile > 0 && walker.work < may_stray;
                    let steps =
                        may.then(|| walker.stray(config, &self.wanted, effort * STRAYING.1))?;
                    steps.filter(|steps| steps.len() <= worthwhile)
                });
                if let Some(steps) = found.filter(|steps| self.take(steps, may_drop)) {
                    tests.last_mut().expect("a test was begun").extend(&steps, 0..steps.len());
                    continue;
                }
                let plan = (failures < FAILURES).then(|| self.plan(worthwhile as u32));
                let Some(plan) = plan.flatten() else {
                    let witness = space.test_through(&tree, hit);
                    self.simulator.start(&mut ()).expect("targets exist only if the model starts");
                    self.take(&witness, true);
                    tests.push(witness);
                    failures = 0;
                    continue;
                };
                let (unit, steps) =
                    (self.scouts[plan.view].view.unit, Vec::from_iter(plan.steps.steps()));
                let steps =
                    self.helm.carry_out(unit, self.simulator.config(), &steps, Some(plan.target));
                match steps.filter(|steps| steps.len() <= room && self.take(steps, may_drop)) {
                    Some(steps) => {
                        tests.last_mut().expect("a test was begun").extend(&steps, 0..steps.len());
                        failures = 0;
                    }
                    None => failures += 1,
                }
            }
        }
        Ok((tests, ahead.work + walker.work + self.helm.work()))
    }

    /// Makes steps that do not fault, unless they hit nothing that is wanted or one is dropped in vain.
    fn take(&mut self, steps: &Test, may_drop: bool) -> bool {
        let (before, mut hits) = (self.simulator.config().to_vec(), Hits::default());
        let mut outcomes = steps.steps().map(|step| self.simulator.step(step, &mut hits));
        if !outcomes.all(|outcome| outcome == Ok(true) || may_drop) {
            hits.0.clear();
        }
        let mut gained = false;
        for target in hits.0.into_iter().map(|target| target as usize) {
            if self.wanted[target] {
                self.wanted.remove(target);
                self.scouts
                    .iter_mut()
                    .for_each(|scout| scout.left -= usize::from(scout.view.own[target]));
                gained = true;
            }
        }
        if !gained {
            self.simulator.restore(&before);
        }
        gained
    }

    /// The cheapest plan of any view, if it costs at most `most`.
    fn plan(&mut self, most: u32) -> Option<Plan> {
        let first = self.random.below(self.scouts.len());
        // The reach grows by half, so that no view searches far while another has a target near.
        let mut reach = 1;
        loop {
            let (mut best, mut limit) = (None, most.min(reach));
            for view in (first..self.scouts.len()).chain(0..first) {
                if self.scouts[view].left > 0 && limit > 0 {
                    best = self.search(view, limit).or(best);
                    limit = best.as_ref().map_or(limit, |plan: &Plan| plan.cost - 1);
                }
            }
            if best.is_some() || reach >= most {
                return best;
            }
            reach += reach.div_ceil(2);
        }
    }

    fn search(&mut self, view: usize, limit: u32) -> Option<Plan> {
        let Self { parts, wanted, edges_left, new_work_left, random, simulator, .. } = self;
        let message = MESSAGE[usize::from(!self.scouts[view].view.program.carried.is_empty())];
        let Scout { explorer, clear, reached, searches, .. } = &mut self.scouts[view];
        let from = explorer.locate(simulator.config());
        if clear.0 == from && clear.1 > limit {
            return None;
        }
        *searches += 1;
        *edges_left = EDGES.1.max(*edges_left);
        let work = explorer.space.work + NEW_WORK.1.min(*new_work_left);
        // The nodes of the next costs, round and round.
        let mut queues = [const { Vec::new() }; QUEUES];
        let (mut cost, mut queued) = (0_u32, 1);
        queues[0].push(from);
        let mut best: Option<(u32, u32, u32, u32)> = None;
        reached.resize(explorer.space.graph.out.len(), Default::default());
        reached[from as usize] = (*searches, 0, from, 0);
        while queued > 0 && *edges_left > 0 && best.is_none_or(|best| best.0 > cost + 1) {
            let Some(node) = queues[cost as usize % QUEUES].pop() else {
                cost += 1;
                continue;
            };
            queued -= 1;
            if reached[node as usize].1 < cost {
                continue;
            }
            if explorer.space.work < work {
                let before = explorer.space.work;
                explorer.expand(node);
                *new_work_left = new_work_left.saturating_sub(explorer.space.work - before);
                reached.resize(explorer.space.graph.out.len(), Default::default());
            }
            let Space { graph, steps, .. } = &explorer.space;
            let edges = &graph.out[node as usize];
            *edges_left = edges_left.saturating_sub(edges.len());
            let (early, late) = edges.split_at(random.below(edges.len() + 1));
            for edge in late.iter().chain(early) {
                let is_message = parts.is_message(steps.step(edge.label as usize).input);
                let cost = cost + if is_message { message } else { 1 };
                if cost > best.map_or(limit, |best| best.0 - 1) {
                    continue;
                }
                let known = &mut reached[edge.to as usize];
                if let Some(&target) =
                    graph.hits(edge).iter().find(|&&t| wanted.contains(t as usize))
                {
                    best = Some((cost, node, edge.label, target));
                } else if cost < limit && (known.0 != *searches || known.1 > cost) {
                    *known = (*searches, cost, node, edge.label);
                    queues[cost as usize % QUEUES].push(edge.to);
                    queued += 1;
                }
            }
        }
        let Some((cost, mut node, label, target)) = best else {
            *clear = (from, limit + 1);
            return None;
        };
        let mut labels = vec![label];
        while node != from {
            labels.push(reached[node as usize].3);
            node = reached[node as usize].2;
        }
        let mut steps = explorer.space.steps.emptied();
        labels
            .iter()
            .rev()
            .for_each(|&label| steps.push(explorer.space.steps.step(label as usize)));
        Some(Plan { view, cost, steps, target })
    }
}
