//! Compares an install directory with its running kubeadm cluster, brings the cluster up to date,
//! and backs up and restores etcd.

mod cluster;
mod drain;
mod etcd;
mod host_update;
mod kube_proxy;
mod kubeadm_configs;
mod lease;
mod node_update;
mod nodes;
mod objects;
mod observed;
mod plan;
mod version;
mod waiting;

pub use cluster::{LiveCluster, Lock};
pub use etcd::{ControlPlane, RestoreHost, RestorePlan};
pub use kubeadm_configs::{Component, ConfigChange};
pub use node_update::{Actions, Upgrade};
pub use objects::{ObjectChange, ObjectId, ObjectState};
pub use plan::{HostPlan, HostState, HostStep, HostUpdate, Plan, Skip, Timing};
