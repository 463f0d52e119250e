//! Tests of `create kubeconfig`, and of the names in `auth/kubeconfig`.

use crate::support::*;
use base64::prelude::*;
use jiff::Timestamp;
use serde_json::{Value, json};
use std::{fs, os::unix::fs::symlink};
use x509_parser::pem::parse_x509_pem;

const ADMIN: &str = "auth/kubeconfig";
const FOR_ANN: &str = "create kubeconfig --user ann";

fn cluster(more: &str) -> Dir {
    let dir = Dir::kubernetes(more);
    dir.ok("create user-data");
    dir
}

fn parse(kubeconfig: &str) -> Value {
    yaml::documents(kubeconfig).unwrap().remove(0)
}

fn certificate(kubeconfig: &str) -> Vec<u8> {
    let data = &parse(kubeconfig)["users"][0]["user"]["client-certificate-data"];
    BASE64_STANDARD.decode(data.as_str().unwrap()).unwrap()
}

/// The fields of a kubeconfig's certificate that the tests compare.
struct Details {
    subject: String,
    not_before: Timestamp,
    not_after: Timestamp,
    public_key: Vec<u8>,
}

fn details(kubeconfig: &str) -> Details {
    let (_, pem) = parse_x509_pem(&certificate(kubeconfig)).unwrap();
    let parsed = pem.parse_x509().unwrap();
    let validity = parsed.validity();
    Details {
        subject: parsed.subject().to_string(),
        not_before: Timestamp::from_second(validity.not_before.timestamp()).unwrap(),
        not_after: Timestamp::from_second(validity.not_after.timestamp()).unwrap(),
        public_key: parsed.public_key().raw.into(),
    }
}

/// Asserts that openssl accepts the kubeconfig's certificate as a client's, under the CA `ca`.
fn assert_signed_by(kubeconfig: &str, ca: &str) {
    let dir = Dir::empty();
    dir.write("ca.crt", ca);
    dir.write("user.crt", certificate(kubeconfig));
    dir.shell("openssl verify -no_check_time -purpose sslclient -CAfile ca.crt user.crt");
}

#[test]
fn each_kubeconfig_has_a_new_key_and_all_groups_and_nothing_is_stored() {
    let dir = cluster("");
    let before = dir.files();
    let first = dir.ok(&format!(
        "{FOR_ANN} --group c --group a --group b --group a"
    ));
    let second = dir.ok(&format!("{FOR_ANN} --ttl 90m"));
    let links = Dir::empty();
    let drop_in = links.path("openshift-install");
    symlink(env!("CARGO_BIN_EXE_installer"), &drop_in).unwrap();
    expect(0, dir.program(drop_in).args(FOR_ANN.split(' ')));
    assert!(dir.files() == before);

    let (one, other) = (details(&first.out), details(&second.out));
    assert_eq!(one.subject, "O=c, O=a, O=b, CN=ann");
    assert_eq!(one.not_before.to_string(), "2029-12-31T23:55:00Z");
    assert_eq!(one.not_after.to_string(), "2030-01-01T08:00:00Z");
    assert_eq!(other.not_after.to_string(), "2030-01-01T01:30:00Z");
    assert_ne!(one.public_key, other.public_key);
    assert!(first.err.contains("valid until 2030-01-01T08:00:00Z."));
    assert!(first.err.contains("cannot be revoked"));
    assert_signed_by(
        &first.out,
        dir.json(SECRETS)["identity"]["ca.crt"].as_str().unwrap(),
    );

    let kubeconfig = parse(&first.out);
    assert_eq!(kubeconfig["clusters"], dir.json(ADMIN)["clusters"]);
    assert_eq!(kubeconfig["current-context"], "ann@lab");
    assert_eq!(kubeconfig["users"][0]["name"], "ann@lab");
}

#[test]
fn unusable_and_reserved_names_are_refused() {
    let dir = cluster("");
    for (arguments, cause) in [
        ("--user=", "is empty"),
        ("--user ann --group=", "is empty"),
        ("--user a\nb", "control character"),
        ("--user ann --group dev,ops", "repeat --group"),
        (&format!("--user {}", "a".repeat(257)), "longer than"),
        ("--user system:node:a", "--allow system-identity"),
        (
            "--user ann --group a --group system:masters",
            "--allow system-identity",
        ),
    ] {
        dir.refuses(3, &format!("create kubeconfig {arguments}"), &[cause]);
    }
    dir.refuses(2, &format!("{FOR_ANN} --ttl 0s"), &["--ttl"]);
    dir.ok(&format!("{FOR_ANN} --group cn=dev,ou=groups"));

    let master = format!("{FOR_ANN} --group system:masters");
    dir.ok(&format!("{master} --allow system-identity"));
    expect(
        0,
        dir.command(&master)
            .env("INSTALLER_ALLOW", "system-identity"),
    );
    dir.append(CONFIG, "allow: [system-identity]\n");
    dir.ok(&master);
}

#[test]
fn only_the_clusters_stored_ca_signs() {
    let dir = Dir::kubernetes("");
    dir.refuses(3, FOR_ANN, &["no CA to sign the certificate"]);
    dir.ok("create manifests");
    dir.refuses(3, FOR_ANN, &["no CA to sign the certificate"]);
    dir.ok("create user-data");
    dir.write(SECRETS, cluster("").read(SECRETS));
    dir.refuses(3, FOR_ANN, &["does not match"]);
    fs::remove_file(dir.path(SECRETS)).unwrap();
    dir.refuses(3, FOR_ANN, &["is missing"]);

    Dir::kubernetes("installed: true").refuses(3, FOR_ANN, &["the cluster's keys are missing"]);
    for example in ["eks", "aks"] {
        Dir::example(example).refuses(3, FOR_ANN, &["created elsewhere"]);
    }
    let ca = &cluster("").json(SECRETS)["identity"]["ca.crt"];
    let workers = Dir::kubernetes(&format!(
        "existingCluster: {{endpoint: 'a.example.com:6443', certificateAuthority: {ca}}}\n\
         kubernetes: {{version: 1.34.3}}\n\
         compute: [{{name: worker, node: {{bootstrapToken: abcdef.0123456789abcdef}}}}]"
    ));
    workers.refuses(3, FOR_ANN, &["directory that created the cluster"]);
}

#[test]
fn a_certificate_does_not_outlive_its_ca() {
    let dir = cluster("");
    let at = |status, now| expect(status, dir.command(FOR_ANN).env("INSTALLER_NOW", now));
    let late = at(0, "2039-12-29T23:00:00Z");
    assert_eq!(
        details(&late.out).not_after.to_string(),
        "2039-12-30T00:00:00Z"
    );
    assert!(late.err.contains("when the cluster's CA expires"));
    assert!(at(3, "2040-01-01T00:00:00Z").err.contains("expired on"));
}

#[test]
fn the_ca_in_the_pki_folder_signs_unless_it_was_replaced() {
    let dir = Dir::kubernetes("pki: {folder: pki}");
    dir.ok("create pki");
    dir.refuses(3, FOR_ANN, &["no CA to sign the certificate"]);
    dir.ok("create user-data");
    assert_signed_by(&dir.ok(FOR_ANN).out, &dir.read("pki/master/ca.crt"));
    fs::remove_file(dir.path("pki/master/ca.key")).unwrap();
    dir.refuses(3, FOR_ANN, &["ca.key"]);
    fs::remove_dir_all(dir.path("pki")).unwrap();
    dir.ok("create pki");
    dir.refuses(3, FOR_ANN, &["has changed"]);
}

#[test]
fn on_openshift_the_admin_signer_signs_and_the_routers_ca_is_trusted() {
    let dir = Dir::openshift("openshift");
    dir.ok("create ignition-configs");
    let identity = dir.json(SECRETS)["identity"].take();
    let mut lock = dir.json("state/lock.json");
    lock["remembered"]["router-ca"] = identity["root-ca.crt"].clone();
    dir.write("state/lock.json", lock.to_string());
    let without_router = dir.json(ADMIN);
    dir.ok("create ignition-configs");

    let printed = dir.ok(FOR_ANN).out;
    assert_signed_by(
        &printed,
        identity["admin-kubeconfig-signer.crt"].as_str().unwrap(),
    );
    assert_eq!(parse(&printed)["clusters"], dir.json(ADMIN)["clusters"]);
    assert_ne!(parse(&printed)["clusters"], without_router["clusters"]);
    assert_eq!(parse(&printed)["current-context"], "ann@demo");
}

/// Returns a directory whose `auth/kubeconfig` was generated with the names of an earlier release.
fn with_old_names() -> Dir {
    let dir = cluster("");
    let old = dir
        .read(ADMIN)
        .replace("kubernetes-admin@lab", "kubernetes-admin");
    dir.write(ADMIN, &old);
    dir.write("state/base/auth/kubeconfig", &old);
    dir.shell("rm -f state/cache* state/checksums*");
    dir
}

#[test]
fn an_edit_to_an_earlier_releases_kubeconfig_survives_the_new_names() {
    let (old, new) = ("kubernetes-admin", "kubernetes-admin@lab");
    let other_user = json!({"name": "bob", "user": {"username": "bob"}});
    let other_context = json!({"name": "web", "context": {"cluster": "lab", "user": old}});
    for (parent, key, value, name) in [
        (
            "/clusters/0/cluster",
            "proxy-url",
            json!("socks5://localhost:1080"),
            new,
        ),
        (
            "/clusters/0/cluster",
            "server",
            json!("https://192.0.2.1:6443"),
            new,
        ),
        ("/users", "1", other_user, new),
        ("/contexts/0/context", "namespace", json!("web"), old),
        ("/users/0/user", "as", json!("bob"), old),
        ("/contexts", "1", other_context, old),
    ] {
        let dir = with_old_names();
        let mut edited = dir.json(ADMIN);
        match edited.pointer_mut(parent).unwrap() {
            Value::Array(list) => list.push(value.clone()),
            map => map[key] = value.clone(),
        }
        dir.write(ADMIN, format!("{edited:#}"));
        for _ in 0..2 {
            dir.ok("create user-data");
            let merged = dir.json(ADMIN);
            let kept = match merged.pointer(parent).unwrap() {
                Value::Array(list) => list.contains(&value),
                map => map[key] == value,
            };
            assert!(kept, "{parent}/{key}");
            assert_eq!(merged["current-context"], name, "{parent}/{key}");
        }
        dir.ok("reset auth/kubeconfig");
        assert_eq!(dir.json(ADMIN)["current-context"], new);
    }
}
