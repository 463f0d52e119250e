//! Connects to a cluster's API, waits for the cluster to come up, and lets its nodes join by
//! approving their certificate requests or renewing the bootstrap token.
//!
//! The Kubernetes API is polled, each time over a new connection, so no event is missed when a load
//! balancer drops a connection.

mod admission;
mod api;
mod api_error;
mod csr;
mod identity;
mod inventory;
mod kubeconfig;
mod kubernetes;
mod login;
mod manifests;
mod objects;
mod openshift;
mod running;
mod timeouts;
mod transport;
mod watch;

pub use admission::Admit;
pub(crate) use api::{Api, optional, printable};
pub(crate) use api_error::ApiError;
pub use identity::Identity;
pub use kubeconfig::Kubeconfig;
pub(crate) use objects::{ready_condition, timestamp};
pub use running::{HostStatus, RunningOpenShift, RunningRelease};
pub(crate) use timeouts::format_duration;
pub use timeouts::{Step, Timeouts};
pub use watch::Watch;

/// Why a command that talks to a cluster failed, with advice for the user.
#[derive(Debug, thiserror::Error)]
#[error("{problem}")]
pub struct Error {
    /// The stage that failed, which decides the command's exit status.
    pub kind: Kind,
    /// The message that says what went wrong. It holds no secret.
    pub problem: String,
    /// Advice to the user on how to fix the problem.
    pub fix: String,
}

/// The way in which a command that talks to a cluster failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// The command line lacks a value, or has a wrong one.
    Usage,
    /// Waiting for the cluster could not begin, for example because the kubeconfig is unusable.
    Setup,
    /// The API did not come up, or bootstrapping did not complete.
    Bootstrap,
    /// The installation did not complete, or the nodes did not join.
    Install,
    /// The cluster operators did not become stable.
    OperatorsUnstable,
    /// The process got SIGINT or SIGTERM while waiting for the cluster.
    Interrupted,
    /// The command would harm the cluster, or it is not this directory's. Nothing was changed.
    Refused,
    /// Reading or changing the running cluster failed.
    Failed,
}

impl Error {
    pub(crate) fn new(kind: Kind, problem: impl ToString, fix: impl ToString) -> Self {
        Self {
            kind,
            problem: problem.to_string(),
            fix: fix.to_string(),
        }
    }
}
