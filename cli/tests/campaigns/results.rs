//! What a campaign computes, and what it writes.

use std::collections::{BTreeSet, HashMap};
use std::process::Command;

use serde_json::Value;

use super::study::{ENDLESS, Row, SMALL, Study, eventually, shared};
use crate::support::{exits, json};

fn distinct(rows: &[Row], column: &str) -> usize {
    rows.iter().map(|row| &row[column]).collect::<BTreeSet<_>>().len()
}

fn sum<'a>(rows: impl IntoIterator<Item = &'a Row>, column: &str) -> u64 {
    rows.into_iter().map(|row| row[column].parse::<u64>().unwrap_or(0)).sum()
}

#[test]
fn the_quickstart_is_the_same_with_any_workers_and_after_an_interrupt() {
    let study = Study::new("");
    let (shown, _) = study.exits(0, "run quickstart.toml --workers 1");
    assert!(shown.contains("transition-pairs") && shown.contains("score on all"), "{shown}");
    let rows = study.rows("results/quickstart/runs.csv");
    assert!(rows.len() >= 100 && rows.iter().all(|row| row["score"].parse::<f64>().is_ok()));
    for axis in ["model", "criterion", "generator", "mutant_set"] {
        assert!(distinct(&rows, axis) > 1, "{axis}");
    }
    let tables = study.tables("results/quickstart");

    let run = study.spawn("run quickstart.toml -o out --workers 3");
    let third = study.journal_bytes("results/quickstart") / 3;
    eventually("a third of the runs", || study.journal_bytes("out") > third);
    run.signal("INT");
    assert!(run.exits(130).contains("unfinished"));
    assert!(study.read("out/UNFINISHED.txt").contains("the tables hold"));
    assert_eq!(study.json("out/manifest.json")["complete"], false);
    let before = study.read("out/timings.csv");
    study.exits(0, "run quickstart.toml -o out --workers 3");
    study.assert_tables("out", &tables);
    let after = study.read("out/timings.csv");
    assert!(before.lines().count() > 1 && before.lines().all(|line| after.contains(line)));
}

#[test]
fn a_row_is_what_generate_and_score_give_for_its_seed() {
    let study = Study::new(SMALL);
    study.exits(0, "run c.toml -o out");
    let (runs, listed) =
        (study.rows("out/runs.csv"), json(&mut study.command("run c.toml --dry-run")));
    assert_eq!(listed["runs"].as_array().unwrap().len(), runs.len());
    let row = &runs[1];
    assert_eq!(listed["runs"][1]["run"], row["run"]);
    assert_eq!(listed["runs"][1]["seed"].to_string(), row["seed"]);
    let line =
        "generate models/pair.sm -c transitions -g random --set budget=3000 -o s.json --seed";
    let generated = json(study.command(line).arg(&row["seed"]));
    let scored = json(&mut study.command("score models/pair.sm s.json -m component"));
    for (report, keys) in [
        (&generated, &["tests", "steps", "cost", "covered", "infeasible", "coverage"][..]),
        (&scored, &["mutants", "killed", "equivalent", "raw_score", "score"]),
    ] {
        for &key in keys {
            assert_eq!(report[key].as_f64(), row[key].parse().ok(), "{key}");
        }
    }
    let kept: Value =
        serde_json::from_str(study.read("out/suites.jsonl").lines().nth(1).unwrap()).unwrap();
    assert_eq!(
        (&kept["run"], &kept["tests"]),
        (&listed["runs"][1]["run"], &study.json("s.json")["tests"])
    );

    let killed = sum(&runs, "killed");
    assert_eq!(sum(&study.rows("out/operators.csv"), "killed"), killed);
    assert_eq!(sum(&study.rows("out/mutants.csv"), "killed_by"), killed);
    assert_eq!(study.rows("out/kills.csv").len() as u64, killed);
    let alone = runs.iter().find(|row| row["context"] == "A" && row["criterion"] == "k8").unwrap();
    assert_eq!([&alone["model"], &alone["status"], &alone["score"]], ["'=1+1", "no-targets", ""]);
}

#[test]
fn a_changed_campaign_computes_only_what_is_new_and_deletes_nothing() {
    let study = Study::new(SMALL);
    study.exits(0, "run c.toml -o out");
    let (first, timings) = (study.tables("out"), study.read("out/timings.csv"));

    study.write("c.toml", &SMALL.replace("repetitions = 3", "repetitions = 4"));
    study.exits(0, "run c.toml -o out");
    assert!(timings.lines().all(|line| study.read("out/timings.csv").contains(line)));
    assert_eq!(study.tables("out/earlier/1"), first);

    study.write(
        "c.toml",
        &SMALL.replace("'component'", "['guard', 'component']\noracle = ['weak', 'trace']"),
    );
    study.exits(0, "run c.toml -o out");
    study.exits(0, "run c.toml -o fresh");
    study.assert_tables("out", &study.tables("fresh"));
    assert!(first[0].lines().all(|line| study.read("out/runs.csv").contains(line)));

    let model = study.read("models/pair.sm");
    study.write("c.toml", SMALL);
    study.write("models/pair.sm", &model.replace("x < 5", "x < 6"));
    study.exits(0, "run c.toml -o out");
    assert!(study.rows("out/runs.csv").iter().all(|row| !first[0].contains(&row["run"])));

    let journal = study.journal_bytes("out");
    study.write("models/pair.sm", &format!("# A comment changes nothing.\n\n{model}"));
    study.exits(0, "run c.toml -o out");
    study.assert_tables("out", &first);
    assert_eq!(study.journal_bytes("out"), journal);
}

#[test]
fn rows_say_how_many_mutants_the_generator_saw() {
    let campaign = "[matrix]\nmodel = 'models/pair.sm'\ncriterion = ['states', 'mutants:few']
        generator = 'random'\nbudget = 2000\nmutants = ['few', 'others', 'all']
        [mutant-sets]\nothers.except = 'few'\nfew = { operators = ['guard'], sample = 7 }";
    let study = Study::new(campaign);
    study.exits(0, "run c.toml -o out");
    let rows = study.rows("out/runs.csv");
    let seen: Vec<&str> = rows.iter().map(|row| &*row["mutants_seen"]).collect();
    assert_eq!(seen, ["0", "0", "0", "7", "0", "7"]);
    assert_eq!(sum(&rows[..2], "mutants"), sum(&rows[2..3], "mutants"));
}

#[test]
fn a_time_limit_keeps_the_best_suite_and_a_memory_limit_fails_only_its_runs() {
    let study = Study::new(&format!("time-limit = '300ms'\n{ENDLESS}"));
    study.exits(0, "run c.toml -o out");
    let row = &study.rows("out/runs.csv")[0];
    assert_eq!([&row["status"], &row["stop_reason"]], ["ok", "time-limit"]);
    assert!(!row["score"].is_empty());

    let campaign = SMALL.replace("'component'", "[]").replace("'random'", "['random', 'ga']")
        + "ga.population = 500_000";
    study.write("c.toml", &format!("memory-limit = '4MB'\n{}", campaign.replace("3000", "3e6")));
    assert!(study.exits(1, "run c.toml -o out").1.contains("--retry-failed"));
    let rows = study.rows("out/runs.csv");
    for row in rows.iter().filter(|row| row["status"] != "no-targets") {
        assert_eq!(row["status"], if row["generator"] == "ga" { "failed" } else { "ok" });
        assert_eq!(row["error"].contains("memory"), row["generator"] == "ga");
    }
    assert_eq!(study.status("out")["failed"], 9);
}

#[test]
fn a_mistake_or_a_dry_run_leaves_no_folder_and_init_overwrites_nothing() {
    let study = Study::new(&SMALL.replace("'k8'", "'k9'"));
    assert!(study.exits(2, "run c.toml").1.contains("c.toml:5: there is no criterion `k9`"));
    assert!(study.exits(0, "run quickstart.toml --dry-run").0.contains("account, elevator"));
    assert!(study.exits(2, "status results").1.contains("no campaign"));
    assert!(!study.path("results").exists());
    study.write("c.toml", SMALL);
    study.write(
        "models/pair.sm",
        &study.read("models/pair.sm").replace("state A1", "state A1, Lost"),
    );
    assert_eq!(study.exits(0, "run c.toml --dry-run").1.matches("`Lost`").count(), 1);
    study.write("quickstart.toml", "mine");
    study.exits(2, "init");
    assert_eq!(study.read("quickstart.toml"), "mine");
}

#[test]
#[ignore = "needs pandas"]
fn pandas_reads_the_tables_with_no_options() {
    let study = Study::new(SMALL);
    study.exits(0, "run c.toml -o out");
    let script = "
import glob, pandas
tables = {path[4:-4]: pandas.read_csv(path) for path in glob.glob('out/*.csv')}
runs = tables['runs']
assert len(tables) >= 7 and len(runs) == 12
assert runs[['model', 'context', 'criterion', 'config']].notna().all().all()
assert (runs.seed.dtype, runs.score.dtype, runs.budget.dtype) == ('int64', 'float64', 'int64')
assert list(tables['models'].group.dropna()) == ['a,\"b']
assert set(tables['kills'].run) <= set(runs.run)
assert len(pandas.read_json('out/suites.jsonl', lines=True)) == 9";
    exits(0, Command::new("python3").args(["-c", script]).current_dir(study.path("")));
}

#[test]
#[ignore = "needs pandas"]
fn pandas_takes_no_name_for_a_missing_value() {
    let python = |script| exits(0, Command::new("python3").args(["-c", script])).0;
    let names =
        python("import pandas._libs.parsers as p; print(*p.STR_NA_VALUES - {''}, sep='\\n')");
    let models =
        names.lines().map(|name| format!("{{ path = 'models/pair.sm', name = '{name}' }}"));
    let models = Vec::from_iter(models).join(", ");
    let study = Study::new(&format!(
        "[matrix]\nmodel = [{models}]\ncriterion = 'states'\nmutants = 'guard'"
    ));
    study.exits(0, "run c.toml -o out");
    let script = "
import pandas
for table in 'runs', 'models', 'mutants', 'summary':
    print(pandas.read_csv(f'out/{table}.csv').model.nunique())";
    let counts =
        exits(0, Command::new("python3").args(["-c", script]).current_dir(study.path(""))).0;
    assert_eq!(counts, format!("{}\n", names.lines().count()).repeat(4));
}

#[test]
#[ignore = "needs the corpus"]
fn two_workers_serve_a_campaign_on_the_seven_protocol_models() {
    let transitions = HashMap::from([
        ("tls_openssl", "49"),
        ("ble_cyw43455", "112"),
        ("tcp_linux_client", "150"),
        ("mqtt_mosquitto", "162"),
        ("ssh_openssh", "682"),
        ("tcp_ubuntu_server", "684"),
        ("ssh_bitvise", "858"),
    ]);
    let paths: Vec<_> =
        transitions.keys().map(|name| shared(&format!("corpus/dot/{name}.dot"))).collect();
    let study = Study::new(&format!(
        "repetitions = 3\n[matrix]\nmodel = {paths:?}\ncriterion = ['states', 'transitions']
         generator = ['ga', 'random']\nbudget = 200_000\nmutants = 'component'"
    ));
    let workers = [study.worker(), study.worker()];
    study.spawn("serve c.toml -o out").exits(0);
    workers.into_iter().for_each(|worker| drop(worker.exits(0)));
    let rows = study.rows("out/runs.csv");
    assert_eq!((rows.len(), distinct(&rows, "model")), (84, 7));
    for row in &rows {
        assert!(row["status"] == "ok" && row["score"].parse::<f64>().unwrap() > 0.0, "{row:?}");
        assert!(row["criterion"] == "states" || row["targets"] == transitions[&*row["model"]]);
    }
    assert_eq!(distinct(&study.rows("out/timings.csv"), "worker"), 2);
}

#[test]
fn a_campaign_of_very_many_cells_leaves_its_report_to_the_command() {
    let values = Vec::from_iter(1..=317);
    let study = Study::new(&format!(
        "[matrix]\nmodel = 'models/pair.sm'\ncriterion = 'states'\ngenerator = 'random'\nbudget = 1
         mutants = []\nreset-cost = {values:?}\nmax-length = {values:?}"
    ));
    let said = study.exits(0, "run c.toml -o out").0;
    assert!(said.contains("100489 runs") && said.contains("statemill report out"), "{said}");
    assert!(study.path("out/runs.csv").exists() && !study.path("out/report.html").exists());
}
