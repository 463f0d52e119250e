//! Checks a user's Ignition config against the rules that Ignition applies beyond the types of the
//! fields.

use super::{STORAGE_KINDS, content, parse};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;
use std::collections::BTreeSet;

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

/// Returns the reasons why Ignition would refuse a config of spec 3, each with the path of its
/// field. No message quotes the config's content.
pub fn problems(config: &Value) -> Vec<String> {
    let mut typed = config.clone();
    // `parse` refuses `replace` because a node is merged into its result. That does not apply here.
    if let Some(sources) = typed.pointer_mut("/ignition/config/replace") {
        sources.take();
    }
    if let Err(error) = parse(typed.to_string().as_bytes()) {
        return vec![error.to_string()];
    }
    let mut problems = Problems::default();
    problems.check_paths(&config["storage"]);
    problems.check_disks(&config["storage"]);
    problems.check_units(&config["systemd"]);
    let mut users = BTreeSet::new();
    for (location, user) in items(&config["passwd"], "passwd", "users") {
        problems.require(
            users.insert(user["name"].as_str()),
            &location,
            "name is there twice",
        );
    }
    problems.0
}

/// Returns each item of the list `parent[list]` with its path for messages. `location` is the
/// parent's path.
fn items<'a>(
    parent: &'a Value,
    location: &'a str,
    list: &'a str,
) -> impl Iterator<Item = (String, &'a Value)> {
    let items = parent[list].as_array().into_iter().flatten().enumerate();
    items.map(move |(index, item)| (format!("{location}.{list}[{index}]"), item))
}

/// Returns whether a path is absolute, and has no empty, `.` or `..` segment.
fn is_clean_path(path: &str) -> bool {
    let is_name = |part: &str| !["", ".", ".."].contains(&part);
    path == "/"
        || path
            .strip_prefix('/')
            .is_some_and(|rest| rest.split('/').all(is_name))
}

/// The messages about the problems found so far.
#[derive(Default)]
struct Problems(Vec<String>);

impl Problems {
    /// Records `problem` at `location` unless `condition` holds. `problem` starts with a field's
    /// name.
    fn require(&mut self, condition: bool, location: &str, problem: &str) {
        if !condition {
            self.0.push(format!("{location}.{problem}"));
        }
    }

    /// Checks that a field of `item`, if it is set, is a clean absolute path.
    fn check_path(&mut self, location: &str, item: &Value, field: &str) {
        let problem = format!("{field} is not an absolute path in its shortest form");
        self.require(
            item[field].as_str().is_none_or(is_clean_path),
            location,
            &problem,
        );
    }

    /// Checks the files, directories and links under `storage`.
    fn check_paths(&mut self, storage: &Value) {
        let mut paths = BTreeSet::new();
        for kind in STORAGE_KINDS {
            for (location, node) in items(storage, "storage", kind) {
                self.check_path(&location, node, "path");
                self.require(
                    paths.insert(node["path"].as_str()),
                    &location,
                    "path is there twice",
                );
                let is_mode = node["mode"]
                    .as_i64()
                    .is_none_or(|mode| (0..=0o7777).contains(&mode));
                self.require(is_mode, &location, "mode is no file mode");
            }
        }
        for (location, file) in items(storage, "storage", "files") {
            let has_source = file["contents"]["source"].is_string();
            self.require(
                has_source || file["overwrite"] != true,
                &location,
                "overwrite needs contents.source",
            );
            self.check_resource(&format!("{location}.contents"), &file["contents"]);
            for (location, resource) in items(file, &location, "append") {
                self.check_resource(&location, resource);
            }
        }
    }

    /// Checks a resource's compression, hash and source.
    fn check_resource(&mut self, location: &str, resource: &Value) {
        let is_known = resource["compression"]
            .as_str()
            .is_none_or(|name| ["", "gzip"].contains(&name));
        self.require(is_known, location, "compression is not gzip");
        let hash = resource["verification"]["hash"].as_str();
        let is_known =
            hash.is_none_or(|hash| hash.starts_with("sha256-") || hash.starts_with("sha512-"));
        self.require(
            is_known,
            location,
            "verification.hash starts with neither sha256- nor sha512-",
        );
        let Some(source) = resource["source"]
            .as_str()
            .filter(|source| !source.is_empty())
        else {
            return;
        };
        let scheme = source.split(':').next().unwrap_or(source);
        self.require(
            SCHEMES.contains(&scheme),
            location,
            "source is no URL that Ignition fetches",
        );
        let is_readable =
            scheme != "data" || is_strict_data_url(source) && content(resource).is_some();
        self.require(
            is_readable,
            location,
            "source is a data URL that cannot be decoded",
        );
    }

    /// Checks the disks, partitions and file systems under `storage`.
    fn check_disks(&mut self, storage: &Value) {
        for list in ["disks", "filesystems"] {
            for (location, item) in items(storage, "storage", list) {
                self.check_path(&location, item, "device");
            }
        }
        for (location, disk) in items(storage, "storage", "disks") {
            for (location, partition) in items(disk, &location, "partitions") {
                let is_named =
                    partition["label"].is_string() || partition["number"].as_u64() > Some(0);
                self.require(is_named, &location, "label or number is needed");
            }
        }
        for (location, file_system) in items(storage, "storage", "filesystems") {
            let format = file_system["format"]
                .as_str()
                .filter(|name| !name.is_empty());
            let is_known = match format {
                Some(name) => ["btrfs", "ext4", "none", "swap", "vfat", "xfs"].contains(&name),
                None => file_system["path"].is_null(),
            };
            self.require(is_known, &location, "format is missing or unknown");
        }
    }

    /// Checks the syntax of a unit's or a drop-in's `contents`.
    fn check_unit_text(&mut self, location: &str, unit: &Value) {
        let is_valid = unit["contents"].as_str().is_none_or(is_unit_text);
        self.require(
            is_valid,
            location,
            "contents has a line that is neither [Section] nor Key=value",
        );
    }

    fn check_units(&mut self, systemd: &Value) {
        let mut names = BTreeSet::new();
        for (location, unit) in items(systemd, "systemd", "units") {
            let name = unit["name"].as_str().unwrap_or("");
            let has_type = name
                .rsplit_once('.')
                .is_some_and(|(_, kind)| UNIT_TYPES.contains(&kind));
            self.require(
                has_type,
                &location,
                "name does not end in a type of unit, such as .service",
            );
            self.require(names.insert(name), &location, "name is there twice");
            self.check_unit_text(&location, unit);
            for (location, drop_in) in items(unit, &location, "dropins") {
                self.check_unit_text(&location, drop_in);
                let is_conf = drop_in["name"]
                    .as_str()
                    .is_some_and(|name| name.ends_with(".conf"));
                self.require(is_conf, &location, "name does not end in .conf");
            }
        }
    }
}

/// Returns whether Ignition's parser accepts a data URL. Unlike a browser, it refuses white space,
/// a lone `%` and missing base64 padding.
fn is_strict_data_url(source: &str) -> bool {
    let (kind, data) = source.split_once(',').unwrap_or_default();
    if kind.ends_with(";base64") {
        return BASE64_STANDARD.decode(data).is_ok();
    }
    let is_escape = |rest: &str| rest.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    !data.contains(|c: char| c == ' ' || c.is_control()) && data.split('%').skip(1).all(is_escape)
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
