//! Writes a node as cloud-init user-data, either alone or added to user-data that the user
//! supplied.

mod document;
mod users;

pub use users::{Added, add_user};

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

/// The kind of a piece of user-data, which cloud-init tells from its first line.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// A cloud-config.
    Config,
    /// A Jinja template of a cloud-config.
    JinjaConfig,
    /// Another kind that cloud-init knows, such as a script. Holds its MIME type, and its name for
    /// messages.
    Other(&'static str, &'static str),
    /// Text that cloud-init ignores.
    Unknown,
}

impl Kind {
    /// Detects the kind of user-data that is neither gzipped nor a MIME message.
    fn of(bytes: &[u8]) -> Self {
        /// The prefix, MIME type and name of each other kind. A longer prefix comes before one that
        /// it starts with.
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

/// Returns the top-level keys of the node's cloud-config.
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

/// Returns the node as a cloud-config.
pub fn render(node: &Node) -> Result<String, Error> {
    Ok(format!("{HEADER}{}", yaml::to_string(&settings(node))?))
}

/// Returns the node as a MIME part whose lists are appended to those of earlier parts, or `None` if
/// the node is empty.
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
        gzip::compress(content)
    } else {
        Ok(mime::multipart(&[Part::gzip(&gzip::compress(content)?)]))
    }
}

/// Undoes [`compressed`], or returns `None` for user-data that is in neither of its forms.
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

/// The cloud-init user-data that a user supplied, checked and ready to have a node added to it.
#[derive(Clone, Hash)]
pub struct Base {
    /// The user-data, decompressed.
    content: Vec<u8>,
    /// Whether the user supplied it gzipped, in which case the result is gzipped too.
    is_compressed: bool,
    /// The parsed content, if it is a single cloud-config that can be edited in place.
    document: Option<Document>,
    /// Whether a command in the user's `runcmd` could end cloud-init's script early.
    may_exit_early: bool,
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
        let text = yaml::decode(&decompressed)?;
        if let Some(conflict) = yaml::conflict_marker(&decompressed) {
            return Err(conflict.into());
        }
        let document = match Kind::of(text.as_bytes()) {
            Kind::Unknown => {
                let problem = "line 1: cloud-init would ignore this; start it with #cloud-config, or #! for a script";
                return Err(Error::Input(problem.into()));
            }
            Kind::Config => {
                yaml::documents(&yaml::freeze(&text))?;
                Some(Document::parse(&text, false)?)
            }
            // A template need not be valid YAML until cloud-init has rendered it.
            Kind::JinjaConfig => Document::parse(&text, true).ok(),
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

    /// Moves the node's commands from `runcmd` into a separate script, if the user's commands might
    /// keep them from running. cloud-init joins all of `runcmd` into one script, which a word such
    /// as `exit` could end early. The separate script runs after it in any case.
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

    /// Gzips a result if the user supplied the user-data gzipped.
    fn compress(&self, content: Vec<u8>) -> Result<Vec<u8>, Error> {
        if self.is_compressed {
            gzip::compress(&content)
        } else {
            Ok(content)
        }
    }

    /// Returns the user's cloud-config with the node added to it, the node's list items after the
    /// user's. Returns `None` if the user-data is not a single cloud-config, or if a Jinja block or
    /// a YAML anchor leaves no safe place for the items.
    pub fn extend(&self, node: &Node) -> Result<Option<Vec<u8>>, Error> {
        let Some(document) = &self.document else {
            return Ok(None);
        };
        with_settings(document, &settings(node))
            .map(|text| self.compress(text.into()))
            .transpose()
    }

    /// Returns a MIME message that holds the user's user-data and then `parts`.
    pub fn followed_by(&self, parts: Vec<Part>) -> Result<Vec<u8>, Error> {
        let content_type = match Kind::of(&self.content) {
            _ if mime::is_message(&self.content) => {
                return self.compress(mime::append(&self.content, parts)?);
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

/// Returns the document's text with `settings` added, or `None` if an edit is refused. A list goes
/// after the document's list of the same key, and any other value replaces the document's.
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

/// Returns the items of the list at a top-level key, from every cloud-config in decompressed
/// user-data. What cannot be parsed is skipped.
pub(crate) fn list_items(content: &[u8], key: &str) -> Vec<Value> {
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
    let lists = documents
        .iter()
        .filter_map(|document| document.get(key)?.as_array());
    lists.flatten().cloned().collect()
}

/// Returns whether user-data is a cloud-config, or a Jinja template of one.
pub(crate) fn is_config(content: &[u8]) -> bool {
    matches!(Kind::of(content), Kind::Config | Kind::JinjaConfig)
}
