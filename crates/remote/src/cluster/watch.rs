//! The loop behind every wait: poll the cluster, report what is missing, and give up at the
//! timeout.

use super::{
    Error, Kind, Step, Timeouts,
    api::{Api, printable},
    api_error::ApiError,
    objects::ServerVersion,
    timeouts::format_duration,
};
use install_config::{Config, PlatformName};
use jiff::Timestamp;
use std::{
    collections::BTreeSet,
    path::Path,
    time::{Duration, Instant},
};

const POLL_INTERVAL: Duration = Duration::from_secs(2);
/// How long an error or a pending CSR must last before it is logged as a warning. Shorter errors
/// are normal while the API moves from one machine to another.
pub(super) const WARN_AFTER: Duration = Duration::from_secs(15);
/// The shortest time between two "Still waiting" lines.
const REPORT_INTERVAL: Duration = Duration::from_secs(30);
/// The most status messages that one line lists. The rest are counted.
const MAX_LISTED: usize = 12;

/// A connection to a cluster, with a method for each thing to wait for. Once one has been created,
/// SIGINT and SIGTERM end the wait with an error instead of killing the process.
pub struct Watch<'a> {
    pub(super) api: Api,
    /// The install config, or `None` in a directory that has only a kubeconfig.
    pub(super) config: Option<&'a Config>,
    timeouts: Timeouts,
    start: Instant,
    /// The callback that displays the current status.
    show: &'a dyn Fn(&str),
}

/// The result of polling the cluster once.
pub(super) enum Progress<T> {
    /// The wait is over, with this result.
    Done(T),
    /// The wait goes on. There is a status message for each thing that is missing.
    Waiting(Vec<String>),
}

impl Progress<()> {
    /// Returns `Done` if no status message is left, and `Waiting` otherwise.
    pub(super) fn from_awaited(awaited: Vec<String>) -> Self {
        if awaited.is_empty() {
            Self::Done(())
        } else {
            Self::Waiting(awaited)
        }
    }
}

/// One step of a wait, with the words for its log line and its error.
pub(super) struct Goal<'a> {
    pub(super) step: Step,
    /// What is waited for, worded to follow "Waiting for".
    pub(super) what: &'a str,
    /// The kind of the error at a timeout.
    pub(super) kind: Kind,
    /// The start of the error message at a timeout.
    pub(super) failure: &'a str,
    /// The advice at a timeout, unless the last request's error has better advice.
    pub(super) fix: &'a str,
}

impl<'a> Watch<'a> {
    /// Prepares to watch the cluster of a kubeconfig. After each poll `show` is called with what is
    /// still missing, and at the end of each step with an empty string.
    pub fn new(
        kubeconfig: &Path,
        config: Option<&'a Config>,
        timeouts: Timeouts,
        show: &'a dyn Fn(&str),
    ) -> Result<Self, Error> {
        Ok(Self {
            api: Api::new(
                kubeconfig,
                timeouts.of(Step::Request, PlatformName::default()),
            )?,
            config,
            timeouts,
            start: Instant::now(),
            show,
        })
    }

    /// Returns the time since the watch was created, such as `9m7s`.
    pub fn elapsed(&self) -> String {
        format_duration(self.start.elapsed())
    }

    /// Returns a step's timeout on the config's platform.
    pub(super) fn limit(&self, step: Step) -> Duration {
        self.timeouts.of(
            step,
            self.config
                .map(|config| config.platform.name)
                .unwrap_or_default(),
        )
    }

    /// Waits until the API responds, with a certificate that the kubeconfig's CA has signed.
    pub fn wait_for_api(&self) -> Result<(), Error> {
        let goal = Goal {
            step: Step::Api,
            what: &format!("the Kubernetes API at {}", self.api.server()),
            kind: Kind::Bootstrap,
            failure: "Bootstrap failed to complete",
            fix: "log in to the machine that starts the cluster, and read its journal",
        };
        let version = self.until(&goal, || {
            let ServerVersion { git_version } = self.api.get("/version")?;
            let version = git_version.filter(|version| !version.is_empty());
            Ok(Progress::Done(printable(
                &version.ok_or(ApiError::Malformed)?,
            )))
        })?;
        tracing::info!("API {version} up");
        Ok(())
    }

    /// Logs the goal, and calls `check` repeatedly until it returns `Done`. Fails at a signal, at
    /// the step's timeout or at the whole command's. An error from `check` is logged, and polling
    /// goes on.
    pub(super) fn until<T>(
        &self,
        goal: &Goal,
        check: impl FnMut() -> Result<Progress<T>, ApiError>,
    ) -> Result<T, Error> {
        let remaining = self
            .timeouts
            .overall
            .map(|overall| overall.saturating_sub(self.start.elapsed()));
        let limit = self
            .limit(goal.step)
            .min(remaining.unwrap_or(Duration::MAX));
        let end = Timestamp::now()
            .checked_add(limit)
            .unwrap_or(Timestamp::MAX);
        let end = end.strftime("%-I:%M%p UTC");
        tracing::info!(
            "Waiting up to {} (until {end}) for {}...",
            format_duration(limit),
            goal.what
        );
        self.api.deadline.set(Instant::now() + limit);
        let result = self.poll(goal, check);
        (self.show)("");
        result
    }

    /// Calls `check` every [`POLL_INTERVAL`] until it returns `Done` or the client's deadline
    /// passes.
    fn poll<T>(
        &self,
        goal: &Goal,
        mut check: impl FnMut() -> Result<Progress<T>, ApiError>,
    ) -> Result<T, Error> {
        let mut log = StatusLog::new();
        loop {
            let progress = check();
            let remaining = self
                .api
                .deadline
                .get()
                .saturating_duration_since(Instant::now());
            match progress {
                Ok(Progress::Done(value)) => return Ok(value),
                Ok(Progress::Waiting(awaited)) => log.awaited(&awaited),
                Err(ApiError::Interrupted) => return Err(interrupted()),
                // A request that the deadline cut short says nothing about the server, so the last
                // status stays.
                Err(ApiError::TimedOut) if remaining.is_zero() && !log.status.is_empty() => {}
                Err(error) => log.failed(error, self.api.server()),
            }
            (self.show)(&log.status);
            self.api
                .pause(POLL_INTERVAL.min(remaining))
                .map_err(|_| interrupted())?;
            if remaining <= POLL_INTERVAL {
                let problem = format!(
                    "{}: timed out waiting for {}: {}",
                    goal.failure, goal.what, log.status
                );
                let fix = log.error.and_then(|error| error.fix()).unwrap_or(goal.fix);
                return Err(Error::new(
                    goal.kind,
                    problem,
                    format!("{fix}. The cluster goes on by itself: to wait longer, run this again"),
                ));
            }
        }
    }
}

fn interrupted() -> Error {
    Error::new(
        Kind::Interrupted,
        "interrupted",
        "the cluster goes on by itself; run this again to wait for it",
    )
}

/// The status of one step of a wait, and what has been logged about it, so that nothing is logged
/// twice.
struct StatusLog {
    /// What the last poll found missing, or its error.
    status: String,
    /// The last poll's error, if it failed.
    error: Option<ApiError>,
    last_response: Instant,
    last_report: Instant,
    /// The status that the last "Still waiting" line gave.
    reported: String,
    /// The errors that have been logged as warnings since the last response.
    warned: BTreeSet<String>,
}

impl StatusLog {
    fn new() -> Self {
        Self {
            status: String::new(),
            error: None,
            last_response: Instant::now(),
            last_report: Instant::now(),
            reported: String::new(),
            warned: BTreeSet::new(),
        }
    }

    /// Records a poll that found these things missing. A changed status is logged, at most once in
    /// [`REPORT_INTERVAL`].
    fn awaited(&mut self, awaited: &[String]) {
        (self.error, self.last_response) = (None, Instant::now());
        self.warned.clear();
        let mut status = printable(&awaited[..awaited.len().min(MAX_LISTED)].join("; "));
        if awaited.len() > MAX_LISTED {
            status += &format!("; and {} more", awaited.len() - MAX_LISTED);
        }
        self.set_status(status);
        if self.reported != self.status && self.last_report.elapsed() >= REPORT_INTERVAL {
            tracing::info!("Still waiting: {}", self.status);
            (self.reported, self.last_report) = (self.status.clone(), Instant::now());
        }
    }

    /// Records a poll that failed, and warns if no poll has succeeded for [`WARN_AFTER`]. An object
    /// that does not exist yet counts as missing, and not as a failure.
    fn failed(&mut self, error: ApiError, server: &str) {
        if let ApiError::NotFound(_) = error {
            return self.awaited(&[error.to_string()]);
        }
        self.set_status(error.to_string());
        if self.last_response.elapsed() >= WARN_AFTER && self.warned.insert(self.status.clone()) {
            let fix = error.fix().unwrap_or("still trying");
            tracing::warn!("{server}: {error}; {fix}");
        }
        self.error = Some(error);
    }

    fn set_status(&mut self, status: String) {
        if self.status != status {
            tracing::debug!("{status}");
        }
        self.status = status;
    }
}
