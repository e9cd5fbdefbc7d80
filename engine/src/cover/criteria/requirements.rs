//! `requirements`: one target for each requirement, covered by any element that carries it.

use std::collections::BTreeMap;

use super::{Family, Listed, Probes};
use crate::{Element, Result, Subject};

pub(super) fn place(subject: &Subject, probes: &mut Probes) -> Result<Box<dyn Family>> {
    let mut carriers = BTreeMap::<String, Vec<Element>>::new();
    for (c, drawn) in subject.components() {
        let states = drawn
            .states
            .iter()
            .enumerate()
            .map(|(s, each)| (Element::State(c, s), &each.requirements));
        let transitions = (drawn.transitions.iter().enumerate())
            .map(|(t, each)| (Element::Transition(c, t), &each.requirements));
        for (element, requirements) in states.chain(transitions) {
            for requirement in requirements {
                carriers.entry(requirement.clone()).or_default().push(element);
            }
        }
    }
    let mut targets = Listed::default();
    for (requirement, elements) in carriers {
        let target = targets.add_routes(requirement, elements.iter().map(|&e| vec![e]).collect());
        elements.into_iter().for_each(|element| probes.add(element, probes.hit(target)));
    }
    Ok(Box::new(targets))
}
