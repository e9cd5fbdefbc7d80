//! The means of deciding targets, and what they have found so far.

use fixedbitset::FixedBitSet;

use super::abstraction::{self, Abstraction};
use super::extent::{ARGUMENTS, Abstractions, Extent, LAST_RESORT, plans};
use super::graph::{Graph, ROOT};
use super::parts::Parts;
use super::reach::Reach;
use super::slices::Slices;
use super::space::{Explorer, Space};
use super::system::System;
use super::walks::Walker;
use super::wander;
use super::witness::{self, Waypoint};
use crate::simulate::{Code, Simulator};
use crate::{Budget, Result};

pub(super) struct Prover<'a> {
    pub explorer: Explorer<'a>,
    pub infeasible: FixedBitSet,
    pub never_hit: FixedBitSet,
    /// Besides the explorer's.
    pub work: u64,
    system: System<'a>,
    code: &'a Code,
    budget: &'a Budget,
}

fn explorer<'a>(
    system: System<'a>,
    code: &'a Code,
    targets: usize,
    arguments: u128,
) -> Explorer<'a> {
    let space = Space::new(system.program, targets, system.relevant.to_vec(), arguments);
    Explorer::new(space, system.program, Simulator::new(code))
}

impl<'a> Prover<'a> {
    pub fn new(
        system: System<'a>,
        code: &'a Code,
        infeasible: FixedBitSet,
        budget: &'a Budget,
    ) -> Self {
        let explorer = explorer(system, code, infeasible.len(), ARGUMENTS[0]);
        let never_hit = FixedBitSet::with_capacity(infeasible.len());
        Self { explorer, infeasible, never_hit, work: 0, system, code, budget }
    }

    /// Explores, then tries abstractions, and then the last resorts.
    pub fn decide(&mut self, extent: Extent) -> Result<Abstractions> {
        self.explore(extent)?;
        let (system, targets, budget) = (self.system, self.infeasible.len(), self.budget);
        let (abstractions, is_listed) =
            (plans(system.program), self.explorer.space.is_exhaustive());
        for (plan, cache) in &abstractions {
            if self.is_done() || is_listed && extent == Extent::Sample {
                break;
            }
            self.consult(cache.get(|| Abstraction::of_program(&system, targets, *plan, budget))?)?;
        }
        // With every argument tried, a unit would only be explored again in the same way.
        let is_spent = extent != Extent::Whole && self.explorer.space.is_exhaustive();
        if !self.is_done() && !is_spent {
            self.last_resort()?;
        }
        Ok(abstractions)
    }

    /// The abstractions then serve only for bounds, and the whole program seldom closes under more.
    pub fn decide_in_slices(&mut self, slices: &Slices) -> Result<Abstractions> {
        self.explore(Extent::Whole)?;
        self.divide(slices)?;
        Ok(plans(self.system.program).into_iter().take(3).collect())
    }

    /// Looks for the open targets with random walks, which get far deeper than breadth first does.
    pub fn wander(&mut self) -> Result<()> {
        let mut open = FixedBitSet::with_capacity(self.infeasible.len());
        open.extend(self.open());
        let walker = Walker::new(self.system.program, Simulator::new(self.code), 0);
        self.work += wander::after(open, walker, &mut self.explorer, self.budget)?;
        Ok(())
    }

    pub fn is_done(&self) -> bool {
        self.open().is_empty()
    }

    fn open(&self) -> Vec<usize> {
        self.explorer
            .space
            .graph
            .reached
            .zeroes()
            .filter(|&target| !self.infeasible[target])
            .collect()
    }

    fn is_open(&self, target: u32) -> bool {
        !self.explorer.space.graph.reached[target as usize] && !self.infeasible[target as usize]
    }

    fn explore(&mut self, extent: Extent) -> Result<()> {
        let size = self.infeasible.len() + self.system.program.rules.len();
        let mut open = self.open();
        self.explorer.explore(self.budget, |space| {
            while open.pop_if(|target| space.graph.reached[*target]).is_some() {}
            extent.is_met(space, size) || open.is_empty() && extent.is_ample(space)
        })?;
        if self.explorer.space.is_complete() {
            rule_out(&self.explorer.space.graph, &mut self.infeasible, &mut self.never_hit);
        }
        Ok(())
    }

    /// Decides the open targets in the slices that can hit them, and follows the witnesses.
    fn divide(&mut self, slices: &Slices) -> Result<()> {
        let targets = self.infeasible.len();
        let [mut open, mut possible, mut hit] =
            [(); 3].map(|()| FixedBitSet::with_capacity(targets));
        open.extend(self.open());
        for slice in (0..slices.len).filter(|_| !open.is_clear()) {
            let (program, mut own) = slices.slice(slice, targets);
            own.intersect_with(&open);
            own.difference_with(&self.explorer.space.graph.reached);
            if own.is_clear() {
                continue;
            }
            let part =
                Reach::of_some(&program, &Code::new(&program), &own, Extent::Whole, self.budget)?;
            self.work += part.work;
            possible.extend(own.difference(&part.infeasible));
            hit.extend(own.difference(&part.never_hit));
            let tree = part.space.graph.tree();
            let hits = part.space.graph.nearest_hits(&tree);
            for (target, way) in own.ones().filter_map(|target| Some((target, hits[target]?))) {
                if self.is_open(target as u32) {
                    self.explorer.follow(&part.space.test_through(&tree, way));
                }
            }
        }
        self.keep_open(&possible, &hit);
        Ok(())
    }

    /// Rules out the open targets that are not `possible`. Those in `hit` occur in steps that fault.
    fn keep_open(&mut self, possible: &FixedBitSet, hit: &FixedBitSet) {
        for target in self.open().into_iter().filter(|&target| !possible[target]) {
            self.infeasible.insert(target);
            self.never_hit.set(target, !hit[target]);
        }
    }

    /// Takes the proofs of the parts, and carries out their plans.
    pub fn assemble(&mut self, parts: &Parts) -> Result<()> {
        self.explorer.expand(ROOT);
        let [mut possible, mut hit] =
            [(); 2].map(|()| FixedBitSet::with_capacity(self.infeasible.len()));
        let mut helm = parts.helm();
        for view in &parts.views {
            self.work += view.reach.work;
            possible.extend(view.own.difference(&view.reach.infeasible));
            hit.extend(view.own.difference(&view.reach.never_hit));
            view.find_witnesses(&mut self.explorer, &mut helm, self.budget)?;
        }
        self.work += helm.work();
        self.keep_open(&possible, &hit);
        Ok(())
    }

    /// Takes an abstraction's proofs, and tries the routes that it suggests.
    fn consult(&mut self, abstraction: &Abstraction) -> Result<()> {
        const ATTEMPTS: u8 = 4;
        self.work += abstraction.work;
        if abstraction.is_closed() {
            rule_out(&abstraction.graph, &mut self.infeasible, &mut self.never_hit);
        }
        let mut attempts = vec![0; self.infeasible.len()];
        let mut wasted = 0;
        for (from, edge) in abstraction.graph.edges() {
            for &target in abstraction.graph.hits(edge) {
                if !self.is_open(target)
                    || attempts[target as usize] == ATTEMPTS
                    || wasted > 2_000_000
                {
                    continue;
                }
                self.budget.poll()?;
                attempts[target as usize] += 1;
                let (_, mut route) = abstraction.route_to(from);
                route.push(Waypoint { input: abstraction::input_of(edge), within: None });
                let before = self.work;
                match witness::along(&self.system, &route, target, &mut self.work) {
                    Some(test) => self.explorer.follow(&test),
                    None => wasted += self.work - before,
                }
            }
        }
        Ok(())
    }

    /// Searches all short paths, and then explores much further, with many more arguments.
    fn last_resort(&mut self) -> Result<()> {
        let open = self.open();
        for &target in open.iter().take(64) {
            self.budget.poll()?;
            let allowed = 1_000_000 / open.len().min(64) as u64;
            if self.is_open(target as u32)
                && let Some(test) =
                    witness::anywhere(&self.system, target as u32, allowed, &mut self.work)
            {
                self.explorer.follow(&test);
            }
        }
        let open = self.open();
        let done = |space: &Space| open.iter().all(|&target| space.graph.reached[target]);
        let spent = |space: &Space| space.work > LAST_RESORT.0 || space.nodes() > LAST_RESORT.1;
        let mut thorough = explorer(self.system, self.code, self.infeasible.len(), ARGUMENTS[1]);
        thorough.explore(self.budget, |space| spent(space) || done(space))?;
        let space = thorough.space;
        self.work += space.work;
        if space.is_complete() {
            rule_out(&space.graph, &mut self.infeasible, &mut self.never_hit);
        }
        let tree = space.graph.tree();
        let hits = space.graph.nearest_hits(&tree);
        for hit in open.iter().filter_map(|&target| hits[target]) {
            self.explorer.follow(&space.test_through(&tree, hit));
        }
        Ok(())
    }
}

/// What a graph of all behaviour does not hit is infeasible.
fn rule_out(graph: &Graph, infeasible: &mut FixedBitSet, never_hit: &mut FixedBitSet) {
    infeasible.extend(graph.reached.zeroes());
    never_hit.extend(graph.reached.zeroes().filter(|&target| !graph.hit_in_faults[target]));
}
