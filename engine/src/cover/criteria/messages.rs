//! `mapping-pairs` and `message-partitions`: mappings in a row, and by class of argument.

use rustc_hash::FxHashMap;
use statemill_model::{BinaryOp, sm};

use super::classes::Split;
use super::mappings::{Mapping, mappings, on_mappings};
use super::terms::{holds, lower, when};
use super::{Family, Listed, Probes, check_size};
use crate::program::{Action, Term};
use crate::prove::Prior;
use crate::{Budget, Element, Result, Subject, Targets};

fn name(subject: &Subject, mapping: &Mapping) -> String {
    let [invoking, invoked] = mapping.route().map(|element| subject.name(element));
    format!("{invoking} invokes {invoked}")
}

/// Runs the actions of whichever mapping the caller ghost names.
fn by_caller(
    caller: usize,
    mappings: &[Option<usize>],
    actions: impl Fn(usize) -> Vec<Action>,
) -> Vec<Action> {
    let is = |rank| Term::binary(BinaryOp::Eq, Term::Slot(caller), Term::Const(rank));
    let ranked = (0..).zip(mappings);
    ranked
        .filter_map(|(rank, &mapping)| Some(Action::If(is(rank), actions(mapping?), Vec::new())))
        .collect()
}

/// Target `second × mappings + first`.
struct Pairs {
    mappings: Vec<Mapping>,
    /// Of `k8`, whose probes leave the called components apart, and each mapping's target there.
    singles: Targets,
    single_of: Vec<usize>,
}

pub(super) fn pairs(subject: &Subject, probes: &mut Probes) -> Result<Box<dyn Family>> {
    let all = mappings(subject);
    check_size(all.len(), 2_000, "mappings")?;
    // The latest mapping, counting from 1.
    let latest = probes.ghost(all.len());
    on_mappings(subject, &all, probes, |probes, caller, mappings| {
        by_caller(caller, mappings, |mapping| {
            let base = Term::Const(probes.number(mapping * all.len()) - 1);
            let hit = Action::Hit(Term::binary(BinaryOp::Add, base, Term::Slot(latest)));
            vec![
                when(Term::Slot(latest), hit),
                Action::Assign(latest, Term::Const(mapping as i64 + 1)),
            ]
        })
    });
    let singles = Targets::new(subject, &"k8".parse()?, &Default::default())?;
    let routes =
        (0..singles.len()).map(|single| (singles.routes(subject, single).remove(0), single));
    let by_route = FxHashMap::from_iter(routes);
    let single_of = all.iter().map(|mapping| by_route[&mapping.route()[..]]).collect();
    Ok(Box::new(Pairs { mappings: all, singles, single_of }))
}

impl Pairs {
    fn numbers(&self, target: usize) -> [usize; 2] {
        [target % self.mappings.len(), target / self.mappings.len()]
    }

    fn pair(&self, target: usize) -> [&Mapping; 2] {
        self.numbers(target).map(|mapping| &self.mappings[mapping])
    }
}

impl Family for Pairs {
    fn len(&self) -> usize {
        self.mappings.len() * self.mappings.len()
    }

    fn name(&self, subject: &Subject, target: usize) -> String {
        self.pair(target).map(|mapping| name(subject, mapping)).join(", then ")
    }

    fn routes(&self, _: &Subject, target: usize) -> Vec<Vec<Element>> {
        vec![self.pair(target).map(Mapping::route).concat()]
    }

    fn prior(&self, budget: &Budget) -> Result<Option<Prior>> {
        let singles = self.singles.reach(budget)?;
        let never_occurs = |mapping: usize| singles.infeasible[self.single_of[mapping]];
        let pairs =
            (0..self.len()).filter(|&pair| self.numbers(pair).into_iter().any(never_occurs));
        let mut prior = Prior { is_vast: singles.is_vast(), ..Prior::none(self.len()) };
        prior.infeasible.extend(pairs);
        Ok(Some(prior))
    }
}

/// The classes are those of all guards that the called op has. An op without any has one class.
pub(super) fn partitions(subject: &Subject, probes: &mut Probes) -> Result<Box<dyn Family>> {
    let (all, mut listed) = (mappings(subject), Listed::default());
    let mut classes = FxHashMap::default();
    let actions = all.iter().map(|mapping| {
        let (c, op) = mapping.callee;
        let component = subject.component(c);
        let classes = classes.entry(mapping.callee).or_insert_with(|| {
            let triggered = component.transitions.iter().filter(|t| t.trigger == Some(op));
            Split::new(subject, component, op, triggered.flat_map(|t| &t.guard)).classes()
        });
        let mut hit = |class: String| {
            probes.hit(listed.add(name(subject, mapping) + &class, mapping.route().to_vec()))
        };
        if classes.is_empty() {
            return vec![hit(String::new())];
        }
        let hits = classes.iter().map(|class| {
            let text = sm::expr(subject.model(), component, Some(op), class);
            when(holds(lower(subject, c, class)), hit(format!(" [{text}]")))
        });
        hits.collect()
    });
    let actions: Vec<Vec<Action>> = actions.collect();
    on_mappings(subject, &all, probes, |_, caller, mappings| {
        by_caller(caller, mappings, |mapping| actions[mapping].clone())
    });
    Ok(Box::new(listed))
}
