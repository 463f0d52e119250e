//! Copies what the config's `extraManifests` lists into `manifests/`, with Butane configs translated
//! and kustomizations built. Like generated files, the copies can be patched and edited, and are
//! applied to the cluster.

use super::{
    butane::ButaneFile,
    copies::render,
    folder::{ButaneFiles, entries},
    kustomize::{self, Kustomization},
    original::{Original, Originals, ReadOriginals},
    skipped::is_hidden,
    source_file::has_manifest_extension,
    split::is_without_content,
};
use crate::foundation::{groups::MANIFEST_FILES, inputs::InstallConfig, plan::Plan};
use asset_graph::{Diagnostic, Error, Files, Result, real_path, register};
use install_config::Config;
use programs::{Programs, butane};
use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};
use url::Url;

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
    sources: ReadOriginals = |plan| ReadOriginals::new("extraManifests", plan, originals_of),
) -> Files);
register!(MANIFEST_FILES, |plan: Plan| ExtraManifests::if_any(plan));

impl ExtraManifests {
    /// Returns the asset that copies the files, or `None` if the config lists none.
    pub(super) fn if_any(plan: &Plan) -> Option<Self> {
        (!plan.config.extra_manifests.is_empty()).then_some(Self)
    }
}

/// Returns the [`originals`] of a run.
pub(crate) fn originals_of(plan: &Plan) -> Result<Originals> {
    let programs = plan.environment.programs();
    originals(&plan.dir, &plan.config, plan.manifest_folders(), &programs)
}

/// Returns what `extraManifests` names, by the path of its copy within the install directory `dir`.
/// Only oc-mirror's mirror sets may share a copy. Fails if other files would, if an entry cannot be
/// listed, or if it lies in one of the `manifest_folders`.
pub(crate) fn originals(
    dir: &Path,
    config: &Config,
    manifest_folders: &[&str],
    programs: &Programs,
) -> Result<Originals> {
    let mut originals = Originals::new();
    let mut seen = BTreeSet::new();
    let mut shipped_folders = Vec::new();
    for folder in manifest_folders.iter().map(|name| dir.join(name)) {
        shipped_folders
            .push(real_path(&folder).map_err(|error| Error::unreadable(&folder, error))?);
    }
    for index in 0..config.extra_manifests.len() {
        for original in list(dir, config, index, programs)?.originals {
            let path = original.path();
            let real = real_path(path).map_err(|error| Error::unreadable(path, error))?;
            if shipped_folders
                .iter()
                .any(|folder| real.starts_with(folder))
            {
                let (problem, fix) = match original {
                    Original::Kustomization(_) => (
                        "is in a directory whose files are used as they are, without running \
                         kustomize",
                        "move the kustomization out of that directory",
                    ),
                    _ => (
                        "is already included, because it is in a manifest directory",
                        "remove this entry",
                    ),
                };
                return Err(
                    entry_error(index, format!("{} {problem}", path.display()), fix).into(),
                );
            }
            let name = original.copy_name();
            if !seen.insert((name.clone(), real)) {
                continue;
            }
            let copy = format!("{FOLDER}/{name}");
            let joined = originals.entry(copy.clone()).or_default();
            if let Some(other) = joined.first()
                && !MIRROR_SETS.contains(&name.as_str())
            {
                let (other, path) = (other.path().display(), path.display());
                let problem = format!("{other} and {path} would both be copied to {copy}");
                return Err(entry_error(index, problem, "rename one of the files").into());
            }
            joined.push(original);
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

/// Returns an error if `entry`, at `index` in `extraManifests`, is a URL. The message does not
/// repeat the URL, which may contain a token.
fn url_error(index: usize, entry: &str) -> Option<Diagnostic> {
    let url = Url::parse(entry).ok().filter(|_| entry.contains("://"))?;
    let (problem, fix) = match url.scheme() {
        "file" => (
            "is a URL, but a path is required",
            "remove the file:// prefix",
        ),
        _ => (
            "is a URL, but rendering is offline, so installer does not download manifests",
            "download the file first, and list its path, relative to the install directory",
        ),
    };
    Some(entry_error(index, problem.into(), fix))
}

/// Returns what each entry of `extraManifests` names. An entry that cannot be listed is skipped,
/// since the asset reports it.
fn listings(plan: &Plan) -> impl Iterator<Item = Listing> {
    let programs = plan.environment.programs();
    (0..plan.config.extra_manifests.len())
        .flat_map(move |index| list(&plan.dir, &plan.config, index, &programs))
}

/// Returns the originals in the entries of `extraManifests` that can be listed.
pub(super) fn listed(plan: &Plan) -> impl Iterator<Item = Original> {
    listings(plan).flat_map(|listing| listing.originals)
}

/// Returns the paths of the files in `extraManifests` that hold no object, and so get no copy.
pub(crate) fn empty_sources(plan: &Plan) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for original in listed(plan) {
        if let Original::Plain(path) = original
            && yaml::read_file(&path).is_ok_and(|bytes| is_without_content(&bytes))
        {
            paths.push(path);
        }
    }
    paths
}

/// Returns the sorted paths of what is left out of the folders in `extraManifests`.
pub(crate) fn skipped_sources(plan: &Plan) -> BTreeSet<PathBuf> {
    let mut paths = BTreeSet::from_iter(listings(plan).flat_map(|listing| listing.skipped));
    for original in listed(plan) {
        paths.remove(original.path());
    }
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
            let problem = format!("includes a file that would replace the generated {path}");
            Diagnostic::error(
                problem,
                "rename your file, or change the generated file with `patches`",
            )
            .named("invalid-config")
            .in_field("extraManifests")
            .into()
        }
        other => other,
    }
}

/// What one entry of `extraManifests` names.
#[derive(Default)]
struct Listing {
    originals: Vec<Original>,
    /// The hidden files in the entry's folder, and others that are no manifests, such as a README.
    skipped: Vec<PathBuf>,
}

/// Lists the entry of `extraManifests` at `index`: a kustomization, a Butane config, a manifest, or
/// a folder of the last two.
fn list(dir: &Path, config: &Config, index: usize, programs: &Programs) -> Result<Listing> {
    let entry = &config.extra_manifests[index];
    let path = dir.join(entry);
    if !path.exists()
        && let Some(error) = url_error(index, entry)
    {
        return Err(error.into());
    }
    let refusal = |problem: String| -> Error {
        let fix = "list a manifest file, a directory of .yaml, .yml, .json and .bu files, or a \
            directory with a kustomization.yaml";
        entry_error(index, format!("{}: {problem}", path.display()), fix).into()
    };
    let is_folder = match path.metadata() {
        Ok(metadata) => metadata.is_dir(),
        Err(error) if yaml::is_absence(&error) => {
            let problem = format!("{}: {error}", path.display());
            let fix = "create the file, or correct the path";
            return Err(entry_error(index, problem, fix).into());
        }
        Err(error) => return Err(refusal(error.to_string())),
    };
    let kustomization = kustomize::find_in(&path)
        .or_else(|| kustomize::is_kustomization(&path).then(|| path.clone()));
    let mut listing = Listing::default();
    if let Some(file) = kustomization {
        listing
            .originals
            .push(Original::Kustomization(Kustomization::new(dir, file)));
    } else if is_folder {
        listing = list_folder(&path, programs, &refusal)?;
    } else if butane::has_extension(&path) && path.is_file() {
        let mut file = ButaneFile::open(&path, programs);
        let is_listed = |other: &Path| {
            let mut entries = config.extra_manifests.iter().map(|entry| dir.join(entry));
            entries.any(|entry| entry == other || Some(&*entry) == other.parent())
        };
        file.find_hand_translation(is_listed, programs);
        listing.originals.push(Original::Butane(file.into()));
    } else if has_manifest_extension(&path) {
        listing.originals.push(Original::Plain(path.clone()));
    }
    let mut paths = listing.originals.iter().map(Original::path);
    if let Some(irregular) = paths.find(|path| !path.is_file()) {
        let name = irregular.file_name().unwrap_or_default().display();
        return Err(refusal(format!(
            "{name} is a broken symlink, a pipe or a device"
        )));
    }
    if listing.originals.is_empty() {
        return Err(refusal("contains no manifest".into()));
    }
    Ok(listing)
}

/// Lists a folder that has no kustomization. A subfolder is an error, since its manifests would be
/// missed silently, unless it has the files of a Butane config, or oc-mirror's signatures.
/// `refusal` makes the error for a problem.
fn list_folder(
    folder: &Path,
    programs: &Programs,
    refusal: &dyn Fn(String) -> Error,
) -> Result<Listing> {
    let mut paths = Vec::new();
    for folder in [folder, &folder.join(SIGNATURES)] {
        if folder.is_dir() {
            folder
                .read_dir()
                .map_err(|error| refusal(error.to_string()))?;
            paths.extend(entries(folder));
        }
    }
    paths.sort();
    let butane_files = ButaneFiles::among(&paths, programs);
    let mut listing = Listing::default();
    for path in paths {
        if is_expected_from_oc_mirror(&path) || butane_files.uses(&path) {
            continue;
        } else if !is_hidden(&path) && path.is_dir() {
            // The folder may be that of a config which cannot be read.
            let unread = butane_files.configs.iter().find_map(ButaneFile::error);
            let name = path.file_name().unwrap_or_default().display();
            let problem = match kustomize::find_in(&path) {
                Some(_) => {
                    format!(
                        "contains the kustomization {name}, which needs its own entry in \
                         extraManifests"
                    )
                }
                None => {
                    format!("contains the subdirectory {name}, but subdirectories are not read")
                }
            };
            return Err(unread.cloned().unwrap_or_else(|| refusal(problem)));
        } else if !is_hidden(&path) && has_manifest_extension(&path) {
            listing.originals.push(Original::Plain(path));
        } else if path.parent() == Some(folder) {
            listing.skipped.push(path);
        }
    }
    let configs = butane_files.configs.into_iter();
    listing
        .originals
        .extend(configs.map(|file| Original::Butane(file.into())));
    Ok(listing)
}
