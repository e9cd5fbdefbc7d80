//! The arguments that name a campaign, and the coordinator that they start.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use statemill_campaign::{Plan, Shard, Tasks};
use statemill_coordinator::{Coordinator, Folder, Listen, Options};

use super::log::Log;
use super::{INTERRUPTED, Signals, Stop, dry_run, overview, runtime};
use crate::output::{Json, first_few};

#[derive(clap::Args)]
pub struct CampaignArgs {
    /// The campaign file
    pub campaign: PathBuf,
    /// The results folder [default: results/NAME]
    #[arg(short, long, value_name = "DIR")]
    pub output: Option<PathBuf>,
    /// Try again the runs that failed before
    #[arg(long)]
    pub retry_failed: bool,
}

impl CampaignArgs {
    pub fn read(&self, shard: Option<Shard>) -> Result<(Tasks, Folder)> {
        let plan = Plan::read(&self.campaign)?;
        for warning in first_few(plan.warnings.iter(), 10, " models have warnings") {
            tracing::warn!("{warning}");
        }
        let folder = self.output.clone().map_or_else(|| Folder::default_for(&plan, shard), Folder);
        Ok((Tasks::new(plan, shard)?, folder))
    }
}

#[derive(clap::Args)]
pub struct CoordinatorArgs {
    #[command(flatten)]
    campaign: CampaignArgs,
    /// Do only part I of N, counted from 1; `statemill merge` joins the parts
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Check the campaign and count its runs, or list them with --json, but run nothing
    #[arg(long)]
    dry_run: bool,
    /// How long a worker may be silent before others get its runs
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = duration)]
    lease: Duration,
    #[command(flatten)]
    output: Json,
    #[command(flatten)]
    pub log: Log,
}

impl CoordinatorArgs {
    /// Runs the coordinator beside `until`, which ends only to stop it.
    pub fn coordinate(
        &self,
        listen: Listen,
        identity: Option<PathBuf>,
        until: impl AsyncFnOnce(Folder, Signals) -> Result<Stop>,
    ) -> Result<ExitCode> {
        let (tasks, folder) = self.campaign.read(self.shard)?;
        if self.dry_run {
            dry_run::print(&tasks, &folder, &self.output);
            return Ok(ExitCode::SUCCESS);
        }
        let (patience, retry_failed) = (self.lease, self.campaign.retry_failed);
        let options = Options { listen, patience, retry_failed, identity };
        runtime()?.block_on(async {
            let mut coordinator = Coordinator::start(tasks, folder.clone(), options).await?;
            let signals = Signals::listen()?;
            let bar = self.log.progress_bar(coordinator.progress());
            let stop = coordinator.serve(until(folder.clone(), signals.clone())).await;
            drop(bar);
            let stop = stop?.transpose()?;
            if stop.is_some() {
                let progress = coordinator.progress().borrow().clone();
                let (done, total) = (progress.done, progress.total);
                tracing::warn!(done, total, "stopped; the same command resumes");
            }
            if stop != Some(Stop::Terminate) {
                let written = signals.unless_stopped_again(move || coordinator.write_tables());
                let (closed, overview) = written.await?;
                let status = overview::conclude(&closed.tasks, &overview, &folder, &self.output)?;
                if stop.is_none() {
                    return Ok(status);
                }
            }
            Ok(INTERRUPTED.into())
        })
    }
}

/// A time such as `90s` or `2h`. A bare number is seconds.
pub fn duration(text: &str) -> Result<Duration, String> {
    statemill_campaign::parse_duration(text)
        .filter(|time| *time >= Duration::from_secs(1))
        .ok_or_else(|| "give a time of a second or more, such as 90s or 2h".to_owned())
}
