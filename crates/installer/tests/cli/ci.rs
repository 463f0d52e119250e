//! Tests of `validate`, `status` and `diff` as a CI pipeline runs them: in a clone without the
//! secrets, and with a log that must show none.

use crate::support::*;
use base64::prelude::*;

/// Commits a directory to a new git repository, and returns a clone of it.
fn clone_of(dir: &Dir) -> Dir {
    dir.shell("git init -q && git add -A && git -c user.name=a -c user.email=a@b commit -qm a");
    let clone = Dir::empty();
    clone.shell(&format!("git clone -q {} .", dir.path("").display()));
    clone
}

#[test]
fn a_clone_without_secrets_finds_what_create_would_refuse() {
    let dir = Dir::openshift("aws");
    dir.replace(CONFIG, "credentialsMode: Manual", "");
    dir.write(".gitignore", ".aws\npull\n");
    dir.write(
        ".aws/credentials",
        "[default]\naws_access_key_id = a\naws_secret_access_key = b\n",
    );
    dir.write("pull", r#"{"auths": {"quay.io": {"auth": "YTpi"}}}"#);
    dir.shell(r#"sed -i 's|^pullSecret:.*|pullSecret: "{file://pull}"|' install-config.yaml"#);
    dir.ok("create ignition-configs");
    let clone = clone_of(&dir);
    clone.refuses(
        0,
        "validate",
        &["partly-checked", "pullSecret", "AWS credentials"],
    );
    assert_eq!(clone.status()["stale"], serde_json::json!([]));

    // This file depends on the infra ID, which the clone must get from the lock.
    let dns = "manifests/cluster-dns-02-config.yml";
    clone.replace("platform-facts.yaml", "Z0000000EXAMPLE", "Z1");
    assert!(clone.ok("diff").out.contains("+ Z1"));
    clone.replace(dns, "Z0000000EXAMPLE", "Z2");
    clone.refuses(4, "validate", &[dns]);
    clone.shell("git checkout -q .");
    clone.append(
        CONFIG,
        "proxy: {httpProxy: 'http://a:b@proxy.example.com'}\n",
    );
    clone.refuses(3, "validate", &["git rm --cached"]);
    clone.shell("git checkout -q .");
    clone.write("manifests/broken.yaml", "a: [");
    clone.refuses(3, "validate", &["manifests/broken.yaml:1"]);
}

#[test]
fn a_clone_without_the_pki_folders_keys_checks_the_user_data() {
    let dir = Dir::example("kubernetes");
    dir.append(CONFIG, "pki: {folder: pki}\n");
    dir.ok("create pki");
    dir.ok("create user-data");
    let clone = clone_of(&dir);
    clone.refuses(0, "validate", &["partly-checked"]);
    clone.replace(CONFIG, "os: ubuntu", "os: ubuntu\n    userData: 'a: b'");
    clone.refuses(3, "validate", &["compute[0].node.userData"]);
    clone.shell("git checkout -q .; echo junk >pki/etcd/ca.crt");
    clone.refuses(3, "validate", &["etcd/ca.crt contains no certificate"]);
    dir.shell("rm pki/master/ca.key");
    dir.refuses(3, "validate", &["master/ca.key"]);
}

#[test]
fn diff_shows_no_secret_in_any_encoding() {
    let dir = Dir::example("kubernetes");
    let auth = BASE64_STANDARD.encode("user:can&ary1");
    dir.append(
        CONFIG,
        &format!("pullSecret: '{{\"auths\": {{\"a.b\": {{\"auth\": \"{auth}\"}}}}}}'\n"),
    );
    // Otherwise the edit would make the whole file secret.
    dir.append(CONFIG, "allow: [secret-in-git]\n");
    dir.ok("create user-data");
    let token = dir.json(SECRETS)["identity"]["bootstrap-token"]
        .as_str()
        .unwrap()
        .to_owned();
    let secrets = [
        token.clone(),
        token[7..].into(),
        "63 61 6e 26 61 72 79 31".into(),
        BASE64_STANDARD.encode(BASE64_STANDARD.encode("xcan&ary1")),
        "can%26ary1".into(),
        "63616e2661727931".into(),
        "Zm9vYmFyMTIzRk9PQkFSZm9vYmFy".into(),
    ];
    let mut edit = String::from("shown: visible\n");
    for (index, secret) in secrets.iter().enumerate() {
        edit += &format!("a{index}: {secret}\n");
    }
    edit += &format!("{token}: 1\ncertificateKey: canary2\nlist: [--password, canary3]\n");
    edit += "flags: [{name: client-secret, value: canary4}]\n";
    edit += "script: |\n  login --token \\\n  canary5\n  echo done\n";
    edit += "password: &p canary6\nalias: *p\nauth: canary7\nrun: curl -u a:canary8\n";
    dir.append("kubeadm/init.yaml", &edit);
    let report = dir.ok("diff").out;
    assert!(
        report.contains("+ visible") && report.contains("+ echo done"),
        "{report}"
    );
    for secret in secrets.iter().map(String::as_str).chain(["canary"]) {
        assert!(!report.contains(secret), "{secret} is in:\n{report}");
    }
}

#[test]
fn no_report_shows_a_short_password_or_one_used_as_a_map_key() {
    let proxy = "proxy: {httpProxy: 'http://me:x9z@a.example.com', httpsProxy: 'http://me:Tr0ub4dor@a.example.com', noProxy: 10.0.0.0/8}";
    let dir = Dir::kubernetes(proxy);
    dir.ok("create user-data");
    let token = dir.json(SECRETS)["identity"]["bootstrap-token"].take();
    let commands = serde_json::json!([
        "login x9z",
        "echo ax9za",
        format!("echo {}", &token.as_str().unwrap()[7..])
    ]);
    dir.append(
        CONFIG,
        &format!("compute: [{{name: worker, node: {{preBootstrapCommands: {commands}}}}}]\n"),
    );
    let shown = dir.ok("show config").out;
    assert_eq!(
        shown.matches("login").count() + shown.matches("echo").count(),
        1,
        "{shown}"
    );
    assert!(shown.contains("echo ax9za"));

    dir.append("kubeadm/init.yaml", "Tr0ub4dor: mine\n");
    let messages = dir.refuses(3, "create user-data", &[]);
    assert!(
        messages.contains("kubeadm-ignores") && !messages.contains("Tr0ub4dor"),
        "{messages}"
    );
    dir.append(CONFIG, "patches: [{target: kubeadm/init.yaml, kind: KubeletConfiguration, merge: {Tr0ub4dor: theirs}}]\n");
    assert!(
        !dir.refuses(4, "create user-data", &["conflict"])
            .contains("Tr0ub4dor")
    );
}
