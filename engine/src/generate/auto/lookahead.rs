//! Looks a few steps ahead in the whole program, for as long as nearly every step covers something.
//! Unlike the plans of single units, it sees the steps that cover several targets at once.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::program::{Program, Role};
use crate::prove::{Calls, relevant_slots};
use crate::simulate::{Code, Simulator};
use crate::{Hits, Random, Test};

/// The steps of one look, of which the first half is taken.
const DEPTH: usize = 12;
/// A look ends after this many steps in a row that cover nothing.
const PATIENCE: usize = 2;

#[derive(Clone, Default)]
struct Branch {
    parent: usize,
    /// Its step and its configuration, among those of its look.
    at: usize,
    gained: SmallVec<[u32; 24]>,
    /// The sum of the gains after each step, so that an early gain beats a late one.
    score: u64,
    /// Stands for the set `gained`.
    key: u64,
}

pub(super) struct Lookahead<'a> {
    pub work: u64,
    program: &'a Program,
    relevant: Vec<bool>,
    simulator: Simulator<&'a Code>,
    /// Branches that differ only in other slots would crowd out the rest.
    control: Vec<usize>,
    width: usize,
}

fn mix(key: u64, value: u64) -> u64 {
    (key ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
}

impl<'a> Lookahead<'a> {
    pub fn new(program: &'a Program, simulator: Simulator<&'a Code>, width: usize) -> Self {
        let is_control = |slot: &usize| !matches!(program.slots[*slot].role, Role::Variable(..));
        let control = (0..program.slots.len()).filter(is_control).collect();
        Self {
            work: 0,
            program,
            relevant: relevant_slots(program, None),
            simulator,
            control,
            width,
        }
    }

    /// At most `room` steps, of which the last covers something wanted. There may be none.
    pub fn steps(
        &mut self,
        from: &[i64],
        wanted: &FixedBitSet,
        room: usize,
        random: &mut Random,
    ) -> Test {
        let Self { work, program, relevant, simulator, control, width } = self;
        let (mut steps, step_work) = (Test::with_arity(program.arity), program.step_work());
        let (mut configs, mut kept) = (from.to_vec(), vec![Branch::default()]);
        let (mut calls, mut hits) = (Calls::new(program, relevant), Hits::default());
        let (mut level, mut best, mut idle) = (0..1, 0, 0);
        let (mut config, mut seen, mut children) = (Vec::new(), FxHashSet::default(), Vec::new());
        for _ in 0..DEPTH.min(room) {
            for parent in level {
                let branch = &kept[parent];
                config.clear();
                config.extend_from_slice(&configs[branch.at * from.len()..][..from.len()]);
                for input in program.offered_in(&config) {
                    let calls = calls.of(&config, input, work);
                    let first = random.below(calls.len().max(1));
                    for step in (first..calls.len()).chain(0..first).map(|at| calls.step(at)) {
                        *work += step_work;
                        hits.0.clear();
                        simulator.restore(&config);
                        let Ok(is_taken) = simulator.step(step, &mut hits) else { continue };
                        hits.0.retain(|hit| wanted[*hit as usize] && !branch.gained.contains(hit));
                        hits.0.sort_unstable();
                        hits.0.dedup();
                        let key =
                            hits.0.iter().fold(branch.key, |key, &hit| key ^ mix(1, hit.into()));
                        let after = simulator.config();
                        let place =
                            control.iter().fold(key, |key, &slot| mix(key, after[slot] as u64));
                        if !is_taken && hits.0.is_empty() || !seen.insert(place) {
                            continue;
                        }
                        let gained: SmallVec<_> =
                            branch.gained.iter().chain(&hits.0).copied().collect();
                        let (score, at) = (branch.score + gained.len() as u64, steps.len() + 1);
                        children.push((random.word(), Branch { parent, at, gained, score, key }));
                        steps.push(step);
                        configs.extend_from_slice(after);
                    }
                }
            }
            children.sort_unstable_by_key(|(lot, own)| (!own.gained.len(), !own.score, *lot));
            level = kept.len()..kept.len() + children.len().min(*width);
            kept.extend(children.drain(..).take(*width).map(|(_, branch)| branch));
            idle += 1;
            if !level.is_empty() && kept[level.start].gained.len() > kept[best].gained.len() {
                (best, idle) = (level.start, 0);
            }
            if idle == PATIENCE {
                break;
            }
        }
        let back = std::iter::successors(Some(best), |&at| Some(kept[at].parent));
        let mut way = Vec::from_iter(back.take_while(|&at| at != 0));
        way.reverse();
        let gains = |at: usize| kept[at].gained.len() > kept[kept[at].parent].gained.len();
        let half =
            way.iter().enumerate().position(|(made, &at)| made + 1 >= DEPTH / 2 && gains(at));
        let mut test = steps.emptied();
        way.iter()
            .take(half.map_or(DEPTH, |last| last + 1))
            .for_each(|&at| test.push(steps.step(kept[at].at - 1)));
        test
    }
}
