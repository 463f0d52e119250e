//! The rules for `platform.openstack`, and for `platform.powervc`, which has the same fields.

mod lints;

use super::common::{
    checks,
    interface::{PlatformRules, Role, Support},
    section::Section,
    vips::{self, VipRules},
};
use crate::{
    config::{openshift::CredentialsMode, platform::PlatformName},
    draft::{Draft, as_list},
    lint::Lint,
    release::minors::Change,
};
use serde_json::json;
use std::net::IpAddr;

/// The validation rules and defaults for `platform.openstack` and `platform.powervc`.
pub(super) struct OpenStack;

impl PlatformRules for OpenStack {
    fn name(&self) -> PlatformName {
        PlatformName::OpenStack
    }

    fn support(&self) -> Support {
        Support {
            credentials_modes: &[CredentialsMode::Passthrough],
            single_node: true,
            ..Support::ON_PREMISES
        }
    }

    fn lint(&self, platform: &mut Section) {
        lints::platform(platform);
    }

    fn lint_machines(&self, machines: &mut Section, _: Role) {
        lints::machines(machines);
    }

    fn apply(&self, draft: &mut Draft, at: &str) {
        convert(draft, at);
        draft.require(
            &format!("{at}.cloud"),
            "add the name of a cloud in clouds.yaml",
        );
        for path in draft
            .items(&format!("{at}.externalDNS"))
            .into_iter()
            .chain([
                format!("{at}.apiFloatingIP"),
                format!("{at}.ingressFloatingIP"),
            ])
        {
            draft.check(
                &path,
                |text| text.parse::<IpAddr>().is_ok(),
                "is not an IP address",
                "write an address such as 192.0.2.5",
            );
        }
        if !draft.is_openshift() {
            return;
        }
        draft.fill("credentialsMode", CredentialsMode::Passthrough.name());
        draft.fill(
            &format!("{at}.loadBalancer.type"),
            "OpenShiftManagedDefault",
        );
        draft.fill(&format!("{at}.dnsRecordsType"), "Internal");
        VipRules::REQUIRED.convert(draft, at);
        if !vips::is_balanced_by_user(draft, at) {
            default_vips(draft, at);
        }
        powervc_balancer(draft, at);
        VipRules::REQUIRED.apply(draft, at);
    }
}

/// Copies `platform.powervc`, at the top level and in each pool, to `platform.openstack`, so that
/// OpenStack's validation applies to it. The originals stay, since the copy of the config that is
/// stored in the cluster has both.
pub(super) fn convert_powervc(draft: &mut Draft) {
    if !draft.has("platform.powervc") {
        return;
    }
    draft.forbid(
        "platform.powervc.externalNetwork",
        "is not supported on PowerVC",
    );
    if draft.has("platform.openstack") {
        draft.forbid(
            "platform.powervc",
            "cannot be set together with platform.openstack",
        );
    }
    draft.convert("platform.powervc", "platform.openstack", |section| section);
    for pool in draft.pools() {
        let [old, new] = ["powervc", "openstack"].map(|name| format!("{pool}.platform.{name}"));
        draft.convert_or_warn(&old, &new, |section| section);
    }
}

/// Makes the user's own load balancer the default on PowerVC, in releases that support no other, and
/// reports a config that asks for the cluster's. `at` is the path `platform.openstack`.
fn powervc_balancer(draft: &mut Draft, at: &str) {
    const TYPE: &str = "platform.powervc.loadBalancer.type";
    if !draft.has("platform.powervc") || !draft.release.has(Change::PowerVcUserBalancer) {
        return;
    }
    draft.fill(TYPE, "UserManaged");
    if draft.text(TYPE) == "UserManaged" {
        draft.set(&format!("{at}.loadBalancer.type"), "UserManaged");
    } else {
        draft.error_or_warning(
            !draft.is_installed(),
            Lint::PlatformSetting,
            TYPE,
            "is not supported on PowerVC in this release",
            "write UserManaged, and set up a load balancer for the API and the ingress",
        );
    }
}

/// Copies the deprecated fields of `platform.openstack`, whose path is `at`, and of the pools' root
/// volumes to the fields that replace them.
fn convert(draft: &mut Draft, at: &str) {
    draft.convert_or_warn(
        &format!("{at}.lbFloatingIP"),
        &format!("{at}.apiFloatingIP"),
        |address| address,
    );
    draft.convert_or_warn(
        &format!("{at}.computeFlavor"),
        &format!("{at}.defaultMachinePlatform.type"),
        |flavor| flavor,
    );
    draft.convert_or_warn(
        &format!("{at}.machinesSubnet"),
        &format!("{at}.controlPlanePort.fixedIPs"),
        |id| json!([{"subnet": {"id": id}}]),
    );
    for section in checks::machine_sections(draft, at) {
        draft.convert_or_warn(
            &format!("{section}.rootVolume.type"),
            &format!("{section}.rootVolume.types"),
            as_list,
        );
        draft.remove(&format!("{section}.rootVolume.type"));
    }
}

/// Fills in unset `apiVIPs` and `ingressVIPs` with the first machine network's address plus 5 and
/// plus 7, such as `10.0.0.5` and `10.0.0.7`.
fn default_vips(draft: &mut Draft, at: &str) {
    let Some(&(_, network)) = draft.networks("machineNetwork").first() else {
        return;
    };
    // `hosts()` skips the network's address for IPv4, and includes it for IPv6.
    let first_host = usize::from(network.addr().is_ipv4());
    for (list, offset) in [("apiVIPs", 5), ("ingressVIPs", 7)] {
        if let Some(vip) = network.hosts().nth(offset - first_host) {
            draft.fill(&format!("{at}.{list}"), json!([vip]));
        }
    }
}
