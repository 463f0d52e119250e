//! Waits for each stage of an OpenShift installation. Log lines that users' scripts may search for
//! have the same wording as in openshift-install.

use super::{
    Admit, ApiError, Error, Kind, Step, Watch,
    admission::Admission,
    inventory::not_ready,
    objects::{ClusterOperator, ClusterVersion, Etcd, Route, shown},
    printable,
    watch::{Goal, Progress},
};
use k8s_openapi::api::core::v1::ConfigMap;
use std::time::{Duration, Instant};

/// The timeout for fetching the cluster operators' conditions, to explain why waiting failed. It is
/// short, since the user's own timeout has already passed.
const REPORT_TIMEOUT: Duration = Duration::from_secs(3);
const SEE_OPERATORS: &str = "see the operators' conditions above, and `oc get clusteroperators`";

impl Watch<'_> {
    /// Waits until the bootstrap host can be removed: the API is up, bootstrapping is complete, and
    /// the host has left etcd.
    pub fn wait_for_bootstrap(&self) -> Result<(), Error> {
        self.wait_for_api()?;
        let mut goal = Goal {
            step: Step::Bootstrap,
            what: "bootstrapping to complete",
            kind: Kind::Bootstrap,
            failure: "Bootstrap failed to complete",
            fix: "check that the control-plane machines have booted, and read `journalctl -u bootkube` on the bootstrap host",
        };
        self.until_or_report(&goal, || {
            let report = self.api.find(Some("kube-system"), "bootstrap")?;
            if report.and_then(|map| entry(map, "status")).as_deref() == Some("complete") {
                return Ok(Progress::Done(()));
            }
            let nodes = self.api.list(None, "")?;
            let joined = format!(
                "the control plane has not taken over; nodes that have joined: {}",
                nodes.len()
            );
            Ok(Progress::Waiting(
                [vec![joined], not_ready(&nodes)].concat(),
            ))
        })?;
        (goal.step, goal.what) = (Step::Etcd, "the bootstrap host to leave etcd");
        goal.fix = "keep the bootstrap host, or etcd may lose its quorum; see `oc get etcd cluster -o yaml`";
        self.until_or_report(&goal, || {
            let etcd: Etcd = self.api.get(None, "cluster")?;
            Ok(
                if etcd.status.conditions.is_true("EtcdBootstrapMemberRemoved") {
                    Progress::Done(())
                } else {
                    Progress::Waiting(vec!["the bootstrap host is still an etcd member".into()])
                },
            )
        })
    }

    /// Waits until OpenShift's ClusterVersion is available, and meanwhile approves the CSRs of the
    /// machines that `admit` allows. Unless that is `Nobody`, also waits for them to join. Returns
    /// the CA certificates of the ingress router, as PEM.
    pub fn wait_for_version(&self, admit: Admit) -> Result<String, Error> {
        let mut admission = Admission::new(self, admit)?;
        let mut goal = Goal {
            step: Step::Version,
            what: &format!("the cluster at {} to initialize", self.api.server()),
            kind: Kind::Install,
            failure: "failed to initialize the cluster",
            fix: SEE_OPERATORS,
        };
        self.until_or_report(&goal, || {
            let outstanding = admission.poll();
            let Some(progress) = self.progress_of_version()? else {
                return Ok(Progress::Done(()));
            };
            let outstanding = outstanding.unwrap_or_default();
            let operators: Vec<ClusterOperator> = self.api.list(None, "").unwrap_or_default();
            let unavailable = operators
                .iter()
                .filter(|operator| !operator.status.conditions.is_true("Available"));
            let unavailable: Vec<&str> = unavailable
                .map(|operator| shown(&operator.metadata.name))
                .collect();
            let mut awaited = vec![progress];
            if !unavailable.is_empty() {
                awaited.push(format!(
                    "operators not available: {}",
                    unavailable.join(", ")
                ));
            }
            Ok(Progress::Waiting(
                [awaited, outstanding.others, outstanding.joining].concat(),
            ))
        })?;
        if admit != Admit::Nobody {
            self.admit_nodes(admit)?;
        }
        (goal.step, goal.what) = (Step::Router, "the router's CA");
        self.until_or_report(&goal, || {
            let map = self
                .api
                .get(Some("openshift-config-managed"), "default-ingress-cert")?;
            Ok(match entry(map, "ca-bundle.crt") {
                Some(pem) if pem.contains("-----BEGIN CERTIFICATE-----") => Progress::Done(pem),
                _ => Progress::Waiting(vec!["default-ingress-cert contains no certificate".into()]),
            })
        })
    }

    /// Returns a message that says why OpenShift's ClusterVersion is not ready, or `None` if it is
    /// available and neither failing nor progressing.
    fn progress_of_version(&self) -> Result<Option<String>, ApiError> {
        let conditions = self
            .api
            .get::<ClusterVersion>(None, "version")?
            .status
            .conditions;
        if conditions.is_true("Available")
            && conditions.is_false("Failing")
            && conditions.is_false("Progressing")
        {
            return Ok(None);
        }
        let cause = ["Failing", "Progressing"]
            .into_iter()
            .find(|kind| conditions.is_true(kind));
        let message = cause.and_then(|kind| conditions.get(kind)?.message.as_deref());
        Ok(Some(
            message
                .unwrap_or("the ClusterVersion is not available yet")
                .into(),
        ))
    }

    /// Waits until every cluster operator has stopped progressing for the [`Step::Settle`] time.
    /// Meanwhile approves the CSRs of the machines that `admit` allows.
    pub fn wait_for_operators(&self, admit: Admit) -> Result<(), Error> {
        let mut admission = Admission::new(self, admit)?;
        let goal = Goal {
            step: Step::Operators,
            what: "the cluster operators to be stable",
            kind: Kind::OperatorsUnstable,
            failure: "the cluster operators did not become stable",
            fix: SEE_OPERATORS,
        };
        let mut unstable = Vec::new();
        let result = self.until_or_report(&goal, || {
            let outstanding = admission.poll().unwrap_or_default();
            let operators: Vec<ClusterOperator> = self.api.list(None, "")?;
            unstable = operators
                .iter()
                .filter(|operator| !self.is_stable(operator))
                .map(|operator| shown(&operator.metadata.name).to_owned())
                .collect();
            if operators.is_empty() {
                return Ok(Progress::Waiting(vec![
                    "there are no cluster operators yet".into(),
                ]));
            } else if unstable.is_empty() {
                return Ok(Progress::Done(()));
            }
            Ok(Progress::Waiting(
                [
                    vec![format!("not stable: {}", unstable.join(", "))],
                    outstanding.others,
                ]
                .concat(),
            ))
        });
        if !unstable.is_empty() && result.as_ref().is_err_and(|error| error.kind == goal.kind) {
            tracing::error!(
                "These cluster operators were not stable: [{}]",
                printable(&unstable.join(", "))
            );
        }
        result
    }

    /// Returns whether a cluster operator has had `Progressing=False` for at least the
    /// [`Step::Settle`] time, which is 30 seconds by default.
    fn is_stable(&self, operator: &ClusterOperator) -> bool {
        let conditions = &operator.status.conditions;
        let since = conditions
            .get("Progressing")
            .and_then(|condition| condition.last_transition_time);
        let stable_for =
            since.and_then(|since| self.api.time().duration_since(since).try_into().ok());
        conditions.is_false("Progressing") && stable_for >= Some(self.limit(Step::Settle))
    }

    /// Waits for OpenShift's web console to get a URL, and returns it. Returns `None` if the
    /// console's Route does not exist or no router serves it in time, since a cluster is complete
    /// without a console.
    pub fn wait_for_console(&self) -> Result<Option<String>, Error> {
        let goal = Goal {
            step: Step::Console,
            what: "the console's route",
            kind: Kind::Install,
            failure: "the console has no address",
            fix: "",
        };
        let result = self.until(&goal, || {
            let Some(route) = self
                .api
                .find::<Route>(Some("openshift-console"), "console")?
            else {
                return Ok(Progress::Done(None));
            };
            let mut ingresses = route.status.ingress.iter().flatten();
            let Some(ingress) = ingresses.find(|ingress| ingress.conditions.is_true("Admitted"))
            else {
                return Ok(Progress::Waiting(vec!["no router has admitted it".into()]));
            };
            let scheme = if route.spec.tls.is_none() {
                "http"
            } else {
                "https"
            };
            Ok(Progress::Done(Some(format!(
                "{scheme}://{}",
                printable(shown(&ingress.host))
            ))))
        });
        match result {
            Err(error) if error.kind == goal.kind => {
                tracing::warn!("{error}");
                Ok(None)
            }
            other => other,
        }
    }

    /// Polls `check` until it returns `Done`, as [`Watch::until`] does. On a timeout, also logs the
    /// cluster operators' conditions.
    fn until_or_report<T>(
        &self,
        goal: &Goal,
        check: impl FnMut() -> Result<Progress<T>, ApiError>,
    ) -> Result<T, Error> {
        self.until(goal, check).inspect_err(|error| {
            if error.kind == goal.kind {
                self.report_operators()
            }
        })
    }

    /// Logs the cluster operators' conditions to help explain a failure. Skips `Upgradeable`, and
    /// the healthy values of `Available`, `Degraded` and `Progressing`.
    fn report_operators(&self) {
        self.api.set_deadline(Some(Instant::now() + REPORT_TIMEOUT));
        for operator in self
            .api
            .list::<ClusterOperator>(None, "")
            .unwrap_or_default()
        {
            for condition in operator.status.conditions.iter() {
                let [kind, status, reason, message] = [
                    &condition.kind,
                    &condition.status,
                    &condition.reason,
                    &condition.message,
                ]
                .map(shown);
                let line = printable(&format!(
                    "Cluster operator {} {kind} is {status} with {reason}: {message}",
                    shown(&operator.metadata.name)
                ));
                match (kind, status) {
                    ("Upgradeable", _)
                    | ("Available", "True")
                    | ("Degraded" | "Progressing", "False") => {}
                    ("Available" | "Degraded", _) => tracing::error!("{line}"),
                    _ => tracing::info!("{line}"),
                }
            }
        }
    }
}

/// Returns the value of `key` in a ConfigMap's `data`.
fn entry(map: ConfigMap, key: &str) -> Option<String> {
    map.data?.remove(key)
}
