//! `create`, `reset` and `import`: the commands that write generated files.

mod report;

pub(super) use report::{report, report_after_listing, running_certificates, valid_until};

use super::{
    install_config::{self as config_file, write_example},
    json::{self, Collector},
    kubeconfig, pki,
    preview::action_name,
    unsupported,
};
use crate::{
    cli::{
        Create, Example, Generate, Global, Output, Rerun,
        create::{Creation, RunOptions},
    },
    failure::{Failure, Result, Status},
    terminal::{self, Terminal},
    workspace::{self, choices},
};
use asset_graph::{Access, Error};
use cluster_assets::{Choices, Created, Listener, Session, Target, Targets, has_config};
use install_config::Distribution;
use serde_json::{Value, json};
use std::path::{Component, Path, PathBuf};

/// Runs `create`.
pub(super) fn run(global: &Global, create: Create) -> Result {
    let target = |target: Target, options: Generate| {
        generate(
            global,
            target.into(),
            &options.example,
            &options.run.or(&create.run),
        )
    };
    match create.what {
        None => generate(
            global,
            Targets::none(),
            &Example { example: None },
            &create.run,
        ),
        Some(Creation::Manifests(options)) => target(Target::Manifests, options),
        Some(Creation::IgnitionConfigs(options)) => target(Target::UserData, options),
        Some(Creation::SingleNodeIgnitionConfig(options)) => target(Target::SingleNode, options),
        Some(_) if create.run.are_given() => Err(Failure::new(
            Status::Usage,
            "this target does not support --dry-run, --output, --prefer or --keep-identity",
            "remove the flag; it applies only to manifests, ignition-configs and single-node-ignition-config",
        )),
        Some(Creation::InstallConfig(example)) => config_file::run(global, &example),
        Some(Creation::Pki { path }) => pki::run(global, path.as_deref()),
        Some(Creation::Kubeconfig(options)) => kubeconfig::run(global, &options),
        Some(Creation::Cluster(_)) => Err(unsupported(global)),
    }
}

/// Generates the files of `targets` and of all earlier runs, and reports the result.
fn generate(global: &Global, targets: Targets, example: &Example, options: &RunOptions) -> Result {
    let collector = Collector::printing();
    let session = open(global, targets, example, options, &collector);
    let created = session.map(|session| session.create(&choices(&options.rerun)));
    if let Some(Output::Json) = options.output {
        let files = created.as_ref().map(files_as_json).unwrap_or_default();
        let result = created
            .and_then(|created| Ok(created?))
            .and_then(|_| terminal::check_warnings(global.deny_warnings));
        let document =
            json!({"success": result.is_ok(), "dryRun": options.dry_run, "files": files});
        return json::print(document, &collector, result);
    }
    let created = created??;
    if options.dry_run {
        return terminal::print(report::dry_run(&created));
    }
    report(&created);
    Ok(())
}

/// Returns the JSON of each generated file. After a conflict, only the files in conflict are listed.
fn files_as_json(created: &asset_graph::Result<Created>) -> Vec<Value> {
    match created {
        Ok(created) => {
            Vec::from_iter(created.outcome.files.iter().map(
                |file| json!({"path": file.path, "action": action_name(file), "why": file.why}),
            ))
        }
        Err(Error::Conflicts(conflicts)) => Vec::from_iter(conflicts.iter().map(|conflict| {
            let values = json::conflicting_values(&conflict.values);
            json!({"path": conflict.path, "action": "conflict", "conflictingValues": values})
        })),
        Err(_) => Vec::new(),
    }
}

/// Opens the install directory for `create`. If `--example` is given and the directory has no
/// config, that example's files are written first, or only held in memory for a dry run.
fn open<'a>(
    global: &Global,
    targets: Targets,
    example: &Example,
    options: &RunOptions,
    listener: &'a dyn Listener,
) -> Result<Session<'a>> {
    let has_config = has_config(&global.dir)?;
    if !has_config && targets.is_empty() {
        return Err(no_target(
            "write a config with `installer create install-config`, and then run `installer create user-data`",
        ));
    }
    let access = if options.dry_run {
        if !has_config && let Some(files) = example.example.as_deref().and_then(embedded::example) {
            let files = files
                .iter()
                .map(|&(name, text)| (name.into(), text.into()))
                .collect();
            let options = workspace::options(global);
            return Ok(Session::for_dry_run_with(
                &options, files, targets, listener,
            )?);
        }
        Access::DryRun
    } else {
        write_example(global, example)?;
        Access::Write
    };
    let ignored = config_file::ignored_example(global, example);
    let session = workspace::open_with(global, access, targets, listener)
        .inspect_err(|_| ignored.iter().for_each(crate::terminal::report))?;
    if let Some(warning) = ignored {
        session.warn(warning);
    }
    if !options.dry_run {
        config_file::refresh_schema(&global.dir);
    }
    if session.plan().targets().is_empty() {
        return Err(no_target(match session.plan().config().distribution {
            Distribution::Openshift => {
                "run `installer create manifests`, `installer create ignition-configs` or `installer create single-node-ignition-config`"
            }
            Distribution::Eks => "run `installer create user-data`",
            Distribution::Kubernetes | Distribution::Aks => {
                "run `installer create manifests` or `installer create user-data`"
            }
        }));
    }
    Ok(session)
}

/// Returns the error for `create` without a target in a directory with nothing to refresh.
fn no_target(fix: &str) -> Failure {
    let problem = "nothing has been generated in this directory yet, so a target is required";
    Failure::new(Status::Usage, problem, fix)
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
        "Imported {}. The config is in install-config.yaml. Run `installer diff` to see the changes that are kept as your edits.",
        created.plan.config().cluster_domain()
    );
    report(&created);
    Ok(())
}

/// Returns `path` relative to the install directory `dir`. The user may have typed it that way
/// already, or with `dir` in front, as a shell completes it.
pub(super) fn below(dir: &Path, path: &Path) -> String {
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
