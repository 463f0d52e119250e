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

pub(super) const PATH: &str = "manifests/cvo-overrides.yaml";
asset_graph::inventory::submit!(IdentityPath(PATH));
const OKD_UPDATES: &str = "https://amd64.origin.releases.ci.openshift.org/graph";

/// The cluster version operator has no objects of these kinds to fight over.
const MACHINE_ASSETS: [&str; 3] = [
    "99_openshift-cluster-api_",
    "99_openshift-machineconfig_",
    "99_openshift-etcd_fencing-",
];

manifest!(ClusterVersion = "cluster-version", render(config: InstallConfig, cluster_id: ClusterId));

fn render(config: &Config, cluster_id: &str) -> Result<Vec<ManifestFile>> {
    let release = promised(config.release.as_ref(), "OpenShift has a release")?;
    let (channel, update_server) = if release.is_okd {
        ("stable-scos-4".into(), Some(OKD_UPDATES))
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

pub(super) struct ForBootstrap {
    /// The edited ClusterVersion, with every other manifest unmanaged.
    pub(super) text: String,
    /// Gives the user's own overrides back after the bootstrap.
    pub(super) restoring_patch: String,
}

pub(super) fn for_bootstrap(
    own: &Manifest,
    all: &[Manifest],
    variables: &Overrides,
) -> Result<ForBootstrap> {
    let mut documents = yaml::documents(&own.text).map_err(|error| error.in_file(PATH))?;
    let old = documents.pop().unwrap_or(Value::Null);
    let users = &old["spec"]["overrides"];
    if !old["spec"].is_object() || !(users.is_null() || users.is_array()) {
        let index = own.text.lines().position(|line| line.contains("overrides"));
        let problem = "spec must be a mapping, and spec.overrides a list";
        return Err(bad_edit(PATH, index.unwrap_or(0) + 1, problem).into());
    }
    let mut lasting = users.as_array().cloned();
    if variables.disables_image_policy() {
        lasting.get_or_insert_default().push(json!({
            "group": "config.openshift.io",
            "kind": "ClusterImagePolicy",
            "namespace": "",
            "name": "openshift",
            "unmanaged": true,
        }));
    }

    let mut overrides = Vec::new();
    for Manifest { path, id, .. } in all {
        if path != PATH && !is_machine_asset(path) {
            overrides.push(json!({
                "group": id.group,
                "kind": id.kind,
                "namespace": id.namespace,
                "name": id.name,
                "unmanaged": true,
            }));
        }
    }
    overrides.extend(lasting.iter().flatten().cloned());
    let mut new = old.clone();
    new["spec"]["overrides"] = overrides.into();
    Ok(ForBootstrap {
        text: rewrite(&own.text, &old, &new)?,
        restoring_patch: json!({"spec": {"overrides": lasting}}).to_string(),
    })
}

fn is_machine_asset(path: &str) -> bool {
    path.starts_with("openshift/")
        // openshift-install leaves the arbiter's Secret out of this list.
        && !path.contains("_arbiter-user-data")
        && MACHINE_ASSETS
            .iter()
            .any(|prefix| file_name(path).starts_with(prefix))
}
