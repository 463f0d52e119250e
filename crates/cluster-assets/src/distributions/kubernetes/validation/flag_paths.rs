//! Refuses a flag of the control plane that names a file which its pod cannot see.

use crate::{
    distributions::kubernetes::{
        kubeadm_files::ENCRYPTION_PATH,
        mounts::{
            AUDIT_LOG, COMPONENTS, Component, PKI_FOLDER, control_plane_variants, is_within,
            paths_in, shipped_paths, volume_of,
        },
    },
    foundation::json::items,
    shared::components::{flags::GivenFlag, names, node_flags::has_own_setup, place::Located},
};
use asset_graph::Diagnostic;
use install_config::{Config, Lint};
use serde_json::Value;

/// The files in [`PKI_FOLDER`] that every control-plane node has, without their extensions.
const PKI_FILES: [&str; 11] = [
    "apiserver",
    "apiserver-etcd-client",
    "apiserver-kubelet-client",
    "ca",
    "etcd/ca",
    "etcd/healthcheck-client",
    "etcd/peer",
    "etcd/server",
    "front-proxy-ca",
    "front-proxy-client",
    "sa",
];

/// Refuses each flag in the ClusterConfiguration `cluster` that names a file which its program
/// cannot open. `patched` returns the paths that kubeadm's patches mount into a program's pod.
pub(super) fn check(
    config: &Config,
    cluster: &Located,
    patched: impl Fn(&str) -> Vec<String>,
) -> Vec<Diagnostic> {
    let shipped = shipped_paths(config);
    let mut errors = Vec::new();
    for component in &COMPONENTS {
        let section = cluster.get(component.section);
        let volumes = items(&section.value["extraVolumes"]);
        let mut other_folders = patched(component.program);
        other_folders.extend(implied_folders(cluster, component));
        for flag in GivenFlag::from_list(&section.get("extraArgs")) {
            let entry = names::find(component.program, &flag.name);
            let is_read =
                entry.is_some_and(|entry| ["file", "key pair"].contains(&entry.type_name));
            for path in paths_in(&flag.name, &flag.value) {
                let is_mounted = other_folders.iter().any(|folder| is_within(path, folder));
                let is_shipped = shipped.contains(path);
                let problem = match volume_of(volumes, path) {
                    _ if is_mounted || path.starts_with("/dev/") => None,
                    volume if flag.name == AUDIT_LOG => unwritable(volume, is_shipped),
                    None if is_read => unreadable(config, component, path, is_shipped),
                    _ => None,
                };
                errors.extend(problem.map(|(problem, fix)| {
                    let error =
                        Lint::UnmountedFile.error(format!("refers to {path}, {problem}"), fix);
                    flag.place.locate(error)
                }));
            }
        }
    }
    errors
}

/// Returns the folders that kubeadm mounts because the settings of etcd name them.
fn implied_folders(cluster: &Located, component: &Component) -> Vec<String> {
    match component.program {
        "etcd" => vec![
            cluster
                .get("etcd.local.dataDir")
                .text()
                .unwrap_or("/var/lib/etcd")
                .into(),
        ],
        "kube-apiserver" => ["caFile", "certFile", "keyFile"]
            .into_iter()
            .filter_map(|name| {
                cluster
                    .get("etcd.external")
                    .get(name)
                    .text()?
                    .rsplit_once('/')
            })
            .map(|(folder, _)| folder.into())
            .collect(),
        _ => Vec::new(),
    }
}

/// Returns the problem and the fix if the audit log cannot be kept in `volume`.
fn unwritable(volume: Option<&Value>, is_shipped: bool) -> Option<(String, String)> {
    let problem = match volume {
        None if !is_shipped => {
            "which is not in a mounted volume, so the log would be lost when the container is \
             replaced"
        }
        Some(volume) if volume["readOnly"] == true => "which is in a read-only volume",
        _ => return None,
    };
    let fix = "add its directory to apiServer.extraVolumes, with `pathType: DirectoryOrCreate` \
        and without readOnly";
    Some((problem.into(), fix.into()))
}

/// Returns the problem and the fix if a component cannot read a file that is in none of its
/// `extraVolumes`.
fn unreadable(
    config: &Config,
    component: &Component,
    path: &str,
    is_shipped: bool,
) -> Option<(String, String)> {
    const SHIP: &str = "add the file to node.files for all control-plane nodes";
    let section = component.section;
    if component.always_sees(path) {
        let is_missing =
            is_within(path, PKI_FOLDER) && !is_shipped && is_surely_missing(config, path);
        return is_missing.then(|| ("which is not on the machines".into(), SHIP.into()));
    }
    let fix = match component.takes_volumes() {
        true if is_shipped => return None,
        true => format!("{SHIP}, or add it to {section}.extraVolumes"),
        false => format!("put the file under {PKI_FOLDER}/etcd with node.files"),
    };
    Some((format!("which is not mounted in the {section} pod"), fix))
}

/// Returns whether some control-plane node cannot have the file at `path`, given that it is not
/// among the [`shipped_paths`].
fn is_surely_missing(config: &Config, path: &str) -> bool {
    let in_pki = path
        .strip_prefix(PKI_FOLDER)
        .and_then(|rest| rest.strip_prefix('/'));
    let stem = in_pki.and_then(|name| name.rsplit_once('.'));
    let is_made = stem.is_some_and(|(stem, end)| {
        PKI_FILES.contains(&stem) && ["crt", "key", "pub"].contains(&end)
    });
    let is_shipped = path == ENCRYPTION_PATH && config.kubernetes.encrypt_secrets;
    !is_made && !is_shipped && is_not_provided(config, path)
}

/// Returns whether the user surely does not put the file at `path` on some control-plane node.
pub(super) fn is_not_provided(config: &Config, path: &str) -> bool {
    control_plane_variants(config).iter().any(|pool| {
        !has_own_setup(&pool.node) && pool.node.files.iter().all(|file| file.path != path)
    })
}
