//! Packages each host's user-data, including the user's edits, in the forms that a machine can boot
//! from.
//!
//! Such a package is called a seed: a NoCloud ISO image, a set of VMware guestinfo settings, or a
//! kernel command line.

use super::machines::{Machine, host_of, machines, wants};
use crate::foundation::{
    declare::promised,
    groups::{BOOT_FILES, USER_DATA},
    inputs::InstallConfig,
    json::to_yaml,
    plan::Plan,
};
use asset_graph::{Error, Files, Group, Result, register};
use base64::{Engine, prelude::BASE64_STANDARD};
use install_config::{Config, Os, Output};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use url::Url;
use user_data::{iso, links::Links};

/// The values of the config's `outputs` that this module writes.
const OUTPUTS: [Output; 3] = [Output::NoCloud, Output::GuestInfo, Output::KernelArguments];

asset!(Seeds = "delivery", render(
    config: InstallConfig,
    boot_files: Group<Files> = |_| Group::named(BOOT_FILES),
) -> Files);
register!(USER_DATA, |plan: Plan| OUTPUTS
    .iter()
    .any(|output| wants(&plan.config, *output))
    .then_some(Seeds));

fn render(config: &Config, boot_files: Vec<&Files>) -> Result<Files> {
    let mut by_host = BTreeMap::new();
    for files in boot_files {
        by_host.extend(
            files
                .paths()
                .filter_map(|path| Some((host_of(path)?, (path, files)))),
        );
    }
    let mut outputs = Files::new();
    for machine in machines(config) {
        let name = &machine.host.name;
        let (path, files) = *promised(by_host.get(name.as_str()), "a host has a file")?;
        let seed = Seed {
            links: machine.links()?,
            user_data: promised(files.get(path), "a host has a file")?,
            config,
            machine,
            path,
        };
        if wants(config, Output::NoCloud) {
            outputs = outputs.with_secret_if(
                files.is_secret(path),
                format!("delivery/{name}.iso"),
                seed.nocloud_image()?,
            );
        }
        if wants(config, Output::GuestInfo) {
            let text = format!("{:#}\n", seed.guestinfo()?);
            outputs = outputs.with_secret_if(
                files.is_secret(path),
                format!("delivery/{name}.guestinfo.json"),
                text,
            );
        }
        if wants(config, Output::KernelArguments) && seed.machine.node().os != Some(Os::Windows) {
            let has_credentials = config
                .pointer_url
                .as_ref()
                .is_some_and(|url| url.contains('@'));
            outputs = outputs.with_secret_if(
                has_credentials,
                format!("delivery/{name}.kargs"),
                seed.kernel_arguments()?,
            );
        }
    }
    Ok(outputs)
}

/// The inputs for one host's NoCloud ISO image, VMware guestinfo settings and kernel command line.
struct Seed<'a> {
    config: &'a Config,
    machine: Machine<'a>,
    links: Links,
    /// The path of the host's user-data file, such as `hosts/NAME.ign`.
    path: &'a str,
    /// The content of the host's user-data file, including the user's edits.
    user_data: &'a [u8],
}

impl Seed<'_> {
    fn is_ignition(&self) -> bool {
        self.path.ends_with(".ign")
    }

    /// Returns cloud-init's meta-data for the host. The instance ID is made only of the cluster's
    /// and the host's names, since cloud-init runs everything again when that ID changes.
    fn meta_data(&self) -> Value {
        let name = &self.machine.host.name;
        json!({"instance-id": format!("{}-{name}", self.config.name), "local-hostname": name})
    }

    /// Returns the kernel arguments that configure the network in the initramfs.
    fn network_arguments(&self) -> String {
        self.links
            .as_kernel_arguments(&self.machine.host.name)
            .join(" ")
    }

    /// Returns an ISO image for cloud-init's NoCloud data source.
    fn nocloud_image(&self) -> Result<Vec<u8>> {
        let (meta_data, network) = (
            to_yaml(&self.meta_data())?,
            to_yaml(&self.links.as_netplan())?,
        );
        let files = [
            ("meta-data", meta_data.as_bytes()),
            ("network-config", network.as_bytes()),
            ("user-data", self.user_data),
        ];
        iso::image("cidata", &files).map_err(Error::failed)
    }

    /// Returns the `guestinfo.*` settings that pass the host's user-data and network configuration
    /// to Ignition or cloud-init in a VMware virtual machine.
    fn guestinfo(&self) -> Result<Value> {
        let encoded = BASE64_STANDARD.encode(self.user_data);
        if self.is_ignition() {
            return Ok(json!({
                "guestinfo.ignition.config.data": encoded,
                "guestinfo.ignition.config.data.encoding": "base64",
                "guestinfo.afterburn.initrd.network-kargs": self.network_arguments(),
            }));
        }
        let mut meta_data = self.meta_data();
        meta_data["network"] = self.links.as_netplan();
        Ok(json!({
            "guestinfo.userdata": encoded,
            "guestinfo.userdata.encoding": "base64",
            "guestinfo.metadata": BASE64_STANDARD.encode(to_yaml(&meta_data)?),
            "guestinfo.metadata.encoding": "base64",
        }))
    }

    /// Returns the kernel command line for a PXE boot of the host. If the config has `pointerURL`,
    /// the line includes the URL of the host's Ignition file: Flatcar runs from its PXE image with
    /// that file, and CoreOS installs itself with it.
    fn kernel_arguments(&self) -> Result<String> {
        let mut line = format!("rd.neednet=1 {}", self.network_arguments());
        if let Some(base) = self
            .config
            .pointer_url
            .as_ref()
            .filter(|_| self.is_ignition())
        {
            let url = Url::parse(&format!("{}/{}", base.trim_end_matches('/'), self.path))
                .map_err(Error::failed)?;
            line += &match self.machine.node().os {
                Some(Os::Flatcar) => format!(" flatcar.first_boot=1 ignition.config.url={url}"),
                _ => format!(" coreos.inst.ignition_url={url}"),
            };
        }
        Ok(line + "\n")
    }
}
