//! The outputs that carry one host's file, as edited, to its machine.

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
            links: machine.links(),
            user_data: promised(files.get(path), "a host has a file")?,
            config,
            machine,
            path,
        };
        if wants(config, Output::NoCloud) {
            outputs = outputs.with_secret_if(
                files.is_secret(path),
                format!("delivery/{name}.iso"),
                seed.image()?,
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
            let has_login = config
                .pointer_url
                .as_ref()
                .is_some_and(|url| url.contains('@'));
            outputs = outputs.with_secret_if(
                has_login,
                format!("delivery/{name}.kargs"),
                seed.kernel_arguments()?,
            );
        }
    }
    Ok(outputs)
}

struct Seed<'a> {
    config: &'a Config,
    machine: Machine<'a>,
    links: Links,
    path: &'a str,
    user_data: &'a [u8],
}

impl Seed<'_> {
    fn is_ignition(&self) -> bool {
        self.path.ends_with(".ign")
    }

    /// cloud-init runs everything again for a new ID, so this one never changes.
    fn meta_data(&self) -> Value {
        let name = &self.machine.host.name;
        json!({"instance-id": format!("{}-{name}", self.config.name), "local-hostname": name})
    }

    fn network_arguments(&self) -> String {
        self.links
            .as_kernel_arguments(&self.machine.host.name)
            .join(" ")
    }

    fn image(&self) -> Result<Vec<u8>> {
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

    /// Flatcar runs from its PXE image, and the others install themselves from theirs.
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
