//! How much work each of the prover's means gets.

use super::abstraction::{Abstraction, Plan};
use super::cache::Cache;
use super::precision::Focus;
use super::space::Space;
use crate::program::Program;

/// How many combinations of arguments on one path are enumerated: at first, and as a last resort.
pub(super) const ARGUMENTS: [u128; 2] = [48, 4096];

/// The most work and configurations of any exploration.
pub(super) const LAST_RESORT: (u64, usize) = (8_000_000, 1_000_000);

/// How far a first exploration goes.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Extent {
    #[default]
    Whole,
    /// A unit alone is the best hope of a proof, so it gets what would else be a last resort.
    Unit,
    /// As `Unit`, for what a criterion remembers about one: if that is large, only until all is found.
    Slice,
    /// Of a unit that is not expected to close.
    Sample,
}

impl Extent {
    /// Whether it is enough once each target is found.
    pub fn is_ample(self, space: &Space) -> bool {
        self == Self::Slice && space.nodes() > 50_000
    }

    /// `size` is that of the model or its targets.
    pub fn is_met(self, space: &Space, size: usize) -> bool {
        let (work, nodes) = match self {
            Self::Whole => (1_500_000, 100_000),
            Self::Unit | Self::Slice => LAST_RESORT,
            Self::Sample => (100_000, 10_000),
        };
        match space.is_exhaustive() {
            true => space.work > work + 8 * size as u64 || space.nodes() > nodes + 2 * size,
            false => space.work > (40_000 + 200 * size as u64),
        }
    }
}

pub(super) type Abstractions = Vec<(Plan, Cache<Abstraction>)>;

/// The abstractions to try in turn: exact regions, then joined ones, then one machine at a time.
pub(super) fn plans(program: &Program) -> Abstractions {
    let size = program.rules.len() as u64;
    let plan = |focus, disjuncts, work| Plan { focus, disjuncts, work: work + 60 * size };
    let machines = (0..program.machines.len()).filter(|&m| !program.machines[m].states.is_empty());
    [plan(Focus::Control, None, 60_000), plan(Focus::Control, Some(4), 600_000)]
        .into_iter()
        .chain(machines.map(|machine| plan(Focus::Machine(machine), Some(1), 200_000)))
        .chain([plan(Focus::Control, None, 1_000_000)])
        .map(|plan| (plan, Cache::default()))
        .collect()
}
