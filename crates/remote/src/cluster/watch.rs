//! The loop of every wait: look, say what is missing, and give up at the limit.

use super::{
    Error, Kind, Limits, Step,
    api::{Api, printable},
    api_error::ApiError,
    limits::format_duration,
    objects::ServerVersion,
};
use install_config::Config;
use jiff::Timestamp;
use std::{
    collections::BTreeSet,
    path::Path,
    time::{Duration, Instant},
};

const POLL_INTERVAL: Duration = Duration::from_secs(2);
/// A fault that lasts this long is named. Shorter ones are usual while the API moves.
pub(super) const WARN_AFTER: Duration = Duration::from_secs(15);
const REPORT_INTERVAL: Duration = Duration::from_secs(30);
const MAX_LISTED: usize = 12;

/// A cluster under watch. From its making on, SIGINT and SIGTERM end the wait and not the process.
pub struct Watch<'a> {
    pub(super) api: Api,
    pub(super) config: Option<&'a Config>,
    limits: Limits,
    start: Instant,
    show: &'a dyn Fn(&str),
}

/// What one look has found.
pub(super) enum Progress<T> {
    Done(T),
    Waiting(Vec<String>),
}

impl Progress<()> {
    pub(super) fn from_awaited(awaited: Vec<String>) -> Self {
        if awaited.is_empty() {
            Self::Done(())
        } else {
            Self::Waiting(awaited)
        }
    }
}

/// One step of a wait, and how its failure is told.
pub(super) struct Goal<'a> {
    pub(super) step: Step,
    /// Follows "Waiting for".
    pub(super) what: &'a str,
    pub(super) kind: Kind,
    /// Goes before the cause.
    pub(super) failure: &'a str,
    pub(super) fix: &'a str,
}

impl<'a> Watch<'a> {
    /// `show` is told what is still awaited after each look, and nothing once that has come.
    pub fn new(
        kubeconfig: &Path,
        config: Option<&'a Config>,
        limits: Limits,
        show: &'a dyn Fn(&str),
    ) -> Result<Self, Error> {
        Ok(Self {
            api: Api::new(kubeconfig, limits.of(Step::Request, ""))?,
            config,
            limits,
            start: Instant::now(),
            show,
        })
    }

    /// The time since the watch began, such as `9m7s`.
    pub fn elapsed(&self) -> String {
        format_duration(self.start.elapsed())
    }

    pub(super) fn limit(&self, step: Step) -> Duration {
        self.limits
            .of(step, self.config.map_or("", |config| &config.platform.name))
    }

    /// Until the API answers, with a certificate of this cluster.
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

    pub(super) fn until<T>(
        &self,
        goal: &Goal,
        check: impl FnMut() -> Result<Progress<T>, ApiError>,
    ) -> Result<T, Error> {
        let remaining = self
            .limits
            .whole
            .map(|whole| whole.saturating_sub(self.start.elapsed()));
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
                // A request that the limit has cut short says nothing of the server.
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

/// What the looks so far have found, so that each thing is said once.
struct StatusLog {
    status: String,
    error: Option<ApiError>,
    last_response: Instant,
    last_report: Instant,
    reported: String,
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
