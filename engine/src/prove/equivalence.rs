//! Decides whether a mutant can be killed.
//!
//! Until a step consults a patched cell, the mutant is in the original's configuration, and those
//! are explored once for all mutants. So each is followed only from such steps, and only until it
//! rejoins the original. A first difference, with the test ended there, kills under `trace` as
//! under `step`, so both have the same answer.

use std::sync::OnceLock;

use super::abstraction::{self, Abstraction, Plan};
use super::cache::Cache;
use super::duel::{Duel, Finding, Limits, Origin};
use super::extent::{ARGUMENTS, Abstractions, Extent, plans};
use super::graph::{Consults, ROOT, Tree};
use super::precision::Focus;
use super::space::{Config, Explorer, Space};
use super::symbolic::Path;
use super::system::{System, relevant_slots};
use super::witness::{self, Waypoint};
use crate::program::{Patch, Program};
use crate::simulate::{Code, Simulator};
use crate::{Budget, Oracle, Result, Test};

/// What is known about one mutant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// This test kills it, at its last step.
    Killable(Test),
    Equivalent,
    Unknown,
}

/// A program's behaviour, explored as far as mutants have needed it.
#[derive(Default)]
pub(super) struct Explored {
    extent: Extent,
    spaces: [Cache<(Space, Tree)>; 2],
    abstractions: OnceLock<Abstractions>,
}

impl Explored {
    pub fn of_unit() -> Self {
        Self { extent: Extent::Unit, ..Self::default() }
    }
}

/// Compares one program with patches on it.
pub(super) struct Comparer<'a> {
    pub duel: Duel<'a>,
    program: &'a Program,
    code: &'a Code,
    explored: &'a Explored,
    budget: &'a Budget,
    weak: bool,
    symbolic_work: u64,
}

impl<'a> Comparer<'a> {
    pub fn new(
        (program, code): (&'a Program, &'a Code),
        explored: &'a Explored,
        oracle: Oracle,
        budget: &'a Budget,
    ) -> Self {
        let (duel, weak) = (Duel::new(program, code, oracle), oracle == Oracle::Weak);
        Self { duel, program, code, explored, budget, weak, symbolic_work: 0 }
    }

    pub fn work(&self) -> u64 {
        self.duel.work + self.symbolic_work
    }

    pub fn verdict(&mut self, patch: &Patch) -> Result<Verdict> {
        self.duel.set_mutant(patch);
        let complete = self.space(0)?.0.is_complete();
        let size = 4 * self.program.rules.len() as u64;
        let mut verdict = self.simulate(patch, 0, size + if complete { 400_000 } else { 600 })?;
        if verdict != Verdict::Unknown {
            return Ok(verdict);
        }
        let program = self.program;
        let relevant = match self.weak {
            true => vec![true; program.slots.len()],
            false => relevant_slots(program, Some(patch)),
        };
        let system = System { program, mutant: Some(patch), weak: self.weak, relevant: &relevant };
        let is_patched = |machine| {
            patch
                .changed_cells()
                .any(|cell| program.place(cell).is_none_or(|p| p.machine == machine))
        };
        let abstractions = self.explored.abstractions.get_or_init(|| plans(program));
        for thorough in [false, true] {
            let work = size + if thorough { 150_000 } else { 4_000 };
            for (plan, cache) in &abstractions[..abstractions.len() - usize::from(!thorough)] {
                if matches!(plan.focus, Focus::Machine(machine) if !is_patched(machine)) {
                    continue;
                }
                let original = cache.get(|| {
                    let all = vec![true; program.slots.len()];
                    Abstraction::of_program(&System::alone(program, &all), 0, *plan, self.budget)
                })?;
                let (exact, closed) = (plan.disjuncts.is_none(), original.is_closed());
                for disjuncts in exact.then_some(None).into_iter().chain(closed.then_some(Some(2)))
                {
                    verdict = self.explore(&system, original, Plan { disjuncts, work, ..*plan })?;
                    if verdict != Verdict::Unknown {
                        return Ok(verdict);
                    }
                }
                // Coarser regions will not prove what these could not.
                if closed && plan.focus == Focus::Control && (exact || !thorough) {
                    break;
                }
            }
            verdict = self.simulate(
                patch,
                usize::from(thorough),
                if thorough { 1_000_000 } else { 30_000 },
            )?;
            if verdict != Verdict::Unknown {
                return Ok(verdict);
            }
        }
        let test = witness::anywhere(&system, 0, 60_000, &mut self.symbolic_work);
        Ok(self.confirmed(test))
    }

    /// A test that kills the last mutant by another difference than `test` and all before it.
    pub fn another_kill(&mut self, patch: &Patch, test: &Test) -> Result<Option<Test>> {
        self.duel.replay(test);
        self.duel.spare();
        Ok(match self.simulate(patch, 0, 100_000)? {
            Verdict::Killable(test) => Some(test),
            _ => None,
        })
    }

    pub fn confirmed(&mut self, test: Option<Test>) -> Verdict {
        let killing = test.and_then(|test| self.duel.killing_part(test));
        killing.map_or(Verdict::Unknown, Verdict::Killable)
    }

    fn space(&self, level: usize) -> Result<&'a (Space, Tree)> {
        let program = self.program;
        self.explored.spaces[level].get(|| {
            let mut space =
                Space::new(program, 0, vec![true; program.slots.len()], ARGUMENTS[level]);
            space.consults = Some(Consults::default());
            let mut explorer = Explorer::new(space, program, Simulator::new(self.code));
            explorer.explore(self.budget, |space| match level {
                0 => self.explored.extent.is_met(space, program.rules.len()),
                _ => space.work > 3_000_000 || space.nodes() > 300_000,
            })?;
            let tree = explorer.space.graph.tree();
            Ok((explorer.space, tree))
        })
    }

    /// Searches concrete configurations.
    fn simulate(&mut self, patch: &Patch, level: usize, work: u64) -> Result<Verdict> {
        let (space, tree) = self.space(level)?;
        let departures =
            space.consults.iter().flat_map(|consults| consults.of(self.program, patch));
        let origins = departures.map(|(node, input)| {
            let mut configs = if node == ROOT { Config::new() } else { space.config(node) };
            (0..configs.len()).for_each(|slot| configs.push(configs[slot]));
            Origin { name: node, configs, input }
        });
        let limits =
            Limits { work, arguments: ARGUMENTS[level], past_rejoining: false, depth: u32::MAX };
        let (node, steps) = match self.duel.search(patch, origins, limits) {
            Finding::Kill(node, steps) => (node, steps),
            Finding::NoKill if space.is_complete() => return Ok(Verdict::Equivalent),
            _ => return Ok(Verdict::Unknown),
        };
        let mut test = space.test_to(tree, node);
        test.extend(&steps, 0..steps.len());
        if let killable @ Verdict::Killable(_) = self.confirmed(Some(test)) {
            return Ok(killable);
        }
        // The way there passed an earlier departure, after which the mutant was elsewhere.
        let start = std::iter::once(Origin { name: ROOT, configs: Config::new(), input: None });
        Ok(match self.duel.search(patch, start, Limits { past_rejoining: true, ..limits }) {
            Finding::Kill(_, test) => Verdict::Killable(test),
            Finding::NoKill => Verdict::Equivalent,
            Finding::Unknown => Verdict::Unknown,
        })
    }

    /// Explores regions of pairs, from the original's regions in which the mutant may depart.
    fn explore(&mut self, system: &System, original: &Abstraction, plan: Plan) -> Result<Verdict> {
        const ATTEMPTS: usize = 4;
        let patch = system.mutant.expect("a system with a mutant");
        let mut departures: Vec<_> = original.consults.of(system.program, patch).collect();
        departures.sort_unstable();
        departures.dedup();
        let mut departures = departures.into_iter();
        let mut pairs = Abstraction::new(system, 1, plan);
        let mut origins = rustc_hash::FxHashMap::default();
        let mut attempts = 0;
        let verdict = 'search: loop {
            self.budget.poll()?;
            let departure = departures.next().map(|(node, input)| {
                let origin = pairs.add_origin();
                origins.insert(origin, node);
                let from = match node {
                    ROOT => Ok(Path::initial(system)),
                    _ => original.region(node).path(&original.precision).map(Path::doubled),
                };
                from.iter().for_each(|from| pairs.step(system, origin, from, input));
                origin
            });
            let expanded = [departure, pairs.advance(system)];
            for node in expanded.into_iter().flatten() {
                for kill in pairs.graph.out[node as usize].iter().filter(|edge| edge.to == ROOT) {
                    let (origin, onward) = pairs.route_to(node);
                    let last = Waypoint { input: abstraction::input_of(kill), within: None };
                    let route =
                        [original.route_to(origins[&origin]).1, onward, vec![last]].concat();
                    let test = witness::along(system, &route, 0, &mut self.symbolic_work);
                    let verdict = self.confirmed(test);
                    attempts += 1;
                    if verdict != Verdict::Unknown
                        || attempts == ATTEMPTS
                        || plan.disjuncts.is_some()
                    {
                        break 'search verdict;
                    }
                }
            }
            if expanded == [None, None] || pairs.is_spent() {
                let proved = departures.len() == 0 && original.is_closed() && pairs.is_closed();
                break if proved && attempts == 0 { Verdict::Equivalent } else { Verdict::Unknown };
            }
        };
        self.symbolic_work += pairs.work;
        Ok(verdict)
    }
}
