use crate::bytes::Bytes;
use std::{
    collections::{BTreeMap, BTreeSet},
    hash::{Hash, Hasher},
};

/// What an asset has said of its files, by path.
pub(crate) type Labels = BTreeMap<String, BTreeSet<String>>;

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

/// Files for the user to see and edit, by path below the directory. Children get them as they are
/// on disk.
#[derive(Debug, Clone, Default, Hash, PartialEq, Eq)]
pub struct Files {
    pub(crate) by_path: BTreeMap<String, FileEntry>,
    pub(crate) labels: Labels,
}

impl Files {
    /// No files.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a file that anyone may read.
    pub fn with(self, path: impl Into<String>, content: impl AsRef<[u8]>) -> Self {
        self.with_secret_if(false, path, content)
    }

    /// Adds a file that only its owner may read, that git ignores and that no report quotes.
    pub fn with_secret(self, path: impl Into<String>, content: impl AsRef<[u8]>) -> Self {
        self.with_secret_if(true, path, content)
    }

    /// Adds a file that is secret or not.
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

    /// Says something of a file to the children and to whoever reads the outcome. The engine gives
    /// a label no meaning. It stays even if the user deletes the file.
    pub fn with_label(mut self, path: impl Into<String>, label: &str) -> Self {
        self.labels
            .entry(path.into())
            .or_default()
            .insert(label.into());
        self
    }

    /// The paths that have a label.
    pub fn labelled(&self, label: &str) -> impl Iterator<Item = &str> {
        let matching = self
            .labels
            .iter()
            .filter(move |(_, labels)| labels.contains(label));
        matching.map(|(path, _)| path.as_str())
    }

    /// A file's content.
    pub fn get(&self, path: &str) -> Option<&[u8]> {
        self.by_path.get(path).map(|file| &*file.bytes)
    }

    /// Whether there is such a file, and it is secret.
    pub fn is_secret(&self, path: &str) -> bool {
        self.by_path.get(path).is_some_and(|file| file.secret)
    }

    /// Each path, sorted.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.by_path.keys().map(String::as_str)
    }

    /// Each path and content, sorted by path.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.by_path
            .iter()
            .map(|(path, file)| (path.as_str(), &*file.bytes))
    }
}

/// The entries of a folder that no earlier run generated. An asset of this run may still claim one.
#[derive(Debug, Clone, Default, Hash)]
pub struct Listing {
    pub(crate) files: Files,
    pub(crate) skipped: Vec<String>,
    /// Each file that sops could not open, with its complaint.
    pub(crate) undecrypted: Vec<(String, programs::Error)>,
}

impl Listing {
    /// The `.yaml`, `.yml` and `.json` files that are not hidden.
    pub fn files(&self) -> &Files {
        &self.files
    }
}
