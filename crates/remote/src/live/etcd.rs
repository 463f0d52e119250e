//! Checks the health of a cluster's etcd, takes snapshots of it, and restores one. All of it goes
//! through SSH, so it works while the API is down.

mod health;

pub(crate) use health::{Member, Spare, can_spare, members, unhealthy};

use super::ssh::{Script, Ssh};
use crate::cluster::Error;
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
    Ok(super::process::printable(&path))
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
        .map_err(|error| ssh.error(doing, error))?;
    Ok(output)
}
