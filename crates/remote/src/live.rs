//! Compares an install directory with its running kubeadm cluster, brings the cluster up to date,
//! and backs up and restores etcd.

mod etcd;
pub mod kubeadm_configs;
mod lease;
pub mod node_update;
pub mod objects;
mod process;
mod ssh;
