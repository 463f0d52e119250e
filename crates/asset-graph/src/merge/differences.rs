//! Lists the values in which two versions of a file differ.

use crate::merge::format::thawed;
use crate::merge::{collection::Collection, documents, format::Format};
use serde_json::Value;

/// One value that differs between two versions of a file.
#[derive(Debug, Clone, PartialEq)]
pub struct Difference {
    /// The path to the value, such as `storage.files[/etc/motd].mode`. It is empty for the whole
    /// file.
    pub place: String,
    /// The value in the old version, or `None` if it was added.
    pub old: Option<Value>,
    /// The value in the new version, or `None` if it was removed.
    pub new: Option<Value>,
}

/// Returns the values in which two versions of a file differ. `path` only selects the format. Plain
/// text, or a file that does not parse, is compared as a whole.
pub fn differences(path: &str, old: &[u8], new: &[u8]) -> Vec<Difference> {
    let format = Format::of(path, old);
    let [old, new] = match (format.parse(old), format.parse(new)) {
        (Ok(old), Ok(new)) if format != Format::Text => documents::as_single_values([&old, &new]),
        _ => [old, new].map(|bytes| String::from_utf8_lossy(bytes).into()),
    };
    let mut differences = Vec::new();
    compare(String::new(), [Some(&old), Some(&new)], &mut differences);
    for difference in &mut differences {
        difference.place = yaml::thaw(&difference.place).into();
        difference.old = difference.old.take().map(thawed);
        difference.new = difference.new.take().map(thawed);
    }
    differences
}

/// Adds the innermost differences between the `[old, new]` values at the path `place` to `found`.
/// If they differ but no member does, as in a reordered list, the whole value is the difference.
fn compare(place: String, sides: [Option<&Value>; 2], found: &mut Vec<Difference>) {
    let [old, new] = sides;
    if old == new {
        return;
    }
    let before = found.len();
    if let Some(collection) = Collection::of(sides) {
        for key in collection.all_keys() {
            compare(
                collection.place_of(&place, key),
                collection.member(key),
                found,
            );
        }
    }
    if found.len() == before {
        found.push(Difference {
            place,
            old: old.cloned(),
            new: new.cloned(),
        });
    }
}
