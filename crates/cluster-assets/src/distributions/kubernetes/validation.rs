//! Checks the final files in `kubeadm/` by the rules of the programs that read them: kubeadm, the
//! kubelet, kube-proxy and the control plane.
//!
//! Each document's fields and types are checked first. The rules that relate several values
//! pass over a value of the wrong type.

mod cluster;
mod config_files;
mod control_plane_flags;
mod drift;
mod file;
mod flag_paths;
mod kube_proxy;
mod kubelets;
mod node;
mod node_files;
mod patches;

use super::{
    documents::KubeadmKind,
    kubeadm_files::{INIT_PATH, join_path},
};
use crate::shared::{
    checks::{RunResult, check_content},
    components::{
        names::Version,
        node_flags::without_repeats,
        place::{Located, Place},
        schema,
    },
};
use asset_graph::Diagnostic;
use file::{File, without_type};
use install_config::{Distribution, Lint, did_you_mean};
use std::collections::BTreeSet;

check_content!(kubeadm_files, if |plan| plan.generates_for(Distribution::Kubernetes));

/// Refuses each setting in `kubeadm/` that would stop a program on the nodes, or have no effect.
fn kubeadm_files(result: &RunResult) -> Vec<Diagnostic> {
    let config = result.plan.config();
    let version = Version::of(config);
    let init = config
        .control_plane
        .iter()
        .map(|pool| (INIT_PATH.into(), pool));
    let joins = config.pools().map(|pool| (join_path(pool), pool));
    let read = |(path, pool)| File::read(result, path, pool);
    let files: Vec<File> = init.chain(joins).filter_map(read).collect();

    let mut findings = Vec::new();
    for file in &files {
        findings.extend(check_documents(file, version));
    }
    let patches = patches::read(result, &mut findings);

    let init = files.iter().find(|file| file.is_init());
    if let Some(init) = init {
        let cluster = init.document(KubeadmKind::Cluster);
        let pod_mounts = |component: &str| patches::mount_paths(&patches, component);
        findings.extend(drift::in_cluster(config, &cluster));
        findings.extend(cluster::check(config, &cluster));
        findings.extend(control_plane_flags::check(&cluster, &patches, version));
        findings.extend(flag_paths::check(config, &cluster, pod_mounts));
        findings.extend(config_files::check(config, init.pool, &cluster));
        findings.extend(kube_proxy::check(&init.document(KubeadmKind::KubeProxy)));
    }
    for file in &files {
        findings.extend(drift::in_node(config, file));
        findings.extend(node::check(config, file, !patches.is_empty()));
        findings.extend(node_files::in_the_way(config, file));
        findings.extend(kubelets::check(config, file, init, &patches));
    }
    without_repeats(findings)
}

/// Checks that kubeadm reads each document of a file, and the fields and types in it.
fn check_documents(file: &File, version: Version) -> Vec<Diagnostic> {
    let mut findings = Vec::new();
    let mut seen = BTreeSet::new();
    for document in file.documents.iter().filter(|one| !one.value.is_null()) {
        let located = Located {
            value: &document.value,
            place: Place::value(&file.path, document.line, ""),
        };
        let (kind, api_version) = (located.get("kind"), located.get("apiVersion"));
        let (Some(name), Some(_)) = (kind.text(), api_version.text()) else {
            let problem = "kubeadm rejects a document without apiVersion and kind";
            findings.push(located.error(problem, "add them, or remove the document"));
            continue;
        };
        match KubeadmKind::of(&document.value) {
            _ if !seen.insert(name) => findings.push(kind.error(
                format!("kubeadm rejects a second {name}"),
                "move this document's fields into the first one",
            )),
            Some(known) if known.is_for_init() == file.is_init() => {
                findings.extend(check_fields(&located, known, version));
            }
            known => findings.push(ignored_document(&kind, name, known)),
        }
    }
    findings
}

/// Checks the `apiVersion` of a document, and then its fields.
fn check_fields(document: &Located, kind: KubeadmKind, version: Version) -> Vec<Diagnostic> {
    let api_version = document.get("apiVersion");
    if api_version.value != kind.api_version() {
        return vec![api_version.error(
            format!("must be {}", kind.api_version()),
            "use that API version; `kubeadm config migrate` converts older documents",
        )];
    }
    let fields = Located {
        value: &without_type(document.value),
        place: document.place.clone(),
    };
    schema::check(&fields, kind.name(), version)
}

/// Returns the error for a document that kubeadm does not read from its file. `known` is the
/// document's kind if another file may have it.
fn ignored_document(kind: &Located, name: &str, known: Option<KubeadmKind>) -> Diagnostic {
    let fix = match known {
        Some(KubeadmKind::Kubelet) => format!(
            "move it to {INIT_PATH}, which applies to all nodes, or to \
             kubeadm/patches/kubeletconfiguration.yaml"
        ),
        Some(KubeadmKind::Join) => "move it to its pool's join file".into(),
        Some(_) => format!("move it to {INIT_PATH}, which applies to all nodes"),
        None => did_you_mean(name, KubeadmKind::ALL.map(KubeadmKind::name))
            .unwrap_or_else(|| "put Kubernetes objects in manifests/".into()),
    };
    let problem = format!("kubeadm ignores a {name} in this file");
    kind.error_as(Lint::KubeadmIgnores, problem, fix)
}
