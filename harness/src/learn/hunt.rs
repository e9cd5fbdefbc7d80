//! Equivalence testing: looks for a run on which the system and a hypothesis differ.
//!
//! Each round kills mutants of the hypothesis in which a transition leads to a hidden state: one
//! that changes a nearby output, one that lasts a step, and one that strays to a look-alike.

use statemill_engine::Random;

use super::mealy::Mealy;
use super::mutants::{Armed, Mutants};
use super::separate::Separators;
use super::teacher::Teacher;
use super::tree::Node;
use super::trial::{Stop, Trial};
use super::ways::Ways;
use super::{Error, Options};

/// A test that is this long ends at the next chance, since counterexamples are bisected.
const LONG: usize = 60;
/// How often a walk repeats a self-loop that it begins with, for each round so far.
const STUTTER: usize = 4;
/// The walks from each transition in a round, and the fewest in all.
const WALKS: usize = 4;
const FEWEST_WALKS: usize = 100;
/// How often a walk checks its state.
const CHECKS: usize = 4;

struct Hunter<'h, 't, 'a> {
    machine: &'h Mealy,
    trial: &'h mut Trial<'t, 'a>,
    /// The states that no input leaves.
    is_trap: Vec<bool>,
    from_start: Ways,
    separators: Separators<'h>,
    seed: u64,
}

/// The first node of a new run whose output the machine does not predict.
pub fn counterexample(
    machine: &Mealy,
    teacher: &mut Teacher,
    Options { seed, effort, .. }: Options,
) -> Result<Option<Node>, Error> {
    let is_trap = |state| machine.leaving(state).all(|t| machine.posts[t] == state);
    let mut random = Random::stream(seed, &[machine.states() as u64]);
    // A small hypothesis has few transitions to start from, and is the least to be trusted.
    let walks = FEWEST_WALKS.div_ceil(machine.posts.len()).max(WALKS);
    Trial::counterexample(machine, teacher, |trial| {
        let mut hunter = Hunter {
            is_trap: (0..machine.states()).map(is_trap).collect(),
            from_start: Ways::search(machine, 0, |_| true, |_, _| false),
            machine,
            trial,
            separators: Separators::new(machine),
            seed,
        };
        (1..=effort).try_for_each(|round| {
            hunter.kill_mutants(round, &mut random)?;
            hunter.follow_closely(round)?;
            (0..walks).try_for_each(|walk| hunter.walk_everywhere(round, walk))
        })
    })
}

impl Hunter<'_, '_, '_> {
    fn state(&self) -> usize {
        self.trial.state()
    }

    fn take(&mut self, transition: usize) -> Result<(), Stop> {
        self.trial.step(self.machine.input(transition))
    }

    fn kill_mutants(&mut self, reach: usize, random: &mut Random) -> Result<(), Stop> {
        let machine = self.machine;
        self.trial.reset()?;
        let mut mutants = Mutants::new(machine, &self.is_trap, reach, self.trial.tree());
        let mut armed = Vec::new();
        loop {
            if let Some(transition) = self.best_transition(&mutants, &armed, random) {
                self.take(transition)?;
                mutants.take(transition, &mut armed);
                continue;
            }
            let causes = |state| machine.leaving(state).filter(|&t| mutants.alive(t) > 0);
            let nearest = |from| {
                let ways = Ways::search(machine, from, |_| true, |s, _| causes(s).next().is_some());
                let causes: Vec<usize> = causes(ways.state(ways.len() - 1)).collect();
                (!causes.is_empty()).then(|| (ways.path(ways.len() - 1), causes))
            };
            let Some(afresh) = nearest(0) else { return Ok(()) };
            let is_short = self.trial.length() < LONG;
            let onward = is_short.then(|| nearest(self.state())).flatten();
            let onward = onward.filter(|(path, _)| path.len() <= afresh.0.len() + 1);
            if onward.is_none() {
                self.trial.reset()?;
            }
            let (path, causes) = onward.unwrap_or(afresh);
            armed.clear();
            for transition in path.into_iter().chain([*random.pick(&causes)]) {
                self.take(transition)?;
                mutants.take(transition, &mut armed);
            }
        }
    }

    /// The next step toward the mutants of the armed causes. Self-loops come first, as they lose
    /// none, and then the moves that keep the most in reach.
    fn best_transition(
        &self,
        mutants: &Mutants,
        armed: &[Armed],
        random: &mut Random,
    ) -> Option<usize> {
        let worth = |transition: usize| {
            let kills = mutants.kills(transition, armed);
            if self.machine.posts[transition] == self.state() {
                let arms = mutants.alive(transition) > 0
                    && !armed.is_empty()
                    && armed.iter().all(|armed| armed.cause != transition);
                return if kills > 0 || arms { u32::MAX } else { 0 };
            }
            // Holding to the oldest cause ensures a kill, where new ones could lure a test in circles.
            let oldest = &armed[..armed.len().min(1)];
            match kills + mutants.prospects(transition, oldest) {
                0 => 0,
                _ => kills + mutants.prospects(transition, armed),
            }
        };
        let options = self.machine.leaving(self.state()).map(|t| (worth(t), t));
        let best = options.filter(|option| option.0 > 0).max_by_key(|o| (o.0, random.word()));
        best.map(|(_, transition)| transition)
    }

    /// Goes to a transition and takes it. The way there and `key` fix the random stream, so that
    /// the tree answers a test for nothing where the hypothesis has not changed.
    fn begin(&mut self, first: usize, key: [usize; 2]) -> Result<Random, Stop> {
        let rank = self.from_start.rank(first / self.machine.inputs).expect("states are reachable");
        let mut path = self.from_start.path(rank);
        path.push(first);
        self.trial.reset()?;
        path.iter().try_for_each(|&transition| self.take(transition))?;
        let inputs = path.iter().map(|transition| transition % self.machine.inputs);
        Ok(Random::stream(self.seed, &Vec::from_iter(inputs.chain(key).map(|part| part as u64))))
    }

    /// Kills the mutants whose flag lasts one step, for one transition of each input and output.
    fn follow_closely(&mut self, round: usize) -> Result<(), Stop> {
        let machine = self.machine;
        let label =
            |&t: &usize| (machine.input(t), machine.outputs[t], self.is_trap[machine.posts[t]]);
        let mut transitions = Vec::from_iter(0..machine.posts.len());
        transitions.sort_by_key(label);
        let classes = Vec::from_iter(transitions.chunk_by(|a, b| label(a) == label(b)));
        for &first in classes.into_iter().filter_map(|class| class.get(round - 1)) {
            for second in machine.leaving(machine.posts[first]) {
                self.begin(first, [0, 0])?;
                self.take(second)?;
            }
        }
        Ok(())
    }

    /// One walk from each transition. Every few steps it checks its state against some other, which
    /// kills the mutants that have strayed there.
    fn walk_everywhere(&mut self, round: usize, walk: usize) -> Result<(), Stop> {
        let machine = self.machine;
        for first in (0..machine.posts.len()).rev() {
            let state = first / machine.inputs;
            if self.is_trap[state] && state != 0 && walk > 0 {
                continue;
            }
            let random = &mut self.begin(first, [round, walk])?;
            if self.state() == state && walk == 0 {
                (0..STUTTER * round - random.below(STUTTER)).try_for_each(|_| self.take(first))?;
            }
            for _ in 0..CHECKS {
                (0..random.below(3) + random.below(2)).try_for_each(|_| self.wander(random))?;
                // A missing state is often told apart as its look-alike is.
                let mut owner = self.state();
                while random.chance(0.1) {
                    owner = self.separators.rival(owner, random);
                }
                let rival = self.separators.rival(owner, random);
                for input in self.separators.word(owner, rival, random) {
                    self.take(machine.transition(self.state(), input))?;
                }
                if self.is_trap[self.state()] && self.state() != 0 {
                    break;
                }
            }
        }
        Ok(())
    }

    /// A random step that shuns traps, where a walk is wasted, and prefers moves to self-loops.
    fn wander(&mut self, random: &mut Random) -> Result<(), Stop> {
        let machine = self.machine;
        loop {
            let transition = self.state() * machine.inputs + random.below(machine.inputs);
            let chance = match machine.posts[transition] {
                post if post == self.state() => 0.7,
                post if self.is_trap[post] => 0.05,
                _ => 1.0,
            };
            if random.chance(chance) {
                return self.take(transition);
            }
        }
    }
}
