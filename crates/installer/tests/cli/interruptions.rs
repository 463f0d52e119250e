//! Tests of runs that are killed, run out of space, lose power, or overlap with another run.

use crate::support::*;
use std::{
    io::{BufRead, BufReader},
    process::Stdio,
};

#[test]
fn a_run_that_fails_or_is_killed_while_writing_loses_nothing() {
    // Past the file size limit, the kernel kills the process. With the signal ignored, it fails the
    // write instead, as a full disk does.
    for signal in ["-", "''"] {
        let (dir, undisturbed) = (Dir::openshift("openshift"), Dir::openshift("openshift"));
        for dir in [&dir, &undisturbed] {
            dir.ok("create ignition-configs");
            dir.append(SCHEDULER, "# mine\n");
            dir.replace(CONFIG, "replicas: 2", "replicas: 0");
        }
        dir.shell(&format!(
            "trap {signal} XFSZ; ulimit -c 0 -f 100; if $installer create ignition-configs; then exit 1; fi"
        ));
        dir.ok("create ignition-configs");
        undisturbed.ok("create ignition-configs");
        assert!(dir.outputs() == undisturbed.outputs());
        assert_eq!(dir.shell("find . -name '*installer-new'"), "");
    }
}

#[test]
fn a_second_run_waits_and_says_so() {
    let dir = Dir::example("kubernetes");
    let first = std::fs::File::open(dir.path("")).unwrap();
    first.lock().unwrap();
    let mut second = dir
        .command("create user-data")
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(second.stderr.take().unwrap()).lines();
    assert!(
        lines
            .next()
            .unwrap()
            .unwrap()
            .to_lowercase()
            .contains("waiting")
    );
    assert!(!dir.path("user-data").exists());
    drop(first);
    assert!(second.wait().unwrap().success() && dir.path("user-data").exists());
}

#[test]
fn files_emptied_by_a_power_cut_are_written_again() {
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
fn an_interrupted_run_is_reported_and_then_completed() {
    let dir = Dir::example("kubernetes");
    dir.ok("create manifests");
    dir.write("state/journal.json", r#"{"format": 1, "steps": []}"#);
    let status = dir.ok("status").out;
    assert!(
        status.contains("to complete the interrupted run"),
        "{status}"
    );
    let messages = dir.ok("create manifests").err;
    assert!(messages.contains("Nothing else changed."), "{messages}");
    assert!(dir.ok("status").out.contains("Up to date"));
}
