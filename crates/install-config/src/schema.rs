//! The JSON Schema. It is made from the field table.

use crate::fields::Field;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

/// The JSON Schema of the config, for editors. It checks names and types; `load` checks the rest.
/// It requires no field, since a base need not be complete.
pub fn json_schema() -> Value {
    json!(whole())
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Schema {
    #[serde(rename = "$schema", skip_serializing_if = "str::is_empty")]
    dialect: &'static str,
    #[serde(skip_serializing_if = "str::is_empty")]
    title: &'static str,
    #[serde(skip_serializing_if = "str::is_empty")]
    description: &'static str,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    deprecated: bool,
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    types: Option<Types>,
    #[serde(rename = "enum", skip_serializing_if = "Vec::is_empty")]
    allowed: Vec<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    items: Option<Part>,
    #[serde(skip_serializing_if = "Option::is_none")]
    properties: Option<Children>,
    #[serde(skip_serializing_if = "Option::is_none")]
    additional_properties: Option<Part>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Types {
    One(&'static str),
    Any(&'static [&'static str]),
}

#[derive(Serialize)]
#[serde(untagged)]
enum Part {
    OfField(Box<Schema>),
    Fixed(Value),
}

struct Children(&'static Field);

impl Serialize for Children {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let children = self.0.children().iter();
        serializer.collect_map(children.map(|child| (child.name(), of_field(child))))
    }
}

fn whole() -> Schema {
    Schema {
        dialect: "http://json-schema.org/draft-07/schema#",
        title: "install-config.yaml",
        types: Some(Types::One("object")),
        ..of_field(Field::root())
    }
}

fn typed(types: &'static [&'static str]) -> Schema {
    Schema {
        types: Some(Types::Any(types)),
        ..Schema::default()
    }
}

/// Null stands for an absent value, so every type admits it.
fn of_field(field: &'static Field) -> Schema {
    let mut schema = match field.item_type() {
        "object" => of_object(field),
        "map of object" => Schema {
            additional_properties: Some(Part::OfField(of_object(field).into())),
            ..typed(&["object", "null"])
        },
        "any" => of_untyped(field),
        "map" => typed(&["object", "null"]),
        "json" => typed(&["string", "object", "null"]),
        "integer" => typed(&["integer", "null"]),
        "boolean" => typed(&["boolean", "null"]),
        _ => typed(&["string", "number", "boolean", "null"]),
    };
    if !field.allowed.is_empty() {
        let values = field.allowed.iter().map(|text| allowed_value(text));
        schema.allowed = values.chain(["".into(), Value::Null]).collect();
    }
    if field.is_list() {
        schema = Schema {
            items: Some(Part::OfField(schema.into())),
            ..typed(&["array", "null"])
        };
    }
    schema.description = field.help;
    schema.deprecated = field.is_deprecated();
    schema
}

/// The walk leaves these to the rules, but an editor can be told more.
fn of_untyped(field: &Field) -> Schema {
    match field.path {
        "extends" => Schema {
            items: Some(Part::Fixed(json!({"type": "string"}))),
            ..typed(&["string", "array", "null"])
        },
        "patches[].merge" => typed(&["object", "null"]),
        "patches[].jsonPatch" => Schema {
            items: Some(Part::Fixed(json!({
                "type": "object",
                "required": ["op", "path"],
                "properties": {"op": {"enum": ["add", "remove", "replace", "move", "copy", "test"]}},
            }))),
            ..typed(&["array", "null"])
        },
        _ => Schema::default(),
    }
}

fn allowed_value(text: &str) -> Value {
    match text.parse::<u64>() {
        Ok(number) => number.into(),
        Err(_) => text.into(),
    }
}

fn of_object(field: &'static Field) -> Schema {
    Schema {
        properties: Some(Children(field)),
        additional_properties: Some(Part::Fixed(false.into())),
        ..typed(&["object", "null"])
    }
}
