//! The rules of kubeadm, the kubelet and the control-plane programs.

use super::{Fault, parse};
use crate::support::*;
use serde_json::{Value, json};

const INIT: &str = "kubeadm/init.yaml";
const JOIN: &str = "kubeadm/join-worker.yaml";
const CLUSTER: &str = "ClusterConfiguration";
const KUBELET_PATCH: &str = "kubeadm/patches/kubeletconfiguration.yaml";

fn cluster() -> Dir {
    Dir::kubernetes("kubernetes: {version: 1.34.3}\ncompute: [{name: worker, replicas: 2}]")
}

fn fault(name: &'static str, problem: &'static str) -> Fault {
    Fault {
        dir: cluster,
        name,
        problem,
    }
}

/// Returns the config's patch that makes the change of one line of `kubeadm-cases.txt`.
fn patch_for(subject: &str, change: &str) -> Value {
    let flags = || {
        let pairs = change
            .split(' ')
            .filter_map(|flag| flag[2..].split_once('='));
        Value::from_iter(pairs.map(|(name, value)| json!({"name": name, "value": value})))
    };
    let (target, kind, merge) = match subject {
        "cluster" => (INIT, CLUSTER, parse(change)),
        "init" => (INIT, "InitConfiguration", parse(change)),
        "kubelet" => (INIT, "KubeletConfiguration", parse(change)),
        "join" => (JOIN, "JoinConfiguration", parse(change)),
        "kubelet flags" => {
            let merge = json!({"nodeRegistration": {"kubeletExtraArgs": flags()}});
            (JOIN, "JoinConfiguration", merge)
        }
        "etcd" => (
            INIT,
            CLUSTER,
            json!({"etcd": {"local": {"extraArgs": flags()}}}),
        ),
        "kube-apiserver" => (INIT, CLUSTER, json!({"apiServer": {"extraArgs": flags()}})),
        "kube-scheduler" => (INIT, CLUSTER, json!({"scheduler": {"extraArgs": flags()}})),
        _ => (
            INIT,
            CLUSTER,
            json!({"controllerManager": {"extraArgs": flags()}}),
        ),
    };
    json!({"target": target, "kind": kind, "merge": merge})
}

#[test]
fn each_recorded_case_gets_its_verdict() {
    let cases = include_str!("../../../../../testdata/kubeadm-cases.txt").lines();
    let mut wrong = Vec::new();
    for case in cases.filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let [subject, verdict, change] = Vec::from_iter(case.split(" | "))[..] else {
            panic!("{case}");
        };
        let dir = cluster();
        if subject == "proxy" {
            dir.ok("create manifests");
            let mut proxy = parse(change);
            proxy["apiVersion"] = "kubeproxy.config.k8s.io/v1alpha1".into();
            proxy["kind"] = "KubeProxyConfiguration".into();
            dir.append(INIT, &format!("---\n{proxy}\n"));
        } else {
            dir.append(
                CONFIG,
                &format!("patches: [{}]\n", patch_for(subject, change)),
            );
        }
        let output = dir.command("create manifests").output().unwrap();
        let messages = String::from_utf8_lossy(&output.stderr);
        let is_right = match verdict {
            "ok" => output.status.success() && !messages.contains("kubeadm/init.yaml:"),
            words => {
                output.status.code() == Some(3) && messages.contains(words.trim_start_matches('*'))
            }
        };
        if !is_right {
            wrong.push(format!("{case}\n{messages}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_bad_value_of_the_kubelet_is_found_however_it_comes() {
    fault("invalid-kubeadm-config", "an eviction signal")
        .by_patch_and_edit(INIT, "KubeletConfiguration", "evictionHard: {memory: 1Gi}")
        .by_added_file(KUBELET_PATCH, "evictionHard: {memory: 1Gi}");
    fault("invalid-kubeadm-config", "must be less than")
        .by_patch_and_edit(
            INIT,
            "KubeletConfiguration",
            "imageGCHighThresholdPercent: 70",
        )
        .by_added_file(KUBELET_PATCH, "imageGCHighThresholdPercent: 70")
        .by_added_file(
            "kubeadm/patches/kubeletconfiguration+json.yaml",
            "[{op: add, path: /imageGCHighThresholdPercent, value: 70}]",
        );
    fault("kubeadm-ignores", "unknown field maxPod")
        .by_patch_and_edit(INIT, "KubeletConfiguration", "maxPod: 9")
        .by_added_file(KUBELET_PATCH, "maxPod: 9");
}

#[test]
fn an_unknown_flag_is_found_however_it_comes() {
    let flags = "{kubeletExtraArgs: {network-plugin: cni}}";
    fault("invalid-flag", "--network-plugin is not a flag of kubelet")
        .by_patch_and_edit(
            JOIN,
            "JoinConfiguration",
            "nodeRegistration: {kubeletExtraArgs: [{name: network-plugin, value: cni}]}",
        )
        .by_config(
            &format!("compute: [{{name: worker, node: {flags}}}]"),
            "compute[0].node.kubeletExtraArgs.network-plugin",
        )
        .by_config(
            &format!("compute: [{{name: worker, hosts: [{{name: a, node: {flags}}}]}}]"),
            "compute[0].hosts[0].node.kubeletExtraArgs.network-plugin",
        );
    fault("invalid-flag", "--port is not a flag of kube-scheduler")
        .by_patch_and_edit(
            INIT,
            CLUSTER,
            "scheduler: {extraArgs: [{name: port, value: '0'}]}",
        )
        .by_added_file(
            "kubeadm/patches/kube-scheduler+json.yaml",
            "[{op: add, path: /spec/containers/0/command/-, value: --port=0}]",
        );
}

#[test]
fn the_kubelets_flags_are_checked_on_eks_and_aks() {
    for example in ["eks", "aks"] {
        for (flags, status, words) in [
            ("{v: '2', system-reserved: cpu=1}", 0, ""),
            ("{container-runtime: remote}", 3, "not a flag of kubelet"),
            ("{eviction-soft: memory.available<1Gi}", 3, "GracePeriod"),
        ] {
            let dir = Dir::example(example);
            let mut config = parse(&dir.read(CONFIG));
            config["compute"][0]["node"]["kubeletExtraArgs"] = parse(flags);
            dir.write(CONFIG, yaml::to_string(&config).unwrap());
            dir.refuses(status, "validate", &[words]);
        }
    }
}

#[test]
fn a_name_is_judged_by_the_version_and_only_warned_of_in_a_newer_one() {
    for (version, flag, status, words) in [
        ("1.34.3", "pod-infra-container-image: a", 0, ""),
        ("1.35.2", "pod-infra-container-image: a", 3, "removed in"),
        ("1.40.0", "pod-infra-container-image: a", 3, "removed in"),
        ("1.40.0", "unheard-of: a", 0, "warning[invalid-flag]"),
    ] {
        let dir = Dir::kubernetes(&format!(
            "kubernetes: {{version: {version}}}\n\
             compute: [{{name: worker, node: {{kubeletExtraArgs: {{{flag}}}}}}}]"
        ));
        dir.refuses(status, "validate", &[words]);
    }
    let dir = Dir::kubernetes("kubernetes: {version: 1.40.0}");
    dir.write(KUBELET_PATCH, "unheardOf: 1");
    dir.refuses(0, "validate", &["warning[kubeadm-ignores]"]);
}

#[test]
fn a_patch_file_must_be_one_that_kubeadm_can_apply() {
    let invalid = "invalid-kubeadm-config";
    for (file, text, name, problem) in [
        (
            "apiserver.yaml",
            "{}",
            "kubeadm-ignores",
            "does not start with one of",
        ),
        (
            "etcd.yml",
            "{}",
            "kubeadm-ignores",
            "does not end in .yaml or .json",
        ),
        (
            "kubeproxydaemonset.yaml",
            "{}",
            "kubeadm-ignores",
            "before 1.37",
        ),
        (
            "etcd.yaml",
            "containers: []",
            "kubeadm-ignores",
            "unknown field",
        ),
        (
            "etcd.yaml",
            "spec: {containers: [{image: a}]}",
            invalid,
            "has no name",
        ),
        (
            "etcd.yaml",
            "spec: {containers: [{name: a}]}",
            invalid,
            "no image",
        ),
        (
            "etcd+merge.yaml",
            "spec: {containers: [{name: etcd}]}",
            invalid,
            "replaces whole lists",
        ),
        (
            "etcd.yaml",
            "spec: {containers: [{name: etcd, command: [--a=b]}]}",
            invalid,
            "whole command",
        ),
        (
            "etcd+json.yaml",
            "[{op: append, path: /spec}]",
            invalid,
            "not a valid JSON patch operation",
        ),
        (
            "etcd+json.yaml",
            "[{op: remove, path: /spec/containers/etcd}]",
            invalid,
            "does not refer to a field",
        ),
    ] {
        fault(name, problem).by_added_file(&format!("kubeadm/patches/{file}"), text);
    }
    let dir = cluster();
    dir.write("kubeadm/patches/README.md", "notes");
    dir.write(
        "kubeadm/patches/kube-apiserver0+strategic.yaml",
        "spec: {containers: [{name: kube-apiserver, resources: {requests: {cpu: 1, memory: 1Gi}}, \
         volumeMounts: [{name: a, mountPath: /etc/a}]}], volumes: [{name: a, hostPath: {path: /a}}]}",
    );
    let patch = patch_for("kube-apiserver", "--audit-policy-file=/etc/a/policy.yaml");
    dir.append(CONFIG, &format!("patches: [{patch}]\n"));
    dir.ok("create user-data");
}

#[test]
fn a_change_that_other_files_do_not_follow_is_refused_unless_it_is_allowed() {
    let change = "controlPlaneEndpoint: 'alias.test:6443'";
    fault(
        "kubeadm-drift",
        "differs from the value in install-config.yaml",
    )
    .by_patch_and_edit(INIT, CLUSTER, change);
    let dir = cluster();
    dir.append(
        CONFIG,
        &format!("patches: [{}]\n", patch_for("cluster", change)),
    );
    dir.ok("create user-data --allow kubeadm-drift");
}

#[test]
fn a_file_is_mounted_only_if_every_machine_of_the_control_plane_has_it() {
    let patch = patch_for("kube-scheduler", "--config=/etc/a.yaml");
    let node = "node: {files: [{path: /etc/a.yaml, content: a}]}";
    let with_hosts = |replicas: u32, hosts: String| {
        Dir::kubernetes(&format!(
            "patches: [{patch}]\ncontrolPlane: {{replicas: {replicas}, hosts: [{hosts}]}}"
        ))
    };
    let dir = with_hosts(1, format!("{{name: a, {node}}}"));
    dir.ok("create user-data");
    let config = &dir.shipped("hosts/a.ign")["/etc/installer/kubeadm.yaml"];
    assert!(config.contains("mountPath: /etc/a.yaml"), "{config}");
    with_hosts(3, format!("{{name: a, {node}}}, {{name: b}}, {{name: c}}")).refuses(
        3,
        "validate",
        &["not mounted in the scheduler pod"],
    );
}

#[test]
fn a_shipped_file_must_be_what_its_flag_expects() {
    let key = "{aescbc: {keys: [{name: a, secret: c2hvcnQ=}]}}";
    for (program, flag, content, words) in [
        (
            "kube-apiserver",
            "audit-policy-file",
            "{apiVersion: audit.k8s.io/v1, kind: Policy, rules: [{level: None}]}",
            "",
        ),
        (
            "kube-apiserver",
            "audit-policy-file",
            "{apiVersion: audit.k8s.io/v1beta1, kind: Policy}",
            "does not support",
        ),
        (
            "kube-apiserver",
            "audit-policy-file",
            "{apiVersion: audit.k8s.io/v1, kind: Policy}",
            "has no rules",
        ),
        (
            "kube-apiserver",
            "encryption-provider-config",
            &format!(
                "{{apiVersion: apiserver.config.k8s.io/v1, kind: EncryptionConfiguration, resources: [{{providers: [{key}]}}]}}"
            ),
            "wrong length",
        ),
        (
            "kube-apiserver",
            "encryption-provider-config",
            "{apiVersion: apiserver.config.k8s.io/v1, kind: EncryptionConfiguration, resources: [{providers: [{aescbc: {keys: [{name: a, secret: $KEY}]}}]}]}",
            "not base64",
        ),
        (
            "kube-apiserver",
            "admission-control-config-file",
            "{apiVersion: pod-security.admission.config.k8s.io/v1, kind: PodSecurityConfiguration}",
            "set `kind: AdmissionConfiguration`",
        ),
        (
            "kube-apiserver",
            "admission-control-config-file",
            "{imagePolicy: {defaultAllow: true}}",
            "",
        ),
        (
            "kube-scheduler",
            "config",
            "{apiVersion: kubescheduler.config.k8s.io/v1, kind: KubeSchedulerConfiguration}",
            "sets no kubeconfig",
        ),
    ] {
        let patch = patch_for(program, &format!("--{flag}=/etc/a.yaml"));
        let file = json!({"path": "/etc/a.yaml", "content": content});
        let dir = Dir::kubernetes(&format!(
            "patches: [{patch}]\ncontrolPlane: {{node: {{files: [{file}]}}}}"
        ));
        dir.refuses(if words.is_empty() { 0 } else { 3 }, "validate", &[words]);
    }
}

#[test]
fn a_file_or_a_command_that_is_in_kubeadms_way_is_refused() {
    let worker = |node: &str| format!("compute: [{{name: worker, node: {{{node}}}}}]");
    fault("invalid-kubeadm-config", "must not exist").by_config(
        &worker("files: [{path: /etc/kubernetes/pki/ca.crt}]"),
        "compute[0].node.files[0]",
    );
    fault("kubeadm-ignores", "kubeadm overwrites").by_config(
        &worker("files: [{path: /var/lib/kubelet/config.yaml}]"),
        "compute[0].node.files[0]",
    );
    let swap = worker("preBootstrapCommands: [swapon /swapfile]");
    fault("invalid-kubeadm-config", "turns swap on")
        .by_config(&swap, "compute[0].node.preBootstrapCommands[0]");
    let dir = Dir::kubernetes(&swap);
    dir.write(KUBELET_PATCH, "failSwapOn: false");
    dir.ok("validate");
}

#[test]
fn a_hosts_own_node_ip_wins_over_its_first_address() {
    let dir = Dir::kubernetes(
        "compute: [{name: worker, hosts: [{name: a, interface: eth0, addresses: [198.51.100.7/24], \
         node: {kubeletExtraArgs: {node-ip: 203.0.113.7}}}]}]",
    );
    dir.ok("create user-data");
    let config = &dir.shipped("hosts/a.ign")["/etc/installer/kubeadm.yaml"];
    assert!(config.contains("203.0.113.7") && !config.contains("198.51.100.7"));
}

#[test]
fn a_small_pod_network_gets_the_flag_that_kubeadm_reads() {
    let dir =
        Dir::kubernetes("networking: {clusterNetwork: [{cidr: 10.244.0.0/25, hostPrefix: 27}]}");
    dir.ok("create manifests");
    assert!(dir.read(INIT).contains("node-cidr-mask-size-ipv4"));
}

#[test]
fn a_value_of_the_wrong_type_is_refused_before_user_data_is_made_from_it() {
    for change in [
        "nodeRegistration: a",
        "discovery: [a]",
        "patches: 1",
        "controlPlane: a",
    ] {
        let dir = Dir::kubernetes(
            "compute: [{name: worker, hosts: [{name: a, interface: eth0, addresses: [198.51.100.7/24], \
             node: {labels: {a: b}}}]}]",
        );
        dir.write(KUBELET_PATCH, "maxPods: 9");
        dir.append(
            CONFIG,
            &format!("patches: [{}]\n", patch_for("join", change)),
        );
        dir.refuses(3, "create user-data", &["must be a mapping"]);
    }
}
