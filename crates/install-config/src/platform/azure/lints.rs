//! OpenShift's lints for `platform.azure` and for the pools' Azure settings.

use crate::{
    config::openshift::{Publish, Scope},
    draft::Draft,
    gates::expect_gate,
    platform::common::{
        interface::Role,
        lints::{self, GUID},
        section::Section,
    },
    release::minors::Change,
    syntax::{self, matches_pattern},
};
use std::collections::BTreeSet;

const ON_STACK: &str = "on Azure Stack Hub";
/// The words with which a diagnostic describes a value that [`is_resource_group`] accepts.
const GROUP: &str = "the name of a resource group";

/// Returns whether the cluster runs on Azure Stack Hub.
fn is_stack(section: &Section) -> bool {
    section.draft.text("platform.azure.cloudName") == "AzureStackCloud"
}

fn is_resource_group(name: &str) -> bool {
    name.len() <= 90 && !name.ends_with('.') && matches_pattern!(name, r"[-\w().]+")
}

/// Makes OpenShift's checks of `platform.azure`: tags, subnets and the customer-managed key.
pub(super) fn platform(azure: &mut Section) {
    tags(azure);
    subnets(azure);
    if is_stack(azure) {
        azure.forbids("customerManagedKey", ON_STACK);
        azure.one_of("outboundType", &["Loadbalancer"]);
        azure.one_of("userProvisionedDNS", &["Disabled"]);
    }
    let mut key = azure.below("customerManagedKey");
    key.needs(&[
        "keyVault.keyName",
        "keyVault.name",
        "keyVault.resourceGroup",
        "userAssignedIdentityKey",
    ]);
    key.check_form(
        "keyVault.keyName",
        |name| matches_pattern!(name, "[-0-9A-Za-z]{1,127}"),
        "letters, digits and hyphens",
    );
    key.check_form(
        "keyVault.name",
        |name| (3..=24).contains(&name.len()) && matches_pattern!(name, "[A-Za-z](-?[0-9A-Za-z])*"),
        "3 to 24 letters, digits and single hyphens, starting with a letter",
    );
    key.check_form("keyVault.resourceGroup", is_resource_group, GROUP);
    key.check_form(
        "userAssignedIdentityKey",
        |name| matches_pattern!(name, r"[0-9A-Za-z][-\w]{2,127}"),
        "the identity's name",
    );
}

/// Checks the Azure `userTags`: at most 10, with valid characters, and no reserved or repeated key.
fn tags(azure: &mut Section) {
    azure.fatal_if(true).at_most("userTags", 10);
    let clouds: &[&str] = if azure.draft.release.has(Change::AzureGovernmentTags) {
        &["AzurePublicCloud", "AzureUSGovernmentCloud"]
    } else {
        &["AzurePublicCloud"]
    };
    if !clouds.contains(&azure.text("cloudName").as_str()) && azure.count("userTags") > 0 {
        azure.forbids("userTags", &format!("outside {}", clouds.join(" and ")));
    }
    let mut seen = BTreeSet::new();
    for (key, value) in azure.draft.entries(&azure.path("userTags")) {
        let field = format!("userTags.{key}");
        let is_key = key.len() <= 128 && matches_pattern!(&key, r"[A-Za-z]([-\w.]*\w)?");
        azure.fatal_if(true).report_if(
            !is_key || !matches_pattern!(&value, "[+-@A-Za-z_]{1,256}"),
            &field,
            "is not a valid tag",
            "start the key with a letter and use letters, digits and _.-; a value may also \
             contain +,/:;<=>?@",
        );
        let lower = key.to_lowercase();
        let is_reserved = matches_pattern!(
            &lower,
            r"name|(azure|microsoft|windows|(kubernetes|openshift)\.io).*"
        );
        azure.report_if(is_reserved, &field, "is a reserved key", "rename it");
        azure.report_if(
            !seen.insert(lower),
            &field,
            "appears twice, in different letter case",
            "keep only one of them",
        );
    }
}

/// Checks that Azure's `subnets` has one subnet for the control plane and some for nodes, and that
/// `outboundType` suits their number and a private ingress.
fn subnets(azure: &mut Section) {
    let roles = azure.texts("subnets", "role");
    let for_nodes = roles.iter().filter(|role| *role == "node").count();
    if azure.has("subnets") {
        azure.needs(&["virtualNetwork"]);
        let is_whole = for_nodes > 0 && roles.len() == for_nodes + 1;
        let fix = "list one subnet with the role control-plane, and one or more with the role node";
        azure.report_if(
            !is_whole,
            "subnets",
            "is missing a role, or has two control-plane subnets",
            fix,
        );
        // The deprecated fields may name the same subnet for both roles.
        if !azure.has("computeSubnet") {
            azure.distinct("subnets", "name");
        }
    }
    let outbound = azure.text("outboundType");
    let is_private = azure.draft.parsed("publish") == Some(Publish::Internal)
        || azure.draft.parsed("operatorPublishingStrategy.ingress") == Some(Scope::Internal);
    azure.report_if(
        is_private && outbound.starts_with("NAT"),
        "outboundType",
        "is not supported with an internal ingress",
        "use Loadbalancer or UserDefinedRouting",
    );
    azure.report_if(
        outbound == "NATGatewaySingleZone" && for_nodes > 1
            || outbound == "NATGatewayMultiZone" && for_nodes == 1,
        "outboundType",
        "does not match the number of node subnets",
        "use NATGatewaySingleZone with one node subnet, and NATGatewayMultiZone with several",
    );
}

/// Checks the Azure machine settings of one pool or of `defaultMachinePlatform`, as `role` says.
pub(super) fn machines(machines: &mut Section, role: Role) {
    if role != Role::Compute {
        machines.one_of("osDisk.diskType", &["Premium_LRS", "StandardSSD_LRS"]);
        machines.gated("identity.userAssignedIdentities[1]", "MachineAPIMigration");
    }
    if is_stack(machines) {
        machines.within("osDisk.diskSizeGB", 128..=1023);
        machines.one_of("bootDiagnostics.type", &["Disabled", "UserManaged"]);
        for field in ["encryptionAtHost", "osDisk.diskEncryptionSet", "settings"] {
            machines.forbids(field, ON_STACK);
        }
    }
    let mut set = machines.below("osDisk.diskEncryptionSet");
    set.needs(&["name", "resourceGroup", "subscriptionId"]);
    set.check_form(
        "name",
        |name| matches_pattern!(name, r"[-\w]{1,80}"),
        "letters, digits, - and _",
    );
    set.check_form("resourceGroup", is_resource_group, GROUP);
    set.check_form("subscriptionId", syntax::is_guid, GUID);
    machines
        .below("osImage")
        .needs(&["offer", "publisher", "sku", "version"]);
    machines.below("identity").needs(&["type"]);
    if machines.text("identity.type") == "None" {
        machines.forbids("identity.userAssignedIdentities", "with type None");
    }
    diagnostics(&mut machines.below("bootDiagnostics"));
    security(machines);
    data_disks(machines, role);
}

/// Lints `bootDiagnostics`, which names a storage account if and only if its type is UserManaged.
fn diagnostics(diagnostics: &mut Section) {
    const ACCOUNT: [&str; 2] = ["resourceGroup", "storageAccountName"];
    diagnostics.needs(&["type"]);
    diagnostics.one_of("type", &["Disabled", "Managed", "UserManaged"]);
    if diagnostics.text("type") == "UserManaged" {
        return diagnostics.needs(&ACCOUNT);
    }
    for field in ACCOUNT {
        diagnostics.forbids(field, "unless type is UserManaged");
    }
}

/// Lints the settings for confidential VMs and for trusted launch, which depend on each other.
fn security(machines: &mut Section) {
    const ENCRYPTION: &str = "osDisk.securityProfile.securityEncryptionType";
    const UEFI: &str = "settings.confidentialVM.uefiSettings";
    let encryption = machines.inherited(ENCRYPTION);
    match machines.inherited("settings.securityType").as_str() {
        "ConfidentialVM" if machines.has("settings") => {
            machines.needs(&[UEFI]);
            machines.report_if(
                encryption.is_empty(),
                ENCRYPTION,
                "is required for a ConfidentialVM",
                "add it",
            );
            machines
                .below(UEFI)
                .one_of("virtualizedTrustedPlatformModule", &["Enabled"]);
            if encryption == "DiskWithVMGuestState" {
                machines.forbids("encryptionAtHost", "with DiskWithVMGuestState");
                machines.below(UEFI).one_of("secureBoot", &["Enabled"]);
            }
        }
        "TrustedLaunch" => machines.below("settings").needs(&["trustedLaunch"]),
        "" => {
            machines.forbids(ENCRYPTION, "unless settings.securityType is ConfidentialVM");
            machines.forbids(
                "settings.trustedLaunch",
                "unless securityType is TrustedLaunch",
            );
        }
        _ => {}
    }
}

/// Checks Azure's `dataDisks` in a pool's machine settings, and reports the field if it is set in
/// `defaultMachinePlatform`.
fn data_disks(machines: &mut Section, role: Role) {
    if role == Role::Default {
        return machines.forbids("dataDisks", "in defaultMachinePlatform");
    }
    // Machines have data disks in every release, so one that lacks the gate gets only a warning.
    let path = machines.path("dataDisks");
    expect_gate(machines.draft, &path, "AzureMultiDisk");
    machines.distinct("dataDisks", "lun");
    for item in machines.items("dataDisks") {
        let mut disk = machines.below(&item);
        disk.needs(&["diskSizeGB", "lun"]);
        disk.within("lun", 0..=63);
    }
}

/// Copies Azure's `defaultMachinePlatform` into each pool, and sorts each compute pool's zones.
/// `at` is the path `platform.azure`.
pub(super) fn complete_pools(draft: &mut Draft, at: &str) {
    lints::inherit_defaults(draft, at, "osDisk");
    for pool in draft.items("compute") {
        let path = format!("{pool}.{at}.zones");
        let mut zones = draft.texts(&path);
        zones.sort();
        if !zones.is_empty() {
            draft.set(&path, zones);
        }
    }
}
