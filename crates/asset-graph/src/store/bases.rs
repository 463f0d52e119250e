//! The bases in `state/base/`. A base is a file as it was last generated, before any edit.

use crate::{
    bytes::Bytes,
    error::{Error, Result},
    state,
};
use std::{collections::BTreeMap, sync::OnceLock};

/// The cached result of reading a file in `state/base/`. An error is cached too, so that it still
/// stops the run if the first caller has ignored it.
type Reading = std::result::Result<Option<Bytes>, Box<Error>>;

/// The files as they were last generated (their copies in `state/base/`), by the generated file's
/// path. Each copy is read on first use, and then cached.
#[derive(Default)]
pub(crate) struct Bases(BTreeMap<String, OnceLock<Reading>>);

impl Bases {
    /// Records that the generated files at `paths` have copies in `state/base/`, without reading
    /// them.
    pub(crate) fn new(paths: impl Iterator<Item = String>) -> Self {
        Self(paths.map(|path| (path, OnceLock::new())).collect())
    }

    /// Returns the file at `path` as it was last generated, or `None` if `state/base/` has no copy.
    /// On first use, calls `read` with the copy's path to load it.
    pub(crate) fn get_or_read(
        &self,
        path: &str,
        read: impl FnOnce(&str) -> Result<Option<Bytes>>,
    ) -> Result<Option<Bytes>> {
        let Some(slot) = self.0.get(path) else {
            return Ok(None);
        };
        let reading = slot.get_or_init(|| read(&state::base_path(path)).map_err(Box::new));
        reading.clone().map_err(|error| *error)
    }

    /// Returns whether `state/base/` has a copy of the generated file at `path`.
    pub(crate) fn contains(&self, path: &str) -> bool {
        self.0.contains_key(path)
    }

    /// Returns the sorted paths of the generated files that have a copy in `state/base/`.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &String> + Clone {
        self.0.keys()
    }
}
