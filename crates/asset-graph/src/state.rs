//! The names and formats of the files that the engine keeps for itself in a directory.
//! docs/internals/state-format.md describes them.

pub(crate) mod json;
pub(crate) mod lock;

/// The path, within the install directory, of the file that records which cluster that directory
/// belongs to and what earlier runs did there. It is a record like `Cargo.lock`, and not a mutex.
pub(crate) const LOCK: &str = "state/lock.json";
/// The default path of the secrets file.
pub(crate) const SECRETS: &str = "state/secrets.json";
/// The path of the sops-encrypted secrets file. If it exists, it is used instead of [`SECRETS`].
pub(crate) const SOPS_SECRETS: &str = "state/secrets.sops.json";
/// The path of the cache, which holds the hashes of each asset's inputs and output at the last run.
pub(crate) const CACHE: &str = "state/cache.json";
/// The folder that holds each file as it was last generated.
pub(crate) const BASES: &str = "state/base";
/// The folder that holds backups of the edited files and the secrets that a command has replaced.
pub(crate) const BACKUPS: &str = "state/backup";
/// The path of the list of checksums of the non-secret files, as they were last generated.
pub(crate) const CHECKSUMS: &str = "state/checksums";
/// The path of the list of checksums of the secret files, as they were last generated. git ignores
/// the list, since a checksum would help to guess a password.
pub(crate) const PRIVATE_CHECKSUMS: &str = "state/checksums.private";
/// The path of the file that tells git to merge `state/checksums` by keeping both sides' lines.
pub(crate) const GITATTRIBUTES: &str = "state/.gitattributes";
/// The path of the journal (the list of files that a run is changing) while the new contents are
/// still being written to temporary files. It is then renamed to [`JOURNAL`].
pub(crate) const INTENT: &str = "state/journal.intent.json";
/// The path of the journal (the list of files that a run is changing) once all new contents are
/// ready. If the run is killed, the next run finds this file and completes the changes.
pub(crate) const JOURNAL: &str = "state/journal.json";
/// The name of the file that tells git what to ignore.
pub(crate) const GITIGNORE: &str = ".gitignore";

/// Returns the path in `state/base/` that holds the last generated version of the file at `path`.
pub(crate) fn base_path(path: &str) -> String {
    [BASES, path].join("/")
}
