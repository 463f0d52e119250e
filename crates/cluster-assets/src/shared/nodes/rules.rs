//! Checks the final user-data against the rules of the programs that read it on a machine, and
//! reports each fault at the edited file or at the field of the config that it came from.

mod bottlerocket;
mod containerd;
mod files;
mod ignition;
mod kubelet;
mod machine;
mod nodeadm;
mod powershell;
#[cfg(test)]
mod tests;
mod units;

use super::{
    boot_file::{INIT_STEM, host_stem, pool_stem},
    pools::NodeField,
};
use crate::{
    foundation::plan::Plan,
    shared::checks::{RunResult, check_content},
};
use asset_graph::{Diagnostic, FileReport};
use install_config::{Config, Lint, NodeSettings, Os, Release};
use machine::Machine;
use rayon::prelude::*;
use serde_json::Value;
use std::collections::{HashMap, HashSet};
use user_data::{
    cloud_init,
    contents::{Contents, Entry},
    problem::Problem,
};

/// The pool or the host of the config from which a user-data file is generated.
struct Source<'a> {
    /// The path of `node` in the config: the host's own section if it has one, or else the pool's.
    field: NodeField,
    node: &'a NodeSettings,
    /// Whether the file is checked even if it is not edited. Of the files that are generated from
    /// the same settings, only one is.
    is_representative: bool,
}

/// The settings that can bring a fault into a generated file. The config's rules cover the others.
#[derive(PartialEq, Eq, Hash)]
struct FreeFormSettings<'a> {
    os: Option<Os>,
    user_data: Option<&'a [u8]>,
    /// The path, the mode and the checked part of the content of each of `node.files`.
    files: Vec<(&'a str, u32, &'a [u8])>,
    /// The commands before and after the bootstrap, if a rule reads them on this OS.
    commands: Option<[&'a Vec<String>; 2]>,
    kernel_arguments: &'a [String],
    ntp: &'a [String],
}

check_content!(invalid_user_data);

/// Returns an error for each fault in a user-data file. A fault that many files get from one
/// setting or one edit is reported once.
fn invalid_user_data(result: &RunResult) -> Vec<Diagnostic> {
    let config = &result.plan.config;
    let sources = sources(config);
    let no_settings = NodeSettings::default();
    let mut files = Vec::new();
    for file in result.outcome.files.iter().filter(|file| file.is_settled()) {
        let Some(stem) = user_data_stem(&file.path) else {
            continue;
        };
        let source = sources.get(stem);
        if is_edited(file) || source.is_some_and(|source| source.is_representative) {
            files.push((file, source));
        }
    }
    let errors = files.par_iter().flat_map_iter(|(file, source)| {
        let machine = Machine {
            node: source.map_or(&no_settings, |source| source.node),
            release: config.release.as_ref().map(Release::current),
        };
        errors_in(config, file, machine, *source)
    });
    let mut errors: Vec<Diagnostic> = errors.collect();
    let mut reported = HashSet::new();
    errors.retain(|error| error.field.is_empty() || reported.insert(error.problem.clone()));
    errors
}

check_content!(invalid_pool_files, if Plan::is_openshift);

/// Returns an error for each fault in the `node.files` of OpenShift's pools. They reach the machines
/// in a MachineConfig, and so are in no user-data file.
fn invalid_pool_files(result: &RunResult) -> Vec<Diagnostic> {
    let config = &result.plan.config;
    let mut errors = Vec::new();
    for pool in config.pools() {
        let (node, mut contents) = (&pool.node, Contents::default());
        for file in &node.files {
            let (mode, content) = (file.mode, Some(file.content.clone()));
            contents
                .files
                .insert(file.path.clone(), Entry { mode, content });
        }
        let release = config.release.as_ref();
        for problem in files::problems(&contents, Machine { node, release }) {
            let name = setting_of(node, &problem).unwrap_or("files".into());
            let error = Lint::InvalidUserData.error(&problem, &problem.fix);
            errors.push(error.in_field(NodeField::of(config, pool).below(&name)));
        }
    }
    errors
}

/// Returns the problems in the files and units that the Ignition config of a MachineConfig writes.
/// The paths of the pools' `node.files` are left out, since they are reported at their fields.
pub(crate) fn machine_config_problems(config: &Config, ignition: &Value) -> Vec<Problem> {
    let contents = Contents::of(ignition.to_string().as_bytes()).unwrap_or_default();
    let (node, release) = (&NodeSettings::default(), config.release.as_ref());
    let mut problems = files::problems(&contents, Machine { node, release });
    problems.retain(|problem| {
        let mut of_pools = config.pools().flat_map(|pool| &pool.node.files);
        !of_pools.any(|file| Some(&file.path) == problem.path.as_ref())
    });
    problems
}

/// Returns the path of a user-data file without its extension, or `None` for any other file.
fn user_data_stem(path: &str) -> Option<&str> {
    let (stem, extension) = path.rsplit_once('.')?;
    let is_user_data = match path.split_once('/') {
        None => extension == "ign",
        Some((folder, _)) => ["user-data", "hosts", "pointers"].contains(&folder),
    };
    (is_user_data && extension != "b64").then_some(stem)
}

fn is_edited(file: &FileReport) -> bool {
    file.result() != file.generated()
}

/// Returns the pool or the host of each user-data file, by the file's path without its extension.
fn sources(config: &Config) -> HashMap<String, Source<'_>> {
    let mut sources = HashMap::new();
    let mut seen_in_hosts = HashSet::new();
    for pool in config.pools() {
        let of_pool = |is_representative| Source {
            field: NodeField::of(config, pool),
            node: &pool.node,
            is_representative,
        };
        sources.insert(pool_stem(pool), of_pool(true));
        for (index, host) in pool.hosts.iter().enumerate() {
            let node = pool.node_of(host);
            let source = Source {
                field: NodeField::at(config, pool, host.node.as_ref().map(|_| index)),
                node,
                is_representative: (host.node.is_some() || index == 0)
                    && seen_in_hosts.insert(FreeFormSettings::of(node)),
            };
            sources.insert(host_stem(host), source);
        }
    }
    if let Some(pool) = &config.control_plane {
        sources.entry(INIT_STEM.into()).or_insert(Source {
            field: NodeField::of(config, pool),
            node: &pool.node,
            is_representative: false,
        });
    }
    if let Some(host) = &config.bootstrap_host
        && let Some(node) = &host.node
    {
        let source = Source {
            field: NodeField("bootstrapHost.node".into()),
            node,
            is_representative: true,
        };
        sources.insert(host_stem(host), source);
    }
    sources
}

impl<'a> FreeFormSettings<'a> {
    fn of(node: &'a NodeSettings) -> Self {
        let files = node.files.iter().map(|file| {
            let content = files::part_that_is_checked(&file.path, &file.content);
            (file.path.as_str(), file.mode, content)
        });
        let commands = [&node.pre_bootstrap_commands, &node.post_bootstrap_commands];
        let are_commands_checked = matches!(node.os, Some(Os::Windows | Os::Al2023));
        Self {
            os: node.os,
            user_data: node.user_data.as_deref(),
            files: files.collect(),
            commands: are_commands_checked.then_some(commands),
            kernel_arguments: &node.kernel_arguments,
            ntp: &node.ntp,
        }
    }
}

/// Returns the errors in one user-data file.
fn errors_in(
    config: &Config,
    file: &FileReport,
    machine: Machine,
    source: Option<&Source>,
) -> Vec<Diagnostic> {
    let Some(content) = file.result() else {
        return Vec::new();
    };
    let field = source.map(|source| &source.field);
    let mut errors = Vec::new();
    if let (Some(field), Some(Os::Windows)) = (&field, machine.node.os) {
        errors = powershell::command_errors(machine.node, field);
    }
    let generated = file.generated().unwrap_or_default();
    let found = problems(&file.path, content, generated, machine);
    let before_edits: HashSet<Problem> = match is_edited(file) && !found.is_empty() {
        true => HashSet::from_iter(problems(&file.path, generated, generated, machine)),
        false => HashSet::new(),
    };
    for problem in found {
        let error = Lint::InvalidUserData.error(&problem, &problem.fix);
        if is_edited(file) && !before_edits.contains(&problem) {
            errors.push(edit_error(file, content, &problem));
        } else if let Some((field, name)) = field.as_ref().zip(setting_of(machine.node, &problem)) {
            errors.push(error.in_field(field.below(&name)));
        } else if !config.is_openshift() {
            // On OpenShift, the fault is then in the role's file, and is reported there.
            errors.push(error.in_file(&file.path));
        }
    }
    errors
}

/// Returns the error for a problem that an edit has brought into `file`.
fn edit_error(file: &FileReport, content: &[u8], problem: &Problem) -> Diagnostic {
    let is_one_document = file.path.ends_with(".ign") || content.starts_with(b"#cloud-config");
    if is_one_document && problem.within.is_empty() && !problem.pointer.is_empty() {
        let error = Lint::InvalidUserData.error(&problem.text, &problem.fix);
        return error.at(&file.path, 1).at_value(&problem.pointer);
    }
    let undo = format!(
        "undo your edits with `{}`",
        asset_graph::reset_command(&file.path)
    );
    let fix = match problem.fix.as_str() {
        "" => undo,
        fix => format!("{fix}; or {undo}"),
    };
    Lint::InvalidUserData
        .error(problem, fix)
        .in_file(&file.path)
}

/// Returns the field of a `node` section that has brought `problem` into a generated file.
fn setting_of(node: &NodeSettings, problem: &Problem) -> Option<String> {
    let mut paths = node.files.iter().map(|file| &file.path);
    if let Some(index) = paths.position(|path| Some(path) == problem.path.as_ref()) {
        return Some(format!("files[{index}]"));
    }
    let is_below = |starts: &[&str]| {
        starts
            .iter()
            .any(|start| problem.pointer.starts_with(start))
    };
    let name = if is_below(&["/kernelArguments", "/settings/boot/kernel-parameters"])
        && !node.kernel_arguments.is_empty()
    {
        "kernelArguments"
    } else if is_below(&["/settings/ntp/time-servers"]) && !node.ntp.is_empty() {
        "ntp"
    } else {
        node.user_data.as_ref().map(|_| "userData")?
    };
    Some(name.into())
}

/// Returns the problems in `content`, the user-data at `path`. `generated` is that file without the
/// user's edits.
fn problems(path: &str, content: &[u8], generated: &[u8], machine: Machine) -> Vec<Problem> {
    let mut problems = match path.rsplit('.').next() {
        Some("ign") => ignition::problems(path, content, machine),
        Some("yaml" | "mime") => cloud_init::validate(content),
        Some("toml") => return bottlerocket::problems(content),
        // The user's commands are checked one by one, which tells where the fault is.
        Some("ps1") if content == generated => return Vec::new(),
        Some("ps1") => return Vec::from_iter(powershell::script_problem(content, generated)),
        _ => return Vec::from_iter(files::script_problem("the script", content)),
    };
    if machine.node.os == Some(Os::Al2023) {
        problems.extend(nodeadm::problems(content, machine.node));
    }
    // A fault in a file's content would be reported twice if its entry has one too.
    if problems.is_empty()
        && let Ok(contents) = Contents::of(content)
    {
        problems = files::problems(&contents, machine);
    }
    problems
}
