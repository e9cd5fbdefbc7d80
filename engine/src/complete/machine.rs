//! A subject as a minimal Mealy machine in which every state answers every input.
//!
//! A dropped call is an input that shows nothing and changes nothing, so partial models need no
//! special case. An output is what one step adds to the traces.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::error::invalid;
use crate::program::all_arguments;
use crate::prove::{Interner, relevant_slots};
use crate::{Result, Shown, Subject, Test};

const MAX_INPUTS: u128 = 4096;
const MAX_CONFIGURATIONS: usize = 5_000;

pub(super) type State = usize;
pub(super) type Input = usize;

/// States are numbered breadth first from the initial one, which is 0.
pub(crate) struct Machine {
    pub(super) states: usize,
    /// The step that each input stands for.
    pub(super) alphabet: Test,
    pub(super) inputs: usize,
    /// How many reachable configurations are equivalent to an earlier one.
    pub(super) redundant: usize,
    /// For each state but the first: the transition that first reaches it.
    pub(super) parents: Vec<(State, Input)>,
    /// By state and input: the next state and the output.
    table: Vec<(u32, u32)>,
    /// By two states: the length of the shortest word that tells them apart.
    separations: Vec<u16>,
}

type Table = Vec<(u32, u32)>;

impl Machine {
    pub fn new(subject: &Subject) -> Result<Self> {
        let alphabet = alphabet(subject)?;
        let inputs = alphabet.len();
        let (configurations, table) = explore(subject, &alphabet)?;
        let rounds = refine(&table, configurations, inputs);
        let blocks = &rounds[rounds.len() - 1];
        // Blocks are numbered by their first members, so they too are in breadth-first order.
        let mut members = Vec::new();
        for (configuration, &block) in blocks.iter().enumerate() {
            members.extend((block as usize == members.len()).then_some(configuration));
        }
        let rows = members.iter().flat_map(|&member| &table[member * inputs..][..inputs]);
        let table: Table = rows.map(|&(next, output)| (blocks[next as usize], output)).collect();
        let mut parents = vec![(0, 0)];
        for (at, &(next, _)) in table.iter().enumerate() {
            parents.extend((next as usize == parents.len()).then(|| (at / inputs, at % inputs)));
        }
        let separation =
            |a: usize, b: usize| rounds.partition_point(|round| round[a] == round[b]) as u16;
        let separations =
            members.iter().flat_map(|&a| members.iter().map(move |&b| separation(a, b))).collect();
        let (states, redundant) = (members.len(), configurations - members.len());
        Ok(Self { states, alphabet, inputs, redundant, parents, table, separations })
    }

    #[inline]
    pub(super) fn next(&self, state: State, input: Input) -> State {
        self.table[state * self.inputs + input].0 as usize
    }

    #[inline]
    pub(super) fn differ(&self, a: State, b: State, input: Input) -> bool {
        self.table[a * self.inputs + input].1 != self.table[b * self.inputs + input].1
    }

    /// The length of the shortest word that tells two different states apart.
    #[inline]
    pub(super) fn separation(&self, a: State, b: State) -> usize {
        self.separations[a * self.states + b].into()
    }

    /// Such a word.
    pub(super) fn separator(&self, mut a: State, mut b: State) -> Vec<Input> {
        let lengths = (0..self.separation(a, b)).rev();
        let word = lengths.map(|left| {
            let leads_on = |&x: &Input| match (self.next(a, x), self.next(b, x)) {
                _ if left == 0 => self.differ(a, b, x),
                (a, b) => a != b && self.separation(a, b) == left,
            };
            let input = (0..self.inputs).find(leads_on).expect("the length came from some input");
            (a, b) = (self.next(a, input), self.next(b, input));
            input
        });
        word.collect()
    }

    /// How much of a word it takes to tell two states apart, if it does.
    pub(super) fn separated_after(
        &self,
        mut a: State,
        mut b: State,
        word: &[Input],
    ) -> Option<usize> {
        let position = word.iter().position(|&input| {
            let differ = self.differ(a, b, input);
            (a, b) = (self.next(a, input), self.next(b, input));
            differ
        });
        position.map(|at| at + 1)
    }

    /// A shortest word that reaches a state.
    pub(super) fn access(&self, state: State) -> Vec<Input> {
        let back = std::iter::successors(Some((state, 0)), |&(state, _)| {
            (state > 0).then(|| self.parents[state])
        });
        let mut word: Vec<Input> = back.skip(1).map(|(_, input)| input).collect();
        word.reverse();
        word
    }

    pub(super) fn test(&self, word: &[Input]) -> Test {
        let mut test = self.alphabet.emptied();
        word.iter().for_each(|&input| test.push(self.alphabet.step(input)));
        test
    }
}

fn alphabet(subject: &Subject) -> Result<Test> {
    let mut alphabet = Test::new(subject);
    for (input, port) in subject.program().ports.iter().enumerate() {
        if !all_arguments(input, &port.ranges, MAX_INPUTS - alphabet.len() as u128, &mut alphabet) {
            return Err(invalid!(
                "a complete suite tries every input with every argument, and `{}` takes them past \
                 the limit of {MAX_INPUTS}; narrow its parameters with `in LOW..HIGH`, or use the \
                 criterion `mutants`",
                subject.op(input).name
            ));
        }
    }
    Ok(alphabet)
}

fn explore(subject: &Subject, alphabet: &Test) -> Result<(usize, Table)> {
    let relevant = relevant_slots(subject.program(), None);
    let (mut simulator, mut configs) = (subject.simulator(), Interner::new(relevant.len()));
    let kept = |config: &[i64]| -> Vec<i64> {
        config
            .iter()
            .zip(&relevant)
            .map(|(&value, &relevant)| if relevant { value } else { 0 })
            .collect()
    };
    simulator.start(&mut ()).map_err(crate::Fault::at_start)?;
    configs.intern(&kept(simulator.config()));
    let (mut outputs, mut table) = (IndexSet::<Shown, FxBuildHasher>::default(), Table::new());
    for config in 0.. {
        if config == configs.len() {
            break;
        }
        if configs.len() > MAX_CONFIGURATIONS {
            return Err(invalid!(
                "a complete suite needs a small finite machine, and this model has more than \
                 {MAX_CONFIGURATIONS} combinations of states and values; use the criterion `mutants`"
            ));
        }
        for step in alphabet.steps() {
            let mut shown = Shown::default();
            simulator.restore(configs.get(config as u32));
            simulator.step(step, &mut shown).map_err(|fault| {
                invalid!(
                    "a complete suite tries every input in every state, and `{}` can fault ({fault}); \
                     guard against that, or use the criterion `mutants`",
                    subject.show_step(step)
                )
            })?;
            shown.normalise();
            table.push((
                configs.intern(&kept(simulator.config())).0,
                outputs.insert_full(shown).0 as u32,
            ));
        }
    }
    Ok((configs.len(), table))
}

/// Moore's refinement. In round `r`, states share a block if no word of length `r` separates them.
fn refine(table: &Table, states: usize, inputs: usize) -> Vec<Vec<u32>> {
    let mut rounds = vec![vec![0; states]];
    loop {
        let last = &rounds[rounds.len() - 1];
        let mut numbers = FxHashMap::default();
        let block = |state: usize| {
            let row = table[state * inputs..][..inputs].iter();
            let signature: Table =
                row.map(|&(next, output)| (last[next as usize], output)).collect();
            let fresh = numbers.len() as u32;
            *numbers.entry(signature).or_insert(fresh)
        };
        let blocks: Vec<u32> = (0..states).map(block).collect();
        if blocks == *last {
            return rounds;
        }
        rounds.push(blocks);
    }
}
