//! Packages each host's user-data, including the user's edits, in the forms that a machine can boot
//! from.
//!
//! Such a package is called a seed: a NoCloud ISO image, a set of VMware guestinfo settings, or a
//! kernel command line.

use super::{
    host_files::{
        HostFile, InPlace, has_credentials, host_files, in_place, live_system_arguments, url_below,
    },
    machines::wants,
};
use crate::foundation::{
    groups::{BOOT_FILES, USER_DATA},
    inputs::InstallConfig,
    json::to_yaml,
    plan::Plan,
};
use asset_graph::{Error, Files, Group, Result, register};
use base64::{Engine, prelude::BASE64_STANDARD};
use install_config::{Config, Os, Output};
use serde_json::{Value, json};
use user_data::iso;

/// The values of the config's `outputs` that this module writes.
const OUTPUTS: [Output; 3] = [Output::NoCloud, Output::GuestInfo, Output::KernelArguments];

asset!(Seeds = "delivery", render(
    config: InstallConfig,
    boot_files: Group<Files> = |_| Group::named(BOOT_FILES),
    is_in_place: InPlace = in_place,
) -> Files);
register!(USER_DATA, |plan: Plan| OUTPUTS
    .iter()
    .any(|output| wants(&plan.config, *output))
    .then_some(Seeds));

fn render(config: &Config, boot_files: Vec<&Files>, is_in_place: &bool) -> Result<Files> {
    let mut outputs = Files::new();
    for file in host_files(config, &boot_files, *is_in_place)? {
        let name = &file.machine.host.name;
        if wants(config, Output::NoCloud) {
            outputs = outputs.with_secret_if(
                file.is_secret,
                format!("delivery/{name}.iso"),
                nocloud_image(config, &file)?,
            );
        }
        if wants(config, Output::GuestInfo) {
            outputs = outputs.with_secret_if(
                file.is_secret,
                format!("delivery/{name}.guestinfo.json"),
                format!("{:#}\n", guestinfo(config, &file)?),
            );
        }
        if wants(config, Output::KernelArguments) && file.machine.node().os != Some(Os::Windows) {
            outputs = outputs.with_secret_if(
                has_credentials(config.pointer_url.as_ref()),
                format!("delivery/{name}.kargs"),
                kernel_arguments(config, &file)?,
            );
        }
    }
    Ok(outputs)
}

/// Returns cloud-init's meta-data for the host. The instance ID is made only of the cluster's and
/// the host's names, since cloud-init runs everything again when that ID changes.
fn meta_data(config: &Config, file: &HostFile) -> Value {
    let name = &file.machine.host.name;
    json!({"instance-id": format!("{}-{name}", config.name), "local-hostname": name})
}

/// Returns an ISO image for cloud-init's NoCloud data source. Where Ignition reads the image,
/// Afterburn reads it first, and stops the boot unless it finds `vendor-data` and a
/// `network-config` of version 1.
fn nocloud_image(config: &Config, file: &HostFile) -> Result<Vec<u8>> {
    let links = file.machine.links()?;
    let network = to_yaml(&if file.is_ignition() {
        links.as_network_config_v1()
    } else {
        links.as_netplan()
    })?;
    let meta_data = to_yaml(&meta_data(config, file))?;
    let mut files = vec![
        ("meta-data", meta_data.as_bytes()),
        ("network-config", network.as_bytes()),
        ("user-data", file.content),
    ];
    if file.is_ignition() {
        files.push(("vendor-data", b"{}\n"));
    }
    iso::image("cidata", &files).map_err(Error::failed)
}

/// Returns the `guestinfo.*` settings that pass the host's user-data and network configuration to
/// Ignition or cloud-init in a VMware virtual machine.
fn guestinfo(config: &Config, file: &HostFile) -> Result<Value> {
    let encoded = BASE64_STANDARD.encode(file.content);
    if file.is_ignition() {
        return Ok(json!({
            "guestinfo.ignition.config.data": encoded,
            "guestinfo.ignition.config.data.encoding": "base64",
            "guestinfo.afterburn.initrd.network-kargs": file.network_arguments()?,
        }));
    }
    let mut meta_data = meta_data(config, file);
    meta_data["network"] = file.machine.links()?.as_netplan();
    Ok(json!({
        "guestinfo.userdata": encoded,
        "guestinfo.userdata.encoding": "base64",
        "guestinfo.metadata": BASE64_STANDARD.encode(to_yaml(&meta_data)?),
        "guestinfo.metadata.encoding": "base64",
    }))
}

/// Returns the kernel command line for a PXE boot of the host. If the config has `pointerURL`, the
/// line includes the URL of the host's Ignition file. Flatcar and a single OpenShift node run that
/// file in their PXE image, and any other CoreOS host installs itself with it.
fn kernel_arguments(config: &Config, file: &HostFile) -> Result<String> {
    let mut line = format!("rd.neednet=1 {}", file.network_arguments()?);
    if let Some(base) = config.pointer_url.as_ref().filter(|_| file.is_ignition()) {
        let url = url_below(base, file.path)?;
        line += &if file.machine.node().os == Some(Os::Flatcar) {
            format!(" flatcar.first_boot=1 ignition.config.url={url}")
        } else if file.is_for_live_system {
            format!(" {}", live_system_arguments(&url))
        } else {
            format!(" coreos.inst.ignition_url={url}")
        };
    }
    Ok(line + "\n")
}
