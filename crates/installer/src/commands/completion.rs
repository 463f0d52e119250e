//! `completion`: prints the script with which a shell completes commands, flags and their values.

use super::{explain, install_config::example_config};
use crate::{cli::Cli, failure::Result, terminal};
use clap::{Arg, Command, CommandFactory, builder::PossibleValuesParser};
use clap_complete::Shell;
use cluster_assets::{Target, graph_of_new_directory};
use install_config::Lint;
use std::{collections::BTreeSet, path::Path};

pub(super) fn run(shell: Shell) -> Result {
    let rotatable = rotatable_names()?;
    let mut command = without_hidden(&Cli::command())
        .mut_arg(
            "allow",
            offer(Lint::ALL.iter().map(|lint| lint.name().into())),
        )
        .mut_subcommand("explain", |command| {
            command.mut_arg("field", offer(explain::common_names()))
        })
        .mut_subcommand("rotate", |command| {
            command.mut_arg("names", offer(rotatable))
        });
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "installer", &mut script);
    terminal::print(script)
}

/// Returns a copy of `command` without its hidden subcommands, which clap_complete would offer.
fn without_hidden(command: &Command) -> Command {
    let children = command
        .get_subcommands()
        .filter(|child| !child.is_hide_set());
    let mut copy = Command::new(command.get_name().to_owned())
        .about(command.get_about().cloned().unwrap_or_default())
        .visible_aliases(command.get_visible_aliases().map(String::from))
        .args(command.get_arguments())
        .groups(command.get_groups())
        .subcommands(children.map(without_hidden));
    if let Some(version) = command.get_version() {
        copy = copy.version(version.to_owned());
    }
    copy
}

/// Returns a function that makes the shell offer `values` for an argument.
fn offer(values: impl IntoIterator<Item = String>) -> impl FnOnce(Arg) -> Arg {
    |argument| argument.value_parser(PossibleValuesParser::new(values))
}

/// Returns the names that `rotate` accepts for the OpenShift and Kubernetes examples. A script is
/// the same for every directory, so it offers both sets.
fn rotatable_names() -> Result<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    for example in ["openshift", "kubernetes"] {
        let dir = Path::new(".");
        let graph = graph_of_new_directory(example_config(example, dir)?, dir, Target::UserData)?;
        names.extend(cluster_assets::rotatable_names(&graph).map(String::from));
    }
    Ok(names)
}
