//! Tests of the cluster's identity: that its keys are kept and protected, that certificates are
//! renewed, and what `rotate` replaces.

use crate::support::*;

#[test]
fn a_later_rerun_renews_certificates_on_the_same_keys() {
    let dir = Dir::openshift("openshift");
    assert!(
        dir.ok("create ignition-configs")
            .err
            .contains("2030-01-02T00:00:00Z")
    );
    let (before, metadata) = (dir.shipped("bootstrap.ign"), dir.read("metadata.json"));
    let later = |arguments| {
        expect(
            0,
            dir.command(arguments)
                .env("INSTALLER_NOW", "2030-01-03T00:00:00Z"),
        )
    };
    assert!(later("status -o json").out.contains("\"expired\": true"));
    assert!(
        later("create ignition-configs")
            .err
            .contains("2030-01-04T00:00:00Z")
    );
    let after = dir.shipped("bootstrap.ign");
    let changed: Vec<_> = before
        .keys()
        .filter(|path| before[*path] != after[*path])
        .collect();
    assert!(
        changed
            .iter()
            .any(|path| path.ends_with("kube-apiserver-lb-server.crt"))
    );
    assert!(
        changed.iter().all(|path| path.ends_with(".crt")),
        "{changed:?}"
    );
    assert_eq!(dir.read("metadata.json"), metadata);
}

#[test]
fn a_clone_with_the_secrets_is_the_same_cluster() {
    let (dir, clone, vault) = (Dir::example("openshift"), Dir::empty(), Dir::empty());
    let create = format!(
        "create ignition-configs --secrets {}",
        vault.path("secrets.json").display()
    );
    dir.shell("git init -q");
    dir.ok(&create);
    dir.append(SCHEDULER, "# ours\n");
    dir.shell("rm openshift/*worker-user-data*");
    dir.ok(&create);
    dir.shell(
        "git add . && git -c user.name=test -c user.email=test@example.com commit -qm cluster",
    );
    clone.shell(&format!("git clone -q {} .", dir.path("").display()));
    let secrets = "PRIVATE KEY|client-key-data|dockerconfigjson|kubeadmin:";
    assert_eq!(
        clone.shell(&format!("git grep -lE '{secrets}' || true")),
        ""
    );

    clone.refuses(3, "create ignition-configs", &["--secrets", "rotate --all"]);
    clone.ok("status");
    clone.ok(&create);
    assert!(clone.outputs() == dir.outputs());
    assert_eq!(clone.shell("git status --short"), "");

    clone.append("auth/kubeconfig", "# mine\n");
    assert!(clone.ok(&create).err.contains("git"));
    clone.replace(CONFIG, "name: demo", "name: second");
    clone.refuses(
        3,
        &create.replace("create ignition-configs", "rotate --all"),
        &["to another file"],
    );
}

#[test]
fn a_lost_damaged_or_mismatched_identity_is_refused_with_advice() {
    let cases: [(&str, &[&str]); 7] = [
        ("rm state/secrets.json", &["--secrets"]),
        ("truncate -s 100 state/secrets.json", &["rotate --all"]),
        (
            "mkdir b && $installer create user-data --dir b --example kubernetes && cp b/state/secrets.json state",
            &["rotate --all"],
        ),
        ("rm -r state", &["metadata.json", "empty directory"]),
        (
            "sed -i 's/name: demo/name: other/' install-config.yaml",
            &["--keep-identity"],
        ),
        (
            "echo 'pki: {keyAlgorithm: rsa-2048}' >>install-config.yaml",
            &["keyAlgorithm", "rotate --all"],
        ),
        (
            "sed -i 's/\"format\": 2/\"format\": 99/' state/lock.json",
            &["Upgrade"],
        ),
    ];
    for (accident, advice) in cases {
        let dir = Dir::example("kubernetes");
        dir.ok("create user-data");
        dir.shell(accident);
        dir.refuses(3, "create user-data", advice);
        if advice.contains(&"rotate --all") {
            dir.ok("rotate --all");
            assert_eq!(dir.status()["upToDate"], true);
        }
    }
}

#[test]
fn rotate_replaces_only_what_it_names() {
    let dir = Dir::openshift("openshift");
    dir.ok("create ignition-configs");
    let (before, secrets) = (dir.outputs(), dir.read(SECRETS));
    dir.refuses(0, "rotate kubeadmin-password --dry-run", &[]);
    dir.refuses(3, "rotate kubeadmin", &["kubeadmin-password"]);
    let report = dir.ok("rotate kubeadmin-password").out;
    assert!(
        report.starts_with("Replaced: kubeadmin-password\n") && report.contains("bootstrap.ign"),
        "{report}"
    );
    let after = dir.outputs();
    let changed: Vec<_> = before
        .keys()
        .filter(|path| before[*path] != after[*path])
        .collect();
    assert_eq!(
        changed,
        [
            "auth/kubeadmin-password",
            "bootstrap.ign",
            "openshift/99_kubeadmin-password-secret.yaml"
        ]
    );
    assert_eq!(
        dir.shell("find state/backup -name secrets.json -exec cat {} +"),
        secrets
    );
}

#[test]
fn no_key_is_readable_by_others() {
    let dir = Dir::openshift("vsphere");
    dir.ok("create ignition-configs");
    let secrets = "PRIVATE KEY|key-data|replace-me|cmVwbGFjZS1tZQ|dockerconfigjson";
    let holders = dir.shell(&format!(
        "grep -rlE '{secrets}' --exclude=install-config.yaml ."
    ));
    for expected in [
        "auth/kubeconfig",
        "metadata.json",
        "pull-secret.yaml",
        "state/secrets.json",
    ] {
        assert!(holders.contains(expected), "{expected} is not in {holders}");
    }
    for path in holders.lines() {
        assert_eq!(dir.shell(&format!("stat -c %a {path}")), "600\n", "{path}");
    }
    assert_eq!(
        dir.shell("stat -c %a bootstrap.ign state/base/bootstrap.ign"),
        "600\n600\n"
    );
}

#[test]
fn the_key_from_ccoctl_is_still_shipped_after_its_file_is_deleted() {
    let dir = Dir::openshift("openshift");
    let name = "bound-service-account-signing-key";
    dir.shell(&format!(
        "mkdir tls; openssl genrsa -traditional -out tls/{name}.key 2048"
    ));
    dir.ok("create ignition-configs");
    let before = dir.read("bootstrap.ign");
    dir.shell("rm -r tls");
    assert!(
        dir.ok("create ignition-configs")
            .err
            .contains("key-from-secrets")
    );
    assert!(before.contains(&format!("tls/{name}.key")) && dir.read("bootstrap.ign") == before);
    dir.ok(&format!("rotate {name}"));
    assert!(
        !dir.read("bootstrap.ign")
            .contains(&format!("tls/{name}.key"))
    );
    assert!(!dir.read(SECRETS).contains(name));
}

#[test]
fn the_type_of_openshifts_cas_changes_only_by_rotation() {
    let dir = Dir::openshift("openshift");
    dir.append(CONFIG, "release: 5.0.0\nfeatureSet: TechPreviewNoUpgrade\n");
    dir.ok("create ignition-configs");
    let key = serde_json::json!({"algorithm": "ECDSA", "ecdsa": {"curve": "P384"}});
    dir.append(
        CONFIG,
        &format!("pki: {{signerCertificates: {{key: {key}}}}}\n"),
    );
    dir.refuses(
        3,
        "create ignition-configs",
        &["pki.signerCertificates", "installer rotate --all"],
    );

    dir.ok("rotate --all");
    dir.ok("create ignition-configs");
    let files = dir.shipped("bootstrap.ign");
    let algorithm = |name: &str| {
        let text = &files[&format!("/opt/openshift/tls/{name}.key")];
        pki::Key::from_pem(text.as_bytes()).unwrap().algorithm()
    };
    assert_eq!(algorithm("kubelet-signer"), Some(pki::Algorithm::EcdsaP384));
    assert_eq!(algorithm("kubelet-client"), Some(pki::Algorithm::Rsa2048));
    let settings = dir.json("manifests/cluster-pki-02-config.yaml");
    let management = &settings["spec"]["certificateManagement"];
    assert_eq!(management["mode"], "Custom");
    assert_eq!(management["custom"]["signerCertificates"]["key"], key);
}
