use crate::{
    Error, Result,
    bases::Bases,
    cache::Cache,
    checksums::Checksums,
    disk,
    files::Bytes,
    guard,
    journal::{Change, Unfinished},
    secrets::{self, SecretsFile},
    state::{self, Lock},
};
use indexmap::IndexMap;
use programs::Programs;
use std::{
    collections::{BTreeMap, BTreeSet},
    fs::{File, TryLockError},
    io,
    path::{Path, PathBuf},
    sync::OnceLock,
};

/// What a store is opened for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// Nothing is written, and a run reports what it can in spite of failures.
    Read,
    /// A run stops at its first failure, and may be committed.
    Write,
}

/// A directory and its state, locked against other runs until this is dropped.
pub struct Store {
    pub(crate) dir: PathBuf,
    pub(crate) access: Access,
    pub(crate) secrets: SecretsFile,
    pub(crate) lock: Option<Lock>,
    cache: OnceLock<Cache>,
    pub(crate) bases: Bases,
    pub(crate) checksums: Checksums,
    pub(crate) programs: Programs,
    pub(crate) unfinished: Option<Unfinished>,
    /// What the unfinished commit has yet to change. Reads go through it.
    pending: BTreeMap<String, Change>,
    /// Files that count as the user's, but that only the next commit puts on the disk.
    pub(crate) supplied: IndexMap<String, Bytes>,
    _held: Vec<File>,
}

impl Store {
    /// Waits until no other run uses `dir` or the secrets, which are in `state/` unless `secrets`
    /// names a file.
    pub fn open(dir: &Path, secrets: Option<&Path>, access: Access) -> Result<Self> {
        Self::open_with(dir, secrets, access, Programs::default())
    }

    /// The same, with git and sops run in another environment than that of this process.
    pub fn open_with(
        dir: &Path,
        secrets: Option<&Path>,
        access: Access,
        programs: Programs,
    ) -> Result<Self> {
        let dir = dir
            .canonicalize()
            .map_err(|error| Error::cannot("open", dir, error))?;
        let held = hold_folders(&dir, &secrets::locate(&dir, secrets)?, access)?;
        // The run that was waited for may have encrypted them.
        let secrets = SecretsFile::read(secrets::locate(&dir, secrets)?, &programs)?;
        let unfinished = Unfinished::find(&dir, secrets.bytes.as_deref())?;
        let pending = unfinished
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
            unfinished,
            pending: pending.into_iter().collect(),
            supplied: IndexMap::new(),
            _held: held,
        };
        if let Some(bytes) = store.read(state::LOCK)? {
            let path = store.dir.join(state::LOCK);
            let lock = Lock::from_json(&bytes, &path)?;
            store.secrets.merge_from_git(&lock, &store.programs);
            store.lock = Some(lock);
        }
        store.checksums = Checksums::read(&store)?;
        let bases = store
            .entries(state::BASES, usize::MAX)?
            .into_iter()
            .filter(|(_, is_file)| *is_file);
        let paths = bases.map(|(base, _)| base[state::BASES.len() + 1..].into());
        store.bases = Bases::new(paths);
        Ok(store)
    }

    /// The targets that earlier runs built. A run that leaves one out removes its files.
    pub fn targets(&self) -> impl Iterator<Item = &str> {
        self.lock
            .iter()
            .flat_map(|lock| &lock.targets)
            .map(String::as_str)
    }

    /// The files that earlier runs generated here.
    pub fn generated(&self) -> impl Iterator<Item = &str> {
        self.bases.paths().map(String::as_str)
    }

    /// The files whose deletion an earlier run has recorded. They need not be generated any more.
    pub fn deleted(&self) -> impl Iterator<Item = &str> {
        self.lock
            .iter()
            .flat_map(|lock| &lock.deleted)
            .map(String::as_str)
    }

    /// The ignored manifests that the lock lists, and that this checkout has never had. One that it
    /// has had was deleted on purpose.
    pub fn missing_manifests(&self) -> impl Iterator<Item = &str> {
        let listed = self.lock.iter().flat_map(|lock| &lock.ignored_manifests);
        let is_missing = |path: &&String| {
            !self.cache().ignored_manifests.contains(*path) && !self.dir.join(path).exists()
        };
        listed.filter(is_missing).map(String::as_str)
    }

    /// Whether files were generated here, and the record of the targets is gone.
    pub fn has_lost_its_lock(&self) -> bool {
        self.lock.is_none() && self.bases.paths().next().is_some()
    }

    /// What the last run asked the lock to remember.
    pub fn overrides(&self) -> BTreeMap<String, String> {
        self.lock
            .as_ref()
            .map(|lock| lock.overrides.clone())
            .unwrap_or_default()
    }

    /// The same of a directory that is not opened. A lock that cannot be read has none.
    pub fn overrides_in(dir: &Path) -> BTreeMap<String, String> {
        let path = dir.join(state::LOCK);
        let bytes = disk::read(&path).ok().flatten();
        let lock = bytes.and_then(|bytes| Lock::from_json(&bytes, &path).ok());
        lock.map(|lock| lock.overrides).unwrap_or_default()
    }

    /// The [`Request::remembered`](crate::Request::remembered) of the last run.
    pub fn remembered(&self) -> BTreeMap<String, String> {
        self.lock
            .as_ref()
            .map(|lock| lock.remembered.clone())
            .unwrap_or_default()
    }

    /// A file as the last run generated it, if this checkout has that.
    pub fn last_generated(&self, path: &str) -> Option<Vec<u8>> {
        Some(self.base(path, None).ok()??.to_vec())
    }

    /// The paths of the files in one of the directory's folders.
    pub fn paths_in(&self, folder: &str) -> Result<BTreeSet<String>> {
        let entries = self.entries(folder, 1)?.into_iter();
        Ok(entries
            .filter_map(|(path, is_file)| is_file.then_some(path))
            .collect())
    }

    /// The secrets file, which need not exist yet.
    pub fn secrets_path(&self) -> &Path {
        &self.secrets.path
    }

    /// Whether the secrets file is written through sops, and so may be committed.
    pub fn encrypts_secrets(&self) -> bool {
        self.secrets.is_for_sops()
    }

    /// Whether the secrets file holds plain text now.
    pub fn has_plain_secrets(&self) -> bool {
        self.secrets.exists() && !self.secrets.is_encrypted && !self.secrets.is_pipe
    }

    /// Whether runs have been made here, and their secrets are out of reach, as in a fresh clone.
    pub fn lacks_secrets(&self) -> bool {
        let secrets = self.secrets.content().ok().flatten();
        self.lock.is_some() && secrets.is_none() || guard::unusable_secrets(self, secrets).is_some()
    }

    /// Whether a run has been made here, or the secrets file holds anything, readable or not.
    pub fn has_identity(&self) -> bool {
        let is_empty =
            matches!(self.secrets.content(), Ok(Some(secrets)) if secrets.identity.is_empty());
        self.lock.is_some() || self.secrets.exists() && !is_empty
    }

    /// Each entry of the identity as the secrets file has it, by name. Empty if that is out of reach.
    pub fn identity(&self) -> impl Iterator<Item = (&str, &serde_json::Value)> {
        let secrets = self.secrets.content().ok().flatten();
        let entries = secrets.into_iter().flat_map(|secrets| &secrets.identity);
        entries.map(|(name, entry)| (name.as_str(), entry))
    }

    /// Whether a commit was interrupted. The next one completes it first.
    pub fn was_interrupted(&self) -> bool {
        self.unfinished.is_some()
    }

    /// Has runs see these files as if the user had written them, and the next commit write them
    /// with all else, in this order. A file that is on the disk already is left as it is.
    pub fn supply(&mut self, files: Vec<(String, Vec<u8>)>) -> Result<()> {
        for (path, bytes) in files {
            if !disk::exists(&self.dir.join(&path))? {
                self.supplied.insert(path, bytes.into());
            }
        }
        Ok(())
    }

    /// The files that [`Store::supply`] has taken, by path.
    pub fn supplied(&self) -> BTreeMap<String, Vec<u8>> {
        let files = self.supplied.iter();
        files
            .map(|(path, bytes)| (path.clone(), bytes.to_vec()))
            .collect()
    }

    /// The content of one of the directory's files, as a run sees it.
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
            let bytes = disk::read_plain(&self.source(path)?)?;
            Ok(bytes.map(|bytes| Bytes::sharing(bytes, known)))
        }
    }

    /// Where the content of `path` is now.
    fn source(&self, path: &str) -> Result<PathBuf> {
        let place = self.dir.join(path);
        if self.pending.contains_key(path) {
            disk::staged(&place)
        } else {
            Ok(place)
        }
    }

    pub(crate) fn exists(&self, path: &str) -> Result<bool> {
        match self.pending.get(path) {
            Some(change) => Ok(*change == Change::Write),
            None if self.supplied.contains_key(path) => Ok(true),
            None => Ok(disk::metadata(&self.dir.join(path))?.is_some()),
        }
    }

    /// The paths below `folder`, each with whether it is a file.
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

/// Folders are locked, since files are replaced by renaming. Sorted, two runs cannot wait for each
/// other.
fn hold_folders(dir: &Path, secrets: &Path, access: Access) -> Result<Vec<File>> {
    let mut folders = BTreeSet::from([dir]);
    if let Some(folder) = secrets.parent()
        && !secrets::is_pipe(secrets)?
    {
        if access == Access::Write && !folder.starts_with(dir) {
            disk::create_folders(folder).map_err(|error| Error::cannot("create", folder, error))?;
        }
        if disk::is_folder(folder)? {
            folders.insert(folder);
        }
    }
    let mut held = Vec::new();
    for folder in folders {
        held.push(hold(folder, access).map_err(|error| Error::cannot("lock", folder, error))?);
    }
    Ok(held)
}

fn hold(folder: &Path, access: Access) -> io::Result<File> {
    let handle = File::open(folder)?;
    let attempt = match access {
        Access::Write => handle.try_lock(),
        Access::Read => handle.try_lock_shared(),
    };
    if let Err(TryLockError::WouldBlock) = attempt {
        tracing::info!("waiting for another run that uses {}", folder.display());
        match access {
            Access::Write => handle.lock()?,
            Access::Read => handle.lock_shared()?,
        }
    } else {
        attempt?;
    }
    Ok(handle)
}
