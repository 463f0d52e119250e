//! What the lock remembers of the cluster from one run to the next.

use crate::{
    distributions::kubernetes::{
        control_plane::EncryptionKey,
        kubeadm_files::{ENCRYPTION_FLAG, INIT_PATH},
        nodes::BootstrapToken,
    },
    foundation::{
        plan::{Plan, SeenRunning},
        targets::Targets,
    },
};
use asset_graph::{Asset, Diagnostic, Store};
use install_config::{Config, Defaults, Lint};
use serde_json::Value;
use std::collections::BTreeMap;

pub(super) const VERSION: &str = "kubernetes.version";
pub(super) const STRANGER: &str = "identity-is-newer-than-cluster";
pub(super) const DROP_IN: &str = "begun-as-openshift-install";
pub(super) const ROUTER_CA: &str = "router-ca";
pub(super) const MACHINE_API: &str = "machineAPI";
pub(super) const CA_EXPIRY: &str = "founding-ca-expiry";
const INSTALLED: &str = "installed";
const KEEPS_BOOT_FILES: &str = "keep-boot-files";
/// The version whose defaults the directory has. A lock without it was written by 0.1.
const DEFAULTS: &str = "defaults";
const TODAYS_DEFAULTS: &str = "0.2";
const FIRST_DEFAULTS: &str = "0.1";
const ENCRYPTION: &str = "kubernetes.encryptSecrets";
const FOUNDER: &str = "founder";
const PODS: &str = "networking.clusterNetwork";
const SERVICES: &str = "networking.serviceNetwork";
const ENDPOINT: &str = "kubernetes.endpoint";

/// Values by the name of their field.
pub(super) type Facts = BTreeMap<String, String>;

/// What a live cluster cannot take a change of.
pub(super) fn fixed_facts(config: &Config) -> Facts {
    let networking = &config.networking;
    let pods = networking
        .cluster_network
        .iter()
        .map(|network| network.cidr);
    let facts = [
        ("metadata.name", config.name.clone()),
        ("baseDomain", join(config.trimmed_base_domain())),
        ("distribution", config.distribution.name().into()),
        ("platform", config.platform.name.to_string()),
        (PODS, join(pods)),
        (SERVICES, join(&networking.service_network)),
        (ENDPOINT, join(&config.kubernetes.endpoint)),
        ("kubernetes.vip", join(config.kubernetes.vip)),
        ("fips", config.fips.to_string()),
        (ENCRYPTION, config.kubernetes.encrypt_secrets.to_string()),
    ];
    facts.map(|(field, value)| (field.into(), value)).into()
}

fn join(items: impl IntoIterator<Item = impl ToString>) -> String {
    let texts: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    texts.join(",")
}

/// What this run leaves to the next.
pub(super) fn to_remember(plan: &Plan) -> Facts {
    let mut facts = Facts::new();
    if plan.config.control_plane.is_some() {
        facts = fixed_facts(&plan.config);
    }
    if let Some(version) = &plan.config.kubernetes.version {
        facts.insert(VERSION.into(), version.clone());
    }
    let defaults = if plan.is_before_0_2 {
        FIRST_DEFAULTS
    } else {
        TODAYS_DEFAULTS
    };
    facts.insert(DEFAULTS.into(), defaults.into());
    if let Some(seen) = plan.seen {
        note_running(&mut facts, seen);
    }
    if plan.is_stranger {
        facts.insert(STRANGER.into(), true.to_string());
    }
    if plan.is_drop_in {
        facts.insert(DROP_IN.into(), true.to_string());
    }
    if plan.has_machine_api && plan.config.machine_api.is_none() {
        facts.insert(MACHINE_API.into(), true.to_string());
    }
    if !plan.router_ca.is_empty() {
        facts.insert(ROUTER_CA.into(), plan.router_ca.clone());
    }
    // Before there is user-data, nothing can have been founded.
    if plan.targets.has_boot_files() {
        facts.extend(plan.founder.clone().map(|name| (FOUNDER.into(), name)));
    }
    facts
}

/// What the last run left. A lock that has none of it is filled in from the generated files.
pub(super) fn recall(store: &Store) -> Facts {
    let mut facts = store.remembered();
    if facts.is_empty() {
        facts.extend(from_kubeadm_files(store).into_iter().flatten());
        facts.extend(from_cluster_config(store).into_iter().flatten());
    }
    facts
}

/// Records that `wait-for` has seen the cluster running. That also proves the identity to be its own.
pub(super) fn note_running(facts: &mut Facts, seen: SeenRunning) {
    let value = match seen {
        SeenRunning::Installed => "true",
        SeenRunning::KeepsBootFiles => KEEPS_BOOT_FILES,
    };
    facts.insert(INSTALLED.into(), value.into());
    facts.remove(STRANGER);
}

pub(super) fn seen_running(facts: &Facts) -> Option<SeenRunning> {
    Some(match facts.get(INSTALLED)?.as_str() {
        KEEPS_BOOT_FILES => SeenRunning::KeepsBootFiles,
        _ => SeenRunning::Installed,
    })
}

/// The defaults that keep a cluster as it is. Where there is no lock, an identity that was
/// supplied or kept tells whether its cluster encrypts.
pub(super) fn defaults(store: &Store, last: &Facts, starts_over: bool) -> Defaults {
    let installed = seen_running(last) == Some(SeenRunning::Installed);
    if starts_over {
        return Defaults {
            installed,
            ..Defaults::default()
        };
    }
    let has = |name: String| store.identity().any(|(own, _)| own == name);
    let by_identity = has(BootstrapToken.name()).then(|| has(EncryptionKey.name()));
    let may_have_booted = !store.has_lost_its_lock()
        && Targets::recorded(store).is_ok_and(|targets| targets.has_boot_files());
    Defaults {
        installed,
        encrypt_secrets: last
            .get(ENCRYPTION)
            .map(|value| value == "true")
            .or(by_identity),
        is_before_0_2: match last.get(DEFAULTS) {
            Some(version) => version == FIRST_DEFAULTS,
            None => may_have_booted || by_identity == Some(false),
        },
    }
}

pub(super) fn generated_object(store: &Store, path: &str, kind: &str) -> Option<Value> {
    let text = yaml::decode(&store.last_generated(path)?).ok()?;
    let objects = yaml::documents(&text).ok()?;
    objects.into_iter().find(|object| object["kind"] == kind)
}

fn from_kubeadm_files(store: &Store) -> Option<Facts> {
    let cluster = generated_object(store, INIT_PATH, "ClusterConfiguration")?;
    let mut facts = Facts::new();
    for (field, place) in [
        ("metadata.name", "/clusterName"),
        (ENDPOINT, "/controlPlaneEndpoint"),
        (PODS, "/networking/podSubnet"),
        (SERVICES, "/networking/serviceSubnet"),
    ] {
        facts.insert(field.into(), cluster.pointer(place)?.as_str()?.into());
    }
    let version = cluster["kubernetesVersion"]
        .as_str()?
        .trim_start_matches('v');
    facts.insert(VERSION.into(), version.into());
    let mut flags = cluster["apiServer"]["extraArgs"]
        .as_array()
        .into_iter()
        .flatten();
    let encrypts = flags.any(|flag| flag["name"] == ENCRYPTION_FLAG);
    facts.insert(ENCRYPTION.into(), encrypts.to_string());
    facts.extend(founder_of_files(store).map(|name| (FOUNDER.into(), name)));
    Some(facts)
}

/// The founder's file is the same as `user-data/init.*`.
fn founder_of_files(store: &Store) -> Option<String> {
    let init = store
        .generated()
        .find(|path| path.starts_with("user-data/init."))?;
    let init = store.last_generated(init)?;
    let mut hosts = store.generated().filter(|path| path.starts_with("hosts/"));
    let path = hosts.find(|path| store.last_generated(path).as_ref() == Some(&init))?;
    Some(path.strip_prefix("hosts/")?.rsplit_once('.')?.0.into())
}

fn from_cluster_config(store: &Store) -> Option<Facts> {
    let object = generated_object(store, "manifests/cluster-config.yaml", "ConfigMap")?;
    let config = yaml::documents(object["data"]["install-config"].as_str()?)
        .ok()?
        .pop()?;
    let networking = &config["networking"];
    let pods = networking["clusterNetwork"].as_array()?.iter();
    let services = networking["serviceNetwork"].as_array()?.iter();
    let facts = [
        ("metadata.name", config["metadata"]["name"].as_str()?.into()),
        (
            "baseDomain",
            config["baseDomain"].as_str()?.trim_end_matches('.').into(),
        ),
        (
            "platform",
            config["platform"].as_object()?.keys().next()?.clone(),
        ),
        (
            PODS,
            join(pods.filter_map(|network| network["cidr"].as_str())),
        ),
        (SERVICES, join(services.filter_map(Value::as_str))),
        ("fips", (config["fips"] == true).to_string()),
    ];
    Some(facts.map(|(field, value)| (field.into(), value)).into())
}

pub(super) fn founder(facts: &Facts) -> Option<String> {
    facts.get(FOUNDER).cloned()
}

pub(super) fn founder_gone(plan: &Plan) -> Option<Diagnostic> {
    let (founder, pool) = (plan.founder.as_ref()?, plan.config.control_plane.as_ref()?);
    if plan.has_running_cluster() || pool.hosts.iter().any(|host| host.name == *founder) {
        return None;
    }
    let warning = Lint::FounderGone.warning(
        format!("no longer has the founder, {founder}, so only user-data/init.* founds a cluster"),
        "if the cluster exists, add installed: true; if it never did, run: installer rotate --all",
    );
    Some(warning.in_field("controlPlane.hosts"))
}
