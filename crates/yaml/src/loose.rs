//! Deserializes a value as Kubernetes does, where an integer beyond 64 bits becomes a float instead
//! of an error.

use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};
use std::fmt;

/// A JSON value that accepts integers of up to 128 bits when it is deserialized.
pub(crate) struct Loose(pub(crate) Value);

impl<'de> Deserialize<'de> for Loose {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(LooseVisitor).map(Self)
    }
}

/// The serde visitor that builds a [`Loose`] value.
struct LooseVisitor;

/// Defines serde `visit_*` methods, each of which casts its scalar to the given type and returns it
/// as a JSON value.
macro_rules! visit_scalars {
    ($($method:ident($type:ty as $kept:ty)),*) => {$(
        fn $method<E: Error>(self, value: $type) -> Result<Value, E> {
            Ok((value as $kept).into())
        }
    )*};
}

impl<'de> Visitor<'de> for LooseVisitor {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a value")
    }

    visit_scalars!(
        visit_bool(bool as bool),
        visit_i64(i64 as i64),
        visit_u64(u64 as u64),
        visit_i128(i128 as f64),
        visit_u128(u128 as f64),
        visit_f64(f64 as f64),
        visit_str(&str as &str)
    );

    fn visit_unit<E: Error>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(Loose(item)) = access.next_element()? {
            items.push(item);
        }
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut entries = Map::new();
        while let Some((key, Loose(value))) = access.next_entry()? {
            entries.insert(key, value);
        }
        Ok(entries.into())
    }
}
