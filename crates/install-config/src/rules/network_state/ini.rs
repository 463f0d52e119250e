//! [`Ini`]: the sections and keys of a keyfile, while it is being completed.

use std::{collections::BTreeMap, fmt};

/// A keyfile's values, by section and key. They are kept as the file spells them.
#[derive(Default)]
pub(super) struct Ini(BTreeMap<String, BTreeMap<String, String>>);

impl Ini {
    /// Parses a keyfile that the `nmstate` crate has written.
    pub(super) fn parse(text: &str) -> Self {
        let (mut ini, mut section) = (Self::default(), "");
        for line in text.lines() {
            if let Some(name) = line
                .strip_prefix('[')
                .and_then(|rest| rest.strip_suffix(']'))
            {
                section = name;
            } else if let Some((key, value)) = line.split_once('=') {
                ini.section(section).insert(key.into(), value.into());
            }
        }
        ini
    }

    fn section(&mut self, name: &str) -> &mut BTreeMap<String, String> {
        self.0.entry(name.into()).or_default()
    }

    /// Sets a key to any text. GLib's parser would take a backslash for an escape, and drop a space
    /// at the start.
    pub(super) fn set(&mut self, section: &str, key: &str, value: impl fmt::Display) {
        let mut escaped = value.to_string();
        for (character, escape) in [('\\', r"\\"), ('\n', r"\n"), ('\r', r"\r"), ('\t', r"\t")] {
            escaped = escaped.replace(character, escape);
        }
        if escaped.starts_with(' ') {
            escaped.replace_range(..1, r"\s");
        }
        self.section(section).insert(key.into(), escaped);
    }

    /// Sets a key, if there is a value for it.
    pub(super) fn set_if(&mut self, section: &str, key: &str, value: Option<impl fmt::Display>) {
        if let Some(value) = value {
            self.set(section, key, value);
        }
    }

    /// Sets a key to a list, unless that is empty.
    pub(super) fn set_list(&mut self, section: &str, key: &str, items: &[impl fmt::Display]) {
        let list: String = items.iter().map(|item| format!("{item};")).collect();
        self.set_if(section, key, Some(list).filter(|list| !list.is_empty()));
    }

    pub(super) fn remove(&mut self, section: &str, key: &str) {
        if let Some(keys) = self.0.get_mut(section) {
            keys.remove(key);
        }
    }
}

impl fmt::Display for Ini {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut sections = Vec::from_iter(&self.0);
        sections.sort_by_key(|(name, _)| *name != "connection");
        for (index, (name, keys)) in sections.into_iter().enumerate() {
            writeln!(formatter, "{}[{name}]", if index == 0 { "" } else { "\n" })?;
            for (key, value) in keys {
                writeln!(formatter, "{key}={value}")?;
            }
        }
        Ok(())
    }
}
