//! `kubeadm/patches/`: the user's patches, which kubeadm applies to the control plane's components
//! and to the kubelet's config.

use crate::shared::{
    checks::{RunResult, check},
    manifests::split::file_name,
};
use asset_graph::{Added, Diagnostic, Listing, Result};
use install_config::{Distribution, Lint};

pub(super) const FOLDER: &str = "kubeadm/patches";
/// The start of the file name of a kubeadm patch that applies to the kubelet's config.
const KUBELET: &str = "kubeletconfiguration";
/// The components that kubeadm can patch. A patch's file name starts with one of them.
const TARGETS: [&str; 6] = [
    "corednsdeployment",
    "etcd",
    "kube-apiserver",
    "kube-controller-manager",
    "kube-scheduler",
    KUBELET,
];

/// Returns why kubeadm would skip a patch file or fail on it, or `None` if it is usable.
fn why_unusable(path: &str, bytes: &[u8]) -> Option<String> {
    let name = file_name(path);
    let Some(stem) = name.strip_suffix(".yaml").or(name.strip_suffix(".json")) else {
        return Some("its name ends in neither .yaml nor .json".into());
    };
    if !TARGETS.iter().any(|target| stem.starts_with(target)) {
        return Some(format!(
            "its name starts with none of: {}",
            TARGETS.join(", ")
        ));
    }
    let method = stem
        .split_once('+')
        .map_or("strategic", |(_, method)| method);
    if !["strategic", "merge", "json"].contains(&method) {
        return Some("its name has none of strategic, merge and json after the +".into());
    }
    let documents = yaml::decode(bytes).and_then(|text| yaml::documents(&text));
    let (has_shape, shape): (fn(&serde_json::Value) -> bool, _) = match method {
        "json" => (serde_json::Value::is_array, "a list of operations"),
        _ => (serde_json::Value::is_object, "a mapping"),
    };
    match documents {
        Err(error) => Some(format!("it does not parse: {error}")),
        Ok(documents) if documents.iter().all(has_shape) => None,
        Ok(_) => Some(format!("a {method} patch is {shape}")),
    }
}

/// A patch file that kubeadm can apply.
#[derive(Clone, Hash)]
pub(crate) struct ComponentPatch {
    /// The patch's file name, which tells kubeadm the component to patch and the patch type.
    pub(super) name: String,
    pub(super) text: String,
}

/// The valid patches in `kubeadm/patches/`, grouped by the kind of node that gets them.
#[derive(Default, Hash)]
pub(crate) struct NodePatches {
    /// The patches for control-plane nodes, which get every valid patch.
    pub(super) control_plane: Vec<ComponentPatch>,
    /// The patches for workers: only those of the kubelet's config, since kubeadm patches nothing
    /// else on a worker.
    pub(super) workers: Vec<ComponentPatch>,
}

asset!(
    /// Reads the files in `kubeadm/patches/`, once for all pools, and leaves out those that kubeadm
    /// could not apply.
    ComponentPatches = "kubeadm-patches", read(added: Added = |_| Added(FOLDER)) -> NodePatches
);

fn read(added: &Listing) -> Result<NodePatches> {
    let mut patches = NodePatches::default();
    for (path, bytes) in added.files().iter() {
        if why_unusable(path, bytes).is_none()
            && let Ok(text) = yaml::decode(bytes)
        {
            let patch = ComponentPatch {
                name: file_name(path).into(),
                text,
            };
            if patch.name.starts_with(KUBELET) {
                patches.workers.push(patch.clone());
            }
            patches.control_plane.push(patch);
        }
    }
    Ok(patches)
}

check!(unusable_patches, if |plan| plan.generates_for(Distribution::Kubernetes));

/// Warns of each file in `kubeadm/patches/` that is not copied to the nodes because kubeadm could
/// not apply it, and says why.
fn unusable_patches(result: &RunResult) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for (path, bytes) in result.outcome.added_files().iter() {
        if path.starts_with(FOLDER)
            && let Some(reason) = why_unusable(path, bytes)
        {
            let problem = format!("is not shipped as a patch, since {reason}");
            let fix = "correct it; the name is TARGET[SUFFIX][+strategic|merge|json].yaml";
            warnings.push(Lint::KubeadmIgnores.warning(problem, fix).in_file(path));
        }
    }
    warnings
}
