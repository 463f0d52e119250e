//! Types for OpenShift's API objects, with only the fields that this crate needs, and helpers for
//! reading k8s-openapi's types.

use jiff::Timestamp;
use k8s_openapi::{
    ClusterResourceScope, NamespaceResourceScope,
    api::core::v1::{Node, NodeCondition},
    apimachinery::pkg::apis::meta::v1::{ObjectMeta, Time},
};
use serde::{Deserialize, de::IgnoredAny};
use std::borrow::Cow;

/// Declares a kind in version `v1` of an API group, with its `metadata` and the given fields.
macro_rules! resource {
    (
        $(#[$attribute:meta])*
        $kind:ident($group:literal, $plural:literal, $scope:ty) { $($field:ident: $type:ty),* }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Default, Deserialize)]
        #[serde(default)]
        pub(super) struct $kind {
            pub(super) metadata: ObjectMeta,
            $(pub(super) $field: $type,)*
        }

        impl kube::Resource for $kind {
            type DynamicType = ();
            type Scope = $scope;

            fn kind((): &()) -> Cow<'_, str> {
                stringify!($kind).into()
            }
            fn group((): &()) -> Cow<'_, str> {
                $group.into()
            }
            fn version((): &()) -> Cow<'_, str> {
                "v1".into()
            }
            fn plural((): &()) -> Cow<'_, str> {
                $plural.into()
            }
            fn meta(&self) -> &ObjectMeta {
                &self.metadata
            }
            fn meta_mut(&mut self) -> &mut ObjectMeta {
                &mut self.metadata
            }
        }
    };
}

resource! {
    /// The object in which one of OpenShift's operators reports its conditions.
    ClusterOperator("config.openshift.io", "clusteroperators", ClusterResourceScope) {
        status: Status
    }
}

resource! {
    /// The object that holds an OpenShift cluster's ID, and the progress of its installation.
    ClusterVersion("config.openshift.io", "clusterversions", ClusterResourceScope) {
        spec: ClusterVersionSpec,
        status: ClusterVersionStatus
    }
}

resource! {
    /// A group of OpenShift's nodes that have the same machine config.
    MachineConfigPool("machineconfiguration.openshift.io", "machineconfigpools", ClusterResourceScope) {
        spec: MachineConfigPoolSpec
    }
}

resource! {
    /// The object that lists the operating systems which an OpenShift cluster's nodes can run.
    OSImageStream("machineconfiguration.openshift.io", "osimagestreams", ClusterResourceScope) {
        status: OSImageStreamStatus
    }
}

resource! {
    /// The object in which OpenShift's etcd operator reports its conditions.
    Etcd("operator.openshift.io", "etcds", ClusterResourceScope) { status: Status }
}

resource! {
    /// An OpenShift Route, which publishes a service under a host name.
    Route("route.openshift.io", "routes", NamespaceResourceScope) {
        spec: RouteSpec,
        status: RouteStatus
    }
}

/// The `spec` of a [`ClusterVersion`], reduced to the cluster's ID.
#[derive(Clone, Default, Deserialize)]
pub(super) struct ClusterVersionSpec {
    #[serde(rename = "clusterID")]
    pub(super) cluster_id: Option<String>,
}

/// The `status` of a [`ClusterVersion`], reduced to its conditions and its releases.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct ClusterVersionStatus {
    pub(super) conditions: Conditions,
    /// The release that the cluster has, or is being updated to.
    pub(super) desired: DesiredRelease,
    /// The installation and each update, with the newest first.
    pub(super) history: Option<Vec<Update>>,
}

/// The release that an OpenShift cluster is to have, reduced to its architecture.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct DesiredRelease {
    /// `Multi`, or else empty.
    pub(super) architecture: String,
}

/// One entry in a [`ClusterVersion`]'s history.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct Update {
    /// `Completed` or `Partial`.
    pub(super) state: String,
    pub(super) version: String,
    pub(super) image: String,
}

/// The `spec` of a [`MachineConfigPool`], reduced to its OS image stream.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct MachineConfigPoolSpec {
    pub(super) os_image_stream: StreamReference,
}

/// The name of a pool's OS image stream. It is empty if the pool has the cluster's default.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct StreamReference {
    pub(super) name: String,
}

/// The `status` of an [`OSImageStream`], reduced to the cluster's default.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct OSImageStreamStatus {
    pub(super) default_stream: String,
}

/// The `spec` of a [`Route`], reduced to whether it uses TLS.
#[derive(Clone, Default, Deserialize)]
pub(super) struct RouteSpec {
    /// The TLS settings, whose presence means that the route is served over HTTPS.
    pub(super) tls: Option<IgnoredAny>,
}

/// The `status` of a [`Route`], with one entry for each ingress router that has seen it.
#[derive(Clone, Default, Deserialize)]
pub(super) struct RouteStatus {
    pub(super) ingress: Option<Vec<RouteIngress>>,
}

/// One ingress router's status for a [`Route`]: the host name, and whether the router serves it.
#[derive(Clone, Deserialize)]
pub(super) struct RouteIngress {
    pub(super) host: Option<String>,
    #[serde(default)]
    pub(super) conditions: Conditions,
}

/// The `status` of an OpenShift object, reduced to its conditions.
#[derive(Clone, Default, Deserialize)]
pub(super) struct Status {
    #[serde(default)]
    pub(super) conditions: Conditions,
}

/// One entry of an OpenShift object's `status.conditions`.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Condition {
    /// The condition's `type`, such as `Available`.
    #[serde(rename = "type")]
    pub(super) kind: Option<String>,
    /// Whether the condition holds: `True`, `False` or `Unknown`.
    pub(super) status: Option<String>,
    pub(super) reason: Option<String>,
    pub(super) message: Option<String>,
    pub(super) last_transition_time: Option<Timestamp>,
}

/// An OpenShift object's list of conditions, which may be null.
#[derive(Clone, Default, Deserialize)]
#[serde(transparent)]
pub(super) struct Conditions(Option<Vec<Condition>>);

impl Conditions {
    pub(super) fn iter(&self) -> impl Iterator<Item = &Condition> {
        self.0.iter().flatten()
    }

    /// Returns the first condition whose `type` is `kind`, such as `Available`.
    pub(super) fn get(&self, kind: &str) -> Option<&Condition> {
        self.iter().find(|condition| shown(&condition.kind) == kind)
    }

    /// Returns whether the condition whose `type` is `kind` is present and has the status `True`.
    pub(super) fn is_true(&self, kind: &str) -> bool {
        self.get(kind)
            .is_some_and(|condition| shown(&condition.status) == "True")
    }

    /// Returns whether the condition whose `type` is `kind` is present and has the status `False`.
    /// `Unknown` does not count.
    pub(super) fn is_false(&self, kind: &str) -> bool {
        self.get(kind)
            .is_some_and(|condition| shown(&condition.status) == "False")
    }
}

/// Returns a node's `Ready` condition, or `None` if its kubelet has not reported yet.
pub(crate) fn ready_condition(node: &Node) -> Option<&NodeCondition> {
    let conditions = node.status.as_ref()?.conditions.as_ref()?;
    conditions.iter().find(|entry| entry.type_ == "Ready")
}

/// Converts a time of k8s-openapi, which uses another major version of jiff.
pub(crate) fn timestamp(time: &Time) -> Timestamp {
    Timestamp::from_second(time.0.as_second()).unwrap_or_default()
}

/// Returns the text of an optional field for use in a message, or an empty string for `None`.
pub(super) fn shown(field: &Option<String>) -> &str {
    field.as_deref().unwrap_or_default()
}
