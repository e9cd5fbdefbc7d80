//! What the commands for campaigns share.

mod args;
pub mod children;
mod dry_run;
pub mod log;
pub mod overview;
mod signals;

pub use args::{CampaignArgs, CoordinatorArgs, duration};
pub use signals::{INTERRUPTED, Signals, Stop};

pub fn runtime() -> std::io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}
