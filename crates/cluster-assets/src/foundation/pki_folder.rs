//! Reads and checks the folder of CAs and keys that the config's `pki.folder` names, and turns its
//! problems into errors with a suggested fix.

use asset_graph::{Diagnostic, Error, Result};
use install_config::Lint;
use jiff::Timestamp;
use pki::folder::{self, ClusterPki, Problem};
use std::path::Path;
use user_data::quote;
use walkdir::WalkDir;

const FIELD: &str = "pki.folder";
/// The name given to the error for a missing PKI folder or missing private keys. That error is
/// expected in a fresh git clone, since keys are not committed.
const MISSING_SECRET: &str = "missing-secret";

/// The CAs and keys of a valid PKI folder, with the warnings about them.
#[derive(Clone)]
pub(crate) struct CheckedFolder {
    pub(crate) pki: ClusterPki,
    pub(crate) warnings: Vec<Diagnostic>,
}

/// Reads and checks the CAs and keys in the folder at `path`. `dir`, the install directory, is used
/// only in the command that an error suggests.
pub(crate) fn check(path: &Path, dir: &Path, now: Timestamp) -> Result<CheckedFolder> {
    let (pki, findings) =
        folder::check(path, now).map_err(|problem| explain(problem, path, dir))?;
    let mut warnings = Vec::new();
    for finding in findings {
        let fix = "fix this before you create a cluster from the PKI directory";
        warnings.push(
            Lint::RiskyPkiFolder
                .warning(finding, fix)
                .in_file(path.display()),
        );
    }
    Ok(CheckedFolder { pki, warnings })
}

/// Turns a problem with the PKI folder at `path` into an error with a suggested fix. `dir`, the
/// install directory, is used only in the suggested command.
pub(crate) fn explain(problem: Problem, path: &Path, dir: &Path) -> Error {
    let create = format!(
        "installer create pki --dir {} --path {}",
        quote::shell(&dir.display().to_string()),
        quote::shell(&path.display().to_string())
    );
    let fix = match problem {
        Problem::Absent => format!("to create it, run `{create}`"),
        Problem::Incomplete(_) => format!(
            "restore the missing files from a backup. Only if no cluster exists yet, you can \
             instead move the directory elsewhere and run `{create}`"
        ),
        Problem::NotAFolder => "use the directory that contains master/ and etcd/".into(),
        Problem::Io(_) => "check the owner and the permissions".into(),
        _ => "correct these files, or restore them from a backup".into(),
    };
    let mut fault = Diagnostic::error(format!("{} {problem}", path.display()), fix);
    if let Problem::Incomplete(absent) = &problem
        && absent.iter().all(|name| name.ends_with(".key"))
    {
        match absent
            .iter()
            .map(|key| key.replace(".key", ".crt"))
            .find(|name| is_damaged(&path.join(name)))
        {
            Some(name) => fault.problem += &format!("\nAlso, {name} contains no certificate"),
            None => fault = fault.named(MISSING_SECRET),
        }
    } else if let Problem::Absent = problem {
        fault = fault.named(MISSING_SECRET);
    }
    fault.in_field(FIELD).caused_by(problem).into()
}

/// Whether the file can be read, but cannot be parsed as certificates.
fn is_damaged(certificate: &Path) -> bool {
    yaml::read_file(certificate).is_ok_and(|bytes| pki::Certificate::all_in(&bytes).is_err())
}

/// Whether an error says only that secrets are missing or cannot be decrypted, as is usual in a
/// fresh clone.
pub(crate) fn is_missing_secret(error: &Error) -> bool {
    matches!(error, Error::Refused(faults) if faults.iter().all(|fault| fault.name == MISSING_SECRET))
}

/// Lists the `.key` files in `folder` and its direct subfolders, as paths relative to `folder`. A
/// fixed list would not do: a folder copied from a node has more keys than this program generates.
pub(crate) fn keys_in(folder: &Path) -> Vec<String> {
    let mut keys = Vec::new();
    for entry in WalkDir::new(folder)
        .max_depth(2)
        .sort_by_file_name()
        .into_iter()
        .flatten()
    {
        if let Ok(name) = entry.path().strip_prefix(folder)
            && name.extension().is_some_and(|extension| extension == "key")
        {
            keys.push(name.display().to_string());
        }
    }
    keys
}
