//! Reads one of the user's manifest files: decrypts it, decodes it and checks its objects.

use super::split::{Manifest, split};
use asset_graph::{Diagnostic, Error, Result};
use programs::{Programs, sops};
use std::path::{Path, PathBuf};

/// One of the user's manifest files, decrypted and decoded.
#[derive(Clone, Default, Hash)]
pub(crate) struct SourceFile {
    pub(crate) text: String,
    /// Whether sops decrypted the file, which makes its copy secret.
    pub(super) was_encrypted: bool,
}

/// Returns whether a path ends in `.yaml`, `.yml` or `.json`.
pub(crate) fn has_manifest_extension(path: &Path) -> bool {
    path.extension()
        .is_some_and(|end| end == "yaml" || end == "yml" || end == "json")
}

impl SourceFile {
    /// Reads the files at `paths`, and returns one file with the YAML documents of all of them. Fails
    /// if two of them define an object differently, since only here can the error name the originals.
    pub(crate) fn join(paths: &[PathBuf], programs: &Programs) -> Result<Self> {
        if let [path] = paths {
            return Self::read(path, programs);
        }
        let (mut joined, mut earlier) = (Self::default(), Vec::<Manifest>::new());
        for path in paths {
            let file = Self::read(path, programs)?;
            let objects = split(&path.display().to_string(), file.text.as_bytes())
                .map_err(|error| error.in_file(path.display()))?;
            for object in &objects {
                let clashes =
                    |other: &&Manifest| other.id == object.id && other.value != object.value;
                if let Some(other) = earlier.iter().find(clashes) {
                    return Err(object.defined_twice(other).into());
                }
            }
            earlier.extend(objects);
            if !joined.text.is_empty() && !joined.text.ends_with('\n') {
                joined.text += "\n";
            }
            if !joined.text.is_empty() && !file.text.starts_with("---") {
                joined.text += "---\n";
            }
            joined.text += &file.text;
            joined.was_encrypted |= file.was_encrypted;
        }
        Ok(joined)
    }

    /// Reads a file, decrypts it if sops encrypted it, and checks that it holds valid Kubernetes
    /// objects. Checking here lets an error name the original and not its copy.
    pub(crate) fn read(path: &Path, programs: &Programs) -> Result<Self> {
        let bytes = yaml::read_file(path).map_err(|error| Error::unreadable(path, error))?;
        let plain = sops::decrypt(&bytes, programs).map_err(|error| {
            let diagnostic = Diagnostic::error(
                format!("is encrypted, and cannot be read: {error}"),
                sops::advice(&error),
            );
            let name = if matches!(error, programs::Error::Damaged(_)) {
                "invalid-manifest"
            } else {
                "missing-secret"
            };
            diagnostic.named(name).in_file(path.display())
        })?;
        let bytes = plain.as_ref().unwrap_or(&bytes);
        let text = split("", bytes)
            .and_then(|_| yaml::decode(bytes))
            .map_err(|error| error.in_file(path.display()))?;
        Ok(Self {
            text,
            was_encrypted: plain.is_some(),
        })
    }
}
