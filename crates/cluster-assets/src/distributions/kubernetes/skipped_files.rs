//! Reports files that the user has put in `kubeadm/` and that are not copied to any node.

use super::component_patches;
use crate::shared::checks::{RunResult, check};
use asset_graph::Diagnostic;
use install_config::{Distribution, Lint};
use std::{collections::BTreeSet, fs, path::Path};

check!(files_not_shipped, if |plan| plan.generates_for(Distribution::Kubernetes));

/// Reports each file or folder in `kubeadm/` that no node gets. Generated files, dotfiles and
/// `patches/` are left out. A config for kubeadm is an error, since its settings are lost. Any other
/// file may be one that the config refers to.
fn files_not_shipped(result: &RunResult) -> Vec<Diagnostic> {
    let entries = fs::read_dir(result.plan.dir.join("kubeadm"))
        .into_iter()
        .flatten()
        .flatten();
    let mut paths: BTreeSet<String> = entries
        .map(|entry| format!("kubeadm/{}", entry.file_name().display()))
        .collect();
    paths.retain(|path| {
        result.file(path).is_none()
            && path != component_patches::FOLDER
            && !path.starts_with("kubeadm/.")
    });
    let finding = |path: &String| {
        let problem = "is skipped: in kubeadm/, only the generated files and patches/ are used";
        if is_kubeadm_config(&result.plan.dir.join(path)) {
            let fix = "move its settings into the generated files or into patches, then move the \
                file elsewhere";
            return Lint::SkippedFile.error(problem, fix);
        }
        let fix =
            "to put a file on the nodes, use node.userData. Otherwise move this file elsewhere";
        Lint::SkippedFile.warning(problem, fix)
    };
    let paths = paths.iter();
    paths.map(|path| finding(path).in_file(path)).collect()
}

/// Returns whether `path` is a YAML file with one of kubeadm's own documents.
fn is_kubeadm_config(path: &Path) -> bool {
    let is_yaml = path
        .extension()
        .is_some_and(|end| end == "yaml" || end == "yml");
    if !is_yaml || !path.is_file() {
        return false;
    }
    let bytes = yaml::read_file(path).unwrap_or_default();
    let documents = yaml::decode(&bytes).and_then(|text| yaml::documents(&text));
    documents.unwrap_or_default().iter().any(|document| {
        let version = document["apiVersion"].as_str();
        version.is_some_and(|version| version.starts_with("kubeadm.k8s.io/"))
            && document["kind"] != "UpgradeConfiguration"
            && document["kind"] != "ResetConfiguration"
    })
}
