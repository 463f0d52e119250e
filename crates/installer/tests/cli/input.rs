//! Tests of how input files are read: encodings, common mistakes and size limits.

use crate::support::*;
use serde_json::json;

#[test]
fn a_config_means_the_same_however_it_was_saved() {
    let dir = Dir::openshift("openshift");
    dir.append(CONFIG, &format!("sshKey: {SSH_KEY} me@laptop\n"));
    dir.ok("create ignition-configs");
    let (clean, value, outputs) = (dir.read(CONFIG), dir.json(CONFIG), dir.outputs());
    let utf16 = format!("\u{feff}{clean}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let mut mapping = value.clone();
    mapping["pullSecret"] = value["pullSecret"].as_str().unwrap().parse().unwrap();
    let texts = [
        clean.replace('\n', "\r\n"),
        format!("\u{feff}{clean}"),
        format!("---\n{clean}---\n"),
        format!("{value:#}").replace("  ", "\t"),
        mapping.to_string(),
        clean
            .replace("baseDomain:", "basedomain:")
            .replace("controlPlane:", "ControlPlane:"),
        clean
            .replace("controlPlane:", "controlPlane: &pool")
            .replace("- name: worker", "- <<: *pool\n  name: worker"),
        clean.replace("ZXhhbXBsZTpy", "ZXhhbXBsZTpy\n  "),
    ];
    for (index, bytes) in texts
        .map(String::into_bytes)
        .into_iter()
        .chain([utf16])
        .enumerate()
    {
        assert_ne!(bytes, clean.as_bytes());
        dir.write(CONFIG, &bytes);
        dir.ok("create ignition-configs");
        assert!(dir.outputs() == outputs, "variant {index}");
        assert_eq!(dir.files()[CONFIG], bytes);
    }
}

#[test]
fn a_scalar_meant_as_text_stays_as_typed() {
    let dir = Dir::example("kubernetes");
    dir.replace(CONFIG, "version: 1.34.3", "version: 1.40");
    dir.replace(CONFIG, "example.com/team: web", "{a: yes, b: 4.20, c: 007}");
    dir.ok("create manifests");
    assert!(dir.read("kubeadm/init.yaml").contains("v1.40.0"));
    assert!(
        dir.read("kubeadm/join-worker.yaml")
            .contains("a=yes,b=4.20,c=007")
    );
}

#[test]
fn common_typing_mistakes_get_a_specific_message() {
    let mistakes = [
        ("  name: demo", "\tname: demo", "tab"),
        ("example.com\n", "“example.com”\n", "curly"),
        (
            "apiVersion: v1",
            "apiVersion: v1\napiVersion: v1",
            "apiVersion",
        ),
        (
            "apiVersion: v1",
            "apiVersion: v1\npublish: Extrenal",
            "External",
        ),
        (
            "apiVersion: v1",
            "apiVersion: v1\npublish: Extrenal",
            "| publish: Extrenal\n",
        ),
        ("baseDomain: ", "baseDomain:\u{a0}", "non-breaking space"),
        ("# yaml", "```yaml\n# yaml", "Markdown"),
    ];
    for (old, new, cause) in mistakes {
        let dir = Dir::example("openshift");
        dir.replace(CONFIG, old, new);
        dir.refuses(3, "create manifests", &[cause, "install-config.yaml:"]);
    }
    let dir = Dir::example("openshift");
    dir.append(CONFIG, "sshKye: x\n");
    assert!(dir.ok("validate").err.contains("sshKey"));
    dir.refuses(3, "validate --strict", &["sshKey", "^^^^^^"]);
    dir.shell("mv install-config.yaml install-config.yml");
    dir.refuses(3, "validate", &["install-config.yml"]);
}

#[test]
fn all_config_errors_are_reported_together_and_without_secrets() {
    let dir = Dir::example("openshift");
    let mut config = dir.json(CONFIG);
    config["baseDomain"] = json!("not a domain");
    config["controlPlane"]["replicas"] = json!("many");
    config["pullSecret"] = json!("{hunter2");
    config["proxy"] = json!({"httpProxy": "ftp://me:hunter2@proxy"});
    for text in [config.to_string(), yaml::to_string(&config).unwrap()] {
        dir.write(CONFIG, text);
        let message = dir.refuses(
            3,
            "create manifests",
            &["baseDomain", "replicas", "pullSecret", "httpProxy"],
        );
        assert!(!message.contains("hunter2"), "{message}");
    }
}

#[test]
fn input_that_is_too_large_or_too_deep_is_refused() {
    let dir = Dir::empty();
    let nested_aliases =
        (1..12).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9)));
    dir.write(
        CONFIG,
        format!("a0: &a0 x\n{}", nested_aliases.collect::<String>()),
    );
    dir.refuses(3, "validate", &["alias"]);
    dir.write(CONFIG, format!("a: {}{}", "[".repeat(200), "]".repeat(200)));
    dir.refuses(3, "validate", &["64"]);
    dir.write("key", SSH_KEY);
    dir.shell("truncate -s 65M install-config.yaml && gzip -1 <install-config.yaml >packed");
    for command in [
        "validate",
        "cloud-init add-user --name capk --ssh-key key packed",
    ] {
        assert!(expect(3, &mut dir.command(command)).err.contains("64 MiB"));
    }
}

#[test]
fn oversized_files_and_pipes_in_the_directory_are_refused() {
    for path in [
        "kubeadm/init.yaml",
        "state/base/kubeadm/init.yaml",
        "state/lock.json",
        SECRETS,
    ] {
        let dir = Dir::example("kubernetes");
        dir.ok("create manifests");
        dir.shell(&format!("truncate -s 65M {path}"));
        assert!(
            expect(3, &mut dir.command("create manifests"))
                .err
                .contains("64 MiB")
        );
    }
    let dir = Dir::example("kubernetes");
    dir.shell("mkdir kubeadm; mkfifo kubeadm/init.yaml");
    dir.refuses(3, "create manifests", &["pipe"]);
}
