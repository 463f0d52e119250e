//! The platforms' examples, facts, credentials and cloud provider configs, through the command
//! line.

use crate::support::*;

/// A `clouds.yaml` with the cloud that the OpenStack example names.
const CLOUDS: &str = "clouds:\n  example:\n    auth: {auth_url: 'https://keystone.example.com/v3', username: me, password: secret, project_name: demo}\n";
const PROVIDER: &str = "manifests/cloud-provider-config.yaml";

#[test]
fn every_example_renders_and_is_then_up_to_date() {
    let with_provider = [
        "aws",
        "azure",
        "azure-stack",
        "gcp",
        "openstack",
        "vsphere",
        "nutanix",
        "ibmcloud",
        "powervs",
    ];
    for name in with_provider
        .into_iter()
        .chain(["none", "external", "baremetal", "ovirt"])
    {
        let dir = Dir::openshift(name);
        dir.write("clouds.yaml", CLOUDS);
        dir.ok("create ignition-configs --strict");
        assert_eq!(
            dir.path(PROVIDER).exists(),
            with_provider.contains(&name),
            "{name}"
        );
        assert_eq!(dir.status()["upToDate"], true, "{name}");
    }
}

#[test]
fn an_edit_to_the_provider_config_reaches_the_bootstrap() {
    let dir = Dir::openshift("gcp");
    dir.ok("create manifests");
    dir.replace(PROVIDER, "[global]", "; mine = 1\n    [global]");
    dir.replace(CONFIG, "my-project", "other-project");
    dir.ok("create ignition-configs");
    let shipped = &dir.shipped("bootstrap.ign")[&format!("/opt/openshift/{PROVIDER}")];
    assert!(
        shipped.contains("mine = 1") && shipped.contains("other-project"),
        "{shipped}"
    );
}

#[test]
fn missing_facts_and_credentials_are_named_in_the_error() {
    let dir = Dir::openshift("aws");
    dir.shell("mv platform-facts.yaml elsewhere.yaml");
    dir.refuses(3, "create manifests", &["publicZoneID", "aws route53"]);
    dir.replace(CONFIG, "credentialsMode: Manual", "");
    dir.refuses(
        3,
        "create manifests --facts elsewhere.yaml",
        &["AWS_ACCESS_KEY_ID"],
    );
    dir.write(
        ".aws/credentials",
        "[default]\naws_access_key_id = id\naws_secret_access_key = key\n",
    );
    dir.ok("create manifests --facts elsewhere.yaml");
    assert_eq!(
        dir.json("openshift/99_cloud-creds-secret.yaml")["data"]["aws_access_key_id"],
        "aWQ="
    );
}

#[test]
fn a_kubernetes_cluster_on_a_cloud_gets_an_external_provider() {
    let dir = Dir::example("kubernetes");
    dir.append(
        CONFIG,
        "platform: {gcp: {projectID: my-project, region: us-central1}}\n",
    );
    dir.ok("create user-data");
    assert!(
        dir.read("kubeadm/join-worker.yaml")
            .contains("name: cloud-provider\n    value: external")
    );
    assert!(dir.shell("cat manifests/*").contains("my-project"));
}

#[test]
fn user_data_is_measured_against_novas_limit() {
    let dir = Dir::example("kubernetes");
    dir.write("clouds.yaml", CLOUDS);
    dir.write(
        "custom",
        format!("#cloud-config\n# {}\n", "x".repeat(50_000)),
    );
    dir.replace(
        CONFIG,
        "os: ubuntu",
        "os: ubuntu\n    userData: '{file://custom}'",
    );
    dir.shell("sed -i '/^platform:/d' install-config.yaml");
    dir.append(CONFIG, "platform: {openstack: {cloud: example}}\n");
    dir.ok("create user-data");
    assert!(dir.read("user-data/worker.yaml").len() < 20_000);
    dir.shell("head -c 50000 /dev/urandom | base64 | sed 's/^/# /' >>custom");
    dir.refuses(3, "create user-data", &["over the limit of 49149"]);
    dir.append(CONFIG, "allow: [user-data-too-large]\n");
    dir.ok("create user-data");
}

#[test]
fn vspheres_node_networking_reaches_the_controller_manager() {
    let dir = Dir::kubernetes(
        "allow: [unverified-vcenter]
platform:
  vsphere:
    vcenters: [{server: v.example.com, user: me, password: made-up, datacenters: [north]}]
    nodeNetworking:
      internal: {networkSubnetCidr: [10.1.0.0/24, 10.2.0.0/24], excludeNetworkSubnetCidr: [10.1.0.5/32]}
      external: {network: public}",
    );
    dir.ok("create manifests");
    let config = dir.read(PROVIDER);
    for line in [
        "nodes:",
        "internalNetworkSubnetCidr: 10.1.0.0/24,10.2.0.0/24",
        "excludeInternalNetworkSubnetCidr: 10.1.0.5/32",
        "externalVmNetworkName: public",
    ] {
        assert!(config.contains(line), "{line} is not in {config}");
    }
    assert!(!config.contains("internalVmNetworkName"), "{config}");
}

#[test]
fn a_renamed_provider_config_is_refused_where_it_was_renamed() {
    const FILE: &str = "manifests/cloud-provider-config.yaml";
    let dir = Dir::openshift("vsphere");
    dir.ok("create manifests");
    dir.replace(FILE, "name: cloud-provider-config", "name: mine");
    dir.refuses(
        3,
        "create manifests",
        &[FILE, "write cloud-provider-config"],
    );
}
