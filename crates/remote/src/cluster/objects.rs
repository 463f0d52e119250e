//! Types for parsing Kubernetes and OpenShift API objects, with only the fields that this crate
//! needs.
//!
//! A field that is absent, null or of the wrong type gets its default: see [`crate::lenient`].

use crate::lenient::lenient_structs;
use jiff::Timestamp;
use serde::de::IgnoredAny;

lenient_structs! {
    /// The `metadata` of any object.
    #[serde(rename_all = "camelCase")]
    pub(super) struct Metadata {
        pub(super) name: Option<String>,
        pub(super) namespace: Option<String>,
        pub(super) creation_timestamp: Option<Timestamp>,
    }

    /// One entry of an object's `status.conditions`.
    #[serde(rename_all = "camelCase")]
    pub(super) struct Condition {
        /// The condition's `type`, such as `Ready`.
        #[serde(rename = "type")]
        pub(super) kind: Option<String>,
        /// Whether the condition holds: `True`, `False` or `Unknown`.
        pub(super) status: Option<String>,
        pub(super) reason: Option<String>,
        pub(super) message: Option<String>,
        pub(super) last_transition_time: Option<Timestamp>,
    }

    /// The `status` of a Kubernetes object, reduced to its conditions.
    pub(super) struct Status {
        pub(super) conditions: Conditions,
    }

    /// An OpenShift object in which an operator reports its conditions: a ClusterOperator, the
    /// ClusterVersion or the Etcd object.
    pub(super) struct Operator {
        pub(super) metadata: Metadata,
        pub(super) status: Status,
    }

    /// A machine that has joined the cluster.
    pub(super) struct Node {
        pub(super) metadata: Metadata,
        pub(super) status: NodeStatus,
    }

    /// A node's `status`: the conditions and the addresses that its kubelet reports.
    pub(super) struct NodeStatus {
        pub(super) conditions: Conditions,
        pub(super) addresses: Vec<NodeAddress>,
    }

    /// An IP address or a DNS name that a node reports for itself.
    pub(super) struct NodeAddress {
        pub(super) address: Option<String>,
    }

    /// A CertificateSigningRequest. It is pending as long as it has no condition.
    pub(super) struct Csr {
        pub(super) metadata: Metadata,
        pub(super) spec: CsrSpec,
        pub(super) status: Status,
    }

    /// The `spec` of a CertificateSigningRequest: the certificate requested, and who requested it.
    #[serde(rename_all = "camelCase")]
    pub(super) struct CsrSpec {
        pub(super) signer_name: Option<String>,
        pub(super) usages: Option<Vec<Option<String>>>,
        /// The PKCS#10 request, as PEM in base64.
        pub(super) request: Option<String>,
        /// The user who created the CSR. The API server sets it, so it can be trusted.
        pub(super) username: Option<String>,
        /// The groups of the user who created the CSR, also set by the API server.
        pub(super) groups: Vec<Option<String>>,
    }

    /// The response to `GET /version`.
    #[serde(rename_all = "camelCase")]
    pub(super) struct ServerVersion {
        pub(super) git_version: Option<String>,
    }

    /// A ConfigMap that is polled while OpenShift installs: `bootstrap` or `default-ingress-cert`.
    pub(super) struct ConfigMap {
        pub(super) data: ConfigMapData,
    }

    /// The `data` of a [`ConfigMap`], with only the keys that this crate needs.
    pub(super) struct ConfigMapData {
        /// The bootstrap's progress, in the ConfigMap `bootstrap`.
        pub(super) status: Option<String>,
        /// The CA certificates of OpenShift's ingress router as PEM, in the ConfigMap
        /// `default-ingress-cert`.
        #[serde(rename = "ca-bundle.crt")]
        pub(super) ca_bundle: Option<String>,
    }

    /// An OpenShift Route, which publishes a service under a host name.
    pub(super) struct Route {
        pub(super) spec: RouteSpec,
        pub(super) status: RouteStatus,
    }

    /// The `spec` of an OpenShift [`Route`], reduced to whether it uses TLS.
    pub(super) struct RouteSpec {
        /// The TLS settings, whose presence means that the route is served over HTTPS.
        pub(super) tls: Option<IgnoredAny>,
    }

    /// The `status` of an OpenShift [`Route`], with one entry for each ingress router that has seen
    /// it.
    pub(super) struct RouteStatus {
        pub(super) ingress: Vec<RouteIngress>,
    }

    /// One ingress router's status for a [`Route`]: the host name, and whether the router serves
    /// it.
    pub(super) struct RouteIngress {
        pub(super) host: Option<String>,
        pub(super) conditions: Conditions,
    }

    /// The Secret in which Kubernetes keeps a bootstrap token.
    pub(super) struct TokenSecret {
        pub(super) data: TokenData,
    }

    /// The `data` of a bootstrap token's Secret: the token's secret half and its expiry, in base64.
    #[serde(rename_all = "kebab-case")]
    pub(super) struct TokenData {
        pub(super) token_secret: Option<String>,
        pub(super) expiration: Option<String>,
    }

    /// The fields that identify an object of any kind.
    #[serde(rename_all = "camelCase")]
    pub(super) struct ObjectId {
        pub(super) api_version: Option<String>,
        pub(super) kind: Option<String>,
        pub(super) metadata: Metadata,
    }

    /// The API server's discovery response: the resource types in one version of an API group.
    pub(super) struct ApiResourceList {
        pub(super) resources: Vec<ApiResource>,
    }

    /// One resource type that the API server offers, such as `deployments`.
    pub(super) struct ApiResource {
        /// The resource's name in a URL. A subresource's has a slash, as in `pods/log`.
        pub(super) name: Option<String>,
        pub(super) kind: Option<String>,
        pub(super) namespaced: bool,
    }
}

/// An object's list of conditions.
#[derive(Default, serde::Deserialize)]
#[serde(transparent)]
pub(super) struct Conditions(pub(super) Vec<Condition>);

impl Conditions {
    /// Returns the first condition whose `type` is `kind`, such as `Ready`.
    pub(super) fn get(&self, kind: &str) -> Option<&Condition> {
        self.0
            .iter()
            .find(|condition| condition.kind.as_deref() == Some(kind))
    }

    /// Returns whether the condition whose `type` is `kind` is present and has the status `True`.
    pub(super) fn is_true(&self, kind: &str) -> bool {
        self.get(kind).is_some_and(Condition::is_true)
    }

    /// Returns whether the condition whose `type` is `kind` is present and has the status `False`.
    /// `Unknown` does not count.
    pub(super) fn is_false(&self, kind: &str) -> bool {
        self.get(kind)
            .is_some_and(|condition| condition.status.as_deref() == Some("False"))
    }
}

impl Condition {
    pub(super) fn is_true(&self) -> bool {
        self.status.as_deref() == Some("True")
    }
}

/// Returns the text of an optional field for use in a message, or an empty string for `None`.
pub(super) fn shown(field: &Option<String>) -> &str {
    field.as_deref().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lenient::from_value;
    use serde_json::json;

    #[test]
    fn an_unexpected_value_hides_neither_other_fields_nor_other_objects() {
        let ready = json!({"type": "Ready", "status": "True", "lastTransitionTime": "never"});
        let nodes: Vec<Node> = from_value(json!([
            null,
            "text",
            {"metadata": null, "status": {"conditions": [ready]}},
            {"metadata": {"name": "a"}, "status": null},
            {"metadata": {"name": "b", "creationTimestamp": 5}, "status": {"conditions": "none"}},
            {"metadata": {"name": "c"}, "status": {"conditions": [null, 1, ready], "addresses": {}}},
        ]));
        let read: Vec<_> = nodes
            .iter()
            .map(|node| {
                (
                    node.metadata.name.as_deref(),
                    node.status.conditions.is_true("Ready"),
                )
            })
            .collect();
        let expected = [
            (None, false),
            (None, false),
            (None, true),
            (Some("a"), false),
            (Some("b"), false),
            (Some("c"), true),
        ];
        assert_eq!(read, expected);
    }
}
