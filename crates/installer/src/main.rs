//! The `installer` program: parses the arguments, runs one command, and reports its result. It is
//! the only crate that prints.

mod cli;
mod commands;
mod diagnostics;
mod drop_in;
mod failure;
mod parent_config;
mod suggested_commands;
mod terminal;
mod text;
mod workspace;

use std::process::ExitCode;

/// The global allocator, mimalloc. Reading a large config makes many small allocations, and glibc's
/// allocator is slow at those.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let cli = cli::Cli::from_arguments();
    suggested_commands::repeat_flags(&cli.global.path_flags);
    if drop_in::is_active() && cli.command.keeps_a_log() {
        drop_in::keep_log_in(&cli.global.dir);
    }
    terminal::start_logging(cli.global.log_level().into());
    terminal::silence(workspace::options(&cli.global).allowed());
    let result = commands::run(&cli.global, cli.command);
    match result.and_then(|()| terminal::check_warnings(cli.global.deny_warnings)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(mut failure) => {
            parent_config::advise(&cli.global, &mut failure.faults);
            terminal::report_all(&failure.faults);
            ExitCode::from(failure.status as u8)
        }
    }
}
