//! The checks on the files that machines boot from.

use super::{
    boot_file::{INIT_STEM, host_stem, pool_stem, size_limit},
    pools::{NodeField, is_control_plane},
};
use crate::{
    foundation::plan::Plan,
    shared::checks::{RunResult, check},
};
use asset_graph::{Diagnostic, FileReport};
use install_config::{Config, Distribution, Lint};
use std::collections::{BTreeSet, HashMap};
use user_data::{
    cloud_init,
    contents::{Contents, Entry},
    mime,
};

check!(edit_misses_hosts);

/// Returns an error for each pool whose file in `user-data/` is edited, while the file of one of its
/// hosts is not. The hosts boot from their own files in `hosts/`, which do not get the edit.
fn edit_misses_hosts(result: &RunResult) -> Vec<Diagnostic> {
    let files = result.outcome.files.iter();
    let by_stem: HashMap<&str, &FileReport> = files
        .filter(|file| file.result().is_some())
        .filter_map(|file| Some((file.path.rsplit_once('.')?.0, file)))
        .collect();
    let is_edited = |file: &&FileReport| file.result() != file.generated();
    let mut errors = Vec::new();
    for pool in result.plan.config.pools() {
        let Some(file) = by_stem
            .get(pool_stem(pool).as_str())
            .copied()
            .filter(is_edited)
        else {
            continue;
        };
        let hosts = pool.hosts.iter();
        let mut of_hosts = hosts.filter_map(|host| by_stem.get(host_stem(host).as_str()).copied());
        if let Some(missed) = of_hosts.find(|file| !is_edited(file)) {
            let problem = format!(
                "this edit does not apply to the pool's per-host files in hosts/, such as {}",
                missed.path
            );
            let fix = format!(
                "make the change in the pool's `node` section, which applies to all of its hosts, \
                 then run `{}`",
                asset_graph::reset_command(&file.path)
            );
            errors.push(
                Lint::EditMissesHosts
                    .error(problem, fix)
                    .in_file(&file.path),
            );
        }
    }
    errors
}

check!(user_data_too_large);

/// Returns an error for each user-data file that is larger than the platform accepts.
fn user_data_too_large(result: &RunResult) -> Vec<Diagnostic> {
    let Some(limit) = size_limit(&result.plan.config) else {
        return Vec::new();
    };
    result.check_each_file(|plan, file| too_large(limit, plan, file))
}

/// Returns an error if `file` is user-data of more than `limit` bytes. Shell scripts are exempt,
/// and so are Ignition files that machines fetch from `pointerURL`.
fn too_large(
    (limit, platform): (usize, &str),
    plan: &Plan,
    file: &FileReport,
) -> Option<Diagnostic> {
    let size = file.size()?;
    let (folder, _) = file.path.split_once('/')?;
    // A shell script is run by hand, on a machine that has already booted. EC2's limit holds for
    // the bytes before they are encoded in base64.
    let is_user_data = ["user-data", "hosts", "pointers"].contains(&folder)
        && !file.path.ends_with(".sh")
        && !file.path.ends_with(".b64");
    if size <= limit || !is_user_data || !file.is_settled() {
        return None;
    }
    let can_have_pointer = file.path.ends_with(".ign") && folder != "pointers";
    let fix = if plan.is(Distribution::Eks) {
        "shorten the pool's commands or user-data, or have the machine download them at boot"
    } else if !can_have_pointer {
        "boot without the large manifests, set `installed: true` once the API is up, and then add \
         them and run `installer apply`. Or serve the file, boot from an #include of its URL, and \
         add user-data-too-large to `allow`"
    } else if plan.config.pointer_url.is_none() {
        "set pointerURL, and boot from pointers/"
    } else {
        return None;
    };
    let problem = format!("is {size} bytes, over the limit of {limit} for user-data on {platform}");
    Some(Lint::UserDataTooLarge.error(problem, fix))
}

check!(replaced_files);

/// Returns an error for each file in the user's `userData` that a generated file replaces.
///
/// Ignition and cloud-init have their own rules for two files at one path, so the check compares
/// the user's files with what the generated boot files would write.
fn replaced_files(RunResult { plan, outcome, .. }: &RunResult) -> Vec<Diagnostic> {
    let config = &plan.config;
    let generated_by_stem: HashMap<&str, &[u8]> = outcome
        .files
        .iter()
        .filter_map(|file| Some((file.path.rsplit_once('.')?.0, file.generated()?)))
        .collect();
    let mut errors = Vec::new();
    for usage in user_data_usages(config) {
        let stems = usage.boot_file_stems.iter();
        let boot_files = stems.filter_map(|stem| generated_by_stem.get(stem.as_str()).copied());
        for path in replaced_paths(usage.user_data, boot_files) {
            let error = Lint::OwnFileReplaced.error(
                format!("writes {path}, which would be overwritten by a generated file"),
                "choose another path, or remove the setting that generates that file",
            );
            errors.push(error.in_field(usage.field.below("userData")));
        }
    }
    // A host's `node` section inherits its pool's `userData`, and would repeat the error.
    errors.dedup_by(|a, b| a.problem == b.problem);
    errors
}

check!(typography_in_scripts);

/// Warns of each script in `userData` that has a non-breaking space or curly quotes in a command.
fn typography_in_scripts(RunResult { plan, .. }: &RunResult) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for usage in user_data_usages(&plan.config) {
        let text = yaml::decode(usage.user_data).unwrap_or_default();
        if let Some(line) = cloud_init::line_with_typography(&text) {
            let warning = Lint::InvalidUserData.warning(
                format!(
                    "line {line} of the script has a non-breaking space or curly quotes, which a \
                     shell reads as part of a word"
                ),
                "use regular spaces and straight quotes",
            );
            warnings.push(warning.in_field(usage.field.below("userData")));
        }
    }
    // A host's `node` section inherits its pool's `userData`, and would repeat the warning.
    warnings.dedup_by(|a, b| a.problem == b.problem);
    warnings
}

/// The user's `userData` from one `node` section of the config, and the generated user-data files
/// that include it.
struct UserDataUsage<'a> {
    field: NodeField,
    user_data: &'a [u8],
    /// The paths, without extensions, of the generated files that include this `userData`. Of a
    /// pool's hosts that share it, only the first is listed.
    boot_file_stems: Vec<String>,
}

/// Returns the `userData` of each pool, and then that of each host with a `node` section.
fn user_data_usages(config: &Config) -> Vec<UserDataUsage<'_>> {
    let (mut of_pools, mut of_hosts) = (Vec::new(), Vec::new());
    for pool in config.pools() {
        if let Some(user_data) = &pool.node.user_data {
            let mut boot_file_stems = vec![pool_stem(pool)];
            if is_control_plane(config, pool) {
                boot_file_stems.push(INIT_STEM.into());
            }
            // The hosts that share the pool's settings get the same paths, so one stands for all.
            let host = pool.hosts.iter().find(|host| host.node.is_none());
            boot_file_stems.extend(host.map(host_stem));
            of_pools.push(UserDataUsage {
                field: NodeField::at(config, pool, None),
                user_data,
                boot_file_stems,
            });
        }
        for (index, host) in pool.hosts.iter().enumerate() {
            if let Some(user_data) = host.node.as_ref().and_then(|node| node.user_data.as_ref()) {
                of_hosts.push(UserDataUsage {
                    field: NodeField::at(config, pool, Some(index)),
                    user_data,
                    boot_file_stems: vec![host_stem(host)],
                });
            }
        }
    }
    of_pools.append(&mut of_hosts);
    of_pools
}

/// Returns the paths on the node that the user's `user_data` writes, but that one of the generated
/// `boot_files` gives different content. Only Ignition and cloud-config can be inspected.
fn replaced_paths<'a>(
    user_data: &[u8],
    boot_files: impl Iterator<Item = &'a [u8]>,
) -> BTreeSet<String> {
    // A boot file has the user's text as it is after decoding, unless that is a MIME message.
    let decoded = yaml::decode(user_data).ok();
    let decoded = decoded.filter(|_| !mime::is_message(user_data));
    let user_data = decoded.as_ref().map_or(user_data, String::as_bytes);
    let Contents {
        files: mut user_files,
        others,
    } = Contents::of(user_data).unwrap_or_default();
    // A generated file replaces a link at its path too.
    for (_, path) in others.into_iter().filter(|(kind, _)| *kind == "link") {
        let (mode, content) = (0o777, None);
        user_files.insert(path, Entry { mode, content });
    }
    // The other entries are commands and MIME parts.
    user_files.retain(|path, _| path.starts_with('/'));
    let mut replaced = BTreeSet::new();
    if user_files.is_empty() {
        return replaced;
    }
    for boot_file in boot_files.flat_map(Contents::of) {
        for (path, written) in boot_file.files {
            // What the user appends in Ignition stays, after the generated content.
            let is_lost = |wanted: &Entry| match (&wanted.content, &written.content) {
                (Some(wanted), Some(written)) => !written.ends_with(wanted),
                (wanted, written) => wanted != written,
            };
            if user_files.get(&path).is_some_and(is_lost) {
                replaced.insert(path);
            }
        }
    }
    replaced
}
