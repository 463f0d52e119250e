//! The outputs that consist of files: those that an asset generates, and those that the user adds.

use crate::bytes::Bytes;
use std::{
    collections::{BTreeMap, BTreeSet},
    hash::{Hash, Hasher},
};

/// The tags that an asset has attached to its files with [`Files::with_label`], by file path.
pub(crate) type Labels = BTreeMap<String, BTreeSet<String>>;

/// The content of one file, and whether it holds a secret.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct FileEntry {
    pub(crate) bytes: Bytes,
    pub(crate) secret: bool,
}

impl FileEntry {
    pub(crate) fn new(bytes: Bytes, secret: bool) -> Self {
        Self { bytes, secret }
    }
}

impl Hash for FileEntry {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.bytes.fingerprint(), self.secret).hash(hasher);
    }
}

/// An asset output that consists of files for the user to see and edit, keyed by path relative to
/// the output directory. Dependent assets get the files with the user's edits merged in.
#[derive(Debug, Clone, Default, Hash, PartialEq, Eq)]
pub struct Files {
    pub(crate) by_path: BTreeMap<String, FileEntry>,
    pub(crate) labels: Labels,
}

impl Files {
    /// Returns an empty set.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a file that anyone may read.
    pub fn with(self, path: impl Into<String>, content: impl AsRef<[u8]>) -> Self {
        self.with_secret_if(false, path, content)
    }

    /// Adds a secret file: only its owner may read it, git ignores it, and its content is never
    /// shown in reports.
    pub fn with_secret(self, path: impl Into<String>, content: impl AsRef<[u8]>) -> Self {
        self.with_secret_if(true, path, content)
    }

    /// Adds a file as [`Files::with_secret`] does if `secret` is true, and as [`Files::with`] does
    /// otherwise.
    pub fn with_secret_if(
        mut self,
        secret: bool,
        path: impl Into<String>,
        content: impl AsRef<[u8]>,
    ) -> Self {
        self.by_path
            .insert(path.into(), FileEntry::new(content.as_ref().into(), secret));
        self
    }

    /// Tags the file at `path` with `label`, which dependent assets and the calling program can
    /// query. The engine gives a label no meaning. The label stays even if the user deletes the
    /// file.
    pub fn with_label(mut self, path: impl Into<String>, label: &str) -> Self {
        self.labels
            .entry(path.into())
            .or_default()
            .insert(label.into());
        self
    }

    /// Returns the content of the file at `path`, or `None` if there is no such file.
    pub fn get(&self, path: &str) -> Option<&[u8]> {
        self.by_path.get(path).map(|file| &*file.bytes)
    }

    /// Returns whether there is a file at `path` and it is secret.
    pub fn is_secret(&self, path: &str) -> bool {
        self.by_path.get(path).is_some_and(|file| file.secret)
    }

    /// Returns the paths of the files, sorted.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.by_path.keys().map(String::as_str)
    }

    /// Returns each file's path and content, sorted by path.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.by_path
            .iter()
            .map(|(path, file)| (path.as_str(), &*file.bytes))
    }
}

/// The files that the user has added to a folder, meaning those that no earlier run generated. An
/// asset of the current run may still generate a file at one of these paths.
#[derive(Debug, Clone, Default, Hash)]
pub struct Listing {
    pub(crate) files: Files,
    /// The paths in the folder that are ignored: subfolders, hidden files, and files that are
    /// neither YAML nor JSON.
    pub(crate) skipped: Vec<String>,
    /// The path of each file that sops could not decrypt, with the error.
    pub(crate) undecrypted: Vec<(String, programs::Error)>,
}

impl Listing {
    /// Returns the user's added `.yaml`, `.yml` and `.json` files, except hidden ones.
    pub fn files(&self) -> &Files {
        &self.files
    }
}

/// The files that earlier runs generated in a folder, and the user's edits and deletions since. A
/// file named in [`Request::reset`](crate::Request::reset) counts as neither edited nor deleted.
#[derive(Debug, Clone, Default, Hash)]
pub struct FolderEdits {
    /// The path of each file that the last run generated, or whose deletion it recorded.
    pub paths: BTreeSet<String>,
    /// The folder's files as last generated (their copies in `state/base/`). A file that the user
    /// has deleted may be missing here.
    pub bases: Files,
    /// The files that the user has changed, as they are on disk.
    pub edited: Files,
    /// The paths of the generated files that the user has deleted, and that are not written again.
    pub deleted: BTreeSet<String>,
}
