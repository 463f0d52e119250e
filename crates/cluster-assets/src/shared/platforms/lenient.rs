//! Tolerant deserialization, for documents that are not validated as the config is: nested values
//! in `platform-facts.yaml`, credentials files, CoreOS stream metadata and patched manifests.
//!
//! A value of the wrong type counts as absent. So a malformed part that is not needed causes no
//! error, and code that does need the value can report its absence in the user's terms.

use serde::{Deserialize, Deserializer, Serialize, de::DeserializeOwned};
use std::ops::Deref;

/// An optional field that is `None` if it is absent, null or not a `T`.
#[derive(Clone, Hash, Serialize)]
#[serde(transparent)]
pub(crate) struct Lenient<T>(pub(crate) Option<T>);

impl<T> Default for Lenient<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T> Deref for Lenient<T> {
    type Target = Option<T>;

    fn deref(&self) -> &Option<T> {
        &self.0
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Lenient<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // Unlike serde_json's value, serde_yaml's does not read a list as a struct.
        let value = Option::<serde_yaml::Value>::deserialize(deserializer)?;
        Ok(Self(value.and_then(|value| T::deserialize(value).ok())))
    }
}

/// Reads a whole document, or returns `None` if it is not a `T`.
pub(super) fn read<T: DeserializeOwned>(document: &serde_json::Value) -> Option<T> {
    Lenient::deserialize(document).ok()?.0
}

#[test]
fn a_value_of_the_wrong_shape_is_absent() {
    use serde_json::json;

    #[derive(Deserialize)]
    struct Subnet {
        zone: Lenient<String>,
    }
    for (document, zone) in [
        (json!({"zone": "a", "other": [1]}), Some(Some("a"))),
        (json!({"zone": ""}), Some(Some(""))),
        (json!({"zone": ["a"]}), Some(None)),
        (json!({"zone": null}), Some(None)),
        (json!({}), Some(None)),
        (json!(["a"]), None),
        (json!(null), None),
    ] {
        let subnet = read::<Subnet>(&document);
        let found = subnet.as_ref().map(|subnet| subnet.zone.as_deref());
        assert_eq!(found, zone, "{document}");
    }
}
