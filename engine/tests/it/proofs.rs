use statemill_engine::prove::{self, Evidence};
use statemill_engine::{Budget, Error, Oracle, Subject};

use crate::criteria::CRITERIA;
use crate::support::{model, model_text, mutants, subject, subject_in, targets};

const MODELS: [&str; 5] = ["account", "bench_rig", "elevator", "messenger", "pair"];

/// Each infeasible target with its reason, and each unknown one with `?`.
fn not_feasible(subject: &Subject, criterion: &str) -> Vec<String> {
    let (targets, budget) = (targets(subject, criterion), Budget::unlimited());
    let proofs = prove::targets(subject, &targets, &budget).unwrap();
    let evidence = Evidence::new(subject, &targets, &proofs, &budget).unwrap();
    let name = |target: u32| targets.name(subject, target as usize);
    let infeasible =
        proofs.infeasible.iter().map(|&t| format!("{}: {}", name(t), evidence.reason(t as usize)));
    infeasible.chain(proofs.unknown.iter().map(|&target| format!("{}?", name(target)))).collect()
}

fn feasible(subject: &Subject) -> [usize; 11] {
    CRITERIA.map(|criterion| {
        let proofs =
            prove::targets(subject, &targets(subject, criterion), &Budget::unlimited()).unwrap();
        assert_eq!(proofs.unknown, [0_u32; 0], "{criterion}");
        proofs.feasible()
    })
}

#[test]
fn the_published_feasible_counts_hold_and_no_target_is_unknown() {
    let [account, rig, elevator, messenger, pair] = MODELS.map(|name| feasible(&model(name)));
    assert_eq!(account[..3], [8, 19, 58]);
    assert_eq!(rig[..3], [26, 81, 276]);
    assert_eq!(elevator[3..], [13, 15, 15, 14, 16, 20, 20, 26]);
    assert_eq!((messenger[1], pair[10]), (15, 2));
    assert_eq!(feasible(&subject_in(&model_text("pair"), Some("A")))[1..3], [8, 10]);
}

#[test]
fn every_mutant_of_our_models_is_decided() {
    for subject in MODELS.map(model) {
        let mutants = mutants(&subject, "all");
        let [trace, step, weak] = Oracle::ALL.map(|oracle| {
            let proofs =
                prove::mutants(&subject, &mutants, 0..mutants.len(), oracle, &Budget::unlimited());
            assert_eq!(proofs.as_ref().unwrap().unknown, [0_u32; 0]);
            proofs.unwrap().equivalent
        });
        assert_eq!(trace, step);
        assert!(!weak.is_empty() && weak.iter().all(|mutant| step.contains(mutant)));
    }
}

#[test]
fn a_reason_names_what_to_change() {
    let account = not_feasible(&model("account"), "transition-pairs");
    assert!(
        account.contains(&"t10 then t14: `booked` is always false after t10".to_owned()),
        "{account:?}"
    );
    let elevator = not_feasible(&model("elevator"), "k8");
    let never = "Cabin.c9 invokes Main.m7: Cabin.c9 never calls Main.done in Main.fetching_down";
    assert!(elevator.contains(&never.to_owned()), "{elevator:?}");
    let causes = subject(
        "component C { var x: int = 0  op a(n: int)  op b()  op c()  initial s  state lost
           first: s -> s on a [n > 0]   shadowed: s -> s on a [n > 5]   torn: s -> s on a [n < -5 && n > -2]
           faulty: s -> s on b / x = 1 / x   stranded: lost -> s on c }",
    );
    let expected = [
        "shadowed: whenever its guard holds in s, first comes first",
        "torn: the conditions of `n < -5 && n > -2` never hold together in s",
        "faulty: every step that takes it in s faults",
        "stranded: nothing reaches lost",
    ];
    assert_eq!(not_feasible(&causes, "transitions"), expected);
}

#[test]
fn the_hard_models_are_decided() {
    let cases: [(&str, &[&str]); 9] = [
        ("counter", &["melting"]),
        (
            "dials",
            &[
                "Dial1.t6", "Dial2.t6", "Dial3.t6", "Dial4.t6", "Dial5.t6", "Dial6.t6", "Dial7.t6",
                "Dial8.t6",
            ],
        ),
        ("factors", &["unfactorable", "below_zero"]),
        ("ledger", &["negative", "lost"]),
        ("overflow", &["by_zero"]),
        ("parity", &["on_odd", "on_seven"]),
        ("password", &["own_id"]),
        ("relay", &["Receiver.off_grid", "Receiver.too_low"]),
        ("tickets", &["overfilled"]),
    ];
    for (name, infeasible) in cases {
        let subject = model(&format!("hard/{name}"));
        let targets = targets(&subject, "transitions");
        let proofs = prove::targets(&subject, &targets, &Budget::unlimited()).unwrap();
        let names: Vec<_> =
            proofs.infeasible.iter().map(|&t| targets.name(&subject, t as usize)).collect();
        assert_eq!(
            (names, proofs.unknown),
            (infeasible.iter().map(|&n| n.to_owned()).collect(), vec![]),
            "{name}"
        );
    }
}

#[test]
fn a_counter_that_wraps_after_ages_is_never_called_infeasible() {
    let subject = subject(
        "component C { var n: int = 0  op tick()  op look()  initial s  state t
           s -> s on tick / n = n + 1   wrapped: s -> t on look [n < 0] }",
    );
    assert_eq!(not_feasible(&subject, "transitions"), ["wrapped?"]);
}

#[test]
fn a_cancelled_proof_is_not_remembered() {
    let (subject, budget) = (model("account"), Budget::unlimited());
    let targets = targets(&subject, "transitions");
    budget.cancel();
    assert_eq!(prove::targets(&subject, &targets, &budget), Err(Error::Cancelled));
    assert_eq!(prove::targets(&subject, &targets, &Budget::unlimited()).unwrap().feasible(), 19);
}

#[test]
fn a_reason_is_true_of_transitions_out_of_pseudostates() {
    for kind in ["choice", "junction"] {
        let chart = subject(&format!(
            "chart C {{ var n: int = 0  op go() op inc()  initial i  pseudo i, p  state a, b  {kind} p
               start: i -> a  early: a -> b on go [n > 0]  a -> p on inc
               never: p -> b [n < 0]  p -> a / n = 1 }}"
        ));
        let reasons = not_feasible(&chart, "transitions+transition-pairs");
        assert!(
            reasons.contains(&"start then early: `n > 0` is always false after start".to_owned()),
            "{reasons:?}"
        );
        assert!(reasons[0].starts_with("never: ") && reasons[0].ends_with(" in p"), "{reasons:?}");
        assert!(reasons.iter().all(|reason| !reason.contains("never happens")), "{reasons:?}");
    }
}

#[test]
fn a_mutant_that_only_an_enormous_test_kills_is_never_called_equivalent() {
    let subject = subject(
        "component C { var n: int = 0  op tick()  initial s
           s -> s on tick [n == 1000000000000] / emit late  s -> s on tick / n = n + 1 }",
    );
    let late = mutants(&subject, "emit-delete");
    let proofs = prove::mutants(&subject, &late, [0], Oracle::Trace, &Budget::unlimited()).unwrap();
    assert_eq!((proofs.equivalent, proofs.unknown), (vec![], vec![0]));
}
