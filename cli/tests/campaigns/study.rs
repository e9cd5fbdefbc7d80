//! A scratch folder with the starter models, and the processes that a test starts there.

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::support::{exits, json, statemill};

pub const TABLES: [&str; 6] =
    ["runs.csv", "operators.csv", "models.csv", "mutants.csv", "convergence.csv", "suites.jsonl"];

pub const SMALL: &str = "repetitions = 3
keep = ['operators', 'convergence', 'suites', 'kills']
[matrix]
model = ['models/pair.sm', { path = 'models/pair.sm', context = 'A', name = '=1+1', group = 'a,\"b' }]
criterion = ['transitions', 'k8']
generator = 'random'
budget = 3000
mutants = 'component'
";

/// A second or so of work, in runs short enough for a fault to fall among them.
pub const BUSY: &str = "repetitions = 100
[matrix]
model = ['models/account.sm', 'models/elevator.sm']
criterion = ['transitions', 'transition-pairs']
generator = 'ga'
mutants = 'component'
budget = 10_000
ga.population = 20";
pub const BUSY_RUNS: u64 = 400;

/// One run that goes on until it is stopped.
pub const ENDLESS: &str = "[matrix]
model = 'models/pair.sm'
criterion = 'states'
generator = 'ga'
mutants = 'component'
budget = 1e15
ga = { polish = 1e9, generations = 1e9 }";

pub type Row = HashMap<String, String>;

pub struct Study(tempfile::TempDir);

impl Study {
    /// The campaign is `c.toml`.
    pub fn new(campaign: &str) -> Self {
        let study = Self(tempfile::tempdir().unwrap());
        study.exits(0, "init");
        study.write("c.toml", campaign);
        study
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = statemill(line);
        command.current_dir(self.0.path());
        command
    }

    /// The command, after a line of shell such as `ulimit -t 1`.
    pub fn limited(&self, limit: &str, line: &str) -> Command {
        let mut shell = Command::new("sh");
        shell.args([
            "-c",
            &format!("{limit} && exec \"$0\" {line}"),
            env!("CARGO_BIN_EXE_statemill"),
        ]);
        shell.current_dir(self.0.path());
        shell
    }

    #[track_caller]
    pub fn exits(&self, status: i32, line: &str) -> (String, String) {
        exits(status, &mut self.command(line))
    }

    pub fn spawn(&self, line: &str) -> Process {
        self.start(self.command(line))
    }

    pub fn start(&self, mut command: Command) -> Process {
        static LOGS: AtomicUsize = AtomicUsize::new(0);
        let log = self.path(&format!("{}.log", LOGS.fetch_add(1, Ordering::Relaxed)));
        let file = File::create(&log).unwrap();
        let child = command.stdout(file.try_clone().unwrap()).stderr(file).spawn().unwrap();
        Process { child, log }
    }

    /// Starts `serve`, and waits until it listens.
    pub fn serve(&self, options: &str) -> Process {
        let coordinator = self.spawn(&format!("serve c.toml -o out {options}"));
        coordinator.logs("listening");
        coordinator
    }

    pub fn worker(&self) -> Process {
        self.spawn("work out/access.json --threads 1")
    }

    pub fn status(&self, folder: &str) -> Value {
        json(&mut self.command(&format!("status {folder}")))
    }

    pub fn journal_bytes(&self, folder: &str) -> u64 {
        let files = fs::read_dir(self.path(folder).join("journal")).into_iter().flatten().flatten();
        let logs = files.filter(|file| file.path().extension().is_some_and(|it| it == "log"));
        logs.map(|file| file.metadata().unwrap().len()).sum()
    }

    /// Waits until the journal of `out` has grown by so many bytes.
    #[track_caller]
    pub fn progresses(&self, bytes: u64) {
        let goal = self.journal_bytes("out") + bytes;
        eventually("progress", || self.journal_bytes("out") >= goal);
    }

    #[track_caller]
    pub fn rows(&self, table: &str) -> Vec<Row> {
        csv::Reader::from_path(self.path(table))
            .unwrap()
            .deserialize()
            .map(Result::unwrap)
            .collect()
    }

    #[track_caller]
    pub fn tables(&self, folder: &str) -> [String; 6] {
        TABLES.map(|table| self.read(&format!("{folder}/{table}")))
    }

    #[track_caller]
    pub fn assert_tables(&self, folder: &str, expected: &[String; 6]) {
        for ((found, expected), name) in self.tables(folder).iter().zip(expected).zip(TABLES) {
            assert!(found == expected, "{folder}/{name} differs");
        }
        assert_eq!(self.json(&format!("{folder}/manifest.json"))["complete"], true);
        assert!(!self.path(folder).join("UNFINISHED.txt").exists());
    }

    /// The tables must be those of [`BUSY`] when nothing goes wrong.
    #[track_caller]
    pub fn assert_calm(&self, folder: &str) {
        static CALM: LazyLock<[String; 6]> = LazyLock::new(|| {
            let study = Study::new(BUSY);
            study.exits(0, "run c.toml -o out --threads 1");
            study.tables("out")
        });
        self.assert_tables(folder, &CALM);
    }
}

/// Killed when dropped.
pub struct Process {
    child: Child,
    log: PathBuf,
}

impl Process {
    pub fn signal(&self, name: &str) {
        exits(0, Command::new("sh").args(["-c", &format!("kill -{name} {}", self.child.id())]));
    }

    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    #[track_caller]
    pub fn logs(&self, text: &str) {
        assert!(holds_soon(|| self.log().contains(text)), "no `{text}` in:\n{}", self.log());
    }

    /// Returns its log.
    #[track_caller]
    pub fn exits(mut self, status: i32) -> String {
        holds_soon(|| self.child.try_wait().unwrap().is_some());
        let ended = self.child.try_wait().unwrap();
        assert_eq!(ended.and_then(|ended| ended.code()), Some(status), "{}", self.log());
        self.log()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

fn holds_soon(mut condition: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !condition() {
        if start.elapsed() > Duration::from_secs(180) {
            return false;
        }
        std::thread::sleep(
            (start.elapsed() / 50).clamp(Duration::from_millis(2), Duration::from_millis(200)),
        );
    }
    true
}

#[track_caller]
pub fn eventually(what: &str, condition: impl FnMut() -> bool) {
    assert!(holds_soon(condition), "waited in vain for {what}");
}

/// What CI has beside the checkout.
pub fn shared(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared").join(name).canonicalize().unwrap()
}
