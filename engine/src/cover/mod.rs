//! Criteria, their targets, and the coverage of a suite.

mod criteria;
mod criterion;
mod only;
mod probes;
mod tracer;

use fixedbitset::FixedBitSet;

use criteria::Family;
pub use criteria::{ContextRow, ContextTables};
pub(crate) use criteria::{check_flat, ends, mappings};
pub use criterion::Criterion;
pub(crate) use probes::Probes;
pub use tracer::Tracer;

use crate::complete::FaultDomain;
use crate::error::invalid;
use crate::program::{self, Program};
use crate::prove::{Cache, Prior, Reach};
use crate::simulate::{Code, Fault, Simulator};
use crate::{Budget, Element, Mutants, Oracle, Result, Subject, Suite, Test, score};

const MAX_TARGETS: usize = 1 << 28;

/// What a criterion may depend on, besides the subject.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize,
)]
pub struct TargetOptions {
    pub mutant_seed: u64,
    pub oracle: Oracle,
    pub extra_states: usize,
}

/// The targets of a criterion on a subject, numbered from 0: first those that probes report, and
/// then one for each mutant to kill.
pub struct Targets {
    criterion: Criterion,
    options: TargetOptions,
    /// Each with the number of its first target.
    families: Vec<(usize, Box<dyn Family>)>,
    /// If the criterion is narrowed: the families' number of each target.
    kept: Option<Vec<u32>>,
    probed: usize,
    sees_drops: bool,
    mutants: Option<Mutants>,
    /// Of `complete`, which has no other targets.
    fault_domain: Option<FaultDomain>,
    pub(crate) program: Program,
    code: Code,
    reach: Cache<Reach>,
}

/// What a suite covers.
#[derive(Clone, Debug)]
pub struct Coverage {
    pub covered: FixedBitSet,
    /// Tests on which the model faults. They cover nothing.
    pub faulty_tests: Vec<(usize, Fault)>,
    pub dropped_steps: usize,
}

impl Targets {
    pub fn new(subject: &Subject, criterion: &Criterion, options: &TargetOptions) -> Result<Self> {
        let mut probes = Probes::new(subject);
        let mut families = Vec::new();
        for kind in criterion.kinds() {
            let family = (kind?.place)(subject, &mut probes)?;
            let first = probes.offset;
            probes.offset += family.len();
            families.push((first, family));
        }
        let mut probed = probes.offset;
        if probed > MAX_TARGETS {
            return Err(invalid!(
                "`{criterion}` has {probed} targets on this model, and the limit is {MAX_TARGETS}; \
                 choose a weaker criterion or a smaller context"
            ));
        }
        let mutants = criterion.mutant_set();
        let mut mutants =
            mutants.map(|set| Mutants::new(subject, set, options.mutant_seed)).transpose()?;
        let mut kept = None;
        if !criterion.only().is_empty() {
            let only = only::elements(subject, criterion.only())?;
            let wanted = families.iter().flat_map(|(first, family)| {
                let passes = |&target: &usize| {
                    family.routes(subject, target).iter().flatten().any(|e| only.contains(e))
                };
                (0..family.len()).filter(passes).map(move |target| (first + target) as u32)
            });
            let kept = kept.insert(Vec::from_iter(wanted));
            probes.renumber(kept);
            probed = kept.len();
            mutants.iter_mut().for_each(|mutants| mutants.retain(|site| only.contains(&site)));
        }
        if criterion.is_complete() && kept.is_some() {
            return Err(invalid!(
                "a suite is complete for a whole machine, so `complete` cannot be narrowed; choose a context instead"
            ));
        }
        let fault_domain = criterion
            .complete
            .map(|minimal| FaultDomain::new(subject, options.extra_states, minimal))
            .transpose()?;
        let program = program::lower(subject, &probes);
        let code = Code::new(&program);
        let (criterion, options) = (criterion.clone(), *options);
        let targets = Self {
            criterion,
            options,
            families,
            kept,
            sees_drops: probes.see_drops(),
            probed,
            mutants,
            fault_domain,
            program,
            code,
            reach: Cache::default(),
        };
        targets.simulator().start(&mut ()).map_err(Fault::at_start)?;
        Ok(targets)
    }

    pub fn criterion(&self) -> &Criterion {
        &self.criterion
    }

    pub fn options(&self) -> &TargetOptions {
        &self.options
    }

    pub fn len(&self) -> usize {
        self.probed
            + self.mutants.as_ref().map_or(0, Mutants::len)
            + self.fault_domain().map_or(0, FaultDomain::len)
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many targets the probes report. The rest are mutants.
    pub fn probed(&self) -> usize {
        self.probed
    }

    pub(crate) fn fault_domain(&self) -> Option<&FaultDomain> {
        self.fault_domain.as_ref()
    }

    pub fn mutants(&self) -> Option<&Mutants> {
        self.mutants.as_ref()
    }

    /// Whether a call that the model drops can cover a target.
    pub fn wants_dropped_steps(&self) -> bool {
        self.mutants.is_some() || self.fault_domain.is_some() || self.sees_drops
    }

    pub fn name(&self, subject: &Subject, target: usize) -> String {
        if let Some(domain) = &self.fault_domain {
            return domain.name(subject, target);
        }
        match self.family(target) {
            Ok((family, target)) => family.name(subject, target),
            Err((mutants, mutant)) => mutants.id(mutant),
        }
    }

    /// The ways to cover a target. Each lists the drawn elements that it passes, in order.
    pub fn routes(&self, subject: &Subject, target: usize) -> Vec<Vec<Element>> {
        if self.fault_domain.is_some() {
            return Vec::new();
        }
        match self.family(target) {
            Ok((family, target)) => family.routes(subject, target),
            Err((mutants, mutant)) => mutants.sites(mutant).map(|site| vec![site]).collect(),
        }
    }

    fn family(
        &self,
        target: usize,
    ) -> std::result::Result<(&dyn Family, usize), (&Mutants, usize)> {
        match &self.mutants {
            Some(mutants) if target >= self.probed => Err((mutants, target - self.probed)),
            _ => {
                let target = self.kept.as_ref().map_or(target, |kept| kept[target] as usize);
                let at = self.families.partition_point(|(first, _)| *first <= target) - 1;
                let (first, family) = &self.families[at];
                Ok((family.as_ref(), target - first))
            }
        }
    }

    /// Runs the model with the probes, which report to [`crate::Observer::hit`].
    pub fn simulator(&self) -> Simulator<&Code> {
        Simulator::new(&self.code)
    }

    /// What is known about the probed targets, worked out on first use.
    pub(crate) fn reach(&self, budget: &Budget) -> Result<&Reach> {
        self.reach.get(|| Reach::new(&self.program, &self.code, self.prior(budget)?, budget))
    }

    fn prior(&self, budget: &Budget) -> Result<Prior> {
        let mut all = Prior::none(self.probed);
        for (first, family) in &self.families {
            let Some(own) = family.prior(budget)? else { continue };
            let number = |target: usize| match &self.kept {
                Some(kept) => kept.binary_search(&((first + target) as u32)).ok(),
                None => Some(first + target),
            };
            all.infeasible.extend(own.infeasible.ones().filter_map(number));
            all.is_vast |= own.is_vast;
        }
        Ok(all)
    }

    /// Adds the mutant targets that these tests kill. It does nothing for other criteria.
    pub fn add_kills(
        &self,
        subject: &Subject,
        tests: &[Test],
        covered: &mut FixedBitSet,
        budget: &Budget,
    ) -> Result<()> {
        if let Some(mutants) = &self.mutants {
            let kills =
                score::score_tests(subject, mutants, tests, self.options.oracle, false, budget)?;
            covered.extend(kills.killed.ones().map(|mutant| self.probed + mutant));
        }
        Ok(())
    }

    pub fn measure(&self, subject: &Subject, suite: &Suite, budget: &Budget) -> Result<Coverage> {
        let covered = FixedBitSet::with_capacity(self.len());
        let mut coverage = Coverage { covered, faulty_tests: Vec::new(), dropped_steps: 0 };
        let mut simulator = self.simulator();
        let mut hits = Hits::default();
        for (index, test) in suite.tests.iter().enumerate() {
            hits.0.clear();
            let dropped = simulator.start(&mut hits).and_then(|()| {
                let mut dropped = test.steps().map(|step| simulator.step(step, &mut hits));
                dropped.try_fold(0, |count, taken| Ok(count + usize::from(!taken?)))
            });
            match dropped {
                Ok(dropped) => {
                    coverage.dropped_steps += dropped;
                    coverage.covered.extend(hits.0.iter().map(|&target| target as usize));
                }
                Err(fault) => coverage.faulty_tests.push((index, fault)),
            }
        }
        self.add_kills(subject, &suite.tests, &mut coverage.covered, budget)?;
        if let Some(domain) = &self.fault_domain {
            coverage.covered = domain.checked(&suite.tests, budget)?;
        }
        Ok(coverage)
    }
}

/// Lists the targets that are hit, in order and with repeats.
#[derive(Clone, Debug, Default)]
pub struct Hits(pub Vec<u32>);

impl crate::Observer for Hits {
    #[inline(always)]
    fn hit(&mut self, target: usize) {
        self.0.push(target as u32);
    }
}
