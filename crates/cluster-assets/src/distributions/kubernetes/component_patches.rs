//! `kubeadm/patches/`: the user's patches, which kubeadm applies to the control plane's components
//! and to the kubelet's config.

use crate::shared::{
    components::names::{self, Version},
    manifests::split::file_name,
};
use asset_graph::{Added, Listing};
use serde_json::Value;

pub(super) const FOLDER: &str = "kubeadm/patches";
/// The start of the file name of a kubeadm patch that applies to the kubelet's config.
pub(super) const KUBELET: &str = "kubeletconfiguration";

/// How kubeadm applies a patch.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum PatchType {
    Strategic,
    Merge,
    Json,
}

/// Returns the component that a patch file changes and the patch's type, or the reason why kubeadm
/// would skip the file or fail on it.
pub(super) fn classify(path: &str, bytes: &[u8]) -> Result<(&'static str, PatchType), String> {
    let name = file_name(path);
    if !name.ends_with(".yaml") && !name.ends_with(".json") {
        return Err("its name does not end in .yaml or .json".into());
    }
    let targets = Vec::from_iter(names::all("patch-target", Version::UNKNOWN));
    let Some(target) = targets.iter().find(|target| name.starts_with(*target)) else {
        return Err(format!(
            "its name does not start with one of: {}",
            targets.join(", ")
        ));
    };
    // kubeadm looks for the type only before the first dot.
    let stem = name.split('.').next().unwrap_or_default();
    let patch_type = match stem.split_once('+').map(|(_, suffix)| suffix) {
        None if name.contains('+') => return Err("its name has a dot before the +".into()),
        None | Some("strategic") => PatchType::Strategic,
        Some("merge") => PatchType::Merge,
        Some("json") => PatchType::Json,
        Some(_) => {
            return Err("its name does not have strategic, merge or json after the +".into());
        }
    };
    let documents = yaml::decode(bytes).and_then(|text| {
        let documents = yaml::documents(&text)?;
        yaml::check_tabs_for_kubernetes(&text).map(|()| documents)
    });
    let documents = documents.map_err(|error| format!("it cannot be parsed: {error}"))?;
    match patch_type {
        PatchType::Json if !documents.iter().all(Value::is_array) => {
            Err("a JSON patch must be a list of operations".into())
        }
        PatchType::Merge | PatchType::Strategic if !documents.iter().all(Value::is_object) => {
            Err("a patch must be a mapping, unless its name contains +json".into())
        }
        _ => Ok((target, patch_type)),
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

fn read(added: &Listing) -> asset_graph::Result<NodePatches> {
    let mut patches = NodePatches::default();
    for (path, bytes) in added.files().iter() {
        if classify(path, bytes).is_ok()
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
