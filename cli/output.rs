//! Printing. A reader that has gone, as in `statemill … | head`, stops neither the job nor the
//! files that it writes.

use std::fmt::{Arguments, Display};
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use serde::Serialize;
use statemill_model::Model;

// These two stand in for the standard macros, which panic on a closed pipe.
macro_rules! println {
    () => { println!("") };
    ($($arg:tt)+) => { $crate::output::print_line(format_args!($($arg)+)) };
}

macro_rules! eprintln {
    ($($arg:tt)*) => {{
        let _ = ::std::io::Write::write_all(&mut ::std::io::stderr(), (format!($($arg)*) + "\n").as_bytes());
    }};
}

pub fn print_line(line: Arguments) {
    print_with(|out| writeln!(out, "{line}"));
}

/// Prints through one buffer: the way to print many lines.
pub fn print_with(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
    let mut out = io::BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            eprintln!("error: cannot write to standard output: {error}");
            std::process::exit(2);
        }
        _ => {}
    }
}

/// The first few lines, and then how many more there are, with `rest` after that number.
pub fn first_few(
    lines: impl ExactSizeIterator<Item = impl Display>,
    shown: usize,
    rest: impl Display,
) -> impl Iterator<Item = String> {
    let more = lines.len().saturating_sub(shown);
    let last = (more > 0).then(|| format!("… and {more} more{rest}"));
    lines.take(shown).map(|line| line.to_string()).chain(last)
}

/// Prints the [`first_few`] warnings.
pub fn warn_of(
    warnings: impl ExactSizeIterator<Item = impl Display>,
    shown: usize,
    rest: impl Display,
) {
    first_few(warnings, shown, rest).for_each(|warning| eprintln!("warning: {warning}"));
}

/// Writes a model in the format of the file's extension, and warns of what that format loses.
pub fn write_model(model: &Model, path: &Path) -> anyhow::Result<()> {
    let written = statemill_model::render(model, path)?;
    written.warnings.iter().for_each(|warning| eprintln!("warning: {}: {warning}", path.display()));
    Ok(statemill_model::write_file(path, written.text)?)
}

#[derive(clap::Args)]
pub struct Json {
    /// Print the result as one JSON object
    #[arg(long)]
    pub json: bool,
}

impl Json {
    /// Prints `result` as JSON if that was asked for, and otherwise what `text` writes.
    pub fn print(
        &self,
        result: &impl Serialize,
        text: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) {
        print_with(|out| {
            if !self.json {
                return text(out);
            }
            serde_json::to_writer_pretty(&mut *out, result)?;
            writeln!(out)
        });
    }
}

/// `1 state`, `2 states`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
