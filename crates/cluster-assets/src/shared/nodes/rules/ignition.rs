//! Finds what makes Ignition fail on a machine's first boot, although the config is valid. It then
//! stops in the emergency shell.

use super::machine::Machine;
use crate::shared::nodes::coreos;
use install_config::{Change, Os, Release};
use serde_json::Value;
use std::{collections::HashSet, path::Path};
use user_data::{
    accounts,
    ignition::{self, RESOURCES},
    problem::{Problem, is_decimal_mode, select},
};

/// How many levels of configs inside one another are checked.
const MAX_DEPTH: usize = 4;
const EMBEDDED: &str = "the embedded config";

/// The folders of Flatcar that are read-only, apart from the link `/usr/share/oem`.
const READ_ONLY_ON_FLATCAR: &str = "/usr /bin /sbin /lib /lib64";
/// Files that users often replace, and that both Flatcar and CoreOS have before Ignition runs.
const EXISTING: &str = "/etc/group /etc/hosts /etc/inputrc /etc/issue /etc/motd /etc/nsswitch.conf \
    /etc/os-release /etc/passwd /etc/profile /etc/security/limits.conf /etc/shadow /etc/shells \
    /etc/ssh/sshd_config";
const EXISTING_ON_FLATCAR: &str =
    "/etc/coreos/update.conf /etc/flatcar/update.conf /etc/lsb-release";
const EXISTING_ON_COREOS: &str = "/etc/audit/auditd.conf /etc/bashrc /etc/chrony.conf \
    /etc/containers/policy.json /etc/containers/registries.conf /etc/environment /etc/login.defs \
    /etc/NetworkManager/NetworkManager.conf /etc/selinux/config /etc/ssh/ssh_config /etc/sudoers \
    /etc/sysconfig/chronyd /home/core/.bash_profile /home/core/.bashrc /var/home/core/.bash_profile \
    /var/home/core/.bashrc";

/// An operating system that boots by Ignition.
#[derive(Clone, Copy, PartialEq)]
enum System {
    Flatcar,
    FedoraCoreos,
    /// Red Hat's CoreOS, or CentOS Stream's on OKD.
    OpenShift,
}

/// Returns the problems in `content`, the Ignition config at `path`.
pub(super) fn problems(path: &str, content: &[u8], machine: Machine) -> Vec<Problem> {
    let config: Value = match serde_json::from_slice(content) {
        Ok(config) => config,
        Err(error) => {
            let text = format!(
                "line {} is not valid JSON, so Ignition would reject the file",
                error.line()
            );
            let fix = "correct it, and save it as UTF-8 without a byte order mark";
            return vec![Problem::new("", text, fix)];
        }
    };
    let mut problems = validate_with_children(&config, MAX_DEPTH);
    if !problems.is_empty() || path.starts_with("pointers/") {
        return problems;
    }
    let system = match machine.node.os {
        Some(Os::Flatcar) => System::Flatcar,
        Some(_) => System::FedoraCoreos,
        None => System::OpenShift,
    };
    let merged = ignition::flatten(config.clone());
    // An edit to a role's file also becomes a MachineConfig, whose files always overwrite.
    let is_role_file = !path.contains('/') && !path.starts_with("bootstrap");
    problems.extend(version_problem(&merged, system, machine.release));
    problems.extend(path_problems(&merged, system, is_role_file));
    problems.extend(coreos_layout_problem(&merged, system));
    problems.extend(mode_problems(&merged));
    problems.extend(account_problems(&merged, system));
    problems.extend(enabling_problems(&merged));
    if merged != config {
        problems = Vec::from_iter(problems.into_iter().map(|problem| problem.within(EMBEDDED)));
    }
    problems
}

/// Validates a config and those that it embeds, and compares embedded content with its hash.
fn validate_with_children(config: &Value, depth: usize) -> Vec<Problem> {
    let mut problems = ignition::validate(config);
    for (pointer, resource) in RESOURCES.iter().flat_map(|pattern| select(config, pattern)) {
        let hash = resource["verification"]["hash"].as_str();
        let is_config = pointer.starts_with("/ignition/config/") && depth > 0;
        let is_needed = hash.is_some() || is_config;
        let Some(content) = is_needed.then(|| ignition::content(resource)).flatten() else {
            continue;
        };
        let is_wrong = match hash.and_then(|hash| hash.split_once('-')) {
            Some(("sha256", digest)) => !digest.eq_ignore_ascii_case(&pki::sha256_hex(&content)),
            Some(("sha512", digest)) => !digest.eq_ignore_ascii_case(&pki::sha512_hex(&content)),
            _ => false,
        };
        if is_wrong {
            let pointer = format!("{pointer}/verification/hash");
            let fix = "use the hash of the uncompressed content, or remove the hash";
            problems.push(Problem::new(pointer, "does not match the content", fix));
        }
        if is_config {
            let child = serde_json::from_slice(&content).unwrap_or_default();
            let found = validate_with_children(&child, depth - 1).into_iter();
            problems.extend(found.map(|problem| problem.within(EMBEDDED)));
        }
    }
    problems
}

fn version_problem(config: &Value, system: System, release: Option<&Release>) -> Option<Problem> {
    let (name, newest) = match (system, release) {
        (System::Flatcar, _) => ("Flatcar", 5),
        (System::FedoraCoreos, _) => return None,
        (System::OpenShift, Some(release)) if !release.has(Change::Ignition35) => {
            ("this release", 4)
        }
        (System::OpenShift, Some(release)) if release.is_okd => return None,
        (System::OpenShift, _) => ("OpenShift", 5),
    };
    (ignition::minor_version(config)? > newest).then(|| {
        let text = format!("is newer than Ignition on {name} supports");
        let fix = format!("use 3.{newest}.0 or earlier");
        Problem::new("/ignition/version", text, fix)
    })
}

/// Finds on Flatcar what Butane makes of `boot_device` or `grub`, which only the variant `fcos` has.
/// It is for CoreOS's partitions, and Flatcar's have other names.
fn coreos_layout_problem(config: &Value, system: System) -> Option<Problem> {
    if system != System::Flatcar {
        return None;
    }
    let find = |pattern, wanted: &str| {
        let mut found = select(config, pattern).into_iter();
        found.find(|(_, value)| *value == wanted)
    };
    let makes_root = find("/storage/disks/*/partitions/*/label", "root").is_some();
    let (pointer, _) = find("/storage/luks/*/device", "/dev/disk/by-partlabel/root")
        .filter(|_| !makes_root)
        .or_else(|| find("/storage/raid/*/devices/*", "/dev/disk/by-partlabel/boot-1"))
        .or_else(|| find("/storage/files/*/path", "/boot/grub2/user.cfg"))?;
    let text = "is part of Fedora CoreOS's boot disk, which Flatcar does not have";
    let fix = "in the Butane config, set `variant: flatcar` and remove boot_device and grub; or \
        set node.os to fedora-coreos";
    Some(Problem::new(pointer, text, fix))
}

fn has_word(words: &str, wanted: &str) -> bool {
    words.split_whitespace().any(|word| word == wanted)
}

fn is_writable(path: &str, system: System) -> bool {
    let is_in = |folders: &str| {
        let mut folders = folders.split_whitespace();
        folders.any(|folder| Path::new(path).starts_with(folder))
    };
    match system {
        System::Flatcar => !is_in(READ_ONLY_ON_FLATCAR) || is_in("/usr/share/oem"),
        System::FedoraCoreos | System::OpenShift => coreos::is_writable(path),
    }
}

fn exists_in_image(path: &str, system: System) -> bool {
    has_word(EXISTING, path)
        || match system {
            System::Flatcar => has_word(EXISTING_ON_FLATCAR, path),
            System::FedoraCoreos if path == "/etc/resolv.conf" => true,
            System::FedoraCoreos | System::OpenShift => has_word(EXISTING_ON_COREOS, path),
        }
}

/// Finds the paths that Ignition cannot write: those that are read-only, that exist already, or
/// that lie below a file.
fn path_problems(config: &Value, system: System, always_overwrites: bool) -> Vec<Problem> {
    let files = select(config, "/storage/files/*/path");
    let files: HashSet<&str> = files.iter().filter_map(|(_, path)| path.as_str()).collect();
    let mut problems = Vec::new();
    for kind in ["files", "directories", "links", "filesystems"] {
        for (pointer, item) in select(config, &format!("/storage/{kind}/*")) {
            let Some(path) = item["path"].as_str().filter(|path| !path.is_empty()) else {
                continue;
            };
            let replaces = item["contents"]["source"].is_string() || kind == "links";
            let may_replace = item["overwrite"] == true || always_overwrites;
            let mut folders = Path::new(path).ancestors().skip(1).filter_map(Path::to_str);
            let (text, fix) = if !is_writable(path, system) {
                (
                    "is read-only on this OS",
                    "use a path under /etc, /opt or /var",
                )
            } else if folders.any(|folder| files.contains(folder)) {
                (
                    "has a file as its parent directory",
                    "change one of the two paths",
                )
            } else if replaces && !may_replace && exists_in_image(path, system) {
                ("already exists on this OS", "add \"overwrite\": true")
            } else {
                continue;
            };
            let text = format!("is {path}, which {text}, so Ignition would fail");
            problems.push(Problem::new(format!("{pointer}/path"), text, fix).concerning(path));
        }
    }
    problems
}

fn mode_problems(config: &Value) -> Vec<Problem> {
    let takes_special_bits = ignition::minor_version(config) >= Some(6);
    let mut problems = Vec::new();
    for pattern in ["/storage/files/*", "/storage/directories/*"] {
        for (pointer, item) in select(config, pattern) {
            let mode = item["mode"].as_i64().unwrap_or(0);
            let (text, fix) = if is_decimal_mode(mode) {
                let meant = i64::from_str_radix(&mode.to_string(), 8).unwrap_or(mode);
                let text = format!("is read as a decimal number, which is mode 0{mode:o}");
                (text, format!("write {meant} to get mode 0{mode}"))
            } else if mode > 0o777 && !takes_special_bits {
                let text =
                    "has a setuid, setgid or sticky bit, which Ignition drops before spec 3.6.0";
                (text.into(), "set that bit with chmod in a unit".into())
            } else {
                continue;
            };
            let problem = Problem::new(format!("{pointer}/mode"), text, fix);
            problems.push(problem.concerning(item["path"].as_str().unwrap_or("")));
        }
    }
    problems
}

/// Finds the users and groups that are named, but that neither the OS nor the config has.
fn account_problems(config: &Value, system: System) -> Vec<Problem> {
    let strings = |pattern| {
        let values = select(config, pattern).into_iter();
        HashSet::<&str>::from_iter(values.filter_map(|(_, value)| value.as_str()))
    };
    // OpenShift's machine config server adds no account, but any other config might.
    let sources = strings("/ignition/config/merge/*/source");
    let paths = strings("/storage/files/*/path");
    if sources.iter().any(|url| !url.contains(":22623/config/"))
        || paths.contains("/etc/passwd")
        || paths.contains("/etc/group")
    {
        return Vec::new();
    }
    let users = strings("/passwd/users/*/name");
    let groups = &strings("/passwd/groups/*/name") | &users;
    let mut problems = Vec::new();
    for (pattern, declared, list) in [
        ("/storage/files/*/user/name", &users, "users"),
        ("/storage/directories/*/user/name", &users, "users"),
        ("/storage/links/*/user/name", &users, "users"),
        ("/storage/files/*/group/name", &groups, "groups"),
        ("/storage/directories/*/group/name", &groups, "groups"),
        ("/storage/links/*/group/name", &groups, "groups"),
        ("/passwd/users/*/groups/*", &groups, "groups"),
        ("/passwd/users/*/primaryGroup", &groups, "groups"),
    ] {
        for (pointer, name) in select(config, pattern) {
            let name = name.as_str().unwrap_or("");
            let is_in_image = accounts::exists_with_ignition(name)
                && (name, system) != ("docker", System::OpenShift);
            let is_id = pointer.starts_with("/passwd") && name.parse::<u32>().is_ok();
            if !name.is_empty() && !is_in_image && !is_id && !declared.contains(name) {
                let text = format!("is not one of the {list} on this OS, so Ignition would fail");
                problems.push(Problem::new(
                    pointer,
                    text,
                    format!("add it to passwd.{list}"),
                ));
            }
        }
    }
    problems
}

/// Finds the units that are enabled but would never start, since they have no `[Install]` section
/// and no other unit names them.
fn enabling_problems(config: &Value) -> Vec<Problem> {
    let units = select(config, "/systemd/units/*");
    let texts = Vec::from_iter(units.iter().map(|(_, unit)| unit.to_string()));
    let links = config["storage"]["links"].to_string();
    let mut problems = Vec::new();
    for (index, (pointer, unit)) in units.iter().enumerate() {
        let has_text = unit["contents"]
            .as_str()
            .is_some_and(|text| !text.is_empty());
        if unit["enabled"] != true || !has_text || texts[index].contains("[Install]") {
            continue;
        }
        let name = unit["name"].as_str().unwrap_or("");
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        let mut others = texts
            .iter()
            .enumerate()
            .filter(|(other, _)| *other != index);
        let is_named = others.any(|(_, text)| text.contains(stem)) || links.contains(name);
        if !is_named {
            problems.push(Problem::new(
                format!("{pointer}/enabled"),
                "has no effect on a unit without [Install], so the unit would never start",
                "add [Install] with WantedBy=multi-user.target",
            ));
        }
    }
    problems
}
