//! Adds volumes to kubeadm's config, so that the API server, controller manager and scheduler can
//! read the files that their flags name. Warns of named files that their pods still cannot see.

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

/// A static pod of the control plane, with the host paths that kubeadm mounts into it by default.
struct Component {
    /// The component's key in kubeadm's ClusterConfiguration, such as `apiServer`.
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

/// A control-plane component's flag whose value is a path that is not mounted into its pod.
struct Unmounted {
    /// The component that has the flag, as its key in the ClusterConfiguration, such as
    /// `apiServer`.
    component: &'static str,
    flag: String,
    path: String,
}

/// Returns the paths of the files that the user-data writes on a control-plane node and that a
/// component's flag may need: those of `node.userData` and `node.files`, and the cloud provider's
/// config.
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

/// Returns each flag of the API server, controller manager or scheduler that names an absolute path
/// not mounted into that component's pod. `cluster` is kubeadm's ClusterConfiguration.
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

/// Mounts files into the control-plane pods whose flags name them, by adding read-only
/// `extraVolumes` to the ClusterConfiguration `cluster`. Only paths in `shipped`, the files that
/// the user-data writes on the node, are mounted.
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

/// Warns of each flag in an edited `kubeadm/init.yaml` that names a file which the component's pod
/// cannot see. Files that the user-data writes on the node are not reported, since [`add`] mounts
/// them.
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
