//! Reads one of the user's manifest files: decrypts it, decodes it and checks its objects.

use super::split::{Manifest, split};
use asset_graph::{Diagnostic, Error, Result};
use programs::{Programs, sops};
use std::path::{Path, PathBuf};

/// One of the user's manifest files, decrypted and decoded.
#[derive(Clone, Default, Hash)]
pub(crate) struct SourceFile {
    pub(crate) text: String,
    /// Whether the copy is secret even if it shows no secret, as when sops decrypted the file.
    pub(super) is_secret: bool,
}

/// A file of the user's from which a manifest is made.
pub(crate) struct InputFile {
    pub(crate) path: PathBuf,
    /// Whether the file's use shows that it holds a secret, as that of a disk's key does.
    pub(crate) is_secret: bool,
    /// Whether a Butane config puts the file on the nodes.
    pub(crate) is_embedded: bool,
}

impl InputFile {
    pub(super) fn new(path: &Path, is_secret: bool) -> Self {
        Self {
            path: path.into(),
            is_secret,
            is_embedded: false,
        }
    }
}

/// Returns whether a path ends in `.yaml`, `.yml` or `.json`.
pub(crate) fn has_manifest_extension(path: &Path) -> bool {
    path.extension()
        .is_some_and(|end| end == "yaml" || end == "yml" || end == "json")
}

impl SourceFile {
    /// Reads the files at `paths`, and returns one file with the YAML documents of all of them. Fails
    /// if two of them define an object differently, since only here can the error name the originals.
    pub(crate) fn join(paths: &[&Path], programs: &Programs) -> Result<Self> {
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
            joined.is_secret |= file.is_secret;
        }
        Ok(joined)
    }

    /// Reads a file, decrypts it if sops encrypted it, and checks that it holds valid Kubernetes
    /// objects. Checking here lets an error name the original and not its copy.
    pub(crate) fn read(path: &Path, programs: &Programs) -> Result<Self> {
        let (bytes, is_secret) = decrypted(path, programs)?;
        let text = split(&path.display().to_string(), &bytes)
            .and_then(|_| yaml::decode(&bytes))
            .map_err(|error| error.in_file(path.display()))?;
        Ok(Self { text, is_secret })
    }
}

/// Returns the content of a file, decrypted if sops encrypted it, and whether it was.
pub(super) fn decrypted(path: &Path, programs: &Programs) -> Result<(Vec<u8>, bool)> {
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
    Ok(plain.map_or((bytes, false), |plain| (plain, true)))
}
