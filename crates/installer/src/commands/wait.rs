//! The commands that talk to the cluster: `wait-for` and `admit`.

use crate::{
    cli::{Completion, Global, Timeouts},
    drop_in,
    failure::{Failure, Result, Status},
    terminal, workspace,
};
use cluster_assets::Cluster;
use install_config::{Config, Distribution};
use remote::cluster::{self, Admit, Watch};
use std::io::IsTerminal;
use user_data::quote;

/// Waits until the bootstrap host can be removed, or on Kubernetes until the API responds.
pub(super) fn for_bootstrap(global: &Global, timeouts: &Timeouts) -> Result {
    let cluster = find(global)?;
    let watch = watch(&cluster, timeouts)?;
    if is_openshift(&cluster) {
        watch.wait_for_bootstrap()?;
        tracing::info!("It is now safe to remove the bootstrap resources");
    } else {
        watch.wait_for_api()?;
    }
    tracing::info!("Time elapsed: {}", watch.elapsed());
    Ok(())
}

/// Waits until the cluster is installed, says how to log in, and records that the cluster exists.
pub(super) fn for_install(global: &Global, options: &Completion) -> Result {
    let cluster = find(global)?;
    let watch = watch(&cluster, &options.timeouts)?;
    let mut console = None;
    if is_openshift(&cluster) {
        let admit = if options.admit {
            admitted(options.any_host)
        } else {
            Admit::Nobody
        };
        cluster.trust_router(&watch.wait_for_version(admit)?)?;
        watch.wait_for_operators(admit)?;
        console = watch.wait_for_console()?;
    } else {
        if options.admit {
            renew_token(&cluster, &watch, options.any_host)?;
        }
        watch.wait_for_nodes_and_objects(cluster.objects()?)?;
    }
    tracing::info!("Install complete!");
    if is_openshift(&cluster) {
        tracing::info!("To access the cluster as the system:admin user when using 'oc', run");
    } else {
        tracing::info!("To use kubectl, run");
    }
    tracing::info!(
        "    export KUBECONFIG={}",
        quote::shell(&cluster.kubeconfig().to_string_lossy())
    );
    if let Some(url) = console {
        tracing::info!("Access the OpenShift web-console here: {url}");
        tell_password(&cluster, options.show_password);
    }
    tracing::info!("Time elapsed: {}", watch.elapsed());
    note_running(&cluster);
    Ok(())
}

/// Records in `state/lock.json` that the cluster is installed. If the config says `installed:
/// false`, it asks the user to change that instead. A failure is only a warning, since the cluster
/// is up even if its directory is read-only.
fn note_running(cluster: &Cluster) {
    if cluster.config().is_some_and(Config::denies_being_installed) {
        return tracing::info!(
            "Next: change `installed` to true in install-config.yaml and run `installer create ignition-configs`, so that no file can found a second cluster."
        );
    }
    match cluster.note_running() {
        Ok(true) => tracing::info!(
            "state/lock.json now records the cluster as installed. Next: run `installer create ignition-configs`, so that no file can found a second cluster."
        ),
        Ok(false) => {}
        Err(error) => tracing::warn!(
            "cannot record that the cluster is installed: {error}; add `installed: true` to install-config.yaml"
        ),
    }
}

/// Lets nodes join: approves their CSRs on OpenShift, and renews the bootstrap token on Kubernetes.
pub(super) fn admit(global: &Global, any_host: bool, timeouts: &Timeouts) -> Result {
    let cluster = find(global)?;
    let watch = watch(&cluster, timeouts)?;
    if !is_openshift(&cluster) {
        return renew_token(&cluster, &watch, any_host);
    }
    watch.admit_nodes(admitted(any_host))?;
    if any_host {
        tracing::info!(
            "Every machine that has asked so far has joined. For later ones, run this again."
        );
    } else {
        tracing::info!("Every listed host has joined. Other machines need --any-host.");
    }
    Ok(())
}

/// Loads from the install directory what is needed to contact the cluster. Fails if the config only
/// adds nodes to an existing cluster, since the directory then has no kubeconfig.
fn find(global: &Global) -> Result<Cluster> {
    let cluster = Cluster::find(&workspace::options(global))?;
    if cluster
        .config()
        .is_some_and(|config| config.control_plane.is_none())
    {
        return Err(Failure::new(
            Status::Failed,
            "these nodes join a cluster that was made elsewhere, so this directory has no login to it",
            "use the cluster's own kubeconfig, with `kubectl get nodes --watch`",
        ));
    }
    Ok(cluster)
}

/// Returns whether the cluster is OpenShift. A directory without a config counts as OpenShift,
/// since openshift-install must have written it.
fn is_openshift(cluster: &Cluster) -> bool {
    cluster
        .config()
        .is_none_or(|config| config.distribution == Distribution::Openshift)
}

/// Prepares a client for the cluster's API, with the timeouts from the command line.
fn watch<'a>(cluster: &'a Cluster, given: &Timeouts) -> Result<Watch<'a>> {
    let timeouts = cluster::Timeouts {
        overall: given.overall.timeout,
        steps: given.steps.iter().copied().collect(),
    };
    Ok(Watch::new(
        &cluster::Kubeconfig {
            path: cluster.kubeconfig(),
            is_given: false,
        },
        cluster.config(),
        timeouts,
        &terminal::show_awaited,
    )?)
}

/// Returns whose certificate signing requests to approve: any machine's if `any_host`, and
/// otherwise only those of the hosts in the config.
fn admitted(any_host: bool) -> Admit {
    if any_host {
        Admit::AnyHost
    } else {
        Admit::ListedHosts
    }
}

/// Makes the bootstrap token valid in the cluster again, so that workers can join.
fn renew_token(cluster: &Cluster, watch: &Watch, any_host: bool) -> Result {
    if any_host {
        tracing::info!(
            "--any-host changes nothing here: the token admits any machine that has it."
        );
    }
    Ok(watch.renew_token(&cluster.bootstrap_token()?)?)
}

/// Prints kubeadmin's password if `is_asked_for`, if standard error is a terminal, or if the
/// program runs as `openshift-install`. Otherwise it prints only the path of the password's file,
/// since the output may be a CI log that many people can read.
fn tell_password(cluster: &Cluster, is_asked_for: bool) {
    let path = cluster.kubeconfig().with_file_name("kubeadmin-password");
    if !(is_asked_for || drop_in::is_active() || std::io::stderr().is_terminal()) {
        return tracing::info!(
            "Log in to the console as kubeadmin, with the password in {}",
            path.display()
        );
    }
    match yaml::read_file(&path) {
        Ok(bytes) => {
            let password = String::from_utf8_lossy(&bytes);
            terminal::tell_secret(&format!(
                "Login to the console with user: \"kubeadmin\", and password: \"{}\"\n",
                password.trim_end()
            ));
        }
        Err(error) => tracing::warn!(
            "cannot read kubeadmin's password from {}: {error}",
            path.display()
        ),
    }
}
