//! What an import takes over from openshift-install.

use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

/// What `import` carries over from a directory in which openshift-install has run.
#[derive(Clone, Default)]
pub(in crate::session) struct ImportedState {
    /// The cluster's keys, certificates, IDs and passwords, by their names in the secrets file.
    pub(in crate::session) identity: BTreeMap<String, Value>,
    /// The paths of the generated manifests that the user has deleted.
    pub(in crate::session) deleted: Vec<String>,
    /// The router's CAs that `wait-for install-complete` has added to the kubeconfig, as PEM.
    pub(in crate::session) router_ca: Option<String>,
    /// The paths of openshift-install's files that this program generates too, and replaces.
    pub(in crate::session) taken_over: BTreeSet<String>,
}
