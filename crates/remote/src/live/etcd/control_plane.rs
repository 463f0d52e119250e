//! Finds the machines of a cluster's control plane, and how to reach each by SSH.

use super::with_node_script;
use crate::{
    cluster::{Api, Error, Kind, Kubeconfig},
    live::nodes::LiveNode,
    ssh::{Script, Ssh},
};
use cluster_assets::desired::{DesiredCluster, Machine};
use k8s_openapi::api::core::v1::Node;
use std::{net::IpAddr, time::Duration};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);

/// The control plane of the cluster that an install directory has made, for the commands that take
/// and restore a snapshot of its etcd.
pub struct ControlPlane<'a> {
    pub(super) desired: &'a DesiredCluster,
    pub(super) kubeconfig: &'a Kubeconfig,
    /// The longest time for one transfer or one wait.
    pub(super) timeout: Duration,
    /// Displays what is going on. An empty text clears the display.
    pub(super) show: &'a dyn Fn(&str),
}

/// A machine of the control plane.
pub(super) struct Host {
    pub(super) name: String,
    pub(super) address: Option<IpAddr>,
}

impl<'a> ControlPlane<'a> {
    /// Prepares to reach the control plane, without connecting. Fails if its etcd is external.
    pub fn new(
        desired: &'a DesiredCluster,
        kubeconfig: &'a Kubeconfig,
        timeout: Duration,
        show: &'a dyn Fn(&str),
    ) -> Result<Self, Error> {
        if desired.cluster_config["etcd"]["external"]["endpoints"][0].is_string() {
            return Err(Error::new(
                Kind::Refused,
                "kubeadm/init.yaml configures an external etcd, which this program does not \
                 manage",
                "use etcdctl and etcdutl on the etcd machines",
            ));
        }
        Ok(Self {
            desired,
            kubeconfig,
            timeout,
            show,
        })
    }

    /// Connects to the API, and makes sure that it is this directory's cluster.
    pub(super) fn connect(&self) -> Result<Api, Error> {
        let api = Api::new(self.kubeconfig, REQUEST_TIMEOUT)?;
        api.verify_cluster(&self.desired.ca)?;
        Ok(api)
    }

    /// Returns the control plane's hosts that the config lists, and then the control-plane Nodes
    /// among `nodes` that it does not list.
    pub(super) fn hosts(&self, nodes: &[LiveNode]) -> Vec<Host> {
        let mut hosts = Vec::new();
        for machine in &self.desired.hosts {
            if let (true, Some(name)) = (machine.is_control_plane, &machine.node_name) {
                let node = nodes.iter().find(|node| node.name == *name);
                hosts.push(Host {
                    name: name.clone(),
                    address: machine.address.or(node.and_then(|node| node.address)),
                });
            }
        }
        for node in nodes.iter().filter(|node| node.is_control_plane) {
            if hosts.iter().all(|host| host.name != node.name) {
                hosts.push(Host {
                    name: node.name.clone(),
                    address: node.address,
                });
            }
        }
        hosts
    }

    /// Returns what the directory has for the control-plane machine `name`: its own entry, or else
    /// its pool's.
    pub(super) fn machine(&self, name: &str) -> Option<&Machine> {
        let mut machines = self.desired.hosts.iter().chain(&self.desired.pools);
        machines.find(|machine| {
            machine.is_control_plane && machine.node_name.as_ref().is_none_or(|own| own == name)
        })
    }

    /// Chooses how to reach `host`, without connecting.
    pub(super) fn ssh(&self, host: &Host) -> Result<Ssh, Error> {
        let login = self
            .machine(&host.name)
            .and_then(|machine| machine.login.as_ref());
        Ssh::new(&host.name, host.address, login)
    }

    /// Returns the script at `path`, with the CA that it must find on the node, and with the
    /// script of the user-data at `helper`.
    pub(super) fn script(&self, path: &'static str, helper: &str) -> Script {
        with_node_script(Script::new(path), helper).file("ca.crt", self.desired.ca.as_str())
    }
}

/// Lists the cluster's Nodes.
pub(super) fn list_nodes(api: &Api) -> Result<Vec<LiveNode>, Error> {
    let mut nodes = Vec::new();
    api.for_each(None, "", |node: Node| nodes.push(LiveNode::from(node)))
        .map_err(|error| api.error("list the nodes", error))?;
    Ok(nodes)
}

/// Combines the failures of several hosts into one error, with the first one's advice.
pub(super) fn combined(kind: Kind, summary: &str, errors: &[Error]) -> Error {
    let mut problem = summary.to_owned();
    for error in errors {
        problem += &format!("\n{error}");
    }
    Error::new(kind, problem, errors.first().map_or("", |error| &error.fix))
}
