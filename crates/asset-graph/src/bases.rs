//! Each file as last generated. They are read and hashed in the background, while the caller plans.

use crate::{
    Error, Result, disk,
    files::{Bytes, File},
    folder::Folder,
    state,
};
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use std::{
    cell::RefCell,
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

thread_local!(static BUFFERS: RefCell<(Vec<u8>, Vec<u8>)> = RefCell::default());

#[derive(Clone, Default)]
pub(crate) struct Bases(Arc<Shared>);

#[derive(Default)]
struct Shared {
    dir: PathBuf,
    folder: Option<Folder>,
    /// What an unfinished commit has yet to change.
    pending: BTreeSet<String>,
    by_path: IndexMap<String, OnceLock<Reading>, RandomState>,
}

type Reading = std::result::Result<Option<Content>, Box<Error>>;

struct Content {
    bytes: Bytes,
    /// Most files are as they were generated, and then need no hashing of their own.
    is_on_disk_too: bool,
}

impl Shared {
    fn read(&self, path: &str) -> Reading {
        let base = state::base_path(path);
        if !self.pending.contains(&base)
            && let Some(content) = self.read_pair(path, &base)
        {
            return Ok(Some(content));
        }
        let mut place = self.dir.join(&base);
        if self.pending.contains(&base) {
            place = disk::staged(&place)?;
        }
        Ok(disk::read(&place)?.map(|bytes| Content {
            bytes,
            is_on_disk_too: false,
        }))
    }

    fn read_pair(&self, path: &str, base: &str) -> Option<Content> {
        let folder = self.folder.as_ref()?;
        BUFFERS.with_borrow_mut(|(generated, on_disk)| {
            folder.read(base, generated)?;
            Some(Content {
                is_on_disk_too: !self.pending.contains(path)
                    && folder.read(path, on_disk).is_some()
                    && on_disk == generated,
                bytes: generated.as_slice().into(),
            })
        })
    }
}

impl Bases {
    /// `paths` are those of the generated files, sorted.
    pub(crate) fn new(
        dir: &Path,
        pending: BTreeSet<String>,
        paths: impl Iterator<Item = String>,
    ) -> Self {
        let by_path = paths.map(|path| (path, OnceLock::new())).collect();
        Self(Arc::new(Shared {
            dir: dir.into(),
            folder: Folder::open(dir).ok(),
            pending,
            by_path,
        }))
    }

    /// From the end, where a run comes last.
    pub(crate) fn read_all(&self) {
        for path in self.0.by_path.keys().rev() {
            drop(self.content(path));
        }
    }

    fn content(&self, path: &str) -> Result<Option<&Content>> {
        match self
            .0
            .by_path
            .get(path)
            .map(|slot| slot.get_or_init(|| self.0.read(path)))
        {
            Some(Ok(content)) => Ok(content.as_ref()),
            Some(Err(error)) => Err(Error::clone(error)),
            None => Ok(None),
        }
    }

    pub(crate) fn get(&self, path: &str) -> Result<Option<File>> {
        Ok(self
            .content(path)?
            .map(|content| File::new(content.bytes.clone(), false)))
    }

    /// The generated file itself, if it is known to be the same.
    pub(crate) fn unchanged_file(&self, path: &str) -> Option<Bytes> {
        self.content(path)
            .ok()?
            .filter(|content| content.is_on_disk_too)
            .map(|content| content.bytes.clone())
    }

    pub(crate) fn contains(&self, path: &str) -> bool {
        self.0.by_path.contains_key(path)
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &String> + Clone {
        self.0.by_path.keys()
    }
}
