//! Tests of the cache of generated assets: when it is used, and that it never changes the output.

use crate::support::*;

#[test]
fn a_damaged_cache_changes_no_output() {
    let dir = Dir::openshift("openshift");
    dir.ok("create ignition-configs");
    let before = dir.outputs();
    for damage in [
        "rm state/cache.json",
        "truncate -s 99 state/cache.json",
        "sed -i s/worker/x/ state/cache.json",
    ] {
        dir.shell(damage);
        dir.ok("create ignition-configs");
        assert!(dir.outputs() == before);
    }
}

#[test]
fn the_cache_is_invalidated_by_the_binarys_content_and_not_its_timestamp() {
    let dir = Dir::example("kubernetes");
    dir.ok("create manifests");
    let run = "./copy create manifests --log-level debug 2>&1 | grep '\"kubeadm\"'";
    assert!(
        dir.shell(&format!("cp $installer copy; touch -d @1 copy; {run}"))
            .contains("cached")
    );
    assert!(
        dir.shell(&format!("echo >>copy; touch -d @1 copy; {run}"))
            .contains("generated")
    );
}

#[test]
fn debug_shows_each_asset_with_its_time_and_origin() {
    let dir = Dir::example("kubernetes");
    let first = dir.ok("create user-data --log-level debug").err;
    let second = dir.ok("create user-data --log-level debug").err;
    for (log, line) in [
        (&first, r#"asset name="kubeadm": generated time="#),
        (&second, r#"asset name="kubeadm": cached time="#),
        (&second, r#"asset name="ca.key": kept time="#),
    ] {
        assert!(log.contains(line), "{line} is not in:\n{log}");
    }
}
