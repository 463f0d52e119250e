//! Generates the files that help to provision the hosts in the config: `inventory.json`, and the
//! files in `delivery/` that the config's `outputs` asks for.

mod ansible;
mod dnsmasq;
mod haproxy;
mod host_files;
mod ipxe;
mod live;
mod live_system;
mod machines;
mod pxe_images;
mod seeds;

use crate::foundation::{
    groups::{BOOT_FILES, USER_DATA},
    inputs::InstallConfig,
    plan::Plan,
};
use asset_graph::{Error, Files, Group, Result, register};
use install_config::Config;
use machines::machines;
use serde::Serialize;
use std::collections::{BTreeMap, HashMap};

asset!(Inventory = "inventory", inventory(
    config: InstallConfig,
    boot_files: Group<Files> = |_| Group::named(BOOT_FILES),
) -> Files);
register!(USER_DATA, |plan: Plan| machines(&plan.config)
    .next()
    .map(|_| Inventory));

/// Generates `inventory.json`, which gives other tools the pool, role, OS, addresses and user-data
/// file of each host in the config.
fn inventory(config: &Config, boot_files: Vec<&Files>) -> Result<Files> {
    /// One host in the inventory.
    #[derive(Serialize)]
    struct Entry<'a> {
        pool: Option<&'a str>,
        role: &'a str,
        os: &'a str,
        mac: Option<&'a str>,
        addresses: Vec<ipnet::IpNet>,
        /// The path of the host's user-data file, such as `hosts/NAME.ign`, if it has one.
        file: Option<&'a str>,
    }
    let mut paths = HashMap::new();
    for path in boot_files.into_iter().flat_map(Files::paths) {
        paths.extend(machines::host_of(path).map(|name| (name, path)));
    }
    let mut hosts = BTreeMap::new();
    for machine in machines(config) {
        let name = machine.host.name.as_str();
        let entry = Entry {
            pool: machine.pool.map(|pool| pool.name.as_str()),
            role: machine.role.name(config),
            os: machine.os_name(config),
            mac: machine.host.mac.as_deref(),
            addresses: machine.addresses(),
            file: paths.get(name).copied(),
        };
        hosts.insert(name, entry);
    }
    let text =
        serde_json::to_string_pretty(&BTreeMap::from([("hosts", hosts)])).map_err(Error::failed)?;
    Ok(Files::new().with("inventory.json", text + "\n"))
}
