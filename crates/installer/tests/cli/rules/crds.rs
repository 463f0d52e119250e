//! The rules of OpenShift's CRDs. `testdata/openshift-objects.yaml` has a case for each constraint;
//! these tests are about where a fault comes from, and which CRDs apply.

use super::Fault;
use crate::support::*;

fn fault(dir: fn() -> Dir, problem: &'static str) -> Fault {
    Fault {
        dir,
        name: "invalid-object",
        problem,
    }
}

fn plain() -> Dir {
    Dir::openshift("openshift")
}

/// Returns a manifest of the default IngressController with this `spec`.
fn ingress_controller(spec: &str) -> String {
    format!(
        "apiVersion: operator.openshift.io/v1\nkind: IngressController\n\
         metadata: {{name: default, namespace: openshift-ingress-operator}}\nspec: {spec}\n"
    )
}

#[test]
fn a_misspelt_field_is_refused() {
    fault(plain, "is not a known field")
        .by_patch_and_edit(SCHEDULER, "Scheduler", "spec: {masterSchedulable: true}")
        .by_added_file("manifests/router.yaml", &ingress_controller("{replica: 3}"));
}

#[test]
fn a_value_must_have_its_fields_type() {
    fault(plain, "has the wrong type")
        .by_patch_and_edit(SCHEDULER, "Scheduler", "spec: {mastersSchedulable: 'true'}")
        .by_added_file(
            "manifests/router.yaml",
            &ingress_controller("{replicas: '3'}"),
        );
}

#[test]
fn a_string_must_have_its_fields_form() {
    let file = "manifests/cluster-infrastructure-02-config.yml";
    let vcenter = "{server: vc.lab01, datacenters: [main]}";
    let spec = format!("spec: {{platformSpec: {{vsphere: {{vcenters: [{vcenter}]}}}}}}");
    fault(|| Dir::openshift("vsphere"), "has a format").by_patch_and_edit(
        file,
        "Infrastructure",
        &spec,
    );
    fault(|| Dir::openshift("aws"), "has a format").by_config(
        "platform: {aws: {defaultMachinePlatform: {rootVolume: {kmsKeyARN: alias/disks}}}}",
        "platform.aws.defaultMachinePlatform.rootVolume.kmsKeyARN",
    );
}

#[test]
fn a_rule_relates_fields_that_the_user_did_not_write() {
    let file = "manifests/cluster-network-02-config.yml";
    let spec = "spec: {networkDiagnostics: {mode: Disabled}}";
    fault(plain, "when a placement is set").by_patch_and_edit(file, "Network", spec);
}

#[test]
fn a_preview_field_needs_the_final_feature_set() {
    let dir = plain();
    let stores = "{spec: {signatureStores: [{url: 'https://example.com'}]}}";
    let patch = format!("patches: [{{target: manifests/cvo-overrides.yaml, merge: {stores}}}]\n");
    dir.ok("create manifests");
    dir.append(CONFIG, &patch);
    dir.refuses(3, "create manifests", &["TechPreviewNoUpgrade"]);
    dir.replace(
        "openshift/99_feature-gate.yaml",
        "spec: {}",
        "spec: {featureSet: TechPreviewNoUpgrade}",
    );
    dir.ok("create manifests");
}

#[test]
fn only_three_or_five_machines_get_a_control_plane_set() {
    let set = "openshift/99_openshift-machine-api_master-control-plane-machine-set.yaml";
    let dir = Dir::openshift("vsphere");
    dir.append(CONFIG, "machineAPI: true\n");
    dir.replace(CONFIG, "replicas: 3", "replicas: 4");
    dir.ok("create manifests");
    assert!(!dir.path(set).exists());
    dir.replace(CONFIG, "replicas: 4", "replicas: 5");
    dir.ok("create manifests");
    assert_eq!(dir.json(set)["spec"]["replicas"], 5);
}

#[test]
fn a_shared_virtual_ip_is_one_machine_network() {
    let dir = Dir::openshift("vsphere");
    let mut config = super::parse(&dir.read(CONFIG));
    let vsphere = &mut config["platform"]["vsphere"];
    vsphere["ingressVIPs"] = vsphere["apiVIPs"].clone();
    vsphere["loadBalancer"]["type"] = "UserManaged".into();
    dir.write(CONFIG, yaml::to_string(&config).unwrap());
    dir.ok("create manifests");
    let infrastructure = dir.json("manifests/cluster-infrastructure-02-config.yml");
    let networks = &infrastructure["spec"]["platformSpec"]["vsphere"]["machineNetworks"];
    assert_eq!(networks.as_array().unwrap().len(), 2);
}

#[test]
fn the_operators_network_may_be_a_copy_of_the_network_config() {
    let dir = plain();
    dir.ok("create manifests");
    let file = "manifests/cluster-network-03-config.yml";
    dir.write(file, dir.read("manifests/cluster-network-02-config.yml"));
    dir.replace(file, "config.openshift.io", "operator.openshift.io");
    dir.ok("create manifests");
    dir.replace(file, "OVNKubernetes", "Calico");
    dir.refuses(
        3,
        "create manifests",
        &["spec.networkType", "would be lost"],
    );
}

#[test]
fn a_dropped_field_is_a_warning_under_the_name_openshift_install() {
    let dir = plain();
    dir.shell(r#"ln -s "$installer" openshift-install; ./openshift-install create manifests"#);
    dir.replace(SCHEDULER, "mastersSchedulable", "masterSchedulable");
    let printed = dir.shell("./openshift-install create manifests 2>&1");
    assert!(printed.contains("did you mean mastersSchedulable?"));
}

#[test]
fn the_manifests_of_an_installed_cluster_are_not_checked() {
    let dir = plain();
    dir.ok("create ignition-configs");
    dir.replace(SCHEDULER, "mastersSchedulable", "masterSchedulable");
    dir.append(CONFIG, "installed: true\n");
    dir.ok("create manifests");
}
