//! Everything that uses the network: waiting for a cluster, and reading a release from a registry.
//! No crate that renders files depends on this one.
//!
//! Only the names that the manual and the two example programs show are promised to stay. Any
//! other public item may change in any release.

pub mod cluster;
mod lenient;
pub mod registry;

/// Creates the single-threaded runtime on which one command makes all its requests.
fn runtime() -> std::io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
}

/// Returns the message of an error's innermost cause. Unlike the outer messages it names no URL,
/// which might hold a password.
fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    chain.last().map(ToString::to_string).unwrap_or_default()
}
