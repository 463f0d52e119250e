//! Generates the files for `distribution: eks`: user-data for nodes that join an existing EKS
//! cluster.

mod al2023;
mod bottlerocket;
mod encoded;
mod nodes;
mod settings;
mod windows;
