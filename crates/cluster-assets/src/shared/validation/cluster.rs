//! What can be known of the cluster that gets the objects: its version, its client, and the
//! namespaces and custom kinds that it will have.

use super::built_in::BUILT_IN;
use crate::{
    foundation::json::{items, text},
    shared::{checks::RunResult, manifests::split::Manifest},
};
use install_config::{Config, Distribution};
use serde_json::Value;
use std::collections::{BTreeMap, HashSet};

/// The namespaces that every cluster has.
const SYSTEM_NAMESPACES: [&str; 4] = ["default", "kube-node-lease", "kube-public", "kube-system"];

/// The namespaces of optional operators, without their prefix `openshift-`. No release creates
/// them, whereas any other namespace with that prefix may come with the release.
const OPTIONAL_NAMESPACES: &str = "adp cnv compliance file-integrity gitops gitops-operator \
    kmm local-storage logging lvm-storage mtv nfd nmstate numaresources operators-redhat \
    pipelines ptp sandboxed-containers-operator serverless sriov-network-operator storage \
    update-service";

/// The API groups that a release of OpenShift serves, each with its subgroups.
const OPENSHIFT_GROUPS: &str = "openshift.io k8s.io x-k8s.io monitoring.coreos.com \
    operators.coreos.com operatorframework.io metal3.io cni.cncf.io k8s.ovn.org \
    frrk8s.metallb.io vmware.com azure.com k-orc.cloud istio.io sailoperator.io";

/// The groups of optional operators, without `.openshift.io`. No release serves them.
const OPTIONAL_GROUPS: &str = "agent-install compliance fileintegrity hive local.storage logging \
    nfd oadp observability ocs odf ptp sriovnetwork updateservice.operator";

/// The program that sends the objects to the API server.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Client {
    /// OpenShift's cluster-bootstrap. It creates each object, and has no default namespace.
    Bootstrap,
    /// `kubectl apply --server-side`, on the first control-plane node.
    ServerSideApply,
    /// The user, who applies the objects to an AKS cluster in any way.
    User,
}

/// The cluster, as the config and the shipped objects describe it.
pub(super) struct Cluster<'a> {
    pub(super) config: &'a Config,
    pub(super) client: Client,
    /// The minor version of Kubernetes, such as 34.
    pub(super) minor: u32,
    /// Whether the program was invoked under the name `openshift-install`.
    pub(super) is_drop_in: bool,
    /// The shipped CustomResourceDefinitions, by group and kind.
    pub(super) definitions: BTreeMap<(&'a str, &'a str), &'a Value>,
    /// The groups of the shipped APIServices.
    pub(super) aggregated_groups: HashSet<&'a str>,
    /// Whether alpha and beta APIs may be turned on.
    pub(super) may_serve_unstable: bool,
    /// Whether the range of node ports may differ from the default.
    pub(super) may_have_other_node_ports: bool,
    /// Whether Services may have addresses outside `networking.serviceNetwork`.
    pub(super) may_have_other_service_networks: bool,
    /// Whether the cluster may have objects that this run does not see.
    has_unseen_objects: bool,
    namespaces: HashSet<&'a str>,
    operators: Operators<'a>,
}

/// What the shipped operators may create once they run, going by their permissions.
#[derive(Default)]
struct Operators<'a> {
    /// The names of the service accounts that are bound to `cluster-admin`.
    administrators: HashSet<&'a str>,
    /// The names of the service accounts under which the shipped pods run.
    running_accounts: HashSet<&'a str>,
    /// The namespaces of the Subscriptions, through which OLM installs any operator.
    subscribed_in: HashSet<&'a str>,
    creates_definitions: bool,
    /// The API groups that any role names, which may include `*`.
    used_groups: HashSet<&'a str>,
    creates_any_namespace: bool,
    /// Whether Calico's operator is shipped, which creates only its own namespaces.
    has_tigera: bool,
}

impl<'a> Cluster<'a> {
    /// Describes the cluster of a run. Returns `None` if it gets no manifests.
    pub(super) fn of(result: &'a RunResult) -> Option<Self> {
        let plan = result.plan;
        let config = plan.config();
        let client = match config.distribution {
            Distribution::Openshift => Client::Bootstrap,
            Distribution::Kubernetes => Client::ServerSideApply,
            Distribution::Aks => Client::User,
            Distribution::Eks => return None,
        };
        let is_incomplete = result.outcome.errors().next().is_some()
            || result.outcome.files.iter().any(|file| !file.is_settled());
        let mut cluster = Self {
            config,
            client,
            minor: kubernetes_minor(config)?,
            is_drop_in: plan.is_drop_in,
            definitions: BTreeMap::new(),
            aggregated_groups: HashSet::new(),
            may_serve_unstable: client != Client::ServerSideApply
                || kubeadm_mentions(result, "runtime-config"),
            may_have_other_node_ports: kubeadm_mentions(result, "service-node-port-range"),
            may_have_other_service_networks: client == Client::User,
            has_unseen_objects: client == Client::User
                || plan.has_running_cluster()
                || is_incomplete,
            namespaces: SYSTEM_NAMESPACES.into(),
            operators: Operators::default(),
        };
        for manifest in result.all_objects() {
            cluster.add(manifest);
        }
        Some(cluster)
    }

    /// Records what a shipped object adds to the cluster.
    fn add(&mut self, manifest: &'a Manifest) {
        let (id, object) = (&manifest.id, &manifest.value);
        let spec = &object["spec"];
        match id.kind.as_str() {
            "Namespace" | "Project" | "ProjectRequest" => {
                self.namespaces.insert(&id.name);
            }
            "CustomResourceDefinition" => {
                let key = (text(&spec["group"]), text(&spec["names"]["kind"]));
                self.definitions.insert(key, spec);
            }
            "APIService" => {
                self.aggregated_groups.insert(text(&spec["group"]));
            }
            "Pod" => self.operators.add_pod(spec),
            "CronJob" => self
                .operators
                .add_pod(&spec["jobTemplate"]["spec"]["template"]["spec"]),
            "DaemonSet" | "Deployment" | "Job" | "ReplicaSet" | "StatefulSet" => {
                self.operators.add_pod(&spec["template"]["spec"]);
            }
            "ServiceCIDR" => self.may_have_other_service_networks = true,
            "Network" => self.may_have_other_node_ports |= spec["serviceNodePortRange"].is_string(),
            "Role" | "ClusterRole" => self.operators.add_role(manifest),
            "ClusterRoleBinding" if object["roleRef"]["name"] == "cluster-admin" => {
                let subjects = items(&object["subjects"]).iter();
                let accounts = subjects.filter(|subject| subject["kind"] == "ServiceAccount");
                let names = accounts.map(|account| text(&account["name"]));
                self.operators.administrators.extend(names);
            }
            "Subscription" | "ClusterServiceVersion" | "ClusterExtension" => {
                self.operators.subscribed_in.insert(&id.namespace);
            }
            _ => {}
        }
    }

    /// Returns the cluster's minor version, or the nearest one that the table of kinds describes.
    pub(super) fn known_minor(&self) -> u32 {
        self.minor.clamp(BUILT_IN.oldest, BUILT_IN.newest)
    }

    pub(super) fn is_newer_than_known(&self) -> bool {
        self.minor > BUILT_IN.newest
    }

    /// Returns whether a namespace exists, or may come to exist during the install.
    pub(super) fn may_have_namespace(&self, name: &str) -> bool {
        let operators = &self.operators;
        let is_from_release = self.client == Client::Bootstrap
            && (name == "openshift"
                || name.strip_prefix("openshift-").is_some_and(|rest| {
                    !OPTIONAL_NAMESPACES.split(' ').any(|other| other == rest)
                }));
        self.has_unseen_objects
            || self.namespaces.contains(name)
            || is_from_release
            || operators.has_administrator()
            || operators.creates_any_namespace
            || operators.has_tigera && (name.starts_with("calico-") || name.starts_with("tigera-"))
            // An operator does not create the namespace of its own Subscription.
            || !operators.subscribed_in.is_empty() && !operators.subscribed_in.contains(name)
    }

    /// Returns whether the cluster may come to serve a kind of `group` whose
    /// CustomResourceDefinition is not shipped.
    pub(super) fn may_serve_group(&self, group: &str) -> bool {
        let operators = &self.operators;
        let is_from_release = self.client == Client::Bootstrap
            && !OPTIONAL_GROUPS
                .split(' ')
                .any(|one| group.strip_suffix(".openshift.io") == Some(one))
            && OPENSHIFT_GROUPS.split(' ').any(|parent| {
                let prefix = group.strip_suffix(parent);
                prefix.is_some_and(|prefix| prefix.is_empty() || prefix.ends_with('.'))
            });
        let is_used = operators.used_groups.contains(group) || operators.used_groups.contains("*");
        self.has_unseen_objects
            || is_from_release
            || self.aggregated_groups.contains(group)
            || operators.has_administrator()
            || operators.creates_definitions && is_used
            // OLM is not there on plain Kubernetes, unless it is shipped with its permissions.
            || self.client == Client::Bootstrap && !operators.subscribed_in.is_empty()
    }
}

impl<'a> Operators<'a> {
    /// Returns whether a pod runs as an administrator, and so may create anything.
    fn has_administrator(&self) -> bool {
        !self.administrators.is_disjoint(&self.running_accounts)
    }

    fn add_pod(&mut self, spec: &'a Value) {
        let name = spec["serviceAccountName"].as_str();
        let name = name.or(spec["serviceAccount"].as_str());
        self.running_accounts.insert(name.unwrap_or("default"));
    }

    fn add_role(&mut self, role: &'a Manifest) {
        for rule in items(&role.value["rules"]) {
            let allows = |field: &str, wanted: &str| {
                let mut all = items(&rule[field]).iter();
                all.any(|one| one == wanted || one == "*")
            };
            let creates = |group, resource| {
                role.id.kind == "ClusterRole"
                    && allows("verbs", "create")
                    && allows("apiGroups", group)
                    && allows("resources", resource)
            };
            let groups = items(&rule["apiGroups"]).iter();
            self.used_groups.extend(groups.map(text));
            self.creates_definitions |=
                creates("apiextensions.k8s.io", "customresourcedefinitions")
                    || creates("apiregistration.k8s.io", "apiservices");
            if role.id.name == "tigera-operator" {
                self.has_tigera = true;
            } else {
                self.creates_any_namespace |= creates("", "namespaces");
            }
        }
    }
}

/// Returns the minor version of the cluster's Kubernetes. OpenShift 4.19 has 1.32, and 5.0 has 1.36.
fn kubernetes_minor(config: &Config) -> Option<u32> {
    let release = config
        .release
        .as_ref()
        .map(|release| &release.current().version);
    let version = config.kubernetes.version.as_ref().or(release)?;
    let mut numbers = version.split('.').map(|number| number.parse::<u32>().ok());
    match (numbers.next()??, numbers.next()??) {
        (1, minor) => Some(minor),
        (4, minor) => Some(minor.saturating_add(13)),
        (_, minor) => Some(minor.saturating_add(36)),
    }
}

/// Returns whether any final file in `kubeadm/` has the name of this flag of the API server.
fn kubeadm_mentions(result: &RunResult, flag: &str) -> bool {
    let files = result.outcome.files.iter();
    let generated = files.filter_map(|file| Some((file.path.as_str(), file.result()?)));
    let mut files = generated.chain(result.outcome.added_files().iter());
    files.any(|(path, bytes)| {
        path.starts_with("kubeadm/") && String::from_utf8_lossy(bytes).contains(flag)
    })
}
