//! Tests that a patch, or a config that extends a base, changes only the values that it names.

use crate::support::*;
use serde_json::{Value, json};

/// A manifest with scalars that a YAML parser would change, such as `1.10`, `0022` and `NO`.
const SETTINGS: &str = "\
# A comment.
apiVersion: v1
kind: ConfigMap
metadata:
  name: 1.10
  labels: {version: 1.10}
data:
  umask: 0022
  country: NO
  on: 1e3
  80: web
  motto: \"“Ship it”\"
";

/// Makes a directory whose `extraManifests` has one file, and one patch that targets it. `patch`
/// holds the patch's other fields.
fn with_addon(name: &str, text: &str, patch: &str) -> Dir {
    let dir = Dir::kubernetes(&format!(
        "extraManifests: [addons]\npatches: [{{target: manifests/{name}, {patch}}}]"
    ));
    dir.write(&format!("addons/{name}"), text);
    dir
}

/// Returns the objects that the first control-plane node applies.
fn shipped_objects(dir: &Dir) -> Vec<Value> {
    let mut files = dir.shipped("user-data/init.ign");
    files.retain(|path, _| path.starts_with("/etc/installer/manifests/"));
    files
        .values()
        .flat_map(|text| yaml::documents(text).unwrap())
        .collect()
}

#[test]
fn a_patch_keeps_comments_and_the_text_of_other_scalars() {
    let patch = "name: '1.10', merge: {data: {'80': api, on: 1.20}}";
    let dir = with_addon("a.yaml", SETTINGS, patch);
    dir.ok("create user-data");
    let expected = SETTINGS.replace("web", "api").replace("1e3", "1.20");
    assert_eq!(dir.read("manifests/a.yaml"), expected);
}

#[test]
fn json_patch_finds_keys_and_compares_values_in_any_notation() {
    let patch = "jsonPatch: [{op: test, path: /data/umask, value: 18}, {op: move, from: /data/on, path: /data/size}, {op: remove, path: /data/80}]";
    let dir = with_addon("a.yaml", SETTINGS, patch);
    dir.ok("create user-data");
    assert_eq!(
        shipped_objects(&dir)[0]["data"],
        json!({"umask": "0022", "country": "NO", "size": "1e3", "motto": "“Ship it”"})
    );
}

#[test]
fn a_json_file_stays_json() {
    let object = r#"{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": {"go": 1.20}}"#;
    let dir = with_addon(
        "a.json",
        object,
        "merge: {immutable: yes, data: {country: NO}}",
    );
    dir.ok("create manifests");
    let patched: Value = dir.read("manifests/a.json").parse().unwrap();
    assert_eq!(patched["data"], json!({"go": "1.20", "country": "NO"}));
    assert_eq!(patched["immutable"], true);
}

#[test]
fn a_patch_reaches_the_items_of_a_list() {
    let list = "apiVersion: v1\nkind: List\nitems:\n\
        - {apiVersion: v1, kind: ConfigMap, metadata: {name: one}, data: {a: \"“b”\"}}\n\
        - {apiVersion: v1, kind: ConfigMap, metadata: {name: two}}\n";
    for (patch, expected) in [
        (
            "merge: {metadata: {namespace: default}}",
            json!([{"name": "one", "namespace": "default"}, {"name": "two", "namespace": "default"}]),
        ),
        ("name: two, delete: true", json!([{"name": "one"}])),
        ("kind: ConfigMap, delete: true", json!([])),
        (
            "jsonPatch: [{op: remove, path: /items/0}]",
            json!([{"name": "two"}]),
        ),
    ] {
        let dir = with_addon("a.yaml", list, patch);
        dir.ok("create user-data");
        let found: Value = shipped_objects(&dir)
            .iter()
            .map(|object| object["metadata"].clone())
            .collect();
        assert_eq!(found, expected, "{patch}");
    }
}

#[test]
fn an_edit_turned_into_a_patch_keeps_the_text_of_its_scalars() {
    let dir = Dir::kubernetes("extraManifests: [addons]");
    dir.write("addons/a.yaml", SETTINGS);
    dir.ok("create manifests");
    dir.replace("manifests/a.yaml", "version: 1.10", "version: 1.1");
    dir.replace("manifests/a.yaml", "0022", "0027");
    let edited = dir.read("manifests/a.yaml");
    dir.append(CONFIG, &dir.ok("diff --as-patches").out);
    assert!(
        dir.ok("show config --show-secrets")
            .out
            .contains("umask: 0027")
    );
    dir.ok("reset manifests/a.yaml");
    assert_eq!(dir.read("manifests/a.yaml"), edited);
}

#[test]
fn json_patch_is_refused_beyond_the_size_and_depth_limits() {
    let start = "{op: add, path: /x, value: {}}";
    let double = (0..30).map(|n| format!("{{op: copy, from: /x, path: /x/k{n}}}"));
    let nest = "{op: add, path: /y, value: {}}, {op: move, from: /x, path: /y/x}, {op: move, from: /y, path: /x}";
    for (operations, limit) in [
        (Vec::from_iter(double), "500000 copied values"),
        (vec![nest.to_owned(); 70], "64 levels"),
    ] {
        let patch = format!("jsonPatch: [{start}, {}]", operations.join(", "));
        with_addon("a.yaml", SETTINGS, &patch).refuses(3, "create manifests", &[limit]);
    }
}

/// Makes a directory with one patch of kubeadm's ClusterConfiguration. The config turns on several
/// features that need settings there.
fn with_cluster_patch(change: &str) -> Dir {
    Dir::kubernetes(&format!(
        "kubernetes: {{encryptSecrets: true, vip: 198.51.100.5}}\n\
         networking: {{clusterNetwork: [{{cidr: 10.244.0.0/16, hostPrefix: 24}}]}}\n\
         patches: [{{target: kubeadm/init.yaml, kind: ClusterConfiguration, {change}}}]"
    ))
}

#[test]
fn kubeadms_flags_are_joined_by_name() {
    let dir = with_cluster_patch(
        "merge: {apiServer: {extraArgs: [{name: v, value: '2'}]}, controllerManager: {extraArgs: \
         [{name: node-cidr-mask-size, value: '25'}, {name: vmodule, value: b=1}, {name: vmodule, value: c=1}]}}",
    );
    dir.ok("create manifests");
    let cluster = yaml::documents(&dir.read("kubeadm/init.yaml"))
        .unwrap()
        .remove(1);
    let flags = |component: &str| -> Vec<String> {
        let flags = cluster[component]["extraArgs"].as_array().unwrap().iter();
        flags
            .map(|flag| format!("{}={}", flag["name"], flag["value"]).replace('"', ""))
            .collect()
    };
    assert_eq!(
        flags("apiServer"),
        [
            "encryption-provider-config=/etc/kubernetes/pki/encryption.yaml",
            "v=2"
        ]
    );
    assert_eq!(
        flags("controllerManager"),
        [
            "node-cidr-mask-size=25",
            "flex-volume-plugin-dir=/var/lib/kubelet/volumeplugins",
            "vmodule=b=1",
            "vmodule=c=1"
        ]
    );
}

#[test]
fn removing_a_kubeadm_setting_that_the_config_needs_is_refused() {
    for (change, lost, may_be_allowed) in [
        (
            "jsonPatch: [{op: replace, path: /apiServer/extraArgs, value: []}]",
            "not be encrypted",
            false,
        ),
        (
            "merge: {apiServer: {extraArgs: [{name: encryption-provider-config, value: ''}]}}",
            "not be encrypted",
            false,
        ),
        (
            "merge: {apiServer: {certSANs: [other.test]}}",
            "198.51.100.5 in apiServer.certSANs",
            true,
        ),
        (
            "merge: {controllerManager: null}",
            "flex-volume-plugin-dir",
            true,
        ),
    ] {
        let dir = with_cluster_patch(change);
        dir.refuses(3, "create manifests", &[lost, "correct the patch"]);
        dir.append(CONFIG, "allow: [kubeadm-drift]\n");
        expect(
            if may_be_allowed { 0 } else { 3 },
            &mut dir.command("create manifests"),
        );
    }
    let dir = Dir::kubernetes("compute: [{name: worker, node: {labels: {team: web}}}]");
    dir.ok("create manifests");
    dir.replace("kubeadm/join-worker.yaml", "team=web", "other=web");
    dir.refuses(3, "create user-data", &["the node label team"]);
}

#[test]
fn a_key_without_a_value_keeps_the_bases_value_and_null_removes_it() {
    let dir = with_addon("a.yaml", SETTINGS, "merge: {immutable: true}");
    dir.append(CONFIG, "networking: {serviceNetwork: [10.112.0.0/12]}\n");
    dir.write("base.yaml", dir.read(CONFIG));
    dir.write(CONFIG, "extends: base.yaml\n");
    let alone = dir.ok("show config").out;
    dir.append(
        CONFIG,
        "patches:\n# - gone\nextraManifests:\nnetworking:\n  serviceNetwork:\n",
    );
    assert_eq!(dir.ok("show config").out, alone);
    dir.replace(CONFIG, "patches:", "patches: null");
    assert!(!dir.ok("show config").out.contains("patches"));
}

#[test]
fn a_null_label_is_dropped_from_a_pool_or_host_that_the_base_lacks() {
    let dir = Dir::kubernetes("compute: [{name: old}]");
    dir.write("base.yaml", dir.read(CONFIG));
    dir.write(
        CONFIG,
        "extends: base.yaml\ncompute:\n- {name: new, node: {labels: {gone: null, empty: }}}\n\
         - {name: old, hosts: [{name: a, node: {labels: {gone: null, own: x}}}]}\n",
    );
    let config = yaml::documents(&dir.ok("show config").out)
        .unwrap()
        .remove(0);
    assert_eq!(config["compute"][1]["node"]["labels"], json!({"empty": ""}));
    assert_eq!(
        config["compute"][0]["hosts"][0]["node"]["labels"],
        json!({"own": "x"})
    );
}

#[test]
fn a_reference_is_read_or_refused_and_never_shipped_as_text() {
    let dir = Dir::kubernetes(
        "compute: [{name: worker, node: {files: [{path: /etc/motd, content: '{file://site{1}/motd}'}]}}]",
    );
    dir.write("site{1}/motd", "hello\n");
    dir.ok("create user-data");
    assert_eq!(dir.shipped("user-data/worker.ign")["/etc/motd"], "hello\n");
    with_addon("a.yaml", SETTINGS, "merge: {data: {a: '{env://A}'}}").refuses(
        3,
        "create manifests",
        &["patches[0].merge", "is not expanded in a patch"],
    );
}

#[test]
fn the_encryption_flag_must_name_a_file_that_the_nodes_get() {
    let flag = "{name: encryption-provider-config, value: /etc/other.yaml}";
    let dir = Dir::kubernetes(&format!(
        "patches: [{{target: kubeadm/init.yaml, kind: ClusterConfiguration, merge: {{apiServer: {{extraArgs: [{flag}]}}}}}}]"
    ));
    dir.refuses(3, "create user-data", &["a file that is not on the nodes"]);
    dir.append(
        CONFIG,
        "controlPlane: {node: {files: [{path: /etc/other.yaml, content: mine}]}}\n",
    );
    dir.ok("create user-data");
}

#[test]
fn each_of_many_patches_reaches_only_its_file_or_object() {
    let dir = Dir::kubernetes("extraManifests: [addons]\npatches:");
    let mut documents = Vec::new();
    for n in 0..30 {
        dir.write(
            &format!("addons/file{n}.yaml"),
            config_map(&format!("file{n}")),
        );
        documents.push(config_map(&format!("object{n}")));
        dir.append(
            CONFIG,
            &format!(
                "- {{target: manifests/file{n}.yaml, merge: {{data: {{for: file{n}}}}}}}\n\
                 - {{target: 'manifests/*', name: object{n}, merge: {{data: {{for: object{n}}}}}}}\n"
            ),
        );
    }
    dir.write("addons/all.yaml", documents.join("---\n"));
    let stderr = dir.ok("create user-data").err;
    assert!(!stderr.contains("patch-matches-nothing"), "{stderr}");
    let objects = shipped_objects(&dir);
    assert_eq!(objects.len(), 60);
    for object in objects {
        assert_eq!(object["data"], json!({"for": object["metadata"]["name"]}));
    }
}

#[test]
fn a_patch_must_match_unless_it_is_optional() {
    let dir = Dir::kubernetes("patches:\n- target: kubeadm/init.yml\n  merge: {a: b}");
    let causes = ["matches no generated object", "such as kubeadm/init.yaml"];
    dir.refuses(3, "create manifests", &causes);
    dir.append(CONFIG, "  optional: true\n");
    assert!(!dir.ok("create manifests").err.contains("matches no"));
}
