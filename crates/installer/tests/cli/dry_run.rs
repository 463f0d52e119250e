//! Tests of `create` without a target, of its `--dry-run` and `--output json`, and of its closing
//! report.

use crate::support::*;
use serde_json::{Value, json};

/// Runs a command that must exit with `status` and change no file, and parses its output.
#[track_caller]
fn report(dir: &Dir, status: i32, arguments: &str) -> Value {
    let before = dir.files();
    let printed = expect(status, &mut dir.command(arguments));
    assert!(dir.files() == before, "files changed");
    printed.out.parse().unwrap()
}

fn action_of<'a>(report: &'a Value, path: &str) -> &'a Value {
    let mut files = report["files"].as_array().unwrap().iter();
    &files.find(|file| file["path"] == path).unwrap()["action"]
}

#[test]
fn create_without_a_target_refreshes_only_what_was_created() {
    let targets = ["create manifests", "create user-data"];
    Dir::empty().refuses(2, "create", &["create install-config"]);
    let dir = Dir::kubernetes("");
    dir.refuses(2, "create", &targets);
    dir.ok("create --dir . manifests");
    dir.configure("kubernetes: {extraSANs: [a.example.com]}");
    dir.ok("create");
    assert!(dir.read("kubeadm/init.yaml").contains("a.example.com"));
    assert!(!dir.path("user-data").exists());
}

#[test]
fn a_dry_run_of_an_example_creates_no_directory_and_no_log() {
    let dir = Dir::empty();
    for example in ["kubernetes", "eks", "aws"] {
        let arguments = format!("create manifests --example {example} --dir new/a --dry-run");
        assert!(dir.ok(&arguments).out.contains("Nothing was written"));
    }
    assert_eq!(dir.shell("ls -A"), "");
    dir.shell("ln -s $installer openshift-install");
    let listed = dir.shell("./openshift-install create --dry-run user-data --example kubernetes");
    assert!(listed.contains("create    auth/kubeconfig"), "{listed}");
    assert_eq!(dir.shell("ls -A"), "openshift-install\n");
    dir.refuses(
        2,
        "create --dry-run install-config --example eks",
        &["--dry-run"],
    );
}

#[test]
fn a_dry_run_lists_what_the_real_run_then_does() {
    let dir = Dir::example("kubernetes-proxmox");
    dir.shell("git init -q");
    let planned = report(&dir, 0, "create user-data --dry-run -o json");
    let done: Value = dir.ok("create user-data -o json").out.parse().unwrap();
    assert_eq!(planned["files"], done["files"]);
    assert_eq!([&planned["dryRun"], &done["dryRun"]], [true, false]);
    dir.replace(CONFIG, "192.0.2.21", "192.0.2.29");
    let planned = report(&dir, 0, "create --dry-run -o json");
    assert_eq!(action_of(&planned, "hosts/worker-0.yaml"), "update");
    assert_eq!(action_of(&planned, "hosts/worker-1.yaml"), "none");
}

#[test]
fn a_dry_run_fails_as_the_real_run_does_and_reports_in_json() {
    let dir = Dir::kubernetes("kubernetes: {extraSANs: [a.example.com]}");
    dir.ok("create user-data");
    dir.replace("kubeadm/init.yaml", "a.example.com", "b.example.com");
    dir.configure("kubernetes: {extraSANs: [c.example.com]}");
    for arguments in ["create -o json", "create -o json --dry-run"] {
        let failed = report(&dir, 4, arguments);
        assert_eq!(failed["success"], false);
        assert_eq!(failed["errors"][0]["name"], "conflict");
        assert_eq!(failed["warnings"][0]["severity"], "warning");
        let value = &failed["files"][0]["conflictingValues"][0];
        assert_eq!(value["yours"], json!(r#"["b.example.com"]"#));
    }
    // The user's side lacks a name that the config requires.
    report(&dir, 3, "create -o json --dry-run --prefer mine");
    report(&dir, 0, "create -o json --dry-run --prefer generated");
    report(
        &dir,
        3,
        "create -o json --dry-run --prefer generated --deny-warnings",
    );
    dir.shell("rm state/secrets.json");
    let failed = report(&dir, 3, "create -o json --dry-run --prefer mine");
    assert_eq!(failed["errors"][0]["name"], "identity");
    dir.configure("kubernetes: 1");
    let failed = report(&dir, 3, "create -o json --dry-run");
    assert_eq!(failed["errors"][0]["field"], "kubernetes");
}

#[test]
fn the_next_step_names_the_iso_images_and_a_missing_cni() {
    let dir = Dir::example("kubernetes-proxmox");
    let report = dir.ok("create user-data").err;
    assert!(
        report.contains("ISO image from delivery/") && report.contains("No CNI"),
        "{report}"
    );
    dir.write("manifests/network.yaml", config_map("cilium-config"));
    assert!(!dir.ok("create").err.contains("CNI"));
}
