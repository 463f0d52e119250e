//! Finds the changes to kubeadm's documents that would break a running cluster, when they reach its
//! nodes one at a time.

use super::{Component, settings::Settings};

const ADDRESSES: &str = "existing Services, Nodes and pods keep their addresses";
const CERTIFICATES: &str = "the nodes' certificates and keys would not be found or not be trusted";
const MEMBERSHIP: &str = "etcd would lose its data or its members";
const TOKENS: &str = "the tokens of running pods would be rejected";

/// The settings of a ClusterConfiguration that cannot change, each with the reason.
const FIXED_IN_CLUSTER: &[(&str, &str)] = &[
    ("certificatesDir", CERTIFICATES),
    (
        "clusterName",
        "kubeconfigs and the cloud's resources are named after it",
    ),
    (
        "controlPlaneEndpoint",
        "every node's kubeconfig uses the current endpoint",
    ),
    (
        "networking.dnsDomain",
        "running pods, certificates and tokens use the current domain",
    ),
    ("networking.podSubnet", ADDRESSES),
    ("networking.serviceSubnet", ADDRESSES),
    (
        "apiServer.extraArgs[etcd-prefix]",
        "the API server would find no objects in etcd",
    ),
    (
        "apiServer.extraArgs[service-account-signing-key-file]",
        TOKENS,
    ),
    ("apiServer.extraArgs[service-cluster-ip-range]", ADDRESSES),
    ("controllerManager.extraArgs[cluster-cidr]", ADDRESSES),
    (
        "controllerManager.extraArgs[service-account-private-key-file]",
        TOKENS,
    ),
    (
        "controllerManager.extraArgs[service-cluster-ip-range]",
        ADDRESSES,
    ),
    ("etcd.local.extraArgs[data-dir]", MEMBERSHIP),
    ("etcd.local.extraArgs[force-new-cluster]", MEMBERSHIP),
    (
        "etcd.local.extraArgs[initial-advertise-peer-urls]",
        MEMBERSHIP,
    ),
    ("etcd.local.extraArgs[name]", MEMBERSHIP),
    ("etcd.local.extraArgs[wal-dir]", MEMBERSHIP),
];
/// The settings of a KubeletConfiguration that cannot change, each with the reason.
const FIXED_IN_KUBELET: &[(&str, &str)] = &[
    (
        "cgroupDriver",
        "the container runtime and the running containers use the current value",
    ),
    (
        "staticPodPath",
        "the kubelet would stop the control plane's pods",
    ),
];

/// Returns a sentence for each change from `old` to `new` that a running cluster cannot take.
pub(super) fn of(component: Component, old: &Settings, new: &Settings) -> Vec<String> {
    match component {
        Component::Cluster => {
            let rules = [
                key_algorithm,
                etcd,
                node_networks,
                encryption,
                token_keys,
                token_issuer,
                token_audiences,
                authorization,
            ];
            let mut refusals = changed(FIXED_IN_CLUSTER, old, new);
            refusals.extend(rules.iter().filter_map(|rule| rule(old, new)));
            refusals
        }
        Component::Kubelet => changed(FIXED_IN_KUBELET, old, new),
        Component::Proxy => Vec::new(),
    }
}

fn changed(fixed: &[(&str, &str)], old: &Settings, new: &Settings) -> Vec<String> {
    let changed = fixed
        .iter()
        .filter(|(path, _)| old.get(path) != new.get(path));
    changed
        .map(|(path, why)| cannot_change(path, why))
        .collect()
}

fn cannot_change(subject: &str, why: &str) -> String {
    format!("{subject} cannot change, since {why}")
}

/// Returns the values of one of the API server's flags, or `default` if it is not given.
fn api_flag<'a>(settings: &'a Settings, name: &str, default: &'a str) -> Vec<&'a str> {
    let values = settings.flag("apiServer", name);
    let values = if values.is_empty() {
        vec![default]
    } else {
        values
    };
    values
        .into_iter()
        .flat_map(|list| list.split(','))
        .collect()
}

fn key_algorithm(old: &Settings, new: &Settings) -> Option<String> {
    // The feature gate is the earlier way to choose, and overrides the field.
    let algorithm =
        |settings: &Settings| match settings.get("featureGates.PublicKeysECDSA").as_bool() {
            Some(true) => "ECDSA-P256".to_owned(),
            _ => settings.text("encryptionAlgorithm").to_owned(),
        };
    let why = "the cluster keeps its existing keys";
    (algorithm(old) != algorithm(new)).then(|| cannot_change("encryptionAlgorithm", why))
}

/// Refuses a move to another etcd. The endpoints of an external one may change a few at a time.
fn etcd(old: &Settings, new: &Settings) -> Option<String> {
    let [before, after] =
        [old, new].map(|settings| settings.get("etcd.external.endpoints").as_array());
    match (before, after) {
        (None, None) => {
            let fixed = [("etcd.local.dataDir", "etcd would start without its data")];
            changed(&fixed, old, new).pop()
        }
        (Some(before), Some(after)) if before.iter().any(|url| after.contains(url)) => None,
        (Some(_), Some(_)) => Some(
            "etcd.external.endpoints must keep at least one current endpoint, since the API \
             servers could otherwise use two different etcd clusters"
                .into(),
        ),
        _ => Some(
            "etcd cannot change between local and external, since its data would not be migrated"
                .into(),
        ),
    }
}

/// Refuses another size for each node's pod network, whichever flag gives it.
fn node_networks(old: &Settings, new: &Settings) -> Option<String> {
    let size = |settings: &Settings, network: &str| {
        let (flag, default) = match network.contains(':') {
            true => ("node-cidr-mask-size-ipv6", "64"),
            false => ("node-cidr-mask-size-ipv4", "24"),
        };
        let given = |flag| settings.flag("controllerManager", flag).pop();
        let size = given(flag).or(given("node-cidr-mask-size"));
        size.unwrap_or(default).to_owned()
    };
    let mut networks = old.text("networking.podSubnet").split_terminator(',');
    let subject = "controllerManager.extraArgs[node-cidr-mask-size] (hostPrefix)";
    networks
        .any(|network| size(old, network) != size(new, network))
        .then(|| cannot_change(subject, "each Node keeps its existing pod network"))
}

fn encryption(old: &Settings, new: &Settings) -> Option<String> {
    let [before, after] =
        [old, new].map(|settings| api_flag(settings, "encryption-provider-config", ""));
    let problem = match (before.last(), after.last()) {
        (before, after) if before == after => return None,
        (_, Some(&"")) => "be removed, since the encrypted Secrets would become unreadable",
        (Some(&""), _) => {
            "be added, since one API server would write Secrets that the others cannot read"
        }
        _ => "point to another file, since the encrypted Secrets could become unreadable",
    };
    Some(format!(
        "apiServer.extraArgs[encryption-provider-config] cannot {problem}"
    ))
}

/// Refuses to stop accepting a key that has signed service account tokens.
fn token_keys(old: &Settings, new: &Settings) -> Option<String> {
    let default = format!(
        "{}/sa.pub",
        old.text("certificatesDir").trim_end_matches('/')
    );
    let [before, after] =
        [old, new].map(|settings| api_flag(settings, "service-account-key-file", &default));
    let is_kept = |file: &&str| after.contains(file);
    // kubeadm's own key signs the tokens unless another is named.
    let loses_key = match before.contains(&default.as_str()) {
        true => !is_kept(&default.as_str()),
        false => !before.iter().any(is_kept),
    };
    loses_key.then(|| {
        format!("apiServer.extraArgs[service-account-key-file] must keep the cluster's key, since {TOKENS} otherwise")
    })
}

/// Returns the issuer of service account tokens that kubeadm sets.
fn default_issuer(settings: &Settings) -> String {
    let domain = settings.text("networking.dnsDomain");
    format!("https://kubernetes.default.svc.{domain}")
}

/// Refuses a change after which some API server would not accept another's tokens. Each signs with
/// its first issuer, and accepts all of them.
fn token_issuer(old: &Settings, new: &Settings) -> Option<String> {
    let default = default_issuer(old);
    let [before, after] =
        [old, new].map(|settings| api_flag(settings, "service-account-issuer", &default));
    let accepts = |issuers: &[&str], signers: &[&str]| {
        signers.first().is_some_and(|first| issuers.contains(first))
    };
    (!accepts(&before, &after) || !accepts(&after, &before)).then(|| {
        format!(
            "apiServer.extraArgs[service-account-issuer] cannot be replaced in one step, since \
             {TOKENS}: first apply the new issuer as a second flag, after the current one, and \
             then swap the two"
        )
    })
}

/// Refuses audiences that have none in common with the present ones, which default to the issuers.
fn token_audiences(old: &Settings, new: &Settings) -> Option<String> {
    let default = default_issuer(old);
    let issuers =
        [old, new].map(|settings| api_flag(settings, "service-account-issuer", &default).join(","));
    let before = api_flag(old, "api-audiences", &issuers[0]);
    let after = api_flag(new, "api-audiences", &issuers[1]);
    let is_flag_changed =
        old.flag("apiServer", "api-audiences") != new.flag("apiServer", "api-audiences");
    (is_flag_changed && !before.iter().any(|audience| after.contains(audience))).then(|| {
        format!(
            "apiServer.extraArgs[api-audiences] must keep one of the current audiences, which \
             default to the service account issuers, since {TOKENS} otherwise"
        )
    })
}

/// Refuses to drop the authorizers by which the kubelets and the administrator get their rights.
fn authorization(old: &Settings, new: &Settings) -> Option<String> {
    let [before, after] =
        [old, new].map(|settings| api_flag(settings, "authorization-mode", "Node,RBAC"));
    let is_dropped = |mode: &&str| before.contains(mode) && !after.contains(mode);
    let mode = ["Node", "RBAC"].into_iter().find(is_dropped)?;
    Some(format!(
        "apiServer.extraArgs[authorization-mode] must keep {mode}, since the cluster's own \
         components get their permissions from that mode"
    ))
}
