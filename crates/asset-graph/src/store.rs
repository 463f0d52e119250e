use crate::{
    Error, Result,
    background::Background,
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
    sync::mpsc::{Sender, channel},
    thread,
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
    pub(crate) cache: Background<Cache>,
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
            cache: Background::new(&dir, Cache::read),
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
        let reader = store.read_ahead();
        store.checksums = Checksums::read(&store)?;
        let bases = store
            .entries(state::BASES, usize::MAX)?
            .into_iter()
            .filter(|(_, is_file)| *is_file);
        let paths = bases.map(|(base, _)| base[state::BASES.len() + 1..].into());
        store.bases = Bases::new(&store.dir, store.pending.keys().cloned().collect(), paths);
        drop(reader.send(store.bases.clone()));
        Ok(store)
    }

    /// On one thread, so that the caller keeps a core. Without it, each part is read when it is needed.
    /// The bases come last, once the caller has listed and sent them.
    fn read_ahead(&self) -> Sender<Bases> {
        let (sender, listed) = channel::<Bases>();
        if self.lock.is_none() {
            return sender;
        }
        let cache = self.cache.reader();
        drop(thread::Builder::new().spawn(move || {
            cache();
            if let Ok(bases) = listed.recv() {
                bases.read_all();
            }
        }));
        sender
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
            !self.cache.ignored_manifests.contains(*path) && !self.dir.join(path).exists()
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
        Some(self.bases.get(path).ok()??.bytes.to_vec())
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

    pub(crate) fn read(&self, path: &str) -> Result<Option<Bytes>> {
        if let Some(bytes) = self.supplied.get(path) {
            Ok(Some(bytes.clone()))
        } else if self.pending.get(path) == Some(&Change::Remove) {
            Ok(None)
        } else {
            disk::read(&self.source(path)?)
        }
    }

    pub(crate) fn read_generated(&self, path: &str) -> Result<Option<Bytes>> {
        self.bases
            .unchanged_file(path)
            .map_or_else(|| self.read(path), |bytes| Ok(Some(bytes)))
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
        let mut found = Vec::new();
        let top = self.dir.join(folder);
        let dir_length = top.as_os_str().len() - folder.len();
        for entry in disk::walk(&top, depth)? {
            // By bytes, since comparing components counts with thousands of files.
            let below = &entry.path().as_os_str().as_encoded_bytes()[dir_length..];
            let is_file = entry.file_type().is_file()
                || entry.path_is_symlink() && disk::is_file(entry.path())?;
            found.push((
                String::from_utf8_lossy(below).into_owned(),
                is_file && str::from_utf8(below).is_ok(),
            ));
        }
        found.retain(|(path, _)| !path.ends_with(disk::STAGED_SUFFIX));
        let supplied = self
            .supplied
            .keys()
            .filter(|path| path.starts_with(&format!("{folder}/")));
        found.extend(supplied.map(|path| (path.clone(), true)));
        let mut entries = BTreeMap::from_iter(found);
        for (path, change) in self
            .pending
            .iter()
            .filter(|(path, _)| path.starts_with(&format!("{folder}/")))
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
