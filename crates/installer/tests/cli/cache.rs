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
fn a_rerun_repeats_the_checks_unless_they_found_nothing_in_the_same_files() {
    let dir = Dir::openshift("openshift");
    let machine_config = |version: &str| {
        let text = format!(
            "apiVersion: machineconfiguration.openshift.io/v1\nkind: MachineConfig\n\
             metadata: {{name: a, labels: {{machineconfiguration.openshift.io/role: worker}}}}\n\
             spec: {{config: {{ignition: {{version: {version}}}}}}}\n"
        );
        dir.write("openshift/a.yaml", text);
    };
    machine_config("3.2.0");
    dir.ok("create manifests");
    machine_config("9.9.9");
    dir.refuses(3, "create manifests", &["invalid-machine-config"]);
    dir.ok("create manifests --allow invalid-machine-config");
    dir.refuses(3, "create manifests", &["invalid-machine-config"]);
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

#[test]
fn the_first_rerun_of_a_kubeadm_cluster_leaves_the_cache_as_it_is() {
    let dir = Dir::example("kubernetes");
    dir.ok("create user-data");
    dir.shell("cp state/cache.json first");
    dir.ok("create user-data");
    assert_eq!(dir.read("state/cache.json"), dir.read("first"));
}
