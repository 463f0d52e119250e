//! [`Loaded`]: the result of loading a config.

use crate::{config::Config, lint::Lint, release::Release, source::Source};
use diagnostic::Diagnostic;
use std::path::PathBuf;

/// A config, or all that is wrong with it.
#[derive(Default)]
pub struct Loaded {
    /// Present if there are no errors.
    pub config: Option<Config>,
    /// The release that is meant, even if there are errors. It is `None` unless the config is for OpenShift
    /// and could be read far enough.
    pub release: Option<Release>,
    /// In the order of their lines.
    pub errors: Vec<Diagnostic>,
    /// In the order of their lines, less those that the config allows.
    pub warnings: Vec<Diagnostic>,
    /// The warnings that the config's `allow` silences.
    pub allowed: Vec<Lint>,
    /// The fields whose secret is written in the text itself.
    pub inline_secrets: Vec<String>,
    /// The files that the config refers to.
    pub references: Vec<Referenced>,
    /// The values that are secret, or were encrypted.
    pub secrets: Vec<String>,
    /// The fields that have a stand-in, under [`Context::lacks_secrets`].
    pub placeholders: Vec<String>,
    /// Gives their lines to faults that are found later.
    pub source: Source,
}

/// A file that the config refers to.
pub struct Referenced {
    /// With the config's folder before it, if it is relative.
    pub path: PathBuf,
    /// Whether its field or its content says that it is secret.
    pub is_secret: bool,
    /// Whether it is a config that this one extends.
    pub is_base: bool,
    /// Whether it is a file of sops.
    pub is_encrypted: bool,
    /// Its plain text, if only the encryption says that this is secret.
    pub decrypted: Option<String>,
}
