//! Tests of `diff`: what it shows inside user-data, what it hides, and how it shows conflicts.

use crate::support::*;
use base64::prelude::*;
use serde_json::Value;

const HOSTS: &str =
    "hosts: [{name: w-0, interface: eth0, addresses: [192.0.2.21/24]}, {name: w-1}]";
const OTHER_SSH_KEY: &str =
    "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIEJCQkJCQkJCQkJCQkJCQkJCQkJCQkJCQkJCQkJCQkJC";

/// Returns a Kubernetes directory with two workers of `os`, after `create user-data`.
fn workers(os: &str, more: &str) -> Dir {
    let pool = format!("compute: [{{name: worker, node: {{os: {os}}}, {HOSTS}}}]");
    let dir = Dir::kubernetes(&format!("{pool}\n{more}"));
    dir.ok("create user-data");
    dir
}

/// Returns all that the reading commands print, as text and as JSON.
fn all_reports(dir: &Dir) -> String {
    let mut text = String::new();
    for command in ["diff", "status", "validate", "create --dry-run"] {
        for format in ["text", "json"] {
            let output = dir
                .command(&format!("{command} -o {format}"))
                .output()
                .unwrap();
            text += &String::from_utf8_lossy(&[output.stdout, output.stderr].concat());
        }
    }
    text
}

#[track_caller]
fn assert_shows(report: &str, texts: &[&str]) {
    for text in texts {
        assert!(report.contains(text), "{text} is not in:\n{report}");
    }
}

#[track_caller]
fn assert_hides(report: &str, secrets: &[impl AsRef<str>]) {
    for secret in secrets.iter().map(AsRef::as_ref) {
        assert!(!report.contains(secret), "{secret} is in:\n{report}");
    }
}

/// Returns the directory's tokens and passwords, and the last full line of each private key.
fn stored_secrets(dir: &Dir) -> Vec<String> {
    let mut secrets = Vec::new();
    for (name, entry) in dir.json(SECRETS)["identity"].as_object().unwrap() {
        let values = entry
            .as_object()
            .into_iter()
            .flat_map(|fields| fields.values());
        for text in values.chain([entry]).filter_map(Value::as_str) {
            if text.contains("PRIVATE KEY") {
                secrets.extend(
                    text.lines()
                        .rfind(|line| line.len() == 64)
                        .map(String::from),
                );
            } else if ["token", "password", "encryption"]
                .iter()
                .any(|word| name.contains(word))
            {
                secrets.push(text.into());
            }
        }
    }
    assert!(secrets.len() > 4);
    secrets
}

#[test]
fn a_new_address_is_shown_inside_user_data_and_images() {
    for (os, file) in [("flatcar", "hosts/w-0.ign"), ("ubuntu", "hosts/w-0.yaml")] {
        let dir = workers(os, "outputs: [nocloud, guestinfo]");
        dir.replace(CONFIG, "192.0.2.21", "192.0.2.29");
        let lines = ["- Address=192.0.2.21/24", "+ Address=192.0.2.29/24"];
        for path in [file, "delivery/w-0.iso", "delivery/w-0.guestinfo.json"] {
            assert_shows(&dir.ok(&format!("diff {path}")).out, &lines);
        }
        let report = dir.ok("diff").out;
        assert_shows(
            &report,
            &["@@ network-config", "compute[0].hosts[0].addresses changed"],
        );
        assert_eq!(report.matches(lines[1]).count(), 1, "{report}");
    }
}

#[test]
fn a_new_ssh_key_is_shown_once_for_all_files() {
    for os in ["flatcar", "ubuntu"] {
        let dir = workers(os, &format!("sshKey: {SSH_KEY}"));
        dir.replace(CONFIG, SSH_KEY, OTHER_SSH_KEY);
        let report = dir.ok("diff hosts").out;
        assert_shows(&report, &["hosts/w-0", "hosts/w-1", SSH_KEY]);
        assert_eq!(report.matches(OTHER_SSH_KEY).count(), 1, "{report}");
    }
}

#[test]
fn paths_select_files_and_must_match() {
    let dir = Dir::empty();
    dir.ok("create user-data --example kubernetes-proxmox --dir a");
    dir.replace("a/install-config.yaml", "192.0.2.21", "192.0.2.29");
    for path in [
        "hosts",
        "./hosts/",
        "a/hosts/worker-0.yaml",
        "a/delivery/../hosts",
    ] {
        let report = dir.ok(&format!("diff --dir a {path}")).out;
        assert_eq!(report.matches("=== ").count(), 1, "{report}");
    }
    dir.refuses(9, "diff --dir a --exit-code hosts", &[]);
    dir.refuses(
        0,
        "diff --dir a --exit-code hosts/worker-1.yaml",
        &["Up to date"],
    );
    dir.refuses(3, "diff --dir a host", &["host matches no"]);
}

#[test]
fn before_the_first_run_the_new_files_are_listed() {
    let dir = Dir::kubernetes("");
    dir.refuses(9, "diff --exit-code", &["`installer create user-data`"]);
    assert_shows(&dir.ok("diff").out, &["auth/kubeconfig: stale (to create)"]);
}

#[test]
fn neither_old_nor_new_keys_are_shown_after_a_rotation() {
    for os in ["flatcar", "ubuntu"] {
        let dir = workers(os, "outputs: [nocloud, guestinfo]");
        let mut secrets = stored_secrets(&dir);
        // With the old files restored, the diff has the old secrets on one side.
        dir.shell("mkdir .old && cp -r auth delivery hosts kubeadm user-data .old");
        dir.ok("rotate ca etcd-ca bootstrap-token");
        dir.shell("cp -r .old/* .");
        secrets.extend(stored_secrets(&dir));
        assert_hides(&all_reports(&dir), &secrets);
        let shown = dir.ok("diff --show-secrets").out;
        assert!(
            secrets
                .iter()
                .filter(|secret| shown.contains(*secret))
                .count()
                > 4
        );
    }
}

#[test]
fn neither_old_nor_new_passwords_of_the_config_are_shown() {
    let dir = Dir::example("openshift-live");
    let logins = ["a:oldCanary1", "a:newCanary2"].map(|login| BASE64_STANDARD.encode(login));
    dir.replace(CONFIG, "registry.example.com", "quay.io");
    dir.replace(CONFIG, "ZXhhbXBsZTpyZXBsYWNlLW1l", &logins[0]);
    dir.append(
        CONFIG,
        "proxy: {httpProxy: 'http://u:oldCanary3@proxy.example.com'}\n",
    );
    dir.ok("create ignition-configs");
    dir.replace(CONFIG, &logins[0], &logins[1]);
    dir.replace(CONFIG, "oldCanary3", "newCanary4");
    let reports = all_reports(&dir);
    assert_hides(&reports, &["Canary", &logins[0], &logins[1]]);
    assert_hides(&reports, &stored_secrets(&dir));
    assert_shows(
        &dir.ok("diff --show-secrets").out,
        &["oldCanary3", &logins[1]],
    );
}

#[test]
fn secrets_in_a_users_own_user_data_are_hidden() {
    let dir = Dir::kubernetes(
        "compute: [{name: worker, node: {os: ubuntu, userData: '{file://own.yaml}'}}]",
    );
    let own = "#cloud-config\ntimezone: zone1\nrh_subscription: {org: canary1}\nruncmd: [echo canary1]\n\
               users: [{name: a, plain_text_passwd: canary1}]\nwrite_files:\n\
               - {path: /a, permissions: '0600', content: canary1}\n\
               - {path: /b, content: 'token = canary1'}\n\
               - {path: /c, content: \"visible1\\nlogin --password canary1\"}\n";
    dir.write("own.yaml", own);
    dir.ok("create user-data");
    dir.write("own.yaml", own.replace('1', "2"));
    let reports = all_reports(&dir);
    assert_shows(&reports, &["+ visible2", "+ zone2"]);
    assert_hides(&reports, &["canary"]);
}

#[test]
fn a_conflict_shows_three_versions() {
    let dir = workers("flatcar", "kubernetes: {version: 1.34.1}");
    dir.replace("kubeadm/init.yaml", "v1.34.1", "v1.34.2");
    dir.replace(CONFIG, "1.34.1", "1.34.3");
    let sides = [
        "base:      v1.34.1",
        "yours:     v1.34.2",
        "generated: v1.34.3",
    ];
    let error = dir.refuses(4, "create", &sides);
    assert_shows(
        &error,
        &["`installer reset kubeadm/init.yaml`", "--prefer mine"],
    );
    assert_shows(&dir.ok("diff").out, &sides);
    let report: Value = dir
        .ok("diff -o json kubeadm/init.yaml")
        .out
        .parse()
        .unwrap();
    assert_eq!(
        report["files"][1]["conflictingValues"][0]["generated"],
        "v1.34.3"
    );
}

#[test]
fn a_conflict_hides_secret_values_and_truncates_long_ones() {
    let dir = Dir::kubernetes("");
    let configure = |value: &str| {
        let merge = format!("{{password: canary{value}, note: {}}}", value.repeat(500));
        dir.configure(&format!(
            "extraManifests: [a.yaml]\npatches: [{{target: manifests/*, merge: {{data: {merge}}}}}]"
        ));
    };
    dir.write("a.yaml", config_map("a"));
    configure("x");
    dir.ok("create manifests");
    dir.shell("sed -i 's/canaryx/canaryy/; s/xx/yy/g' manifests/*");
    configure("z");
    let reports = all_reports(&dir);
    assert_shows(
        &reports,
        &[
            "data.password",
            "yours:     (not shown",
            "yyy... (truncated)",
        ],
    );
    assert_hides(&reports, &["canary"]);
    assert_shows(&dir.ok("diff --show-secrets").out, &["yours:     canaryy"]);
}

#[test]
fn a_conflict_in_an_ignition_file_shows_the_lines_that_differ() {
    let dir = workers("flatcar", "");
    let file = "hosts/w-0.ign";
    let mut embedded = dir.shipped(file).into_iter();
    let (path, text) = embedded
        .find(|(_, text)| text.contains("Address=192.0.2.21"))
        .unwrap();
    let edited = text.replace("192.0.2.21", "192.0.2.22");
    let mut config = dir.json(file);
    let mut files = config["storage"]["files"]
        .as_array_mut()
        .unwrap()
        .iter_mut();
    let source = format!("data:;base64,{}", BASE64_STANDARD.encode(edited));
    files.find(|file| file["path"] == path).unwrap()["contents"] =
        serde_json::json!({"source": source});
    dir.write(file, config.to_string());
    dir.replace(CONFIG, "192.0.2.21", "192.0.2.23");
    dir.refuses(
        4,
        "create",
        &["yours:     Address=192.0.2.22/24\n    generated: Address=192.0.2.23/24"],
    );
}

#[test]
fn a_new_label_is_shown_in_each_format_of_eks() {
    let dir = Dir::example("eks");
    dir.ok("create user-data");
    for os in ["bottlerocket", "windows"] {
        dir.replace(
            CONFIG,
            &format!("os: {os}"),
            &format!("os: {os}\n    labels: {{a.io/b: blue}}"),
        );
    }
    dir.replace(CONFIG, "team: web", "team: blue");
    for file in ["linux.mime", "rocket.toml", "win.ps1"] {
        assert_shows(
            &dir.ok(&format!("diff user-data/{file}.b64")).out,
            &["blue"],
        );
    }
}

/// Returns the config lines for an Ubuntu pool whose `node` has these further `settings`.
fn pool_with(settings: &str) -> String {
    format!("compute: [{{name: worker, node: {{os: ubuntu, {settings}}}}}]\n")
}

/// Returns all that `diff` prints after the lines of the config have changed from `old` to `new`.
/// The variable `T` changes too.
fn diff_between(old: &str, new: &str) -> (Dir, String) {
    let dir = Dir::kubernetes(old);
    let value = |text: &str| {
        format!("#cloud-config\ntimezone: {text}\nwrite_files: [{{path: /t, content: {text}}}]\n")
    };
    expect(0, dir.command("create user-data").env("T", value("canary")));
    dir.configure(new);
    let mut text = String::new();
    for command in ["diff", "diff -o json"] {
        text += &expect(0, dir.command(command).env("T", value("canary too"))).out;
    }
    (dir, text)
}

#[test]
fn tokens_in_a_users_files_are_hidden_and_ordinary_lines_are_shown() {
    let files = pool_with(
        "files: [{path: /etc/motd, content: hello1}, {path: /etc/db-password, content: canary1}, \
         {path: /a, content: 'X=canary1AbCdEf2345678900AbCdEf'}, {path: /b, content: psk=canary1}, \
         {path: /c, content: 'u:$2y$canary1'}]",
    );
    let (_, report) = diff_between(&files, &files.replace('1', "2"));
    assert_shows(&report, &["+ hello2", "/etc/db-password (not shown"]);
    assert_hides(
        &report,
        &["canary", "parts.files", "user-files", "\"hidden\": false"],
    );
}

#[test]
fn content_from_a_variable_is_hidden_even_after_the_config_stops_using_it() {
    let file = pool_with("files: [{path: /t, mode: '0644', content: '{env://T}'}]");
    let literal = pool_with("files: [{path: /t, content: plain}]");
    let user_data = pool_with("userData: '{env://T}'");
    for (old, new) in [
        (&file, &file),
        (&file, &literal),
        (&file, &pool_with("")),
        (&user_data, &user_data),
    ] {
        let (_, report) = diff_between(old, new);
        assert_shows(&report, &["@@ /t"]);
        assert_hides(&report, &["canary"]);
    }
    let (dir, _) = diff_between(&file, &file);
    expect(
        3,
        dir.command("show user-data/worker.yaml /t").env("T", "a"),
    );
}

#[test]
fn content_from_a_variable_is_hidden_from_outside_the_directory_and_in_an_edit() {
    let file = pool_with("files: [{path: /t, mode: '0644', content: '{env://T}'}]");
    let dir = Dir::kubernetes(&file);
    expect(0, dir.command("create user-data").env("T", "canary"));
    let mut show = dir.command("show --dir elsewhere");
    show.arg(dir.path("user-data/worker.yaml")).arg("/t");
    let refusal = expect(3, show.env("T", "canary")).err;
    assert!(refusal.contains("--show-secrets"), "{refusal}");

    dir.replace("user-data/worker.yaml", "canary", "canary-edited");
    dir.configure(&pool_with(""));
    let report = dir.ok("diff").out;
    assert_shows(&report, &["@@ /t"]);
    assert_hides(&report, &["canary"]);
}

#[test]
fn a_password_that_has_left_the_config_is_hidden() {
    let old =
        pool_with("files: [{path: /a, content: Login canary}, {path: /b, content: Login canary}]")
            + "proxy: {httpProxy: 'http://u:canary@p.example.com:3128'}";
    let (_, report) = diff_between(&old, &pool_with("files: [{path: /b, content: other}]"));
    assert_shows(&report, &["@@ /a\n- (content removed)", "+ other"]);
    assert_hides(&report, &["canary"]);
}

#[test]
fn a_private_file_stays_hidden_when_an_entry_appends_to_it() {
    let dir = Dir::kubernetes(&pool_with("userData: '{file://own.yaml}'"));
    let own = "#cloud-config\nwrite_files:\n- {path: /a, content: canary1, permissions: '0600'}\n\
               - {path: /a, content: more, append: true}\n";
    dir.write("own.yaml", own);
    dir.ok("create user-data");
    dir.write("own.yaml", own.replace('1', "2"));
    let report = dir.ok("diff").out;
    assert_shows(&report, &["@@ /a (not shown"]);
    assert_hides(&report, &["canary"]);
}

#[test]
fn an_error_quotes_no_credentials_of_a_url_or_a_neighbouring_value() {
    for config in [
        "extraManifests: ['https://u:canary@h/a.yaml']",
        "extraManifests: ['https://h/a.yaml?token=canary']",
        "compute: [{name: w, node: {kernelArguments: [rd.iscsi.password=canary], os: nope}}]",
        "compute: [{name: w, node: {kernelArguments: [canary], os: nope}}]",
        "platform: {vsphere: {vcenters: [{password: aa,canary, port: abc}]}}",
    ] {
        let message = Dir::kubernetes(config).refuses(3, "validate", &[]);
        assert_hides(&message, &["canary"]);
    }
}

#[test]
fn every_edit_to_the_structure_of_user_data_is_listed() {
    let dir = workers("flatcar", "");
    let file = "hosts/w-0.ign";
    let mut config = dir.json(file);
    config["storage"]["directories"] = serde_json::json!([{"path": "/etc/newdir"}]);
    config["storage"]["files"][0]["contents"]["verification"] = serde_json::json!({"hash": "x"});
    let moved = config["storage"]["files"][1].as_object_mut().unwrap();
    let contents = moved.remove("contents").unwrap();
    moved.insert("append".into(), [contents].into());
    config["systemd"]["units"][0]["dropins"] = serde_json::json!([{"name": "empty.conf"}]);
    dir.write(file, config.to_string());
    assert_shows(
        &dir.ok("diff --show-secrets").out,
        &["/etc/newdir", "verification", "].append", "empty.conf"],
    );

    let dir = workers("ubuntu", "");
    let file = "hosts/w-0.yaml";
    dir.write(file, format!("## template: jinja\n{}", dir.read(file)));
    assert_shows(&dir.ok("diff").out, &["+ ## template: jinja"]);
}

#[test]
fn a_change_of_type_or_white_space_and_an_empty_file_are_visible() {
    let config =
        |files: &str| pool_with(files) + "extraManifests: [a.yaml]\nallow: [invalid-object]";
    let dir = Dir::kubernetes(&config(r#"files: [{path: /a, content: "hello \n"}]"#));
    let manifest = "apiVersion: example.com/v1\nkind: A\nmetadata: {name: a}\nspec: ";
    dir.write("a.yaml", format!("{manifest}{{count: '1', space: a}}\n"));
    dir.ok("create user-data");
    dir.write("a.yaml", format!("{manifest}{{count: 1, space: 'a '}}\n"));
    dir.configure(&config(
        "files: [{path: /a, content: hello}, {path: /b, content: ''}]",
    ));
    assert_shows(
        &dir.ok("diff").out,
        &[
            "- \"1\"\n+ 1\n",
            "- \"a\"\n+ \"a \"\n",
            "- \"hello \\n\"\n+ \"hello\"\n",
            "@@ /b\n+ (empty file)",
        ],
    );
}

#[test]
fn a_new_label_and_a_new_flag_are_shown() {
    let old = pool_with("labels: {a.io/b: red}, kubeletExtraArgs: {v: '2'}");
    let (_, report) = diff_between(&old, &old.replace("red", "blue").replace('2', "4"));
    assert_shows(
        &report,
        &["+ a.io/b=blue", "labels.a.io/b\n- red\n+ blue", "- 2\n+ 4"],
    );

    let dir = Dir::example("aks");
    dir.ok("create user-data");
    dir.replace(
        CONFIG,
        "os: ubuntu",
        "os: ubuntu\n    labels: {a.io/b: blue}",
    );
    assert_shows(&dir.ok("diff").out, &["a.io/b=blue"]);
}

#[test]
fn a_suggested_reset_quotes_the_path() {
    let dir = Dir::kubernetes("extraManifests: ['my app.yaml']");
    dir.write("my app.yaml", config_map("app"));
    dir.ok("create manifests");
    dir.replace("manifests/my app.yaml", "name: app", "name: Bad_Name");
    dir.refuses(3, "create", &["`installer reset 'manifests/my app.yaml'`"]);
}

#[test]
fn without_the_secrets_only_what_the_user_named_must_be_compared() {
    let dir = workers("ubuntu", "");
    dir.refuses(3, "--secrets typo.json status --exit-code", &["typo.json"]);
    dir.shell("rm state/secrets.json");
    for command in ["status --exit-code", "diff --exit-code"] {
        let warning = dir.refuses(0, command, &["partly-checked"]);
        assert_hides(&warning, &["rotate --all"]);
    }
    dir.refuses(3, "diff --exit-code hosts/w-0.yaml", &["none of the given"]);
}

#[test]
fn each_stale_file_has_its_cause_in_plain_words() {
    let dir = workers("ubuntu", "");
    dir.replace("kubeadm/join-worker.yaml", "containerd.sock", "other.sock");
    let report = dir.ok("diff hosts").out;
    let cause = ")\nwhy: you edited kubeadm/join-worker.yaml\n";
    assert_eq!(report.matches(cause).count(), 2, "{report}");
    dir.shell("rm state/cache.json");
    assert_shows(&dir.ok("status").out, &["why: unknown, because"]);
}
