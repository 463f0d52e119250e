//! The command line: arguments, progress and reports.

mod cli;
mod commands;
mod diagnostics;
mod failure;
mod terminal;
mod workspace;

use clap::Parser;
use std::process::ExitCode;

fn main() -> ExitCode {
    let cli = cli::Cli::parse();
    terminal::start_logging(cli.global.log_level.into());
    match commands::run(&cli.global, cli.command) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            tracing::error!("{}", failure.message);
            ExitCode::from(failure.status as u8)
        }
    }
}
