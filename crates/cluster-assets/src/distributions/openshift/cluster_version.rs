//! The ClusterVersion object: the manifest that the user may edit, and the bootstrap host's copy,
//! which has extra `spec.overrides`.

use crate::{
    foundation::{
        declare::promised,
        identity::{ClusterId, IdentityPath},
        inputs::InstallConfig,
        overrides::Overrides,
    },
    shared::{
        manifests::{
            edited::{bad_edit, rewrite},
            generated::ManifestFile,
            split::{Manifest, file_name},
        },
        objects::object,
    },
};
use asset_graph::Result;
use install_config::Config;
use serde_json::{Value, json};
use std::collections::BTreeSet;

pub(super) const PATH: &str = "manifests/cvo-overrides.yaml";
asset_graph::inventory::submit!(IdentityPath(PATH));
/// The update server of OKD. OpenShift uses the operator's default.
const OKD_UPDATES: &str = "https://amd64.origin.releases.ci.openshift.org/graph";

/// The file name prefixes of the manifests in `openshift/` that need no entry in the
/// ClusterVersion's `spec.overrides`. The release has no such objects, so the cluster version
/// operator would not overwrite them.
const MACHINE_ASSETS: [&str; 3] = [
    "99_openshift-cluster-api_",
    "99_openshift-machineconfig_",
    "99_openshift-etcd_fencing-",
];

manifest!(
    /// Generates the ClusterVersion, with the cluster's ID, update channel and capabilities.
    ClusterVersion = "cluster-version", render(config: InstallConfig, cluster_id: ClusterId)
);

fn render(config: &Config, cluster_id: &str) -> Result<Vec<ManifestFile>> {
    let release = promised(config.release.as_ref(), "OpenShift has a release")?;
    let (channel, update_server) = if release.is_okd {
        (
            format!("stable-scos-{}", release.major()),
            Some(OKD_UPDATES),
        )
    } else {
        (format!("stable-{}", release.minor()), None)
    };
    let body = json!({"spec": {
        "channel": channel,
        "upstream": update_server,
        "clusterID": cluster_id,
        "capabilities": config.capabilities,
    }});
    let name = "openshift-cluster-version/version";
    let version = object("config.openshift.io/v1", "ClusterVersion", name, body);
    Ok(vec![ManifestFile::new(PATH, version).required()])
}

/// The ClusterVersion manifest to use during the bootstrap, and the patch that removes its
/// temporary `spec.overrides` afterwards.
pub(super) struct BootstrapClusterVersion {
    /// The ClusterVersion's YAML, with the user's edits and with `spec.overrides` that mark the
    /// other manifests' objects as unmanaged.
    pub(super) text: String,
    /// The JSON merge patch that removes the temporary entries from the ClusterVersion's
    /// `spec.overrides` once the bootstrap is over. The user's own entries stay.
    pub(super) restoring_patch: String,
}

/// Returns the bootstrap host's copy of the ClusterVersion `manifest`, and a patch to restore it
/// afterwards. The copy marks the other objects in `all` as unmanaged, except those under
/// [`MACHINE_ASSETS`], so that the cluster version operator does not replace them with the
/// release's defaults. `variables` may also turn off the image signature policy.
pub(super) fn for_bootstrap(
    manifest: &Manifest,
    all: &[Manifest],
    variables: &Overrides,
) -> Result<BootstrapClusterVersion> {
    let mut documents = yaml::documents(&manifest.text).map_err(|error| error.in_file(PATH))?;
    let old = documents.pop().unwrap_or(Value::Null);
    let user_overrides = &old["spec"]["overrides"];
    if !old["spec"].is_object() || !(user_overrides.is_null() || user_overrides.is_array()) {
        let index = manifest
            .text
            .lines()
            .position(|line| line.contains("overrides"));
        let problem = "spec must be a mapping, and spec.overrides a list";
        return Err(bad_edit(PATH, index.unwrap_or(0) + 1, problem).into());
    }
    let mut permanent = user_overrides.as_array().cloned();
    if variables.disables_image_policy() {
        permanent.get_or_insert_default().push(json!({
            "group": "config.openshift.io",
            "kind": "ClusterImagePolicy",
            "namespace": "",
            "name": "openshift",
            "unmanaged": true,
        }));
    }

    // The API refuses two overrides for one object.
    let overridden: BTreeSet<_> = (permanent.iter().flatten())
        .map(|entry| {
            ["group", "kind", "namespace", "name"].map(|key| entry[key].as_str().unwrap_or(""))
        })
        .collect();
    let mut overrides = Vec::new();
    for Manifest { path, id, .. } in all {
        let key = [&id.group, &id.kind, &id.namespace, &id.name].map(String::as_str);
        if path != PATH && !is_machine_asset(path) && !overridden.contains(&key) {
            overrides.push(json!({
                "group": id.group,
                "kind": id.kind,
                "namespace": id.namespace,
                "name": id.name,
                "unmanaged": true,
            }));
        }
    }
    overrides.extend(permanent.iter().flatten().cloned());
    let mut new = old.clone();
    new["spec"]["overrides"] = overrides.into();
    Ok(BootstrapClusterVersion {
        text: rewrite(&manifest.text, &old, &new)?,
        restoring_patch: json!({"spec": {"overrides": permanent}}).to_string(),
    })
}

/// Returns whether `path` is a Machine API, MachineConfig or fencing manifest that needs no entry
/// in the ClusterVersion's `spec.overrides`.
fn is_machine_asset(path: &str) -> bool {
    path.starts_with("openshift/")
        // openshift-install leaves the arbiter's Secret out of this list.
        && !path.contains("_arbiter-user-data")
        && MACHINE_ASSETS
            .iter()
            .any(|prefix| file_name(path).starts_with(prefix))
}
