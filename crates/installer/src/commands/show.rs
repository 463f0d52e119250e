//! `show`: lists what a user-data file puts on a machine, prints one of those files, or prints
//! the whole config.

use crate::{
    cli::{Global, Show},
    failure::Result,
    suggested_commands::quoted,
    terminal::{self, Terminal},
    workspace,
};
use cluster_assets::{Access, Error, Options, Session, Targets};
use diagnostic::Diagnostic;
use install_config::nearest;
use std::path::Path;
use user_data::contents::{Contents, Entry};

pub(super) fn run(global: &Global, options: &Show) -> Result {
    if options.file.as_os_str() == "config" && options.path.is_none() {
        return config(global, options.show_secrets);
    }
    let inside = global.dir.join(&options.file);
    let file = if inside.exists() {
        &inside
    } else {
        &options.file
    };
    let fault =
        |problem: String, fix: &str| Diagnostic::error(problem, fix).in_file(file.display());
    let bytes = yaml::read_file(file).map_err(|error| {
        fault(
            format!("cannot be read: {error}"),
            "pass a generated user-data file, such as one in hosts/ or user-data/",
        )
    })?;
    let contents = Contents::of(&bytes).map_err(|error| {
        fault(
            error.to_string(),
            "pass an Ignition or cloud-init file; open a script or a TOML file directly",
        )
    })?;
    let Some(path) = &options.path else {
        return terminal::print(listing(&contents));
    };
    let Some(entry) = contents.files.get(path) else {
        let guess = nearest(path, contents.files.keys().map(String::as_str))
            .map(|guess| format!("did you mean {guess}? "));
        return Err(fault(
            format!("does not contain {path}"),
            &format!(
                "{}To list all embedded files, run `installer show {}`",
                guess.unwrap_or_default(),
                quoted(&options.file)
            ),
        )
        .into());
    };
    match &entry.content {
        None => Err(fault(
            format!("does not embed the content of {path}"),
            "the machine downloads this file; its URL is in the user-data",
        )
        .into()),
        Some(_)
            if !options.show_secrets
                && (is_secret(entry) || is_confidential(global, file, path)) =>
        {
            Err(fault(format!("{path} may hold a secret"), "add --show-secrets").into())
        }
        Some(content) => terminal::print(content),
    }
}

/// Prints the config, merged with the configs that it `extends` and with its defaults filled in.
/// Secrets are hidden unless `shows_secrets`.
fn config(global: &Global, shows_secrets: bool) -> Result {
    let options = Options {
        allow_missing_secrets: !shows_secrets,
        ..workspace::options(global)
    };
    let session = Session::open(&options, Access::Read, Targets::none(), &Terminal)?;
    let config = if shows_secrets {
        session.plan().config().values.clone()
    } else {
        session.shown_config()
    };
    let text = yaml::to_string(&config).map_err(Error::failed)?;
    terminal::print(yaml::thaw(&text).as_bytes())
}

/// Whether a file's mode or content marks it as secret.
fn is_secret(entry: &Entry) -> bool {
    cluster_assets::is_secret_on_node(entry.mode, entry.content.as_deref().unwrap_or_default())
}

/// Whether the config takes the file at `path` from an environment variable or an encrypted file.
/// The config is that of the install directory that holds the user-data `file`. `show` also works
/// without a valid config, and then goes by the file alone.
fn is_confidential(global: &Global, file: &Path, path: &str) -> bool {
    let file = file.canonicalize().unwrap_or_default();
    let has_config = |dir: &&Path| dir.join(install_config::FILE_NAME).is_file();
    let dir = file.ancestors().find(has_config);
    let options = Options {
        dir: dir.map_or_else(|| global.dir.clone(), Path::to_path_buf),
        allow_missing_secrets: true,
        ..workspace::options(global)
    };
    Session::open(&options, Access::Read, Targets::none(), &())
        .is_ok_and(|session| session.is_confidential_on_node(path))
}

/// Formats one line for each file, unit and other item that user-data puts on a machine.
fn listing(contents: &Contents) -> String {
    let mut text = String::new();
    for (path, entry) in &contents.files {
        let size = entry
            .content
            .as_ref()
            .map_or("fetched".into(), |content| content.len().to_string());
        let note = if is_secret(entry) { "  (secret)" } else { "" };
        text += &format!(
            "{:04o} {size:>8}  {}{note}\n",
            entry.mode,
            path.escape_debug()
        );
    }
    for (kind, name) in &contents.others {
        text += &format!("{kind:<13}  {}\n", name.escape_debug());
    }
    text
}
