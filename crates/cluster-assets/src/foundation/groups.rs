//! The groups in which assets register, and the labels that they give their files.

/// The group of the assets that `create manifests` builds. The lock records this name.
pub(crate) const MANIFESTS: &str = "manifests";
/// The group of the assets that `create user-data` builds beside the manifests. The lock records
/// this name.
pub(crate) const USER_DATA: &str = "user-data";
/// The group of the assets that `create single-node-ignition-config` builds beside the manifests.
/// The lock records this name.
pub(crate) const SINGLE_NODE: &str = "single-node";

/// The group of the assets that write to `manifests/` and `openshift/`. Register a
/// [`Written`](crate::Written) in it, and its objects reach the cluster.
pub const MANIFEST_FILES: &str = "manifest-files";
/// The group of the assets whose files machines boot from.
pub(crate) const BOOT_FILES: &str = "boot-files";

/// The label of a manifest without which the cluster cannot start.
pub(crate) const REQUIRED: &str = "required";
/// The label of a file that is searched for the generated certificate that expires first.
pub(crate) const HAS_CERTIFICATES: &str = "has-certificates";
