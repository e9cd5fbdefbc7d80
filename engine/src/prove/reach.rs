//! Decides which targets of a program can be hit, by the cheapest means that will do.

use fixedbitset::FixedBitSet;

use super::abstraction::Abstraction;
use super::extent::{Abstractions, Extent};
use super::graph::Graph;
use super::parts::Parts;
use super::prover::Prover;
use super::slices::Slices;
use super::space::Space;
use super::system::{System, relevant_slots};
use crate::program::Program;
use crate::simulate::Code;
use crate::{Budget, Result};

/// The configurations past which the parts give suites about as cheap as the whole does, and far
/// sooner: if they lie mostly in one unit, and if they are spread over several.
const DIVIDED_FROM: [usize; 2] = [25_000, 3_000];

/// What is known of some targets before their program is explored.
pub(crate) struct Prior {
    /// As long as there are targets.
    pub infeasible: FixedBitSet,
    /// Whether the units have too many configurations together, and the probes tie them together.
    pub is_vast: bool,
}

impl Prior {
    pub fn none(targets: usize) -> Self {
        Self { infeasible: FixedBitSet::with_capacity(targets), is_vast: false }
    }
}

pub(crate) struct Reach {
    /// Has a path to every feasible target that is known.
    pub space: Space,
    pub infeasible: FixedBitSet,
    /// The infeasible targets that not even a step that faults can hit.
    pub never_hit: FixedBitSet,
    pub work: u64,
    /// If the configurations are too many to explore together.
    pub parts: Option<Box<Parts>>,
    relevant: Vec<bool>,
    abstractions: Abstractions,
}

impl Reach {
    pub fn new(program: &Program, code: &Code, prior: Prior, budget: &Budget) -> Result<Self> {
        let extent = if prior.is_vast { Extent::Sample } else { Extent::Unit };
        let parts = Parts::of(program, code, prior.infeasible.len(), DIVIDED_FROM, extent, budget)?;
        let reach = Self::by(program, code, prior.infeasible, budget, |prover| {
            parts.iter().try_for_each(|parts| prover.assemble(parts))?;
            let abstractions = match (&parts, Slices::of(program)) {
                (Some(parts), _) if parts.say_all() || prover.is_done() => Vec::new(),
                (_, Some(slices)) => prover.decide_in_slices(&slices)?,
                (_, None) => prover.decide(Extent::Whole)?,
            };
            prover.wander()?;
            Ok(abstractions)
        })?;
        Ok(Self { parts: parts.map(Box::new), ..reach })
    }

    /// Decides only some targets. The others pass for infeasible.
    pub(super) fn of_some(
        program: &Program,
        code: &Code,
        chosen: &FixedBitSet,
        extent: Extent,
        budget: &Budget,
    ) -> Result<Self> {
        let mut others = chosen.clone();
        others.toggle_range(..);
        Self::by(program, code, others, budget, |prover| prover.decide(extent))
    }

    fn by(
        program: &Program,
        code: &Code,
        infeasible: FixedBitSet,
        budget: &Budget,
        strategy: impl FnOnce(&mut Prover) -> Result<Abstractions>,
    ) -> Result<Self> {
        let relevant = relevant_slots(program, None);
        let mut prover = Prover::new(System::alone(program, &relevant), code, infeasible, budget);
        let abstractions = strategy(&mut prover)?;
        let (space, infeasible, never_hit) =
            (prover.explorer.space, prover.infeasible, prover.never_hit);
        let work = prover.work + space.work;
        Ok(Self { work, space, infeasible, never_hit, parts: None, relevant, abstractions })
    }

    /// Whether it is of no use to explore the whole program.
    pub fn is_vast(&self) -> bool {
        self.parts.as_ref().is_some_and(|parts| parts.say_all())
    }

    /// A graph in which every real test is a path that hits at least the same targets, if one is found.
    pub fn envelope(&self, program: &Program, budget: &Budget) -> Result<Option<&Graph>> {
        if self.space.is_complete() {
            return Ok(Some(&self.space.graph));
        }
        // It would need an edge for every combination of an op's classes of arguments.
        if program.ports.iter().any(|port| port.calls.is_some()) {
            return Ok(None);
        }
        let (system, targets) = (System::alone(program, &self.relevant), self.infeasible.len());
        for (plan, cache) in self.abstractions.iter().rev().skip(1).rev() {
            let abstraction =
                cache.get(|| Abstraction::of_program(&system, targets, *plan, budget))?;
            if abstraction.is_closed() {
                return Ok(Some(&abstraction.graph));
            }
        }
        Ok(None)
    }
}
