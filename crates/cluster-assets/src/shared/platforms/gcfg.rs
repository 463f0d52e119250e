//! Writes the INI dialect of Go's gcfg, which the cloud providers read.

use asset_graph::{Diagnostic, Result};

/// An INI file that is being written.
#[derive(Default)]
pub(super) struct Ini {
    text: String,
    /// The last key whose value held a carriage return or a NUL, which gcfg's INI format cannot
    /// represent. [`Ini::finish`] reports it as an error.
    unwritable: Option<&'static str>,
    always_quote: bool,
}

impl Ini {
    /// Starts a file in which every value is quoted, even if it need not be.
    pub(super) fn always_quoting() -> Self {
        Self {
            always_quote: true,
            ..Self::default()
        }
    }

    pub(super) fn section(&mut self, name: &str) {
        if !self.text.is_empty() {
            self.text += "\n";
        }
        self.text += &format!("[{name}]\n");
    }

    /// Starts a section of the form `[name "subsection"]`.
    pub(super) fn subsection(&mut self, name: &str, subsection: &str) {
        self.section(&format!("{name} {}", quoted(subsection)));
    }

    pub(super) fn set(&mut self, key: &'static str, value: &str) {
        // gcfg has no escape for these: it drops a carriage return and stops at a NUL.
        if value.contains(['\r', '\0']) {
            self.unwritable = Some(key);
        }
        if self.always_quote || !is_plain(value) {
            self.text += &format!("{key} = {}\n", quoted(value));
        } else {
            self.text += &format!("{key} = {value}\n");
        }
    }

    /// Sets a key, unless its value is absent or empty.
    pub(super) fn set_if_present(&mut self, key: &'static str, value: Option<impl AsRef<str>>) {
        if let Some(value) = value.filter(|value| !value.as_ref().is_empty()) {
            self.set(key, value.as_ref());
        }
    }

    /// Returns the INI file's text, or an error if any value held a carriage return or a NUL.
    pub(super) fn finish(self) -> Result<String> {
        if let Some(key) = self.unwritable {
            let problem =
                format!("the cloud provider's {key} contains a carriage return or a NUL character");
            return Err(Diagnostic::error(
                problem,
                "remove the character, which the cloud provider's config format does not support",
            )
            .into());
        }
        Ok(self.text)
    }
}

/// Returns whether `text` can be written as an INI value without quotes.
fn is_plain(text: &str) -> bool {
    !text.is_empty()
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_./:,@".contains(c))
}

fn quoted(text: &str) -> String {
    let escaped = text
        .replace('\\', r"\\")
        .replace('"', "\\\"")
        .replace('\n', r"\n")
        .replace('\t', r"\t");
    format!("\"{escaped}\"")
}
