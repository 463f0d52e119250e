//! Checks the objects from which the machine config controller makes MachineConfigs of its own:
//! KubeletConfig, ContainerRuntimeConfig, MachineOSConfig and the cluster's Node settings.

use super::{
    MACHINE_CONFIG_GROUP, cluster_settings,
    inspector::{Inspector, Type},
    of_kind, will_bootstrap,
};
use crate::{
    foundation::{amounts::quantity, json::remove_fields},
    shared::{
        checks::{RunResult, check_content},
        components::{
            kubelet::conflicts, names::Version, place::Located, schema, settings::Settings,
        },
    },
};
use asset_graph::{Diagnostic, Severity};
use install_config::{Change, Config, Lint};
use serde_json::{Value, json};

const KUBELET_SPEC: [(&str, Type); 5] = [
    ("autoSizingReserved", Type::Boolean),
    ("kubeletConfig", Type::Map),
    ("logLevel", Type::Integer),
    ("machineConfigPoolSelector", Type::Any),
    ("tlsSecurityProfile", Type::Map),
];
/// The fields that OpenShift gives the kubelet, as far as its rules on combinations read them.
const SET_BY_OPENSHIFT: [&str; 5] = [
    "cgroupRoot",
    "enableSystemLogQuery",
    "featureGates",
    "systemCgroups",
    "systemReserved",
];
const RUNTIME_SPEC: [(&str, Type); 2] = [
    ("containerRuntimeConfig", Type::Any),
    ("machineConfigPoolSelector", Type::Any),
];
const RUNTIME_SETTINGS: [(&str, Type); 8] = [
    ("additionalArtifactStores", Type::List),
    ("additionalImageStores", Type::List),
    ("additionalLayerStores", Type::List),
    ("defaultRuntime", Type::Text),
    ("logLevel", Type::Text),
    ("logSizeMax", Type::Any),
    ("overlaySize", Type::Any),
    ("pidsLimit", Type::Integer),
];

/// A function that records the errors in one object.
type Rule = fn(&mut Inspector, &Config);

check_content!(node_settings, if will_bootstrap);

/// Returns the errors in each object that the controller turns into a MachineConfig.
fn node_settings(result: &RunResult) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    let rules: [(&str, Rule); 3] = [
        ("KubeletConfig", kubelet),
        ("ContainerRuntimeConfig", container_runtime),
        ("MachineOSConfig", os_image),
    ];
    for (kind, rule) in rules {
        for manifest in of_kind(result, MACHINE_CONFIG_GROUP, kind) {
            let mut object = Inspector::of(manifest, Lint::InvalidMachineConfig);
            rule(&mut object, &result.plan.config);
            errors.extend(object.errors);
        }
    }
    if let Some(manifest) = cluster_settings(result, "Node") {
        let mut object = Inspector::of(manifest, Lint::BootstrapWouldFail);
        let mut modes = vec!["v2"];
        if result.plan.config.release_lacks(Change::NoCgroupV1) {
            modes.push("v1");
        }
        object.one_of("/spec/cgroupMode", "cgroup mode", &modes);
        let profiles = [
            "Default",
            "MediumUpdateAverageReaction",
            "LowUpdateSlowReaction",
        ];
        object.one_of("/spec/workerLatencyProfile", "latency profile", &profiles);
        errors.extend(object.errors);
    }
    errors
}

/// Checks a KubeletConfig.
fn kubelet(object: &mut Inspector, config: &Config) {
    object.fields("/spec", &KUBELET_SPEC);
    let lowest = i64::from(!config.release_has(Change::KubeletLogLevelZero));
    let level = object.get("/spec/logLevel").as_i64();
    if level.is_some_and(|level| !(lowest..=10).contains(&level)) {
        let fix = format!("use {lowest} to 10");
        object.refuse("/spec/logLevel", "is out of range", fix);
    }
    let mut reserved = vec![
        "cgroupDriver",
        "clusterDNS",
        "clusterDomain",
        "featureGates",
        "staticPodPath",
    ];
    if config.release_has(Change::FixedSwapSettings) {
        reserved.extend(["failSwapOn", "memorySwap/swapBehavior"]);
    }
    for field in reserved {
        let pointer = format!("/spec/kubeletConfig/{field}");
        if object.has(&pointer) {
            let problem = "is not allowed, because OpenShift manages this setting";
            object.refuse(&pointer, problem, "remove it");
        }
    }
    if *object.get("/spec/autoSizingReserved") == true
        && object.has("/spec/kubeletConfig/systemReserved")
    {
        let problem = "cannot be combined with systemReserved";
        object.refuse("/spec/autoSizingReserved", problem, "remove one of them");
    }
    if object.errors.is_empty() {
        kubelet_settings(object);
    }
}

/// Checks `spec.kubeletConfig` as the kubelet does, once OpenShift has laid it over its own settings.
fn kubelet_settings(object: &mut Inspector) {
    const AT: &str = "/spec/kubeletConfig";
    let mut value = object.get(AT).clone();
    remove_fields(&mut value, &["apiVersion", "kind"]);
    let located = Located {
        value: &value,
        place: object.place(AT),
    };
    let mut findings = schema::check(&located, "KubeletConfiguration", Version::UNKNOWN);
    if findings.is_empty() {
        let mut settings = Settings::default();
        if value["systemReserved"].is_object() {
            // The controller fills in the resources that the map leaves out.
            let defaults = json!({"cpu": "500m", "memory": "1Gi"});
            settings.set("systemReserved", defaults, object.place(AT));
        }
        settings.merge(&located);
        findings = conflicts(&settings, Version::UNKNOWN, |field| {
            SET_BY_OPENSHIFT.contains(&field)
        });
    }
    for mut finding in findings {
        finding.severity = Severity::Error;
        object
            .errors
            .push(finding.named(Lint::InvalidMachineConfig.name()));
    }
}

/// Checks a ContainerRuntimeConfig.
fn container_runtime(object: &mut Inspector, _: &Config) {
    const AT: &str = "/spec/containerRuntimeConfig";
    object.fields("/spec", &RUNTIME_SPEC);
    if object.get(AT).is_null() {
        return object.refuse(AT, "is missing", "add it");
    }
    object.fields(AT, &RUNTIME_SETTINGS);
    let levels = ["fatal", "panic", "error", "warn", "info", "debug", "trace"];
    object.one_of(&format!("{AT}/logLevel"), "log level", &levels);
    object.one_of(
        &format!("{AT}/defaultRuntime"),
        "container runtime",
        &["crun", "runc"],
    );
    let pids = format!("{AT}/pidsLimit");
    if object
        .get(&pids)
        .as_i64()
        .is_some_and(|limit| limit != 0 && limit < 20)
    {
        object.refuse(&pids, "is too low", "use at least 20");
    }
    for field in ["logSizeMax", "overlaySize"] {
        let pointer = format!("{AT}/{field}");
        let size = match object.get(&pointer) {
            Value::Null => continue,
            Value::String(text) => quantity(text),
            other => other.as_f64(),
        };
        let fix = match (field, size) {
            (_, None) => "write a quantity such as 500Mi or 8G",
            ("logSizeMax", Some(bytes)) if bytes > 0.0 && bytes <= 8192.0 => "use more than 8Ki",
            ("overlaySize", Some(bytes)) if bytes < 0.0 => "use a positive size",
            _ => continue,
        };
        object.refuse(&pointer, "is not a size that OpenShift accepts", fix);
    }
}

/// Checks a MachineOSConfig. Nothing can build an image during the bootstrap, so it must name one.
fn os_image(object: &mut Inspector, config: &Config) {
    const IMAGE: &str = "/metadata/annotations/machineconfiguration.openshift.io~1pre-built-image";
    const BUILD: &str =
        "/metadata/annotations/machineconfiguration.openshift.io~1current-machine-os-build";
    let is_exempt = !object.has(IMAGE) && object.has(BUILD);
    if config.release_has(Change::PrebuiltOsImages)
        && !is_exempt
        && !object.text(IMAGE).contains("@sha256:")
    {
        object.refuse(
            IMAGE,
            "during bootstrap, a MachineOSConfig must refer to a pre-built image by digest",
            "add the annotation machineconfiguration.openshift.io/pre-built-image, or apply this \
             object after the install",
        );
    }
}
