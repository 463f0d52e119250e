//! The checks on the files that machines boot from.

use super::{boot_file::size_limit, pools::NodeField};
use crate::{
    foundation::plan::Plan,
    shared::checks::{RunResult, check, check_each_file},
};
use asset_graph::{Diagnostic, Edit, FileReport};
use install_config::Lint;
use std::{borrow::Cow, collections::BTreeSet};
use user_data::contents::Contents;

check_each_file!(edit_misses_hosts);

/// Warns that an edit to a pool's file does not reach the files of its listed hosts.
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

/// Refuses each file of user-data that is larger than the platform accepts.
fn user_data_too_large(result: &RunResult) -> Vec<Diagnostic> {
    let Some(limit) = size_limit(&result.plan.config) else {
        return Vec::new();
    };
    result.check_each_file(|plan, file| too_large(limit, plan, file))
}

fn too_large((limit, whose): (usize, &str), plan: &Plan, file: &FileReport) -> Option<Diagnostic> {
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
    let problem = format!("is {size} bytes, over the limit of {limit} for user-data on {whose}");
    Some(Lint::UserDataTooLarge.error(problem, fix))
}

check!(replaced_files);

/// Warns of each file in the user's `userData` that a generated file replaces.
fn replaced_files(RunResult { plan, outcome, .. }: &RunResult) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for pool in plan.config.pools_and_variants() {
        let Some(own) = pool
            .node
            .user_data
            .as_deref()
            .and_then(|own| Contents::of(own).ok())
        else {
            continue;
        };
        let host = pool
            .hosts
            .iter()
            .find(|host| host.node.is_none() || pool.hosts.len() == 1);
        let stems = [
            format!("user-data/{}.", pool.name),
            "user-data/init.".into(),
            format!("hosts/{}.", host.map_or("", |host| &host.name)),
        ];
        let is_control_plane = plan
            .config
            .control_plane
            .iter()
            .any(|own| own.name == pool.name);
        let is_shared = matches!(pool, Cow::Borrowed(_));
        let stems = stems
            .iter()
            .zip([is_shared, is_shared && is_control_plane, true])
            .filter(|(_, applies)| *applies);
        let mut replaced = BTreeSet::new();
        for (stem, _) in stems {
            let start = outcome.files.partition_point(|file| file.path < *stem);
            let file = outcome
                .files
                .get(start)
                .filter(|file| file.path.starts_with(stem));
            let all = file
                .and_then(|file| Contents::of(file.generated()?).ok())
                .unwrap_or_default();
            for (path, entry) in own.files.iter().filter(|(path, _)| path.starts_with('/')) {
                replaced.extend(
                    all.files
                        .get(path)
                        .filter(|last| last.content != entry.content)
                        .map(|_| path),
                );
            }
        }
        for path in replaced {
            let warning = Lint::OwnFileReplaced.warning(
                format!("writes {path}, which a generated file replaces"),
                "choose another path, or remove the setting from which that file is made",
            );
            warnings.push(warning.in_field(NodeField::of(&plan.config, &pool).below("userData")));
        }
    }
    warnings.dedup_by(|a, b| a.problem == b.problem);
    warnings
}
