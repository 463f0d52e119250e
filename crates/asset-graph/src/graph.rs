//! Assets, and the graph that their dependencies form. Nothing here touches the disk.

pub(crate) mod asset;
pub(crate) mod dag;
pub(crate) mod files;
pub(crate) mod job;
pub(crate) mod parents;
pub(crate) mod planner;
pub(crate) mod registry;
pub(crate) mod schedule;
