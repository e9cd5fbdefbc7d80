//! Adapters rely on process groups, which only Unix has.

use std::io;
use std::time::Duration;

use statemill_engine::Budget;

use crate::{Launch, Trouble};

pub enum Process {}

impl Process {
    pub fn start(_: &Launch, _: usize) -> io::Result<Self> {
        Err(io::Error::other("adapters need Linux, macOS or WSL"))
    }

    pub fn send(&mut self, _: &str) {
        match *self {}
    }

    pub fn receive(&mut self, _: Duration, _: &Budget) -> Result<Vec<u8>, Trouble> {
        match *self {}
    }

    pub fn surplus(&self) -> Option<&[u8]> {
        match *self {}
    }

    pub fn take_log(&mut self) -> String {
        match *self {}
    }
}
