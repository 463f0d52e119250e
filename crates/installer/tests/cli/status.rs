//! Tests that `status` and `diff` name the inputs that made a file stale, and exit accordingly.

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
            report.contains("why: install-config (networking.clusterNetwork changed)\n"),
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
    let expected = "install-config (fips changed) and platform-facts (changed)\n";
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

#[test]
fn the_exit_code_tells_stale_files_from_conflicts_and_errors() {
    let dir = Dir::kubernetes("kubernetes: {extraSANs: [a.example.com]}");
    let exits = |status, closing_line| {
        for command in ["status", "diff"] {
            dir.ok(command);
            let printed = expect(status, &mut dir.command(&format!("{command} --exit-code")));
            assert!(
                (printed.out + &printed.err).contains(closing_line),
                "{command}"
            );
        }
    };
    exits(9, "Run `installer create user-data`");
    dir.ok("create manifests");
    exits(0, "Up to date");
    dir.replace(
        "kubeadm/init.yaml",
        "- a.example.com",
        "- a.example.com\n  - b.example.com",
    );
    exits(0, "Up to date");
    dir.configure("kubernetes: {extraSANs: [c.example.com]}");
    exits(4, "`installer create --prefer mine`");
    dir.ok("create --prefer generated");
    dir.configure("");
    exits(9, "Run `installer create` to update");
    dir.write("manifests/a.yaml", "a: [");
    exits(3, "would fail");
}

#[test]
fn json_has_the_warnings_and_the_errors_of_an_invalid_config() {
    let dir = Dir::kubernetes("");
    assert!(
        dir.status()["warnings"]
            .to_string()
            .contains("clock-overridden")
    );
    dir.configure("kubernetes: 1");
    for command in ["status -o json", "diff -o json"] {
        let report: serde_json::Value = expect(3, &mut dir.command(command)).out.parse().unwrap();
        assert_eq!(report["upToDate"], false);
        assert_eq!(report["errors"][0]["field"], "kubernetes");
    }
}

#[test]
fn the_exit_code_works_in_a_clone_without_the_secrets() {
    let dir = Dir::kubernetes("");
    dir.ok("create user-data");
    dir.shell("rm -r state/secrets.json state/cache.json user-data auth");
    let printed = dir.ok("status --exit-code");
    assert!(printed.out.contains("were not compared"), "{}", printed.out);
    dir.configure("kubernetes: {extraSANs: [a.example.com]}");
    dir.refuses(9, "diff --exit-code", &["where the secrets are available"]);
    dir.write("manifests/a.yaml", "a: [");
    expect(3, &mut dir.command("status --exit-code"));
}
