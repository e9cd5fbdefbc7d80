use std::fs;

use serde_json::json;

use crate::support::{exits, json, statemill};

#[test]
fn regress_sorts_repairs_and_completes_a_suite() {
    let folder = tempfile::tempdir().unwrap();
    let [old, new, suite] =
        ["old.dot", "new.dot", "suite.json"].map(|name| folder.path().join(name));
    let dot = |edges: &str| format!("digraph {{ __start0 -> A; A -> B [label=\"a/x\"]; {edges} }}");
    fs::write(&old, dot(r#"A -> C [label="b/x"]; A -> D [label="c/x"]; D -> E [label="a/x"]"#))
        .unwrap();
    let edges = r#"A -> C [label="b/y"]; A -> F [label="c/x"]; F -> D [label="d/x"];
        D -> E [label="a/x"]; A -> G [label="e/x"]"#;
    fs::write(&new, dot(edges)).unwrap();
    let test = |name, ops: &[&str]| json!({ "name": name, "steps": Vec::from_iter(ops.iter().map(|op| json!({ "op": op }))) });
    let tests = [test("same", &["a"]), test("changed", &["b"]), test("broken", &["c", "a"])];
    fs::write(&suite, json!({ "tests": tests }).to_string()).unwrap();

    let report =
        json(statemill("regress -c transitions").args([&old, &new, &suite]).arg("-o").arg(&suite));
    let lists =
        ["identical", "retest", "obsolete", "repaired", "new"].map(|key| report[key].clone());
    assert_eq!(json!(lists), json!([["same"], ["changed"], ["broken"], ["broken"], ["test-1"]]));
    let cover = json(statemill("cover").args([&new, &suite]));
    assert_eq!((&cover["coverage"], &cover["steps"]), (&json!(1.0), &json!(6)));
    exits(2, statemill("regress").args([&old, &new, &suite]).arg("-o").arg(&new));
}

#[test]
fn a_suite_remembers_its_criterion() {
    let folder = tempfile::tempdir().unwrap();
    let call = |line: &str| json(statemill(line).current_dir(&folder));
    let table = "from,input,to,output\na,x,b,0\nb,x,a,1\na,y,a,0\nb,y,b,0";
    fs::write(folder.path().join("m.csv"), table).unwrap();
    for options in [
        "-c states",
        "-c transition-pairs --only t1",
        "-c complete --extra-states 1",
        "-c mutants --sample 3 --mutant-seed 5 --oracle step",
    ] {
        let made = call(&format!("generate m.csv {options} -o s.json"));
        for line in ["regress m.csv m.csv s.json -o s.json", "cover m.csv s.json"] {
            let again = call(line);
            for key in ["criterion", "total", "covered", "steps"] {
                assert_eq!(again[key], made[key], "{options}: {line}: {key}");
            }
        }
        exits(0, statemill("draw m.csv s.json -o m.dot").current_dir(&folder));
        let picture = fs::read_to_string(folder.path().join("m.dot")).unwrap();
        assert!(picture.contains(made["criterion"].as_str().unwrap()), "{picture}");
        assert_eq!(call("cover m.csv s.json -c transitions")["total"], 4);
    }
    fs::write(folder.path().join("s.json"), r#"{"criterion": "edge_coverage", "tests": []}"#)
        .unwrap();
    assert_eq!(call("cover m.csv s.json")["criterion"], "transitions");
}

#[test]
fn a_suite_for_an_older_model_is_exported_only_after_regress() {
    let folder = tempfile::tempdir().unwrap();
    let call = |status, line: &str| exits(status, statemill(line).current_dir(&folder)).1;
    let old = "component M { op go() op stop() initial a state b
        entry a / emit hello  a -> b on go / emit x  b -> b on stop }";
    fs::write(folder.path().join("old.sm"), old).unwrap();
    call(0, "generate old.sm -c transitions -o s.json");
    for (was, is, change) in [
        ("emit x", "emit y", "step 1 of `test-1`, go, now has another result"),
        ("b -> b on stop", "", "step 2 of `test-1`, stop, is now dropped"),
        ("hello", "hi", "`test-1` now starts with another result"),
    ] {
        fs::write(folder.path().join("new.sm"), old.replace(was, is)).unwrap();
        let error = call(2, "export new.sm s.json -o refused.md");
        assert!(error.contains(change) && !folder.path().join("refused.md").exists(), "{error}");
        assert!(call(2, "regress new.sm new.sm s.json").contains("was not made for new.sm"));
        call(0, "regress old.sm new.sm s.json -o t.json");
        call(0, "export new.sm t.json -o tests.md");
    }
}
