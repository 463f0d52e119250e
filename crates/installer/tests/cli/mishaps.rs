//! What people and machines do to a directory, none of which may cost a key or an edit.

use crate::support::*;
use std::os::unix::fs::MetadataExt;

#[test]
fn rotate_overwrites_no_file_that_is_not_the_locks() {
    let (ours, theirs) = (Dir::example("kubernetes"), Dir::example("kubernetes"));
    ours.ok("create user-data");
    theirs.ok("create user-data");
    theirs.write("id_rsa", "no identity");
    let before = theirs.files();
    for name in [SECRETS, "id_rsa"] {
        let rotate = format!("rotate --all --secrets {}", theirs.path(name).display());
        ours.refuses(3, &rotate, &["not overwritten"]);
    }
    ours.shell(&format!(
        "ln -sf {} {SECRETS}",
        theirs.path(SECRETS).display()
    ));
    ours.refuses(3, "rotate --all", &["not overwritten"]);
    let copy = Dir::empty();
    copy.shell(&format!(
        "cp -r {}/. .; echo 'pki: {{keyAlgorithm: rsa-2048}}' >>{CONFIG}",
        theirs.path("").display()
    ));
    let rotate = format!("rotate --all --secrets {}", theirs.path(SECRETS).display());
    copy.refuses(3, &rotate, &["not overwritten"]);
    assert!(theirs.files() == before);
}

#[test]
fn secrets_from_a_pipe_serve_until_they_must_grow() {
    let dir = Dir::example("kubernetes");
    dir.ok("create user-data --secrets vault.json");
    let create = "$installer create user-data --secrets <(cat vault.json) 2>&1";
    assert!(dir.shell(create).contains("Nothing changed"));
    dir.shell(&format!("INSTALLER_NOW=2030-12-01T00:00:00Z {create}"));
    dir.replace(CONFIG, "os: ubuntu", "os: ubuntu\n    managementUser: ops");
    assert!(
        dir.shell(&format!("! {create}"))
            .contains("would be lost: ops-ssh.key")
    );
    dir.ok("create user-data --secrets vault.json");
}

#[test]
fn no_path_has_two_uses() {
    let dir = Dir::example("kubernetes");
    dir.shell("ln -s state/lock.json link");
    for path in [
        "state/cache.json",
        "link",
        "auth/kubeconfig",
        "manifests/a.json",
        "a/../.gitignore",
    ] {
        dir.refuses(
            3,
            &format!("create user-data --secrets {path}"),
            &["cannot hold the secrets"],
        );
    }
    dir.write("user-data/worker.yaml", "#cloud-config\n");
    dir.replace(
        CONFIG,
        "os: ubuntu",
        "os: ubuntu\n    userData: '{file://user-data/worker.yaml}'",
    );
    dir.refuses(
        3,
        "create user-data --prefer generated",
        &["is also an input"],
    );
}

#[test]
fn two_first_runs_on_one_secrets_file_end_with_one_identity() {
    let dir = Dir::empty();
    let create = "$installer create user-data --example kubernetes --secrets vault/a.json --dir";
    dir.shell(&format!(
        "for round in 1 2 3 4 5; do rm -rf a b vault; {create} a & {create} b; wait $!; cmp {{a,b}}/auth/kubeconfig; done"
    ));
}

#[test]
fn what_a_power_cut_has_emptied_is_written_again() {
    let dir = Dir::openshift("openshift");
    dir.ok("create ignition-configs");
    let before = dir.outputs();
    dir.shell(&format!(
        ": >auth/kubeconfig; : >state/base/auth/kubeconfig; head -c 9 /dev/zero >{SCHEDULER}"
    ));
    dir.shell(": >state/base/master.ign; : >state/checksums");
    assert!(dir.ok("create ignition-configs").err.contains("empty-file"));
    assert!(dir.outputs() == before);
    assert_eq!(dir.status()["edited"], serde_json::json!([]));
}

#[test]
fn a_manifest_that_was_emptied_under_an_earlier_release_stays_out() {
    let dir = Dir::openshift("openshift");
    dir.ok("create manifests");
    let path = "openshift/99_kubeadmin-password-secret.yaml";
    dir.shell(&format!("rm state/checksums*; : >{path}"));
    dir.replace(
        "state/lock.json",
        "\"restores_empty_files\": true",
        "\"restores_empty_files\": false",
    );
    dir.ok("create manifests");
    assert_eq!(dir.status()["deleted"][0], path);
}

#[test]
fn the_key_from_ccoctl_outlives_its_file() {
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
fn every_file_that_is_read_has_a_limit() {
    for path in [
        "kubeadm/init.yaml",
        "state/base/kubeadm/init.yaml",
        "state/lock.json",
        SECRETS,
    ] {
        let dir = Dir::example("kubernetes");
        dir.ok("create manifests");
        dir.shell(&format!("truncate -s 65M {path}"));
        assert!(
            expect(3, &mut dir.command("create manifests"))
                .err
                .contains("64 MiB")
        );
    }
    let dir = Dir::example("kubernetes");
    dir.shell("mkdir kubeadm; mkfifo kubeadm/init.yaml");
    dir.refuses(3, "create manifests", &["pipe"]);
}

#[test]
fn a_run_as_root_leaves_the_files_to_the_directorys_owner() {
    let dir = Dir::example("kubernetes");
    if dir.path("").metadata().unwrap().uid() != 0 {
        return eprintln!("skipped: this needs root");
    }
    dir.append(CONFIG, "pki: {folder: keys/pki}\n");
    dir.shell("chown -R 1234:1234 .");
    dir.ok("create pki");
    dir.ok("create user-data");
    dir.ok("rotate --all");
    assert_eq!(dir.shell("find . ! -uid 1234 -o ! -gid 1234"), "");
}

#[test]
fn the_cache_knows_a_build_by_its_content() {
    let dir = Dir::example("kubernetes");
    dir.ok("create manifests");
    let run = "./copy create manifests --log-level debug 2>&1 | grep '\"kubeadm\"'";
    assert!(
        dir.shell(&format!("cp $installer copy; touch -d @1 copy; {run}"))
            .contains("cached")
    );
    assert!(
        dir.shell(&format!("echo >>copy; touch -d @1 copy; {run}"))
            .contains("generated")
    );
}

#[test]
fn cloud_init_keeps_binary_content_and_an_open_last_line() {
    let dir = Dir::example("kubernetes");
    dir.write(
        "own",
        "#cloud-config\nwrite_files: [{path: /a, content: !!binary /w==}]\nruncmd: [[a, y, 1e3]]\n",
    );
    dir.replace(
        CONFIG,
        "os: ubuntu",
        "os: ubuntu\n    userData: '{file://own}'",
    );
    dir.ok("create user-data");
    let text = dir.read("user-data/worker.yaml");
    assert!(
        text.contains("content: !!binary /w==")
            && text.contains("- y\n")
            && text.contains("- 1e3\n"),
        "{text}"
    );

    dir.write("key", SSH_KEY);
    dir.write("open", "#cloud-config\na: |\n  b");
    let added = dir
        .ok("cloud-init add-user --name c --ssh-key key open")
        .out;
    assert!(
        added.starts_with("#cloud-config\na: |-\n  b\nusers:"),
        "{added}"
    );
    dir.write("open", "#cloud-config\nusers: [d]\na: |\n  b");
    assert!(
        dir.ok("cloud-init add-user --name c --ssh-key key open")
            .out
            .ends_with("\na: |\n  b")
    );
}

#[test]
fn a_large_integer_in_a_manifest_ships_as_typed() {
    let dir = Dir::openshift("openshift");
    dir.write(
        "manifests/a.yaml",
        config_map("a") + "data: {id: 89014103211118510721}\n",
    );
    dir.ok("create ignition-configs");
    assert!(
        dir.shipped("bootstrap.ign")["/opt/openshift/manifests/a.yaml"]
            .contains("\"89014103211118510721\"")
    );
}

#[test]
fn an_interrupted_run_is_neither_an_obstacle_nor_nothing() {
    let dir = Dir::example("kubernetes");
    dir.ok("create manifests");
    dir.write("state/journal.json", r#"{"format": 1, "steps": []}"#);
    let status = dir.ok("status").out;
    assert!(
        status.contains("picks up after the interrupted run"),
        "{status}"
    );
    let said = dir.ok("create manifests").err;
    assert!(said.contains("Nothing else changed."), "{said}");
    assert!(dir.ok("status").out.contains("Up to date"));
}
