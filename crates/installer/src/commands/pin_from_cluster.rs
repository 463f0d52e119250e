//! `pin --from-cluster`: records in `release.json` the running OpenShift cluster's release, and the
//! CAs and the Ignition version that a new machine needs.

use super::release;
use crate::{
    cli::{Global, Pinning},
    failure::{Failure, Result, Status},
    terminal::Terminal,
    workspace,
};
use cluster_assets::{Cluster, Options, WantedRelease, ignition_version, openshift_cluster_id};
use install_config::{PIN_FILE, Pin};
use remote::cluster::RunningOpenShift;
use std::time::Instant;

/// Reads the directory's own cluster, writes `release.json`, and records that the cluster exists.
pub(super) fn run(global: &Global, pinning: &Pinning) -> Result {
    let limit = pinning.timeout.timeout;
    let options = Options {
        deadline: limit.and_then(|limit| Instant::now().checked_add(limit)),
        ..workspace::options(global)
    };
    let id = openshift_cluster_id(&options)?;
    let kubeconfig = pinning
        .access
        .kubeconfig(&Cluster::with_config(&options, None));
    let cluster = RunningOpenShift::connect(&kubeconfig, &id, options.deadline)?;
    let mut pin = cluster.pin()?;
    // A damaged file is about to be replaced.
    let old = Pin::read(&global.dir).unwrap_or_default();
    if let Some(section) = &mut pin.cluster {
        let recorded = old.as_ref().and_then(|old| old.cluster.as_ref());
        let recorded = recorded
            .filter(|old| old.id == section.id)
            .and_then(|old| old.installed.clone());
        let installed = WantedRelease::of_manifests(&options)?;
        let mut earlier = installed.into_iter().chain(recorded);
        section.installed = earlier.find(|installed| installed.version != pin.version);
    }
    complete(&mut pin, old, &options)?;
    if let Some(flaw) = pin.flaw() {
        return Err(Failure::new(
            Status::Failed,
            format!("the cluster's release cannot be recorded: {flaw}"),
            "check the history in `oc get clusterversion version -o yaml`",
        ));
    }
    let config = WantedRelease::config_for_cluster(&options, &Terminal, &pin)?;
    // The files can be made without boot images, so the CA is recorded even if there are none.
    let release = config.release.as_ref();
    let os_stream = release.and_then(|release| release.current().wanted_os_stream());
    let images = pin.boot_images(os_stream).cloned();
    pin.stream = images.unwrap_or_default();

    if let Some(update) = &cluster.release.updating_to {
        tracing::info!(
            "The cluster is being updated to {update}. Run `installer pin --from-cluster` again \
             when the update has completed."
        );
    }
    if pin.stream.is_null() {
        tracing::warn!(
            "the cluster's ConfigMap coreos-bootimages lists no boot images for its workers; `installer pin` looks for them in the release image"
        );
    }
    // This may time out on the directory's lock, so it comes before the file is written.
    let removes_bootstrap = Cluster::with_config(&options, Some(config)).note_pinned()?;
    let has_changed = release::write(global, &pin)?;
    if has_changed {
        report(&pin);
    }
    if removes_bootstrap {
        tracing::info!("state/lock.json now records the cluster as installed.");
    }
    if has_changed || removes_bootstrap {
        tracing::info!(
            "Next: run `installer create ignition-configs`, and commit {PIN_FILE} together with state/lock.json."
        );
    }
    Ok(())
}

/// Fills in what the cluster does not state, from `old`, the earlier `release.json`, and from the
/// config.
fn complete(pin: &mut Pin, old: Option<Pin>, options: &Options) -> Result {
    if let Some(old) = old {
        if pin.architecture.is_empty() {
            pin.architecture = old.architecture;
        }
        if old.image == pin.image {
            pin.from = old.from;
            if pin.stream.is_null() {
                (pin.stream, pin.streams) = (old.stream, old.streams);
            }
        }
    }
    if pin.architecture.is_empty() {
        // Every config suits this architecture, so it can be read before the real one is known.
        pin.architecture = "multi".into();
        let config = WantedRelease::config_for_cluster(options, &(), pin)?;
        let mut architectures = config.pools().map(|pool| pool.architecture);
        if let Some(first) = architectures.next()
            && architectures.all(|other| other == first)
        {
            pin.architecture = first.to_string();
        }
    }
    Ok(())
}

/// Says what was recorded of the cluster, and what that demands of a boot image.
fn report(pin: &Pin) {
    let Some(cluster) = &pin.cluster else {
        return;
    };
    let (count, version) = (
        cluster.certificate_authorities.len(),
        ignition_version(cluster),
    );
    tracing::info!(
        "The generated files will trust the cluster's {}, and use Ignition version {version}.",
        match count {
            1 => "CA".into(),
            _ => format!("{count} CAs"),
        }
    );
    tracing::info!(
        "An older boot image may not support that Ignition version. Use a boot image listed by \
         `installer coreos print-stream-json`."
    );
}
