//! OpenShift's lints for `platform.gcp` and for the pools' GCP settings.

use crate::{
    draft::Draft,
    platform::common::{checks, interface::Role, section::Section},
    release::minors::Change,
    syntax::matches_pattern,
};

/// Makes OpenShift's checks of `platform.gcp`: labels, tags, the private DNS zone and `endpoint`.
pub(super) fn platform(gcp: &mut Section) {
    labels(&mut gcp.fatal_if(true));
    gcp.report_if(
        gcp.draft.release.has(Change::GcpSovereignCloud)
            && gcp.text("projectID").starts_with("eu0:"),
        "projectID",
        "is in Google Cloud Dedicated, which this installer does not support",
        "use a project in Google's public cloud, or install with openshift-install",
    );
    for tag in gcp.items("userTags") {
        gcp.below(&tag).needs(&["key", "parentID", "value"]);
    }
    gcp.below("dns.privateZone").needs(&["name"]);
    if !gcp.has("networkProjectID") {
        gcp.forbids("dns.privateZone", "without a shared VPC's networkProjectID");
    }
    gcp.below("endpoint").needs(&["name"]);
    if !gcp.has("network") {
        gcp.forbids("endpoint", "without an existing network");
    }
    if gcp.text("userProvisionedDNS") == "Enabled" {
        gcp.forbids("endpoint", "with userProvisionedDNS");
    }
}

/// Checks GCP's `userLabels`: at most 32, with valid characters, and no reserved or repeated key.
fn labels(gcp: &mut Section) {
    const SHAPE: &str = "up to 63 lower-case letters, digits, - and _";
    let is_value = |text: &str| matches_pattern!(text, "[-_0-9a-z]{1,63}");
    let is_key = |key: &str| is_value(key) && matches_pattern!(key, "[a-z].*");
    gcp.at_most("userLabels", 32);
    gcp.distinct("userLabels", "key");
    for item in gcp.items("userLabels") {
        let mut label = gcp.below(&item);
        label.needs(&["key", "value"]);
        label.check_form("key", is_key, &format!("{SHAPE}, starting with a letter"));
        label.check_form("value", is_value, SHAPE);
        let is_reserved = matches_pattern!(&label.text("key"), "(kubernetes|openshift)-io.*");
        label.report_if(is_reserved, "key", "is a reserved key", "rename it");
    }
}

/// Checks the GCP machine settings of one pool or of `defaultMachinePlatform`, as `role` says.
pub(super) fn machines(machines: &mut Section, role: Role) {
    let size = machines.number("osDisk.DiskSizeGB");
    let is_unfit = size != 0 && !(16..=65536).contains(&size);
    machines.report_if(
        is_unfit,
        "osDisk.DiskSizeGB",
        "is out of range",
        "set diskSizeGB to a value from 16 to 65536",
    );
    if role != Role::Compute {
        machines.one_of(
            "osDisk.diskType",
            &["hyperdisk-balanced", "pd-balanced", "pd-ssd"],
        );
    }
    machines.check_form_of_each(
        "tags",
        |tag| matches_pattern!(tag, "[a-z]([-0-9a-z]{0,61}[0-9a-z])?"),
        "up to 63 lower-case letters, digits and hyphens, starting with a letter",
    );
    if !["Enabled", "Disabled"].contains(&machines.text("confidentialCompute").as_str()) {
        machines.needs_change("confidentialCompute", Change::GcpConfidentialKinds);
    }
    let is_confidential =
        !["", "Disabled"].contains(&machines.inherited("confidentialCompute").as_str());
    let can_migrate = machines.inherited("onHostMaintenance") != "Terminate";
    machines.report_if(
        is_confidential && can_migrate && role != Role::Default,
        "onHostMaintenance",
        "must be Terminate with confidentialCompute",
        "set it to Terminate",
    );
    machines.below("osImage").needs(&["name", "project"]);
    machines
        .below("osDisk.encryptionKey.kmsKey")
        .needs(&["keyRing", "name"]);
}

/// Fills in the project and location of each OS disk's KMS key with the cluster's project and
/// region, where unset. `at` is the path `platform.gcp`.
pub(super) fn complete_pools(draft: &mut Draft, at: &str) {
    for section in checks::machine_sections(draft, at) {
        let key = format!("{section}.osDisk.encryptionKey.kmsKey");
        if draft.has(&key) {
            draft.fill(
                &format!("{key}.projectID"),
                draft.text(&format!("{at}.projectID")),
            );
            draft.fill(
                &format!("{key}.location"),
                draft.text(&format!("{at}.region")),
            );
        }
    }
}
