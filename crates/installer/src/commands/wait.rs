//! The commands that talk to the cluster: `wait-for` and `admit`.

use crate::{
    cli::{Completion, Global, Waiting},
    drop_in,
    failure::{Failure, Result, Status},
    terminal, workspace,
};
use cluster_assets::Cluster;
use install_config::{Config, Distribution};
use remote::cluster::{self, Admit, Identity, Watch};
use serde_json::Value;
use std::{fmt::Display, io::IsTerminal};
use user_data::quote;

/// Waits until the bootstrap host can be removed, or on Kubernetes until the API responds.
pub(super) fn for_bootstrap(global: &Global, waiting: &Waiting) -> Result {
    let cluster = find(global, waiting)?;
    let watch = watch(&cluster, waiting)?;
    if watch.is_openshift() {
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
    let cluster = find(global, &options.waiting)?;
    let watch = watch(&cluster, &options.waiting)?;
    if options.admit {
        require_own_cluster(&cluster)?;
    }
    let kubeconfig = options.waiting.access.kubeconfig(&cluster);
    if kubeconfig.is_given {
        watch.verify_cluster(&identity(global, &cluster, &watch)?)?;
    }
    if joins_existing_cluster(&cluster) {
        return for_added_hosts(&cluster, &watch);
    }
    let mut admit = Admit::Nobody;
    let mut console = None;
    if watch.is_openshift() {
        if options.admit {
            admit = admitted(options.any_host);
        }
        let router_ca = watch.wait_for_version(admit)?;
        // Someone who logs in with a kubeconfig of their own may not have the administrator's.
        if !kubeconfig.is_given || cluster.kubeconfig().exists() {
            cluster.trust_router(&router_ca)?;
        }
        watch.wait_for_operators(admit)?;
        console = watch.wait_for_console()?;
    } else {
        if options.admit {
            watch.renew_token(&cluster.bootstrap_token()?)?;
            admit = admitted_to_serve(&cluster, options.any_host);
        }
        watch.wait_for_nodes_and_objects(cluster.objects()?, admit)?;
    }
    tracing::info!("Install complete!");
    if watch.is_openshift() {
        tracing::info!("To access the cluster as the system:admin user when using 'oc', run");
    } else {
        tracing::info!("To use kubectl, run");
    }
    tracing::info!(
        "    export KUBECONFIG={}",
        quote::shell(&kubeconfig.path.to_string_lossy())
    );
    if let Some(url) = console {
        tracing::info!("Access the OpenShift web-console here: {url}");
        tell_password(&cluster, options.show_password);
    }
    tracing::info!("Time elapsed: {}", watch.elapsed());
    note_running(&cluster);
    Ok(())
}

/// Waits until the listed hosts are Ready in a cluster that was made elsewhere.
fn for_added_hosts(cluster: &Cluster, watch: &Watch) -> Result {
    if !lists_hosts(cluster) {
        return Err(Failure::new(
            Status::Failed,
            "the config lists no hosts, so there is no way to tell which of the cluster's nodes \
             to wait for",
            "list the machines under `hosts` in their pools, or use `kubectl get nodes --watch`",
        ));
    }
    watch.wait_for_listed_hosts()?;
    tracing::info!("Every listed host is Ready.");
    tracing::info!("Time elapsed: {}", watch.elapsed());
    Ok(())
}

/// Records in `state/lock.json` that the cluster is installed. If the config says `installed:
/// false`, it asks the user to change that instead. A failure is only a warning, since the cluster
/// is up even if its directory is read-only.
fn note_running(cluster: &Cluster) {
    if cluster.config().is_some_and(Config::denies_being_installed) {
        return tracing::info!(
            "Next: change `installed` to true in install-config.yaml and run `installer create \
             ignition-configs`, so that no user-data can create a second cluster."
        );
    }
    match cluster.note_running() {
        Ok(true) => tracing::info!(
            "state/lock.json now records the cluster as installed. Next: run `installer create \
             ignition-configs`, so that no user-data can create a second cluster."
        ),
        Ok(false) => {}
        Err(error) => tracing::warn!(
            "cannot record that the cluster is installed: {error}; add `installed: true` to install-config.yaml"
        ),
    }
}

/// Lets nodes join. It approves their CSRs, and on Kubernetes first renews the bootstrap token.
pub(super) fn admit(global: &Global, any_host: bool, waiting: &Waiting) -> Result {
    let cluster = Cluster::find(&workspace::options(global))?;
    require_own_cluster(&cluster)?;
    let watch = watch(&cluster, waiting)?;
    if waiting.access.kubeconfig.is_some() {
        watch.verify_cluster(&identity(global, &cluster, &watch)?)?;
    }
    let admit = if watch.is_openshift() {
        admitted(any_host)
    } else {
        watch.renew_token(&cluster.bootstrap_token()?)?;
        admitted_to_serve(&cluster, any_host)
    };
    let conclusion = match admit {
        Admit::Nobody => return Ok(()),
        Admit::ListedHosts => {
            "Every listed host has joined. To admit other machines, add --any-host."
        }
        Admit::AnyHost => {
            "Every machine that has sent a CSR so far has joined. Run this command again for \
             machines that boot later."
        }
    };
    watch.admit_nodes(admit)?;
    tracing::info!("{conclusion}");
    Ok(())
}

/// Loads from the install directory what is needed to wait for the cluster. A directory that only
/// adds nodes to an existing cluster has no kubeconfig, so the user must name one.
fn find(global: &Global, waiting: &Waiting) -> Result<Cluster> {
    let cluster = Cluster::find(&workspace::options(global))?;
    let distribution = cluster.config().map(|config| config.distribution);
    if distribution != Some(Distribution::Kubernetes) {
        require_own_cluster(&cluster)?;
    } else if joins_existing_cluster(&cluster) && waiting.access.kubeconfig.is_none() {
        return Err(Failure::new(
            Status::Failed,
            "these nodes join a cluster that was created elsewhere, so the install directory has \
             no credentials for it",
            "pass the cluster's kubeconfig with --kubeconfig",
        ));
    }
    Ok(cluster)
}

/// Fails if the config only adds nodes to a cluster that was made elsewhere.
fn require_own_cluster(cluster: &Cluster) -> Result {
    if joins_existing_cluster(cluster) {
        return Err(Failure::new(
            Status::Failed,
            "these nodes join a cluster that was created elsewhere, and only that cluster's \
             owner can admit nodes",
            "run `kubectl get nodes --watch` with that cluster's kubeconfig",
        ));
    }
    Ok(())
}

fn joins_existing_cluster(cluster: &Cluster) -> bool {
    cluster
        .config()
        .is_some_and(|config| config.control_plane.is_none())
}

fn lists_hosts(cluster: &Cluster) -> bool {
    let mut pools = cluster.config().into_iter().flat_map(Config::pools);
    pools.any(|pool| !pool.hosts.is_empty())
}

/// Returns what tells the directory's cluster from any other: its CA, or on OpenShift its ID.
fn identity(global: &Global, cluster: &Cluster, watch: &Watch) -> Result<Identity> {
    let config = cluster.config();
    if let Some(existing) = config.and_then(|config| config.existing_cluster.as_ref()) {
        return Ok(Identity::Ca(existing.certificate_authority.clone()));
    } else if !watch.is_openshift() {
        return Ok(Identity::Ca(cluster.ca()?));
    }
    // A directory that openshift-install has written has the ID only in this file.
    let path = global.dir.join("metadata.json");
    let unknown = |why: &dyn Display| {
        Failure::new(
            Status::Failed,
            format!(
                "cannot read the cluster's ID from {}: {why}",
                path.display()
            ),
            "check --dir; `installer create ignition-configs` writes that file",
        )
    };
    let bytes = yaml::read_file(&path).map_err(|error| unknown(&error))?;
    let metadata: Value = serde_json::from_slice(&bytes).unwrap_or_default();
    let id = metadata["clusterID"].as_str().filter(|id| !id.is_empty());
    let id = id.ok_or_else(|| unknown(&"clusterID is missing"))?;
    Ok(Identity::ClusterId(id.into()))
}

/// Prepares a client for the cluster's API, with the timeouts from the command line.
fn watch<'a>(cluster: &'a Cluster, given: &Waiting) -> Result<Watch<'a>> {
    let timeouts = cluster::Timeouts {
        overall: given.overall.timeout,
        steps: given.steps.iter().copied().collect(),
    };
    Ok(Watch::new(
        &given.access.kubeconfig(cluster),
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

/// Returns whose serving certificates to approve in a kubeadm cluster. Kubelets ask for one only
/// with `serverTLSBootstrap`.
fn admitted_to_serve(cluster: &Cluster, any_host: bool) -> Admit {
    // The token has been renewed by now, so a fault in the directory does not keep nodes out.
    let is_needed = match cluster.has_server_tls_bootstrap() {
        Ok(is_needed) => is_needed,
        Err(error) => {
            tracing::warn!(
                "serving certificates will not be approved, because the KubeletConfiguration \
                 cannot be generated: {error}"
            );
            return Admit::Nobody;
        }
    };
    if !is_needed {
        if any_host {
            tracing::info!(
                "--any-host has no effect here: any machine that has the bootstrap token can \
                 join."
            );
        }
        return Admit::Nobody;
    }
    if !any_host && !lists_hosts(cluster) {
        tracing::warn!(
            "the config lists no hosts, so kubelet serving certificates will not be approved; to \
             approve them, add --any-host"
        );
        return Admit::Nobody;
    }
    admitted(any_host)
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
