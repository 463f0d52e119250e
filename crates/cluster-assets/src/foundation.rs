//! The lowest layer: the plan of a run, the inputs and the identity as assets, and the macros that
//! declare an asset.

#[macro_use]
pub(crate) mod declare;
#[macro_use]
pub(crate) mod sections;

pub(crate) mod environment;
pub(crate) mod groups;
pub(crate) mod history;
pub(crate) mod identity;
pub(crate) mod inputs;
pub(crate) mod json;
pub(crate) mod overrides;
pub(crate) mod parallel;
pub(crate) mod pki_folder;
pub(crate) mod plan;
pub(crate) mod stream;
pub(crate) mod targets;
