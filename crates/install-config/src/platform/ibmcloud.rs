//! The rules and lints for `platform.ibmcloud`.

use super::common::{
    checks,
    interface::{PlatformRules, Role, Support},
    lints,
    section::Section,
};
use crate::{
    config::{openshift::CredentialsMode, platform::PlatformName},
    draft::Draft,
};

/// The validation rules for `platform.ibmcloud`.
pub(super) struct IbmCloud;

impl PlatformRules for IbmCloud {
    fn name(&self) -> PlatformName {
        PlatformName::IbmCloud
    }

    fn support(&self) -> Support {
        Support {
            credentials_modes: &[CredentialsMode::Manual],
            ..Support::CLOUD
        }
    }

    fn lint(&self, platform: &mut Section) {
        lints::endpoints(platform, false, lints::is_api_version);
    }

    fn lint_machines(&self, machines: &mut Section, _: Role) {
        let is_crn = |text: &str| text.starts_with("crn:") && text.split(':').count() == 10;
        machines.check_form("bootVolume.encryptionKey", is_crn, "the key's CRN");
        if machines.has("dedicatedHosts") {
            dedicated_hosts(machines);
        }
    }

    fn apply(&self, draft: &mut Draft, at: &str) {
        draft.require(&format!("{at}.region"), "add the region, such as us-south");
        draft.needs(at, "vpcName", &["controlPlaneSubnets", "computeSubnets"]);
        for field in [
            "controlPlaneSubnets",
            "computeSubnets",
            "networkResourceGroupName",
        ] {
            draft.needs(at, field, &["vpcName"]);
        }
        checks::service_endpoints(draft, at);
        checks::zones_in_region(draft, at);
    }
}

/// Checks that IBM Cloud's `dedicatedHosts` has one host for each zone, and that each host's
/// profile is of the same family as the machines' instance type.
fn dedicated_hosts(machines: &mut Section) {
    const HOSTS: &str = "dedicatedHosts";
    machines.needs(&["type"]);
    let is_uneven = machines.count(HOSTS) != machines.count("zones");
    machines.report_if(
        is_uneven,
        HOSTS,
        "does not have the same number of entries as zones",
        "list one host for each zone",
    );
    let instance_type = machines.text("type");
    for item in machines.items(HOSTS) {
        let mut host = machines.below(&item);
        if !host.has("name") {
            host.needs(&["profile"]);
        }
        let fits = |profile: &str| {
            instance_type.is_empty() || profile.split('-').next() == instance_type.split('-').next()
        };
        host.check_form(
            "profile",
            fits,
            &format!("a profile of the same family as {instance_type}"),
        );
    }
}
