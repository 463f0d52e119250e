//! The fields of Ignition and cloud-init that a diff may show, even if the user-data holds secrets.

use super::patterns::base64_decoded;
use user_data::unpack::{HEADER_FIELD, PART_TYPES_FIELD};

/// The fields, with all below them, that have no secret by design. A value must still pass the
/// general tests for secrets, which hide `users[a].passwd`, for example.
const PUBLIC_FIELDS: [&str; 29] = [
    HEADER_FIELD,
    PART_TYPES_FIELD,
    "ignition.version",
    "ignition.timeouts",
    "kernelArguments",
    "passwd.users",
    "passwd.groups",
    "storage.directories",
    "storage.disks",
    "storage.files",
    "storage.filesystems",
    "storage.links",
    "storage.raid",
    "systemd",
    "disk_setup",
    "fqdn",
    "fs_setup",
    "groups",
    "hostname",
    "locale",
    "manage_etc_hosts",
    "merge_how",
    "ntp",
    "packages",
    "preserve_hostname",
    "ssh_authorized_keys",
    "timezone",
    "users",
    "write_files",
];
/// The names of the fields that list a user's public SSH keys.
const SSH_KEY_FIELDS: [&str; 2] = ["sshAuthorizedKeys", "ssh_authorized_keys"];

/// Whether `place`, such as `users[core].shell`, is in one of the [`PUBLIC_FIELDS`]. The source of a
/// downloaded file is not, since its URL or headers may be credentials. Nor is content that could
/// not be decoded.
pub(super) fn is_public_field(place: &str) -> bool {
    let is_below = |field: &&str| {
        let rest = place.strip_prefix(field);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
    };
    PUBLIC_FIELDS.iter().any(is_below)
        && !place.contains("].source")
        && !place.ends_with("].content")
}

/// Whether `place` is a list of public SSH keys, which is not secret despite the word "key".
pub(super) fn lists_ssh_keys(place: &str) -> bool {
    let mut names = place.split(['.', '[']);
    names.any(|name| SSH_KEY_FIELDS.contains(&name))
}

/// Whether `word` is a PEM certificate in base64, with or without quotes.
fn is_encoded_certificate(word: &str) -> bool {
    base64_decoded(word.trim_matches(['"', '\''])).is_some_and(|pem| {
        let mut headers = pem.lines().filter(|line| line.contains("-----"));
        pem.starts_with("-----BEGIN")
            && pem.trim_end().ends_with("-----")
            && headers.all(|line| line.trim_end().ends_with(" CERTIFICATE-----"))
    })
}

/// Returns `line` without the base64 text of each public SSH key and certificate, which would look
/// like a secret.
pub(super) fn without_public_keys(line: &str) -> String {
    let (mut kept, mut previous) = (Vec::new(), "");
    for word in line.split(' ') {
        let follows_type = previous.contains("ssh-") || previous.contains("ecdsa-sha2-");
        let is_public = follows_type && word.starts_with("AAAA") || is_encoded_certificate(word);
        if !is_public {
            kept.push(word);
        }
        previous = word;
    }
    kept.join(" ").replace("sshKey:", "")
}
