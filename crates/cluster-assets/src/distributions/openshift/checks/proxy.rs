//! Checks the cluster's Proxy settings and the CAs that go with them.

use super::{cluster_settings, config_map, inspector::Inspector, will_bootstrap};
use crate::shared::checks::{RunResult, check_content};
use asset_graph::Diagnostic;
use install_config::Lint;
use std::collections::BTreeSet;

check_content!(proxy, if will_bootstrap);

/// Returns the errors in the Proxy object.
fn proxy(result: &RunResult) -> Vec<Diagnostic> {
    const TRUSTED: &str = "/spec/trustedCA/name";
    let Some(manifest) = cluster_settings(result, "Proxy") else {
        return Vec::new();
    };
    let mut object = Inspector::of(manifest, Lint::BootstrapWouldFail);
    status_follows_spec(&mut object);
    let name = object.text(TRUSTED);
    let has_certificates = config_map(result, "openshift-config", name).is_some_and(|map| {
        let bundle = map.value["data"]["ca-bundle.crt"].as_str();
        bundle.is_some_and(|bundle| bundle.contains("-----BEGIN CERTIFICATE-----"))
    });
    if !name.is_empty() && !has_certificates {
        object.refuse(
            TRUSTED,
            format!(
                "requires a ConfigMap openshift-config/{name} with certificates in ca-bundle.crt"
            ),
            "add the ConfigMap, or put your CA in additionalTrustBundle in the config",
        );
    }
    object.errors
}

/// Refuses a proxy setting that is in `spec` but not in `status`. The bootstrap configures the
/// control plane from `status`, and the cluster later derives that from `spec`. If they differ, the
/// nodes have a config that the cluster does not know, and stay degraded.
fn status_follows_spec(object: &mut Inspector) {
    let has_proxy = object.has("/spec/httpProxy") || object.has("/spec/httpsProxy");
    let exempt = BTreeSet::from_iter(object.text("/status/noProxy").split(',').map(str::trim));
    for field in ["httpProxy", "httpsProxy", "noProxy"] {
        let pointer = format!("/spec/{field}");
        let wanted = object.text(&pointer);
        let is_in_status = if field == "noProxy" {
            let mut entries = wanted.split(',').map(str::trim);
            !has_proxy || entries.all(|entry| entry.is_empty() || exempt.contains(entry))
        } else {
            wanted.is_empty() || wanted == object.text(&format!("/status/{field}"))
        };
        if !is_in_status {
            object.refuse(
                &pointer,
                format!(
                    "the bootstrap reads {field} from `status`, which does not have this value"
                ),
                format!(
                    "set proxy.{field} in the config instead, which sets both `spec` and `status`"
                ),
            );
        }
    }
}
