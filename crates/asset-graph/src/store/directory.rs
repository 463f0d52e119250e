//! Opens a directory, and reads its files as a run sees them.
//!
//! A run sees the disk as if an interrupted commit had been completed, and as if the supplied files
//! had been written.

use crate::{
    bytes::Bytes,
    disk,
    error::{Error, Result},
    secrets::file::{SecretsFile, locate},
    state::{self, lock::Lock},
    store::{
        bases::Bases,
        cache::Cache,
        checksums::Checksums,
        journal::{Change, InterruptedCommit},
        locking::{Access, lock_folders},
    },
};
use indexmap::IndexMap;
use programs::Programs;
use std::{
    collections::BTreeMap,
    fs::File,
    path::{Path, PathBuf},
    sync::OnceLock,
};

/// A directory and its state, locked against other runs until this is dropped.
pub struct Store {
    /// The canonical path of the directory.
    pub(crate) dir: PathBuf,
    pub(crate) access: Access,
    pub(crate) secrets: SecretsFile,
    /// The content of `state/lock.json`, or `None` if there is no such file.
    pub(crate) lock: Option<Lock>,
    cache: OnceLock<Cache>,
    pub(crate) bases: Bases,
    pub(crate) checksums: Checksums,
    /// The environment in which git and sops are run.
    pub(crate) programs: Programs,
    /// The commit that an earlier run left unfinished, if there is one.
    pub(crate) interrupted: Option<InterruptedCommit>,
    /// The changes that the interrupted commit has yet to make, by path.
    pending: BTreeMap<String, Change>,
    /// The files that count as the user's, but that only the next commit writes.
    pub(crate) supplied: IndexMap<String, Bytes>,
    /// The open folders whose file locks keep other runs out.
    _locks: Vec<File>,
}

impl Store {
    /// Opens `dir` and reads its state, after waiting for any run that uses it or its secrets. The
    /// secrets file is in `state/` unless `secrets` names another.
    pub fn open(dir: &Path, secrets: Option<&Path>, access: Access) -> Result<Self> {
        Self::open_with(dir, secrets, access, Programs::default())
    }

    /// Opens a directory as [`Store::open`] does, and runs git and sops in the environment of
    /// `programs`.
    pub fn open_with(
        dir: &Path,
        secrets: Option<&Path>,
        access: Access,
        programs: Programs,
    ) -> Result<Self> {
        let dir = dir
            .canonicalize()
            .map_err(|error| Error::cannot("open", dir, error))?;
        let locks = lock_folders(&dir, &locate(&dir, secrets)?, access)?;
        // Locate the secrets again, since a run that this one waited for may have encrypted them.
        let secrets = SecretsFile::read(locate(&dir, secrets)?, &programs)?;
        let interrupted = InterruptedCommit::find(&dir, secrets.bytes.as_deref())?;
        let pending = interrupted
            .as_ref()
            .map(|commit| commit.remaining(&dir))
            .transpose()?
            .unwrap_or_default();
        let mut store = Self {
            checksums: Checksums::default(),
            cache: OnceLock::new(),
            programs,
            dir,
            access,
            secrets,
            lock: None,
            bases: Bases::default(),
            interrupted,
            pending: pending.into_iter().collect(),
            supplied: IndexMap::new(),
            _locks: locks,
        };
        if let Some(bytes) = store.read(state::LOCK)? {
            let path = store.dir.join(state::LOCK);
            let lock = Lock::from_json(&bytes, &path)?;
            store.secrets.merge_from_git(&lock, &store.programs);
            store.lock = Some(lock);
        }
        store.checksums = Checksums::read(|path| store.read(path))?;
        let bases = store
            .entries(state::BASES, usize::MAX)?
            .into_iter()
            .filter(|(_, is_file)| *is_file);
        let paths = bases.map(|(base, _)| base[state::BASES.len() + 1..].into());
        store.bases = Bases::new(paths);
        Ok(store)
    }

    /// Adds files that runs see as if the user had written them. The next commit writes them in
    /// this order, along with everything else. A path that exists on the disk is skipped.
    pub fn supply(&mut self, files: Vec<(String, Vec<u8>)>) -> Result<()> {
        for (path, bytes) in files {
            if !disk::exists(&self.dir.join(&path))? {
                self.supplied.insert(path, bytes.into());
            }
        }
        Ok(())
    }

    /// Returns the files that [`Store::supply`] has accepted, by path.
    pub fn supplied(&self) -> BTreeMap<String, Vec<u8>> {
        let files = self.supplied.iter();
        files
            .map(|(path, bytes)| (path.clone(), bytes.to_vec()))
            .collect()
    }

    /// Returns the content of one of the directory's files as a run sees it, or `None` if it does
    /// not exist.
    pub fn content(&self, path: &str) -> Result<Option<Vec<u8>>> {
        Ok(self.read(path)?.map(|bytes| bytes.to_vec()))
    }

    /// Returns what the last run recorded about each asset. The file is read on first use.
    pub(crate) fn cache(&self) -> &Cache {
        self.cache.get_or_init(|| Cache::read(&self.dir))
    }

    /// Returns the base of the generated file at `path`. If it equals `known`, the two share one allocation.
    pub(crate) fn base(&self, path: &str, known: Option<&Bytes>) -> Result<Option<Bytes>> {
        self.bases
            .get_or_read(path, |base| self.read_sharing(base, &[known]))
    }

    /// Reads and hashes one of the directory's files as a run sees it. Returns `None` if it does
    /// not exist.
    pub(crate) fn read(&self, path: &str) -> Result<Option<Bytes>> {
        self.read_sharing(path, &[])
    }

    /// Reads a file as a run sees it. If it equals one of `known`, the two share one allocation.
    pub(crate) fn read_sharing(
        &self,
        path: &str,
        known: &[Option<&Bytes>],
    ) -> Result<Option<Bytes>> {
        if let Some(bytes) = self.supplied.get(path) {
            Ok(Some(bytes.clone()))
        } else if self.pending.get(path) == Some(&Change::Remove) {
            Ok(None)
        } else {
            let bytes = disk::read_regular_file(&self.source(path)?)?;
            Ok(bytes.map(|bytes| Bytes::sharing(bytes, known)))
        }
    }

    /// Returns the path to read for `path`, which is the staged file if the interrupted commit has
    /// yet to rename it.
    fn source(&self, path: &str) -> Result<PathBuf> {
        let place = self.dir.join(path);
        if self.pending.contains_key(path) {
            disk::staged(&place)
        } else {
            Ok(place)
        }
    }

    /// Returns whether a run sees a file or a folder at `path`.
    pub(crate) fn exists(&self, path: &str) -> Result<bool> {
        match self.pending.get(path) {
            Some(change) => Ok(*change == Change::Write),
            None if self.supplied.contains_key(path) => Ok(true),
            None => Ok(disk::metadata(&self.dir.join(path))?.is_some()),
        }
    }

    /// Returns the paths that a run sees in `folder`, down to `depth` levels, each with whether it
    /// is a file with a UTF-8 path.
    pub(crate) fn entries(&self, folder: &str, depth: usize) -> Result<BTreeMap<String, bool>> {
        let mut entries = BTreeMap::new();
        for entry in disk::walk(&self.dir.join(folder), depth)? {
            let path = entry
                .path()
                .strip_prefix(&self.dir)
                .map_err(Error::failed)?;
            let is_file = entry.file_type().is_file()
                || entry.path_is_symlink() && disk::is_file(entry.path())?;
            let name = path.to_string_lossy();
            if !name.ends_with(disk::STAGED_SUFFIX) {
                entries.insert(name.into_owned(), is_file && path.to_str().is_some());
            }
        }
        let prefix = format!("{folder}/");
        let supplied = self
            .supplied
            .keys()
            .filter(|path| path.starts_with(&prefix));
        entries.extend(supplied.map(|path| (path.clone(), true)));
        for (path, change) in self
            .pending
            .iter()
            .filter(|(path, _)| path.starts_with(&prefix))
        {
            match change {
                Change::Write => entries.insert(path.clone(), true),
                Change::Remove => entries.remove(path),
            };
        }
        Ok(entries)
    }
}
