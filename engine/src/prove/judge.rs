//! Judges the mutants of a subject. Where it is too large to explore whole, random tests come
//! first, and then the mutated unit alone.

use std::sync::OnceLock;

use super::cache::Cache;
use super::duel::{Duel, Limits, Round};
use super::equivalence::{Comparer, Explored, Verdict};
use super::extent::{ARGUMENTS, Extent};
use super::parts::{Helm, Parts, never_runs_too_long};
use super::proofs::Killability;
use super::walks::{Walker, shorten};
use crate::mutate::Patcher;
use crate::program::{Patch, Program};
use crate::score::{Fork, Recording};
use crate::simulate::Code;
use crate::{Budget, Mutants, Oracle, Result, Subject, Test};

/// A mutant's unit is quick to explore, so the parts pay even for a small product.
const DIVIDED_FROM: usize = 1_000;
/// How many different ways to kill a mutant in its unit are tried, where the whole is too large to search.
const PLANS: usize = 16;

const LONG_WALKS: u64 = 1_000_000;

/// What all judges of a subject share.
#[derive(Default)]
pub(crate) struct Original {
    whole: Explored,
    divided: Cache<Option<Divided>>,
}

struct Divided {
    parts: Parts,
    walks: Vec<Test>,
    recording: Recording,
    /// Far more, for the few mutants that nothing else decides.
    long_walks: OnceLock<Vec<Test>>,
    units: Vec<OnceLock<(Program, Code, Explored)>>,
}

impl Divided {
    fn of(subject: &Subject, budget: &Budget) -> Result<Option<Self>> {
        let program = subject.program();
        let Some(parts) =
            Parts::of(program, subject.code(), 0, [DIVIDED_FROM; 2], Extent::Unit, budget)?
        else {
            return Ok(None);
        };
        let work = (300 * program.rules.len() as u64).clamp(5_000, 1_000_000);
        let walks = Walker::new(program, subject.simulator(), 0).tests(work);
        let recording = Recording::of(subject, &walks, budget)?;
        let units = (0..parts.units()).map(|_| OnceLock::new()).collect();
        Ok(Some(Self { parts, walks, recording, long_walks: OnceLock::new(), units }))
    }
}

/// Judges mutants one after another.
pub struct Judge<'a> {
    subject: &'a Subject,
    mutants: &'a Mutants,
    budget: &'a Budget,
    /// `trace` and `step` have the same answers, and `step` sees a difference at once.
    oracle: Oracle,
    patcher: Patcher,
    whole: Comparer<'a>,
    /// Made when they are first needed.
    units: Vec<Option<Comparer<'a>>>,
    fork: Option<Fork<'a>>,
    helm: Option<Helm<'a>>,
}

impl<'a> Judge<'a> {
    pub fn new(
        subject: &'a Subject,
        mutants: &'a Mutants,
        oracle: Oracle,
        budget: &'a Budget,
    ) -> Self {
        let program = (subject.program(), subject.code());
        Self {
            subject,
            mutants,
            budget,
            oracle: oracle.max(Oracle::Step),
            patcher: Patcher::default(),
            whole: Comparer::new(program, &subject.original().whole, oracle, budget),
            units: Vec::new(),
            fork: None,
            helm: None,
        }
    }

    pub(super) fn work(&self) -> u64 {
        let comparers = self.units.iter().flatten().chain([&self.whole]);
        comparers.map(Comparer::work).chain(self.helm.as_ref().map(Helm::work)).sum()
    }

    /// Whether tests move several large components by themselves.
    pub(crate) fn is_spread(&self) -> Result<bool> {
        Ok(self.divided()?.is_some_and(|divided| divided.parts.is_spread()))
    }

    fn divided(&self) -> Result<Option<&'a Divided>> {
        Ok(self.subject.original().divided.get(|| Divided::of(self.subject, self.budget))?.as_ref())
    }

    pub fn verdict(&mut self, mutant: usize) -> Result<Verdict> {
        self.judge(mutant, true)
    }

    /// Quicker than [`Judge::verdict`], since it needs no short witness.
    pub(super) fn status(&mut self, mutant: usize) -> Result<Killability> {
        Ok(match self.judge(mutant, false)? {
            Verdict::Killable(_) => Killability::Killable,
            Verdict::Equivalent => Killability::Equivalent,
            Verdict::Unknown => Killability::Unknown,
        })
    }

    fn judge(&mut self, mutant: usize, needs_witness: bool) -> Result<Verdict> {
        self.budget.poll()?;
        let (subject, divided) = (self.subject, self.divided()?);
        let mut patcher = std::mem::take(&mut self.patcher);
        let patch = self.mutants.patch(subject, mutant, &mut patcher);
        let verdict = match divided {
            Some(divided) => self.in_parts(divided, patch, needs_witness),
            None => self.whole.verdict(patch),
        };
        self.patcher = patcher;
        verdict
    }

    fn in_parts(
        &mut self,
        divided: &'a Divided,
        patch: &Patch,
        needs_witness: bool,
    ) -> Result<Verdict> {
        let fork = self.fork.get_or_insert_with(|| Fork::new(self.subject));
        let walk = fork.first_kill(&divided.recording, patch, self.oracle);
        if walk.is_some() && !needs_witness {
            return Ok(Verdict::Killable(Test::new(self.subject)));
        }
        self.whole.duel.set_mutant(patch);
        let verdict = match walk {
            Some(walk) => self.whole.confirmed(Some(divided.walks[walk as usize].clone())),
            None => self.in_its_unit(divided, patch)?,
        };
        let verdict = match verdict {
            Verdict::Unknown if divided.parts.say_all() => {
                let walker = || Walker::new(self.subject.program(), self.subject.simulator(), 1);
                let mut walks =
                    divided.long_walks.get_or_init(|| walker().tests(LONG_WALKS)).iter();
                let killing = walks.find_map(|walk| self.whole.duel.killing_part(walk.clone()));
                killing.map_or(Verdict::Unknown, Verdict::Killable)
            }
            Verdict::Unknown => return self.whole.verdict(patch),
            verdict => verdict,
        };
        Ok(match verdict {
            Verdict::Killable(test) if needs_witness => {
                Verdict::Killable(shorten(test, |trial| self.whole.duel.steps_to_kill(trial)))
            }
            verdict => verdict,
        })
    }

    /// A unit that shows and sends what the original does leaves the other units as they were.
    fn in_its_unit(&mut self, divided: &'a Divided, patch: &Patch) -> Result<Verdict> {
        let (program, parts) = (self.subject.program(), &divided.parts);
        let round = self.whole.duel.replay(&Test::new(self.subject)).0;
        let [started, mutant_started] = self.whole.duel.configs();
        let starts_alike = round == Round::Same && started == mutant_started;
        let Some(unit) = parts.unit_of(program, patch).filter(|_| starts_alike) else {
            return Ok(Verdict::Unknown);
        };
        let started = started.to_vec();
        self.units.resize_with(parts.units(), || None);
        let comparer = self.units[unit].get_or_insert_with(|| {
            let (alone, code, explored) = divided.units[unit].get_or_init(|| {
                let alone = parts.showing(program, unit);
                let code = Code::new(&alone);
                (alone, code, Explored::of_unit())
            });
            Comparer::new((alone, code), explored, self.oracle, self.budget)
        });
        let own = parts.patch_for(program, unit, patch);
        let mut plan = match comparer.verdict(&own)? {
            Verdict::Equivalent if parts.shows_all(unit) && never_runs_too_long(program, patch) => {
                return Ok(Verdict::Equivalent);
            }
            Verdict::Killable(plan) => Some(plan),
            _ => None,
        };
        let (helm, inputs) =
            (self.helm.get_or_insert_with(|| parts.helm()), parts.inputs_after(unit));
        for _ in 0..PLANS {
            let Some(steps) = plan else { break };
            self.budget.poll()?;
            let test = helm.carry_out(unit, &started, &Vec::from_iter(steps.steps()), None);
            let killing = test.and_then(|test| {
                make_visible(self.subject, test, &inputs, patch, &mut self.whole.duel)
            });
            if let Some(test) = killing {
                return Ok(Verdict::Killable(test));
            }
            plan = if parts.say_all() { comparer.another_kill(&own, &steps)? } else { None };
        }
        Ok(Verdict::Unknown)
    }
}

/// A test's last step may only send other messages, which matter in some states of the units that
/// get them. So those are moved at random by their `inputs` before that step, and where it then
/// leaves a difference in them, a short search or a walk follows.
fn make_visible(
    subject: &Subject,
    test: Test,
    inputs: &[usize],
    patch: &Patch,
    duel: &mut Duel,
) -> Option<Test> {
    const TRIES: usize = 600;
    const SEARCHES: usize = 12;
    const LIMITS: Limits =
        Limits { work: 5_000, arguments: ARGUMENTS[0], past_rejoining: false, depth: u32::MAX };
    if let Some(steps) = duel.steps_to_kill(&test) {
        return Some(test.prefix(steps));
    }
    let last = test.len().checked_sub(1).filter(|_| !inputs.is_empty())?;
    let (mut walker, mut differences) = (Walker::new(subject.program(), subject.simulator(), 0), 0);
    walker.inputs = inputs.to_vec();
    for tried in 0..TRIES {
        let mut trial = test.prefix(last);
        walker.simulator.run(&trial, &mut ()).ok()?;
        walker.extend(&mut trial, tried % 61);
        trial.push(test.step(last));
        match duel.replay(&trial) {
            (Round::Killed, steps) => return Some(trial.prefix(steps)),
            (Round::Same, _) if duel.configs()[0] != duel.configs()[1] => differences += 1,
            _ => continue,
        }
        walker.simulator.restore(duel.configs()[0]);
        match (differences <= SEARCHES).then(|| duel.search_onward(patch, LIMITS)).flatten() {
            Some(steps) => trial.extend(&steps, 0..steps.len()),
            None => walker.extend(&mut trial, 60),
        }
        if let Some(killing) = duel.killing_part(trial) {
            return Some(killing);
        }
    }
    None
}
