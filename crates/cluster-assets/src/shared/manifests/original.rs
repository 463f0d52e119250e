//! The kinds of the user's files from which a generated manifest is made, and the input asset that
//! reads them.

use super::{
    butane::ButaneFile,
    kustomize::{self, Kustomization},
    source_file::{InputFile, SourceFile},
};
use crate::foundation::{
    inputs::{Untracked, name_file},
    plan::Plan,
};
use asset_graph::{Asset, Diagnostic, Error, Kind, Parts, Result};
use install_config::Config;
use programs::Programs;
use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

/// What a generated manifest is a copy of, or is built from.
pub(crate) enum Original {
    /// A file of objects.
    Plain(PathBuf),
    Butane(Box<ButaneFile>),
    Kustomization(Kustomization),
}

/// The originals of generated manifests, by the path of the manifest in the install directory. Only
/// plain files share one.
pub(crate) type Originals = BTreeMap<String, Vec<Original>>;

impl Original {
    /// Returns the path of the file, which for a kustomization is its `kustomization.yaml`.
    pub(crate) fn path(&self) -> &Path {
        match self {
            Self::Plain(path) => path,
            Self::Butane(file) => &file.path,
            Self::Kustomization(kustomization) => &kustomization.path,
        }
    }

    /// Returns the file name of the generated manifest.
    pub(super) fn copy_name(&self) -> String {
        match self {
            Self::Plain(path) => path.file_name().unwrap_or_default().display().to_string(),
            Self::Butane(file) => file.copy_name(),
            Self::Kustomization(kustomization) => kustomization.copy_name(),
        }
    }

    /// Returns every file that the manifest depends on. A file need not exist.
    pub(crate) fn input_files(&self) -> Vec<InputFile> {
        match self {
            Self::Plain(path) => vec![InputFile::new(path, false)],
            Self::Butane(file) => file.input_files(),
            Self::Kustomization(kustomization) => kustomization.input_files(),
        }
    }

    /// Returns the content of the manifest that is made from `originals`, or `None` if none is.
    pub(crate) fn read(
        originals: &[Self],
        config: &Config,
        programs: &Programs,
    ) -> Result<Option<SourceFile>> {
        match originals {
            [Self::Butane(file)] => file.read(config, programs),
            [Self::Kustomization(kustomization)] => kustomization.read(programs).map(Some),
            plain => {
                SourceFile::join(&Vec::from_iter(plain.iter().map(Self::path)), programs).map(Some)
            }
        }
    }
}

/// The input asset that reads, translates and builds originals on every run.
#[derive(Hash)]
pub(crate) struct ReadOriginals {
    name: &'static str,
    plan: Untracked<Plan>,
    list: Untracked<fn(&Plan) -> Result<Originals>>,
}

/// The output of [`ReadOriginals`].
#[derive(Hash)]
pub(crate) struct Sources {
    /// The content of each manifest before the patches, by its path.
    pub(super) files: BTreeMap<String, SourceFile>,
    /// The files that were read. A change in one counts only if it changes `files`.
    inputs: Untracked<Vec<PathBuf>>,
}

impl ReadOriginals {
    /// Returns the asset called `name`, which reads what `list` returns.
    pub(super) fn new(
        name: &'static str,
        plan: &Plan,
        list: fn(&Plan) -> Result<Originals>,
    ) -> Self {
        Self {
            name,
            plan: Untracked(plan.clone()),
            list: Untracked(list),
        }
    }

    /// Fails if one of `inputs` holds a secret and so is not in this clone, which has no other
    /// secrets either. `validate` passes over that error.
    fn require_secrets(&self, inputs: &[InputFile]) -> Result<()> {
        let absent = &self.plan.0.absent_secret_inputs;
        let is_needed = |path: &&PathBuf| {
            // Without its own file, a kustomization looks like a folder of manifests.
            let is_beside = |input: &InputFile| {
                kustomize::has_name(path) && input.path.parent() == path.parent()
            };
            inputs
                .iter()
                .any(|input| path.starts_with(&input.path) || is_beside(input))
        };
        let Some(path) = absent.iter().find(is_needed) else {
            return Ok(());
        };
        let problem = "is missing: it contains a secret, so it was not committed to git";
        let error = Diagnostic::error(problem, "copy the file from the checkout that has it");
        Err(error.named("missing-secret").in_file(path.display()).into())
    }
}

impl Asset for ReadOriginals {
    type Plan = Plan;
    type Output = Sources;
    type Parents = ();
    const KIND: Kind<Sources> = Kind::INPUT;

    fn name(&self) -> String {
        self.name.into()
    }

    fn parents(&self, _: &Plan) {}

    fn generate(&self, (): ()) -> Result<Sources> {
        let plan = &self.plan.0;
        let originals = (self.list.0)(plan)?;
        let inputs = Vec::from_iter(originals.values().flatten().flat_map(Original::input_files));
        self.require_secrets(&inputs)?;
        let programs = plan.environment.programs();
        let (mut files, mut errors) = (BTreeMap::new(), Vec::new());
        for (copy, originals) in originals {
            match Original::read(&originals, &plan.config, &programs) {
                Ok(file) => files.extend(file.map(|file| (copy, file))),
                Err(Error::Refused(found)) => errors.extend(found),
                Err(other) => return Err(other),
            }
        }
        if !errors.is_empty() {
            return Err(Error::Refused(errors));
        }
        let inputs = Untracked(inputs.into_iter().map(|file| file.path).collect());
        Ok(Sources { files, inputs })
    }

    fn name_parts(&self, sources: &Sources, parts: &mut Parts) {
        for path in &sources.inputs.0 {
            name_file(&self.plan.0.dir, path, parts);
        }
    }
}
