//! Writes a [`Node`] (a machine's files, systemd units and SSH keys) as cloud-init user-data,
//! either alone or added to the user's own user-data.

mod check;
mod document;
mod fields;
mod jinja;
mod scripts;
mod users;

pub use check::validate;
pub use document::EXPRESSION_PLACEHOLDER;
pub use scripts::line_with_typography;
pub use users::{Added, Notice, add_user};

use crate::{
    Error, File, Node, gzip,
    mime::{self, Part},
    script,
};
use base64::{Engine, prelude::BASE64_STANDARD};
use document::{Document, Item, find_jinja_opener};
use serde_json::{Map, Value, json};
use std::borrow::Cow;

const HEADER: &str = "#cloud-config\n";
/// The delimiters that open a Jinja expression, statement and comment.
const JINJA_OPENERS: [&str; 3] = ["{{", "{%", "{#"];
/// The `merge_how` setting that appends a MIME part's lists to those of earlier parts. By default,
/// cloud-init would replace them.
const MERGE_BY_APPENDING: &str = "list(append)+dict(no_replace,recurse_list)+str()";

/// The format of a piece of user-data, which cloud-init detects from its first line.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// A cloud-config: YAML that starts with `#cloud-config`.
    Config,
    /// A Jinja template of a cloud-config.
    JinjaConfig,
    /// A format that cloud-init knows but that is not a cloud-config, such as a shell script. Holds
    /// its MIME type, and its name for messages.
    Other(&'static str, &'static str),
    /// Text that starts with no header that cloud-init knows, and that it therefore ignores.
    Unknown,
}

impl Kind {
    /// Detects the kind of user-data that is neither gzipped nor a MIME message.
    fn of(bytes: &[u8]) -> Self {
        /// The user-data formats other than cloud-config: each one's first-line prefix, MIME type
        /// and name for messages. The first match wins, so `#include-once` must come before
        /// `#include`.
        const OTHERS: [(&str, &str, &str); 7] = [
            (
                "#cloud-config-archive",
                "text/cloud-config-archive",
                "a cloud-config archive",
            ),
            (
                "#cloud-config-jsonp",
                "text/cloud-config-jsonp",
                "a JSON patch",
            ),
            ("#cloud-boothook", "text/cloud-boothook", "a boothook"),
            ("#part-handler", "text/part-handler", "a part handler"),
            (
                "#include-once",
                "text/x-include-once-url",
                "a list of includes",
            ),
            ("#include", "text/x-include-url", "a list of includes"),
            ("#!", "text/x-shellscript", "a shell script"),
        ];
        let starts = |bytes: &[u8], prefix: &str| {
            bytes
                .trim_ascii_start()
                .get(..prefix.len())
                .is_some_and(|start| start.eq_ignore_ascii_case(prefix.as_bytes()))
        };
        let without_template =
            |bytes: &[u8]| match OTHERS.iter().find(|(prefix, ..)| starts(bytes, prefix)) {
                Some((_, content_type, name)) => Self::Other(content_type, name),
                None if starts(bytes, "#cloud-config") => Self::Config,
                None => Self::Unknown,
            };
        if !starts(bytes, "## template: jinja") {
            return without_template(bytes);
        }
        match without_template(
            bytes
                .trim_ascii_start()
                .splitn(2, |byte| *byte == b'\n')
                .nth(1)
                .unwrap_or_default(),
        ) {
            Self::Config => Self::JinjaConfig,
            _ => Self::Other(
                "text/jinja2",
                "a template of something other than cloud-config",
            ),
        }
    }
}

/// Returns a file as an item of cloud-init's `write_files`.
fn file_item(path: &str, file: &File) -> Value {
    // Text with Jinja delimiters is encoded, since the item may be added to a user's template.
    let text = str::from_utf8(&file.content)
        .ok()
        .filter(|text| find_jinja_opener(text).is_none());
    let mut item = match text {
        _ if file.is_compressed => {
            json!({"encoding": "gz+b64", "content": BASE64_STANDARD.encode(&file.content)})
        }
        Some(text) => json!({"content": text}),
        None => json!({"encoding": "b64", "content": BASE64_STANDARD.encode(&file.content)}),
    };
    item["path"] = path.into();
    item["permissions"] = format!("{:04o}", file.mode).into();
    if file.append {
        item["append"] = true.into();
    }
    item
}

/// Converts a machine's files, commands, SSH keys and host name to top-level cloud-config keys,
/// such as `write_files` and `runcmd`.
fn settings(node: &Node) -> Map<String, Value> {
    let mut settings = Map::new();
    let files = node.all_files();
    if !files.is_empty() {
        let items = files.iter().map(|(path, file)| file_item(path, file));
        settings.insert("write_files".into(), items.collect());
    }
    let commands = node.commands();
    if !commands.is_empty() && !node.commands_are_in_script {
        settings.insert("runcmd".into(), commands.into());
    }
    if !node.ssh_keys.is_empty() {
        settings.insert("ssh_authorized_keys".into(), json!(node.ssh_keys));
    }
    if let Some(name) = &node.hostname {
        settings.insert("hostname".into(), name.as_str().into());
        if name.contains('.') {
            settings.extend([
                ("fqdn".into(), name.as_str().into()),
                ("prefer_fqdn_over_hostname".into(), true.into()),
            ]);
        }
    }
    settings
}

/// Returns the text of a cloud-config that gives a machine the files, units, SSH keys and host name
/// in `node`.
pub fn render(node: &Node) -> Result<String, Error> {
    Ok(format!("{HEADER}{}", yaml::to_string(&settings(node))?))
}

/// Returns a MIME part with the cloud-config for `node`, or `None` if there is nothing to set up.
/// The part tells cloud-init to append its lists, such as `write_files`, to those of earlier parts.
pub fn part(node: &Node) -> Result<Option<Part>, Error> {
    let mut settings = settings(node);
    if settings.is_empty() {
        return Ok(None);
    }
    settings.insert("merge_how".into(), MERGE_BY_APPENDING.into());
    Ok(Some(Part::new(
        "text/cloud-config",
        format!("{HEADER}{}", yaml::to_string(&settings)?).as_bytes(),
    )))
}

/// Compresses user-data into a form that cloud-init reads. A cloud-config becomes a MIME message
/// with one gzip part, which is still text. A MIME message becomes a gzip file, since cloud-init
/// does not read a message inside a gzip part.
pub fn compressed(content: &[u8]) -> Result<Vec<u8>, Error> {
    if gzip::is_compressed(content) {
        Ok(content.into())
    } else if mime::is_message(content) {
        gzip::compress_user_data(content)
    } else {
        Ok(mime::multipart(&[Part::gzip(&gzip::compress_user_data(
            content,
        )?)]))
    }
}

/// Decompresses user-data that is gzipped, or is a MIME message with a single gzipped part. Returns
/// `None` for anything else. This undoes [`compressed`].
pub fn decompressed(content: &[u8]) -> Option<Vec<u8>> {
    if gzip::is_compressed(content) {
        return gzip::decompress(content).ok();
    } else if !mime::is_message(content) {
        return None;
    }
    match mime::leaves(content).ok()?.as_slice() {
        [part] => gzip::decompress(&part.body).ok(),
        _ => None,
    }
}

/// The user's own cloud-init user-data, parsed and checked. The installer's files and commands (a
/// [`Node`]) are then added to it.
#[derive(Clone, Hash)]
pub struct Base {
    /// The bytes of the user's own user-data, decompressed if it was gzipped.
    content: Vec<u8>,
    /// Whether the user's own user-data was gzipped. If so, the combined user-data is gzipped too.
    is_compressed: bool,
    /// The user's user-data as an editable cloud-config. `None` for a MIME message, another format
    /// such as a script, or a template that does not parse.
    document: Option<Document>,
    /// Whether the user's `runcmd` has the word `exit`, `exec`, `set` or `return`. cloud-init runs
    /// all of `runcmd` as one script, so commands added after these might never run.
    may_exit_early: bool,
}

/// Returns whether `text` is an Ignition config.
fn is_ignition(text: &str) -> bool {
    serde_json::from_str::<serde_json::Value>(text)
        .is_ok_and(|config| config["ignition"].is_object())
}

impl Base {
    /// Reads and checks the user's user-data. Unless it is a MIME message, it is converted to UTF-8
    /// with Unix line ends and no byte order mark, since cloud-init would otherwise ignore it or
    /// break its scripts.
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        let is_compressed = gzip::is_compressed(bytes);
        let decompressed = if is_compressed {
            gzip::decompress(bytes)?
        } else {
            bytes.into()
        };
        if mime::is_message(&decompressed) {
            users::configs(&mime::leaves(&decompressed)?)?;
            return Ok(Self::new(decompressed, is_compressed, None));
        }
        let mut text = yaml::decode(&decompressed)?;
        if let Some(conflict) = yaml::conflict_marker(text.as_bytes()) {
            return Err(conflict.into());
        }
        let document = match Kind::of(text.as_bytes()) {
            Kind::Unknown if is_ignition(&text) => {
                let problem = "is an Ignition or Butane config, but this node.os uses \
                     cloud-init; only flatcar and fedora-coreos support Ignition and Butane";
                return Err(Error::Input(problem.into()));
            }
            Kind::Unknown => {
                let problem = "line 1: cloud-init would ignore this; start it with #cloud-config, or #! for a script";
                return Err(Error::Input(problem.into()));
            }
            Kind::Config => Some(Document::parse_strictly(&text)?),
            // A template need not be valid YAML until cloud-init has rendered it.
            Kind::JinjaConfig => Document::parse(&text, true).ok(),
            Kind::Other("text/x-shellscript", _) => {
                text = scripts::from_shebang(&text)?.into();
                None
            }
            Kind::Other(..) => None,
        };
        Ok(Self::new(text.into(), is_compressed, document))
    }

    fn new(content: Vec<u8>, is_compressed: bool, document: Option<Document>) -> Self {
        let commands = Value::from(list_items(&content, "runcmd"))
            .to_string()
            .replace("\\n", " ");
        let may_exit_early = commands
            .split(|c: char| !c.is_ascii_alphanumeric() && !"-_./".contains(c))
            .any(|word| ["exit", "exec", "set", "return"].contains(&word));
        Self {
            content,
            is_compressed,
            document,
            may_exit_early,
        }
    }

    /// Returns the paths in the user's `write_files`. A Jinja template is not evaluated, so it may
    /// write others.
    pub fn written_paths(&self) -> Vec<String> {
        let files = list_items(&self.content, "write_files");
        files
            .iter()
            .filter_map(|file| Some(file["path"].as_str()?.into()))
            .collect()
    }

    /// Moves the commands of `node` out of `runcmd` and into a script file, if the user's own
    /// `runcmd` might stop before reaching them. cloud-init joins all of `runcmd` into one script,
    /// which an `exit` would end. The separate file runs afterwards regardless.
    pub fn isolate_commands(&self, node: &mut Node) {
        if self.may_exit_early && !node.commands().is_empty() {
            let lines: String = node
                .commands()
                .iter()
                .map(|words| script::line(words))
                .collect();
            node.file(
                "/var/lib/cloud/instance/scripts/start-installer",
                0o700,
                format!("#!/bin/sh\n{lines}"),
            );
            node.commands_are_in_script = true;
        }
    }

    /// Gzips `content` if the user's own user-data was gzipped, and otherwise returns it unchanged.
    fn compress(&self, content: Vec<u8>) -> Result<Vec<u8>, Error> {
        if self.is_compressed {
            gzip::compress(&content)
        } else {
            Ok(content)
        }
    }

    /// Returns the user's cloud-config with the settings of `node` added. In lists such as
    /// `write_files`, the user's items come first. Returns `None` if the user-data is not a single
    /// cloud-config, or cannot be edited safely, for example because of a Jinja block or a YAML
    /// anchor.
    pub fn extend(&self, node: &Node) -> Result<Option<Vec<u8>>, Error> {
        let Some(document) = &self.document else {
            return Ok(None);
        };
        with_settings(document, &settings(node))
            .map(|text| self.compress(text.into()))
            .transpose()
    }

    /// Returns a MIME message that holds the user's own user-data and then `parts`. It is gzipped
    /// if the user's file was. A cloud-config without settings is left out, since cloud-init would
    /// report that it failed to merge that part.
    pub fn followed_by(&self, parts: Vec<Part>) -> Result<Vec<u8>, Error> {
        let is_empty = |document: &Document| document.values().is_empty();
        let content_type = match Kind::of(&self.content) {
            _ if mime::is_message(&self.content) => {
                return self.compress(mime::append(&self.content, parts)?);
            }
            Kind::Config if self.document.as_ref().is_some_and(is_empty) => {
                return self.compress(mime::multipart(&parts));
            }
            Kind::Config => "text/cloud-config",
            Kind::JinjaConfig => "text/jinja2",
            Kind::Other(content_type, _) => content_type,
            Kind::Unknown => "text/plain",
        };
        self.compress(mime::multipart(
            &[Part::new(content_type, &self.content)]
                .into_iter()
                .chain(parts)
                .collect::<Vec<_>>(),
        ))
    }
}

/// Returns the text of the cloud-config `document` with the top-level keys in `settings` added. A
/// list is appended to the existing list, and any other value replaces the existing one. Returns
/// `None` if a key cannot be edited safely.
fn with_settings(document: &Document, settings: &Map<String, Value>) -> Option<String> {
    let mut document = Cow::Borrowed(document);
    for (key, value) in settings {
        let edited = match value {
            Value::Array(added) => {
                let existing = match document.get(key) {
                    None | Some(Value::Null) => 0,
                    Some(list) => list.as_array()?.len(),
                };
                let mut items: Vec<Item> = (0..existing).map(Item::Kept).collect();
                for item in added {
                    items.push(Item::from_value(item).ok()?);
                }
                document.set_list(key, items)
            }
            _ => document.set(key, value),
        };
        document = Cow::Owned(edited.ok()?);
    }
    Some(document.to_text())
}

/// Returns the items of the top-level list `key`, such as `write_files`, from every cloud-config in
/// `content`, which is uncompressed user-data. Returns nothing if `content` cannot be parsed.
pub(crate) fn list_items(content: &[u8], key: &str) -> Vec<Value> {
    let [items] = lists(content, [key]);
    items
}

/// Returns [`list_items`] for each of `keys`, and parses `content` only once.
pub(crate) fn lists<const N: usize>(content: &[u8], keys: [&str; N]) -> [Vec<Value>; N] {
    let mut documents = Vec::new();
    if mime::is_message(content) {
        let leaves = mime::leaves(content).unwrap_or_default();
        documents.extend(
            users::configs(&leaves)
                .unwrap_or_default()
                .into_iter()
                .map(|(_, document)| document),
        );
    } else if let kind @ (Kind::Config | Kind::JinjaConfig) = Kind::of(content) {
        documents.extend(Document::parse(
            &String::from_utf8_lossy(content),
            kind == Kind::JinjaConfig,
        ));
    }
    keys.map(|key| {
        let lists = documents
            .iter()
            .filter_map(|document| document.get(key)?.as_array());
        lists.flatten().cloned().collect()
    })
}

/// Returns whether user-data is a cloud-config, or a Jinja template of one.
pub(crate) fn is_config(content: &[u8]) -> bool {
    matches!(Kind::of(content), Kind::Config | Kind::JinjaConfig)
}
