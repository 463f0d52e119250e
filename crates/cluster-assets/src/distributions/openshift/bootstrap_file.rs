//! Defines [`BootstrapFile`], a file to embed in the Ignition config of OpenShift's bootstrap host.

/// A file in the bootstrap host's `/opt/openshift`.
#[derive(Hash)]
pub(crate) struct BootstrapFile {
    /// The file's path on the bootstrap host, relative to `/opt/openshift`.
    pub(super) path: String,
    /// The file's Unix permission bits, such as `0o600`.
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
