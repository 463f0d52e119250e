//! Parses a document into a tree that keeps the position of each value and the text that was typed
//! for it.

use crate::{
    error::{CURLY_QUOTES, Error},
    parser::{check_indentation, parse},
    spelling::{needs_freezing, placeholder_for},
};
use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};
use serde_saphyr::{Location, Spanned};
use std::{fmt, ops::Range};

/// The position of a key or a value in the text.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Place {
    /// The number of the line at which the key or value starts, counted from 1.
    pub line: usize,
    /// The byte range of the key or value, counted from the start of the parsed text.
    pub bytes: Range<usize>,
}

/// A parsed value, with its position and the text of its scalars.
#[derive(Debug, Clone)]
pub struct Tree {
    /// The position of the value in the text.
    pub place: Place,
    /// The node's value: a null, a scalar, a list or a map.
    pub content: Content,
}

/// The value of a node in a [`Tree`].
#[derive(Debug, Clone)]
pub enum Content {
    /// A null: `null`, `~`, or no value at all.
    Null,
    /// A string, a number or a boolean.
    Scalar {
        /// The scalar as YAML 1.1 reads it.
        value: Value,
        /// The scalar as it was typed, without quotes, so that `1.30` does not become 1.3.
        text: String,
    },
    /// A list, with its items.
    List(Vec<Tree>),
    /// A map, with each entry's key, the key's position and the value, in the order of the text.
    Map(Vec<(String, Place, Tree)>),
}

impl Tree {
    /// Converts the tree to a JSON value, with each scalar typed as YAML 1.1 reads it.
    pub fn value(&self) -> Value {
        self.convert(&|value, _| value.clone())
    }

    /// Converts the tree to a JSON value in which every number and boolean is the string that the
    /// user typed, so that `1.30` becomes `"1.30"`.
    pub fn as_typed(&self) -> Value {
        self.convert(&|_, text| text.into())
    }

    /// Converts the tree to a JSON value in which each ambiguous scalar, such as `1.10` or `no`, is
    /// a placeholder string that preserves its spelling. See [`freeze`](crate::freeze).
    pub fn frozen(&self) -> Value {
        let frozen = |typed: &str, place: &Place, is_key| {
            let has_no_quotes = place.bytes.len() == typed.len();
            (has_no_quotes && needs_freezing(typed, is_key)).then(|| placeholder_for(typed))
        };
        match &self.content {
            Content::Null => Value::Null,
            Content::Scalar { value, text } => {
                frozen(text, &self.place, false).map_or_else(|| value.clone(), Value::from)
            }
            Content::List(items) => items.iter().map(Self::frozen).collect(),
            Content::Map(entries) => entries
                .iter()
                .map(|(key, place, value)| {
                    let key = frozen(key, place, true).unwrap_or_else(|| key.clone());
                    (key, value.frozen())
                })
                .collect(),
        }
    }

    /// Returns whether no value was typed at all, as after a key whose items are commented out. It
    /// is false for `null` and `~`.
    pub fn is_omitted(&self) -> bool {
        matches!(self.content, Content::Null) && self.place.bytes.is_empty()
    }

    /// Converts the tree to a JSON value. `scalar` converts each string, number and boolean, given
    /// its parsed value and its text as typed, such as 1.3 and `1.30`.
    fn convert(&self, scalar: &dyn Fn(&Value, &str) -> Value) -> Value {
        match &self.content {
            Content::Null => Value::Null,
            Content::Scalar { value, text } => scalar(value, text),
            Content::List(items) => items.iter().map(|item| item.convert(scalar)).collect(),
            Content::Map(entries) => entries
                .iter()
                .map(|(key, _, node)| (key.clone(), node.convert(scalar)))
                .collect::<Map<_, _>>()
                .into(),
        }
    }
}

/// Parses the only document of `text`, and fails if there is a second. Empty documents do not
/// count, and an empty text gives a null.
pub fn tree(text: &str) -> Result<Tree, Error> {
    let mut documents = trees(text)?
        .into_iter()
        .filter(|node| !matches!(node.content, Content::Null));
    let first = documents.next().unwrap_or(Tree {
        place: Place {
            line: 1,
            bytes: 0..0,
        },
        content: Content::Null,
    });
    match documents.next() {
        Some(second) => Err(Error::with_fix(
            second.place.line,
            "a second document starts here",
            "the file may contain only one YAML document",
        )),
        None => Ok(first),
    }
}

/// Parses every document of `text`, including the empty ones.
pub(crate) fn trees(text: &str) -> Result<Vec<Tree>, Error> {
    check_indentation(text)?;
    parse::<Spanned<Raw>>(text, serde_saphyr::DuplicateKeyPolicy::Error)?
        .into_iter()
        .map(|raw| {
            let mut tree = placed(raw);
            add_texts(&mut tree, text).map(|()| tree)
        })
        .collect()
}

/// Converts the parser's location to a [`Place`].
fn place(location: &Location) -> Place {
    let start = location.span().byte_offset().unwrap_or(0) as usize;
    Place {
        line: location.line() as usize,
        bytes: start..start + location.span().byte_len().unwrap_or(0) as usize,
    }
}

/// Converts a deserialized node, with the location that the parser has given it, to a [`Tree`].
fn placed(spanned: Spanned<Raw>) -> Tree {
    Tree {
        place: place(&spanned.defined),
        content: spanned.value.0,
    }
}

/// Sets the `text` of each scalar in a tree to its spelling in `source`, since the parser does not
/// provide that. Fails on a value in curly quotes.
fn add_texts(Tree { place, content }: &mut Tree, source: &str) -> Result<(), Error> {
    match content {
        Content::Null => {}
        Content::Scalar { value, text } => {
            let typed = source.get(place.bytes.clone()).unwrap_or_default();
            *text = match value {
                // The parser gives `.inf` for a number too large for a float, such as the
                // hexadecimal ID `12e4567`.
                Value::String(read) if read.ends_with(".inf") && typed.parse::<f64>().is_ok() => {
                    *read = typed.into();
                    typed.into()
                }
                Value::String(read) => {
                    let is_curly = read.starts_with(CURLY_QUOTES) && read.ends_with(CURLY_QUOTES);
                    if is_curly && typed == read && !starts_its_line(source, place.bytes.start) {
                        return Err(Error::curly_quotes(place.line));
                    }
                    read.clone()
                }
                _ => typed.into(),
            };
        }
        Content::List(items) => {
            for item in items {
                add_texts(item, source)?;
            }
        }
        Content::Map(entries) => {
            for (.., value) in entries {
                add_texts(value, source)?;
            }
        }
    }
    Ok(())
}

/// Returns whether only indentation comes before `offset` on its line.
fn starts_its_line(source: &str, offset: usize) -> bool {
    let before = source
        .get(..offset)
        .unwrap_or("")
        .trim_end_matches([' ', '\t']);
    before.is_empty() || before.ends_with('\n')
}

/// The content of a node as it is deserialized, before [`add_texts`] has filled in the scalars'
/// text.
struct Raw(Content);

impl Raw {
    fn scalar(value: Value) -> Self {
        Self(match value {
            Value::Null => Content::Null,
            value => Content::Scalar {
                value,
                text: String::new(),
            },
        })
    }
}

impl<'de> Deserialize<'de> for Raw {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(RawVisitor)
    }
}

/// The serde visitor that builds a [`Raw`] node.
struct RawVisitor;

/// Defines serde `visit_*` methods, each of which returns its scalar as a [`Raw`] node.
macro_rules! visit_scalars {
    ($($method:ident($type:ty)),*) => {$(
        fn $method<E: de::Error>(self, value: $type) -> Result<Raw, E> {
            Ok(Raw::scalar(value.into()))
        }
    )*};
}

impl<'de> Visitor<'de> for RawVisitor {
    type Value = Raw;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a value")
    }

    visit_scalars!(
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );

    fn visit_i128<E: de::Error>(self, value: i128) -> Result<Raw, E> {
        self.visit_f64(value as f64)
    }

    fn visit_u128<E: de::Error>(self, value: u128) -> Result<Raw, E> {
        self.visit_f64(value as f64)
    }

    fn visit_unit<E: de::Error>(self) -> Result<Raw, E> {
        Ok(Raw::scalar(Value::Null))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Raw, A::Error> {
        // Start small, since most collections are tiny and a config may have tens of thousands.
        let mut items = Vec::with_capacity(1);
        while let Some(item) = access.next_element()? {
            items.push(placed(item));
        }
        Ok(Raw(Content::List(items)))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Raw, A::Error> {
        let mut entries = Vec::with_capacity(2);
        while let Some((key, value)) = access.next_entry::<Spanned<String>, _>()? {
            entries.push((key.value, place(&key.defined), placed(value)));
        }
        Ok(Raw(Content::Map(entries)))
    }
}
