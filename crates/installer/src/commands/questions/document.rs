//! Writes the answers as YAML files, with comments for the person who edits them next.

use crate::commands::install_config::SCHEMA;
use serde_json::{Value, json};

/// The width at which comments are wrapped.
const WIDTH: usize = 100;

/// The top-level fields that the questions can set, in the order in which they are written, each
/// with the comment above it.
const SECTIONS: [(&str, &str); 14] = [
    ("apiVersion", ""),
    ("distribution", ""),
    (
        "release",
        "The version to install. `installer pin` looks up its release image and boot images.",
    ),
    ("metadata", ""),
    (
        "baseDomain",
        "The DNS name of the API is api.NAME.BASEDOMAIN.",
    ),
    ("kubernetes", ""),
    ("existingCluster", "The cluster that the nodes join."),
    (
        "controlPlane",
        "To give each machine its own name and static address, add `hosts` to a pool.\n\
         See `installer explain compute.hosts`.",
    ),
    (
        "compute",
        "The pools of workers. For files, NTP servers and other node settings,\n\
         see `installer explain compute.node`.",
    ),
    (
        "networking",
        "For the other network settings, see `installer explain networking`.",
    ),
    ("platform", "Where the machines run."),
    (
        "credentialsMode",
        "How the cluster's components get cloud credentials.",
    ),
    (
        "pullSecret",
        "The registry credentials. {file://PATH} reads a file, relative to this directory.",
    ),
    (
        "sshKey",
        "The public keys that can log in to the nodes, one on each line.",
    ),
];

/// Returns the text of `install-config.yaml`. `credentials` says which cloud credentials the
/// platform requires.
pub(super) fn config(config: &Value, credentials: Option<&str>) -> Result<String, yaml::Error> {
    let mut text = format!("# yaml-language-server: $schema={SCHEMA}\n");
    text += &comment(
        "`installer explain FIELD` describes a field. `installer validate` checks this file.",
    );
    text += &comment(credentials.unwrap_or_default());
    let mut fields = Vec::from_iter(config.as_object().into_iter().flatten());
    let position = |key: &str| SECTIONS.iter().position(|(name, _)| *name == key);
    fields.sort_by_key(|(key, _)| position(key).unwrap_or(SECTIONS.len()));
    for (key, value) in fields {
        let help = position(key).map_or("", |index| SECTIONS[index].1);
        if !help.is_empty() {
            text += &format!("\n{}", comment(help));
        }
        text += &yaml::to_string(&json!({key: value}))?;
    }
    Ok(text)
}

/// Returns the text of `platform-facts.yaml`.
pub(super) fn facts(facts: &Value) -> Result<String, yaml::Error> {
    let help = "Values from your cloud account. The installer does not contact the cloud.";
    Ok(comment(help) + &yaml::to_string(facts)?)
}

/// Converts `text` to YAML comment lines.
fn comment(text: &str) -> String {
    text.lines().map(wrapped).collect()
}

/// Wraps one line of text into YAML comment lines.
fn wrapped(text: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < WIDTH => *line += &format!(" {word}"),
            _ => lines.push(format!("# {word}")),
        }
    }
    lines.iter().map(|line| format!("{line}\n")).collect()
}
