//! Checks the `kubernetes` section, and whether the nodes create a cluster or join one, on the
//! distributions other than OpenShift.

use super::{
    endpoint::{self, DEFAULT_PORT, ENDPOINT},
    existing_cluster,
};
use crate::{
    config::{Distribution, kubernetes::KeyAlgorithm},
    draft::Draft,
    lint::Lint,
    syntax::{self, matches_pattern},
};

/// Fills in and checks the API endpoint and PKI settings of a new kubeadm cluster, or checks
/// `existingCluster` if the nodes join one. It also checks `kubernetes.packageURL`.
pub(super) fn apply(draft: &mut Draft, distribution: Distribution) {
    if draft.creates_kubeadm_cluster() {
        draft.fill("pki.keyAlgorithm", KeyAlgorithm::default().name());
        endpoint(draft);
        extra_names(draft);
        for pool in draft.node_owners() {
            draft.forbid(
                &format!("{pool}.node.bootstrapToken"),
                "applies only with existingCluster; a new cluster's token is generated with the \
                 cluster secrets",
            );
        }
    } else {
        existing_cluster::apply(draft, distribution);
    }
    package_url(draft);
}

/// Checks `kubernetes.packageURL` and removes its final slash. It warns if no pool downloads
/// anything.
fn package_url(draft: &mut Draft) {
    const URL: &str = "kubernetes.packageURL";
    if !draft.has(URL) {
        return;
    }
    draft.check(
        URL,
        is_package_url,
        "is not the URL of a directory",
        "write https://HOST/PATH, with no query and with special characters percent-encoded",
    );
    draft.set(URL, draft.text(URL).trim_end_matches('/'));
    let is_preinstalled = |pool: &String| draft.is_true(&format!("{pool}.node.preinstalled"));
    if draft.node_owners().iter().all(is_preinstalled) {
        let problem = "is not used, since every pool is preinstalled";
        draft.warn(Lint::UnusedSetting, URL, problem, "remove it");
    }
}

/// Returns whether `text` is an http or https URL that is safe in a line of apt's or dnf's sources.
fn is_package_url(text: &str) -> bool {
    syntax::url(text, &["http", "https"]).is_some() && matches_pattern!(text, r"[-\w.:/@%~+=\[\]]+")
}

/// Sets `kubernetes.endpoint` to HOST:PORT. The host defaults to the VIP, or else to
/// `api.NAME.BASE_DOMAIN`.
fn endpoint(draft: &mut Draft) {
    let mut typed = draft.text(ENDPOINT);
    if typed.is_empty() {
        typed = draft.text("kubernetes.vip").to_lowercase();
    }
    let (host, port) = if typed.is_empty() {
        let (name, domain) = (draft.text("metadata.name"), draft.text("baseDomain"));
        (format!("api.{name}.{domain}"), DEFAULT_PORT)
    } else {
        endpoint::split(&typed)
    };
    if !typed.is_empty() && !endpoint::is_valid(&host, port) {
        draft.error(
            ENDPOINT,
            "is not a host with an optional port",
            "write it in lower case and without a scheme: api.example.com:6443",
        );
    }
    draft.set(ENDPOINT, format!("{}:{port}", host.trim_end_matches('.')));
}

/// Checks that each item of `kubernetes.extraSANs` is an IP address or a lower-case DNS name.
fn extra_names(draft: &mut Draft) {
    for name in draft.items("kubernetes.extraSANs") {
        draft.check(
            &name,
            is_certificate_name,
            "is not a DNS name or an IP address",
            "write it in lower case, without a scheme or port",
        );
    }
}

/// Returns whether `name` is an IP address or a lower-case DNS name, which may start with `*.`.
fn is_certificate_name(name: &str) -> bool {
    syntax::is_host(name.strip_prefix("*.").unwrap_or(name)) && name == name.to_lowercase()
}
