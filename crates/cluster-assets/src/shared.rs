//! The second layer: what all distributions share, such as manifests, nodes, platforms and the
//! check stage.

pub(crate) mod checks;
mod delivery;
mod file_checks;
pub(crate) mod manifests;
pub(crate) mod metadata;
pub(crate) mod nodes;
pub(crate) mod objects;
pub(crate) mod platforms;
