//! Runs one mutant by forking from the original's run.
//!
//! Until a step consults a patched cell, the mutant is the original, so it starts there. It stops
//! at the first difference that no later step could hide, and once it has rejoined the original
//! it skips to the next such step.

use smallvec::SmallVec;

use super::Oracle;
use super::recording::Recording;
use crate::program::{Patch, Program};
use crate::simulate::{Code, Simulator, same};
use crate::{Observer, Subject};

pub(crate) struct Fork<'a> {
    program: &'a Program,
    simulator: Simulator<Code>,
    positions: Vec<u32>,
}

/// Follows the original's traces. A different entry at one position is final; lagging is not.
struct Follower<'a> {
    traces: &'a [Vec<u32>],
    positions: &'a mut [u32],
    limits: &'a [u32],
    strayed: bool,
}

impl Observer for Follower<'_> {
    #[inline(always)]
    fn show(&mut self, component: usize, symbol: u32) {
        let position = self.positions[component];
        if position < self.limits[component] && self.traces[component][position as usize] == symbol
        {
            self.positions[component] = position + 1;
        } else {
            self.strayed = true;
        }
    }
}

impl<'a> Fork<'a> {
    pub fn new(subject: &'a Subject) -> Self {
        let program = subject.program();
        let positions = vec![0; subject.model().components.len()];
        Self { program, simulator: Simulator::new(Code::new(program)), positions }
    }

    /// The first test that kills the mutant.
    #[inline]
    pub fn first_kill(
        &mut self,
        original: &Recording,
        patch: &Patch,
        oracle: Oracle,
    ) -> Option<u32> {
        let mut consults = consults(original, patch);
        let mut fork = next_consult(&mut consults, 0)?;
        self.simulator.apply(self.program, patch);
        loop {
            match self.diverge(original, fork, oracle) {
                None => return Some(original.moments[fork].test),
                Some(rejoined) => fork = next_consult(&mut consults, rejoined)?,
            }
        }
    }

    /// Reports every test that kills the mutant.
    pub fn each_kill(
        &mut self,
        original: &Recording,
        patch: &Patch,
        oracle: Oracle,
        mut report: impl FnMut(u32),
    ) {
        let mut consults = consults(original, patch);
        let mut next = next_consult(&mut consults, 0);
        if next.is_some() {
            self.simulator.apply(self.program, patch);
        }
        while let Some(fork) = next {
            let resume = self.diverge(original, fork, oracle).unwrap_or_else(|| {
                report(original.moments[fork].test);
                original.moments[fork].end as usize
            });
            next = next_consult(&mut consults, resume);
        }
    }

    /// Runs the mutant from a moment. Returns the next at which it is the original again, or
    /// `None` if it is killed.
    #[inline]
    fn diverge(&mut self, original: &Recording, fork: usize, oracle: Oracle) -> Option<usize> {
        let end = original.moments[fork].end as usize;
        if !original.moments[fork].is_start {
            self.simulator.restore(original.config_after(fork - 1));
        }
        for (own, &position) in self.positions.iter_mut().zip(original.positions_before(fork)) {
            *own = position;
        }
        let mut follower = Follower {
            traces: &original.traces,
            positions: &mut self.positions,
            limits: original.positions_before(end),
            strayed: false,
        };
        let mut level = true;
        for (now, moment) in (fork..).zip(&original.moments[fork..end]) {
            match moment.is_start {
                false => _ = self.simulator.step(original.steps.step(now), &mut follower).ok()?,
                true => self.simulator.start(&mut follower).ok()?,
            }
            level = same(follower.positions, original.positions_before(now + 1));
            if follower.strayed || !level && oracle != Oracle::Trace {
                return None;
            }
            if level && same(self.simulator.config(), original.config_after(now)) {
                return Some(now + 1);
            }
            if oracle == Oracle::Weak {
                return None;
            }
        }
        level.then_some(end)
    }
}

/// For each cell of a patch, the moments that consult it.
#[inline]
fn consults<'r>(original: &'r Recording, patch: &Patch) -> SmallVec<[&'r [u32]; 4]> {
    patch.changed_cells().map(|cell| original.consults(cell)).collect()
}

/// The first moment from `earliest` on in any of the lists, which lose what lies before it.
#[inline]
fn next_consult(lists: &mut [&[u32]], earliest: usize) -> Option<usize> {
    let heads = lists.iter_mut().filter_map(|list| {
        while let [first, rest @ ..] = list
            && (*first as usize) < earliest
        {
            *list = rest;
        }
        list.first().map(|&moment| moment as usize)
    });
    heads.min()
}
