//! Whatever goes wrong, the tables come out as those of a calm run.

use std::fs;
use std::net::TcpListener;
use std::process::Command;

use serde_json::{Value, json};

use super::study::{BUSY, BUSY_RUNS, ENDLESS, SMALL, Study, eventually};
use crate::support::exits;

/// Of journal: some tens of runs.
const A_WHILE: u64 = 4000;

#[test]
fn workers_may_be_killed_frozen_or_told_to_stop() {
    let study = Study::new(BUSY);
    let coordinator = study.serve("--lease 2s --log json");
    let join = || {
        let worker = study.worker();
        worker.logs("joined");
        study.progresses(A_WHILE);
        worker
    };
    for _ in 0..3 {
        join().signal("KILL");
    }
    let leaver = join();
    leaver.signal("TERM");
    leaver.exits(130);
    coordinator.logs("worker left");
    let frozen = join();
    frozen.signal("STOP");
    coordinator.logs("silent for too long");
    coordinator.logs("no worker is connected");
    let status = study.status("out");
    assert!(status["stalled"].as_str().unwrap().contains("nothing has finished for"), "{status}");
    assert_eq!((&status["live"], &status["workers"]), (&json!(true), &json!(0)));

    let (_, warned) = study.exits(0, "status out --tables");
    assert!(warned.contains("unfinished") && study.path("out/partial/UNFINISHED.txt").exists());
    assert_eq!(study.rows("out/partial/runs.csv").len(), status["done"]);

    frozen.signal("CONT");
    frozen.exits(0);
    let log = coordinator.exits(0);
    let events = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    assert_eq!(events.filter(|event| event["cause"] == "its connection broke").count(), 3, "{log}");
    study.assert_calm("out");
}

#[test]
fn a_worker_outlives_coordinators_and_only_a_live_one_keeps_the_folder() {
    let study = Study::new(BUSY);
    let worker = study.worker();
    let mut accesses = Vec::new();
    for _ in 0..2 {
        let coordinator = study.serve("");
        study.progresses(A_WHILE);
        worker.signal("STOP");
        assert!(study.exits(2, "serve c.toml -o out").1.contains("another coordinator"));
        accesses.push(study.json("out/access.json"));
        coordinator.signal("KILL");
        assert!(study.status("out")["done"].as_u64().unwrap() < BUSY_RUNS);
        worker.signal("CONT");
    }
    assert!(!study.serve("").exits(0).contains("waiting to see"));
    worker.exits(0);
    assert_eq!(accesses[0]["token"], accesses[1]["token"]);
    study.assert_calm("out");
    study.worker().exits(0);
}

#[test]
fn a_damaged_journal_costs_only_the_damaged_runs() {
    let study = Study::new(BUSY);
    study.exits(0, "run c.toml -o out --workers 2 --threads 2");
    let path = study.path("out/journal/000001.log");
    let mut journal = fs::read(&path).unwrap();
    let (middle, per_run) = (journal.len() / 2, journal.len() as u64 / BUSY_RUNS);
    journal[middle..middle + 8192].fill(0);
    fs::write(&path, &journal[..journal.len() - 5]).unwrap();
    let lost = BUSY_RUNS - study.status("out")["done"].as_u64().unwrap();
    assert!(lost > 1 && lost < 2 * 8192 / per_run + 3, "{lost}");
    let before = study.read("out/timings.csv");
    assert!(study.exits(0, "run c.toml -o out").1.contains("damaged"));
    study.assert_calm("out");
    let after = study.read("out/timings.csv");
    assert_eq!(after.lines().filter(|line| !before.contains(line)).count() as u64, lost);
}

#[test]
#[ignore = "needs root, to mount a small disk"]
fn a_full_disk_stops_the_campaign_and_it_resumes() {
    struct Mounted(std::path::PathBuf);
    impl Drop for Mounted {
        fn drop(&mut self) {
            Command::new("umount").arg("--lazy").arg(&self.0).status().ok();
        }
    }
    let study = Study::new(BUSY);
    let mount = |options: &str| {
        exits(
            0,
            Command::new("mount")
                .args(["-t", "tmpfs", "-o", options, "tmpfs"])
                .arg(study.path("out")),
        );
    };
    fs::create_dir(study.path("out")).unwrap();
    mount("size=48k");
    let _mounted = Mounted(study.path("out"));
    for (file, then) in [(".log", "remount,size=600k"), ("out/", "remount,size=64m")] {
        let (_, error) = study.exits(2, "run c.toml -o out");
        assert!(error.contains(file) && error.contains("The disk is full"), "{error}");
        assert!(
            study.status("out")["done"].as_u64() > Some(0) && !study.path("out/runs.csv").exists()
        );
        mount(then);
    }
    assert_eq!(study.status("out")["done"], BUSY_RUNS);
    study.exits(0, "run c.toml -o out");
    study.assert_calm("out");
}

#[test]
fn shards_merge_into_the_whole_and_a_missing_one_is_named() {
    let study = Study::new(BUSY);
    [1, 2, 3]
        .map(|shard| study.spawn(&format!("run c.toml --shard {shard}/3")))
        .into_iter()
        .for_each(|run| drop(run.exits(0)));
    let shards = [1, 2, 3].map(|shard| format!("results/c/shard-{shard}-of-3"));
    let done = shards.iter().map(|shard| study.status(shard)["done"].as_u64().unwrap());
    assert_eq!(done.sum::<u64>(), BUSY_RUNS);
    let (_, warned) = study.exits(1, &format!("merge {} {} -o out", shards[0], shards[2]));
    assert!(warned.contains("missing shards: 2/3;") && study.path("out/UNFINISHED.txt").exists());
    study.exits(0, &format!("merge {} -o out", shards.join(" ")));
    study.assert_calm("out");

    study.write("c.toml", &BUSY.replace("100", "1"));
    study.exits(0, "run c.toml --shard 2/3 -o other");
    let (_, error) = study.exits(2, &format!("merge {} other -o out", shards[0]));
    assert!(error.contains("different campaigns"));
}

#[test]
fn a_run_that_kills_every_worker_fails_alone() {
    let campaign =
        format!("{ENDLESS}\n[[include]]\ngenerator = 'random'\nbudget = [100, 200, 300]");
    let study = Study::new(&campaign);
    exits(1, &mut study.limited("ulimit -c 0 && ulimit -t 1", "run c.toml -o out --threads 1"));
    let rows = study.rows("out/runs.csv");
    assert_eq!(
        rows.iter().map(|row| &*row["status"]).collect::<Vec<_>>(),
        ["failed", "ok", "ok", "ok"]
    );
    assert!(rows[0]["error"].contains("killed every process"), "{:?}", rows[0]);

    study.exits(1, "run c.toml -o out");
    let _coordinator = study.serve("--retry-failed");
    let status = study.status("out");
    assert_eq!((&status["done"], &status["failed"]), (&json!(3), &json!(0)));
}

#[test]
fn a_healthy_run_survives_workers_that_are_killed_in_turn() {
    let study = Study::new(&format!("time-limit = '2s'\n{}", ENDLESS.replace("'component'", "[]")));
    let coordinator = study.serve("--lease 1s");
    for _ in 0..5 {
        let worker = study.worker();
        worker.logs("joined");
        eventually("a lease", || study.status("out")["running"] == 1);
        drop(worker);
        eventually("the loss", || study.status("out")["workers"] == 0);
    }
    let _worker = study.worker();
    assert!(coordinator.exits(0).contains("has held run"));
    assert_eq!(study.rows("out/runs.csv")[0]["status"], "ok");
    assert!(study.rows("out/timings.csv")[0]["attempts"].parse::<u32>().unwrap() >= 6);
}

#[test]
fn a_worker_gives_up_on_a_coordinator_that_is_gone_for_good() {
    let study = Study::new(ENDLESS);
    let coordinator = study.serve("--lease 1s");
    let worker = study.spawn("work out --threads 1 --give-up 1s --restart");
    worker.logs("joined");
    coordinator.signal("STOP");
    assert!(worker.exits(2).contains("giving up after 1s"));
}

#[test]
fn a_worker_waits_for_a_late_access_file_and_tries_all_its_addresses() {
    let study = Study::new(&ENDLESS.replace("1e15", "1000"));
    let worker = study.spawn("work late.json --threads 1");
    worker.logs("waiting");
    let coordinator = study.serve("");
    let mute = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut access = study.json("out/access.json");
    access["addresses"] = json!([mute.local_addr().unwrap().to_string(), access["addresses"][0]]);
    study.write("late.json", &access.to_string());
    worker.exits(0);
    coordinator.exits(0);
}

#[test]
fn the_tables_of_an_earlier_campaign_go_before_another_begins() {
    let study = Study::new(SMALL);
    study.exits(0, "run c.toml -o out");
    study.write("c.toml", &SMALL.replace("repetitions = 3", "repetitions = 4"));
    let _coordinator = study.start(study.command("serve c.toml -o out"));
    eventually("the earlier tables to move", || study.path("out/earlier/1/runs.csv").exists());
    assert!(!study.path("out/runs.csv").exists());
}
