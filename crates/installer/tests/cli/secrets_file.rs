//! Tests of `--secrets`, which moves the secrets file. No choice of path may lose a key or
//! overwrite another file.

use crate::support::*;

#[test]
fn rotate_does_not_overwrite_another_clusters_secrets_or_an_unrelated_file() {
    let (dir, other) = (Dir::example("kubernetes"), Dir::example("kubernetes"));
    dir.ok("create user-data");
    other.ok("create user-data");
    other.write("id_rsa", "no identity");
    let before = other.files();
    for name in [SECRETS, "id_rsa"] {
        let rotate = format!("rotate --all --secrets {}", other.path(name).display());
        dir.refuses(3, &rotate, &["not overwritten"]);
    }
    dir.shell(&format!(
        "ln -sf {} {SECRETS}",
        other.path(SECRETS).display()
    ));
    dir.refuses(3, "rotate --all", &["not overwritten"]);
    let copy = Dir::empty();
    copy.shell(&format!(
        "cp -r {}/. .; echo 'pki: {{keyAlgorithm: rsa-2048}}' >>{CONFIG}",
        other.path("").display()
    ));
    let rotate = format!("rotate --all --secrets {}", other.path(SECRETS).display());
    copy.refuses(3, &rotate, &["not overwritten"]);
    assert!(other.files() == before);
}

#[test]
fn secrets_can_come_from_a_pipe_until_a_new_key_must_be_stored() {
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
fn the_secrets_file_and_inputs_cannot_be_at_a_generated_path() {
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
        &["is an input file"],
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
