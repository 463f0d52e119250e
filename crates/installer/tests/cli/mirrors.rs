//! Tests of oc-mirror's output as `extraManifests`, and of the mirrors that the bootstrap host and
//! `pin` take from mirror sets.

use crate::support::*;
use std::collections::BTreeMap;

const FOLDER: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../testdata/oc-mirror/cluster-resources"
);
const RELEASE: &str = "quay.io/openshift-release-dev/ocp-release";
const REGISTRIES: &str = "/etc/containers/registries.conf";
const SET_FOR_OC: &str = "/etc/installer/release-mirrors.yaml";
const GENERATED_SET: &str = "manifests/image-digest-mirror-set.yaml";
const CATALOG: &str = "cs-redhat-operator-index-v4-21.yaml";

/// Returns a directory whose config lists oc-mirror's folder, followed by the lines in `more`.
fn with_folder(more: &str) -> Dir {
    let dir = Dir::openshift("openshift");
    dir.shell(&format!("cp -r '{FOLDER}' ."));
    dir.append(
        CONFIG,
        &format!("extraManifests: [cluster-resources]\n{more}\n"),
    );
    dir
}

/// Writes the Ignition configs, and returns the warnings and the bootstrap host's files.
#[track_caller]
fn create(dir: &Dir) -> (String, BTreeMap<String, String>) {
    let warnings = dir.ok("create ignition-configs").err;
    (warnings, dir.shipped("bootstrap.ign"))
}

/// Returns how many of the bootstrap host's manifests have this text.
fn count(files: &BTreeMap<String, String>, text: &str) -> usize {
    let manifests = files.iter().filter(|(path, _)| {
        path.starts_with("/opt/openshift/") && !path.ends_with("cvo-overrides.yaml")
    });
    manifests.filter(|(_, file)| file.contains(text)).count()
}

/// Returns an ImageDigestMirrorSet for the release. `fields` are those of its entry beside `source`.
fn mirror_set(name: &str, fields: &str) -> String {
    format!(
        "apiVersion: config.openshift.io/v1\nkind: ImageDigestMirrorSet\nmetadata: {{name: {name}}}\n\
         spec: {{imageDigestMirrors: [{{source: {RELEASE}, {fields}}}]}}\n"
    )
}

#[test]
fn the_folder_of_oc_mirror_is_taken_as_it_is() {
    let dir = with_folder("");
    let (warnings, files) = create(&dir);
    let expected = format!(
        r#"[[registry]]
blocked = false
location = "{RELEASE}"
mirror-by-digest-only = false

[[registry.mirror]]
location = "mirror.example.com:8443/openshift/release-images"
pull-from-mirror = "digest-only"

[[registry.mirror]]
location = "mirror.example.com:8443/openshift/release-images"
pull-from-mirror = "tag-only"
"#
    );
    assert!(
        files[REGISTRIES].contains(&expected),
        "{}",
        files[REGISTRIES]
    );
    assert_eq!(files[REGISTRIES].matches("[[registry]]").count(), 3);
    assert!(files[SET_FOR_OC].contains("- mirror.example.com:8443/openshift/release-images\n"));
    for (text, times) in [
        ("kind: ImageDigestMirrorSet", 2),
        ("kind: ImageTagMirrorSet", 1),
        ("kind: CatalogSource", 1),
        ("mirrored-release-signatures", 1),
        ("kind: ClusterCatalog", 1),
        (
            "olm.operatorframework.io/metadata.name: cc-redhat-operator-index-v4-21\n",
            1,
        ),
        ("kind: UpdateService", 0),
    ] {
        assert_eq!(count(&files, text), times, "{text}");
    }
    let path = "manifests/updateService.yaml";
    assert!(warnings.contains(&format!(" -f {path}")), "{warnings}");
    assert_eq!(
        dir.read(path),
        dir.read("cluster-resources/updateService.yaml")
    );
    assert!(!warnings.contains("ClusterCatalog"), "{warnings}");
    assert!(!warnings.contains("is referenced by tag"), "{warnings}");

    dir.shell("rm cluster-resources/itms-oc-mirror.yaml");
    let (warnings, _) = create(&dir);
    assert!(
        warnings.contains("idms-oc-mirror.yaml:2: the release"),
        "{warnings}"
    );
}

#[test]
fn the_results_of_oc_mirrors_first_version_are_taken_too() {
    let dir = Dir::openshift("openshift");
    dir.append(CONFIG, "extraManifests: [results]\n");
    dir.shell("mkdir -p results/charts && echo a=b >results/mapping.txt");
    dir.write(
        "results/imageContentSourcePolicy.yaml",
        format!(
            "---\napiVersion: operator.openshift.io/v1alpha1\nkind: ImageContentSourcePolicy\n\
             metadata: {{name: release-0}}\n\
             spec: {{repositoryDigestMirrors: [{{source: {RELEASE}, mirrors: [old.example.com/r]}}]}}\n"
        ),
    );
    dir.write(
        "results/release-signatures/signature-sha256-ab.json",
        r#"{"kind": "ConfigMap", "apiVersion": "v1", "binaryData": {"sha256-ab-1": "YQ=="},
        "metadata": {"name": "sha256-ab", "namespace": "openshift-config-managed", "creationTimestamp": null}}"#,
    );
    let (warnings, files) = create(&dir);
    assert!(!warnings.contains("skipped-file"), "{warnings}");
    assert!(files[REGISTRIES].contains("old.example.com/r"));
    assert_eq!(count(&files, "sha256-ab-1"), 1);
}

#[test]
fn a_catalog_is_left_out_unless_the_install_has_its_kind_and_its_namespace() {
    let dir = with_folder(
        "capabilities: {baselineCapabilitySet: None, additionalEnabledCapabilities: [Ingress]}",
    );
    let (warnings, files) = create(&dir);
    assert!(
        warnings.contains("capability OperatorLifecycleManager,"),
        "{warnings}"
    );
    assert_eq!(count(&files, "kind: CatalogSource"), 0);

    assert!(
        warnings.contains("capability OperatorLifecycleManagerV1,"),
        "{warnings}"
    );
    assert_eq!(count(&files, "kind: ClusterCatalog"), 0);

    dir.replace(CONFIG, "[Ingress]", "[Ingress, OperatorLifecycleManager]");
    let (warnings, files) = create(&dir);
    assert!(warnings.contains("capability marketplace,"), "{warnings}");
    assert_eq!(count(&files, "kind: CatalogSource"), 0);

    // Under another name it is the user's own object, which is never left out.
    dir.shell(&format!("cd cluster-resources && mv {CATALOG} own.yaml"));
    dir.refuses(3, "create ignition-configs", &["own.yaml", "marketplace"]);
    dir.shell(&format!("cd cluster-resources && mv own.yaml {CATALOG}"));

    dir.write(
        "openshift/namespace.yaml",
        "{apiVersion: v1, kind: Namespace, metadata: {name: openshift-marketplace}}",
    );
    assert_eq!(count(&create(&dir).1, "kind: CatalogSource"), 1);

    dir.write(
        "openshift/hub.yaml",
        "{apiVersion: config.openshift.io/v1, kind: OperatorHub, metadata: {name: cluster}, spec: {}}",
    );
    dir.refuses(3, "validate", &["hub.yaml", "capability marketplace,"]);
}

#[test]
fn a_cluster_catalog_is_left_out_of_a_bootstrap_in_place() {
    let dir = with_folder("bootstrapInPlace: {installationDisk: /dev/sda}");
    dir.replace(CONFIG, "replicas: 3", "replicas: 1");
    let warnings = dir.ok("create single-node-ignition-config").err;
    assert!(warnings.contains("oc apply -f manifests/cc-"), "{warnings}");
    let files = dir.shipped("bootstrap-in-place-for-live-iso.ign");
    assert_eq!(count(&files, "kind: ClusterCatalog"), 0);
    assert_eq!(count(&files, "kind: CatalogSource"), 1);
}

#[test]
fn an_update_service_is_shipped_only_with_its_operator_and_a_namespace() {
    let dir = with_folder("");
    dir.shell("cp cluster-resources/updateService.yaml cluster-resources/own.yaml");
    dir.refuses(3, "create ignition-configs", &["own.yaml", "UpdateService"]);
    dir.shell("rm cluster-resources/own.yaml");

    dir.write(
        "openshift/operator.yaml",
        "{apiVersion: v1, kind: Namespace, metadata: {name: updates}}\n---\n\
         {apiVersion: operators.coreos.com/v1alpha1, kind: Subscription, \
         metadata: {name: a, namespace: updates}, spec: {name: cincinnati-operator}}\n",
    );
    assert_eq!(count(&create(&dir).1, "kind: UpdateService"), 0);
    dir.replace(
        "cluster-resources/updateService.yaml",
        "spec:",
        "  namespace: updates\nspec:",
    );
    assert_eq!(count(&create(&dir).1, "kind: UpdateService"), 1);
}

#[test]
fn a_copy_of_a_generated_object_does_not_take_its_place() {
    let dir = Dir::openshift("openshift");
    dir.ok("create manifests");
    dir.shell(&format!(
        "for copy in manifests/a.yaml openshift/z.yaml z.yml; do cp {SCHEDULER} $copy; done"
    ));
    dir.append(CONFIG, "extraManifests: [z.yml]\n");
    let (_, files) = create(&dir);
    assert_eq!(count(&files, "kind: Scheduler"), 1);
    assert!(files.contains_key(&format!("/opt/openshift/{SCHEDULER}")));
}

#[test]
fn the_bootstrap_host_gets_the_mirrors_of_the_final_manifests() {
    let dir = Dir::openshift("openshift");
    let policy = "NeverContactSource";
    dir.append(
        CONFIG,
        &format!("imageDigestSources: [{{source: {RELEASE}, mirrors: [m.test/own], sourcePolicy: {policy}}}]\n"),
    );
    let mirrors = || {
        let (_, files) = create(&dir);
        assert!(files[REGISTRIES].contains("blocked = true"));
        let quoted = files[REGISTRIES].split('"');
        let names = Vec::from_iter(quoted.filter_map(|text| text.strip_prefix("m.test/")));
        (names.join(" "), files.contains_key(SET_FOR_OC))
    };
    assert_eq!(mirrors(), ("own".into(), false));
    dir.replace(GENERATED_SET, "m.test/own", "m.test/edited");
    assert_eq!(mirrors(), ("edited".into(), false));

    let fields = format!("mirrors: [m.test/first, m.test/edited], mirrorSourcePolicy: {policy}");
    dir.write("openshift/added.yaml", mirror_set("added", &fields));
    assert_eq!(mirrors(), ("first edited".into(), true));
    dir.shell(&format!("rm openshift/added.yaml {GENERATED_SET}"));
    assert_eq!(mirrors(), ("own".into(), true));
}

#[test]
fn pin_asks_the_mirrors_that_the_next_run_would_give_the_cluster() {
    let dir = Dir::openshift("openshift");
    // Nothing listens at this port, so each mirror fails at once, and the error lists them all.
    let server = "127.0.0.1:1";
    let set = |name: &str| {
        let fields =
            format!("mirrors: ['{server}/{name}'], mirrorSourcePolicy: NeverContactSource");
        mirror_set(name, &fields)
    };
    let asked = |command: &str| {
        let message = dir.refuses(1, command, &[]);
        let lines = message.lines().filter_map(|line| line.strip_prefix("  "));
        let names = lines.filter_map(|line| line.strip_prefix(server)?.split(':').next());
        String::from_iter(names)
    };
    dir.write("sets/a.yaml", set("listed"));
    dir.append(CONFIG, "extraManifests: [sets]\n");
    assert_eq!(asked("pin"), "/listed");

    // The copy in manifests/ is stale now.
    dir.ok("create manifests");
    dir.write("sets/a.yaml", set("newer"));
    dir.write("openshift/b.yaml", set("added"));
    assert_eq!(asked("pin"), "/added/newer");

    let patch = format!(
        "{{op: replace, path: /spec/imageDigestMirrors/0/mirrors/0, value: '{server}/patched'}}"
    );
    dir.append(
        CONFIG,
        &format!("patches: [{{target: manifests/a.yaml, jsonPatch: [{patch}]}}]\n"),
    );
    assert_eq!(asked("coreos print-stream-json"), "/added/patched");
    dir.replace("manifests/a.yaml", "/listed", "/edited");
    assert_eq!(asked("pin"), "/added/edited");

    // An edit can take the set out of its file. A blank file is written again.
    dir.write(
        "manifests/a.yaml",
        "{apiVersion: v1, kind: Namespace, metadata: {name: a}}",
    );
    assert_eq!(asked("pin"), "/added");
    dir.write("manifests/a.yaml", "");
    assert_eq!(asked("pin"), "/added/patched");

    // A deleted copy stays deleted, unless its whole folder is.
    dir.shell("rm manifests/a.yaml");
    assert_eq!(asked("pin"), "/added");
    dir.ok("create manifests");
    assert_eq!(asked("pin"), "/added");
    dir.shell("rm -r manifests");
    assert_eq!(asked("pin"), "/added/patched");

    dir.shell("mkdir sets/old");
    dir.refuses(
        3,
        "pin",
        &["extraManifests[0]", "contains the subdirectory old"],
    );
    dir.shell("rmdir sets/old");

    dir.write("openshift/b.yaml", "spec: {imageDigestMirrors: [");
    dir.refuses(3, "pin", &["openshift/b.yaml"]);
}

#[test]
fn pin_names_no_proxy_when_a_mirror_fails_through_the_proxy() {
    let dir = Dir::openshift("openshift");
    let fields = "mirrors: [mirror.invalid/a], mirrorSourcePolicy: NeverContactSource";
    dir.write("openshift/a.yaml", mirror_set("a", fields));
    dir.append(CONFIG, "proxy: {httpsProxy: 'http://127.0.0.1:1'}\n");
    dir.refuses(1, "pin", &["through the proxy", "proxy.noProxy"]);
}

#[test]
fn the_mirror_sets_of_several_folders_share_one_copy_which_keeps_its_edits() {
    const COPY: &str = "manifests/idms-oc-mirror.yaml";
    let dir = with_folder("");
    create(&dir);
    dir.replace(
        COPY,
        "mirror.example.com:8443/openshift/release-images",
        "edited.test/a",
    );

    let more = mirror_set("more", "mirrors: [more.test/a]");
    dir.write("more/idms-oc-mirror.yaml", more.trim_end());
    dir.write(
        "new/idms-oc-mirror.yaml",
        format!(
            "\u{feff}# new\n---\n{}",
            mirror_set("new", "mirrors: [new.test/a]")
        ),
    );
    let mut list = "[cluster-resources]";
    for (next, mirrors) in [
        ("[cluster-resources, more, ./more]", [true, false]),
        ("[more, new, cluster-resources]", [true, true]),
        ("[new, cluster-resources]", [false, true]),
        ("[cluster-resources, new, more]", [true, true]),
    ] {
        dir.replace(CONFIG, list, next);
        list = next;
        let registries = &create(&dir).1[REGISTRIES];
        assert!(registries.contains("edited.test/a"), "{list}");
        let found = ["more.test/a", "new.test/a"].map(|name| registries.contains(name));
        assert_eq!(found, mirrors, "{list}");
    }

    dir.replace("new/idms-oc-mirror.yaml", "new.test/a", "new.test/A");
    dir.refuses(3, "validate", &["new/idms-oc-mirror.yaml:6"]);
    dir.write(
        "new/idms-oc-mirror.yaml",
        more.replace("more.test", "other.test"),
    );
    dir.refuses(
        3,
        "validate",
        &["more/idms-oc-mirror.yaml:1", "new/idms-oc-mirror.yaml:1"],
    );
    dir.shell(&format!("cp cluster-resources/{CATALOG} more"));
    dir.refuses(3, "create manifests", &["would both be copied to"]);
}

#[test]
fn okds_release_gets_the_mirrors_that_oc_mirror_lists_under_its_other_name() {
    const ALIAS: &str = "/opt/openshift/manifests/installer-okd-release-mirrors.yaml";
    const PUBLISHED: &str = "quay.io/okd/scos-release";
    let dir = Dir::openshift("okd");
    let set = |name, source, mirror| {
        let fields =
            format!("mirrors: ['127.0.0.1:1/{mirror}'], mirrorSourcePolicy: NeverContactSource");
        let text = mirror_set(name, &fields).replace(RELEASE, source);
        dir.write(&format!("sets/{name}.yaml"), text);
    };
    set("a", "quay.io/okd/scos-content", "release");
    set(
        "b",
        "registry.ci.openshift.org/origin/release-scos",
        "images",
    );
    dir.append(CONFIG, "extraManifests: [sets]\n");
    let (warnings, files) = create(&dir);
    assert!(!warnings.contains("incomplete-mirror"), "{warnings}");
    assert!(warnings.contains("mirrored-tag"), "{warnings}");
    for path in [REGISTRIES, SET_FOR_OC, ALIAS] {
        let text = &files[path];
        assert!(
            text.contains(PUBLISHED) && text.contains(":1/images"),
            "{text}"
        );
    }
    dir.refuses(1, "pin", &["127.0.0.1:1/images:4.21.0-okd-scos.11"]);

    // A wider source does not hide those mirrors, but an entry for the repository itself does.
    set("c", "quay.io/okd", "wide");
    let alias = &create(&dir).1[ALIAS];
    assert!(
        alias.contains(":1/images") && alias.contains(":1/wide/scos-release"),
        "{alias}"
    );
    set("c", PUBLISHED, "own");
    let (_, files) = create(&dir);
    assert!(!files.contains_key(ALIAS) && !files[SET_FOR_OC].contains(":1/images"));
}
