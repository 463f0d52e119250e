//! OpenShift's lints for `platform.nutanix` and for the pools' Nutanix settings.

use crate::{
    platform::common::{interface::Role, section::Section},
    syntax,
};

/// Makes OpenShift's checks of `platform.nutanix`: Prism's endpoints, subnets and failure domains.
pub(super) fn platform(nutanix: &mut Section) {
    nutanix
        .fatal_if(true)
        .within("prismCentral.endpoint.port", 1..=65535);
    let is_zero = nutanix.has("prismAPICallTimeout") && nutanix.number("prismAPICallTimeout") == 0;
    nutanix.report_if(
        is_zero,
        "prismAPICallTimeout",
        "is 0",
        "set the number of minutes to wait, or remove it",
    );
    subnets(nutanix);
    for item in nutanix.items("prismElements") {
        let mut element = nutanix.below(&item);
        element.needs(&["endpoint.address", "endpoint.port"]);
        element.check_form(
            "endpoint.address",
            syntax::is_host,
            "a host name or an address",
        );
        element.within("endpoint.port", 1..=65535);
    }
    for item in nutanix.items("failureDomains") {
        let mut domain = nutanix.below(&item);
        domain.check_form(
            "name",
            syntax::is_label,
            "lower-case letters, digits and hyphens",
        );
        subnets(&mut domain);
        for container in domain.items("storageContainers") {
            domain.below(&container).needs(&["referenceName", "uuid"]);
        }
        for item in domain.items("dataSourceImages") {
            let mut image = domain.below(&item);
            let key = if image.has("name") { "name" } else { "uuid" };
            image.needs(&["referenceName", key]);
        }
    }
}

/// Checks that `subnetUUIDs`, in `platform.nutanix` or in a failure domain, has at most 32 items
/// and no repeats.
fn subnets(section: &mut Section) {
    section.at_most("subnetUUIDs", 32);
    section.distinct("subnetUUIDs", "");
}

/// Checks the Nutanix machine settings of one pool or of `defaultMachinePlatform`, as `role` says.
pub(super) fn machines(machines: &mut Section, role: Role) {
    let cpus = machines.number("cpus");
    if cpus > 0 {
        machines.within("coresPerSocket", 1..=cpus);
    }
    if role == Role::ControlPlane {
        machines.forbids("gpus", "for the control plane");
        machines.forbids("dataDisks", "for the control plane");
    }
    let key = if machines.text("project.type") == "uuid" {
        "uuid"
    } else {
        "name"
    };
    machines.below("project").needs(&["type", key]);
    for item in machines.items("gpus") {
        let mut gpu = machines.below(&item);
        let key = if gpu.text("type") == "DeviceID" {
            "deviceID"
        } else {
            "name"
        };
        gpu.needs(&["type", key]);
    }
    for item in machines.items("dataDisks") {
        let mut disk = machines.below(&item);
        disk.needs(&["diskSize"]);
        disk.one_of("storageConfig.diskMode", &["Standard", "Flash"]);
        if disk.text("deviceProperties.deviceType") == "CDRom" {
            disk.one_of("deviceProperties.adapterType", &["IDE", "SATA"]);
        }
    }
}
