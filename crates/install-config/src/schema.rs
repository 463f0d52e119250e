//! Builds the config's JSON Schema from the field table.

use crate::{
    context::FILE_NAME,
    fields::{Field, ValueType},
};
use serde_json::{Value, json};

/// Returns the JSON Schema of `install-config.yaml`, for editors. The schema covers keys, types and
/// allowed values; [`load`](crate::load) checks the rest. No field is required, since a config that
/// another one `extends` may be incomplete.
pub fn json_schema() -> Value {
    let mut schema = field_schema(Field::root());
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema["title"] = FILE_NAME.into();
    schema["type"] = "object".into();
    schema
}

/// Returns the schema of a field, with its description.
fn field_schema(field: &Field) -> Value {
    let mut schema = item_schema(field);
    if !field.allowed.is_empty() {
        let values = field.allowed.iter().map(|text| allowed_value(text));
        schema["enum"] = values.chain(["".into(), Value::Null]).collect();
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
fn item_schema(field: &Field) -> Value {
    match field.item_type {
        ValueType::Object => object_schema(field),
        ValueType::ObjectMap => {
            json!({"type": ["object", "null"], "additionalProperties": object_schema(field)})
        }
        ValueType::Any => free_form_schema(field),
        ValueType::StringMap => json!({"type": ["object", "null"]}),
        ValueType::Json => json!({"type": ["string", "object", "null"]}),
        ValueType::Integer => json!({"type": ["integer", "null"]}),
        ValueType::Boolean => json!({"type": ["boolean", "null"]}),
        ValueType::Text
        | ValueType::Ip
        | ValueType::Cidr
        | ValueType::Address
        | ValueType::Bytes => json!({"type": ["string", "number", "boolean", "null"]}),
    }
}

fn object_schema(field: &Field) -> Value {
    let children = field.children().iter();
    let mut schema = json!({"type": ["object", "null"], "additionalProperties": false});
    // Inside `json!`, the properties would be copied at each level.
    schema["properties"] = children
        .map(|child| (child.name(), field_schema(child)))
        .collect();
    schema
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

/// Converts one of a config field's allowed values to JSON: a number if `text` is a whole number,
/// and otherwise a string.
fn allowed_value(text: &str) -> Value {
    match text.parse::<u64>() {
        Ok(number) => number.into(),
        Err(_) => text.into(),
    }
}
