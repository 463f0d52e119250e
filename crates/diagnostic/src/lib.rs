//! The type for an error or a warning about a user's input, such as the config or a manifest.
//!
//! ```
//! let error = diagnostic::Diagnostic::error("is empty", "fill it in").at("a.yaml", 3);
//! assert_eq!(error.sentence(), "a.yaml:3: is empty; fill it in");
//! ```
//!
//! The stable API is limited to the items that appear in the manual or in the two example programs
//! (`site.rs` in `asset-graph`, and `banner.rs` in `cluster-assets`). Other items may change.

use std::{error::Error, fmt, ops::Range, sync::Arc};

/// Quotes text as one word of a POSIX shell. Text without special characters is left bare.
pub fn shell_word(text: &str) -> String {
    let is_bare = !text.is_empty()
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_./:,@".contains(c));
    if is_bare {
        text.into()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}

/// How serious a diagnostic is, which decides whether a run can go on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Severity {
    /// A problem that stops the run, such as input from which no working files can be generated.
    Error,
    /// A problem that lets the run go on, although the result may not be what the user intends.
    Warning,
}

/// An error or a warning about the user's input. No part of it holds a secret.
///
/// `Display` prints `field: problem`, or only `problem` if `field` is empty.
/// [`Diagnostic::sentence`] adds the file, the line and the fix.
#[derive(Debug, Clone)]
pub struct Diagnostic {
    /// Whether this is an error or a warning.
    pub severity: Severity,
    /// The identifier of this kind of problem, such as `unknown-key`. It is stable across releases,
    /// so that scripts and the config's `allow` list can refer to it.
    pub name: &'static str,
    /// The path of the file that has the problem, or empty if there is none. For a problem in a
    /// config field, it is empty until `install_config::Source::locate` fills it in.
    pub file: String,
    /// The number of the line in `file` that has the problem, counted from 1. It is 0 if no line is
    /// known.
    pub line: usize,
    /// The config field that has the problem, such as `compute[0].name`. It is empty if the problem
    /// is not in one field.
    pub field: String,
    /// The JSON pointer, such as `/spec/replicas`, of the value that has the problem, within the
    /// document that starts at `line` of `file`. It is empty if the problem is not in one value.
    pub pointer: Box<str>,
    /// A description of what is wrong.
    pub problem: String,
    /// Advice on what the user can do about the problem. It may be empty.
    pub fix: String,
    /// The source line to show with the message. It is `None` if there is no such line, or if the
    /// line might reveal a secret.
    pub excerpt: Option<Excerpt>,
    /// The underlying error, if there is one.
    cause: Option<Arc<dyn Error + Send + Sync>>,
}

/// The source line that is shown with a diagnostic, with its secrets masked, and the part of it to
/// underline.
#[derive(Debug, Clone)]
pub struct Excerpt {
    /// The source line that has the problem, or only the part of it that leads up to the problem.
    pub text: String,
    /// The range of bytes in `text` to underline.
    pub span: Range<usize>,
    /// The offset in bytes of the underlined part in the whole source line.
    pub column: usize,
}

impl Excerpt {
    /// Makes the source line to show with a diagnostic. `span` is the range of bytes in `text` to
    /// underline. The caller must already have masked any secret in `text`.
    pub fn new(text: String, span: Range<usize>) -> Self {
        let column = span.start;
        Self { text, span, column }
    }
}

impl Diagnostic {
    /// Returns an error named `invalid-input`, with no file, line or field yet.
    pub fn error(problem: impl ToString, fix: impl ToString) -> Self {
        Self {
            severity: Severity::Error,
            name: "invalid-input",
            file: String::new(),
            line: 0,
            field: String::new(),
            pointer: Box::default(),
            problem: problem.to_string(),
            fix: fix.to_string(),
            excerpt: None,
            cause: None,
        }
    }

    /// Lowers the severity to a warning, and sets `name`, the identifier of this kind of problem.
    pub fn into_warning(mut self, name: &'static str) -> Self {
        self.severity = Severity::Warning;
        self.named(name)
    }

    /// Sets the identifier of this kind of problem, such as `invalid-config`.
    pub fn named(mut self, name: &'static str) -> Self {
        self.name = name;
        self
    }

    /// Sets the file, for a problem with the file as a whole.
    pub fn in_file(self, file: impl fmt::Display) -> Self {
        self.at(file, 0)
    }

    /// Sets the file that has the problem, and the line in it, counted from 1.
    pub fn at(mut self, file: impl fmt::Display, line: usize) -> Self {
        self.file = file.to_string();
        self.line = line;
        self
    }

    /// Sets the config field that has the problem, such as `compute[0].name`.
    /// `install_config::Source::locate` later finds that field's file and line.
    pub fn in_field(mut self, field: impl ToString) -> Self {
        self.field = field.to_string();
        self
    }

    /// Sets the JSON pointer of the value that has the problem, within the document that starts at
    /// the diagnostic's line. It may name a value that is missing.
    pub fn at_value(mut self, pointer: impl AsRef<str>) -> Self {
        self.pointer = pointer.as_ref().into();
        self
    }

    /// Sets the underlying error, which [`Error::source`] returns.
    pub fn caused_by(mut self, cause: impl Error + Send + Sync + 'static) -> Self {
        self.cause = Some(Arc::new(cause));
        self
    }

    /// Returns the file, the line, the field and the problem as one line, leaving out those that
    /// are not set.
    pub fn headline(&self) -> String {
        if self.file.is_empty() {
            self.to_string()
        } else if self.line == 0 {
            format!("{}: {self}", self.file)
        } else {
            format!("{}:{}: {self}", self.file, self.line)
        }
    }

    /// Returns the whole diagnostic as one line, such as `a.yaml:3: is empty; fill it in`: the
    /// [headline](Self::headline), and then the fix if there is one.
    pub fn sentence(&self) -> String {
        if self.fix.is_empty() {
            self.headline()
        } else {
            format!("{}; {}", self.headline(), self.fix)
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if !self.field.is_empty() {
            write!(formatter, "{}: ", self.field)?;
        }
        formatter.write_str(&self.problem)
    }
}

impl Error for Diagnostic {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        Some(self.cause.as_deref()?)
    }
}
