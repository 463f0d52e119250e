//! Checks that a snapshot can be restored, and decides which hosts take part. It changes nothing.

use super::{
    control_plane::{ControlPlane, Host, combined, list_nodes},
    health::{Health, members},
    needed_paths::needed_paths,
    node_config::NodeConfig,
    output_of,
    snapshot::{Contents, Snapshot},
    with_node_script,
};
use crate::{
    cluster::{Error, Kind, printable},
    live::{nodes::LiveNode, version::Version},
    ssh::{Script, Ssh},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use cluster_assets::desired::{DesiredCluster, NodeRecord};
use serde::Deserialize;
use serde_json::Value;
use std::{
    fs::File,
    net::{IpAddr, Ipv4Addr},
    path::Path,
};

/// What a restore will do. Every check has passed.
pub struct RestorePlan {
    /// The Kubernetes version of the snapshot, or `None` if its ConfigMaps are encrypted. It is
    /// then unknown, too, which cluster the snapshot is of.
    pub version: Option<String>,
    /// The host that gets the snapshot and starts first.
    pub first: RestoreHost,
    /// The hosts that then join it, in this order.
    pub others: Vec<RestoreHost>,
    /// The control-plane hosts that the user has left out.
    pub left_out: Vec<String>,
    /// The running cluster's Nodes that take no part and that the snapshot lacks.
    pub newer_nodes: Vec<String>,
    pub(super) snapshot: Snapshot,
    pub(super) contents: Contents,
    /// The config for `kubeadm init` on the first host.
    pub(super) init_config: String,
    /// The Nodes of the running cluster, or `None` if its API does not answer.
    pub(super) nodes_before: Option<Vec<LiveNode>>,
}

/// A host that takes part in a restore.
pub struct RestoreHost {
    /// The host's name, as the config, the API or the user gives it.
    pub name: String,
    /// Whether it has data of etcd, which the restore will move aside.
    pub has_data: bool,
    pub(super) node_name: String,
    pub(super) ssh: Ssh,
    /// The version of the machine's kubeadm.
    kubeadm: String,
    /// Whether the cluster's endpoint is an address of this machine.
    is_endpoint: bool,
    pub(super) config: NodeConfig,
    /// What the directory would have the machine record.
    pub(super) desired: NodeRecord,
}

/// The output of `inspect.sh`.
#[derive(Deserialize)]
struct Inspection {
    node_name: String,
    version: String,
    is_endpoint: bool,
    has_data: bool,
    /// The machine's config for `kubeadm join`, in base64. It holds a token.
    join_config: String,
}

impl RestorePlan {
    /// Returns the hosts that take part, in the order in which they start.
    pub fn hosts(&self) -> impl Iterator<Item = &RestoreHost> {
        std::iter::once(&self.first).chain(&self.others)
    }

    /// Returns how many Nodes the snapshot has.
    pub fn node_count(&self) -> usize {
        self.contents.nodes.len()
    }
}

impl ControlPlane<'_> {
    /// Checks the snapshot at `path` and the hosts, and returns what a restore would do. If `named`
    /// is not empty, only those hosts take part.
    pub fn plan_restore(&self, path: &Path, named: &[String]) -> Result<RestorePlan, Error> {
        let plan = self.make_plan(path, named);
        (self.show)("");
        plan
    }

    fn make_plan(&self, path: &Path, named: &[String]) -> Result<RestorePlan, Error> {
        let unusable = |problem: String| {
            let problem = format!("cannot restore {}: {problem}", path.display());
            refused(
                problem,
                "check --dir, or use another snapshot of this cluster",
            )
        };
        (self.show)(&format!("Verifying {}", path.display()));
        let snapshot = File::open(path).and_then(Snapshot::verify);
        let snapshot = snapshot.map_err(|error| unusable(error.to_string()))?;
        let contents = snapshot.contents();
        let contents = contents.map_err(|error| unusable(error.to_string()))?;
        let (cluster, kubelet) =
            configs(&contents, self.desired).map_err(|why| unusable(why.into()))?;
        let version = cluster["kubernetesVersion"]
            .as_str()
            .and_then(Version::parse);
        let version =
            version.ok_or_else(|| unusable("it does not record a Kubernetes version".into()))?;

        let nodes_before = self.running_nodes()?;
        let known = self.hosts(nodes_before.as_deref().unwrap_or_default());
        let is_listed = !self.hosts(&[]).is_empty();
        let (chosen, left_out) = choose(known, named, is_listed)?;
        let mut inspected = self.inspect_all(&chosen, &left_out, &cluster, version)?;
        self.require_all_members(&inspected)?;

        // Without a VIP or a load balancer, the others can join only through the endpoint's host.
        inspected.sort_by_key(|host| !host.is_endpoint);
        let mut inspected = inspected.into_iter();
        let first = inspected.next().ok_or_else(no_hosts)?;
        let init_config = first.config.for_init(&cluster, &kubelet);
        let init_config = init_config.map_err(|error| unusable(error.to_string()))?;
        let mut plan = RestorePlan {
            version: (!contents.is_opaque).then(|| version.to_string()),
            first,
            others: inspected.collect(),
            left_out: left_out.into_iter().map(|host| host.name).collect(),
            newer_nodes: Vec::new(),
            snapshot,
            contents,
            init_config,
            nodes_before,
        };
        for node in plan.nodes_before.iter().flatten() {
            if !node.is_control_plane && !plan.contents.nodes.contains_key(&node.name) {
                plan.newer_nodes.push(node.name.clone());
            }
        }
        Ok(plan)
    }

    /// Returns the Nodes of the running cluster, or `None` if its API does not answer.
    fn running_nodes(&self) -> Result<Option<Vec<LiveNode>>, Error> {
        (self.show)("Asking the API for the nodes");
        match self.connect().and_then(|api| list_nodes(&api)) {
            Ok(nodes) => Ok(Some(nodes)),
            Err(error) if is_outage(&error, self.kubeconfig.is_given) => {
                tracing::info!("Continuing without the API: {error}");
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }

    /// Returns a script of the restore.
    pub(super) fn restore_script(&self, path: &'static str) -> Script {
        let script = self.script(path, "linux/control-plane.sh");
        let script = with_node_script(script, "linux/55-record.sh");
        script.set("TIMEOUT", self.timeout.as_secs().max(1))
    }

    /// Inspects each of `hosts`. Fails unless all of them can run `version` with the
    /// ClusterConfiguration `cluster`.
    fn inspect_all(
        &self,
        hosts: &[Host],
        left_out: &[Host],
        cluster: &Value,
        version: Version,
    ) -> Result<Vec<RestoreHost>, Error> {
        let in_url = |host: &Host| match host.address {
            Some(IpAddr::V6(address)) => format!("[{address}]"),
            Some(address) => address.to_string(),
            None => host.name.clone(),
        };
        let addresses = Vec::from_iter(left_out.iter().map(in_url)).join(" ");
        let script = self
            .restore_script("etcd/inspect.sh")
            .set("LEFT_OUT", addresses)
            .file(
                "needed-paths",
                Vec::from_iter(needed_paths(cluster)).join("\n"),
            );
        let (mut inspected, mut silent) = (Vec::<RestoreHost>::new(), Vec::new());
        for host in hosts {
            let host = match self.inspect(host, &script) {
                Err(error) if error.kind == Kind::Failed => {
                    silent.push(error);
                    continue;
                }
                result => result?,
            };
            require_minor(&host.name, &host.kubeadm, version)?;
            if let Some(twin) = inspected
                .iter()
                .find(|other| other.node_name == host.node_name)
            {
                let problem = format!(
                    "{} and {} are both the node {}",
                    twin.name, host.name, host.node_name
                );
                return Err(refused(
                    problem,
                    "list each machine only once, and check your SSH config",
                ));
            }
            inspected.push(host);
        }
        if !silent.is_empty() {
            let summary =
                "every control-plane host must answer before a restore; nothing was changed";
            let mut error = combined(Kind::Refused, summary, &silent);
            error.fix += ". If a host is permanently gone, select each remaining host with --host";
            return Err(error);
        }
        Ok(inspected)
    }

    fn inspect(&self, host: &Host, script: &Script) -> Result<RestoreHost, Error> {
        (self.show)(&format!("Checking {}", host.name));
        let ssh = self.ssh(host)?;
        let doing = format!("restore onto {}", host.name);
        let output = output_of(&ssh, script, self.timeout, &doing)?;
        // The parser's message could quote the token.
        let inspection: Inspection = serde_json::from_slice(&output).map_err(|_| {
            let fix = "check its host name, and that `kubeadm version` works there";
            refused(
                format!("cannot {doing}: the host's response cannot be parsed"),
                fix,
            )
        })?;
        let node_name = printable(&inspection.node_name);
        let machine = self.machine(&host.name).ok_or_else(no_hosts)?;
        // The machine keeps its own address, so the one given here is not used.
        let update = machine.update(&node_name, Ipv4Addr::UNSPECIFIED.into());
        let update = update.map_err(|error| {
            refused(
                format!("cannot {doing}: {error}"),
                "run `installer validate`",
            )
        })?;
        let booted = BASE64_STANDARD
            .decode(inspection.join_config)
            .unwrap_or_default();
        let config = NodeConfig::new(&String::from_utf8_lossy(&booted), &update.kubeadm_config);
        let config = config.ok_or_else(|| {
            let problem = format!(
                "cannot {doing}: the host has no kubeadm config for joining a control plane"
            );
            refused(problem, "reinstall the machine from its current user-data")
        })?;
        Ok(RestoreHost {
            name: host.name.clone(),
            has_data: inspection.has_data,
            node_name,
            ssh,
            kubeadm: inspection.version,
            is_endpoint: inspection.is_endpoint,
            config,
            desired: machine.record.clone(),
        })
    }

    /// Fails if a member of the present etcd is running on a machine that takes no part. The config
    /// need not list it, and the API may be down, so only etcd knows of it.
    fn require_all_members(&self, hosts: &[RestoreHost]) -> Result<(), Error> {
        let takes_part = |name: &str| hosts.iter().any(|host| host.node_name == name);
        for host in hosts.iter().filter(|host| host.has_data) {
            (self.show)(&format!("Asking {} for etcd's members", host.name));
            let members = match members(&host.ssh) {
                Err(error) if error.kind == Kind::Failed => continue,
                result => result?,
            };
            for member in members {
                if member.health != Health::Silent && !takes_part(&member.name) {
                    let problem = format!(
                        "etcd is running on {}, which is left out of the restore",
                        member.name
                    );
                    let fix = "add that host with --host, or shut it down: otherwise it would \
                         keep serving the old data";
                    return Err(refused(problem, fix));
                }
            }
        }
        Ok(())
    }
}

fn refused(problem: impl ToString, fix: impl ToString) -> Error {
    Error::new(Kind::Refused, problem, fix)
}

fn no_hosts() -> Error {
    refused(
        "the config lists no control-plane hosts, and none were found through the API",
        "pass each machine's SSH destination with --host",
    )
}

/// Returns whether a restore can go on after this failure to use the API. A kubeconfig that the
/// user has named must at least be readable.
fn is_outage(error: &Error, is_given: bool) -> bool {
    error.kind == Kind::Failed || error.kind == Kind::Setup && !is_given
}

/// Returns the ClusterConfiguration and the KubeletConfiguration to start the first host with, or
/// why the snapshot is not one of this directory's cluster.
fn configs(contents: &Contents, desired: &DesiredCluster) -> Result<(Value, Value), &'static str> {
    if contents.is_opaque {
        return Ok((
            desired.cluster_config.clone(),
            desired.kubelet_config.clone(),
        ));
    }
    let parse = |text: &Option<String>| yaml::documents(text.as_deref()?).ok()?.pop();
    let (Some(ca), Some(cluster), Some(kubelet)) = (
        &contents.ca,
        parse(&contents.cluster_config),
        parse(&contents.kubelet_config),
    ) else {
        return Err(
            "it is missing the ConfigMap kubeadm-config, kubelet-config or kube-root-ca.crt, so \
             it is not from a complete kubeadm cluster",
        );
    };
    // Any further certificates of the directory are its CA's issuers, which other clusters may share.
    let own = public_keys(&desired.ca);
    if !own.first().is_some_and(|key| public_keys(ca).contains(key)) {
        return Err("it is from another cluster: its CA does not match the install directory's CA");
    }
    Ok((cluster, kubelet))
}

fn public_keys(pem: &str) -> Vec<Vec<u8>> {
    let blocks = pem::parse_many(pem).unwrap_or_default();
    let certificates = blocks
        .iter()
        .flat_map(|block| x509_parser::parse_x509_certificate(block.contents()));
    certificates
        .map(|(_, certificate)| certificate.public_key().raw.to_vec())
        .collect()
}

/// Splits the `known` hosts into those that take part and those that are left out. Unless the
/// config lists hosts (`is_listed`), an unknown name is taken as a destination for ssh.
fn choose(
    mut known: Vec<Host>,
    named: &[String],
    is_listed: bool,
) -> Result<(Vec<Host>, Vec<Host>), Error> {
    for name in named {
        if known.iter().any(|host| host.name == *name) {
            continue;
        }
        if is_listed {
            let names = Vec::from_iter(known.iter().map(|host| host.name.as_str())).join(", ");
            let problem = format!("--host {name}: the control plane has no host with this name");
            return Err(refused(problem, format!("choose from: {names}")));
        }
        known.push(Host {
            name: name.clone(),
            address: None,
        });
    }
    let takes_part = |host: &Host| named.is_empty() || named.contains(&host.name);
    Ok(known.into_iter().partition(takes_part))
}

/// Fails unless the kubeadm of `host` has the snapshot's minor version. An older API server may be
/// unable to read the data, and a newer one would skip the steps of an upgrade.
fn require_minor(host: &str, kubeadm: &str, snapshot: Version) -> Result<(), Error> {
    if Version::parse(kubeadm).is_some_and(|version| version.minor == snapshot.minor) {
        return Ok(());
    }
    let kubeadm = printable(kubeadm);
    Err(refused(
        format!("the snapshot is from Kubernetes {snapshot}, but {host} has kubeadm {kubeadm}"),
        format!(
            "use a snapshot from the same minor version as kubeadm; or reinstall the control \
             plane from the install directory as it was at {snapshot}, and restore with that \
             directory"
        ),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_named_hosts_take_part() {
        let host = |name: &str| Host {
            name: name.into(),
            address: None,
        };
        let names = |hosts: Vec<Host>| String::from_iter(hosts.into_iter().map(|host| host.name));
        for (known, named, is_listed, expected) in [
            ("a b c", "", true, Some(("abc", ""))),
            ("a b c", "c a c", true, Some(("ac", "b"))),
            ("a b c", "a d", true, None),
            ("a b", "d b", false, Some(("bd", "a"))),
            ("", "d d", false, Some(("d", ""))),
        ] {
            let known = known.split_whitespace().map(host).collect();
            let named = Vec::from_iter(named.split_whitespace().map(String::from));
            let chosen = choose(known, &named, is_listed).ok();
            let chosen = chosen.map(|(chosen, left_out)| (names(chosen), names(left_out)));
            let expected = expected.map(|(chosen, left_out)| (chosen.into(), left_out.into()));
            assert_eq!(chosen, expected, "{named:?}");
        }
    }

    #[test]
    fn only_the_minor_version_must_match() {
        let snapshot = Version::parse("v1.34.1").unwrap();
        for (kubeadm, is_accepted) in [
            ("v1.34.3", true),
            ("v1.33.4", false),
            ("v1.35.1", false),
            ("", false),
        ] {
            assert_eq!(
                require_minor("a", kubeadm, snapshot).is_ok(),
                is_accepted,
                "{kubeadm}"
            );
        }
    }

    #[test]
    fn a_snapshot_must_have_the_directorys_own_ca() {
        let [own, issuer] =
            [(); 2].map(|()| rcgen::generate_simple_self_signed([]).unwrap().cert.pem());
        let desired = DesiredCluster {
            ca: format!("{own}{issuer}"),
            ..DesiredCluster::default()
        };
        for (ca, is_opaque, refusal) in [
            (Some(own.clone()), false, None),
            (Some(format!("{issuer}{own}")), false, None),
            (Some(issuer.clone()), false, Some("it is from another")),
            (None, false, Some("it is missing the ")),
            (None, true, None),
        ] {
            let contents = Contents {
                ca,
                is_opaque,
                cluster_config: Some("a: b".into()),
                kubelet_config: Some("c: d".into()),
                ..Contents::default()
            };
            assert_eq!(
                configs(&contents, &desired).err().map(|why| &why[..18]),
                refusal
            );
        }
    }
}
