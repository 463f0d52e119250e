//! The plan: how a cluster differs from its directory, and what `apply` will do about it.
//!
//! It is a pure function of the directory and of what the cluster reports. `status --live` and
//! `apply --dry-run` print it, and `apply` carries it out.

mod host;
mod pairing;
mod refusals;
#[cfg(test)]
mod tests;

use super::{
    kubeadm_configs::{Component, ConfigChange},
    node_update::{Actions, Upgrade},
    nodes::LiveNode,
    objects::{ObjectChange, ObjectState},
    observed::Observed,
    version::Version,
};
use cluster_assets::desired::{DesiredCluster, Machine};
use host::Differences;
use pairing::{Pair, pair_up};

/// How a cluster differs from its directory, and what `apply` will do about it.
pub struct Plan<'a> {
    /// Every listed host and every Node, in the order in which `apply` takes them.
    pub hosts: Vec<HostPlan<'a>>,
    /// The objects of `manifests/` that differ, and those that have left the directory.
    pub objects: Vec<ObjectChange>,
    /// The ConfigMaps of kubeadm that differ, each with the time at which it is written.
    pub configs: Vec<(ConfigChange, Timing)>,
    /// The new image of kube-proxy, after an upgrade that was made by replacing the machines.
    pub proxy_image: Option<String>,
    /// A sentence for each change that the cluster cannot take. With any, `apply` does nothing.
    pub refusals: Vec<String>,
    /// Whether `--host` limits the plan to some hosts.
    has_named_hosts: bool,
}

/// One host or Node in a [`Plan`].
pub struct HostPlan<'a> {
    /// The name of its Node.
    pub name: String,
    /// The pool that it belongs to, or is taken to belong to if its Node has no record.
    pub pool: Option<&'a str>,
    /// How it compares with the directory.
    pub state: HostState,
    /// A phrase for each way in which it differs from the directory.
    pub reasons: Vec<String>,
    /// What `apply` does with it.
    pub step: HostStep<'a>,
    is_control_plane: bool,
}

/// How a host or a Node compares with the directory.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum HostState {
    /// It has what the directory would give it.
    Current,
    /// It differs from what the directory would give it.
    Stale,
    /// The directory lists it, and the cluster has no Node of its name.
    Absent,
    /// It is a Node that is no listed host, and records no pool of the directory.
    Unlisted,
    /// It is a listed host whose Node does not record what it was made from.
    Unknown,
}

impl HostState {
    /// Returns the word for this state in `status --live`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Current => "current",
            Self::Stale => "stale",
            Self::Absent => "absent",
            Self::Unlisted => "unlisted",
            Self::Unknown => "unknown",
        }
    }
}

/// What `apply` does with a host.
pub enum HostStep<'a> {
    /// Nothing: it is current or absent, or nothing says where it comes from.
    Nothing,
    /// Nothing: its host or its pool has left the directory, and the user may remove its Node.
    Remove,
    /// It is updated in place.
    Update(Box<HostUpdate<'a>>),
    /// Nothing: the user must replace the machine.
    Replace,
    /// Nothing for now, although it could be updated in place.
    Skip(Skip),
}

/// Why `apply` leaves out a host that could be updated in place.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Skip {
    /// `--host` names other hosts.
    NotNamed,
    /// Its Node has no record, so a change that needs a new machine would go unnoticed.
    NoRecord,
    /// Its Node is not Ready.
    NotReady,
    /// etcd would lose its quorum without it.
    Quorum,
    /// Its kubelet would be newer than an API server.
    ControlPlaneIsOlder,
}

/// The update of one machine in place.
pub struct HostUpdate<'a> {
    pub(crate) machine: &'a Machine,
    pub(crate) node: LiveNode,
    /// What the machine does besides taking its new files.
    pub actions: Actions,
    /// Whether its pods are evicted first.
    pub drains: bool,
}

/// When `apply` writes one of kubeadm's ConfigMaps.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Timing {
    /// Before any host. That is so for kube-proxy's, which its own pods try, and if no running host
    /// can try the new settings.
    First,
    /// Once a host has come back with the new settings. So settings that stop a node never reach
    /// the machines that join later.
    AfterHost,
    /// Not in this run, since every host that could try the new settings is left out, or since a
    /// Node is down and kube-proxy cannot be restarted.
    Later,
}

impl<'a> Plan<'a> {
    /// Makes the plan. `named` holds the names of `--host`, and is empty for all hosts.
    pub(crate) fn new(
        desired: &'a DesiredCluster,
        mut cluster: Observed,
        named: &[String],
    ) -> Self {
        let mut refusals = refusals::of_cluster(&cluster);
        let mut hosts = Vec::new();
        for pair in pair_up(desired, &cluster.nodes) {
            if let Pair::Running(node, machine) = pair {
                let is_certain = |machine: &&Machine| {
                    machine.record.is_host || node.record.is_some() || named.contains(&node.name)
                };
                refusals.extend(refusals::of_node(
                    node,
                    machine.filter(is_certain),
                    &cluster,
                ));
            }
            hosts.push(HostPlan::new(pair, &cluster, named));
        }
        refusals.extend(named.iter().filter_map(|name| unusable_name(name, &hosts)));
        // A host whose update was interrupted may be unhealthy, so it is mended before its peers.
        hosts.sort_by_key(|host| (!host.is_control_plane, !host.was_interrupted()));
        let external = &desired.cluster_config["etcd"]["external"];
        if external.is_null() {
            keep_quorum(&mut hosts, &cluster.nodes);
        }
        keep_version_order(&mut hosts, &cluster);
        add_cluster_actions(&mut hosts, &cluster);
        let proxy_image = proxy_image(&cluster);
        let mut configs = Vec::new();
        for change in std::mem::take(&mut cluster.configs.changes) {
            let timing = timing(change.component, &hosts, &cluster);
            configs.push((change, timing));
        }
        Self {
            configs,
            objects: cluster.objects,
            hosts,
            proxy_image,
            refusals,
            has_named_hosts: !named.is_empty(),
        }
    }

    /// Returns the hosts that `apply` updates, in order.
    pub(crate) fn updates(&self) -> impl Iterator<Item = &HostUpdate<'a>> {
        self.hosts.iter().filter_map(HostPlan::update)
    }

    /// Returns whether `apply` would change anything.
    pub fn has_work(&self) -> bool {
        let is_applied = |change: &ObjectChange| !matches!(change.state, ObjectState::Removed);
        self.objects.iter().any(is_applied)
            || self
                .configs
                .iter()
                .any(|(_, timing)| *timing != Timing::Later)
            || self.proxy_image.is_some()
            || self.updates().next().is_some()
    }

    /// Returns whether no host, object or ConfigMap is known to be behind the directory.
    pub fn is_up_to_date(&self) -> bool {
        !self.has_work()
            && self.configs.is_empty()
            && self.refusals.is_empty()
            && self.hosts.iter().all(|host| host.reasons.is_empty())
    }

    /// Returns the names of the hosts and ConfigMaps that are behind, and that `apply` cannot
    /// update. What `--host` has left out does not count.
    pub fn left_behind(&self) -> Vec<&str> {
        let is_left = |host: &&HostPlan| match host.step {
            HostStep::Nothing | HostStep::Remove | HostStep::Update(_) => false,
            HostStep::Skip(Skip::NotNamed) => false,
            HostStep::Skip(Skip::NoRecord) | HostStep::Replace => !host.reasons.is_empty(),
            HostStep::Skip(_) => true,
        };
        let hosts = self.hosts.iter().filter(is_left);
        let mut left = Vec::from_iter(hosts.map(|host| host.name.as_str()));
        for (change, timing) in &self.configs {
            if *timing == Timing::Later && !self.has_named_hosts {
                left.push(change.component.config_map());
            }
        }
        left
    }
}

/// Returns a sentence if `--host NAME` names nothing that `apply` could ever update.
fn unusable_name(name: &str, hosts: &[HostPlan]) -> Option<String> {
    let Some(host) = hosts.iter().find(|host| host.name == name) else {
        return Some(format!(
            "--host {name} matches no host in the config and no Node"
        ));
    };
    let why = match (host.state, &host.step) {
        (HostState::Absent, _) => "the cluster has no such Node",
        (HostState::Unlisted, HostStep::Nothing | HostStep::Remove) => {
            "the config has no host or pool for that Node; add the Node to a pool's `hosts`"
        }
        (_, HostStep::Replace) if host.reasons.is_empty() => {
            "Windows hosts and hosts with edited user-data cannot be updated in place"
        }
        _ => return None,
    };
    Some(format!("--host {name}: {why}"))
}

impl<'a> HostPlan<'a> {
    fn new(pair: Pair<'a, '_>, cluster: &Observed, named: &[String]) -> Self {
        let machine = match pair {
            Pair::Absent(_, host) => Some(host),
            Pair::Running(_, machine) => machine,
        };
        let untouched = |name: &str, state, is_control_plane| Self {
            name: name.into(),
            pool: machine.map(|machine| machine.record.pool.as_str()),
            state,
            reasons: Vec::new(),
            step: HostStep::Nothing,
            is_control_plane,
        };
        let (node, machine) = match pair {
            Pair::Absent(name, host) => {
                return untouched(name, HostState::Absent, host.is_control_plane);
            }
            Pair::Running(node, None) => {
                let mut host = untouched(&node.name, HostState::Unlisted, node.is_control_plane);
                if node.record.is_some() {
                    host.step = HostStep::Remove;
                }
                return host;
            }
            Pair::Running(node, Some(machine)) => (node, machine),
        };
        let differences = Differences::of(machine, node, cluster);
        let state = match (differences.reasons.is_empty(), &node.record) {
            (true, Some(_)) => {
                return untouched(&node.name, HostState::Current, node.is_control_plane);
            }
            (_, None) if !machine.record.is_host => HostState::Unlisted,
            (true, None) => HostState::Unknown,
            (false, _) => HostState::Stale,
        };
        let is_named = named.contains(&node.name);
        let is_insisted_on = is_named || node.update.is_some();
        let step = if !named.is_empty() && !is_named {
            HostStep::Skip(Skip::NotNamed)
        } else if differences.needs_replacing {
            HostStep::Replace
        } else if node.record.is_none() && !is_insisted_on {
            HostStep::Skip(Skip::NoRecord)
        } else if !node.is_ready && !is_insisted_on {
            HostStep::Skip(Skip::NotReady)
        } else {
            HostStep::Update(Box::new(HostUpdate {
                machine,
                node: node.clone(),
                actions: differences.actions,
                // Evicted pods need another node to go to, and a kubelet that can stop them.
                drains: differences.needs_drain && cluster.nodes.len() > 1 && node.is_ready,
            }))
        };
        Self {
            reasons: differences.reasons,
            step,
            ..untouched(&node.name, state, node.is_control_plane)
        }
    }

    fn update(&self) -> Option<&HostUpdate<'a>> {
        match &self.step {
            HostStep::Update(update) => Some(update),
            _ => None,
        }
    }

    fn was_interrupted(&self) -> bool {
        self.update()
            .is_some_and(|update| update.node.update.is_some())
    }
}

/// Leaves out each control-plane host without which too few others are Ready for etcd's quorum. A
/// cluster of one has no such choice. `apply` asks etcd itself again before each host.
fn keep_quorum(hosts: &mut [HostPlan], nodes: &[LiveNode]) {
    let members = || nodes.iter().filter(|node| node.is_control_plane);
    let count = members().count();
    let mut ready: Vec<&str> = members()
        .filter(|node| node.is_ready)
        .map(|node| node.name.as_str())
        .collect();
    for host in hosts.iter_mut().filter(|host| host.is_control_plane) {
        let Some(node) = members().find(|node| node.name == host.name) else {
            continue;
        };
        if host.update().is_none() {
            continue;
        }
        let others = ready.iter().filter(|name| **name != node.name).count();
        if count > 1 && others <= count / 2 {
            host.step = HostStep::Skip(Skip::Quorum);
        } else if !node.is_ready {
            // `apply` goes on only if this host comes back.
            ready.push(&node.name);
        }
    }
}

/// Leaves out the workers' upgrades if a control-plane node will stay on an older minor version.
fn keep_version_order(hosts: &mut [HostPlan], cluster: &Observed) {
    let is_updated = |node: &LiveNode| {
        let mut updates = hosts.iter().filter_map(HostPlan::update);
        updates.any(|update| update.node.name == node.name)
    };
    if old_control_plane(cluster).all(is_updated) {
        return;
    }
    for host in hosts.iter_mut().filter(|host| !host.is_control_plane) {
        if host
            .update()
            .is_some_and(|update| update.actions.upgrade.is_some())
        {
            host.step = HostStep::Skip(Skip::ControlPlaneIsOlder);
        }
    }
}

/// Returns the control-plane nodes that have an older minor version than the directory.
fn old_control_plane(cluster: &Observed) -> impl Iterator<Item = &LiveNode> {
    let wanted = cluster.desired_version.minor;
    let is_old = move |node: &&LiveNode| node.kubelet_version.is_some_and(|has| has.minor < wanted);
    let nodes = cluster.nodes.iter();
    nodes.filter(|node| node.is_control_plane).filter(is_old)
}

/// Gives the first control-plane host that is updated the work that kubeadm does once for the
/// cluster: starting an upgrade, or changing the add-ons. An upgrade does the add-ons too.
fn add_cluster_actions(hosts: &mut [HostPlan], cluster: &Observed) {
    let first = hosts.iter_mut().find_map(|host| match &mut host.step {
        HostStep::Update(update) if update.actions.control_plane => Some(&mut update.actions),
        _ => None,
    });
    let Some(actions) = first else { return };
    if cluster.version == cluster.desired_version {
        actions.addons |= cluster
            .configs
            .changes
            .iter()
            .any(ConfigChange::changes_addons);
    } else {
        actions.upgrade = Some(Upgrade::Cluster);
    }
}

/// Returns when the ConfigMap of `component` is written.
fn timing(component: Component, hosts: &[HostPlan], cluster: &Observed) -> Timing {
    let readers = || {
        let is_reader =
            move |host: &&HostPlan| host.is_control_plane || component == Component::Kubelet;
        hosts.iter().filter(is_reader)
    };
    // A machine that replaces another must find the new version when it joins. Any other setting
    // can wait until that machine has tried it.
    let has_new_version =
        component == Component::Cluster && cluster.version != cluster.desired_version;
    let could_try_later = |host: &HostPlan| match host.step {
        HostStep::Skip(_) => true,
        HostStep::Replace => !has_new_version,
        HostStep::Nothing => host.state == HostState::Unlisted && host.is_control_plane,
        HostStep::Remove | HostStep::Update(_) => false,
    };
    match component {
        Component::Proxy if can_restart_proxy(cluster) => Timing::First,
        Component::Proxy => Timing::Later,
        _ if readers().any(|host| host.update().is_some()) => Timing::AfterHost,
        _ if readers().any(could_try_later) => Timing::Later,
        _ => Timing::First,
    }
}

/// Returns whether every Node is Ready. kube-proxy's DaemonSet replaces no pod while one is down.
fn can_restart_proxy(cluster: &Observed) -> bool {
    cluster.nodes.iter().all(|node| node.is_ready)
}

/// Returns kube-proxy's image with the cluster's version, if its tag names an older version and the
/// whole control plane has been upgraded. `kubeadm upgrade` would have changed it.
fn proxy_image(cluster: &Observed) -> Option<String> {
    let (repository, tag) = cluster.proxy_image.as_ref()?.rsplit_once(':')?;
    let wanted = cluster.desired_version;
    let is_upgraded = |node: &LiveNode| {
        let recorded = node
            .record
            .as_ref()
            .map(|record| Version::parse(&record.version));
        node.update.is_none() && recorded == Some(Some(wanted))
    };
    let mut control_plane = cluster.nodes.iter().filter(|node| node.is_control_plane);
    let is_due =
        can_restart_proxy(cluster) && cluster.version == wanted && Version::parse(tag)? < wanted;
    (is_due && control_plane.all(is_upgraded)).then(|| format!("{repository}:v{wanted}"))
}
