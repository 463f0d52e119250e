//! The assets that belong to one distribution. This layer builds on `shared`, and no distribution
//! imports from another.

mod aks;
mod eks;
pub(crate) mod kubernetes;
pub(crate) mod openshift;
