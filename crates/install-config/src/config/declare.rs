//! The macros that declare the config's structs and enums, and the deserializers that they share.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Deserializer};

/// Declares structs that are deserialized from the checked config, whose keys are in camel case.
macro_rules! sections {
    ($($item:item)*) => {$(
        #[derive(Clone, Hash, serde::Deserialize)]
        #[serde(rename_all = "camelCase")]
        $item
    )*};
}
pub(super) use sections;

/// Declares enums for fields with a fixed set of values. Each variant is followed by its spelling
/// in the config, which is also how it is displayed and serialized.
macro_rules! choices {
    ($(
        $(#[$attribute:meta])*
        pub enum $name:ident { $($(#[$variant_attribute:meta])* $variant:ident = $text:literal,)* }
    )*) => {$(
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        $(#[$attribute])*
        pub enum $name {
            $($(#[$variant_attribute])* #[serde(rename = $text)] $variant,)*
        }

        impl $name {
            /// Returns the value as the config spells it.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                formatter.write_str(self.name())
            }
        }

        impl std::str::FromStr for $name {
            type Err = serde::de::value::Error;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                serde::Deserialize::deserialize(serde::de::value::StrDeserializer::new(text))
            }
        }
    )*};
}
pub(super) use choices;

/// Decodes a field of type `bytes`, which the checked config holds as base64.
pub(super) fn from_base64<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Vec<u8>>, D::Error> {
    BASE64_STANDARD
        .decode(String::deserialize(deserializer)?)
        .map(Some)
        .map_err(serde::de::Error::custom)
}

/// Reads a number for which 0 means "use the default", and returns `None` for 0.
pub(super) fn unless_zero<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<u32>, D::Error> {
    Ok(Some(u32::deserialize(deserializer)?).filter(|number| *number != 0))
}
