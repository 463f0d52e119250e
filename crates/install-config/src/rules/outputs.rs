//! Checks that the config has the settings needed for each optional file that `outputs` asks for,
//! such as a dnsmasq or HAProxy configuration.

use super::{
    endpoint, install_disk,
    links::{Links, has_address},
};
use crate::{
    config::{Output, node::Os, platform::PlatformName, pool::Architecture},
    draft::{Draft, machines::DraftHost},
    lint::Lint,
    platform::common::vips,
    syntax,
};
use std::{collections::BTreeSet, net::IpAddr};

const BALANCER: &str = "loadBalancerIP";
const BOOT_IMAGES: &str = "bootArtifactsBaseURL";

/// Checks that the config has the settings needed to generate each optional file in `outputs`. It
/// warns if `loadBalancerIP` is set but not used.
pub(super) fn apply(draft: &mut Draft, hosts: &[DraftHost], platform: PlatformName) {
    install_disk::apply(draft, hosts);
    let has_vips = has_vips(draft, platform);
    let (mut has_dnsmasq, mut has_ipxe) = (false, false);
    for path in draft.items("outputs") {
        let output = draft.parsed(&path);
        has_dnsmasq |= output == Some(Output::Dnsmasq);
        has_ipxe |= output == Some(Output::Ipxe);
        match output {
            _ if hosts.is_empty() => draft.error(
                &path,
                "is generated from the hosts, but no hosts are listed",
                "list the machines under `hosts` in their pools",
            ),
            Some(Output::Dnsmasq) => dnsmasq(draft, hosts, &path, has_vips),
            Some(Output::Haproxy) => haproxy(draft, hosts, &path),
            Some(Output::KernelArguments) => kernel_arguments(draft, draft.node_owners()),
            // Only Ignition's guestinfo holds the network as kernel arguments.
            Some(Output::GuestInfo) => {
                let owners = owners_where(hosts, |owner| draft.boots_by_ignition(owner));
                kernel_arguments(draft, owners);
            }
            Some(Output::Ipxe) => ipxe(draft, hosts, &path),
            Some(Output::NoCloud | Output::Live | Output::Ansible) | None => {}
        }
    }
    if draft.has(BOOT_IMAGES) && !has_ipxe {
        draft.warn(
            Lint::UnusedSetting,
            BOOT_IMAGES,
            "is used only by the ipxe output",
            "remove it, or add ipxe to outputs",
        );
    }
    if draft.has(BALANCER) && (has_vips || !has_dnsmasq) {
        let problem = "is used only by the dnsmasq output, and only if there are no VIPs";
        draft.warn(
            Lint::UnusedSetting,
            BALANCER,
            problem,
            "remove it, or add dnsmasq to outputs",
        );
    }
}

/// Returns the config path of each pool or host that has the `node` settings of one of `hosts`, and
/// for which `is_wanted` is true.
fn owners_where(hosts: &[DraftHost], is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
    let owners: BTreeSet<&str> = hosts.iter().map(DraftHost::node_owner).collect();
    let wanted = owners.into_iter().filter(|owner| is_wanted(owner));
    wanted.map(String::from).collect()
}

/// Checks that iPXE can fetch the scripts and the boot images, and that kernel arguments can hold
/// the hosts' networks. `output` is the path of the `ipxe` item in `outputs`.
fn ipxe(draft: &mut Draft, hosts: &[DraftHost], output: &str) {
    draft.require_for(
        output,
        "pointerURL",
        "the ipxe output requires pointerURL: add the URL at which you serve delivery/ipxe",
    );
    if !draft.is_openshift() {
        draft.require_for(
            output,
            BOOT_IMAGES,
            "add the URL at which you serve Fedora CoreOS's live kernel, initramfs and root file system",
        );
    }
    let is_folder_url = |text: &str| {
        syntax::url(text, &["http", "https", "tftp"])
            .is_some_and(|url| url.query().is_none() && url.fragment().is_none())
    };
    for field in ["pointerURL", BOOT_IMAGES] {
        if !draft.has_error(field) {
            draft.check(
                field,
                is_folder_url,
                "is not the URL of a directory that iPXE can fetch from",
                "write http://HOST/PATH, with no query; https and tftp work too",
            );
        }
    }
    let has_ipxe = |pool: &String| {
        !draft.has(&format!("{pool}.hosts"))
            || !matches!(
                draft.architecture(pool),
                Some(Architecture::Ppc64le | Architecture::S390x)
            )
    };
    if !draft.pools().iter().all(has_ipxe) {
        draft.error(
            output,
            "supports only amd64 and arm64",
            "use the live output instead",
        );
    }
    let owners = owners_where(hosts, |owner| install_disk::runs_coreos(draft, owner));
    kernel_arguments(draft, owners);
}

/// Returns whether the API has a virtual IP address, in `kubernetes.vip` or in the platform's section.
fn has_vips(draft: &Draft, platform: PlatformName) -> bool {
    draft.has("kubernetes.vip")
        || vips::list_paths(platform)
            .first()
            .is_some_and(|api| draft.has(api))
}

/// Checks that the config has the names and addresses for a dnsmasq configuration, with a DNS
/// record for each host and for the API. `output` is the path of the `dnsmasq` item in `outputs`,
/// and `has_vips` says that the API has a virtual IP address.
fn dnsmasq(draft: &mut Draft, hosts: &[DraftHost], output: &str, has_vips: bool) {
    draft.require(
        "baseDomain",
        "add it, because the dnsmasq output puts each host's name in the cluster's domain",
    );
    let domain = format!(
        ".{}.{}",
        draft.text("metadata.name"),
        draft.text("baseDomain")
    );
    let (mut names, mut unknown) = (BTreeSet::new(), Vec::new());
    for host in hosts {
        let path = host.field("name");
        let name = draft.text(&path);
        let short = name.strip_suffix(&domain).unwrap_or(&name).to_owned();
        let is_reserved =
            ["api", "api-int", "apps"].contains(&short.as_str()) || short.ends_with(".apps");
        if is_reserved || name.parse::<IpAddr>().is_ok() || !names.insert(short) {
            draft.error(
                &path,
                "would conflict with another record in dnsmasq.conf",
                "rename the host",
            );
        }
        if !has_address(draft, host) {
            unknown.push(name);
        }
    }
    if let Some(first) = unknown.first() {
        let problem =
            format!("has no record or lease for the hosts without addresses, such as {first}");
        draft.warn(
            Lint::IncompleteOutput,
            output,
            problem,
            "add `addresses` to those hosts",
        );
    }
    let (endpoint, _) = endpoint::split(&draft.text("kubernetes.endpoint"));
    let has_name = draft.is_openshift()
        || draft.creates_kubeadm_cluster()
            && endpoint.trim_matches(['[', ']']).parse::<IpAddr>().is_err();
    // A machine that is not listed can still get its address from the pool's links.
    let unlisted = DraftHost::unlisted_in("controlPlane");
    let is_one_machine = draft.number("controlPlane.replicas") == 1
        && has_address(
            draft,
            hosts
                .first()
                .filter(|host| host.is_in("controlPlane"))
                .unwrap_or(&unlisted),
        )
        && !draft.has("bootstrapHost");
    if has_name && !has_vips && !is_one_machine {
        draft.require(
            BALANCER,
            "add your load balancer's address; without VIPs, the dnsmasq output points the API's \
             DNS name at it",
        );
    }
}

/// Checks that an HAProxy configuration can be generated: the config must list the machines to
/// forward to, and none of them may have `loadBalancerIP`. `output` is the path of the `haproxy`
/// item in `outputs`.
fn haproxy(draft: &mut Draft, hosts: &[DraftHost], output: &str) {
    if !draft.has("controlPlane.hosts") {
        return draft.error(
            output,
            "has no control-plane hosts to forward to",
            "list them in controlPlane.hosts",
        );
    }
    let balancer = draft.parsed::<IpAddr>(BALANCER);
    let clash = hosts
        .iter()
        .filter(|host| host.is_in("controlPlane") || host.pool.is_some() && draft.is_openshift())
        .flat_map(DraftHost::static_addresses)
        .find(|(_, address)| Some(address.addr()) == balancer);
    if let Some((path, _)) = clash {
        draft.error(
            BALANCER,
            format!("is the same as {path}, where the ports that haproxy needs are already in use"),
            "run haproxy on another machine",
        );
    }
    if draft.is_openshift() {
        machine_networks_are_known(draft, hosts);
    }
    unlisted_machines(draft, output);
}

/// Reports the machines to which HAProxy would not forward, since the config does not list them.
/// For the bootstrap host and the control plane that is an error, until the cluster is installed.
fn unlisted_machines(draft: &mut Draft, output: &str) {
    let is_installing = !draft.is_installed();
    for pool in draft.pools() {
        let is_control_plane = pool == "controlPlane";
        let listed = draft.items(&format!("{pool}.hosts")).len() as u64;
        let replicas = format!("{pool}.replicas");
        // If hosts are listed, a number of replicas counts only if the config sets it.
        let lacks_hosts = listed < draft.number(&replicas)
            && (listed == 0 || draft.places.contains_key(&replicas));
        if lacks_hosts && (is_control_plane || draft.is_openshift()) {
            draft.error_or_warning(
                is_control_plane && is_installing,
                Lint::IncompleteOutput,
                output,
                "does not forward to the machines that are not listed",
                format!("list every machine in {pool}.hosts"),
            );
        }
    }
    let needs_bootstrap_host = draft.is_openshift() && !draft.has("bootstrapInPlace");
    if is_installing && needs_bootstrap_host && !draft.has("bootstrapHost") {
        draft.allowable_error(
            Lint::IncompleteOutput,
            output,
            "does not forward to the bootstrap host, so the cluster cannot be installed",
            "add bootstrapHost, or installed: true if the bootstrap is complete",
        );
    }
}

/// Requires an explicit `networking.machineNetwork` if a host has no static address. The generated
/// HAProxy configuration admits only the machines' networks to the machine config server (port
/// 22623), and the default network is only a guess.
fn machine_networks_are_known(draft: &mut Draft, hosts: &[DraftHost]) {
    if !draft.names_machine_network() && hosts.iter().any(|host| !has_address(draft, host)) {
        draft.error(
            "networking.machineNetwork",
            "is required, because a host has no address, and haproxy allows only the machine \
             networks to reach port 22623",
            "add the network from which the machines get their addresses",
        );
    }
}

/// Reports network interfaces that are matched only by a name pattern, such as `enp*`, since kernel
/// arguments cannot express one. `owners` are the config paths of the pools and hosts to check.
fn kernel_arguments(draft: &mut Draft, owners: Vec<String>) {
    for owner in owners {
        if draft.os(&owner) == Some(Os::Flatcar) {
            flatcar_initramfs(draft, &owner);
        }
        for link in Links::read(draft, &owner).iter() {
            let device = &link.settings.device;
            let is_pattern = device
                .name
                .as_ref()
                .is_some_and(|name| name.contains(['*', '?']));
            if is_pattern && device.macaddress.is_none() {
                draft.error(
                    &format!("{}.match.name", link.path),
                    "is a pattern, which kernel arguments do not support",
                    "write the full name, or match by macaddress",
                );
            }
        }
    }
}

/// Warns of the bonds and VLANs of the pool or host at `owner`. Only Flatcar's newer releases set
/// them up from kernel arguments, and the config does not say which release boots.
fn flatcar_initramfs(draft: &mut Draft, owner: &str) {
    for kind in ["bonds", "vlans"] {
        let path = format!("{owner}.node.network.{kind}");
        if !draft.entries(&path).is_empty() {
            draft.warn(
                Lint::IncompleteOutput,
                &path,
                "cannot be set up from kernel arguments by Flatcar releases before September \
                 2026, so those releases cannot fetch their config over these interfaces",
                "boot a newer Flatcar, or deliver the file with nocloud",
            );
        }
    }
}
