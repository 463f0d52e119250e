//! [`Loaded`]: the result of loading a config.

use crate::{
    config::{Config, pull_secret},
    lint::Lint,
    release::Release,
    source::Source,
};
use diagnostic::Diagnostic;
use std::path::PathBuf;

/// The dummy values that stand in for secrets that cannot be read.
pub(crate) const DUMMY_TOKEN: &str = "stand0.in00000000000000";
pub(crate) const DUMMY_PROXY: &str = "http://stand:in@stand-in.invalid";
pub(crate) const DUMMY_TEXT: &str = "stand-in";

/// The result of loading a config: the checked config or its errors, with its warnings, its secrets
/// and the files that it refers to.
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
    /// The warnings and errors that the config's `allow` field or the [`Context`](crate::Context)
    /// lets pass.
    pub allowed: Vec<Lint>,
    /// The paths of the fields whose secret is written directly in the config, instead of as
    /// `{file://PATH}` or `{env://NAME}`.
    pub inline_secrets: Vec<String>,
    /// The files that the config refers to or extends.
    pub references: Vec<Referenced>,
    /// The config's secret values, and the text of each encrypted file that it refers to.
    pub secrets: Vec<String>,
    /// Whether some `node.userData` comes from an environment variable or an encrypted file.
    pub has_confidential_user_data: bool,
    /// The paths of the fields whose secret could not be read and was replaced by a dummy value, as
    /// [`Context::lacks_secrets`](crate::Context::lacks_secrets) allows.
    pub placeholders: Vec<String>,
    /// The config's text and the position of each field, so that diagnostics made after loading can
    /// get a line number too.
    pub source: Source,
}

impl Loaded {
    /// Returns [`Self::secrets`] without the dummy values of those that could not be read.
    pub fn real_secrets(&self) -> impl Iterator<Item = &String> {
        let dummies = [
            pull_secret::UNREADABLE,
            DUMMY_TOKEN,
            DUMMY_PROXY,
            DUMMY_TEXT,
        ];
        self.secrets
            .iter()
            .filter(move |text| !dummies.contains(&text.as_str()))
    }
}

/// A file that the config refers to or extends.
pub struct Referenced {
    /// The file's path, joined to the config's folder if it was relative.
    pub path: PathBuf,
    /// Whether the file holds a secret, judging by the config field that refers to it and by its
    /// content.
    pub is_secret: bool,
    /// Whether the file is another config, named in `extends` or `agent-config.yaml`, as opposed to
    /// a `{file://PATH}` value.
    pub is_base: bool,
    /// Whether the file is encrypted with sops.
    pub is_encrypted: bool,
    /// The decrypted text of a sops-encrypted file, with which the caller can recognize the secret
    /// in generated files. It is `None` for a plain file, for `node.userData`, and if `is_secret`
    /// is set already.
    pub decrypted: Option<String>,
}
