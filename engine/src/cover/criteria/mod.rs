//! The criteria. Each places its probes, and can name its targets.

mod arguments;
mod arrivals;
mod classes;
mod conditions;
mod contexts;
mod dataflow;
mod elements;
mod mappings;
mod messages;
mod negative;
mod pairs;
mod requirements;
mod sequences;
mod terms;

use super::Probes;
use crate::error::invalid;
use crate::prove::Prior;
use crate::{Budget, Element, Result, Subject};

/// The targets of one criterion on one subject. They are numbered, and described on demand.
pub(crate) trait Family: Send + Sync {
    fn len(&self) -> usize;

    fn name(&self, subject: &Subject, target: usize) -> String;

    /// The ways to cover a target. Each lists the drawn elements that it passes, in order.
    fn routes(&self, subject: &Subject, target: usize) -> Vec<Vec<Element>>;

    /// What follows for its targets from the proofs of a weaker criterion, if it knows one.
    fn prior(&self, _budget: &Budget) -> Result<Option<Prior>> {
        Ok(None)
    }
}

pub(super) struct Kind {
    /// The first is the canonical one.
    pub names: &'static [&'static str],
    pub place: fn(&Subject, &mut Probes) -> Result<Box<dyn Family>>,
}

pub(super) static KINDS: &[Kind] = &[
    Kind { names: &["states"], place: elements::states },
    Kind { names: &["transitions", "switch-0"], place: elements::transitions },
    Kind { names: &["transition-pairs", "switch-1"], place: pairs::place },
    Kind { names: &["requirements"], place: requirements::place },
    Kind { names: &["k1", "pre-trigger"], place: mappings::place::<1> },
    Kind { names: &["k2", "pre-trigger-effect"], place: mappings::place::<2> },
    Kind { names: &["k3", "invoking"], place: mappings::place::<3> },
    Kind { names: &["k4", "effect-on-pre"], place: mappings::place::<4> },
    Kind { names: &["k5", "effect-in-on-pre"], place: mappings::place::<5> },
    Kind { names: &["k6", "trigger-effect-in-on-pre"], place: mappings::place::<6> },
    Kind { names: &["k7", "invoking-on-pre"], place: mappings::place::<7> },
    Kind { names: &["k8", "invoking-invoked"], place: mappings::place::<8> },
    Kind { names: &["switch-2"], place: sequences::switch::<2> },
    Kind { names: &["switch-3"], place: sequences::switch::<3> },
    Kind { names: &["switch-4"], place: sequences::switch::<4> },
    Kind { names: &["switch-5"], place: sequences::switch::<5> },
    Kind { names: &["switch-6"], place: sequences::switch::<6> },
    Kind { names: &["switch-7"], place: sequences::switch::<7> },
    Kind { names: &["switch-8"], place: sequences::switch::<8> },
    Kind { names: &["switch-9"], place: sequences::switch::<9> },
    Kind { names: &["paths"], place: sequences::paths },
    Kind { names: &["contexts"], place: contexts::place },
    Kind { names: &["conditions"], place: conditions::place::<false, false> },
    Kind { names: &["mcdc"], place: conditions::place::<true, false> },
    Kind { names: &["mcdc-boundaries"], place: conditions::place::<true, true> },
    Kind { names: &["partitions"], place: classes::place::<false> },
    Kind { names: &["boundaries"], place: classes::place::<true> },
    Kind { names: &["args-1"], place: arguments::place::<1> },
    Kind { names: &["args-2"], place: arguments::place::<2> },
    Kind { names: &["args-3"], place: arguments::place::<3> },
    Kind { names: &["args-4"], place: arguments::place::<4> },
    Kind { names: &["args-5"], place: arguments::place::<5> },
    Kind { names: &["args-6"], place: arguments::place::<6> },
    Kind { names: &["all-defs"], place: dataflow::place::<false> },
    Kind { names: &["all-uses"], place: dataflow::place::<true> },
    Kind { names: &["sneak-paths"], place: negative::sneak_paths },
    Kind { names: &["faulty-pairs"], place: negative::faulty_pairs },
    Kind { names: &["mapping-pairs"], place: messages::pairs },
    Kind { names: &["message-partitions"], place: messages::partitions },
];

pub use contexts::{ContextRow, ContextTables};
pub(crate) use mappings::mappings;
pub(crate) use sequences::ends;

/// Targets that are few enough to name at once.
#[derive(Default)]
struct Listed(Vec<(String, Vec<Vec<Element>>)>);

impl Listed {
    /// Returns the new target.
    fn add(&mut self, name: String, route: Vec<Element>) -> usize {
        self.add_routes(name, vec![route])
    }

    fn add_routes(&mut self, name: String, routes: Vec<Vec<Element>>) -> usize {
        self.0.push((name, routes));
        self.0.len() - 1
    }
}

impl Family for Listed {
    fn len(&self) -> usize {
        self.0.len()
    }

    fn name(&self, _: &Subject, target: usize) -> String {
        self.0[target].0.clone()
    }

    fn routes(&self, _: &Subject, target: usize) -> Vec<Vec<Element>> {
        self.0[target].1.clone()
    }
}

fn check_size(size: usize, limit: usize, what: &str) -> Result<()> {
    if size > limit {
        return Err(invalid!(
            "the model is too large for this criterion: it has more than {limit} {what}; choose \
             another criterion, such as `transition-pairs`, or a smaller context"
        ));
    }
    Ok(())
}

/// Fails if the context has a statechart.
pub(crate) fn check_flat(subject: &Subject, what: &str) -> Result<()> {
    subject.components().find(|(_, component)| component.is_chart).map_or(Ok(()), |(_, chart)| {
        Err(invalid!(
            "{what} is defined on flat machines, and `{}` is a statechart; choose another, or a \
             context without it",
            chart.name
        ))
    })
}
