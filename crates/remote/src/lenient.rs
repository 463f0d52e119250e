//! Reads JSON into structs without failing on a field that is absent, null or of another type.
//!
//! Servers and other programs write these documents. One unexpected value must hide neither the
//! other fields of its object nor the other objects of its list.

use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// Declares structs whose deserialization never fails: a field that cannot be read gets its
/// default, and so does a whole struct. Deserialize them only from parsed JSON, as [`from_value`]
/// does, since a streaming parser cannot go on after an error.
macro_rules! lenient_structs {
    ($(
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident {
            $($(#[$field_attribute:meta])* $field_visibility:vis $field:ident: $type:ty,)*
        }
    )*) => {$(
        #[derive(Default, serde::Deserialize)]
        // `remote = "Self"` makes the derived code an inherent function, which the trait below wraps.
        #[serde(default, remote = "Self")]
        $(#[$attribute])*
        $visibility struct $name {$(
            $(#[$field_attribute])*
            #[serde(deserialize_with = "crate::lenient::or_default")]
            $field_visibility $field: $type,
        )*}

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(value: D) -> Result<Self, D::Error> {
                Ok(Self::deserialize(value).unwrap_or_default())
            }
        }
    )*};
}
pub(crate) use lenient_structs;

/// Deserializes a struct field, and returns `T::default()` instead of an error if that fails.
pub(crate) fn or_default<'de, T, D>(value: D) -> Result<T, D::Error>
where
    T: Deserialize<'de> + Default,
    D: Deserializer<'de>,
{
    Ok(T::deserialize(value).unwrap_or_default())
}

/// Deserializes parsed JSON as a `T`, or returns `T::default()` if that fails.
pub(crate) fn from_value<'de, T: Deserialize<'de> + Default>(
    value: impl Deserializer<'de, Error = serde_json::Error>,
) -> T {
    T::deserialize(value).unwrap_or_default()
}

/// Parses JSON text as a `T`. Returns `T::default()` if the text is not JSON or does not fit `T`.
pub(crate) fn from_slice<T: for<'de> Deserialize<'de> + Default>(json: &[u8]) -> T {
    from_value(serde_json::from_slice::<Value>(json).unwrap_or_default())
}
