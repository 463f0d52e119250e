//! The list of platforms. It selects the config's platform, and applies that platform's rules.

mod aws;
mod azure;
mod baremetal;
pub(crate) mod common;
mod external;
mod gcp;
mod ibmcloud;
mod none;
mod nutanix;
mod openstack;
mod ovirt;
mod powervs;
mod vsphere;

use crate::{config::Distribution, draft::Draft, syntax};
use common::{interface::PlatformRules, lints};
use serde_json::json;

/// The validation rules of every platform, in alphabetical order.
const PLATFORMS: &[&dyn PlatformRules] = &[
    &aws::Aws,
    &azure::Azure,
    &baremetal::Baremetal,
    &external::External,
    &gcp::Gcp,
    &ibmcloud::IbmCloud,
    &none::NoPlatform,
    &nutanix::Nutanix,
    &openstack::OpenStack,
    &ovirt::Ovirt,
    &powervs::PowerVs,
    &vsphere::VSphere,
];

/// Returns the validation rules of the platform that the config names. It records an error if the
/// config names several (and returns the first), or lacks a platform that it needs (and returns
/// `none`).
pub(crate) fn select(draft: &mut Draft) -> &'static dyn PlatformRules {
    openstack::convert_powervc(draft);
    let named: Vec<_> = PLATFORMS
        .iter()
        .copied()
        .filter(|platform| draft.has(&format!("platform.{}", platform.name())))
        .collect();
    let has_unknown_key = draft
        .places
        .keys()
        .any(|path| path.starts_with("platform.") && path != "platform.none");
    match named[..] {
        [_] => {}
        [] if !draft.is_openshift() && !has_unknown_key => {
            if draft.distribution == Some(Distribution::Kubernetes) {
                draft.set("platform", json!({"none": {}}));
            }
        }
        [] if draft.has_error("platform") => {}
        [] => draft.error(
            "platform",
            "does not name a known platform",
            format!(
                "write platform: {{none: {{}}}}, or one of: {}",
                known_names()
            ),
        ),
        _ => draft.error(
            "platform",
            format!("names several platforms: {}", names(&named)),
            "keep only one of them",
        ),
    }
    named.first().copied().unwrap_or(&none::NoPlatform)
}

/// Returns every key that `platform` can have, joined by commas. `powervc` has no rules of its own.
fn known_names() -> String {
    let mut names = Vec::from_iter(PLATFORMS.iter().map(|platform| platform.name().name()));
    names.push("powervc");
    names.sort_unstable();
    names.join(", ")
}

/// Returns the platforms' names, joined by commas.
fn names(platforms: &[&dyn PlatformRules]) -> String {
    syntax::join(platforms.iter().map(|platform| platform.name()), ", ")
}

/// Fills in defaults in the config's `platform.NAME` section, and validates it and
/// `credentialsMode`. On OpenShift it also makes openshift-install's extra checks.
pub(crate) fn apply(draft: &mut Draft, platform: &dyn PlatformRules) {
    // Nodes that join an existing cluster need nothing of its platform.
    if matches!(
        draft.distribution,
        Some(Distribution::Openshift | Distribution::Kubernetes)
    ) {
        platform.apply(draft, &format!("platform.{}", platform.name()));
    }
    if draft.is_openshift() {
        lints::apply(draft, platform, &format!("platform.{}", platform.name()));
    }
    let modes = platform.support().credentials_modes;
    let fix = if modes.is_empty() {
        "remove it".into()
    } else {
        format!("use {}", syntax::join(modes, " or "))
    };
    draft.check_choice(
        "credentialsMode",
        |mode| modes.contains(&mode),
        format!("is not supported on platform {}", platform.name()),
        fix,
    );
}

#[cfg(test)]
mod tests {
    use crate::fields::Field;

    #[test]
    fn the_list_has_every_platform_of_the_field_table() {
        let rows = Field::find("platform").unwrap().children().iter();
        let in_table: Vec<_> = rows
            .filter(|row| row.same_as().is_none())
            .map(Field::name)
            .collect();
        let listed: Vec<_> = super::PLATFORMS
            .iter()
            .map(|platform| platform.name().name())
            .collect();
        assert_eq!(listed, in_table);
    }
}
