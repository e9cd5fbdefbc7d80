//! A conversation with an adapter, which is started again after it breaks the protocol.

use std::ffi::OsString;
use std::io::Write;
use std::time::Duration;

use statemill_engine::Budget;

use crate::Answer;
use crate::process::Process;
use crate::protocol::RESET;

/// An adapter that answers nothing in this many starts in a row is not started again.
const MUTE_STARTS: u32 = 3;

/// How to start an adapter.
#[derive(Clone, Debug)]
pub struct Launch {
    /// The program, and its arguments.
    pub command: Vec<OsString>,
    /// For each answer.
    pub timeout: Duration,
    /// Whether to copy the conversation, and the adapter's standard error, to standard error.
    pub verbose: bool,
}

/// Why a request brought no observation.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Trouble {
    #[error("cannot start the adapter {0}")]
    Start(String),
    #[error("the adapter reported an error: {0}")]
    Reported(String),
    #[error("the adapter {0} without answering")]
    Crash(String),
    #[error(
        "the adapter gave no answer within {0:?}; check that it flushes each line, or raise --timeout"
    )]
    Timeout(Duration),
    #[error("the adapter printed {text:?}, which is no answer: {cause}")]
    Rubbish { text: String, cause: String },
    #[error("interrupted")]
    Interrupted,
}

impl Trouble {
    pub(crate) fn rubbish(text: &[u8], cause: &str) -> Self {
        const SHOWN: usize = 200;
        let text = text.trim_ascii();
        let shown = String::from_utf8_lossy(&text[..text.len().min(SHOWN)]);
        let rest = if text.len() > SHOWN { "…" } else { "" };
        Self::Rubbish { text: format!("{shown}{rest}"), cause: cause.to_owned() }
    }
}

pub struct Adapter<'a> {
    launch: &'a Launch,
    budget: &'a Budget,
    job: usize,
    process: Option<Process>,
    /// That of a process which has ended.
    log: String,
    mute_starts: u32,
    given_up: Option<(Trouble, String)>,
}

impl<'a> Adapter<'a> {
    /// `job` tells apart the adapters that run at once.
    pub fn new(launch: &'a Launch, job: usize, budget: &'a Budget) -> Self {
        let log = String::new();
        Self { launch, budget, job, process: None, log, mute_starts: 0, given_up: None }
    }

    pub fn reset(&mut self) -> Result<Answer, Trouble> {
        self.ask(RESET)
    }

    /// `request` is a line of JSON.
    pub fn ask(&mut self, request: &str) -> Result<Answer, Trouble> {
        let mut answers = Vec::new();
        self.ask_all(&[request], &mut answers).map(|()| answers.remove(0))
    }

    /// Sends the requests without waiting between them. The empty `answers` gets those that come
    /// before any trouble.
    pub(crate) fn ask_all(
        &mut self,
        requests: &[&str],
        answers: &mut Vec<Answer>,
    ) -> Result<(), Trouble> {
        if requests.first() != Some(&RESET) {
            return self.attempt(requests, answers);
        }
        if let Some((trouble, log)) = &self.given_up {
            self.log.clone_from(log);
            return Err(trouble.clone());
        }
        self.take_log();
        // One that ends after a test, say in its clean-up, must not fail the next.
        let was_running = self.process.is_some();
        match self.attempt(requests, answers) {
            Err(Trouble::Crash(_)) if was_running && answers.is_empty() => {
                self.attempt(requests, answers)
            }
            outcome => outcome,
        }
    }

    fn attempt(&mut self, requests: &[&str], answers: &mut Vec<Answer>) -> Result<(), Trouble> {
        if self.budget.is_cancelled() {
            return Err(Trouble::Interrupted);
        }
        let outcome = self.exchange(requests, answers);
        match &outcome {
            Ok(()) => {}
            // Unless answers are still to come, the conversation is in step.
            Err(Trouble::Reported(_)) if answers.len() + 1 == requests.len() => {}
            Err(trouble) => {
                self.log = self.take_log();
                self.process = None;
                if self.mute_starts >= MUTE_STARTS {
                    self.given_up = Some((trouble.clone(), self.log.clone()));
                }
            }
        }
        outcome
    }

    fn exchange(&mut self, requests: &[&str], answers: &mut Vec<Answer>) -> Result<(), Trouble> {
        let Self { launch, job, .. } = *self;
        let process = match &mut self.process {
            Some(process) => process,
            none => {
                self.mute_starts += 1;
                let program = launch.command[0].display();
                let cannot = |cause| Trouble::Start(format!("`{program}`: {cause}"));
                none.insert(Process::start(launch, job).map_err(cannot)?)
            }
        };
        let echo = |arrow: &str, line: &[u8]| {
            if launch.verbose {
                let line = String::from_utf8_lossy(line.trim_ascii());
                _ = std::io::stderr().write_all(format!("{job} {arrow} {line}\n").as_bytes());
            }
        };
        requests.iter().for_each(|request| process.send(request));
        for request in requests {
            echo(">", request.as_bytes());
            let line = process.receive(launch.timeout, self.budget)?;
            echo("<", &line);
            let answer = Answer::parse(&line).map_err(|cause| Trouble::rubbish(&line, cause))?;
            if let Some(text) = process.surplus().filter(|_| answers.len() + 1 == requests.len()) {
                return Err(Trouble::rubbish(text, "the request was already answered"));
            }
            self.mute_starts = 0;
            answers.push(answer.map_err(Trouble::Reported)?);
        }
        Ok(())
    }

    /// The end of what the adapter wrote to standard error since the last reset.
    pub fn take_log(&mut self) -> String {
        let ended = std::mem::take(&mut self.log);
        self.process.as_mut().map_or(ended, Process::take_log)
    }
}
