//! The signals that stop a campaign.

use anyhow::Result;
use tokio::sync::watch;

/// As a shell reports a command that Ctrl-C ended.
pub const INTERRUPTED: u8 = 130;

/// Why a campaign was left unfinished.
#[derive(Clone, Copy, PartialEq)]
pub enum Stop {
    /// Ctrl-C.
    Interrupt,
    /// A cluster, which will not wait for tables, wants the machine back.
    Terminate,
}

/// The last signal that asked this process to stop.
#[derive(Clone)]
pub struct Signals(watch::Receiver<Option<Stop>>);

impl Signals {
    pub fn listen() -> std::io::Result<Self> {
        let (sender, receiver) = watch::channel(None);
        #[cfg(unix)]
        let streams = {
            use tokio::signal::unix::{SignalKind, signal};
            [
                (signal(SignalKind::interrupt())?, Stop::Interrupt),
                (signal(SignalKind::terminate())?, Stop::Terminate),
            ]
        };
        #[cfg(windows)]
        let streams = [(tokio::signal::windows::ctrl_c()?, Stop::Interrupt)];
        for (mut stream, stop) in streams {
            let sender = sender.clone();
            tokio::spawn(async move {
                while stream.recv().await.is_some() {
                    sender.send_replace(Some(stop));
                }
            });
        }
        Ok(Self(receiver))
    }

    pub async fn wait(&mut self) -> Stop {
        let signal = self.0.wait_for(Option::is_some).await.ok().and_then(|stop| *stop);
        signal.unwrap_or(Stop::Terminate)
    }

    /// Does slow work that is safe to abandon. A further signal ends the process.
    pub async fn unless_stopped_again<T: Send + 'static>(
        mut self,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.0.mark_unchanged();
        tokio::select! {
            done = tokio::task::spawn_blocking(work) => done?,
            Ok(()) = self.0.changed() => {
                tracing::warn!("stopped before the tables were written; the same command resumes");
                std::process::exit(INTERRUPTED.into())
            }
        }
    }
}
