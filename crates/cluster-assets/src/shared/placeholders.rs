//! Warns about the made-up values of the examples that are still in the config or in
//! `platform-facts.yaml`. The example's pull secret has a warning of its own.

use super::{
    checks::{RunResult, check},
    platforms::facts,
};
use crate::foundation::plan::Plan;
use asset_graph::Diagnostic;
use install_config::Lint;
use serde_json::Value;
use std::collections::HashSet;
use yaml::{Content, Tree};

/// The made-up values, each with the key that it has in the examples.
const VALUES: [(&str, &str); 9] = [
    ("address", "element.example.com"),
    ("address", "prism.example.com"),
    ("cloud", "example"),
    ("endpoint", "https://api.demo.example.com"),
    ("password", "replace-me"),
    ("projectID", "my-project"),
    ("publicZone", "example-com"),
    ("publicZoneID", "Z0000000EXAMPLE"),
    ("server", "vcenter.example.com"),
];
/// The made-up values that are known by a part, each with the keys that it has in the examples.
const PARTS: [(&str, &str); 6] = [
    (
        "clientID externalNetworkID objectID ovirt_cluster_id ovirt_storage_domain_id subnetUUIDs \
        subscriptionID tenantID uuid",
        "00000000-0000-0000-0000-00000000000",
    ),
    ("accountID dnsZoneID", "00000000000000000000000000000000"),
    ("cisInstanceCRN", ":a/ACCOUNT:INSTANCE::"),
    (
        "armEndpoint audiences galleryEndpoint graphEndpoint loginEndpoint",
        ".stack.example.com",
    ),
    (
        "certificateAuthority",
        "MIIBhDCCASmgAwIBAgIUKp7PL91y9TDaBUsTOdcu9UUvDiow",
    ),
    ("sshKey", "ILjEk2qTHpUyTIY58VadwgeRGC7qRz26avt8GS0HWx0+"),
];
/// The keys of the config below which the examples have made-up values.
const SECTIONS: [&str; 4] = ["existingCluster", "managedIdentity", "platform", "sshKey"];
const PROBLEM: &str = "is the example's placeholder";

fn is_placeholder(key: &str, text: &str) -> bool {
    let has_key = |keys: &str| keys.split(' ').any(|name| name == key);
    let mut parts = PARTS.iter();
    VALUES.contains(&(key, text)) || parts.any(|(keys, part)| text.contains(part) && has_key(keys))
}

check!(placeholders_in_config);

/// Returns a warning for each made-up value in the config, at the first field that has it. Defaults
/// and hosts repeat many values.
fn placeholders_in_config(result: &RunResult) -> Vec<Diagnostic> {
    let mut fields = Vec::new();
    let values = &result.plan.config.values;
    collect_fields(values, &mut String::new(), "", false, &mut fields);
    let warning = Lint::PlaceholderValue.warning(
        PROBLEM,
        "replace it with your own value before you create a real cluster",
    );
    let mut seen = HashSet::new();
    fields.retain(|(_, text)| seen.insert(*text));
    Vec::from_iter(
        fields
            .iter()
            .map(|(field, _)| warning.clone().in_field(field)),
    )
}

/// Adds the path and text of each placeholder in `value` to `found`. `path` and `key` are those of `value`,
/// and `is_in_section` says whether it lies below one of [`SECTIONS`].
fn collect_fields<'a>(
    value: &'a Value,
    path: &mut String,
    key: &str,
    is_in_section: bool,
    found: &mut Vec<(String, &'a str)>,
) {
    let length = path.len();
    match value {
        Value::String(text) if is_in_section && is_placeholder(key, text) => {
            found.push((path.trim_start_matches('.').into(), text));
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                *path += &format!("[{index}]");
                collect_fields(item, path, key, is_in_section, found);
                path.truncate(length);
            }
        }
        Value::Object(fields) => {
            for (key, item) in fields {
                path.extend([".", key]);
                let is_in_section = is_in_section || SECTIONS.contains(&key.as_str());
                collect_fields(item, path, key, is_in_section, found);
                path.truncate(length);
            }
        }
        _ => {}
    }
}

check!(placeholders_in_facts, if |plan: &Plan| !plan.config.is_installed());

/// Returns a warning for each made-up value in `platform-facts.yaml` that a generated file has.
fn placeholders_in_facts(result: &RunResult) -> Vec<Diagnostic> {
    let Some((path, section)) = facts::section(result.plan) else {
        return Vec::new();
    };
    let is_shipped = |text: &str| {
        let contents = result.outcome.files.iter().filter_map(|file| file.result());
        let mut texts = contents.filter_map(|bytes| str::from_utf8(bytes).ok());
        texts.any(|content| content.contains(text))
    };
    let fix = "delete the value. The next run then prints the command that looks up the real value";
    let mut warnings = Vec::new();
    let mut pending: Vec<(&str, &Tree)> = vec![("", &section)];
    while let Some((key, tree)) = pending.pop() {
        match &tree.content {
            Content::Scalar { text, .. } if is_placeholder(key, text) && is_shipped(text) => {
                let warning = Lint::PlaceholderValue.warning(format!("{key} {PROBLEM}"), fix);
                warnings.push(warning.at(path.display(), tree.place.line));
            }
            Content::List(items) => pending.extend(items.iter().rev().map(|item| (key, item))),
            Content::Map(entries) => {
                let entries = entries.iter().rev();
                pending.extend(entries.map(|(key, _, value)| (key.as_str(), value)));
            }
            _ => {}
        }
    }
    warnings
}
