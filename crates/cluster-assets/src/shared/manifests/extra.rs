//! Copies the files that the config's `extraManifests` lists into `manifests/`. Like generated
//! files, the copies can be patched and edited, and are applied to the cluster.

use super::{
    notation::{Notation, frozen_documents},
    patches::{CUSTOMIZED, PatchSet},
    source_file::{SourceFile, has_manifest_extension},
    split::{holds_a_secret, is_without_content},
};
use crate::foundation::{
    groups::MANIFEST_FILES,
    inputs::{InstallConfig, Preloaded},
    plan::Plan,
};
use asset_graph::{Diagnostic, Error, Files, Result, real_path, register};
use install_config::Config;
use serde_json::Value;
use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

/// The name of the `ExtraManifests` asset in the asset graph.
const NAME: &str = "extra-manifests";
/// The folder of the install directory into which the files of `extraManifests` are copied.
const FOLDER: &str = "manifests";
/// The subfolder in which version 1 of oc-mirror puts the ConfigMaps with the release's signatures.
const SIGNATURES: &str = "release-signatures";
/// What version 1 of oc-mirror writes beside its manifests, and does not mean for the cluster.
const BESIDE_SIGNATURES: [&str; 2] = ["charts", "mapping.txt"];
/// The files with the mirror sets, which every folder of oc-mirror has. Those of one name are joined
/// into one copy, so that its path, and with it an edit or a patch, does not depend on the list.
const MIRROR_SETS: [&str; 2] = ["idms-oc-mirror.yaml", "itms-oc-mirror.yaml"];

asset!(ExtraManifests = NAME, render(
    config: InstallConfig,
    sources: Preloaded<BTreeMap<String, SourceFile>> = |plan| Preloaded::new("extraManifests", read_all(plan)),
) -> Files);
register!(MANIFEST_FILES, |plan: Plan| ExtraManifests::if_any(plan));

impl ExtraManifests {
    /// Returns the asset that copies the files, or `None` if the config lists none.
    pub(super) fn if_any(plan: &Plan) -> Option<Self> {
        (!plan.config.extra_manifests.is_empty()).then_some(Self)
    }
}

/// Returns the copies of the `extraManifests` files, with the config's patches applied. `sources`
/// has each original by the path of its copy.
pub(crate) fn render(config: &Config, sources: &BTreeMap<String, SourceFile>) -> Result<Files> {
    let patches = PatchSet::new(&config.patches);
    let mut files = Files::new();
    for (path, source) in sources {
        let in_file = |error: yaml::Error| error.in_file(path);
        let parts = yaml::split(&source.text);
        let mut documents = Vec::new();
        for (_, part) in &parts {
            documents.push(
                frozen_documents(part)
                    .map_err(in_file)?
                    .pop()
                    .unwrap_or_default(),
            );
        }
        let patched = patches.apply(path, documents, false)?;
        files = patched.add_labels(files, path);
        if patched.is_left_out() {
            continue;
        }
        let text = if patched.is_changed() {
            rewrite(&parts, &patched.documents).map_err(in_file)?
        } else {
            source.text.clone()
        };
        let is_secret = source.was_encrypted || holds_a_secret(text.as_bytes());
        files = files
            .with_label(path, CUSTOMIZED)
            .with_secret_if(is_secret, path, text);
    }
    Ok(files)
}

/// Returns the text of a YAML or JSON file after patching. `parts` has each document's first line
/// number and original text, and `documents` has its new value. Null documents are left out.
fn rewrite(
    parts: &[(usize, &str)],
    documents: &[Value],
) -> std::result::Result<String, yaml::Error> {
    let mut text = String::new();
    for ((_, part), document) in parts
        .iter()
        .zip(documents)
        .filter(|(_, document)| !document.is_null())
    {
        let new = Notation::of(part).rewrite(part, document)?;
        if !text.is_empty() && !new.lines().any(|line| line.starts_with("---")) {
            text += "---\n";
        }
        text += &new;
    }
    Ok(text)
}

/// Reads every file that `extraManifests` names, and returns them by the path of their copy.
fn read_all(plan: &Plan) -> Result<BTreeMap<String, SourceFile>> {
    let programs = plan.environment.programs();
    originals(&plan.dir, &plan.config, plan.manifest_folders())?
        .into_iter()
        .map(|(copy, paths)| Ok((copy, SourceFile::join(&paths, &programs)?)))
        .collect()
}

/// Returns the paths of the files that `extraManifests` names, by the path of their copy within the
/// install directory `dir`. Only oc-mirror's mirror sets may share a copy. Fails if other files
/// would, if an entry cannot be listed, or if it lies in one of the `manifest_folders`.
pub(crate) fn originals(
    dir: &Path,
    config: &Config,
    manifest_folders: &[&str],
) -> Result<BTreeMap<String, Vec<PathBuf>>> {
    let mut originals = BTreeMap::<String, Vec<PathBuf>>::new();
    let mut seen = BTreeSet::new();
    let mut shipped_folders = Vec::new();
    for folder in manifest_folders.iter().map(|name| dir.join(name)) {
        shipped_folders
            .push(real_path(&folder).map_err(|error| Error::unreadable(&folder, error))?);
    }
    for (index, entry) in config.extra_manifests.iter().enumerate() {
        let entry_path = dir.join(entry);
        let paths = list_manifests(&entry_path).map_err(|problem| {
            entry_error(
                index,
                format!("{}: {problem}", entry_path.display()),
                "name a file, or a folder of .yaml, .yml and .json files",
            )
        })?;
        for path in paths {
            let real = real_path(&path).map_err(|error| Error::unreadable(&path, error))?;
            if shipped_folders
                .iter()
                .any(|folder| real.starts_with(folder))
            {
                return Err(entry_error(
                    index,
                    format!("{} is shipped from where it lies", path.display()),
                    "remove this entry",
                )
                .into());
            }
            let name = path.file_name().unwrap_or_default().display().to_string();
            if !seen.insert((name.clone(), real)) {
                continue;
            }
            let copy = format!("{FOLDER}/{name}");
            let joined = originals.entry(copy.clone()).or_default();
            if let Some(other) = joined.first()
                && !MIRROR_SETS.contains(&name.as_str())
            {
                let (other, path) = (other.display(), path.display());
                let problem = format!("{other} and {path} would both become {copy}");
                return Err(entry_error(index, problem, "rename one").into());
            }
            joined.push(path);
        }
    }
    Ok(originals)
}

/// Returns an error in the item of `extraManifests` at `index`.
fn entry_error(index: usize, problem: String, fix: &str) -> Diagnostic {
    Diagnostic::error(problem, fix)
        .named("invalid-config")
        .in_field(format!("extraManifests[{index}]"))
}

/// Returns the paths of the files that `extraManifests` names, with folders expanded. An entry that
/// cannot be listed is skipped, since [`read_all`] reports it.
pub(crate) fn sources(plan: &Plan) -> Vec<PathBuf> {
    let entry_paths = plan
        .config
        .extra_manifests
        .iter()
        .map(|entry| plan.dir.join(entry));
    entry_paths
        .flat_map(|entry_path| list_manifests(&entry_path))
        .flatten()
        .collect()
}

/// Returns the paths of the files in `extraManifests` that hold no object, and so get no copy.
pub(crate) fn empty_sources(plan: &Plan) -> Vec<PathBuf> {
    let mut paths = sources(plan);
    paths.retain(|path| yaml::read_file(path).is_ok_and(|bytes| is_without_content(&bytes)));
    paths
}

/// Returns the sorted paths of what is left out of the folders in `extraManifests`.
pub(crate) fn skipped_sources(plan: &Plan) -> BTreeSet<PathBuf> {
    let folders = plan
        .config
        .extra_manifests
        .iter()
        .map(|entry| plan.dir.join(entry));
    // `read_all` reports a folder that cannot be listed.
    let entries = folders
        .filter(|folder| list_manifests(folder).is_ok())
        .flat_map(|folder| folder.read_dir());
    let mut paths = BTreeSet::from_iter(entries.flatten().flatten().map(|entry| entry.path()));
    for path in sources(plan) {
        paths.remove(&path);
    }
    paths.retain(|path| !is_expected_from_oc_mirror(path));
    paths
}

/// Returns whether `path` is one of the folders, or the list of images, that version 1 of oc-mirror
/// writes beside its manifests.
fn is_expected_from_oc_mirror(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    (name == SIGNATURES || BESIDE_SIGNATURES.iter().any(|other| name == *other))
        && path.with_file_name(SIGNATURES).is_dir()
}

/// Rewords the error that two assets write one path, if a file from `extraManifests` is the cause,
/// so that it points to that config field. Any other error is returned unchanged.
pub(crate) fn explain_clash(error: Error) -> Error {
    match error {
        Error::TwoOwners {
            path,
            first,
            second,
        } if first == NAME || second == NAME => {
            let problem = format!("has a file that would replace the generated {path}");
            Diagnostic::error(
                problem,
                "rename it, or change the generated one with patches",
            )
            .named("invalid-config")
            .in_field("extraManifests")
            .into()
        }
        other => other,
    }
}

/// Returns the sorted paths of the YAML and JSON files at `entry_path`, a file or a folder named in
/// `extraManifests`. Hidden files and others, such as a README, are skipped. The error describes
/// the problem: a subfolder is one, since its manifests would be missed silently. Only oc-mirror's
/// subfolder of signatures is read too.
fn list_manifests(entry_path: &Path) -> std::result::Result<Vec<PathBuf>, String> {
    let mut paths = Vec::new();
    let mut entries = Vec::new();
    if entry_path
        .metadata()
        .map_err(|error| error.to_string())?
        .is_dir()
    {
        for folder in [entry_path, &entry_path.join(SIGNATURES)] {
            if folder.is_dir() {
                entries.push(folder.read_dir().map_err(|error| error.to_string())?);
            }
        }
    } else {
        paths.push(entry_path.to_owned());
    }
    for entry in entries.into_iter().flatten() {
        let entry = entry.map_err(|error| error.to_string())?;
        if entry.file_name().as_encoded_bytes().starts_with(b".")
            || is_expected_from_oc_mirror(&entry.path())
        {
            continue;
        } else if entry.path().is_dir() {
            return Err(format!(
                "holds the folder {}, and only files are read",
                entry.file_name().display()
            ));
        }
        paths.push(entry.path());
    }
    paths.retain(|path| has_manifest_extension(path));
    paths.sort();
    if let Some(irregular) = paths.iter().find(|path| !path.is_file()) {
        let name = irregular.file_name().unwrap_or_default().display();
        return Err(format!("{name} is a link to nothing, a pipe or a device"));
    }
    if paths.is_empty() {
        Err("holds no manifest".into())
    } else {
        Ok(paths)
    }
}
