//! `create pki`: fills a PKI folder with the CAs and keys that it lacks.

use super::{git::secret_files::SecretFiles, open::Session};
use crate::foundation::{identity::algorithm, pki_folder, plan::Plan};
use asset_graph::{Diagnostic, Result, exclude_from_git, inherit_owner, real_path};
use jiff::Timestamp;
use pki::{Algorithm, folder};
use programs::Programs;
use std::path::{Path, PathBuf};

/// The result of `create pki`: a folder that now has all of a cluster's CAs and keys.
pub struct PkiFolder {
    /// The folder's path.
    pub path: PathBuf,
    /// The names of the files that were missing and have been written.
    pub written: Vec<String>,
    /// Warnings about the folder's CAs and keys. Empty after [`Session::create_pki`], which sends
    /// them to the session's listener instead.
    pub warnings: Vec<Diagnostic>,
}

impl Session<'_> {
    /// Generates the CAs and keys that are missing from the folder at `path`, which defaults to the
    /// config's `pki.folder`. Git is told to ignore the keys before they are written.
    pub fn create_pki(self, path: Option<&Path>) -> Result<PkiFolder> {
        let Some(path) = path.map(Path::to_owned).or(self.plan.pki_folder()) else {
            let fix = "add `pki: {folder: ./pki}` to the config, or pass a directory with --path";
            return Err(Diagnostic::error("pki.folder is not set in the config", fix).into());
        };
        self.reporter.refuse_denied_warnings()?;
        self.ignore_before_any_run(&path)?;
        let mut folder = write_missing(Some(&self.plan), &path)?;
        self.reporter.warn(std::mem::take(&mut folder.warnings));
        self.reporter.refuse_denied_warnings()?;
        Ok(folder)
    }
}

/// Generates the CAs and keys that are missing from the folder at `path`, and checks the folder. It
/// needs no config: new keys are ECDSA P-256.
pub fn create_pki(path: &Path) -> Result<PkiFolder> {
    write_missing(None, path)
}

fn write_missing(plan: Option<&Plan>, path: &Path) -> Result<PkiFolder> {
    let (algorithm, dir, now) = match plan {
        Some(plan) => (algorithm(&plan.config), plan.dir.as_path(), plan.now),
        None => (Algorithm::EcdsaP256, Path::new("."), Timestamp::now()),
    };
    let new_folders: Vec<&Path> = path
        .ancestors()
        .take_while(|folder| !folder.exists())
        .collect();
    let programs = plan.map_or(Programs::default(), |plan| plan.environment.programs());
    // Keys inside the install directory are covered by its .gitignore.
    if plan.is_none_or(|plan| plan.keys_to_ignore(path).is_empty()) {
        let keys = folder::key_files().map(|key| (resolved(&path.join(key)), true));
        exclude_from_git(&resolved(path), &keys.collect(), &programs);
    }
    let written = folder::create(path, algorithm, now)
        .map_err(|problem| pki_folder::explain(problem, path, dir))?;
    for folder in new_folders.into_iter().rev() {
        inherit_owner(folder);
    }
    for name in &written {
        let file = path.join(name);
        inherit_owner(file.parent().unwrap_or(path));
        inherit_owner(&file);
    }
    let mut warnings = pki_folder::check(path, dir, now)?.warnings;
    warnings.extend(SecretFiles::warnings_for_pki_folder(path, &programs));
    Ok(PkiFolder {
        path: path.into(),
        written,
        warnings,
    })
}

impl Plan {
    /// Returns the paths of the private keys, existing or expected, in the PKI folder `folder`,
    /// relative to the install directory. The list is empty if `folder` is outside that directory.
    pub(super) fn keys_to_ignore(&self, folder: &Path) -> Vec<String> {
        match resolved(folder).strip_prefix(resolved(&self.dir)) {
            Ok(inside) if !inside.starts_with("..") => folder::key_files()
                .map(String::from)
                .chain(pki_folder::keys_in(folder))
                .map(|key| inside.join(key).display().to_string())
                .collect(),
            _ => Vec::new(),
        }
    }
}

/// Returns a path with its symbolic links followed, or unchanged if that fails.
fn resolved(path: &Path) -> PathBuf {
    real_path(path).unwrap_or(path.into())
}
