pub(crate) mod guard;

use crate::error::guard::Guard;
use diagnostic::Diagnostic;
use std::{
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

/// The result of whatever the engine or an asset does.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a graph cannot be planned, run or committed.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    /// The names of assets that depend on each other.
    #[error("these assets depend on each other in a cycle: {}", .0.join(", "))]
    Cycle(Vec<String>),
    /// Two assets that differ have one name.
    #[error("two different assets are named {name}: a {first} and a {second}")]
    DuplicateName {
        /// The name that they share.
        name: String,
        /// The type of one.
        first: &'static str,
        /// The type of the other.
        second: &'static str,
    },
    /// Two assets write one file.
    #[error("{first} and {second} both write {path}")]
    TwoOwners {
        /// The file.
        path: String,
        /// The name of one asset.
        first: String,
        /// The name of the other.
        second: String,
    },
    /// Something that the user supplied is wrong. An asset returns this, with `diagnostic.into()`.
    #[error("{}", sentences(.0))]
    Refused(Vec<Diagnostic>),
    /// The run would put the identity at risk.
    #[error(transparent)]
    Guard(#[from] Guard),
    /// The user and the generator disagree.
    #[error("edits conflict with what is now generated, so nothing was written:{}", list(.0))]
    Conflicts(Vec<Conflict>),
    /// The operating system could not read, write or lock a file.
    #[error("cannot {verb} {}: {source}{}", path.display(), advice(source))]
    Io {
        /// What was tried, such as `write`.
        verb: &'static str,
        /// The file or folder.
        path: PathBuf,
        /// The operating system's error.
        source: Arc<io::Error>,
    },
    /// Any other failure that is not the user's diagnostic.
    #[error("{0}")]
    Failed(#[source] Arc<dyn std::error::Error + Send + Sync>),
}

/// A file that the user and the generator changed in ways that cannot both hold.
#[derive(Debug, Clone)]
pub struct Conflict {
    /// The file, below the directory.
    pub path: String,
    /// The values in dispute, or a sentence about the whole file.
    pub values: Vec<String>,
}

fn sentences(diagnostics: &[Diagnostic]) -> String {
    let sentences: Vec<String> = diagnostics.iter().map(Diagnostic::sentence).collect();
    sentences.join("\n")
}

fn advice(error: &io::Error) -> &'static str {
    if error.kind() == io::ErrorKind::PermissionDenied {
        "; if a run under sudo has left it to root, take it back with chown"
    } else {
        ""
    }
}

fn list(conflicts: &[Conflict]) -> String {
    let mut text = String::new();
    for conflict in conflicts {
        for value in &conflict.values {
            text += &format!("\n  {}: {value}", conflict.path);
        }
    }
    text
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Refused(vec![diagnostic])
    }
}

impl Error {
    /// A failure that is not the user's diagnostic, from another error or from a message.
    pub fn failed(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Failed(error.into().into())
    }

    /// A failure to read a file. One that is past the limit is the user's diagnostic.
    pub fn unreadable(path: &Path, error: io::Error) -> Self {
        if error.kind() != io::ErrorKind::FileTooLarge {
            return Self::cannot("read", path, error);
        }
        let diagnostic = Diagnostic::error(
            format!("is {error}"),
            "restore it if it is damaged, and otherwise split it",
        );
        diagnostic.in_file(path.display()).caused_by(error).into()
    }

    /// A failure of the system to do something with a file, such as `write` or `lock` it.
    pub fn cannot(verb: &'static str, path: &Path, error: io::Error) -> Self {
        Self::Io {
            verb,
            path: path.into(),
            source: error.into(),
        }
    }
}
