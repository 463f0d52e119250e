//! The rules for `platform.gcp`.

mod lints;

use super::common::{
    checks,
    interface::{NameRule, PlatformRules, Role, Support},
    section::Section,
};
use crate::{
    config::platform::PlatformName, draft::Draft, gates::expect_change, release::minors::Change,
};

/// The validation rules and defaults for `platform.gcp`.
pub(super) struct Gcp;

impl PlatformRules for Gcp {
    fn name(&self) -> PlatformName {
        PlatformName::Gcp
    }

    fn support(&self) -> Support {
        Support {
            names: NameRule::LetterFirst,
            mixed_architectures: true,
            ..Support::CLOUD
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
        let firewall = format!("{at}.firewallRulesManagement");
        if draft.is_openshift() {
            expect_change(draft, &firewall, Change::GcpFirewallSetting);
            expect_change(
                draft,
                &format!("{at}.dns.privateZone.projectID"),
                Change::GcpZonePaths,
            );
        }
        draft.fill(&firewall, "Managed");
        draft.require_all(at, &["projectID", "region"]);
        draft.needs(at, "network", &["controlPlaneSubnet", "computeSubnet"]);
        for field in ["controlPlaneSubnet", "computeSubnet", "networkProjectID"] {
            draft.needs(at, field, &["network"]);
        }
        checks::needs_fixed_credentials(draft, &format!("{at}.networkProjectID"));
        checks::zones_in_region(draft, at);
        checks::gate_user_provisioned_dns(draft, at, "GCP");
        draft.check(
            "metadata.name",
            |name| !name.starts_with("goog") && !name.contains("google"),
            "must not start with goog or contain google on platform gcp",
            "choose another name",
        );
    }
}
