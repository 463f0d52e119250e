//! Checks the fields of `node` that every distribution has: files, time servers and kernel
//! arguments.

use crate::{
    config::node::Os,
    draft::{Draft, machines::DraftHost},
    lint::Lint,
    syntax::{self, matches_pattern},
};
use serde_json::Value;
use std::collections::{BTreeSet, HashMap, HashSet};

/// The path of the chrony configuration that is generated from `node.ntp` on OpenShift's nodes.
pub(super) const CHRONY: &str = "/etc/chrony.conf";

/// Checks the files, time servers and kernel arguments of every pool, and of each host that has a
/// `node` section.
pub(super) fn apply(draft: &mut Draft, hosts: &[DraftHost]) {
    for owner in draft.node_owners() {
        let node = format!("{owner}.node");
        files(draft, &owner);
        for path in draft.items(&format!("{node}.ntp")) {
            draft.check(
                &path,
                syntax::is_host,
                "is not a host name or an address",
                "write a name such as ntp.example.com",
            );
        }
        for path in draft.items(&format!("{node}.kernelArguments")) {
            let is_word = |text: &str| matches_pattern!(text, r"\w[-\w.,:=/@+%\[\]!^*]*");
            draft.check(
                &path,
                is_word,
                "is not a single plain kernel argument",
                "put each argument in its own list item, without quotes or shell special \
                 characters",
            );
        }
    }
    if draft.is_openshift() {
        for pool in draft.pools() {
            openshift_pool(draft, &pool);
        }
        for host in hosts {
            if let Some(pool) = &host.pool
                && host.has_node()
            {
                openshift_host(draft, &host.path, pool);
            }
        }
    }
}

/// Checks the paths and modes in `node.files` of the pool or host at `owner`.
fn files(draft: &mut Draft, owner: &str) {
    let os = draft.os(owner);
    let node = format!("{owner}.node");
    let list = format!("{node}.files");
    let paths: BTreeSet<String> = draft
        .items(&list)
        .iter()
        .map(|file| draft.text(&format!("{file}.path")))
        .collect();
    for file in draft.items(&list) {
        let (path, mode) = (format!("{file}.path"), format!("{file}.mode"));
        draft.require(&path, "add the file's absolute path");
        note_secrecy(draft, &file);
        if os == Some(Os::Windows) {
            let is_absolute =
                |text: &str| matches_pattern!(text, r#"[A-Za-z]:(\\[^\\/:*?"<>|\x00-\x1f]+)+"#);
            draft.check(
                &path,
                is_absolute,
                "is not an absolute path on Windows",
                r"write one such as C:\k\a.txt",
            );
            draft.forbid(&mode, "does not apply to windows");
            continue;
        }
        draft.check(
            &path,
            is_clean_path,
            "is not a normalized absolute path",
            "write a path such as /etc/a.conf",
        );
        draft.check(
            &mode,
            |text| matches_pattern!(text, "0?[0-7]{3}"),
            "is not a valid file mode",
            "write the mode in octal, such as \"0600\"",
        );
        let is_below_file = |text: &str| {
            text.match_indices('/')
                .any(|(end, _)| end > 0 && paths.contains(&text[..end]))
        };
        draft.check(
            &path,
            |text| !is_below_file(text),
            "is inside the path of another listed file",
            "change one of the two paths",
        );
        if draft.boots_by_ignition(owner) {
            let is_writable = |text: &str| {
                !matches_pattern!(text, "/(usr|s?bin|lib|lib64)/.*")
                    || os != Some(Os::Flatcar) && text.starts_with("/usr/local/")
            };
            draft.check(
                &path,
                is_writable,
                "is in /usr (directly or through a symlink), which is read-only on this OS",
                "use /etc, /opt or /var",
            );
        }
        if draft.is_openshift() && draft.has(&format!("{node}.ntp")) {
            draft.check(
                &path,
                |text| text != CHRONY,
                "is also generated from `ntp`",
                "keep only one of the two",
            );
        }
    }
    draft.unique_in(&list, "path");
}

/// Records whether the item of `node.files` at the config path `file` is secret. Content from an
/// environment variable or an encrypted file sets `isConfidential`. Content written in the config
/// is added to `draft.inline_secrets` if the file's mode keeps other users from reading it.
fn note_secrecy(draft: &mut Draft, file: &str) {
    let content = format!("{file}.content");
    let is_private = draft
        .text(&format!("{file}.mode"))
        .ends_with(['0', '1', '2', '3']);
    match draft.from_secret_store.get(&content) {
        Some(true) => draft.set_key(file, "isConfidential", true),
        None if is_private && draft.has(&content) => draft.inline_secrets.push(content),
        _ => {}
    }
}

/// Returns whether `path` is absolute, and has no control character and no part that is empty, `.`
/// or `..`.
fn is_clean_path(path: &str) -> bool {
    let is_name = |part: &str| !["", ".", ".."].contains(&part) && !part.contains(char::is_control);
    path.strip_prefix('/')
        .is_some_and(|rest| rest.split('/').all(is_name))
}

/// Reports settings under `<pool>.node` that OpenShift would ignore. `pool` is a path such as
/// `compute[0]`.
fn openshift_pool(draft: &mut Draft, pool: &str) {
    if draft.text(&format!("{pool}.name")) == "edge" {
        for field in ["files", "ntp", "kernelArguments"] {
            draft.forbid(
                &format!("{pool}.node.{field}"),
                "does not apply to the edge pool, which shares the workers' MachineConfigs",
            );
        }
    }
    let network = format!("{pool}.node.network");
    if draft.has(&network) && !draft.has(&format!("{pool}.hosts")) {
        let problem = "is not used: on OpenShift, the network is configured only for listed hosts";
        draft.allowable_error(
            Lint::UnusedSetting,
            &network,
            problem,
            "add hosts to the pool",
        );
    }
}

/// Reports settings under `<host>.node` that conflict with the pool's on OpenShift, where the
/// pool's MachineConfig overrides each host's own Ignition file. `host` and `pool` are config
/// paths.
fn openshift_host(draft: &mut Draft, host: &str, pool: &str) {
    let fix = "set it for each host, and not for the pool";
    for path in conflicting_files(draft, host, pool) {
        draft.error(
            &path,
            "is also one of the pool's files, so the pool's MachineConfig would overwrite it",
            fix,
        );
    }
    for field in ["files", "kernelArguments"] {
        let path = format!("{host}.node.{field}");
        let items = |path: &str| draft.get(path).as_array().into_iter().flatten();
        let of_host: HashSet<&Value> = items(&path).collect();
        let omits_one = items(&format!("{pool}.node.{field}")).any(|item| !of_host.contains(item));
        if omits_one && !draft.has_error(&path) {
            draft.allowable_error(
                Lint::UnusedSetting,
                &path,
                "cannot replace the pool's list on OpenShift, so the host would get both lists",
                "repeat the pool's items here",
            );
        }
    }
    let (path, pool_servers) = (
        format!("{host}.node.ntp"),
        draft.get(&format!("{pool}.node.ntp")),
    );
    if !pool_servers.is_null() && draft.get(&path) != pool_servers {
        draft.error(
            &path,
            "differs from the pool's value, so the pool's MachineConfig would overwrite it",
            fix,
        );
    }
}

/// Finds the files that both a host and its pool write to the same place, but with different
/// content or settings. Returns the config path of each, such as `<host>.node.files[0].path`.
fn conflicting_files(draft: &Draft, host: &str, pool: &str) -> Vec<String> {
    let files = |owner: &str| {
        let items = draft.items(&format!("{owner}.node.files")).into_iter();
        items.filter_map(|file| Some((draft.get(&format!("{file}.path")).as_str()?, file)))
    };
    let of_pool: HashMap<&str, String> = files(pool).collect();
    files(host)
        .filter(|(target, file)| {
            of_pool
                .get(target)
                .is_some_and(|other| draft.get(other) != draft.get(file))
        })
        .map(|(_, file)| format!("{file}.path"))
        .collect()
}
