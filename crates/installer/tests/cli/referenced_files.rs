//! Tests of the files that a config refers to, as editors, shells and web pages leave them. Each
//! gives the result of a clean file, or an error that names the cause.

use crate::support::*;
use std::{fs, os::unix::fs::PermissionsExt};

const KEY_FILE: &str = "sshKey: '{file://id.pub}'";
const PULL_SECRET: &str = r#"{"auths": {"r.example.com": {"auth": "dXNlcjpodW50ZXIy"}}}"#;

/// Returns a directory whose config has one Ubuntu pool, with `fields` in its `node` section.
fn with_node(fields: &str) -> Dir {
    Dir::kubernetes(&format!(
        "compute: [{{name: worker, node: {{os: ubuntu, {fields}}}}}]"
    ))
}

fn utf16(text: &str) -> Vec<u8> {
    let units = std::iter::once(0xfeff).chain(text.encode_utf16());
    units.flat_map(u16::to_le_bytes).collect()
}

/// Asserts that each of `variants`, as the content of the file `name`, changes no generated file.
#[track_caller]
fn assert_same_result(dir: &Dir, name: &str, clean: &str, variants: &[String]) {
    dir.write(name, clean);
    dir.ok("create manifests");
    for variant in variants {
        dir.write(name, variant);
        dir.ok("status --exit-code");
    }
}

#[test]
fn invisible_characters_in_ssh_keys_are_removed() {
    let dir = Dir::kubernetes(KEY_FILE);
    let keys = format!("{SSH_KEY} a\n{SSH_KEY} b\n");
    dir.write("id.pub", &keys);
    dir.ok("create user-data");
    let clean = dir.read("user-data/worker.ign");
    for variant in [
        keys.replace(' ', "\u{a0}"),
        keys.replace("ssh-", "\u{feff}ssh-"),
    ] {
        dir.write("id.pub", variant);
        dir.ok("create user-data");
        assert_eq!(dir.read("user-data/worker.ign"), clean);
    }
}

#[test]
fn an_ssh_key_that_sshd_cannot_read_is_rejected() {
    let dir = Dir::kubernetes(KEY_FILE);
    let (_, base64) = SSH_KEY.split_once(' ').unwrap();
    let putty = format!("---- BEGIN SSH2 PUBLIC KEY ----\n{base64}\n---- END SSH2 PUBLIC KEY ----");
    for (text, cause) in [
        (format!("{SSH_KEY} a{SSH_KEY} b"), "several keys"),
        (format!("{SSH_KEY}{SSH_KEY}"), "several keys"),
        (format!("ssh-rsa {base64}"), "not an SSH public key"),
        (format!("- {SSH_KEY}"), "not an SSH public key"),
        (format!("\"{SSH_KEY} a\""), "not an SSH public key"),
        (putty, "ssh-keygen -i -f"),
        (
            format!("{SSH_KEY}\nPuTTY-User-Key-File-3: ssh-ed25519"),
            "is a private key",
        ),
    ] {
        dir.write("id.pub", text);
        dir.refuses(3, "validate", &["id.pub", cause]);
    }
}

#[test]
fn an_ssh_key_may_have_options() {
    let dir = Dir::kubernetes(KEY_FILE);
    for options in [
        "restrict,pty".into(),
        format!(r#"command="echo \" {SSH_KEY} x",from="192.0.2.1""#),
    ] {
        dir.write("id.pub", format!("{options}\t{SSH_KEY} a \"comment"));
        let printed = dir.ok("validate").err;
        assert!(!printed.contains("sshKey"), "{printed}");
    }
}

#[test]
fn a_password_is_the_only_line_of_its_file() {
    let dir = Dir::example("vsphere");
    dir.shell(r#"sed -i 's|password: .*|password: "{file://pw}"|' install-config.yaml"#);
    let variants = ["hunter2\n\n", "\r\nhunter2\r\n \r\n", "hunter2\r"];
    assert_same_result(&dir, "pw", "hunter2", &variants.map(String::from));

    dir.write("pw", "hunter2 \r\n");
    let warned = dir.ok("validate").err;
    assert!(warned.contains("{file://pw} starts or ends"), "{warned}");
    dir.refuses(9, "status --exit-code", &[]);
    dir.write("pw", "hunter2\nhunter3\n");
    let rejected = dir.refuses(3, "validate", &["{file://pw} has more than one line"]);
    assert!(!format!("{warned}{rejected}").contains("hunter"));
}

#[test]
fn an_empty_file_is_an_error_where_a_value_is_expected() {
    for dir in [
        Dir::kubernetes("sshKey: '{file://x}'"),
        Dir::kubernetes("additionalTrustBundle: '{file://x}'"),
        Dir::kubernetes("pullSecret: '{file://x}'"),
        with_node("userData: '{file://x}'"),
    ] {
        for content in ["", "\u{feff}\r\n"] {
            dir.write("x", content);
            dir.refuses(3, "validate", &["x is empty", "has 1 error"]);
        }
    }
    let dir =
        with_node("labels: {a: '{file://x}'}, files: [{path: /etc/x, content: '{file://x}'}]");
    dir.write("x", "");
    dir.ok("create user-data");
    assert_eq!(dir.shipped("user-data/worker.yaml")["/etc/x"], "");
}

#[test]
fn white_space_around_a_reference_is_ignored() {
    let dir = with_node(r#"files: [{path: /etc/x, content: " {file://x} \n"}]"#);
    dir.write("x", " text \n\n");
    dir.ok("create user-data");
    assert_eq!(dir.shipped("user-data/worker.yaml")["/etc/x"], " text \n\n");
}

#[test]
fn a_node_file_that_linux_cannot_read_is_rejected() {
    let file = |path, mode| {
        with_node(&format!(
            "files: [{{path: {path}, mode: '{mode}', content: '{{file://x}}'}}]"
        ))
    };
    let (setting, script) = (file("/etc/x", "0644"), file("/opt/x", "0755"));
    for (dir, content, cause) in [
        (&setting, utf16("a = 1\n"), "is UTF-16 text"),
        (&script, utf16("#!/bin/sh\n"), "is UTF-16 text"),
        (&script, "\u{feff}#!/bin/sh\n".into(), "mark before #!"),
        (&script, "#!/bin/env\u{a0}sh\n".into(), "non-breaking space"),
    ] {
        dir.write("x", content);
        dir.refuses(3, "create user-data", &["node.files[0]", cause]);
    }
    setting.write("x", b"\xff\xfe\0\0\x80");
    setting.ok("create user-data");
    let data = file("/srv/x", "0644");
    data.write("x", utf16("a;b\n"));
    data.ok("create user-data");
}

#[test]
fn a_lookalike_character_in_a_command_gets_a_warning() {
    let dir = with_node("preBootstrapCommands: ['{file://x}']");
    for (command, cause) in [
        ("true\necho\u{a0}a", "space (U+00A0) in line 2"),
        ("echo \\\" \u{201c}a b\u{201d}", "curly quote in line 1"),
    ] {
        dir.write("x", command);
        let printed = dir.ok("validate").err;
        assert!(printed.contains(cause), "{printed}");
    }
    dir.write("x", "echo '\u{201c}a\u{201d}' \"\n\u{a0}\" # a\u{a0}b");
    let printed = dir.ok("validate").err;
    assert!(!printed.contains("preBootstrapCommands"), "{printed}");
}

#[test]
fn a_pull_secret_with_the_wrong_quotes_is_explained() {
    let dir = Dir::kubernetes("pullSecret: '{file://pull.json}'");
    for (text, cause) in [
        (format!("'{PULL_SECRET}'"), "enclosed in single quotes"),
        (PULL_SECRET.replace('"', "\u{201c}"), "has curly quotes"),
    ] {
        dir.write("pull.json", text);
        let printed = dir.refuses(3, "validate", &["pull.json is not valid JSON", cause]);
        assert!(!printed.contains("dXNlcjpodW50ZXIy"), "{printed}");
    }
    let pasted = PULL_SECRET.replace(' ', "\u{a0}");
    assert_same_result(&dir, "pull.json", PULL_SECRET, &[pasted]);
}

#[test]
fn a_ca_may_have_non_breaking_spaces_but_must_be_pem() {
    let dir = Dir::kubernetes("additionalTrustBundle: '{file://ca}'");
    let other = Dir::kubernetes("");
    other.ok("create user-data");
    let ca = &other.shipped("user-data/init.ign")["/etc/kubernetes/pki/ca.crt"];
    assert_same_result(&dir, "ca", ca, &[ca.replace(' ', "\u{a0}")]);

    dir.write("ca.pem", ca);
    dir.shell("grep -v CERTIFICATE ca.pem | base64 -d >ca");
    dir.refuses(3, "validate", &["DER format", "openssl x509 -inform der"]);
}

#[test]
fn only_a_relative_path_is_said_to_be_relative() {
    for (path, advice) in [
        ("~/id.pub", "create the file, or correct the path"),
        ("id.pub", "relative to this file's directory"),
    ] {
        Dir::kubernetes(&format!("sshKey: '{{file://{path}}}'")).refuses(3, "validate", &[advice]);
    }
}

#[test]
fn the_report_of_sops_on_missing_keys_is_shown_only_when_verbose() {
    let dir = Dir::kubernetes(KEY_FILE);
    dir.write("id.pub", "data: ENC[AES256_GCM,x]\nsops: {mac: x}\n");
    dir.write(
        "bin/sops",
        "#!/bin/sh\necho 'age1x: FAILED' >&2\nexit 128\n",
    );
    fs::set_permissions(dir.path("bin/sops"), fs::Permissions::from_mode(0o755)).unwrap();
    for (arguments, is_shown) in [("validate", false), ("validate -v", true)] {
        let printed = expect(3, dir.command(arguments).env("PATH", dir.path("bin"))).err;
        assert!(printed.contains("none of your keys"), "{printed}");
        assert_eq!(printed.contains("age1x: FAILED"), is_shown, "{printed}");
    }
}
