//! Kustomizations in `extraManifests`, with a script in place of kubectl.
//! `hack/consumers/test_kustomize.py` has the cases that need the real one.

use crate::{
    butane::{assert_has, run, run_alone},
    support::{CONFIG, Dir, SCHEDULER, config_map},
};

/// Stands in for kubectl. It notes that it ran, and prints `base/a.yaml`, or fails with the file
/// `error` if there is one.
const KUBECTL: &str = r#"#!/bin/bash
[[ $1 == kustomize && $2 == /*/prod ]] || exit 2
touch ~/ran
if [[ -e ~/error ]]; then cat ~/error >&2; exit 1; fi
cat ~/base/a.yaml
"#;
const OVERLAY: &str = "apps/prod/kustomization.yaml";
const BASE: &str = "base/Kustomization";
const COPY: &str = "manifests/apps-prod.kustomize.yaml";
const CREATE: &str = "create manifests";

/// Returns a directory with an overlay, its component and its base, one for each file name.
fn overlay() -> Dir {
    let dir = Dir::example("kubernetes");
    dir.append(CONFIG, "extraManifests: [apps/prod]\n");
    dir.write("bin/kubectl", KUBECTL);
    dir.shell("chmod +x bin/kubectl");
    dir.write(OVERLAY, "components: [part]\n");
    dir.write(
        "apps/prod/part/kustomization.yml",
        "kind: Component\nresources: [../../../base]\n",
    );
    dir.write("apps/prod/unused.yaml", "no: object\n");
    dir.write(BASE, "resources: [a.yaml]\n");
    dir.write("base/a.yaml", config_map("a"));
    dir
}

#[test]
fn a_kustomization_is_built_and_its_base_is_an_input() {
    let dir = overlay();
    assert_has(
        &run_alone(&dir, 3, CREATE),
        &[OVERLAY, "kubectl is not installed"],
    );
    assert!(!run(&dir, 0, "create user-data").err.contains("skipped"));
    assert_eq!(dir.read(COPY), config_map("a"));
    let before = dir.files();
    run(&dir, 0, "create user-data");
    assert!(dir.files() == before);

    dir.write("base/a.yaml", config_map("b"));
    assert_has(
        &run(&dir, 0, "status").out,
        &[COPY, "extraManifests (base/a.yaml changed)"],
    );
    dir.write("base/a.yaml", config_map("Not_A_Name"));
    assert_has(
        &run(&dir, 3, CREATE).err,
        &["kustomization.yaml: metadata.name of its ConfigMap"],
    );
}

#[test]
fn what_is_remote_is_refused_before_kubectl_runs() {
    let url = "https://hunter2@example.invalid/a.yaml";
    let plugin = "'{apiVersion: builtin, kind: PatchTransformer, path: \"URL\"}'";
    let fields = [
        "resources: [URL]",
        "Resources: [URL]",
        "bases: [URL]",
        "components: [URL]",
        "crds: [URL]",
        "configurations: [URL]",
        "generators: [URL]",
        "transformers: [URL]",
        "validators: [URL]",
        "openapi: {path: URL}",
        "patches: [{path: URL}]",
        "patchesJson6902: [{path: URL}]",
        "patchesStrategicMerge: [URL]",
        "replacements: [{path: URL}]",
        "configMapGenerator: [{files: [URL]}]",
        "configMapGenerator: [{files: [key=URL]}]",
        "secretGenerator: [{envs: [URL]}]",
        "secretGenerator: [{env: URL}]",
        &format!("transformers: [{plugin}]"),
        "resources: ['HTTP://example.invalid/a']",
        "resources: ['ssh://git@example.invalid/a/b']",
        "resources: ['git@example.invalid:a/b.git']",
        "resources: ['git::https://example.invalid/a/b']",
        "resources: ['GitHub.com/a/b?ref=v1']",
        "resources: ['file:///a/b']",
        "helmCharts: [{name: a}]",
        "helmChartInflationGenerator: [{chartName: a}]",
        "generators: ['{apiVersion: builtin, kind: HelmChartInflationGenerator}']",
    ];
    let dir = overlay();
    for field in fields {
        dir.write(
            BASE,
            format!("namespace: a\n{}\n", field.replace("URL", url)),
        );
        let message = run(&dir, 3, CREATE).err;
        assert_has(
            &message,
            &["base/Kustomization:2: ", "rendering is offline"],
        );
        assert!(!message.contains("hunter2"), "{message}");
    }
    dir.write(BASE, "transformers: [plugins]\n");
    dir.write(
        "base/plugins/kustomization.yaml",
        "resources: [patch.yaml]\n",
    );
    dir.write(
        "base/plugins/patch.yaml",
        format!("kind: A\n---\nkind: PatchTransformer\npath: {url}\n"),
    );
    assert_has(
        &run(&dir, 3, CREATE).err,
        &["base/plugins/patch.yaml:4: ", "is remote"],
    );
    assert!(!dir.path("ran").exists());
}

#[test]
fn a_file_that_kustomize_would_misread_is_refused() {
    let dir = overlay();
    let two = format!("\u{feff}{}---\n{}", config_map("a"), config_map("b"));
    dir.write(
        "base/a.yaml",
        Vec::from_iter(two.encode_utf16().flat_map(u16::to_le_bytes)),
    );
    assert_has(&run(&dir, 3, CREATE).err, &["base/a.yaml: is UTF-16"]);
    dir.write("base/a.yaml", "a: ENC[AES256_GCM,data:a]\nsops: {mac: a}\n");
    assert_has(&run(&dir, 3, CREATE).err, &["base/a.yaml: is encrypted"]);
    dir.shell("rm base/a.yaml");
    assert_has(
        &run(&dir, 3, CREATE).err,
        &[
            "base/Kustomization:1: ",
            "does not refer to an existing file",
        ],
    );
    assert!(!dir.path("ran").exists());
}

#[test]
fn a_generators_secrets_reach_neither_git_nor_a_message() {
    let dir = overlay();
    dir.shell("git init -q");
    dir.append(BASE, "secretGenerator: [{name: s, envs: [s.env]}]\n");
    dir.append(
        OVERLAY,
        "secretGenerator: [{name: t, literals: [a=sesame]}]\n",
    );
    dir.write("base/s.env", "A=hunter2\n");
    let message = run(&dir, 0, CREATE).err;
    assert_has(
        &message,
        &["base/s.env holds a secret, so git ignores it. Back the file up"],
    );
    let added = dir.shell("git add -A; git ls-files apps base");
    assert!(
        added.contains(BASE) && !added.contains("s.env") && !added.contains(OVERLAY),
        "{added}"
    );

    dir.write(
        "error",
        "# Warning: old\nerror: bad hunter2 and sesame in {\"a\": \"aHVudGVyMg==\"}\n",
    );
    assert_has(
        &run(&dir, 3, CREATE).err,
        &["failed: bad *** and *** in ...\n"],
    );
}

#[test]
fn a_kustomization_elsewhere_is_never_shipped() {
    for name in ["kustomization.yaml", "kustomization.yml", "Kustomization"] {
        let dir = Dir::example("kubernetes");
        dir.write(&format!("manifests/{name}"), "namespace: web\n");
        dir.refuses(3, CREATE, &[name, "is a kustomization", "extraManifests"]);
        dir.shell(&format!(
            "mkdir manifests/sub; mv manifests/{name} manifests/sub"
        ));
        dir.refuses(
            3,
            CREATE,
            &["manifests/sub", "built only if its directory is listed"],
        );
        dir.shell("mkdir own; mv manifests/sub own");
        dir.append(CONFIG, "extraManifests: [own]\n");
        dir.refuses(3, CREATE, &["contains the kustomization sub"]);
    }
}

#[test]
fn an_object_that_is_only_named_like_a_kustomization_is_copied() {
    let dir = Dir::example("kubernetes");
    dir.append(CONFIG, "extraManifests: [own]\n");
    dir.write("own/kustomization.yaml", config_map("a"));
    run_alone(&dir, 0, CREATE);
    assert_eq!(dir.read("manifests/kustomization.yaml"), config_map("a"));
}

#[test]
fn a_namespace_on_a_cluster_wide_object_does_not_hide_that_it_is_defined_twice() {
    let dir = Dir::openshift("openshift");
    let scheduler = "apiVersion: config.openshift.io/v1\nkind: Scheduler\n\
                     metadata: {name: cluster, namespace: apps}\nspec: {mastersSchedulable: true}\n";
    dir.write("openshift/own.yaml", scheduler);
    dir.refuses(3, "create manifests", &["openshift/own.yaml", SCHEDULER]);
}
