//! The checks on the files that machines boot from.

use super::{
    boot_file::{INIT_STEM, host_stem, pool_stem, size_limit},
    pools::{NodeField, is_control_plane},
};
use crate::{
    foundation::plan::Plan,
    shared::checks::{RunResult, check, check_each_file},
};
use asset_graph::{Diagnostic, Edit, FileReport};
use install_config::{Config, Lint};
use std::collections::{BTreeSet, HashMap};
use user_data::contents::Contents;

check_each_file!(edit_misses_hosts);

/// Warns if the user has edited a pool's file in `user-data/` and the pool has `hosts`. Those boot
/// from their own files in `hosts/`, which do not get the edit.
fn edit_misses_hosts(plan: &Plan, file: &FileReport) -> Option<Diagnostic> {
    let (name, _) = file.path.strip_prefix("user-data/")?.split_once('.')?;
    let pool = plan.config.pools().find(|pool| pool.name == name)?;
    if file.edit != Edit::Edited || pool.hosts.is_empty() {
        return None;
    }
    Some(Lint::EditMissesHosts.warning(
        "the edit does not reach its pool's files in hosts/",
        "use node.userData, which reaches them all",
    ))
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
    // A shell script is run by hand, on a machine that has already booted.
    let is_user_data =
        ["user-data", "hosts", "pointers"].contains(&folder) && !file.path.ends_with(".sh");
    if size <= limit || !is_user_data || !file.is_settled() {
        return None;
    }
    let can_have_pointer = file.path.ends_with(".ign") && folder != "pointers";
    let fix = if !can_have_pointer {
        "apply large manifests with kubectl instead; or serve the file, boot from an #include of its URL, and add user-data-too-large to `allow`"
    } else if plan.config.pointer_url.is_none() {
        "set pointerURL, and boot from pointers/"
    } else {
        return None;
    };
    let problem = format!("is {size} bytes, over the limit of {limit} for user-data on {platform}");
    Some(Lint::UserDataTooLarge.error(problem, fix))
}

check!(replaced_files);

/// Warns of each file in the user's `userData` that a generated file replaces.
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
    let mut warnings = Vec::new();
    for usage in user_data_usages(config) {
        let stems = usage.boot_file_stems.iter();
        let boot_files = stems.filter_map(|stem| generated_by_stem.get(stem.as_str()).copied());
        for path in replaced_paths(usage.user_data, boot_files) {
            let warning = Lint::OwnFileReplaced.warning(
                format!("writes {path}, which a generated file replaces"),
                "choose another path, or remove the setting from which that file is made",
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
    let mut user_files = Contents::of(user_data).unwrap_or_default().files;
    // The other entries are commands and MIME parts.
    user_files.retain(|path, _| path.starts_with('/'));
    let mut replaced = BTreeSet::new();
    if user_files.is_empty() {
        return replaced;
    }
    for boot_file in boot_files.flat_map(Contents::of) {
        for (path, written) in boot_file.files {
            if user_files
                .get(&path)
                .is_some_and(|wanted| wanted.content != written.content)
            {
                replaced.insert(path);
            }
        }
    }
    replaced
}
