//! Approves the certificate signing requests (CSRs) of the machines that should join a cluster, and
//! logs why any other CSR is left pending.
//!
//! On OpenShift these are each kubelet's client and serving certificates. A kubeadm cluster approves
//! the client certificates itself, so only the serving ones are handled there.

use super::{
    ApiError, Error, Kind, Step, Watch,
    csr::{KubeletRequest, NODE_PREFIX, Purpose, SERVING_SIGNER},
    inventory::{Inventory, listed_hosts, not_ready},
    objects::shown,
    printable, timestamp,
    watch::{Goal, Progress, WARN_AFTER},
};
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::{
    certificates::v1::{
        CertificateSigningRequest as Csr, CertificateSigningRequestCondition as Condition,
    },
    core::v1::Node,
};
use kube::api::{ObjectMeta, PostParams};
use std::{
    collections::{BTreeMap, BTreeSet},
    time::Instant,
};

/// How long after joining a node is still waited for if it has no approved CSR for its serving
/// certificate. A kubelet asks for one within seconds. Approved CSRs are deleted after an hour, so
/// an older node without such a CSR is assumed to have its certificate.
const NEW_NODE_AGE: SignedDuration = SignedDuration::from_mins(5);

/// The age at which a pending CSR counts as abandoned, and is no longer waited for. A kubelet that
/// is still waiting creates a new CSR every 15 minutes.
const ABANDONED_CSR_AGE: SignedDuration = SignedDuration::from_mins(16);

/// Which machines are allowed to join the cluster, by approving their certificate signing requests
/// (CSRs).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Admit {
    /// No CSR is approved. Pending ones are only reported.
    Nobody,
    /// Only the CSRs of hosts that are named in the install config are approved.
    ListedHosts,
    /// A valid kubelet CSR is approved even if its machine is not named in the install config.
    AnyHost,
}

/// Approves kubelets' CSRs, and remembers between polls which it has seen, warned of or approved.
pub(super) struct Admission<'a> {
    watch: &'a Watch<'a>,
    admit: Admit,
    /// When each pending CSR was first seen, by the CSR's name.
    pending_since: BTreeMap<Option<String>, Instant>,
    /// The warnings that have already been logged, so that none is repeated.
    warned: BTreeSet<String>,
    /// The names of the nodes whose client CSR has been approved through this `Admission`.
    admitted: BTreeSet<String>,
}

/// Status messages about the nodes and CSRs that are still not ready after one poll of the cluster.
#[derive(Default)]
pub(super) struct Outstanding {
    /// Status messages about expected nodes that have not joined or still need a certificate.
    /// `installer admit` waits until there are none.
    pub(super) joining: Vec<String>,
    /// Status messages that are shown but not waited for: nodes that are not Ready, and pending
    /// CSRs that hold up no host in the install config.
    pub(super) others: Vec<String>,
}

/// What to do with one CSR.
enum Decision {
    /// Do nothing with the CSR, since it has already been approved or denied, or has failed.
    NotPending,
    /// Leave the CSR pending and only report it, since the mode is [`Admit::Nobody`].
    ReportOnly,
    Approve(KubeletRequest),
    /// Leave the CSR pending, since it failed a check. Holds the reason, for the user.
    Refuse(String),
}

impl Watch<'_> {
    /// Approves CSRs until every expected node has joined the cluster and has its serving
    /// certificate.
    pub fn admit_nodes(&self, admit: Admit) -> Result<(), Error> {
        let goal = Goal {
            step: Step::Nodes,
            what: "the nodes to join",
            kind: Kind::Install,
            failure: "not every node was admitted",
            fix: if self.is_openshift() {
                "check that each machine has booted from its Ignition config, and can reach \
                 api-int on ports 22623 and 6443"
            } else {
                "check that each machine has booted from its user-data, and that its kubelet \
                 runs with serverTLSBootstrap"
            },
        };
        let mut admission = Admission::new(self, admit)?;
        self.until(&goal, || {
            let Outstanding { joining, others } = admission.poll()?;
            Ok(if joining.is_empty() {
                Progress::Done(())
            } else {
                Progress::Waiting([joining, others].concat())
            })
        })
    }
}

impl<'a> Admission<'a> {
    /// Creates a CSR approver. Fails if `admit` is `ListedHosts` but the install config names no
    /// hosts.
    pub(super) fn new(watch: &'a Watch<'a>, admit: Admit) -> Result<Self, Error> {
        if admit == Admit::ListedHosts && listed_hosts(watch.config).next().is_none() {
            let fix = "list the machines under `hosts` in their pools, or add --any-host to \
                 admit machines with any name";
            return Err(Error::new(
                Kind::Setup,
                "the config lists no hosts, so no machine would be admitted",
                fix,
            ));
        }
        Ok(Self {
            watch,
            admit,
            pending_since: BTreeMap::new(),
            warned: BTreeSet::new(),
            admitted: BTreeSet::new(),
        })
    }

    /// Fetches the cluster's CSRs and nodes, and approves each pending CSR that passes the checks.
    /// Returns status messages about the nodes and CSRs that are still not ready.
    pub(super) fn poll(&mut self) -> Result<Outstanding, ApiError> {
        let api = &self.watch.api;
        // The CSRs are listed first, so that none is judged against an older list of nodes.
        let mut csrs: Vec<Csr> = api.list(None, "")?;
        if !self.watch.is_openshift() {
            csrs.retain(|csr| csr.spec.signer_name == SERVING_SIGNER);
        }
        let nodes: Vec<Node> = api.list(None, "")?;
        let inventory = Inventory::new(self.watch.config, &nodes);
        let mut outstanding = Outstanding::default();
        let mut serving = BTreeSet::new();
        for csr in csrs {
            if self.handle(&csr, &inventory)? {
                serving.extend(serving_node(&csr).map(String::from));
            } else if is_pending(&csr) {
                let list = if blocks_listed_host(&csr, self.admit, &inventory, api.time()) {
                    &mut outstanding.joining
                } else {
                    &mut outstanding.others
                };
                list.push(format!("CSR {} is pending", shown(&csr.metadata.name)));
            }
        }
        outstanding.others.extend(not_ready(&nodes));
        outstanding.joining.extend(joining_nodes(
            self.admit,
            &inventory,
            &self.admitted,
            &serving,
            api.time(),
        ));
        Ok(outstanding)
    }

    /// Approves a pending CSR if it is allowed, and otherwise warns about it. Returns whether the
    /// CSR is now approved, by this call or earlier.
    fn handle(&mut self, csr: &Csr, inventory: &Inventory) -> Result<bool, ApiError> {
        let reason = match decide(csr, self.admit, inventory) {
            Decision::NotPending => return Ok(is_approved(csr)),
            Decision::ReportOnly => {
                self.warn_if_long_pending(csr);
                return Ok(false);
            }
            Decision::Approve(request) => match self.approve(csr, request) {
                Ok(()) => return Ok(true),
                Err(ApiError::Interrupted) => return Err(ApiError::Interrupted),
                Err(error) => format!("the approval failed and will be retried: {error}"),
            },
            Decision::Refuse(reason) => reason,
        };
        self.warn_once(format!(
            "Left {} pending: {reason}",
            shown(&csr.metadata.name)
        ));
        Ok(false)
    }

    /// Logs a warning, once, if `csr` is a kubelet's and has been seen pending for [`WARN_AFTER`].
    fn warn_if_long_pending(&mut self, csr: &Csr) {
        let Ok(KubeletRequest { node, .. }) = KubeletRequest::parse(&csr.spec) else {
            return;
        };
        let since = self
            .pending_since
            .entry(csr.metadata.name.clone())
            .or_insert_with(Instant::now);
        if since.elapsed() >= WARN_AFTER {
            self.warn_once(format!(
                "A CSR from {node} is pending; to approve it, run `installer admit` or add \
                 --admit"
            ));
        }
    }

    fn warn_once(&mut self, warning: String) {
        if !self.warned.contains(&warning) {
            tracing::warn!("{}", printable(&warning));
            self.warned.insert(warning);
        }
    }

    /// Approves a CSR through the API, and logs that. The request includes the CSR's
    /// `resourceVersion`, so the server refuses it if the CSR changed after it was checked.
    fn approve(&mut self, csr: &Csr, request: KubeletRequest) -> Result<(), ApiError> {
        let name = csr.metadata.name.as_deref().ok_or(ApiError::Malformed)?;
        let mut approved = csr.clone();
        approved.status.get_or_insert_default().conditions = Some(vec![Condition {
            type_: "Approved".into(),
            status: "True".into(),
            reason: Some("InstallerAdmit".into()),
            message: Some("Approved by installer admit".into()),
            ..Condition::default()
        }]);
        let _: Csr = self.watch.api.call(|client| async move {
            kube::Api::<Csr>::all(client)
                .replace_subresource("approval", name, &PostParams::default(), &approved)
                .await
        })?;
        let purpose = match request.purpose {
            Purpose::Client => "client",
            Purpose::Serving => "serving",
        };
        tracing::info!(
            "Approved {}: the {purpose} certificate of {}",
            printable(name),
            request.node
        );
        if request.purpose == Purpose::Client {
            self.admitted.insert(request.node);
        }
        Ok(())
    }
}

fn is_pending(csr: &Csr) -> bool {
    conditions(csr).next().is_none()
}

fn is_approved(csr: &Csr) -> bool {
    conditions(csr).any(|condition| condition.type_ == "Approved" && condition.status == "True")
}

fn conditions(csr: &Csr) -> impl Iterator<Item = &Condition> {
    csr.status
        .iter()
        .flat_map(|status| &status.conditions)
        .flatten()
}

/// Decides whether to approve a CSR.
fn decide(csr: &Csr, admit: Admit, inventory: &Inventory) -> Decision {
    if !is_pending(csr) {
        return Decision::NotPending;
    } else if admit == Admit::Nobody {
        return Decision::ReportOnly;
    }
    let checked = KubeletRequest::parse(&csr.spec)
        .and_then(|request| request.authorize(admit, inventory).map(|()| request));
    checked.map_or_else(Decision::Refuse, Decision::Approve)
}

/// Returns the name of the node that created a CSR, if the CSR is for a serving certificate.
fn serving_node(csr: &Csr) -> Option<&str> {
    let node = csr.spec.username.as_deref()?.strip_prefix(NODE_PREFIX)?;
    (csr.spec.signer_name == SERVING_SIGNER).then_some(node)
}

/// Returns whether a host in the install config still needs this pending CSR, for example after
/// being reimaged. Returns `false` if `admit` is `Nobody`, the CSR has reached
/// [`ABANDONED_CSR_AGE`], or the host joined after the CSR was created.
fn blocks_listed_host(csr: &Csr, admit: Admit, inventory: &Inventory, now: Timestamp) -> bool {
    let csr_age = age(&csr.metadata, now);
    admit != Admit::Nobody
        && csr_age < ABANDONED_CSR_AGE
        && KubeletRequest::parse(&csr.spec).is_ok_and(|request| {
            let node = inventory.node(&request.node);
            inventory.host(&request.node).is_some()
                && node.is_none_or(|node| age(&node.metadata, now) > csr_age)
        })
}

/// Returns a status message for each expected node that has not joined or lacks its serving
/// certificate. `admitted` names the nodes whose client CSR this run approved, and `serving` the
/// nodes that have an approved serving CSR.
fn joining_nodes(
    admit: Admit,
    inventory: &Inventory,
    admitted: &BTreeSet<String>,
    serving: &BTreeSet<String>,
    now: Timestamp,
) -> Vec<String> {
    let mut joining = inventory.missing_hosts();
    match admit {
        Admit::Nobody => return Vec::new(),
        Admit::ListedHosts => {}
        Admit::AnyHost => joining.extend(inventory.too_few_nodes()),
    }
    for name in admitted {
        if inventory.node(name).is_none() && inventory.host(name).is_none() {
            joining.push(format!("{name} has not joined"));
        }
    }
    for node in inventory.nodes {
        if let Some(name) = &node.metadata.name
            && !serving.contains(name)
            && (admit == Admit::AnyHost || inventory.host(name).is_some())
            && age(&node.metadata, now) < NEW_NODE_AGE
        {
            joining.push(format!("{name} has no serving certificate"));
        }
    }
    joining
}

/// Returns the time since an object was created. An object without a creation time counts as old.
fn age(metadata: &ObjectMeta, now: Timestamp) -> SignedDuration {
    metadata
        .creation_timestamp
        .as_ref()
        .map_or(SignedDuration::MAX, |created| {
            now.duration_since(timestamp(created))
        })
}

#[cfg(test)]
mod tests;
