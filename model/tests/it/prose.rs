//! The rules for text on arrows, which all drawings share. An edge list is the shortest drawing.

use statemill_model::Loaded;

use crate::support::{assert_noted, declared, read, transitions};

fn drawn(lines: &str) -> Loaded {
    read("m.txt", lines)
}

#[test]
fn a_guard_in_prose_is_an_argument_and_an_effect_an_observation() {
    let loaded = drawn(
        "a -> b : pay [user is logged in] / show the receipt; beep()\na -> a : pay [not user is logged in]",
    );
    assert_eq!(declared(&loaded.model, "op"), [r#"pay("user is logged in": bool)"#]);
    assert_eq!(
        transitions(&loaded.model),
        [
            r#"a -> b on pay ["user is logged in"] / emit "show the receipt"; emit "beep()""#,
            r#"a -> a on pay [!"user is logged in"]"#,
        ]
    );
    assert_eq!(declared(&loaded.model, "external"), ["b, a"]);
    assert_noted(&loaded, "m.txt:1: `user is logged in` is a condition that the tester arranges");
    assert_noted(&loaded, "m.txt:1: `show the receipt` is an effect that the tester observes");
}

#[test]
fn code_is_run_beside_prose() {
    let model =
        drawn("a -> a : try [n < 3 && pin is wrong] / n++; log it\na -> b : try [n >= 3]").model;
    assert_eq!(
        transitions(&model),
        [
            r#"a -> a on try [n < 3 && "pin is wrong"] / n = n + 1; emit "log it""#,
            "a -> b on try [n >= 3]"
        ]
    );
}

#[test]
fn a_comparison_and_its_opposite_are_one_condition() {
    let model = drawn("a -> b : go [t > 5]\na -> c : go [t <= 5]\nb -> a : go [ok == false]").model;
    assert_eq!(declared(&model, "op"), [r#"go("t > 5": bool, ok: bool)"#]);
    assert_eq!(transitions(&model)[1..], [r#"a -> c on go [!"t > 5"]"#, "b -> a on go [!ok]"]);
}

#[test]
fn only_what_the_diagram_computes_and_needs_is_a_variable() {
    for (lines, expected) in [
        // No guard reads it.
        ("a -> a : go / led = true", r#"a -> a on go / emit "led = true""#),
        // Nothing advances it.
        (
            "a -> a : go [timer > 50] / timer = 0",
            r#"a -> a on go ["timer > 50"] / emit "timer = 0""#,
        ),
        // It depends on something unknown.
        (
            "a -> a : go [y > 1] / x = read(); y = x + 1",
            r#"a -> a on go ["y > 1"] / emit "x = read()"; emit "y = x + 1""#,
        ),
        // It is also assigned in what is not code.
        (
            "a -> a : go [x > 1] / x++; self.x := x ** 2",
            r#"a -> a on go ["x > 1"] / emit "x++"; emit "self.x := x ** 2""#,
        ),
        (
            "a -> a : go [x > 1] / x++; while busy do --x",
            r#"a -> a on go ["x > 1"] / emit "x++"; emit "while busy do --x""#,
        ),
        // Prose that only mentions it leaves it alone.
        (
            "a -> a : go [x < 9] / x++; show if x == 3",
            r#"a -> a on go [x < 9] / x = x + 1; emit "show if x == 3""#,
        ),
        // OCL chooses a value with `if`.
        (
            "a -> a : go [x < 9] / x := if x = 1 then 5 else 1 endif",
            "a -> a on go [x < 9] / if x == 1 { x = 5 } else { x = 1 }",
        ),
        // A guard needs it through another.
        ("a -> a : go [y < 9] / x++; y = x", "a -> a on go [y < 9] / x = x + 1; y = x"),
    ] {
        assert_eq!(transitions(&drawn(lines).model), [expected]);
    }
}

#[test]
fn a_condition_without_a_trigger_is_a_step() {
    let model = drawn("a -> b : [door opens]\na -> c : [else]").model;
    assert_eq!(transitions(&model), [r#"a -> b on "when door opens""#, "a -> c on otherwise"]);
}

#[test]
fn else_comes_last() {
    let model = drawn("a -> b : go [else]\na -> c : go [sunny]").model;
    assert_eq!(transitions(&model), ["a -> c on go [sunny]", "a -> b on go"]);
}

#[test]
fn no_arrow_hides_behind_another() {
    let loaded = drawn(
        "a -> b : go\na -> c : go\na -> c : go\na -> b : go [sunny]\nb -> a : x [p]\nb -> b : x [!p]\nb -> c : x",
    );
    assert_eq!(loaded.warnings, []);
    let triggers: Vec<_> =
        transitions(&loaded.model).iter().map(|text| text[10..].to_owned()).collect();
    assert_eq!(
        triggers,
        [
            "go",
            r#""go (to c)""#,
            r#""go (to c) #2""#,
            r#""go #2" [sunny]"#,
            "x [p]",
            "x [!p]",
            r#""x (to c)""#
        ]
    );
}

#[test]
fn an_unlabelled_arrow_completes_only_where_it_is_the_one_way_on() {
    let model = drawn("a -> b : go\nb -> c\nc -> d\nc -> a\nd -> e\ne -> d").model;
    assert_eq!(
        transitions(&model)[1..],
        [
            "b -> c",
            r#"c -> d on "c to d""#,
            r#"c -> a on "c to a""#,
            r#"d -> e on "d to e""#,
            r#"e -> d on "e to d""#
        ]
    );
    assert_eq!(transitions(&drawn("a -> b").model), [r#"a -> b on "a to b""#]);
}

#[test]
fn the_conditions_of_a_choice_are_arguments_of_the_step_into_it() {
    let text = r#"digraph { s [shape=point] c [shape=diamond] s -> a
        a -> c [label=login] c -> a  c -> b [label="[password is right]"] }"#;
    assert_eq!(
        transitions(&read("m.dot", text).model),
        [
            r#"a -> c on login / "password is right" = "password is right""#,
            r#"c -> b ["password is right"]"#,
            "c -> a"
        ]
    );
}

#[test]
fn prose_with_a_not_is_the_opposite_of_the_same_without() {
    for denied in ["card is not valid", "card isn't valid", "card is NOT valid"] {
        let loaded = drawn(&format!("a -> a : pay [{denied}]\na -> b : pay [card is valid]"));
        assert_eq!(declared(&loaded.model, "op"), [r#"pay("card is valid": bool)"#]);
        assert_eq!(transitions(&loaded.model)[0], r#"a -> a on pay [!"card is valid"]"#);
    }
    let loaded = drawn("a -> a : pay [some item is not paid]\na -> b : pay [some item is paid]");
    assert_eq!(loaded.model.components[0].ops[0].parameters.len(), 2);
}

#[test]
fn an_attribute_may_follow_an_arrow_from_this() {
    let loaded = drawn("a -> a : coin [this->credit < 3] / this->credit += 1");
    assert_eq!(transitions(&loaded.model), ["a -> a on coin [credit < 3] / credit = credit + 1"]);
}
