//! Tests of the record that a node keeps of what it was made from, and of `Cluster::desired`.

mod fields;
mod updates;

use crate::support::*;
use cluster_assets::{
    Cluster, Environment, Options,
    desired::{DesiredCluster, NodeRecord},
};
use serde_json::{Value, json};
use std::collections::BTreeSet;

const RECORD: &str = "/etc/installer/record.json";
const HOSTS: &str = "
kubernetes: {version: 1.34.3}
controlPlane:
  node: {os: debian}
  hosts:
  - {name: cp-0, addresses: [198.51.100.10/24]}
  - {name: cp-1, addresses: [198.51.100.11/24]}
  - {name: cp-2, addresses: [198.51.100.12/24]}
compute:
- name: worker
  node: {os: debian}
  hosts:
  - {name: w-0, addresses: [198.51.100.20/24]}";

fn try_desired(dir: &Dir) -> cluster_assets::Result<DesiredCluster> {
    let path = std::env::var("PATH").unwrap();
    let variables = [("INSTALLER_NOW".into(), NOW.into()), ("PATH".into(), path)];
    let options = Options::new(&dir.path(""), Environment::from_iter(variables));
    Cluster::find(&options)?.desired()
}

#[track_caller]
fn desired(dir: &Dir) -> DesiredCluster {
    try_desired(dir).unwrap()
}

/// Returns a directory with user-data for the config `more`.
#[track_caller]
fn created(more: &str) -> Dir {
    let dir = Dir::kubernetes(more);
    dir.ok("create user-data");
    dir
}

/// Returns the record of each host, and then of each pool.
#[track_caller]
fn records(dir: &Dir) -> Vec<NodeRecord> {
    let cluster = desired(dir);
    let machines = cluster.hosts.into_iter().chain(cluster.pools);
    machines.map(|machine| machine.record).collect()
}

#[track_caller]
fn shipped_record(dir: &Dir, path: &str) -> NodeRecord {
    serde_json::from_str(&dir.shipped(path)[RECORD]).unwrap()
}

/// Returns the names of the parts and the other fields in which two records differ, sorted and
/// joined by spaces.
fn differences(old: &NodeRecord, new: &NodeRecord) -> String {
    let [old, new] = [old, new].map(|record| {
        let mut fields = json!(record).as_object().unwrap().clone();
        let parts = fields.remove("parts").unwrap();
        fields.extend(parts.as_object().unwrap().clone());
        fields
    });
    let names = old.keys().chain(new.keys()).map(String::as_str);
    let names = BTreeSet::from_iter(names.filter(|name| old.get(*name) != new.get(*name)));
    Vec::from_iter(names).join(" ")
}

/// Makes a `change` to the directory, and returns how the record of each host differs after it.
#[track_caller]
fn effect(dir: &Dir, change: impl FnOnce()) -> Vec<String> {
    let before = desired(dir).hosts;
    change();
    let pairs = before.iter().zip(desired(dir).hosts);
    Vec::from_iter(pairs.map(|(old, new)| differences(&old.record, &new.record)))
}

#[test]
fn each_boot_file_has_the_desired_record() {
    let dir = created(HOSTS);
    let files = "hosts/cp-0 hosts/cp-1 hosts/cp-2 hosts/w-0 user-data/master user-data/worker";
    let shipped = files
        .split(' ')
        .map(|stem| shipped_record(&dir, &format!("{stem}.yaml")));
    let records = records(&dir);
    assert_eq!(Vec::from_iter(shipped), records);
    assert_eq!(shipped_record(&dir, "user-data/init.yaml"), records[0]);
    assert_eq!(differences(&records[0], &records[1]), "network");
    assert_eq!(differences(&records[3], &records[5]), "isHost network");
}

#[test]
fn the_first_node_keeps_its_record_once_the_cluster_is_installed() {
    let own = "{name: cp-0, node: {labels: {a: b}, maxPods: 50},";
    let dir = created(
        &HOSTS
            .replace("{name: cp-0,", own)
            .replace("1.34.3", "1.34.3, vip: 198.51.100.5"),
    );
    dir.write("manifests/a.yaml", config_map("a"));
    dir.write("kubeadm/patches/etcd.yaml", "metadata: {labels: {a: b}}");
    dir.ok("create user-data");
    let before = shipped_record(&dir, "hosts/cp-0.yaml");
    dir.append(CONFIG, "installed: true\n");
    dir.ok("create user-data");
    assert_eq!(shipped_record(&dir, "hosts/cp-0.yaml"), before);
    assert_eq!(before.labels["a"], "b");
}

#[test]
fn what_changes_no_running_node_changes_no_record() {
    let dir = created(HOSTS);
    let before = records(&dir);
    let unchanged = || assert_eq!(records(&dir), before);
    dir.ok("rotate bootstrap-token");
    unchanged();
    dir.write("manifests/a.yaml", config_map("a"));
    unchanged();
    let init = "kubeadm/init.yaml";
    dir.replace(init, "cgroupDriver:", "maxPods: 77\ncgroupDriver:");
    let flag = "scheduler: {extraArgs: [{name: v, value: '2'}]}\nclusterName:";
    dir.replace(init, "clusterName:", flag);
    unchanged();

    let more = "  - {name: cp-3, addresses: [198.51.100.13/24]}\n  - {name: cp-4}\ncompute:";
    dir.replace(CONFIG, "compute:", more);
    let mut after = records(&dir);
    after.drain(3..5);
    assert_eq!(after, before);
}

#[test]
fn moving_the_keys_to_a_pki_folder_changes_no_record() {
    let dir = created(HOSTS);
    let before = records(&dir);
    for (path, text) in dir.shipped("hosts/cp-1.yaml") {
        if let Some(name) = path.strip_prefix("/etc/kubernetes/") {
            dir.write(name, text);
        }
    }
    dir.shell("cd pki; for key in sa ca; do openssl pkey -traditional -in $key.key -out new; mv new $key.key; done");
    dir.append(CONFIG, "pki: {folder: pki}\n");
    dir.ok("rotate ca");
    assert_eq!(records(&dir), before);
}

#[test]
fn minified_scripts_give_the_same_record() {
    // A provider ID of the user's own leaves out the script that only AWS needs.
    let node = "{os: debian, blockedMetadataAddresses: [], kubeletExtraArgs: {provider-id: a, cloud-provider: external}}";
    let config = HOSTS.replace("{os: debian}", node);
    let plain = created(&config);
    let minified = Dir::kubernetes(&format!(
        "{config}\nplatform: {{aws: {{region: us-east-1}}}}"
    ));
    minified.write(SECRETS, plain.read(SECRETS));
    minified.ok("create user-data");
    let runner = |dir: &Dir| dir.shipped("hosts/cp-1.yaml")["/etc/installer/run-steps.sh"].len();
    assert!(runner(&minified) < runner(&plain));
    assert_eq!(records(&minified), records(&plain));
}

#[test]
fn edits_in_the_kubeadm_folder_reach_their_parts() {
    let dir = created(HOSTS);
    let edit = |path: &str, old: &str, new: &str| effect(&dir, || dir.replace(path, old, new));
    let add = |path: &str, text: &str| effect(&dir, || dir.write(path, text));
    let (init, join) = ("kubeadm/init.yaml", "kubeadm/join-worker.yaml");
    let label = "kubeletExtraArgs: [{name: node-labels, value: a=b}]\n  criSocket:";
    assert_eq!(edit(join, "criSocket:", label), ["", "", "", "labels"]);
    assert_eq!(edit(init, "criSocket:", label), ["labels", "", "", ""]);
    let flag = "a=b}, {name: v, value: '2'}";
    assert_eq!(edit(join, "a=b}", flag), ["", "", "", "kubelet"]);
    let port = edit(
        "kubeadm/join-master.yaml",
        "bindPort: 6443",
        "bindPort: 6444",
    );
    assert_eq!(port, ["", "controlPlaneAddress", "controlPlaneAddress", ""]);
    let registry = "imageRepository: images.example.com\nclusterName:";
    assert_eq!(edit(init, "clusterName:", registry), ["runtime"; 4]);

    let patch = "kubeadm/patches/kubeletconfiguration.yaml";
    assert_eq!(add(patch, "maxPods: 60\n"), ["kubelet"; 4]);
    assert_eq!(add(patch, "maxPods: 60\r\n"), [""; 4]);
    let pods = add("kubeadm/patches/etcd.yaml", "metadata: {labels: {a: b}}");
    assert_eq!(pods, ["controlPlane", "controlPlane", "controlPlane", ""]);
}

#[test]
fn the_cloud_providers_config_belongs_to_the_control_plane() {
    let dir = created(&format!(
        "{HOSTS}\nplatform: {{gcp: {{projectID: first-one, region: us-east1}}}}"
    ));
    let changes = effect(&dir, || dir.replace(CONFIG, "first-one", "other-one"));
    assert_eq!(
        changes,
        ["controlPlane", "controlPlane", "controlPlane", ""]
    );
}

#[test]
fn the_line_ends_of_the_users_user_data_do_not_count() {
    for (os, text) in [
        ("debian", "#cloud-config\npackages: [a]\n"),
        ("flatcar", "{\"ignition\":\n{\"version\": \"3.3.0\"}}\n"),
    ] {
        let node = format!("{{os: {os}, userData: '{{file://own}}'}}");
        let dir = Dir::kubernetes(&HOSTS.replace("{os: debian}", &node));
        dir.write("own", text);
        dir.ok("create user-data");
        let on_windows = || dir.write("own", format!("\u{feff}{}", text.replace('\n', "\r\n")));
        assert_eq!(effect(&dir, on_windows), [""; 4]);
    }
}

/// If this test fails, every host of every cluster would read "replace this host" after an upgrade
/// of this program. Change the code, and not the texts here.
#[test]
fn the_fixed_parts_are_hashed_from_these_texts() {
    let dir = created(&format!(
        r##"
sshKey: {SSH_KEY}
kubernetes: {{vip: 198.51.100.5, endpoint: "198.51.100.5:7443"}}
controlPlane:
  node:
    os: debian
    preinstalled: true
    managementUser: ops
    kernelArguments: [quiet]
    preBootstrapCommands: [first]
    postBootstrapCommands: [last]
    userData: "#cloud-config\n"
    network: {{ethernets: {{eth1: {{dhcp4: true, dhcp6: false, mtu: 9000}}}}}}
  hosts:
  - {{name: cp-0, interface: eth0, addresses: [198.51.100.10/24], gateway: 198.51.100.1, nameservers: [198.51.100.2]}}
compute:
- name: worker
  node: {{os: flatcar}}
  hosts: [{{name: w-0, mac: "52:54:00:00:00:01", addresses: [198.51.100.20/24]}}]"##
    ));
    let identity = &dir.json(SECRETS)["identity"];
    let public = |name: &str| {
        let pem = identity[name]["public"].as_str().unwrap();
        pem.split_whitespace().collect::<String>()
    };
    let [ca, front, etcd, sa] =
        ["ca.key", "front-proxy-ca.key", "etcd-ca.key", "sa.key"].map(public);
    let login = pki::Key::from_pem(dir.read("auth/ops.key").as_bytes()).unwrap();
    let login: String = login.public_pem().split_whitespace().collect();
    let encryption = &identity["encryption-key"];
    let of_control_plane = [
        r#"["os",{"os":"debian","preinstalled":true}]"#.into(),
        r#"["network",{"addresses":["198.51.100.10/24"],"gateway":"198.51.100.1","interface":"eth0","links":{"ethernets":{"eth1":{"dhcp4":true,"mtu":9000}}},"nameservers":["198.51.100.2"]}]"#.into(),
        format!(r#"["accounts",{{"managementKey":"{login}","managementUser":"ops","sshKeys":["{SSH_KEY}"]}}]"#),
        r#"["userData",{"sha256":"88c95955b024402aa9572b663f7eeb134f01343bb92af27b50e97e72b22c565f"}]"#.into(),
        r#"["commands",{"post":["last"],"pre":["first"]}]"#.into(),
        r#"["kernelArguments",{"add":["quiet"]}]"#.into(),
        format!(r#"["keys",{{"authorities":["{ca}","{front}","{etcd}"],"encryption":{encryption},"serviceAccount":"{sa}"}}]"#),
        r#"["controlPlaneAddress",{"endpoint":"198.51.100.5:7443","port":7443,"vip":"198.51.100.5"}]"#.into(),
    ];
    let of_worker = [
        r#"["network",{"addresses":["198.51.100.20/24"],"mac":"52:54:00:00:00:01"}]"#.into(),
        r#"["os",{"os":"flatcar"}]"#.into(),
        format!(r#"["accounts",{{"sshKeys":["{SSH_KEY}"]}}]"#),
        format!(r#"["keys",{{"authorities":["{ca}"]}}]"#),
        r#"["controlPlaneAddress",{"endpoint":"198.51.100.5:7443"}]"#.into(),
    ];

    let key = serde_json::from_value(identity["sa.key"].clone()).unwrap();
    let key = pki::HashKey::derive(&key, "installer node record").unwrap();
    let records = records(&dir);
    for (record, texts) in [
        (&records[0], &of_control_plane[..]),
        (&records[1], &of_worker),
    ] {
        let mut expected = json!({});
        for text in texts {
            let part = &text.parse::<Value>().unwrap()[0];
            expected[part.as_str().unwrap()] = key.hash_hex(text.as_bytes())[..12].into();
        }
        let mut parts = record.parts.clone();
        parts.retain(|part, _| part.is_fixed());
        assert_eq!(json!(parts), expected);
    }
}

#[test]
fn another_cluster_has_other_hashes_for_the_same_settings() {
    let [one, other] = [HOSTS; 2].map(|config| records(&created(config)).remove(3));
    for (part, hash) in one.parts {
        assert_ne!(other.parts[&part], hash);
    }
}

#[test]
fn nodes_that_only_join_record_nothing() {
    let own = created(HOSTS);
    let dir = Dir::empty();
    dir.write("ca.crt", desired(&own).ca);
    dir.write(
        CONFIG,
        "{apiVersion: v1, distribution: kubernetes, metadata: {name: more}, kubernetes: {version: 1.34.3},
          existingCluster: {endpoint: '198.51.100.5:6443', certificateAuthority: '{file://ca.crt}'},
          compute: [{name: worker, node: {bootstrapToken: abcdef.0123456789abcdef}}]}",
    );
    dir.ok("create user-data");
    let files = dir.shipped("user-data/worker.ign");
    assert!(!files.keys().any(|path| path.contains("record")));
    assert_refused(&dir, "existingCluster");
}

#[track_caller]
fn assert_refused(dir: &Dir, cause: &str) {
    let error = try_desired(dir).err().expect("an error");
    let message = format!("{error} {error:?}");
    assert!(message.contains(cause), "{message}");
}

#[test]
fn a_directory_that_cannot_say_what_the_cluster_should_have_is_refused() {
    assert_refused(&Dir::example("openshift"), "only on a kubeadm cluster");
    let dir = Dir::kubernetes(HOSTS);
    dir.ok("create manifests");
    assert_refused(&dir, "create user-data");
    dir.ok("create user-data");

    dir.write("manifests/a.yaml", config_map("Not A Name"));
    assert_refused(&dir, "manifests/a.yaml");
    dir.shell("rm manifests/a.yaml");
    dir.write("kubeadm/patches/kubeletconfiguration.yaml", "maxPods: many");
    assert_refused(&dir, "maxPods");
    dir.shell("rm -r kubeadm/patches");
    desired(&dir);
    dir.shell("rm state/secrets.json");
    assert_refused(&dir, "secrets.json");
}

#[test]
fn the_desired_cluster_has_the_users_edits_and_names_stale_files() {
    let own =
        "{name: w-0, node: {managementUser: ops, kubeletExtraArgs: {hostname-override: Other}},";
    let dir = created(&HOSTS.replace("{name: w-0,", own));
    assert_eq!(desired(&dir).stale_files, [""; 0]);
    dir.write(
        "manifests/a.yaml",
        [config_map("b"), config_map("a")].join("---\n"),
    );
    let skip = "kind: InitConfiguration\nskipPhases: [addon/kube-proxy]";
    dir.replace("kubeadm/init.yaml", "kind: InitConfiguration", skip);
    dir.append("hosts/cp-2.yaml", "packages: [vim]\n");

    let before = dir.files();
    let cluster = desired(&dir);
    assert!(dir.files() == before);
    assert_eq!(
        cluster.stale_files,
        ["hosts/cp-0.yaml", "user-data/init.yaml"]
    );
    let objects = cluster
        .objects
        .iter()
        .map(|object| (&object.file, &object.value["metadata"]["name"]));
    assert_eq!(
        json!(Vec::from_iter(objects)),
        json!([["manifests/a.yaml", "b"], ["manifests/a.yaml", "a"]])
    );
    assert_eq!(cluster.cluster_config["proxy"]["disabled"], true);
    assert!(cluster.cluster_config["dns"].is_null());
    let authorities = Vec::from_iter(cluster.authorities.iter().map(|(name, _)| name));
    assert_eq!(authorities, ["ca", "front-proxy-ca", "etcd-ca"]);

    let hosts = cluster.hosts.iter().map(|host| {
        (
            &host.node_name,
            host.is_control_plane,
            host.address,
            &host.edited_file,
        )
    });
    assert_eq!(
        json!(Vec::from_iter(hosts)),
        json!([
            ["cp-0", true, "198.51.100.10", null],
            ["cp-1", true, "198.51.100.11", null],
            ["cp-2", true, "198.51.100.12", "hosts/cp-2.yaml"],
            ["other", false, "198.51.100.20", null],
        ])
    );
    let login = cluster.hosts[3].login.as_ref().unwrap();
    assert_eq!(
        (login.user.as_str(), &login.key),
        ("ops", &dir.path("auth/ops.key"))
    );
}
