//! Finds and reads `install-config.yaml`.

use super::{options::Options, upstream::state_file};
use crate::foundation::overrides::Overrides;
use asset_graph::{Diagnostic, Result, exists};
use install_config::{Context, FILE_NAME};
use std::path::Path;

/// File names under which people save `install-config.yaml` by mistake.
const MISNAMED: [&str; 4] = [
    "install-config.yml",
    "install-config.yaml.txt",
    "install-config.json",
    "install_config.yaml",
];

/// Whether `dir` has an `install-config.yaml`. Fails if there is only a misnamed one, such as
/// `install-config.yml`, because a new config written beside it would hide it.
pub fn has_config(dir: &Path) -> Result<bool> {
    if exists(&dir.join(FILE_NAME))? {
        return Ok(true);
    }
    for path in MISNAMED.map(|name| dir.join(name)) {
        if exists(&path)? {
            let error = Diagnostic::error(
                "is ignored because of its file name",
                format!("rename it to {FILE_NAME}"),
            );
            return Err(error.in_file(path.display()).into());
        }
    }
    Ok(false)
}

/// Fails if `dir` has no `install-config.yaml`, with an error that says how to get one.
pub(super) fn require(dir: &Path) -> Result<()> {
    if has_config(dir)? {
        return Ok(());
    }
    if state_file::awaits_import(dir) {
        let problem = format!(
            "{FILE_NAME} is missing, but openshift-install has run in {}",
            dir.display()
        );
        let fix = "run `installer import` to take over the directory";
        return Err(Diagnostic::error(problem, fix).into());
    }
    let problem = format!("{} does not exist", dir.join(FILE_NAME).display());
    let fix = "pass the install directory with --dir, or create a config with `installer create \
        install-config` or `installer create install-config --example openshift`";
    Err(Diagnostic::error(problem, fix).into())
}

/// Returns the bytes of a directory's config.
pub(super) fn read(dir: &Path) -> Result<Vec<u8>> {
    let path = dir.join(FILE_NAME);
    yaml::read_file(&path).map_err(|cause| {
        let error = Diagnostic::error(
            format!("cannot be read: {cause}"),
            "check that the file exists and is readable",
        );
        error.in_file(path.display()).caused_by(cause).into()
    })
}

/// Returns the settings for loading a config that come from `options` and `overrides`, with
/// defaults for the rest. `variable` looks up an environment variable.
pub(super) fn context<'a>(
    options: &'a Options,
    overrides: &Overrides,
    variable: &'a dyn Fn(&str) -> Option<String>,
) -> Context<'a> {
    overrides.applied_to(Context {
        environment: variable,
        reads_agent_config: true,
        programs: options.environment.programs(),
        strict: options.strict,
        allowed: options.allowed(),
        ..Context::new(&options.dir)
    })
}
