//! `create install-config`: writes a new config, from an example or from the user's answers.

use super::questions;
use crate::{
    cli::{Example, Global},
    failure::{Failure, Result, Status},
    terminal, workspace,
};
use asset_graph::{Access, Diagnostic, Error, Store, create_folders, inherit_owner};
use cluster_assets::{Targets, has_config};
use install_config::{Config, Context, FILE_NAME, Lint};
use serde_json::Value;
use std::{
    fs::{self, File},
    io::{self, ErrorKind, IsTerminal, Write},
    os::unix::fs::OpenOptionsExt,
    path::Path,
};

/// The name of the JSON Schema that is written beside a new config, for editors.
pub(super) const SCHEMA: &str = "install-config.schema.json";

/// A file to create in the install directory.
pub(super) struct NewFile {
    pub(super) name: String,
    pub(super) content: Vec<u8>,
    /// Whether only the owner may read the file.
    pub(super) is_secret: bool,
}

impl NewFile {
    /// Returns a file that holds no secret.
    pub(super) fn public(name: &str, text: impl Into<Vec<u8>>) -> Self {
        Self {
            name: name.into(),
            content: text.into(),
            is_secret: false,
        }
    }

    /// Returns the config's JSON Schema as a file called `name`.
    fn schema(name: &str) -> Self {
        Self::public(name, install_config::json_schema().to_string())
    }
}

/// Writes `install-config.yaml` from `--example`, or from questions asked in the terminal. An
/// existing config is only checked, and a warning says that it was not changed.
pub(super) fn run(global: &Global, example: &Example) -> Result {
    if has_config(&global.dir)? {
        let warning = Lint::ConfigExists.warning(
            "already exists, and was not changed",
            "edit the file, or choose another directory with --dir",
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
        write_answers(global)?;
    } else {
        let names = embedded::example_names().collect::<Vec<_>>().join(", ");
        return Err(Failure::new(
            Status::Usage,
            "cannot ask questions without a terminal",
            format!("use --example NAME, where NAME is one of: {names}"),
        ));
    }
    tracing::info!(
        "Next: review the config, then run `installer create manifests` or `installer create user-data`."
    );
    Ok(())
}

/// Asks the questions, and writes the answers. If the questions stop at an error, the answers so far
/// are written too.
fn write_answers(global: &Global) -> Result {
    let interview = questions::ask(global)?;
    terminal::say("\n");
    ignore_secrets(global, &interview.files)?;
    write(&global.dir, interview.files)?;
    if let Some(credentials) = interview.credentials {
        tracing::info!("{credentials}");
    }
    let Some(error) = interview.error else {
        return Ok(());
    };
    let problem = format!("the questions stopped at an error: {}", error.headline());
    let fix = format!(
        "{}. Your answers so far are saved in {}. Edit the file, and run `installer validate` to \
         see what is missing. To start again, delete the file.",
        error.fix.trim_end_matches('.'),
        global.dir.join(FILE_NAME).display()
    );
    Err(Failure::new(Status::Invalid, problem, fix))
}

/// Makes git ignore those of `files` that hold a secret, before the files are written.
fn ignore_secrets(global: &Global, files: &[NewFile]) -> Result {
    let secrets = files.iter().filter(|file| file.is_secret);
    let names = Vec::from_iter(secrets.map(|file| file.name.clone()));
    if names.is_empty() {
        return Ok(());
    }
    let dir = &global.dir;
    create_folders(dir).map_err(|error| Error::cannot("create", dir, error))?;
    Ok(Store::open(dir, None, Access::Write)?.ignore(&names)?)
}

/// Writes the files of the example that `--example` names, unless the directory has a config.
pub(super) fn write_example(global: &Global, example: &Example) -> Result {
    match example.example.as_deref().and_then(embedded::example) {
        Some(files) if !has_config(&global.dir)? => {
            let files = files
                .into_iter()
                .map(|(name, text)| NewFile::public(name, text));
            write(&global.dir, files.collect())
        }
        _ => Ok(()),
    }
}

/// Returns a warning if `--example` is given, and the directory has a config that differs from that
/// example.
pub(super) fn ignored_example(global: &Global, example: &Example) -> Option<Diagnostic> {
    let name = example.example.as_deref()?;
    let path = global.dir.join(FILE_NAME);
    if yaml::read_file(&path).ok()? == example_text(name).as_bytes() {
        return None;
    }
    let warning = Lint::ConfigExists.warning(
        format!("already exists and differs from the example, so --example {name} is ignored"),
        "remove --example to use this config, or choose another directory with --dir",
    );
    Some(warning.in_file(path.display()))
}

/// Returns the text of the config of the example `name`.
fn example_text(name: &str) -> &'static str {
    embedded::example(name)
        .into_iter()
        .flatten()
        .find(|(name, _)| *name == FILE_NAME)
        .map_or("", |(_, text)| text)
}

/// Loads the config of the example `name`, as if it were in `dir`.
pub(super) fn example_config(name: &str, dir: &Path) -> Result<Config> {
    install_config::load(example_text(name).as_bytes(), &Context::new(dir))
        .config
        .ok_or_else(|| Failure::from(Error::failed("the example is invalid")))
}

/// Replaces the JSON Schema in `dir` if another version of this program wrote it. A missing file, a
/// symbolic link and a schema that the user has written or edited are left alone. Only editors read
/// the schema, so a failure is logged and does not fail the command.
pub(super) fn refresh_schema(dir: &Path) {
    let path = dir.join(SCHEMA);
    if !fs::symlink_metadata(&path).is_ok_and(|metadata| metadata.is_file()) {
        return;
    }
    let Ok(found) = yaml::read_file(&path) else {
        return;
    };
    let new = NewFile::schema(&format!(".{SCHEMA}.{}", std::process::id()));
    let is_outdated = |found: Value| {
        install_config::is_unedited_schema(&found) && found != install_config::json_schema()
    };
    if found == new.content || !serde_json::from_slice(&found).is_ok_and(is_outdated) {
        return;
    }
    let temporary = dir.join(&new.name);
    match write_new(&temporary, &new).and_then(|_| fs::rename(&temporary, &path)) {
        Ok(()) => tracing::info!("Updated {}.", path.display()),
        Err(error) => {
            drop(fs::remove_file(&temporary));
            tracing::info!("Could not update {}: {error}.", path.display());
        }
    }
}

/// Writes the config's JSON Schema and `files` into `dir`. Existing files are left alone.
/// `install-config.yaml`, one of `files`, is written last, so that it never exists without the
/// others.
fn write(dir: &Path, mut files: Vec<NewFile>) -> Result {
    create_folders(dir).map_err(|error| Error::cannot("create", dir, error))?;
    files.insert(0, NewFile::schema(SCHEMA));
    files.sort_by_key(|file| file.name == FILE_NAME);
    for file in files {
        let path = dir.join(&file.name);
        let is_new =
            write_new(&path, &file).map_err(|error| Error::cannot("write", &path, error))?;
        let path = path.display();
        if is_new && file.is_secret {
            tracing::info!("Wrote {path}. It holds a secret, so .gitignore lists it.");
        } else if is_new && file.name != SCHEMA {
            tracing::info!("Wrote {path}.");
        } else if !is_new && file.name != SCHEMA {
            tracing::info!("{path} already exists, and was not changed.");
        }
    }
    Ok(())
}

/// Creates `file` at `path` unless something exists there, and returns whether it did. A file that
/// cannot be written completely is removed.
fn write_new(path: &Path, file: &NewFile) -> io::Result<bool> {
    let mode = if file.is_secret { 0o600 } else { 0o666 };
    let mut options = File::options();
    match options.write(true).create_new(true).mode(mode).open(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => return Ok(false),
        created => created?
            .write_all(&file.content)
            .inspect_err(|_| drop(fs::remove_file(path)))?,
    }
    inherit_owner(path);
    Ok(true)
}
