//! The polling loop for waiting on a cluster: check it, report what is still missing, and give up
//! at the timeout.

use super::{
    Api, ApiError, Error, Kind, Kubeconfig, Step, Timeouts, printable, timeouts::format_duration,
};
use install_config::{Config, Distribution, PlatformName};
use jiff::Timestamp;
use std::{
    collections::BTreeSet,
    time::{Duration, Instant},
};

const POLL_INTERVAL: Duration = Duration::from_secs(2);
/// How long API errors must persist, or a CSR stay pending, before a warning is logged. Brief
/// errors are normal while the API moves from one machine to another.
pub(super) const WARN_AFTER: Duration = Duration::from_secs(15);
/// The shortest time between two "Still waiting" lines in the log.
const REPORT_INTERVAL: Duration = Duration::from_secs(30);
/// How many of the things still being waited for one status line names. The rest appear as "and N
/// more".
const MAX_LISTED: usize = 12;

/// A connection to a cluster, with a method to wait for each stage of its installation. Once a
/// `Watch` has been created, SIGINT and SIGTERM make waiting fail instead of killing the process.
pub struct Watch<'a> {
    pub(super) api: Api,
    /// The install config, or `None` if the install directory has only a kubeconfig.
    pub(super) config: Option<&'a Config>,
    timeouts: Timeouts,
    start: Instant,
    /// The callback that displays what is still being waited for. An empty string clears the
    /// display.
    show: &'a dyn Fn(&str),
}

/// The result of polling the cluster once.
pub(super) enum Progress<T> {
    /// What was waited for has happened. Holds the result.
    Done(T),
    /// Polling must go on. Holds a message for each thing that is still missing.
    Waiting(Vec<String>),
}

impl Progress<()> {
    /// Returns `Done` if `awaited`, the messages about what is still missing, is empty. Otherwise
    /// returns `Waiting` with those messages.
    pub(super) fn from_awaited(awaited: Vec<String>) -> Self {
        if awaited.is_empty() {
            Self::Done(())
        } else {
            Self::Waiting(awaited)
        }
    }
}

/// One thing to wait for in a cluster: which timeout applies, and the text to log and to fail with.
pub(super) struct Goal<'a> {
    pub(super) step: Step,
    /// What is waited for, as a phrase that follows "Waiting for", such as "the nodes to join".
    pub(super) what: &'a str,
    /// The [`Kind`] of the error that is returned if waiting times out.
    pub(super) kind: Kind,
    /// The start of the error message if waiting times out, such as "Bootstrap failed to complete".
    pub(super) failure: &'a str,
    /// Advice for the user if waiting times out. If the last poll failed with an error that has its
    /// own advice, that is shown instead.
    pub(super) fix: &'a str,
}

impl<'a> Watch<'a> {
    /// Creates a client for the cluster in `kubeconfig`, without contacting it yet. While waiting,
    /// `show` is called after each poll with what is still missing, and with an empty string when a
    /// stage ends.
    pub fn new(
        kubeconfig: &Kubeconfig,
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

    /// Returns the time since this `Watch` was created, as text such as `9m7s`.
    pub fn elapsed(&self) -> String {
        format_duration(self.start.elapsed())
    }

    /// Returns whether the cluster is OpenShift. A directory without a config counts as OpenShift,
    /// since openshift-install must have written it.
    pub fn is_openshift(&self) -> bool {
        self.config
            .is_none_or(|config| config.distribution == Distribution::Openshift)
    }

    /// Returns the timeout for `step`: the user's setting, or else the default for the cluster's
    /// platform.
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
            fix: "check that the bootstrap host or the first control-plane node has booted",
        };
        let version = self.until(&goal, || {
            let info = self
                .api
                .call(|client| async move { client.apiserver_version().await })?;
            if info.git_version.is_empty() {
                return Err(ApiError::Malformed);
            }
            Ok(Progress::Done(printable(&info.git_version)))
        })?;
        tracing::info!("API {version} up");
        Ok(())
    }

    /// Logs what is being waited for, then polls `check` until it returns `Done`, and returns that
    /// value. Fails on SIGINT or SIGTERM, or when the timeout of `goal.step` or of the whole
    /// command passes. It also fails if the kubeconfig
    /// gives no credentials. Other errors from `check` are logged, and polling goes on.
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
        self.api.set_deadline(Instant::now().checked_add(limit));
        let result = self.poll(goal, check);
        (self.show)("");
        result
    }

    /// Calls `check` every [`POLL_INTERVAL`] until it returns `Done`. Fails on SIGINT or SIGTERM,
    /// or with the error that `goal` describes when the client's deadline passes.
    fn poll<T>(
        &self,
        goal: &Goal,
        mut check: impl FnMut() -> Result<Progress<T>, ApiError>,
    ) -> Result<T, Error> {
        let mut log = StatusLog::new();
        loop {
            let progress = check();
            let remaining = self.api.time_left();
            match progress {
                Ok(Progress::Done(value)) => return Ok(value),
                Ok(Progress::Waiting(awaited)) => log.awaited(&awaited),
                Err(ApiError::Interrupted) => return Err(interrupted()),
                // Another attempt would fail too, or make a plugin ask the user again.
                Err(ApiError::Login(problem)) => {
                    return Err(Error::new(
                        Kind::Setup,
                        problem,
                        self.api.kubeconfig().fix(),
                    ));
                }
                // A request that the deadline cut short says nothing about the server, so the last
                // status stays.
                Err(ApiError::TimedOut | ApiError::LoginTimedOut)
                    if remaining.is_zero() && !log.status.is_empty() => {}
                Err(error) => log.failed(error, &self.api),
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
                let fix = log.error.and_then(|error| advice(&error, &self.api));
                let mut fix = fix.unwrap_or(goal.fix).to_owned();
                let awaits_kubeadm = goal.step == Step::Nodes && !self.is_openshift();
                if goal.kind == Kind::Bootstrap || awaits_kubeadm {
                    fix += ". Run `installer gather bootstrap` to collect the hosts' logs and \
                         see where they stopped";
                }
                return Err(Error::new(
                    goal.kind,
                    problem,
                    format!(
                        "{fix}. Any installation in progress continues: to keep waiting, \
                         run this command again"
                    ),
                ));
            }
        }
    }
}

/// Returns the advice for an error that occurs while waiting for a cluster, if there is any.
fn advice(error: &ApiError, api: &Api) -> Option<&'static str> {
    match error {
        ApiError::Refused => Some(
            "this is normal in the first few minutes; if it continues, check that the control \
             plane is running, and that the API server's address points to it",
        ),
        other => other.fix(api.kubeconfig().is_given),
    }
}

fn interrupted() -> Error {
    Error::new(
        Kind::Interrupted,
        "interrupted",
        "any installation in progress continues; to keep waiting, run this command again",
    )
}

/// Tracks what a polling loop is still waiting for and what it has logged, so that the log does not
/// repeat itself.
struct StatusLog {
    /// What the last poll of the cluster found still missing, or the poll's error message.
    status: String,
    /// The error of the last poll of the cluster, or `None` if the poll succeeded.
    error: Option<ApiError>,
    last_response: Instant,
    last_report: Instant,
    /// The status text that was last logged in a "Still waiting" line.
    reported: String,
    /// The error messages that have been logged as warnings since the last successful poll.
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

    /// Records a successful poll, after which the things in `awaited` are still missing. Logs them
    /// as "Still waiting" if they have changed, at most once per [`REPORT_INTERVAL`].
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

    /// Records a failed poll, and warns if no poll has succeeded for [`WARN_AFTER`].
    /// `NotFound` is not treated as a failure: the object is only listed as still missing.
    fn failed(&mut self, error: ApiError, api: &Api) {
        if let ApiError::NotFound(_) = error {
            return self.awaited(&[error.to_string()]);
        }
        self.set_status(api.describe(&error));
        if self.last_response.elapsed() >= WARN_AFTER && self.warned.insert(self.status.clone()) {
            let fix = advice(&error, api).unwrap_or("still trying");
            tracing::warn!("{}: {}; {fix}", api.server(), self.status);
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
