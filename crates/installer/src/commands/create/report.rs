//! The closing report of the commands that write generated files.

use crate::{
    commands::{
        live::row,
        preview::{action_name, is_stale},
    },
    terminal::{abridged, count},
};
use asset_graph::{Action, Edit};
use cluster_assets::{Created, Expiry, Plan};
use install_config::Config;
use jiff::Timestamp;
use std::collections::BTreeSet;

/// Returns the report of a dry run: each file that a real run would change, with the action.
pub(super) fn dry_run(created: &Created) -> String {
    let files = created.outcome.files.iter().filter(|file| is_stale(file));
    let rows = Vec::from_iter(files.map(|file| row(action_name(file), &file.path)));
    let files = count(rows.len(), "file");
    format!(
        "{}Dry run: {files} would change. Nothing was written.\n",
        rows.concat()
    )
}

/// Tells the user what a run has written, what to back up, and what to do next.
pub(in crate::commands) fn report(created: &Created) {
    summarize(created, &[]);
    advise(created);
}

/// Like [`report`], for a command that has already listed the updated and merged files.
pub(in crate::commands) fn report_after_listing(created: &Created) {
    summarize(created, &[Action::Update, Action::Merge]);
    advise(created);
}

/// Logs what to back up, what expires first, and what to do next.
fn advise(created: &Created) {
    if let Some(line) = release_line(created.plan.config()) {
        tracing::info!("{line}");
    }
    if let Some(backups) = &created.backups {
        tracing::info!("The replaced files are backed up in {}.", backups.display());
    }
    for path in &created.ignored_manifests {
        tracing::info!(
            "{path} holds a secret, so git ignores it. To commit the file, encrypt it with sops."
        );
    }
    for path in &created.ignored_sources {
        tracing::info!(
            "{path} holds a secret, so git ignores it. Back the file up, because a git clone will not have it."
        );
    }
    if let Some(secrets) = &created.new_identity {
        let advice = match created.plan.pki_folder() {
            Some(_) => "Back up this file and pki.folder",
            None => "Back up this file",
        };
        tracing::info!(
            "The cluster secrets are in {}. {advice}.",
            secrets.display()
        );
    }
    if let Some(expiry) = &created.expiry {
        let validity = valid_until(expiry, created.plan.now);
        let exception = match created.plan.cluster_pin() {
            Some(_) => ", except the CAs that `installer pin --from-cluster` reads",
            None => "",
        };
        tracing::info!(
            "{validity}. `installer create` renews expiring certificates and tokens in these files{exception}."
        );
    }
    for line in running_certificates(&created.plan) {
        tracing::info!("{line}");
    }
    if let Some(note) = created.missing_cni_note() {
        tracing::info!("{note}");
    }
    tracing::info!("Next: {}", created.next_step());
}

/// Returns the sentence that names the OpenShift release and the architectures that the files are
/// for, or `None` for another distribution.
fn release_line(config: &Config) -> Option<String> {
    let installed = config.release.as_ref()?;
    let release = installed.current();
    let architectures = BTreeSet::from_iter(config.pools().map(|pool| pool.architecture.name()));
    let architectures = Vec::from_iter(architectures).join(" and ");
    let (product, version) = (release.product(), &release.version);
    if release.is_version_unknown() {
        let minor = release.minor();
        return Some(format!(
            "The release image name has no version, so the files are for {product} {minor} on {architectures}. Set `release`, or run `installer pin`."
        ));
    }
    let mut line = format!("The files are for {product} {version} on {architectures}");
    let os_stream = match release.cluster {
        Some(_) => release.wanted_os_stream(),
        None => config.os_stream(),
    };
    if let Some(stream) = os_stream {
        line += &format!(", with {stream}");
    }
    if installed.version != *version {
        line += &format!(
            ". The manifests are still those generated for {}",
            installed.version
        );
    }
    if release.is_default {
        line += ". This is the default release; set `release` in the config to choose another";
    }
    Some(line + ".")
}

/// Logs how many files were written, updated, merged and removed, and how many the user has
/// changed. Files with one of the `listed` actions are left out.
fn summarize(created: &Created, listed: &[Action]) {
    let outcome = &created.outcome;
    let mut lines = Vec::new();
    for (action, verb) in [
        (Action::Create, "Wrote"),
        (Action::Update, "Updated"),
        (Action::Merge, "Merged your edits into"),
        (Action::Remove, "Removed"),
    ] {
        let paths: Vec<&str> = outcome
            .files
            .iter()
            .filter(|file| file.action() == action && !listed.contains(&action))
            .map(|file| file.path.as_str())
            .collect();
        let mut places: Vec<&str> = paths
            .iter()
            .map(|path| path.split_inclusive('/').next().unwrap_or(path))
            .collect();
        places.dedup();
        if !paths.is_empty() {
            lines.push(format!(
                "{verb} {}: {}.",
                count(paths.len(), "file"),
                abridged(if paths.len() > 5 { &places } else { &paths }, 9)
            ));
        }
    }
    if lines.is_empty() && (created.was_interrupted || !outcome.replaced.is_empty()) {
        lines.push("Nothing else changed.".into());
    } else if lines.is_empty() {
        lines.push("Nothing changed.".into());
    }
    let with = |edit| {
        outcome
            .files
            .iter()
            .filter(|file| file.edit == edit)
            .count()
    };
    let (edited, deleted, added) = (with(Edit::Edited), with(Edit::Deleted), outcome.added.len());
    if edited + deleted + added > 0 {
        lines.push(format!(
            "Your changes: {edited} edited, {added} added, {deleted} deleted."
        ));
    }
    for line in lines {
        tracing::info!("{line}");
    }
}

/// Returns a sentence that gives the expiry time of a certificate or token, its name and its file.
pub(in crate::commands) fn valid_until(expiry: &Expiry, now: Timestamp) -> String {
    let (time, name, path) = (expiry.time, &expiry.common_name, &expiry.path);
    if time < now {
        format!("The certificate or token {name} in {path} expired on {time}")
    } else {
        format!(
            "The first certificate or token to expire is {name} in {path}, on {time} ({} from now)",
            time_until(time, now)
        )
    }
}

/// Returns notices about the expiry of certificates on nodes that are already running, which
/// regenerating the files does not renew. The list is empty if no notice applies.
pub(in crate::commands) fn running_certificates(plan: &Plan) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(time) = plan.running_ca_expiry() {
        lines.push(format!("The CA certificate that the cluster was created with is valid until {time}. `installer create` does not renew the copy on running nodes."));
    }
    if plan.may_have_nodes_without_renewal() {
        lines.push("Control-plane nodes that booted from files of installer version 0.1 do not renew their certificates. Check the certificates with `kubeadm certs check-expiration`. To add the renewal timer to a node, run `installer apply --host NAME`.".into());
    }
    lines
}

/// Formats the time from `now` until `time`, such as `5 hours`, or in days if it is over 48 hours.
fn time_until(time: Timestamp, now: Timestamp) -> String {
    match (time.as_second() - now.as_second() + 1800) / 3600 {
        hours @ ..=48 => count(hours as usize, "hour"),
        hours => count(hours as usize / 24, "day"),
    }
}
