//! Tests of configs that list hosts: the hosts' files, `delivery/`, `show`, and errors in the list.

use crate::support::*;
use std::{fs, os::unix::fs::PermissionsExt};

#[test]
fn delivery_files_are_reproducible_and_private_and_include_edits() {
    let dir = Dir::example("kubernetes-proxmox");
    dir.replace(CONFIG, "[nocloud]", "[nocloud, guestinfo]");
    dir.shell("git init -q; $installer create user-data");
    let first = dir.outputs();
    dir.shell("rm -r delivery hosts state/cache.json; INSTALLER_NOW=2030-01-02T00:00:00Z $installer create user-data");
    assert!(dir.outputs() == first);
    for path in ["delivery/worker-0.iso", "delivery/worker-0.guestinfo.json"] {
        assert_eq!(
            fs::metadata(dir.path(path)).unwrap().permissions().mode() & 0o777,
            0o600
        );
        dir.shell(&format!(
            "git check-ignore {path} && git check-ignore state/base/{path}"
        ));
    }
    dir.append("hosts/worker-0.yaml", "timezone: Europe/Oslo\n");
    dir.ok("create user-data");
    dir.shell("grep -q Europe/Oslo delivery/worker-0.iso");
    assert_eq!(
        dir.json("inventory.json")["hosts"]["cp-1"]["file"],
        "hosts/cp-1.yaml"
    );
}

#[test]
fn an_edit_in_kubeadm_reaches_a_host_with_a_node_section() {
    let dir = Dir::example("kubernetes-proxmox");
    dir.replace(
        CONFIG,
        "name: worker-0",
        "name: worker-0\n    node: {labels: {rack: r1}}",
    );
    dir.ok("create manifests");
    let flags = "nodeRegistration:\n  kubeletExtraArgs: [{name: node-labels, value: by=hand}, {name: v, value: '3'}]";
    dir.replace("kubeadm/join-worker.yaml", "nodeRegistration:", flags);
    dir.ok("create user-data");
    let show = |host| {
        dir.ok(&format!(
            "show hosts/{host}.yaml /etc/installer/kubeadm.yaml --show-secrets"
        ))
        .out
    };
    assert!(show("worker-0").contains("by=hand,rack=r1") && show("worker-0").contains("name: v"));
    assert!(show("worker-1").contains("by=hand") && !show("worker-1").contains("rack"));
}

#[test]
fn show_prints_a_secret_file_only_with_show_secrets() {
    let dir = Dir::openshift("openshift");
    dir.ok("create ignition-configs");
    let listing = dir.ok("show bootstrap.ign").out;
    assert!(listing.contains("/etc/systemd/system/bootkube.service\n"));
    let scheduler = dir
        .ok(&format!("show bootstrap.ign /opt/openshift/{SCHEDULER}"))
        .out;
    assert_eq!(scheduler, dir.read(SCHEDULER));
    for path in [
        "/root/.docker/config.json",
        "/opt/openshift/manifests/machine-config-server-tls-secret.yaml",
    ] {
        assert!(listing.contains(&format!("{path}  (secret)")));
        dir.refuses(
            3,
            &format!("show bootstrap.ign {path}"),
            &["--show-secrets"],
        );
    }
    dir.refuses(
        3,
        "show bootstrap.ign /etc/mtod",
        &["did you mean /etc/motd"],
    );
    dir.refuses(3, "show metadata.json", &["neither"]);
}

#[test]
fn errors_in_hosts_have_their_lines_even_for_keys_with_dots_or_in_another_case() {
    let config = r#"apiVersion: v1
distribution: kubernetes
baseDomain: a.test
metadata: {name: b}
compute:
- name: w
  node:
    labels: {a.test/team: "not valid!"}
  hosts:
  - name: one
    node:
      labels:
        Rack: x
        rack: "not valid!"
        a.test/row: "not valid!"
  - name: two
    mac: 52:54:00:00:00:01
    MAC: 52:54:00:00:00:02
    addresses: [bad]
    Addresses: [10.0.0.1/8]
"#;
    let dir = Dir::empty();
    dir.write(CONFIG, config);
    dir.refuses(3, "validate", &[":8:", ":14:", ":15:", ":18:", ":19:"]);
}
