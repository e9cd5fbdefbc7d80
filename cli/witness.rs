//! A test that shows a target to be feasible, or a mutant to be killable.

use std::fmt;

use serde::{Serialize, Serializer};
use statemill_engine::{Subject, Test};

/// In JSON, it is the steps as a suite has them.
pub struct Witness<'a> {
    pub subject: &'a Subject,
    pub test: Test,
}

impl Serialize for Witness<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.test.steps().map(|step| self.subject.step_json(step)))
    }
}

impl fmt::Display for Witness<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const SHOWN: usize = 24;
        if self.test.is_empty() {
            return f.write_str("the start");
        }
        let steps = self.test.steps().take(SHOWN);
        let has_spaces = steps.clone().any(|step| self.subject.op(step.input).name.contains(' '));
        let steps = Vec::from_iter(steps.map(|step| self.subject.show_step(step)));
        f.write_str(&steps.join(if has_spaces { "; " } else { " " }))?;
        if self.test.len() > SHOWN { write!(f, " … ({} steps)", self.test.len()) } else { Ok(()) }
    }
}
