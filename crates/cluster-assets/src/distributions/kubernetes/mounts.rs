//! Mounts the files that the control plane's flags name into its containers, and warns of those
//! that stay unreachable.

use super::{
    cloud_provider,
    documents::{EditedFile, KubeadmKind, items, of_kind},
    kubeadm_files::INIT_PATH,
};
use crate::shared::{
    checks::{RunResult, check},
    nodes::linux::user_data_paths,
};
use asset_graph::Diagnostic;
use install_config::{Config, Distribution, Lint};
use serde_json::{Value, json};
use std::{collections::BTreeSet, path::Path};

/// The folders of certificates that kubeadm mounts for the API server and the controller manager.
const CERTIFICATES: [&str; 7] = [
    "/etc/kubernetes/pki",
    "/etc/ssl/certs",
    "/etc/ca-certificates",
    "/etc/pki/ca-trust",
    "/etc/pki/tls/certs",
    "/usr/share/ca-certificates",
    "/usr/local/share/ca-certificates",
];

/// A static pod of the control plane, with what kubeadm mounts into it unasked.
struct Component {
    /// The component's section in the ClusterConfiguration.
    section: &'static str,
    folders: &'static [&'static str],
    kubeconfig: Option<&'static str>,
}

const COMPONENTS: [Component; 3] = [
    Component {
        section: "apiServer",
        folders: &CERTIFICATES,
        kubeconfig: None,
    },
    Component {
        section: "controllerManager",
        folders: &CERTIFICATES,
        kubeconfig: Some("/etc/kubernetes/controller-manager.conf"),
    },
    Component {
        section: "scheduler",
        folders: &[],
        kubeconfig: Some("/etc/kubernetes/scheduler.conf"),
    },
];

/// A flag that names a path outside all of its container's volumes.
struct Unmounted {
    /// The component's section in the ClusterConfiguration.
    component: &'static str,
    flag: String,
    path: String,
}

/// Returns the paths of the files on a control-plane node that a flag may name: those of
/// `node.userData` and `node.files`, and the cloud provider's config.
pub(super) fn shipped_paths(config: &Config) -> BTreeSet<String> {
    let mut paths: BTreeSet<String> = config
        .control_plane
        .iter()
        .flat_map(user_data_paths)
        .collect();
    if let Some(pool) = &config.control_plane {
        paths.extend(pool.node.files.iter().map(|file| file.path.clone()));
    }
    paths.extend(cloud_provider::host_path(config).map(String::from));
    paths
}

/// Returns each flag of a ClusterConfiguration whose value is an absolute path that is not mounted.
fn unmounted(cluster: &Value) -> Vec<Unmounted> {
    let mut found = Vec::new();
    for Component {
        section: component,
        folders,
        kubeconfig,
    } in COMPONENTS
    {
        let mut mounted: Vec<&str> = folders.iter().copied().chain(kubeconfig).collect();
        for volume in items(&cluster[component]["extraVolumes"]) {
            mounted.extend(volume["mountPath"].as_str());
        }
        for flag in items(&cluster[component]["extraArgs"]) {
            if let (Some(name), Some(path)) = (flag["name"].as_str(), flag["value"].as_str())
                && path.starts_with('/')
                && !mounted.iter().any(|top| Path::new(path).starts_with(top))
            {
                found.push(Unmounted {
                    component,
                    flag: name.into(),
                    path: path.into(),
                });
            }
        }
    }
    found
}

/// Adds a read-only volume to a ClusterConfiguration for each shipped file that a flag names.
pub(super) fn add(cluster: &mut Value, shipped: &BTreeSet<String>) {
    for Unmounted {
        component, path, ..
    } in unmounted(cluster)
    {
        let mut volumes = items(&cluster[component]["extraVolumes"]).to_vec();
        if shipped.contains(&path) && volumes.iter().all(|volume| volume["mountPath"] != path) {
            volumes.push(json!({
                "name": format!("installer-{}", volumes.len()),
                "hostPath": path,
                "mountPath": path,
                "pathType": "File",
                "readOnly": true,
            }));
            cluster[component]["extraVolumes"] = volumes.into();
        }
    }
}

check!(unmounted_files, if |plan| plan.generates_for(Distribution::Kubernetes));

/// Warns of each flag in the edited init file that names a file which its container cannot see.
/// A shipped file is not reported, since [`add`] mounts it.
fn unmounted_files(result: &RunResult) -> Vec<Diagnostic> {
    let Some(file) = result.file(INIT_PATH).and_then(EditedFile::of) else {
        return Vec::new();
    };
    let shipped = shipped_paths(&result.plan.config);
    let mut warnings = Vec::new();
    for Unmounted {
        component,
        flag,
        path,
    } in unmounted(of_kind(&file.edited, KubeadmKind::Cluster))
    {
        let names_a_file = ["config", "file", "key", "path"]
            .iter()
            .any(|end| flag.ends_with(end));
        if names_a_file && !path.starts_with("/dev/") && !shipped.contains(&path) {
            let problem = format!("the flag {flag} names {path}, which {component} cannot see");
            let fix = format!(
                "ship it in controlPlane.node.files, or add it to {component}.extraVolumes"
            );
            let warning = Lint::UnmountedFile.warning(problem, fix);
            warnings.push(warning.at(INIT_PATH, file.line_of(&path)));
        }
    }
    warnings
}
