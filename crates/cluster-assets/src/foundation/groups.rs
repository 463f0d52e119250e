//! The names of asset groups (sets of assets that are built together), and of the labels with which
//! assets tag their files for later checks.

/// The name of the group of assets that `create manifests` builds. It is stored in
/// `state/lock.json`.
pub(crate) const MANIFESTS: &str = "manifests";
/// The name of the group of assets that `create user-data` builds in addition to the manifests. It
/// is stored in `state/lock.json`.
pub(crate) const USER_DATA: &str = "user-data";
/// The name of the group of assets that `create single-node-ignition-config` builds in addition to
/// the manifests. It is stored in `state/lock.json`.
pub(crate) const SINGLE_NODE: &str = "single-node";

/// The name of the group of assets that write to `manifests/` and `openshift/`. To add a manifest
/// to the cluster, register a [`Written`](crate::Written) asset in this group.
pub const MANIFEST_FILES: &str = "manifest-files";
/// The name of the group of assets that write the files from which machines boot.
pub(crate) const BOOT_FILES: &str = "boot-files";

/// The label of a manifest without which the cluster cannot start.
pub(crate) const REQUIRED: &str = "required";
/// The label of a generated file that may hold certificates. Only files with this label are
/// searched for the earliest expiry date.
pub(crate) const HAS_CERTIFICATES: &str = "has-certificates";
