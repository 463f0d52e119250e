//! Writes `delivery/ipxe/`: a folder to serve at `pointerURL`, from which iPXE boots CoreOS's live
//! system on each host.
//!
//! The live system then installs the host as it does from the ISO. CoreOS's own `coreos.inst`
//! arguments are not used, since they would overwrite the disk at every network boot.

use super::{
    host_files::{
        InPlace, has_credentials, host_files, in_place, live_system_arguments, url_below,
    },
    live_system::{self, Cluster, ClusterMark, LiveHost, live_hosts},
    machines::{machines, wants},
    pxe_images::{ByArchitecture, PxeImages, StreamImages, stream_images},
};
use crate::foundation::{
    declare::{node_file, promised},
    groups::{BOOT_FILES, USER_DATA},
    inputs::InstallConfig,
    plan::Plan,
};
use crate::shared::checks::{RunResult, check_content};
use asset_graph::{Diagnostic, Files, Group, Result, register};
use install_config::{Config, Lint, Output};
use std::slice;

const FOLDER: &str = "delivery/ipxe";
/// The name of the script that every machine starts with.
pub(super) const FIRST_SCRIPT: &str = "boot.ipxe";
/// The most bytes of a command line that Linux reads on amd64 and arm64. It drops the rest.
const MAX_COMMAND_LINE: usize = 2047;

asset!(Ipxe = "ipxe", render(
    config: InstallConfig,
    cluster: Cluster,
    boot_files: Group<Files> = |_| Group::named(BOOT_FILES),
    is_in_place: InPlace = in_place,
    stream: StreamImages = stream_images,
) -> Files);
register!(USER_DATA, |plan: Plan| wants(&plan.config, Output::Ipxe)
    .then_some(Ipxe));

fn render(
    config: &Config,
    cluster: &ClusterMark,
    boot_files: Vec<&Files>,
    is_in_place: &bool,
    stream: &ByArchitecture,
) -> Result<Files> {
    let has_password = has_credentials(config.pointer_url.as_ref())
        || has_credentials(config.boot_artifacts_base_url.as_ref());
    let mut outputs = Files::new().with(
        format!("{FOLDER}/{FIRST_SCRIPT}"),
        node_file("live/boot.ipxe")?,
    );
    let files = host_files(config, &boot_files, *is_in_place)?;
    // `pointers/` and the kernel-arguments output expect the hosts' files below `pointerURL`.
    for file in files.iter().filter(|file| file.is_ignition()) {
        let path = format!("{FOLDER}/{}", file.path);
        outputs = outputs.with_secret_if(file.is_secret, path, file.content);
    }
    for host in live_hosts(config, &files)? {
        let live_path = format!("live/{}.ign", host.name);
        outputs = outputs.with_secret_if(
            host.file.is_secret,
            format!("{FOLDER}/{live_path}"),
            live_system::ignition(config, cluster, slice::from_ref(&host))?,
        );
        let pool = host.file.machine.pool.or(config.control_plane.as_ref());
        let architecture = pool.map(|pool| pool.architecture).unwrap_or_default();
        let images = PxeImages::of(config, stream, architecture)?;
        let script = script(config, &host, &images, &live_path)?;
        for mac in &host.macs {
            let path = format!("{FOLDER}/{}.ipxe", mac.replace(':', "-"));
            outputs = outputs.with_secret_if(has_password, path, &script);
        }
    }
    Ok(outputs)
}

/// Returns the iPXE script that boots the live system on `host`, with the Ignition config at
/// `live_path` in the served folder.
fn script(config: &Config, host: &LiveHost, images: &PxeImages, live_path: &str) -> Result<String> {
    let base = promised(config.pointer_url.as_deref(), "ipxe has a pointerURL")?;
    let arguments = format!(
        "initrd=initramfs coreos.live.rootfs_url={} {} rd.neednet=1 {}",
        images.rootfs,
        live_system_arguments(&url_below(base, live_path)?),
        host.file.network_arguments()?
    );
    if arguments.len() > MAX_COMMAND_LINE {
        let problem = format!(
            "the ipxe output needs {} bytes of kernel arguments for {}, but the Linux limit is \
             {MAX_COMMAND_LINE}",
            arguments.len(),
            host.name
        );
        let fix = "give the host fewer routes or addresses, or use the live output";
        return Err(Diagnostic::error(problem, fix).in_field("outputs").into());
    }
    Ok(format!(
        "#!ipxe\necho Booting the live system for {}\nkernel {} {arguments}\ninitrd --name initramfs {}\nboot\n",
        host.name, images.kernel, images.initramfs
    ))
}

check_content!(lease_on_vlan, if |plan| wants(&plan.config, Output::Ipxe)
    && wants(&plan.config, Output::Dnsmasq));

/// Warns of a host whose address is on a VLAN. dnsmasq offers it only that address, and iPXE asks
/// without a VLAN tag.
fn lease_on_vlan(result: &RunResult) -> Option<Diagnostic> {
    let machine = machines(&result.plan.config).find(|machine| {
        let first = machine.addresses().into_iter().next();
        let links = machine.links().ok();
        links
            .zip(first)
            .is_some_and(|(links, address)| links.is_on_vlan(address))
    })?;
    let problem = format!(
        "includes ipxe, but iPXE sends no VLAN tag, and dnsmasq offers hosts such as {} an \
         address only on their VLAN",
        machine.host.name
    );
    let fix = "configure the switch to also carry that VLAN untagged, or add a DHCP range for the \
        untagged network. Then add incomplete-output to `allow`";
    Some(
        Lint::IncompleteOutput
            .warning(problem, fix)
            .in_field("outputs"),
    )
}
