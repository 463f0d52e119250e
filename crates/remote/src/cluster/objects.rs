//! The fields that this crate reads of Kubernetes and OpenShift API objects.
//!
//! Any field may be absent, null or of another type: see [`crate::lenient`].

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

    /// The `status` of an object of which only the conditions are read.
    pub(super) struct Status {
        pub(super) conditions: Conditions,
    }

    /// A ClusterOperator, or another object through which an operator reports its conditions:
    /// the ClusterVersion and the Etcd object.
    pub(super) struct Operator {
        pub(super) metadata: Metadata,
        pub(super) status: Status,
    }

    /// A machine that has joined the cluster.
    pub(super) struct Node {
        pub(super) metadata: Metadata,
        pub(super) status: NodeStatus,
    }

    /// What a node's kubelet reports about it.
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

    /// What a CSR asks for, and who asks.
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

    /// Either of the two ConfigMaps that are read while OpenShift installs.
    pub(super) struct ConfigMap {
        pub(super) data: ConfigMapData,
    }

    /// The keys that are read of a [`ConfigMap`].
    pub(super) struct ConfigMapData {
        /// The bootstrap's progress, in the ConfigMap `bootstrap`.
        pub(super) status: Option<String>,
        /// The router's CAs as PEM, in the ConfigMap `default-ingress-cert`.
        #[serde(rename = "ca-bundle.crt")]
        pub(super) ca_bundle: Option<String>,
    }

    /// An OpenShift Route, which publishes a service under a host name.
    pub(super) struct Route {
        pub(super) spec: RouteSpec,
        pub(super) status: RouteStatus,
    }

    /// The settings of a [`Route`].
    pub(super) struct RouteSpec {
        /// The TLS settings, whose presence means that the route is served over HTTPS.
        pub(super) tls: Option<IgnoredAny>,
    }

    /// What the routers report about a [`Route`].
    pub(super) struct RouteStatus {
        pub(super) ingress: Vec<RouteIngress>,
    }

    /// One router's report on whether, and under which host name, it serves a [`Route`].
    pub(super) struct RouteIngress {
        pub(super) host: Option<String>,
        pub(super) conditions: Conditions,
    }

    /// The Secret in which Kubernetes keeps a bootstrap token.
    pub(super) struct TokenSecret {
        pub(super) data: TokenData,
    }

    /// The keys that are read of a [`TokenSecret`]. Each value is in base64.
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

    /// The server's list of the resources in one version of an API group.
    pub(super) struct ApiResourceList {
        pub(super) resources: Vec<ApiResource>,
    }

    /// One resource that the server offers, such as `deployments`.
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
    /// Returns the first condition of this type.
    pub(super) fn get(&self, kind: &str) -> Option<&Condition> {
        self.0
            .iter()
            .find(|condition| condition.kind.as_deref() == Some(kind))
    }

    /// Returns whether the condition of this type is present and `True`.
    pub(super) fn is_true(&self, kind: &str) -> bool {
        self.get(kind).is_some_and(Condition::is_true)
    }

    /// Returns whether the condition of this type is present and `False`, rather than `Unknown`.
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

/// Returns a field's text for a message, in which an absent field is left blank.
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
