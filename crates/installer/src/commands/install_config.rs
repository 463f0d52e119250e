//! `create install-config`: writes a new config, from an example or from the user's answers.

use super::questions;
use crate::{
    cli::{Example, Global},
    failure::{Failure, Result, Status},
    terminal, workspace,
};
use asset_graph::{Access, Error, create_folders, inherit_owner};
use cluster_assets::{Targets, has_config};
use install_config::{Config, Context, FILE_NAME, Lint};
use std::{
    fs::{self, File},
    io::{self, ErrorKind, IsTerminal, Write},
    os::unix::fs::OpenOptionsExt,
    path::Path,
};

/// The name of the JSON Schema that is written beside a new config, for editors.
const SCHEMA: &str = "install-config.schema.json";

/// Writes `install-config.yaml` from `--example`, or from questions asked in the terminal. An
/// existing config is only checked, and is left as it is with a warning.
pub(super) fn run(global: &Global, example: &Example) -> Result {
    if has_config(&global.dir)? {
        let warning = Lint::ConfigExists.warning(
            "exists, and is left as it is",
            "edit it, or use another --dir",
        );
        let warning = warning.in_file(global.dir.join(FILE_NAME).display());
        match workspace::open(global, Access::Read, Targets::none()) {
            Ok(session) => session.warn(warning),
            Err(failure) => {
                terminal::report(&warning);
                return Err(failure);
            }
        }
        return Ok(());
    } else if example.example.is_some() {
        write_example(global, example)?;
    } else if io::stdin().is_terminal() && io::stderr().is_terminal() {
        let config = questions::ask(&global.dir)?;
        write(
            &global.dir,
            &[(
                FILE_NAME,
                &format!("# yaml-language-server: $schema={SCHEMA}\n{config}"),
            )],
            0o600,
        )?;
    } else {
        let names = embedded::example_names().collect::<Vec<_>>().join(", ");
        return Err(Failure::new(
            Status::Usage,
            "there is no terminal to ask questions in",
            format!("use --example NAME, with one of: {names}"),
        ));
    }
    tracing::info!(
        "Next: edit it, then run `installer create manifests` or `installer create ignition-configs`."
    );
    Ok(())
}

/// Writes the files of the example that `--example` names, unless the directory has a config.
pub(super) fn write_example(global: &Global, example: &Example) -> Result {
    match example.example.as_deref().and_then(embedded::example) {
        Some(files) if !has_config(&global.dir)? => write(&global.dir, &files, 0o666),
        _ => Ok(()),
    }
}

/// Loads the config of the example `name`, as if it were in `dir`.
pub(super) fn example_config(name: &str, dir: &Path) -> Result<Config> {
    let text = embedded::example(name)
        .into_iter()
        .flatten()
        .find(|(name, _)| *name == FILE_NAME)
        .map_or("", |(_, text)| text);
    install_config::load(text.as_bytes(), &Context::new(dir))
        .config
        .ok_or_else(|| Failure::from(Error::failed("the example is invalid")))
}

/// Writes the config's JSON Schema and `files` (pairs of name and text) into `dir`, with the
/// permissions `mode` less the umask. Existing files are left alone. `install-config.yaml`, one of
/// `files`, is written last, so that it never exists without the others.
fn write(dir: &Path, files: &[(&str, &str)], mode: u32) -> Result {
    create_folders(dir).map_err(|error| Error::cannot("create", dir, error))?;
    write_new(
        &dir.join(SCHEMA),
        mode,
        &install_config::json_schema().to_string(),
    )?;
    let mut files = files.to_vec();
    files.sort_by_key(|(name, _)| *name == FILE_NAME);
    for (name, text) in files {
        write_new(&dir.join(name), mode, text)?;
    }
    tracing::info!("Wrote {}.", dir.join(FILE_NAME).display());
    Ok(())
}

/// Creates a file unless it exists. A file that cannot be written completely is removed.
fn write_new(path: &Path, mode: u32, text: &str) -> Result {
    match File::options()
        .write(true)
        .create_new(true)
        .mode(mode)
        .open(path)
    {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
        created => created.and_then(|mut file| {
            file.write_all(text.as_bytes())
                .inspect_err(|_| drop(fs::remove_file(path)))
        }),
    }
    .map_err(|error| Error::cannot("write", path, error))?;
    inherit_owner(path);
    Ok(())
}
