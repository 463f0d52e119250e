//! The type in which other assets hand a file to the bootstrap host.

/// A file in the bootstrap host's `/opt/openshift`.
#[derive(Hash)]
pub(crate) struct BootstrapFile {
    /// The path below `/opt/openshift`.
    pub(super) path: String,
    /// The Unix permissions.
    pub(super) mode: u32,
    pub(super) text: String,
}

impl BootstrapFile {
    /// Makes a file that only root may read.
    pub(super) fn private(path: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            mode: 0o600,
            text: text.into(),
        }
    }
}
