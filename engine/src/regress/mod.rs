//! Regression: carries a suite over to a changed model. Tests that still run stay as they are,
//! obsolete ones are repaired, and the cheapest new ones restore coverage.

mod compare;
mod repair;

use rustc_hash::FxHashSet;

use crate::{Budget, Job, Outcome, Result, Subject, Suite, Test, generate};
use compare::Comparison;
use repair::Repairer;

/// What a change of the model means for a test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fate {
    /// It touches nothing that changed.
    Identical,
    /// It runs, through something that changed.
    Retest,
    /// It no longer runs. Unless it is repaired, it leaves the suite.
    Obsolete { reason: String, is_repaired: bool },
}

pub struct Regression {
    /// For each old test.
    pub fates: Vec<Fate>,
    /// How many tests of the new suite, its first, come from the old one.
    pub kept: usize,
    pub outcome: Outcome,
}

/// `job` is for the new model. Its generator must keep the tests that it starts from, as `auto` does.
pub fn regress(old: &Subject, suite: &Suite, job: &Job, budget: &Budget) -> Result<Regression> {
    let Job { subject, targets, .. } = *job;
    let comparison = Comparison::new(old, subject)?;
    let carried: Vec<_> = suite.tests.iter().map(|test| comparison.carry(test)).collect();
    let mut fates: Vec<Fate> =
        suite.tests.iter().zip(&carried).map(|(test, new)| comparison.fate(test, new)).collect();

    let runs = |index: &usize| !matches!(fates[*index], Fate::Obsolete { .. });
    let (runnable, obsolete): (Vec<usize>, Vec<usize>) = (0..fates.len()).partition(runs);
    let mut kept: Vec<(usize, Test)> =
        runnable.into_iter().map(|index| (index, carried[index].test.clone())).collect();
    let measure = |tests| targets.measure(subject, &Suite::new(tests), budget).map(|c| c.covered);
    let mut covered = measure(kept.iter().map(|(_, test)| test.clone()).collect())?;
    let mut present: FxHashSet<Test> = kept.iter().map(|(_, test)| test.clone()).collect();
    let mut repairer = Repairer::new(subject, job.seed);
    let most = job.generator.max_length().unwrap_or(usize::MAX);
    for index in obsolete {
        let (test, surviving) = repairer.repair(&carried[index], most, budget)?;
        let covers = measure(vec![test.clone()])?;
        // With less than half of its steps it is another test, which must earn its place.
        let is_worthwhile =
            2 * surviving >= suite.tests[index].len() || !covers.is_subset(&covered);
        if surviving > 0 && is_worthwhile && test.len() <= most && present.insert(test.clone()) {
            covered.union_with(&covers);
            kept.push((index, test));
            if let Fate::Obsolete { is_repaired, .. } = &mut fates[index] {
                *is_repaired = true;
            }
        }
    }
    kept.sort_by_key(|&(index, _)| index);

    let (names, tests) = kept.into_iter().map(|(index, test)| (suite.name(index), test)).unzip();
    let start = Suite { tests, names };
    let mut outcome = generate(&Job { start: Some(&start), ..*job }, budget)?;
    // A new test never takes the name of one that has gone, whose results may be on record.
    let taken: FxHashSet<String> = (0..fates.len()).map(|index| suite.name(index)).collect();
    let last =
        taken.iter().filter_map(|name| name.strip_prefix("test-")?.parse::<u32>().ok()).max();
    let fresh = (u64::from(last.unwrap_or(0)) + 1..).map(|number| format!("test-{number}"));
    let names = start.names.iter().cloned().chain(fresh.filter(|name| !taken.contains(name)));
    outcome.suite.names = names.take(outcome.suite.tests.len()).collect();
    Ok(Regression { fates, kept: start.tests.len(), outcome })
}
