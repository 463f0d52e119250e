//! A script to run on a node, with its variables and files, and the form in which it is sent.

use super::SshError;
use crate::process::ProcessError;
use base64::{Engine, prelude::BASE64_STANDARD};
use flate2::{Compression, write::GzEncoder};
use std::{
    collections::BTreeMap,
    io::{self, Cursor},
};
use user_data::quote;

/// A script of `assets/nodes`, with its variables and files.
///
/// bash runs it in a private folder in memory, which is removed afterwards. That folder is its
/// working directory. It holds the added files and all files of the script's own folder in
/// `assets/nodes`, so the script can `source ./NAME`.
#[derive(Clone)]
pub(crate) struct Script {
    path: &'static str,
    variables: BTreeMap<&'static str, String>,
    files: BTreeMap<String, Vec<u8>>,
}

impl Script {
    /// Chooses the script at `path` below `assets/nodes`, such as `update/check.sh`.
    pub(crate) fn new(path: &'static str) -> Self {
        Self {
            path,
            variables: BTreeMap::new(),
            files: BTreeMap::new(),
        }
    }

    /// Sets an environment variable of the script. All of them are also in the file `variables`.
    pub(crate) fn set(mut self, variable: &'static str, value: impl ToString) -> Self {
        self.variables.insert(variable, value.to_string());
        self
    }

    /// Adds a file, with mode 0600, at the relative path `name` in the script's working directory.
    pub(crate) fn file(mut self, name: impl Into<String>, content: impl Into<Vec<u8>>) -> Self {
        self.files.insert(name.into(), content.into());
        self
    }

    pub(super) fn path(&self) -> &str {
        self.path
    }

    /// Returns the input for `bash -s` that runs this script: `receive.sh`, and what that reads.
    pub(super) fn encode(&self) -> Result<Cursor<String>, SshError> {
        let text = self.text().map_err(ProcessError::Io);
        text.map(Cursor::new).map_err(SshError::Local)
    }

    fn text(&self) -> io::Result<String> {
        let missing = || io::Error::other(format!("{} is not built in", self.path));
        let receiver = embedded::node_file("ssh/receive.sh").ok_or_else(missing)?;
        let (folder, name) = self.path.rsplit_once('/').ok_or_else(missing)?;
        let scripts = embedded::node_files(folder).ok_or_else(missing)?;

        let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
        let mut add = |name: &str, content: &[u8]| {
            let mut header = tar::Header::new_gnu();
            header.set_mode(0o600);
            header.set_size(content.len() as u64);
            archive.append_data(&mut header, name, content)
        };
        for (name, text) in scripts {
            add(name, text.as_bytes())?;
        }
        for (name, content) in &self.files {
            add(name, content)?;
        }
        let variables = quote::shell_variables(self.variables.clone());
        add("variables", variables.as_bytes())?;
        let archive = BASE64_STANDARD.encode(archive.into_inner()?.finish()?);
        Ok(format!("{receiver}{name} {}\n{archive}", archive.len()))
    }
}
