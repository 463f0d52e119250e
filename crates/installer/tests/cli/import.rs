//! Tests of `import`, which takes over a directory of openshift-install's, and of the state summary
//! that scripts read. The imported state file is built from this program's output.

use crate::support::*;
use base64::prelude::*;
use serde_json::{Value, json};
use std::fs;

const STATE: &str = ".openshift_install_state.json";

/// Returns a file as openshift-install's state records it.
fn file(path: &str, content: impl AsRef<[u8]>) -> Value {
    json!({"Filename": path, "Data": BASE64_STANDARD.encode(content)})
}

/// Returns a directory as openshift-install leaves it after `create TARGET`, and the identity in
/// it. One manifest in it is edited, one added and one deleted.
pub(crate) fn upstream_directory(target: &str) -> (Dir, Value) {
    let source = Dir::openshift("openshift");
    source.ok("create manifests");
    let (mut manifests, upstream) = (source.outputs(), Dir::empty());
    let generated: Value = manifests
        .iter()
        .map(|(path, bytes)| file(path, bytes))
        .collect();
    source.replace(
        SCHEDULER,
        "mastersSchedulable: false",
        "mastersSchedulable: true",
    );
    source.write("manifests/mine.yaml", config_map("mine"));
    fs::remove_file(source.path("openshift/99_kubeadmin-password-secret.yaml")).unwrap();
    source.ok(&format!("create {target}"));

    let identity = source.json(SECRETS)["identity"].take();
    let encoded = |text: &Value| BASE64_STANDARD.encode(text.as_str().unwrap());
    let password = &identity["kubeadmin-password"];
    let mut state = json!({
        "*installconfig.ClusterID": {"UUID": identity["cluster-id"], "InfraID": identity["infra-id"]},
        "*installconfig.InstallConfig": {"config": source.json(CONFIG)},
        "*password.KubeadminPassword": {"Password": password["password"], "PasswordHash": encoded(&password["hash"])},
        "*manifests.Manifests": {"FileList": generated},
        "*tls.ServiceAccountKeyPair": {"Pvt": encoded(&identity["service-account.key"]["private"])},
        "*tls.BootstrapSSHKeyPair": {"Priv": encoded(&identity["root-ca.key"]["private"])},
    });
    for stem in identity
        .as_object()
        .unwrap()
        .keys()
        .filter_map(|name| name.strip_suffix(".crt"))
    {
        let name = match stem {
            "admin-kubeconfig-signer" if target != "manifests" => "AdminKubeConfigSignerCertKey",
            other => other,
        };
        state[format!("*tls.{name}")] = json!({
            "KeyRaw": encoded(&identity[format!("{stem}.key")]["private"]),
            "CertRaw": encoded(&identity[format!("{stem}.crt")]),
            "FileList": [file(&format!("tls/{stem}.key"), "")],
        });
    }
    manifests.insert("manifests/mine.yaml".into(), Vec::new());
    for (path, bytes) in source.outputs() {
        if manifests.contains_key(&path) == (target == "manifests") {
            upstream.write(&path, bytes);
        }
    }
    upstream.write(STATE, state.to_string());
    (upstream, identity)
}

#[test]
fn import_takes_a_config_whose_error_is_allowed() {
    let (dir, _) = upstream_directory("manifests");
    let mut state = dir.json(STATE);
    state["*installconfig.InstallConfig"]["config"]["controlPlane"]["node"] = json!({"colour": 1});
    dir.write(STATE, state.to_string());
    dir.refuses(3, "import", &["unknown-key"]);
    dir.ok("import --allow unknown-key");
}

#[test]
fn import_keeps_the_identity_and_the_edits() {
    for target in ["manifests", "ignition-configs"] {
        let (dir, identity) = upstream_directory(target);
        let state = dir.read(STATE);
        dir.refuses(3, "create manifests", &["installer import"]);
        dir.ok("import");
        dir.shell(
            "ln -s $installer openshift-install; ./openshift-install create ignition-configs",
        );
        let mut now = dir.json(SECRETS)["identity"].take();
        assert_eq!(now["bootstrap-ssh.key"], identity["root-ca.key"]);
        now["bootstrap-ssh.key"] = identity["bootstrap-ssh.key"].clone();
        assert!(now == identity);
        let kubeconfig = dir.ok("create kubeconfig --user ann").out;
        let clusters = &yaml::documents(&kubeconfig).unwrap()[0]["clusters"];
        assert_eq!(*clusters, dir.json("auth/kubeconfig")["clusters"]);
        let key = dir.shell("jq -r '.identity[\"root-ca.key\"].private' state/secrets.json >k; chmod 600 k; ssh-keygen -yf k");
        assert!(dir.read("bootstrap.ign").contains(key.trim()));
        let status = dir.status();
        assert_eq!(status["edited"], json!([SCHEDULER]));
        assert_eq!(status["added"], json!(["manifests/mine.yaml"]));
        assert_eq!(
            status["deleted"],
            json!(["openshift/99_kubeadmin-password-secret.yaml"])
        );
        assert!(dir.read(STATE) == state && dir.read(".gitignore").contains(STATE));
        dir.refuses(3, "import", &["never overwritten"]);
    }
}

#[test]
fn a_state_that_cannot_be_used_changes_nothing() {
    let (dir, _) = upstream_directory("ignition-configs");
    let whole = dir.read(STATE);
    let with = |pointer: &str, value: Value| {
        let mut state: Value = whole.parse().unwrap();
        *state.pointer_mut(pointer).unwrap() = value;
        state.to_string()
    };
    let other_key = whole.parse::<Value>().unwrap()["*tls.kubelet-signer"]["KeyRaw"].take();
    for (text, cause) in [
        (whole[..whole.len() / 2].into(), "is damaged"),
        ("[]".into(), "not a recognized state file"),
        (
            with("/*installconfig.ClusterID", Value::Null),
            "no cluster secrets yet",
        ),
        (
            with("/*tls.root-ca/KeyRaw", other_key),
            "damaged at *tls.root-ca",
        ),
        (
            with(
                "/*installconfig.InstallConfig/config/baseDomain",
                "-".into(),
            ),
            "baseDomain",
        ),
    ] {
        dir.write(STATE, text);
        dir.refuses(3, "import", &[cause]);
    }
    dir.write(STATE, with("/*tls.ServiceAccountKeyPair", Value::Null));
    dir.refuses(3, "import", &["service-account.key"]);
    dir.write(STATE, whole);
    dir.write(
        CONFIG,
        Dir::example("openshift").read(CONFIG) + "release: 4.20.1\n",
    );
    dir.refuses(3, "import", &["release: \"4.21.0\""]);
}

#[test]
fn scripts_find_the_ids_and_no_secret_in_the_summary() {
    let dir = Dir::openshift("vsphere");
    dir.append(
        CONFIG,
        "proxy: {httpProxy: 'http://u:hunter2@proxy.test'}\n",
    );
    dir.ok("create manifests --keep-identity");
    assert!(!dir.path(STATE).exists());
    dir.shell("ln -s $installer openshift-install; ./openshift-install create ignition-configs");
    let (summary, config) = (dir.json(STATE), dir.json(CONFIG));
    assert_eq!(
        summary["*installconfig.ClusterID"]["InfraID"],
        dir.json("metadata.json")["infraID"]
    );
    let shown = &summary["*installconfig.InstallConfig"]["config"];
    let vcenter = &config["platform"]["vsphere"]["vcenters"][0];
    assert_eq!(shown["platform"]["vsphere"]["vCenter"], vcenter["server"]);
    for secret in ["hunter2", "auths", vcenter["password"].as_str().unwrap()] {
        assert!(!dir.read(STATE).contains(secret), "{secret}");
    }
    dir.refuses(3, "import", &["summary written by installer"]);
}
