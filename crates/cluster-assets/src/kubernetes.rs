//! The assets of `distribution: kubernetes`: a cluster that kubeadm makes.

mod admin;
mod authorities;
mod cloud_provider;
mod kubeadm;
mod kubeadm_files;
mod nodes;

pub(crate) use kubeadm::Kubeadm;

use crate::Plan;
use install_config::Distribution;

fn applies(plan: &Plan) -> bool {
    plan.is(Distribution::Kubernetes)
}
