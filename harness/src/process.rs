//! An adapter's process: lines in and out under a deadline, and an end that leaves nothing behind.
//!
//! The adapter joins the process group of a warden, a shell that kills the whole group once its
//! input closes. That happens however this process ends, SIGKILL included.

use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process_group};
use statemill_engine::Budget;

use crate::{Launch, Trouble};

const WARDEN: &str = "trap '' HUP INT TERM; echo; read _; kill -s KILL 0";
const MAX_LINE: usize = 16 << 20;
/// How much of the end of standard error is kept.
const LOG_BYTES: usize = 2_000;
/// How often a wait looks for Ctrl-C, and for an adapter that died while a child holds its pipe.
const GLANCE: Timespec = Timespec { tv_sec: 0, tv_nsec: 20_000_000 };
/// How long an adapter has to exit after its input ends, and again after SIGTERM.
const FAREWELL: Duration = Duration::from_secs(2);

pub struct Process {
    warden: Child,
    child: Child,
    input: Option<ChildStdin>,
    output: Option<ChildStdout>,
    errors: Option<ChildStderr>,
    unsent: Vec<u8>,
    unread: Vec<u8>,
    log: Vec<u8>,
    verbose: bool,
    unanswered: usize,
}

impl Process {
    pub fn start(launch: &Launch, job: usize) -> io::Result<Self> {
        let mut warden = Command::new("/bin/sh");
        warden.args(["-c", WARDEN]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut warden = warden.stderr(Stdio::null()).process_group(0).spawn()?;
        // It is on guard once it has spoken.
        let ready = warden.stdout.take().map_or(Ok(()), |mut out| out.read_exact(&mut [0]));
        let mut command = Command::new(&launch.command[0]);
        command.args(&launch.command[1..]).process_group(warden.id() as i32);
        command.env("STATEMILL_JOB", job.to_string()).env("PYTHONUNBUFFERED", "1");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = ready.and_then(|()| command.spawn()).inspect_err(|_| _ = warden.wait())?;
        let process = Self {
            input: child.stdin.take(),
            output: child.stdout.take(),
            errors: child.stderr.take(),
            unsent: Vec::new(),
            unread: Vec::new(),
            log: Vec::new(),
            verbose: launch.verbose,
            unanswered: 0,
            warden,
            child,
        };
        process.input.iter().try_for_each(|input| rustix::io::ioctl_fionbio(input, true))?;
        Ok(process)
    }

    /// The line is written while answers are awaited, so that full pipes block neither side.
    pub fn send(&mut self, request: &str) {
        self.unsent.extend_from_slice(request.as_bytes());
        self.unsent.push(b'\n');
        self.unanswered += 1;
    }

    /// The next line that is not blank.
    pub fn receive(&mut self, timeout: Duration, budget: &Budget) -> Result<Vec<u8>, Trouble> {
        let (start, mut searched, mut has_news) = (Instant::now(), 0, true);
        loop {
            self.write_some();
            while let Some(at) = self.unread[searched..].iter().position(|&byte| byte == b'\n') {
                let line: Vec<u8> =
                    self.unread.drain(..=std::mem::take(&mut searched) + at).collect();
                if !line.trim_ascii().is_empty() {
                    self.unanswered -= 1;
                    return Ok(line);
                }
            }
            searched = self.unread.len();
            if searched > MAX_LINE {
                let cause = format!("the line is longer than {} MiB", MAX_LINE >> 20);
                return Err(Trouble::rubbish(&self.unread, &cause));
            }
            if self.output.is_none() || (!has_news && self.has_exited()) {
                return Err(self.crash());
            }
            if budget.is_cancelled() {
                return Err(Trouble::Interrupted);
            }
            if start.elapsed() >= timeout {
                return Err(match self.surplus() {
                    Some(text) => Trouble::rubbish(text, "no line break followed it in time"),
                    None => Trouble::Timeout(timeout),
                });
            }
            has_news = self.listen();
        }
    }

    fn write_some(&mut self) {
        if let Some(input) = self.input.as_mut().filter(|_| !self.unsent.is_empty()) {
            match input.write(&self.unsent) {
                Ok(sent) => _ = self.unsent.drain(..sent),
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                // What it printed before it went, or its exit status, says more.
                Err(_) => self.unsent.clear(),
            }
        }
    }

    /// What the adapter has printed beyond its last answer.
    pub fn surplus(&self) -> Option<&[u8]> {
        Some(self.unread.trim_ascii()).filter(|text| !text.is_empty())
    }

    /// The end of what it wrote to standard error since this was last asked.
    pub fn take_log(&mut self) -> String {
        String::from_utf8_lossy(std::mem::take(&mut self.log).trim_ascii_end()).into_owned()
    }

    /// Waits a moment for any pipe, and says whether standard output had anything.
    fn listen(&mut self) -> bool {
        let output = self.output.iter().map(|pipe| PollFd::new(pipe, PollFlags::IN));
        let errors = self.errors.iter().map(|pipe| PollFd::new(pipe, PollFlags::IN));
        let input = self.input.iter().filter(|_| !self.unsent.is_empty());
        let input = input.map(|pipe| PollFd::new(pipe, PollFlags::OUT));
        let mut pipes: smallvec::SmallVec<[PollFd; 3]> =
            output.chain(input).chain(errors).collect();
        _ = poll(&mut pipes, Some(&GLANCE));
        let is_ready = |pipe: Option<&PollFd>| pipe.is_some_and(|pipe| !pipe.revents().is_empty());
        let has_output = self.output.is_some() && is_ready(pipes.first());
        let has_errors = self.errors.is_some() && is_ready(pipes.last());
        drop(pipes);
        if has_errors {
            let known = self.log.len();
            read_some(&mut self.errors, &mut self.log);
            if self.verbose {
                _ = io::stderr().write_all(&self.log[known..]);
            }
            self.log.drain(..self.log.len().saturating_sub(LOG_BYTES));
        }
        if has_output {
            read_some(&mut self.output, &mut self.unread);
        }
        has_output
    }

    fn has_exited(&mut self) -> bool {
        !matches!(self.child.try_wait(), Ok(None))
    }

    fn await_exit(&mut self) -> bool {
        self.unsent.clear();
        let start = Instant::now();
        while !self.has_exited() && start.elapsed() < FAREWELL {
            self.unread.truncate(MAX_LINE);
            match self.output.is_none() && self.errors.is_none() {
                true => std::thread::sleep(Duration::from_micros(200)),
                false => _ = self.listen(),
            }
        }
        self.has_exited()
    }

    fn crash(&mut self) -> Trouble {
        self.await_exit();
        // The last words of a long report are the ones that matter. A pipe holds 16 reads.
        for _ in 0..16 {
            let known = self.log.clone();
            if self.errors.is_none() || (!self.listen() && self.log == known) {
                break;
            }
        }
        Trouble::Crash(match self.child.try_wait() {
            Ok(Some(status)) => format!("ended ({status})"),
            _ => "closed its standard output".to_owned(),
        })
    }
}

/// Forgets the pipe at its end.
fn read_some(pipe: &mut Option<impl Read>, bytes: &mut Vec<u8>) {
    let mut chunk = [0; 4096];
    match pipe.as_mut().map(|pipe| pipe.read(&mut chunk)) {
        Some(Ok(length @ 1..)) => bytes.extend_from_slice(&chunk[..length]),
        Some(Err(error)) if error.kind() == ErrorKind::Interrupted => {}
        _ => *pipe = None,
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.input = None;
        if !(self.unanswered == 0 && self.await_exit()) {
            _ = kill_process_group(Pid::from_child(&self.warden), Signal::TERM);
            self.await_exit();
        }
        _ = kill_process_group(Pid::from_child(&self.warden), Signal::KILL);
        // It may have left the group.
        _ = self.child.kill();
        _ = self.child.wait();
        _ = self.warden.wait();
    }
}
