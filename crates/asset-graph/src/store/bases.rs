//! The bases in `state/base/`. A base is a file as it was last generated, before any edit.

use crate::{
    bytes::Bytes,
    error::{Error, Result},
    state,
};
use std::{collections::BTreeMap, sync::OnceLock};

/// The result of reading a base. An error is kept, so that it still stops the run if the first
/// caller has ignored it.
type Reading = std::result::Result<Option<Bytes>, Box<Error>>;

/// The bases of a directory, by the path of the generated file. Each is read when it is first
/// asked for, and then kept.
#[derive(Default)]
pub(crate) struct Bases(BTreeMap<String, OnceLock<Reading>>);

impl Bases {
    /// Lists the bases of the generated files at `paths`, and reads none of them.
    pub(crate) fn new(paths: impl Iterator<Item = String>) -> Self {
        Self(paths.map(|path| (path, OnceLock::new())).collect())
    }

    /// Returns the base of `path`, or `None` if it has none. Calls `read` with the base's path if
    /// the base has not been read yet.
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

    /// Returns whether the generated file at `path` has a base.
    pub(crate) fn contains(&self, path: &str) -> bool {
        self.0.contains_key(path)
    }

    /// Returns the sorted paths of the generated files that have a base.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &String> + Clone {
        self.0.keys()
    }
}
