//! The commands that messages suggest must work as they are printed.

use crate::support::*;

/// Returns the last command in backticks in `message`.
fn last_command(message: &str) -> &str {
    message.rsplit('`').nth(1).unwrap()
}

/// Runs a shell command with the program on the PATH under both of its names. Returns all output.
fn run(dir: &Dir, line: &str) -> String {
    dir.shell(&format!(
        "mkdir -p bin; ln -sf $installer bin/installer; ln -sf $installer bin/openshift-install; \
         PATH=$PWD/bin:$PATH; exec 2>&1; {line}"
    ))
}

#[test]
fn the_next_step_has_the_users_directory_and_secrets_file() {
    for program in ["installer", "openshift-install"] {
        let dir = Dir::empty();
        let flags = "--dir \"it's here\" --secrets s.json --example kubernetes";
        let printed = run(&dir, &format!("{program} create manifests {flags}"));
        let next = last_command(&printed);
        assert!(next.starts_with(&format!("{program} create ")), "{printed}");
        run(&dir, next);
        assert!(dir.path("it's here/auth/kubeconfig").exists());
        assert!(!dir.path("it's here").join(SECRETS).exists());
    }
}

#[test]
fn a_path_from_the_environment_is_not_repeated() {
    let line = "INSTALLER_SECRETS=s.json installer create manifests --example kubernetes";
    let printed = run(&Dir::empty(), line);
    assert!(!last_command(&printed).contains("--"), "{printed}");
}

#[test]
fn a_quoted_line_of_the_config_is_not_altered() {
    let dir = Dir::kubernetes("outputs: ['`installer status`']");
    dir.shell("mkdir a; mv install-config.yaml a");
    dir.refuses(3, "validate --dir a", &["outputs: ['`installer status`']"]);
}

#[test]
fn a_config_in_a_parent_directory_is_named_but_not_used() {
    let dir = Dir::kubernetes("");
    let printed = run(&dir, "mkdir -p a/b; cd a/b; ! installer create manifests");
    assert!(!dir.path("kubeadm").exists());
    let command = last_command(&printed);
    assert_eq!(command, "installer --dir ../.. create manifests");
    run(&dir, &format!("cd a/b; {command}"));
    assert!(dir.path("kubeadm").exists());
}
