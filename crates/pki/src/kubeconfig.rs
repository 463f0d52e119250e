//! Builds kubeconfigs that log in with a client certificate.

use crate::{Algorithm, Certificate, Error, Key, Profile};
use base64::{Engine, prelude::BASE64_STANDARD};
use jiff::Timestamp;
use serde_json::{Value, json};

/// Returns `USER@CLUSTER`, the name of a kubeconfig's context and of its user. With the cluster's
/// name in both, the kubeconfigs of several clusters can be used together.
pub fn context_name(user: &str, cluster: &str) -> String {
    format!("{user}@{cluster}")
}

/// What a kubeconfig says about its cluster.
pub struct ApiServer {
    /// The cluster's name.
    pub cluster: String,
    /// The API server's URL.
    pub url: String,
    /// The CAs that verify the server, as PEM.
    pub authorities: String,
}

impl ApiServer {
    /// Returns a kubeconfig for this server, whose one user and one context are both called `name`.
    /// The CAs and the client's certificate and key are embedded. It has no `apiVersion` and no
    /// `kind`, since openshift-install writes none.
    pub fn kubeconfig(&self, name: &str, (certificate, key): (&Certificate, &Key)) -> Value {
        json!({
            "clusters": [{
                "name": self.cluster,
                "cluster": {
                    "server": self.url,
                    "certificate-authority-data": BASE64_STANDARD.encode(&self.authorities),
                },
            }],
            "users": [{
                "name": name,
                "user": {
                    "client-certificate-data": BASE64_STANDARD.encode(certificate.pem()),
                    "client-key-data": BASE64_STANDARD.encode(key.private_pem()),
                },
            }],
            "contexts": [{"name": name, "context": {"cluster": self.cluster, "user": name}}],
            "current-context": name,
        })
    }
}

/// A CA whose client certificates an API server accepts.
pub struct ClientIssuer {
    /// The API server that trusts the CA.
    pub server: ApiServer,
    /// The CA's certificate.
    pub certificate: Certificate,
    /// The CA's private key.
    pub key: Key,
    /// The kind of key that clients get.
    pub algorithm: Algorithm,
}

impl ClientIssuer {
    /// Generates a key, issues a certificate for it, and returns a kubeconfig that holds both.
    pub fn kubeconfig(&self, profile: &Profile, now: Timestamp) -> Result<Value, Error> {
        let key = Key::generate(self.algorithm)?;
        let issuer = Some((&self.certificate, &self.key));
        let certificate = Certificate::issue(profile, &key, issuer, now)?;
        let name = context_name(&profile.common_name, &self.server.cluster);
        Ok(self.server.kubeconfig(&name, (&certificate, &key)))
    }
}
