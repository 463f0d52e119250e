//! Tests user-data and manifests as editors and pasting leave them. Each gives the result of a
//! clean file, or an error with the cause and the line.

use crate::{
    butane::{assert_has, run},
    support::{Dir, SSH_KEY, config_map},
};

const CREATE: &str = "create user-data";
const ADD_USER: &str = "cloud-init add-user --name ops --ssh-key id.pub own";
const INIT: &str = "user-data/init.ign";

/// Returns a directory whose workers run `os` and have the file `own` as their user-data.
fn with_user_data(os: &str, text: &str) -> Dir {
    let node = format!("{{os: {os}, userData: '{{file://own}}'}}");
    let dir = Dir::kubernetes(&format!("compute: [{{name: worker, node: {node}}}]"));
    dir.write("own", text);
    dir.write("id.pub", SSH_KEY);
    dir
}

#[test]
fn a_tab_that_cloud_init_cannot_parse_is_rejected() {
    let dir = with_user_data("ubuntu", "#cloud-config\ntimezone: UTC\t# zone\n");
    let cause = ["line 2: cloud-init cannot parse the tab"];
    dir.refuses(3, CREATE, &cause);
    dir.refuses(3, ADD_USER, &cause);
    dir.write("own", "## template: jinja\n#cloud-config\ntimezone:\tUTC\n");
    dir.refuses(3, CREATE, &["line 3: cloud-init cannot parse the tab"]);

    dir.write("own", "#cloud-config\n# a\tb\nbootcmd:\n- |\n  a\n  \tb\n");
    dir.ok(CREATE);
    dir.append("user-data/worker.yaml", "timezone:\tUTC\n");
    dir.refuses(3, CREATE, &["cloud-init cannot parse the tab"]);
}

#[test]
fn a_tab_that_kubernetes_cannot_parse_is_rejected() {
    let dir = Dir::kubernetes("");
    let cause = "Kubernetes cannot parse the tab";
    let two = format!("{}---\n{}", config_map("a"), config_map("b"));
    dir.write("manifests/a.yaml", format!("{two}\t\ndata: {{}}\n"));
    dir.refuses(3, CREATE, &["manifests/a.yaml:12", cause]);
    dir.write("manifests/a.yaml", format!("{two}data:\t{{}}\t# c\n"));
    dir.ok(CREATE);

    let patch = "kubeadm/patches/kubeletconfiguration.yaml";
    dir.write(patch, "maxPods: 50\n\t# c\n");
    dir.refuses(3, CREATE, &[patch, cause]);
    dir.write(patch, "maxPods: 50\n");
    dir.append("kubeadm/init.yaml", "\t# c\n");
    dir.refuses(3, CREATE, &["kubeadm/init.yaml", cause]);
}

#[test]
fn broken_json_is_not_embedded_as_json() {
    let text = r#"{"apiVersion":"v1","kind":"Namespace","metadata":{"name":"a"},}"#;
    let dir = Dir::kubernetes("extraManifests: [a.json]");
    dir.write("a.json", text);
    dir.refuses(3, CREATE, &["a.json:1", "remove the comma"]);

    let dir = Dir::kubernetes("");
    dir.write("manifests/a.yaml", text);
    dir.ok(CREATE);
    let marked = format!("---\n{text}");
    assert!(dir.shipped(INIT).values().any(|file| *file == marked));
    dir.write("manifests/b.json", text);
    dir.refuses(3, CREATE, &["manifests/b.json:1", "remove the comma"]);

    let dir = with_user_data("flatcar", "{\"ignition\":\n{\"version\": \"3.3.0\",}}");
    dir.refuses(3, CREATE, &["line 2: not valid JSON", "remove the comma"]);
}

#[test]
fn line_ends_do_not_change_the_result() {
    let config = "#cloud-config\nruncmd: [a]\nwrite_files:\n- path: /etc/x\n  content: |\n    one";
    let dir = with_user_data("ubuntu", config);
    let two = format!("{}---\n{}", config_map("a"), config_map("b"));
    dir.write("manifests/a.yaml", &two);
    dir.ok(CREATE);
    assert_eq!(dir.shipped("user-data/worker.yaml")["/etc/x"], "one");
    let clean = [INIT, "user-data/worker.yaml"].map(|path| dir.read(path));

    dir.write("own", config.replace('\n', "\r"));
    dir.write("manifests/a.yaml", two.replace('\n', "\r"));
    dir.ok(CREATE);
    assert!(clean == [INIT, "user-data/worker.yaml"].map(|path| dir.read(path)));
}

#[test]
fn add_user_reads_what_cloud_init_reads() {
    let text = "#cloud-config\nusers:\n- alice\n";
    let dir = with_user_data("ubuntu", text);
    let clean = dir.ok(ADD_USER).out;
    let marked = format!("\u{feff}{text}");
    let utf16 = Vec::from_iter(marked.encode_utf16().flat_map(u16::to_le_bytes));
    for bytes in [marked.into(), utf16] {
        dir.write("own", &bytes);
        let printed = dir.command(ADD_USER).output().unwrap();
        assert_eq!(printed.stdout, bytes);
        assert!(String::from_utf8_lossy(&printed.stderr).contains("byte order mark"));
    }
    dir.write("own", text.replace('\n', "\r"));
    assert_eq!(dir.ok(ADD_USER).out, clean);

    dir.write("own", "#cloud-config\ntimezone: “UTC”\n");
    let printed = dir.ok(ADD_USER);
    assert!(printed.out.contains("name: ops"));
    assert!(printed.err.contains("warning[invalid-user-data]"));
}

#[test]
fn pasted_scripts_run_or_are_reported() {
    let script = "#!/bin/sh\n# a\u{a0}b\necho '“c”'\n";
    let dir = with_user_data("ubuntu", script);
    assert!(!dir.ok(CREATE).err.contains("invalid-user-data"));
    dir.write("own", format!("\n \n{script}"));
    dir.ok(CREATE);
    assert_eq!(dir.shipped("user-data/worker.mime")["part-1"], script);

    dir.write("own", "\n  #!/bin/sh\n  echo a\n");
    dir.refuses(3, CREATE, &["line 2: the #! line is indented"]);
    dir.write("own", "#!/usr/bin/env\u{a0}bash\n");
    dir.refuses(3, CREATE, &["line 1: the #! line has a non-breaking"]);
    for command in ["\u{a0}echo a", "echo “a b”"] {
        dir.write("own", format!("#!/bin/sh\n{command}\n"));
        assert!(dir.ok(CREATE).err.contains("line 2 of the script has"));
    }
}

#[test]
fn curly_quotes_in_a_kustomize_resource_are_reported_in_that_file() {
    let dir = Dir::kubernetes("extraManifests: [app]");
    dir.write("bin/kubectl", "#!/bin/sh\ncat ~/app/a.yaml\n");
    dir.shell("chmod +x bin/kubectl");
    dir.write("app/kustomization.yaml", "resources: [a.yaml]\n");
    dir.write("app/a.yaml", config_map("“a”"));
    assert_has(&run(&dir, 3, CREATE).err, &["app/a.yaml:4: curly quotes"]);
}

#[test]
fn an_ignored_or_missing_manifest_has_its_own_reason() {
    let dir = Dir::kubernetes("");
    dir.write("manifests/.a.yaml", config_map("a"));
    dir.write("manifests/notes.txt", "Notes");
    dir.write("manifests/docs/README", "Notes");
    let warnings = dir.ok(CREATE).err;
    for expected in [
        ".a.yaml: is ignored: its name starts with a dot",
        "notes.txt: is ignored: its name does not end in .yaml, .yml, .json or .bu",
        "docs: is ignored: subdirectories are not read",
    ] {
        assert!(warnings.contains(expected), "{warnings}");
    }
    dir.configure("extraManifests: [cni.yaml]");
    dir.refuses(3, CREATE, &["create the file, or correct the path"]);
}

#[test]
fn a_block_may_end_with_a_line_that_has_only_a_tab() {
    let text =
        "#cloud-config\nwrite_files:\n- path: /a\n  content: |\n    a\n    \t\ntimezone: UTC\n";
    let dir = with_user_data("ubuntu", text);
    dir.ok(CREATE);
    assert_eq!(dir.ok("show user-data/worker.yaml /a").out, "a\n\t\n");
}
