//! Reads back `kubeadm/join-POOL.yaml`, a pool's config for `kubeadm join`, with the user's edits.

use super::{
    documents::{Document, EditedFile},
    kubeadm_files::{INIT_PATH, KubeadmFiles, join_path},
    schema,
};
use crate::{
    foundation::{declare::promised, plan::Plan},
    shared::{
        checks::{RunResult, check},
        manifests::generated::Written,
    },
};
use asset_graph::{Asset, Diagnostic, Files, Result};
use install_config::{Distribution, Pool};

/// The asset that parses and validates a pool's `kubeadm/join-POOL.yaml`, once for all of its
/// hosts.
#[derive(Clone, Hash)]
pub(super) struct JoinFile {
    /// The path of the pool's `kubeadm join` config in the install directory:
    /// `kubeadm/join-POOL.yaml`.
    pub(super) path: String,
}

impl JoinFile {
    pub(super) fn of(pool: &Pool) -> Self {
        Self {
            path: join_path(pool),
        }
    }
}

impl Asset for JoinFile {
    type Plan = Plan;
    type Output = Vec<Document>;
    type Parents = Written<KubeadmFiles>;

    fn name(&self) -> String {
        self.path.trim_end_matches(".yaml").replacen('/', "-", 1)
    }

    fn parents(&self, _: &Plan) -> Self::Parents {
        Written(KubeadmFiles)
    }

    fn generate(&self, files: &Files) -> Result<Vec<Document>> {
        let bytes = promised(files.get(&self.path), "a pool has a file in kubeadm/")?;
        schema::parse_and_check(&self.path, bytes)
    }
}

check!(ignored_in_join_files, if |plan| plan.generates_for(Distribution::Kubernetes));

/// Warns of each document and field that kubeadm would ignore in a `kubeadm/join-POOL.yaml` that
/// the user has edited.
fn ignored_in_join_files(result: &RunResult) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for report in &result.outcome.files {
        if report.path.starts_with("kubeadm/")
            && report.path != INIT_PATH
            && let Some(file) = EditedFile::of(report)
        {
            warnings.extend(schema::validate(&report.path, &file.edited).warnings);
        }
    }
    warnings
}
