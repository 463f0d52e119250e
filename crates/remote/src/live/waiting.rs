//! Polls a cluster that `apply` has disturbed, until it is ready for the next step.

use crate::cluster::{Api, Error, Kind, format_duration};
use std::time::{Duration, Instant};

const POLL_INTERVAL: Duration = Duration::from_secs(1);

/// The API client, the timeout and the progress display that every step of `apply` uses.
pub(crate) struct Waiter<'a> {
    pub(crate) api: &'a Api,
    /// The longest time for one wait.
    pub(crate) timeout: Duration,
    /// Displays what is going on. An empty text clears the display.
    pub(crate) show: &'a dyn Fn(&str),
}

impl Waiter<'_> {
    /// Calls `attempt` until it succeeds. Its failures are expected for a while, since an API server
    /// has just restarted. `goal` follows "waiting for" in messages.
    pub(crate) fn retry<T>(
        &self,
        goal: &str,
        mut attempt: impl FnMut() -> Result<T, Error>,
    ) -> Result<T, Error> {
        let start = Instant::now();
        let result = loop {
            match attempt() {
                Err(error) if error.kind == Kind::Failed && start.elapsed() < self.timeout => {
                    (self.show)(&format!("Waiting for {goal}: {error}"));
                }
                Err(error) if error.kind == Kind::Failed => {
                    let timeout = format_duration(self.timeout);
                    let problem = format!("timed out after {timeout} waiting for {goal}: {error}");
                    break Err(Error { problem, ..error });
                }
                result => break result,
            }
            if let Err(error) = self.api.pause(POLL_INTERVAL) {
                break Err(self.api.error(&format!("wait for {goal}"), error));
            }
        };
        (self.show)("");
        result
    }
}
