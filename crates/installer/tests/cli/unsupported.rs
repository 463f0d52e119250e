//! Variables and machine settings that are errors only in a run whose files they would make wrong.

use crate::support::*;

/// Returns a directory on OpenStack whose machines have the settings `machines`, given as YAML.
fn on_openstack(machines: &str) -> Dir {
    let dir = Dir::openshift("openshift");
    let platform = "openstack: {cloud: lab, defaultMachinePlatform: MACHINES, \
        apiVIPs: [198.51.100.5], ingressVIPs: [198.51.100.7]}";
    dir.replace(CONFIG, "none: {}", &platform.replace("MACHINES", machines));
    dir.write(CONFIG, dir.read(CONFIG).replace("192.0.2.", "198.51.100."));
    dir.write(
        "clouds.yaml",
        "clouds: {lab: {auth: {auth_url: 'https://a.test', username: a, password: b}}}",
    );
    dir
}

#[test]
fn a_bad_machine_setting_is_refused_where_machines_are_written_by_default() {
    let dir = on_openstack("{type: large, rootVolume: {size: 5, types: [fast]}}");
    assert!(dir.ok("validate").err.contains("warning[machine-setting]"));

    dir.shell("ln -s $installer openshift-install");
    let create = || {
        let mut command = dir.program(dir.path("openshift-install"));
        command.args(["create", "manifests"]);
        command
    };
    let messages = expect(3, &mut create()).err;
    assert!(messages.contains("rootVolume.size"), "{messages}");
    expect(0, create().env("INSTALLER_ALLOW", "machine-setting"));
}

#[test]
fn another_boot_image_is_refused_only_if_machines_would_name_it() {
    let dir = on_openstack("{type: large}");
    let create = |status| {
        let mut command = dir.command("create manifests");
        expect(
            status,
            command.env("OPENSHIFT_INSTALL_OS_IMAGE_OVERRIDE", "own"),
        )
        .err
    };
    assert!(create(0).contains("warning[ignored-variable]"));
    dir.append(CONFIG, "machineAPI: true\n");
    assert!(create(3).contains("the Machines would use a different image"));
}

#[test]
fn certificates_that_openshift_install_would_load_are_not_passed_over() {
    let dir = Dir::openshift("openshift");
    let create = |status| {
        let mut command = dir.command("create manifests");
        expect(
            status,
            command.env("OPENSHIFT_INSTALL_LOAD_CLUSTER_CERTS", "true"),
        )
        .err
    };
    assert!(create(0).contains("warning[ignored-variable]"));
    dir.write("tls/root-ca.crt", "own");
    assert!(create(3).contains("would not get the certificates in tls/"));
}
