//! Tests that ordinary use of git neither commits a secret nor damages an install directory.

use crate::support::*;

/// The manifest of a Kubernetes Secret.
const SECRET: &str =
    "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData: {a: hunter2}\n";

/// Turns a directory into a git repository. Its first commit has the tag `config`.
fn repository(dir: Dir) -> Dir {
    dir.shell("git init -q && git config user.name test && git config user.email test@example.com");
    dir.shell("git add -A && git commit -q --allow-empty -m config && git tag config");
    dir
}

/// Commits every file that git does not ignore.
fn commit(dir: &Dir) {
    dir.shell("git add -A && git commit -qm work");
}

#[test]
fn secrets_stay_ignored_after_checking_out_a_commit_without_the_gitignore() {
    let dir = repository(Dir::example("kubernetes"));
    dir.ok("create manifests");
    let ignored = "auth/a hosts/a user-data/a pointers/a tls/a delivery/a a.ign state/base/auth/a";
    dir.shell("mv .git/info/exclude exclude");
    assert_eq!(
        dir.shell(&format!("git check-ignore {ignored} | xargs"))
            .trim(),
        ignored
    );
    dir.shell("rm exclude");
    dir.ok("create user-data");
    commit(&dir);
    dir.shell("git checkout -q config && test ! -e .gitignore && test -e auth/kubeconfig");
    assert_eq!(dir.shell("git status --short"), "");
}

#[test]
fn public_files_in_otherwise_ignored_locations_are_committed() {
    let dir = repository(Dir::openshift("openshift"));
    dir.write("tls/key.pub", SSH_KEY);
    dir.shell(r#"sed -i '/^sshKey/d; $a sshKey: "{file://tls/key.pub}"' install-config.yaml"#);
    dir.shell("git rm -q --cached state/secrets.json");
    dir.ok("create ignition-configs");
    commit(&dir);
    assert_eq!(
        dir.shell("git ls-files '*.ign' tls | xargs"),
        "master.ign state/base/master.ign state/base/worker.ign tls/key.pub worker.ign\n"
    );
}

#[test]
fn a_secret_is_not_written_to_a_tracked_file() {
    let dir = repository(Dir::example("eks"));
    dir.ok("create user-data");
    commit(&dir);
    dir.replace(
        CONFIG,
        "os: al2023",
        "os: al2023\n    userData: \"#!/bin/sh\"",
    );
    dir.refuses(3, "validate", &["git rm --cached"]);
    let message = dir.refuses(3, "create user-data", &["user-data/linux.mime"]);
    dir.shell(
        message
            .split('`')
            .find(|part| part.starts_with("git rm"))
            .unwrap(),
    );
    dir.shell("git commit -qm untrack");
    assert!(!dir.ok("create user-data").err.contains("secret-in-git"));
    dir.shell("git stash -q");
    assert_eq!(dir.shell("git status --short"), "");
    dir.shell("git stash pop -q");
    commit(&dir);
    assert_eq!(dir.shell("git ls-files '*linux*'"), "");
}

/// Returns the files that `git add -A` would stage, on one line.
fn addable_files(dir: &Dir) -> String {
    dir.shell("git add -An | xargs")
}

#[test]
fn a_known_secret_in_any_of_the_users_files_is_ignored() {
    let proxy =
        "proxy: {httpsProxy: '{file://proxy}', noProxy: 10.0.0.0/8}\nextraManifests: [addons]";
    let dir = Dir::kubernetes(proxy);
    dir.write("proxy", "http://me:Tr0ub4dor@proxy.example.com:3128");
    let with = |name: &str, value: &str| config_map(name) + &format!("data: {{a: {value}}}\n");
    dir.write("addons/extra.yaml", with("extra", "Tr0ub4dor"));
    dir.write("addons/harmless.yaml", with("harmless", "password"));
    dir.write("manifests/encoded.yaml", with("encoded", "VHIwdWI0ZG9y"));
    dir.ok("create manifests");
    dir.replace(
        "kubeadm/join-worker.yaml",
        "bootstrapToken:",
        "bootstrapToken:\n    token: q1w2e3.r4t5y6u7i8o9p0a1",
    );
    dir.ok("create manifests");
    // The files must be ignored even if the repository is created after the run.
    dir.shell("git init -q");
    let files = addable_files(&dir);
    for name in ["proxy", "extra.yaml", "encoded.yaml", "join-worker.yaml"] {
        assert!(!files.contains(name), "{name}: {files}");
    }
    for name in [CONFIG, "addons/harmless.yaml", "manifests/harmless.yaml"] {
        assert!(files.contains(name), "{name}: {files}");
    }

    dir.write("addons/extra.yaml", config_map("extra"));
    dir.ok("reset kubeadm/join-worker.yaml");
    let files = addable_files(&dir);
    for name in [
        "addons/extra.yaml",
        "manifests/extra.yaml",
        "join-worker.yaml",
    ] {
        assert!(files.contains(name), "{name}: {files}");
    }
}

#[test]
fn a_config_is_ignored_while_it_holds_a_secret() {
    let dir = repository(Dir::empty());
    dir.write(
        "base.yaml",
        "proxy: {httpsProxy: 'http://me:Tr0ub4dor@proxy.example.com', noProxy: 10.0.0.0/8}",
    );
    dir.ok("create install-config --dir a --example kubernetes");
    dir.append("a/install-config.yaml", "extends: ../base.yaml\n");
    assert!(
        dir.ok("create manifests --dir a")
            .err
            .contains("git ignores this file")
    );
    assert!(addable_files(&dir).contains(CONFIG) && !addable_files(&dir).contains("base.yaml"));
    dir.write("base.yaml", "{}");
    dir.ok("create manifests --dir a");
    assert!(addable_files(&dir).contains("base.yaml"));

    dir.append(
        "a/install-config.yaml",
        "pullSecret: '{\"auths\": {\"a.example.com\": {\"auth\": \"YTpi\"}}}'\n",
    );
    dir.ok("create manifests --dir a");
    assert!(!addable_files(&dir).contains(CONFIG));
    dir.replace(
        "a/install-config.yaml",
        "extends:",
        "allow: [inline-secret]\nextends:",
    );
    dir.ok("create manifests --dir a");
    assert!(addable_files(&dir).contains(CONFIG));
}

#[test]
fn a_key_in_a_role_file_makes_the_hosts_files_secret() {
    let dir = Dir::openshift("openshift");
    dir.replace(
        CONFIG,
        "name: worker",
        "name: worker\n  hosts: [{name: w-0}, {name: w-1}]",
    );
    dir.ok("create ignition-configs");
    let file = r#""storage":{"files":[{"path":"/etc/a","contents":{"source":"data:,-----BEGIN%20PRIVATE%20KEY-----"}}]},"#;
    dir.replace("worker.ign", "{", &format!("{{{file}"));
    dir.ok("create ignition-configs");
    dir.shell("git init -q");
    assert!(
        !addable_files(&dir).contains("w-0.ign") && !addable_files(&dir).contains("worker.ign")
    );
    assert_eq!(dir.shell("stat -c %a hosts/w-0.ign"), "600\n");
}

#[test]
fn a_new_identity_is_not_written_to_a_path_that_git_does_not_ignore() {
    let dir = repository(Dir::empty());
    dir.write(".gitignore", "!*.json\n");
    dir.ok("create install-config --dir a --example kubernetes");
    let messages = expect(
        3,
        &mut dir.command("create user-data --dir a --secrets keys.json"),
    )
    .err;
    assert!(
        messages.contains("keys.json: would contain the cluster's keys"),
        "{messages}"
    );
    assert!(!dir.path("keys.json").exists() && !dir.path("a/auth").exists());
}

#[test]
fn the_identity_can_be_restored_after_git_clean() {
    let dir = repository(Dir::example("kubernetes"));
    dir.ok("create user-data");
    commit(&dir);
    let before = dir.outputs();
    dir.shell("git clean -fdxq");
    let message = dir.refuses(3, "create user-data", &["has a copy in"]);
    let copy = message
        .split_whitespace()
        .find(|word| word.contains("/.git/"))
        .unwrap();
    assert_eq!(dir.shell(&format!("stat -c %a {copy}")), "600\n");
    dir.shell(&format!("cp {copy} {SECRETS}"));
    dir.ok("create user-data");
    assert!(dir.outputs() == before);
}

#[test]
fn each_secret_is_ignored_wherever_it_lies() {
    let dir = repository(Dir::empty());
    dir.ok("create install-config --dir a --example kubernetes");
    dir.write("pull", r#"{"auths": {"a.example.com": {"auth": "YTpi"}}}"#);
    dir.append(
        "a/install-config.yaml",
        "pullSecret: \"{file://../pull}\"\npki: {folder: ../pki}\n",
    );
    dir.write("a/manifests/mine.yaml", SECRET);
    dir.ok("create pki --dir a");
    assert!(!addable_files(&dir).contains(".key") && addable_files(&dir).contains("ca.crt"));
    assert!(
        dir.ok("validate --dir a")
            .err
            .contains("mine.yaml: contains a secret")
    );
    let create = "create user-data --dir a --secrets vault/a.json";
    assert!(!dir.ok(create).err.contains("secret-in-git"));
    for name in ["pull", ".key", "mine.yaml", "vault"] {
        assert!(!addable_files(&dir).contains(name), "{name}");
    }
    dir.append("a/.gitignore", "!/auth/kubeconfig\n");
    assert!(
        dir.ok(create)
            .err
            .contains("auth/kubeconfig: contains a secret, and `git add`")
    );
    commit(&dir);
    assert!(
        dir.ok(create)
            .err
            .contains("git rm --cached a/auth/kubeconfig")
    );
    dir.shell("git add -f vault");
    dir.refuses(
        3,
        "rotate bootstrap-token --dir a --secrets vault/a.json",
        &["would contain a secret", "a.json"],
    );
}

#[test]
fn a_secret_manifest_removed_by_git_clean_gets_a_warning() {
    let dir = Dir::openshift("openshift");
    dir.shell("git init -q");
    dir.ok("create manifests");
    dir.shell("git add -A && git clean -fdXq openshift");
    let messages = dir.ok("create manifests").err;
    assert!(
        messages.contains("reset openshift/99_kubeadmin-password-secret.yaml"),
        "{messages}"
    );
}

#[test]
fn a_search_and_replace_that_also_changes_the_bases_counts_as_an_edit() {
    let dir = Dir::example("kubernetes");
    dir.ok("create user-data");
    let replace = "grep -rl --exclude=install-config.yaml $0 . | xargs sed -i s/$0/$1/";
    dir.shell(
        &replace
            .replace("$0", "cluster.local")
            .replace("$1", "mine.local"),
    );
    dir.ok("create user-data");
    assert!(dir.read("kubeadm/init.yaml").contains("mine.local"));
    assert_eq!(
        dir.status()["edited"],
        serde_json::json!(["kubeadm/init.yaml"])
    );

    dir.shell(
        &replace
            .replace("$0", "bindPort:.6443")
            .replace("$1", "'bindPort: 7443'"),
    );
    dir.replace(CONFIG, "version: 1.34.3", "version: 1.34.4");
    dir.refuses(4, "create user-data", &["kubeadm/init.yaml", "state/base"]);
    dir.ok("create user-data --prefer generated");
    dir.shell("grep -rq 'bindPort: 7443' state/backup");
}

#[test]
fn two_branches_merge_without_a_conflict_in_the_state() {
    let dir = repository(Dir::example("kubernetes"));
    dir.ok("create manifests");
    commit(&dir);
    dir.shell("git branch other");
    dir.replace(CONFIG, "version: 1.34.3", "version: 1.34.4");
    dir.ok("create manifests");
    commit(&dir);
    dir.shell("git checkout -q other");
    dir.append(CONFIG, "networking: {serviceNetwork: [10.200.0.0/16]}\n");
    dir.ok("create manifests");
    commit(&dir);
    dir.shell("git merge -q --no-edit -");
    dir.refuses(0, "validate", &[]);
    assert!(dir.ok("create manifests").err.contains("Nothing changed"));
}

#[test]
fn a_clone_with_other_line_ends_gives_the_same_bytes() {
    for setting in ["true", "input"] {
        let dir = repository(Dir::example("eks"));
        dir.ok("create user-data");
        dir.shell("sed -i '2i # mine' user-data/win.ps1");
        dir.ok("create user-data");
        dir.shell(&format!("git config core.autocrlf {setting}"));
        commit(&dir);
        let clone = Dir::empty();
        clone.shell(&format!(
            "git clone -qc core.autocrlf={setting} {} .",
            dir.path("").display()
        ));
        clone.ok("create user-data");
        assert!(clone.outputs() == dir.outputs(), "{setting}");
    }
}

#[test]
fn a_clone_that_lacks_an_ignored_manifest_is_refused() {
    let dir = repository(Dir::kubernetes("extraManifests: [addons]"));
    dir.write("addons/public.yaml", config_map("public"));
    dir.write("addons/extra.yaml", SECRET.replace("name: a", "name: b"));
    dir.write("manifests/added.yaml", SECRET);
    assert!(
        dir.ok("create user-data")
            .err
            .contains("added.yaml holds a secret, so git ignores it")
    );
    commit(&dir);
    let clone = Dir::empty();
    clone.shell(&format!("git clone -q {} .", dir.path("").display()));
    assert!(clone.ok("validate").err.contains("added.yaml: is missing"));
    clone.write(SECRETS, dir.read(SECRETS));
    clone.refuses(
        3,
        "create user-data",
        &["manifests/added.yaml", "addons/extra.yaml"],
    );

    // In the directory that had the files, their absence means that the user has deleted them.
    dir.shell("rm manifests/added.yaml addons/extra.yaml");
    dir.ok("create user-data");
    commit(&dir);
    clone.shell("git pull -q");
    clone.ok("create user-data");
    assert!(clone.outputs() == dir.outputs());
}

#[test]
fn a_private_node_file_and_a_repeated_password_are_ignored() {
    let node = "files: [{path: /a, mode: '0600', content: '{file://luks}'}, {path: /b, content: '{file://motd}'}]";
    let dir = Dir::kubernetes(&format!(
        "pki: {{folder: pki}}\nproxy: {{httpProxy: '{{file://proxy}}'}}\ncompute: [{{name: a, node: {{{node}}}}}]"
    ));
    dir.shell("git init -q; echo one >luks; echo two >motd; echo http://me:Tr0ub4dor@a.example.com >proxy");
    for command in ["create pki", "create manifests"] {
        dir.ok(command);
        let files = addable_files(&dir);
        assert!(files.contains("motd") && files.contains(CONFIG), "{files}");
        assert!(
            !files.contains("luks") && !files.contains("add proxy"),
            "{files}"
        );
    }
    dir.replace(
        CONFIG,
        "files:",
        "preBootstrapCommands: [login Tr0ub4dor], files:",
    );
    assert!(
        dir.ok("create manifests")
            .err
            .contains("contains one of this cluster's passwords")
    );
    assert!(!addable_files(&dir).contains(CONFIG));
}

#[test]
fn a_shared_file_stays_ignored_after_a_run_that_does_not_know_its_secret() {
    let dir = repository(Dir::empty());
    dir.write(
        "shared/proxy.yaml",
        config_map("a") + "data: {a: Tr0ub4dor}\n",
    );
    for name in ["north", "south"] {
        dir.ok(&format!(
            "create install-config --dir {name} --example kubernetes"
        ));
        dir.append(&format!("{name}/{CONFIG}"), "extraManifests: [../shared]\n");
    }
    dir.append(
        "north/install-config.yaml",
        "proxy: {httpProxy: 'http://me:Tr0ub4dor@a.example.com'}\n",
    );
    dir.ok("create manifests --dir north");
    dir.ok("create manifests --dir south");
    assert!(!addable_files(&dir).contains("shared/proxy.yaml"));
}
