//! The advice for a command that this program does not have, but that other tools have taught
//! users to type.

use super::Cli;
use crate::suggested_commands;
use clap::{
    CommandFactory, Error,
    error::{ContextKind, ContextValue, ErrorKind},
};

/// Replaces clap's guess at an unknown top-level command, which goes only by spelling, with the
/// command that does what the user means. Any other error is returned unchanged.
pub(super) fn with_advice(mut error: Error) -> Error {
    let Some(ContextValue::String(typed)) = error.get(ContextKind::InvalidSubcommand) else {
        return error;
    };
    let root = Cli::command();
    let earlier = std::env::args_os().skip(1);
    let is_top_level = earlier
        .take_while(|word| word != typed.as_str())
        .all(|word| root.find_subcommand(word).is_none());
    let advice = advice(typed).map(String::from).or_else(|| {
        let mut parents = root.get_subcommands();
        let parent = parents.find(|parent| {
            let child = parent.find_subcommand(typed);
            child.is_some_and(|child| !child.is_hide_set())
        })?;
        Some(format!(
            "did you mean `installer {} {typed}`?",
            parent.get_name()
        ))
    });
    if let Some(advice) =
        advice.filter(|_| is_top_level && error.kind() == ErrorKind::InvalidSubcommand)
    {
        let advice = suggested_commands::complete(&advice);
        error.remove(ContextKind::SuggestedSubcommand);
        error.insert(
            ContextKind::Suggested,
            ContextValue::StyledStrs(vec![advice.into()]),
        );
    }
    error
}

/// Returns the advice for a word that is a command in tools such as Terraform, Helm or git.
fn advice(typed: &str) -> Option<&'static str> {
    Some(match typed {
        "init" | "new" | "setup" | "configure" => {
            "to write a config, run `installer create install-config`"
        }
        "plan" | "preview" | "dry-run" => "to see what would change, run `installer diff`",
        "generate" | "gen" | "render" | "build" | "template" | "install" | "deploy" | "up" => {
            "to generate the files that machines boot from, run `installer create user-data`"
        }
        "refresh" | "update" | "sync" | "regenerate" => {
            "to update the generated files, run `installer create`"
        }
        "check" | "lint" | "verify" | "test" => {
            "to check the config for errors, run `installer validate`"
        }
        "upgrade" => {
            "to upgrade a kubeadm cluster, change kubernetes.version, then run `installer create` and `installer apply`"
        }
        "list" | "ls" | "get" => "to list the edited and stale files, run `installer status`",
        "cat" | "inspect" | "view" => "to see what is inside user-data, run `installer show FILE`",
        "config" => "to print the effective config, run `installer show config`",
        "describe" | "doc" | "docs" => "to read about a config field, run `installer explain NAME`",
        "revert" | "undo" | "checkout" => {
            "to discard your edits to a generated file, run `installer reset PATH`"
        }
        "certs" | "renew" | "secrets" => {
            "to list the certificates and other secrets, run `installer rotate --list`"
        }
        "join" | "approve" => "to let hosts join the cluster, run `installer admit`",
        "logs" => "to collect logs from the hosts, run `installer gather bootstrap`",
        "backup" => "to back up etcd, run `installer etcd snapshot FILE`",
        _ => return None,
    })
}
