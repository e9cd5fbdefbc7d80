//! Looking at a campaign from outside.

use std::time::Duration;

use anyhow::Result;
use serde::Serialize;
use statemill_campaign::Tasks;
use statemill_campaign::tables::{self, Overview};
use statemill_proto::wire::{Progress, StatusRequest};
use statemill_proto::{Access, Phase};

use crate::Folder;
use crate::lock::{Busy, Lock};

const TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Serialize)]
pub struct Status {
    /// Whether a coordinator answered. If none did, the counts are the journal's.
    pub live: bool,
    pub complete: bool,
    #[serde(flatten)]
    pub progress: Progress,
}

pub async fn status(folder: &Folder) -> Result<Status> {
    let answer = tokio::time::timeout(TIMEOUT, ask(folder)).await.ok().flatten();
    let live = answer.is_some();
    let mut progress = answer.map_or_else(|| folder.store().map(|store| store.progress()), Ok)?;
    let mut complete = progress.done == progress.total && progress.analyses == 0;
    if !live && !complete {
        let cause = "no coordinator answers; if none is running, the same command resumes";
        progress.stalled = Some(cause.to_owned());
    } else if !live && is_launched_again(folder) {
        let cause = "that is the earlier campaign; `squeue` shows whether the job launched since still waits";
        (complete, progress.stalled) = (false, Some(cause.to_owned()));
    }
    Ok(Status { live, complete, progress })
}

/// For a finished folder: `launch slurm` takes back the word that it is done.
fn is_launched_again(folder: &Folder) -> bool {
    let is_stopped =
        Access::read(&folder.access()).is_ok_and(|access| access.phase == Phase::Stopped);
    is_stopped && folder.0.join("slurm").exists()
}

async fn ask(folder: &Folder) -> Option<Progress> {
    let access = Access::read(&folder.access()).ok().filter(|a| a.phase == Phase::Serving)?;
    let mut client = statemill_proto::connect(&access).await.ok()?;
    Some(client.status(StatusRequest {}).await.ok()?.into_inner())
}

/// Writes the tables of what is done so far, and says where: under `partial/`, while a
/// coordinator has the folder.
pub fn write_tables_now(folder: &Folder) -> Result<(Folder, Tasks, Overview)> {
    folder.plan()?;
    let lock: Option<Lock> = match folder.lock() {
        Err(error) if error.is::<Busy>() => None,
        locked => Some(locked?),
    };
    let store = folder.store()?;
    if lock.is_some() {
        let overview = folder.write_tables(&store)?;
        return Ok((folder.clone(), store.tasks, overview));
    }
    let partial = Folder(folder.0.join("partial"));
    let overview = tables::write(&store.tasks, &store, &partial.0)?;
    Ok((partial, store.tasks, overview))
}
