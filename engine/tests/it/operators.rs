//! Each operator's mutants, listed in full: what is not listed is not touched.

use crate::support::{mutants, subject};

fn check(model: &str, operator: &str, expected: &[&str]) {
    let subject = subject(model);
    let mutants = mutants(&subject, operator);
    let described = (0..mutants.len()).map(|mutant| mutants.describe(&subject, mutant));
    let described: Vec<String> = described.map(|d| format!("{}: {}", d.site, d.change)).collect();
    assert_eq!(described, expected, "{operator}");
}

const SHAPE: &str = "component C { op a() op b()  initial i  state p, q, r
    t1: i -> p   t2: p -> q on a   t3: p -> r on b   t4: q -> r on a   t5: r -> r }";

#[test]
fn triggers() {
    check(SHAPE, "trigger-delete", &["t4: trigger (none) instead of a"]);
    check(
        SHAPE,
        "trigger-add",
        &["t5: trigger a instead of (none)", "t5: trigger b instead of (none)"],
    );
    check(SHAPE, "trigger-change", &["t4: trigger b instead of a"]);
    let typed = "component C { op a(n: int) op b(k: bool, n: int) op c(n: bool) op d()  initial i
        t: i -> i on a [n > 0] }";
    check(typed, "trigger-change", &["t: trigger b instead of a"]);
    check(typed, "trigger-delete", &[]);
}

const GUARDS: &str = "component C { var x: int = 0  var y: int = 0  var f: bool = false
    op a(n: int) op b()  initial i
    t1: i -> i on a [n < x && f]   t2: i -> i on b [y == 3]   t3: i -> i on b }";

#[test]
fn guards() {
    let [t1, t2] = ["instead of [n < x && f]", "instead of [y == 3]"];
    let check = |operator, expected: &[(&str, &str)]| {
        let line = |&(site, new): &(&str, &str)| match site {
            "t1" => format!("t1: guard {new} {t1}"),
            "t2" => format!("t2: guard {new} {t2}"),
            _ => format!("t3: guard {new} instead of (none)"),
        };
        let lines: Vec<String> = expected.iter().map(line).collect();
        check(GUARDS, operator, &lines.iter().map(String::as_str).collect::<Vec<_>>());
    };
    check("guard-delete", &[("t1", "(none)"), ("t2", "(none)")]);
    check("guard-add", &[("t3", "[y == 3]")]);
    check(
        "guard-relation",
        &[
            ("t1", "[n <= x && f]"),
            ("t1", "[n > x && f]"),
            ("t1", "[n >= x && f]"),
            ("t2", "[y != 3]"),
        ],
    );
    check("guard-logic", &[("t1", "[n < x || f]")]);
    check("guard-variable", &[("t1", "[n < y && f]"), ("t2", "[x == 3]")]);
    check("guard-negate", &[("t1", "[!(n < x && f)]"), ("t2", "[!(y == 3)]")]);
    check("constant-shift", &[("t2", "[y == 2]"), ("t2", "[y == 4]")]);
}

const EFFECTS: &str = "component C { var x: int = 0  var y: int = 0  op a()  initial i
      assigns: i -> i on a / x = x + 5
      calls: i -> i on a / D.put(true)
      mixed: i -> i on a / y = 7; D.go(); emit done
      emits: i -> i on a / emit hello
      bare: i -> i on a }
    component D { op put(f: bool) op set(g: bool) op go()  initial i }";

#[test]
fn effects() {
    let check = |operator, expected: &[(&str, &str)]| {
        let line = |&(site, new): &(&str, &str)| {
            let old = match site {
                "assigns" => "{x = x + 5}",
                "calls" => "{D.put(true)}",
                "mixed" => "{y = 7; D.go(); emit done}",
                "emits" => "{emit hello}",
                _ => "(none)",
            };
            format!("C.{site}: effect {new} instead of {old}")
        };
        let lines: Vec<String> = expected.iter().map(line).collect();
        check(EFFECTS, operator, &lines.iter().map(String::as_str).collect::<Vec<_>>());
    };
    check("assign-delete", &[("assigns", "(none)")]);
    check("call-delete", &[("calls", "(none)")]);
    check("mixed-delete", &[("mixed", "{emit done}")]);
    check("assign-add", &[("bare", "{x = x + 5}")]);
    check("call-add", &[("bare", "{D.put(true)}")]);
    check("mixed-add", &[("bare", "{y = 7; D.go(); emit done}")]);
    check(
        "assign-arithmetic",
        &[("assigns", "{x = x - 5}"), ("assigns", "{x = x * 5}"), ("assigns", "{x = x / 5}")],
    );
    check(
        "assign-variable",
        &[
            ("assigns", "{y = x + 5}"),
            ("assigns", "{x = y + 5}"),
            ("mixed", "{x = 7; D.go(); emit done}"),
        ],
    );
    check("call-change", &[("calls", "{D.set(true)}")]);
    check("argument-change", &[("calls", "{D.put(false)}")]);
    check("emit-change", &[("mixed", "{y = 7; D.go(); emit hello}"), ("emits", "{emit done}")]);
    check("emit-delete", &[("mixed", "{y = 7; D.go()}"), ("emits", "(none)")]);
    check(
        "constant-shift",
        &[
            ("assigns", "{x = x + 4}"),
            ("assigns", "{x = x + 6}"),
            ("mixed", "{y = 6; D.go(); emit done}"),
            ("mixed", "{y = 8; D.go(); emit done}"),
        ],
    );
}

#[test]
fn pre_states_and_post_states() {
    let pre =
        ["t2: leaves r instead of p", "t3: leaves q instead of p", "t3: leaves r instead of p"];
    check(SHAPE, "pre-change", &pre);
    let small = "component C { op a()  initial i  state p   t1: i -> p on a   t2: p -> p on a }";
    check(small, "post-change", &["t1: leads to i instead of p", "t2: leads to i instead of p"]);
}

#[test]
fn transitions() {
    check(SHAPE, "transition-delete", &["t3: removed"]);
    let added = [
        "t2: adds q -> q on a",
        "t2: adds r -> q on a",
        "t3: adds q -> r on b",
        "t3: adds r -> r on b",
        "t4: adds p -> r on a",
        "t4: adds r -> r on a",
    ];
    check(SHAPE, "transition-add", &added);
    let twins = "component C { op a()  initial i  state p, q   t1: p -> i on a   t2: q -> i on a }";
    check(twins, "transition-add", &["t1: adds q -> i on a", "t2: adds p -> i on a"]);
}

#[test]
fn states() {
    check(SHAPE, "state-delete", &["q: removed with t4, and t2 leads to r"]);
    let added = [
        "t3: leads to added_state, which takes over t2",
        "t4: leads to added_state, which takes over t2",
        "t4: leads to added_state, which takes over t3",
        "t5: leads to added_state, which takes over t2",
        "t5: leads to added_state, which takes over t3",
    ];
    check(SHAPE, "state-add", &added);
}

#[test]
fn deleting_assignments_keeps_what_either_branch_emits() {
    let model = "component C { var x: int = 0  op a()  initial i
        t: i -> i on a / if x > 0 { emit e } else { x = 1 } }";
    check(
        model,
        "assign-delete",
        &["t: effect {if x > 0 { emit e }} instead of {if x > 0 { emit e } else { x = 1 }}"],
    );
}

#[test]
fn a_transition_of_a_chart_can_change_its_trigger_and_its_pre_state() {
    let chart = "chart C { op a() op b()  initial p  state p { initial q }  t: q -> q on a }";
    check(chart, "trigger-change", &["t: trigger b instead of a"]);
    let chart = "chart C { op a() op b()  initial p  state p { initial q  state r }
        t: q -> r on a  internal q on b }";
    check(chart, "pre-change", &["t: leaves r instead of q"]);
}
