//! `access.json`: all that a worker needs to find a coordinator, trust it and be let in.

use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::secret::{read_secret, write_secret};

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Access {
    /// `HOST:PORT`. A worker uses the first that answers.
    pub addresses: Vec<String>,
    /// The coordinator's certificate, as PEM. No other is trusted.
    pub certificate: String,
    pub token: String,
    #[serde(default)]
    pub phase: Phase,
}

/// What the coordinator last said of itself. One that was killed stays `Serving`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    #[default]
    Serving,
    Stopped,
    Done,
}

impl Access {
    pub const FILE: &str = "access.json";

    pub fn read(path: &Path) -> io::Result<Self> {
        read_secret(path)
    }

    pub fn write(&self, path: &Path) -> io::Result<()> {
        write_secret(path, self)
    }
}
