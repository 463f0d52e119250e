//! Updates one node over SSH, with the scripts of `assets/nodes/update`.
//!
//! The scripts are sent each time, so they work on a node that any release has made. An update runs
//! on the node as a systemd unit, which finishes or restores the node even if the connection ends.
//! It stays pending until [`commit`] accepts it or [`roll_back`] undoes it.

mod kubeadm_settings;
mod report;
mod secrets;

use crate::{
    cluster::{Error, Kind},
    process::printable,
    ssh::{Script, Ssh, SshError},
};
use cluster_assets::desired::MachineUpdate;
use kubeadm_settings::KubeadmSettings;
use report::{Outcome, Report};
use serde::{Deserialize, Serialize};
use std::{io, time::Duration};
use user_data::quote;

/// The log of the last update, on the node.
const LOG: &str = "/var/lib/installer/update/log";
/// How long the scripts may wait for an earlier update and for the node's lock, with some to spare.
const QUEUE_TIME: Duration = Duration::from_secs(45 * 60);
/// How long the scripts let apt and kubeadm download, for an upgrade and its restore together.
const DOWNLOAD_TIME: Duration = Duration::from_secs(4 * 60 * 60);
/// The most waits for a service that an update and its restore can have.
const MAX_WAITS: u32 = 24;
/// The longest that one such wait can be. It keeps the scripts' arithmetic from overflowing.
const MAX_WAIT: Duration = Duration::from_secs(24 * 60 * 60);

/// What a node must do besides taking its new files. Whatever reads a file that has changed is
/// restarted in any case, and nothing else is.
#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Actions {
    /// Whether and how to upgrade to the Kubernetes version of the new files.
    pub upgrade: Option<Upgrade>,
    /// Whether to give the container runtime its mirrors and logins again.
    pub runtime: bool,
    /// Whether to write the kubelet's config and flags again.
    pub kubelet: bool,
    /// Whether to write the static pods again, and their certificates if the names have changed.
    pub control_plane: bool,
    /// Whether to apply kubeadm's addons, CoreDNS and kube-proxy, from this node.
    pub addons: bool,
}

/// The kubeadm command with which a node is upgraded.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Upgrade {
    /// `kubeadm upgrade apply`, on the first control-plane node.
    Cluster,
    /// `kubeadm upgrade node`, on every other node.
    Node,
}

impl Upgrade {
    /// Returns the subcommand of `kubeadm upgrade`, which also names its section of the config.
    fn subcommand(self) -> &'static str {
        match self {
            Self::Cluster => "apply",
            Self::Node => "node",
        }
    }
}

/// What tells the machine of a Node from every other.
pub(crate) struct Identity<'a> {
    /// The cluster's CA, in PEM.
    pub(crate) ca: &'a str,
    /// The Node's `status.nodeInfo.machineID`.
    pub(crate) machine_id: &'a str,
    pub(crate) node_name: &'a str,
}

/// Why an update failed, and in what state it has left the node.
#[derive(Debug)]
pub(crate) struct UpdateError {
    /// The error, which quotes the failed component and says what was restored.
    pub(crate) error: Error,
    /// Whether the node is known to be as it was before.
    pub(crate) is_restored: bool,
}

/// Makes sure that the login and sudo work, and that the machine is this Node of this cluster and
/// has finished its first boot. Changes nothing, but waits for an update that is still running.
pub(crate) fn check(ssh: &Ssh, identity: &Identity) -> Result<(), Error> {
    let name = ssh.name();
    let script = Script::new("update/check.sh")
        .set("MACHINE_ID", identity.machine_id)
        .set("NODE", identity.node_name)
        .file("ca.crt", identity.ca);
    let show = |line: &str| tracing::info!("{name}: {line}");
    let output = output_of(ssh, &script, QUEUE_TIME, &show)
        .map_err(|error| ssh.error(&format!("check {name}"), error))?;
    obstacle(name, &printable(&output)).map_or(Ok(()), Err)
}

/// Returns the error for what `check.sh` has printed, or `None` if it has found nothing.
fn obstacle(name: &str, printed: &str) -> Option<Error> {
    let (word, step) = printed.split_once(' ').unwrap_or((printed, ""));
    let found = match word {
        "" => return None,
        "unfinished" => {
            let problem =
                format!("{name} has not finished its first boot: {step} has not succeeded");
            let fix = "wait, or see `journalctl -u installer-node` on the node";
            return Some(Error::new(Kind::Refused, problem, fix));
        }
        "not-installed" => "was not installed from this program's user-data",
        "not-joined" => "has not joined a cluster",
        "other-cluster" => "belongs to another cluster",
        _ => "is a different machine from that Node",
    };
    let problem = format!("the machine that ssh reaches as {name} {found}");
    let fix = format!(
        "make sure that the host's address and your SSH config lead to the Node {name}; if the machine was reinstalled, wait until it has joined"
    );
    Some(Error::new(Kind::Refused, problem, fix))
}

/// Gives the node its new files, carries out `actions`, and waits until it is healthy. If it does
/// not become so, it gets its earlier files again. `timeout` bounds each wait for its services.
pub(crate) fn update(
    ssh: &Ssh,
    update: &MachineUpdate,
    actions: &Actions,
    timeout: Duration,
    show: &dyn Fn(&str),
) -> Result<(), UpdateError> {
    let script = update_script(update, actions).map_err(|error| UpdateError {
        error,
        is_restored: true,
    })?;
    let report = run_job(ssh, script, "update", timeout, show)?;
    match report.outcome {
        Outcome::Updated => Ok(()),
        outcome => Err(UpdateError {
            error: report.into_error(ssh.name(), &update.files),
            is_restored: matches!(outcome, Outcome::Restored | Outcome::Unchanged),
        }),
    }
}

/// Undoes the pending update, and waits until the node is healthy. A control plane that kubeadm has
/// upgraded stays so: only its kubelet goes back.
pub(crate) fn roll_back(ssh: &Ssh, timeout: Duration, show: &dyn Fn(&str)) -> Result<(), Error> {
    let script = with_boot_steps(Script::new("update/roll-back.sh"))?;
    let report =
        run_job(ssh, script, "roll back", timeout, show).map_err(|failure| failure.error)?;
    match report.outcome {
        Outcome::Restored | Outcome::PartlyRestored => Ok(()),
        _ => Err(report.into_error(ssh.name(), &[])),
    }
}

/// Accepts the pending update, so that a later restore goes back no further than this state.
pub(crate) fn commit(ssh: &Ssh) -> Result<(), Error> {
    output_of(ssh, &Script::new("update/commit.sh"), QUEUE_TIME, &|_| ())
        .map(drop)
        .map_err(|error| ssh.error(&format!("finish the update of {}", ssh.name()), error))
}

fn output_of(
    ssh: &Ssh,
    script: &Script,
    timeout: Duration,
    show: &dyn Fn(&str),
) -> Result<Vec<u8>, SshError> {
    let mut output = Vec::new();
    ssh.run_script(script, io::empty(), &mut output, timeout, show)?;
    Ok(output)
}

/// Runs a script that starts the detached job, and returns the job's report. `verb` says what the
/// job does, for errors.
fn run_job(
    ssh: &Ssh,
    script: Script,
    verb: &str,
    timeout: Duration,
    show: &dyn Fn(&str),
) -> Result<Report, UpdateError> {
    let name = ssh.name();
    let timeout = timeout.clamp(Duration::from_secs(1), MAX_WAIT);
    let script = script.set("TIMEOUT", timeout.as_secs());
    // The scripts bound each of their steps, so this only ends the wait for a node that hangs.
    let total = QUEUE_TIME + DOWNLOAD_TIME + timeout * MAX_WAITS;
    let output = output_of(ssh, &script, total, &|line| {
        if let Some(warning) = line.strip_prefix("warning: ") {
            tracing::warn!("{name}: {warning}");
        } else if line.starts_with("waiting ") {
            show(&format!("{name}: {line}"));
        } else {
            show("");
            tracing::info!("{name}: {line}");
        }
    });
    show("");
    let output = output.map_err(|error| {
        let has_started = !matches!(error, SshError::Unreachable(_) | SshError::NotStarted(_));
        let goes_on = matches!(
            error,
            SshError::Disconnected(_) | SshError::TimedOut { .. } | SshError::Interrupted
        );
        let mut error = ssh.error(&format!("{verb} {name}"), error);
        if goes_on {
            error.fix = format!(
                "if {name} is running, it finishes the update or rolls back on its own; run \
                 `installer apply` again to continue"
            );
        }
        UpdateError {
            error,
            is_restored: !has_started,
        }
    })?;
    Report::parse(&output).ok_or_else(|| UpdateError {
        error: Error::new(
            Kind::Failed,
            format!(
                "cannot {verb} {name}: installer-update.service was stopped before it finished"
            ),
            format!("see {LOG} on the node, and run `installer apply` again"),
        ),
        is_restored: false,
    })
}

/// Adds the steps of the first boot that the job needs, whether or not the node has them.
fn with_boot_steps(mut script: Script) -> Result<Script, Error> {
    for name in ["11-trust.sh", "20-install-apt.sh"] {
        let missing = || Error::new(Kind::Failed, format!("{name} is not built in"), "");
        let text = embedded::node_file(&format!("linux/{name}")).ok_or_else(missing)?;
        script = script.file(name, text);
    }
    Ok(script)
}

/// Returns the script that starts an update, with all that the job reads.
fn update_script(update: &MachineUpdate, actions: &Actions) -> Result<Script, Error> {
    let kubeadm = KubeadmSettings::parse(&update.kubeadm_config)?;
    let flag = |is_set| if is_set { "yes" } else { "" };
    let addons = kubeadm.addons().filter(|_| actions.addons);
    let activation = update.activation.iter().map(|words| command(words));
    let mut script = with_boot_steps(Script::new("update/session.sh"))?
        .set("TASK", "update")
        .set("RUNTIME", flag(actions.runtime))
        .set("KUBELET", flag(actions.kubelet))
        .set("CONTROL_PLANE", flag(actions.control_plane))
        .set("ADDONS", Vec::from_iter(addons).join(" "))
        .set("UPGRADE", actions.upgrade.map_or("", Upgrade::subcommand))
        .file("kubeadm.yaml", update.kubeadm_config.as_str())
        .file("units.list", lines(update.enabled_units.iter().cloned()))
        .file("activation.sh", lines(activation));
    if let Some(upgrade) = actions.upgrade {
        script = script.file("upgrade.json", kubeadm.upgrade_config(upgrade).to_string());
    }
    let mut list = String::new();
    for (index, file) in update.files.iter().enumerate() {
        list += &format!("{:o}\0{}\0", file.mode, file.path);
        script = script.file(format!("files/{index}"), file.content.as_slice());
    }
    Ok(script.file("files.list", list))
}

fn lines(items: impl Iterator<Item = String>) -> String {
    items.map(|item| item + "\n").collect()
}

/// Returns a program and its arguments as a command for the shell.
fn command(words: &[String]) -> String {
    Vec::from_iter(words.iter().map(|word| quote::shell(word))).join(" ")
}

#[cfg(test)]
mod tests;
