//! The `statemill` command: parse, call, print.

#[macro_use]
mod output;

mod adapter_args;
mod campaign;
mod combinations;
mod commands;
mod coverage;
mod engine_args;
mod generator_args;
#[cfg(test)]
mod help_tests;
mod interrupt;
mod listing;
mod model_args;
mod mutant_entry;
mod stale;
mod suite_file;
mod witness;

use std::process::ExitCode;

use clap::Parser;

/// Searches make and drop millions of small tests, on which the system's allocator spent a sixth of a run.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Generates tests from state machines, scores them on mutants, and runs whole matrices of such
/// experiments.
#[derive(Parser)]
#[command(version, after_help = EXIT_STATUSES)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

const EXIT_STATUSES: &str =
    "Exit status: 0; 1 when the job ran and found failures; 2 for bad usage or input.";

fn main() -> ExitCode {
    Cli::parse().command.run().unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::from(2)
    })
}
