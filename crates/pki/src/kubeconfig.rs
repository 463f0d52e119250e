//! Builds a kubeconfig that logs in with a client certificate.

use crate::{Certificate, Key};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

/// Returns a kubeconfig with one cluster, one user, and one context that is named after the user.
/// `authorities` is the PEM of the CAs that verify the server. It is embedded, as are the client's
/// certificate and key.
pub fn kubeconfig(
    cluster: &str,
    server: &str,
    authorities: &str,
    user: &str,
    client: (&Certificate, &Key),
) -> Value {
    let (certificate, key) = client;
    json!({
        "clusters": [{
            "name": cluster,
            "cluster": {
                "server": server,
                "certificate-authority-data": BASE64_STANDARD.encode(authorities),
            },
        }],
        "users": [{
            "name": user,
            "user": {
                "client-certificate-data": BASE64_STANDARD.encode(certificate.pem()),
                "client-key-data": BASE64_STANDARD.encode(key.private_pem()),
            },
        }],
        "contexts": [{"name": user, "context": {"cluster": cluster, "user": user}}],
        "current-context": user,
    })
}
