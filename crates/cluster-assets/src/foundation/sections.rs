//! Reads the parts of the config that `Config` holds untyped, such as a platform's section, into
//! structs.

use asset_graph::{Error, Result};
use serde::de::DeserializeOwned;
use serde_json::Value;

/// Declares structs for parts of the checked config. A field that is neither an `Option` nor has a
/// default is one that the config's rules require. A test compares each field with the field table.
macro_rules! sections {
    ($($item:item)*) => {$(
        #[derive(Clone, Hash, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(test, derive(schemars::JsonSchema))]
        #[serde(rename_all = "camelCase")]
        $item
    )*};
}

/// Declares enums for fields with a list of allowed values. Each variant serializes as its value.
macro_rules! choices {
    ($($item:item)*) => {$(
        #[derive(Clone, Copy, PartialEq, Hash, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(test, derive(schemars::JsonSchema))]
        $item
    )*};
}

/// Reads a part of the checked config. A failure is a bug: the struct demands more than the rules
/// do.
pub(crate) fn read_section<T: DeserializeOwned>(section: &Value) -> Result<T> {
    // The parser's message is dropped, since it may quote a secret.
    T::deserialize(section).map_err(|_| {
        let name = std::any::type_name::<T>();
        Error::failed(format!("the config's rules let through what is no {name}"))
    })
}

/// Panics unless every field of `T` is a row of the field table below `field`, with a shape and
/// allowed values that fit.
#[cfg(test)]
pub(crate) fn assert_in_table<T: schemars::JsonSchema>(field: &str) {
    let mut settings = schemars::generate::SchemaSettings::default();
    settings.inline_subschemas = true;
    let schema = settings.into_generator().into_root_schema_for::<T>();
    let row = install_config::Field::find(field).unwrap_or_else(|_| panic!("{field} is no field"));
    assert_fits(schema.as_value(), row);
}

/// Panics unless `T` passes [`assert_in_table`], and has a field for every row directly below `field`.
#[cfg(test)]
pub(crate) fn assert_matches_table<T: schemars::JsonSchema>(field: &str) {
    assert_in_table::<T>(field);
    let schema = schemars::schema_for!(T);
    for row in install_config::Field::find(field).unwrap().children() {
        let property = schema.as_value()["properties"].get(row.name());
        assert!(property.is_some(), "no struct field reads {}", row.path);
    }
}

/// Compares a JSON Schema with a row of the field table, and its properties with the row's
/// children.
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
