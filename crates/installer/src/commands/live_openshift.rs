//! The part of `status --live` that describes a running OpenShift cluster, as text or as JSON.

use super::{
    live::{self, MAX_NAMES, detail, row},
    preview::Preview,
};
use crate::{
    cli::{Access, Global},
    failure::Result,
    terminal::abridged,
    workspace,
};
use cluster_assets::{Cluster, PinStatus, openshift_cluster_id};
use jiff::Timestamp;
use remote::{
    cluster::{HostStatus, RunningOpenShift, RunningRelease},
    live::HostState,
};
use serde_json::{Map, Value, json};

/// How a running OpenShift cluster compares with its directory.
pub(super) struct Comparison {
    release: RunningRelease,
    pin: PinStatus,
    hosts: Vec<HostStatus>,
    certificates: Vec<(String, Timestamp)>,
}

impl Comparison {
    /// Reads the directory's own cluster, and compares it with `preview`.
    pub(super) fn read(global: &Global, access: &Access, preview: &Preview) -> Result<Self> {
        let options = workspace::options(global);
        let kubeconfig = access.kubeconfig(&Cluster::with_config(&options, None));
        let id = openshift_cluster_id(&options)?;
        let cluster = RunningOpenShift::connect(&kubeconfig, &id, None)?;
        let RunningRelease { version, image, .. } = &cluster.release;
        let live = cluster.cluster_pin()?;
        let pin = PinStatus::of(&preview.plan, &preview.outcome, version, image, &live);
        let served = cluster.served_certificate_expiry();
        let served = served.map(|expiry| ("kube-apiserver".to_owned(), expiry));
        Ok(Self {
            hosts: cluster.hosts(preview.plan.config())?,
            certificates: served.into_iter().chain(pin.authorities.clone()).collect(),
            release: cluster.release,
            pin,
        })
    }

    pub(super) fn as_text(&self) -> String {
        let mut text = row("release", &self.release.version);
        if let Some(update) = &self.release.updating_to {
            text += &detail(&format!("an update to {update} has not completed"));
        }
        for reason in &self.pin.reasons {
            text += &row("differs", reason);
        }
        for note in &self.pin.notes {
            text += &row("note", note);
        }
        for (label, paths, why) in [
            (
                "stale",
                &self.pin.stale_files,
                "not yet regenerated with the pinned CA and Ignition version",
            ),
            (
                "edited",
                &self.pin.edited_files,
                "an edit has removed the cluster's CA",
            ),
        ] {
            if !paths.is_empty() {
                text += &row(label, &format!("{}: {why}", abridged(paths, MAX_NAMES)));
            }
        }
        text += &self.host_rows();
        text += &live::expiry_rows(&self.certificates);
        format!("{text}{}\n", self.conclusion().1)
    }

    /// Returns a line for each stale host, and one for all hosts in each other state.
    fn host_rows(&self) -> String {
        let mut text = String::new();
        for host in &self.hosts {
            if let Some(reason) = &host.reason {
                text += &row(host.state.name(), &format!("{}: {reason}", host.name));
            }
        }
        for (state, why) in [
            (
                HostState::Absent,
                ": the cluster has no Node with this name",
            ),
            (
                HostState::Unknown,
                ": the Node does not report a MachineConfig",
            ),
            (
                HostState::Unlisted,
                ": the config has no host with this name",
            ),
            (HostState::Current, ""),
        ] {
            let hosts = self.hosts.iter().filter(|host| host.state == state);
            let names = Vec::from_iter(hosts.map(|host| &host.name));
            if !names.is_empty() {
                text += &row(state.name(), &(abridged(&names, MAX_NAMES) + why));
            }
        }
        text
    }

    /// Returns the word for `live.pin.state`, and the sentence that says what to do.
    fn conclusion(&self) -> (&'static str, &'static str) {
        let pin = &self.pin;
        if !pin.reasons.is_empty() {
            (
                "pin-needed",
                "The install directory is behind the cluster. Before you boot a new machine, run \
                 `installer pin --from-cluster`, and then `installer create ignition-configs`.",
            )
        } else if !pin.stale_files.is_empty() {
            (
                "create-needed",
                "The cluster's CA and release are pinned, but some files do not use them yet. \
                 Run `installer create ignition-configs`.",
            )
        } else if !pin.edited_files.is_empty() {
            (
                "edited",
                "A machine cannot join if its Ignition config is missing the cluster's CA. Run \
                 `installer diff` to see the edit, or `installer reset FILE` to discard all \
                 edits to a file.",
            )
        } else if !pin.has_compared_files {
            (
                "unknown",
                "No differences were found, but the files that machines boot from could not be \
                 compared.",
            )
        } else {
            ("current", "The files have the cluster's CA and release.")
        }
    }

    /// Whether the directory matches the cluster, and no host is stale.
    pub(super) fn is_up_to_date(&self) -> bool {
        self.pin.is_up_to_date() && self.hosts.iter().all(|host| host.state != HostState::Stale)
    }

    pub(super) fn as_json(&self) -> Value {
        let mut hosts = Map::new();
        for host in &self.hosts {
            let (pool, reasons) = (host.pool.as_deref(), host.reason.as_slice());
            let entry = live::host_as_json(host.state, pool, reasons, false);
            hosts.insert(host.name.clone(), entry);
        }
        let (release, pin) = (&self.release, &self.pin);
        json!({
            "upToDate": self.is_up_to_date(),
            "release": {"version": release.version, "image": release.image, "updatingTo": release.updating_to},
            "pin": {
                "state": self.conclusion().0,
                "reasons": Vec::from_iter(pin.reasons.iter().chain(&pin.notes)),
                "staleFiles": pin.stale_files,
                "editedFiles": pin.edited_files,
            },
            "hosts": hosts,
            // The cluster's operators own its objects, so they are not compared.
            "objects": [],
            "certificates": live::certificates_as_json(&self.certificates),
            "refusals": [],
        })
    }
}
