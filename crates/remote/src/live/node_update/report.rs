//! Reads the report of an update's job, and turns a failure into an error for the user.

use super::{LOG, secrets::hide};
use crate::{
    cluster::{Error, Kind},
    process::printable,
};
use cluster_assets::desired::UpdateFile;

/// The state in which a job has left its node.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Outcome {
    /// The node has the new files, and is healthy.
    Updated,
    /// The job failed before it changed anything.
    Unchanged,
    /// The node has its earlier files, and is healthy.
    Restored,
    /// The node is healthy with its earlier kubelet, but keeps static pods that were upgraded.
    PartlyRestored,
    /// Going back has failed.
    NotRestored,
}

/// What `job.sh` has reported. Each error is a sentence, followed by the lines that it quotes.
pub(super) struct Report {
    pub(super) outcome: Outcome,
    update_error: Vec<String>,
    restore_error: Vec<String>,
}

impl Report {
    /// Parses a session's output. Returns `None` if the job has ended without a report.
    pub(super) fn parse(output: &[u8]) -> Option<Self> {
        let lines = Vec::from_iter(output.split(|&byte| byte == b'\n').map(printable));
        let outcome = match lines.first()?.as_str() {
            "updated" => Outcome::Updated,
            "unchanged" => Outcome::Unchanged,
            "restored" => Outcome::Restored,
            "partly-restored" => Outcome::PartlyRestored,
            "not-restored" => Outcome::NotRestored,
            _ => return None,
        };
        let with_prefix = |prefix: &str| {
            let found = lines.iter().filter_map(|line| line.strip_prefix(prefix));
            found.map(String::from).collect()
        };
        Some(Self {
            outcome,
            update_error: with_prefix("update: "),
            restore_error: with_prefix("restore: "),
        })
    }

    /// Returns the error for a job on the host `name` that has failed. It quotes no secret of
    /// `files`.
    pub(super) fn into_error(self, name: &str, files: &[UpdateFile]) -> Error {
        let describe = |lines: &[String]| match lines {
            [] => String::new(),
            [sentence] => hide(sentence, files),
            [sentence, quoted @ ..] => {
                hide(&format!("{sentence}:\n  {}", quoted.join("\n  ")), files)
            }
        };
        let restore_error = describe(&self.restore_error);
        let state = match self.outcome {
            Outcome::Updated | Outcome::Unchanged => format!("{name} was not changed"),
            Outcome::Restored => {
                format!("{name} was rolled back to its previous files, and is healthy")
            }
            Outcome::PartlyRestored => format!(
                "{name} was rolled back to its previous kubelet, and is healthy. Static pods \
                 that kubeadm already upgraded keep the new version, because a downgrade is not \
                 safe"
            ),
            Outcome::NotRestored => format!("Rolling back {name} also failed: {restore_error}"),
        };
        let problem = match describe(&self.update_error).as_str() {
            "" => format!("cannot roll back {name}: {restore_error}"),
            update_error => format!("cannot update {name}: {update_error}\n{state}"),
        };
        let fix = match self.outcome {
            Outcome::NotRestored => format!(
                "see {LOG} on the node; the previous files are in \
                 /var/lib/installer/update/pending/files. To retry the rollback, run `bash \
                 /var/lib/installer/update/scripts/roll-back.sh` on the node"
            ),
            _ => format!(
                "correct the cause, and run `installer apply` again; the node's log is {LOG}"
            ),
        };
        Error::new(Kind::Failed, problem, fix)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_quotes_the_component_and_gives_the_nodes_state() {
        for (report, expected) in [
            (
                "restored\nupdate: etcd does not start\nupdate: bad \x1b[1mflag\n",
                "cannot update a: etcd does not start:\n  bad [1mflag\na was rolled back to its previous files, and is healthy",
            ),
            (
                "not-restored\nupdate: apt failed\nrestore: kubelet does not start\n",
                "cannot update a: apt failed\nRolling back a also failed: kubelet does not start",
            ),
            (
                "unchanged\nrestore: no update is pending\n",
                "cannot roll back a: no update is pending",
            ),
        ] {
            let report = Report::parse(report.as_bytes()).unwrap();
            assert_eq!(report.into_error("a", &[]).problem, expected);
        }
    }

    #[test]
    fn no_output_is_no_success() {
        assert!(Report::parse(b"").is_none());
    }
}
