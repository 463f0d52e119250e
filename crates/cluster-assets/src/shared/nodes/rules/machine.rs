//! The machine for which user-data is checked.

use install_config::{NodeSettings, Release};

/// What the rules know of the machine that boots from a file.
#[derive(Clone, Copy)]
pub(super) struct Machine<'a> {
    /// The machine's `node` settings. OpenShift's nodes have no `os` there.
    pub(super) node: &'a NodeSettings,
    /// The OpenShift release, or `None` on other distributions.
    pub(super) release: Option<&'a Release>,
}
