//! `generate`, `cover`, `mutants` and `score`.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{exits, json, statemill};

const ACCOUNT: &str = "experiments/models/account.sm";
const PAIR: &str = "experiments/models/pair.sm";

fn read(path: &Path) -> Value {
    serde_json::from_str(&fs::read_to_string(path).unwrap()).unwrap()
}

fn one_test(path: &Path, steps: Value) {
    fs::write(path, json!({"format": 1, "tests": [{"name": "=t", "steps": steps}]}).to_string())
        .unwrap();
}

#[test]
fn cover_confirms_what_generate_reports_in_the_suites_own_context() {
    let folder = tempfile::tempdir().unwrap();
    let suite = folder.path().join("suite.json");
    let line = format!("generate {PAIR} --context A -c transition-pairs -g ga --reset-cost 3 -o");
    let made = json(statemill(&line).arg(&suite));
    assert_eq!(read(&suite)["context"], "A");
    let measured =
        json(statemill(&format!("cover {PAIR} -c transition-pairs --reset-cost 3")).arg(&suite));
    for key in ["tests", "steps", "cost", "total", "covered", "infeasible", "unknown", "coverage"] {
        assert!(made[key].is_number() && made[key] == measured[key], "{key}: {made} {measured}");
    }
    assert_eq!([&made["total"], &made["covered"]], [10, 10]);
}

#[test]
fn cover_lists_misses_warns_of_drops_and_fails_under_a_share() {
    let folder = tempfile::tempdir().unwrap();
    let suite = folder.path().join("suite.json");
    one_test(&suite, json!([{"op": "lock"}, {"op": "set_pin", "args": [7.0]}, {"op": "close"}]));
    let cover = |status, share: &str| {
        exits(
            status,
            statemill(&format!("cover {ACCOUNT} -c states --fail-under {share}")).arg(&suite),
        )
    };
    let (stdout, stderr) = cover(1, "63%");
    assert!(
        stdout.contains("5 of 8 covered (62.5%)") && stdout.contains("  overdrawn"),
        "{stdout}"
    );
    assert!(stderr.contains("drops 1 of the suite's 3 steps"), "{stderr}");
    cover(0, "0.625");
    assert!(cover(2, "90").1.contains("90%"));
}

#[test]
fn score_and_mutants_agree_and_the_csv_holds_every_verdict() {
    let folder = tempfile::tempdir().unwrap();
    let [suite, csv, models] =
        ["suite.json", "verdicts.csv", "m"].map(|name| folder.path().join(name));
    one_test(&suite, json!([{"op": "set_pin", "args": [999]}, {"op": "close"}]));
    let listed = json(statemill(&format!("mutants {ACCOUNT} -m guard-relation -o")).arg(&models));
    let scored = json(
        statemill(&format!("score {ACCOUNT} -m guard-relation")).arg(&suite).arg("-o").arg(&csv),
    );
    assert_eq!(
        [&scored["mutants"], &scored["equivalent"]],
        [&listed["total"], &listed["equivalent"]]
    );
    // `id > 0` fails as `<` and `<=`, and `id <= 999` as `<` and `>`.
    assert_eq!(scored["killed"], 4);
    let text = fs::read_to_string(&csv).unwrap();
    let mut rows = text.lines();
    assert_eq!(rows.next(), Some("mutant,operator,class,site,change,verdict,status,first_test"));
    assert_eq!(text.matches(",killed,killable,'=t\n").count(), 4);
    assert_eq!(rows.clone().count(), listed["mutants"].as_array().unwrap().len());
    for (row, mutant) in rows.zip(listed["mutants"].as_array().unwrap()) {
        let id = mutant["id"].as_str().unwrap();
        assert!(row.starts_with(&format!("{id},guard-relation,guard,")), "{row}");
        assert!(models.join(format!("{id}.sm")).is_file());
    }
    exits(0, statemill("check").arg(models.join("guard-relation-1.sm")));
    let unproved =
        json(statemill(&format!("score {ACCOUNT} -m guard-relation --no-proofs")).arg(&suite));
    assert_eq!(unproved["score"], scored["raw_score"]);
}

#[test]
fn a_time_limit_keeps_the_best_suite_and_a_search_continues_from_it() {
    let folder = tempfile::tempdir().unwrap();
    let suite = folder.path().join("suite.json");
    let endless = format!("generate {ACCOUNT} -c states -g ga --set polish=1e9 --budget 1e15");
    let first = json(statemill(&endless).args(["--time-limit", "1", "-o"]).arg(&suite));
    assert_eq!(first["stop_reason"], "time-limit");
    let line = format!("generate {ACCOUNT} -c states -g ga --budget 1 --from");
    let second = json(statemill(&line).arg(&suite));
    assert_eq!([&second["covered"], &second["cost"]], [&first["covered"], &first["cost"]]);
}

#[test]
fn mistakes_are_named_and_destroy_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let model = folder.path().join("pair.sm");
    fs::copy(Path::new(env!("CARGO_MANIFEST_DIR")).join(PAIR), &model).unwrap();
    for (options, message) in [
        ("-g ga --set populaton=3 --from", "did you mean `population`"),
        ("-g ga --set population --from", "population=VALUE"),
        ("--from", "pair.sm: not a suite"),
        ("-o", "is an input of this command"),
    ] {
        let (_, stderr) =
            exits(2, statemill("generate").arg(&model).args(options.split(' ')).arg(&model));
        assert!(stderr.contains(message), "{stderr}");
    }
    exits(0, statemill("check").arg(&model));
}

#[test]
fn generate_without_a_criterion_takes_the_recommended_one_that_its_generator_serves() {
    let folder = tempfile::tempdir().unwrap();
    let (model, suite) = ("experiments/models/messenger.sm", folder.path().join("suite.json"));
    let made = json(statemill(&format!("generate {model} -o")).arg(&suite));
    assert_eq!(made["criterion"], "transitions+transition-pairs+mcdc-boundaries+faulty-pairs");
    let scored = json(statemill(&format!("score {model}")).arg(&suite));
    assert!(scored["score"].as_f64().unwrap() >= 0.95, "{scored}");
    let by_paths = json(&mut statemill(&format!("generate {model} -g paths")));
    assert_eq!(by_paths["criterion"], "transitions+mcdc-boundaries");
}

#[test]
fn a_suite_for_an_older_diagram_is_warned_of_and_its_misses_are_placed() {
    let folder = tempfile::tempdir().unwrap();
    let call = |line: &str| exits(0, statemill(line).current_dir(&folder));
    let (right, wrong) = ("a -> b : pin [right]\n", "a -> c : pin [third try]\n");
    fs::write(folder.path().join("old.txt"), [right, wrong].concat()).unwrap();
    fs::write(
        folder.path().join("new.txt"),
        [wrong, "a -> d : pin [right]\nd -> a : back\n"].concat(),
    )
    .unwrap();
    call("generate old.txt -c transitions -o suite.json");
    assert!(!call("export old.txt suite.json -o tests.md").1.contains("another version"));
    let mut export = statemill("export new.txt suite.json -o new.md");
    let (_, error) = exits(2, export.current_dir(&folder));
    assert!(error.contains("statemill regress OLD new.txt suite.json"), "{error}");
    let said = call("cover new.txt suite.json").0;
    assert!(said.contains("(t3 is d -> a on back)"), "{said}");
}
