//! Applies the objects that differ, in order, and keeps the cluster's list of applied objects.

use super::{
    ObjectChange, ObjectState,
    applied_list::AppliedList,
    body::{body, claiming, leftover_keys},
    catalog::Catalog,
    failure::Failure,
    target::{Answer, Target, fetch, send},
};
use crate::cluster::{Api, ApiError, Error, Kind};
use cluster_assets::desired::DesiredObject;
use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

/// How long a change to a definition or a policy may take to reach every API server.
const PROPAGATION_TIME: Duration = Duration::from_secs(15);
const ROUND_PAUSE: Duration = Duration::from_secs(1);
const DISCOVERY_PAUSE: Duration = Duration::from_millis(200);

/// Applies the objects of `desired` that `changes` names. An object that fails is tried again after
/// the others, until none has succeeded for `timeout`.
///
/// The list of applied objects is written first, so it names every object that a killed run may
/// have created. Only a Job that deletes itself is listed afterwards, since a listed one counts as
/// having run.
pub(crate) fn apply(
    api: &Api,
    desired: &[DesiredObject],
    changes: &[ObjectChange],
    timeout: Duration,
    show: &dyn Fn(&str),
) -> Result<(), Error> {
    refuse_rejected(changes)?;
    let catalog = Catalog::read(api).map_err(|error| api.error("apply manifests/", error))?;
    let targets = Target::all(desired, &catalog);
    let locate = |change: &ObjectChange| catalog.locate(change.id.clone());
    let states: BTreeMap<_, _> =
        (changes.iter().map(|change| (locate(change), &change.state))).collect();
    let state = |target: &Target| states.get(&catalog.locate(target.id.clone())).copied();

    let stored = AppliedList::read(api, &catalog)?;
    let mut list = AppliedList::default();
    list.0.extend(stored.removed(api, &catalog, &targets)?);
    for target in &targets {
        if !target.deletes_itself() || state(target) != Some(&ObjectState::Absent) {
            list.0.insert(target.id.clone());
        }
    }
    let pending = targets
        .iter()
        .filter(|target| state(target).is_some())
        .collect();
    let mut run = Run {
        api,
        catalog,
        stored,
        list,
        timeout,
        show,
    };
    run.store_list()
        .map_err(|error| api.error("write the list of applied objects", error))?;
    let result = run.apply_all(pending);
    show("");
    result
}

/// Fails if the cluster would refuse any of the objects.
fn refuse_rejected(changes: &[ObjectChange]) -> Result<(), Error> {
    for ObjectChange { id, file, state } in changes {
        if let ObjectState::Rejected(reason) = state {
            let problem = format!("the cluster would reject {id} in {file}: {reason}");
            return Err(Error::new(Kind::Refused, problem, "correct the file"));
        }
    }
    Ok(())
}

/// Why one attempt to apply an object failed.
#[derive(Debug, thiserror::Error)]
enum Setback {
    #[error(transparent)]
    Object(#[from] Failure),
    #[error(transparent)]
    Connection(#[from] ApiError),
}

/// The state of one call of [`apply`].
struct Run<'a> {
    api: &'a Api,
    catalog: Catalog,
    /// The list of applied objects as the cluster has it.
    stored: AppliedList,
    /// The list of applied objects as the cluster should have it.
    list: AppliedList,
    timeout: Duration,
    show: &'a dyn Fn(&str),
}

impl Run<'_> {
    /// Applies `pending` in rounds, each of which takes the objects that failed in the one before.
    fn apply_all(&mut self, mut pending: Vec<&Target>) -> Result<(), Error> {
        let mut done: Vec<&Target> = Vec::new();
        let mut last_success = Instant::now();
        let mut last_notice = String::new();
        loop {
            let mut failed = Vec::new();
            for target in pending {
                let is_kind_coming = done.iter().any(|other| other.defines(&target.id));
                match self.apply_one(target, is_kind_coming) {
                    Ok(()) => {
                        tracing::info!("Applied {}", target.id);
                        done.push(target);
                        last_success = Instant::now();
                    }
                    Err(setback) if setback.is_final() || last_success.elapsed() > self.timeout => {
                        return Err(self.error(target, setback));
                    }
                    Err(setback) => failed.push((target, setback)),
                }
            }
            pending = failed.iter().map(|(target, _)| *target).collect();
            let are_all_refused = failed.iter().all(|(_, setback)| setback.is_refusal());
            let Some((target, setback)) = failed.into_iter().next() else {
                return Ok(());
            };
            if are_all_refused && last_success.elapsed() > PROPAGATION_TIME {
                return Err(self.error(target, setback));
            }
            let notice = format!("Waiting to apply {}: {setback}", target.id);
            (self.show)(&notice);
            if notice != last_notice {
                tracing::info!("{notice}");
                last_notice = notice;
            }
            let paused = self.api.pause(ROUND_PAUSE);
            paused.map_err(|error| self.error(target, error.into()))?;
            // Discovery is tried again in the next round, and an outage shows in the objects' requests.
            if let Ok(catalog) = Catalog::read(self.api) {
                self.catalog = catalog;
            }
        }
    }

    /// Applies one object. If `is_kind_coming`, its definition was just applied, and this waits for
    /// the server to serve it.
    fn apply_one(&mut self, target: &Target, is_kind_coming: bool) -> Result<(), Setback> {
        let start = Instant::now();
        while is_kind_coming
            && self.catalog.exact(&target.id).is_none()
            && start.elapsed() < self.timeout.min(PROPAGATION_TIME)
        {
            (self.show)(&format!(
                "waiting for the cluster to serve the kind {}",
                target.id.kind
            ));
            self.api.pause(DISCOVERY_PAUSE)?;
            self.catalog = Catalog::read(self.api)?;
        }
        self.api.call(|client| self.send_object(client, target))??;
        self.list.0.insert(target.id.clone());
        Ok(self.store_list()?)
    }

    /// Sends one object to the server, unless it is a Job that has run and deleted itself.
    async fn send_object(&self, client: kube::Client, target: &Target<'_>) -> Answer<()> {
        let Some(served) = self.catalog.exact(&target.id) else {
            return Ok(Err(Failure::UnknownKind));
        };
        let objects = served.objects(client, &target.id);
        let name = &target.id.name;
        let live = match fetch(&objects, name).await? {
            Ok(None) if self.list.has_run(target) => return Ok(Ok(())),
            Ok(live) => live.unwrap_or_default(),
            Err(failure) => return Ok(Err(failure)),
        };
        let body = body(target, &live);
        let leftovers = leftover_keys(target, &live);
        if !leftovers.is_empty() {
            let claiming = claiming(&body, &leftovers, &live);
            if let Err(failure) = send(&objects, name, &claiming, false).await? {
                return Ok(Err(failure));
            }
        }
        Ok(send(&objects, name, &body, false).await?.map(drop))
    }

    /// Writes the list of applied objects, unless the cluster has it already.
    fn store_list(&mut self) -> Result<(), ApiError> {
        if self.list != self.stored {
            self.list.write(self.api)?;
            self.stored = self.list.clone();
        }
        Ok(())
    }

    fn error(&self, target: &Target, setback: Setback) -> Error {
        let doing = format!("apply {} of {}", target.id, target.file);
        match setback {
            Setback::Object(failure) => failure.into_error(&doing),
            Setback::Connection(error) => self.api.error(&doing, error),
        }
    }
}

impl Setback {
    /// Returns whether another attempt is of no use.
    fn is_final(&self) -> bool {
        matches!(self, Self::Connection(error) if !error.is_transient()) && !self.is_refusal()
    }

    /// Returns whether the server has refused the request, as opposed to lacking something for it.
    /// A refusal is retried briefly, since a server that has just started forbids every request.
    fn is_refusal(&self) -> bool {
        matches!(
            self,
            Self::Object(Failure::Denied | Failure::NotAdmitted { .. } | Failure::Invalid(_))
                | Self::Connection(ApiError::Rejected { code: 403, .. })
        )
    }
}
