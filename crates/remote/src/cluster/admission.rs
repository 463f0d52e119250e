//! Approves the requests that pass, and says of each other one why it is left.

use super::{
    Error, Kind, Step, Watch,
    api::{condition, items, name, path_segment, printable, text},
    api_error::ApiError,
    csr::{KubeletRequest, Purpose},
    nodes,
    watch::{Goal, Progress, WARN_AFTER},
};
use jiff::{SignedDuration, Timestamp};
use reqwest::Method;
use serde_json::{Value, json};
use std::{
    collections::{BTreeMap, BTreeSet},
    time::Instant,
};

const PATH: &str = "/apis/certificates.k8s.io/v1/certificatesigningrequests";
/// A kubelet asks for its serving certificate within seconds of joining. Requests are deleted an
/// hour after their approval, so an older node without one is taken to have its certificate.
const NEW_NODE: SignedDuration = SignedDuration::from_mins(5);

/// A kubelet that is kept waiting asks anew every 15 minutes.
const ASKING: SignedDuration = SignedDuration::from_mins(16);

/// Whose requests are approved.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Admit {
    /// None: pending requests are only named.
    Nobody,
    /// Those of the config's hosts.
    ListedHosts,
    /// Those of machines of any name too.
    AnyHost,
}

pub(super) struct Admission<'a> {
    watch: &'a Watch<'a>,
    admit: Admit,
    /// When each pending request was first seen.
    pending_since: BTreeMap<String, Instant>,
    said: BTreeSet<String>,
    /// The nodes whose client request this run has approved.
    let_in: BTreeSet<String>,
}

/// What is open after one look.
#[derive(Default)]
pub(super) struct Open {
    /// The nodes that should be there, and are not yet whole.
    pub(super) joining: Vec<String>,
    /// The requests that are left, and the nodes that are not Ready.
    pub(super) others: Vec<String>,
}

impl Watch<'_> {
    /// Approves requests until each expected node has joined an OpenShift cluster with both certificates.
    pub fn admit_nodes(&self, admit: Admit) -> Result<(), Error> {
        let goal = Goal {
            step: Step::Nodes,
            what: "the nodes to join",
            kind: Kind::Install,
            failure: "not every node was admitted",
            fix: "check that each machine has booted from its file, and reaches api-int on the ports 22623 and 6443",
        };
        let mut admission = Admission::new(self, admit)?;
        self.until(&goal, || {
            let Open { joining, others } = admission.check()?;
            Ok(if joining.is_empty() {
                Progress::Done(())
            } else {
                Progress::Waiting([joining, others].concat())
            })
        })
    }
}

impl<'a> Admission<'a> {
    pub(super) fn new(watch: &'a Watch<'a>, admit: Admit) -> Result<Self, Error> {
        if admit == Admit::ListedHosts && nodes::hosts(watch.config).next().is_none() {
            let fix = "list them as `hosts` of their pools, or let machines of any name in with --any-host";
            return Err(Error::new(
                Kind::Setup,
                "the config lists no hosts, so nobody would be admitted",
                fix,
            ));
        }
        Ok(Self {
            watch,
            admit,
            pending_since: BTreeMap::new(),
            said: BTreeSet::new(),
            let_in: BTreeSet::new(),
        })
    }

    pub(super) fn check(&mut self) -> Result<Open, ApiError> {
        // In this order, so that no request is judged against nodes that are older than it.
        let requests = self.watch.api.list(PATH)?;
        let nodes = self.watch.api.list(nodes::PATH)?;
        let mut open = Open::default();
        let mut served = BTreeSet::new();
        for object in &requests {
            let mut is_approved = condition(object, "Approved")["status"] == "True";
            if items(&object["status"]["conditions"]).is_empty() {
                is_approved = self.decide(object, &nodes)?;
                if !is_approved {
                    let list = if self.holds_up_a_host(object, &nodes) {
                        &mut open.joining
                    } else {
                        &mut open.others
                    };
                    list.push(format!("request {} is pending", name(object)));
                }
            }
            if is_approved && object["spec"]["signerName"] == "kubernetes.io/kubelet-serving" {
                served.extend(text(&object["spec"]["username"]).strip_prefix("system:node:"));
            }
        }
        open.others.extend(nodes::not_ready(&nodes));
        if self.admit != Admit::Nobody {
            open.joining.extend(self.joining(&nodes, &served));
        }
        Ok(open)
    }

    /// Whether a listed host still asks for what is left, as after it was reimaged. An old request may be forgotten.
    fn holds_up_a_host(&self, object: &Value, nodes: &[Value]) -> bool {
        let Some(request) = KubeletRequest::read(object)
            .ok()
            .filter(|_| self.admit != Admit::Nobody)
        else {
            return false;
        };
        let node = nodes.iter().find(|node| name(node) == request.node);
        nodes::hosts(self.watch.config).any(|host| host.name == request.node)
            && self.age(object) < ASKING
            && node.is_none_or(|node| self.age(node) > self.age(object))
    }

    fn age(&self, object: &Value) -> SignedDuration {
        let born = text(&object["metadata"]["creationTimestamp"]).parse::<Timestamp>();
        born.map_or(SignedDuration::MAX, |born| {
            self.watch.api.time.get().duration_since(born)
        })
    }

    fn joining(&self, nodes: &[Value], served: &BTreeSet<&str>) -> Vec<String> {
        let config = self.watch.config;
        let mut joining = nodes::absent(config, nodes);
        if self.admit == Admit::AnyHost {
            joining.extend(nodes::too_few(config, nodes));
        }
        for node in &self.let_in {
            let awaited = format!("{node} has not joined");
            if nodes.iter().all(|own| name(own) != node) && !joining.contains(&awaited) {
                joining.push(awaited);
            }
        }
        for node in nodes.iter().filter(|node| !served.contains(name(node))) {
            let is_ours = self.admit == Admit::AnyHost
                || nodes::hosts(config).any(|host| host.name == name(node));
            if is_ours && self.age(node) < NEW_NODE {
                joining.push(format!("{} has no serving certificate", name(node)));
            }
        }
        joining
    }

    /// Returns whether it has approved the request.
    fn decide(&mut self, object: &Value, nodes: &[Value]) -> Result<bool, ApiError> {
        let request = KubeletRequest::read(object);
        if self.admit == Admit::Nobody {
            if let Ok(request) = request {
                self.name_if_lasting(name(object), &request);
            }
            return Ok(false);
        }
        let checked = request.and_then(|request| {
            request.check(self.watch.config, self.admit, nodes)?;
            Ok(request)
        });
        let reason = match checked.map(|request| self.approve(object, &request)) {
            Ok(Ok(())) => return Ok(true),
            Ok(Err(ApiError::Interrupted)) => return Err(ApiError::Interrupted),
            Ok(Err(error)) => format!("its approval failed, and is tried again: {error}"),
            Err(reason) => reason,
        };
        self.warn_once(format!("Left {} pending: {reason}", name(object)));
        Ok(false)
    }

    fn name_if_lasting(&mut self, name: &str, request: &KubeletRequest) {
        let since = self
            .pending_since
            .entry(name.into())
            .or_insert_with(Instant::now);
        if since.elapsed() >= WARN_AFTER {
            let node = &request.node;
            self.warn_once(format!("A certificate request of {node} is pending; `installer admit` or --admit approves it"));
        }
    }

    fn warn_once(&mut self, warning: String) {
        if !self.said.contains(&warning) {
            tracing::warn!("{}", printable(&warning));
            self.said.insert(warning);
        }
    }

    /// The object goes back with its version, so that one that was swapped meanwhile is not approved.
    fn approve(&mut self, object: &Value, request: &KubeletRequest) -> Result<(), ApiError> {
        let mut approved = object.clone();
        approved["status"] = json!({"conditions": [{
            "type": "Approved",
            "status": "True",
            "reason": "InstallerAdmit",
            "message": "Approved by installer admit",
        }]});
        let path = format!("{PATH}/{}/approval", path_segment(name(object)));
        self.watch.api.send(Method::PUT, &path, Some(&approved))?;
        let purpose = if request.purpose == Purpose::Client {
            "client"
        } else {
            "serving"
        };
        tracing::info!(
            "Approved {}: the {purpose} certificate of {}",
            printable(name(object)),
            request.node
        );
        if request.purpose == Purpose::Client {
            self.let_in.insert(request.node.clone());
        }
        Ok(())
    }
}
