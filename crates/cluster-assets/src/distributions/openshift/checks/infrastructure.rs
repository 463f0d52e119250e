//! Checks the Infrastructure object and the cloud provider's config, from which the machine config
//! operator fills in its templates.

use super::{cluster_settings, inspector::Inspector, will_bootstrap};
use crate::{
    distributions::openshift::cloud_provider_config,
    shared::{
        checks::{RunResult, check_content},
        manifests::split::Manifest,
    },
};
use asset_graph::Diagnostic;
use install_config::Lint;

const STATUS: &str = "/status/platformStatus";
const TYPE: &str = "/status/platformStatus/type";
const CLOUD_CONFIG: &str = "/spec/cloudConfig/name";
/// The platform types whose nodes serve virtual IPs, each with its key in `platformStatus`.
const ON_PREMISES: [(&str, &str); 5] = [
    ("BareMetal", "baremetal"),
    ("Nutanix", "nutanix"),
    ("OpenStack", "openstack"),
    ("VSphere", "vsphere"),
    ("oVirt", "ovirt"),
];
/// The platform types on which the machine config operator needs a cloud provider's config.
const WITH_CLOUD_CONFIG: [&str; 4] = ["Azure", "GCP", "OpenStack", "VSphere"];

check_content!(infrastructure, if will_bootstrap);

/// Returns the errors in the Infrastructure object, and in the ConfigMap that it refers to.
fn infrastructure(result: &RunResult) -> Vec<Diagnostic> {
    let Some(manifest) = cluster_settings(result, "Infrastructure") else {
        return Vec::new();
    };
    let mut object = Inspector::of(manifest, Lint::BootstrapWouldFail);
    platform_status(&mut object);
    let url_at = "/status/apiServerInternalURI";
    // The `url` crate is stricter than Go: it refuses a host whose last label is a number.
    let address = object.text(url_at).strip_prefix("https://").unwrap_or("");
    if address.is_empty() || address.contains(char::is_whitespace) {
        let fix = "use a URL such as https://api-int.demo.example.com:6443";
        object.refuse(url_at, "is not an https URL", fix);
    }
    let platform = object.text(TYPE);
    if !object.has(CLOUD_CONFIG) && WITH_CLOUD_CONFIG.contains(&platform) {
        let problem =
            format!("on {platform}, the machine config operator requires a cloud provider config");
        object.refuse(
            CLOUD_CONFIG,
            problem,
            "restore cloudConfig and its ConfigMap",
        );
    }
    if object.has(CLOUD_CONFIG) {
        match result.manifests_in(cloud_provider_config::PATH) {
            Some([map]) if map.id.name == object.text(CLOUD_CONFIG) => {
                provider_config(&mut object, map)
            }
            Some([map]) if object.text(CLOUD_CONFIG) == cloud_provider_config::NAME => {
                let mut map = Inspector::of(map, Lint::BootstrapWouldFail);
                let problem = "does not match the name in the Infrastructure object's cloudConfig";
                let fix = format!("write {}", cloud_provider_config::NAME);
                map.refuse("/metadata/name", problem, fix);
                object.errors.extend(map.errors);
            }
            // The check of the required files reports a generated file that is deleted or extended.
            Some([] | [_, _, ..]) if result.file(cloud_provider_config::PATH).is_some() => {}
            Some(_) => object.refuse(
                CLOUD_CONFIG,
                format!(
                    "the ConfigMap that cloudConfig refers to must be in {}, the only file that \
                     the bootstrap reads it from",
                    cloud_provider_config::PATH
                ),
                "make the ConfigMap the only object in that file",
            ),
            None => {}
        }
    }
    object.errors
}

/// Requires a platform type, and the section of `platformStatus` that goes with it and no other.
fn platform_status(object: &mut Inspector) {
    let platform = object.text(TYPE);
    if platform.is_empty() {
        return object.refuse(
            TYPE,
            "the bootstrap requires platformStatus.type",
            "restore it",
        );
    }
    for (name, key) in ON_PREMISES.into_iter().chain([("IBMCloud", "ibmcloud")]) {
        let section = format!("{STATUS}/{key}");
        // vSphere works without virtual IPs, and then has no section.
        if platform == name && name != "VSphere" && object.get(&section).is_null() {
            object.refuse(
                TYPE,
                format!("on {name}, the bootstrap requires platformStatus.{key}"),
                "restore it",
            );
        }
    }
    let is_on_premises = ON_PREMISES.iter().any(|(name, _)| *name == platform);
    for (_, key) in ON_PREMISES {
        if !is_on_premises && object.has(&format!("{STATUS}/{key}/apiServerInternalIPs")) {
            object.refuse(
                TYPE,
                format!(
                    "platformStatus.{key} has virtual IPs, which the platform type {platform} \
                     does not support"
                ),
                "set the platform in install-config.yaml instead",
            );
        }
    }
}

/// Checks `map`, the cloud provider's ConfigMap, against the Infrastructure object in `object`.
fn provider_config(object: &mut Inspector, map: &Manifest) {
    let platform = object.text(TYPE);
    let key = object.text("/spec/cloudConfig/key");
    let is_present = ["data", "binaryData"].iter().any(|field| {
        map.value[field][key].is_string() || map.value[field]["cloud.conf"].is_string()
    });
    let text = map.value["data"][key].as_str().unwrap_or("");
    let problem = match platform {
        "Azure" => azure_problem(text, object.text(&format!("{STATUS}/azure/cloudName"))),
        "AWS" if object.has(&format!("{STATUS}/aws/serviceEndpoints")) => {
            let mut lines = text.lines().map(str::trim_start);
            lines
                .any(|line| line.starts_with("[ServiceOverride"))
                .then_some(
                    "has a ServiceOverride section, but those sections are already added from \
                     serviceEndpoints in the config",
                )
        }
        _ if !is_present && WITH_CLOUD_CONFIG.contains(&platform) => {
            Some("is not under the key that the Infrastructure object refers to")
        }
        _ => None,
    };
    if let Some(problem) = problem {
        let problem = format!("the cloud provider's config {problem}");
        let pointer = format!("/data/{key}");
        object
            .errors
            .push(map.error_at(Lint::BootstrapWouldFail, pointer, problem, "correct it"));
    }
}

/// Returns why the config operator would refuse Azure's provider config, for a cluster in `cloud`.
fn azure_problem(text: &str, cloud: &str) -> Option<&'static str> {
    let parsed = serde_json::from_str(text).ok().or_else(|| {
        let documents = yaml::documents(text).ok()?;
        Some(documents.into_iter().next().unwrap_or_default())
    });
    let Some(config) =
        parsed.filter(|config: &serde_json::Value| config.is_object() || config.is_null())
    else {
        return Some("is not a JSON object");
    };
    let named = config["cloud"].as_str().unwrap_or("");
    let differs = !named.is_empty() && !cloud.is_empty() && !named.eq_ignore_ascii_case(cloud);
    differs.then_some("names a different cloud than the Infrastructure object does")
}
