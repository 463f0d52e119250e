//! Tests of the protections that are on by default, and of the older defaults that a directory from
//! version 0.1 keeps.

use crate::support::*;
use base64::prelude::*;

/// The drop-in on a node that blocks pods from the metadata service.
const FILTER: &str = "/etc/systemd/system/kubelet.service.d/installer-metadata.conf";
/// The API server's encryption config on a control-plane node.
const ENCRYPTION: &str = "/etc/kubernetes/pki/encryption.yaml";

/// Returns whether `user-data/ROLE.ign` writes a file at this path.
fn ships(dir: &Dir, role: &str, path: &str) -> bool {
    dir.shipped(&format!("user-data/{role}.ign"))
        .contains_key(path)
}

/// Changes the lock to look as if version 0.1 had written it.
fn downgrade_lock(dir: &Dir) {
    let mut lock = dir.json("state/lock.json");
    lock["remembered"]
        .as_object_mut()
        .unwrap()
        .remove("defaults")
        .unwrap();
    dir.write("state/lock.json", lock.to_string());
}

#[test]
fn encryption_is_on_by_default_and_remembered_when_the_field_is_removed() {
    for (line, is_on) in [("", true), ("kubernetes: {encryptSecrets: false}", false)] {
        let dir = Dir::kubernetes(line);
        dir.ok("create user-data");
        dir.configure("");
        assert!(dir.ok("create user-data").err.contains("Nothing changed"));
        assert_eq!(ships(&dir, "master", ENCRYPTION), is_on);

        let with_same_keys = Dir::kubernetes("");
        with_same_keys.write(SECRETS, dir.read(SECRETS));
        with_same_keys.ok("create user-data");
        assert_eq!(ships(&with_same_keys, "master", ENCRYPTION), is_on);

        dir.ok("rotate --all");
        dir.ok("create user-data");
        assert!(ships(&dir, "master", ENCRYPTION));
    }
}

#[test]
fn pods_are_kept_from_the_metadata_service_unless_a_cluster_may_depend_on_it() {
    let dir = Dir::kubernetes(
        "compute: [{name: worker}, {name: open, node: {blockedMetadataAddresses: []}}]",
    );
    dir.ok("create user-data");
    let filtered = || ["init", "master", "worker", "open"].map(|role| ships(&dir, role, FILTER));
    assert_eq!(filtered(), [true, true, true, false]);
    downgrade_lock(&dir);
    for _ in 0..2 {
        assert!(
            dir.ok("create user-data")
                .err
                .contains("certs check-expiration")
        );
        assert_eq!(filtered(), [true, true, false, false]);
    }
}

#[test]
fn a_control_plane_node_leaves_room_in_ec2s_limit() {
    for (os, path) in [
        ("flatcar", "user-data/init.ign"),
        ("ubuntu", "user-data/init.yaml"),
    ] {
        let dir = Dir::kubernetes(&format!(
            "platform: {{aws: {{region: us-east-1}}}}\ncontrolPlane: {{node: {{os: {os}}}}}"
        ));
        dir.ok("create user-data");
        assert!(
            dir.read(path).len() <= 16_384 - 2_800,
            "{}",
            dir.read(path).len()
        );
        assert!(dir.shipped(path)["/etc/kubernetes/pki/ca.key"].contains("PRIVATE KEY"));
        assert!(dir.ok("create user-data").err.contains("Nothing changed"));
    }
}

#[test]
fn a_secret_file_is_private_on_the_node_unless_it_has_a_mode() {
    let key = "'-----BEGIN PRIVATE KEY-----'";
    let dir = Dir::kubernetes(&format!(
        "compute: [{{name: worker, node: {{files: [{{path: /a, content: {key}}}, {{path: /b, content: '{{env://HOME}}'}}, \
         {{path: /c, content: {key}, mode: '0640'}}, {{path: /d, content: plain}}]}}}}]"
    ));
    dir.ok("create user-data");
    let files = dir.contents("user-data/worker.ign").files;
    assert_eq!(
        ["/a", "/b", "/c", "/d"].map(|path| files[path].mode),
        [0o600, 0o600, 0o640, 0o644]
    );
}

#[test]
fn a_download_over_http_needs_a_signature() {
    let site = "kubernetes: {packageURL: 'http://mirror.example.com'}";
    let dir = Dir::kubernetes(site);
    dir.refuses(3, "create user-data", &["packageURL", "plain http"]);
    dir.configure(&format!(
        "{site}\ncontrolPlane: {{node: {{os: ubuntu}}}}\ncompute: [{{name: worker, node: {{os: ubuntu}}}}]"
    ));
    let variables = || {
        dir.ok("create user-data");
        dir.shipped("user-data/init.yaml")["/etc/installer/node.env"].clone()
    };
    assert!(variables().contains("KEY_FINGERPRINT=DE15B14486CD377B9E876E1A234654DA9A296436"));
    dir.replace(
        CONFIG,
        "{packageURL",
        &format!(
            "{{packageKeyFingerprint: '{}', packageURL",
            "ab12 ".repeat(10)
        ),
    );
    assert!(variables().contains(&format!("KEY_FINGERPRINT={}", "AB12".repeat(10))));
}

#[test]
fn an_aks_token_expires_and_a_rerun_renews_it() {
    let dir = Dir::example("aks");
    dir.shell("sed -i '/^compute:/,$d' install-config.yaml");
    dir.append(
        CONFIG,
        "compute: [{name: a, node: {bootstrapToken: abcdef.0123456789abcdef}}]\n",
    );
    let expiry_at = |now: &str| {
        expect(0, dir.command("create user-data").env("INSTALLER_NOW", now));
        let data = dir.json("manifests/bootstrap-token-abcdef.yaml")["data"].take();
        Some(
            String::from_utf8(
                BASE64_STANDARD
                    .decode(data["expiration"].as_str()?)
                    .unwrap(),
            )
            .unwrap(),
        )
    };
    assert_eq!(expiry_at(NOW).unwrap(), "2030-01-02T00:00:00Z");
    assert_eq!(
        expiry_at("2030-01-01T11:00:00Z").unwrap(),
        "2030-01-02T00:00:00Z"
    );
    assert_eq!(
        expiry_at("2030-01-01T13:00:00Z").unwrap(),
        "2030-01-02T13:00:00Z"
    );
    assert_eq!(dir.status()["validUntil"], "2030-01-02T13:00:00Z");
    downgrade_lock(&dir);
    assert_eq!(expiry_at(NOW), None);
    dir.replace(
        CONFIG,
        "  version:",
        "  bootstrapTokenTTL: 720h\n  version:",
    );
    assert_eq!(expiry_at(NOW).unwrap(), "2030-01-31T00:00:00Z");
    dir.replace(CONFIG, "720h", "a month");
    dir.refuses(3, "create user-data", &["bootstrapTokenTTL", "720h"]);
}

#[test]
fn a_remembered_variable_that_disables_a_check_is_reported_until_rotation() {
    let name = "OPENSHIFT_INSTALL_EXPERIMENTAL_DISABLE_IMAGE_POLICY";
    let dir = Dir::openshift("openshift");
    expect(0, dir.command("create manifests").env(name, "true"));
    for command in ["create manifests", "status"] {
        assert!(dir.ok(command).err.contains(name));
    }
    dir.ok("rotate --all");
    assert!(!dir.read("state/lock.json").contains(name));
}

#[test]
fn a_control_plane_node_fits_into_the_user_data_of_ec2() {
    for os in ["flatcar", "fedora-coreos", "ubuntu"] {
        let dir = Dir::empty();
        let pool = format!("controlPlane: {{node: {{os: {os}}}}}");
        let cluster = "apiVersion: v1, baseDomain: example.com, metadata: {name: lab}";
        let platform = "distribution: kubernetes, platform: {aws: {region: us-east-1}}";
        dir.write(
            CONFIG,
            format!("{{{cluster}, {platform}, {pool}, sshKey: {SSH_KEY}}}"),
        );
        dir.ok("create user-data");
        let largest = dir.outputs().values().map(Vec::len).max().unwrap();
        assert!(largest <= 16384, "{os}: {largest}");
    }
}
