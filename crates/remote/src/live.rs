//! Compares an install directory with its running kubeadm cluster, brings the cluster up to date,
//! and backs up and restores etcd.

mod cluster;
mod drain;
mod etcd;
mod host_update;
pub mod kubeadm_configs;
mod lease;
pub mod node_update;
mod nodes;
pub mod objects;
mod observed;
mod plan;
mod process;
mod ssh;
mod version;
mod waiting;

pub use cluster::{LiveCluster, Lock};
pub use etcd::{ControlPlane, RestoreHost, RestorePlan};
pub use objects::{ObjectChange, ObjectState};
pub use plan::{HostPlan, HostState, HostStep, HostUpdate, Plan, Skip, Timing};
