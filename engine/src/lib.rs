//! Simulate, cover, prove, generate, mutate and score: pure functions of a model and a seed.
//!
//! Data flows one way: model → [`Subject`] → [`Targets`] → [`Suite`] → [`Kills`].

mod budget;
mod complete;
mod cover;
mod error;
mod generate;
mod grouped;
mod mutate;
mod pool;
mod program;
pub mod prove;
mod random;
mod regress;
mod score;
mod simulate;
mod subject;
mod suite;
mod synth;

pub use budget::Budget;
pub use cover::{
    ContextRow, ContextTables, Coverage, Criterion, Hits, TargetOptions, Targets, Tracer,
};
pub use error::{Error, Result};
pub use fixedbitset::FixedBitSet;
pub use generate::{
    Generator, Improvement, Job, OtherSuite, Outcome, Setting, SettingKind, SettingValue,
    StopReason, control, generate,
};
pub use mutate::{Description, Group, MutantSet, Mutants, OPERATORS, Operator};
pub use prove::{Feasibility, Killability, MutantProofs, TargetProofs};
pub use random::Random;
pub use regress::{Fate, Regression, regress};
pub use score::{Kills, Oracle, Version, prove_versions, score, score_versions};
pub use simulate::{Code, Fault, Observation, Observer, Shown, Simulator};
pub use subject::{Element, Input, Subject};
pub use suite::{Step, StepEntry, StepResolver, Suite, SuiteFile, Test};
pub use synth::Blueprint;

/// Rises whenever the same job would give another result, so that results are never mixed.
pub const ENGINE_VERSION: u32 = 3;

/// One of our own names as users may type it: in any letter case, and with `_` for `-`.
fn keyword(text: &str) -> String {
    text.trim().to_lowercase().replace('_', "-")
}

/// Where each of consecutive runs starts, and then where the last ends.
fn prefix_sums(lengths: impl Iterator<Item = usize>) -> Vec<usize> {
    let ends = lengths.scan(0, |total, length| {
        *total += length;
        Some(*total)
    });
    std::iter::once(0).chain(ends).collect()
}

/// The run of [`prefix_sums`] that holds a position. `hint` is tried first, and updated.
#[inline]
fn locate(firsts: &[usize], position: usize, hint: &mut usize) -> usize {
    if !(firsts[*hint]..firsts[*hint + 1]).contains(&position) {
        *hint = firsts.partition_point(|&first| first <= position) - 1;
    }
    *hint
}
