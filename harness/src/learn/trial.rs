//! Runs tests of a hypothesis on the system, until one shows it wrong.
//!
//! A test follows the hypothesis, so its steps can be sent without waiting for their outputs. But
//! those sent after a wrong output were not needed. So the longer a hypothesis has held, the more
//! steps go together.

use super::Error;
use super::mealy::Mealy;
use super::teacher::Teacher;
use super::tree::{Input, Node, Output, ROOT, Tree};

/// For so many steps that a hypothesis has survived, one more may be sent ahead.
const STEPS_FOR_ONE_AHEAD: u64 = 100;

pub enum Stop {
    Wrong(Node),
    Failed(Error),
}

pub struct Trial<'t, 'a> {
    machine: &'t Mealy,
    teacher: &'t mut Teacher<'a>,
    /// The steps that were sent before the trial.
    earlier: u64,
    /// Where the steps that were checked have led.
    node: Node,
    /// The further steps, and their outputs in the hypothesis.
    unchecked: Vec<Input>,
    expected: Vec<Output>,
    /// Where the whole of the current test leads.
    state: usize,
}

impl<'t, 'a> Trial<'t, 'a> {
    /// The first node of a run of the `tests` whose output the machine does not predict.
    pub fn counterexample(
        machine: &'t Mealy,
        teacher: &'t mut Teacher<'a>,
        tests: impl FnOnce(&mut Self) -> Result<(), Stop>,
    ) -> Result<Option<Node>, Error> {
        let (earlier, unchecked, expected) = (teacher.progress.steps, Vec::new(), Vec::new());
        let mut trial =
            Self { machine, teacher, earlier, node: ROOT, unchecked, expected, state: 0 };
        match tests(&mut trial).and_then(|()| trial.check()) {
            Ok(()) => Ok(None),
            Err(Stop::Wrong(node)) => Ok(Some(node)),
            Err(Stop::Failed(error)) => Err(error),
        }
    }

    /// It has the tests before the last reset.
    pub fn tree(&self) -> &Tree {
        self.teacher.tree()
    }

    pub fn state(&self) -> usize {
        self.state
    }

    /// The steps of the current test.
    pub fn length(&self) -> usize {
        self.tree().depth(self.node) + self.unchecked.len()
    }

    pub fn reset(&mut self) -> Result<(), Stop> {
        self.check()?;
        (self.node, self.state) = (ROOT, 0);
        Ok(())
    }

    pub fn step(&mut self, input: Input) -> Result<(), Stop> {
        let transition = self.machine.transition(self.state, input);
        self.state = self.machine.posts[transition];
        self.unchecked.push(input);
        self.expected.push(self.machine.outputs[transition]);
        let ahead = (self.teacher.progress.steps - self.earlier) / STEPS_FOR_ONE_AHEAD;
        if self.unchecked.len() as u64 > ahead { self.check() } else { Ok(()) }
    }

    fn check(&mut self) -> Result<(), Stop> {
        let end = self.teacher.check(self.node, &self.unchecked, &self.expected);
        let (end, tree) = (end.map_err(Stop::Failed)?, self.teacher.tree());
        let last = (tree.depth(end) - tree.depth(self.node)).checked_sub(1);
        if last.is_some_and(|last| tree.output(end) != self.expected[last]) {
            return Err(Stop::Wrong(end));
        }
        self.node = end;
        self.unchecked.clear();
        self.expected.clear();
        Ok(())
    }
}
