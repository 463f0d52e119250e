//! Compares one machine with the directory: why it is stale, and what would bring it up to date.

use crate::live::{
    kubeadm_configs::Component,
    node_update::{Actions, Upgrade},
    nodes::LiveNode,
    observed::Observed,
};
use cluster_assets::desired::{Machine, NodeRecord, Part};
use install_config::Os;
use std::collections::BTreeSet;

const CLUSTER_CONFIG_CHANGED: &str = "the ClusterConfiguration changed";
const KUBELET_CONFIG_CHANGED: &str = "the KubeletConfiguration changed";

/// How a running machine differs from what the directory would make.
#[derive(Default)]
pub(super) struct Differences {
    /// A phrase for each difference.
    pub(super) reasons: Vec<String>,
    /// What the machine must do besides taking its new files.
    pub(super) actions: Actions,
    /// Whether a change may disturb the node's pods.
    pub(super) needs_drain: bool,
    /// Whether a change cannot be made in place.
    pub(super) needs_replacing: bool,
}

impl Differences {
    /// Compares `node` with `machine`, which is what the directory has for it.
    pub(super) fn of(machine: &Machine, node: &LiveNode, cluster: &Observed) -> Self {
        let mut differences = Self::default();
        differences.compare_role(machine, node);
        differences.compare_version(machine, node, cluster);
        match &node.record {
            Some(record) => {
                differences.compare_parts(record, &machine.record);
                differences.compare_configs(node, cluster);
                differences.compare_labels_and_taints(node, record, &machine.record);
            }
            None => differences.assume_all_changed(machine, node, cluster),
        }
        if let Some(mark) = node.update {
            differences.resume(mark.actions);
        }
        if let Some(file) = &machine.edited_file
            && !differences.reasons.is_empty()
        {
            differences.replace(format!(
                "{file} has edits that take effect only at first boot; move them into the config"
            ));
        }
        differences
    }

    fn replace(&mut self, reason: String) {
        self.reasons.push(reason);
        self.needs_replacing = true;
    }

    fn compare_role(&mut self, machine: &Machine, node: &LiveNode) {
        match (node.is_control_plane, machine.is_control_plane) {
            (true, false) => self
                .replace("it is a control-plane node, but the config lists it as a worker".into()),
            // kubeadm sets the label last, so a Node without a record may still be joining.
            (false, true) if node.record.is_some() => {
                self.replace("it is a worker, but the config lists it in the control plane".into());
            }
            _ => {}
        }
    }

    fn compare_version(&mut self, machine: &Machine, node: &LiveNode, cluster: &Observed) {
        let wanted = cluster.desired_version;
        let Some(running) = node.kubelet_version else {
            return;
        };
        let is_recorded = |record: &NodeRecord| record.version == machine.record.version;
        let has_record_of_version = node.record.as_ref().is_none_or(is_recorded);
        let runs_version = if running == wanted || !image_decides_patch(machine) {
            running == wanted
        } else {
            // The control plane's pods have the directory's patch, whichever the kubelet has.
            running.minor == wanted.minor && (has_record_of_version || !node.is_control_plane)
        };
        if runs_version && (!node.is_control_plane || cluster.version == wanted) {
            if !has_record_of_version {
                self.reasons
                    .push("its files were generated for another Kubernetes version".into());
            }
            return;
        }
        let from = running.min(cluster.version);
        if can_upgrade_in_place(machine) {
            self.reasons.push(format!("Kubernetes {from} to {wanted}"));
            self.add_upgrade(node.is_control_plane);
        } else {
            self.replace(format!(
                "Kubernetes {from} to {wanted}, but in-place upgrades are supported only on \
                 Debian without `preinstalled`"
            ));
        }
    }

    fn add_upgrade(&mut self, is_control_plane: bool) {
        self.actions.upgrade = Some(Upgrade::Node);
        self.actions.kubelet = true;
        self.actions.control_plane |= is_control_plane;
        self.needs_drain = true;
    }

    fn compare_parts(&mut self, before: &NodeRecord, after: &NodeRecord) {
        let parts: BTreeSet<&Part> = before.parts.keys().chain(after.parts.keys()).collect();
        for part in parts {
            if before.parts.get(part) == after.parts.get(part) {
                continue;
            }
            self.reasons.push(format!("{} changed", part.description()));
            self.needs_replacing |= part.is_fixed();
            self.needs_drain |= matches!(part, Part::Runtime | Part::Kubelet);
            self.actions.runtime |= *part == Part::Runtime;
            self.actions.kubelet |= *part == Part::Kubelet;
            self.actions.control_plane |= *part == Part::ControlPlane;
        }
        if (&before.pool, before.is_host) != (&after.pool, after.is_host) {
            self.reasons
                .push("it moved to another pool, or into or out of `hosts`".into());
        }
    }

    /// Compares kubeadm's ConfigMaps with the directory, and with what the node last read of them.
    fn compare_configs(&mut self, node: &LiveNode, cluster: &Observed) {
        let is_behind = |component, followed: &Option<String>, stored: &String| {
            cluster.differs(component) || followed.as_ref() != Some(stored)
        };
        // An upgrade rewrites both ConfigMaps, so naming them too would only confuse.
        if self.actions.upgrade.is_some() {
            return;
        }
        if node.is_control_plane
            && is_behind(
                Component::Cluster,
                &node.cluster_config,
                &cluster.cluster_config,
            )
        {
            self.reasons.push(CLUSTER_CONFIG_CHANGED.into());
            self.actions.control_plane = true;
        }
        if is_behind(
            Component::Kubelet,
            &node.kubelet_config,
            &cluster.kubelet_config,
        ) {
            self.reasons.push(KUBELET_CONFIG_CHANGED.into());
            self.actions.kubelet = true;
            self.needs_drain = true;
        }
    }

    /// Compares the labels and taints. The kubelet gets them too, since it sets them on a Node that
    /// it creates again, and resets labels such as the zone whenever it starts.
    fn compare_labels_and_taints(
        &mut self,
        node: &LiveNode,
        before: &NodeRecord,
        after: &NodeRecord,
    ) {
        let is_on_node = |(key, value)| node.labels.get(key) == Some(value);
        if before.labels != after.labels || !after.labels.iter().all(is_on_node) {
            self.reasons.push("its labels differ".into());
            self.actions.kubelet = true;
        }
        if before.taints != after.taints {
            self.reasons.push("its taints changed".into());
            // Such a taint evicts pods without regard to their PodDisruptionBudgets.
            let mut added = after
                .taints
                .iter()
                .filter(|taint| !before.taints.contains(taint));
            self.needs_drain |= added.any(|taint| taint.effect == "NoExecute");
            self.actions.kubelet = true;
        }
    }

    /// Plans every action for a Node without a record, since nothing says what it lacks.
    fn assume_all_changed(&mut self, machine: &Machine, node: &LiveNode, cluster: &Observed) {
        if self.reasons.is_empty() {
            if node.is_control_plane && cluster.differs(Component::Cluster) {
                self.reasons.push(CLUSTER_CONFIG_CHANGED.into());
            }
            if cluster.differs(Component::Kubelet) {
                self.reasons.push(KUBELET_CONFIG_CHANGED.into());
            }
        }
        self.actions.runtime = true;
        self.actions.kubelet = true;
        self.actions.control_plane = node.is_control_plane;
        self.needs_drain = true;
        self.needs_replacing |= machine.os == Os::Windows || machine.edited_file.is_some();
    }

    /// Adds the actions of an interrupted update. They are needed even if the directory has been
    /// changed back since, because the machine may have the newer files.
    fn resume(&mut self, earlier: Actions) {
        self.reasons.push("an update was interrupted".into());
        self.actions.runtime |= earlier.runtime;
        self.actions.kubelet |= earlier.kubelet;
        self.actions.control_plane |= earlier.control_plane;
        self.actions.addons |= earlier.addons;
        if earlier.upgrade.is_some() {
            self.add_upgrade(earlier.control_plane);
        }
    }
}

/// Returns whether the machine gets the kubelet's patch version from its image or its OS, and not
/// from the directory.
pub(super) fn image_decides_patch(machine: &Machine) -> bool {
    machine.preinstalled || machine.os == Os::FedoraCoreos
}

/// Returns whether `apply` upgrades this machine. It does so only where the project has tested it.
fn can_upgrade_in_place(machine: &Machine) -> bool {
    machine.os == Os::Debian && !machine.preinstalled
}
