//! Deserializes into structs the parts of the config that `Config` holds as raw JSON, such as
//! `platform.aws`.

use asset_graph::{Error, Result};
use serde::de::DeserializeOwned;
use serde_json::Value;

/// Adds the derives that let structs be deserialized from sections of the validated config. A field
/// must be an `Option` or have a default, unless validation requires it. Tests compare the fields
/// with the config's schema, `assets/fields.tsv`.
macro_rules! sections {
    ($($item:item)*) => {$(
        #[derive(Clone, Hash, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(test, derive(schemars::JsonSchema))]
        #[serde(rename_all = "camelCase")]
        $item
    )*};
}

/// Adds the derives for enums that stand for config fields with a fixed list of allowed values, one
/// variant for each value.
macro_rules! choices {
    ($($item:item)*) => {$(
        #[derive(Clone, Copy, PartialEq, Hash, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(test, derive(schemars::JsonSchema))]
        $item
    )*};
}

/// Deserializes a section of the validated config into `T`. A failure is a bug: `T` demands more
/// than validation does.
pub(crate) fn read_section<T: DeserializeOwned>(section: &Value) -> Result<T> {
    // The parser's message is dropped, since it may quote a secret.
    T::deserialize(section).map_err(|_| {
        let name = std::any::type_name::<T>();
        Error::failed(format!(
            "the config passed validation, but is not a valid {name}"
        ))
    })
}

/// Panics unless the config's schema (`assets/fields.tsv`) lists every field of `T` under the path
/// `field`. The two must also agree on which fields are lists, and on enums' values.
#[cfg(test)]
pub(crate) fn assert_in_table<T: schemars::JsonSchema>(field: &str) {
    let mut settings = schemars::generate::SchemaSettings::default();
    settings.inline_subschemas = true;
    let schema = settings.into_generator().into_root_schema_for::<T>();
    let row = install_config::Field::find(field).unwrap_or_else(|_| panic!("{field} is no field"));
    assert_fits(schema.as_value(), row);
}

/// Panics unless `T` passes [`assert_in_table`], and also has every field that the config's schema
/// lists directly under the path `field`.
#[cfg(test)]
pub(crate) fn assert_matches_table<T: schemars::JsonSchema>(field: &str) {
    assert_in_table::<T>(field);
    let schema = schemars::schema_for!(T);
    for row in install_config::Field::find(field).unwrap().children() {
        let property = schema.as_value()["properties"].get(row.name());
        assert!(property.is_some(), "no struct field reads {}", row.path);
    }
}

/// Panics unless a struct's JSON Schema agrees with the config field `row` on being a list and on
/// the allowed values. Recurses into the schema's properties.
#[cfg(test)]
fn assert_fits(schema: &Value, row: &install_config::Field) {
    let path = row.path;
    if schema.get("type").is_some() {
        assert_eq!(
            schema.get("items").is_some(),
            row.is_list(),
            "is {path} a list?"
        );
    }
    let schema = schema.get("items").unwrap_or(schema);
    if let Some(variants) = schema["enum"].as_array() {
        let variants: Vec<&str> = variants.iter().filter_map(Value::as_str).collect();
        assert_eq!(variants, row.allowed, "the values of {path}");
    }
    for (name, child) in schema["properties"].as_object().into_iter().flatten() {
        let child_row = row.children().iter().find(|row| row.name() == name);
        assert_fits(
            child,
            child_row.unwrap_or_else(|| panic!("{path} has no field {name}")),
        );
    }
}
