//! The steps of an OpenShift install. The lines that scripts match are worded as they expect.

use super::{
    Admit, Error, Kind, Step, Watch,
    admission::Admission,
    api::{condition, items, name, printable, text},
    api_error::ApiError,
    watch::{Goal, Progress},
};
use jiff::Timestamp;
use serde_json::Value;
use std::time::{Duration, Instant};

const BOOTSTRAP: &str = "/api/v1/namespaces/kube-system/configmaps/bootstrap";
const ETCD: &str = "/apis/operator.openshift.io/v1/etcds/cluster";
const VERSION: &str = "/apis/config.openshift.io/v1/clusterversions/version";
const OPERATORS: &str = "/apis/config.openshift.io/v1/clusteroperators";
const ROUTER: &str = "/api/v1/namespaces/openshift-config-managed/configmaps/default-ingress-cert";
const CONSOLE: &str = "/apis/route.openshift.io/v1/namespaces/openshift-console/routes/console";
/// The report comes after the limit, and must not stretch it by much.
const REPORT_TIMEOUT: Duration = Duration::from_secs(3);
const SEE_OPERATORS: &str = "see the operators' conditions above, and `oc get clusteroperators`";

impl Watch<'_> {
    /// Until the bootstrap host can be removed.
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
            if self
                .api
                .find(BOOTSTRAP)?
                .is_some_and(|map| map["data"]["status"] == "complete")
            {
                return Ok(Progress::Done(()));
            }
            let nodes = self.api.list(super::nodes::PATH)?;
            let joined = format!(
                "the control plane has not taken over; nodes that have joined: {}",
                nodes.len()
            );
            Ok(Progress::Waiting(
                [vec![joined], super::nodes::not_ready(&nodes)].concat(),
            ))
        })?;
        (goal.step, goal.what) = (Step::Etcd, "the bootstrap host to leave etcd");
        goal.fix = "keep the bootstrap host, or etcd may lose its quorum; see `oc get etcd cluster -o yaml`";
        self.until_or_report(&goal, || {
            let is_removed =
                condition(&self.api.get(ETCD)?, "EtcdBootstrapMemberRemoved")["status"] == "True";
            Ok(if is_removed {
                Progress::Done(())
            } else {
                Progress::Waiting(vec!["it is still a member".into()])
            })
        })
    }

    /// Until the cluster's version is available. Returns the router's CAs, as PEM.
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
            let open = admission.check();
            let Some(progress) = self.progress_of_version()? else {
                return Ok(Progress::Done(()));
            };
            let open = open.unwrap_or_default();
            let operators = self.api.list(OPERATORS).unwrap_or_default();
            let unavailable = operators
                .iter()
                .filter(|operator| condition(operator, "Available")["status"] != "True");
            let unavailable: Vec<&str> = unavailable.map(name).collect();
            let mut awaited = vec![progress];
            if !unavailable.is_empty() {
                awaited.push(format!(
                    "operators not available: {}",
                    unavailable.join(", ")
                ));
            }
            Ok(Progress::Waiting(
                [awaited, open.others, open.joining].concat(),
            ))
        })?;
        if admit != Admit::Nobody {
            self.admit_nodes(admit)?;
        }
        (goal.step, goal.what) = (Step::Router, "the router's CA");
        self.until_or_report(&goal, || {
            let map = self.api.get(ROUTER)?;
            Ok(match map["data"]["ca-bundle.crt"].as_str() {
                Some(pem) if pem.contains("-----BEGIN CERTIFICATE-----") => {
                    Progress::Done(pem.into())
                }
                _ => Progress::Waiting(vec!["default-ingress-cert holds no certificate".into()]),
            })
        })
    }

    /// `None` once there is nothing more to wait for.
    fn progress_of_version(&self) -> Result<Option<String>, ApiError> {
        let version = self.api.get(VERSION)?;
        let [available, failing, progressing] =
            ["Available", "Failing", "Progressing"].map(|kind| condition(&version, kind));
        if available["status"] == "True"
            && failing["status"] == "False"
            && progressing["status"] == "False"
        {
            return Ok(None);
        }
        let telling = [failing, progressing]
            .into_iter()
            .find(|condition| condition["status"] == "True");
        let message = telling.and_then(|condition| condition["message"].as_str());
        Ok(Some(
            message.unwrap_or("its version is not available yet").into(),
        ))
    }

    /// Until no operator has been progressing for a while.
    pub fn wait_for_operators(&self, admit: Admit) -> Result<(), Error> {
        let mut admission = Admission::new(self, admit)?;
        let goal = Goal {
            step: Step::Operators,
            what: "the cluster operators to be stable",
            kind: Kind::Unsettled,
            failure: "the operators did not settle",
            fix: SEE_OPERATORS,
        };
        let mut unstable = Vec::new();
        let result = self.until_or_report(&goal, || {
            let open = admission.check().unwrap_or_default();
            let operators = self.api.list(OPERATORS)?;
            unstable = operators
                .iter()
                .filter(|operator| !self.is_stable(operator))
                .map(|operator| name(operator).to_owned())
                .collect();
            if operators.is_empty() {
                return Ok(Progress::Waiting(vec!["there are none yet".into()]));
            } else if unstable.is_empty() {
                return Ok(Progress::Done(()));
            }
            Ok(Progress::Waiting(
                [
                    vec![format!("not stable: {}", unstable.join(", "))],
                    open.others,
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

    fn is_stable(&self, operator: &Value) -> bool {
        let progressing = condition(operator, "Progressing");
        let since = text(&progressing["lastTransitionTime"]).parse::<Timestamp>();
        let rest = since
            .ok()
            .and_then(|since| self.api.time.get().duration_since(since).try_into().ok());
        progressing["status"] == "False" && rest >= Some(self.limit(Step::Settle))
    }

    /// The console's URL. A cluster may have none, and is complete all the same.
    pub fn wait_for_console(&self) -> Result<Option<String>, Error> {
        let goal = Goal {
            step: Step::Console,
            what: "the console's route",
            kind: Kind::Install,
            failure: "the console has no address",
            fix: "",
        };
        let result = self.until(&goal, || {
            let Some(route) = self.api.find(CONSOLE)? else {
                return Ok(Progress::Done(None));
            };
            let is_admitted = |condition: &Value| {
                condition["type"] == "Admitted" && condition["status"] == "True"
            };
            let mut ingresses = items(&route["status"]["ingress"]).iter();
            let Some(ingress) =
                ingresses.find(|ingress| items(&ingress["conditions"]).iter().any(is_admitted))
            else {
                return Ok(Progress::Waiting(vec!["no router has admitted it".into()]));
            };
            let scheme = if route["spec"]["tls"].is_null() {
                "http"
            } else {
                "https"
            };
            Ok(Progress::Done(Some(format!(
                "{scheme}://{}",
                printable(text(&ingress["host"]))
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

    fn until_or_report<T>(
        &self,
        goal: &Goal,
        check: impl FnMut() -> Result<Progress<T>, ApiError>,
    ) -> Result<T, Error> {
        self.until(goal, check)
            .inspect_err(|_| self.report_operators())
    }

    fn report_operators(&self) {
        self.api.deadline.set(Instant::now() + REPORT_TIMEOUT);
        for operator in self.api.list(OPERATORS).unwrap_or_default() {
            for condition in items(&operator["status"]["conditions"]) {
                let [kind, status, reason, message] =
                    ["type", "status", "reason", "message"].map(|key| text(&condition[key]));
                let line = printable(&format!(
                    "Cluster operator {} {kind} is {status} with {reason}: {message}",
                    name(&operator)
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
