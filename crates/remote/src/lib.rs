//! Everything that uses the network: waiting for a cluster to come up, gathering its hosts' logs,
//! and reading an OpenShift release image from a container registry. No crate that generates files
//! depends on this one.
//!
//! The stable API is limited to the items that appear in the manual or in the two example programs
//! (`site.rs` in `asset-graph`, and `banner.rs` in `cluster-assets`). Other items may change.

pub mod cluster;
pub mod gather;
mod lenient;
pub mod live;
mod process;
mod proxy;
pub mod registry;
mod ssh;

/// Creates a single-threaded Tokio runtime, on which a command runs its network requests.
fn runtime() -> std::io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
}

/// Returns the message of the innermost cause of `error`. The outer messages are left out, since
/// they may name a URL that holds a password.
fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    chain.last().map(ToString::to_string).unwrap_or_default()
}
