//! Reads `assets/openshift-fields.txt`, whose first lines describe its format. Only the kinds that
//! a run asks for are parsed.

use super::{
    forms::{self, Form},
    rules::{self, Rule},
};
use std::{collections::BTreeMap, fmt, iter::Peekable, str::FromStr, sync::LazyLock};

/// The rows of each type and kind, by its name. Blank lines separate them in the table.
pub(super) static DEFINITIONS: LazyLock<BTreeMap<&str, &str>> = LazyLock::new(|| {
    let blocks = embedded::OPENSHIFT_FIELDS.split("\n\n");
    blocks
        .filter_map(|block| Some((rows(block).next()?.split(' ').next()?, block)))
        .collect()
});

/// One row of the table: a field's type and constraints, and the rows of its own fields.
#[derive(Default)]
pub(super) struct Field {
    pub(super) name: &'static str,
    /// The lists and mappings around the values of type `base`, outermost first.
    pub(super) containers: Vec<Container>,
    pub(super) base: Base,
    pub(super) fields: Vec<Field>,
    /// The API version of a kind, such as `v1`.
    pub(super) version: &'static str,
    pub(super) is_required: bool,
    pub(super) condition: Option<Condition>,
    /// The value that a cluster without this field behaves as if it had.
    pub(super) default: &'static str,
    pub(super) items: Bounds<usize>,
    /// Whether the items of a list must differ from each other.
    pub(super) is_unique: bool,
    /// The fields that together identify an item of a list.
    pub(super) key: Vec<&'static str>,
    pub(super) length: Bounds<usize>,
    pub(super) range: Bounds<i64>,
    /// The allowed values, or none if any is allowed.
    pub(super) choices: Vec<&'static str>,
    pub(super) form: Option<&'static Form>,
    /// Whether a mapping must have at least one field.
    pub(super) needs_content: bool,
    pub(super) rule: Option<Rule>,
    /// The releases in whose default feature set the row holds. A row that has neither this nor
    /// `preview` always holds.
    stable: Option<Bounds<Minor>>,
    /// The releases in whose `TechPreviewNoUpgrade` the row holds.
    preview: Option<Bounds<Minor>>,
}

/// A collection whose entries all have one type.
#[derive(Clone, Copy)]
pub(super) enum Container {
    List,
    Map,
}

/// The type of a field's value, or of each entry of its collection.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Base {
    String,
    Boolean,
    Int32,
    Int64,
    /// A mapping that has only the listed fields.
    #[default]
    Object,
    /// A mapping that may have any field besides the listed ones.
    Any,
}

/// The value that a sibling field must have for a field to be set.
#[derive(Clone, Copy)]
pub(super) struct Condition {
    pub(super) sibling: &'static str,
    pub(super) value: &'static str,
    /// Whether that value also makes the field required.
    pub(super) requires: bool,
}

/// An inclusive range, of which either end may be open.
#[derive(Clone, Copy, Default)]
pub(super) struct Bounds<T> {
    pub(super) min: Option<T>,
    pub(super) max: Option<T>,
}

/// The first two numbers of a release, such as 4.21.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) struct Minor(pub(super) u32, pub(super) u32);

/// Parses the rows of a type or of a kind, which is named `KIND.GROUP`. A kind has several if it
/// differs between releases. Returns `None` if it is not in the table, or has a malformed row.
pub(super) fn definitions(name: &str) -> Option<Vec<Field>> {
    let mut rows = rows(DEFINITIONS.get(name)?).peekable();
    let mut parsed = Vec::new();
    while rows.peek().is_some() {
        parsed.push(Field::parse(&mut rows)?);
    }
    Some(parsed)
}

/// Returns the lines of `block` that are not comments.
fn rows(block: &'static str) -> impl Iterator<Item = &'static str> {
    block.lines().filter(|line| !line.starts_with('#'))
}

fn indentation(row: &str) -> usize {
    row.len() - row.trim_start().len()
}

impl Field {
    /// Returns whether the row holds for the default feature set of a release.
    pub(super) fn is_stable_in(&self, minor: Minor) -> bool {
        self.stable
            .map_or(self.preview.is_none(), |it| it.contains(minor))
    }

    /// Returns whether the row holds for `TechPreviewNoUpgrade` in a release.
    pub(super) fn is_preview_in(&self, minor: Minor) -> bool {
        self.preview
            .map_or(self.stable.is_none(), |it| it.contains(minor))
    }

    /// Parses the next row, and the rows that are indented below it.
    fn parse(rows: &mut Peekable<impl Iterator<Item = &'static str>>) -> Option<Self> {
        let row = rows.next()?;
        let mut words = row.split_ascii_whitespace();
        let name = words.next()?;
        let mut field = Self::of_type(words.next()?)?;
        field.name = name;
        for word in words {
            field.constrain(word)?;
        }
        let inherited = std::mem::take(&mut field.fields);
        let is_below = |next: &&str| indentation(next) > indentation(row);
        while rows.peek().is_some_and(is_below) {
            field.fields.push(Self::parse(rows)?);
        }
        field.fields.extend(inherited);
        Some(field)
    }

    /// Returns a field of the type `name`, with what it inherits from that type.
    fn of_type(name: &str) -> Option<Self> {
        for (prefix, container) in [("[]", Container::List), ("{}", Container::Map)] {
            if let Some(inner) = name.strip_prefix(prefix) {
                let mut field = Self::of_type(inner)?;
                field.containers.insert(0, container);
                return Some(field);
            }
        }
        let base = match name {
            "string" => Base::String,
            "boolean" => Base::Boolean,
            "int32" => Base::Int32,
            "int64" => Base::Int64,
            "object" => Base::Object,
            "any" => Base::Any,
            _ => return definitions(name)?.pop(),
        };
        Some(Self {
            base,
            ..Self::default()
        })
    }

    /// Adds a constraint, such as `length=1..63`. Returns `None` if it is malformed.
    fn constrain(&mut self, word: &'static str) -> Option<()> {
        let (name, argument) = word.split_once('=').unwrap_or((word, ""));
        match name {
            "version" => self.version = argument,
            "required" => self.is_required = true,
            "when" | "only-when" => {
                let (sibling, value) = argument.split_once(':')?;
                self.condition = Some(Condition {
                    sibling,
                    value,
                    requires: name == "when",
                });
            }
            "default" => self.default = argument,
            "items" => self.items = Bounds::parse(argument)?,
            "unique" => self.is_unique = true,
            "key" => self.key = argument.split(',').collect(),
            "length" => self.length = Bounds::parse(argument)?,
            "range" => self.range = Bounds::parse(argument)?,
            "one-of" => self.choices = argument.split('|').map(|it| it.trim_matches('"')).collect(),
            "form" => self.form = Some(forms::named(argument)?),
            "not-empty" => self.needs_content = true,
            "rule" => self.rule = Some(rules::named(argument)?),
            "stable" => self.stable = Some(Bounds::parse(argument)?),
            "preview" => self.preview = Some(Bounds::parse(argument)?),
            _ => return None,
        }
        Some(())
    }
}

impl<T: Copy + FromStr + PartialOrd> Bounds<T> {
    /// Parses `MIN..MAX`, of which either end may be left out.
    fn parse(text: &str) -> Option<Self> {
        let (min, max) = text.split_once("..")?;
        let end = |text: &str| (!text.is_empty()).then(|| text.parse()).transpose().ok();
        Some(Self {
            min: end(min)?,
            max: end(max)?,
        })
    }

    pub(super) fn contains(&self, value: T) -> bool {
        self.min.is_none_or(|min| min <= value) && self.max.is_none_or(|max| value <= max)
    }
}

impl<T: Copy + fmt::Display + PartialEq> fmt::Display for Bounds<T> {
    /// Writes the range for a message, such as `at most 10`.
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match (self.min, self.max) {
            (Some(min), Some(max)) if min == max => write!(formatter, "exactly {min}"),
            (Some(min), Some(max)) => write!(formatter, "{min} to {max}"),
            (Some(min), None) => write!(formatter, "at least {min}"),
            (None, Some(max)) => write!(formatter, "at most {max}"),
            (None, None) => formatter.write_str("any number"),
        }
    }
}

impl FromStr for Minor {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (major, minor) = text.split_once('.').unwrap_or((text, ""));
        Ok(Self(major.parse()?, minor.parse()?))
    }
}

impl fmt::Display for Minor {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}.{}", self.0, self.1)
    }
}
