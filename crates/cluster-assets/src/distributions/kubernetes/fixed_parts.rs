//! Describes the settings that a machine gets only at its first boot, as JSON for its record.
//!
//! A change in this JSON tells users to replace their machines, so it must stay the same in later
//! releases. It holds the settings themselves, and never a file that is rendered from them. A
//! setting is left out while it has its default, so that a new one changes no existing record.

use super::authorities::cluster_ca;
use crate::{foundation::json::has_content, shared::nodes::record::Part};
use install_config::{Config, Host, NodeSettings, Os};
use pki::{Key, folder::ClusterPki, sha256_hex};
use serde_json::{Value, json};
use std::{collections::BTreeSet, net::IpAddr};
use user_data::{cloud_init, mime};

/// The port on which an API server listens by default.
const DEFAULT_API_PORT: u64 = 6443;

/// Describes the fixed parts that follow from a `node` section and the config's `sshKey`.
/// `management_key` is the key of `node.managementUser`.
pub(super) fn of_node(
    node: &NodeSettings,
    ssh_keys: &[String],
    management_key: Option<&Key>,
) -> [(Part, Value); 5] {
    let accounts = json!({
        "sshKeys": BTreeSet::from_iter(ssh_keys.iter().map(|key| key.trim())),
        "managementUser": node.management_user,
        "managementKey": management_key.map(|key| without_spaces(key.public_pem())),
    });
    let commands = json!({
        "pre": node.pre_bootstrap_commands,
        "post": node.post_bootstrap_commands,
    });
    let os = json!({"os": node.os.map(Os::name), "preinstalled": node.preinstalled});
    let user_data = json!({"sha256": node.user_data.as_deref().map(user_data_digest)});
    [
        (Part::Os, os),
        (Part::Accounts, accounts),
        (Part::UserData, user_data),
        (Part::Commands, commands),
        (Part::KernelArguments, json!({"add": node.kernel_arguments})),
    ]
    .map(|(part, settings)| (part, without_defaults(settings)))
}

/// Returns the SHA-256 of `node.userData`, without what never reaches a machine: compression, the
/// layout of JSON, and the encoding and line ends of text that is no MIME message.
fn user_data_digest(bytes: &[u8]) -> String {
    let decompressed = cloud_init::decompressed(bytes);
    let bytes = decompressed.as_deref().unwrap_or(bytes);
    let text = match yaml::decode(bytes) {
        Ok(text) if !mime::is_message(bytes) => text,
        _ => return sha256_hex(bytes),
    };
    let json = serde_json::from_str(&text).map(canonical);
    sha256_hex(json.unwrap_or(text).as_bytes())
}

/// Describes the network settings of `host`, or with `None` of any machine in its pool. `links` is
/// `node.network`.
pub(super) fn network(os: Option<Os>, links: &Value, host: Option<&Host>) -> Value {
    let mut settings = json!({"links": links});
    if let Some(host) = host {
        // A MAC address reaches the machine only if it selects the link for other settings.
        let configures_link = has_content(links)
            || !host.addresses.is_empty()
            || !host.nameservers.is_empty() && os == Some(Os::FedoraCoreos);
        let selects_link = configures_link && host.interface.is_none();
        settings["mac"] = json!(host.mac.as_ref().filter(|_| selects_link));
        settings["interface"] = json!(host.interface);
        settings["addresses"] = json!(host.addresses);
        settings["gateway"] = json!(host.gateway);
        settings["nameservers"] = json!(host.nameservers);
    }
    without_defaults(settings)
}

/// Describes the one key that a worker depends on: that of the cluster's CA.
pub(super) fn worker_keys(pki: &ClusterPki) -> Value {
    json!({"authorities": [without_spaces(cluster_ca(pki).1.public_pem())]})
}

/// Describes the keys of a control-plane node. A CA counts by its key, so that renewing its
/// certificate changes nothing.
pub(super) fn control_plane_keys(pki: &ClusterPki, encryption_key: Option<&String>) -> Value {
    let authorities = pki.authorities.iter();
    let authorities = authorities.map(|(_, key)| without_spaces(key.public_pem()));
    let signing = without_spaces(pki.service_account.public_pem());
    // In `pki.folder`, `sa.pub` may list further keys whose tokens are accepted.
    let accepted = without_spaces(&pki.service_account_public_keys);
    without_defaults(json!({
        "authorities": Vec::from_iter(authorities),
        "serviceAccount": signing,
        "acceptedKeys": (accepted != signing).then_some(accepted),
        "encryption": encryption_key,
    }))
}

/// Describes the address at which every node reaches the control plane.
pub(super) fn endpoint(config: &Config) -> Value {
    without_defaults(json!({"endpoint": config.kubernetes.endpoint}))
}

/// Describes the addresses of a control-plane node: the cluster's endpoint and virtual IP, and the
/// `port` and the address that its own API server advertises, if the user has chosen one.
pub(super) fn control_plane_address(
    config: &Config,
    port: u64,
    advertised: Option<IpAddr>,
) -> Value {
    without_defaults(json!({
        "endpoint": config.kubernetes.endpoint,
        "vip": config.kubernetes.vip,
        "port": (port != DEFAULT_API_PORT).then_some(port),
        "advertised": advertised.filter(|address| !address.is_unspecified()),
    }))
}

/// Returns `value` as compact JSON with sorted keys.
pub(super) fn canonical(mut value: Value) -> String {
    value.sort_all_objects();
    value.to_string()
}

/// Returns `settings` without the fields, at any depth, that are null, false or an empty list.
fn without_defaults(mut settings: Value) -> Value {
    match &mut settings {
        Value::Object(fields) => {
            fields.retain(|_, value| match value {
                Value::Null | Value::Bool(false) => false,
                Value::Array(items) => !items.is_empty(),
                _ => true,
            });
            for value in fields.values_mut() {
                *value = without_defaults(value.take());
            }
        }
        Value::Array(items) => {
            for item in items {
                *item = without_defaults(item.take());
            }
        }
        _ => {}
    }
    settings
}

/// Returns PEM without its white space, so that the length of its lines does not count.
fn without_spaces(pem: &str) -> String {
    pem.split_whitespace().collect()
}
