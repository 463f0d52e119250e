//! The second floor: what all distributions share.

pub(crate) mod checks;
mod delivery;
mod file_checks;
pub(crate) mod manifests;
pub(crate) mod metadata;
pub(crate) mod nodes;
pub(crate) mod objects;
pub(crate) mod platforms;
