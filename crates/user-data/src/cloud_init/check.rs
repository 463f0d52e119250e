//! Finds what cloud-init refuses or drops in user-data. It goes on after most faults and only logs
//! them, so the machine boots without a part of its setup.

use super::{
    Kind, decompressed,
    document::{Document, EXPRESSION_PLACEHOLDER},
    fields, jinja, scripts,
};
use crate::{
    gzip, mime,
    problem::{Problem, child, is_decimal_mode, select},
    shape::Reader,
};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Map, Value};
use std::collections::{BTreeSet, HashSet};

const CLOUD_INIT: Reader = Reader {
    name: "cloud-init",
    refuses_unknown_keys: false,
    ignores_case: false,
};
const HEADER_FIX: &str = "start it with #cloud-config, or with #! for a script";
/// The types of MIME parts that this module leaves unchecked. The last is read by EKS's nodeadm.
const OTHER_TYPES: [&str; 7] = [
    "text/cloud-boothook",
    "text/cloud-config-archive",
    "text/cloud-config-jsonp",
    "text/part-handler",
    "text/x-include-once-url",
    "text/x-include-url",
    "application/node.eks.aws",
];
/// The lists of a cloud-config whose loss is never meant, when a later MIME part replaces them.
const LISTS: [&str; 5] = [
    "bootcmd",
    "packages",
    "runcmd",
    "ssh_authorized_keys",
    "write_files",
];

/// Returns each problem for which cloud-init would ignore `user_data` or a part of it, or fail to
/// apply it. The user-data may be compressed.
pub fn validate(user_data: &[u8]) -> Vec<Problem> {
    let unpacked = decompressed(user_data);
    let content = unpacked.as_deref().unwrap_or(user_data);
    let mut validation = Validation::default();
    if mime::is_message(content) {
        validation.check_message(content);
    } else {
        validation.check_part(Kind::of(content), content, false);
    }
    validation.check_accounts();
    validation.problems
}

/// The state of a check that goes through the parts of user-data in order.
#[derive(Default)]
struct Validation {
    problems: Vec<Problem>,
    /// The name of the MIME part that is being checked, or empty outside a MIME message.
    part: String,
    /// The cloud-configs so far, each with the name of its MIME part.
    configs: Vec<(String, Value)>,
    /// The keys in [`LISTS`] that those cloud-configs have.
    lists: HashSet<&'static str>,
}

impl Validation {
    fn add(&mut self, problem: Problem) {
        self.problems.push(problem.within(&self.part));
    }

    fn check_message(&mut self, message: &[u8]) {
        let leaves = match mime::leaves(message) {
            Ok(leaves) if !leaves.is_empty() => leaves,
            Ok(_) => {
                let fix = "check that its boundary lines match its Content-Type header";
                return self.add(Problem::new("", "is a MIME message without parts", fix));
            }
            Err(error) => return self.add(Problem::new("", error, "correct it")),
        };
        let has_handler = leaves
            .iter()
            .any(|leaf| leaf.content_type == "text/part-handler");
        for (number, leaf) in (1..).zip(leaves) {
            self.part = format!("MIME part {number}");
            let content_type = leaf.content_type.as_str();
            let is_packed = content_type.contains("zip") || content_type.ends_with("-compress");
            let unpacked = is_packed.then(|| gzip::decompress(&leaf.body).ok());
            let body = unpacked.flatten().unwrap_or(leaf.body);
            let kind = match (content_type, Kind::of(&body)) {
                _ if body.trim_ascii().is_empty() => continue,
                ("text/cloud-config", Kind::JinjaConfig) => {
                    let text = "is a Jinja template, which cloud-init does not render in a text/cloud-config part";
                    self.add(Problem::new(
                        "",
                        text,
                        "set its Content-Type to text/jinja2",
                    ));
                    continue;
                }
                ("text/cloud-config", _) => Kind::Config,
                ("text/plain" | "text/x-not-multipart" | "text/jinja2", kind) => kind,
                ("text/x-shellscript", kind) if kind != Kind::Unknown => kind,
                (_, kind) if is_packed => kind,
                _ if content_type.starts_with("text/x-shellscript") => {
                    self.check_script(&body);
                    continue;
                }
                _ if has_handler || OTHER_TYPES.contains(&content_type) => continue,
                _ => {
                    let fix = "use a type such as text/cloud-config or text/x-shellscript";
                    let text = "has a Content-Type that cloud-init ignores";
                    self.add(Problem::new("", text, fix));
                    continue;
                }
            };
            self.check_part(kind, &body, leaf.has_merge_type);
        }
    }

    /// Checks user-data that is no MIME message, or one part of a message.
    fn check_part(&mut self, kind: Kind, body: &[u8], has_merge_type: bool) {
        let text = String::from_utf8_lossy(body);
        if matches!(kind, Kind::JinjaConfig | Kind::Other("text/jinja2", _))
            && let Some(problem) = jinja::syntax_error(&text)
        {
            return self.add(problem);
        }
        match kind {
            Kind::Unknown => {
                let text = "has an unrecognized first line, so cloud-init would ignore it";
                self.add(Problem::new("", text, HEADER_FIX));
            }
            Kind::Other("text/x-shellscript", _) => self.check_script(body),
            Kind::Other(..) => {}
            // A template need not be valid YAML until cloud-init has rendered it.
            Kind::JinjaConfig => {
                if let Ok(document) = Document::parse(&text, true) {
                    if let Err(error) = document.check_tabs() {
                        self.add(Problem::new("", error, ""));
                    }
                    self.check_config(&document, &text, has_merge_type);
                }
            }
            Kind::Config => match Document::parse_strictly(&text) {
                Ok(document) => self.check_config(&document, &text, has_merge_type),
                Err(error) => self.add(Problem::new("", error, "")),
            },
        }
    }

    fn check_script(&mut self, script: &[u8]) {
        if !script.starts_with(b"#!") {
            let text = "is a script that does not start with #!, so cloud-init cannot run it";
            self.add(Problem::new(
                "",
                text,
                "make #!/bin/bash its very first line",
            ));
        } else if let Err(error) = scripts::from_shebang(&String::from_utf8_lossy(script)) {
            self.add(Problem::new("", error, ""));
        }
    }

    fn check_config(&mut self, document: &Document, text: &str, has_merge_type: bool) {
        let mut values = as_python_reads(document.values());
        let anchored = lines_with_anchors(text);
        let has_anchor = |key: &str| {
            let start = format!("{key}:");
            let mut lines = anchored.range(start.as_str()..);
            lines.next().is_some_and(|line| line.starts_with(&start))
        };
        // Drop the unknown keys that only hold values for YAML aliases.
        values.retain(|key, _| {
            fields::CONFIG.has_field(key)
                || !key.starts_with(['_', '.']) && !key.starts_with("x-") && !has_anchor(key)
        });
        if values.remove("network").is_some() {
            let text = "is not read from user-data, so cloud-init ignores it";
            self.add(Problem::new("/network", text, "use node.network"));
        }
        let config = Value::Object(values);
        let mut problems = CLOUD_INIT.check(&fields::CONFIG, &config);
        for (pointer, file) in select(&config, "/write_files/*") {
            problems.extend(file_problem(&pointer, file));
        }
        for list in ["/packages/*", "/packages/*/apt/*", "/packages/*/snap/*"] {
            for (pointer, package) in select(&config, list) {
                if package.as_array().is_some_and(|words| words.len() != 2) {
                    let text = "is not a [name, version] pair, so cloud-init would not install any \
                         packages";
                    problems.push(Problem::new(
                        pointer,
                        text,
                        "write NAME, or [NAME, VERSION]",
                    ));
                }
            }
        }
        for (pointer, mount) in select(&config, "/mounts/*") {
            if mount.is_array() && !mount[0].is_string() {
                let fix = "start it with a device, a label or a UUID";
                problems.push(Problem::new(pointer, "does not specify what to mount", fix));
            }
        }
        for key in ["hostname", "fqdn"] {
            if config[key].as_str().is_some_and(|name| name.contains("{{")) {
                let fix = "make `## template: jinja` the first line";
                let text = "has a Jinja expression, which cloud-init would not render";
                problems.push(Problem::new(child("", key), text, fix));
            }
        }
        let says_how_to_merge =
            has_merge_type || !config["merge_how"].is_null() || !config["merge_type"].is_null();
        for key in LISTS.into_iter().filter(|key| config[key].is_array()) {
            if !self.lists.insert(key) && !says_how_to_merge {
                let fix = format!("add `merge_how: {}`", super::MERGE_BY_APPENDING);
                let text = "replaces the same list from an earlier MIME part";
                problems.push(Problem::new(child("", key), text, fix));
            }
        }
        for problem in problems {
            self.add(problem);
        }
        self.configs.push((self.part.clone(), config));
    }

    /// Returns the values that `pattern` matches in all the cloud-configs.
    fn select(&self, pattern: &'static str) -> impl Iterator<Item = &Value> {
        let configs = self.configs.iter();
        configs.flat_map(move |(_, config)| select(config, pattern).into_iter().map(|(_, v)| v))
    }

    /// Checks what depends on the accounts, which one part may create and another use.
    fn check_accounts(&mut self) {
        let names = self.select("/users/*").chain(self.select("/users/*/name"));
        let mut late_accounts: HashSet<&str> = names.filter_map(Value::as_str).collect();
        let has_default_user = late_accounts.remove("default")
            || !self.select("/users").any(Value::is_array)
            || self.select("/users/*").any(Value::is_array)
            || self.select("/user").next().is_some();
        late_accounts.extend(["debian", "ubuntu"]);
        late_accounts.remove("root");
        let early_commands = Value::from_iter(self.select("/bootcmd").cloned()).to_string();
        let user_keys = Value::from_iter(self.select("/users/*").cloned()).to_string();
        let allows_root = self.select("/disable_root").any(|value| *value == false);

        let mut problems = Vec::new();
        for (part, config) in &self.configs {
            for (pointer, file) in select(config, "/write_files/*") {
                let mut owners = file["owner"].as_str().unwrap_or("").split(':');
                let is_late = |name: &str| {
                    late_accounts.contains(name.trim()) && !early_commands.contains(name)
                };
                if file["defer"] != true && file["defer"] != "true" && owners.any(is_late) {
                    let text = "refers to an account that cloud-init has not created yet, so \
                         cloud-init would fail on this file and skip the files after it";
                    let problem =
                        Problem::new(format!("{pointer}/owner"), text, "add `defer: true`");
                    problems.push(problem.within(part));
                }
            }
            let keys = select(config, "/ssh_authorized_keys/*");
            let mut keys = keys.iter().filter_map(|(_, key)| key.as_str());
            let is_lost = |key: &str| !user_keys.contains(key.split(' ').nth(1).unwrap_or(key));
            if !has_default_user && !allows_root && keys.any(is_lost) {
                let text = "omits the default user, so no account would get sshKey or \
                     ssh_authorized_keys";
                let fix = "add `default` to the list, or give the keys to one of your users";
                problems.push(Problem::new("/users", text, fix));
            }
        }
        self.problems.extend(problems);
    }
}

/// Returns the top-level lines of `text` whose value has a YAML anchor on it or inside it.
fn lines_with_anchors(text: &str) -> BTreeSet<&str> {
    let mut found = BTreeSet::new();
    let mut top_line = "";
    for line in text.lines() {
        if !line.is_empty() && !line.starts_with([' ', '-', '#']) {
            top_line = line;
        }
        if line.contains(": &") || line.contains("- &") {
            found.insert(top_line);
        }
    }
    found
}

/// Gives the frozen scalars of a cloud-config the types that Python's YAML parser gives them. What
/// depends on a Jinja expression is not known, and becomes null.
fn as_python_reads(entries: &Map<String, Value>) -> Map<String, Value> {
    fn convert(value: &Value) -> Value {
        match value {
            Value::Object(entries) => as_python_reads(entries).into(),
            Value::Array(items) => items.iter().map(convert).collect(),
            Value::String(text) if text.contains(EXPRESSION_PLACEHOLDER) => Value::Null,
            Value::String(text) => match &*yaml::thaw(text) {
                quoted if quoted == text => value.clone(),
                "yes" | "Yes" | "YES" | "on" | "On" | "ON" => true.into(),
                "no" | "No" | "NO" | "off" | "Off" | "OFF" => false.into(),
                // A number such as 0644 is octal, and means what the same string does.
                typed => typed.into(),
            },
            other => other.clone(),
        }
    }
    let known = entries
        .iter()
        .filter(|(key, _)| !key.contains(EXPRESSION_PLACEHOLDER));
    known
        .map(|(key, value)| (yaml::thaw(key).into(), convert(value)))
        .collect()
}

/// Returns the first problem with an item of `write_files`, apart from its fields' types.
fn file_problem(pointer: &str, file: &Value) -> Option<Problem> {
    if !file.as_object()?.contains_key("path") {
        let fix = "add it, or check the indentation";
        return Some(Problem::new(format!("{pointer}/path"), "is missing", fix));
    }
    if let Some(mode) = file["permissions"].as_i64()
        && is_decimal_mode(mode)
    {
        let text = format!("is a decimal number, and means the mode 0{mode:o}");
        let pointer = format!("{pointer}/permissions");
        return Some(Problem::new(pointer, text, format!("write '0{mode}'")));
    }
    let content = file["content"].as_str()?;
    let encoding = file["encoding"].as_str()?.to_lowercase();
    let is_readable = content.starts_with("!!binary ") || can_decode(content, &encoding);
    (!is_readable).then(|| {
        let text = "does not match the file's `encoding`, so cloud-init would skip this file and \
             the ones after it";
        let fix = "encode the content, or remove `encoding`";
        Problem::new(format!("{pointer}/content"), text, fix)
    })
}

fn can_decode(content: &str, encoding: &str) -> bool {
    let is_compressed = encoding.contains("gz");
    if !encoding.ends_with("64") {
        return !is_compressed;
    }
    let encoded: String = content.split_whitespace().collect();
    let decoded = BASE64_STANDARD.decode(encoded);
    decoded.is_ok_and(|bytes| !is_compressed || gzip::decompress(&bytes).is_ok())
}
