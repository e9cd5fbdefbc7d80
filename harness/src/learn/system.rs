//! What is learnt: something that can be reset and given inputs.

use serde_json::Value;

use crate::protocol::RESET;
use crate::{Adapter, Trouble};

/// Each call returns the names that it showed.
pub trait System {
    fn reset(&mut self) -> Result<Vec<String>, Trouble>;

    fn step(&mut self, input: &str) -> Result<Vec<String>, Trouble>;

    /// A reset, if it is asked for, and the inputs. `shown` gets a list for each that succeeds.
    fn run(
        &mut self,
        resets: bool,
        inputs: &[&str],
        shown: &mut Vec<Vec<String>>,
    ) -> Result<(), Trouble> {
        if resets {
            shown.push(self.reset()?);
        }
        inputs.iter().try_for_each(|input| self.step(input).map(|names| shown.push(names)))
    }
}

fn request(input: &str) -> String {
    [r#"{"component":"","op":"#, &Value::from(input).to_string(), r#","args":[]}"#].concat()
}

impl System for Adapter<'_> {
    fn reset(&mut self) -> Result<Vec<String>, Trouble> {
        Ok(Adapter::reset(self)?.observed.joined())
    }

    fn step(&mut self, input: &str) -> Result<Vec<String>, Trouble> {
        Ok(self.ask(&request(input))?.observed.joined())
    }

    /// Waking another process takes longer than most answers do, so a run wakes it once.
    fn run(
        &mut self,
        resets: bool,
        inputs: &[&str],
        shown: &mut Vec<Vec<String>>,
    ) -> Result<(), Trouble> {
        let steps: Vec<String> = inputs.iter().copied().map(request).collect();
        let requests = resets.then_some(RESET).into_iter().chain(steps.iter().map(String::as_str));
        let mut answers = Vec::with_capacity(steps.len() + 1);
        let outcome = self.ask_all(&Vec::from_iter(requests), &mut answers);
        shown.extend(answers.into_iter().map(|answer| answer.observed.joined()));
        outcome
    }
}
