//! Waits for a cluster to come up, and lets its nodes join.
//!
//! Everything is polled, each time over a new connection. A load balancer that drops a connection
//! therefore cannot make a wait miss an event.

mod admission;
mod api;
mod api_error;
mod csr;
mod inventory;
mod kubeconfig;
mod kubernetes;
mod objects;
mod openshift;
mod timeouts;
mod watch;

pub use admission::Admit;
pub use timeouts::{Step, Timeouts};
pub use watch::Watch;

/// Why a wait failed.
#[derive(Debug, thiserror::Error)]
#[error("{problem}")]
pub struct Error {
    /// The stage that failed, which decides the command's exit status.
    pub kind: Kind,
    /// What went wrong. It holds no secret.
    pub problem: String,
    /// What the user can do about it.
    pub fix: String,
}

/// The stage at which a wait failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// The wait could not begin, for example because the kubeconfig is unusable.
    Setup,
    /// The API did not come up, or bootstrapping did not complete.
    Bootstrap,
    /// The installation did not complete, or the nodes did not join.
    Install,
    /// The cluster operators did not become stable.
    OperatorsUnstable,
    /// SIGINT or SIGTERM ended the wait.
    Interrupted,
}

impl Error {
    fn new(kind: Kind, problem: impl ToString, fix: impl ToString) -> Self {
        Self {
            kind,
            problem: problem.to_string(),
            fix: fix.to_string(),
        }
    }
}
