//! Tests of the commands that only print, such as `graph` and `explain`, and of what all commands
//! share: logging and file ownership.

use crate::support::*;
use std::os::unix::fs::MetadataExt;

#[test]
fn graph_marks_what_is_stale() {
    let dir = Dir::openshift("openshift");
    dir.ok("create ignition-configs");
    let fresh = dir.ok("graph").out;
    assert!(fresh.starts_with("digraph") && fresh.contains("root-ca"));
    assert!(dir.ok("graph manifests").out.len() < fresh.len());
    assert!(dir.ok("graph --format mermaid").out.contains("-->"));
    dir.replace(CONFIG, "replicas: 2", "replicas: 0");
    assert!(dir.ok("graph").out.matches("stale").count() > fresh.matches("stale").count());
}

#[test]
fn version_explain_schema_and_completion_work_without_a_config() {
    let dir = Dir::empty();
    assert!(
        dir.ok("version")
            .out
            .contains("\nrelease image quay.io/openshift-release-dev/ocp-release:4.21")
    );
    assert!(dir.ok("explain compute.node.os").out.contains("flatcar"));
    let schema: serde_json::Value = dir.ok("schema").out.parse().unwrap();
    assert!(schema["properties"]["metadata"]["properties"]["name"].is_object());
    let patch = &schema["properties"]["patches"]["items"]["properties"];
    assert_eq!(patch["jsonPatch"]["items"]["required"][0], "op");
    assert!(dir.ok("completion bash").out.contains("ignition-configs"));
    dir.refuses(3, "explain basedomian", &["baseDomain"]);
    dir.refuses(2, "create install-config", &["--example"]);
    dir.refuses(2, "create cluster", &["does not"]);
}

#[test]
fn piped_output_is_plain_and_can_be_silenced() {
    let dir = Dir::example("kubernetes");
    let printed = dir.ok("create manifests");
    assert!(
        printed.out.is_empty()
            && printed.err.contains("Next:")
            && !printed.err.contains(['\x1b', '\r'])
    );
    assert_eq!(dir.ok("--log-level error create user-data").err, "");
}

#[test]
fn a_run_as_root_leaves_the_files_to_the_directorys_owner() {
    let dir = Dir::example("kubernetes");
    if dir.path("").metadata().unwrap().uid() != 0 {
        return eprintln!("skipped: this needs root");
    }
    dir.append(CONFIG, "pki: {folder: keys/pki}\n");
    dir.shell("chown -R 1234:1234 .");
    dir.ok("create pki");
    dir.ok("create user-data");
    dir.ok("rotate --all");
    assert_eq!(dir.shell("find . ! -uid 1234 -o ! -gid 1234"), "");
}

#[test]
fn graph_lists_the_machine_api_in_a_directory_started_as_openshift_install() {
    let lists_machine_api = |program: &str| {
        let dir = Dir::openshift("vsphere");
        dir.shell(&format!(
            "ln -s $installer {program}; ./{program} create manifests"
        ));
        let has_machine_sets = dir.outputs().keys().any(|path| path.contains("machineset"));
        let is_listed = dir.ok("graph manifests").out.contains("\"machine-api\"");
        assert_eq!(is_listed, has_machine_sets, "{program}");
        is_listed
    };
    assert!(lists_machine_api("openshift-install"));
    assert!(!lists_machine_api("installer"));
}
