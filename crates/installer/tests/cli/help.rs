//! The help, the manual, shell completion, and the advice for commands that do not exist.

use crate::support::*;

#[test]
fn the_help_and_the_manual_have_the_same_headings_and_examples() {
    let dir = Dir::empty();
    dir.ok("manual m");
    let man_page = dir.read("m/man1/installer.1").replace('\\', "");
    for text in [dir.ok("--help").out, dir.read("m/commands.md"), man_page] {
        for part in [
            "Manage secrets",
            "installer create install-config",
            "--exit-code",
        ] {
            assert!(text.contains(part), "{part} not in: {text}");
        }
    }
    let fields = dir.read("m/config-fields.md");
    assert!(fields.contains("\n## `networking`\n") && fields.contains("\n### `platform.aws`\n"));
    assert_eq!(fields.matches("| `compute[].node.os` |").count(), 1);
}

#[test]
fn a_command_of_another_tool_gets_the_matching_command() {
    let dir = Dir::empty();
    for (typed, meant) in [
        ("init", "`installer create install-config`"),
        ("-C a plan", "`installer diff`"),
        ("render", "`installer create user-data`"),
        ("manifests", "`installer create manifests`"),
        ("stauts", "'status'"),
    ] {
        assert!(!dir.refuses(2, typed, &[meant]).contains("'pin'"));
    }
}

#[test]
fn only_openshift_users_are_sent_to_openshift_install() {
    for command in ["create cluster", "destroy cluster"] {
        let message = Dir::kubernetes("").refuses(2, command, &["does not support"]);
        assert!(!message.contains("openshift-install"), "{message}");
        Dir::example("openshift").refuses(2, command, &["openshift-install"]);
    }
}

#[test]
fn completion_offers_values_and_no_hidden_command() {
    let dir = Dir::empty();
    let offers = |line: &str| {
        let script = format!(
            "source <($installer completion bash); COMP_WORDS=(installer {line} ''); \
             COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); \
             _installer installer '' \"${{COMP_WORDS[-2]}}\"; echo \" ${{COMPREPLY[*]}} \""
        );
        dir.shell(&script)
    };
    for (line, offered, hidden) in [
        ("", " status ", " destroy "),
        ("create", " user-data ", " cluster "),
        ("explain", " kubernetes.vip ", " root-ca "),
        ("rotate", " root-ca ", " root-ca.key "),
        ("status --allow", " unknown-key ", " --dir "),
    ] {
        let words = offers(line);
        assert!(
            words.contains(offered) && !words.contains(hidden),
            "{words}"
        );
    }
}

#[test]
fn short_flags_set_the_directory_and_the_log_level() {
    let dir = Dir::example("kubernetes");
    dir.shell("mkdir a; mv install-config.yaml a");
    let quiet = dir.ok("-q -C a create manifests").err;
    assert!(dir.path("a/kubeadm").exists() && !quiet.contains("Next:"));
    assert!(dir.ok("create manifests -C a -v").err.contains("debug:"));
    dir.refuses(2, "status -q -v", &["cannot be used with"]);
}
