//! Tests that `status` and `diff` name the inputs that made a file stale.

use crate::support::*;

#[test]
fn status_and_diff_name_the_field_that_changed() {
    let dir = Dir::example("kubernetes");
    dir.ok("create user-data");
    dir.append(
        CONFIG,
        "networking: {clusterNetwork: [{cidr: 10.32.0.0/12}]}\n",
    );
    for command in ["status", "diff"] {
        let report = dir.ok(command).out;
        assert!(
            report.contains("why: install-config (networking.clusterNetwork changed) -> kubeadm"),
            "{report}"
        );
    }
    dir.replace(CONFIG, "team: web", "team: db");
    assert!(
        dir.ok("status")
            .out
            .contains("compute[0].node.labels.example.com/team changed, ")
    );
}

#[test]
fn every_changed_input_of_a_file_is_named() {
    let dir = Dir::openshift("aws");
    dir.ok("create manifests");
    dir.replace("platform-facts.yaml", "Z0000000EXAMPLE", "Z1");
    dir.append(CONFIG, "fips: false\n");
    let report = dir.ok("status").out;
    let expected = "install-config (fips changed) and platform-facts (changed) -> cloud -> dns";
    assert!(report.contains(expected), "{report}");
}

#[test]
fn without_credentials_the_manifests_that_hold_none_are_still_compared() {
    let dir = Dir::openshift("aws");
    dir.replace(CONFIG, "credentialsMode: Manual", "");
    dir.write(
        ".aws/credentials",
        "[default]\naws_access_key_id = a\naws_secret_access_key = b\n",
    );
    dir.ok("create manifests");
    dir.shell("rm -r .aws");
    dir.replace("platform-facts.yaml", "Z0000000EXAMPLE", "Z1");
    assert_eq!(
        dir.status()["stale"][0]["path"],
        "manifests/cluster-dns-02-config.yml"
    );
}
