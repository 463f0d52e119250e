//! OpenShift's lints for `platform.openstack` and for the pools' OpenStack settings.

use crate::{
    lint::Lint,
    platform::common::{lints::GUID, section::Section},
    syntax,
};

/// Lints `externalNetwork` and `controlPlanePort`, and warns about a single-node cluster.
pub(super) fn platform(openstack: &mut Section) {
    if openstack.draft.number("controlPlane.replicas") == 1 {
        let problem = "a single node is not supported on platform openstack";
        openstack.draft.warn(
            Lint::UnsupportedTopology,
            "controlPlane.replicas",
            problem,
            "use 3 replicas, or platform none",
        );
    }
    if let [(_, network)] = openstack.draft.networks("machineNetwork")[..]
        && network.addr().is_ipv6()
    {
        openstack.forbids("externalNetwork", "if the only machine network is IPv6");
    }
    let mut port = openstack.below("controlPlanePort");
    port.needs(&["fixedIPs"]);
    port.at_most("fixedIPs", 2);
    port.check_form("network.id", syntax::is_guid, GUID);
    for item in port.items("fixedIPs") {
        let mut entry = port.below(&item);
        entry.check_form("subnet.id", syntax::is_guid, GUID);
        if !entry.has("subnet.name") {
            entry.needs(&["subnet.id"]);
        }
    }
}

/// Checks the OpenStack machine settings of one pool or of `defaultMachinePlatform`: network and
/// security group IDs, and the root volume.
pub(super) fn machines(machines: &mut Section) {
    for list in ["additionalNetworkIDs", "additionalSecurityGroupIDs"] {
        machines.check_form_of_each(list, syntax::is_guid, GUID);
    }
    let zones = machines.count("zones");
    let mut volume = machines.below("rootVolume");
    volume.needs(&["size", "types"]);
    volume.within("size", 25..=u64::from(u32::MAX));
    if zones > 0 {
        volume.needs(&["zones"]);
    }
    for list in ["types", "zones"] {
        let is_uneven = zones > 1 && volume.count(list) > 1 && volume.count(list) != zones;
        volume.report_if(
            is_uneven,
            list,
            "does not have the same number of entries as the machines' zones",
            "list one entry for all zones, or one for each zone",
        );
    }
}
