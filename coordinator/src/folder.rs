//! A results folder: the tables, `access.json`, and all else under `journal/`.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, anyhow, bail, ensure};
use statemill_campaign::tables::{self, MANIFEST, Overview};
use statemill_campaign::{Plan, Shard, Tasks, engine_version};
use statemill_model::write_file;
use statemill_proto::Access;

use crate::lock::{Lock, STALE};
use crate::store::Store;

const IGNORED: [&str; 6] =
    ["/access.json", "/journal/", "/earlier/", "/partial/", "/slurm/", "/kubernetes/"];
/// Made from the tables, and so put away with them.
const DERIVED: [&str; 4] = ["summary.csv", "comparisons.csv", "overall.csv", "report.html"];

#[derive(Clone)]
pub struct Folder(pub PathBuf);

impl Folder {
    /// `results/NAME`, in which each shard has a folder of its own.
    pub fn default_for(plan: &Plan, shard: Option<Shard>) -> Self {
        let whole = Path::new("results").join(&plan.axes.name);
        let of_shard = |Shard { index, count }| whole.join(format!("shard-{index}-of-{count}"));
        Self(shard.map_or_else(|| whole.clone(), of_shard))
    }

    pub fn access(&self) -> PathBuf {
        self.0.join(Access::FILE)
    }

    pub(crate) fn journal(&self) -> PathBuf {
        self.0.join("journal")
    }

    pub(crate) fn identity(&self) -> PathBuf {
        self.journal().join("identity.json")
    }

    /// Makes the folder, and keeps its secrets out of git before there are any.
    pub(crate) fn create(&self) -> Result<()> {
        let created = fs::create_dir_all(self.journal());
        created.with_context(|| format!("cannot create the folder {}", self.0.display()))?;
        let path = self.0.join(".gitignore");
        let old = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            read => read.with_context(|| format!("cannot read {}", path.display()))?,
        };
        let text = String::from_utf8_lossy(&old);
        let missing: Vec<&str> =
            IGNORED.into_iter().filter(|&line| text.lines().all(|known| known != line)).collect();
        if !missing.is_empty() {
            let separator = if old.last().is_some_and(|&last| last != b'\n') { "\n" } else { "" };
            write_file(
                &path,
                [&old, format!("{separator}{}\n", missing.join("\n")).as_bytes()].concat(),
            )?;
        }
        Ok(())
    }

    pub(crate) fn lock(&self) -> Result<Lock> {
        Lock::acquire(&self.journal(), STALE).with_context(|| self.0.display().to_string())
    }

    /// Makes the folder this campaign's, with all that its journal already has.
    pub(crate) fn take(&self, tasks: Tasks) -> Result<(Lock, Store)> {
        self.create()?;
        let lock = self.lock()?;
        let shard = tasks.shard.map_or(String::new(), |shard| shard.to_string());
        // One file, so that a crash cannot leave one plan with another's shard.
        let saved = [format!("{shard}\n").into_bytes(), tasks.plan.pack()].concat();
        write_file(&self.journal().join("plan"), saved).map_err(|error| resumable(error.into()))?;
        self.put_away_other_tables(&tasks)?;
        let mut store = Store::open(tasks, &[self.journal()])?;
        store.journal.begin(&self.journal(), lock.term());
        Ok((lock, store))
    }

    /// The campaign that last ran here.
    pub(crate) fn plan(&self) -> Result<(Plan, Option<Shard>)> {
        let path = self.journal().join("plan");
        let saved = match fs::read(&path) {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                ensure!(
                    !self.0.join("slurm").exists(),
                    "the coordinator's job for {0} has not started yet; `squeue` shows whether it \
                     waits, and {0}/slurm has its log",
                    self.0.display()
                );
                bail!(
                    "no campaign has started in {}; name the folder that `run` or `serve` wrote",
                    self.0.display()
                )
            }
            read => read.with_context(|| format!("cannot read {}", path.display()))?,
        };
        let mut parts = saved.splitn(2, |&byte| byte == b'\n');
        let shard = String::from_utf8_lossy(parts.next().unwrap_or_default()).parse().ok();
        let plan = Plan::unpack(parts.next().unwrap_or_default());
        Ok((plan.with_context(|| format!("cannot use {}", path.display()))?, shard))
    }

    /// For reading only, so it needs no lock.
    pub(crate) fn store(&self) -> Result<Store> {
        let (plan, shard) = self.plan()?;
        Store::open(Tasks::new(plan, shard)?, &[self.journal()])
    }

    pub(crate) fn write_access(&self, access: &Access) -> Result<()> {
        let (path, written) = (self.access(), access.write(&self.access()));
        written.with_context(|| format!("cannot write {}", path.display())).map_err(resumable)
    }

    pub(crate) fn write_tables(&self, store: &Store) -> Result<Overview> {
        self.put_away_other_tables(&store.tasks)?;
        tables::write(&store.tasks, store, &self.0).map_err(resumable)
    }

    /// Moves tables that are not this campaign's to `earlier/N`.
    fn put_away_other_tables(&self, tasks: &Tasks) -> Result<()> {
        let manifest = fs::read(self.0.join(MANIFEST)).unwrap_or_default();
        let manifest: serde_json::Value = serde_json::from_slice(&manifest).unwrap_or_default();
        let ours = manifest["plan"] == tasks.plan.id().to_string()
            && manifest["engine"] == engine_version()
            && manifest["shard"].as_str() == tasks.shard.map(|shard| shard.to_string()).as_deref();
        let present = |name: &&str| self.0.join(name).exists();
        let files: Vec<&str> =
            DERIVED.into_iter().chain(tables::all_files()).filter(present).collect();
        if ours || files.is_empty() {
            return Ok(());
        }
        let mut places = (1..).map(|number: u32| self.0.join("earlier").join(number.to_string()));
        let place = places.find(|place| !place.exists()).expect("some number is free");
        tracing::warn!(to = %place.display(), "the campaign has changed; moving its earlier tables");
        let moved = fs::create_dir_all(&place).and_then(|()| {
            files.iter().try_for_each(|name| fs::rename(self.0.join(name), place.join(name)))
        });
        moved.with_context(|| format!("cannot move the earlier tables of {}", self.0.display()))
    }
}

/// Adds to an error of storage what the user needs to know.
pub(crate) fn resumable(error: Error) -> Error {
    let full = error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<io::Error>())
        .any(|cause| matches!(cause.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded));
    let remedy = if full { "The disk is full. Once there is room" } else { "Once that is mended" };
    anyhow!("{error:#}\n{remedy}, the same command resumes; finished runs are kept.")
}
