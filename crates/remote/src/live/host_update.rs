//! Updates one running machine: checks, drain, new files, waits, and the record on its Node.

use super::{
    drain::drain,
    etcd::{self, Spare},
    kubeadm_configs::{self, Component},
    node_update::{self, Identity},
    nodes::{self, LiveNode, UpdateMark, Updated, config_hash},
    plan::HostUpdate,
    version::Version,
    waiting::Waiter,
};
use crate::{
    cluster::{Error, Kind},
    ssh::Ssh,
};
use cluster_assets::desired::{DesiredCluster, MachineUpdate};
use k8s_openapi::{
    api::{
        coordination::v1::Lease,
        core::v1::{Node, Pod},
    },
    apimachinery::pkg::apis::meta::v1::MicroTime,
};
use kube::api::{Patch, PatchParams};
use serde_json::Value;
use std::{net::IpAddr, net::SocketAddr, path::Path};

/// The namespace of the Leases with which kubelets show that they are alive.
const HEARTBEAT_NAMESPACE: &str = "kube-node-lease";

/// The annotation in which kubeadm notes an API server's address and port on its pod.
const ENDPOINT_ANNOTATION: &str = "kubeadm.kubernetes.io/kube-apiserver.advertise-address.endpoint";

/// The update of one machine, with everything that its steps share.
pub(crate) struct HostUpdater<'a> {
    desired: &'a DesiredCluster,
    host: &'a HostUpdate<'a>,
    name: &'a str,
    waiter: &'a Waiter<'a>,
    ssh: Ssh,
    files: MachineUpdate,
    mark: UpdateMark,
}

impl<'a> HostUpdater<'a> {
    /// Prepares the update, and makes sure that `ssh` reaches the right machine. Changes nothing.
    pub(crate) fn connect(
        desired: &'a DesiredCluster,
        host: &'a HostUpdate<'a>,
        waiter: &'a Waiter<'a>,
    ) -> Result<Self, Error> {
        let (machine, name) = (host.machine, host.node.name.as_str());
        // The plan may be an hour old by now, and the user may have cordoned the Node since.
        let node = LiveNode::from(waiter.retry("the API", || get_node(waiter, name))?);
        let address = machine.address.or(node.address).ok_or_else(|| {
            let fix = "set `addresses` for the host, or check its kubelet log";
            Error::new(Kind::Failed, format!("{name} reports no address"), fix)
        })?;
        let advertised = match machine.address {
            None if node.is_control_plane => advertised_address(waiter, name)?,
            _ => address,
        };
        let files = machine
            .update(name, advertised)
            .map_err(|error| Error::new(Kind::Failed, error, ""))?;
        let ssh = Ssh::new(name, Some(address), machine.login.as_ref())?;
        let identity = Identity {
            ca: &desired.ca,
            machine_id: &node.machine_id,
            node_name: name,
        };
        node_update::check(&ssh, &identity)?;
        let was_cordoned_by_apply = node.update.is_some_and(|mark| mark.uncordon);
        Ok(Self {
            desired,
            host,
            name,
            waiter,
            ssh,
            files,
            mark: UpdateMark {
                actions: host.actions,
                uncordon: was_cordoned_by_apply || host.drains && !node.is_cordoned,
            },
        })
    }

    /// Updates the machine. If it does not come back, it gets its earlier files again.
    pub(crate) fn run(&self, kubeconfig: &Path) -> Result<(), Error> {
        let Waiter { timeout, show, .. } = *self.waiter;
        self.protect_etcd()?;
        self.patch_node(|_| nodes::start_patch(self.mark))?;
        if self.host.drains {
            tracing::info!("{}: draining", self.name);
            drain(kubeconfig, self.name, timeout, show).map_err(|error| self.give_up(error))?;
        }
        tracing::info!("{}: updating", self.name);
        let updated =
            node_update::update(&self.ssh, &self.files, &self.mark.actions, timeout, show);
        match updated {
            Err(failure) if failure.is_restored => return Err(self.give_up(failure.error)),
            Err(failure) => return Err(failure.error),
            Ok(()) => {}
        }
        match self.wait_until_healthy() {
            Err(error) if error.kind == Kind::Failed => return Err(self.roll_back(error)),
            other => other?,
        }
        node_update::commit(&self.ssh)?;
        let updated = self.waiter.retry("the API", || self.store_configs())?;
        self.patch_node(|node| nodes::completion_patch(node, self.mark, &updated))?;
        if self.host.node.record.is_none() {
            self.warn_of_missing_taints()?;
        }
        tracing::info!("{}: up to date", self.name);
        Ok(())
    }

    /// Warns of each taint of the config that the Node lacks, since its first update adds none.
    fn warn_of_missing_taints(&self) -> Result<(), Error> {
        let name = self.name;
        let node = self
            .waiter
            .retry("the API", || get_node(self.waiter, name))?;
        for key in nodes::missing_taints(&node, &self.host.machine.record) {
            tracing::warn!(
                "{name} is missing the taint {key} from the config; if the node should have it, \
                 add it with `kubectl taint`"
            );
        }
        Ok(())
    }

    /// Fails if this is a control-plane node that etcd cannot spare. Takes a snapshot if it is the
    /// only member, or if an upgrade starts here.
    fn protect_etcd(&self) -> Result<(), Error> {
        if !self.host.node.is_control_plane {
            return Ok(());
        }
        let members = etcd::members(&self.ssh)?;
        if members.is_empty() {
            return Ok(());
        }
        let needs_snapshot = match etcd::can_spare(&members, self.name) {
            Spare::No(why) => {
                let problem = format!("etcd would lose its quorum without {}: {why}", self.name);
                let fix = "bring the other control-plane nodes back, or replace them";
                return Err(Error::new(Kind::Failed, problem, fix));
            }
            // An interrupted update has taken its snapshot, and may have left etcd unable to give one.
            _ if self.host.node.update.is_some() => false,
            Spare::OnlyMember => true,
            Spare::Yes => self.mark.actions.upgrade == Some(node_update::Upgrade::Cluster),
        };
        if needs_snapshot {
            let path = etcd::snapshot_on_node(&self.ssh, self.waiter.show)?;
            tracing::info!("{}: saved a snapshot of etcd in {path}", self.name);
        }
        Ok(())
    }

    /// Waits until the Node is Ready with the right version, and its static pods and its etcd member
    /// are healthy.
    fn wait_until_healthy(&self) -> Result<(), Error> {
        let name = self.name;
        let not_yet = |problem: &str| {
            let fix = format!("see `kubectl describe node {name}`, and its kubelet's log");
            Err(Error::new(Kind::Failed, problem, fix))
        };
        // A Node stays Ready for most of a minute after its kubelet has lost the API.
        let last_heartbeat = self.waiter.retry("the API", || self.heartbeat())?;
        let wanted = Version::parse(&self.desired.version);
        self.waiter.retry(&format!("{name} to be Ready"), || {
            let node = LiveNode::from(get_node(self.waiter, name)?);
            if self.heartbeat()? == last_heartbeat {
                not_yet("its kubelet has not reported since the update")
            } else if self.mark.actions.upgrade.is_some() && node.kubelet_version != wanted {
                not_yet("its kubelet reports the old version")
            } else if !node.is_ready {
                not_yet("it is not Ready")
            } else {
                Ok(())
            }
        })?;
        if !self.host.node.is_control_plane {
            return Ok(());
        }
        let goal = format!("the static pods of {name}");
        self.waiter.retry(&goal, || self.require_ready_pods())?;
        self.waiter.retry(&format!("etcd on {name}"), || {
            let unhealthy = etcd::unhealthy(&etcd::members(&self.ssh)?);
            if unhealthy.iter().any(|member| member == name) {
                let fix = "see the etcd pod's log, in /var/log/pods on the node";
                return Err(Error::new(
                    Kind::Failed,
                    "the etcd member is not healthy",
                    fix,
                ));
            }
            Ok(())
        })
    }

    /// Fails if one of kubeadm's static pods on the node is not Ready. A component may work and yet
    /// fail the kubelet's probes, and the kubelet would then kill it every few minutes.
    fn require_ready_pods(&self) -> Result<(), Error> {
        let api = self.waiter.api;
        let pods = api.list::<Pod>(Some("kube-system"), "tier=control-plane");
        let pods = pods.map_err(|error| api.error("list the control plane's pods", error))?;
        for component in [
            "kube-apiserver",
            "kube-controller-manager",
            "kube-scheduler",
        ] {
            let name = format!("{component}-{}", self.name);
            let pod = pods
                .iter()
                .find(|pod| pod.metadata.name.as_ref() == Some(&name));
            let conditions = pod.and_then(|pod| pod.status.as_ref()?.conditions.as_ref());
            let mut conditions = conditions.into_iter().flatten();
            if !conditions.any(|entry| entry.type_ == "Ready" && entry.status == "True") {
                let fix = format!(
                    "see `kubectl events --namespace kube-system --for pod/{name}`; the kubelet's probes have no credentials, so the health endpoints must allow anonymous requests"
                );
                return Err(Error::new(
                    Kind::Failed,
                    format!("{name} is not Ready"),
                    fix,
                ));
            }
        }
        Ok(())
    }

    /// Returns when the node's kubelet last renewed its Lease.
    fn heartbeat(&self) -> Result<Option<MicroTime>, Error> {
        let api = self.waiter.api;
        let lease = api.find::<Lease>(Some(HEARTBEAT_NAMESPACE), self.name);
        let lease = lease.map_err(|error| api.error("read the kubelet's Lease", error))?;
        Ok(lease.and_then(|lease| lease.spec?.renew_time))
    }

    /// Writes the ConfigMaps whose settings this machine has now shown to work, and returns what
    /// its Node must record. They are read again, since `kubeadm upgrade` rewrites them.
    fn store_configs(&self) -> Result<Updated<'a>, Error> {
        let api = self.waiter.api;
        let stored = kubeadm_configs::read(api)?;
        for change in kubeadm_configs::compare(self.desired, &stored)?.changes {
            let is_tried = match change.component {
                Component::Cluster => self.mark.actions.control_plane,
                Component::Kubelet => self.mark.actions.kubelet,
                Component::Proxy => false,
            };
            if is_tried {
                kubeadm_configs::write(api, &change)?;
                tracing::info!("Updated the ConfigMap {}", change.component.config_map());
            }
        }
        let stored = kubeadm_configs::read(api)?;
        Ok(Updated {
            record: &self.host.machine.record,
            cluster_config: config_hash(&stored.cluster),
            kubelet_config: config_hash(&stored.kubelet),
        })
    }

    /// Gives the machine its earlier files again, and returns `cause` with the result added.
    fn roll_back(&self, cause: Error) -> Error {
        let name = self.name;
        tracing::info!("{name}: rolling back to its previous files");
        match node_update::roll_back(&self.ssh, self.waiter.timeout, self.waiter.show) {
            Ok(()) if self.mark.actions.upgrade.is_some() => Error {
                problem: format!("{cause}. {name} was rolled back to its previous kubelet"),
                ..cause
            },
            Ok(()) => self.give_up(Error {
                problem: format!("{cause}. {name} was rolled back to its previous files"),
                ..cause
            }),
            Err(error) => Error {
                problem: format!("{cause}. The rollback also failed: {error}"),
                ..cause
            },
        }
    }

    /// Takes the mark off the Node and uncordons it, since the machine is as it was, and returns
    /// `cause`. The mark of an earlier, interrupted update stays: that one is still unfinished.
    fn give_up(&self, cause: Error) -> Error {
        let api = self.waiter.api;
        let kind = if api.is_interrupted() {
            Kind::Interrupted
        } else {
            cause.kind
        };
        api.clear_interrupt();
        if self.host.node.update.is_none()
            && let Err(error) = self.patch_node(|_| nodes::end_patch(self.mark))
        {
            tracing::warn!("{} may still be cordoned: {error}", self.name);
        }
        Error { kind, ..cause }
    }

    /// Changes the Node by the merge patch that `patch_for` makes from its present state.
    fn patch_node(&self, patch_for: impl Fn(&Node) -> Value) -> Result<(), Error> {
        let (api, name) = (self.waiter.api, self.name);
        self.waiter.retry("the API", || {
            let patch = Patch::Merge(patch_for(&get_node(self.waiter, name)?));
            let patched = api.call(|client| async move {
                let nodes = kube::Api::<Node>::all(client);
                nodes.patch(name, &PatchParams::default(), &patch).await
            });
            patched.map_err(|error| api.error(&format!("change the Node {name}"), error))?;
            Ok(())
        })
    }
}

fn get_node(Waiter { api, .. }: &Waiter, name: &str) -> Result<Node, Error> {
    api.get(None, name)
        .map_err(|error| api.error(&format!("read the Node {name}"), error))
}

/// Returns the address that kubeadm chose for the API server and etcd of the node `name`. On a
/// machine with several interfaces, that need not be the address of its Node.
fn advertised_address(Waiter { api, .. }: &Waiter, name: &str) -> Result<IpAddr, Error> {
    let pod = format!("kube-apiserver-{name}");
    let found = api.get::<Pod>(Some("kube-system"), &pod);
    let found = found.map_err(|error| api.error(&format!("read the pod {pod}"), error))?;
    let annotations = found.metadata.annotations.unwrap_or_default();
    let endpoint = annotations.get(ENDPOINT_ANNOTATION);
    let endpoint = endpoint.and_then(|text| text.parse::<SocketAddr>().ok());
    endpoint.map(|endpoint| endpoint.ip()).ok_or_else(|| {
        let problem =
            format!("the pod {pod} is missing kubeadm's annotation {ENDPOINT_ANNOTATION}");
        Error::new(Kind::Failed, problem, "replace this host")
    })
}
