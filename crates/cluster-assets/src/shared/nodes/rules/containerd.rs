//! Finds the settings with which containerd does not start, or runs without a working CRI plugin.

use super::machine::Machine;
use install_config::Os;
use serde_json::Value;
use user_data::problem::Problem;

const MAIN_CONFIG: &str = "/etc/containerd/config.toml";
/// The CRI plugin's name in a config of version 2. Version 3 has the two below in its place.
const CRI: &str = "io.containerd.grpc.v1.cri";
const CRI_IMAGES: &str = "io.containerd.cri.v1.images";
const CRI_RUNTIME: &str = "io.containerd.cri.v1.runtime";
const NEWEST_VERSION: u64 = 4;

/// What is wrong with a config, and how to mend it.
type Fault = (&'static str, &'static str);

/// Returns the problems in the TOML file at `path`, if that is one of containerd's configs.
pub(super) fn file_problems(path: &str, config: &Value, machine: Machine) -> Vec<Problem> {
    let mut faults = Vec::new();
    if path == MAIN_CONFIG || path.starts_with("/etc/containerd/conf.d/") {
        faults = config_faults(config);
    }
    if path == MAIN_CONFIG && has_debians_containerd(machine) {
        faults.extend(debian_fault(config));
    }
    if is_hosts_file(path) && config["host"].is_null() && has_debians_containerd(machine) {
        faults.push((
            "has no [host] table, so Debian's containerd would ignore it",
            "add the line `[host]` at the end of the file",
        ));
    }
    let problems = faults.into_iter();
    Vec::from_iter(problems.map(|(text, fix)| Problem::in_file(path, text, fix)))
}

/// Returns the faults of a config that hold in every version of containerd.
pub(super) fn config_faults(config: &Value) -> Vec<Fault> {
    let version = config["version"].as_u64().unwrap_or(1);
    let plugins = &config["plugins"];
    let tables = ["cri", CRI, CRI_IMAGES, CRI_RUNTIME].map(|name| &plugins[name]);
    let mut disabled = config["disabled_plugins"].as_array().into_iter().flatten();
    let mut names = plugins
        .as_object()
        .into_iter()
        .flat_map(|plugins| plugins.keys());
    let moved_in_version_3 = ["cni", "containerd", "registry", "sandbox_image"];
    let rules = [
        (
            version > NEWEST_VERSION || !config["version"].is_null() && !config["version"].is_u64(),
            "has a config version that containerd does not support",
            "set `version = 2`",
        ),
        (
            disabled.any(|name| {
                ["cri", CRI, CRI_IMAGES, CRI_RUNTIME]
                    .iter()
                    .any(|cri| name == cri)
            }),
            "disables the CRI plugin, which the kubelet requires",
            "remove it from disabled_plugins",
        ),
        (
            version >= 2 && names.any(|name| !name.starts_with("io.containerd.")),
            "uses a short plugin name, which only config version 1 supports",
            "use the plugin's full name in quotes, such as [plugins.\"io.containerd.grpc.v1.cri\"]",
        ),
        (
            version >= 3
                && moved_in_version_3
                    .iter()
                    .any(|key| !plugins[CRI][key].is_null()),
            "has settings under io.containerd.grpc.v1.cri that containerd ignores in config \
             version 3 and later",
            "move the settings to io.containerd.cri.v1.runtime or io.containerd.cri.v1.images, or \
             set `version = 2`",
        ),
        (
            tables
                .iter()
                .any(|table| mixes_registry_settings(&table["registry"])),
            "sets registry.mirrors or tls together with config_path, so the CRI plugin would not \
             start",
            "use imageDigestSources, or hosts.toml files under config_path",
        ),
        (
            tables.iter().any(|table| table["systemd_cgroup"] == true),
            "sets systemd_cgroup, which the runc runtime does not support",
            "set SystemdCgroup in the options of runtimes.runc instead",
        ),
        (
            config["imports"].is_null()
                && tables
                    .iter()
                    .any(|table| lacks_default_runtime(&table["containerd"])),
            "sets default_runtime_name to a runtime that is not defined, so the CRI plugin would \
             not start",
            "define that runtime, or remove default_runtime_name",
        ),
    ];
    let broken = rules.into_iter().filter(|(is_broken, ..)| *is_broken);
    broken.map(|(_, text, fix)| (text, fix)).collect()
}

fn is_hosts_file(path: &str) -> bool {
    path.starts_with("/etc/containerd/certs.d/") && path.ends_with("/hosts.toml")
}

fn mixes_registry_settings(registry: &Value) -> bool {
    let entries = |key: &str| registry[key].as_object().into_iter().flatten();
    registry["config_path"]
        .as_str()
        .is_some_and(|path| !path.is_empty())
        && (entries("mirrors").next().is_some()
            || entries("configs").any(|(_, host)| host["tls"].is_object()))
}

fn lacks_default_runtime(settings: &Value) -> bool {
    let name = settings["default_runtime_name"].as_str();
    name.is_some_and(|name| name != "runc" && settings["runtimes"][name].is_null())
}

/// Returns whether the machine runs containerd 1 from Debian's package, which is so unless the user
/// brings or configures containerd by other means.
fn has_debians_containerd(Machine { node, .. }: Machine) -> bool {
    let user_data = String::from_utf8_lossy(node.user_data.as_deref().unwrap_or_default());
    let mut commands = node.pre_bootstrap_commands.iter();
    node.os == Some(Os::Debian)
        && !node.preinstalled
        && !user_data.contains("containerd.io")
        && !commands.any(|command| command.contains("containerd"))
}

/// Returns the first fault of a main config that holds only in containerd 1.
fn debian_fault(config: &Value) -> Option<Fault> {
    let cri = &config["plugins"][CRI];
    let name = cri["containerd"]["default_runtime_name"].as_str();
    let runtime = &cri["containerd"]["runtimes"][name.unwrap_or("runc")];
    let runtime_type = runtime["runtime_type"].as_str().unwrap_or_default();
    let is_runc = runtime.is_null() || runtime_type.starts_with("io.containerd.runc.");
    match config["version"].as_u64().unwrap_or(1) {
        3.. => Some((
            "has a config version that Debian's containerd 1.x rejects",
            "rewrite the file for config version 2",
        )),
        1 if cri.is_object() => Some((
            "uses config version 1, in which Debian's containerd ignores full plugin names",
            "start the file with `version = 2`",
        )),
        2 if !config["imports"].is_null() => None,
        // In containerd 1, a runtime's table replaces the built-in one as a whole.
        2 if runtime.is_object() && runtime_type.is_empty() => Some((
            "sets no runtime_type for the default runtime, so Debian's containerd could not start \
             any pod",
            "add runtime_type = \"io.containerd.runc.v2\" to that runtime's table",
        )),
        2 if is_runc && runtime["options"]["SystemdCgroup"] != true => Some((
            "does not set SystemdCgroup, so pods would keep restarting, because the kubelet uses \
             the systemd cgroup driver",
            "set SystemdCgroup = true in the options of the default runtime, such as runtimes.runc",
        )),
        _ => None,
    }
}
