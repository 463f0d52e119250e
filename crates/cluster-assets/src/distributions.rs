//! The generators (assets) and checks that are specific to one value of the config's
//! `distribution`: OpenShift, kubeadm, EKS or AKS. They build on `shared`, and no distribution
//! imports from another.

mod aks;
mod eks;
pub(crate) mod kubernetes;
pub(crate) mod openshift;
