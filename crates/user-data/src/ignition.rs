//! Writes, reads and merges Ignition configs.

mod check;
mod fields;

pub use check::{RESOURCES, validate};

use crate::{Account, Error, Node, failed, gzip};
use base64::{Engine, prelude::BASE64_STANDARD};
use ignition_config::v3_2 as spec;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::{HashMap, HashSet, hash_map::Entry};

/// The Ignition spec version of the configs that this crate generates. A config with kernel
/// arguments gets 3.3.0 instead.
pub const VERSION: &str = "3.2.0";

/// The released versions of Ignition's spec 3.
const RELEASED_VERSIONS: [&str; 7] = [
    "3.0.0", "3.1.0", "3.2.0", "3.3.0", "3.4.0", "3.5.0", "3.6.0",
];
/// How many levels deep [`flatten`] follows Ignition configs that are embedded in one another.
const MAX_NESTED_CONFIGS: usize = 4;
/// The characters that must be percent-encoded in a data URL for Ignition to parse it.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'/')
    .remove(b':')
    .remove(b'=')
    .remove(b'$')
    .remove(b'(')
    .remove(b')')
    .remove(b'+')
    .remove(b',')
    .remove(b';')
    .remove(b'&')
    .remove(b'\'')
    .remove(b'*')
    .remove(b'!')
    .remove(b'@');
/// The lists under an Ignition config's `storage` whose entries create something at a path. No two
/// entries in them may have the same path.
const STORAGE_KINDS: [&str; 3] = ["files", "directories", "links"];

/// Encodes bytes as a base64 data URL.
pub(crate) fn data_url(bytes: &[u8]) -> String {
    format!(
        "data:text/plain;charset=utf-8;base64,{}",
        BASE64_STANDARD.encode(bytes)
    )
}

/// Returns the bytes that an Ignition resource (an object with `source` and `compression`) embeds,
/// decoded and decompressed. Returns `None` if `source` is not a data URL, or its data is corrupt.
pub fn content(resource: &Value) -> Option<Vec<u8>> {
    let (bytes, _) = data_url::DataUrl::process(resource["source"].as_str()?)
        .ok()?
        .decode_to_vec()
        .ok()?;
    if resource["compression"] == "gzip" {
        gzip::decompress(&bytes).ok()
    } else {
        Some(bytes)
    }
}

/// Returns `items`, or `None` if it is empty, so that an empty list is left out of the Ignition
/// config.
fn non_empty<T>(items: Vec<T>) -> Option<Vec<T>> {
    (!items.is_empty()).then_some(items)
}

/// Converts a file of a [`Node`] to an entry of Ignition's `storage.files`.
fn file(path: &str, file: &crate::File) -> spec::File {
    let compression = file.is_compressed.then(|| "gzip".into());
    let source = if file.is_compressed {
        format!("data:;base64,{}", BASE64_STANDARD.encode(&file.content))
    } else {
        data_url(&file.content)
    };
    let resource = spec::Resource {
        source: Some(source),
        compression,
        ..Default::default()
    };
    let (contents, append) = if file.append {
        (None, Some(vec![resource]))
    } else {
        (Some(resource), None)
    };
    spec::File {
        mode: Some(file.mode.into()),
        overwrite: Some(!file.append),
        contents,
        append,
        ..spec::File::new(path.into())
    }
}

/// Converts a systemd unit of a [`Node`] to an entry of Ignition's `systemd.units`.
fn unit(name: &str, unit: &crate::Unit) -> spec::Unit {
    let drop_ins = unit.drop_ins.iter().map(|(name, text)| spec::Dropin {
        name: name.clone(),
        contents: Some(text.clone()),
    });
    spec::Unit {
        contents: unit.contents.clone(),
        enabled: unit.enabled.then_some(true),
        mask: unit.masked.then_some(true),
        dropins: non_empty(drop_ins.collect()),
        ..spec::Unit::new(name.into())
    }
}

/// Returns the `passwd` section that gives the user `core` these SSH keys, or `None` if there are
/// none.
fn passwd(ssh_keys: &[String]) -> Option<spec::Passwd> {
    // Ignition refuses a key that is listed twice.
    let mut seen = HashSet::new();
    let keys = ssh_keys
        .iter()
        .filter(|key| seen.insert(*key))
        .cloned()
        .collect();
    let core = spec::User {
        ssh_authorized_keys: Some(non_empty(keys)?),
        ..spec::User::new("core".into())
    };
    Some(spec::Passwd {
        users: Some(vec![core]),
        groups: None,
    })
}

/// Returns an Ignition config that gives a machine the files, units, SSH keys, host name and kernel
/// arguments in `node`.
pub fn render(node: &Node) -> Result<Value, Error> {
    let mut files: Vec<_> = node
        .files
        .iter()
        .map(|(path, content)| file(path, content))
        .collect();
    if let Some(name) = &node.hostname {
        let content = crate::File::new(0o644, format!("{name}\n"));
        files.push(file("/etc/hostname", &content));
    }
    let units = node.units.iter().map(|(name, content)| unit(name, content));
    let config = spec::Config {
        ignition: spec::Ignition {
            version: Some(VERSION.into()),
            ..Default::default()
        },
        passwd: passwd(&node.ssh_keys),
        storage: non_empty(files).map(|files| spec::Storage {
            files: Some(files),
            ..Default::default()
        }),
        systemd: non_empty(units.collect()).map(|units| spec::Systemd { units: Some(units) }),
    };
    let mut config = serde_json::to_value(config).map_err(failed)?;
    strip_nulls(&mut config);
    if !node.kernel_arguments.is_empty() {
        // 3.3.0 is the first spec that has kernel arguments.
        config["ignition"]["version"] = "3.3.0".into();
        config["kernelArguments"] = json!({"shouldExist": node.kernel_arguments});
    }
    Ok(config)
}

/// Removes every object field whose value is null, at any depth. A null in an array stays.
pub fn strip_nulls(value: &mut Value) {
    match value {
        Value::Object(map) => {
            map.retain(|_, value| !value.is_null());
            for value in map.values_mut() {
                strip_nulls(value);
            }
        }
        Value::Array(items) => {
            for item in items {
                strip_nulls(item);
            }
        }
        _ => {}
    }
}

/// Returns an Ignition config that only tells Ignition to load and merge another config. `source`
/// locates that one, as in `{"source": URL}`. `authorities` is the PEM of the CAs to trust when
/// fetching it.
pub fn pointer(source: Value, authorities: Option<&str>) -> Value {
    let mut config = json!({"ignition": {"version": VERSION, "config": {"merge": [source]}}});
    if let Some(pem) = authorities {
        config["ignition"]["security"] =
            json!({"tls": {"certificateAuthorities": [{"source": data_url(pem.as_bytes())}]}});
    }
    config
}

/// Encodes the text files of an Ignition config with percent signs. The config then compresses
/// better, since gzip and xz find repeated words in text but hardly in base64.
pub fn make_compressible(config: &mut Value) {
    let files = config
        .pointer_mut("/storage/files")
        .and_then(Value::as_array_mut);
    for resource in files
        .into_iter()
        .flatten()
        .filter_map(|file| file.get_mut("contents"))
    {
        if resource["compression"] != "gzip"
            && let Some(text) = content(resource).and_then(|bytes| String::from_utf8(bytes).ok())
        {
            resource["source"] = format!("data:,{}", utf8_percent_encode(&text, ESCAPED)).into();
        }
    }
}

/// Returns an Ignition config that embeds `config` as a gzipped data URL, for platforms that limit
/// the size of user-data.
pub fn compressed(mut config: Value) -> Result<Value, Error> {
    make_compressible(&mut config);
    let compressed =
        BASE64_STANDARD.encode(gzip::compress_user_data(config.to_string().as_bytes())?);
    Ok(pointer(
        json!({"source": format!("data:;base64,{compressed}"), "compression": "gzip"}),
        None,
    ))
}

/// Returns an Ignition config with the configs that it embeds (as data URLs in
/// `ignition.config.merge`) merged into it. This undoes [`compressed`].
pub fn flatten(config: Value) -> Value {
    flatten_to_depth(config, MAX_NESTED_CONFIGS)
}

fn flatten_to_depth(mut config: Value, depth: usize) -> Value {
    let list = config
        .pointer_mut("/ignition/config/merge")
        .and_then(Value::as_array_mut);
    let Some(list) = list.filter(|_| depth > 0) else {
        return config;
    };
    let mut children = Vec::new();
    list.retain(|resource| {
        let child =
            content(resource).and_then(|bytes| serde_json::from_slice::<Value>(&bytes).ok());
        let child = child.filter(|child| child["ignition"].is_object());
        child.map(|child| children.push(child)).is_none()
    });
    children.into_iter().fold(config, |parent, child| {
        merge(parent, flatten_to_depth(child, depth - 1))
    })
}

/// Returns an Ignition config that creates `account`, with its SSH key and passwordless sudo. A
/// file in `/etc/sudoers.d` grants sudo, since systems that use Ignition have no group `admin`.
pub fn account(account: &Account) -> Result<Value, Error> {
    let mut node = Node::default();
    node.file(
        format!("/etc/sudoers.d/{}", account.name),
        0o440,
        format!("{} ALL=(ALL) NOPASSWD:ALL\n", account.name),
    );
    let mut config = render(&node)?;
    config["passwd"] =
        json!({"users": [{"name": account.name, "sshAuthorizedKeys": [account.ssh_key]}]});
    Ok(config)
}

/// Parses and checks the user's own Ignition config, which may be gzipped. Fails if it is not of
/// spec 3, or uses `ignition.config.replace`, which would discard what the installer merges into
/// it.
pub fn parse(bytes: &[u8]) -> Result<Value, Error> {
    let text = yaml::decode(&if gzip::is_compressed(bytes) {
        gzip::decompress(bytes)?
    } else {
        bytes.into()
    })?;
    let mut config: Value = serde_json::from_str(&text).map_err(|error| {
        if text.trim_start().starts_with('{') {
            return yaml::json_error(&text, &error).into();
        }
        Error::Input(format!(
            "line {}: this is neither an Ignition config (JSON) nor a Butane config (YAML with a \
             `variant`)",
            error.line()
        ))
    })?;
    strip_nulls(&mut config);
    if !config["ignition"]["version"]
        .as_str()
        .is_some_and(|version| version.starts_with("3."))
    {
        return Err(Error::Input(
            "ignition.version is not 3.x; use an Ignition spec 3 config".into(),
        ));
    } else if config["ignition"]["config"]["replace"]["source"].is_string() {
        return Err(Error::Input(
            "ignition.config.replace would discard the settings added to this config; use \
             ignition.config.merge"
                .into(),
        ));
    }
    let version = config["ignition"]["version"].as_str();
    if !version.is_some_and(|version| RELEASED_VERSIONS.contains(&version)) {
        return Err(Error::Input(
            "ignition.version is not a released version; use a version from 3.0.0 to 3.6.0".into(),
        ));
    }
    // The newest spec has every field of the older ones. The parser's message is dropped, since it
    // may quote a secret value.
    if ignition_config::v3_6::Config::deserialize(&config).is_err() {
        let problems = check::unreadable_fields(&config);
        return Err(Error::Input(match problems.first() {
            Some(problem) => problem.to_string(),
            None => "a field is missing or has the wrong type".into(),
        }));
    }
    Ok(config)
}

/// Merges the Ignition config `child` into `parent`, by Ignition's rules. The child's fields win,
/// and list items with the same path, name, device or source are merged. If the two have different
/// kinds of entry (file, directory or link) at one path, the parent's is dropped. The result has
/// the higher of the two spec versions.
pub fn merge(mut parent: Value, mut child: Value) -> Value {
    if minor_version(&parent) > minor_version(&child) {
        child["ignition"]["version"] = parent["ignition"]["version"].clone();
    }
    for kind in STORAGE_KINDS {
        for other in STORAGE_KINDS {
            if kind != other
                && let Some(replaced) = child["storage"][other].as_array()
                && let Some(Value::Array(entries)) = parent.pointer_mut(&format!("/storage/{kind}"))
            {
                let replaced: HashSet<&Value> =
                    replaced.iter().map(|entry| &entry["path"]).collect();
                entries.retain(|entry| !replaced.contains(&entry["path"]));
            }
        }
    }
    merge_into(&mut parent, child, "");
    parent
}

/// Returns the minor number of an Ignition config's spec version, such as 2 for `3.2.0`.
pub fn minor_version(config: &Value) -> Option<u32> {
    config["ignition"]["version"]
        .as_str()?
        .split('.')
        .nth(1)?
        .parse::<u32>()
        .ok()
}

/// Merges the JSON value `child` into `parent` recursively, by Ignition's rules. `field` is the
/// name of the field that holds both, since some fields, such as `contents`, merge differently.
fn merge_into(parent: &mut Value, child: Value, field: &str) {
    match (parent, child) {
        // `contents` is replaced as a whole: the parent's hash or compression would not fit the
        // child's source.
        (parent, child) if field == "contents" => *parent = child,
        (Value::Object(parent), Value::Object(child)) => {
            for (field, value) in child {
                merge_into(parent.entry(&field).or_insert(Value::Null), value, &field);
            }
        }
        (Value::Array(parent), Value::Array(child))
            if matches!(field, "append" | "options" | "mountOptions") =>
        {
            parent.extend(child)
        }
        (Value::Array(parent), Value::Array(child)) => {
            let mut indexes = HashMap::new();
            for (index, item) in parent.iter().enumerate() {
                indexes.entry(merge_key(item).clone()).or_insert(index);
            }
            for item in child {
                match indexes.entry(merge_key(&item).clone()) {
                    Entry::Occupied(index) => merge_into(&mut parent[*index.get()], item, ""),
                    Entry::Vacant(index) => {
                        index.insert(parent.len());
                        parent.push(item);
                    }
                }
            }
        }
        (parent, child) => *parent = child,
    }
}

/// Returns the value by which list items are matched up when Ignition configs are merged: the
/// item's `device`, `path`, `name` or `source`, or else the whole item.
fn merge_key(item: &Value) -> &Value {
    ["device", "path", "name", "source"]
        .iter()
        .find_map(|key| item.get(key))
        .unwrap_or(item)
}
