//! Handles the files in `manifests/` and `openshift/` that are not shipped as they are: it translates
//! Butane configs, and refuses kustomizations.

use super::{
    copies::render,
    extra,
    folder::{ButaneFiles, entries},
    kustomize,
    original::{Original, Originals, ReadOriginals},
};
use crate::foundation::{groups::MANIFEST_FILES, inputs::InstallConfig, plan::Plan};
use asset_graph::{Diagnostic, Files, Result, register};
use programs::butane;
use std::collections::BTreeSet;

asset!(
    /// Writes the MachineConfig of each Butane config in a manifest folder beside it.
    ButaneManifests = "butane-manifests",
    render(
        config: InstallConfig,
        sources: ReadOriginals = |plan| ReadOriginals::new("butane-files", plan, |plan| Ok(originals(plan))),
    ) -> Files
);
register!(MANIFEST_FILES, |plan: Plan| ButaneManifests::if_any(plan));

impl ButaneManifests {
    /// Returns the asset, or `None` if no manifest folder has a Butane config.
    pub(super) fn if_any(plan: &Plan) -> Option<Self> {
        let folders = plan.manifest_folders().iter();
        let mut paths = folders.flat_map(|folder| entries(&plan.dir.join(folder)));
        paths
            .any(|path| butane::has_extension(&path))
            .then_some(Self)
    }
}

/// Returns the Butane configs in the manifest folders, by the path of their MachineConfig.
pub(crate) fn originals(plan: &Plan) -> Originals {
    let mut originals = Originals::new();
    for folder in plan.manifest_folders() {
        let paths = entries(&plan.dir.join(folder));
        for config in ButaneFiles::among(&paths, &plan.environment.programs()).configs {
            let copy = format!("{folder}/{}", config.copy_name());
            originals.insert(copy, vec![Original::Butane(config.into())]);
        }
    }
    originals
}

/// Returns the entries of the manifest folders that are Butane configs or are embedded by one, as
/// paths in the install directory. Fails if a manifest folder has a kustomization.
pub(crate) fn butane_inputs(plan: &Plan) -> Result<BTreeSet<String>> {
    let mut inputs = BTreeSet::new();
    for folder in plan.manifest_folders() {
        let paths = entries(&plan.dir.join(folder));
        let butane_files = ButaneFiles::among(&paths, &plan.environment.programs());
        for path in paths {
            let name = format!(
                "{folder}/{}",
                path.file_name().unwrap_or_default().display()
            );
            if butane_files.uses(&path) {
                inputs.insert(name);
            } else if kustomize::is_kustomization(&path) {
                let problem = format!(
                    "is a kustomization, but the files in {folder}/ are used as they are, without \
                     running kustomize"
                );
                let fix = "move the kustomization and its files to a separate directory, and list \
                    that directory in extraManifests";
                return Err(Diagnostic::error(problem, fix)
                    .named("invalid-manifest")
                    .in_file(name)
                    .into());
            }
        }
    }
    Ok(inputs)
}

/// Returns the originals of all manifests: the Butane configs in the manifest folders, and what
/// `extraManifests` names. An entry that cannot be listed is skipped, since its asset reports it.
pub(crate) fn all_originals(plan: &Plan) -> Vec<Original> {
    let in_folders = originals(plan).into_values().flatten();
    in_folders.chain(extra::listed(plan)).collect()
}
