//! Finds the objects that differ from their files, by dry runs on the server.

use super::{
    ObjectChange, ObjectState,
    applied_list::AppliedList,
    body::{body, leftover_keys, remove},
    catalog::Catalog,
    difference,
    failure::Failure,
    target::{Target, fetch, send},
};
use crate::cluster::{Api, Error};
use cluster_assets::desired::DesiredObject;
use futures::future::try_join_all;
use serde_json::Value;

/// The number of objects whose requests run side by side.
pub(super) const BATCH_SIZE: usize = 32;
/// The most bytes of JSON in one batch. A batch shares one timeout, and a dry run of a large
/// CustomResourceDefinition keeps the server busy for a second.
const BATCH_BYTES: usize = 1 << 20;
/// How often an object is tried if somebody changes it between the read and the dry run.
const ATTEMPTS: usize = 4;

/// What the dry run of one object showed.
#[derive(Default)]
struct Trial {
    /// How the object differs, or `None` if it does not. After a failure, this is an estimate.
    state: Option<ObjectState>,
    failure: Option<Failure>,
}

/// Returns the objects that are not the same in the directory and in the cluster: first the
/// directory's, in order, and then those that have left it. Changes nothing.
pub(crate) fn compare(api: &Api, desired: &[DesiredObject]) -> Result<Vec<ObjectChange>, Error> {
    let failed = |error| api.error("compare manifests/ with the cluster", error);
    let catalog = Catalog::read(api).map_err(failed)?;
    let targets = Target::all(desired, &catalog);
    let applied = AppliedList::read(api, &catalog)?;
    let mut trials = Vec::new();
    for batch in batches(&targets) {
        let results = api.call(|client| {
            let start = |target| try_out(client.clone(), &catalog, &applied, target);
            try_join_all(batch.iter().map(start))
        });
        trials.extend(results.map_err(failed)?);
    }
    let mut changes = judge(&targets, trials)?;
    for id in applied.removed(api, &catalog, &targets)? {
        let (file, state) = (String::new(), ObjectState::Removed);
        changes.push(ObjectChange { id, file, state });
    }
    Ok(changes)
}

/// Splits the objects into runs of at most [`BATCH_SIZE`] objects and [`BATCH_BYTES`] bytes. A larger
/// object is a batch of its own.
fn batches<'a>(mut targets: &'a [Target<'a>]) -> Vec<&'a [Target<'a>]> {
    let mut batches = Vec::new();
    while !targets.is_empty() {
        let mut bytes = 0;
        let fitting = targets.iter().take(BATCH_SIZE).take_while(|target| {
            bytes += target.value.to_string().len();
            bytes <= BATCH_BYTES
        });
        let (batch, rest) = targets.split_at(fitting.count().max(1));
        batches.push(batch);
        targets = rest;
    }
    batches
}

/// Reads the cluster's object, and compares it with the result of a dry run of its file.
async fn try_out(
    client: kube::Client,
    catalog: &Catalog,
    applied: &AppliedList,
    target: &Target<'_>,
) -> kube::Result<Trial> {
    let unreadable = |state, failure| Trial {
        state: Some(state),
        failure: Some(failure),
    };
    let Some(served) = catalog.exact(&target.id) else {
        return Ok(unreadable(ObjectState::Absent, Failure::UnknownKind));
    };
    let objects = served.objects(client, &target.id);
    let name = &target.id.name;
    let mut trial = Trial::default();
    for _ in 0..ATTEMPTS {
        let live = match fetch(&objects, name).await? {
            Ok(None) if applied.has_run(target) => return Ok(Trial::default()),
            Ok(live) => live.unwrap_or_default(),
            Err(failure) => return Ok(unreadable(ObjectState::Differs(Vec::new()), failure)),
        };
        let dry_run = send(&objects, name, &body(target, &live), true).await?;
        let version = |object: &Value| object["metadata"]["resourceVersion"].clone();
        let has_moved = matches!(&dry_run, Ok(result) if version(result) != version(&live));
        trial = Trial::of(target, &live, dry_run);
        if !has_moved || trial.state.is_none() {
            break;
        }
    }
    Ok(trial)
}

impl Trial {
    /// Compares the cluster's object, which is null if there is none, with the result of a dry run.
    fn of(target: &Target, live: &Value, mut dry_run: Result<Value, Failure>) -> Self {
        let leftovers = leftover_keys(target, live);
        if !leftovers.is_empty() && live["immutable"] == true {
            let problem = "data cannot be changed, unless you delete the object first";
            dry_run = Err(Failure::Invalid(problem.into()));
        }
        let paths = match &mut dry_run {
            _ if live.is_null() => None,
            Ok(result) => {
                for key in leftovers {
                    remove(result, "/data", &key);
                }
                Some(difference::exact(live, result))
            }
            Err(_) => Some(difference::estimate(
                live,
                &body(target, live),
                target.value,
            )),
        };
        let state = match paths {
            None => Some(ObjectState::Absent),
            Some(paths) if paths.is_empty() => None,
            Some(paths) => Some(ObjectState::Differs(paths)),
        };
        let failure = dry_run.err();
        Self { state, failure }
    }
}

/// Turns the trials into changes. A failed dry run counts as a rejection only if no other change
/// may end the failure.
fn judge(targets: &[Target], trials: Vec<Trial>) -> Result<Vec<ObjectChange>, Error> {
    let tried = targets.iter().zip(&trials);
    let differing = tried.filter(|(_, trial)| {
        trial.state.is_some() && !matches!(trial.failure, Some(Failure::Invalid(_)))
    });
    let changing: Vec<&Target> = differing.map(|(target, _)| target).collect();
    let mut changes = Vec::new();
    for (target, Trial { mut state, failure }) in targets.iter().zip(trials) {
        let id = &target.id;
        match failure {
            None | Some(Failure::WebhookDown(_)) => {}
            Some(failure) if changing.iter().any(|other| failure.may_end_with(id, other)) => {}
            // A policy may forbid an object that is older than the policy.
            Some(Failure::NotAdmitted { .. }) if state.is_none() => {}
            // The definition exists, and the server has yet to serve it.
            Some(Failure::UnknownKind) if targets.iter().any(|other| other.defines(id)) => {}
            Some(failure @ (Failure::Denied | Failure::Unavailable(_))) => {
                return Err(failure.into_error(&format!("compare {id} with {}", target.file)));
            }
            Some(failure) => state = Some(ObjectState::Rejected(failure.to_string())),
        }
        if let Some(state) = state {
            let (id, file) = (id.clone(), target.file.into());
            changes.push(ObjectChange { id, file, state });
        }
    }
    Ok(changes)
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    /// Returns the verdict on a Pod with the given trial, beside a Namespace that may be new.
    fn verdict(state: Option<ObjectState>, failure: Failure, is_namespace_new: bool) -> String {
        let metadata = json!({"name": "a", "namespace": "web"});
        let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata});
        let web = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "web"}});
        let targets = [Target::new("a.yaml", &pod), Target::new("web.yaml", &web)];
        let failure = Some(failure);
        let namespace = Trial {
            state: is_namespace_new.then_some(ObjectState::Absent),
            failure: None,
        };
        match judge(&targets, vec![Trial { state, failure }, namespace]) {
            Ok(changes) => match changes.iter().find(|change| change.id.kind == "Pod") {
                Some(change) => format!("{:?}", change.state),
                None => "unchanged".into(),
            },
            Err(error) => error.problem,
        }
    }

    #[test]
    fn batches_are_limited_by_count_and_by_size() {
        let [small, half, huge] =
            [1, BATCH_BYTES / 2, BATCH_BYTES].map(|size| json!("x".repeat(size)));
        let values = [&small; 33]
            .into_iter()
            .chain([&half, &half, &huge, &small]);
        let targets: Vec<_> = values.map(|value| Target::new("", value)).collect();
        let sizes: Vec<_> = batches(&targets).iter().map(|batch| batch.len()).collect();
        assert_eq!(sizes, [32, 2, 1, 1, 1]);
    }

    #[test]
    fn a_failed_dry_run_is_judged_with_the_other_changes() {
        let absent = || Some(ObjectState::Absent);
        let down = || Failure::WebhookDown("a".into());
        let forbidden = || Failure::NotAdmitted {
            summary: "no".into(),
            message: String::new(),
        };
        let cases = [
            (absent(), Failure::NoNamespace, true, "Absent"),
            (
                absent(),
                Failure::NoNamespace,
                false,
                r#"Rejected("its namespace does not exist")"#,
            ),
            (absent(), down(), false, "Absent"),
            (None, down(), false, "unchanged"),
            (absent(), forbidden(), false, r#"Rejected("no")"#),
            (None, forbidden(), false, "unchanged"),
            (
                None,
                Failure::Invalid("no".into()),
                true,
                r#"Rejected("no")"#,
            ),
            (
                None,
                Failure::Denied,
                true,
                "cannot compare Pod web/a with a.yaml: the kubeconfig's user does not have permission",
            ),
        ];
        for (state, failure, is_namespace_new, expected) in cases {
            assert_eq!(verdict(state, failure, is_namespace_new), expected);
        }
    }
}
