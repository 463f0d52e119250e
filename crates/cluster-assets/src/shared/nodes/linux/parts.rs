//! Tracks the [`Part`] to which each file and variable of a Linux node belongs.
//!
//! The code that adds a file or a variable names its part, and the default is [`Part::System`]. The
//! parts that can change in place are compared by their content, and delivered by an update.

use super::{Linux, NODE_ENV, VERSION_VARIABLE, minified, script_path};
use crate::shared::nodes::{machine, record::Part};
use asset_graph::{Error, Result};
use install_config::Host;
use pki::sha256_hex;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use user_data::Node;

/// The path on the node of the list of its `node.files`.
const USER_FILES_LIST: &str = "/etc/installer/user-files";

/// A file that an update writes on a running machine.
#[derive(Clone, PartialEq, Eq)]
pub struct UpdateFile {
    /// The absolute path on the machine.
    pub path: String,
    /// The permission bits.
    pub mode: u32,
    /// The content, which may be secret.
    pub content: Vec<u8>,
    /// The part of the machine's settings that the file belongs to.
    pub part: Part,
}

impl Linux {
    /// Adds the files and units that `fill` puts on an empty node, as belonging to `part`.
    pub(crate) fn add(&mut self, part: Part, fill: impl FnOnce(&mut Node)) {
        let mut added = Node::default();
        fill(&mut added);
        let paths = added.paths().into_iter();
        self.parts.files.extend(paths.map(|path| (path, part)));
        self.node.merge(added);
    }

    /// Adds a file that belongs to `part`.
    pub(crate) fn file(&mut self, part: Part, path: &str, mode: u32, content: impl Into<Vec<u8>>) {
        self.add(part, |node| node.file(path, mode, content));
    }

    /// Adds a setup script like [`Linux::step`], as belonging to `part`.
    pub(super) fn step_in(&mut self, part: Part, name: &str) -> Result<()> {
        self.parts.files.insert(script_path(name), part);
        self.step(name)
    }

    /// Sets a variable like [`Linux::set`], as belonging to `part`.
    pub(crate) fn set_in(&mut self, part: Part, name: &'static str, value: impl ToString) {
        self.parts.variables.insert(name, part);
        self.set(name, value);
    }

    /// Describes the files and variables of each part that can change in place, as a JSON object
    /// that changes when they do. The Kubernetes version and the scripts' comments are left out.
    pub(crate) fn contents(&self) -> Result<BTreeMap<Part, Value>> {
        let mut contents: BTreeMap<Part, Value> = BTreeMap::new();
        for file in self.changeable_files(&self.node)? {
            let digest = if self.parts.scripts.contains(&file.path) {
                sha256_hex(minified(&String::from_utf8_lossy(&file.content)).as_bytes())
            } else {
                sha256_hex(&file.content)
            };
            contents.entry(file.part).or_default()[file.path] = json!([file.mode, digest]);
        }
        for file in &self.user_files {
            contents.entry(Part::Files).or_default()[&file.path] =
                json!([file.mode, sha256_hex(&file.content)]);
        }
        for (name, value) in &self.variables {
            let part = *self.parts.variables.get(name).unwrap_or(&Part::System);
            if !part.is_fixed() && *name != VERSION_VARIABLE {
                contents.entry(part).or_default()[name] = json!(value);
            }
        }
        Ok(contents)
    }

    /// Adds a list of `node.files`, if there are any, with a short hash and the mode of each. By it
    /// an update tells a change in the config from one that was made on the machine.
    pub(crate) fn list_user_files(&mut self) {
        let mut list = String::new();
        for file in &self.user_files {
            let hash = sha256_hex(&file.content);
            list += &format!("{hash:.16} {:o} {}\n", file.mode, file.path);
        }
        if !list.is_empty() {
            self.node.file(USER_FILES_LIST, 0o600, list);
        }
    }

    /// Returns the files that an update writes on the machine of `host`, or with `None` on any
    /// machine of the pool: `node.env`, `node.files`, and the generated ones that can change.
    pub(crate) fn update_files(&self, host: Option<&Host>) -> Result<Vec<UpdateFile>> {
        let mut node = self.node.clone();
        node.file(NODE_ENV, 0o600, self.node_env(host));
        machine::add_files(&mut node, &self.user_files, &self.field)?;
        let mut files = self.changeable_files(&node)?;
        let own = BTreeSet::from_iter(self.user_files.iter().map(|file| &file.path));
        for file in files.iter_mut().filter(|file| own.contains(&file.path)) {
            file.part = Part::Files;
        }
        Ok(files)
    }

    /// Returns the files of `node`, units included, whose part can change in place.
    fn changeable_files(&self, node: &Node) -> Result<Vec<UpdateFile>> {
        let mut files = Vec::new();
        for file in node.plain_files().map_err(Error::failed)? {
            let part = *self.parts.files.get(&file.path).unwrap_or(&Part::System);
            if !part.is_fixed() {
                files.push(UpdateFile {
                    path: file.path,
                    mode: file.mode,
                    content: file.content,
                    part,
                });
            }
        }
        Ok(files)
    }
}
