//! The names and formats of the files that the engine keeps for itself in a directory.
//! docs/state-format.md describes them.

pub(crate) mod json;
pub(crate) mod lock;

/// The path of the lock.
pub(crate) const LOCK: &str = "state/lock.json";
/// The default path of the secrets file.
pub(crate) const SECRETS: &str = "state/secrets.json";
/// The path of the secrets file once sops encrypts it. It is preferred if both files exist.
pub(crate) const SOPS_SECRETS: &str = "state/secrets.sops.json";
/// The path of the cache of what the last run found for each asset.
pub(crate) const CACHE: &str = "state/cache.json";
/// The folder that holds each file as it was last generated.
pub(crate) const BASES: &str = "state/base";
/// The folder that holds copies of what commands have replaced.
pub(crate) const BACKUPS: &str = "state/backup";
/// The path of the checksums of the bases that hold no secret.
pub(crate) const CHECKSUMS: &str = "state/checksums";
/// The path of the checksums of the bases that hold a secret. git ignores the file, since a
/// checksum would help to guess a password.
pub(crate) const PRIVATE_CHECKSUMS: &str = "state/checksums.private";
/// The path of the file that tells git to merge the checksums by keeping the lines of both sides.
pub(crate) const GITATTRIBUTES: &str = "state/.gitattributes";
/// The path of the journal while its commit is being prepared.
pub(crate) const INTENT: &str = "state/journal.intent.json";
/// The path of the journal once its commit must be completed.
pub(crate) const JOURNAL: &str = "state/journal.json";
/// The name of the file that tells git what to ignore.
pub(crate) const GITIGNORE: &str = ".gitignore";

/// Returns the path of the base of the generated file at `path`.
pub(crate) fn base_path(path: &str) -> String {
    [BASES, path].join("/")
}
