//! The assets of `distribution: aks`: machines of the user's own that join an existing cluster.

mod access;
mod method;
mod nodes;
mod token_validity;
