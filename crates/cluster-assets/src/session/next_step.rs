//! The advice that ends a successful run: what the user does next.

use crate::foundation::plan::Plan;
use install_config::{Distribution, Output};

impl Plan {
    /// Returns the advice to print after a successful run: what the user should do next.
    pub fn next_step(&self) -> &'static str {
        let outputs = &self.config.outputs;
        if self.targets.has_boot_files() && !self.config.is_installed() {
            if outputs.contains(&Output::Live) {
                return "embed delivery/live.ign in CoreOS's live ISO with `coreos-installer iso ignition embed`, and boot the hosts from it.";
            } else if outputs.contains(&Output::Ipxe) {
                return "serve delivery/ipxe at pointerURL, and boot the hosts from the network.";
            }
        }
        if self.bootstraps_in_place() {
            return "embed bootstrap-in-place-for-live-iso.ign, or the node's own file in hosts/, with `coreos-installer iso ignition embed`, and boot the ISO once.";
        }
        if self.targets.has_boot_files() {
            return self.how_to_boot();
        }
        match self.config.distribution {
            Distribution::Eks => "EKS nodes need no manifests; run `installer create user-data`.",
            Distribution::Openshift => {
                "edit or add to manifests/ and openshift/, then run \
                 `installer create ignition-configs`."
            }
            Distribution::Kubernetes if self.creates_kubeadm_cluster() => {
                "edit kubeadm/, add a CNI to manifests/, then run `installer create user-data`."
            }
            Distribution::Kubernetes | Distribution::Aks => "run `installer create user-data`.",
        }
    }

    fn how_to_boot(&self) -> &'static str {
        let has_hosts = self
            .config
            .control_plane
            .as_ref()
            .is_some_and(|pool| !pool.hosts.is_empty());
        let only_joins = self.is(Distribution::Kubernetes) && !self.creates_kubeadm_cluster();
        if self.config.is_installed() && self.creates_kubeadm_cluster() {
            return "compare the cluster with `installer status --live`, and change it with `installer apply`; \
                    boot each new machine from its pool's file, or from its own if it is a listed host.";
        }
        if self.config.is_installed() || only_joins {
            return "boot each new machine from its pool's file, or from its own if it is a listed host.";
        }
        match self.config.distribution {
            Distribution::Openshift if has_hosts => {
                "boot each host from its file in hosts/, and other machines from bootstrap.ign, master.ign or worker.ign; \
                 log in with auth/kubeconfig."
            }
            Distribution::Openshift => {
                "boot one machine from bootstrap.ign and the others from master.ign and \
                 worker.ign; log in with auth/kubeconfig."
            }
            Distribution::Kubernetes if has_hosts => {
                "boot each host from its file in hosts/, and other machines from their pool's; \
                 log in with auth/kubeconfig."
            }
            Distribution::Kubernetes => {
                "boot exactly one machine from user-data/init.*, and the others from their \
                 pool's file; log in with auth/kubeconfig."
            }
            Distribution::Eks => "give each launch template its user-data/POOL.*.b64.",
            Distribution::Aks => {
                "apply manifests/ to the cluster, then give each machine its file from \
                 user-data/ or hosts/."
            }
        }
    }
}
