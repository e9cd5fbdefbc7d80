//! The calls between units, numbered as messages.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::ranges::{Range, Ranges};
use super::units::Units;
use crate::Test;
use crate::program::{Action, NONE, Program, Term, all_arguments};

/// Up to this many combinations of arguments are a message each.
const MOST_LISTED: u128 = 16;

/// A machine, one of its ops, and the values that the caller gives ghosts for the call.
type Key = (usize, usize, Vec<(usize, i64)>);

pub(super) struct Channel {
    pub machine: usize,
    pub op: usize,
    pub carries: Vec<(usize, i64)>,
    pub ranges: Vec<Range>,
    /// The arguments of each message. If there are none, one message stands for all in `ranges`.
    pub listed: Vec<Vec<i64>>,
    pub first_message: usize,
    pub senders: Vec<usize>,
    /// Whether the callee may read the arguments.
    pub is_read: bool,
}

impl Channel {
    pub fn is_listed(&self) -> bool {
        !self.listed.is_empty()
    }
}

#[derive(Default)]
pub(super) struct Channels(IndexMap<Key, Channel, FxBuildHasher>);

/// The key of the call that follows these actions.
fn key(program: &Program, before: &[Action], machine: usize, op: usize) -> Key {
    let settings = before.iter().rev().map_while(|action| match *action {
        Action::Assign(slot, Term::Const(value)) if program.carried.contains(&slot) => {
            Some((slot, value))
        }
        _ => None,
    });
    let mut carries: Vec<(usize, i64)> = settings.collect();
    carries.sort_by_key(|&(slot, _)| slot);
    carries.dedup_by_key(|&mut (slot, _)| slot);
    carries.retain(|&(_, value)| value != 0);
    (machine, op, carries)
}

fn reads_arguments(program: &Program, machine: usize, op: usize) -> bool {
    let (own, mut reads) = (&program.machines[machine], program.chart(machine).is_some());
    let mut read = |term: &Term| term.visit(&mut |part| reads |= matches!(part, Term::Arg(_)));
    for rule in (0..own.states.len()).flat_map(|state| program.cell(own.column(Some(op)) + state)) {
        program.guards.get(rule.guard as usize).inspect(|guard| read(guard));
        let effect = program.blocks.get(rule.effect as usize).map_or(&[][..], Vec::as_slice);
        Action::visit(effect, &mut |action| action.terms().iter().for_each(&mut read));
    }
    reads
}

impl Channels {
    pub fn of(program: &Program, units: &Units, ranges: &Ranges) -> Self {
        let mut channels = Self::default();
        for (place, rule) in program.placed_rules() {
            let Some(args) = ranges.arguments_of(place.op.map(|op| (place.machine, op))) else {
                continue;
            };
            let sender = units.of_machine[place.machine];
            for block in [rule.effect, rule.entry].into_iter().filter(|&block| block != NONE) {
                let block = &program.blocks[block as usize];
                channels.add(program, units, sender, block, &|term| ranges.of_term(term, &args));
            }
        }
        let mut messages = 0;
        for channel in channels.0.values_mut() {
            let mut calls = Test::with_arity(channel.ranges.len());
            all_arguments(0, &channel.ranges, MOST_LISTED, &mut calls);
            channel.listed = calls.steps().map(|call| call.args.to_vec()).collect();
            channel.first_message = messages;
            messages += channel.listed.len().max(1);
        }
        channels
    }

    fn add(
        &mut self,
        program: &Program,
        units: &Units,
        sender: usize,
        block: &[Action],
        range: &impl Fn(&Term) -> Range,
    ) {
        for (at, action) in block.iter().enumerate() {
            match action {
                Action::If(_, then, otherwise) => {
                    self.add(program, units, sender, then, range);
                    self.add(program, units, sender, otherwise, range);
                }
                &Action::Call { machine, op, ref args } if units.of_machine[machine] != sender => {
                    let key = key(program, &block[..at], machine, op);
                    let channel = self.0.entry(key.clone()).or_insert_with(|| Channel {
                        machine,
                        op,
                        carries: key.2,
                        ranges: args.iter().map(range).collect(),
                        listed: Vec::new(),
                        first_message: 0,
                        senders: Vec::new(),
                        is_read: reads_arguments(program, machine, op),
                    });
                    for (own, more) in channel.ranges.iter_mut().zip(args.iter().map(range)) {
                        *own = (own.0.min(more.0), own.1.max(more.1));
                    }
                    if !channel.senders.contains(&sender) {
                        channel.senders.push(sender);
                    }
                }
                _ => {}
            }
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &Channel> {
        self.0.values()
    }

    pub fn messages(&self) -> usize {
        self.0.last().map_or(0, |(_, last)| last.first_message + last.listed.len().max(1))
    }

    /// The channel of the call that follows these actions, unless the program never makes it.
    pub fn of_call(
        &self,
        program: &Program,
        before: &[Action],
        (machine, op): (usize, usize),
    ) -> Option<&Channel> {
        self.0.get(&key(program, before, machine, op))
    }

    /// A message's channel, and its arguments if they are listed.
    pub fn of_message(&self, message: usize) -> (&Channel, Option<&[i64]>) {
        let channel = &self.0[self.0.partition_point(|_, own| own.first_message <= message) - 1];
        (channel, channel.listed.get(message - channel.first_message).map(Vec::as_slice))
    }
}
