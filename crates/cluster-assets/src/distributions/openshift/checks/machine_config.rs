//! Checks each MachineConfig by itself, as the machine config controller does before it merges them.

use super::{
    MACHINE_CONFIG_GROUP, ignition,
    inspector::{Inspector, Type},
    of_kind, will_bootstrap,
};
use crate::{
    distributions::openshift::roles::OpenShiftRole,
    shared::{
        checks::{RunResult, check_content},
        nodes::rules::machine_config_problems,
    },
};
use asset_graph::Diagnostic;
use install_config::{Change, Config, Lint};
use std::collections::{BTreeSet, HashMap};

const SPEC: [(&str, Type); 7] = [
    ("baseOSExtensionsContainerImage", Type::Text),
    ("config", Type::Map),
    ("extensions", Type::Texts),
    ("fips", Type::Boolean),
    ("kernelArguments", Type::Texts),
    ("kernelType", Type::Text),
    ("osImageURL", Type::Text),
];
/// The extensions of CoreOS that every supported release has.
const EXTENSIONS: [&str; 6] = [
    "ipsec",
    "kerberos",
    "kernel-devel",
    "sandboxed-containers",
    "sysstat",
    "usbguard",
];
/// The names of the MachineConfigs that the controller makes for each role.
const GENERATED_NAMES: [&str; 6] = [
    "00-ROLE",
    "01-ROLE-container-runtime",
    "01-ROLE-kubelet",
    "97-ROLE-generated-kubelet",
    "98-ROLE-generated-kubelet",
    "99-ROLE-generated-registries",
];
/// The pointer of the annotation that says which build of the controller made a MachineConfig.
const GENERATED_BY: &str =
    "/metadata/annotations/machineconfiguration.openshift.io~1generated-by-controller-version";

check_content!(machine_configs, if will_bootstrap);

/// Returns the errors in each MachineConfig.
fn machine_configs(result: &RunResult) -> Vec<Diagnostic> {
    let all = Vec::from_iter(of_kind(result, MACHINE_CONFIG_GROUP, "MachineConfig"));
    let configs = all.iter().map(|manifest| &manifest.value["spec"]["config"]);
    let with_content = BTreeSet::from_iter(configs.flat_map(ignition::paths_with_content));
    let mut errors = Vec::new();
    for manifest in all {
        let mut object = Inspector::of(manifest, Lint::InvalidMachineConfig);
        object.fields("/spec", &SPEC);
        if object.get("/spec/config").is_object() {
            ignition::check(&mut object, "/spec/config", &with_content);
            ignition_version(&mut object, &result.plan.config);
            if object.errors.is_empty() {
                files_and_units(&mut object, &result.plan.config);
            }
        }
        packages(&mut object, &result.plan.config);
        not_generated(&mut object);
        errors.extend(object.errors);
    }
    errors
}

/// Refuses an Ignition version that only a later release's controller reads.
fn ignition_version(object: &mut Inspector, config: &Config) {
    const VERSION: &str = "/spec/config/ignition/version";
    if config.release_lacks(Change::Ignition35) && object.text(VERSION) == "3.5.0" {
        let problem =
            "is newer than the machine config operator of this OpenShift release supports";
        object.refuse(VERSION, problem, "use 3.4.0 or earlier");
    }
}

/// Refuses a file or a unit that the program which reads it on the node would refuse or ignore.
fn files_and_units(object: &mut Inspector, config: &Config) {
    let problems = machine_config_problems(config, object.get("/spec/config"));
    if problems.is_empty() {
        return;
    }
    let mut pointers = HashMap::new();
    for file in object.items("/spec/config/storage/files") {
        pointers.insert(object.text(&format!("{file}/path")).to_string(), file);
    }
    for unit in object.items("/spec/config/systemd/units") {
        let name = object.text(&format!("{unit}/name"));
        let path = format!("/etc/systemd/system/{name}");
        for drop_in in object.items(&format!("{unit}/dropins")) {
            let name = object.text(&format!("{drop_in}/name"));
            pointers.insert(format!("{path}.d/{name}"), drop_in);
        }
        pointers.insert(path, unit);
    }
    for problem in problems {
        let pointer = problem.path.and_then(|path| pointers.get(&path));
        let pointer = pointer.map_or("/spec/config", String::as_str);
        object.refuse(pointer, problem.text, problem.fix);
    }
}

/// Refuses a kernel or an extension that the release does not have.
fn packages(object: &mut Inspector, config: &Config) {
    let kernels = ["default", "realtime", "64k-pages"];
    object.one_of("/spec/kernelType", "kernel type", &kernels);
    let mut extensions = EXTENSIONS.to_vec();
    if config.release_has(Change::TwoNodeTopologies) {
        extensions.push("two-node-ha");
    }
    if !config.release_has(Change::NoWasmExtension) {
        extensions.push("wasm");
    }
    for extension in object.items("/spec/extensions") {
        object.one_of(&extension, "extension", &extensions);
    }
}

/// Refuses a copy of a MachineConfig that the controller makes itself.
fn not_generated(object: &mut Inspector) {
    let name = object.text("/metadata/name");
    let is_taken = OpenShiftRole::ALL.iter().any(|role| {
        let pattern = name.replace(role.name(), "ROLE");
        GENERATED_NAMES.contains(&pattern.as_str())
    });
    if is_taken {
        object.refuse(
            "/metadata/name",
            format!(
                "the machine config controller generates {name} itself, and would overwrite this \
                 object"
            ),
            "give it another name",
        );
    }
    if object.has(GENERATED_BY) {
        object.refuse(
            GENERATED_BY,
            "the machine config controller fails on a MachineConfig that was generated by a \
             different controller version",
            "remove this annotation",
        );
    }
}
