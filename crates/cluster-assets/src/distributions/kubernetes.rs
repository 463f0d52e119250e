//! Generates the files for `distribution: kubernetes`: kubeadm's configs, and the user-data of
//! nodes that run kubeadm to create or join a cluster.

mod admin;
pub(crate) mod authorities;
mod cloud_provider;
mod cni;
mod component_patches;
pub(crate) mod control_plane;
pub(crate) mod desired;
mod documents;
mod fixed_parts;
mod host_registration;
mod join_file;
pub(crate) mod kubeadm;
pub(crate) mod kubeadm_files;
mod linux_node;
mod metadata;
mod mounts;
mod node_registration;
pub(crate) mod nodes;
mod recorder;
mod registration;
mod required;
mod skipped_files;
mod update_config;
mod validation;
