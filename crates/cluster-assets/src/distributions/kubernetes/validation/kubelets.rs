//! Works out the settings of each node's kubelet, from the KubeletConfiguration, its patches and
//! the flags, and checks them.

use super::{
    file::{File, without_type},
    patches::{self, Patch},
};
use crate::{
    distributions::kubernetes::{component_patches::KUBELET, documents::KubeadmKind},
    shared::{
        components::{
            flags::GivenFlag,
            node_flags::{Kubelet, check_kubelet},
            place::{Located, Place},
            settings::Settings,
        },
        nodes::addresses::node_ips,
    },
};
use asset_graph::Diagnostic;
use install_config::{Config, Lint, NodeSettings, Pool};
use std::{collections::HashMap, net::IpAddr};

/// The folder into which kubeadm writes the control plane's pods.
const STATIC_PODS: &str = "/etc/kubernetes/manifests";

/// Checks the kubelets of the machines that get `file`. `init` is `None` if they join an existing
/// cluster, whose KubeletConfiguration is not known.
pub(super) fn check(
    config: &Config,
    file: &File,
    init: Option<&File>,
    patches: &[Patch],
) -> Vec<Diagnostic> {
    let mut shared = Settings::default();
    let mut findings = Vec::new();
    if let Some(init) = init {
        let document = init.document(KubeadmKind::Kubelet);
        shared.merge(&Located {
            value: &without_type(document.value),
            place: document.place.clone(),
        });
        if file.is_init() {
            findings.extend(against_cluster(config, &document, init));
        }
    }
    for (value, place) in patches::changes(patches, KUBELET) {
        shared.merge(&Located {
            value: &value,
            place,
        });
    }
    let is_set_elsewhere: fn(&str) -> bool = if init.is_some() { |_| false } else { |_| true };
    let list = file
        .node_document()
        .get("nodeRegistration.kubeletExtraArgs");
    let in_file = GivenFlag::from_list(&list);
    for (index, kubelet) in Kubelet::all_of(config, file.pool).into_iter().enumerate() {
        let flags = flags_of(&kubelet, file.pool, &in_file);
        let mut settings = shared.clone();
        findings.extend(check_kubelet(
            config,
            kubelet.node,
            flags,
            &mut settings,
            is_set_elsewhere,
        ));
        findings.extend(against_kubeadm(
            &settings,
            file.is_for_control_plane(config),
        ));
        if init.is_some() {
            findings.extend(swap_not_tolerated(&kubelet, &settings));
        }
        if index == 0 {
            findings.extend(of_one_machine(config, file, &settings));
        }
    }
    findings
}

/// Returns a kubelet's flags: those in its pool's file, with the changes of its own `node` section.
/// A flag that is still as the config has it is placed at the config's field.
fn flags_of(kubelet: &Kubelet, pool: &Pool, in_file: &[GivenFlag]) -> Vec<GivenFlag> {
    let (of_pool, own) = (
        &pool.node.kubelet_extra_args,
        &kubelet.node.kubelet_extra_args,
    );
    let is_changed = |flag: &&GivenFlag| of_pool.get(&flag.name) != own.get(&flag.name);
    let configured = kubelet.extra_flags.iter();
    let configured: HashMap<_, _> = configured
        .map(|flag| ((&flag.name, &flag.value), flag))
        .collect();
    let mut flags = Vec::new();
    for flag in in_file.iter().filter(|flag| !is_changed(flag)) {
        let same = configured.get(&(&flag.name, &flag.value)).copied();
        flags.push(same.unwrap_or(flag).clone());
    }
    flags.extend(kubelet.extra_flags.iter().filter(is_changed).cloned());
    flags
}

/// Checks the KubeletConfiguration against the rest of the cluster.
fn against_cluster(config: &Config, kubelet: &Located, init: &File) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    let rotation = kubelet.get("rotateCertificates");
    if rotation.value == false {
        let problem = "is always set to true by kubeadm";
        errors.push(rotation.error_as(Lint::KubeadmIgnores, problem, "remove it"));
    }
    let cluster = init.document(KubeadmKind::Cluster);
    let served = cluster.get("networking.dnsDomain").text();
    let domain = kubelet.get("clusterDomain");
    if cluster.get("dns.disabled").value != true
        && let Some(own) = domain.text()
        && own.trim_end_matches('.') != served.unwrap_or("cluster.local")
    {
        let problem =
            "is not the domain that CoreDNS serves, so pods could not resolve any Service";
        errors.push(domain.error(problem, "remove it, and set networking.dnsDomain"));
    }
    let swap = kubelet.get("memorySwap.swapBehavior");
    if swap.value == "LimitedSwap" && !config.pools().any(has_swap) {
        errors.push(swap.error(
            "has no effect, because node setup turns swap off",
            "turn swap back on in node.preBootstrapCommands, and set failSwapOn to false",
        ));
    }
    errors
}

/// Returns whether a command of the pool or of one of its hosts may turn swap on.
fn has_swap(pool: &Pool) -> bool {
    let own = pool.hosts.iter().filter_map(|host| host.node.as_deref());
    [&pool.node]
        .into_iter()
        .chain(own)
        .any(|node: &NodeSettings| {
            let mut commands = node
                .pre_bootstrap_commands
                .iter()
                .chain(&node.post_bootstrap_commands);
            commands.any(|command| command.contains("swap") || command.contains("zram"))
        })
}

/// Refuses a command that turns swap on, unless the kubelet is told to run with swap.
fn swap_not_tolerated(kubelet: &Kubelet, settings: &Settings) -> Option<Diagnostic> {
    let turns_swap_on = |command: &String| {
        let mut starts = ["swapon /", "swapon -a", "swapon --all"].into_iter();
        starts.any(|start| command.contains(start))
    };
    let index = kubelet
        .node
        .pre_bootstrap_commands
        .iter()
        .position(turns_swap_on)?;
    if settings.get("failSwapOn") == false || settings.has("config-dir") {
        return None;
    }
    let field = kubelet
        .section
        .below(&format!("preBootstrapCommands[{index}]"));
    Some(Place::field(field).error(
        "turns swap on, which prevents the kubelet from starting",
        "set failSwapOn to false in the KubeletConfiguration",
    ))
}

/// Refuses the settings with which the kubelet runs, but kubeadm never finishes.
fn against_kubeadm(settings: &Settings, is_control_plane: bool) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    if settings.get("registerNode") == false {
        let problem = "is false, so kubeadm would wait for a node that never registers";
        errors.extend(settings.error(&["registerNode"], problem, "remove it"));
    }
    let folder = settings.get("staticPodPath").as_str().unwrap_or_default();
    if is_control_plane && !["", STATIC_PODS].contains(&folder.trim_end_matches('/')) {
        let problem = format!("is not {STATIC_PODS}, so the control plane would not start");
        errors.extend(settings.error(&["staticPodPath"], &problem, "remove it"));
    }
    errors
}

/// Checks the flags that name one machine, among those that a whole pool gets.
fn of_one_machine(config: &Config, file: &File, settings: &Settings) -> Vec<Diagnostic> {
    let pool = file.pool;
    let services = &config.networking.service_network;
    let first = settings
        .get("node-ip")
        .as_str()
        .and_then(|text| text.split(',').next());
    let address = first.and_then(|text| text.parse::<IpAddr>().ok());
    let address = address.filter(|address| !address.is_unspecified());
    let name = settings
        .get("hostname-override")
        .as_str()
        .filter(|name| !name.is_empty());
    let is_other_address = address.is_some_and(|address| {
        let hosts = pool.hosts.iter().filter(|host| host.node.is_none());
        let own = Vec::from_iter(hosts.flat_map(|host| node_ips(host, services)));
        !own.is_empty() && !own.contains(&address)
    });
    let is_other_name = !pool.hosts.is_empty()
        && pool
            .hosts
            .iter()
            .all(|host| Some(host.name.as_str()) != name);
    let mut errors = Vec::new();
    for (flag, is_set, differs) in [
        ("node-ip", address.is_some(), is_other_address),
        ("hostname-override", name.is_some(), is_other_name),
    ] {
        let problem = if !is_set {
            continue;
        } else if file.is_shared() {
            "would have the same value on every machine in the pool"
        } else if differs {
            "differs from the value in the pool's `hosts`"
        } else {
            continue;
        };
        let fix = "remove it, and set each machine's name and addresses in the pool's `hosts`";
        errors.extend(settings.error(&[flag], problem, fix));
    }
    errors
}
