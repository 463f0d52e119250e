//! Checks a user's Ignition config for errors that would make Ignition refuse it, such as relative
//! paths, duplicate names and malformed systemd units.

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

/// Returns a message for each problem found that would make Ignition refuse `config`, such as
/// `storage.files[0].path is there twice`. No message quotes the config's content, which may be
/// secret.
pub fn problems(config: &Value) -> Vec<String> {
    let mut typed = config.clone();
    // `parse` refuses `replace`, which would discard what is merged in. Nothing is merged here.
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

/// Returns each item of the JSON array `parent[list]`, with its field path for messages, such as
/// `storage.files[0]`. `location` is the field path of `parent`.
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

/// The error messages collected so far while checking an Ignition config.
#[derive(Default)]
struct Problems(Vec<String>);

impl Problems {
    /// Records the message `{location}.{problem}` if `condition` is false. `location` is a field
    /// path such as `storage.files[0]`, and `problem` starts with a field's name: "mode is no file
    /// mode".
    fn require(&mut self, condition: bool, location: &str, problem: &str) {
        if !condition {
            self.0.push(format!("{location}.{problem}"));
        }
    }

    /// Records a problem if `item[field]` is set but is not an absolute, normalized path.
    /// `location` is the field path of `item`, for the message.
    fn check_path(&mut self, location: &str, item: &Value, field: &str) {
        let problem = format!("{field} is not an absolute path in its shortest form");
        self.require(
            item[field].as_str().is_none_or(is_clean_path),
            location,
            &problem,
        );
    }

    /// Records problems in the files, directories and links of an Ignition config's `storage`, such
    /// as a duplicate path or an invalid mode.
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

    /// Records a problem for each of an Ignition resource's `compression`, `verification.hash` and
    /// `source` that is invalid. `location` is the resource's field path, for messages.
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

    /// Records problems in the disks, partitions and file systems of an Ignition config's
    /// `storage`.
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

    /// Records a problem if the `contents` of a systemd unit or drop-in is not in unit file syntax.
    /// `location` is the field path of `unit`, for the message.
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
