//! `check`, `convert`, and what all commands share.

use std::fs;

use crate::support::{exits, json, statemill};

#[test]
fn check_counts() {
    let summary = json(&mut statemill("check experiments/models/account.sm"));
    let counts = ["components", "states", "transitions", "inputs"].map(|key| &summary[key]);
    assert_eq!(counts, [1, 8, 19, 6]);
    assert_eq!(summary["warnings"], serde_json::json!([]));
}

#[test]
fn check_takes_several_models_and_goes_on_after_a_bad_one() {
    let line = "check experiments/models/account.sm nowhere.sm experiments/models/pair.sm";
    let (stdout, stderr) = exits(2, &mut statemill(line));
    assert!(
        stdout.contains("account.sm: 1 comp") && stdout.contains("pair.sm: 2 comp"),
        "{stdout}"
    );
    assert!(stderr.starts_with("error: nowhere.sm: cannot read"), "{stderr}");
    let summary = json(&mut statemill(&line.replace("nowhere.sm", "")));
    assert_eq!([&summary["components"], &summary["models"][1]["components"]], [3, 2]);
}

#[test]
fn a_bad_model_gets_its_file_line_and_a_suggestion() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("door.sm");
    fs::write(&path, "component Door {\n initial shut\n shut -> shot\n}").unwrap();
    let (stdout, stderr) = exits(2, statemill("check").arg(&path));
    let expected =
        format!("error: {}:3: unknown state `shot`; did you mean `shut`?\n", path.display());
    assert_eq!((stdout, stderr), (String::new(), expected));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let (_, stderr) = exits(0, statemill("check experiments/models/account.sm").stdout(writer));
    assert_eq!(stderr, "");
}

#[test]
fn every_command_shows_an_example() {
    let (help, _) = exits(0, &mut statemill("--help"));
    let listed = help.split("Commands:\n").nth(1).unwrap().split("\n\n").next().unwrap();
    let commands = listed.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    for command in commands.filter(|command| !["", "help"].contains(command)) {
        let (help, _) = exits(0, statemill(command).arg("--help"));
        let examples = help.split_once("Example").map_or("", |parts| parts.1);
        assert!(examples.contains(&format!("statemill {command}")), "{help}");
    }
}
