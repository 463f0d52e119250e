//! The user-data of Bottlerocket: its settings as TOML.

use super::settings::EksNode;
use crate::foundation::json::{unless_empty, without_nulls};
use asset_graph::{Error, Result};
use base64::{Engine, prelude::BASE64_STANDARD};
use install_config::{Host, NodeSettings};
use serde_json::json;
use std::collections::BTreeMap;

/// Returns the Bottlerocket user-data (TOML) for `host`, or for any machine of the pool if `host`
/// is `None`. The generated settings are merged with the user's `userData`, and a conflict is an
/// error.
pub(super) fn render(eks: &EksNode, host: Option<&Host>) -> Result<String> {
    let node = &eks.node;
    let mut taints: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for taint in &node.taints {
        taints
            .entry(&taint.key)
            .or_default()
            .push(format!("{}:{}", taint.value, taint.effect));
    }
    let mut settings = json!({"kubernetes": {
        "api-server": eks.cluster.endpoint,
        "cluster-certificate": eks.encoded_ca,
        "cluster-name": eks.cluster.name,
        "cluster-dns-ip": eks.cluster_dns,
        "max-pods": node.max_pods,
        "node-labels": unless_empty(&node.labels),
        "node-taints": unless_empty(taints),
    }});
    // Only the admin container serves SSH, and it is off by default.
    if !eks.ssh_keys.is_empty() {
        let keys = json!({"ssh": {"authorized-keys": eks.ssh_keys}}).to_string();
        let admin = json!({"enabled": true, "user-data": BASE64_STANDARD.encode(keys)});
        settings["host-containers"] = json!({"admin": admin});
    }
    if let Some(host) = host {
        settings["network"] = json!({"hostname": host.name});
        if !host.nameservers.is_empty() {
            settings["dns"] = json!({"name-servers": host.nameservers});
        }
    }
    if !node.ntp.is_empty() {
        settings["ntp"] = json!({"time-servers": node.ntp});
    }
    if !node.kernel_arguments.is_empty() {
        settings["boot"] =
            json!({"reboot-to-reconcile": true, "kernel-parameters": kernel_parameters(node)});
    }
    let generated = toml::Table::try_from(without_nulls(json!({"settings": settings})))
        .map_err(Error::failed)?;
    let mut table = eks.user_settings.0.clone();
    merge(&mut table, generated, "")
        .map_err(|problem| eks.field.user_data_error(user_data::Error::Input(problem)))?;
    toml::to_string(&table).map_err(Error::failed)
}

/// Groups the kernel arguments' values by name. An argument without `=` has no values.
fn kernel_parameters(node: &NodeSettings) -> BTreeMap<&str, Vec<&str>> {
    let mut parameters: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for argument in &node.kernel_arguments {
        let mut parts = argument.splitn(2, '=');
        parameters
            .entry(parts.next().unwrap_or(argument))
            .or_default()
            .extend(parts);
    }
    parameters
}

/// Merges the `generated` settings into `target`, the user's, recursively. Fails with a message if
/// both set a key to different values. `path` is the dotted prefix of the keys, for that message.
fn merge(
    target: &mut toml::Table,
    generated: toml::Table,
    path: &str,
) -> std::result::Result<(), String> {
    for (key, value) in generated {
        match (target.get_mut(&key), value) {
            (Some(toml::Value::Table(target)), toml::Value::Table(generated)) => {
                merge(target, generated, &format!("{path}{key}."))?
            }
            (Some(existing), value) if *existing != value => {
                return Err(format!(
                    "{path}{key} conflicts with the value that the config sets"
                ));
            }
            (_, value) => drop(target.insert(key, value)),
        }
    }
    Ok(())
}
