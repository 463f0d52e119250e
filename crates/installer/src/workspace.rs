//! Opens the install directory as a [`Session`], with the options from the command line.

use crate::{
    cli::{Global, Rerun, Side},
    drop_in,
    failure::Result,
    terminal::Terminal,
};
use asset_graph::{Access, Prefer};
use cluster_assets::{Choices, Environment, Listener, Options, Session, Targets};

/// Opens the install directory, with warnings and progress shown in the terminal.
pub(crate) fn open(global: &Global, access: Access, targets: Targets) -> Result<Session<'static>> {
    open_with(global, access, targets, &Terminal)
}

/// Opens the install directory, with warnings and progress sent to `listener`.
pub(crate) fn open_with<'a>(
    global: &Global,
    access: Access,
    targets: Targets,
    listener: &'a dyn Listener,
) -> Result<Session<'a>> {
    Ok(Session::open(&options(global), access, targets, listener)?)
}

/// Returns the options for opening the install directory, from the global command-line arguments
/// and this process's environment.
pub(crate) fn options(global: &Global) -> Options {
    Options {
        secrets: global.secrets().cloned(),
        facts: global.facts().cloned(),
        strict: global.strict,
        deny_warnings: global.deny_warnings,
        allow: global.allow.clone(),
        is_drop_in: drop_in::is_active(),
        program: drop_in::program_defaults(),
        ..Options::new(&global.dir, Environment::of_process())
    }
}

/// Converts `--prefer` and `--keep-identity` to the library's [`Choices`] for a run.
pub(crate) fn choices(rerun: &Rerun) -> Choices {
    Choices {
        keep_identity: rerun.keep_identity,
        prefer: rerun.prefer.map(|side| match side {
            Side::Mine => Prefer::Mine,
            Side::Generated => Prefer::Generated,
        }),
        ..Choices::default()
    }
}
