//! The assets of `distribution: kubernetes`: a cluster that kubeadm makes.

mod admin;
pub(crate) mod authorities;
mod cloud_provider;
mod cni;
pub(crate) mod control_plane;
mod documents;
mod edit_checks;
pub(crate) mod kubeadm;
pub(crate) mod kubeadm_files;
mod metadata;
mod mounts;
pub(crate) mod nodes;
mod patches;
mod registration;
mod required;
mod schema;
