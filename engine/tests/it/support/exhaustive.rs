//! Decides targets and mutants of small finite models by trying everything on the reference.

use std::collections::HashSet;

use statemill_engine::{Element, Oracle, Step, Subject, Test};
use statemill_model::Model;

use super::reference::{Events, Reference, differ};

/// Every call of every input, but those of a component that only adds noise.
fn all_steps(subject: &Subject) -> Test {
    let mut steps = Test::new(subject);
    for input in (0..subject.inputs().len()).filter(|&input| subject.op(input).name != "noise") {
        let mut calls = vec![Vec::new()];
        for parameter in &subject.op(input).parameters {
            let values = || parameter.range.0..=parameter.range.1;
            calls = calls
                .iter()
                .flat_map(|args| values().map(move |v| [&args[..], &[v]].concat()))
                .collect();
        }
        calls.iter().for_each(|args| steps.push(Step { input, args }));
    }
    steps
}

/// The routes that a step passes, by the criterion's definition. `last` is each component's
/// latest transition, or the two of the latest mapping.
pub fn passed(criterion: &str, events: &Events, last: &mut [Option<Element>]) -> Vec<Vec<Element>> {
    let taken = events.taken.iter();
    match criterion {
        "states" => events.entered.iter().map(|&state| vec![state]).collect(),
        "transitions" => taken.map(|&(t, _)| vec![t]).collect(),
        "transition-pairs" => {
            taken.filter_map(|&(u, _)| Some(vec![last[u.component()].replace(u)?, u])).collect()
        }
        "mapping-pairs" => {
            let across = taken.filter(|(u, by)| by.is_some_and(|t| t.component() != u.component()));
            let pairs = across.filter_map(|&(u, by)| {
                let [t, v] = [last[0].replace(by?), last[1].replace(u)];
                Some(vec![t?, v?, by?, u])
            });
            pairs.collect()
        }
        _ => taken.filter_map(|&(u, by)| Some(vec![by?, u])).collect(),
    }
}

/// The routes that some test passes.
pub fn feasible_routes(subject: &Subject, criterion: &str) -> HashSet<Vec<Element>> {
    let (reference, steps) = (Reference::original(subject), all_steps(subject));
    let (start, events) = reference.start().unwrap();
    let mut last = [None; 4];
    let mut routes: HashSet<_> = passed(criterion, &events, &mut last).into_iter().collect();
    let mut pending = vec![(start, last)];
    let mut seen: HashSet<_> = pending.iter().cloned().collect();
    while let Some(node) = pending.pop() {
        for step in steps.steps() {
            let (mut config, mut last) = node.clone();
            let Some(events) = reference.step(&mut config, step) else { continue };
            routes.extend(passed(criterion, &events, &mut last));
            if !events.dropped && seen.insert((config.clone(), last)) {
                pending.push((config, last));
            }
        }
    }
    routes
}

/// `None` if the mutant makes the pairs of configurations too many.
pub fn is_killable(subject: &Subject, mutant: &Model, oracle: Oracle) -> Option<bool> {
    let (original, mutated) = (Reference::original(subject), Reference::new(subject, mutant));
    let (a, a_events) = original.start().unwrap();
    let Some((b, b_events)) = mutated.start() else { return Some(true) };
    if differ((&a, &a_events), (&b, &b_events), oracle) {
        return Some(true);
    }
    let (steps, mut pending) = (all_steps(subject), vec![(a, b)]);
    let mut seen: HashSet<_> = pending.iter().cloned().collect();
    while let Some(pair) = pending.pop() {
        for step in steps.steps() {
            let (mut a, mut b) = pair.clone();
            let Some(a_events) = original.step(&mut a, step) else { continue };
            let Some(b_events) = mutated.step(&mut b, step) else { return Some(true) };
            if differ((&a, &a_events), (&b, &b_events), oracle) {
                return Some(true);
            }
            if (&a, &b) != (&pair.0, &pair.1) && seen.insert((a.clone(), b.clone())) {
                pending.push((a, b));
            }
        }
        (seen.len() < 2000).then_some(())?;
    }
    Some(false)
}
