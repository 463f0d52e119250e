//! Tests of `pki.folder`, in which the user keeps the CAs of a Kubernetes cluster.

use crate::support::*;

/// Returns a Kubernetes directory whose config names a PKI folder that does not exist yet.
fn with_folder() -> Dir {
    let dir = Dir::example("kubernetes");
    dir.append(CONFIG, "pki: {folder: pki}\n");
    dir
}

#[test]
fn only_commands_that_need_the_keys_require_the_folder() {
    let dir = with_folder();
    assert!(
        dir.ok("create manifests")
            .err
            .contains("this file and pki.folder")
    );
    dir.ok("status");
    dir.refuses(3, "create user-data", &["installer create pki"]);
    dir.refuses(3, "validate", &["installer create pki"]);
    dir.ok("create pki");
    let before = dir.outputs();
    assert!(dir.ok("create pki").err.contains("already complete"));
    assert!(dir.outputs() == before);
    dir.ok("create user-data");
    assert!(dir.read(".gitignore").contains("pki"));

    assert!(dir.ok("rotate --all").out.contains("still give access"));

    dir.shell("mv pki old && $installer create pki");
    dir.refuses(3, "create manifests", &["rotate --all"]);
    assert!(dir.ok("rotate --all").err.contains("pki"));
}

#[test]
fn errors_in_the_folder_name_their_files() {
    let cases: [(&str, &[&str]); 4] = [
        (
            "rm pki/etcd/ca.key; : >pki/master/sa.pub",
            &["etcd/ca.key", "master/sa.pub"],
        ),
        ("cp pki/master/sa.key pki/etcd/ca.key", &["etcd/ca.key"]),
        ("cp pki/master/ca.* pki/etcd/", &["master/ca", "etcd/ca"]),
        (
            "cd pki/etcd; openssl req -x509 -key ca.key -subj /CN=x -days 36500 -addext basicConstraints=CA:false -out ca.crt",
            &["etcd/ca.crt", "CA"],
        ),
    ];
    for (damage, causes) in cases {
        let dir = with_folder();
        dir.ok("create pki");
        dir.shell(damage);
        dir.refuses(3, "create user-data", causes);
    }
    let dir = with_folder();
    dir.ok("create pki");
    assert!(
        expect(
            3,
            dir.command("validate")
                .env("INSTALLER_NOW", "2099-01-01T00:00:00Z")
        )
        .err
        .contains("expired")
    );
}

#[test]
fn rotate_accepts_a_replaced_ca_and_keeps_every_other_key() {
    let dir = Dir::kubernetes("pki: {folder: pki}\nkubernetes: {encryptSecrets: true}");
    dir.ok("create pki");
    dir.ok("create user-data");
    dir.append(CONFIG, "installed: true\n");
    dir.ok("create user-data");
    let before = dir.shipped("user-data/master.ign");
    dir.shell("$installer create pki --path new && cp new/master/ca.* pki/master/");
    dir.refuses(3, "create user-data", &["installer rotate ca"]);
    dir.refuses(3, "rotate etcd-ca", &["master/ca.crt"]);
    dir.ok("rotate ca");
    dir.ok("create user-data");
    let mut changed = dir.shipped("user-data/master.ign");
    changed.retain(|path, text| before[path] != *text);
    let pki = "/etc/kubernetes/pki";
    assert_eq!(
        changed[&format!("{pki}/ca.crt")],
        dir.read("new/master/ca.crt")
    );
    assert_eq!(
        changed.keys().filter(|path| path.starts_with(pki)).count(),
        2
    );
}

#[test]
fn switching_to_the_folder_requires_naming_each_changed_key() {
    let dir = Dir::kubernetes("");
    dir.ok("create user-data");
    let on_node = dir.shipped("user-data/master.ign");
    dir.configure("installed: true\npki: {folder: pki}");
    for (path, text) in &on_node {
        if let Some(name) = path.strip_prefix("/etc/kubernetes/") {
            dir.write(name, text);
        }
    }
    dir.shell(
        "$installer create pki --path new && cp new/master/ca.* pki/ && cp new/etcd/* pki/etcd/",
    );
    dir.refuses(3, "rotate ca", &["only the CAs that changed"]);
    assert!(
        dir.ok("rotate ca etcd-ca")
            .err
            .contains("Taken from pki.folder: ca, etcd-ca")
    );
    let encryption = "/etc/kubernetes/pki/encryption.yaml";
    assert_eq!(
        dir.shipped("user-data/master.ign")[encryption],
        on_node[encryption]
    );
}

#[test]
fn a_folder_in_kubeadms_layout_gives_the_same_files() {
    let dir = Dir::example("kubernetes");
    dir.append(CONFIG, "pki: {folder: pki}\n");
    dir.ok("create pki");
    dir.ok("create user-data");
    let before = dir.read("user-data/init.ign");
    dir.shell("mv pki/master/* pki && rmdir pki/master");
    dir.ok("create user-data");
    assert!(dir.read("user-data/init.ign") == before);
}
