//! Tests of what OpenShift's bootstrap host is told about its release. `hack/e2e` boots the host.

use crate::support::*;

/// Returns a directory with the OpenShift example for `release`, and `more` added to its config.
fn example_for(release: &str, more: &str) -> Dir {
    let dir = Dir::openshift("openshift");
    let example = dir.read(CONFIG);
    let lines = example.lines().filter(|line| !line.starts_with("release:"));
    let config = lines.collect::<Vec<_>>().join("\n");
    dir.write(CONFIG, format!("{config}\nrelease: {release}\n{more}"));
    dir
}

#[test]
fn the_bootstrap_host_is_given_the_os_stream() {
    let preview = "featureSet: TechPreviewNoUpgrade\nosImageStream: rhel-10\n";
    for (release, more, stream) in [
        ("4.21.0", "", ""),
        ("4.22.0", "", "rhel-9"),
        ("4.22.0", preview, "rhel-10"),
        ("5.0.0", "", "rhel-10"),
        ("5.0.0", "osImageStream: rhel-9\n", "rhel-9"),
    ] {
        let dir = example_for(release, more);
        dir.ok("create ignition-configs");
        let variables = &dir.shipped("bootstrap.ign")["/etc/installer/bootstrap.env"];
        assert_eq!(
            dir.shell(&format!("{variables}printf %s \"$OS_STREAM\"")),
            stream,
            "{release} {more}"
        );
    }
}

#[test]
fn okd_4_18_cannot_bootstrap_in_place() {
    let disk = "bootstrapInPlace: {installationDisk: /dev/sda}\n";
    let create = "create single-node-ignition-config";
    let single_node = |release| {
        let dir = example_for(release, disk);
        dir.replace(CONFIG, "replicas: 3", "replicas: 1");
        dir
    };
    single_node("4.18.0-okd-scos.10").refuses(3, create, &["Fedora CoreOS", "OKD 4.19"]);
    single_node("4.18.1").ok(create);
    single_node("4.19.0-okd-scos.1").ok(create);
}
