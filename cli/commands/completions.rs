use std::process::ExitCode;

use anyhow::Result;
use clap::builder::PossibleValuesParser;
use clap::{Command, CommandFactory};
use clap_complete::Shell;
use statemill_engine::{Criterion, Generator, Oracle};
use statemill_report::export::FORMATS;

use crate::Cli;
use crate::output::print_with;

/// Print the script with which a shell completes statemill's commands and options
#[derive(clap::Args)]
#[command(after_help = "Examples, once the folder exists:
  statemill completions bash > ~/.local/share/bash-completion/completions/statemill
  statemill completions fish > ~/.config/fish/completions/statemill.fish")]
pub struct Args {
    /// The shell that will read it
    shell: Shell,
}

pub fn run(args: Args) -> Result<ExitCode> {
    // clap_complete panics if it cannot write, as to a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(
        args.shell,
        &mut with_suggestions(Cli::command()),
        "statemill",
        &mut script,
    );
    print_with(|out| out.write_all(&script));
    Ok(ExitCode::SUCCESS)
}

/// These options take more than their lists, such as `a+b` or another letter case, so only the
/// completions are told of them.
fn with_suggestions(command: Command) -> Command {
    let command = command.mut_args(|arg| {
        let names: Vec<&str> = match arg.get_long() {
            Some("criterion") => Criterion::names().collect(),
            Some("generator") => Generator::names().collect(),
            Some("oracle") => Oracle::ALL.map(Oracle::name).to_vec(),
            Some("to") => FORMATS.iter().map(|format| format.name).collect(),
            _ => return arg,
        };
        arg.value_parser(PossibleValuesParser::new(names))
    });
    command.mut_subcommands(with_suggestions)
}
