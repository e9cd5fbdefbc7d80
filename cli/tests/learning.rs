#![cfg(unix)]

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::adapters::{BINARY, failing, file};
use crate::support::{exits, json, statemill};

const LOCK: &str = r#"component Lock { op "key(1,2)"() op push() initial Off state Shut, Half, Open
    Off -> Shut / emit hello
    Shut -> Half on "key(1,2)"  Half -> Open on "key(1,2)"
    Open -> Shut on push / emit creak; emit slam }"#;

fn learn(folder: &Path, options: &str) -> Command {
    let mut command = statemill(&format!("learn --json -o learnt.sm {options}"));
    command.current_dir(folder).args(["--", BINARY, "simulate", "lock.sm"]);
    command
}

fn report(command: &mut Command) -> Value {
    serde_json::from_str(&exits(0, command).0).unwrap()
}

#[test]
fn a_learnt_model_passes_on_its_system_and_a_cache_resumes() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    file(folder, "lock.sm", LOCK);
    let options = "--effort 1 --inputs key(1,2),push --cache c.jsonl";
    let first = report(&mut learn(folder, options));
    assert_eq!(first["states"], 3);
    let model = fs::read_to_string(folder.join("learnt.sm")).unwrap();
    exits(0, statemill("generate learnt.sm -c transition-pairs -o s.json").current_dir(folder));
    let mut exec = statemill("exec learnt.sm s.json");
    exits(0, exec.current_dir(folder).args(["--", BINARY, "simulate", "lock.sm"]));

    let cache = fs::read(folder.join("c.jsonl")).unwrap();
    file(folder, "c.jsonl", &cache[..cache.len() - 9]);
    let resumed = report(&mut learn(folder, "--effort 1 --cache c.jsonl"));
    assert!(resumed["steps"].as_u64().unwrap() * 2 < first["steps"].as_u64().unwrap(), "{resumed}");
    assert_eq!(fs::read_to_string(folder.join("learnt.sm")).unwrap(), model);
    exits(0, statemill("learn --traces c.jsonl -o learnt.sm").current_dir(folder));
    assert_eq!(fs::read_to_string(folder.join("learnt.sm")).unwrap(), model);

    file(folder, "lock.sm", LOCK.replace("creak", "squeak"));
    let (_, error) = exits(1, &mut learn(folder, "--cache c.jsonl"));
    assert!(error.contains("push → first creak, slam, and later squeak, slam"), "{error}");
}

/// A shell adapter for a switch. `request` runs before each answer to a step.
fn learn_switch(folder: &Path, options: &str, input: &str, request: &str) -> Command {
    let script = format!(
        r#"while read -r line; do case $line in
            *reset*) on=0 steps=0; echo '{{"observed": []}}';;
            *) on=$((1 - on)) steps=$((steps + 1)); {request}
               echo "{{\"observed\": [$on], \"pad\": \"$pad\"}}";;
        esac; done"#
    );
    let mut command = statemill(&format!("learn --json -o learnt.sm {options} --inputs"));
    command.current_dir(folder).args([input, "--", "sh", "-c", &script]);
    command
}

#[test]
fn runs_that_fill_both_pipes_are_answered() {
    let folder = tempfile::tempdir().unwrap();
    // The cache has a run of 12 steps, which must be sent again before its 13th.
    let input = "x".repeat(10_000);
    let step = |at: usize| serde_json::json!({ "op": input, "observed": [at % 2] });
    let run = serde_json::json!({ "steps": Vec::from_iter((1..=12).map(step)) });
    file(folder.path(), "c.jsonl", format!("{run}\n"));
    let options = "--effort 1 --cache c.jsonl --timeout 60";
    let learnt =
        report(&mut learn_switch(folder.path(), options, &input, "pad=$(printf %070000d 0)"));
    assert!(learnt["states"] == 2 && learnt["steps"].as_u64() > Some(12), "{learnt}");
}

#[test]
fn trouble_amid_a_run_names_the_steps_up_to_it() {
    let folder = tempfile::tempdir().unwrap();
    let log = "run,input,output\n1,a,1\n1,a,0\n1,a,1\n1,a,0\n1,a,1\n";
    file(folder.path(), "log.csv", log);
    for (misdeed, cause) in [
        (r#"echo '{"error": "jammed"}'; continue"#, "reported an error: jammed"),
        ("exit 3", "exit status: 3"),
        ("sleep 100", "no answer within"),
    ] {
        let timeout = if misdeed.contains("sleep") { "1" } else { "60" };
        let options = format!("--traces log.csv --timeout {timeout}");
        let request = format!("if [ $steps = 2 ]; then {misdeed}; fi");
        let (_, error) = exits(2, &mut learn_switch(folder.path(), &options, "a", &request));
        assert!(error.contains(cause) && error.ends_with("reset, a, a\n"), "{error}");
    }
}

#[test]
fn a_file_that_is_no_cache_is_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    file(folder.path(), "lock.sm", LOCK);
    let notes = file(folder.path(), "notes.txt", "my notes");
    exits(2, &mut learn(folder.path(), "--cache notes.txt"));
    assert_eq!(fs::read_to_string(notes).unwrap(), "my notes");
}

#[test]
fn a_log_is_read_as_people_save_it() {
    let folder = tempfile::tempdir().unwrap();
    let clean = "run,input,output\n1,a,x\n2,a,x\n1,a,y\n2,b,\n1,a,x\n1,a,y\n";
    let saved =
        format!("\u{feff}Log\r\n\r\n{};;\r\n", clean.replace(',', ";").replace('\n', "\r\n"));
    let models = [clean, &saved.replace("run;input", "Session; Input")].map(|text| {
        file(folder.path(), "log.csv", text);
        let mut learn = statemill("learn --traces log.csv -o m.sm");
        assert_eq!(json(learn.current_dir(folder.path()))["states"], 2);
        fs::read_to_string(folder.path().join("m.sm")).unwrap()
    });
    assert_eq!(models[0], models[1]);
    file(folder.path(), "log.csv", format!("{clean}\n3,a,y\n"));
    let (_, error) =
        exits(2, statemill("learn --traces log.csv -o m.sm").current_dir(folder.path()));
    assert!(error.contains("log.csv:9") && error.contains("first x, and later y"), "{error}");
}

#[test]
fn slips_in_a_log_are_passed_over_or_named() {
    let folder = tempfile::tempdir().unwrap();
    let learn = |status, text: &str| {
        file(folder.path(), "log", text);
        let mut learn = statemill("learn --traces log -o m.sm");
        let (_, error) = exits(status, learn.current_dir(folder.path()));
        (error, fs::read_to_string(folder.path().join("m.sm")).unwrap())
    };
    let clean = learn(0, "run,input,output\n1,é,x\n#2,é,x\n#2,b,y\n");
    assert!(clean.0.is_empty() && clean.1.contains("op b()"), "{clean:?}");
    let run = r#"{"steps": [{"op": "é", "observed": ["x"]}, {"op": "b", "observed": ["y"]}]}"#;
    for same in [
        "```\nrun,input,output\n1,é,x\n# Monday\nrun,input,output\n2,e\u{301},x\n2,b,y\n```\n",
        &format!("```json\n// Monday\n{run}\n```\n"),
    ] {
        assert_eq!(learn(0, same), clean);
    }
    for (status, text, message) in [
        (0, "run,input,output\n1,go,x\n2,Go,x\n", "warning: log:3: `Go` is not `go`"),
        (2, "run,input,output\n1,go,x, y\n", "log:2: the row has more cells than the header"),
        (2, "run,input,output\n1,go,\n", "no step of the logs has an output"),
        (2, &format!("[{run}]"), "one JSON array"),
        (2, &format!("{run}\n{run},"), "log:2: not a run: trailing characters at column"),
    ] {
        let (error, _) = learn(status, text);
        assert!(error.contains(message), "{error}");
    }
}

#[test]
#[ignore = "needs mosquitto and Python"]
fn the_broker_is_learnt_and_fails_briefly_without_retained_messages() {
    let folder = tempfile::tempdir().unwrap();
    let [model, suite] = ["broker.sm", "suite.json"].map(|name| folder.path().join(name));
    let adapter = ["--", "python3", "examples/mosquitto/adapter.py"];
    let learnt = report(statemill("learn --json --effort 1 -o").arg(&model).args(adapter));
    assert_eq!(learnt["states"], 8);
    exits(0, statemill("generate").arg(&model).arg("-o").arg(&suite));
    let mut exec = statemill("exec --json");
    assert_eq!(report(exec.args([&model, &suite]).args(adapter))["failed"], 0);
    let failed = failing(exec.arg("retain_available false"));
    assert_eq!(failed["failures"][0]["kind"], "mismatch");
    assert!(failed["failures"][0]["shrunk"].as_array().unwrap().len() <= 5, "{failed}");
}
