//! [`Loaded`]: the result of loading a config.

use crate::{config::Config, lint::Lint, release::Release, source::Source};
use diagnostic::Diagnostic;
use std::path::PathBuf;

/// The result of loading a config: the checked config or its errors, and what else was learnt on
/// the way.
#[derive(Default)]
pub struct Loaded {
    /// The checked config, or `None` if there are errors.
    pub config: Option<Config>,
    /// The OpenShift release that the config is for, even if it has errors. It is `None` on other
    /// distributions, and if the config could not be read far enough.
    pub release: Option<Release>,
    /// The errors, in the order of their lines.
    pub errors: Vec<Diagnostic>,
    /// The warnings that the config's `allow` does not silence, in the order of their lines.
    pub warnings: Vec<Diagnostic>,
    /// The lints that the config's `allow` lists.
    pub allowed: Vec<Lint>,
    /// The paths of the fields whose secret is written in the config itself, and not referred to.
    pub inline_secrets: Vec<String>,
    /// The files that the config refers to or extends.
    pub references: Vec<Referenced>,
    /// The values that are secret, or that came from an encrypted file.
    pub secrets: Vec<String>,
    /// The paths of the fields that got a placeholder under
    /// [`Context::lacks_secrets`](crate::Context::lacks_secrets).
    pub placeholders: Vec<String>,
    /// The config's text, which gives a line to diagnostics that are made after loading.
    pub source: Source,
}

/// A file that the config refers to or extends.
pub struct Referenced {
    /// The file's path, joined to the config's folder if it was relative.
    pub path: PathBuf,
    /// Whether the file is secret, going by the field that refers to it or by its content.
    pub is_secret: bool,
    /// Whether the file is a config that this one extends.
    pub is_base: bool,
    /// Whether the file is encrypted with sops.
    pub is_encrypted: bool,
    /// The decrypted text, if only its encryption shows that the file is secret. The caller needs
    /// it to recognize the secret in generated files.
    pub decrypted: Option<String>,
}
