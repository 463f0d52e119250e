//! Checks `existingCluster`, the cluster that was created elsewhere and that the nodes join.

use super::{
    endpoint::{self, ENDPOINT},
    kubelet_auth, outbound,
};
use crate::{
    config::Distribution,
    draft::Draft,
    syntax::{self, matches_pattern},
};
use base64::{Engine, prelude::BASE64_STANDARD};

const URL: &str = "existingCluster.endpoint";

/// Requires and checks `existingCluster`, the cluster that the nodes join. With kubeadm, it also
/// requires bootstrap tokens, and reports fields that only a new cluster can have.
pub(super) fn apply(draft: &mut Draft, distribution: Distribution) {
    if distribution == Distribution::Kubernetes {
        workers_only(draft);
        kubeadm_endpoint(draft);
    }
    cluster(draft);
}

/// For workers that join an existing kubeadm cluster: reports fields that only a new cluster can
/// have, such as `controlPlane`, and requires `node.bootstrapToken`.
fn workers_only(draft: &mut Draft) {
    for field in [
        "controlPlane",
        "pki",
        ENDPOINT,
        "kubernetes.extraSANs",
        "kubernetes.vip",
        "kubernetes.encryptSecrets",
    ] {
        draft.forbid(
            field,
            "does not apply with existingCluster, where only workers are added",
        );
    }
    for pool in draft
        .node_owners()
        .into_iter()
        .filter(|owner| owner.starts_with("compute"))
    {
        let token = format!("{pool}.node.bootstrapToken");
        draft.require(
            &token,
            "add a token from `kubeadm token create`, preferably as \"{env://BOOTSTRAP_TOKEN}\"",
        );
        kubelet_auth::check_token(draft, &token);
    }
}

/// Normalizes `existingCluster.endpoint` to an https URL, and sets `kubernetes.endpoint` to its
/// HOST:PORT. The user may write either form, since `kubeadm token create --print-join-command`
/// gives HOST:PORT and a kubeconfig has a URL.
fn kubeadm_endpoint(draft: &mut Draft) {
    if !draft.has(URL) {
        return;
    }
    let typed = draft.text(URL);
    let (host, port) = match syntax::url(&typed, &["https"]) {
        Some(url) if url.path() == "/" && is_endpoint_url(&typed) => (
            url.host_str().unwrap_or_default().into(),
            url.port().unwrap_or(443).to_string(),
        ),
        _ => {
            let (host, port) = endpoint::split(&typed);
            (host, port.into())
        }
    };
    if endpoint::is_valid(&host, &port) {
        draft.set(ENDPOINT, format!("{host}:{port}"));
        draft.set(URL, format!("https://{host}:{port}"));
    } else {
        let fix = "write HOST:PORT or https://HOST:PORT, with no path";
        draft.error(URL, "is not the address of an API server", fix);
        draft.remove(URL);
    }
}

/// Requires `existingCluster`, and checks its name, endpoint and CA certificate. A CA that is given
/// as base64 is decoded to PEM.
fn cluster(draft: &mut Draft) {
    const CA: &str = "existingCluster.certificateAuthority";
    draft.require(
        "existingCluster",
        "add the endpoint and certificateAuthority of the cluster that the nodes join",
    );
    draft.require_all("existingCluster", &["endpoint", "certificateAuthority"]);
    draft.check(
        "existingCluster.name",
        |name| matches_pattern!(name, r"[0-9A-Za-z][-\w.]{0,99}"),
        "is not a valid cluster name",
        "use letters, digits, hyphens and underscores",
    );
    draft.fill("existingCluster.name", draft.text("metadata.name"));
    draft.check(
        URL,
        is_endpoint_url,
        "is not an https URL",
        "write https://HOST or https://HOST:PORT",
    );

    let decoded = BASE64_STANDARD
        .decode(draft.text(CA).split_whitespace().collect::<String>())
        .ok();
    if let Some(text) = decoded
        .and_then(|bytes| String::from_utf8(bytes).ok())
        .filter(|text| !text.is_empty())
    {
        draft.set(CA, text);
    }
    outbound::certificates(draft, CA);
}

/// Returns whether `text` is an https URL without credentials, a query or special characters.
fn is_endpoint_url(text: &str) -> bool {
    syntax::url(text, &["https"]).is_some() && matches_pattern!(text, r"[-\w.:/\[\]]+")
}
