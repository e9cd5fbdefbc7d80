//! Explores regions of configurations, by running each step symbolically.
//!
//! Every successor of a region lies in some region, so once none is left to expand they hold all
//! reachable configurations: a target that no edge hits is infeasible. An edge that does hit one
//! only suggests a test, which `witness` must then find. For a mutant, target 0 is its death.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::arithmetic::{Prefer, Solution};
use super::graph::{Consults, Edge, Graph, ROOT};
use super::precision::{Focus, Precision};
use super::region::{self, Region};
use super::symbolic::{self, End, Path};
use super::system::System;
use super::witness::Waypoint;
use crate::{Budget, Result};

/// A region grows exactly this often before its bounds jump to thresholds.
const JOINS_BEFORE_WIDENING: u32 = 2;

#[derive(Clone, Copy, Debug)]
pub(super) struct Plan {
    pub focus: Focus,
    /// How many regions may share a key before the last absorbs all others. Without a limit
    /// nothing is joined, so that paths are mostly real, but exploring may not end.
    pub disjuncts: Option<usize>,
    pub work: u64,
}

#[derive(Debug, Default)]
struct Node {
    region: Region,
    parent: (u32, Option<usize>),
    joins: u32,
    queued: bool,
}

#[derive(Debug)]
pub(super) struct Abstraction {
    /// An edge's label is its input.
    pub graph: Graph,
    pub consults: Consults,
    pub plan: Plan,
    pub precision: Precision,
    pub work: u64,
    nodes: Vec<Node>,
    by_key: FxHashMap<Vec<i64>, Vec<u32>>,
    queue: VecDeque<u32>,
    gave_up: bool,
}

impl Abstraction {
    pub fn new(system: &System, targets: usize, plan: Plan) -> Self {
        Self {
            graph: Graph::new(targets),
            consults: Consults::default(),
            plan,
            precision: Precision::new(system, plan.focus),
            work: 0,
            nodes: vec![Node::default()],
            by_key: FxHashMap::default(),
            queue: VecDeque::new(),
            gave_up: false,
        }
    }

    /// Explores a program from its start, as far as the plan allows.
    pub fn of_program(
        system: &System,
        targets: usize,
        plan: Plan,
        budget: &Budget,
    ) -> Result<Self> {
        let mut abstraction = Self::new(system, targets, plan);
        abstraction.step(system, ROOT, &Path::initial(system), None);
        while abstraction.advance(system).is_some() {
            budget.poll()?;
        }
        Ok(abstraction)
    }

    /// Whether its regions hold every reachable configuration.
    pub fn is_closed(&self) -> bool {
        self.queue.is_empty() && !self.gave_up
    }

    pub fn is_spent(&self) -> bool {
        self.work > self.plan.work
    }

    pub fn region(&self, node: u32) -> &Region {
        &self.nodes[node as usize].region
    }

    /// A node that stands for a place outside this abstraction, from which steps can be taken.
    pub fn add_origin(&mut self) -> u32 {
        self.nodes.push(Node::default());
        self.graph.add_node()
    }

    /// Expands the next region, and returns it; `None` if there is none or the work is spent.
    pub fn advance(&mut self, system: &System) -> Option<u32> {
        let node = if self.is_spent() { None } else { self.queue.pop_front() }?;
        self.nodes[node as usize].queued = false;
        self.graph.out[node as usize].clear();
        let region = self.region(node).clone();
        if system.mutant.is_none() {
            self.consults.note_node(system.program, node, |slot| region.range(slot));
        }
        if let Ok(path) = region.path(&self.precision) {
            let mut inputs = Vec::new();
            system.inputs(|slot| region.range(slot), &mut inputs);
            inputs.into_iter().for_each(|input| self.step(system, node, &path, Some(input)));
        }
        Some(node)
    }

    /// Adds the edges of one input, or of the start, out of a node whose configurations `from` holds.
    pub fn step(&mut self, system: &System, node: u32, from: &Path, input: Option<usize>) {
        if self.work > 2 * self.plan.work {
            self.gave_up = true;
            return;
        }
        let (key, mut work) = (self.precision.key.clone(), 0);
        let since = self.graph.out[node as usize].len();
        let label = input.map_or(u32::MAX, |input| input as u32);
        let followed =
            symbolic::paths(system, from, input, &key, &mut work, |mut path, end, work| {
                // A ghost outside the key may have a value that names no target.
                path.hits.retain(|&target| (target as usize) < self.graph.reached.len());
                let to = match end {
                    End::Idle => None,
                    End::Fault => {
                        self.graph
                            .hit_in_faults
                            .extend(path.hits.iter().map(|&target| target as usize));
                        None
                    }
                    End::Killed => {
                        path.hits = vec![0];
                        is_possible(&path, work).then_some(ROOT)
                    }
                    End::Moved if has_rejoined(system, &path) => None,
                    End::Moved => self.absorb(&path, (node, input), work),
                };
                if let Some(to) = to {
                    if system.mutant.is_none() {
                        self.consults.note_step(node, input, &path.consulted);
                    }
                    self.graph.link(node, to, || label, &mut path.hits, since);
                }
            });
        self.gave_up |= followed.is_err();
        self.work += work;
    }

    /// The node whose region holds the ends of a path, which is added or grown as needed.
    fn absorb(&mut self, path: &Path, parent: (u32, Option<usize>), work: &mut u64) -> Option<u32> {
        let (region, precision) = (Region::of(path, &self.precision), &self.precision);
        let key: Vec<i64> = precision.key.iter().map(|&slot| region.range(slot).0).collect();
        let peers = self.by_key.entry(key).or_default();
        *work += 1 + (peers.len() / 32 + (path.slots.len() + precision.forms.len()) / 4) as u64;
        let covers = |peer: &u32| self.nodes[*peer as usize].region.covers(&region, precision);
        let covering = peers.iter().copied().rev().find(covers);
        let hits_more = path.hits.iter().any(|&target| !self.graph.reached[target as usize]);
        if (covering.is_none() || hits_more) && !is_possible(path, work) {
            return None;
        }
        let node = match (covering, peers.last()) {
            (Some(_), _) => return covering,
            (_, Some(&last)) if self.plan.disjuncts.is_some_and(|most| peers.len() >= most) => {
                let Node { region: own, joins, .. } = &mut self.nodes[last as usize];
                *own = own.join(&region, *joins >= JOINS_BEFORE_WIDENING, precision);
                *joins += 1;
                last
            }
            _ => {
                self.nodes.push(Node { region, parent, ..Node::default() });
                peers.push(self.graph.add_node());
                self.nodes.len() as u32 - 1
            }
        };
        if !std::mem::replace(&mut self.nodes[node as usize].queued, true) {
            self.queue.push_back(node);
        }
        Some(node)
    }

    /// The steps by which a node was first reached, and the root or origin that they leave from.
    pub fn route_to(&self, mut node: u32) -> (u32, Vec<Waypoint<'_>>) {
        let mut route = Vec::new();
        while !self.region(node).is_placeholder() {
            let (parent, input) = self.nodes[node as usize].parent;
            route.push(Waypoint { input, within: Some((self.region(node), &self.precision)) });
            node = parent;
        }
        route.reverse();
        (node, route)
    }
}

/// `None` is the start.
pub(super) fn input_of(edge: &Edge) -> Option<usize> {
    (edge.label != u32::MAX).then_some(edge.label as usize)
}

/// Propagation lets some impossible paths through, which must not add regions or hit targets.
fn is_possible(path: &Path, work: &mut u64) -> bool {
    !matches!(path.known.solve(Prefer::Small, work), Solution::None)
}

/// A mutant in the original's configuration is where the exploration of its departures begins anyway.
fn has_rejoined(system: &System, path: &Path) -> bool {
    let (original, mutant) = path.slots.split_at(system.program.slots.len());
    let mut slots = original.iter().zip(mutant).zip(system.relevant);
    !mutant.is_empty()
        && (system.weak
            || slots.all(|((a, b), &relevant)| {
                !relevant || region::offset(&path.known, a, b) == Some(0)
            }))
}
