//! Builds the config's JSON Schema from the field table.
//!
//! An editor applies the schema to one file, which may be a base config or may extend one. So the
//! schema only has the rules that hold for a part of a config too.

mod checksum;
mod forms;

pub use checksum::is_unedited_schema;

use crate::{
    context::FILE_NAME,
    fields::{Field, ValueType},
};
use forms::{Form, REFERENCE};
use serde_json::{Map, Value, json};
use std::collections::BTreeSet;

const DRAFT: &str = "http://json-schema.org/draft-07/schema#";
/// YAML's key for merging another mapping into this one.
const MERGE_KEY: &str = "<<";

/// The keys that each item of a list must have, by the list's path in the field table.
///
/// `extends` merges mappings, so no key of a mapping is required in any one file. It replaces a list
/// as a whole, unless the items have a `name`. Such items are merged, and need only the name.
const REQUIRED: [(&str, &[&str]); 11] = [
    ("compute[].diskSetup", &["type"]),
    ("compute[].hosts", &["name"]),
    ("compute[].node.files", &["path"]),
    ("compute[].node.network.ethernets.routes", &["to", "via"]),
    ("compute[].node.taints", &["key", "effect"]),
    ("networking.clusterNetwork", &["cidr"]),
    ("networking.machineNetwork", &["cidr"]),
    ("patches", &["target"]),
    ("platform.nutanix.failureDomains", &["name"]),
    ("platform.vsphere.failureDomains", &["name"]),
    ("platform.vsphere.vcenters", &["server"]),
];

/// Returns the JSON Schema of `install-config.yaml`, for editors. The schema covers keys, types,
/// allowed values, the form of addresses and names, and the fields of each distribution.
/// [`load`](crate::load) checks the rest.
pub fn json_schema() -> Value {
    let mut builder = Builder::default();
    builder.note_shared(Field::root());
    let mut schema = builder.field(Field::root());
    schema["$schema"] = DRAFT.into();
    schema["title"] = FILE_NAME.into();
    schema["type"] = "object".into();
    // By custom, such a key only holds YAML anchors.
    schema["patternProperties"][r"^(x-|\.)"] = true.into();
    schema["allOf"] = distribution_rules().collect();
    schema["definitions"] = builder.definitions.into();
    checksum::add_to(&mut schema);
    schema
}

/// Builds the schemas of fields, and collects the parts that they share.
#[derive(Default)]
struct Builder {
    /// The schema of each shared mapping, by the path of the field that lists its keys.
    definitions: Map<String, Value>,
    /// The paths, without `[]`, of the fields whose keys other fields have too.
    shared: BTreeSet<String>,
}

impl Builder {
    /// Adds to [`Self::shared`] each path that a `like PATH` field below `parent` names.
    fn note_shared(&mut self, parent: &Field) {
        for field in parent.children() {
            match field.same_as() {
                Some(path) => self.shared.extend([path.replace("[]", "")]),
                None => self.note_shared(field),
            }
        }
    }

    /// Returns the schema of a field, with its description.
    fn field(&mut self, field: &Field) -> Value {
        let mut schema = self.item(field);
        if let Some((_, keys)) = REQUIRED.iter().find(|(path, _)| *path == field.path) {
            let mut rules = schema["allOf"].as_array().cloned().unwrap_or_default();
            rules.extend(keys.iter().map(|key| required_rule(key)));
            schema["allOf"] = rules.into();
        }
        if field.is_list() {
            let items = std::mem::replace(&mut schema, json!({"type": ["array", "null"]}));
            schema["items"] = items;
        }
        schema["description"] = field.help.into();
        if field.is_deprecated() {
            schema["deprecated"] = true.into();
        }
        schema
    }

    /// Returns the schema of a field's value, or of each item of a list. Null stands for an absent
    /// value, so every type admits it.
    fn item(&mut self, field: &Field) -> Value {
        match field.item_type {
            ValueType::Object => self.mapping(field),
            ValueType::ObjectMap => json!({
                "type": ["object", "null"],
                "properties": {MERGE_KEY: true},
                "additionalProperties": self.mapping(field),
            }),
            ValueType::Any => free_form_schema(field),
            ValueType::StringMap => json!({"type": ["object", "null"]}),
            ValueType::Json => json!({"type": ["string", "object", "null"]}),
            ValueType::Integer if field.allowed.is_empty() => {
                json!({"type": ["integer", "null"], "minimum": 0})
            }
            ValueType::Boolean => boolean_schema(),
            ValueType::Integer
            | ValueType::Text
            | ValueType::Ip
            | ValueType::Cidr
            | ValueType::Address
            | ValueType::Bytes => scalar_schema(field),
        }
    }

    /// Returns the schema of a mapping. Fields that have the same keys refer to one shared
    /// definition, which keeps the schema small.
    fn mapping(&mut self, field: &Field) -> Value {
        let name = field.same_as().unwrap_or(field.path).replace("[]", "");
        if !self.shared.contains(&name) {
            return self.object(field);
        }
        if !self.definitions.contains_key(&name) {
            let schema = self.object(field);
            self.definitions.insert(name.clone(), schema);
        }
        // Draft 7 ignores the keywords beside `$ref`, such as the description.
        json!({"allOf": [{"$ref": format!("#/definitions/{name}")}]})
    }

    fn object(&mut self, field: &Field) -> Value {
        let children = field.children().iter();
        let mut schema = json!({"type": ["object", "null"], "additionalProperties": false});
        // The program reads keys in any letter case.
        let mut keys = Vec::from_iter(children.clone().map(|child| in_any_case(child.name())));
        keys.push(MERGE_KEY.into());
        schema["patternProperties"] = json!({format!("^({})$", keys.join("|")): true});
        // Inside `json!`, the properties would be copied at each level.
        schema["properties"] = children
            .map(|child| (child.name(), self.field(child)))
            .collect();
        schema
    }
}

/// Returns the rule that a mapping must have `key`, in any letter case. A mapping with a merge key
/// passes, since the merged mapping may have `key`.
fn required_rule(key: &str) -> Value {
    let pattern = format!("^({}|{MERGE_KEY})$", in_any_case(key));
    json!({"if": {"propertyNames": {"not": {"pattern": pattern}}}, "then": {"required": [key]}})
}

/// Returns the schema of a boolean. An editor reads YAML 1.1's booleans, such as `yes`, as strings.
fn boolean_schema() -> Value {
    let words = ["y", "n", "yes", "no", "on", "off"].map(in_any_case);
    json!({
        "type": ["boolean", "string", "null"],
        "pattern": format!("^({})$", words.join("|")),
        "patternErrorMessage": "Expected true or false.",
    })
}

/// Returns a regular expression that matches `key` in any letter case.
fn in_any_case(key: &str) -> String {
    let mut pattern = String::new();
    for letter in key.chars() {
        if letter.is_ascii_alphabetic() {
            pattern.extend([
                '[',
                letter.to_ascii_lowercase(),
                letter.to_ascii_uppercase(),
                ']',
            ]);
        } else {
            pattern.push(letter);
        }
    }
    pattern
}

/// Returns the schema of a string, or of a number with a list of allowed values. The program reads
/// `4.20` or `true` as text where it expects a string, so those pass unless the form rules them out.
fn scalar_schema(field: &Field) -> Value {
    if !field.allowed.is_empty() {
        return choice_schema(field);
    }
    let mut schema = json!({"type": ["string", "number", "boolean", "null"]});
    if let Some(form) = Form::of(field) {
        if !form.may_be_any_scalar() {
            schema["type"] = json!(["string", "null"]);
        }
        schema["pattern"] = form.pattern().into();
        schema["patternErrorMessage"] = form.message().into();
    }
    schema
}

/// Returns the schema of a field that has a list of allowed values.
fn choice_schema(field: &Field) -> Value {
    let allowed = field.allowed.iter();
    let numbers = allowed.clone().filter_map(|text| text.parse::<u64>().ok());
    let mut values = Vec::from_iter(numbers.map(Value::from));
    if field.item_type == ValueType::Integer {
        values.push(Value::Null);
        return json!({"enum": values});
    }
    values.extend(allowed.map(|text| Value::from(*text)));
    values.extend(["".into(), Value::Null]);
    let reference = json!({
        "type": "string",
        "pattern": format!("^{REFERENCE}$"),
        "patternErrorMessage": format!("Expected one of: {}.", field.allowed.join(", ")),
    });
    json!({"anyOf": [{"enum": values}, reference]})
}

/// Returns the JSON Schema of a config field of type `any`. It accepts anything, except for
/// `extends` and a patch's `merge` and `jsonPatch`, whose shapes are known.
fn free_form_schema(field: &Field) -> Value {
    match field.path {
        "extends" => json!({"type": ["string", "array", "null"], "items": {"type": "string"}}),
        "patches[].merge" => json!({"type": ["object", "null"]}),
        "patches[].jsonPatch" => json!({
            "type": ["array", "null"],
            "items": {
                "type": "object",
                "required": ["op", "path"],
                "properties": {"op": {"enum": ["add", "remove", "replace", "move", "copy", "test"]}},
            },
        }),
        _ => json!({}),
    }
}

/// Returns a rule for each distribution, which rejects the fields that the distribution does not
/// support. A file without `distribution` gets no such rule, since another file may set it.
fn distribution_rules() -> impl Iterator<Item = Value> {
    let names = Field::find("distribution").map_or(&[][..], |field| &field.allowed);
    names.iter().map(|name| {
        json!({
            "if": {"required": ["distribution"], "properties": {"distribution": {"const": name}}},
            "then": unsupported_below(Field::root(), name).unwrap_or(true.into()),
        })
    })
}

/// Returns a schema that rejects the fields below `parent` that `distribution` does not support, or
/// `None` if it supports them all. Null is accepted, since it removes a base config's value.
fn unsupported_below(parent: &Field, distribution: &str) -> Option<Value> {
    let mut properties = Map::new();
    for field in parent.children() {
        let rule = if field.only_on.is_empty() || field.only_on.contains(&distribution) {
            unsupported_below(field, distribution)
        } else {
            let message = format!("Distribution {distribution} does not support this field.");
            Some(json!({"type": "null", "errorMessage": message}))
        };
        properties.extend(rule.map(|rule| (field.name().into(), rule)));
    }
    if properties.is_empty() {
        return None;
    }
    let rule = json!({"properties": properties});
    Some(match parent.item_type {
        ValueType::ObjectMap => json!({"additionalProperties": rule}),
        _ if parent.is_list() => json!({"items": rule}),
        _ => rule,
    })
}

#[cfg(test)]
mod tests {
    use super::{REQUIRED, forms::OF_STRINGS};
    use crate::fields::Field;

    #[test]
    fn the_tables_name_fields_as_the_field_table_spells_them() {
        for (path, _) in OF_STRINGS {
            assert_eq!(Field::find(path).map(|field| field.path).ok(), Some(path));
        }
        for (path, keys) in REQUIRED {
            let list = Field::find(path).unwrap();
            assert!(list.path == path && list.is_list(), "{path}");
            assert!(keys.iter().all(|key| list.child(key).is_some()), "{path}");
            // Patches are appended, and not merged by name.
            let is_merged = list.child("name").is_some() && path != "patches";
            assert!(!is_merged || keys == ["name"], "{path}");
        }
    }
}
