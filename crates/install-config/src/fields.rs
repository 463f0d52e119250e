//! The field table, which drives reading, `explain` and the JSON Schema.

use std::{collections::HashMap, sync::LazyLock};

/// One row of the table.
#[derive(Debug)]
pub struct Field {
    /// Such as `compute[].node.os`.
    pub path: &'static str,
    /// As the table spells it, such as `list of cidr`.
    pub type_name: &'static str,
    /// The values that it takes. Empty for any.
    pub allowed: Vec<&'static str>,
    /// The distributions to which it applies. Empty for all.
    pub only_on: Vec<&'static str>,
    /// What it means, and its default.
    pub help: &'static str,
    flags: &'static str,
    name: &'static str,
}

static BY_PARENT: LazyLock<HashMap<&str, Vec<Field>>> = LazyLock::new(|| {
    let mut by_parent: HashMap<&str, Vec<Field>> = HashMap::default();
    for row in embedded::FIELDS.lines().skip(1) {
        let mut cells = row.split('\t');
        let [path, type_name, allowed, only_on, flags, help] =
            std::array::from_fn(|_| cells.next().unwrap_or_default());
        let (allowed, only_on) = (
            allowed.split_terminator('|').collect(),
            only_on.split_whitespace().collect(),
        );
        let (parent, name) = path.rsplit_once('.').unwrap_or(("", path));
        let parent = parent.trim_end_matches("[]");
        by_parent.entry(parent).or_default().push(Field {
            path,
            type_name,
            allowed,
            only_on,
            help,
            flags,
            name,
        });
    }
    by_parent
});

impl Field {
    /// The config as a whole.
    pub fn root() -> &'static Self {
        static ROOT: Field = Field {
            path: "",
            type_name: "object",
            allowed: Vec::new(),
            only_on: Vec::new(),
            help: "The install config.",
            flags: "",
            name: "",
        };
        &ROOT
    }

    /// The field at a path such as `compute[0].node.os`, in which list indexes are optional. Failing that, the last
    /// field that was found and the key that it lacks.
    pub fn find(path: &str) -> Result<&'static Self, (&'static Self, &str)> {
        let mut keys = path
            .split('.')
            .filter_map(|key| key.split('[').next())
            .filter(|key| !key.is_empty());
        keys.try_fold(Self::root(), |field, key| {
            field.child(key).ok_or((field, key))
        })
    }

    /// The last part of its path.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The fields directly below it.
    pub fn children(&self) -> &'static [Self] {
        let path = self.same_as().unwrap_or(self.path);
        let path = path.strip_suffix("[]").unwrap_or(path);
        BY_PARENT.get(path).map_or(&[], Vec::as_slice)
    }

    /// Keys match in any letter case, as they do in Go.
    pub fn child(&self, key: &str) -> Option<&'static Self> {
        self.children()
            .iter()
            .find(|child| child.name().eq_ignore_ascii_case(key))
    }

    /// The field whose children this one shares.
    pub fn same_as(&self) -> Option<&'static str> {
        self.without_list().strip_prefix("like ")
    }

    /// Whether a newer field has replaced it.
    pub fn is_deprecated(&self) -> bool {
        self.flags.contains("deprecated")
    }

    /// Whether its value is always a secret.
    pub fn is_secret(&self) -> bool {
        self.flags.contains("secret")
    }

    /// Whether the value may hold a secret, and so is never shown.
    pub(crate) fn is_hidden(&self) -> bool {
        self.is_secret() || self.flags.contains("hidden")
    }

    /// Whether its value is a list.
    pub fn is_list(&self) -> bool {
        self.type_name.starts_with("list of ")
    }

    /// The type of the value, or of each item of a list.
    pub(crate) fn item_type(&self) -> &'static str {
        if self.same_as().is_some() {
            "object"
        } else {
            self.without_list()
        }
    }

    fn without_list(&self) -> &'static str {
        self.type_name
            .strip_prefix("list of ")
            .unwrap_or(self.type_name)
    }
}

/// The candidate of which `typed` is most likely a misspelling.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed: String = typed
        .chars()
        .take(64)
        .flat_map(char::to_lowercase)
        .collect();
    let scored = candidates.into_iter().map(|candidate| {
        (
            strsim::jaro_winkler(&typed, &candidate.to_lowercase()),
            candidate,
        )
    });
    scored
        .filter(|(score, _)| *score > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_field_has_a_sentence() {
        for field in super::BY_PARENT.values().flatten() {
            assert!(field.help.ends_with('.'), "{}", field.path);
        }
    }
}
