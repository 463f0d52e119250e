//! Opens an output directory, and reads its files.
//!
//! Reads include pending changes: they see the disk as if an interrupted write had been completed,
//! and as if the files passed to [`Store::supply`] had been written.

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
    time::Instant,
};

/// An open output directory, with the state of earlier runs from its `state/` folder. It holds a
/// file lock against conflicting runs until it is dropped.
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
    /// The journal of an earlier run that stopped while writing its files, if there is one.
    pub(crate) interrupted: Option<InterruptedCommit>,
    /// The writes and removals that an interrupted run had yet to make, by path.
    pending: BTreeMap<String, Change>,
    /// The files passed to [`Store::supply`], by path. They are read as if the user had written
    /// them, but reach the disk only with [`Store::commit`].
    pub(crate) supplied: IndexMap<String, Bytes>,
    /// The open folders whose file locks keep other runs out.
    _locks: Vec<File>,
}

impl Store {
    /// Opens `dir` and reads its `state/` folder, after waiting for any conflicting run on the same
    /// directory or secrets file. `secrets` is the path of the secrets file, or `None` for the
    /// default in `state/`.
    pub fn open(dir: &Path, secrets: Option<&Path>, access: Access) -> Result<Self> {
        Self::open_with(dir, secrets, access, Programs::default(), None)
    }

    /// Opens a directory as [`Store::open`] does, and runs git and sops in the environment of
    /// `programs`. It waits for another run only until `deadline`.
    pub fn open_with(
        dir: &Path,
        secrets: Option<&Path>,
        access: Access,
        programs: Programs,
        deadline: Option<Instant>,
    ) -> Result<Self> {
        let resolved = match access {
            Access::DryRun => disk::real_path(dir),
            Access::Read | Access::Write => dir.canonicalize(),
        };
        let dir = resolved.map_err(|error| Error::cannot("open", dir, error))?;
        let locks = lock_folders(&dir, &locate(&dir, secrets)?, access, deadline)?;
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

    /// Returns whether the directory was opened with [`Access::DryRun`].
    pub fn is_dry_run(&self) -> bool {
        self.access == Access::DryRun
    }

    /// Adds in-memory files, as paths and contents, that runs treat as if the user had written
    /// them. [`Store::commit`] writes them to disk in the given order. A path that already exists
    /// is skipped.
    pub fn supply(&mut self, files: Vec<(String, Vec<u8>)>) -> Result<()> {
        for (path, bytes) in files {
            if !disk::exists(&self.dir.join(&path))? {
                self.supplied.insert(path, bytes.into());
            }
        }
        Ok(())
    }

    /// Returns the in-memory files that were added with [`Store::supply`], by path.
    pub fn supplied(&self) -> BTreeMap<String, Vec<u8>> {
        let files = self.supplied.iter();
        files
            .map(|(path, bytes)| (path.clone(), bytes.to_vec()))
            .collect()
    }

    /// Returns the content of the file at the relative `path`, or `None` if it does not exist.
    /// Pending changes, from [`Store::supply`] or an interrupted run, count as already made.
    pub fn content(&self, path: &str) -> Result<Option<Vec<u8>>> {
        Ok(self.read(path)?.map(|bytes| bytes.to_vec()))
    }

    /// Returns what the last run recorded about each asset. `state/cache.json` is read on first
    /// use.
    pub(crate) fn cache(&self) -> &Cache {
        self.cache.get_or_init(|| Cache::read(&self.dir))
    }

    /// Returns the file at `path` as it was last generated, or `None` if `state/base/` has no copy.
    /// If the copy equals `known`, the two share one allocation.
    pub(crate) fn base(&self, path: &str, known: Option<&Bytes>) -> Result<Option<Bytes>> {
        self.bases
            .get_or_read(path, |base| self.read_sharing(base, &[known]))
    }

    /// Reads and hashes the file at the relative `path`, or returns `None` if it does not exist.
    /// Pending changes, from [`Store::supply`] or an interrupted run, count as already made.
    pub(crate) fn read(&self, path: &str) -> Result<Option<Bytes>> {
        self.read_sharing(path, &[])
    }

    /// Reads a file as [`Store::read`] does. If its content equals an entry of `known`, the two
    /// share one allocation.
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

    /// Returns the absolute path from which to read `path`. That is the temporary file with its new
    /// content if an interrupted run has yet to rename it, and otherwise the file itself.
    fn source(&self, path: &str) -> Result<PathBuf> {
        let place = self.dir.join(path);
        if self.pending.contains_key(path) {
            disk::staged(&place)
        } else {
            Ok(place)
        }
    }

    /// Returns whether a file or a folder is at the relative `path`. Pending changes, from
    /// [`Store::supply`] or an interrupted run, count as already made.
    pub(crate) fn exists(&self, path: &str) -> Result<bool> {
        match self.pending.get(path) {
            Some(change) => Ok(*change == Change::Write),
            None if self.supplied.contains_key(path) => Ok(true),
            None => Ok(disk::metadata(&self.dir.join(path))?.is_some()),
        }
    }

    /// Lists `folder` down to `depth` levels. Maps each relative path to whether it is a file with
    /// a UTF-8 path. Pending changes, from [`Store::supply`] or an interrupted run, count as
    /// already made.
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
