//! Holds a Lease in the cluster while a command changes it, so that two commands never overlap.
//!
//! No two clocks are compared. A Lease counts as abandoned once its `resourceVersion` has stayed the
//! same for its whole duration, and every write names the version that it has read.

use crate::cluster::{Api, ApiError, Error, Kind, Kubeconfig, printable};
use k8s_openapi::{
    api::coordination::v1::{Lease as LeaseObject, LeaseSpec},
    apimachinery::pkg::apis::meta::v1::MicroTime,
    jiff::Timestamp,
};
use kube::api::{DeleteParams, ObjectMeta, PostParams, Preconditions};
use std::{
    env,
    process::{self, Command},
    sync::mpsc::{self, Receiver, RecvTimeoutError, Sender},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

const NAMESPACE: &str = "kube-system";
const NAME: &str = "installer-apply";
/// How long a Lease that is not renewed keeps other runs out, in seconds.
const DURATION_SECONDS: u8 = 30;
const MAX_DURATION: Duration = Duration::from_secs(120);
const RENEWAL_INTERVAL: Duration = Duration::from_secs(3);
const POLL_INTERVAL: Duration = Duration::from_millis(500);
/// The timeout of one request. Several renewals in a row can hang before the Lease runs out.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(5);
/// How long [`Lease::check`] waits for an API server that is away.
const CHECK_TIMEOUT: Duration = Duration::from_secs(120);

/// The cluster's Lease, which a thread renews. Dropping this releases it.
pub(crate) struct Lease {
    api: Api,
    holder: Holder,
    /// The thread that renews the Lease, and the channel that stops it by being closed.
    renewal: Option<(Sender<()>, JoinHandle<()>)>,
}

/// The run that holds a Lease. The time tells apart two runs of the same name, as in containers.
#[derive(Clone, PartialEq)]
struct Holder {
    name: String,
    since: Option<MicroTime>,
}

/// The result of a renewal that reached the API.
enum Renewal {
    Held,
    /// Another run has taken the Lease. It is `None` if that run has released it since.
    Lost(Option<Holder>),
}

/// What a run that wants the Lease does next.
#[derive(Debug, PartialEq)]
enum Step {
    Take,
    Wait,
    Refuse,
}

impl Lease {
    /// Takes the Lease. Fails with [`Kind::Refused`] if another run is renewing it. If a killed run
    /// has left it behind, this waits until it has run out.
    pub(crate) fn acquire(kubeconfig: &Kubeconfig, show: &dyn Fn(&str)) -> Result<Self, Error> {
        let api = Api::new(kubeconfig, REQUEST_TIMEOUT)?;
        let renewing_api = Api::new(kubeconfig, REQUEST_TIMEOUT)?;
        // From here on, a failure releases a Lease that was taken.
        let mut lease = Self {
            api,
            holder: Holder::this_run(),
            renewal: None,
        };
        let refusing = lease.take(show);
        show("");
        let doing = format!("take the Lease {NAMESPACE}/{NAME}");
        if let Some(other) = refusing.map_err(|error| lease.api.error(&doing, error))? {
            let problem = format!("{} is changing this cluster", other.name);
            let fix = "wait for that command to finish, then run this command again";
            return Err(Error::new(Kind::Refused, problem, fix));
        }
        let (stop, stopped) = mpsc::channel();
        let holder = lease.holder.clone();
        let thread = thread::Builder::new()
            .spawn(move || keep_renewing(&renewing_api, &holder, &stopped))
            .map_err(|error| {
                let problem = format!("cannot start a thread to renew the Lease: {error}");
                Error::new(
                    Kind::Failed,
                    problem,
                    "check this machine's limit on processes",
                )
            })?;
        lease.renewal = Some((stop, thread));
        Ok(lease)
    }

    /// Watches the Lease until this run holds it, or returns the run that is seen to renew it.
    fn take(&self, show: &dyn Fn(&str)) -> Result<Option<Holder>, ApiError> {
        let mut first_seen: Option<(LeaseObject, Instant)> = None;
        loop {
            let current = read(&self.api)?.unwrap_or_default();
            let (first, since) = first_seen.get_or_insert_with(|| {
                if let Some(Holder { name, .. }) = Holder::of(&current) {
                    let seconds = duration(&current).as_secs();
                    tracing::info!("{name} holds the cluster's Lease. Waiting up to {seconds}s to see whether it is still running");
                    show("the cluster's Lease");
                }
                (current.clone(), Instant::now())
            });
            match next_step(first, &current, since.elapsed()) {
                Step::Refuse => return Ok(Holder::of(&current)),
                Step::Wait => {}
                Step::Take => match write(&self.api, current, &self.holder) {
                    // Another run was faster, and the next read shows which.
                    Err(ApiError::Conflict | ApiError::NotFound(_)) => {}
                    other => return other.map(|()| None),
                },
            }
            self.api.pause(POLL_INTERVAL)?;
        }
    }

    /// Makes sure that this run still holds the Lease, by renewing it. Another run may have taken it
    /// while this one was suspended or cut off. Waits for an API server that is restarting.
    pub(crate) fn check(&self) -> Result<(), Error> {
        let failed = |error| {
            let doing = format!("renew the Lease {NAMESPACE}/{NAME}");
            self.api.error(&doing, error)
        };
        let start = Instant::now();
        loop {
            match renew(&self.api, &self.holder) {
                Ok(Renewal::Held) => return Ok(()),
                Ok(Renewal::Lost(other)) => return Err(lost(other)),
                Err(error) if start.elapsed() > CHECK_TIMEOUT => return Err(failed(error)),
                Err(ApiError::Conflict | ApiError::NotFound(_)) => {}
                // A server that has just started forbids every request until it has read its roles.
                Err(ApiError::Rejected { code: 403, .. }) => {}
                Err(error) if error.is_transient() => {}
                Err(error) => return Err(failed(error)),
            }
            self.api.pause(POLL_INTERVAL).map_err(failed)?;
        }
    }

    /// Gives the Lease up without a warning if it cannot be released, for a run that has stopped the
    /// API servers itself.
    pub(crate) fn abandon(mut self) {
        self.stop_renewing();
    }

    /// Ends the thread that renews the Lease, and returns whether there was one.
    fn stop_renewing(&mut self) -> bool {
        let Some((stop, thread)) = self.renewal.take() else {
            return false;
        };
        drop(stop);
        let _ = thread.join();
        true
    }

    /// Deletes the Lease if this run holds it.
    fn release(&self) -> Result<(), ApiError> {
        let current = read(&self.api)?.unwrap_or_default();
        if Holder::of(&current).as_ref() == Some(&self.holder) {
            let options = DeleteParams::default().preconditions(Preconditions {
                resource_version: current.metadata.resource_version,
                uid: current.metadata.uid,
            });
            self.api
                .call(|client| async { leases(client).delete(NAME, &options).await })?;
        }
        Ok(())
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let was_taken = self.stop_renewing();
        self.api.clear_interrupt();
        if let Err(error) = self.release()
            && was_taken
        {
            tracing::warn!(
                "cannot release the Lease {NAMESPACE}/{NAME}: {error}; the next run takes it over after {DURATION_SECONDS}s"
            );
        }
    }
}

impl Holder {
    /// Returns this process, as `USER@HOST (pid N)`.
    fn this_run() -> Self {
        let user = env::var("USER").or_else(|_| env::var("LOGNAME"));
        let output = Command::new("uname").arg("-n").output();
        let host = output.map(|output| String::from_utf8_lossy(&output.stdout).trim().to_owned());
        let [user, host] = [user.ok(), host.ok()].map(|name| name.unwrap_or("unknown".into()));
        // The server keeps microseconds.
        let now = Timestamp::from_microsecond(Timestamp::now().as_microsecond());
        Self {
            name: printable(&format!("{user}@{host} (pid {})", process::id())),
            since: now.ok().map(MicroTime),
        }
    }

    /// Returns the run that holds `lease`, if any.
    fn of(lease: &LeaseObject) -> Option<Self> {
        let spec = lease.spec.as_ref()?;
        let name = spec
            .holder_identity
            .as_deref()
            .filter(|name| !name.is_empty())?;
        Some(Self {
            name: printable(name),
            since: spec.acquire_time.clone(),
        })
    }
}

/// Decides what to do about the Lease `current`, which was `first` when the watch began, `watched`
/// ago. A Lease that does not exist is the default value.
fn next_step(first: &LeaseObject, current: &LeaseObject, watched: Duration) -> Step {
    if Holder::of(current).is_none() {
        Step::Take
    } else if current.metadata.resource_version != first.metadata.resource_version {
        Step::Refuse
    } else if watched >= duration(current) {
        Step::Take
    } else {
        Step::Wait
    }
}

/// Returns how long `lease` lasts without a renewal, within a limit that bounds the wait for it.
fn duration(lease: &LeaseObject) -> Duration {
    let given = lease
        .spec
        .as_ref()
        .and_then(|spec| spec.lease_duration_seconds);
    let seconds = given.unwrap_or(DURATION_SECONDS.into()).unsigned_abs();
    Duration::from_secs(seconds.into()).min(MAX_DURATION)
}

/// Renews the Lease until the channel is closed or the Lease is lost. It goes on through any outage,
/// and through a signal, after which the command still has to clean up.
fn keep_renewing(api: &Api, holder: &Holder, stopped: &Receiver<()>) {
    while stopped.recv_timeout(RENEWAL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
        api.clear_interrupt();
        match renew(api, holder) {
            Ok(Renewal::Held) => {}
            Ok(Renewal::Lost(_)) => return,
            Err(error) => tracing::debug!("cannot renew the Lease: {error}"),
        }
    }
}

/// Renews the Lease if `holder` still has it. It is read first, since a renewal whose answer was lost
/// may have changed its version.
fn renew(api: &Api, holder: &Holder) -> Result<Renewal, ApiError> {
    let current = read(api)?.unwrap_or_default();
    match Holder::of(&current) {
        Some(found) if found == *holder => write(api, current, holder).map(|()| Renewal::Held),
        other => Ok(Renewal::Lost(other)),
    }
}

fn lost(other: Option<Holder>) -> Error {
    let problem = match other {
        Some(Holder { name, .. }) => format!("{name} has taken over the cluster's Lease"),
        None => "the cluster's Lease was deleted, or taken over by another command that has since \
             finished"
            .into(),
    };
    let fix = "run this command again when no other command is changing the cluster";
    Error::new(Kind::Failed, problem, fix)
}

fn leases(client: kube::Client) -> kube::Api<LeaseObject> {
    kube::Api::namespaced(client, NAMESPACE)
}

fn read(api: &Api) -> Result<Option<LeaseObject>, ApiError> {
    api.find(Some(NAMESPACE), NAME)
}

/// Stores the Lease with `holder` and the present time. Fails with [`ApiError::Conflict`] unless the
/// cluster's Lease is still `current`, which is the default value if there is none.
fn write(api: &Api, current: LeaseObject, holder: &Holder) -> Result<(), ApiError> {
    let lease = LeaseObject {
        metadata: ObjectMeta {
            name: Some(NAME.into()),
            ..current.metadata
        },
        spec: Some(LeaseSpec {
            holder_identity: Some(holder.name.clone()),
            acquire_time: holder.since.clone(),
            renew_time: Some(MicroTime(Timestamp::now())),
            lease_duration_seconds: Some(DURATION_SECONDS.into()),
            ..LeaseSpec::default()
        }),
    };
    let options = PostParams::default();
    api.call(|client| async {
        match lease.metadata.resource_version {
            Some(_) => leases(client).replace(NAME, &options, &lease).await,
            None => leases(client).create(&options, &lease).await,
        }
    })?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn lease(holder: &str, version: &str) -> LeaseObject {
        // The time is long past by any clock, and must make no difference.
        let spec = json!({"holderIdentity": holder, "renewTime": "2001-01-01T00:00:00.000000Z"});
        let lease = json!({"metadata": {"resourceVersion": version}, "spec": spec});
        serde_json::from_value(lease).unwrap()
    }

    #[test]
    fn a_lease_is_taken_only_if_it_is_free_or_not_renewed() {
        let absent = LeaseObject::default;
        let cases = [
            (absent(), absent(), 0, Step::Take),
            (lease("", "1"), lease("", "1"), 0, Step::Take),
            (lease("a", "1"), absent(), 2, Step::Take),
            (lease("a", "1"), lease("a", "1"), 29, Step::Wait),
            (lease("a", "1"), lease("a", "1"), 30, Step::Take),
            (lease("a", "1"), lease("a", "2"), 2, Step::Refuse),
            (lease("a", "1"), lease("b", "2"), 31, Step::Refuse),
            (absent(), lease("b", "1"), 0, Step::Refuse),
        ];
        for (index, (first, current, seconds, step)) in cases.into_iter().enumerate() {
            let watched = Duration::from_secs(seconds);
            assert_eq!(next_step(&first, &current, watched), step, "case {index}");
        }
    }
}
