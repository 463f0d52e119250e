//! Tests that the structs which are read from the config agree with the field table.
//!
//! A struct's `Deserialize` code tells its deserializer the name of each field, the type that it
//! wants for it, and the variants of each enum. [`Row`] is a deserializer that compares all of
//! these with the table, and answers with a made-up value.

use crate::{
    config::{Config, links::LinksByKind},
    draft::machines::DraftHost,
    fields::{Field, ValueType},
};
use serde::{
    Deserialize, Deserializer,
    de::{
        DeserializeOwned, Error as _, IntoDeserializer, Visitor,
        value::{Error, MapDeserializer, SeqDeserializer},
    },
    forward_to_deserialize_any,
};
use std::iter::once;

/// The struct fields that are deliberately missing from `assets/fields.tsv`, as (parent's path,
/// key) pairs.
const WITHOUT_ROW: [(&str, &str); 6] = [
    // The rules add this key.
    ("compute[].node.files", "isConfidential"),
    // A host's identity shares a struct with a pool's.
    ("compute[].hosts[].managedIdentity", "clientID"),
    // These disks share a struct with the user-defined one.
    ("compute[].diskSetup[].etcd", "mountPath"),
    ("compute[].diskSetup[].swap", "mountPath"),
    // The deprecated list shares a struct with `imageDigestSources`.
    ("imageContentSources", "sourcePolicy"),
    // The machine networks share a struct with the pod networks.
    ("networking.machineNetwork", "hostPrefix"),
];

/// A fake deserializer for one config field. It fails if the Rust type being deserialized disagrees
/// with the field's row in `assets/fields.tsv`.
#[derive(Clone, Copy)]
struct Row {
    field: &'static Field,
    /// Whether this deserializer stands for one item of a list field, and not for the whole list.
    is_item: bool,
}

impl Row {
    fn new(field: &'static Field) -> Self {
        Self {
            field,
            is_item: false,
        }
    }

    /// Returns an error made of the config field's path and `problem`, unless `is_met`.
    fn require(self, is_met: bool, problem: &str) -> Result<(), Error> {
        let error = || Error::custom(format!("{} {problem}", self.field.path));
        is_met.then_some(()).ok_or_else(error)
    }

    /// Returns an error unless the config field has one of `types`, and is a single value or one
    /// item of a list.
    fn require_type(self, types: &[ValueType]) -> Result<(), Error> {
        self.require(self.is_item || !self.field.is_list(), "is a list")?;
        self.require(types.contains(&self.field.item_type), "has another type")
    }

    /// Returns the deserializer for the subfield `name`, or an error if `assets/fields.tsv` lacks
    /// it. Ethernets, bonds and VLANs share one struct, so a subfield of any of the three counts
    /// for each.
    fn child(self, name: &str) -> Result<Self, Error> {
        let parents = match self.field.item_type {
            ValueType::ObjectMap => Field::find("compute.node.network").unwrap().children(),
            _ => std::slice::from_ref(self.field),
        };
        let mut children = parents.iter().flat_map(Field::children);
        let found = children.find(|child| child.name() == name);
        let error = || Error::custom(format!("{} has no field {name}", self.field.path));
        found.map(Self::new).ok_or_else(error)
    }
}

impl<'de> Deserializer<'de> for Row {
    type Error = Error;

    /// Gives the visitor a null, without checking the config field's type. `serde_json::Value`
    /// deserializes through this method, and it can hold any type, so there is nothing to check.
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_some(self)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.require_type(&[ValueType::Boolean])?;
        visitor.visit_bool(true)
    }

    fn deserialize_u32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_u64(visitor)
    }

    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.require_type(&[ValueType::Integer])?;
        visitor.visit_u64(1)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_str(visitor)
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        use ValueType::{Address, Bytes, Cidr, Ip, Json, Text};
        self.require_type(&[Address, Bytes, Cidr, Ip, Json, Text])?;
        visitor.visit_str(match (self.field.item_type, self.field.name()) {
            (Ip, _) => "192.0.2.1",
            (Address | Cidr, _) => "192.0.2.0/24",
            (_, "featureGates") => "Gate=true",
            (_, "bootstrapTokenTTL") => "1h",
            // This is valid as base64 and as a file's mode.
            _ => "0600",
        })
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.require(self.field.is_list() && !self.is_item, "is not a list")?;
        visitor.visit_seq(SeqDeserializer::new(once(Self {
            is_item: true,
            ..self
        })))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.require_type(&[ValueType::StringMap, ValueType::ObjectMap])?;
        if self.field.item_type == ValueType::StringMap {
            visitor.visit_map(MapDeserializer::new(once(("key", "value"))))
        } else {
            visitor.visit_map(MapDeserializer::new(once(("key", self))))
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.require_type(&[ValueType::Object, ValueType::ObjectMap])?;
        let mut entries = Vec::new();
        for &name in names {
            if !WITHOUT_ROW.contains(&(self.field.path, name)) {
                entries.push((name, self.child(name)?));
            }
        }
        visitor.visit_map(MapDeserializer::new(entries.into_iter()))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.require_type(&[ValueType::Text])?;
        self.require(self.field.allowed == variants, "allows other values")?;
        visitor.visit_enum(variants[0].into_deserializer())
    }

    forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 f32 f64 char bytes byte_buf unit unit_struct newtype_struct tuple
        tuple_struct identifier ignored_any
    }
}

impl IntoDeserializer<'_> for Row {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// Returns a message about the first mismatch between the type `T` and what `assets/fields.tsv`
/// says of the field at `path` (or of one item, for a list). Returns `None` if they agree.
fn disagreement<T: DeserializeOwned>(path: &str) -> Option<String> {
    let field = Field::find(path).unwrap();
    let result = T::deserialize(Row {
        field,
        is_item: true,
    });
    result.err().map(|error| error.to_string())
}

#[test]
fn the_structs_agree_with_the_field_table() {
    assert_eq!(disagreement::<Config>(""), None);
    assert_eq!(disagreement::<DraftHost>("compute.hosts"), None);
    assert_eq!(disagreement::<LinksByKind>("compute.node.network"), None);
}

#[test]
fn a_struct_that_disagrees_is_found() {
    #[derive(Deserialize)]
    #[expect(dead_code, reason = "only its declaration is checked")]
    struct Probe<T> {
        fips: T,
    }
    #[derive(Deserialize)]
    enum Partial {
        Mint,
    }
    for (found, expected) in [
        (
            disagreement::<Probe<bool>>("proxy"),
            "proxy has no field fips",
        ),
        (disagreement::<Probe<u32>>(""), "fips has another type"),
        (disagreement::<Probe<Vec<bool>>>(""), "fips is not a list"),
        (
            disagreement::<Partial>("credentialsMode"),
            "credentialsMode allows other values",
        ),
    ] {
        assert_eq!(found.as_deref(), Some(expected));
    }
}
