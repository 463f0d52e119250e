//! What people and machines do to a directory, none of which may cost a key or an edit.

use crate::support::*;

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
