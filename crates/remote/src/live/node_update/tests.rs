//! Tests of the update's scripts that need no node.

use std::{fs, process::Command};

/// Runs `merge-flags.sh` on these flags: the directory's earlier and wanted ones, the machine's, and
/// those that kubeadm adds to the wanted ones. Returns the merged flags, and the lost ones' names.
fn merge([earlier, wanted, machine, added]: [&str; 4]) -> (String, String) {
    let folder = tempfile::tempdir().unwrap();
    let as_env = |flags: &str| format!("KUBELET_KUBEADM_ARGS=\"{}\"\n", flags.trim());
    let mut command = Command::new("bash");
    let script = embedded::node_file("update/merge-flags.sh").unwrap();
    command.args(["-c", script, "merge-flags.sh"]);
    for (name, text) in [
        ("earlier", earlier.replace(' ', "\n")),
        ("wanted", wanted.replace(' ', "\n")),
        ("machine", as_env(machine)),
        ("generated", as_env(&format!("{wanted} {added}"))),
    ] {
        if !text.is_empty() {
            fs::write(folder.path().join(name), text).unwrap();
        }
        command.arg(folder.path().join(name));
    }
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let merged = String::from_utf8(output.stdout).unwrap();
    let lost = String::from_utf8(output.stderr).unwrap();
    (merged.split('"').nth(1).unwrap().into(), lost.trim().into())
}

#[test]
fn the_kubelet_keeps_the_machines_flags_unless_the_directory_changes_them() {
    let pause = "--pod-infra-container-image=pause";
    for (flags, merged, lost) in [
        (["", "", "", ""], "", ""),
        (["--a=1", "--a=2", "--a=1", ""], "--a=2", ""),
        (["--a=1", "", "--a=1", ""], "", ""),
        (["", "--a=1", "--own x*", ""], "--a=1 --own x*", ""),
        (["--a=@IP@", "--a=@IP@", "--a=mine", ""], "--a=mine", ""),
        (["--a=1", "--a=1", "", ""], "", ""),
        (["--a=1", "--a=2", "--a=mine", ""], "--a=2", "--a"),
        (["", "--a=1", "--a=mine", ""], "--a=1", "--a"),
        (["", "--a=1 --a=2", "--a=1 --a=2", ""], "--a=1 --a=2", ""),
        (["", "", "--b=1 --a=1", ""], "--b=1 --a=1", ""),
        (["", "", pause, ""], "", ""),
        (["", "", "", "--new=1"], "--new=1", ""),
    ] {
        assert_eq!(merge(flags), (merged.into(), lost.into()), "{flags:?}");
    }
}
