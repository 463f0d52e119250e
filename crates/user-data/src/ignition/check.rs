//! Finds what Ignition refuses or ignores when it validates a config, on any operating system.

use super::{STORAGE_KINDS, content, fields, minor_version, parse};
use crate::{
    problem::{Problem, select},
    shape::Reader,
};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use std::{collections::HashSet, path::Path};

const IGNITION: Reader = Reader {
    name: "Ignition",
    refuses_unknown_keys: false,
    ignores_case: true,
};

/// The URL schemes that Ignition can fetch.
const SCHEMES: [&str; 7] = ["arn", "data", "gs", "http", "https", "s3", "tftp"];
/// The extensions that Ignition accepts in a unit's name.
const UNIT_TYPES: [&str; 12] = [
    "automount",
    "device",
    "mount",
    "path",
    "scope",
    "service",
    "slice",
    "snapshot",
    "socket",
    "swap",
    "target",
    "timer",
];
/// The places of an Ignition config that name content by a URL, as patterns for [`select`].
pub const RESOURCES: [&str; 6] = [
    "/ignition/config/merge/*",
    "/ignition/config/replace",
    "/ignition/security/tls/certificateAuthorities/*",
    "/storage/files/*/contents",
    "/storage/files/*/append/*",
    "/storage/luks/*/keyFile",
];
/// The objects that must have certain fields, with the names of those fields.
const REQUIRED: [(&str, &[&str]); 14] = [
    ("/ignition/config/merge/*", &["source"]),
    (
        "/ignition/security/tls/certificateAuthorities/*",
        &["source"],
    ),
    ("/passwd/groups/*", &["name"]),
    ("/passwd/users/*", &["name"]),
    ("/storage/directories/*", &["path"]),
    ("/storage/disks/*", &["device"]),
    ("/storage/files/*", &["path"]),
    ("/storage/filesystems/*", &["device"]),
    ("/storage/links/*", &["path", "target"]),
    ("/storage/luks/*", &["name", "device"]),
    ("/storage/luks/*/clevis/tang/*", &["url", "thumbprint"]),
    ("/storage/raid/*", &["name", "level", "devices"]),
    ("/systemd/units/*", &["name"]),
    ("/systemd/units/*/dropins/*", &["name"]),
];
/// The values that must differ. Each row has a pattern for an object, and patterns for the values
/// inside one such object.
const UNIQUE: [(&str, &[&str]); 16] = [
    ("/ignition", &["/config/merge/*/source"]),
    ("/ignition", &["/proxy/noProxy/*"]),
    (
        "/ignition",
        &["/security/tls/certificateAuthorities/*/source"],
    ),
    ("/kernelArguments", &["/shouldExist/*", "/shouldNotExist/*"]),
    ("/passwd", &["/groups/*/name"]),
    ("/passwd", &["/users/*/name"]),
    ("/passwd/users/*", &["/groups/*"]),
    ("/passwd/users/*", &["/sshAuthorizedKeys/*"]),
    ("/storage", &["/disks/*/device"]),
    (
        "/storage",
        &["/files/*/path", "/directories/*/path", "/links/*/path"],
    ),
    ("/storage", &["/filesystems/*/device"]),
    ("/storage", &["/luks/*/name"]),
    ("/storage", &["/raid/*/name"]),
    ("/storage/disks/*", &["/partitions/*/label"]),
    ("/systemd", &["/units/*/name"]),
    ("/systemd/units/*", &["/dropins/*/name"]),
];

/// Returns each problem for which Ignition would refuse `config`, or ignore a part of it. Configs
/// that it embeds are not looked into.
pub fn validate(config: &Value) -> Vec<Problem> {
    let version = config["ignition"]["version"].as_str().unwrap_or("");
    let stub = json!({"ignition": {"version": version}});
    if parse(stub.to_string().as_bytes()).is_err() {
        let text = "is not a released version of spec 3";
        return vec![Problem::new(
            "/ignition/version",
            text,
            "use a version such as 3.2.0",
        )];
    }
    let mut validation = Validation {
        config,
        problems: unreadable_fields(config),
    };
    validation.check_newer_fields();
    validation.check_unique_values();
    validation.check_paths();
    validation.check_resources();
    validation.check_partitions();
    validation.check_file_systems();
    validation.check_units();
    validation.problems
}

/// Returns a problem for each field that is unknown, is missing, or has the wrong type or form.
pub(super) fn unreadable_fields(config: &Value) -> Vec<Problem> {
    let mut problems = IGNITION.check(&fields::CONFIG, config);
    for (pattern, names) in REQUIRED {
        for (pointer, item) in select(config, pattern) {
            for name in names
                .iter()
                .filter(|name| item.is_object() && !is_set(&item[name]))
            {
                problems.push(Problem::new(
                    format!("{pointer}/{name}"),
                    "is missing",
                    "add it",
                ));
            }
        }
    }
    problems
}

/// Returns whether a value is other than its type's default, which Ignition takes as absent.
fn is_set(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => false,
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(entries) => entries.values().any(is_set),
        Value::Bool(true) | Value::Number(_) => true,
    }
}

/// An Ignition config, and the problems found in it so far.
struct Validation<'a> {
    config: &'a Value,
    problems: Vec<Problem>,
}

impl Validation<'_> {
    fn add(&mut self, pointer: impl ToString, text: impl ToString, fix: impl ToString) {
        self.problems.push(Problem::new(pointer, text, fix));
    }

    /// Reports each field that the config's spec version does not have yet.
    fn check_newer_fields(&mut self) {
        let version = minor_version(self.config).unwrap_or(0);
        for (pattern, since) in fields::NEWER {
            for (pointer, value) in select(self.config, pattern) {
                // For `shouldExist`, false is the value that asks for something.
                let is_used = is_set(value) || *value == false && pattern.ends_with("shouldExist");
                if version < since && is_used {
                    let text = format!("is not in spec 3.{version}.0, so Ignition ignores it");
                    self.add(
                        pointer,
                        text,
                        format!("set ignition.version to 3.{since}.0"),
                    );
                }
            }
        }
    }

    fn check_unique_values(&mut self) {
        for (scope, patterns) in UNIQUE {
            for (start, object) in select(self.config, scope) {
                let mut seen = HashSet::new();
                for (rest, value) in patterns.iter().flat_map(|pattern| select(object, pattern)) {
                    if !seen.insert(value) {
                        self.add(
                            format!("{start}{rest}"),
                            "is a duplicate",
                            "remove the duplicate",
                        );
                    }
                }
            }
        }
    }

    /// Checks the files, directories and links.
    fn check_paths(&mut self) {
        let links = select(self.config, "/storage/links/*/path");
        let links: HashSet<&str> = links.iter().filter_map(|(_, path)| path.as_str()).collect();
        let units = unit_paths(self.config);
        for kind in STORAGE_KINDS {
            for (pointer, node) in select(self.config, &format!("/storage/{kind}/*")) {
                let path = node["path"].as_str().unwrap_or("");
                let mut folders = Path::new(path).ancestors().skip(1).filter_map(Path::to_str);
                if folders.any(|folder| links.contains(folder)) {
                    let fix = "use the path that the link points to";
                    self.add(
                        format!("{pointer}/path"),
                        "is under a link that this config creates",
                        fix,
                    );
                }
                if units.contains(path) {
                    let text = "is also written from systemd.units";
                    self.add(format!("{pointer}/path"), text, "keep one of the two");
                }
                if node["mode"]
                    .as_f64()
                    .is_some_and(|mode| !(0.0..=f64::from(0o7777)).contains(&mode))
                {
                    let fix = "write it in decimal, such as 420 for 0644";
                    self.add(format!("{pointer}/mode"), "is not a valid file mode", fix);
                }
                for owner in ["user", "group"] {
                    if is_set(&node[owner]["id"]) && is_set(&node[owner]["name"]) {
                        let text = "has both an id and a name";
                        self.add(
                            format!("{pointer}/{owner}"),
                            text,
                            "keep either the id or the name",
                        );
                    }
                }
                let has_source = node["contents"]["source"].is_string();
                if kind == "files" && node["overwrite"] == true && !has_source {
                    let fix = "add the source, or remove overwrite";
                    self.add(format!("{pointer}/overwrite"), "needs contents.source", fix);
                }
            }
        }
    }

    fn check_resources(&mut self) {
        let config = self.config;
        for (pointer, resource) in RESOURCES.iter().flat_map(|pattern| select(config, pattern)) {
            let source = resource["source"].as_str().unwrap_or("");
            if resource["source"].is_null() && is_set(&resource["verification"]["hash"]) {
                self.add(
                    format!("{pointer}/verification"),
                    "needs a source",
                    "add a source",
                );
            }
            if is_set(&resource["httpHeaders"]) && !fields::is_http_url(source) {
                let text = "needs an http or https source";
                self.add(format!("{pointer}/httpHeaders"), text, "remove it");
            }
            let scheme = source.split(':').next().unwrap_or(source).to_lowercase();
            let pointer = format!("{pointer}/source");
            if !source.is_empty() && !SCHEMES.contains(&scheme.as_str()) {
                let fix = "use an http or https URL, or a data URL for the content itself";
                self.add(pointer, "is not a URL that Ignition can fetch", fix);
            } else if scheme == "data"
                && (!is_strict_data_url(source) || content(resource).is_none())
            {
                let fix = "encode the content in base64 on one line, and check `compression`";
                self.add(pointer, "is a data URL that cannot be decoded", fix);
            }
        }
    }

    fn check_partitions(&mut self) {
        for (start, disk) in select(self.config, "/storage/disks/*") {
            let (mut numbers, mut extents) = (HashSet::new(), Vec::new());
            for (rest, partition) in select(disk, "/partitions/*") {
                let pointer = format!("{start}{rest}");
                let number = partition["number"].as_u64().filter(|number| *number > 0);
                match number {
                    None if partition["label"].is_null() => {
                        self.add(
                            &pointer,
                            "has neither a label nor a number",
                            "add a label or a number",
                        );
                    }
                    Some(number) if !numbers.insert(number) => {
                        self.add(
                            format!("{pointer}/number"),
                            "is a duplicate",
                            "change one of the duplicates",
                        );
                    }
                    _ => {}
                }
                let settings = ["label", "guid", "typeGuid", "startMiB", "sizeMiB"];
                if partition["shouldExist"] == false
                    && settings.iter().any(|name| is_set(&partition[name]))
                {
                    self.add(
                        &pointer,
                        "is marked for deletion, but also has settings",
                        "set only its number",
                    );
                }
                if let Some(first) = partition["startMiB"].as_u64().filter(|first| *first > 0)
                    && let Some(size) = partition["sizeMiB"].as_u64()
                {
                    extents.push((first, first.saturating_add(size.max(1)), pointer));
                }
            }
            extents.sort();
            for ((_, end, _), (first, _, pointer)) in extents.iter().zip(extents.iter().skip(1)) {
                if first < end {
                    self.add(
                        pointer,
                        "overlaps another partition",
                        "correct startMiB or sizeMiB",
                    );
                }
            }
        }
    }

    fn check_file_systems(&mut self) {
        for (pointer, file_system) in select(self.config, "/storage/filesystems/*") {
            let settings = [
                "path",
                "label",
                "uuid",
                "wipeFilesystem",
                "options",
                "mountOptions",
            ];
            let longest_label = match file_system["format"].as_str().unwrap_or("") {
                "" if !settings.iter().any(|name| is_set(&file_system[name])) => continue,
                "none" => continue,
                "btrfs" => 256,
                "ext4" => 16,
                "swap" => 15,
                "vfat" => 11,
                "xfs" => 12,
                _ => {
                    let fix = "use one of: btrfs, ext4, swap, vfat, xfs, none";
                    self.add(format!("{pointer}/format"), "is missing or unknown", fix);
                    continue;
                }
            };
            if file_system["label"]
                .as_str()
                .is_some_and(|label| label.len() > longest_label)
            {
                let fix = format!("use at most {longest_label} bytes");
                self.add(
                    format!("{pointer}/label"),
                    "is too long for the format",
                    fix,
                );
            }
        }
    }

    fn check_units(&mut self) {
        for (pattern, extensions, text) in [
            (
                "/systemd/units/*",
                &UNIT_TYPES[..],
                "does not end in a unit type, such as .service",
            ),
            (
                "/systemd/units/*/dropins/*",
                &["conf"],
                "does not end in .conf",
            ),
        ] {
            for (pointer, unit) in select(self.config, pattern) {
                let has_extension = |name: &str| {
                    let extension = name.rsplit_once('.');
                    extension.is_some_and(|(_, extension)| extensions.contains(&extension))
                };
                if !unit["name"].as_str().is_none_or(has_extension) {
                    self.add(format!("{pointer}/name"), text, "rename it");
                }
                if !unit["contents"].as_str().is_none_or(is_unit_text) {
                    self.add(
                        format!("{pointer}/contents"),
                        "has a line that is neither [Section] nor Key=value",
                        "correct it, or end the line before it with a backslash",
                    );
                }
            }
        }
    }
}

/// Returns the paths of the unit files and drop-ins that a config's `systemd.units` writes.
fn unit_paths(config: &Value) -> HashSet<String> {
    let mut paths = HashSet::new();
    for (_, unit) in select(config, "/systemd/units/*") {
        let path = format!(
            "/etc/systemd/system/{}",
            unit["name"].as_str().unwrap_or("")
        );
        for (_, drop_in) in select(unit, "/dropins/*") {
            let name = drop_in["name"].as_str().unwrap_or("");
            paths.extend(is_set(&drop_in["contents"]).then(|| format!("{path}.d/{name}")));
        }
        paths.extend(is_set(&unit["contents"]).then_some(path));
    }
    paths
}

/// Returns whether Ignition's parser accepts a data URL. Unlike a browser, it refuses white space,
/// most brackets and quotes, a lone `%`, a malformed media type and missing base64 padding.
fn is_strict_data_url(source: &str) -> bool {
    let (kind, data) = source.split_once(',').unwrap_or_default();
    let media_type = kind.split([':', ';']).nth(1).unwrap_or("");
    if kind.contains(' ') || !media_type.is_empty() && !media_type.contains('/') {
        return false;
    } else if kind.ends_with(";base64") {
        return BASE64_STANDARD.decode(data).is_ok();
    }
    let is_escape = |rest: &str| rest.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    let is_allowed = |c: char| c.is_ascii_graphic() && !"\"#<>[\\]^`{|}".contains(c);
    data.chars().all(is_allowed) && data.split('%').skip(1).all(is_escape)
}

/// Returns whether text has the syntax of a systemd unit. From the first section on, each line must
/// be blank, a section header, a setting, a comment or a continuation.
fn is_unit_text(text: &str) -> bool {
    let (mut is_in_section, mut is_continued) = (false, false);
    for line in text.lines().map(str::trim) {
        if !is_continued && line.starts_with('[') {
            is_in_section = true;
            if !line.ends_with(']') {
                return false;
            }
        } else if is_in_section
            && !is_continued
            && !line.is_empty()
            && !line.starts_with(['#', ';'])
            && !line.contains('=')
        {
            return false;
        }
        is_continued = line.ends_with('\\');
    }
    true
}
