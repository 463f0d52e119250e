//! The rules for `platform.azure`, which covers Azure Stack Hub too.

mod lints;

use super::common::{
    checks,
    interface::{Ipv6, NameRule, PlatformRules, Role, Support},
    ip_family,
    section::Section,
};
use crate::{
    config::{
        openshift::{CredentialsMode, Publish},
        platform::PlatformName,
    },
    draft::Draft,
    gates::require_change,
    release::minors::Change,
    syntax,
};
use serde_json::json;

/// The validation rules and defaults for `platform.azure`.
pub(super) struct Azure;

impl PlatformRules for Azure {
    fn name(&self) -> PlatformName {
        PlatformName::Azure
    }

    fn support(&self) -> Support {
        let credentials_modes = &[CredentialsMode::Passthrough, CredentialsMode::Manual];
        Support {
            names: NameRule::LetterFirst,
            publish: &[Publish::Internal, Publish::Mixed],
            credentials_modes,
            ..Support::CLOUD
        }
    }

    fn ipv6(&self, draft: &Draft) -> Ipv6 {
        if ip_family::is_dual_stack(draft, "platform.azure") {
            Ipv6::Primary
        } else {
            Ipv6::Unsupported
        }
    }

    fn lint(&self, platform: &mut Section) {
        lints::platform(platform);
    }

    fn lint_machines(&self, machines: &mut Section, role: Role) {
        lints::machines(machines, role);
    }

    fn complete_pools(&self, draft: &mut Draft, at: &str) {
        lints::complete_pools(draft, at);
    }

    fn apply(&self, draft: &mut Draft, at: &str) {
        convert_subnets(draft, at);
        draft.fill(&format!("{at}.cloudName"), "AzurePublicCloud");
        draft.fill(&format!("{at}.outboundType"), "Loadbalancer");

        draft.require(&format!("{at}.region"), "add the region, such as eastus");
        if draft.is_openshift()
            && draft.parsed("publish") != Some(Publish::Internal)
            && draft.text(&format!("{at}.userProvisionedDNS")) != "Enabled"
        {
            draft.require(
                &format!("{at}.baseDomainResourceGroupName"),
                "add the resource group that contains the base domain's DNS zone",
            );
        }
        virtual_network(draft, at);
        checks::gate_user_provisioned_dns(draft, at, "Azure");
        if draft.is_openshift() {
            ip_family::apply(draft, at, "AzureDualStackInstall");
            dual_stack(draft, at);
        }

        if draft.text(&format!("{at}.cloudName")) == "AzureStackCloud" {
            stack_hub(draft, at);
        } else {
            for name in ["armEndpoint", "clusterOSImage"] {
                draft.forbid(
                    &format!("{at}.{name}"),
                    "applies only to cloudName AzureStackCloud",
                );
            }
        }
    }
}

/// Adds the deprecated `controlPlaneSubnet` and `computeSubnet` to the list `subnets`, each unless
/// the list has a subnet of that role. `at` is the path `platform.azure`.
fn convert_subnets(draft: &mut Draft, at: &str) {
    let mut subnets = draft
        .get(&format!("{at}.subnets"))
        .as_array()
        .cloned()
        .unwrap_or_default();
    let has_role = |draft: &Draft, role: &str| {
        let mut items = draft.items(&format!("{at}.subnets")).into_iter();
        items.any(|subnet| draft.text(&format!("{subnet}.role")) == role)
    };
    for (old, role) in [
        ("controlPlaneSubnet", "control-plane"),
        ("computeSubnet", "node"),
    ] {
        if draft.has(&format!("{at}.{old}")) && !has_role(draft, role) {
            subnets.push(json!({"name": draft.text(&format!("{at}.{old}")), "role": role}));
            draft.set(&format!("{at}.subnets"), subnets.clone());
        }
    }
}

/// Checks that the fields for an existing virtual network are set together.
fn virtual_network(draft: &mut Draft, at: &str) {
    draft.needs(
        at,
        "virtualNetwork",
        &["networkResourceGroupName", "subnets"],
    );
    draft.needs(at, "networkResourceGroupName", &["virtualNetwork"]);
    for subnet in draft.items(&format!("{at}.subnets")) {
        draft.require_all(&subnet, &["name", "role"]);
    }
    if draft.has(&format!("{at}.controlPlaneSubnet")) || draft.has(&format!("{at}.computeSubnet")) {
        draft.require(
            &format!("{at}.virtualNetwork"),
            "add the virtual network that contains the subnets",
        );
    }
    if draft.text(&format!("{at}.outboundType")) == "UserDefinedRouting" {
        draft.require(
            &format!("{at}.virtualNetwork"),
            "add the name of an existing network, which UserDefinedRouting requires",
        );
    }
}

/// Checks what a dual-stack cluster needs on Azure: a release and a cloud that support it, an IPv4
/// service network first, and an IPv6 machine network that can be split into subnets of /64.
fn dual_stack(draft: &mut Draft, at: &str) {
    let path = format!("{at}.ipFamily");
    if !ip_family::is_dual_stack(draft, at) || !require_change(draft, &path, Change::AzureDualStack)
    {
        return;
    }
    if draft.text(&format!("{at}.cloudName")) == "AzureStackCloud" {
        draft.error(
            &path,
            "requests IPv6, which Azure Stack Hub does not support",
            "write IPv4",
        );
    }
    ip_family::check_order(draft, "serviceNetwork", false, "on platform azure");
    for (path, network) in draft.networks("machineNetwork") {
        let length = network.prefix_len();
        if network.addr().is_ipv6() && (length >= 64 || length % 4 != 0) {
            let problem = "must have a prefix length below 64 that is a multiple of 4";
            draft.error(&path, problem, "use a prefix length such as /56");
        }
    }
}

/// Checks what Azure Stack Hub needs: an https `armEndpoint` and, on OpenShift, `credentialsMode:
/// Manual`, which it fills in. `at` is the path `platform.azure`.
fn stack_hub(draft: &mut Draft, at: &str) {
    draft.require(
        &format!("{at}.armEndpoint"),
        "add the Stack Hub's Resource Manager endpoint: https://management.REGION.DOMAIN",
    );
    draft.check(
        &format!("{at}.armEndpoint"),
        |text| syntax::url(text, &["https"]).is_some(),
        "is not an https URL",
        "write https://management.REGION.DOMAIN",
    );
    if draft.is_openshift() {
        draft.fill("credentialsMode", CredentialsMode::Manual.name());
        draft.check_choice(
            "credentialsMode",
            |mode: CredentialsMode| mode == CredentialsMode::Manual,
            "must be Manual on Azure Stack Hub",
            "use Manual",
        );
    }
}
