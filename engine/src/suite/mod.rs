//! Tests and suites, as flat arrays of numbers.

mod graphwalker;
mod read;
mod write;

use std::ops::Range;

pub use read::{StepEntry, StepResolver, SuiteFile};
use statemill_model::Type;

use crate::Subject;

/// The version of the suite file format.
const FORMAT: u32 = 1;

/// One call of an input. `args` may be padded with zeros past the op's parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step<'a> {
    /// An index into [`Subject::inputs`].
    pub input: usize,
    pub args: &'a [i64],
}

/// Every step takes the same number of words: its input, and room for the subject's longest call.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Test {
    width: usize,
    /// Kept, since working it out takes a division.
    len: usize,
    words: Vec<i64>,
}

impl Test {
    pub fn new(subject: &Subject) -> Self {
        Self::with_arity(subject.program().arity)
    }

    pub(crate) fn with_arity(arity: usize) -> Self {
        Self { width: arity + 1, len: 0, words: Vec::new() }
    }

    /// An empty test of the same subject.
    pub fn emptied(&self) -> Self {
        Self { width: self.width, len: 0, words: Vec::new() }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    #[inline]
    pub fn step(&self, index: usize) -> Step<'_> {
        step(&self.words[index * self.width..][..self.width])
    }

    #[inline]
    pub fn steps(&self) -> impl ExactSizeIterator<Item = Step<'_>> + DoubleEndedIterator + Clone {
        self.words.chunks_exact(self.width).map(step)
    }

    #[inline]
    pub fn args_mut(&mut self, index: usize) -> &mut [i64] {
        &mut self.words[index * self.width..][1..self.width]
    }

    #[inline]
    pub fn push(&mut self, step: Step) {
        self.words.push(step.input as i64);
        // For a few words, a loop beats the calls that copy and fill.
        for at in 0..self.width - 1 {
            self.words.push(step.args.get(at).copied().unwrap_or(0));
        }
        self.len += 1;
    }

    /// Overwrites one step with another.
    #[inline]
    pub(crate) fn copy_step(&mut self, from: usize, to: usize) {
        for word in 0..self.width {
            self.words[to * self.width + word] = self.words[from * self.width + word];
        }
    }

    pub fn insert(&mut self, index: usize, step: Step) {
        self.push(step);
        self.words[index * self.width..].rotate_right(self.width);
    }

    pub fn remove(&mut self, steps: Range<usize>) {
        self.words.drain(steps.start * self.width..steps.end * self.width);
        self.len -= steps.len();
    }

    #[inline]
    pub fn truncate(&mut self, steps: usize) {
        self.words.truncate(steps * self.width);
        self.len = self.len.min(steps);
    }

    /// A copy of the first steps.
    pub fn prefix(&self, steps: usize) -> Self {
        Self { width: self.width, len: steps, words: self.words[..steps * self.width].to_vec() }
    }

    /// An empty test of the same subject.
    pub(crate) fn empty_with_room(&self, steps: usize) -> Self {
        Self { width: self.width, len: 0, words: Vec::with_capacity(steps * self.width) }
    }

    /// Appends some steps of another test of the same subject.
    #[inline]
    pub fn extend(&mut self, other: &Test, steps: Range<usize>) {
        self.len += steps.len();
        self.words
            .extend_from_slice(&other.words[steps.start * self.width..steps.end * self.width]);
    }
}

#[inline]
fn step(words: &[i64]) -> Step<'_> {
    Step { input: words[0] as usize, args: &words[1..] }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Suite {
    pub tests: Vec<Test>,
    /// The names of the first tests, where they have their own.
    pub names: Vec<String>,
}

impl Suite {
    pub fn new(tests: Vec<Test>) -> Self {
        Self { tests, names: Vec::new() }
    }

    pub fn name(&self, test: usize) -> String {
        self.names.get(test).cloned().unwrap_or_else(|| format!("test-{}", test + 1))
    }

    pub fn steps(&self) -> usize {
        self.tests.iter().map(Test::len).sum()
    }

    pub fn cost(&self, reset_cost: u64) -> u64 {
        self.steps() as u64 + reset_cost * self.tests.len() as u64
    }
}

impl Subject {
    /// A value as the model would write it.
    pub fn show_value(&self, ty: Type, value: i64) -> String {
        match ty {
            Type::Int => value.to_string(),
            Type::Bool => (value != 0).to_string(),
            Type::Enum(index) => self.model().enums[index].values[value as usize].clone(),
        }
    }

    /// A step for people: `deposit(5)`.
    pub fn show_step(&self, step: Step) -> String {
        let op = self.op(step.input);
        let name = self.qualify(self.inputs()[step.input].component, &op.name);
        let args = op.parameters.iter().zip(step.args);
        let args: Vec<String> = args.map(|(p, &value)| self.show_value(p.ty, value)).collect();
        if args.is_empty() { name } else { format!("{name}({})", args.join(", ")) }
    }

    pub fn show_test(&self, test: &Test) -> String {
        test.steps().map(|step| self.show_step(step)).collect::<Vec<_>>().join(" ")
    }
}
