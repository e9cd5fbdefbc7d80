//! Infers a Mealy machine: actively, by asking a system, or passively, from logged runs.

mod adaptive;
mod complete;
mod hunt;
mod knowledge;
mod lsharp;
mod mealy;
mod merge;
mod mutants;
mod runs;
mod separate;
mod system;
mod teacher;
mod tree;
mod trial;
mod ways;

use std::fmt;

pub use knowledge::Knowledge;
pub use merge::merge_states;
pub use runs::{Cache, read_runs};
use statemill_model::Model;
pub use system::System;

use crate::Trouble;
use crate::protocol::Names;
use teacher::Teacher;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub seed: u64,
    /// How hard each hypothesis is tested.
    pub effort: usize,
    /// The model is proved exact unless the system has more than this many further states.
    pub extra_states: usize,
    pub max_states: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self { seed: 0, effort: 5, extra_states: 0, max_states: 1000 }
    }
}

/// The states found, and all that was sent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    pub states: usize,
    pub resets: u64,
    pub steps: u64,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Nondeterministic(Conflict),
    /// With the inputs since the last reset.
    #[error("{0}\n  The run was: reset{run}", run = .1.iter().map(|i| format!(", {i}")).collect::<String>())]
    Adapter(Trouble, Vec<String>),
    #[error(
        "the system has more than {0} states; if it shows a counter, a time or an id, hide that in \
         the adapter, and otherwise raise --max-states"
    )]
    TooManyStates(usize),
    #[error(
        "the system showed nothing for any input; have the adapter list its outputs in `observed`"
    )]
    Silent,
    #[error("there are no inputs; give --inputs, or have the adapter answer a reset with `inputs`")]
    NoInputs,
    #[error(transparent)]
    File(#[from] statemill_model::Error),
}

/// The same inputs, with two results.
#[derive(Debug)]
pub struct Conflict {
    /// Each input with what it first showed. It is empty if the resets differ.
    steps: Vec<(String, Vec<String>)>,
    earlier: String,
    now: String,
}

impl fmt::Display for Conflict {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "the same inputs gave two results:\n  reset")?;
        for (at, (input, shown)) in self.steps.iter().enumerate() {
            write!(out, "\n  {input}")?;
            if at + 1 < self.steps.len() {
                write!(out, " → {}", Names(shown))?;
            }
        }
        write!(out, " → first {}, and later {}", self.earlier, self.now)
    }
}

/// Learns a model, whose component is called `name`, beginning with what is `known`.
pub fn learn(
    system: &mut dyn System,
    known: &mut Knowledge,
    cache: Option<&mut Cache>,
    options: Options,
    name: &str,
    listener: &mut dyn FnMut(Progress),
) -> Result<(Model, Progress), Error> {
    if known.inputs() == 0 {
        return Err(Error::NoInputs);
    }
    let progress = Progress { states: 1, ..Progress::default() };
    let mut teacher =
        Teacher { known, system, cache, listener, progress, position: None, is_new: false };
    let machine = converge(&mut teacher, options);
    let (saved, progress) = (teacher.save(), teacher.progress);
    let machine = machine?;
    saved?;
    let row = |state| {
        let transitions = machine.leaving(state);
        transitions.map(|t| (machine.input(t), machine.outputs[t], machine.posts[t])).collect()
    };
    Ok((known.model(&(0..machine.states()).map(row).collect(), name)?, progress))
}

fn converge(teacher: &mut Teacher, options: Options) -> Result<mealy::Mealy, Error> {
    let mut learner = lsharp::Learner::new(teacher.known.inputs(), options.max_states);
    loop {
        let machine = learner.hypothesis(teacher)?;
        let mut wrong = hunt::counterexample(&machine, teacher, options)?;
        if wrong.is_none() && options.extra_states > 0 {
            wrong =
                complete::counterexample(&machine, learner.basis(), teacher, options.extra_states)?;
        }
        match wrong {
            Some(node) => learner.refine(&machine, node, teacher)?,
            None => return Ok(machine),
        }
    }
}
