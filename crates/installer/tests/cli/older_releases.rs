//! Tests of the files and the checks that differ in the older releases of OpenShift.

use crate::support::*;
use base64::prelude::*;
use serde_json::{Value, json};

const PROVIDER_CONFIG: &str = "manifests/cloud-provider-config.yaml";
const FIRST_MACHINE: &str = "openshift/99_openshift-cluster-api_master-machines-0.yaml";

/// Returns a directory with an example config, with `changes` merged into it.
fn configured(example: &str, release: &str, changes: Value) -> Dir {
    let dir = Dir::openshift(example);
    let mut config = dir.json(CONFIG);
    json_patch::merge(&mut config, &changes);
    config["release"] = release.into();
    dir.write(CONFIG, yaml::to_string(&config).unwrap());
    dir
}

/// Like [`configured`], but also generates the manifests.
fn generated(example: &str, release: &str, changes: Value) -> Dir {
    let dir = configured(example, release, changes);
    dir.ok("create manifests");
    dir
}

#[test]
fn before_4_20_only_some_platforms_get_the_dual_stack_argument() {
    let changes = json!({"networking": {
        "machineNetwork": [{"cidr": "198.51.100.0/24"}, {"cidr": "fd00::/64"}],
        "serviceNetwork": ["172.30.0.0/16", "fd02::/112"],
        "clusterNetwork": [
            {"cidr": "10.128.0.0/14", "hostPrefix": 23},
            {"cidr": "fd01::/48", "hostPrefix": 64},
        ],
    }});
    for (example, release, is_expected) in [
        ("openshift", "4.18.30", false),
        ("openshift", "4.19.30", false),
        ("openshift", "4.20.8", true),
        ("vsphere", "4.18.30", true),
    ] {
        let dir = generated(example, release, changes.clone());
        for role in ["master", "worker"] {
            let path = format!("openshift/99_openshift-machineconfig_99-dual-stack-{role}.yaml");
            assert_eq!(dir.path(&path).exists(), is_expected, "{example} {release}");
        }
    }
}

#[test]
fn a_change_of_release_changes_the_servers_objects_and_keeps_its_key() {
    let dir = generated("openshift", "4.19.30", json!({}));
    let ca = dir.path("manifests/machine-config-server-ca-secret.yaml");
    let tls = || dir.json("manifests/machine-config-server-tls-secret.yaml");
    let before = tls();
    assert!(ca.exists() && before["type"] == "kubernetes.io/tls");

    dir.replace(CONFIG, "4.19.30", "4.18.30");
    dir.ok("create manifests");
    assert!(!ca.exists() && tls()["type"] == "Opaque");
    assert_eq!(tls()["data"], before["data"]);
}

#[test]
fn boot_image_updates_are_turned_off_only_where_they_are_the_default() {
    let aws = json!({"aws": {"defaultMachinePlatform": {"amiID": "ami-0123abcd"}}});
    let gcp =
        json!({"gcp": {"defaultMachinePlatform": {"osImage": {"name": "a", "project": "b"}}}});
    for (example, platform) in [("aws", aws), ("gcp", gcp)] {
        for (release, is_expected) in [("4.18.30", false), ("4.19.30", true)] {
            let dir = generated(example, release, json!({"platform": platform}));
            let manifest = dir.path("manifests/90_cluster-mco-02-config.yaml");
            assert_eq!(manifest.exists(), is_expected, "{example} {release}");
        }
    }
}

#[test]
fn a_provider_config_has_the_releases_own_settings() {
    for (example, newer) in [
        ("azure-stack", r#""loadBalancerSku": "standard""#),
        ("powervs", "rmEndpointOverride"),
    ] {
        for (release, is_expected) in [("4.18.30", false), ("4.19.30", true)] {
            let manifest = generated(example, release, json!({})).json(PROVIDER_CONFIG);
            let text = manifest["data"]["config"].as_str().unwrap();
            assert_eq!(text.contains(newer), is_expected, "{release}: {text}");
        }
    }
}

#[test]
fn openstacks_secret_has_the_ca_from_4_19_on() {
    let ca = include_str!("../../../install-config/tests/cases/files/ca.crt");
    for (release, expected) in [
        ("4.18.30", Value::Null),
        ("4.19.30", BASE64_STANDARD.encode(ca).into()),
    ] {
        let dir = configured("openstack", release, json!({}));
        dir.write("ca.crt", ca);
        let auth = json!({"auth_url": "https://a.test", "username": "a", "password": "b"});
        let cloud = json!({"auth": auth, "cacert": dir.path("ca.crt")});
        dir.write(
            "clouds.yaml",
            json!({"clouds": {"example": cloud}}).to_string(),
        );
        dir.ok("create manifests");
        let secret = dir.json("openshift/99_cloud-creds-secret.yaml");
        assert_eq!(secret["data"]["cacert"], expected);
        assert_eq!(dir.json(PROVIDER_CONFIG)["data"]["ca-bundle.pem"], ca);
    }
}

/// Returns the provider spec of the first control-plane Machine of an example on Azure.
fn azure_machine(example: &str, release: &str) -> Value {
    let changes = json!({"machineAPI": true, "infraID": "demo-abcde"});
    let dir = configured(example, release, changes);
    let facts = "  zones: []\n  vmCapabilities: {HyperVGenerations: 'V1,V2'}\n";
    dir.append("platform-facts.yaml", facts);
    dir.ok("create manifests");
    dir.json(FIRST_MACHINE)["spec"]["providerSpec"]["value"].take()
}

#[test]
fn before_4_20_machines_on_azure_boot_from_a_gallery() {
    let image = "/resourceGroups/demo-abcde-rg/providers/Microsoft.Compute\
        /galleries/gallery_demo_abcde/images/demo-abcde-gen2/versions/latest";
    for (release, has_boot_log) in [("4.18.30", false), ("4.19.30", true)] {
        let machine = azure_machine("azure", release);
        assert_eq!(machine["image"]["resourceID"], image);
        assert_eq!(machine["diagnostics"]["boot"].is_object(), has_boot_log);
    }
}

#[test]
fn azure_stacks_availability_set_has_the_releases_name() {
    for (release, name) in [
        ("4.18.30", "demo-abcde-cluster"),
        ("4.19.30", "demo-abcde_control-plane-as"),
    ] {
        assert_eq!(
            azure_machine("azure-stack", release)["availabilitySet"],
            name
        );
    }
}

#[test]
fn an_added_object_must_suit_the_releases_operator() {
    let machine_config = |spec: Value| {
        let labels = json!({"machineconfiguration.openshift.io/role": "worker"});
        json!({
            "apiVersion": "machineconfiguration.openshift.io/v1",
            "kind": "MachineConfig",
            "metadata": {"name": "50-own", "labels": labels},
            "spec": spec,
        })
    };
    let extension = machine_config(json!({"extensions": ["two-node-ha"]}));
    let ignition = machine_config(json!({"config": {"ignition": {"version": "3.5.0"}}}));
    let cgroups = json!({
        "apiVersion": "config.openshift.io/v1",
        "kind": "Node",
        "metadata": {"name": "cluster"},
        "spec": {"cgroupMode": "v1"},
    });
    for (object, accepting, refusing, problem) in [
        (extension, "4.19.30", "4.18.30", "not a valid extension"),
        (ignition, "4.19.30", "4.18.30", "use 3.4.0"),
        (cgroups, "4.18.30", "4.19.30", "not a valid cgroup mode"),
    ] {
        let dir = configured("openshift", accepting, json!({}));
        dir.write("openshift/added.yaml", object.to_string());
        dir.ok("validate");
        dir.replace(CONFIG, accepting, refusing);
        dir.refuses(3, "validate", &["openshift/added.yaml", problem]);
    }
}

#[test]
fn an_edited_boot_file_must_suit_the_releases_ignition() {
    for release in ["4.18.30", "4.18.0-okd-scos.10"] {
        let dir = configured("openshift", release, json!({}));
        dir.ok("create ignition-configs");
        dir.replace("worker.ign", "\"3.2.0\"", "\"3.4.0\"");
        dir.ok("validate");
        dir.replace("worker.ign", "\"3.4.0\"", "\"3.5.0\"");
        dir.refuses(3, "validate", &["worker.ign", "use 3.4.0"]);
    }
}
