//! The error type of the engine and of assets.

pub(crate) mod guard;

use crate::{error::guard::Guard, sides::ConflictingValue};
use diagnostic::Diagnostic;
use std::{
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

/// The result type of the engine's and the assets' functions.
pub type Result<T> = std::result::Result<T, Error>;

/// An error in building an asset graph, generating its assets, or writing their files.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    /// The assets of these names depend on each other in a cycle.
    #[error("these assets depend on each other in a cycle: {}", .0.join(", "))]
    Cycle(Vec<String>),
    /// Two different assets have the same name.
    #[error("two different assets are named {name}: a {first} and a {second}")]
    DuplicateName {
        /// The name that both assets have.
        name: String,
        /// The Rust type of the asset that was added to the graph first.
        first: &'static str,
        /// The Rust type of the asset that was added to the graph second.
        second: &'static str,
    },
    /// Two assets write the same file.
    #[error("{first} and {second} both write {path}")]
    TwoOwners {
        /// The path of the file that both assets write.
        path: String,
        /// The name of one of the two assets that write the file: the first in alphabetical order.
        first: String,
        /// The name of one of the two assets that write the file: the second in alphabetical order.
        second: String,
    },
    /// The user's input, such as a config or an edited file, is invalid. An asset creates this
    /// error with `diagnostic.into()`.
    #[error("{}", sentences(.0))]
    Refused(Vec<Diagnostic>),
    /// A safety check has stopped the run, because stored keys or state are unusable or could be
    /// lost.
    #[error(transparent)]
    Guard(#[from] Guard),
    /// The user's edits conflict with what is now generated.
    #[error("your edits conflict with the newly generated files, so nothing was written:{}", list(.0))]
    Conflicts(Vec<Conflict>),
    /// The operating system could not read, write or lock a file.
    #[error("cannot {verb} {}: {source}{}", path.display(), advice(source))]
    Io {
        /// The operation that failed, such as `write`.
        verb: &'static str,
        /// The file or folder that could not be read, written or locked.
        path: PathBuf,
        /// The operating system's error.
        source: Arc<io::Error>,
    },
    /// Any other failure that the user's input did not cause. It wraps the underlying error.
    #[error("{0}")]
    Failed(#[source] Arc<dyn std::error::Error + Send + Sync>),
}

/// A file that the user and the generator have changed in incompatible ways.
#[derive(Debug, Clone)]
pub struct Conflict {
    /// The file's path, relative to the directory.
    pub path: String,
    /// The conflicts in the file, as they may be printed.
    pub values: Vec<ConflictingValue<String>>,
}

/// Formats each diagnostic on a line of its own.
fn sentences(diagnostics: &[Diagnostic]) -> String {
    let sentences: Vec<String> = diagnostics.iter().map(Diagnostic::sentence).collect();
    sentences.join("\n")
}

/// Returns a hint to append to the message of a "permission denied" error, or `""` for any other
/// I/O error.
fn advice(error: &io::Error) -> &'static str {
    if error.kind() == io::ErrorKind::PermissionDenied {
        "; if an earlier run with sudo made root the owner, change the owner with chown"
    } else {
        ""
    }
}

/// Formats `conflicts` for an error message, with one indented `path: location` line per conflict.
fn list(conflicts: &[Conflict]) -> String {
    let mut text = String::new();
    for conflict in conflicts {
        for value in &conflict.values {
            text += &format!("\n  {}: {}", conflict.path, value.place);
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
    /// Wraps another error or a message as a failure that the user's input did not cause.
    pub fn failed(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Failed(error.into().into())
    }

    /// Converts an error from reading `path`. A file over [`yaml::MAX_FILE_BYTES`] gives
    /// [`Error::Refused`], since the user can correct that. Anything else gives [`Error::Io`].
    pub fn unreadable(path: &Path, error: io::Error) -> Self {
        if error.kind() != io::ErrorKind::FileTooLarge {
            return Self::cannot("read", path, error);
        }
        let diagnostic = Diagnostic::error(
            format!("is {error}"),
            "restore the file if it is damaged; otherwise split it into smaller files",
        );
        diagnostic.in_file(path.display()).caused_by(error).into()
    }

    /// Returns the error for a failed file operation. `verb` names the operation, such as `write`
    /// or `lock`.
    pub fn cannot(verb: &'static str, path: &Path, error: io::Error) -> Self {
        Self::Io {
            verb,
            path: path.into(),
            source: error.into(),
        }
    }
}
