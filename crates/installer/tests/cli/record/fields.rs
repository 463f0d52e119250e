//! Changes each field of the config in turn, and checks which parts of the nodes' records change.

use super::{created, desired, differences, try_desired};
use crate::support::*;
use serde_json::{Value, json};

/// A config that uses most settings, so that changing one adds no script.
const BASE: &str = "
kubernetes: {version: 1.34.3, vip: 198.51.100.5, endpoint: 'api.example.com:6443'}
proxy: {httpsProxy: 'http://proxy.example.com'}
networking: {machineNetwork: [{cidr: 198.51.100.0/24}]}
additionalTrustBundle: '{file://first.crt}'
imageDigestSources: [{source: a.example.com, mirrors: [b.example.com]}]
pullSecret: '{\"auths\": {\"b.example.com\": {\"auth\": \"YTpi\"}}}'
controlPlane:
  node: {os: debian}
  hosts: [{name: cp-0, addresses: [198.51.100.10/24]}]
compute:
- name: worker
  node:
    os: debian
    files: [{path: /etc/a, content: a}]
    taints: [{key: a, effect: NoSchedule}]
  hosts:
  - {name: w-0, interface: eth0, addresses: [198.51.100.20/24]}
  - {name: w-1, interface: eth0, addresses: [198.51.100.21/24]}";

/// Each field of a `node` section, a YAML section that changes it, and what that changes in the
/// record.
#[rustfmt::skip]
const NODE_FIELDS: &[(&str, &str, &str)] = &[
    ("blockedMetadataAddresses", "blockedMetadataAddresses: [198.51.100.254]", "kubelet"),
    ("clusterDNS", "clusterDNS: 10.96.0.53", "kubelet"),
    ("files[].content", "files: [{path: /etc/a, content: b}]", "files"),
    ("files[].mode", "files: [{path: /etc/a, content: a, mode: '0600'}]", "files"),
    ("files[].path", "files: [{path: /etc/b, content: a}]", "files"),
    ("kernelArguments", "kernelArguments: [quiet]", "kernelArguments"),
    ("kubeletExtraArgs", "kubeletExtraArgs: {v: '2'}", "kubelet"),
    ("labels", "labels: {a: b}", "labels"),
    ("managementUser", "managementUser: ops", "accounts"),
    ("maxPods", "maxPods: 50", "kubelet"),
    ("network.*", "network: {ethernets: {eth1: {dhcp4: true}}}", "network"),
    ("ntp", "ntp: [time.example.com]", "system"),
    ("os", "os: ubuntu", "os"),
    ("postBootstrapCommands", "postBootstrapCommands: [a]", "commands"),
    ("preBootstrapCommands", "preBootstrapCommands: [a]", "commands"),
    // Such a node also has no scripts to install with, and kubeadm finds its runtime's socket.
    ("preinstalled", "preinstalled: true", "kubelet os system"),
    ("taints[].effect", "taints: [{key: a, effect: NoExecute}]", "taints"),
    ("taints[].key", "taints: [{key: b, effect: NoSchedule}]", "taints"),
    ("taints[].value", "taints: [{key: a, value: b, effect: NoSchedule}]", "taints"),
    ("userData", "userData: '#cloud-config'", "userData"),
];

/// Each field of a host, YAML that changes it, and what that changes in the record.
#[rustfmt::skip]
const HOST_FIELDS: &[(&str, &str, &str)] = &[
    ("addresses", "addresses: [198.51.100.30/24]", "network"),
    ("gateway", "gateway: 198.51.100.1", "network"),
    ("interface", "interface: eth2", "network"),
    // The MAC address reaches a machine only in place of the interface's name.
    ("mac", "mac: '52:54:00:00:00:01'", ""),
    // Another name is another Node.
    ("name", "name: other", ""),
    ("nameservers", "nameservers: [198.51.100.2]", "network"),
    // `NODE_FIELDS` has the section's fields.
    ("node", "node: {}", ""),
];

/// Each other field that reaches a node, YAML that changes it, and what that changes in the record
/// of a control-plane node and of a worker. Both get the cluster's networks in `NO_PROXY`.
#[rustfmt::skip]
const CLUSTER_FIELDS: &[(&str, &str, &str, &str)] = &[
    ("additionalTrustBundle", "additionalTrustBundle: '{file://second.crt}'", "runtime", "runtime"),
    ("compute[].name", "compute: [{name: other, node: {os: debian, files: [{path: /etc/a, content: a}], taints: [{key: a, effect: NoSchedule}]}, hosts: [{name: w-0, interface: eth0, addresses: [198.51.100.20/24]}]}]", "", "pool"),
    ("controlPlane", "controlPlane: {node: {maxPods: 50}}", "kubelet", ""),
    ("imageDigestSources[].mirrors", "imageDigestSources: [{source: a.example.com, mirrors: [c.example.com]}]", "runtime", "runtime"),
    ("imageDigestSources[].source", "imageDigestSources: [{source: c.example.com, mirrors: [b.example.com]}]", "runtime", "runtime"),
    ("imageDigestSources[].sourcePolicy", "imageDigestSources: [{source: a.example.com, mirrors: [b.example.com], sourcePolicy: NeverContactSource}]", "runtime", "runtime"),
    ("kubernetes.encryptSecrets", "kubernetes: {encryptSecrets: false}", "keys", ""),
    ("kubernetes.endpoint", "kubernetes: {endpoint: 'api.example.com:7443'}", "controlPlaneAddress", "controlPlaneAddress"),
    ("kubernetes.packageKeyFingerprint", "kubernetes: {packageKeyFingerprint: ABABABABABABABABABABABABABABABABABABABAB}", "system", "system"),
    ("kubernetes.packageURL", "kubernetes: {packageURL: 'https://packages.example.com'}", "system", "system"),
    ("kubernetes.version", "kubernetes: {version: 1.35.0}", "version", "version"),
    ("kubernetes.vip", "kubernetes: {vip: 198.51.100.6}", "controlPlane controlPlaneAddress runtime", "runtime"),
    ("networking.clusterNetwork[].cidr", "networking: {clusterNetwork: [{cidr: 10.32.0.0/16, hostPrefix: 24}]}", "controlPlane runtime", "runtime"),
    ("networking.machineNetwork[].cidr", "networking: {machineNetwork: [{cidr: 198.51.100.0/23}]}", "controlPlane runtime", "runtime"),
    ("networking.serviceNetwork", "networking: {serviceNetwork: [10.97.0.0/16]}", "controlPlane runtime", "runtime"),
    // A platform's fields reach a node only through the cloud provider's config and `NO_PROXY`.
    ("platform.*", "{platform: {aws: {region: us-east-1}}, kubernetes: {vip: null}, allow: [user-data-too-large]}", "controlPlane controlPlaneAddress kubelet runtime system", "kubelet runtime system"),
    ("proxy.httpProxy", "proxy: {httpProxy: 'http://other.example.com'}", "controlPlane runtime", "runtime"),
    ("proxy.httpsProxy", "proxy: {httpsProxy: 'http://other.example.com'}", "controlPlane runtime", "runtime"),
    ("proxy.noProxy", "proxy: {noProxy: other.example.com}", "controlPlane runtime", "runtime"),
    ("pullSecret", r#"pullSecret: '{"auths": {"b.example.com": {"auth": "YTpj"}}}'"#, "runtime", "runtime"),
    ("sshKey", "sshKey: '{file://key.pub}'", "accounts", "accounts"),
    // These change only kubeadm's ConfigMaps, or files that no node gets.
    ("compute[].architecture", "controlPlane: {architecture: amd64}", "", ""),
    ("infraID", "infraID: lab-abcde", "", ""),
    ("installed", "installed: true", "", ""),
    ("kubernetes.extraSANs", "kubernetes: {extraSANs: [other.example.com]}", "", ""),
    ("networking.clusterNetwork[].hostPrefix", "networking: {clusterNetwork: [{cidr: 10.244.0.0/16, hostPrefix: 25}]}", "", ""),
    ("outputs", "outputs: [haproxy]", "", ""),
];

/// The fields that need no case of their own. A `*` stands for all fields below.
const OTHER_FIELDS: &[&str] = &[
    // These say how the config is read.
    "allow",
    "apiVersion",
    "distribution",
    "extends",
    "kind",
    // These are earlier names of fields that have a case.
    "imageContentSources.*",
    "networking.clusterNetwork[].hostSubnetLength",
    "networking.clusterNetworks.*",
    "networking.machineCIDR",
    "networking.serviceCIDR",
    // These reach a node only as the default of `kubernetes.endpoint`, or as the cluster's keys.
    "baseDomain",
    "metadata.*",
    "pki.*",
    // These change manifests and `kubeadm/`, whose effects have their own tests.
    "extraManifests",
    "patches.*",
    // These say how machines are provided, or are for a directory whose nodes keep no record.
    "bootArtifactsBaseURL",
    "compute[].node.bootstrapToken",
    "compute[].node.installDisk",
    "compute[].node.rootDeviceHints",
    "compute[].platform.*",
    "compute[].replicas",
    "existingCluster.*",
    "loadBalancerIP",
    "pointerURL",
];

/// A directory with user-data for [`BASE`], whose config a test changes.
struct Trial {
    dir: Dir,
    base: Value,
    /// The records of `cp-0`, `w-0` and `w-1` with the unchanged config.
    records: Vec<cluster_assets::desired::NodeRecord>,
}

impl Trial {
    fn new() -> Self {
        let dir = Dir::kubernetes(BASE);
        let other = created("").shipped("user-data/master.ign");
        dir.write("first.crt", &other["/etc/kubernetes/pki/ca.crt"]);
        dir.write("second.crt", &other["/etc/kubernetes/pki/etcd/ca.crt"]);
        dir.write("key.pub", SSH_KEY);
        dir.ok("create user-data");
        let hosts = desired(&dir).hosts.into_iter();
        Self {
            base: dir.json(CONFIG),
            records: hosts.map(|host| host.record).collect(),
            dir,
        }
    }

    /// Merges the YAML `change` into the config at `pointer`, and returns what then differs in each
    /// host's record.
    fn effect(&self, pointer: &str, change: &str) -> Vec<String> {
        let mut config = self.base.clone();
        let patch = yaml::documents(change).unwrap().remove(0);
        json_patch::merge(config.pointer_mut(pointer).unwrap(), &patch);
        self.dir.write(CONFIG, config.to_string());
        let cluster = try_desired(&self.dir).unwrap_or_else(|error| panic!("{change}: {error:?}"));
        let pairs = self.records.iter().zip(cluster.hosts);
        Vec::from_iter(pairs.map(|(old, new)| differences(old, &new.record)))
    }
}

#[test]
fn each_field_of_a_node_section_changes_its_part() {
    let trial = Trial::new();
    for &(_, change, parts) in NODE_FIELDS {
        let of_pool = trial.effect("/compute/0/node", change);
        assert_eq!(of_pool, ["", parts, parts], "{change}");
        let own = json!({"node": yaml::documents(change).unwrap()[0]});
        let of_host = trial.effect("/compute/0/hosts/0", &own.to_string());
        assert_eq!(of_host, ["", parts, ""], "{own}");
    }
}

#[test]
fn each_field_of_a_host_changes_its_part() {
    let trial = Trial::new();
    for &(_, change, parts) in HOST_FIELDS {
        let changes = trial.effect("/compute/0/hosts/0", change);
        assert_eq!(changes, ["", parts, ""], "{change}");
    }
}

#[test]
fn each_field_of_the_cluster_changes_its_part() {
    let trial = Trial::new();
    for &(_, change, control_plane, worker) in CLUSTER_FIELDS {
        assert_eq!(
            trial.effect("", change)[..2],
            [control_plane, worker],
            "{change}"
        );
    }
}

#[test]
fn every_field_is_in_one_of_the_lists() {
    let mut listed = Vec::from_iter(OTHER_FIELDS.iter().map(ToString::to_string));
    listed.extend(
        NODE_FIELDS
            .iter()
            .map(|case| format!("compute[].node.{}", case.0)),
    );
    listed.extend(
        HOST_FIELDS
            .iter()
            .map(|case| format!("compute[].hosts[].{}", case.0)),
    );
    listed.extend(CLUSTER_FIELDS.iter().map(|case| case.0.into()));
    let is_below = |path: &str, parent: &str| {
        let rest = path.strip_prefix(parent);
        rest.is_some_and(|rest| rest.starts_with(['.', '[']))
    };

    let mut skipped: Vec<&str> = listed
        .iter()
        .filter_map(|path| path.strip_suffix(".*"))
        .collect();
    let mut missing = Vec::new();
    for row in embedded::FIELDS.lines().skip(1) {
        let columns = Vec::from_iter(row.split('\t'));
        let (path, only_on) = (columns[0], columns[3]);
        if !only_on.is_empty() && !only_on.contains("kubernetes") {
            skipped.push(path);
        }
        let is_skipped = skipped
            .iter()
            .any(|top| path == *top || is_below(path, top));
        if !is_skipped && !listed.iter().any(|own| own == path || is_below(own, path)) {
            missing.push(path);
        }
    }
    assert!(
        missing.is_empty(),
        "say which part of a node's record these change: {missing:?}"
    );
}
