//! Translates a `node.userData` that is a Butane config, so that all later code sees Ignition.

use super::Resolver;
use crate::loaded::Referenced;
use programs::butane::{Config, Output};
use std::path::Path;

impl Resolver<'_> {
    /// Returns the Ignition config that butane makes of `bytes`, the value of the field at `path`.
    /// `file` is the file that they were read from, if any. The files that the config embeds are
    /// recorded as references.
    pub(super) fn translate(
        &mut self,
        path: &str,
        bytes: &[u8],
        file: Option<&mut Referenced>,
    ) -> Option<Vec<u8>> {
        let name = file.as_ref().map(|file| file.path.clone());
        let folder = name.as_deref().and_then(Path::parent);
        let folder = folder.unwrap_or(self.context.folder);
        let parsed = Config::parse(bytes, folder).map_err(|error| vec![error]);
        let translated = parsed.and_then(|config| {
            self.note_local_files(&config, folder);
            match file {
                Some(file) => file.is_secret |= config.has_inline_key(),
                None if config.has_inline_key() => self.note_inline_key(path),
                None => {}
            }
            config.translate(Output::Ignition, &self.context.programs)
        });
        for error in translated.as_ref().err().into_iter().flatten() {
            let place = match (&name, error.line) {
                (Some(name), 0) => name.display().to_string(),
                (Some(name), line) => format!("{}:{line}", name.display()),
                (None, 0) => "the Butane config".into(),
                (None, line) => format!("line {line} of the Butane config"),
            };
            let error = error.clone().in_file("");
            self.draft
                .error(path, format!("{place}: {}", error.problem), error.fix);
        }
        translated.ok().map(String::into_bytes)
    }

    fn note_local_files(&mut self, config: &Config, folder: &Path) {
        for local in config.local_files() {
            self.draft.references.push(Referenced {
                path: folder.join(local.name),
                is_secret: local.is_key,
                is_base: false,
                is_encrypted: false,
                decrypted: None,
            });
        }
    }

    /// Records that the field at `path` has a disk's key in the config's own text, unless its value
    /// came from a variable.
    fn note_inline_key(&mut self, path: &str) {
        let is_known = self
            .draft
            .inline_secrets
            .last()
            .is_some_and(|last| last == path);
        if !is_known && !self.draft.from_secret_store.contains_key(path) {
            self.draft.inline_secrets.push(path.into());
        }
    }
}
