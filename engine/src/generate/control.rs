//! Coverage-blind random suites of a given shape: what length alone achieves.

use super::search::{Mix, push_call};
use crate::simulate::{Code, Simulator};
use crate::{Budget, Random, Result, Subject, Suite, Test};

/// After this many calls in a row that are not taken, a walk is at a dead end.
const TRIES: usize = 64;
/// How often a walk may back out of a dead end.
const RETREATS: usize = 32;
/// Keeps these streams apart from those of a search with the same seed.
const STREAM: u64 = u64::MAX;

/// The `index`-th random suite with as many tests and steps as `like`.
///
/// Each test is a random executable walk as long as its counterpart. Steps that a walk cannot take
/// go to the next one. Only if none can take them are they calls that the model drops.
pub fn control(
    subject: &Subject,
    like: &Suite,
    seed: u64,
    index: u32,
    budget: &Budget,
) -> Result<Suite> {
    subject.check_start()?;
    let random = Random::stream(seed, &[STREAM, index.into()]);
    let (simulator, mix) = (subject.simulator(), Mix::new(subject));
    let mut walker = Walker { subject, simulator, mix, random, budget };
    let (mut tests, mut owed) = (vec![Test::new(subject); like.tests.len()], 0);
    for (test, model) in tests.iter_mut().zip(&like.tests) {
        // At most twice its share, so that debts cannot make the work quadratic.
        walker.walk(test, model.len() + owed.min(model.len()))?;
        owed = owed + model.len() - test.len();
    }
    for test in &mut tests {
        let length = test.len();
        if owed > 0 {
            walker.walk(test, length + owed.min(length + 1))?;
            owed -= test.len() - length;
        }
    }
    for test in tests.iter_mut().rev() {
        if owed > 0 {
            owed -= walker.pad(test, owed);
        }
    }
    Ok(Suite::new(tests))
}

struct Walker<'a> {
    subject: &'a Subject,
    simulator: Simulator<&'a Code>,
    mix: Mix<'a>,
    random: Random,
    budget: &'a Budget,
}

impl Walker<'_> {
    /// Makes the test this long, or as long as it can.
    fn walk(&mut self, longest: &mut Test, length: usize) -> Result<()> {
        let (mut test, mut offered) = (longest.clone(), Vec::new());
        for _ in 0..=RETREATS {
            self.budget.poll()?;
            self.replay(&test);
            let mut failures = 0;
            while test.len() < length && failures < TRIES {
                offered.clear();
                offered.extend(self.subject.program().offered_in(self.simulator.config()));
                if offered.is_empty() {
                    break;
                }
                let input = *self.random.pick(&offered);
                failures = if self.try_call(&mut test, input, true) { 0 } else { failures + 1 };
            }
            if test.len() > longest.len() {
                longest.clone_from(&test);
            }
            if test.len() >= length || test.is_empty() {
                break;
            }
            let reach = (test.len() >> self.random.below(test.len().ilog2() as usize + 1)).max(1);
            test.truncate(test.len() - 1 - self.random.below(reach));
        }
        Ok(())
    }

    /// Appends calls, taken or not, and returns how many.
    fn pad(&mut self, test: &mut Test, wanted: usize) -> usize {
        self.replay(test);
        let (length, mut failures) = (test.len(), 0);
        while test.len() < length + wanted && failures < TRIES {
            let input = self.random.below(self.mix.inputs());
            failures = if self.try_call(test, input, false) { 0 } else { failures + 1 };
        }
        test.len() - length
    }

    fn replay(&mut self, test: &Test) {
        self.simulator.run(test, &mut ()).expect("a walk keeps no step that faults");
    }

    fn try_call(&mut self, test: &mut Test, input: usize, must_be_taken: bool) -> bool {
        let at = test.len();
        let before = smallvec::SmallVec::<[i64; 16]>::from_slice(self.simulator.config());
        push_call(test, input, &self.mix, &mut self.random);
        let outcome = self.simulator.step(test.step(at), &mut ());
        let is_kept = outcome.is_ok_and(|taken| taken || !must_be_taken);
        if !is_kept {
            test.truncate(at);
            self.simulator.restore(&before);
        }
        is_kept
    }
}
