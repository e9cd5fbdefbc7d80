//! Decides which targets are feasible and which mutants are killable.
//!
//! `space` and `duel` search concrete configurations. `abstraction` explores regions of them, with
//! `symbolic` steps and the solver in `arithmetic`. `reach` and `equivalence` try these in turn,
//! on the `parts` of a program where the whole is too large.
//! Every budget counts work, so an answer is the same on any machine.

mod abstraction;
mod arithmetic;
mod cache;
mod duel;
mod equivalence;
mod evidence;
mod extent;
mod graph;
mod judge;
mod moves;
mod parts;
mod precision;
mod proofs;
mod prover;
mod reach;
mod reasons;
mod region;
mod slices;
mod space;
mod symbolic;
mod system;
mod walks;
mod wander;
mod witness;

use rayon::prelude::*;

pub(crate) use cache::Cache;
pub(crate) use duel::{Duel, Limits, Round};
pub use equivalence::Verdict;
pub use evidence::Evidence;
pub(crate) use graph::{Graph, Interner, ROOT};
pub use judge::Judge;
pub(crate) use judge::Original;
pub(crate) use moves::Calls;
pub(crate) use parts::{Helm, Parts, View};
pub use proofs::{Feasibility, Killability, MutantProofs, TargetProofs};
pub(crate) use reach::{Prior, Reach};
pub(crate) use space::{Explorer, Space};
pub(crate) use system::relevant_slots;
pub(crate) use walks::Walker;

use crate::pool::Pool;
use crate::{Budget, Mutants, Oracle, Result, Subject, Targets};

pub fn targets(subject: &Subject, targets: &Targets, budget: &Budget) -> Result<TargetProofs> {
    let reach = targets.reach(budget)?;
    let open = reach.space.graph.reached.zeroes().filter(|&target| !reach.infeasible[target]);
    let mut proofs = TargetProofs {
        total: targets.len(),
        infeasible: reach.infeasible.ones().map(|target| target as u32).collect(),
        unknown: open.map(|target| target as u32).collect(),
        work: reach.work,
    };
    if let Some(set) = targets.mutants() {
        let own = mutants(subject, set, 0..set.len(), targets.options().oracle, budget)?;
        let target = |mutant: u32| targets.probed() as u32 + mutant;
        proofs.infeasible.extend(own.equivalent.into_iter().map(target));
        proofs.unknown.extend(own.unknown.into_iter().map(target));
        proofs.work += own.work;
    }
    Ok(proofs)
}

/// Examines some mutants of a set, given in rising order, on all cores.
pub fn mutants(
    subject: &Subject,
    mutants: &Mutants,
    chosen: impl IntoIterator<Item = usize>,
    oracle: Oracle,
    budget: &Budget,
) -> Result<MutantProofs> {
    const BATCH: usize = 1 << 20;
    let judges = Pool::new(|| Judge::new(subject, mutants, oracle, budget));
    let judge_chunk = |judge: &mut Judge, chunk: &[usize]| {
        let (mut proofs, before) = (MutantProofs::default(), judge.work());
        for &mutant in chunk {
            match judge.status(mutant)? {
                Killability::Killable => {}
                Killability::Equivalent => proofs.equivalent.push(mutant as u32),
                Killability::Unknown => proofs.unknown.push(mutant as u32),
            }
        }
        Ok(MutantProofs { work: judge.work() - before, ..proofs })
    };
    let (mut chosen, mut proofs) = (chosen.into_iter(), MutantProofs::default());
    loop {
        let batch: Vec<usize> = chosen.by_ref().take(BATCH).collect();
        if batch.is_empty() {
            return Ok(proofs);
        }
        let chunks = batch.par_chunks(1 + batch.len() / 1024).with_max_len(4);
        let parts = chunks.map(|chunk| judges.with(|judge| judge_chunk(judge, chunk)));
        parts.collect::<Result<Vec<_>>>()?.into_iter().for_each(|part| proofs.merge(part));
    }
}
