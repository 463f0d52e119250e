//! Tests that user-data copes with what a machine has at its first boot: its accounts, its disks
//! and its code page.

use crate::support::*;
use base64::prelude::*;

#[test]
fn an_account_with_the_name_of_a_group_joins_that_group() {
    let dir = Dir::empty();
    dir.write("key", SSH_KEY);
    let mime = "Content-Type: multipart/mixed; boundary=b\nMIME-Version: 1.0\n\n\
        --b\nContent-Type: text/cloud-config\n\ngroups: [ops]\n\
        --b\nContent-Type: text/cloud-config\n\nusers: [a]\n--b--\n";
    for (name, input, is_group) in [
        ("admin", "#cloud-config\n", true),
        ("users", "#cloud-config\n", true),
        ("docker", "#cloud-config\n", true),
        ("ops", "#cloud-config\n", false),
        ("ops", "#cloud-config\ngroups: [devops]\n", false),
        ("ops", "#cloud-config\ngroups: a, ops\n", true),
        ("ops", "#cloud-config\ngroups: [{ops: [root]}]\n", true),
        (
            "ops",
            "#cloud-config\nusers: [{name: a, groups: [ops]}]\n",
            true,
        ),
        (
            "ops",
            "#cloud-config\nusers: {a: {primary_group: ops}}\n",
            true,
        ),
        ("ops", "#cloud-config\nuser: {groups: ops}\n", true),
        ("ops", "#cloud-config\nbootcmd: [groupadd -r ops]\n", true),
        ("ops", mime, true),
    ] {
        dir.write("input", input);
        let command = format!("cloud-init add-user --name {name} --ssh-key key input");
        let output = dir.ok(&command).out;
        let line = format!("  primary_group: {name}\n");
        assert_eq!(output.contains(&line), is_group, "{output}");
        dir.write("input", &output);
        assert_eq!(dir.ok(&command).out, output);
    }
    let command = "cloud-init add-user --name backup --ssh-key key input";
    dir.refuses(3, command, &["backup is a system account"]);
}

#[test]
fn a_management_user_does_not_clash_with_the_os() {
    let with_user = |os: &str, name: &str| {
        let node = format!("{{os: {os}, managementUser: {name}}}");
        Dir::kubernetes(&format!("compute: [{{name: w, node: {node}}}]"))
    };
    for (os, name) in [
        ("ubuntu", "backup"),
        ("flatcar", "docker"),
        ("fedora-coreos", "operator"),
    ] {
        let causes = ["compute[0].node.managementUser", "system account"];
        with_user(os, name).refuses(3, "create user-data", &causes);
    }
    for (name, is_group) in [("wheel", true), ("backup", false), ("core", false)] {
        let dir = with_user("flatcar", name);
        dir.ok("create user-data");
        assert_eq!(
            dir.read("user-data/w.ign").contains("noUserGroup"),
            is_group
        );
    }
    let dir = with_user("ubuntu", "operator");
    dir.ok("create user-data");
    assert!(
        dir.read("user-data/w.yaml")
            .contains("primary_group: operator")
    );

    let dir = with_user("flatcar, userData: '{file://own}'", "ops");
    let own = r#"{"ignition": {"version": "3.2.0"}, "passwd": {"groups": [{"name": "ops"}]}}"#;
    dir.write("own", own);
    dir.ok("create user-data");
    assert!(dir.read("user-data/w.ign").contains("noUserGroup"));
}

#[test]
fn windows_scripts_do_not_depend_on_the_code_page() {
    let dir = Dir::example("eks");
    let settings = "os: windows\n    preBootstrapCommands: ['if ($a) {', 'echo Óbuda }']\n    \
        postBootstrapCommands: [echo Győr]\n    files: [{path: 'C:\\a.ps1', content: echo é}]";
    dir.replace(CONFIG, "os: windows", settings);
    dir.ok("create user-data");
    let script = dir.read("user-data/win.ps1");
    assert!(script.is_ascii());
    for text in ["if ($a) {\necho Óbuda }", "echo Győr", "\u{feff}echo é"] {
        assert!(script.contains(&BASE64_STANDARD.encode(text)), "{text}");
    }
    dir.replace(
        "user-data/win.ps1",
        "</powershell>",
        "# Óbuda\n</powershell>",
    );
    dir.ok("create user-data");
    dir.replace("user-data/win.ps1", "# Óbuda", "echo Óbuda");
    dir.refuses(3, "create user-data", &["win.ps1", "code page"]);
}

#[test]
fn an_empty_lost_and_found_is_removed_before_kubeadm_runs() {
    let dir = Dir::kubernetes("");
    dir.ok("create user-data");
    let step = &dir.shipped("user-data/master.ign")["/etc/installer/steps/50-kubeadm.sh"];
    let line = step.lines().find(|line| line.contains("lost+found"));
    let line = line.unwrap().replace("/etc/kubernetes/", "");
    let left = dir.shell(&format!(
        "set -e; mkdir -p manifests/lost+found fresh/lost+found used/lost+found/a\n\
         for ETCD_DATA in fresh used absent ''; do\n{line}\ndone\n\
         find manifests fresh used -name lost+found"
    ));
    assert_eq!(left.trim(), "used/lost+found");
}

#[test]
fn each_bare_node_config_becomes_a_part_in_plain_text() {
    let dir = Dir::example("eks");
    dir.replace(
        CONFIG,
        "os: al2023",
        "os: al2023\n    userData: '{file://own}'",
    );
    let yaml = "# Győr\n---\napiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\n\
        spec: {instance: {localStorage: {strategy: RAID0, mountPath: /é}}}\n";
    let json = r#"{"apiVersion": "node.eks.aws/v1alpha1", "kind": "NodeConfig"}"#;
    dir.write("own", format!("{yaml}---\n{json}\n"));
    dir.ok("create user-data");
    let message = dir.read("user-data/linux.mime");
    assert_eq!(
        message.matches("application/node.eks.aws\r\n\r\n").count(),
        3
    );
    assert!(message.contains("RAID0") && message.contains(r"/\u00e9"));

    dir.write("own", format!("{yaml}---\nkind: ConfigMap\n"));
    dir.refuses(
        3,
        "create user-data",
        &["line 6: this document is not a NodeConfig"],
    );
}
