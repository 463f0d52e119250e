//! Finds the registry mirrors of an install directory without a run, for the commands that ask a
//! registry. It takes no lock, and decrypts only files that hold a mirror set.

use super::options::Options;
use crate::{
    distributions::openshift::{
        mirror_sets::{KINDS, Mirrors},
        mirrors,
    },
    shared::manifests::{
        extra::{self, SourceFile},
        generated::write_all,
        patches::PatchSet,
        split::{file_name, split},
    },
};
use asset_graph::Result;
use install_config::Config;
use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

/// The folder that holds each file as it was last generated.
const BASES: &str = "state/base";

/// Returns the mirrors in `config`, in its `extraManifests` and in the manifest folders. Patches
/// apply. A file that the user has added or edited counts as it is on disk, and any other as the
/// next run would write it.
pub fn find_mirrors(options: &Options, config: &Config) -> Result<Mirrors> {
    let (dir, programs) = (&options.dir, options.environment.programs());
    let mut sources = BTreeMap::new();
    for entry in &config.extra_manifests {
        let paths = extra::list_manifests(&dir.join(entry)).unwrap_or_else(|problem| {
            tracing::warn!("No mirrors are taken from {entry} of extraManifests: {problem}");
            Vec::new()
        });
        for path in paths.iter().filter(|path| may_have_mirror_set(path)) {
            sources.insert(extra::copy_of(path), SourceFile::read(path, &programs)?);
        }
    }
    let copies = extra::render(config, &sources)?;
    let generated = write_all(mirrors::render(config)?, &PatchSet::new(&config.patches))?;
    let mut own = BTreeMap::new();
    for (name, path) in files_in_manifest_folders(dir) {
        if may_have_mirror_set(&path) && !has_same_values(&path, &dir.join(BASES).join(&name)) {
            own.insert(name, SourceFile::read(&path, &programs)?);
        }
    }

    let mut files = BTreeMap::from_iter(generated.iter().chain(copies.iter()));
    for (name, file) in &own {
        files.insert(name, file.text.as_bytes());
    }
    let mut manifests = Vec::new();
    for (name, bytes) in files {
        manifests.extend(split(name, bytes).map_err(|error| error.in_file(name))?);
    }
    Ok(Mirrors::of(config, &manifests))
}

/// Returns the files that are shipped from OpenShift's manifest folders: each one's path within
/// `dir`, and its whole path.
fn files_in_manifest_folders(dir: &Path) -> Vec<(String, PathBuf)> {
    let mut files = Vec::new();
    for folder in ["manifests", "openshift"] {
        for entry in dir.join(folder).read_dir().into_iter().flatten().flatten() {
            let name = format!("{folder}/{}", entry.file_name().display());
            let path = entry.path();
            if !file_name(&name).starts_with('.')
                && extra::has_manifest_extension(&path)
                && path.is_file()
            {
                files.push((name, path));
            }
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

/// Returns whether two files can be parsed, and hold the same documents.
fn has_same_values(one: &Path, other: &Path) -> bool {
    let documents = |path| yaml::documents(&read_text(path)?).ok();
    documents(one).is_some_and(|one| Some(one) == documents(other))
}
