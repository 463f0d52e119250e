//! Tests of `state/lock.json`: the targets that it records, and locks from earlier and later
//! releases.

use crate::support::*;

#[test]
fn earlier_targets_are_read_from_the_lock_or_recovered_without_it() {
    let dir = Dir::example("kubernetes");
    dir.ok("create manifests");
    dir.write("state/base/.DS_Store", "");
    dir.ok("create manifests");
    dir.shell("rm state/lock.json");
    dir.ok("create manifests");
    assert!(!dir.path("auth").exists());

    dir.ok("create user-data");
    let before = dir.outputs();
    dir.shell("rm state/lock.json");
    dir.ok("create manifests");
    assert!(dir.outputs() == before);
    dir.replace(
        "state/lock.json",
        "\"user-data\"",
        "\"later\", \"user-data\"",
    );
    dir.refuses(3, "create manifests", &["later", "upgrade"]);
}

#[test]
fn the_lock_keeps_unknown_fields_and_is_refused_without_a_required_one() {
    let dir = Dir::example("kubernetes");
    dir.ok("create manifests");
    dir.replace("state/lock.json", "{", r#"{"later": [1],"#);
    dir.ok("create user-data");
    assert_eq!(dir.json("state/lock.json")["later"][0], 1);
    dir.replace("state/lock.json", "\"targets\"", "\"lost\"");
    dir.refuses(3, "create manifests", &["damaged"]);
}

#[test]
fn a_manifest_emptied_under_an_earlier_release_counts_as_deleted() {
    let dir = Dir::openshift("openshift");
    dir.ok("create manifests");
    let path = "openshift/99_kubeadmin-password-secret.yaml";
    dir.shell(&format!("rm state/checksums*; : >{path}"));
    dir.replace(
        "state/lock.json",
        "\"restores_empty_files\": true",
        "\"restores_empty_files\": false",
    );
    dir.ok("create manifests");
    assert_eq!(dir.status()["deleted"][0], path);
}
