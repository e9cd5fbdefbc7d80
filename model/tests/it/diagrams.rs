//! PlantUML and Mermaid.

use statemill_model::{Loaded, sm};

use crate::support::{assert_noted, declared, read, refused, transitions, try_read, written};

/// Reads the body, which starts on line 2, in both languages, and checks that they agree.
fn both(body: &str) -> Loaded {
    let loaded = read("m.puml", format!("@startuml\n{body}\n@enduml"));
    assert_eq!(read("m.mmd", format!("stateDiagram-v2\n{body}")).model, loaded.model);
    loaded
}

/// Without quotes, to be easier on the eye.
fn arrows(loaded: &Loaded) -> Vec<String> {
    transitions(&loaded.model).iter().map(|text| text.replace('"', "")).collect()
}

#[test]
fn two_self_loops_on_one_state_are_both_kept() {
    assert_eq!(
        arrows(&both("[*] --> A\nA --> A : x\nA --> A : y")),
        ["(start) -> A", "A -> A on x", "A -> A on y"]
    );
}

#[test]
fn names_that_are_no_ids_are_written_with_an_alias() {
    let model = sm::parse(
        r#"component C { op x() initial "state A" state "state-B" "state A" -> "state-B" on x }"#,
    )
    .unwrap();
    for file in ["m.puml", "m.mmd"] {
        let text = written(&model, file);
        assert!(text.contains("  state \"state A\" as s0\n  state \"state-B\" as s1\n  [*] --> s0\n  s0 --> s1 : x\n"), "{text}");
        assert_eq!(read(file, text).model, model);
    }
}

#[test]
fn a_written_diagram_can_be_edited() {
    let model =
        sm::parse("component C { var n: int = 0 op x(by: int) initial a a -> a on x }").unwrap();
    let text = written(&model, "m.mmd");
    assert_eq!(
        arrows(&read("m.mmd", format!("{text}a --> b : x [by > n]"))),
        ["a -> a on x", "a -> b on x [by > n]"]
    );
    refused(
        "m.mmd",
        format!("{text}a --> b : y"),
        &["m.mmd:10: unknown op `y`", "`statemill:` comments"],
    );
}

#[test]
fn dots_are_not_counted_as_states() {
    let loaded = both("[*] --> A : open\n[*] --> B\nA --> [*]\nB --> A\nB --> [*]");
    assert_eq!(loaded.model.components[0].proper_states().count(), 2);
    assert_eq!(
        arrows(&loaded),
        [
            "(start) -> A on open",
            "(start) -> B on (start) to B",
            "A -> (end)",
            "B -> A on B to A",
            "B -> (end) on B to (end)"
        ]
    );
}

#[test]
fn a_diagram_without_a_start_asks_for_one() {
    let text = "stateDiagram\nstate \"Door open\" as A\nA --> B : x";
    refused("m.mmd", text, &["--initial", "`Door open`, `B`"]);
    assert_eq!(try_read("m.mmd", text, Some("B")).unwrap().model.components[0].initial, 1);
}

#[test]
fn descriptions_hold_actions_and_internal_transitions() {
    let loaded = both(
        "[*] --> A\nA : entry / lightOn()\nA : Exit: lightOff()\nA : tick [dark] / blink\nA : fine V/I control\nA : a remark",
    );
    assert_eq!(declared(&loaded.model, "entry"), [r#"A / emit "lightOn()""#]);
    assert_eq!(declared(&loaded.model, "exit"), [r#"A / emit "lightOff()""#]);
    assert_eq!(arrows(&loaded), ["(start) -> A", "internal A on tick [dark] / emit blink"]);
}

#[test]
fn a_composite_state_completes_only_if_it_can_finish() {
    let loaded = both(
        "[*] --> A\nstate A {\n[*] --> a\na --> [*] : go\n}\nA --> B\nstate B {\nb --> c\n}\nB --> A",
    );
    assert_eq!(
        arrows(&loaded),
        [
            "(start) -> A",
            "(start of A) -> a",
            "a -> (end of A) on go",
            "completion A -> B",
            "b -> c on b to c",
            "B -> A on B to A"
        ]
    );
    assert_noted(&loaded, "`B` has no start dot, so it starts in its first state, `b`");
}

#[test]
fn a_cycle_through_a_composite_state_waits_for_the_tester() {
    let loaded = both("[*] --> A : go\nstate A {\n[*] --> a\na --> [*]\n}\nA --> A");
    assert_eq!(
        arrows(&loaded)[1..],
        ["(start of A) -> a", "a -> (end of A) on a to (end of A)", "completion A -> A on A to A"]
    );
}

#[test]
fn the_branches_of_a_choice_need_no_brackets() {
    let text = "state paid <<choice>>\nstate c <<choice>>\n[*] --> A\nA --> paid : order\npaid --> A : No\npaid --> c : [yes]\n\
        c --> A : else\nc --> B : if n < 0";
    let loaded = both(text);
    assert_eq!(declared(&loaded.model, "op"), [r#"order("paid?": bool, "n < 0": bool)"#]);
    assert_eq!(
        arrows(&loaded)[2..],
        ["paid -> A [!paid?]", "paid -> c [paid?]", "c -> B [n < 0]", "c -> A"]
    );
}

#[test]
fn plantuml_names_a_state_by_its_path_and_types_it_on_an_arrow() {
    let loaded = read(
        "m.puml",
        "state A {\nstate B {\nstate X\n}\nX --> out <<exitPoint>>\n}\n[*] --> A.B.X\nout --> C",
    );
    assert_eq!(arrows(&loaded), ["X -> out on X to out", "(start) -> X", "out -> C"]);
    assert_eq!(declared(&loaded.model, "exit_point"), ["out"]);
}

#[test]
fn dashes_part_regions() {
    let model = both("[*] --> P\nstate P {\n[*] --> a\n--\n[*] --> b\n}").model;
    let component = &model.components[0];
    let index = |name| component.states.iter().position(|state| state.name == name).unwrap();
    assert!(component.are_orthogonal(index("a"), index("b")));
    assert_eq!(component.proper_states().count(), 3);
}

#[test]
fn a_fork_is_concurrent_if_its_branches_meet_in_a_join() {
    let bars = "state f <<fork>>\nstate j <<join>>\n[*] --> f\nf --> a\nf --> b\na --> j : x\nb --> c : y\nc --> j\nj --> z";
    let model = both(bars).model;
    assert_eq!(
        (declared(&model, "fork"), declared(&model, "join")),
        (vec!["f".into()], vec!["j".into()])
    );
    let crossing = both(&format!("{bars}\na --> b : w"));
    assert_eq!(declared(&crossing.model, "choice"), ["f, j"]);
    assert_noted(&crossing, "a test takes one of them");
}

#[test]
fn plantuml_decoration_is_passed_over() {
    let text = r#"Some text before
        @startuml Door
        !theme plain
        !procedure $p()
          X --> Y
        !endprocedure
        skinparam state {
          BackgroundColor<<hot>> red
        }
        <style>
          state { }
        </style>
        title A --> B
        legend right
          X --> Y
        end legend
        ' X --> Y
        /' X --> Y
           Y --> X '/
        left to right direction
        state "Wide\nopen" as O <<hot>> #pink;line:red : remark
        state S as "Shut" ##[dashed]blue
        note left of O #red;line:blue
          X --> Y
        end note
        note "floating" as N
        N .. O
        N --> S
        [*] -down-> S
        S -[#red,dashed]-> O : <b>push</b> /' hard '/ \
          [a &lt; b]
        S <-le- O : pull
        S -[hidden]-> O
        state Box {
          O -> [H]
        }
        S --> Box[H*] : back
        @enduml
        X --> Y"#;
    let loaded = read("m.puml", text);
    assert_eq!(loaded.model.components[0].name, "Door");
    assert_eq!(
        arrows(&loaded),
        [
            "(start) -> Shut",
            "Shut -> Wide open on push [a < b]",
            "Wide open -> Shut on pull",
            "Wide open -> (history of Box) on Wide open to (history of Box)",
            "Shut -> (deep history of Box) on back",
        ]
    );
}

#[test]
fn mermaid_decoration_is_passed_over() {
    let text = "---\ntitle: Door\n---\n%%{init: {\n'theme': 'dark'}}%%\nstateDiagram-v2\ndirection LR\naccTitle: A door\n\
        accDescr {\nX --> Y\n}\nclassDef hot fill:red\nclass A hot\n[*]-->A:::hot; A-->B %% X --> Y\n\
        B --> A : say #quot;hi#quot;<br/>twice\nnote left of A\nX --> Y\nend note\nnote right of B : text";
    let loaded = read("m.mmd", text);
    assert_eq!(loaded.model.components[0].name, "Door");
    assert_eq!(transitions(&loaded.model)[1..], ["A -> B", r#"B -> A on "say \"hi\" twice""#]);
}

#[test]
fn each_state_diagram_in_markdown_is_a_component() {
    let text = "# Notes\n```mermaid\nflowchart TD\nX --> Y\n```\n````text\n```mermaid\nstateDiagram\n[*] --> Z\n```\n````\n\
        - item\n  ~~~ mermaid\n  stateDiagram\n  [*] --> A\n  ~~~\n```plantuml\n@startuml\n[*] --> B\n@enduml\n```";
    let loaded = read("m.md", text);
    assert_eq!(arrows(&loaded), ["(start) -> A", "(start) -> B"]);
    assert_eq!(loaded.model.components.len(), 2);
    assert_noted(&loaded, "m.md:3: this is no state diagram");
    refused("m.md", "# Notes", &["no state diagram"]);
}

#[test]
fn what_cannot_be_read_is_refused_at_its_line() {
    refused("m.mmd", "stateDiagram\n[*] --> Door open", &["m.mmd:2: ", "`state \"name\" as id`"]);
    refused("m.mmd", "stateDiagram\nstate A {\n[*] --> B", &["m.mmd:2: ", "lacks its `}`"]);
    refused("m.puml", "[*] --> A\n$edge(A, B)", &["m.puml:2: ", "plantuml -preproc"]);
    refused("m.puml", "[*] --> A\n!if $x\nA --> B\n!endif", &["m.puml:2: ", "plantuml -preproc"]);
    refused("m.puml", "[*] --> A\nnote left of A\nA --> B", &["m.puml:2: ", "lacks its"]);
    refused("m.puml", "@startuml\nAlice -> Bob : hello\n@enduml", &["no state diagram"]);
}

#[test]
fn a_history_in_one_of_several_regions_is_noted() {
    let text = "[*] --> Off\nstate On {\n[*] --> A\n--\n[*] --> B\n}\nOff --> On[H*] : resume";
    assert_noted(&read("m.puml", text), "m.puml:7: `(deep history of On)` remembers only its own");
}

#[test]
fn an_unreachable_composite_state_gets_one_warning() {
    let warnings = both("[*] --> Off\nstate On {\n[*] --> A\n--\n[*] --> B\n}").warnings;
    assert!(matches!(&warnings[..], [only] if only.message.contains("`On`")), "{warnings:?}");
}

#[test]
fn a_comment_ties_requirements_to_the_next_line() {
    let body = "[*] --> A\n# Requirement: R-2, \"a, b\"\n\n# a remark\nA --> B : x\n\
        # requirements: R-2\nstate B\n# requirement: 7\nB : y / beep()\n# requirement: lost";
    for (file, text) in [
        ("m.puml", format!("@startuml\n{}\n@enduml", body.replace('#', "'"))),
        ("m.mmd", format!("stateDiagram-v2\n{}", body.replace('#', "%%"))),
    ] {
        let Loaded { model, warnings, .. } = read(file, text);
        assert_eq!(
            declared(&model, "requirement"),
            [
                r#""7" { transition t3 }"#,
                r#""R-2" { state B, transition t2 }"#,
                r#""a, b" { transition t2 }"#
            ]
        );
        assert!(warnings[0].message.contains("`lost` is tied to nothing"), "{warnings:?}");
    }
}

#[test]
fn requirements_are_written_and_read_back() {
    let text = r#"component C { op x() initial a a -> a on x
        requirement "\" %%{ '/ ,\n" { transition t1 } requirement R { state a, transition t1 } }"#;
    let model = sm::parse(text).unwrap();
    for file in ["m.puml", "m.mmd", "m.md"] {
        assert_eq!(read(file, written(&model, file)).model, model);
    }
}
