//! Tests of the features with which several clusters share settings: `extends`, `patches`,
//! `extraManifests`, `show config` and `diff --as-patches`.

use crate::support::*;
use proptest::{
    prelude::*,
    test_runner::{Config, RngAlgorithm, TestRng, TestRunner},
};
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// The config that each test's cluster extends.
const BASE: &str = "\
apiVersion: v1
distribution: kubernetes
baseDomain: example.com
allow: [version-ended]
extraManifests: [addons]
compute:
- {name: a, replicas: 1, node: {labels: {kept: x, dropped: x}, userData: '{file://own.ign}'}}
- {name: b, replicas: 1}
patches:
- {target: kubeadm/init.yaml, kind: ClusterConfiguration, merge: {imageRepository: base.test}}
";

/// Makes a directory whose config extends [`BASE`], with the files that the base refers to in
/// `shared/`.
fn cluster_with_base() -> Dir {
    let dir = Dir::empty();
    dir.write("shared/base.yaml", BASE);
    dir.write("shared/own.ign", r#"{"ignition": {"version": "3.3.0"}}"#);
    dir.write(
        "shared/addons/one.yaml",
        format!("# Mine.\n{}", config_map("one")),
    );
    dir.write(CONFIG, "extends: shared/base.yaml\nmetadata: {name: one}\n");
    dir
}

#[test]
fn a_config_is_merged_over_its_base() {
    let dir = cluster_with_base();
    dir.append(
        CONFIG,
        "compute: [{name: c}, {name: a, node: {labels: {dropped: null, own: z}}}]\n",
    );
    dir.append(
        CONFIG,
        "patches: [{target: 'manifests/o*', jsonPatch: [{op: add, path: /data, value: {a: b}}]}]\n",
    );
    dir.append(
        CONFIG,
        "proxy: {httpProxy: 'http://u:hunter2@proxy.test'}\n",
    );
    let shown = dir.ok("show config").out;
    assert!(!shown.contains("hunter2"));
    let config = &yaml::documents(&shown).unwrap()[0];
    assert_eq!(
        config["compute"][0]["node"]["labels"],
        json!({"kept": "x", "own": "z"})
    );
    assert_eq!(config["compute"][2]["replicas"], 3);

    dir.ok("create user-data");
    assert_eq!(dir.json("manifests/one.yaml")["data"], json!({"a": "b"}));
    dir.replace(
        "kubeadm/init.yaml",
        "dnsDomain: cluster.local",
        "dnsDomain: by.hand",
    );
    dir.replace("shared/base.yaml", "base.test", "other.test");
    dir.replace("shared/base.yaml", "kept: x", "kept: w");
    assert!(
        dir.ok("status")
            .out
            .contains("compute[0].node.labels.kept changed")
    );
    dir.ok("create user-data");
    assert!(
        ["by.hand", "other.test"]
            .iter()
            .all(|text| dir.read("kubeadm/init.yaml").contains(text))
    );
}

#[test]
fn an_error_in_a_base_names_that_file_and_line() {
    for (old, new, causes) in [
        (
            "apiVersion: v1",
            "extends: [../install-config.yaml]",
            ["shared/base.yaml:1:", "a cycle"],
        ),
        (
            "baseDomain: example.com",
            "extends: gone.yaml",
            ["shared/base.yaml:3:", "shared/gone.yaml"],
        ),
        (
            "name: b, replicas: 1",
            "name: b, replicas: x",
            ["shared/base.yaml:8:", "whole number"],
        ),
        ("[addons]", "[gone]", ["shared/base.yaml:5:", "shared/gone"]),
        (
            "merge: {imageRepository: base.test}",
            "jsonPatch: [{op: remove, path: /a/b}]",
            ["shared/base.yaml:10:", "operation 1 fails"],
        ),
        (
            "kind: ClusterConfiguration, ",
            "",
            ["shared/base.yaml:10:", "several kinds"],
        ),
        (
            "kind: ClusterConfiguration, merge: {imageRepository: base.test}",
            "delete: true",
            ["shared/base.yaml:10:", "needs in order to start"],
        ),
    ] {
        let dir = cluster_with_base();
        dir.replace("shared/base.yaml", old, new);
        dir.refuses(3, "create manifests", &causes);
    }
}

#[test]
fn an_unmatched_patch_is_refused_on_every_run_and_a_deleting_one_is_not() {
    let dir = cluster_with_base();
    dir.append(CONFIG, "patches:\n- {target: manifests/one.yaml, delete: true}\n- {target: 'manifests/x*', merge: {a: b}}\n");
    for _ in 0..2 {
        let stderr = dir.refuses(3, "create manifests", &["install-config.yaml:5:"]);
        assert_eq!(stderr.matches("matches no generated object").count(), 1);
        dir.ok("create manifests --allow patch-matches-nothing");
        assert!(!dir.path("manifests/one.yaml").exists());
    }
}

#[test]
fn diff_as_patches_omits_secrets_without_show_secrets() {
    let dir = Dir::openshift("openshift");
    dir.ok("create manifests");
    dir.replace(
        "openshift/99_kubeadmin-password-secret.yaml",
        "data:",
        "data:\n  a: aHVudGVyMg==",
    );
    dir.replace(SCHEDULER, "spec:", "spec:\n  password: hunter2");
    let ran = dir.ok("diff --as-patches");
    assert_eq!(
        (ran.out.as_str(), ran.err.matches("--show-secrets").count()),
        ("patches: []\n", 2)
    );
    assert!(
        dir.ok("diff --as-patches --show-secrets")
            .out
            .contains("hunter2")
    );
}

/// Returns the documents of each file in `manifests/` and `openshift/`, by path.
fn objects(dir: &Dir) -> BTreeMap<String, Vec<Value>> {
    let parsed = |(path, bytes): (String, Vec<u8>)| {
        (
            path,
            yaml::documents(&String::from_utf8(bytes).unwrap()).unwrap(),
        )
    };
    dir.outputs()
        .into_iter()
        .filter(|(path, _)| path.starts_with("manifests/") || path.starts_with("openshift/"))
        .map(parsed)
        .collect()
}

/// Generates small values, with strings and keys that need quoting in YAML or escaping in a JSON
/// pointer.
fn any_value() -> impl Strategy<Value = Value> {
    let texts = ["no", "0644", "1e3", "", "a\nb ", "~", "{env://A}", "ä: #"].map(Value::from);
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i32>().prop_map(Value::from),
        prop::sample::select(texts.to_vec())
    ];
    leaf.prop_recursive(2, 6, 3, |inner| {
        let map = prop::collection::btree_map("a|b/c|~0|y", inner.clone(), 0..3)
            .prop_map(|map| json!(map));
        prop_oneof![
            prop::collection::vec(inner, 0..3).prop_map(Value::from),
            map
        ]
    })
}

/// Makes one edit inside `value`. Each of `steps` but the last chooses a child to descend into.
/// There, `new` is added to a map or a list, or replaces a scalar. If `new` is `None`, an entry is
/// removed or the scalar becomes null.
fn edit(value: &mut Value, steps: &[usize], new: &Option<Value>) {
    let child = match (&mut *value, steps) {
        (Value::Object(fields), [step, _, ..]) if !fields.is_empty() => {
            let index = step % fields.len();
            fields.values_mut().nth(index)
        }
        (Value::Array(items), [step, _, ..]) if !items.is_empty() => {
            let index = step % items.len();
            items.get_mut(index)
        }
        _ => None,
    };
    if let Some(child) = child {
        return edit(child, &steps[1..], new);
    }
    match (value, new.clone()) {
        (Value::Object(fields), Some(new)) => drop(fields.insert(format!("own{}", steps[0]), new)),
        (Value::Object(fields), None) => {
            let first = fields.keys().next().cloned();
            fields.retain(|key, _| Some(key) != first.as_ref())
        }
        (Value::Array(items), Some(new)) => items.insert(0, new),
        (Value::Array(items), None) => drop(items.pop()),
        (other, new) => *other = new.unwrap_or_default(),
    }
}

#[test]
fn any_edits_as_patches_give_the_same_objects_in_a_fresh_directory() {
    const FILES: [&str; 4] = [
        SCHEDULER,
        "manifests/cluster-network-02-config.yml",
        "manifests/cluster-ingress-02-config.yml",
        "manifests/cluster-dns-02-config.yml",
    ];
    let edits = prop::collection::vec(
        (
            0..FILES.len(),
            prop::collection::vec(0..9usize, 1..4),
            prop::option::of(any_value()),
        ),
        1..8,
    );
    let config = Config {
        cases: 24,
        failure_persistence: None,
        ..Config::default()
    };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let result = runner.run(&(edits, any::<bool>()), |(edits, deletes)| {
        let (edited, fresh) = (Dir::openshift("openshift"), Dir::openshift("openshift"));
        for dir in [&edited, &fresh] {
            dir.append(CONFIG, "allow: [bootstrap-would-fail, invalid-object]\n");
        }
        edited.ok("create manifests");
        for (file, steps, new) in &edits {
            let mut object = edited.json(FILES[*file]);
            edit(&mut object["spec"], steps, new);
            edited.write(FILES[*file], yaml::to_string(&object).unwrap());
        }
        if deletes {
            edited.shell("rm openshift/99_openshift-cluster-api_*");
        }
        fresh.append(CONFIG, &edited.ok("diff --as-patches --show-secrets").out);
        fresh.ok("create manifests");
        prop_assert!(
            objects(&fresh) == objects(&edited),
            "{}",
            fresh.read(CONFIG)
        );
        Ok(())
    });
    result.unwrap();
}

#[test]
fn diff_as_patches_tells_objects_of_one_name_apart_by_namespace() {
    let dir = cluster_with_base();
    let object = |namespace| {
        format!(
            "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: m, namespace: {namespace}}}, data: {{a: {namespace}-old}}}}\n"
        )
    };
    dir.write(
        "shared/addons/two.yaml",
        [object("default"), object("kube-public")].join("---\n"),
    );
    dir.ok("create manifests");
    dir.replace("manifests/two.yaml", "kube-public-old", "new");
    dir.append(CONFIG, &dir.ok("diff --as-patches").out);
    dir.ok("reset manifests/two.yaml");
    let text = dir.read("manifests/two.yaml");
    assert!(
        text.contains("default-old") && text.contains("a: new"),
        "{text}"
    );
}

#[test]
fn an_invalid_or_breaking_patch_is_refused_at_its_line() {
    for (patch, word) in [
        (
            "kind: ClusterConfiguration, delete: true",
            "needs in order to start",
        ),
        (
            "kind: ClusterConfiguration, merge: {kind: Other}",
            "needs in order to start",
        ),
        (
            "kind: KubeletConfiguration, name: '', delete: true",
            "is empty",
        ),
        ("knd: KubeletConfiguration, merge: {}", "did you mean kind"),
        (
            "kind: ClusterConfiguration, merge: {networking: 3}",
            "kubeadm/init.yaml",
        ),
    ] {
        let dir = cluster_with_base();
        dir.append(
            CONFIG,
            &format!("patches: [{{target: kubeadm/init.yaml, {patch}}}]\n"),
        );
        dir.refuses(3, "create user-data", &["install-config.yaml:3", word]);
    }
}

#[test]
fn secrets_in_extra_manifests_and_patches_are_ignored_by_git_and_hidden() {
    let dir = cluster_with_base();
    dir.shell("git init -q");
    dir.write(
        "shared/addons/db.yaml",
        "{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {p: hunter9}}",
    );
    dir.append(CONFIG, "patches: [{target: manifests/db.yaml, jsonPatch: [{op: add, path: /stringData/q, value: hunter3}]}, {target: manifests/db.yaml, merge: {data: {r: hunter44}}}, {target: kubeadm/init.yaml, kind: KubeletConfiguration, merge: {providerID: 'PRIVATE KEY-----'}}]\n");
    let stderr = dir.ok("create manifests").err;
    dir.shell("git check-ignore shared/addons/db.yaml && git check-ignore install-config.yaml");
    assert_eq!(stderr.matches("[inline-secret]").count(), 3, "{stderr}");
    assert!(stderr.contains("patches[1].jsonPatch") && !stderr.contains("hunter"));
    assert!(!dir.ok("show config").out.contains("hunter"));
}

#[test]
fn show_config_hides_a_password_wherever_it_appears_and_keeps_other_text() {
    let dir = Dir::example("kubernetes");
    dir.append(
        CONFIG,
        r#"proxy: {httpProxy: 'http://u:ubuntu@proxy.test', httpsProxy: 'http://u:kiwi%22lake@proxy.test', noProxy: 10.0.0.0/8}
pullSecret: '{"auths": {"r.test": {"auth": "dTptYW5nb3JpdmVy", "email": "ops@acme.test"}}}'
patches:
- {target: kubeadm/init.yaml, merge: {mangoriver: 1}}
- {target: kubeadm/init.yaml, merge: {note: 'kiwi"lake'}}
- {target: kubeadm/init.yaml, merge: {owner: ops@acme.test}}
"#,
    );
    let long = "Xy7".repeat(100);
    let node = format!(
        "os: ubuntu
    kernelArguments: [login=mangoriver, quiet]
    preBootstrapCommands: ['pull u:mangoriver', 'pull u:{long}', 'swapoff -a']"
    );
    dir.replace(CONFIG, "os: ubuntu", &node);
    let shown = dir.ok("show config").out;
    for secret in ["mangoriver", "kiwi", &long] {
        assert!(!shown.contains(secret), "{shown}");
    }
    for harmless in ["ops@acme.test", "quiet", "swapoff -a", "os: ubuntu"] {
        assert!(shown.contains(harmless), "{shown}");
    }
}

#[test]
fn an_empty_extra_manifest_gets_a_warning() {
    let dir = cluster_with_base();
    dir.write("shared/addons/none.yaml", "# The download failed.\n");
    let stderr = dir.ok("create manifests").err;
    assert!(
        stderr.contains("addons/none.yaml: contains no Kubernetes object"),
        "{stderr}"
    );
}

#[test]
fn a_path_may_start_with_a_tilde() {
    let dir = cluster_with_base();
    dir.write("more.yaml", config_map("more"));
    dir.write(
        "one/install-config.yaml",
        "{extends: ~/shared/base.yaml, metadata: {name: one}, extraManifests: [~/more.yaml], pki: {folder: ~/keys}}",
    );
    dir.ok("create pki --dir one");
    dir.ok("create user-data --dir one");
    for path in ["one/manifests/one.yaml", "one/manifests/more.yaml", "keys"] {
        assert!(dir.path(path).exists(), "{path}");
    }

    dir.shell("mkdir one/'~' && mv keys one/'~'");
    dir.ok("create user-data --dir one");
}

#[test]
fn a_dangling_symlink_in_extra_manifests_is_refused() {
    let dir = cluster_with_base();
    dir.shell("ln -s gone shared/addons/two.yaml");
    dir.refuses(3, "create manifests", &["two.yaml is a broken symlink"]);
}
