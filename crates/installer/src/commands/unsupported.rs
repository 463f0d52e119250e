//! The errors for the commands of openshift-install that this program does not have.

use crate::{
    cli::Global,
    failure::{Failure, Status},
    workspace,
};
use cluster_assets::{Access, Targets, has_config};
use install_config::Distribution;

/// Returns the error for a command that creates or deletes machines, such as `create cluster`. It
/// points to openshift-install only if the cluster may be an OpenShift cluster.
pub(super) fn unsupported(global: &Global) -> Failure {
    let may_be_openshift = match workspace::open_with(global, Access::Read, Targets::none(), &()) {
        Ok(session) => session.plan().config().distribution == Distribution::Openshift,
        Err(_) => matches!(has_config(&global.dir), Ok(false)),
    };
    let mut fix = String::from(
        "create and delete the machines with your own tools, such as Terraform or PXE, and boot \
         them from the files that `installer create user-data` writes",
    );
    if may_be_openshift {
        fix += ". For OpenShift, Red Hat's openshift-install has this command";
    }
    let problem = "this program does not support this command: it generates files, and does not manage machines";
    Failure::new(Status::Usage, problem, fix)
}

/// Returns the error for `agent`, with the way to get the same result.
pub(super) fn agent() -> Failure {
    Failure::new(
        Status::Usage,
        "this program does not build agent images, but it can install hosts from agent-config.yaml",
        "add `outputs: [live]` and a bootstrapHost to install-config.yaml, and run `installer create \
         ignition-configs`. For a single node, omit bootstrapHost, and run `installer create \
         single-node-ignition-config`. Then embed delivery/live.ign in the CoreOS live ISO",
    )
}
