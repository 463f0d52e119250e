//! Checks that several platforms share. Their parameter `at` is the path of the platform's section,
//! such as `platform.aws`.

use crate::{
    config::openshift::CredentialsMode,
    draft::Draft,
    gates::{NEWER_FIX, newer_than_release, require_gate},
    release::minors::Gate,
    syntax,
};
use std::collections::HashSet;

/// Checks that each item of `serviceEndpoints` has a unique name and a URL.
pub(crate) fn service_endpoints(draft: &mut Draft, at: &str) {
    let list = format!("{at}.serviceEndpoints");
    draft.unique_in(&list, "name");
    for endpoint in draft.items(&list) {
        draft.require_all(&endpoint, &["name", "url"]);
        draft.check(
            &format!("{endpoint}.url"),
            is_url_or_host,
            "is not a URL",
            "write https://HOST",
        );
    }
}

/// Returns whether `text` is an http or https URL, or would be one with `https://` before it.
fn is_url_or_host(text: &str) -> bool {
    syntax::url(text, &["https", "http"]).is_some()
        || !text.contains("://") && syntax::url(&format!("https://{text}"), &["https"]).is_some()
}

/// Returns the path of each pool's machine settings, such as `compute[0].platform.aws`, and then
/// that of `defaultMachinePlatform`. `at` is the platform's path, such as `platform.aws`.
pub(crate) fn machine_sections(draft: &Draft, at: &str) -> Vec<String> {
    draft
        .pools()
        .into_iter()
        .map(|pool| format!("{pool}.{at}"))
        .chain([format!("{at}.defaultMachinePlatform")])
        .collect()
}

/// Returns the path of each item of the field `list`, such as `zones`, in every pool's machine
/// settings and in `defaultMachinePlatform`. `at` is a path such as `platform.aws`.
fn machine_items(draft: &Draft, at: &str, list: &str) -> Vec<String> {
    machine_sections(draft, at)
        .iter()
        .flat_map(|section| draft.items(&format!("{section}.{list}")))
        .collect()
}

/// Checks that the name of each zone in the machine settings starts with the platform's region.
pub(crate) fn zones_in_region(draft: &mut Draft, at: &str) {
    let region = draft.text(&format!("{at}.region"));
    for zone in machine_items(draft, at, "zones") {
        draft.check(
            &zone,
            |zone| zone.starts_with(&region),
            format!("is not a zone in region {region}"),
            "use a zone whose name starts with the region's name",
        );
    }
}

/// Requires `credentialsMode` to be Manual or Passthrough on OpenShift if the field at `path` is
/// set. Such a field does not work with credentials that the cluster mints.
pub(crate) fn needs_fixed_credentials(draft: &mut Draft, path: &str) {
    if draft.is_openshift()
        && draft.has(path)
        && !matches!(
            draft.parsed("credentialsMode"),
            Some(CredentialsMode::Manual | CredentialsMode::Passthrough)
        )
    {
        draft.error(
            "credentialsMode",
            format!("must be Manual or Passthrough when {path} is set"),
            "set it to Manual or Passthrough",
        );
    }
}

/// Reports `userProvisionedDNS: Enabled` in the platform section at `at`, if OpenShift's feature
/// gate for it is off or absent. `cloud`, such as `AWS`, is the start of the gate's name:
/// `AWSClusterHostedDNSInstall`, or `AWSClusterHostedDNS` in older releases.
pub(crate) fn gate_user_provisioned_dns(draft: &mut Draft, at: &str, cloud: &str) {
    let path = format!("{at}.userProvisionedDNS");
    if draft.is_openshift() && draft.text(&path) == "Enabled" {
        let mut gate = format!("{cloud}ClusterHostedDNSInstall");
        if draft.release.gate(&gate) == Gate::Absent {
            gate = format!("{cloud}ClusterHostedDNS");
        }
        if draft.release.gate(&gate) == Gate::Absent {
            draft.error(&path, newer_than_release(draft), NEWER_FIX);
        } else {
            require_gate(draft, &path, &gate);
        }
    }
}

/// Checks that the pools and `defaultMachinePlatform` name only failure domains that the platform
/// section at `at` defines. `field` is the list that names them, such as `zones`.
pub(crate) fn failure_domains_exist(draft: &mut Draft, at: &str, field: &str) {
    let known: HashSet<String> = draft
        .items(&format!("{at}.failureDomains"))
        .iter()
        .map(|domain| draft.text(&format!("{domain}.name")))
        .collect();
    for path in machine_items(draft, at, field) {
        draft.check(
            &path,
            |name| known.contains(name),
            "is not the name of a failure domain",
            format!("define it in {at}.failureDomains"),
        );
    }
}
