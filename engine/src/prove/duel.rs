//! Runs the original and a mutant side by side on the simulator, and searches for a difference.

use smallvec::SmallVec;

use super::graph::Interner;
use super::moves;
use super::space::Config;
use super::system::System;
use crate::program::{Patch, Program, Role};
use crate::simulate::{Code, Simulator, same};
use crate::{Oracle, Shown, Step, Test};

/// How a pair of configurations was reached.
#[derive(Clone, Copy)]
enum Link {
    /// The caller's name for where the search began.
    Origin(u32),
    Pair(u32),
}

pub(super) enum Finding {
    /// The steps that kill the mutant from this origin.
    Kill(u32, Test),
    /// Proved: no steps from the origins do.
    NoKill,
    Unknown,
}

/// A place to search from: a pair of configurations, or the start, and one input or all.
pub(super) struct Origin {
    pub name: u32,
    /// The original's and then the mutant's. Empty for the start.
    pub configs: Config,
    pub input: Option<usize>,
}

#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub work: u64,
    /// How many combinations of arguments are enumerated on one path.
    pub arguments: u128,
    /// Whether to go on from where the mutant has rejoined the original.
    pub past_rejoining: bool,
    pub depth: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Round {
    /// The original faults, so no test has this step.
    Void,
    Same,
    Killed,
}

pub(crate) struct Duel<'a> {
    pub work: u64,
    /// What the two may show in a step without it counting as a kill. A search does not go past it.
    pub spared: Vec<[Shown; 2]>,
    /// Unless it is empty, a search calls only these machines, and those in which the two differ.
    pub focus: Vec<usize>,
    program: &'a Program,
    weak: bool,
    all_relevant: Vec<bool>,
    original: Simulator<&'a Code>,
    mutant: Simulator<Code>,
    shown: [Shown; 2],
    pairs: Interner,
    /// For each pair: where it came from, and its depth. Its step is in `steps`.
    links: Vec<(Link, u32)>,
    steps: Test,
    exhaustive: bool,
    buffers: Option<Buffers>,
}

struct Buffers {
    from: Vec<i64>,
    to: Vec<i64>,
    inputs: Vec<usize>,
    moves: Test,
}

/// Stands for the start among the steps.
const START: Step = Step { input: usize::MAX >> 1, args: &[] };

impl<'a> Duel<'a> {
    pub fn new(program: &'a Program, code: &'a Code, oracle: Oracle) -> Self {
        Self {
            work: 0,
            spared: Vec::new(),
            focus: Vec::new(),
            program,
            weak: oracle == Oracle::Weak,
            all_relevant: vec![true; program.slots.len()],
            original: Simulator::new(code),
            mutant: Simulator::new(Code::new(program)),
            shown: Default::default(),
            pairs: Interner::new(2 * program.slots.len()),
            links: Vec::new(),
            steps: Test::with_arity(program.arity),
            exhaustive: true,
            buffers: None,
        }
    }

    pub fn set_mutant(&mut self, patch: &Patch) {
        self.mutant.apply(self.program, patch);
        self.spared.clear();
    }

    /// Spares the difference on which the last round ended.
    pub fn spare(&mut self) {
        self.spared.push(self.shown.clone());
    }

    pub fn configs(&self) -> [&[i64]; 2] {
        [self.original.config(), self.mutant.config()]
    }

    /// Takes a step, or the start, on both.
    #[inline]
    fn round(&mut self, step: Option<Step>) -> Round {
        self.work += 1;
        let [own, other] = &mut self.shown;
        own.0.clear();
        other.0.clear();
        let outcomes = match step {
            None => [self.original.start(own), self.mutant.start(other)],
            Some(step) => {
                [self.original.step(step, own).map(drop), self.mutant.step(step, other).map(drop)]
            }
        };
        if outcomes[0].is_err() {
            self.work += 20;
            return Round::Void;
        }
        let differs = !same(&own.0, &other.0) && {
            own.normalise();
            other.normalise();
            own != other
        };
        let inside = self.weak && self.original.config() != self.mutant.config();
        match outcomes[1].is_err() || differs || inside {
            true if self.spared.contains(&self.shown) => Round::Void,
            true => Round::Killed,
            false => Round::Same,
        }
    }

    /// Runs a test from the start, up to the first step that tells the two apart or faults.
    /// Returns the last round, and how many steps were taken.
    pub fn replay(&mut self, test: &Test) -> (Round, usize) {
        let rounds =
            std::iter::once(None).chain(test.steps().map(Some)).map(|step| self.round(step));
        rounds
            .zip(0..)
            .find(|&(round, _)| round != Round::Same)
            .unwrap_or((Round::Same, test.len()))
    }

    pub fn steps_to_kill(&mut self, test: &Test) -> Option<usize> {
        let (round, steps) = self.replay(test);
        (round == Round::Killed).then_some(steps)
    }

    /// A test up to its first step that kills the mutant, if it has one.
    pub fn killing_part(&mut self, mut test: Test) -> Option<Test> {
        test.truncate(self.steps_to_kill(&test)?);
        Some(test)
    }

    /// Steps that kill the mutant from where the two now stand.
    pub fn search_onward(&mut self, patch: &Patch, limits: Limits) -> Option<Test> {
        let configs = self.configs().into_iter().flatten().copied().collect();
        match self.search(patch, std::iter::once(Origin { name: 0, configs, input: None }), limits)
        {
            Finding::Kill(_, steps) => Some(steps),
            Finding::NoKill | Finding::Unknown => None,
        }
    }

    /// Searches breadth first, taking turns between new origins and the pairs found so far.
    pub(super) fn search(
        &mut self,
        patch: &Patch,
        mut origins: impl Iterator<Item = Origin>,
        limits: Limits,
    ) -> Finding {
        self.pairs.clear();
        self.links.clear();
        self.steps.truncate(0);
        self.exhaustive = true;
        let mut buffers = self.buffers.take().unwrap_or_else(|| Buffers {
            from: Vec::new(),
            to: Vec::new(),
            inputs: Vec::new(),
            moves: self.steps.emptied(),
        });
        let (limit, mut next) = (self.work + limits.work, 0);
        let finding = loop {
            let origin = origins.next();
            if let Some(Origin { name, ref configs, input }) = origin {
                buffers.from.clear();
                buffers.from.extend_from_slice(configs);
                if let Some(kill) =
                    self.expand(patch, (Link::Origin(name), 0), input, limits, &mut buffers)
                {
                    break kill;
                }
            }
            if let Some(&(_, depth)) = self.links.get(next as usize) {
                buffers.from.clear();
                buffers.from.extend_from_slice(self.pairs.get(next));
                if let Some(kill) =
                    self.expand(patch, (Link::Pair(next), depth), None, limits, &mut buffers)
                {
                    break kill;
                }
                next += 1;
            } else if origin.is_none() {
                break if self.exhaustive { Finding::NoKill } else { Finding::Unknown };
            }
            if self.work > limit {
                break Finding::Unknown;
            }
        };
        self.buffers = Some(buffers);
        finding
    }

    /// Tries one input, or all, from the pair in `buffers.from`; if that is empty, the start.
    fn expand(
        &mut self,
        patch: &Patch,
        (link, depth): (Link, u32),
        only: Option<usize>,
        limits: Limits,
        buffers: &mut Buffers,
    ) -> Option<Finding> {
        let Buffers { from, to, inputs, moves } = buffers;
        if from.is_empty() {
            return self.attempt((link, depth), None, limits, to);
        }
        if depth >= limits.depth {
            self.exhaustive = false;
            return None;
        }
        let width = self.program.slots.len();
        inputs.clear();
        inputs.extend(only);
        if only.is_none() {
            self.system(patch).inputs(|slot| (from[slot], from[slot]), inputs);
        }
        if !self.focus.is_empty() {
            self.narrow(from, inputs);
        }
        for &input in inputs.iter() {
            let mut work = 0;
            self.exhaustive &=
                moves::choose(&self.system(patch), from, input, limits.arguments, moves, &mut work);
            // A symbolic step costs several simulated ones.
            self.work += 4 * work;
            for step in moves.steps() {
                self.original.restore(&from[..width]);
                self.mutant.restore(&from[width..]);
                if let Some(kill) = self.attempt((link, depth + 1), Some(step), limits, to) {
                    return Some(kill);
                }
            }
        }
        None
    }

    fn narrow(&mut self, pair: &[i64], inputs: &mut Vec<usize>) {
        let (program, (own, other)) = (self.program, pair.split_at(pair.len() / 2));
        let mut machines = SmallVec::<[usize; 8]>::from_slice(&self.focus);
        for slot in (0..own.len()).filter(|&slot| own[slot] != other[slot]) {
            match program.slots[slot].role {
                Role::State(machine) | Role::Variable(machine, _) => machines.push(machine),
                Role::Ghost | Role::Chart => return,
            }
        }
        inputs.retain(|&input| machines.contains(&program.ports[input].machine));
        self.exhaustive = false;
    }

    fn system<'s>(&'s self, patch: &'s Patch) -> System<'s> {
        System {
            program: self.program,
            mutant: Some(patch),
            weak: self.weak,
            relevant: &self.all_relevant,
        }
    }

    #[inline]
    fn attempt(
        &mut self,
        link: (Link, u32),
        step: Option<Step>,
        limits: Limits,
        pair: &mut Vec<i64>,
    ) -> Option<Finding> {
        match self.round(step) {
            Round::Killed => return Some(self.kill(link.0, step.unwrap_or(START))),
            Round::Same
                if limits.past_rejoining || !same(self.original.config(), self.mutant.config()) =>
            {
                pair.clear();
                self.configs().into_iter().for_each(|own| pair.extend(own.iter().copied()));
                if self.pairs.intern(pair).1 {
                    self.links.push(link);
                    self.steps.push(step.unwrap_or(START));
                }
            }
            _ => {}
        }
        None
    }

    fn kill(&self, mut link: Link, last: Step) -> Finding {
        let mut steps = SmallVec::<[Step; 8]>::from_slice(&[last]);
        loop {
            match link {
                Link::Pair(pair) => {
                    steps.push(self.steps.step(pair as usize));
                    link = self.links[pair as usize].0;
                }
                Link::Origin(name) => {
                    let mut test = self.steps.emptied();
                    steps
                        .into_iter()
                        .rev()
                        .filter(|step| step.input != START.input)
                        .for_each(|step| test.push(step));
                    return Finding::Kill(name, test);
                }
            }
        }
    }
}
