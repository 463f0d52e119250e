//! cloud-init user-data: ours, the user's, and the two together.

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
const JINJA_OPENERS: [&str; 3] = ["{{", "{%", "{#"];
/// By default a later part's lists replace an earlier one's.
const MERGE_BY_APPENDING: &str = "list(append)+dict(no_replace,recurse_list)+str()";

/// What cloud-init takes a text for, by how it starts.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Config,
    JinjaConfig,
    /// Something that has no `users`: its MIME type, and what to call it.
    Other(&'static str, &'static str),
    Unknown,
}

impl Kind {
    fn of(bytes: &[u8]) -> Self {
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

fn file_item(path: &str, file: &File) -> Value {
    // What a template would take for its own is encoded, in case this is added to one.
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

/// The node as a cloud-config.
pub fn render(node: &Node) -> Result<String, Error> {
    Ok(format!("{HEADER}{}", yaml::to_string(&settings(node))?))
}

/// The node as a MIME part whose lists go after those of earlier parts. `None` if there is nothing to say.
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

/// The same user-data in fewer bytes. A cloud-config becomes a MIME message with one gzip part,
/// which is still text. cloud-init reads no message inside such a part, so a message becomes a gzip file.
pub fn compressed(content: &[u8]) -> Result<Vec<u8>, Error> {
    if gzip::is_compressed(content) {
        Ok(content.into())
    } else if mime::is_message(content) {
        gzip::compress(content)
    } else {
        Ok(mime::multipart(&[Part::gzip(&gzip::compress(content)?)]))
    }
}

/// What [`compressed`] was given. `None` for user-data that is not compressed.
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

/// A user's own user-data, checked and ready to build on.
#[derive(Clone, Hash)]
pub struct Base {
    content: Vec<u8>,
    is_compressed: bool,
    /// The parsed content, if it is a single cloud-config that can be edited in place.
    document: Option<Document>,
    /// Whether a command in the user's `runcmd` could end cloud-init's script early.
    may_exit_early: bool,
}

impl Base {
    /// A byte order mark, UTF-16 and CRLF are undone, since cloud-init would ignore the file or break its scripts.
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

    /// The paths in its `write_files`, as far as no template hides them.
    pub fn written_paths(&self) -> Vec<String> {
        let files = list_items(&self.content, "write_files");
        files
            .iter()
            .filter_map(|file| Some(file["path"].as_str()?.into()))
            .collect()
    }

    /// cloud-init makes one script of all `runcmd`. If the user's could end that early, the node's
    /// commands become a script of their own, which runs next whatever has happened.
    pub fn protect(&self, node: &mut Node) {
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

    fn compress(&self, content: Vec<u8>) -> Result<Vec<u8>, Error> {
        if self.is_compressed {
            gzip::compress(&content)
        } else {
            Ok(content)
        }
    }

    /// One cloud-config with the node's lists after the user's. `None` if this is no such file, or if a template
    /// or an anchor leaves no safe place for them.
    pub fn extend(&self, node: &Node) -> Result<Option<Vec<u8>>, Error> {
        let Some(document) = &self.document else {
            return Ok(None);
        };
        with_settings(document, &settings(node))
            .map(|text| self.compress(text.into()))
            .transpose()
    }

    /// A MIME message with the user's parts and then `parts`.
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

/// The items of one key, from each cloud-config in unpacked user-data.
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

pub(crate) fn is_config(content: &[u8]) -> bool {
    matches!(Kind::of(content), Kind::Config | Kind::JinjaConfig)
}
