//! `etcd snapshot` and `etcd restore`: back up a kubeadm cluster's etcd, and bring it back.

use crate::{
    cli::{EtcdRestore, EtcdSnapshot, Global},
    failure::{Failure, Result, Status},
    terminal, workspace,
};
use cluster_assets::Cluster;
use programs::{Programs, git::WorkTree};
use remote::live::{ControlPlane, RestorePlan};
use std::path::Path;

/// How many Nodes one line lists. The rest are counted.
const MAX_NAMES: usize = 8;

/// Fetches a fresh snapshot into a new file.
pub(super) fn snapshot(global: &Global, options: &EtcdSnapshot) -> Result {
    let directory = Cluster::find(&workspace::options(global))?;
    let desired = directory.desired()?;
    let kubeconfig = options.access.kubeconfig(&directory);
    let show = &terminal::show_awaited;
    let control_plane = ControlPlane::new(&desired, &kubeconfig, options.timeout, show)?;
    require_ignored_by_git(&options.file)?;
    let host = control_plane.save_snapshot(&options.file)?;
    tracing::info!(
        "Wrote {}, from {host}. The snapshot contains every object in the cluster, so keep it \
         private.",
        options.file.display()
    );
    tracing::info!(
        "A restore also needs this install directory and its cluster secrets, which include the \
         CAs and the key that decrypts Secrets. Back them up too, separately from the snapshot."
    );
    Ok(())
}

/// Fails if `file` would be in a git work tree, and no rule there ignores it.
fn require_ignored_by_git(file: &Path) -> Result {
    // If the folder does not exist, writing the file fails with a better message.
    let resolve = || {
        let folder = std::path::absolute(file)
            .ok()?
            .parent()?
            .canonicalize()
            .ok()?;
        Some(folder.join(file.file_name()?))
    };
    let Some(path) = resolve() else {
        return Ok(());
    };
    let Some(tree) = WorkTree::around(&path, &Programs::default()) else {
        return Ok(());
    };
    let (file, top) = (file.display(), tree.top().display());
    let is_safe = || Ok(!tree.ignored(&[&path])?.is_empty() && tree.tracked(&[&path])?.is_empty());
    let problem = match is_safe() {
        Ok(true) => return Ok(()),
        Ok(false) => {
            format!(
                "git does not ignore {file}, and a snapshot contains every object in the cluster"
            )
        }
        Err::<_, programs::Error>(error) => {
            format!("cannot check whether git ignores {file}: {error}")
        }
    };
    let fix = format!("choose a path outside {top}, or add the file to .gitignore");
    Err(Failure::new(Status::Invalid, problem, fix))
}

/// Shows what a restore would do, asks, and does it.
pub(super) fn restore(global: &Global, options: &EtcdRestore) -> Result {
    terminal::require_terminal(options.yes)?;
    let directory = Cluster::find(&workspace::options(global))?;
    let desired = directory.desired()?;
    let kubeconfig = options.access.kubeconfig(&directory);
    let show = &terminal::show_awaited;
    let control_plane = ControlPlane::new(&desired, &kubeconfig, options.timeout, show)?;
    let plan = control_plane.plan_restore(&options.file, &options.hosts)?;
    terminal::print(plan_as_text(&plan, &options.file))?;
    if !options.yes && !terminal::confirm("Restore this snapshot?")? {
        return Err(Failure::new(
            Status::Failed,
            "nothing was restored",
            "answer y to continue",
        ));
    }
    control_plane.restore(&plan)?;
    tracing::info!(
        "Restored. Next: run `installer status --live` to compare the cluster with the install \
         directory."
    );
    Ok(())
}

fn plan_as_text(plan: &RestorePlan, file: &Path) -> String {
    let (file, nodes) = (file.display(), terminal::count(plan.node_count(), "node"));
    let mut lines = vec![match &plan.version {
        Some(version) => {
            format!("{file} is a snapshot of this cluster, with Kubernetes {version} and {nodes}.")
        }
        None => format!(
            "{file} is a snapshot with {nodes}. Its ConfigMaps are encrypted, so its cluster and \
             Kubernetes version cannot be checked."
        ),
    }];
    lines.push(
        "A restore undoes every change made to the cluster's objects since the snapshot was \
         taken. It will:"
            .into(),
    );
    for host in plan.hosts() {
        let name = &host.name;
        lines.push(match host.has_data {
            true => format!("  stop the control plane on {name}, and keep its data in /var/lib/installer/etcd/replaced/"),
            false => format!("  also restore onto {name}, which has no etcd data"),
        });
    }
    lines.push(format!(
        "  start {} from the snapshot's data",
        plan.first.name
    ));
    lines.extend(
        plan.others
            .iter()
            .map(|host| format!("  join {} to the restored cluster", host.name)),
    );
    if !plan.left_out.is_empty() {
        lines.push(format!(
            "Left out: {}. Never start these machines again with their old disks, because they \
             would serve the old data. Reinstall each machine from its user-data, or delete its \
             Node.",
            plan.left_out.join(", ")
        ));
    }
    if !plan.newer_nodes.is_empty() {
        lines.push(format!(
            "Not in the snapshot: {}. After the restore, restart the kubelet on each of these \
             nodes, so that it registers again.",
            terminal::abridged(&plan.newer_nodes, MAX_NAMES)
        ));
    }
    lines.join("\n") + "\n"
}
