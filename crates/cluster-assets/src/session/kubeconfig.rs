//! Reads and changes the CAs that the administrator's kubeconfig trusts. The user may have edited
//! that file, or openshift-install may have written it.

use base64::{Engine, prelude::BASE64_STANDARD};
use pki::Certificate;
use serde_json::Value;

/// The path of the administrator's kubeconfig in an install directory.
pub(super) const PATH: &str = "auth/kubeconfig";
/// The JSON pointer to the CA certificates within one entry of a kubeconfig's `clusters`.
const CAS: &str = "/cluster/certificate-authority-data";

/// Returns the CAs that a kubeconfig trusts for its first cluster.
pub(super) fn trusted_cas(kubeconfig: &Value) -> Vec<Certificate> {
    cas_of(&kubeconfig["clusters"][0])
}

/// Returns a copy of `kubeconfig` in which each cluster's CA list starts with `router`, the ingress
/// router's CAs. Any other CA that is in `outdated` is removed. A cluster without embedded CAs is
/// left as it is.
pub(super) fn with_router_cas(
    kubeconfig: &Value,
    router: &[Certificate],
    outdated: &[Certificate],
) -> Value {
    let mut changed = kubeconfig.clone();
    for entry in changed["clusters"].as_array_mut().into_iter().flatten() {
        let mut others = cas_of(entry);
        if let Some(data) = entry.pointer_mut(CAS).filter(|_| !others.is_empty()) {
            others.retain(|ca| !router.contains(ca) && !outdated.contains(ca));
            *data = BASE64_STANDARD
                .encode(to_pem(router) + &to_pem(&others))
                .into();
        }
    }
    changed
}

/// Joins certificates into one PEM text.
pub(super) fn to_pem(certificates: &[Certificate]) -> String {
    certificates.iter().map(Certificate::pem).collect()
}

fn cas_of(entry: &Value) -> Vec<Certificate> {
    let encoded = entry.pointer(CAS).and_then(Value::as_str);
    let pem = encoded.and_then(|text| BASE64_STANDARD.decode(text).ok());
    pem.and_then(|pem| Certificate::all_in(&pem).ok())
        .unwrap_or_default()
}
