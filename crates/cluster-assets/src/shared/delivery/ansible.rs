//! Writes `delivery/inventory.yaml`: an inventory for Ansible, with a group for each pool.

use super::machines::{Machine, NOTICE, machines, wants};
use crate::foundation::{groups::USER_DATA, inputs::InstallConfig, json::to_yaml, plan::Plan};
use asset_graph::{Error, Files, Result, register};
use install_config::{Config, Os, Output};
use ipnet::IpNet;
use serde::Serialize;
use std::collections::BTreeMap;
use user_data::ignition::strip_nulls;

asset!(Ansible = "ansible", render(config: InstallConfig) -> Files);
register!(USER_DATA, |plan: Plan| wants(&plan.config, Output::Ansible)
    .then_some(Ansible));

/// A group of the inventory.
#[derive(Default, Serialize)]
struct Group<'a> {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    hosts: BTreeMap<&'a str, Variables<'a>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    children: BTreeMap<String, Self>,
}

/// The variables of one host.
#[derive(Serialize)]
struct Variables<'a> {
    ansible_host: String,
    ansible_user: Option<&'a str>,
    ansible_ssh_private_key_file: Option<String>,
    installer_role: &'a str,
    installer_os: &'a str,
    installer_mac: Option<&'a str>,
    installer_addresses: Vec<IpNet>,
}

fn render(config: &Config) -> Result<Files> {
    let mut all = Group::default();
    for pool in config.pools() {
        all.children.entry(group_name(&pool.name)).or_default();
    }
    for machine in machines(config) {
        let group = match machine.pool {
            Some(pool) => all.children.entry(group_name(&pool.name)).or_default(),
            None => &mut all,
        };
        let name = machine.host.name.as_str();
        group.hosts.insert(name, variables(config, &machine));
    }
    let mut inventory =
        serde_json::to_value(BTreeMap::from([("all", all)])).map_err(Error::failed)?;
    strip_nulls(&mut inventory);
    let text = format!("{NOTICE}{}", to_yaml(&inventory)?);
    Ok(Files::new().with("delivery/inventory.yaml", text))
}

/// Returns the name of a pool's group. Ansible wants the name of a variable, and has groups named
/// `all` and `ungrouped` itself.
fn group_name(pool: &str) -> String {
    let name = pool.replace(['-', '.'], "_");
    if name.starts_with(|c: char| c.is_ascii_digit()) || ["all", "ungrouped"].contains(&pool) {
        format!("_{name}")
    } else {
        name
    }
}

fn variables<'a>(config: &Config, machine: &Machine<'a>) -> Variables<'a> {
    let node = machine.node();
    let addresses = machine.addresses();
    let management_user = node.management_user.as_deref();
    let image_user = match node.os {
        None | Some(Os::Flatcar | Os::FedoraCoreos) => Some("core"),
        // The default user of these depends on the image and the cloud.
        Some(Os::Ubuntu | Os::Debian | Os::Windows | Os::Al2023 | Os::Bottlerocket) => None,
    };
    Variables {
        ansible_host: match addresses.first() {
            Some(address) => address.addr().to_string(),
            None => machine.full_name(config),
        },
        ansible_user: management_user.or(image_user),
        ansible_ssh_private_key_file: management_user
            .map(|user| format!("{{{{ inventory_dir }}}}/../auth/{user}.key")),
        installer_role: machine.role.name(config),
        installer_os: machine.os_name(config),
        installer_mac: machine.host.mac.as_deref(),
        installer_addresses: addresses,
    }
}
