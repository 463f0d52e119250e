//! The API server's rules for any object.

use super::{Fault, parse};
use crate::support::*;
use serde_json::{Value, json};

/// Objects with the verdicts of a real API server.
const TABLE: &str = include_str!("../../../../../testdata/objects.yaml");
const ISSUER: &str = "{apiVersion: cert-manager.io/v1, kind: ClusterIssuer, metadata: {name: a}}";

fn kubernetes() -> Dir {
    Dir::kubernetes("kubernetes: {version: 1.34.3}")
}

/// Returns the file, severity and whole text of each finding named `name`.
fn findings(dir: &Dir, name: &str) -> Vec<(String, String, String)> {
    let output = dir.command("validate --output json").output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let all = report["faults"].as_array().unwrap().iter();
    all.filter(|found| found["name"] == name)
        .map(|found| {
            let text = |key: &str| found[key].as_str().unwrap_or_default().to_owned();
            let message = format!("{}: {}; {}", text("field"), text("problem"), text("fix"));
            (text("file"), text("severity"), message)
        })
        .collect()
}

/// Adds `text` as a file of manifests, and asserts that the findings named `invalid-object` are one
/// that starts with `expected`, after its severity. With an empty `expected` the directory must pass.
#[track_caller]
fn assert_verdict(dir: &Dir, text: &str, expected: &str) {
    dir.write("manifests/added.yaml", text);
    let found = findings(dir, "invalid-object").into_iter();
    let found = Vec::from_iter(found.map(|(_, severity, text)| format!("{severity} {text}")));
    if expected.is_empty() {
        assert!(found.is_empty(), "{found:?}");
        dir.ok("validate");
    } else {
        assert!(
            found.len() == 1 && found[0].starts_with(expected),
            "{found:?}"
        );
    }
}

/// Returns the whole object for the case with this number.
fn object_of(table: &Value, number: usize, patch: &Value) -> String {
    let mut object = table["sound"][patch["kind"].as_str().unwrap()].clone();
    object["metadata"]["name"] = format!("case{number}").into();
    if patch["kind"] == "CustomResourceDefinition" {
        let group = patch["spec"]
            .get("group")
            .unwrap_or(&object["spec"]["group"]);
        object["metadata"]["name"] = format!("case{number}s.{}", group.as_str().unwrap()).into();
        object["spec"]["names"] =
            json!({"plural": format!("case{number}s"), "kind": format!("Case{number}")});
    }
    json_patch::merge(&mut object, patch);
    object.to_string().replace("\"(null)\"", "null")
}

#[test]
fn objects_get_the_verdicts_of_the_api_server() {
    let table = parse(TABLE);
    let cases = table["cases"].as_array().unwrap();
    let openshift = Dir::openshift("openshift");
    openshift.replace(CONFIG, "172.30.0.0/16", "10.96.0.0/16");
    let mut wrong = Vec::new();
    for (client, dir) in [("apply", kubernetes()), ("create", openshift)] {
        dir.write("manifests/widgets.json", table["definition"].to_string());
        let path = |number| format!("manifests/case{number}.json");
        for (number, case) in cases.iter().enumerate() {
            dir.write(&path(number), object_of(&table, number, &case[1]));
        }
        let found = findings(&dir, "invalid-object");
        for (number, case) in cases.iter().enumerate() {
            let own = Vec::from_iter(found.iter().filter(|(file, ..)| *file == path(number)));
            let is_right = if case[0] == "ok" || case[2].is_string() && case[2] != client {
                own.is_empty()
            } else {
                let words = case[0].as_str().unwrap();
                own.iter()
                    .any(|(_, severity, text)| severity == "error" && text.contains(words))
            };
            if !is_right {
                wrong.push(format!("{client} {case}: {own:?}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_bad_object_is_refused_however_it_comes() {
    let fault = Fault {
        dir: || Dir::openshift("openshift"),
        name: "invalid-object",
        problem: "not a valid label value",
    };
    let added = config_map("a") + "  labels: {a: b c}\n";
    fault
        .by_patch_and_edit(SCHEDULER, "Scheduler", "metadata: {labels: {a: b c}}")
        .by_added_file("openshift/added.yaml", &added);
}

#[test]
fn the_items_of_lists_are_shipped_and_checked() {
    let dir = kubernetes();
    let list = |data: &str| {
        let item = format!("{{metadata: {{name: a}}, data: {data}}}");
        let typed = format!("{{apiVersion: v1, kind: SecretList, items: [{item}]}}");
        format!("{{apiVersion: v1, kind: List, items: [{{kind: RoleList, items: null}}, {typed}]}}")
    };
    assert_verdict(
        &dir,
        &list("{a: b}"),
        "error items[1].items[0].data.a: is not base64",
    );
    assert_verdict(&dir, &list("{a: YQ==}"), "");
    dir.ok("create user-data");
    let mut shipped = dir.shipped("user-data/init.ign").into_values();
    assert!(shipped.any(|text| text.contains("kind: Secret\n") && text.contains("apiVersion: v1")));

    dir.write(
        "manifests/added.yaml",
        "{apiVersion: v1, kind: List, item: []}",
    );
    dir.refuses(3, "validate", &["no `items` list"]);
}

#[test]
fn a_number_for_a_string_is_refused_where_the_user_applies_the_file() {
    let text = config_map("a") + "  labels: {a.b/c: 1}\n";
    assert_verdict(&kubernetes(), &text, "");
    assert_verdict(&Dir::example("aks"), &text, "error metadata.labels");
}

#[test]
fn sizes_are_limited() {
    let dir = kubernetes();
    let with =
        |field: &str, size| config_map("a") + &format!("{field}: {{a: {}}}\n", "x".repeat(size));
    assert_verdict(&dir, &with("data", 1 << 20), "");
    assert_verdict(
        &dir,
        &with("data", (1 << 20) + 1),
        "error data.a: brings the total data",
    );
    assert_verdict(&dir, &with("  annotations", (256 << 10) - 1), "");
    assert_verdict(
        &dir,
        &with("  annotations", 256 << 10),
        "error metadata.annotations: is 262145 bytes",
    );
    assert_verdict(
        &Dir::example("aks"),
        &with("data", 256 << 10),
        "warning kind: this object is too large",
    );
}

#[test]
fn what_an_operator_or_the_release_may_create_is_not_missing() {
    let role = |rules: &str| {
        format!(
            "{ISSUER}\n---\n{{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {{name: a}}, \
             rules: [{{apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [create]}}, {rules}]}}"
        )
    };
    let dir = kubernetes();
    assert_verdict(
        &dir,
        &role(""),
        "error kind: the manifests contain no CustomResourceDefinition",
    );
    assert_verdict(
        &dir,
        &role("{apiGroups: [cert-manager.io], resources: ['*'], verbs: [get]}"),
        "",
    );
    assert_verdict(&Dir::example("aks"), ISSUER, "");

    let administrator = format!(
        "{ISSUER}\n---\n{{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {{name: a}}, \
         roleRef: {{kind: ClusterRole, name: cluster-admin}}, subjects: [{{kind: ServiceAccount, name: a, namespace: default}}]}}"
    );
    let pod = "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {serviceAccountName: a, containers: [{name: a, image: a}]}}";
    assert_verdict(
        &dir,
        &administrator,
        "error kind: the manifests contain no CustomResourceDefinition",
    );
    assert_verdict(&dir, &format!("{administrator}\n---\n{pod}"), "");

    let dir = Dir::openshift("openshift");
    let subscription = |namespace: &str| {
        format!(
            "{ISSUER}\n---\n{{apiVersion: operators.coreos.com/v1alpha1, kind: Subscription, \
             metadata: {{name: a, namespace: {namespace}}}}}"
        )
    };
    assert_verdict(&dir, &subscription("openshift-operators"), "");
    assert_verdict(
        &dir,
        &subscription("openshift-nmstate"),
        "error metadata.namespace: no manifest creates",
    );
}

#[test]
fn the_version_and_the_flags_of_the_cluster_decide() {
    let class = |version| {
        format!(
            "{{apiVersion: storage.k8s.io/{version}, kind: VolumeAttributesClass, metadata: {{name: a}}}}"
        )
    };
    assert_verdict(&kubernetes(), &class("v1"), "");
    let dir = Dir::kubernetes("kubernetes: {version: 1.33.4}");
    assert_verdict(&dir, &class("v1"), "error kind: Kubernetes 1.33 has no");
    assert_verdict(&dir, &class("v1beta1"), "error apiVersion: is disabled");
    let flag = "{apiServer: {extraArgs: [{name: runtime-config, value: api/beta=true}]}}";
    let patch = format!("{{target: kubeadm/init.yaml, kind: ClusterConfiguration, merge: {flag}}}");
    dir.append(CONFIG, &format!("patches: [{patch}]\n"));
    assert_verdict(&dir, &class("v1beta1"), "");

    let newer = Dir::kubernetes("kubernetes: {version: 1.99.0}");
    assert_verdict(
        &newer,
        &(config_map("a") + "novel: 1\n"),
        "warning novel: is unknown",
    );
}

#[test]
fn a_part_of_an_object_that_kubeadm_makes_is_enough() {
    let part = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: coredns, namespace: kube-system}, spec: {replicas: 3}}";
    assert_verdict(&kubernetes(), part, "");
}

#[test]
fn files_left_out_of_extra_manifests_are_named() {
    let object = config_map("b");
    for (name, text, severity) in [
        ("b.YAML", &*object, "error"),
        ("b.yaml.txt", &object, "error"),
        ("b.yaml.orig", &object, "warning"),
        (".b.yaml", &object, "warning"),
        ("README", "Notes", "warning"),
    ] {
        let dir = Dir::kubernetes("extraManifests: [addons]");
        dir.write("addons/a.yaml", config_map("a"));
        dir.write(&format!("addons/{name}"), text);
        let found = findings(&dir, "skipped-file");
        assert_eq!(found.len(), 1, "{name}");
        assert!(
            found[0].0.ends_with(name) && found[0].1 == severity,
            "{found:?}"
        );
    }
}

#[test]
fn manifests_that_would_be_skipped_are_refused() {
    let object = config_map("a");
    let kubeadm = "{apiVersion: kubeadm.k8s.io/v1beta4, kind: ClusterConfiguration}";
    for (path, text, name, severity) in [
        ("manifests/cni/a.yaml", &*object, "skipped-file", "error"),
        ("manifests/a.yaml.1", &object, "skipped-file", "error"),
        ("manifests/a.YAML", &object, "skipped-file", "error"),
        ("manifests/a.yaml.orig", &object, "skipped-file", "warning"),
        ("manifests/.old/a.yaml", &object, "skipped-file", "warning"),
        ("manifests/docs/README", "Notes", "skipped-file", "warning"),
        ("kubeadm/config.yaml", kubeadm, "skipped-file", "error"),
        ("manifests/a.yaml", "", "empty-manifest", "error"),
        ("manifests/a.yaml", "# none\n", "empty-manifest", "warning"),
    ] {
        let dir = kubernetes();
        dir.write(path, text);
        let severities = Vec::from_iter(findings(&dir, name).into_iter().map(|found| found.1));
        assert_eq!(severities, [severity], "{path}");
    }
    let dir = Dir::openshift("openshift");
    dir.write("manifests/cni/a.yaml", object);
    dir.write("manifests/empty.yaml", "");
    assert!(dir.ok("validate").err.contains("warning[skipped-file]"));
}
