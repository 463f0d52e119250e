//! Tests of the check stage, which looks at manifests and kubeadm's files after patches and edits.

use crate::support::*;
use serde_json::{Value, json};

/// The generated MachineConfig that the tests patch and edit. An `sshKey` in the config makes it.
const SSH_MACHINE_CONFIG: &str = "openshift/99_openshift-machineconfig_99-worker-ssh.yaml";

/// A way in which a user's object gets into the directory.
#[derive(Clone, Copy, Debug)]
enum Origin {
    /// A patch in the config changes a generated manifest.
    Patch,
    /// The user edits a generated manifest.
    HandEdit,
    /// The user adds a file to `manifests/`.
    AddedFile,
    /// The user adds a file with a `List`, of which the object is the second item.
    ListItem,
    /// The config names a folder in `extraManifests`.
    ExtraManifests,
}

/// What a check is expected to find.
#[derive(Clone, Copy, Debug)]
enum Subject {
    /// A MachineConfig with a file at a relative path, which Ignition refuses.
    MachineConfig,
    /// A Calico IPPool outside the pod network.
    CniPool,
}

impl Subject {
    /// Returns a directory of the distribution whose check concerns the subject.
    fn dir(self) -> Dir {
        match self {
            Self::MachineConfig => {
                let dir = Dir::openshift("openshift");
                dir.append(CONFIG, &format!("sshKey: {SSH_KEY}\n"));
                dir
            }
            Self::CniPool => Dir::kubernetes(
                "networking: {clusterNetwork: [{cidr: 10.32.0.0/16}]}\nallow: [invalid-object]",
            ),
        }
    }

    /// Returns the object, either correct or with the mistake.
    fn object(self, is_correct: bool) -> Value {
        match self {
            Self::MachineConfig => {
                let path = if is_correct {
                    "/etc/banner"
                } else {
                    "etc/banner"
                };
                json!({
                    "apiVersion": "machineconfiguration.openshift.io/v1",
                    "kind": "MachineConfig",
                    "metadata": {"name": "50-banner", "labels": {"machineconfiguration.openshift.io/role": "worker"}},
                    "spec": {"config": {"ignition": {"version": "3.2.0"}, "storage": {"files": [{"path": path, "contents": {"source": "data:,"}}]}}},
                })
            }
            Self::CniPool => json!({
                "apiVersion": "crd.projectcalico.org/v1",
                "kind": "IPPool",
                "metadata": {"name": "pods"},
                "spec": {"cidr": if is_correct { "10.32.0.0/20" } else { "172.29.0.0/20" }},
            }),
        }
    }

    /// Returns words from the check's message.
    fn problem(self) -> &'static str {
        match self {
            Self::MachineConfig => "must be an absolute path",
            Self::CniPool => "is outside networking.clusterNetwork",
        }
    }
}

impl Origin {
    /// Puts an object into a directory. A patch or an edit gives its `spec` to a generated
    /// MachineConfig.
    fn deliver(self, dir: &Dir, object: &Value) {
        let as_yaml = |value: &Value| yaml::to_string(value).unwrap();
        match self {
            Self::Patch => {
                let patch =
                    json!({"target": SSH_MACHINE_CONFIG, "merge": {"spec": object["spec"]}});
                dir.append(CONFIG, &format!("patches: [{patch}]\n"));
            }
            Self::HandEdit => {
                dir.ok("create manifests");
                let mut edited = dir.json(SSH_MACHINE_CONFIG);
                edited["spec"] = object["spec"].clone();
                dir.write(SSH_MACHINE_CONFIG, as_yaml(&edited));
            }
            Self::AddedFile => dir.write("manifests/added.yaml", as_yaml(object)),
            Self::ListItem => {
                let other = yaml::documents(&config_map("other")).unwrap().remove(0);
                let list = json!({"apiVersion": "v1", "kind": "List", "items": [other, object]});
                dir.write("manifests/list.yaml", as_yaml(&list));
            }
            Self::ExtraManifests => {
                dir.append(CONFIG, "extraManifests: [addons]\n");
                dir.write("addons/extra.yaml", as_yaml(object));
            }
        }
    }
}

/// Runs `validate`, and returns its warnings and errors in the order in which it reports them.
fn diagnostics(dir: &Dir) -> Vec<Value> {
    let output = dir.command("validate --output json").output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    report["faults"].as_array().unwrap().clone()
}

#[test]
fn a_check_sees_an_object_wherever_it_comes_from() {
    use {Origin::*, Subject::*};
    for (subject, origin, severity, file) in [
        (MachineConfig, Patch, "error", CONFIG),
        (MachineConfig, HandEdit, "error", SSH_MACHINE_CONFIG),
        (MachineConfig, AddedFile, "error", "manifests/added.yaml"),
        (MachineConfig, ListItem, "error", "manifests/list.yaml"),
        (
            MachineConfig,
            ExtraManifests,
            "error",
            "./addons/extra.yaml",
        ),
        (CniPool, AddedFile, "error", "manifests/added.yaml"),
        (CniPool, ExtraManifests, "error", "./addons/extra.yaml"),
    ] {
        let findings = |is_correct| {
            let dir = subject.dir();
            origin.deliver(&dir, &subject.object(is_correct));
            let is_relevant = |found: &Value| {
                found["severity"] == "error"
                    || found["problem"]
                        .as_str()
                        .unwrap()
                        .contains(subject.problem())
            };
            Vec::from_iter(diagnostics(&dir).into_iter().filter(is_relevant))
        };
        let found = findings(false);
        let case = format!("{subject:?} by {origin:?}: {found:#?}");
        assert_eq!(found.len(), 1, "{case}");
        assert!(
            found[0]["problem"]
                .as_str()
                .unwrap()
                .contains(subject.problem()),
            "{case}"
        );
        assert_eq!(
            [&found[0]["severity"], &found[0]["file"]],
            [severity, file],
            "{case}"
        );
        assert_eq!(
            findings(true),
            [Value::Null; 0],
            "{subject:?} by {origin:?}"
        );
    }
}

#[test]
fn the_findings_about_kubeadm_come_in_a_fixed_order() {
    let dir = Subject::CniPool.dir();
    dir.ok("create manifests");
    Origin::AddedFile.deliver(&dir, &Subject::CniPool.object(false));
    dir.write("kubeadm/patches/notes.yaml", "");
    dir.append("kubeadm/join-worker.yaml", "colour: red\n");
    let flag = "scheduler: {extraArgs: [{name: config, value: /etc/a.yaml}]}";
    let fields = format!("{flag}\ncertificatesDir: /pki\ncolour: red\nclusterName:");
    dir.replace("kubeadm/init.yaml", "clusterName:", &fields);
    dir.write("kubeadm/notes.txt", "");
    let mut found = Vec::new();
    for warning in diagnostics(&dir) {
        if let Some(file) = warning["file"].as_str().filter(|file| file.contains('/')) {
            found.push(format!("{} {file}", warning["name"].as_str().unwrap()));
        }
    }
    assert_eq!(
        found,
        [
            "skipped-file kubeadm/notes.txt",
            "kubeadm-ignores kubeadm/init.yaml",
            "kubeadm-ignores kubeadm/join-worker.yaml",
            "kubeadm-ignores kubeadm/patches/notes.yaml",
            "kubeadm-drift kubeadm/init.yaml",
            "unmounted-file kubeadm/init.yaml",
            "cni-pool-outside manifests/added.yaml",
        ]
    );
}

#[test]
fn edits_in_kubeadm_are_checked_against_its_fields_and_the_config() {
    const INIT: &str = "kubeadm/init.yaml";
    const CLUSTER: &str = "kind: ClusterConfiguration\n";
    let dir = Dir::kubernetes("kubernetes: {version: 1.35.2}");
    dir.ok("create user-data");
    let generated = dir.read(INIT);
    let audit = "scheduler: {extraArgs: [{name: config, value: /etc/a.yaml}]}";
    for (added, status, message) in [
        ("imageRepositry: a", 3, "did you mean imageRepository?"),
        ("dns: {disabled: 'yes'}", 3, "must be true or false"),
        ("etcd: {local: {extraArgs: {a: b}}}", 3, "must be a list"),
        ("certificatesDir: /pki", 3, "kubeadm-drift"),
        (audit, 3, "unmounted-file"),
    ] {
        dir.write(
            INIT,
            generated.replace(CLUSTER, &format!("{CLUSTER}{added}\n")),
        );
        dir.refuses(status, "validate", &[message, "kubeadm/init.yaml:"]);
    }
    for (old, new) in [
        ("v1.35.2", "v1.36.0"),
        ("10.244.", "10.245."),
        (":6443", ":443"),
    ] {
        dir.write(INIT, generated.replace(old, new));
        dir.refuses(3, "validate", &["kubeadm-drift"]);
    }
}

#[test]
fn a_check_sees_a_kind_that_is_spelled_with_an_escape() {
    let dir = Dir::openshift("openshift");
    let role = "{machineconfiguration.openshift.io/role: worker}";
    dir.write(
        "openshift/escaped.yaml",
        format!(
            "apiVersion: machineconfiguration.openshift.io/v1\nkind: \"Machine\\x43onfig\"\n\
             metadata: {{name: a, labels: {role}}}\nspec: {{config: {{ignition: {{version: 9.9.9}}}}}}\n"
        ),
    );
    dir.refuses(3, "create manifests", &["ignition.version"]);
}
