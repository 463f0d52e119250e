//! Generates the files for `distribution: aks`: user-data for self-managed machines that join an
//! existing AKS cluster, and the Secrets and RBAC bindings that let them join.

mod access;
mod method;
mod nodes;
mod token_validity;
