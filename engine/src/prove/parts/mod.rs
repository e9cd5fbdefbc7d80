//! Divides a program whose configurations are too many to list into parts that can be listed.
//!
//! A call runs to completion, and a caller learns nothing from it. So a unit, which is a machine
//! with those that it calls in a cycle, does only what its own inputs and the messages from other
//! units make it do. Alone, and sent any possible message at any time, it does all that and more:
//! what it cannot do then is infeasible. What it can do is a plan, and `steer` looks for the real
//! steps that send the plan's messages.

mod channels;
mod compass;
mod depth;
mod isolate;
mod ranges;
mod search;
mod steer;
mod units;
mod witnesses;

use fixedbitset::FixedBitSet;

use self::channels::Channels;
pub(super) use self::depth::never_runs_too_long;
use self::isolate::Echo;
use self::ranges::Ranges;
use self::search::Size;
pub(crate) use self::steer::Helm;
use self::units::Units;
use super::extent::Extent;
use super::reach::Reach;
use super::slices::Slices;
use crate::program::{Patch, Program};
use crate::simulate::{Code, Simulator};
use crate::{Budget, Result};

/// With more configurations, exploring the whole program decides nothing that the parts do not.
const HOPELESS: usize = 2_000_000;

pub(crate) struct Parts {
    pub views: Vec<View>,
    units: Units,
    channels: Channels,
    /// For each unit, the messages that it can be sent.
    inboxes: Vec<Vec<u32>>,
    /// The configuration after a test's start, which is where the units begin.
    started: Vec<i64>,
    size: Size,
    /// Messages are hit as if they were further targets.
    targets: usize,
    /// The whole program, which also hits the messages that it sends.
    tapped: (Program, Code),
}

/// One unit alone, with one group of its ghosts. Its inputs are the whole program's, and then one
/// for each message of the unit's inbox.
pub(crate) struct View {
    pub unit: usize,
    pub program: Program,
    pub code: Code,
    /// The targets that it may hit.
    pub own: FixedBitSet,
    /// Whether it hits the messages that the unit sends.
    sends: bool,
    pub reach: Reach,
}

impl Parts {
    /// `None` unless the program divides, and has more configurations than a few for each target and
    /// `most`: the second figure if it [is spread](Parts::is_spread), and else the first.
    pub(super) fn of(
        program: &Program,
        code: &Code,
        targets: usize,
        most: [usize; 2],
        extent: Extent,
        budget: &Budget,
    ) -> Result<Option<Self>> {
        let is_sliced = Slices::of(program).is_some();
        if program.offers().nth(1).is_none() && program.charts.len() < 2 && !is_sliced {
            return Ok(None);
        }
        let units = Units::of(program);
        let mut simulator = Simulator::new(code);
        if units.len() == 1 && !is_sliced || simulator.start(&mut ()).is_err() {
            return Ok(None);
        }
        let (started, ranges) = (simulator.config().to_vec(), Ranges::of(program));
        let most = most.map(|most| most + 4 * targets);
        let Some(size) = search::size_beyond((program, code), &units, &ranges, &started, most)
        else {
            return Ok(None);
        };
        let channels = Channels::of(program, &units, &ranges);
        let tapped = isolate::tapped(program, &units, &channels, targets);
        let code = Code::new(&tapped);
        let mut parts = Self {
            views: Vec::new(),
            inboxes: vec![Vec::new(); units.len()],
            units,
            channels,
            started,
            size,
            targets,
            tapped: (tapped, code),
        };
        let mut sent = FixedBitSet::with_capacity(parts.channels.messages());
        for unit in 0..parts.units.len() {
            let is_for_unit = |&message: &usize| {
                parts.units.of_machine[parts.channels.of_message(message).0.machine] == unit
            };
            parts.inboxes[unit] = sent.ones().filter(is_for_unit).map(|m| m as u32).collect();
            parts.add_views(program, unit, extent, &mut sent, budget)?;
        }
        Ok(Some(parts))
    }

    /// Also notes the messages that the unit may send, which only later units receive.
    fn add_views(
        &mut self,
        program: &Program,
        unit: usize,
        mut extent: Extent,
        sent: &mut FixedBitSet,
        budget: &Budget,
    ) -> Result<()> {
        let alone = isolate::alone(program, self, unit, Echo::Hit(self.targets));
        let slices = Slices::new(&alone);
        for slice in 0..slices.len {
            let (program, mut own) = slices.slice(slice, self.targets + sent.len());
            if own.is_clear() {
                continue;
            }
            let messages = Vec::from_iter(own.ones().filter(|&hit| hit >= self.targets));
            own.remove_range(self.targets..);
            let (code, sends) = (Code::new(&program), !messages.is_empty());
            let own_extent =
                if extent == Extent::Unit && !sends && slice > 0 { Extent::Slice } else { extent };
            let reach = Reach::of_some(&program, &code, &own, own_extent, budget)?;
            let (graph, is_complete) = (&reach.space.graph, reach.space.is_complete());
            // Where ghosts crowd the slices and one is too large, the others are too.
            if slices.are_shared && reach.space.is_sample() && !own.is_subset(&graph.reached) {
                extent = Extent::Sample;
            }
            let possible =
                |&hit: &usize| !is_complete || graph.reached[hit] || graph.hit_in_faults[hit];
            sent.extend(messages.into_iter().filter(possible).map(|hit| hit - self.targets));
            let mut own_targets = FixedBitSet::with_capacity(self.targets);
            own_targets.extend(own.ones());
            self.views.push(View { unit, program, code, own: own_targets, sends, reach });
        }
        Ok(())
    }

    /// Whether tests move several large units by themselves, rather than mostly one.
    pub fn is_spread(&self) -> bool {
        self.size.is_spread
    }

    pub fn units(&self) -> usize {
        self.units.len()
    }

    /// Whether an input of a view stands for a message.
    pub fn is_message(&self, input: usize) -> bool {
        input >= self.tapped.0.ports.len()
    }

    /// Whether it is of no use to try on the whole program what the parts leave open. The views of
    /// a single unit are exact. Only solving the whole finds arguments that are passed on.
    pub(super) fn say_all(&self) -> bool {
        let is_listed = || self.views.iter().all(|view| view.reach.space.is_exhaustive());
        self.units() == 1
            || self.size.configurations > HOPELESS
                && is_listed()
                && self.channels.all().all(|own| own.is_listed())
    }

    /// The unit that holds all of a mutant's changes, if one does.
    pub(super) fn unit_of(&self, program: &Program, patch: &Patch) -> Option<usize> {
        let machines = patch.cells.iter().filter_map(|(cell, _)| program.place(*cell));
        let mut units = machines.map(|place| self.units.of_machine[place.machine]);
        let first = units.next()?;
        units.all(|unit| unit == first).then_some(first)
    }

    /// A unit alone, in whose trace are the messages that it sends.
    pub(super) fn showing(&self, program: &Program, unit: usize) -> Program {
        isolate::alone(program, self, unit, Echo::Show(program.machines.len()))
    }

    /// A mutant as a patch on [`Parts::showing`].
    pub(super) fn patch_for(&self, program: &Program, unit: usize, patch: &Patch) -> Patch {
        isolate::patch(program, self, unit, patch)
    }

    /// Whether [`Parts::showing`] tells apart all of a unit's messages that their receivers do.
    pub(super) fn shows_all(&self, unit: usize) -> bool {
        self.channels.all().all(|channel| {
            channel.is_listed() || !channel.is_read || !channel.senders.contains(&unit)
        })
    }

    /// The inputs of the units that a unit's messages can affect.
    pub(super) fn inputs_after(&self, unit: usize) -> Vec<usize> {
        let program = &self.tapped.0;
        let is_after = |input: &usize| {
            self.units.upstream[self.units.of_machine[program.ports[*input].machine]][unit]
        };
        (0..program.ports.len()).filter(is_after).collect()
    }

    pub fn helm(&self) -> Helm<'_> {
        Helm::new(self)
    }
}
