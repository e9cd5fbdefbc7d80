//! Models that are too large to explore whole, against exhaustive search on the same ones without
//! the ballast that makes them so.

use statemill_engine::prove::{self, Evidence, Judge, Verdict};
use statemill_engine::{Blueprint, Budget, Oracle, Random, Subject, Suite};

use crate::auto::{auto, auto_with};
use crate::random_proofs::{Tally, check_mutants, check_targets, tally};
use crate::support::random_model::Data;
use crate::support::{model, mutants, random_chart, random_test, subject, targets};

/// Millions of configurations, which the other components know nothing of.
fn with_ballast(text: &str) -> String {
    let ballast = (0..3).map(|at| {
        format!(
            "component Noise{at} {{ var v: int = 0  op noise()  initial s
               s -> s on noise [v >= 0] / v = (v + 1) % 130 }}\n"
        )
    });
    text.to_owned() + &String::from_iter(ballast)
}

/// Random calls mostly go round in circles, and so make one unit. These go only onward.
fn with_calls_one_way(text: &str) -> String {
    let mut components: Vec<String> = text.split("component ").skip(1).map(str::to_owned).collect();
    let last = components.len();
    for (at, component) in components.iter_mut().enumerate() {
        for callee in 0..=at {
            *component = component.replace(&format!("C{callee}."), &format!("C{}.", at + 1));
        }
    }
    components.push(format!(
        "C{last} {{ op b(n: int in 0..1)  op c(f: bool)  op d()  initial s  external t
           s -> t on b [n > 0]  t -> s on c  t -> t on d / emit e }}\n"
    ));
    String::from_iter(components.iter().map(|component| format!("component {component}")))
}

fn divided(check: impl Fn(u64, &str, Subject) -> Tally) -> impl Fn(u64, &str, Subject) -> Tally {
    move |seed, text, _| {
        let text = if seed % 5 == 0 { text.to_owned() } else { with_calls_one_way(text) };
        let heavy = subject(&with_ballast(&text));
        if heavy.check_start().is_ok() { check(seed, &text, heavy) } else { [0; 3] }
    }
}

#[test]
fn targets_are_decided_part_by_part_as_by_exhaustive_search() {
    let [infeasible, feasible, unknown] = tally(500, Data::Bounded, divided(check_targets));
    assert!(infeasible.min(feasible) > 20 * unknown.max(50), "{infeasible} {feasible} {unknown}");
}

#[test]
fn mutants_are_decided_part_by_part_as_by_exhaustive_search() {
    let [equivalent, killable, unknown] = tally(150, Data::Bounded, divided(check_mutants));
    assert!(equivalent.min(killable) > 100, "{equivalent} {killable} {unknown}");
}

#[test]
fn the_parts_bound_is_never_above_a_suite_for_the_whole() {
    let check = |seed, text: &str, heavy: Subject| {
        let criterion = ["transitions", "transition-pairs", "k8"][seed as usize % 3];
        let [light, heavy] = [&subject(text), &heavy].map(|own| auto(own, criterion, &[], seed));
        // Each component of the ballast takes at most two steps, in a test that may have to be new.
        let most = light.cost.max(10) + 6;
        let is_all_known = light.unknown + heavy.unknown == 0;
        assert!(!is_all_known || heavy.lower_bound.unwrap() <= most, "{criterion}\n{text}");
        [usize::from(is_all_known), 0, 0]
    };
    let [compared, ..] = tally(200, Data::Bounded, divided(check));
    assert!(compared > 100, "{compared}");
}

fn synthetic(seed: u64) -> Subject {
    let model = Blueprint { components: 3, states: 10, transitions: 30 }.synthesise(seed).unwrap();
    Subject::new(model.into(), None).unwrap()
}

#[test]
fn three_components_with_data_leave_no_target_unknown() {
    let (subject, budget) = (synthetic(1), Budget::unlimited());
    for criterion in ["transition-pairs+faulty-pairs+mcdc", "k8", "all-uses"] {
        let targets = targets(&subject, criterion);
        let proofs = prove::targets(&subject, &targets, &budget).unwrap();
        assert!(proofs.unknown.is_empty(), "{criterion}");
        let mut evidence = Evidence::new(&subject, &targets, &proofs, &budget).unwrap();
        let witnesses = (0..targets.len()).filter_map(|target| evidence.witness(target).unwrap());
        let longest = witnesses.map(|witness| witness.len()).max().unwrap();
        let capped =
            auto_with(&subject, &targets, &[("max-length", &longest.to_string())], 1, None);
        assert_eq!(capped.long_tests, 0, "{criterion}");
    }
}

#[test]
fn pairs_of_mappings_into_two_components_are_nearly_all_decided() {
    let model = Blueprint { components: 3, states: 8, transitions: 20 }.synthesise(4).unwrap();
    let (subject, budget) = (Subject::new(model.into(), None).unwrap(), Budget::unlimited());
    let [singles, pairs] = ["k8", "mapping-pairs"].map(|criterion| targets(&subject, criterion));
    let [of_singles, of_pairs] =
        [&singles, &pairs].map(|own| prove::targets(&subject, own, &budget).unwrap());
    assert!(!of_singles.infeasible.is_empty());
    assert_eq!(of_pairs.reachable(), of_singles.reachable().pow(2));
    assert!(of_pairs.unknown.len() < pairs.len() / 10, "{}", of_pairs.unknown.len());
    let cost = auto_with(&subject, &pairs, &[], 0, None).cost;
    assert!(cost < 15 * of_pairs.reachable() as u64, "{cost}");
}

#[test]
fn three_components_with_data_leave_no_mutant_unknown() {
    let subject = synthetic(1);
    let mutants = mutants(&subject, "all");
    let all = 0..mutants.len();
    let proofs =
        prove::mutants(&subject, &mutants, all, Oracle::Trace, &Budget::unlimited()).unwrap();
    assert_eq!((proofs.equivalent.len(), proofs.unknown.len()), (44, 0));
}

#[test]
fn a_step_that_only_the_whole_finds_too_long_kills_a_mutant() {
    // A step takes 999 transitions. With `i <= 497` it takes 1,001, but B alone only 500.
    let subject = subject(&with_ballast(
        "component A { op go()  initial s  external t  s -> t on go / B.spin(); B.spin() }
         component B { var i: int = 0  op spin()  initial s  state w
           s -> w on spin  w -> w [i < 497] / i = i + 1  w -> s / i = 0 }",
    ));
    let (mutants, budget) = (mutants(&subject, "guard"), Budget::unlimited());
    let is_longer = |&at: &usize| mutants.describe(&subject, at).change.contains("[i <= 497]");
    let longer = (0..mutants.len()).find(is_longer).unwrap();
    let verdict = Judge::new(&subject, &mutants, Oracle::Trace, &budget).verdict(longer).unwrap();
    assert!(matches!(verdict, Verdict::Killable(test) if test.len() == 1));
}

#[test]
fn closely_coupled_components_keep_their_cheap_suites() {
    let elevator = model("elevator");
    for (criterion, most) in [("transition-pairs", 105), ("all-uses", 46)] {
        let cost = auto(&elevator, criterion, &[], 0).cost;
        assert!(cost <= most, "{criterion}: {cost}");
    }
}

#[test]
fn what_the_parts_prove_of_a_called_chart_is_never_refuted_by_a_random_test() {
    const CALLER: &str = "component D { var k: int = 0  op go() op turn() op other()  initial s
        s -> s on turn / k = (k + 2) % 6  s -> s on go / C.c(k)  s -> s on other [k > 0] / C.b() }";
    let (budget, mut infeasible) = (Budget::unlimited(), 0);
    for (seed, (text, _)) in (0..).zip(random_chart::subjects(0..12)) {
        let text = with_ballast(&(text + CALLER));
        let (subject, mut random) = (subject(&text), Random::new(seed));
        let suite = Suite::new((0..200).map(|_| random_test(&subject, 30, &mut random)).collect());
        let targets = targets(&subject, ["transitions+transition-pairs", "k8"][seed as usize % 2]);
        let proofs = prove::targets(&subject, &targets, &budget).unwrap();
        let covered = targets.measure(&subject, &suite, &budget).unwrap().covered;
        assert!(proofs.infeasible.iter().all(|&target| !covered[target as usize]), "{text}");
        infeasible += proofs.infeasible.len();
    }
    assert!(infeasible > 50, "{infeasible}");
}

/// Whether a mutant is called equivalent, where A's `go` needs more steps than a random test has.
fn is_called_equivalent_late(effect: &str, callee: &str, operator: &str, change: &str) -> bool {
    let subject = subject(&with_ballast(&format!(
        "component A {{ var k: int = 0  op tick() op go()  initial s
           s -> s on tick [k < 300] / k = k + 1  s -> s on go [k == 300] / {effect} }} {callee}"
    )));
    let (mutants, budget) = (mutants(&subject, operator), Budget::unlimited());
    let is_it = |&at: &usize| mutants.describe(&subject, at).change.contains(change);
    let mutant = (0..mutants.len()).find(is_it).unwrap();
    Judge::new(&subject, &mutants, Oracle::Trace, &budget).verdict(mutant).unwrap()
        == Verdict::Equivalent
}

#[test]
fn an_argument_matters_if_any_state_of_the_callee_reads_it() {
    let callee = |guard: &str| {
        format!(
            "component B {{ op wake() op put(n: int)  initial s  state t, u
               s -> t on wake  t -> u on wake  u -> u on put {guard} / emit got }}"
        )
    };
    let is_equivalent =
        |guard| is_called_equivalent_late("B.put(70)", &callee(guard), "constant-shift", "71");
    assert!(is_equivalent("") && !is_equivalent("[n == 70]"));
}

#[test]
fn a_part_alone_never_proves_a_mutant_equivalent_whose_steps_may_be_too_long() {
    let callee = "component B { var i: int = 0  op spin()  initial s  state w
        s -> w on spin  w -> w [i < 497] / i = i + 1  w -> s / i = 0 }";
    assert!(!is_called_equivalent_late("B.spin(); B.spin()", callee, "guard", "[i <= 497]"));
}

#[test]
fn plans_of_the_parts_make_cheap_suites() {
    for (criterion, most) in [("transition-pairs", 530), ("k8", 200)] {
        let cost = auto(&synthetic(1), criterion, &[], 0).cost;
        assert!(cost <= most, "{criterion}: {cost}");
    }
}
