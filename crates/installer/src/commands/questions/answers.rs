//! [`Answers`]: the config, the secrets and the platform facts that the user has given so far.

use super::document;
use crate::{cli::Global, commands::install_config::NewFile, failure::Result, workspace};
use asset_graph::Error;
use cluster_assets::FACTS_FILE_NAME;
use install_config::{Context, FILE_NAME, Lint, Loaded};
use serde_json::{Value, json};
use std::{collections::BTreeMap, path::PathBuf};

/// What the user has answered so far. Nothing is on the disk until the questions end.
pub(super) struct Answers {
    /// The install directory.
    pub(super) dir: PathBuf,
    /// The content of `platform-facts.yaml`, or null if there is nothing to write.
    pub(super) facts: Value,
    config: Value,
    /// The secrets that the user has typed, by the name of the file that each is saved in.
    secrets: BTreeMap<String, Vec<u8>>,
    /// The errors that `--allow` and `INSTALLER_ALLOW` permit.
    allowed: Vec<Lint>,
}

impl Answers {
    pub(super) fn new(global: &Global) -> Self {
        Self {
            dir: global.dir.clone(),
            facts: Value::Null,
            config: json!({"apiVersion": "v1"}),
            secrets: BTreeMap::new(),
            allowed: workspace::options(global).allowed(),
        }
    }

    /// Returns the config's value at a path such as `compute[0].name`, if there is one.
    pub(super) fn get(&self, path: &str) -> Option<&Value> {
        self.config.pointer(&pointer(path))
    }

    /// Sets the config's value at a path such as `compute[0].name`, and creates the mappings and
    /// lists on the way. Null removes the field.
    pub(super) fn set(&mut self, path: &str, value: Value) {
        let pointer = pointer(path);
        if value.is_null() {
            if let Some((parent, key)) = pointer.rsplit_once('/')
                && let Some(Value::Object(fields)) = self.config.pointer_mut(parent)
            {
                fields.remove(key);
            }
            return;
        }
        let mut slot = &mut self.config;
        for segment in pointer.split('/').skip(1) {
            slot = match segment.parse::<usize>() {
                Ok(index) => {
                    let mut items = slot.as_array().cloned().unwrap_or_default();
                    items.resize(items.len().max(index + 1), Value::Null);
                    *slot = items.into();
                    &mut slot[index]
                }
                Err(_) => &mut slot[segment],
            };
        }
        *slot = value;
    }

    /// Keeps `secret` for a file of its own, and returns the file's name. That is `name`, with a
    /// number in front if a file of that name exists.
    pub(super) fn keep_secret(&mut self, name: &str, secret: &str) -> String {
        let mut free = name.to_owned();
        let mut number = 1;
        while self.dir.join(&free).symlink_metadata().is_ok() {
            number += 1;
            free = format!("{number}-{name}");
        }
        self.secrets
            .insert(free.clone(), format!("{secret}\n").into());
        free
    }

    /// Drops the secrets that the config does not refer to, because a later answer replaced them.
    fn drop_unused_secrets(&mut self) {
        let config = self.config.to_string();
        self.secrets
            .retain(|name, _| config.contains(&format!("{{file://{name}}}")));
    }

    /// Loads and checks the config as it is so far.
    pub(super) fn load(&self) -> Result<Loaded> {
        let text = yaml::to_string(&self.config).map_err(Error::failed)?;
        let context = Context {
            unwritten: self.secrets.clone(),
            allowed: self.allowed.clone(),
            ..Context::new(&self.dir)
        };
        Ok(install_config::load(text.as_bytes(), &context))
    }

    /// Returns the files to write. `credentials` becomes a comment in the config.
    pub(super) fn into_files(mut self, credentials: Option<&str>) -> Result<Vec<NewFile>> {
        self.drop_unused_secrets();
        let config = document::config(&self.config, credentials).map_err(Error::failed)?;
        let mut files = vec![NewFile::public(FILE_NAME, config)];
        if !self.facts.is_null() {
            let facts = document::facts(&self.facts).map_err(Error::failed)?;
            files.push(NewFile::public(FACTS_FILE_NAME, facts));
        }
        files.extend(self.secrets.into_iter().map(|(name, content)| NewFile {
            name,
            content,
            is_secret: true,
        }));
        Ok(files)
    }
}

/// Converts a path such as `compute[0].name` to a JSON pointer.
fn pointer(path: &str) -> String {
    format!("/{}", path.replace(['.', '['], "/").replace(']', ""))
}
