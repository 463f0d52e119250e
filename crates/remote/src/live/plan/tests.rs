//! A table of clusters and directories, each with the plan that they must give.

use super::*;
use crate::live::{kubeadm_configs::ConfigComparison, nodes::UpdateMark, objects::ObjectId};
use cluster_assets::desired::{NodeRecord, NodeTaint, Part};
use install_config::Os;
use serde_json::json;

/// A directory and its cluster, which agree until a case changes one: three control-plane hosts
/// `a`, `b` and `c`, and the worker `w`, on Debian with Kubernetes 1.33.4.
struct World {
    desired: DesiredCluster,
    cluster: Observed,
    named: Vec<String>,
}

fn version(text: &str) -> Version {
    Version::parse(text).unwrap()
}

fn machine(name: Option<&str>, is_control_plane: bool) -> Machine {
    Machine {
        node_name: name.map(String::from),
        is_control_plane,
        os: Os::Debian,
        preinstalled: false,
        address: None,
        login: None,
        edited_file: None,
        record: NodeRecord {
            pool: if is_control_plane { "master" } else { "worker" }.into(),
            is_host: name.is_some(),
            version: "1.33.4".into(),
            ..NodeRecord::default()
        },
        files: Default::default(),
    }
}

fn node(name: &str, machine: &Machine) -> LiveNode {
    LiveNode {
        name: name.into(),
        is_control_plane: machine.is_control_plane,
        is_ready: true,
        kubelet_version: Some(version("1.33.4")),
        record: Some(machine.record.clone()),
        cluster_config: Some("cluster".into()),
        kubelet_config: Some("kubelet".into()),
        ..LiveNode::default()
    }
}

impl World {
    fn new() -> Self {
        let names = ["a", "b", "c", "w"];
        let hosts = names.map(|name| machine(Some(name), name != "w"));
        let nodes = names
            .iter()
            .zip(&hosts)
            .map(|(name, host)| node(name, host));
        Self {
            cluster: Observed {
                nodes: nodes.collect(),
                objects: Vec::new(),
                configs: ConfigComparison {
                    changes: Vec::new(),
                    version: "1.33.4".into(),
                    refusals: Vec::new(),
                },
                cluster_config: "cluster".into(),
                kubelet_config: "kubelet".into(),
                proxy_image: Some("example.com:5000/kube-proxy:v1.33.4".into()),
                version: version("1.33.4"),
                desired_version: version("1.33.4"),
            },
            desired: DesiredCluster {
                version: "1.33.4".into(),
                hosts: hosts.into(),
                pools: vec![machine(None, true), machine(None, false)],
                ..DesiredCluster::default()
            },
            named: Vec::new(),
        }
    }

    fn host(&mut self, name: &str) -> &mut Machine {
        let mut hosts = self.desired.hosts.iter_mut();
        hosts
            .find(|host| host.node_name.as_deref() == Some(name))
            .unwrap()
    }

    fn node(&mut self, name: &str) -> &mut LiveNode {
        self.cluster
            .nodes
            .iter_mut()
            .find(|node| node.name == name)
            .unwrap()
    }

    /// Removes hosts from both the directory and the cluster.
    fn without(&mut self, names: &[&str]) -> &mut Self {
        let hosts = &mut self.desired.hosts;
        hosts.retain(|host| !names.contains(&host.node_name.as_deref().unwrap()));
        self.cluster
            .nodes
            .retain(|node| !names.contains(&node.name.as_str()));
        self
    }

    /// Makes a host a machine that has booted from its pool's file, and has no record.
    fn unlist(&mut self, name: &str) -> &mut Self {
        self.node(name).record = None;
        self.desired
            .hosts
            .retain(|host| host.node_name.as_deref() != Some(name));
        self
    }

    fn naming(&mut self, name: &str) -> &mut Self {
        self.named.push(name.into());
        self
    }

    fn change_part(&mut self, name: &str, part: Part) -> &mut Self {
        self.host(name).record.parts.insert(part, "new".into());
        self
    }

    fn change_config(&mut self, component: Component, field: &str) -> &mut Self {
        self.cluster.configs.changes.push(ConfigChange {
            component,
            fields: vec![field.into()],
            text: String::new(),
        });
        self
    }

    fn add_flag(&mut self) -> &mut Self {
        self.change_config(Component::Cluster, "apiServer.extraArgs[v]")
    }

    fn want_version(&mut self, text: &str) -> &mut Self {
        self.cluster.desired_version = version(text);
        for host in &mut self.desired.hosts {
            host.record.version = text.into();
        }
        self.change_config(Component::Cluster, "kubernetesVersion")
    }

    /// Gives these nodes and the cluster's ConfigMap the directory's version.
    fn upgraded(&mut self, names: &[&str]) -> &mut Self {
        let wanted = self.cluster.desired_version;
        self.cluster.version = wanted;
        self.cluster.configs.changes.clear();
        for name in names {
            self.node(name).kubelet_version = Some(wanted);
            self.node(name).record = Some(self.host(name).record.clone());
        }
        self
    }

    fn with_os(&mut self, os: Os) -> &mut Self {
        for host in &mut self.desired.hosts {
            host.os = os;
        }
        self
    }

    fn interrupt(&mut self, name: &str, set: fn(&mut Actions)) -> &mut Self {
        let mut mark = UpdateMark::default();
        set(&mut mark.actions);
        self.node(name).update = Some(mark);
        self
    }

    /// Returns the plan in brief: the refusals if there are any, and otherwise the hosts that are
    /// not current and the ConfigMaps.
    fn plan(self) -> String {
        let plan = Plan::new(&self.desired, self.cluster, &self.named);
        if !plan.refusals.is_empty() {
            return format!("refused: {}", plan.refusals.join(" | "));
        }
        let mut words = Vec::new();
        for host in plan
            .hosts
            .iter()
            .filter(|host| host.state != HostState::Current)
        {
            words.push(format!("{}={}", host.name, describe(host)));
        }
        for (change, timing) in &plan.configs {
            words.push(format!("{:?}@{timing:?}", change.component));
        }
        words.extend(plan.proxy_image.clone());
        let left = plan.left_behind();
        words.extend((!left.is_empty()).then(|| format!("left:{}", left.join(","))));
        words.join(" ")
    }
}

fn describe(host: &HostPlan) -> String {
    let update = match &host.step {
        HostStep::Nothing => return format!("{:?}", host.state),
        HostStep::Remove => return format!("{:?}/Remove", host.state),
        HostStep::Replace => return format!("{:?}/Replace", host.state),
        HostStep::Skip(why) => return format!("{:?}/{why:?}", host.state),
        HostStep::Update(update) => update,
    };
    let actions = update.actions;
    let words = [
        (true, "files"),
        (update.drains, "drain"),
        (actions.upgrade == Some(Upgrade::Cluster), "upgrade-cluster"),
        (actions.upgrade == Some(Upgrade::Node), "upgrade"),
        (actions.runtime, "runtime"),
        (actions.kubelet && actions.upgrade.is_none(), "kubelet"),
        (actions.control_plane && actions.upgrade.is_none(), "pods"),
        (actions.addons, "addons"),
    ];
    Vec::from_iter(words.iter().filter(|word| word.0).map(|word| word.1)).join("+")
}

macro_rules! cases {
    ($($name:ident: |$world:ident| $change:expr => $plan:expr;)*) => {$(
        #[test]
        fn $name() {
            let mut world = World::new();
            let $world = &mut world;
            let _ = $change;
            assert_eq!(world.plan(), $plan);
        }
    )*};
}

cases! {
    nothing_differs: |w| w => "";
    a_file_restarts_nothing: |w| w.change_part("w", Part::Files) => "w=files";
    new_scripts_restart_nothing: |w| w.change_part("a", Part::System) => "a=files";
    a_mirror_drains: |w| w.change_part("w", Part::Runtime) => "w=files+drain+runtime";
    a_kubelet_flag_drains: |w| w.change_part("w", Part::Kubelet) => "w=files+drain+kubelet";
    a_pod_patch_does_not_drain: |w| w.change_part("b", Part::ControlPlane) => "b=files+pods";
    a_removed_part_counts: |w| w.node("w").record.as_mut().unwrap().parts.insert(Part::Files, "old".into())
        => "w=files";
    a_label_does_not_drain: |w| w.host("w").record.labels.insert("team".into(), "a".into())
        => "w=files+kubelet";
    a_label_removed_by_hand_comes_back: |w| {
        w.host("w").record.labels.insert("team".into(), "a".into());
        w.node("w").record = Some(w.host("w").record.clone());
    } => "w=files+kubelet";
    a_label_added_by_hand_stays: |w| w.node("w").labels.insert("mine".into(), "a".into()) => "";
    a_taint_does_not_drain: |w| w.host("w").record.taints.push(NodeTaint {
        key: "team".into(), value: String::new(), effect: "NoSchedule".into(),
    }) => "w=files+kubelet";
    a_taint_that_evicts_drains: |w| w.host("w").record.taints.push(NodeTaint {
        key: "team".into(), value: String::new(), effect: "NoExecute".into(),
    }) => "w=files+drain+kubelet";
    an_address_needs_a_new_machine: |w| w.change_part("w", Part::Network).change_part("w", Part::Files)
        => "w=Stale/Replace left:w";
    a_worker_cannot_become_control_plane: |w| w.host("w").is_control_plane = true
        => "w=Stale/Replace left:w";
    an_edited_boot_file_is_not_overwritten: |w| {
        w.change_part("w", Part::Files).host("w").edited_file = Some("hosts/w.yaml".into());
    } => "w=Stale/Replace left:w";

    a_flag_reaches_the_control_plane_only: |w| w.add_flag()
        => "a=files+pods b=files+pods c=files+pods Cluster@AfterHost";
    a_second_run_goes_on: |w| {
        w.cluster.cluster_config = "newer".into();
        w.node("a").cluster_config = Some("newer".into());
    } => "b=files+pods c=files+pods";
    the_first_host_changes_the_addons: |w| w.change_config(Component::Cluster, "dns.imageTag")
        => "a=files+pods+addons b=files+pods c=files+pods Cluster@AfterHost";
    a_kubelet_setting_reaches_all: |w| w.without(&["b", "c"]).change_config(Component::Kubelet, "maxPods")
        => "a=files+drain+kubelet w=files+drain+kubelet Kubelet@AfterHost";
    a_single_node_is_not_drained: |w| w.without(&["b", "c", "w"]).change_config(Component::Kubelet, "maxPods")
        => "a=files+kubelet Kubelet@AfterHost";
    kube_proxy_needs_no_host: |w| w.change_config(Component::Proxy, "mode") => "Proxy@First";
    kube_proxy_waits_for_a_node_that_is_off: |w| w.change_config(Component::Proxy, "mode").node("w").is_ready = false
        => "Proxy@Later left:kube-proxy";
    a_flag_waits_for_the_new_machine: |w| w.without(&["b", "c"]).add_flag().change_part("a", Part::Os)
        => "a=Stale/Replace Cluster@Later left:a,kubeadm-config";
    an_untried_flag_is_not_stored: |w| w.add_flag().naming("w")
        => "a=Stale/NotNamed b=Stale/NotNamed c=Stale/NotNamed Cluster@Later";
    one_host_can_try_a_flag: |w| w.add_flag().naming("b")
        => "a=Stale/NotNamed b=files+pods c=Stale/NotNamed Cluster@AfterHost";
    a_wrong_name_is_refused: |w| w.naming("x") => "refused: --host x matches no host in the config and no Node";

    a_host_without_a_node_is_absent: |w| w.cluster.nodes.pop() => "w=Absent";
    a_removed_host_is_unlisted: |w| w.desired.hosts.pop() => "w=Unlisted/Remove";
    a_stranger_is_unlisted: |w| w.cluster.nodes.push(LiveNode { name: "x".into(), ..LiveNode::default() })
        => "x=Unlisted";
    a_machine_of_a_pool_follows_the_pool: |w| {
        w.cluster.nodes.push(node("x", &machine(None, false)));
        w.desired.pools[1].record.parts.insert(Part::Files, "new".into());
    } => "x=files";
    a_worker_cannot_claim_the_control_planes_files: |w| {
        let node = LiveNode { is_control_plane: false, ..node("x", &machine(None, true)) };
        w.cluster.nodes.push(node);
    } => "x=Stale/Replace left:x";
    a_node_without_a_record_is_left: |w| w.node("w").record = None => "w=Unknown/NoRecord";
    naming_it_updates_everything: |w| w.naming("a").node("a").record = None
        => "a=files+drain+runtime+kubelet+pods";
    a_flag_that_reaches_no_host_is_left_behind: |w| w.without(&["b", "c"]).add_flag().node("a").record = None
        => "a=Stale/NoRecord Cluster@Later left:a,kubeadm-config";
    an_edited_boot_file_is_not_overwritten_without_a_record: |w| {
        w.naming("w").node("w").record = None;
        w.host("w").edited_file = Some("hosts/w.yaml".into());
    } => "refused: --host w: Windows hosts and hosts with edited user-data cannot be updated in place";
    a_pools_machine_without_a_record_is_left: |w| w.unlist("w") => "w=Unlisted/NoRecord";
    naming_it_gives_it_the_only_pool: |w| w.unlist("w").naming("w") => "w=files+drain+runtime+kubelet";
    of_two_pools_the_labels_decide: |w| {
        let mut other = machine(None, false);
        other.record.labels.insert("team".into(), "a".into());
        other.os = Os::Ubuntu;
        w.node("w").labels = other.record.labels.clone();
        w.want_version("1.33.5").upgraded(&["a", "b", "c"]).cluster.proxy_image = None;
        w.unlist("w").desired.pools.push(other);
    } => "w=Unlisted/Replace left:w";
    no_pool_is_guessed_among_equals: |w| w.unlist("w").naming("w").desired.pools.push(machine(None, false))
        => "refused: --host w: the config has no host or pool for that Node; add the Node to a pool's `hosts`";
    an_unlisted_control_plane_holds_back_a_flag: |w| w.without(&["b", "c"]).unlist("a").add_flag()
        => "a=Unlisted/NoRecord Cluster@Later left:a,kubeadm-config";
    windows_is_never_updated: |w| {
        w.naming("w").node("w").record = None;
        w.host("w").os = Os::Windows;
    } => "refused: --host w: Windows hosts and hosts with edited user-data cannot be updated in place";

    a_worker_that_is_off_is_left: |w| w.change_part("w", Part::Files).node("w").is_ready = false
        => "w=Stale/NotReady left:w";
    a_named_worker_is_tried_although_not_ready: |w| {
        w.change_part("w", Part::Kubelet).naming("w").node("w").is_ready = false;
    } => "w=files+kubelet";
    a_control_plane_node_that_is_off_holds_the_others: |w| w.add_flag().node("c").is_ready = false
        => "a=Stale/Quorum b=Stale/Quorum c=Stale/NotReady Cluster@Later left:a,b,c,kubeadm-config";
    two_members_cannot_spare_one: |w| w.without(&["c"]).add_flag().change_part("w", Part::Files)
        => "a=Stale/Quorum b=Stale/Quorum w=files Cluster@Later left:a,b,kubeadm-config";
    an_external_etcd_needs_no_quorum: |w| {
        w.without(&["c"]).add_flag().desired.cluster_config = json!({"etcd": {"external": {}}});
    } => "a=files+pods b=files+pods Cluster@AfterHost";
    an_interrupted_host_comes_first: |w| {
        w.add_flag().interrupt("c", |actions| actions.control_plane = true).node("c").is_ready = false;
    } => "c=files+pods a=files+pods b=files+pods Cluster@AfterHost";
    an_interrupted_update_is_undone_if_the_directory_went_back: |w| w.interrupt("w", |actions| actions.runtime = true)
        => "w=files+runtime";

    an_upgrade_starts_on_the_first_host: |w| w.want_version("1.34.3")
        => "a=files+drain+upgrade-cluster b=files+drain+upgrade c=files+drain+upgrade w=files+drain+upgrade Cluster@AfterHost";
    an_upgrade_goes_on: |w| w.want_version("1.34.3").upgraded(&["a", "b"])
        => "c=files+drain+upgrade w=files+drain+upgrade";
    an_interrupted_upgrade_is_finished: |w| {
        w.want_version("1.34.3").upgraded(&["a", "b", "c", "w"]).cluster.proxy_image = None;
        w.interrupt("w", |actions| actions.upgrade = Some(Upgrade::Node));
    } => "w=files+drain+upgrade";
    a_worker_waits_for_the_control_plane: |w| w.want_version("1.34.3").upgraded(&["a", "b"]).naming("w")
        => "c=Stale/NotNamed w=Stale/ControlPlaneIsOlder left:w";
    other_systems_are_replaced: |w| w.without(&["b", "c"]).with_os(Os::Ubuntu).want_version("1.34.3")
        => "a=Stale/Replace w=Stale/Replace Cluster@First left:a,w";
    a_preinstalled_image_is_replaced: |w| {
        w.want_version("1.34.3").upgraded(&["a", "b", "c"]).host("w").preinstalled = true;
        w.cluster.proxy_image = None;
    } => "w=Stale/Replace left:w";
    kube_proxy_follows_a_replaced_control_plane: |w| {
        w.with_os(Os::Flatcar).want_version("1.34.3").upgraded(&["a", "b", "c"]);
    } => "w=Stale/Replace example.com:5000/kube-proxy:v1.34.3 left:w";
    a_host_upgraded_by_hand_is_not_replaced: |w| {
        w.with_os(Os::Ubuntu).want_version("1.34.3").upgraded(&["a", "b", "c"]).cluster.proxy_image = None;
        w.node("w").kubelet_version = Some(version("1.34.3"));
    } => "w=files";
    fedora_picks_its_own_patch: |w| {
        w.with_os(Os::FedoraCoreos).node("a").kubelet_version = Some(version("1.33.9"));
    } => "";
    an_older_checkout_is_refused: |w| w.want_version("1.33.1")
        => "refused: the cluster runs Kubernetes 1.33.4, but the install directory has the older 1.33.1; set kubernetes.version to 1.33.4, or use a newer git checkout";
    a_skipped_minor_is_refused: |w| w.want_version("1.35.0")
        => "refused: the cluster runs Kubernetes 1.33.4, and cannot skip a minor version to reach 1.35.0; upgrade to 1.34 first";
    an_unfinished_upgrade_blocks_the_next: |w| w.want_version("1.34.3").upgraded(&["a", "b"]).want_version("1.35.0")
        => "refused: c still runs Kubernetes 1.33.4, which is too old for 1.35.0; first upgrade it to 1.34.3";
    a_newer_node_is_not_downgraded: |w| w.node("w").kubelet_version = Some(version("1.33.9"))
        => "refused: w runs Kubernetes 1.33.9, but the install directory has the older 1.33.4; raise kubernetes.version, or replace that host";
    a_rejected_object_is_refused: |w| w.cluster.objects.push(ObjectChange {
        id: ObjectId { api_version: "v1".into(), kind: "Namespace".into(), namespace: None, name: "n".into() },
        file: "manifests/n.yaml".into(),
        state: ObjectState::Rejected("why".into()),
    }) => "refused: the cluster rejects Namespace n in manifests/n.yaml: why";
}
