//! The assets of `distribution: aks`: user-data for self-managed machines that join an existing AKS
//! cluster, and the objects that admit them.

mod access;
mod method;
mod nodes;
mod token_validity;
