//! `create`, `reset` and `import`: the commands that write generated files, and their closing
//! report.

use super::{
    install_config::{self as config_file, write_example},
    kubeconfig, pki, unsupported,
};
use crate::{
    cli::{Create, Generate, Global, Rerun, create::Creation},
    failure::Result,
    terminal::{Terminal, abridged, count},
    workspace::{self, choices},
};
use asset_graph::{Access, Action, Edit};
use cluster_assets::{Choices, Created, Expiry, Plan, Target, Targets};
use install_config::Config;
use jiff::Timestamp;
use std::{
    collections::BTreeSet,
    path::{Component, Path, PathBuf},
};

/// Runs `create`.
pub(super) fn run(global: &Global, create: Create) -> Result {
    match create.what {
        Creation::InstallConfig(example) => config_file::run(global, &example),
        Creation::Manifests(options) => generate(global, Target::Manifests, &options),
        Creation::IgnitionConfigs(options) => generate(global, Target::UserData, &options),
        Creation::SingleNodeIgnitionConfig(options) => {
            generate(global, Target::SingleNode, &options)
        }
        Creation::Pki { path } => pki::run(global, path.as_deref()),
        Creation::Kubeconfig(options) => kubeconfig::run(global, &options),
        Creation::Cluster(_) => Err(unsupported()),
    }
}

/// Generates the files of `target`, and reports what was written. If `--example` is given and the
/// directory has no config, that example's config is written first.
fn generate(global: &Global, target: Target, options: &Generate) -> Result {
    write_example(global, &options.example)?;
    let session = workspace::open(global, Access::Write, target.into())?;
    let created = session.create(&choices(&options.rerun))?;
    report(&created);
    Ok(())
}

/// Runs `reset`: discards the user's edits to the generated files at `paths`, and regenerates
/// whatever is out of date.
pub(super) fn reset(global: &Global, paths: &[PathBuf], rerun: &Rerun) -> Result {
    let choices = Choices {
        reset: paths.iter().map(|path| below(&global.dir, path)).collect(),
        ..choices(rerun)
    };
    report(&workspace::open(global, Access::Write, Targets::none())?.create(&choices)?);
    Ok(())
}

/// Runs `import`: converts a directory that openshift-install has written into an install directory
/// of this program, keeping the cluster's keys and the user's edits.
pub(super) fn import(global: &Global) -> Result {
    let created = cluster_assets::import(&workspace::options(global), &Terminal)?;
    tracing::info!(
        "Imported {}. Its config is in install-config.yaml, and `installer diff` shows what now counts as your edits.",
        created.plan.config().cluster_domain()
    );
    report(&created);
    Ok(())
}

/// Returns `path` relative to the install directory `dir`. The user may have typed it that way
/// already, or with `dir` in front, as a shell completes it.
fn below(dir: &Path, path: &Path) -> String {
    let absolute = |path: &Path| std::path::absolute(path).unwrap_or_default();
    let with_dir = absolute(path)
        .strip_prefix(absolute(dir))
        .map(Path::to_owned)
        .ok();
    let path = with_dir
        .filter(|_| path.is_absolute() || !dir.join(path).exists())
        .unwrap_or(path.into());
    path.components()
        .filter(|part| *part != Component::CurDir)
        .collect::<PathBuf>()
        .display()
        .to_string()
}

/// Tells the user what a run has written, what to back up, and what to do next.
pub(super) fn report(created: &Created) {
    summarize(created);
    if let Some(line) = release_line(created.plan.config()) {
        tracing::info!("{line}");
    }
    if let Some(backups) = &created.backups {
        tracing::info!("What was replaced is backed up in {}.", backups.display());
    }
    for path in &created.ignored_manifests {
        tracing::info!(
            "{path} holds a secret, so git ignores it. To commit it, encrypt it with sops."
        );
    }
    for path in &created.ignored_sources {
        tracing::info!(
            "{path} holds a secret, so git ignores it. Back it up: a clone needs a copy."
        );
    }
    if let Some(secrets) = &created.new_identity {
        let advice = match created.plan.pki_folder() {
            Some(_) => "back it up, with pki.folder",
            None => "the one file to back up",
        };
        tracing::info!("The identity is in {}: {advice}.", secrets.display());
    }
    if let Some(expiry) = &created.expiry {
        let validity = valid_until(expiry, created.plan.now);
        let exception = match created.plan.cluster_pin() {
            Some(_) => ", except the CAs that `installer pin --from-cluster` reads",
            None => "",
        };
        tracing::info!(
            "{validity}. A rerun renews what is in these files, on the same keys{exception}."
        );
    }
    for line in running_certificates(&created.plan) {
        tracing::info!("{line}");
    }
    tracing::info!("Next: {}", created.plan.next_step());
}

/// Returns the sentence that names the OpenShift release and the architectures that the files are
/// for, or `None` for another distribution.
pub(super) fn release_line(config: &Config) -> Option<String> {
    let installed = config.release.as_ref()?;
    let release = installed.current();
    let architectures = BTreeSet::from_iter(config.pools().map(|pool| pool.architecture.name()));
    let architectures = Vec::from_iter(architectures).join(" and ");
    let (product, version) = (release.product(), &release.version);
    if release.is_version_unknown() {
        let minor = release.minor();
        return Some(format!(
            "The release image shows no version, so the files are for {product} {minor} on {architectures}. Set `release`, or run `installer pin`."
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
            ". The manifests stay as they were made for {}",
            installed.version
        );
    }
    if release.is_default {
        line += ". That is the default: set `release` in the config to choose another";
    }
    Some(line + ".")
}

/// Logs how many files were written, updated, merged and removed, and how many the user has
/// changed.
fn summarize(created: &Created) {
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
            .filter(|file| file.action() == action)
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
    if lines.is_empty() && created.was_interrupted {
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
            "Yours: {edited} edited, {added} added, {deleted} deleted."
        ));
    }
    for line in lines {
        tracing::info!("{line}");
    }
}

/// Returns a sentence that gives the expiry time of a certificate or token, its name and its file.
pub(super) fn valid_until(expiry: &Expiry, now: Timestamp) -> String {
    let (time, name, path) = (expiry.time, &expiry.common_name, &expiry.path);
    if time < now {
        format!("Expired on {time} ({name} in {path})")
    } else {
        format!(
            "Valid until {time}, {} from now ({name} in {path})",
            time_until(time, now)
        )
    }
}

/// Returns notices about the expiry of certificates on nodes that are already running, which
/// regenerating the files does not renew. The list is empty if no notice applies.
pub(super) fn running_certificates(plan: &Plan) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(time) = plan.running_ca_expiry() {
        lines.push(format!("The CA that the cluster was founded with is valid until {time}. No rerun renews the nodes' copy."));
    }
    if plan.may_have_nodes_without_renewal() {
        lines.push("Control-plane nodes that booted from files of version 0.1 do not renew their certificates. Check them with `kubeadm certs check-expiration`. `installer apply --host NAME` gives a node the timer that does.".into());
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
