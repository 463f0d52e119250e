//! Changes to `.gitignore` and `state/lock.json` that are made without generating any asset.

use crate::{
    disk::{self, WriteOptions},
    error::Result,
    secrets::gitignore::IgnoreRules,
    state::{self, json},
    store::directory::Store,
};
use std::collections::BTreeMap;

impl Store {
    /// Makes git ignore `paths`, in addition to what it ignores already.
    pub fn ignore(&self, paths: &[String]) -> Result<()> {
        self.finish_interrupted()?;
        let path = self.dir.join(state::GITIGNORE);
        let old = disk::read(&path)?.unwrap_or_default();
        let rules = IgnoreRules::new(&[], paths);
        rules.exclude(&self.dir, &self.programs);
        let new = rules.extend(&old);
        if *old != *new {
            disk::write(&path, &new, WriteOptions::IRREPLACEABLE)?;
        }
        Ok(())
    }

    /// Saves `facts` in `state/lock.json` as the values that [`Store::remembered`] returns,
    /// replacing the old ones. Saves nothing if that file does not exist.
    pub fn remember(self, facts: BTreeMap<String, String>) -> Result<()> {
        self.finish_interrupted()?;
        let Some(mut lock) = self.lock.clone().filter(|lock| lock.remembered != facts) else {
            return Ok(());
        };
        lock.remembered = facts;
        disk::write(
            &self.dir.join(state::LOCK),
            &json::encode(&lock)?,
            WriteOptions::IRREPLACEABLE,
        )
    }
}
