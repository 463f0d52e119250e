//! Checks the flags of one node's kubelet, also against the way in which the node is set up.
//!
//! On EKS and AKS the flags come from the config alone, and the check is registered here. With
//! kubeadm they come from its files, whose check calls [`check_kubelet`].

use super::{
    flags::{GivenFlag, Program},
    kubelet,
    names::{self, Version},
    place::Place,
    settings::Settings,
};
use crate::shared::{
    checks::{RunResult, check_content},
    nodes::pools::NodeField,
};
use asset_graph::Diagnostic;
use install_config::{Config, Distribution, NodeSettings, Os, Pool};
use std::collections::HashSet;

/// The settings that nodeadm gives the kubelet on Amazon Linux, among those that rules depend on.
pub(crate) const SET_BY_NODEADM: [&str; 10] = [
    "cgroupRoot",
    "evictionHard",
    "image-credential-provider-bin-dir",
    "image-credential-provider-config",
    "kubeReserved",
    "kubeReservedCgroup",
    "serializeImagePulls",
    "shutdownGracePeriod",
    "shutdownGracePeriodCriticalPods",
    "systemReservedCgroup",
];

/// The kubelet of a pool's machines, or of a host that has its own `node` section.
pub(crate) struct Kubelet<'a> {
    pub(crate) node: &'a NodeSettings,
    /// The path of `node` in the config.
    pub(crate) section: NodeField,
    /// The flags of `node.kubeletExtraArgs`, each at the field that sets it.
    pub(crate) extra_flags: Vec<GivenFlag>,
}

impl<'a> Kubelet<'a> {
    /// Returns the pool's kubelet, and then that of each host with its own `node` section.
    pub(crate) fn all_of(config: &Config, pool: &'a Pool) -> Vec<Self> {
        let hosts = pool.hosts.iter().enumerate();
        let own = hosts.filter_map(|(index, host)| Some((Some(index), host.node.as_deref()?)));
        let mut kubelets = Vec::new();
        for (host, node) in [(None, &pool.node)].into_iter().chain(own) {
            let mut extra_flags = Vec::new();
            for (name, value) in &node.kubelet_extra_args {
                let is_own = pool.node.kubelet_extra_args.get(name) != Some(value);
                let section = NodeField::at(config, pool, host.filter(|_| is_own));
                let field = section.below(&format!("kubeletExtraArgs.{name}"));
                extra_flags.push(GivenFlag::new(name, value, Place::field(field)));
            }
            let section = NodeField::at(config, pool, host);
            kubelets.push(Self {
                node,
                section,
                extra_flags,
            });
        }
        kubelets
    }
}

check_content!(extra_flags, if |plan| plan.is(Distribution::Eks) || plan.is(Distribution::Aks));

/// Refuses each `kubeletExtraArgs` with which the kubelet would not start on EKS or AKS.
fn extra_flags(result: &RunResult) -> Vec<Diagnostic> {
    let config = result.plan.config();
    let mut findings = Vec::new();
    for pool in config.pools() {
        for Kubelet {
            node, extra_flags, ..
        } in Kubelet::all_of(config, pool)
        {
            let is_set_elsewhere: fn(&str) -> bool = match node.os {
                _ if result.plan.is(Distribution::Aks) => |_| false,
                Some(Os::Al2023) if node.user_data.is_none() => {
                    |field| SET_BY_NODEADM.contains(&field)
                }
                _ => |_| true,
            };
            let settings = &mut Settings::default();
            findings.extend(check_kubelet(
                config,
                node,
                extra_flags,
                settings,
                is_set_elsewhere,
            ));
        }
    }
    without_repeats(findings)
}

/// Applies `flags` to `settings`, which hold the kubelet's config file, and returns what is wrong
/// with the flags and with the result. `is_set_elsewhere` tells which fields may have a value that
/// `settings` lacks.
pub(crate) fn check_kubelet(
    config: &Config,
    node: &NodeSettings,
    mut flags: Vec<GivenFlag>,
    settings: &mut Settings,
    mut is_set_elsewhere: fn(&str) -> bool,
) -> Vec<Diagnostic> {
    let version = Version::of(config);
    let is_windows = node.os == Some(Os::Windows);
    let mut findings = Vec::new();
    if is_windows {
        flags.retain(|flag| names::find("kubelet-on-windows", &flag.name).is_none());
    } else if config.distribution != Distribution::Aks {
        flags = split_as_systemd_does(flags, &mut findings);
    }
    let name = "kubelet";
    findings.extend(Program { name, version }.apply(&flags, settings));
    // A Windows kubelet gets further flags that turn cgroups off.
    if is_windows || settings.has("config") || settings.has("config-dir") {
        is_set_elsewhere = |_| true;
    }
    findings.extend(kubelet::conflicts(settings, version, is_set_elsewhere));
    if !is_windows && !has_own_setup(node) {
        findings.extend(against_node_setup(node, settings));
    }
    findings
}

/// Returns the flags that the kubelet sees when all are put into one environment variable, which
/// systemd splits at spaces outside quotes. Adds an error for each word that is not a flag.
fn split_as_systemd_does(flags: Vec<GivenFlag>, errors: &mut Vec<Diagnostic>) -> Vec<GivenFlag> {
    let mut seen = Vec::new();
    for flag in flags {
        let mut is_quoted = false;
        let parts = flag.value.split(|character| {
            is_quoted ^= character == '\'';
            character == ' ' && !is_quoted
        });
        let mut words = parts.map(|word| word.replace(['\'', '"'], ""));
        let value = words.next().unwrap_or_default();
        seen.push(GivenFlag::new(&flag.name, &value, flag.place.clone()));
        let mut words = words.filter(|word| !word.is_empty()).peekable();
        while let Some(mut word) = words.next() {
            if !word.starts_with('-') {
                let problem =
                    "contains a space, which would split it into separate kubelet arguments";
                errors.push(flag.place.error(problem, "remove it"));
                break;
            }
            if !word.contains('=')
                && let Some(value) = words.next_if(|next| !next.starts_with('-'))
            {
                word = format!("{word}={value}");
            }
            seen.extend(GivenFlag::from_word(&word, flag.place.clone()));
        }
    }
    seen
}

/// Returns whether the user's image, user-data or commands may change a node in ways that the
/// config does not show.
pub(crate) fn has_own_setup(node: &NodeSettings) -> bool {
    node.preinstalled || node.user_data.is_some() || !node.pre_bootstrap_commands.is_empty()
}

/// Returns an error for each setting that does not fit the container runtime and the kernel
/// settings that a Linux node gets.
fn against_node_setup(node: &NodeSettings, settings: &Settings) -> Vec<Diagnostic> {
    let has_file = |prefix| node.files.iter().any(|file| file.path.starts_with(prefix));
    let mut errors = Vec::new();
    if settings.get("cgroupDriver") == "cgroupfs"
        && !has_file("/etc/containerd/")
        && !has_file("/etc/crio/")
    {
        errors.extend(settings.error(
            &["cgroupDriver"],
            "differs from the container runtime's cgroup driver (systemd), so pods would keep \
             restarting",
            "use systemd, or configure the runtime in node.files",
        ));
    }
    if settings.get("protectKernelDefaults") == true
        && node.os != Some(Os::Al2023)
        && !has_file("/etc/sysctl")
    {
        errors.extend(settings.error(
            &["protectKernelDefaults"],
            "would prevent the kubelet from starting, because the kernel parameters that it \
             requires are not set",
            "run `sysctl -w vm.overcommit_memory=1 kernel.panic=10 kernel.panic_on_oops=1` at \
             each boot, or set those parameters with a file under /etc/sysctl.d in node.files",
        ));
    }
    errors
}

/// Drops each finding that equals an earlier one. Many nodes share one setting.
pub(crate) fn without_repeats(mut findings: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mut seen = HashSet::new();
    findings.retain(|finding| seen.insert((finding.headline(), finding.pointer.clone())));
    findings
}
