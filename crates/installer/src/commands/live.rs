//! Shows the plan for a running cluster, as text or as JSON, for `status --live` and `apply`.

use crate::terminal;
use jiff::Timestamp;
use remote::live::{
    Component, HostPlan, HostState, HostStep, HostUpdate, ObjectChange, ObjectState, Plan, Skip,
    Timing,
};
use serde_json::{Map, Value, json};

/// How many names one line lists. The rest are counted.
pub(super) const MAX_NAMES: usize = 8;

/// Returns a line of `status`: a label in a column of its own, and the rest.
pub(super) fn row(label: &str, rest: &str) -> String {
    format!("{label:<9} {rest}\n")
}

/// Returns the plan as text: the objects, the ConfigMaps, and then the hosts in `apply`'s order.
pub(super) fn plan_as_text(plan: &Plan) -> String {
    let mut text = String::new();
    for change in &plan.objects {
        text += &object_rows(change);
    }
    for (change, timing) in &plan.configs {
        let name = change.component.config_map();
        let fields = terminal::abridged(&change.fields, MAX_NAMES);
        text += &row(
            "differs",
            &format!("ConfigMap kube-system/{name}: {fields}"),
        );
        text += &detail(match (timing, change.component) {
            (Timing::First, Component::Proxy) => {
                "apply: update the ConfigMap, and restart kube-proxy on one node at a time"
            }
            (Timing::Later, Component::Proxy) => {
                "skipped: every Node must be Ready; if a machine no longer exists, delete its \
                 Node"
            }
            (Timing::First, _) => {
                "apply: update the ConfigMap, although no running host can test the change first"
            }
            (Timing::AfterHost, _) => {
                "apply: update the ConfigMap after one host is healthy with the change"
            }
            (Timing::Later, _) => "skipped: no host that could test the change is being updated",
        });
    }
    if let Some(image) = &plan.proxy_image {
        text += &row("differs", "DaemonSet kube-system/kube-proxy: image");
        text += &detail(&format!("apply: set the image to {image}"));
    }
    let mut current = Vec::new();
    for host in &plan.hosts {
        match host.state {
            HostState::Current => current.push(&host.name),
            _ => text += &host_rows(host),
        }
    }
    if !current.is_empty() {
        text += &row("current", &terminal::abridged(&current, MAX_NAMES));
    }
    text
}

/// Returns an indented line, which says more about the line before it.
pub(super) fn detail(text: &str) -> String {
    row("", &format!("  {text}"))
}

fn object_rows(ObjectChange { id, file, state }: &ObjectChange) -> String {
    let label = object_state(state);
    match state {
        ObjectState::Absent | ObjectState::Rejected(_) => row(label, &format!("{id} ({file})")),
        ObjectState::Differs(fields) => {
            let fields = terminal::abridged(fields, MAX_NAMES);
            row(label, &format!("{id} ({file}): {fields}"))
        }
        ObjectState::Removed => {
            row(
                label,
                &format!("{id} was removed from the install directory"),
            ) + &detail(&format!("to delete it: {}", id.delete_command()))
        }
    }
}

fn object_state(state: &ObjectState) -> &'static str {
    match state {
        ObjectState::Absent => "absent",
        ObjectState::Differs(_) => "differs",
        ObjectState::Rejected(_) => "rejected",
        ObjectState::Removed => "removed",
    }
}

fn host_rows(host: &HostPlan) -> String {
    let name = &host.name;
    let reasons = match host.state {
        HostState::Absent => "the cluster has no Node with this name".into(),
        HostState::Unlisted if host.reasons.is_empty() => {
            "the config has no host with this name".into()
        }
        HostState::Unknown => {
            "its Node has no record of the config that it was created from".into()
        }
        HostState::Current | HostState::Stale | HostState::Unlisted => host.reasons.join("; "),
    };
    let rows = row(host.state.name(), &format!("{name}: {reasons}"));
    rows + &next_step(host).map_or(String::new(), |step| detail(&step))
}

/// Says what `apply` does with a host, or what the user can do.
fn next_step(host: &HostPlan) -> Option<String> {
    let (name, pool) = (&host.name, host.pool.unwrap_or_default());
    Some(match &host.step {
        HostStep::Remove => {
            format!(
                "to remove it: `kubectl drain {name} --ignore-daemonsets && kubectl delete node \
                 {name}`"
            )
        }
        HostStep::Nothing => return None,
        HostStep::Update(update) if host.state == HostState::Unlisted => {
            format!(
                "apply, as a member of the pool {pool}: {}",
                update_steps(update).join(", ")
            )
        }
        HostStep::Update(update) => format!("apply: {}", update_steps(update).join(", ")),
        HostStep::Replace if host.reasons.is_empty() => return None,
        HostStep::Replace => "replace this host".into(),
        HostStep::Skip(Skip::NotNamed) => "skipped: not selected by --host".into(),
        HostStep::Skip(Skip::NoRecord) => format!(
            "skipped: if this node booted from this install directory's user-data for the pool \
             {pool}, update it once with `installer apply --host {name}`"
        ),
        HostStep::Skip(Skip::NotReady) => format!(
            "skipped: the node is not Ready; to try anyway, run `installer apply --host {name}`"
        ),
        HostStep::Skip(Skip::Quorum) => {
            "skipped: etcd would lose its quorum without this node".into()
        }
        HostStep::Skip(Skip::ControlPlaneIsOlder) => {
            "skipped: the control plane must be upgraded first".into()
        }
    })
}

fn update_steps(update: &HostUpdate) -> Vec<&'static str> {
    let actions = update.actions;
    let steps = [
        (update.drains, "drain"),
        (true, "copy the files"),
        (actions.upgrade.is_some(), "upgrade"),
        (actions.runtime, "restart the container runtime"),
        (actions.kubelet, "restart the kubelet"),
        (actions.control_plane, "update the static pods"),
        (actions.addons, "update the add-ons"),
    ];
    let planned = steps.into_iter().filter(|(is_planned, _)| *is_planned);
    planned.map(|(_, step)| step).collect()
}

/// Returns the part of `status --live` that describes the cluster, as text.
pub(super) fn status_as_text(plan: &Plan, certificates: &[(String, Timestamp)]) -> String {
    let mut text = plan_as_text(plan);
    for refusal in &plan.refusals {
        text += &row("refused", refusal);
    }
    format!("{text}{}{}\n", expiry_rows(certificates), verdict(plan))
}

/// Returns a line for each certificate, with the day on which it expires.
pub(super) fn expiry_rows(certificates: &[(String, Timestamp)]) -> String {
    let mut text = String::new();
    for (name, expiry) in certificates {
        text += &row("expires", &format!("{name}: {}", expiry.strftime("%F")));
    }
    text
}

/// Returns the sentence that says whether the cluster is up to date.
pub(super) fn verdict(plan: &Plan) -> &'static str {
    let is_unsure = |host: &HostPlan| host.state != HostState::Current;
    if !plan.refusals.is_empty() {
        "The install directory has changes that cannot be applied to the running cluster."
    } else if plan.has_work() {
        "The cluster is behind the install directory. Run `installer apply` to make the changes \
         shown."
    } else if !plan.is_up_to_date() {
        "The cluster is behind the install directory. The lines above say what each host needs."
    } else if plan.hosts.iter().any(is_unsure) {
        "No differences were found, but some hosts could not be compared."
    } else {
        "The cluster is up to date."
    }
}

/// Returns the part of `status --live` that describes the cluster, as JSON.
pub(super) fn status_as_json(plan: &Plan, certificates: &[(String, Timestamp)]) -> Value {
    let mut hosts = Map::new();
    for host in &plan.hosts {
        let is_replaced = matches!(host.step, HostStep::Replace) && !host.reasons.is_empty();
        let entry = host_as_json(host.state, host.pool, &host.reasons, is_replaced);
        hosts.insert(host.name.clone(), entry);
    }
    let mut objects = Vec::new();
    for ObjectChange { id, state, .. } in &plan.objects {
        let fields = match state {
            ObjectState::Differs(fields) => fields.as_slice(),
            _ => &[],
        };
        objects.push(json!({
            "apiVersion": id.api_version,
            "kind": id.kind,
            "namespace": id.namespace,
            "name": id.name,
            "state": object_state(state),
            "fields": fields,
        }));
    }
    for (change, _) in &plan.configs {
        let name = change.component.config_map();
        objects.push(system_object("v1", "ConfigMap", name, json!(change.fields)));
    }
    if plan.proxy_image.is_some() {
        objects.push(system_object(
            "apps/v1",
            "DaemonSet",
            "kube-proxy",
            json!(["image"]),
        ));
    }
    json!({
        "upToDate": plan.is_up_to_date(),
        "hosts": hosts,
        "objects": objects,
        "certificates": certificates_as_json(certificates),
        "refusals": plan.refusals,
    })
}

/// Returns one entry of `live.hosts`.
pub(super) fn host_as_json(
    state: HostState,
    pool: Option<&str>,
    reasons: &[String],
    is_replaced: bool,
) -> Value {
    json!({"state": state.name(), "pool": pool, "reasons": reasons, "replace": is_replaced})
}

/// Returns `live.certificates`.
pub(super) fn certificates_as_json(certificates: &[(String, Timestamp)]) -> Value {
    let entries = certificates.iter();
    entries
        .map(|(name, end)| json!({"name": name, "validUntil": end}))
        .collect()
}

/// Returns the JSON entry of an object in `kube-system` that differs in `fields`.
fn system_object(api_version: &str, kind: &str, name: &str, fields: Value) -> Value {
    json!({
        "apiVersion": api_version,
        "kind": kind,
        "namespace": "kube-system",
        "name": name,
        "state": "differs",
        "fields": fields,
    })
}
