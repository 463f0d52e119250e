//! Converts the config's parsed YAML to JSON, and checks its keys, types and allowed values against
//! `assets/fields.tsv`. It also resolves `{file://PATH}` and `{env://NAME}`, and records each
//! field's position in the text.

mod distribution;

use super::{
    reference::{Expected, Reference, Resolver, is_secret},
    unknown_key::{UnknownKey, other_levels},
};
use crate::{
    config::{Distribution, pool::Architecture},
    context::Context,
    draft::Draft,
    fields::{AGENT, Field, NMSTATE, ValueType, nearest},
    lint::Lint,
    syntax::join,
};
use base64::{Engine, prelude::BASE64_STANDARD};
use distribution::Found;
use ipnet::IpNet;
use serde_json::{Map, Value};
use std::{fmt::Display, net::IpAddr};
use yaml::{Content, Place, Tree};

/// Checks the keys and types of a parsed config. Returns a [`Draft`] with the valid values, and
/// with a diagnostic for each invalid one.
pub(crate) fn walk(tree: &Tree, context: &Context) -> Draft {
    let mut draft = Draft::default();
    let Content::Map(entries) = &tree.content else {
        let fix = "start from an example: installer create install-config --example openshift";
        draft.error("", "the file is empty, or not a mapping of fields", fix);
        return draft;
    };
    let found = distribution::find(tree);
    if let Found::Known(distribution) = found {
        draft.distribution = Some(distribution);
    }
    let mut walker = Walker::new(draft, context);
    walker.draft.value = walker.object("", Field::root(), entries);
    // No other rule runs without a distribution, so OpenShift's errors do not bury this one.
    if let Found::Forgotten { path, candidates } = found {
        let problem = "is not supported by the default distribution, openshift";
        let lines = candidates
            .iter()
            .map(|name| format!("`distribution: {name}`"));
        let fix = format!(
            "add {}; for OpenShift, remove this field",
            join(lines, " or ")
        );
        walker.draft.error(&path, problem, fix);
    }
    let allowed = walker.draft.texts("allow");
    walker.draft.allowed = allowed.iter().filter_map(|name| Lint::find(name)).collect();
    walker.draft.allowed.extend(&context.allowed);
    walker.finish()
}

/// Checks the keys and types of a parsed `agent-config.yaml`, and adds its values to `draft` below
/// the path [`AGENT`].
pub(crate) fn walk_agent_config(tree: &Tree, draft: Draft, context: &Context) -> Draft {
    let mut walker = Walker::new(draft, context);
    walker.note_place(AGENT.into(), &tree.place);
    let value = walker.item(AGENT, Field::agent_config(), tree);
    walker.draft.set(AGENT, value);
    walker.finish()
}

/// Converts a parsed config to JSON, and checks each value against its [`Field`]. Its methods take
/// the value's config path, and return null or `None` after recording an error.
struct Walker<'a> {
    context: &'a Context<'a>,
    draft: Draft,
    /// The unknown keys so far. They are reported last, when the config's `allow` has been read.
    unknown_keys: Vec<UnknownKey>,
}

impl<'a> Walker<'a> {
    fn new(draft: Draft, context: &'a Context<'a>) -> Self {
        Self {
            context,
            draft,
            unknown_keys: Vec::new(),
        }
    }

    /// Reports the unknown keys, and returns the draft.
    fn finish(mut self) -> Draft {
        for key in self.unknown_keys {
            key.report(&mut self.draft, self.context.strict);
        }
        self.draft
    }

    fn resolver(&mut self) -> Resolver<'_> {
        Resolver {
            context: self.context,
            draft: &mut self.draft,
        }
    }

    fn note_place(&mut self, path: String, place: &Place) {
        self.draft.places.insert(path, place.clone());
    }

    /// Records an error, and returns the null that stands for the rejected value.
    fn reject(&mut self, path: &str, problem: impl Display, fix: impl Display) -> Value {
        self.draft.error(path, problem, fix);
        Value::Null
    }

    /// Marks every scalar in `node` as possibly secret, so that diagnostics show `*` in its place.
    fn mask(&mut self, node: &Tree) {
        match &node.content {
            Content::Map(entries) => {
                for (.., node) in entries {
                    self.mask(node);
                }
            }
            Content::List(items) => {
                for item in items {
                    self.mask(item);
                }
            }
            _ => self.draft.masked.push(node.place.bytes.clone()),
        }
    }

    /// Converts the YAML mapping at `path` to a JSON object, and reports each key that is repeated
    /// or is not a subfield of `parent`.
    fn object(&mut self, path: &str, parent: &Field, entries: &[(String, Place, Tree)]) -> Value {
        let mut object = Map::new();
        let mut seen = Vec::new();
        for (key, key_place, node) in entries {
            let field = parent.child(key);
            let name = field.map_or(key.as_str(), |field| field.name());
            let path = if path.is_empty() {
                name.into()
            } else {
                [path, name].join(".")
            };
            let usable = field.filter(|field| self.applies(field));
            let is_scalar = usable.is_some() && matches!(node.content, Content::Scalar { .. });
            let place = if is_scalar { &node.place } else { key_place };
            if usable.is_none_or(Field::is_hidden) {
                self.mask(node);
            }
            let Some(field) = field else {
                self.unknown_key(path, key, place, parent);
                continue;
            };
            if seen.contains(&name) {
                let problem = "is a duplicate key, in another letter case";
                self.draft
                    .error(&path, problem, "remove one of the two keys");
            } else if let Some(value) = self.entry(&path, field, node) {
                object.insert(name.into(), value);
            }
            seen.push(name);
            self.note_place(path, place);
        }
        object.into()
    }

    /// Converts `node`, the YAML value of `field` at `path`, to JSON. Returns `None` if the value
    /// is empty, or after recording an error.
    fn entry(&mut self, path: &str, field: &Field, node: &Tree) -> Option<Value> {
        if matches!(node.content, Content::Null) {
            return None;
        }
        if !self.applies(field) {
            let name = self.draft.distribution.map_or("", Distribution::name);
            let problem = format!("does not apply to distribution {name}");
            let fix = format!(
                "remove this field, or set `distribution` to {}",
                field.only_on.join(" or ")
            );
            self.draft.error(path, problem, fix);
            return None;
        }
        let value = if field.is_list() {
            self.list(path, field, node)
        } else {
            self.item(path, field, node)
        };
        (!value.is_null() && value != "").then_some(value)
    }

    /// Returns whether a field applies to the config's distribution.
    fn applies(&self, field: &Field) -> bool {
        let name = self.draft.distribution.map(Distribution::name);
        field.only_on.is_empty() || name.is_none_or(|name| field.only_on.contains(&name))
    }

    /// Notes `key`, which is not a subfield of `parent`, for reporting.
    fn unknown_key(&mut self, mut path: String, key: &str, place: &Place, parent: &Field) {
        let container = path
            .strip_suffix(key)
            .unwrap_or_default()
            .trim_end_matches('.');
        let moved = other_levels(container, key, parent, |field| self.applies(field));
        // `password:hunter2` without its space is parsed as a key. Only its start may be shown.
        let shown = yaml::without_value(key);
        if shown != key {
            self.draft
                .masked
                .push(place.bytes.start + shown.len()..place.bytes.end);
            path.truncate(path.len() - key.len() + shown.len());
            path += "...";
        }
        self.draft.places.insert(path.clone(), place.clone());
        self.unknown_keys
            .push(UnknownKey::new(path, shown, parent, moved));
    }

    /// Converts `node`, the YAML value of a list field, to a JSON array. If it is not a list, this
    /// records an error and returns null.
    fn list(&mut self, path: &str, field: &Field, node: &Tree) -> Value {
        let Content::List(items) = &node.content else {
            self.mask(node);
            let fix = "put each item on its own line, after \"- \"";
            return self.reject(path, "must be a list", fix);
        };

        let mut values = Vec::with_capacity(items.len());

        for (index, item) in items.iter().enumerate() {
            let path = format!("{path}[{index}]");

            values.push(self.item(&path, field, item));

            self.note_place(path, &item.place);
        }
        values.into()
    }

    /// Converts `node`, a field's value or one item of its list, to JSON of the type that `field`
    /// has. If it does not fit that type, this records an error and returns null.
    fn item(&mut self, path: &str, field: &Field, node: &Tree) -> Value {
        if let Some(value) = quoted_in_nmstate(field, node) {
            return value;
        }
        match (field.item_type, &node.content) {
            (_, Content::Null) => self.reject(
                path,
                "is an empty item",
                "give the item a value, or remove the item",
            ),
            // A patch's values must reach the files exactly as they were typed.
            (ValueType::Any, _) if field.path.starts_with("patches") => node.frozen(),
            // The cluster's copy of the config holds this as it was written, so the checked
            // values are kept apart.
            (ValueType::Any, _) if field.name() == "networkConfig" => {
                let checked = self.item(path, Field::network_state(), node);
                self.draft.network_states.insert(path.into(), checked);
                node.value()
            }
            (ValueType::Any, _) => node.value(),
            (ValueType::Object, Content::Map(entries)) => self.object(path, field, entries),
            (ValueType::StringMap, Content::Map(entries)) => self.map(path, entries),
            (ValueType::ObjectMap, Content::Map(entries)) => self.objects(path, field, entries),
            (_, Content::Map(entries)) if is_unquoted_reference(entries) => self.reject(
                path,
                "is a reference without quotes, so YAML reads it as a mapping",
                "add quotes: \"{file://PATH}\" or \"{env://NAME}\"",
            ),
            (ValueType::Json, Content::Map(_)) => {
                self.draft.inline_secrets.push(path.into());
                let text = node.as_typed().to_string();
                self.draft.secrets.push(text.clone());
                text.into()
            }
            (ValueType::Object | ValueType::StringMap | ValueType::ObjectMap, _) => {
                self.mask(node);
                self.reject(
                    path,
                    "must be a mapping",
                    "write each field as `key: value`, or write {} for an empty mapping",
                )
            }
            (ValueType::Boolean, Content::Scalar { value, .. }) if value.is_boolean() => {
                value.clone()
            }
            (ValueType::Boolean, _) => self.reject(
                path,
                "must be true or false",
                "write true or false, without quotes",
            ),
            (ValueType::Integer, Content::Scalar { value, text }) if is_whole_number(value) => {
                if self.is_allowed(path, field, text) {
                    value.clone()
                } else {
                    Value::Null
                }
            }
            (ValueType::Integer, Content::Scalar { value, .. }) if value.is_i64() => self.reject(
                path,
                "must be a whole number, 0 or more",
                "use a number that is not negative",
            ),
            (ValueType::Integer, _) => self.reject(
                path,
                "must be a whole number, 0 or more",
                "write the number without quotes or a unit",
            ),
            (_, Content::Scalar { text, .. }) => self.scalar(path, field, text).unwrap_or_default(),
            _ => {
                self.mask(node);
                self.reject(
                    path,
                    "must be a single value, not a list or mapping",
                    "put the value in quotes, or use a | block for a value of several lines",
                )
            }
        }
    }

    /// Converts a YAML mapping to JSON, where the user chooses the keys and each value is an object
    /// with the subfields of `field`. An example is `node.network.ethernets`.
    fn objects(&mut self, path: &str, field: &Field, entries: &[(String, Place, Tree)]) -> Value {
        let mut map = Map::new();
        for (key, place, node) in entries {
            let path = format!("{path}.{key}");
            self.note_place(path.clone(), place);
            let value = match &node.content {
                Content::Null => Map::new().into(),
                Content::Map(entries) => self.object(&path, field, entries),
                _ => self.reject(
                    &path,
                    "must be a mapping",
                    "write each field as `key: value`, or write {} for an empty mapping",
                ),
            };
            map.insert(key.clone(), value);
        }
        map.into()
    }

    /// Converts a YAML mapping of strings whose keys the user chooses, such as `node.labels`, to a
    /// JSON object.
    fn map(&mut self, path: &str, entries: &[(String, Place, Tree)]) -> Value {
        let mut map = Map::new();
        for (key, place, node) in entries {
            let path = format!("{path}.{key}");
            self.note_place(path.clone(), place);
            let value = match &node.content {
                Content::Null => "".into(),
                Content::Scalar { text, .. } => self
                    .resolver()
                    .resolve_text(&path, text, Expected::PossiblyEmpty)
                    .into(),
                _ => self.reject(
                    &path,
                    "must be a single value, not a list or mapping",
                    "put the value in quotes",
                ),
            };
            map.insert(key.clone(), value);
        }
        map.into()
    }

    /// Converts the YAML scalar `typed` to the JSON string for `field`. It resolves `{file://PATH}`
    /// and `{env://NAME}`, and normalizes IP addresses. Returns `None` for an invalid value or an
    /// empty text field.
    fn scalar(&mut self, path: &str, field: &Field, typed: &str) -> Option<Value> {
        if is_inline_secret(field, typed) {
            self.draft.inline_secrets.push(path.into());
        }
        let expected = Expected::of(field);
        if field.item_type == ValueType::Bytes {
            return Some(
                BASE64_STANDARD
                    .encode(self.resolver().resolve(path, typed, expected)?)
                    .into(),
            );
        }
        let text = self.resolver().resolve_text(path, typed, expected)?;
        if is_secret(field, &text) {
            self.draft.secrets.push(text.clone());
        }
        if text.is_empty() && !field.is_list() {
            return None;
        }
        let (parsed, example) = match field.item_type {
            ValueType::Ip => (
                text.parse::<IpAddr>().ok().map(|ip| ip.to_string()),
                "an IP address, such as 192.0.2.5",
            ),
            ValueType::Cidr => (
                text.parse::<IpNet>().ok().map(|net| net.to_string()),
                "a network, such as 198.51.100.0/24",
            ),
            ValueType::Address => (
                text.parse::<IpNet>().ok().map(|net| net.to_string()),
                "an address with its prefix length, such as 192.0.2.21/24",
            ),
            _ => return self.is_allowed(path, field, &text).then(|| text.into()),
        };
        let Some(parsed) = parsed else {
            let problem = match field.item_type {
                ValueType::Ip if text.parse::<IpNet>().is_ok() => "must not have a prefix length",
                _ if text.parse::<IpAddr>().is_ok() => "has no prefix length",
                _ => "is not a valid address or network",
            };
            self.draft.error(path, problem, format!("write {example}"));
            return None;
        };
        Some(parsed.into())
    }

    /// Returns whether the field may have the value `text`, and records an error if not.
    fn is_allowed(&mut self, path: &str, field: &Field, text: &str) -> bool {
        if field.allowed.is_empty() || field.allowed.contains(&text) {
            return true;
        }
        let guess = match Architecture::from_linux_name(text) {
            Some(known) if known.name() != text => Some(known.name()),
            _ => nearest(text, field.allowed.iter().copied()),
        };
        let guess = match guess {
            _ if path == "distribution" && text.eq_ignore_ascii_case("okd") => {
                "OKD is openshift with a release such as 4.21.0-okd-scos.11. ".into()
            }
            Some(guess) => format!("did you mean {guess}? "),
            None => String::new(),
        };
        let fix = format!("{guess}Use one of: {}", field.allowed.join(", "));
        self.draft
            .error(path, "is not one of the allowed values", fix);
        false
    }
}

/// Returns the number or the boolean that `node` holds in quotes, if `field` is one of NMState's,
/// which allows that.
fn quoted_in_nmstate(field: &Field, node: &Tree) -> Option<Value> {
    let Content::Scalar { text, .. } = &node.content else {
        return None;
    };
    match field.item_type {
        _ if !field.path.starts_with(NMSTATE) => None,
        ValueType::Integer => text.parse::<u32>().ok().map(Value::from),
        ValueType::Boolean => text.to_lowercase().parse::<bool>().ok().map(Value::from),
        _ => None,
    }
}

/// Returns whether a mapping is how YAML reads `{file://PATH}` without quotes.
fn is_unquoted_reference(entries: &[(String, Place, Tree)]) -> bool {
    matches!(entries, [(key, ..)] if key.contains("://"))
}

/// Returns whether a value is a whole number from 0 to the largest 32-bit signed integer.
fn is_whole_number(value: &Value) -> bool {
    value
        .as_u64()
        .is_some_and(|number| number <= i32::MAX as u64)
}

/// Returns whether `typed`, the value of `field`, is a secret written directly in the config, and
/// not `{file://PATH}` or `{env://NAME}`.
fn is_inline_secret(field: &Field, typed: &str) -> bool {
    if typed.is_empty() || Reference::parse(typed).is_some() {
        return false;
    }
    is_secret(field, typed)
}
