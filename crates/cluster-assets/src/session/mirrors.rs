//! Finds the registry mirrors of an install directory without a run, for the commands that ask a
//! registry. It takes no lock, and decrypts only files that hold a mirror set.

use super::options::Options;
use crate::{
    distributions::openshift::{
        mirror_sets::{KINDS, Mirrors},
        mirrors,
    },
    shared::manifests::{
        copies, extra,
        generated::write_all,
        original::Original,
        patches::PatchSet,
        source_file::{SourceFile, has_manifest_extension},
        split::{file_name, split},
    },
};
use asset_graph::{Result, Store};
use install_config::Config;
use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

/// The folder that holds each file as it was last generated.
const BASES: &str = "state/base";
/// OpenShift's manifest folders.
const FOLDERS: [&str; 2] = ["manifests", "openshift"];

/// Returns the mirrors in `config`, in its `extraManifests` and in the manifest folders. Patches
/// apply. A file that the user has added, edited or deleted counts as it is on disk, and any other
/// as the next run would write it.
pub fn find_mirrors(options: &Options, config: &Config) -> Result<Mirrors> {
    let (dir, programs) = (&options.dir, options.environment.programs());
    let mut sources = BTreeMap::new();
    for (copy, mut originals) in extra::originals(dir, config, &FOLDERS, &programs)? {
        originals.retain(|original| !matches!(original, Original::Butane(_)));
        let mut inputs = originals.iter().flat_map(Original::input_files);
        if inputs.any(|input| !input.is_secret && may_have_mirror_set(&input.path)) {
            sources.extend(Original::read(&originals, config, &programs)?.map(|file| (copy, file)));
        }
    }
    let copies = copies::patched(config, &sources)?;
    let generated = write_all(mirrors::render(config)?, &PatchSet::new(&config.patches))?;
    let mut files = BTreeMap::from_iter(generated.iter().chain(copies.iter()));
    let deleted = deleted_manifests(dir);
    files.retain(|name, _| !deleted.contains(*name));

    let mut own = BTreeMap::new();
    for name in FOLDERS
        .iter()
        .flat_map(|folder| manifest_files(dir, folder))
    {
        let path = dir.join(&name);
        let matters = files.contains_key(name.as_str()) || may_have_mirror_set(&path);
        if matters && is_users(&path, &dir.join(BASES).join(&name)) {
            own.insert(name, SourceFile::read(&path, &programs)?);
        }
    }
    for (name, file) in &own {
        files.insert(name, file.text.as_bytes());
    }
    let mut manifests = Vec::new();
    for (name, bytes) in files {
        manifests.extend(split(name, bytes).map_err(|error| error.in_file(name))?);
    }
    Ok(Mirrors::of(config, &manifests))
}

/// Returns the generated files that the user has deleted from `manifests/`, and that the next run
/// does not write again. It writes all of them again if none is left.
fn deleted_manifests(dir: &Path) -> BTreeSet<String> {
    let is_missing = |name: &String| !dir.join(name).exists();
    let generated = manifest_files(&dir.join(BASES), "manifests");
    if !generated.is_empty() && generated.iter().all(is_missing) {
        return BTreeSet::new();
    }
    let known = Store::deleted_in(dir).into_iter().chain(generated);
    known.filter(is_missing).collect()
}

/// Returns the paths, within `dir`, of the files that are shipped from one of its folders.
fn manifest_files(dir: &Path, folder: &str) -> Vec<String> {
    let mut files = Vec::new();
    for entry in dir.join(folder).read_dir().into_iter().flatten().flatten() {
        let name = format!("{folder}/{}", entry.file_name().display());
        let path = entry.path();
        if !file_name(&name).starts_with('.') && has_manifest_extension(&path) && path.is_file() {
            files.push(name);
        }
    }
    files
}

fn read_text(path: &Path) -> Option<String> {
    yaml::decode(&yaml::read_file(path).ok()?).ok()
}

/// Returns whether a file has the key under which a mirror set lists its sources. sops leaves keys
/// readable. A file that cannot be read counts, so that reading it again gives the error.
fn may_have_mirror_set(path: &Path) -> bool {
    read_text(path).is_none_or(|text| KINDS.iter().any(|kind| text.contains(file_name(kind.list))))
}

/// Returns whether the user has added or edited the file at `path`, whose last generated version
/// is at `base`. A blank file is no edit, since a run writes it again.
fn is_users(path: &Path, base: &Path) -> bool {
    let documents = |path| yaml::documents(&read_text(path)?).ok();
    let is_blank = read_text(path).is_some_and(|text| text.trim().is_empty());
    !is_blank && documents(path).is_none_or(|own| Some(own) != documents(base))
}
