//! Tests of the help that a new config gets: advice on misplaced keys, `--example`, and the schema
//! file.

use crate::support::*;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

const SCHEMA: &str = "install-config.schema.json";

#[test]
fn a_key_on_the_wrong_level_is_found_elsewhere() {
    for (lines, advice) in [
        ("compute: [{name: w, os: ubuntu}]", "did you mean node.os?"),
        ("vip: 192.0.2.5", "did you mean kubernetes.vip?"),
        ("compute: [{name: w, mac: x}]", "did you mean hosts[].mac?"),
        (
            "compute: [{name: w, node: {replicas: 1}}]",
            "did you mean compute[0].replicas?",
        ),
        ("kubernetes: {sshKey: x}", "did you mean sshKey?"),
        ("name: x", "did you mean metadata.name or"),
        ("os: ubuntu", "controlPlane.node.os"),
        ("controlPlane: {node: {sshKey: x}}", "did you mean sshKey?"),
        (
            "kubernetes: {serviceNetwork: []}",
            "did you mean networking.serviceNetwork?",
        ),
        ("region: x", "did you mean platform.PLATFORM.region?"),
        // `address` is a field elsewhere, but this is more likely a typo.
        (
            "controlPlane: {hosts: [{name: a, address: x}]}",
            "did you mean addresses?",
        ),
        // `fips` is one level up, but only on OpenShift.
        ("networking: {fips: true}", "remove the key"),
    ] {
        Dir::kubernetes(&format!("{lines}\n")).refuses(3, "validate", &[advice]);
    }
}

#[test]
fn a_forgotten_distribution_is_the_only_error() {
    for (example, advice) in [
        ("kubernetes-proxmox", "add `distribution: kubernetes`;"),
        ("eks", "`distribution: eks`"),
        ("aks", "add `distribution: aks`;"),
    ] {
        let dir = Dir::example(example);
        dir.replace(CONFIG, "\ndistribution:", "\n# distribution:");
        let printed = dir.refuses(3, "validate", &[advice]);
        assert_eq!(printed.matches("help:").count(), 1, "{printed}");
    }
}

#[test]
fn one_stray_field_does_not_hide_the_other_errors_of_an_openshift_config() {
    let dir = Dir::example("openshift");
    dir.append(CONFIG, "kubernetes: {vip: 192.0.2.5}\ninfraID: A_B\n");
    dir.refuses(
        3,
        "validate",
        &["set `distribution` to kubernetes", "infraID"],
    );
}

#[test]
fn a_character_that_hides_a_fact_is_named_with_its_line() {
    let dir = Dir::openshift("aws");
    for (facts, cause) in [
        ("aws:\n  publicZoneID:\u{a0} Z1\n", "non-breaking space"),
        ("aws:\n\u{a0}\u{a0}publicZoneID: Z1\n", "non-breaking space"),
        ("aws:\n  publicZoneID: Z1\u{a0}\n", "non-breaking space"),
        ("aws:\n  publicZoneID:Z1\n", "a space after the colon"),
    ] {
        dir.write("platform-facts.yaml", facts);
        dir.refuses(3, "validate", &["platform-facts.yaml:2", cause]);
    }
}

#[test]
fn an_ignored_example_gets_a_warning_unless_the_config_is_that_example() {
    let dir = Dir::empty();
    for _ in 0..2 {
        let printed = dir.ok("create user-data --example eks").err;
        assert!(!printed.contains("config-exists"), "{printed}");
    }
    let config = dir.read(CONFIG);
    dir.refuses(
        0,
        "create user-data --example aks",
        &["config-exists", "--example aks"],
    );
    assert_eq!(dir.read(CONFIG), config);
}

#[test]
fn help_describes_every_example() {
    let help = Dir::empty().ok("create install-config --help").out;
    let help = Vec::from_iter(help.split_whitespace()).join(" ");
    for name in embedded::example_names() {
        let description = embedded::example_description(name).unwrap();
        assert!(help.contains(&format!("{name}: {description}")), "{help}");
    }
}

#[test]
fn create_refreshes_only_a_schema_that_the_program_wrote() {
    let dir = Dir::empty();
    dir.ok("create install-config --example eks");
    let current = dir.read(SCHEMA);
    let mut outdated: Value = current.parse().unwrap();
    outdated["properties"]["sshKey"] = json!({});
    let edited = outdated.to_string();
    outdated.as_object_mut().unwrap().remove("$comment");
    let edited_without_checksum = outdated.to_string();
    let checksum = hex::encode(Sha256::digest(&edited_without_checksum));
    outdated["$comment"] = format!("sha256:{checksum}").into();
    dir.write(SCHEMA, format!("{outdated:#}"));
    dir.ok("create user-data");
    assert_eq!(dir.read(SCHEMA), current);

    for kept in [
        edited,
        edited_without_checksum,
        dir.ok("schema").out,
        r#"{"title": "mine"}"#.into(),
        "{".into(),
    ] {
        dir.write(SCHEMA, &kept);
        dir.ok("create user-data");
        assert_eq!(dir.read(SCHEMA), kept);
    }
    std::fs::remove_file(dir.path(SCHEMA)).unwrap();
    dir.ok("create user-data");
    assert!(!dir.path(SCHEMA).exists());
}

#[test]
fn a_wrong_vip_is_the_only_error() {
    let dir = Dir::empty();
    let start = "apiVersion: v1\ndistribution: kubernetes\nmetadata: {name: a}\n";
    for vip in ["10.0.0.5/24", "10.96.0.5"] {
        dir.write(CONFIG, format!("{start}kubernetes: {{vip: {vip}}}\n"));
        dir.refuses(3, "validate", &["kubernetes.vip: ", "has 1 error"]);
    }
}

#[test]
fn a_fact_of_the_wrong_form_is_rejected() {
    for (platform, fact, form) in [
        (
            "aws",
            r#"publicZoneID: '["/hostedzone/Z1"]'"#,
            "one hosted zone",
        ),
        ("aws", "publicZoneID: Z1 Z2", "one hosted zone"),
        ("azure", "subscriptionID: my sub", "must be a GUID"),
        ("gcp", r#"publicZone: '["a"]'"#, "a single value"),
    ] {
        let dir = Dir::openshift(platform);
        dir.write("platform-facts.yaml", format!("{platform}:\n  {fact}\n"));
        dir.refuses(3, "validate", &["platform-facts.yaml:2", form]);
    }
}

#[test]
fn the_list_of_platforms_has_powervc() {
    let dir = Dir::empty();
    dir.write(CONFIG, "{apiVersion: v1, platform: {}}");
    dir.refuses(3, "validate", &["ovirt, powervc, powervs"]);
}

#[test]
fn explain_describes_a_shared_field_once_and_then_lists_its_paths() {
    let text = Dir::empty().ok("explain installDisk").out;
    let (description, paths) = text.split_once("Paths:").unwrap();
    assert!(description.starts_with("installDisk <"), "{text}");
    assert!(
        paths.contains("\n  controlPlane.") && paths.contains("\n  compute."),
        "{text}"
    );
}

#[test]
fn graph_names_the_target_that_does_not_fit() {
    let dir = Dir::kubernetes("");
    dir.refuses(3, "graph single-node-ignition-config", &["single-node"]);
    let problem = "master.ign is not generated by manifests";
    dir.refuses(3, "graph manifests --file master.ign", &[problem]);
}

#[test]
fn an_azure_tenant_may_be_a_domain_name_or_adfs() {
    for tenant in ["adfs", "example.onmicrosoft.com"] {
        let dir = Dir::example("azure-stack");
        let placeholder = "tenantID: 00000000-0000-0000-0000-000000000000";
        dir.replace(
            "platform-facts.yaml",
            placeholder,
            &format!("tenantID: {tenant}"),
        );
        dir.ok("validate");
    }
}
