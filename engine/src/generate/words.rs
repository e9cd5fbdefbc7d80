//! For `contexts`, a test is a word of the regular expression, so it must end in a final state.

use indexmap::IndexMap;

use super::search::{Mix, push_call};
use crate::cover::ends;
use crate::{Random, Subject, Suite};

const MAX_CONFIGURATIONS: usize = 100_000;
const DRAWS: usize = 32;

/// Takes each test to an end by the shortest way that a bounded search finds.
pub(super) fn finish(subject: &Subject, suite: &mut Suite, seed: u64) {
    let (program, mix, mut random) = (subject.program(), Mix::new(subject), Random::new(seed));
    let ends: Vec<_> =
        subject.components().map(|(c, drawn)| (program.machines[c].slot, ends(drawn))).collect();
    let is_end = |config: &[i64]| ends.iter().all(|(slot, ends)| ends[config[*slot] as usize]);
    let mut simulator = subject.simulator();
    for test in &mut suite.tests {
        let run = simulator.run(test, &mut ());
        // For each configuration: the one before it, and the call from there.
        let mut ways = IndexMap::from([(simulator.config().to_vec(), (0, test.prefix(0)))]);
        let (length, mut next) = (test.len(), 0);
        while run.is_ok() && next < ways.len().min(MAX_CONFIGURATIONS) {
            let config = ways.get_index(next).expect("it is listed").0.clone();
            if is_end(&config) {
                let back = std::iter::successors(Some(next), |&at| (at > 0).then(|| ways[at].0));
                for at in Vec::from_iter(back).into_iter().rev() {
                    test.extend(&ways[at].1, 0..ways[at].1.len());
                }
                break;
            }
            for input in program.offered_in(&config) {
                for _ in 0..if mix.ranges(input).is_empty() { 1 } else { DRAWS } {
                    push_call(test, input, &mix, &mut random);
                    simulator.restore(&config);
                    if ways.len() < MAX_CONFIGURATIONS
                        && simulator.step(test.step(length), &mut ()) == Ok(true)
                    {
                        let mut call = test.prefix(0);
                        call.push(test.step(length));
                        ways.entry(simulator.config().to_vec()).or_insert((next, call));
                    }
                    test.truncate(length);
                }
            }
            next += 1;
        }
    }
}
