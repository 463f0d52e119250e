//! Checks the Ignition config of a MachineConfig, for which the machine config operator has
//! stricter rules than Ignition itself.

use super::inspector::Inspector;
use crate::shared::nodes::coreos;
use serde_json::Value;
use std::collections::BTreeSet;
use user_data::problem::is_decimal_mode;

/// The versions of spec 3 that the machine config operator reads.
const VERSIONS: [&str; 6] = ["3.0.0", "3.1.0", "3.2.0", "3.3.0", "3.4.0", "3.5.0"];
/// The versions of spec 2 that the machine config operator converts to spec 3.
const OLD_VERSIONS: [&str; 3] = ["2.0.0", "2.1.0", "2.2.0"];
/// The lists under `storage` whose entries create something at a path.
const NODE_LISTS: [&str; 3] = ["files", "directories", "links"];

/// Checks the Ignition config at the pointer `at`. `with_content` has the paths of the files to
/// which any MachineConfig gives content, since another may then change only their mode or owner.
pub(crate) fn check(object: &mut Inspector, at: &str, with_content: &BTreeSet<&str>) {
    let version_at = format!("{at}/ignition/version");
    let version = object.text(&version_at);
    let is_old = OLD_VERSIONS.contains(&version);
    if is_old {
        old_spec(object, at);
    } else if !VERSIONS.contains(&version) {
        return object.refuse(
            &version_at,
            "is missing, or is a version that the machine config operator does not support",
            "use a version that every OpenShift release supports, such as 3.2.0",
        );
    } else {
        let problems = user_data::ignition::validate(object.get(at));
        for problem in &problems {
            object.refuse(
                &format!("{at}{}", problem.pointer),
                &problem.text,
                &problem.fix,
            );
        }
        if !problems.is_empty() {
            return;
        }
    }
    for file in object.items(&format!("{at}/storage/files")) {
        let has_content = is_old || with_content.contains(object.text(&format!("{file}/path")));
        content(object, &file, has_content);
    }
    for list in NODE_LISTS {
        for node in object.items(&format!("{at}/storage/{list}")) {
            mode(object, &format!("{node}/mode"), list == "files");
            writable(object, &format!("{node}/path"));
        }
    }
    for file_system in object.items(&format!("{at}/storage/filesystems")) {
        let path = format!("{file_system}/path");
        if !is_old && object.has(&path) {
            writable(object, &path);
        }
    }
}

/// Returns the paths of the files to which an Ignition config gives content.
pub(super) fn paths_with_content(config: &Value) -> impl Iterator<Item = &str> {
    let files = config["storage"]["files"].as_array().into_iter().flatten();
    files
        .filter(|file| file["contents"]["source"].is_string())
        .filter_map(|file| file["path"].as_str())
}

/// Refuses the parts of a config of spec 2 that the operator cannot convert to spec 3.
fn old_spec(object: &mut Inspector, at: &str) {
    let networkd = format!("{at}/networkd/units");
    if object.has(&networkd) {
        let fix = "add NetworkManager keyfiles to storage.files";
        object.refuse(
            &networkd,
            "OpenShift nodes do not run systemd-networkd",
            fix,
        );
    }
    for user in object.items(&format!("{at}/passwd/users")) {
        let name = format!("{user}/name");
        if object.text(&name) != "core" {
            let problem = "an Ignition spec 2 config may have only the user `core`";
            object.refuse(&name, problem, "remove this user");
        }
    }
    for list in NODE_LISTS {
        for node in object.items(&format!("{at}/storage/{list}")) {
            let file_system = format!("{node}/filesystem");
            if object.text(&file_system) != "root" {
                let problem =
                    "an Ignition spec 2 config can write only to the file system named `root`";
                object.refuse(&file_system, problem, "set `filesystem: root`");
            }
        }
    }
}

/// Refuses a file whose content is not wholly in the config. The machine config daemon compares
/// each file with that content, and marks the node as degraded if it cannot.
fn content(object: &mut Inspector, file: &str, has_content_elsewhere: bool) {
    let (append, source) = (format!("{file}/append"), format!("{file}/contents/source"));
    if object.has(&append) && *object.get(&append) != false {
        object.refuse(
            &append,
            "the machine config daemon cannot append to a file",
            "put the whole file in `contents`, or use a drop-in directory",
        );
    } else if object.has(&source) && !object.text(&source).starts_with("data:") {
        object.refuse(
            &source,
            "the machine config daemon does not download a file's content",
            "embed the content as a data URL: data:;base64,...",
        );
    } else if object.get(&source).is_null()
        && object.get(&format!("{file}/overwrite")).is_null()
        && !has_content_elsewhere
    {
        // The controller adds `overwrite: true`, which the server then refuses without a source.
        object.refuse(
            file,
            "has no contents.source, so the machine config server could not serve it",
            "add contents.source; use \"data:,\" for an empty file. If the file uses Butane's \
             `inline`, translate it with butane first",
        );
    }
}

/// Refuses a mode that was meant as octal but written in decimal, and a file's setuid, setgid or
/// sticky bit, which the operator refuses or drops.
fn mode(object: &mut Inspector, pointer: &str, is_file: bool) {
    let Some(mode) = object.get(pointer).as_i64() else {
        return;
    };
    if is_decimal_mode(mode)
        && let Ok(meant) = i64::from_str_radix(&mode.to_string(), 8)
    {
        let problem = format!("{mode} is read as a decimal number, which is mode 0{mode:o}");
        object.refuse(
            pointer,
            problem,
            format!("to get mode 0{mode}, write {meant}"),
        );
    } else if is_file && mode > 0o777 {
        object.refuse(
            pointer,
            "the machine config operator does not support setuid, setgid or sticky bits on a file",
            "use a mode up to 0777 (511 in decimal)",
        );
    }
}

/// Refuses a path that Ignition cannot create, since CoreOS mounts `/` and `/usr` read-only.
fn writable(object: &mut Inspector, pointer: &str) {
    let path = object.text(pointer);
    if !coreos::is_writable(path) {
        object.refuse(
            pointer,
            format!("{path} is in a read-only part of CoreOS, so the node would not boot"),
            "use a path under /etc, /var, /opt or /usr/local",
        );
    }
}
