//! Butane configs among the manifests and as `node.userData`, with a script in place of butane.

use crate::support::{CONFIG, Dir, Printed, SSH_KEY, config_map, expect};

/// Stands in for butane. It prints the config's lines that start with `#out `, with the content of
/// the local file `app.yaml` in place of `APP`. It fails with those that start with `#err `.
const BUTANE: &str = r#"#!/bin/bash
[[ $1 == --strict && $2 == --files-dir ]] || exit 2
config=$(cat)
[[ $config == variant:* && $config != *$'\r'* ]] || exit 2
if grep -q '^#err ' <<<"$config"; then sed -n 's/^#err //p' <<<"$config" >&2; exit 1; fi
sed -n 's/^#out //p' <<<"$config" | sed "s|APP|$(base64 -w0 "$3/app.yaml" 2>/dev/null)|"
"#;
const SOURCE: &str = "openshift/98-app.bu";
const COPY: &str = "openshift/98-app.bu.yaml";
const CREATE: &str = "create manifests";

/// Returns a MachineConfig that writes one file from the data URL `source`.
fn machine_config(source: &str) -> String {
    let file = format!("{{path: /etc/app.yaml, mode: 420, contents: {{source: '{source}'}}}}");
    format!(
        "{{apiVersion: machineconfiguration.openshift.io/v1, kind: MachineConfig, \
         metadata: {{name: 98-app, labels: {{machineconfiguration.openshift.io/role: master}}}}, \
         spec: {{config: {{ignition: {{version: 3.4.0}}, storage: {{files: [{file}]}}}}}}}}"
    )
}

/// Writes a config into `folder`, with a local file and a tree that could pass for manifests.
fn write_config(dir: &Dir, folder: &str) {
    let config = "variant: openshift\nversion: 4.18.0\nstorage:\n  \
                  files: [{path: /etc/app.yaml, contents: {local: app.yaml}}]\n  trees: [{local: tree}]";
    let output = machine_config("data:;base64,APP");
    dir.write(
        &format!("{folder}/98-app.bu"),
        format!("{config}\n#out {output}\n"),
    );
    dir.write(&format!("{folder}/app.yaml"), "a: b\n");
    dir.write(
        &format!("{folder}/tree/etc/pod.yaml"),
        config_map("in-tree"),
    );
}

fn with_butane(dir: Dir) -> Dir {
    dir.write("bin/butane", BUTANE);
    dir.shell("chmod +x bin/butane");
    dir
}

fn openshift() -> Dir {
    let dir = with_butane(Dir::openshift("openshift"));
    write_config(&dir, "openshift");
    dir
}

/// Runs the binary with `bin/` first on the `PATH`.
#[track_caller]
pub(crate) fn run(dir: &Dir, status: i32, arguments: &str) -> Printed {
    let path = format!(
        "{}:{}",
        dir.path("bin").display(),
        std::env::var("PATH").unwrap()
    );
    expect(status, dir.command(arguments).env("PATH", path))
}

/// Runs the binary where no program can be found.
#[track_caller]
pub(crate) fn run_alone(dir: &Dir, status: i32, arguments: &str) -> String {
    expect(
        status,
        dir.command(arguments).env("PATH", dir.path("nothing")),
    )
    .err
}

#[track_caller]
pub(crate) fn assert_has(text: &str, parts: &[&str]) {
    assert!(
        parts.iter().all(|part| text.contains(part)),
        "{parts:?} not in: {text}"
    );
}

#[test]
fn a_config_is_translated_and_its_local_files_are_no_manifests() {
    let dir = openshift();
    let message = run(&dir, 0, "create ignition-configs").err;
    assert!(!message.contains("skipped"), "{message}");
    let shipped = dir.shipped("bootstrap.ign");
    assert_has(&shipped[&format!("/opt/openshift/{COPY}")], &["YTogYgo="]);
    assert!(
        !shipped
            .keys()
            .any(|path| path.ends_with("/app.yaml") || path.ends_with("/pod.yaml"))
    );

    let before = dir.files();
    run(&dir, 0, "create ignition-configs");
    assert!(dir.files() == before);

    dir.write("openshift/app.yaml", "a: c\n");
    for command in ["status", "diff"] {
        assert_has(
            &run(&dir, 0, command).out,
            &[COPY, "(openshift/app.yaml changed)"],
        );
    }
    dir.shell("rm -r openshift/98-app.bu openshift/app.yaml openshift/tree");
    run(&dir, 0, CREATE);
    assert!(!dir.path(COPY).exists());
}

#[test]
fn extra_manifests_may_name_a_config_or_its_folder() {
    for entry in ["own", "own/98-app.bu"] {
        let dir = with_butane(Dir::openshift("openshift"));
        write_config(&dir, "own");
        dir.append(CONFIG, &format!("extraManifests: [{entry}]\n"));
        assert!(!run(&dir, 0, CREATE).err.contains("skipped"));
        assert_has(&dir.read("manifests/98-app.bu.yaml"), &["YTogYgo="]);
        assert!(!dir.path("manifests/app.yaml").exists());
        dir.replace("own/98-app.bu", "mode: 420", "mode: 493");
        assert_has(&run(&dir, 0, "status").out, &["(own/98-app.bu changed)"]);
    }
}

#[test]
fn the_encoding_of_a_config_does_not_matter() {
    let dir = openshift();
    run(&dir, 0, CREATE);
    let (text, expected) = (dir.read(SOURCE).replace('\n', "\r\n"), dir.read(COPY));
    let marked = format!("\u{feff}{text}");
    let utf16 = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.into_bytes(), marked.into_bytes(), utf16] {
        dir.write(SOURCE, bytes);
        run(&dir, 0, CREATE);
        assert_eq!(dir.read(COPY), expected);
    }
}

#[test]
fn a_translation_by_hand_is_shipped_until_it_is_stale() {
    let dir = openshift();
    // Another release of butane may encode the same bytes in another way.
    dir.write("openshift/98-app.yaml", machine_config("data:,a%3A%20b%0A"));
    assert!(!run(&dir, 0, CREATE).err.contains("98-app"));
    assert!(!dir.path(COPY).exists());
    assert_has(
        &run_alone(&dir, 0, CREATE),
        &["butane is not installed", "98-app.yaml is used"],
    );

    dir.write("openshift/app.yaml", "a: c\n");
    assert_has(
        &run(&dir, 3, CREATE).err,
        &["98-app.yaml: differs from butane's output for"],
    );
    dir.shell("touch -d '1 hour ago' openshift/98-app.yaml");
    assert_has(
        &run_alone(&dir, 3, CREATE),
        &["98-app.yaml: is older than", "butane is not installed"],
    );
}

#[test]
fn a_bad_config_is_refused_at_its_source() {
    let dir = openshift();
    assert_has(
        &run_alone(&dir, 3, CREATE),
        &["98-app.bu: must be translated by butane", "not installed"],
    );
    let good = dir.read(SOURCE);
    let failure = "#err error at $.storage.files.0, line 4 col 3: bad \"hunter2\"\n#out";
    let cases = [
        (
            "#out",
            failure,
            "98-app.bu:4: butane rejects storage.files.0: bad ...",
        ),
        (
            "variant: openshift",
            "variant: fcos",
            "98-app.bu:1: this variant does not produce a MachineConfig",
        ),
        (
            "#out",
            "---\nstorage: {}\n#out",
            "98-app.bu:7: a second document",
        ),
        (
            "local: tree",
            "local: .",
            "98-app.bu:5: refers to the config's own directory",
        ),
        (
            "/etc/app.yaml, mode",
            "/usr/app, mode",
            "98-app.bu: spec.config.storage.files[0].path of its MachineConfig 98-app",
        ),
    ];
    for (old, new, cause) in cases {
        dir.write(SOURCE, good.replace(old, new));
        let message = run(&dir, 3, CREATE).err;
        assert!(
            message.contains(cause) && !message.contains("hunter2"),
            "{message}"
        );
    }
    dir.write(SOURCE, good);
    dir.write(
        "openshift/app.yaml",
        "a: ENC[AES256_GCM,data:a]\nsops: {mac: a}\n",
    );
    assert_has(
        &run(&dir, 3, CREATE).err,
        &["98-app.bu:4: app.yaml is encrypted"],
    );

    let dir = with_butane(Dir::example("kubernetes"));
    write_config(&dir, "manifests");
    assert_has(
        &run(&dir, 3, CREATE).err,
        &["only on OpenShift", "node.userData"],
    );
}

#[test]
fn git_ignores_a_private_local_file_and_what_is_made_of_it() {
    let dir = openshift();
    dir.shell("git init -q");
    dir.replace(SOURCE, "mode: 420", "mode: 384");
    run(&dir, 0, CREATE);
    let added = dir.shell("git add -A; git ls-files");
    assert_has(
        &added,
        &["openshift/98-app.bu\n", "openshift/tree/etc/pod.yaml"],
    );
    assert!(
        !added.contains("/app.yaml") && !added.contains(COPY),
        "{added}"
    );
}

#[test]
fn git_ignores_a_config_with_a_private_inline_file() {
    let dir = openshift();
    dir.shell("git init -q");
    dir.replace(
        SOURCE,
        "contents: {local: app.yaml}",
        "contents: {local: app.yaml}}, {path: /etc/chap, mode: 0600, contents: {inline: secret}",
    );
    run(&dir, 0, CREATE);
    let added = dir.shell("git add -A; git ls-files");
    assert!(
        added.contains("/app.yaml") && !added.contains("98-app"),
        "{added}"
    );
}

#[test]
fn git_ignores_the_users_own_translation_of_a_secret_config() {
    let dir = openshift();
    dir.shell("git init -q");
    let private = "{path: /etc/chap, mode: 0600, contents: {inline: secret}}";
    dir.replace(SOURCE, "files: [", &format!("files: [{private}, "));
    dir.write("openshift/98-app.yaml", machine_config("data:,a%3A%20b%0A"));
    run(&dir, 0, CREATE);
    assert!(!dir.shell("git add -A; git ls-files").contains("98-app"));
    run(&dir, 0, "create ignition-configs");
    assert!(
        dir.shipped("bootstrap.ign")
            .contains_key("/opt/openshift/openshift/98-app.yaml")
    );
}

/// A Butane config with an encrypted RAID, and what butane makes of it.
const DISKS: &str = r#"variant: flatcar
version: 1.1.0
storage: {luks: [{key_file: {local: app.yaml}}]}
#out {"ignition": {"version": "3.4.0"}, "storage": {
#out "disks": [{"device": "/dev/sdb", "wipeTable": true, "partitions": [{"label": "a"}, {"label": "b"}]}],
#out "raid": [{"name": "md", "level": "raid1", "devices": ["/dev/disk/by-partlabel/a", "/dev/disk/by-partlabel/b"]}],
#out "luks": [{"name": "data", "device": "/dev/md/md", "discard": true, "keyFile": {"source": "data:;base64,APP"}}]}}
"#;

fn kubernetes(node: &str) -> Dir {
    let config =
        format!("controlPlane: {{name: master, replicas: 1}}\ncompute: [{{name: worker, {node}}}]");
    let dir = with_butane(Dir::kubernetes(&config));
    dir.write("node/disks.bu", DISKS);
    dir.write("node/app.yaml", "key");
    dir
}

#[test]
fn disks_in_user_data_survive_the_merge() {
    let dir =
        kubernetes("node: {os: flatcar, managementUser: capk, userData: '{file://node/disks.bu}'}");
    assert_has(
        &run_alone(&dir, 3, "create user-data"),
        &["node/disks.bu: must be translated by butane"],
    );
    dir.shell("git init -q");
    run(&dir, 0, "create user-data");
    let config = dir.json("user-data/worker.ign");
    assert_eq!(config["ignition"]["version"], "3.4.0");
    assert_eq!(config["storage"]["disks"][0]["partitions"][1]["label"], "b");
    assert_eq!(config["storage"]["raid"][0]["level"], "raid1");
    assert_eq!(
        config["storage"]["luks"][0]["keyFile"]["source"],
        "data:;base64,a2V5"
    );
    assert_has(&config["passwd"].to_string(), &["capk"]);
    assert_eq!(
        dir.shell("git add -A; git ls-files node"),
        "node/disks.bu\n"
    );

    dir.write("node/app.yaml", "other");
    assert_has(&run(&dir, 0, "status").out, &["node/app.yaml changed"]);
}

#[test]
fn a_host_may_have_inline_butane() {
    let inline = serde_json::json!(DISKS);
    let dir = kubernetes(&format!(
        "node: {{os: flatcar}}, hosts: [{{name: w0, node: {{userData: {inline}}}}}]"
    ));
    dir.write("app.yaml", "own");
    run(&dir, 0, "create user-data");
    let key = &dir.json("hosts/w0.ign")["storage"]["luks"][0]["keyFile"];
    assert_eq!(key["source"], "data:;base64,b3du");
}

#[test]
fn user_data_for_another_system_is_refused() {
    let cases = [
        ("ubuntu", "", "", "this node.os uses cloud-init"),
        (
            "flatcar",
            "variant: flatcar",
            "variant: openshift",
            "disks.bu:1: this variant does not produce an Ignition config",
        ),
        (
            "flatcar",
            "/dev/md/md",
            "/dev/disk/by-partlabel/root",
            "Fedora CoreOS's boot disk",
        ),
    ];
    for (os, old, new, cause) in cases {
        let dir = kubernetes(&format!(
            "node: {{os: {os}, userData: '{{file://node/disks.bu}}'}}"
        ));
        dir.replace("node/disks.bu", old, new);
        assert_has(&run(&dir, 3, "create user-data").err, &[cause]);
    }
}

#[test]
fn add_user_says_how_a_butane_config_gets_an_account() {
    let dir = Dir::empty();
    dir.write("key.pub", SSH_KEY);
    dir.write("disks.bu", DISKS);
    let script = "$installer cloud-init add-user --name capk --ssh-key key.pub <disks.bu 2>notice";
    assert_eq!(dir.shell(script), DISKS);
    assert_has(
        &dir.read("notice"),
        &["capk was not added", "node.managementUser"],
    );
}
