//! OpenShift's lints for `platform.vsphere` and for the pools' vSphere settings.

use crate::{
    draft::Draft,
    platform::common::{
        lints::{ADDRESS, NETWORK, is_address, is_network},
        section::Section,
    },
    syntax::matches_pattern,
};
use std::collections::{BTreeSet, HashSet};

const DOMAINS: &str = "failureDomains";

/// Makes OpenShift's checks of `platform.vsphere`: failure domains, `nodeNetworking` and `hosts`.
pub(super) fn platform(vsphere: &mut Section) {
    let has_custom_image = vsphere.has("clusterOSImage");
    let (mut places, mut networks) = (BTreeSet::new(), Vec::new());
    for item in vsphere.items(DOMAINS) {
        let mut domain = vsphere.below(&item);
        let is_repeated = !places.insert((domain.text("region"), domain.text("zone")));
        domain.report_if(
            is_repeated,
            "zone",
            "appears twice in the same region",
            "use a different value for each failure domain",
        );
        kinds(&mut domain);
        topology(&mut domain.below("topology"));
        if has_custom_image {
            domain.forbids("topology.template", "together with clusterOSImage");
        }
        networks.extend(domain.texts("topology.networks", ""));
    }
    vsphere.gated("nodeNetworking", "VSphereMultiNetworks");
    for side in ["nodeNetworking.external", "nodeNetworking.internal"] {
        let mut side = vsphere.below(side);
        side.check_form_of_each("networkSubnetCidr", is_network, NETWORK);
        side.check_form_of_each("excludeNetworkSubnetCidr", is_network, NETWORK);
        side.check_form(
            "network",
            |name| networks.iter().any(|known| known == name),
            "one of the failure domains' networks",
        );
    }
    if vsphere.has("hosts") {
        host_counts(vsphere);
        hosts(vsphere);
    }
}

/// Lints a failure domain's `regionType` and `zoneType`, which depend on each other.
fn kinds(domain: &mut Section) {
    domain.gated("topology.hostGroup", "VSphereHostVMGroupZonal");
    if domain.has("regionType") || domain.has("zoneType") {
        domain.needs(&["regionType", "zoneType"]);
    }
    domain.one_of("regionType", &["ComputeCluster", "Datacenter"]);
    if domain.text("regionType") == "ComputeCluster" {
        domain.one_of("zoneType", &["HostGroup"]);
    }
    if domain.text("zoneType") == "HostGroup" {
        domain.needs(&["topology.hostGroup"]);
    }
}

/// Lints a failure domain's `topology`, whose paths must lie in its datacenter.
fn topology(topology: &mut Section) {
    let datacenter = topology.text("datacenter");
    let name = datacenter.trim_matches('/');
    for field in ["computeCluster", "datastore", "folder", "resourcePool"] {
        let is_inside = |path: &str| path.contains(&format!("/{name}/"));
        topology.check_form(
            field,
            is_inside,
            &format!("a path in the datacenter {name}"),
        );
    }
    let cluster = topology.text("computeCluster");
    if cluster.contains(&format!("/{name}/")) {
        let is_inside = |path: &str| path.starts_with(cluster.trim_end_matches('/'));
        topology.check_form(
            "resourcePool",
            is_inside,
            &format!("a path under {cluster}"),
        );
    }
    topology.fatal_if(true).at_most("networks", 10);
    topology.gated("networks[1]", "VSphereMultiNetworks");
    topology.at_most("tagIDs", 10);
    topology.check_form_of_each(
        "tagIDs",
        |id| matches_pattern!(id, "urn:vmomi:InventoryServiceTag:[-0-9a-fA-F]{36}:[^:]+"),
        "urn:vmomi:InventoryServiceTag:UUID:GLOBAL",
    );
}

/// Warns unless `platform.vsphere.hosts` has one bootstrap host, and as many control-plane and
/// compute hosts as those pools have replicas.
fn host_counts(vsphere: &mut Section) {
    let roles = vsphere.texts("hosts", "role");
    let mut uneven = Vec::new();
    for (role, wanted) in [
        ("bootstrap", 1),
        (
            "control-plane",
            vsphere.draft.number("controlPlane.replicas"),
        ),
        ("compute", vsphere.draft.number("compute[0].replicas")),
    ] {
        let listed = roles.iter().filter(|listed| *listed == role).count() as u64;
        if listed != wanted {
            uneven.push(format!("{listed} with the role {role} instead of {wanted}"));
        }
    }
    vsphere.report_if(
        !uneven.is_empty(),
        "hosts",
        format!("has {}", uneven.join(", and ")),
        "list one host for each machine",
    );
}

/// Checks the role, failure domain and static network settings of each item of
/// `platform.vsphere.hosts`.
fn hosts(vsphere: &mut Section) {
    let domains = HashSet::<String>::from_iter(vsphere.texts(DOMAINS, "name"));
    for item in vsphere.items("hosts") {
        let mut host = vsphere.below(&item);
        host.needs(&["role", "networkDevice.ipAddrs"]);
        host.check_form(
            "failureDomain",
            |name| domains.contains(name),
            "the name of a failure domain",
        );
        let mut device = host.below("networkDevice");
        device.check_form_of_each("ipAddrs", is_network, NETWORK);
        device.check_form_of_each("nameservers", is_address, ADDRESS);
        device.at_most("nameservers", 3);
        device.check_form("gateway", is_address, ADDRESS);
    }
}

/// Checks the vSphere machine settings of one pool or of `defaultMachinePlatform`: CPUs, zones and
/// data disks.
pub(super) fn machines(machines: &mut Section) {
    let [cpus, cores] =
        ["cpus", "coresPerSocket"].map(|field| match machines.inherited_number(field) {
            0 => 4,
            number => number,
        });
    let field = if machines.has("cpus") {
        "cpus"
    } else {
        "coresPerSocket"
    };
    let problem = format!("{cpus} cpus cannot be divided into sockets of {cores} cores");
    machines.report_if(
        machines.has(field) && cpus % cores != 0,
        field,
        problem,
        "make cpus a multiple of coresPerSocket",
    );
    machines.distinct("zones", "");
    machines.gated("dataDisks", "VSphereMultiDisk");
    machines.at_most("dataDisks", 29);
    for item in machines.items("dataDisks") {
        let mut disk = machines.below(&item);
        disk.needs(&["name", "sizeGiB"]);
        disk.within("sizeGiB", 1..=16384);
        let is_name = |name: &str| matches_pattern!(name, r"[0-9A-Za-z]([-\w]{0,78}[0-9A-Za-z])?");
        disk.check_form("name", is_name, "up to 80 letters, digits, - and _");
    }
}

/// Sets `zones` to all failure domains in each pool that has vSphere settings but no zones. `at` is
/// the path `platform.vsphere`.
pub(super) fn complete_pools(draft: &mut Draft, at: &str) {
    let domains = Section::platform(draft, at).texts(DOMAINS, "name");
    for pool in draft.pools() {
        if draft.has(&format!("{pool}.{at}")) {
            draft.fill(&format!("{pool}.{at}.zones"), domains.clone());
        }
    }
}
