//! Watches a cluster come up, and lets its nodes in. Everything is polled over a new connection,
//! so that a load balancer that drops one makes nothing go unseen.

mod admission;
mod api;
mod api_error;
mod csr;
mod inventory;
mod kubeconfig;
mod kubernetes;
mod limits;
mod objects;
mod openshift;
mod watch;

pub use admission::Admit;
pub use limits::{Limits, Step};
pub use watch::Watch;

/// Why a wait ended badly.
#[derive(Debug, thiserror::Error)]
#[error("{problem}")]
pub struct Error {
    /// What did not come about.
    pub kind: Kind,
    /// The cause, with no secret.
    pub problem: String,
    /// What the user can do.
    pub fix: String,
}

/// What did not come about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// The wait could not begin.
    Setup,
    /// The bootstrap.
    Bootstrap,
    /// The installation, or the nodes' joining.
    Install,
    /// The operators' coming to rest.
    Unsettled,
    /// SIGINT or SIGTERM came first.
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
