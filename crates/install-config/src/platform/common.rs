//! What every platform builds on: the trait that it implements, and the checks that several share.
//! Nothing here imports a particular platform.

pub(crate) mod checks;
pub(crate) mod interface;
pub(crate) mod ip_family;
pub(super) mod lints;
pub(super) mod section;
pub(crate) mod vips;
