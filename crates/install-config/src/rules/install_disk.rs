//! Checks `node.installDisk` and `node.rootDeviceHints`, and that the `live` and `ipxe` outputs can
//! recognise and install the hosts.

use crate::{
    config::{Output, disk::RootDeviceHints, node::Os},
    draft::{Draft, machines::DraftHost},
    lint::Lint,
    syntax::matches_pattern,
};
use std::collections::BTreeSet;

const IN_PLACE_DISK: &str = "bootstrapInPlace.installationDisk";
/// The link that the live system makes to the disk that matches a host's hints.
const DISK_LINK: &str = "/dev/installer-disk";

/// Checks each install disk. If an output installs the hosts, it also checks that each host can be
/// installed.
pub(super) fn apply(draft: &mut Draft, hosts: &[DraftHost]) {
    let installs = |path: &String| matches!(draft.parsed(path), Some(Output::Live | Output::Ipxe));
    let output = draft.items("outputs").into_iter().find(installs);
    for owner in draft.node_owners() {
        disk_fields(draft, &owner, output.is_some());
    }
    if let Some(output) = output.filter(|_| !hosts.is_empty()) {
        let is_installing = draft.is_openshift() && !draft.is_installed();
        match single_node(draft, hosts) {
            Some(host) => in_place_disk(draft, host),
            None if is_installing && !draft.has("bootstrapHost") => draft.warn(
                Lint::IncompleteOutput,
                &output,
                "does not install a bootstrap host, which the cluster needs in order to start",
                "add bootstrapHost, or boot another machine from bootstrap.ign",
            ),
            None => {}
        }
        let lacks_hosts = |pool: &&str| {
            let listed = draft.items(&format!("{pool}.hosts")).len() as u64;
            listed < draft.number(&format!("{pool}.replicas")) && !draft.is_installed()
        };
        if let Some(pool) = ["controlPlane", "arbiter"].into_iter().find(lacks_hosts) {
            draft.warn(
                Lint::IncompleteOutput,
                &output,
                "does not install the control-plane machines that are not listed",
                format!(
                    "list every machine in {pool}.hosts, or boot the unlisted machines from \
                     their pool's user-data"
                ),
            );
        }
        installable_hosts(draft, hosts, &output);
    }
}

/// Returns whether the pool or host at the config path `owner` runs an OS that CoreOS's live system
/// installs.
pub(super) fn runs_coreos(draft: &Draft, owner: &str) -> bool {
    matches!(draft.os(owner), None | Some(Os::FedoraCoreos))
}

/// Returns the config paths of `installDisk` and `rootDeviceHints` of the pool or host at `owner`.
fn disk_paths(owner: &str) -> [String; 2] {
    ["installDisk", "rootDeviceHints"].map(|field| format!("{owner}.node.{field}"))
}

/// Checks the install disk of the pool or host at `owner`. `is_used` says whether an output installs
/// the hosts.
fn disk_fields(draft: &mut Draft, owner: &str, is_used: bool) {
    let [path, hints] = disk_paths(owner);
    if !is_used {
        if draft.has(&path) {
            draft.warn(
                Lint::UnusedSetting,
                &path,
                "is used only by the live and ipxe outputs",
                "remove it, or add live or ipxe to outputs",
            );
        }
        return;
    }
    for path in [&path, &format!("{hints}.deviceName")] {
        draft.check(
            path,
            is_whole_disk,
            "is not the path of a whole physical disk",
            "write a path such as /dev/disk/by-path/pci-0000:00:17.0-ata-1",
        );
    }
    for hint in ["model", "vendor", "serialNumber"] {
        draft.check(
            &format!("{hints}.{hint}"),
            |text| !text.trim().is_empty(),
            "is blank, so it would match any disk",
            "fill it in or remove it",
        );
    }
    if draft.has(&path) && draft.has(&hints) {
        draft.error(
            &path,
            "cannot be used together with rootDeviceHints",
            "keep only one of the two; to remove a pool's value for one host, set it to null in \
             the host's `node`",
        );
    } else if draft.has(&hints)
        && !draft.has_error(&hints)
        && draft.section::<RootDeviceHints>(&hints) == RootDeviceHints::default()
    {
        draft.error(
            &hints,
            "has no hint, so it would match any disk",
            "add a hint, such as deviceName or serialNumber",
        );
    }
    if !runs_coreos(draft, owner) {
        for path in [path, hints] {
            draft.forbid(
                &path,
                "applies only to the OS fedora-coreos, because the CoreOS live system performs \
                 the installation",
            );
        }
    }
}

/// Returns whether `path` is below `/dev`, and does not have the usual name of a partition, of a
/// software RAID or of a multipath device.
fn is_whole_disk(path: &str) -> bool {
    matches_pattern!(path, r"/dev/\S*[^\s/]")
        && !matches_pattern!(
            path,
            r"/dev/((s|v|xv)d[a-z]+|nvme\d+n\d+p|mmcblk\d+p|.*-part)\d+"
        )
        && !matches_pattern!(
            path,
            r"/dev/(mapper/|dm-|md|disk/by-(part)?(label|uuid)/|disk/by-id/(dm|md)-).*"
        )
}

/// Returns the host of an OpenShift cluster that bootstraps itself: the control plane's only one,
/// if there is no bootstrap host.
fn single_node<'a>(draft: &Draft, hosts: &'a [DraftHost]) -> Option<&'a DraftHost> {
    let is_single = draft.is_openshift()
        && draft.number("controlPlane.replicas") == 1
        && !draft.has("bootstrapHost");
    hosts
        .iter()
        .find(|host| is_single && host.is_in("controlPlane"))
}

/// Fills in `bootstrapInPlace.installationDisk` from the single node's own install disk, or checks
/// that the two agree.
fn in_place_disk(draft: &mut Draft, host: &DraftHost) {
    let [path, hints] = disk_paths(host.node_owner());
    let named = [path, format!("{hints}.deviceName")]
        .into_iter()
        .find(|path| draft.has(path));
    let disk = match named {
        Some(path) => draft.text(&path),
        None if draft.has(&hints) => DISK_LINK.into(),
        None => return,
    };
    draft.fill(IN_PLACE_DISK, disk.as_str());
    draft.check(
        IN_PLACE_DISK,
        |text| text == disk,
        "differs from the host's installDisk or rootDeviceHints",
        "keep only one of the two",
    );
}

/// Reports each host that cannot be installed, since it lacks a MAC address or an install disk, or
/// runs another OS than CoreOS. In a running cluster that is a warning, since it may have been
/// installed in another way. `output` is the path of the `live` or `ipxe` item in `outputs`.
fn installable_hosts(draft: &mut Draft, hosts: &[DraftHost], output: &str) {
    let is_installed = draft.is_installed();
    let (mut missing, mut other_os, mut has_any) = (BTreeSet::new(), None, false);
    for host in hosts
        .iter()
        .filter(|host| host.pool.is_some() || !is_installed)
    {
        let owner = host.node_owner();
        if !runs_coreos(draft, owner) {
            other_os = other_os.or(host.name.as_deref());
            continue;
        }
        let [path, hints] = disk_paths(owner);
        let has_disk = draft.has(&path)
            || draft.has(&hints)
            || host.is_in("controlPlane") && draft.has(IN_PLACE_DISK);
        if !has_disk {
            missing.insert((
                path,
                "add the disk to install on; the disk is overwritten, so there is no default",
            ));
        }
        if host.mac.is_none() {
            missing.insert((
                host.field("mac"),
                "add the MAC address, which a machine uses to find its own host entry",
            ));
        }
        has_any |= has_disk && host.mac.is_some();
    }
    let problem = format!("is required for the {} output", draft.text(output));
    for (path, fix) in &missing {
        if draft.has_error(path) {
            continue;
        } else if has_any {
            draft.error_or_warning(!is_installed, Lint::IncompleteOutput, path, &problem, fix);
        } else {
            draft.error(path, &problem, fix);
        }
    }
    let fix = "set node.os to fedora-coreos, or use the output nocloud or kernel-arguments";
    if !has_any && missing.is_empty() && other_os.is_none() {
        let fix = "list hosts in the pools or in agent-config.yaml; if git ignores \
                   agent-config.yaml, copy it into this clone";
        draft.error(output, "has no host to install", fix);
    } else if !has_any && missing.is_empty() {
        draft.error(
            output,
            "can install only CoreOS, but no host runs CoreOS",
            fix,
        );
    } else if let Some(name) = other_os {
        let problem = format!("leaves out the hosts that do not run CoreOS, such as {name}");
        draft.warn(Lint::IncompleteOutput, output, problem, fix);
    }
}
