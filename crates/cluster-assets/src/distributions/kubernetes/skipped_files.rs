//! Warns of files that the user has put in `kubeadm/` and that are not copied to any node.

use super::component_patches;
use crate::shared::checks::{RunResult, check};
use asset_graph::Diagnostic;
use install_config::{Distribution, Lint};
use std::{collections::BTreeSet, fs};

check!(files_not_shipped, if |plan| plan.generates_for(Distribution::Kubernetes));

/// Warns of each file or folder in `kubeadm/` that no node gets. Generated files, dotfiles and
/// `patches/` are not reported.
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
    let warning = Lint::SkippedFile.warning(
        "is skipped: kubeadm/ ships only its generated files and patches/",
        "put a file on the nodes with node.userData, or move it away",
    );
    paths
        .iter()
        .map(|path| warning.clone().in_file(path))
        .collect()
}
