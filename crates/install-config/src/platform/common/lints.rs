//! Runs a platform's lints, which are the extra checks that openshift-install makes, and holds
//! those that several platforms share. They apply only on OpenShift.

use super::{
    interface::{PlatformRules, Role},
    section::Section,
};
use crate::{
    config::{inheritance::Inheritance, pool::DiskPurpose},
    draft::Draft,
    syntax,
};
use ipnet::IpNet;
use std::net::IpAddr;

/// Makes OpenShift's checks of the platform section at the path `at`, of its
/// `defaultMachinePlatform` and of each pool. It then fills in the pools' default machine settings.
pub(crate) fn apply(draft: &mut Draft, platform: &dyn PlatformRules, at: &str) {
    platform.lint(&mut Section::platform(draft, at));
    let defaults = format!("{at}.defaultMachinePlatform");
    platform.lint_machines(
        &mut Section::machines(draft, &defaults, &defaults),
        Role::Default,
    );
    for pool in draft.pools() {
        let role = if pool == "controlPlane" {
            Role::ControlPlane
        } else {
            Role::Compute
        };
        let settings = format!("{pool}.{at}");
        platform.lint_machines(&mut Section::machines(draft, &settings, &defaults), role);
        disk_setup(&mut Section::machines(draft, &pool, &pool), role);
    }
    platform.complete_pools(draft, at);
}

/// Checks a pool's `diskSetup`: an etcd disk is only for the control plane, and a user-defined
/// disk's ID has at most 12 characters.
fn disk_setup(pool: &mut Section, role: Role) {
    for item in pool.items("diskSetup") {
        let mut disk = pool.below(&item);
        let is_misplaced = disk.draft.parsed(&disk.path("type")) == Some(DiskPurpose::Etcd)
            && role != Role::ControlPlane;
        disk.report_if(
            is_misplaced,
            "type",
            "is allowed only on the control plane",
            "move the entry to controlPlane.diskSetup",
        );
        disk.check_form(
            "userDefined.platformDiskID",
            |id| id.len() <= 12,
            "at most 12 characters",
        );
    }
}

/// Merges `defaultMachinePlatform` of the platform section at `at` into each pool's machine
/// settings, by [`Inheritance::ClusterCopy`]. `disk` is the key of the root disk's settings, such
/// as `rootVolume`.
pub(crate) fn inherit_defaults(draft: &mut Draft, at: &str, disk: &'static str) {
    let defaults = draft.get(&format!("{at}.defaultMachinePlatform")).clone();
    if defaults.is_null() {
        return;
    }
    for pool in draft.pools() {
        let path = format!("{pool}.{at}");
        let settings = Inheritance::ClusterCopy { disk }.apply(draft.get(&path), &defaults);
        draft.set(&path, settings);
    }
}

/// Reports each URL in `serviceEndpoints` that is not https, has a query, or has a path that
/// `is_path_allowed` rejects (it gets the path without a final slash).
///
/// `are_checked_by_api` says that the cluster's API insists on `https://`. A URL without that
/// prefix is then an error; otherwise another scheme is a warning, and a bare host is accepted.
pub(crate) fn endpoints(
    platform: &mut Section,
    are_checked_by_api: bool,
    is_path_allowed: fn(&str) -> bool,
) {
    for item in platform.items("serviceEndpoints") {
        let mut endpoint = platform.below(&item);
        let text = endpoint.text("url");
        let is_plain = endpoint.has("url") && !text.starts_with("https://");
        endpoint.fatal_if(are_checked_by_api).report_if(
            is_plain && (are_checked_by_api || text.contains("://")),
            "url",
            "must start with https://",
            "write https://HOST",
        );
        let has_more = syntax::url(&text, &["https"]).is_some_and(|url| {
            url.query().is_some() || !is_path_allowed(url.path().trim_end_matches('/'))
        });
        endpoint.report_if(
            has_more,
            "url",
            "has a path or a query",
            "write https://HOST",
        );
    }
}

/// Returns whether a URL's path is empty or an API version, such as `/v1` or `/api/v1`.
pub(crate) fn is_api_version(path: &str) -> bool {
    syntax::matches_pattern!(path, "((/api)?/v[0-9]+)?")
}

pub(crate) fn is_address(text: &str) -> bool {
    text.parse::<IpAddr>().is_ok()
}

pub(crate) fn is_network(text: &str) -> bool {
    text.parse::<IpNet>().is_ok()
}

/// The words with which a diagnostic describes a value that [`is_address`] accepts.
pub(crate) const ADDRESS: &str = "an IP address";
/// The words with which a diagnostic describes a value that [`is_network`] accepts.
pub(crate) const NETWORK: &str = "an address with its prefix length, such as 192.0.2.0/24";
/// The words with which a diagnostic describes a value that [`syntax::is_guid`] accepts.
pub(crate) const GUID: &str = "a GUID";
