//! Decides which hosts to gather from, and where each one's files go in the bundle.

use super::{Request, archive::Files};
use crate::{
    cluster::{Error, Kind},
    ssh::is_host_name,
};
use cluster_assets::{GatherInputs, HostRole, ListedHost, desired::Login};
use k8s_openapi::api::core::v1::Node;
use serde::Deserialize;
use std::{collections::BTreeSet, net::IpAddr};

/// The bootstrap host's files and folders that openshift-install's layout has at the top.
const AT_THE_TOP: [&str; 4] = [
    "failed-units.txt",
    "rendered-assets/",
    "resources/",
    "unit-status/",
];
const MASTER_LABEL: &str = "node-role.kubernetes.io/master";
/// The largest number of control-plane nodes that is taken from a host's word.
const MAX_JOINED_MASTERS: usize = 7;

/// A host to gather from.
pub(super) struct Host {
    /// The listed name, or the name or address that the user gave. It is safe as a folder's name.
    pub(super) name: String,
    pub(super) role: HostRole,
    pub(super) address: Option<IpAddr>,
    /// The host's `managementUser`.
    pub(super) login: Option<Login>,
    /// Whether only the bootstrap host has named this host. It is then reached only through that.
    pub(super) is_behind_bootstrap: bool,
}

impl Host {
    fn listed(host: &ListedHost) -> Self {
        Self {
            name: host.name.clone(),
            role: host.role,
            address: host.address,
            login: host.login.clone(),
            is_behind_bootstrap: false,
        }
    }

    /// Returns the host that the user has named on the command line, with the login and, for a
    /// name, the address that the config gives it.
    fn given(text: &str, role: HostRole, inputs: &GatherInputs) -> Result<Self, Error> {
        let address = text.trim_matches(['[', ']']).parse::<IpAddr>().ok();
        if address.is_none() && !is_host_name(text) {
            let problem = format!("{text:?} is neither an IP address nor a host name");
            let fix = "pass only the address; set the user or port in your SSH config";
            return Err(Error::new(Kind::Usage, problem, fix));
        }
        let is_same =
            |host: &&ListedHost| host.name == text || address.is_some() && host.address == address;
        let listed = inputs.hosts.iter().find(is_same);
        Ok(Self {
            name: address.map_or(text.into(), |address| address.to_string()),
            role,
            address: address.or(listed.and_then(|host| host.address)),
            login: listed
                .map_or(&inputs.control_plane_login, |host| &host.login)
                .clone(),
            is_behind_bootstrap: false,
        })
    }

    /// Returns the path in the bundle of a file that this host has sent.
    pub(super) fn path_of(&self, file: &str) -> String {
        match self.role {
            HostRole::Bootstrap if AT_THE_TOP.iter().any(|top| file.starts_with(top)) => {
                file.into()
            }
            HostRole::Bootstrap => format!("bootstrap/{file}"),
            HostRole::ControlPlane => format!("control-plane/{}/{file}", self.name),
            HostRole::Worker => format!("workers/{}/{file}", self.name),
        }
    }
}

/// Returns the hosts to ask, with the bootstrap host first. On OpenShift each flag replaces the
/// listed hosts of its role. On Kubernetes any flag replaces them all.
pub(super) fn choose(inputs: &GatherInputs, request: &Request) -> Result<Vec<Host>, Error> {
    let mut hosts = Vec::new();
    if let Some(address) = &request.bootstrap {
        let role = match inputs.is_openshift {
            true => HostRole::Bootstrap,
            false => HostRole::ControlPlane,
        };
        hosts.push(Host::given(address, role, inputs)?);
    }
    // Scripts for openshift-install pass several addresses in one argument.
    for address in request
        .masters
        .iter()
        .flat_map(|list| list.split_whitespace())
    {
        hosts.push(Host::given(address, HostRole::ControlPlane, inputs)?);
    }
    let given = BTreeSet::from_iter(hosts.iter().map(|host| host.role));
    for host in &inputs.hosts {
        if given.contains(&host.role) || !inputs.is_openshift && !given.is_empty() {
            continue;
        } else if host.is_windows {
            tracing::warn!(
                r"{} runs Windows, and is left out; read C:\k\installer-node.log there",
                host.name
            );
        } else {
            hosts.push(Host::listed(host));
        }
    }
    hosts.sort_by_key(|host| host.role);
    let mut seen = BTreeSet::new();
    hosts.retain(|host| seen.insert(host.name.clone()));

    let fix = match inputs.is_openshift {
        true => {
            "pass the bootstrap host with --bootstrap ADDRESS, and each control-plane machine \
             with --master ADDRESS"
        }
        false => "pass each machine with --master ADDRESS",
    };
    match hosts.first() {
        None => Err(Error::new(Kind::Usage, "no host addresses are known", fix)),
        Some(first) => {
            if inputs.is_openshift && first.role != HostRole::Bootstrap {
                tracing::warn!(
                    "the bootstrap host's address is not known; pass it with --bootstrap ADDRESS"
                );
            }
            Ok(hosts)
        }
    }
}

#[derive(Deserialize)]
struct Nodes {
    items: Vec<Node>,
}

/// Returns the control-plane nodes in the `files` of the host `bootstrap`, other than itself.
pub(super) fn joined_masters(files: &Files, bootstrap: &Host) -> Vec<Host> {
    let nodes = files.get("resources/nodes.json");
    let nodes = nodes.and_then(|text| serde_json::from_str::<Nodes>(text).ok());
    let mut addresses = BTreeSet::new();
    for node in nodes.map_or(Vec::new(), |nodes| nodes.items) {
        if node
            .metadata
            .labels
            .unwrap_or_default()
            .contains_key(MASTER_LABEL)
        {
            let all = node.status.and_then(|status| status.addresses);
            let internal = all
                .into_iter()
                .flatten()
                .find(|entry| entry.type_ == "InternalIP");
            addresses.extend(internal.and_then(|entry| entry.address.parse::<IpAddr>().ok()));
        }
    }
    addresses.retain(|address| Some(*address) != bootstrap.address);
    let master = |address: IpAddr| Host {
        name: address.to_string(),
        role: HostRole::ControlPlane,
        address: Some(address),
        login: None,
        is_behind_bootstrap: true,
    };
    addresses
        .into_iter()
        .take(MAX_JOINED_MASTERS)
        .map(master)
        .collect()
}
