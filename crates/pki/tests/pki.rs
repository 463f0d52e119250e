//! Tests of certificate renewal and of the PKI folder. openssl makes the files that a user might
//! bring, and verifies the certificates that are issued from them.

use jiff::{SignedDuration, Timestamp};
use pki::{Algorithm, Certificate, Key, Profile, Usage, folder};
use std::{fs, os::unix::fs::PermissionsExt, path::Path, process::Command};

fn hours_from_now(count: i64) -> Timestamp {
    Timestamp::now() + SignedDuration::from_hours(count)
}

/// Runs a Bash script in `dir`, and asserts that it succeeds.
fn shell(dir: &Path, script: &str) {
    let output = Command::new("bash")
        .args(["-ec", script])
        .current_dir(dir)
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{script}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
}

/// Creates a complete PKI folder, and then runs a script in it.
fn folder_after(script: &str) -> tempfile::TempDir {
    let dir = tempfile::tempdir().unwrap();
    assert_eq!(
        folder::create(dir.path(), Algorithm::EcdsaP256, hours_from_now(0))
            .unwrap()
            .len(),
        8
    );
    shell(dir.path(), script);
    dir
}

/// Returns the error that checking a folder gives after `script` has damaged it.
fn problem(script: &str) -> String {
    folder::check(folder_after(script).path(), hours_from_now(0))
        .err()
        .unwrap()
        .to_string()
}

#[test]
fn a_certificate_is_renewed_for_each_reason_and_no_other() {
    let [ca_key, key, other_key] = [(); 3].map(|()| Key::generate(Algorithm::EcdsaP256).unwrap());
    let authority = |key| {
        Certificate::issue(
            &Profile::new("ca", Usage::Authority, 10),
            key,
            None,
            hours_from_now(0),
        )
        .unwrap()
    };
    let (ca, mut profile) = (authority(&ca_key), Profile::new("leaf", Usage::Server, 1));
    profile.organizations = vec!["one".into(), "two".into(), "three".into()];
    profile.addresses = vec!["::1".parse().unwrap()];
    let leaf = Certificate::issue(&profile, &key, Some((&ca, &ca_key)), hours_from_now(0)).unwrap();

    assert_eq!(
        leaf.renewal(
            &profile,
            &key,
            Some(&authority(&ca_key)),
            hours_from_now(11)
        ),
        None
    );
    assert_eq!(
        leaf.renewal(&profile, &key, Some(&ca), hours_from_now(12)),
        Some("half of its lifetime has passed")
    );
    assert_eq!(
        leaf.renewal(&profile, &key, Some(&ca), hours_from_now(-1)),
        Some("it is not yet valid")
    );
    assert_eq!(
        leaf.renewal(&profile, &other_key, Some(&ca), hours_from_now(0)),
        Some("its key changed")
    );
    assert_eq!(
        leaf.renewal(
            &profile,
            &key,
            Some(&authority(&other_key)),
            hours_from_now(0)
        ),
        Some("its issuer changed")
    );
    profile.dns_names.push("new".into());
    assert_eq!(
        leaf.renewal(&profile, &key, Some(&ca), hours_from_now(0)),
        Some("its names changed")
    );
    profile.organizations.pop();
    assert_eq!(
        leaf.renewal(&profile, &key, Some(&ca), hours_from_now(0)),
        Some("its subject changed")
    );
}

#[test]
fn an_intermediate_ca_and_a_certificate_in_sa_pub_are_accepted() {
    let dir = folder_after(
        "openssl req -x509 -newkey rsa:2048 -nodes -keyout root.key -out root.crt -subj /CN=root -days 999
         openssl ecparam -name secp384r1 -genkey -out master/ca.key
         openssl req -x509 -key master/ca.key -CA root.crt -CAkey root.key -days 30 -out ca.crt \
           -subj '/DC=com/DC=example/DC=corp/OU=a/OU=b/CN=Cluster CA' -addext basicConstraints=critical,CA:TRUE
         cat ca.crt root.crt | sed 's/$/\\r/' >master/ca.crt
         openssl genrsa -traditional -out master/sa.key 2048; chmod 750 master/sa.key
         openssl req -x509 -key master/sa.key -subj '/CN=A B' -addext 'subjectAltName=DNS:A B' -out master/sa.pub",
    );
    let (pki, warnings) = folder::check(dir.path(), hours_from_now(0)).unwrap();
    assert!(
        warnings[0].starts_with("master/sa.key is readable")
            && warnings[1].starts_with("master/ca.crt expires"),
        "{warnings:?}"
    );
    assert_eq!(
        pki.service_account_public_keys,
        pki.service_account.public_pem()
    );

    let (ca, ca_key) = &pki.authorities[0];
    let key = Key::generate(Algorithm::Rsa2048).unwrap();
    let leaf = Certificate::issue(
        &Profile::new("admin", Usage::Client, 1),
        &key,
        Some((ca, ca_key)),
        hours_from_now(0),
    )
    .unwrap();
    fs::write(dir.path().join("leaf.crt"), leaf.pem()).unwrap();
    shell(
        dir.path(),
        "openssl verify -purpose sslclient -CAfile root.crt -untrusted ca.crt leaf.crt",
    );
}

#[test]
fn a_key_of_each_algorithm_is_recognized_and_can_be_a_ca() {
    use Algorithm::{EcdsaP256, EcdsaP384, EcdsaP521, Rsa2048, Rsa3072, Rsa4096};
    let dir = tempfile::tempdir().unwrap();
    let (key, now) = (Key::generate(Rsa2048).unwrap(), hours_from_now(0));
    for algorithm in [EcdsaP256, EcdsaP384, EcdsaP521, Rsa2048, Rsa3072, Rsa4096] {
        let ca_key = Key::generate(algorithm).unwrap();
        assert_eq!(ca_key.algorithm(), Some(algorithm));
        let profile = Profile::new("ca", Usage::Authority, 1);
        let ca = Certificate::issue(&profile, &ca_key, None, now).unwrap();
        let profile = Profile::new("leaf", Usage::Client, 1);
        let leaf = Certificate::issue(&profile, &key, Some((&ca, &ca_key)), now).unwrap();
        fs::write(dir.path().join("ca.crt"), ca.pem()).unwrap();
        fs::write(dir.path().join("leaf.crt"), leaf.pem()).unwrap();
        shell(dir.path(), "openssl verify -CAfile ca.crt leaf.crt");
    }
}

#[test]
fn each_problem_of_a_folder_is_reported() {
    assert!(
        problem("rm etcd/ca.key; : >master/sa.pub; ln -sf gone master/ca.crt")
            .ends_with(":\n  master/ca.crt\n  master/sa.pub\n  etcd/ca.key")
    );
    assert!(
        problem("rm etcd/ca.key; ln -sf ca.crt master/ca.crt")
            .starts_with("could not be accessed:\n  cannot read master/ca.crt")
    );
    assert!(
        problem("mv etcd/ca.key k; mv master/ca.key etcd; mv k master/ca.key")
            .contains("does not match master/ca.crt; the matching key is etcd/ca.key")
    );
    assert!(
        problem("cp master/ca.* etcd").contains("etcd/ca.key and master/ca.key are the same key")
    );
    assert!(
        problem("openssl pkey -in etcd/ca.key -pubout -out master/sa.pub")
            .contains("master/sa.key does not match")
    );
    assert!(
        problem("openssl req -x509 -key etcd/ca.key -subj /CN=x -addext basicConstraints=CA:FALSE -out etcd/ca.crt")
            .contains("etcd/ca.crt is not a CA")
    );
    let keys = problem(
        "echo x >etcd/ca.crt; openssl genpkey -algorithm ed25519 -out etcd/ca.key; openssl genrsa -out master/ca.key 1024
         openssl genrsa -traditional -aes128 -passout pass:abcd -out master/sa.key 2048; cp master/ca.crt master/front-proxy-ca.key",
    );
    for finding in [
        "etcd/ca.crt is not in PEM format",
        "etcd/ca.key is neither",
        "master/ca.key is neither",
        "sa.key is encrypted",
        "contains no private key",
    ] {
        assert!(keys.contains(finding), "{finding} is not in {keys}");
    }
    let dir = folder_after("");
    assert!(
        folder::check(dir.path(), hours_from_now(24 * 4000))
            .err()
            .unwrap()
            .to_string()
            .contains("master/ca.crt expired")
    );
    assert!(matches!(
        folder::check(&dir.path().join("none"), hours_from_now(0)),
        Err(folder::Problem::Absent)
    ));
}

#[test]
fn creating_again_completes_a_folder_and_replaces_no_key() {
    let dir = folder_after("rm etcd/ca.crt; cp etcd/ca.key before");
    let create = || folder::create(dir.path(), Algorithm::EcdsaP256, hours_from_now(0));
    assert_eq!(create().unwrap(), ["etcd/ca.crt"]);
    assert!(
        folder::check(dir.path(), hours_from_now(0))
            .unwrap()
            .1
            .is_empty()
    );
    assert_eq!(
        fs::metadata(dir.path().join("etcd"))
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o700
    );
    shell(dir.path(), "cmp before etcd/ca.key; rm master/ca.key");
    assert!(
        matches!(create(), Err(folder::Problem::Incomplete(missing)) if missing == ["master/ca.key"])
    );
}
