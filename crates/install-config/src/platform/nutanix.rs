//! The rules for `platform.nutanix`.

mod lints;

use super::common::{
    checks,
    interface::{Ipv6, PlatformRules, Role, Support},
    section::Section,
    vips::VipRules,
};
use crate::{
    config::{openshift::CredentialsMode, platform::PlatformName},
    draft::Draft,
    syntax,
};

/// The validation rules and defaults for `platform.nutanix`.
pub(super) struct Nutanix;

impl PlatformRules for Nutanix {
    fn name(&self) -> PlatformName {
        PlatformName::Nutanix
    }

    fn support(&self) -> Support {
        Support {
            ipv6: Ipv6::Secondary,
            credentials_modes: &[CredentialsMode::Manual],
            ..Support::ON_PREMISES
        }
    }

    fn lint(&self, platform: &mut Section) {
        lints::platform(platform);
    }

    fn lint_machines(&self, machines: &mut Section, role: Role) {
        lints::machines(machines, role);
    }

    fn apply(&self, draft: &mut Draft, at: &str) {
        draft.require_all(
            &format!("{at}.prismCentral"),
            &["endpoint.address", "endpoint.port", "username", "password"],
        );
        draft.check(
            &format!("{at}.prismCentral.endpoint.address"),
            syntax::is_host,
            "is not a host name or an address",
            "write it without a scheme or port",
        );
        if !draft.is_openshift() {
            return;
        }
        draft.fill("credentialsMode", CredentialsMode::Manual.name());
        VipRules {
            ipv4_first: true,
            ..VipRules::OPTIONAL
        }
        .apply(draft, at);
        draft.require_all(at, &["prismElements", "subnetUUIDs"]);
        draft.forbid(
            &format!("{at}.prismElements[1]"),
            "is a second Prism Element; additional Prism Elements belong in failureDomains",
        );
        for element in draft.items(&format!("{at}.prismElements")) {
            draft.require_all(&element, &["uuid"]);
            draft.require(
                &format!("{element}.name"),
                "add the Nutanix cluster's name, which `ncli cluster info` prints; the installer \
                 cannot look it up offline",
            );
        }

        for domain in draft.items(&format!("{at}.failureDomains")) {
            draft.require_all(&domain, &["name", "prismElement.uuid", "subnetUUIDs"]);
        }
        draft.unique_in(&format!("{at}.failureDomains"), "name");
        checks::failure_domains_exist(draft, at, "failureDomains");
    }
}
