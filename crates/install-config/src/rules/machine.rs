//! What `node` puts on the machine itself, on any distribution: files, time servers and kernel arguments.

use crate::{
    draft::Draft,
    lint::Lint,
    syntax::{self, matches_pattern},
};
use std::collections::BTreeSet;

const CHRONY: &str = "/etc/chrony.conf";

pub(super) fn apply(draft: &mut Draft) {
    for owner in draft.node_owners() {
        let node = format!("{owner}.node");
        files(draft, &node);
        for path in draft.items(&format!("{node}.ntp")) {
            draft.check(
                &path,
                syntax::is_host,
                "is not a host's name or address",
                "write one such as ntp.example.com",
            );
        }
        for path in draft.items(&format!("{node}.kernelArguments")) {
            let is_word = |text: &str| matches_pattern!(text, r"\w[-\w.,:=/@+%\[\]!^*]*");
            draft.check(
                &path,
                is_word,
                "is not one plain word of a kernel's command line",
                "give each its own item, without quotes or signs of the shell",
            );
        }
    }
    if draft.is_openshift() {
        for pool in draft.pools() {
            openshift_pool(draft, &pool);
        }
        for (host, pool) in draft.hosts() {
            if host != pool && draft.has(&format!("{host}.node")) {
                openshift_host(draft, &host, &pool);
            }
        }
    }
}

fn files(draft: &mut Draft, node: &str) {
    let os = draft.text(&format!("{node}.os"));
    let list = format!("{node}.files");
    let paths: BTreeSet<String> = draft
        .items(&list)
        .iter()
        .map(|file| draft.text(&format!("{file}.path")))
        .collect();
    for file in draft.items(&list) {
        let (path, mode) = (format!("{file}.path"), format!("{file}.mode"));
        draft.require(&path, "add where the file goes");
        note_secrecy(draft, &file);
        if os == "windows" {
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
            "is not an absolute path in its shortest form",
            "write one such as /etc/a.conf",
        );
        draft.check(
            &mode,
            |text| matches_pattern!(text, "0?[0-7]{3}"),
            "is not a file's mode",
            "write one in octal, such as \"0600\"",
        );
        let is_below_file = |text: &str| {
            text.match_indices('/')
                .any(|(end, _)| end > 0 && paths.contains(&text[..end]))
        };
        draft.check(
            &path,
            |text| !is_below_file(text),
            "lies below another of the files",
            "correct one",
        );
        if ["", "flatcar", "fedora-coreos"].contains(&os.as_str()) {
            let is_writable = |text: &str| {
                !matches_pattern!(text, "/(usr|s?bin|lib|lib64)/.*")
                    || os != "flatcar" && text.starts_with("/usr/local/")
            };
            draft.check(
                &path,
                is_writable,
                "lies in /usr or a link to it, which is read-only on this OS",
                "use /etc, /opt or /var",
            );
        }
        if draft.is_openshift() && draft.has(&format!("{node}.ntp")) {
            draft.check(
                &path,
                |text| text != CHRONY,
                "is written from ntp too",
                "keep one of the two",
            );
        }
    }
    draft.unique_in(&list, "path");
}

fn note_secrecy(draft: &mut Draft, file: &str) {
    let content = format!("{file}.content");
    let is_private = draft
        .text(&format!("{file}.mode"))
        .ends_with(['0', '1', '2', '3']);
    match draft.is_confidential.get(&content) {
        Some(true) => draft.set(&format!("{file}.isConfidential"), true),
        None if is_private && draft.has(&content) => draft.inline_secrets.push(content),
        _ => {}
    }
}

fn is_clean_path(path: &str) -> bool {
    let is_name = |part: &str| !["", ".", ".."].contains(&part) && !part.contains(char::is_control);
    path.strip_prefix('/')
        .is_some_and(|rest| rest.split('/').all(is_name))
}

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
        let problem = "is not used: on OpenShift, only the files of listed hosts hold a network";
        draft.warn(
            Lint::UnusedSetting,
            &network,
            problem,
            "add hosts to the pool",
        );
    }
}

/// A pool's MachineConfig reaches each of its hosts, and wins over the host's own file.
fn openshift_host(draft: &mut Draft, host: &str, pool: &str) {
    let (own, shared) = (
        draft.get(host)["node"].clone(),
        draft.get(pool)["node"].clone(),
    );
    let fix = "set it for each host, and not for the pool";
    for field in ["files", "kernelArguments"] {
        let [own, shared] =
            [&own, &shared].map(|node| node[field].as_array().cloned().unwrap_or_default());
        let path = format!("{host}.node.{field}");
        for (index, item) in own.iter().enumerate() {
            if item.is_object()
                && shared
                    .iter()
                    .any(|other| other["path"] == item["path"] && other != item)
            {
                draft.error(
                    &format!("{path}[{index}].path"),
                    "is also a file of the pool, whose MachineConfig would replace it",
                    fix,
                );
            }
        }
        if shared.iter().any(|item| !own.contains(item)) && !draft.has_error(&path) {
            draft.warn(
                Lint::UnusedSetting,
                &path,
                "cannot replace the pool's list on OpenShift, so the host gets both",
                "repeat the pool's items here",
            );
        }
    }
    if !shared["ntp"].is_null() && own["ntp"] != shared["ntp"] {
        draft.error(
            &format!("{host}.node.ntp"),
            "differs from the pool's, whose MachineConfig would replace it",
            fix,
        );
    }
}
