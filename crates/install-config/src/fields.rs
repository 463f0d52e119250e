//! The field table, `assets/fields.tsv`, which lists every field of the config. The config's
//! parser, `installer explain` and the JSON Schema all work from it.
//!
//! `assets/host-fields.tsv` does the same for `agent-config.yaml` and for NMState. Its rows have
//! roots of their own, so only the parser sees them.

use crate::field_path;
use std::{collections::HashMap, sync::LazyLock};

/// The path below which the fields of `agent-config.yaml` are, in a draft and in diagnostics.
pub(crate) const AGENT: &str = "agent-config";
/// The path below which the field table lists the fields of a `networkConfig`.
pub(crate) const NMSTATE: &str = "nmstate";

/// The description of one config field: a row of the field table, `assets/fields.tsv`.
#[derive(Debug)]
pub struct Field {
    /// The field's path, such as `compute[].node.os`.
    pub path: &'static str,
    /// The field's type as `assets/fields.tsv` spells it, such as `list of cidr`.
    pub type_name: &'static str,
    /// The values that the field may have. An empty list allows any.
    pub allowed: Vec<&'static str>,
    /// The distributions to which the field applies. An empty list stands for all.
    pub only_on: Vec<&'static str>,
    /// The text that says what the field means, and gives its default.
    pub help: &'static str,
    /// The field's flags as one string, which may contain `deprecated`, `secret` and `hidden`.
    flags: &'static str,
    name: &'static str,
    /// The type of the value, or of each item if the field is a list.
    pub(crate) item_type: ValueType,
}

/// The type of a config field's value or list item, as named in `assets/fields.tsv`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum ValueType {
    /// `string`: any scalar, taken as it was typed.
    Text,
    /// `integer`: a whole number, 0 or more.
    Integer,
    /// `boolean`: true or false.
    Boolean,
    /// `ip`: an IP address.
    Ip,
    /// `cidr`: a network, such as `192.0.2.0/24`.
    Cidr,
    /// `address`: an IP address with its prefix length.
    Address,
    /// `bytes`: inline text, or the content of a `{file://PATH}`. It is stored as base64 once read.
    Bytes,
    /// `json`: JSON text, or a mapping that is converted to it.
    Json,
    /// `any`: any YAML value. Its type is not checked on reading, though later validation may check
    /// it.
    Any,
    /// `object`: a mapping with a fixed set of known fields. `like PATH` is an object with the same
    /// fields as the one at PATH.
    Object,
    /// `map`: a mapping from keys of the user's choice to strings.
    StringMap,
    /// `map of object`: a mapping from keys of the user's choice to objects.
    ObjectMap,
}

impl ValueType {
    /// Parses a type name from `assets/fields.tsv`, ignoring a leading `list of`. Returns `None`
    /// for an unknown name.
    fn of_items(type_name: &str) -> Option<Self> {
        Some(match type_name.trim_start_matches("list of ") {
            "string" => Self::Text,
            "integer" => Self::Integer,
            "boolean" => Self::Boolean,
            "ip" => Self::Ip,
            "cidr" => Self::Cidr,
            "address" => Self::Address,
            "bytes" => Self::Bytes,
            "json" => Self::Json,
            "any" => Self::Any,
            "object" => Self::Object,
            "map" => Self::StringMap,
            "map of object" => Self::ObjectMap,
            other if other.starts_with("like ") => Self::Object,
            _ => return None,
        })
    }
}

/// Every config field in `assets/fields.tsv`, grouped by the path of its parent field.
static BY_PARENT: LazyLock<HashMap<&str, Vec<Field>>> = LazyLock::new(|| {
    let mut by_parent: HashMap<&str, Vec<Field>> = HashMap::default();
    let tables = [embedded::FIELDS, embedded::HOST_FIELDS];
    for row in tables.into_iter().flat_map(|table| table.lines().skip(1)) {
        let mut cells = row.split('\t');
        let [path, type_name, allowed, only_on, flags, help] =
            std::array::from_fn(|_| cells.next().unwrap_or_default());
        let (allowed, only_on) = (
            allowed.split_terminator('|').collect(),
            only_on.split_whitespace().collect(),
        );
        let (parent, name) = path.rsplit_once('.').unwrap_or(("", path));
        let parent = parent.trim_end_matches("[]");
        // A row's path cannot hold a key that has a dot.
        let name = if name == "dot1x" { "802.1x" } else { name };
        by_parent.entry(parent).or_default().push(Field {
            path,
            type_name,
            allowed,
            only_on,
            help,
            flags,
            name,
            item_type: ValueType::of_items(type_name).unwrap_or(ValueType::Text),
        });
    }
    by_parent
});

impl Field {
    /// Returns the `Field` for the config as a whole, whose children are the top-level fields.
    pub fn root() -> &'static Self {
        static ROOT: Field = Field::document("");
        &ROOT
    }

    /// Returns the `Field` for `agent-config.yaml` as a whole.
    pub(crate) fn agent_config() -> &'static Self {
        static ROOT: Field = Field::document(AGENT);
        &ROOT
    }

    /// Returns the `Field` for a host's `networkConfig`.
    pub(crate) fn network_state() -> &'static Self {
        static ROOT: Field = Field::document(NMSTATE);
        &ROOT
    }

    /// Returns a field that has no row, and whose children are the rows below `path`.
    const fn document(path: &'static str) -> Self {
        Self {
            path,
            type_name: "object",
            allowed: Vec::new(),
            only_on: Vec::new(),
            help: "The install config.",
            flags: "",
            name: "",
            item_type: ValueType::Object,
        }
    }

    /// Returns the field at a path such as `compute[0].node.os`, in which list indexes are
    /// optional. If a key is unknown, the error holds its parent field and that key.
    pub fn find(path: &str) -> Result<&'static Self, (&'static Self, &str)> {
        let mut keys = path
            .split('.')
            .filter_map(|key| key.split('[').next())
            .filter(|key| !key.is_empty());
        keys.try_fold(Self::root(), |field, key| {
            field.child(key).ok_or((field, key))
        })
    }

    /// Returns the field's key, which is the last part of its path.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Returns the fields directly below this one.
    pub fn children(&self) -> &'static [Self] {
        let path = self.same_as().unwrap_or(self.path);
        let path = path.strip_suffix("[]").unwrap_or(path);
        BY_PARENT.get(path).map_or(&[], Vec::as_slice)
    }

    /// Returns the field named `key` directly below this one. Letter case is ignored, as it is by
    /// openshift-install's Go parser.
    pub fn child(&self, key: &str) -> Option<&'static Self> {
        self.children()
            .iter()
            .find(|child| child.name().eq_ignore_ascii_case(key))
    }

    /// Returns PATH if this field's type is `like PATH`, which means that it has the same subfields
    /// as the field at PATH.
    pub fn same_as(&self) -> Option<&'static str> {
        self.type_name
            .trim_start_matches("list of ")
            .strip_prefix("like ")
    }

    /// Returns whether a newer field has replaced this one.
    pub fn is_deprecated(&self) -> bool {
        self.flags.contains("deprecated")
    }

    /// Returns whether the field's value is always a secret.
    pub fn is_secret(&self) -> bool {
        self.flags.contains("secret")
    }

    /// Returns whether the field's value may hold a secret, and so is masked when a diagnostic
    /// quotes its line.
    pub(crate) fn is_hidden(&self) -> bool {
        self.is_secret() || self.flags.contains("hidden")
    }

    /// Returns whether the field's value is a list.
    pub fn is_list(&self) -> bool {
        self.type_name.starts_with("list of ")
    }
}

/// Panics in a debug build if `path` is not a config field in `assets/fields.tsv`. Without this, a
/// misspelt path in validation code would read as unset, and its check would never run.
#[track_caller]
pub(crate) fn debug_assert_in_table(path: &str) {
    debug_assert!(is_in_table(path), "{path} is not in the field table");
}

/// Returns whether `path` is a config field in `assets/fields.tsv`, or lies below a field whose
/// keys the user chooses, such as `labels`.
fn is_in_table(path: &str) -> bool {
    use ValueType::{Any, ObjectMap, StringMap};
    let (mut field, path) = match path.strip_prefix(AGENT) {
        Some(rest) => (Field::agent_config(), rest),
        None => (Field::root(), path),
    };
    for key in field_path::segments(path).filter(|segment| field_path::index(segment).is_none()) {
        if matches!(field.item_type, Any | ObjectMap | StringMap) {
            return true;
        }
        match field.children().iter().find(|child| child.name == key) {
            Some(child) => field = child,
            None => return false,
        }
    }
    true
}

/// Returns the candidate of which `typed` is most likely a misspelling, or `None` if none is close.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed: String = typed
        .chars()
        .take(64)
        .flat_map(char::to_lowercase)
        .collect();
    let scored = candidates.into_iter().map(|candidate| {
        (
            strsim::jaro_winkler(&typed, &candidate.to_lowercase()),
            candidate,
        )
    });
    scored
        .filter(|(score, _)| *score > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

/// Returns the advice "did you mean NAME?", if `typed` is a likely misspelling of a candidate.
pub fn did_you_mean<'a>(
    typed: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<String> {
    nearest(typed, candidates).map(|name| format!("did you mean {name}?"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_field_has_a_known_type_and_a_sentence_of_help() {
        for field in super::BY_PARENT.values().flatten() {
            assert!(
                super::ValueType::of_items(field.type_name).is_some(),
                "{}",
                field.path
            );
            let is_in_reference = ![super::AGENT, super::NMSTATE]
                .iter()
                .any(|root| field.path.starts_with(root));
            assert_eq!(field.help.ends_with('.'), is_in_reference, "{}", field.path);
        }
    }

    #[test]
    fn a_path_is_in_the_table_only_as_the_table_spells_it() {
        for (path, expected) in [
            ("controlPlane.hosts[3].node.os", true),
            ("compute[0].node.labels.example.com/any-key", true),
            (
                "platform.baremetal.hosts[0].networkConfig.interfaces[0].mtu",
                true,
            ),
            ("compute[0].node.oss", false),
            ("basedomain", false),
            ("bootstrapHost.replicas", false),
        ] {
            assert_eq!(super::is_in_table(path), expected, "{path}");
        }
    }
}
