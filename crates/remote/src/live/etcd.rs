//! Checks the health of a cluster's etcd, takes snapshots of it, and restores one. All of it goes
//! through SSH, so it works while the API is down.

mod bolt;
mod control_plane;
mod fetch;
mod health;
mod needed_paths;
mod node_config;
mod protobuf;
mod records;
mod restore;
mod restore_plan;
mod snapshot;

pub use control_plane::ControlPlane;
pub(crate) use health::{Spare, can_spare, members, unhealthy};
pub use restore_plan::{RestoreHost, RestorePlan};

use crate::{
    cluster::{Error, Kind},
    ssh::{Script, Ssh, SshError},
};
use std::{io, time::Duration};

/// The script that takes a snapshot. Control-plane nodes run the same one daily.
const SNAPSHOT_SCRIPT: &str = "linux/snapshot-etcd.sh";
/// How long a node may take to save a snapshot on its own disk.
const SAVE_TIMEOUT: Duration = Duration::from_secs(15 * 60);

/// Takes a snapshot of a node's etcd, keeps it on that node, and returns its path there. The node
/// keeps the last three of these, apart from its daily ones.
pub(crate) fn snapshot_on_node(ssh: &Ssh, show: &dyn Fn(&str)) -> Result<String, Error> {
    let doing = format!("save a snapshot of etcd on {}", ssh.name());
    show(&format!("Saving a snapshot of etcd on {}", ssh.name()));
    let script = with_node_script(Script::new("etcd/keep-snapshot.sh"), SNAPSHOT_SCRIPT);
    let path = output_of(ssh, &script, SAVE_TIMEOUT, &doing)?;
    Ok(crate::process::printable(&path))
}

/// Adds a script of the user-data to the files of `script`, since a node that an earlier release
/// made lacks it or has an older one.
fn with_node_script(script: Script, path: &str) -> Script {
    let name = path.rsplit('/').next().unwrap_or(path);
    script.file(name, embedded::node_file(path).unwrap_or_default())
}

/// Runs a script that takes no input, and returns its output. `doing` completes "cannot ...".
fn output_of(ssh: &Ssh, script: &Script, timeout: Duration, doing: &str) -> Result<Vec<u8>, Error> {
    let mut output = Vec::new();
    let log = |line: &str| tracing::debug!("{}: {line}", ssh.name());
    ssh.run_script(script, io::empty(), &mut output, timeout, &log)
        .map_err(|error| script_error(ssh, doing, error))?;
    Ok(output)
}

/// Converts a script's failure into the error "cannot `doing`: ...". A script that refuses exits
/// with status 3, after a line with the problem and a line with the fix.
fn script_error(ssh: &Ssh, doing: &str, error: SshError) -> Error {
    if let SshError::Failed { status: 3, lines } = &error
        && let [.., problem, fix] = lines.as_slice()
    {
        return Error::new(Kind::Refused, format!("cannot {doing}: {problem}"), fix);
    }
    ssh.error(doing, error)
}
