//! Refuses the user's `node.files` that would stop kubeadm, or that kubeadm would replace.

use super::file::File;
use crate::{
    distributions::kubernetes::mounts::COMPONENTS,
    shared::components::{node_flags::Kubelet, place::Place},
};
use asset_graph::Diagnostic;
use install_config::{Config, Lint, NodeFile, Pool};

/// The files that kubeadm's preflight checks refuse to find on any machine.
const RESERVED: [&str; 2] = [
    "/etc/kubernetes/bootstrap-kubelet.conf",
    "/etc/kubernetes/kubelet.conf",
];
/// The files that kubeadm replaces.
const OVERWRITTEN: [&str; 2] = [
    "/var/lib/kubelet/config.yaml",
    "/var/lib/kubelet/kubeadm-flags.env",
];

/// Returns each file that the pool or one of its hosts ships, with the place of its item in the
/// config. A file that a host has from its pool is left out.
pub(super) fn files_of<'a>(config: &Config, pool: &'a Pool) -> Vec<(&'a NodeFile, Place)> {
    let mut files = Vec::new();
    for (position, kubelet) in Kubelet::all_of(config, pool).into_iter().enumerate() {
        for (index, file) in kubelet.node.files.iter().enumerate() {
            let of_pool = pool.node.files.get(index).filter(|_| position > 0);
            if of_pool.is_none_or(|same| same.path != file.path || same.content != file.content) {
                let field = kubelet.section.below(&format!("files[{index}]"));
                files.push((file, Place::field(field)));
            }
        }
    }
    files
}

/// Refuses each file of the pool that would stop kubeadm, or that kubeadm would replace.
pub(super) fn in_the_way(config: &Config, kubeadm: &File) -> Vec<Diagnostic> {
    let is_control_plane = kubeadm.is_for_control_plane(config);
    let mut errors = Vec::new();
    for (file, place) in files_of(config, kubeadm.pool) {
        let path = file.path.as_str();
        let pod = path.strip_prefix("/etc/kubernetes/manifests/");
        let pod = pod.and_then(|name| name.strip_suffix(".yaml"));
        let is_made_by_kubeadm = if is_control_plane {
            kubeadm.is_init() && COMPONENTS.iter().any(|one| Some(one.program) == pod)
        } else {
            path == "/etc/kubernetes/pki/ca.crt"
        };
        if OVERWRITTEN.contains(&path) {
            errors.push(place.locate(Lint::KubeadmIgnores.error(
                format!("is {path}, which kubeadm overwrites"),
                "use node.kubeletExtraArgs, or the KubeletConfiguration in kubeadm/",
            )));
        } else if is_made_by_kubeadm || RESERVED.contains(&path) {
            let problem = format!("is {path}, which must not exist before kubeadm runs");
            errors.push(place.error(problem, "remove it; kubeadm writes that file"));
        }
    }
    errors
}
