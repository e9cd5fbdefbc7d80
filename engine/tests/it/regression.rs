use std::sync::Arc;

use statemill_engine::{
    Budget, Fate, Feasibility, Generator, Job, Regression, Subject, Suite, generate, prove, regress,
};

use crate::support::{model, model_text, mutants, subject, targets, test};

fn with_job<T>(subject: &Subject, criterion: &str, work: impl FnOnce(&Job) -> T) -> T {
    let (targets, generator) = (&targets(subject, criterion), &mut Generator::new("auto").unwrap());
    generator.set("effort", "0").unwrap();
    let proofs = &prove::targets(subject, targets, &Budget::unlimited()).unwrap();
    work(&Job { subject, targets, proofs, generator, seed: 0, start: None })
}

fn after(old: &Subject, new: &Subject, tests: &[&str]) -> Regression {
    let suite = Suite::new(tests.iter().map(|text| test(old, text)).collect());
    with_job(new, "transitions", |job| regress(old, &suite, job, &Budget::unlimited()).unwrap())
}

fn after_edit(from: &str, to: &str, tests: &[&str]) -> (Subject, Regression) {
    let text = model_text("account");
    assert!(text.contains(from));
    let new = subject(&text.replace(from, to));
    let regression = after(&model("account"), &new, tests);
    (new, regression)
}

#[test]
fn a_test_is_retested_only_if_it_passes_through_a_change() {
    use Fate::{Identical, Retest};
    let tests = ["set_pin(7) close", "set_pin(7) deposit(5)", "set_pin(7) lock unlock(7)"];
    for (from, to, fates) in [
        ("t3:", "first_deposit:", [Identical, Identical, Identical]),
        ("LIMIT", "MOST", [Identical, Identical, Identical]),
        ("component Account", "component Konto", [Identical, Identical, Identical]),
        ("op set_pin", "op first()\n op set_pin", [Identical, Identical, Identical]),
        ("locked", "frozen", [Identical, Identical, Retest]),
        ("LIMIT = 10000", "LIMIT = 9000", [Identical, Retest, Identical]),
        ("balance: int = 0", "balance: int = 1", [Identical, Retest, Identical]),
    ] {
        assert_eq!(after_edit(from, to, &tests).1.fates, fates, "{to}");
    }
}

#[test]
fn a_step_that_was_always_dropped_does_not_make_a_test_obsolete() {
    let (_, regression) = after_edit("t3:", "renamed:", &["lock set_pin(0)"]);
    assert_eq!(regression.fates, [Fate::Identical]);
}

#[test]
fn a_repair_makes_the_fewest_edits() {
    let old = subject(
        "component C { op a() op b() op c() initial A state B, D
        A -> B on a  B -> D on b  D -> A on c }",
    );
    let new = subject(
        "component C { op a() op b() op c() op x() initial A state B, D, E
        A -> E on a  E -> B on x  B -> D on b  D -> A on c }",
    );
    let inserted = after(&old, &new, &["a b c a b"]);
    assert_eq!(new.show_test(&inserted.outcome.suite.tests[0]), "a x b c a x b");
    assert_eq!((inserted.kept, inserted.outcome.suite.tests.len()), (1, 1));
    let removed = after(&new, &old, &["a x b c"]);
    assert_eq!(old.show_test(&removed.outcome.suite.tests[0]), "a b c");

    let (new, changed) =
        after_edit("/ pin = id", "/ pin = id + 1", &["set_pin(7) lock unlock(7) close"]);
    assert_eq!(new.show_test(&changed.outcome.suite.tests[0]), "set_pin(7) lock unlock(8) close");
    let reason = "step 3, unlock(7): no transition takes it".to_owned();
    assert_eq!(changed.fates, [Fate::Obsolete { reason, is_repaired: true }]);
}

#[test]
fn a_new_test_does_not_take_the_name_of_a_removed_one() {
    let old =
        subject("component C { op a() op b() initial A state B, D  A -> B on a  A -> D on b }");
    let new =
        subject("component C { op a() op c() initial A state B, D  A -> B on a  A -> D on c }");
    assert_eq!(after(&old, &new, &["a", "b"]).outcome.suite.names, ["test-1", "test-3"]);
}

#[test]
fn arguments_follow_their_names_and_are_repaired_in_place() {
    let door = |parameters: &str, guard: &str| {
        subject(&format!(
            "component C {{ op push({parameters}) op pull() initial A state B
            A -> B on push [{guard}]  A -> A on push [false]  B -> B on push  B -> A on pull }}"
        ))
    };
    let old = door("key: bool, force: int in 0..9", "key");
    for (parameters, guard, test, cause) in [
        ("force: int in 0..9, key: bool", "key", "push(7, true) push(7, false)", None),
        ("key: bool, power: int in 0..9", "key", "push(true, 7) push(false, 7)", None),
        ("force: int in 0..9", "true", "push(7) push(7)", Some("it no longer takes `key`")),
        (
            "key: bool, force: int in 0..5",
            "key",
            "push(true, 5) push(false, 5)",
            Some("`force` can no longer have this value"),
        ),
        (
            "on_time: bool, key: bool, force: int in 0..9",
            "key",
            "push(false, true, 7) push(false, false, 7)",
            Some("it now takes `on_time`"),
        ),
    ] {
        let new = door(parameters, guard);
        let Regression { fates, outcome, .. } = after(&old, &new, &["push(1,7) push(0,7)"]);
        assert_eq!(new.show_test(&outcome.suite.tests[0]), test);
        let reason = cause.map(|cause| format!("step 1, push(true, 7): {cause}"));
        let obsolete = reason.map(|reason| Fate::Obsolete { reason, is_repaired: true });
        assert_eq!(fates, [obsolete.unwrap_or(Fate::Identical)]);
    }
}

#[test]
fn a_change_that_only_a_chart_can_have_is_retested() {
    use Fate::{Identical, Retest};
    let text = "chart C { op a() op b() op c() initial Off state Away
        state On { initial In  history H } pseudo H
        Off -> H on a  Off -> Away on b  Away -> Off on c }";
    for (from, to, fates) in [
        ("history H", "deep_history H", [Retest, Identical]),
        ("pseudo H", "pseudo H keeps_final H", [Retest, Identical]),
        ("pseudo H", "pseudo H in Away defer a", [Identical, Retest]),
    ] {
        assert_eq!(
            after(&subject(text), &subject(&text.replace(from, to)), &["a", "b"]).fates,
            fates
        );
    }
}

/// Every `stride`th single mutation.
fn check_mutations(name: &str, criterion: &str, stride: usize) {
    let (old, budget) = (model(name), &Budget::unlimited());
    let suite = with_job(&old, criterion, |job| generate(job, budget).unwrap().suite);
    let (mutants, mut repaired) = (mutants(&old, "all"), 0);
    for mutant in (0..mutants.len()).step_by(stride) {
        let (id, new) = (mutants.id(mutant), Arc::new(mutants.model(&old, mutant)));
        let new = Subject::new(new, None).unwrap();
        if new.check_start().is_err() {
            continue;
        }
        with_job(&new, criterion, |job| {
            let Regression { fates, outcome, .. } = regress(&old, &suite, job, budget).unwrap();
            let runs = |test: &_| new.observe(test).iter().all(|seen| seen.outcome == Ok(true));
            assert!(outcome.suite.tests.iter().all(runs), "{id}");
            let is_missed = |target| job.proofs.status(target) == Feasibility::Feasible;
            assert!(!outcome.covered_targets.zeroes().any(is_missed), "{id}");
            for (index, before) in suite.tests.iter().enumerate() {
                let text = old.show_test(before);
                let has_input = |input: usize| new.inputs().contains(&old.inputs()[input]);
                let is_runnable = before.steps().all(|step| has_input(step.input))
                    && runs(&test(&new, &numeric(&old, before)));
                let at = outcome.suite.names.iter().position(|name| *name == suite.name(index));
                let now = at.map(|at| new.show_test(&outcome.suite.tests[at]));
                assert_eq!(now == Some(text), is_runnable, "{id}");
                assert_eq!(matches!(fates[index], Fate::Obsolete { .. }), !is_runnable, "{id}");
                repaired += usize::from(!is_runnable && at.is_some());
            }
        });
    }
    assert!(repaired > 0);
}

/// A test in the notation that [`test`] reads.
fn numeric(subject: &Subject, test: &statemill_engine::Test) -> String {
    let steps = test.steps().map(|step| {
        let name =
            subject.qualify(subject.inputs()[step.input].component, &subject.op(step.input).name);
        format!("{name}({}) ", Vec::from_iter(step.args.iter().map(i64::to_string)).join(","))
    });
    steps.collect()
}

#[test]
fn sampled_mutations_keep_runnable_tests_and_regain_coverage() {
    check_mutations("account", "transitions", 97);
    check_mutations("elevator", "k8", 97);
}

#[test]
#[ignore = "needs a minute"]
fn every_mutation_keeps_runnable_tests_and_regains_coverage() {
    check_mutations("account", "transitions", 1);
    check_mutations("elevator", "k8", 1);
}

#[test]
fn a_repair_removes_steps_where_adding_them_would_make_a_test_too_long() {
    let machine = |tries: usize| {
        subject(&format!(
            "component C {{ var n: int = 0  op fail() op pass() op clear()  initial A  state B
               A -> A on fail [n < {tries}] / n = n + 1  A -> A on clear / n = 0  A -> B on pass }}"
        ))
    };
    let (old, new) = (machine(3), machine(2));
    let suite = Suite::new(vec![test(&old, "fail fail fail pass")]);
    for (most, repaired) in [("5", "fail fail clear fail pass"), ("4", "fail fail pass")] {
        let regression = with_job(&new, "transitions", |job| {
            let generator = &mut job.generator.clone();
            generator.set("max-length", most).unwrap();
            regress(&old, &suite, &Job { generator, ..*job }, &Budget::unlimited()).unwrap()
        });
        assert_eq!(new.show_test(&regression.outcome.suite.tests[0]), repaired);
    }
}
