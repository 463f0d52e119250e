//! Carries out a restore: stops the whole control plane, starts one host on the snapshot's data,
//! and has the others join it.
//!
//! A restore keeps no state between runs. Each run starts from the beginning, and moves aside
//! whatever data it finds, so one that was killed can be run again.

use super::{
    control_plane::ControlPlane,
    health::{Member, members},
    records,
    restore_plan::{RestoreHost, RestorePlan},
    script_error,
};
use crate::{
    cluster::{Error, Kind},
    live::lease::Lease,
    process::printable,
    ssh::Script,
};
use jiff::Timestamp;
use std::io::{self, Read, Seek};

/// How many waits one script has at most. Each has its own timeout and its own message, so the
/// script's timeout only guards against a host that hangs.
const WAITS_PER_SCRIPT: u32 = 10;

impl ControlPlane<'_> {
    /// Restores the control plane as `plan` says, and logs where the replaced data is kept.
    pub fn restore(&self, plan: &RestorePlan) -> Result<(), Error> {
        let now = Timestamp::now();
        let restore = Restore {
            control_plane: self,
            plan,
            name: now.strftime("%Y%m%dT%H%M%SZ").to_string(),
            revision_bump: revision_bump(plan.contents.revision, now),
        };
        let result = restore.run();
        (self.show)("");
        result
    }
}

/// One run of a restore.
struct Restore<'a> {
    control_plane: &'a ControlPlane<'a>,
    plan: &'a RestorePlan,
    /// Names the folders of the replaced data. It also gives the new etcd another cluster ID, so
    /// that no member of the old one can talk to it.
    name: String,
    revision_bump: u64,
}

impl Restore<'_> {
    fn run(&self) -> Result<(), Error> {
        let lease = match self.plan.nodes_before {
            Some(_) => self.lease()?,
            None => None,
        };
        self.send_snapshot().map_err(|error| Error {
            problem: format!("{error}\nThe control plane was not changed."),
            ..error
        })?;
        self.replace_control_plane(lease).map_err(|error| Error {
            kind: match error.kind {
                Kind::Interrupted => Kind::Interrupted,
                _ => Kind::Failed,
            },
            problem: format!(
                "{error}\nThe restore is incomplete. You can run it again; the data that it \
                 replaced has been kept."
            ),
            ..error
        })
    }

    /// Takes the cluster's Lease. A broken cluster may be unable to store it, so only another
    /// holder or a signal is an error.
    fn lease(&self) -> Result<Option<Lease>, Error> {
        match Lease::acquire(self.control_plane.kubeconfig, self.control_plane.show) {
            Err(error) if matches!(error.kind, Kind::Failed | Kind::Setup) => {
                tracing::warn!(
                    "continuing without the Lease that prevents a concurrent `installer apply`: \
                     {error}"
                );
                Ok(None)
            }
            result => result.map(Some),
        }
    }

    fn send_snapshot(&self) -> Result<(), Error> {
        let (first, snapshot) = (&self.plan.first, &self.plan.snapshot);
        tracing::info!("Sending the snapshot to {}", first.name);
        let mut file = &snapshot.file;
        file.rewind().map_err(|error| {
            Error::new(
                Kind::Failed,
                format!("cannot read the snapshot: {error}"),
                "copy it to a local disk",
            )
        })?;
        let script = self.first_hosts_script("etcd/prepare.sh");
        let script = script
            .set("SIZE", snapshot.size)
            .set("SHA256", &snapshot.sha256);
        self.run_on(first, "prepare the snapshot", &script, file)
            .map(drop)
    }

    fn replace_control_plane(&self, lease: Option<Lease>) -> Result<(), Error> {
        let first = &self.plan.first;
        for host in self.plan.hosts() {
            tracing::info!("Stopping the control plane on {}", host.name);
            let script = self
                .script("etcd/stop.sh")
                .set("IS_FIRST", host.name == first.name);
            let folders = self.run_on(host, "stop the control plane", &script, io::empty())?;
            for folder in folders
                .split(|byte| *byte == b'\n')
                .filter(|line| !line.is_empty())
            {
                tracing::info!("{} keeps replaced data in {}", host.name, printable(folder));
            }
        }
        if let Some(lease) = lease {
            lease.abandon();
        }
        tracing::info!("Starting the control plane on {}", first.name);
        let script = self.first_hosts_script("etcd/start.sh");
        self.run_on(first, "start the control plane", &script, io::empty())?;

        // The restored cluster has the Lease as it was in the snapshot.
        let _lease = self.lease()?;
        for host in &self.plan.others {
            self.join(host)?;
        }
        self.require_healthy_etcd()?;
        (self.control_plane.show)("Checking the config records on the Nodes");
        let api = self.control_plane.connect();
        match api.and_then(|api| records::correct(&api, self.plan)) {
            Err(error) if error.kind != Kind::Interrupted => {
                tracing::warn!(
                    "`installer status --live` may miss changes made since the snapshot: {error}"
                );
                Ok(())
            }
            result => result,
        }
    }

    fn join(&self, host: &RestoreHost) -> Result<(), Error> {
        tracing::info!("Joining {}", host.name);
        let config = host.config.for_join().map_err(|error| {
            let problem = format!("cannot write kubeadm's config for {}: {error}", host.name);
            Error::new(
                Kind::Failed,
                problem,
                "reinstall the machine from its current user-data",
            )
        })?;
        let script = self.script("etcd/join.sh").file("kubeadm.yaml", config);
        self.run_on(host, "join the control plane", &script, io::empty())
            .map(drop)
    }

    fn require_healthy_etcd(&self) -> Result<(), Error> {
        let members = members(&self.plan.first.ssh)?;
        let faults = Vec::from_iter(members.iter().filter_map(Member::fault));
        if faults.is_empty() {
            return Ok(());
        }
        let problem = format!("the restored etcd is not healthy: {}", faults.join(", "));
        let fix = "see etcd's log on those hosts, in /var/log/pods";
        Err(Error::new(Kind::Failed, problem, fix))
    }

    fn script(&self, path: &'static str) -> Script {
        self.control_plane
            .restore_script(path)
            .set("RUN", &self.name)
    }

    fn first_hosts_script(&self, path: &'static str) -> Script {
        let script = self.script(path).set("REVISION_BUMP", self.revision_bump);
        script.file("kubeadm.yaml", self.plan.init_config.as_str())
    }

    /// Runs a script on a host, shows its progress, and returns its output.
    fn run_on(
        &self,
        host: &RestoreHost,
        doing: &str,
        script: &Script,
        data: impl Read + Send,
    ) -> Result<Vec<u8>, Error> {
        let show = |line: &str| {
            tracing::debug!("{}: {line}", host.name);
            (self.control_plane.show)(&format!("{}: {line}", host.name));
        };
        let timeout = self.control_plane.timeout * WAITS_PER_SCRIPT;
        let mut output = Vec::new();
        let result = host
            .ssh
            .run_script(script, data, &mut output, timeout, &show);
        result.map_err(|error| {
            script_error(&host.ssh, &format!("{doing} on {}", host.name), error)
        })?;
        Ok(output)
    }
}

/// Returns how far to raise the snapshot's `revision`, so that it exceeds every revision that a
/// kubelet or a controller has seen. They would otherwise keep their caches of the newer state.
///
/// A fixed amount would not do: after a second restore of one snapshot, the revision would be lower
/// than before. So it rises to a number that grows with the time, faster than any etcd writes.
fn revision_bump(revision: u64, now: Timestamp) -> u64 {
    const PER_SECOND: u64 = 10_000;
    const AT_LEAST: u64 = 1_000_000_000;
    let target = u64::try_from(now.as_second()).unwrap_or(0) * PER_SECOND;
    target.saturating_sub(revision).max(AT_LEAST)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_restore_starts_at_a_higher_revision() {
        let start = |revision, second| {
            revision + revision_bump(revision, Timestamp::from_second(second).unwrap())
        };
        let first = start(500, 1_800_000_000);
        assert_eq!(
            start(500, 1_800_000_060),
            first + 600_000,
            "the same snapshot again"
        );
        assert_eq!(
            start(first + 7, 1_800_000_060),
            first + 1_000_000_007,
            "a later snapshot"
        );
        assert_eq!(start(500, -1), 1_000_000_500, "a wrong clock");
    }
}
