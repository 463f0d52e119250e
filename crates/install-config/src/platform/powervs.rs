//! The rules and lints for `platform.powervs`.

use super::common::{
    checks,
    interface::{PlatformRules, Role, Support},
    lints::{self, GUID},
    section::Section,
};
use crate::{
    config::{
        openshift::{CredentialsMode, Publish},
        platform::PlatformName,
        pool::Architecture,
    },
    draft::Draft,
    lint::Lint,
    syntax::{self, matches_pattern},
};

/// The known regions of IBM Power Virtual Server. A zone's name starts with that of its region.
const REGIONS: [&str; 11] = [
    "dal", "eu-de", "lon", "mad", "osa", "sao", "syd", "tor", "us-east", "us-south", "wdc",
];

/// The validation rules and defaults for `platform.powervs`.
pub(super) struct PowerVs;

impl PlatformRules for PowerVs {
    fn name(&self) -> PlatformName {
        PlatformName::PowerVs
    }

    fn support(&self) -> Support {
        Support {
            credentials_modes: &[CredentialsMode::Manual],
            machine_network: "192.168.0.0/24",
            ..Support::CLOUD
        }
    }

    fn lint(&self, platform: &mut Section) {
        lints::endpoints(platform, true, lints::is_api_version);
        platform.fatal_if(true).check_form(
            "powervsResourceGroup",
            |name| matches_pattern!(name, r"[-\w ]{1,40}"),
            "up to 40 letters, digits, spaces, - and _",
        );
        for (path, network) in platform.draft.networks("machineNetwork") {
            if network.prefix_len() != 24 {
                platform.draft.allowable_error(
                    Lint::PlatformSetting,
                    &path,
                    "must be a /24 network on platform powervs",
                    "write a network such as 192.168.0.0/24",
                );
            }
        }
    }

    fn lint_machines(&self, machines: &mut Section, _: Role) {
        machines.check_form_of_each("volumeIDs", syntax::is_guid, GUID);
        machines.distinct("volumeIDs", "");
        sizes(machines);
    }

    fn apply(&self, draft: &mut Draft, at: &str) {
        draft.require_all(at, &["zone", "powervsResourceGroup"]);
        region(draft, at);
        draft.check(
            &format!("{at}.serviceInstanceGUID"),
            syntax::is_guid,
            "is not a GUID",
            "copy it from `ibmcloud pi workspace list`",
        );
        checks::service_endpoints(draft, at);
        for section in checks::machine_sections(draft, at) {
            draft.check(
                &format!("{section}.smtLevel"),
                |level| matches_pattern!(level, "[1-8]|on|off"),
                "is not an SMT level",
                "use 1 to 8, on or off",
            );
        }
        if draft.is_openshift() {
            openshift(draft);
        }
    }
}

/// Fills in or checks Power VS's `region` from its `zone`. If the zone is in no known region, the
/// user must set `region` and `vpcRegion`. `at` is the path `platform.powervs`.
fn region(draft: &mut Draft, at: &str) {
    let zone = draft.text(&format!("{at}.zone"));
    match REGIONS.into_iter().find(|region| zone.starts_with(region)) {
        Some(region) => {
            draft.fill(&format!("{at}.region"), region);
            draft.check(
                &format!("{at}.region"),
                |typed| typed == region,
                format!("does not contain zone {zone}"),
                format!("write {region}"),
            );
        }
        None if zone.is_empty() => {}
        None => {
            for name in ["region", "vpcRegion"] {
                let fix = format!(
                    "the installer does not know zone {zone}: correct the zone, or add {name}"
                );
                draft.require(&format!("{at}.{name}"), fix);
            }
        }
    }
}

/// Checks what OpenShift needs on Power VS: an SSH key and ppc64le machines. It also warns about a
/// disconnected cluster.
fn openshift(draft: &mut Draft) {
    draft.fill("credentialsMode", CredentialsMode::Manual.name());
    draft.require(
        "sshKey",
        "add an SSH public key, which platform powervs requires",
    );
    for pool in draft.pools() {
        draft.check_choice(
            &format!("{pool}.architecture"),
            |architecture: Architecture| architecture == Architecture::Ppc64le,
            "must be ppc64le on platform powervs",
            "write architecture: ppc64le",
        );
    }
    if draft.parsed("publish") == Some(Publish::Internal)
        && (draft.has("imageDigestSources") || draft.has("imageContentSources"))
    {
        let problem = "is Internal and registry mirrors are set, which implies a disconnected \
                       cluster, but the installer does not set up the private endpoints, routes \
                       or NTP server that such a cluster needs";
        draft.warn(
            Lint::PowervsDisconnected,
            "publish",
            problem,
            "list serviceEndpoints, and add MachineConfigs for the routes and the NTP server to \
             openshift/",
        );
    }
}

/// Lints the machines' memory and processors against the limits of their system type.
fn sizes(machines: &mut Section) {
    let (memory, most) = match machines.inherited("sysType").as_str() {
        "e980" => (15307, 143.0),
        name if name.starts_with("s922") => (942, 15.0),
        _ => (32000, 240.0),
    };
    machines.within("memoryGiB", 4..=memory);
    let typed = machines.draft.get(&machines.path("processors"));
    let cores: Option<f64> = typed.as_f64().or_else(|| typed.as_str()?.parse().ok());
    let least = if machines.inherited("procType") == "Dedicated" {
        1.0
    } else {
        0.5
    };
    let fits = |cores: f64| cores == 0.0 || (least..=most).contains(&cores) && cores % 0.25 == 0.0;
    let is_unfit = machines.has("processors") && !cores.is_some_and(fits);
    let fix = format!("use a value from {least} to {most}, in steps of 0.25");
    machines.report_if(
        is_unfit,
        "processors",
        "is not a valid number of cores",
        fix,
    );
}
