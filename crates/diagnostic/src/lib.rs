//! The one type for whatever is wrong with a user's input, be it the config or a manifest.
//!
//! ```
//! let fault = diagnostic::Diagnostic::error("is empty", "fill it in").at("a.yaml", 3);
//! assert_eq!(fault.sentence(), "a.yaml:3: is empty; fill it in");
//! ```

use std::{error::Error, fmt, ops::Range, sync::Arc};

/// Whether a run can go on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Severity {
    /// The files could not work.
    Error,
    /// The files may work, but perhaps not as the user means them to.
    Warning,
}

/// An error or a warning. No part of it holds a secret.
///
/// It displays as its field and problem. [`Diagnostic::sentence`] gives all of it.
#[derive(Debug, Clone)]
pub struct Diagnostic {
    /// Whether a run can go on.
    pub severity: Severity,
    /// Stays the same in every release, so that scripts and `allow` can use it.
    pub name: &'static str,
    /// The file that is at fault. Empty if none is, or if that is the config.
    pub file: String,
    /// The line in that file, from 1. It is 0 if no single line is at fault.
    pub line: usize,
    /// The config's field, such as `compute[0].name`. Empty for a file as a whole.
    pub field: String,
    /// What is wrong.
    pub problem: String,
    /// What the user can do about it.
    pub fix: String,
    /// The line's text. Absent if it is not known to be free of secrets.
    pub excerpt: Option<Excerpt>,
    cause: Option<Arc<dyn Error + Send + Sync>>,
}

/// The line of a fault, with secrets masked.
#[derive(Debug, Clone)]
pub struct Excerpt {
    /// The line, or the part of it that leads up to the fault.
    pub text: String,
    /// The bytes of it to underline.
    pub span: Range<usize>,
}

impl Excerpt {
    /// The caller has masked the text.
    pub fn new(text: String, span: Range<usize>) -> Self {
        Self { text, span }
    }
}

impl Diagnostic {
    /// An error with no place yet, named `invalid-input`.
    pub fn error(problem: impl ToString, fix: impl ToString) -> Self {
        Self {
            severity: Severity::Error,
            name: "invalid-input",
            file: String::new(),
            line: 0,
            field: String::new(),
            problem: problem.to_string(),
            fix: fix.to_string(),
            excerpt: None,
            cause: None,
        }
    }

    /// The same problem as a warning of this name.
    pub fn into_warning(mut self, name: &'static str) -> Self {
        self.severity = Severity::Warning;
        self.named(name)
    }

    /// Replaces the name.
    pub fn named(mut self, name: &'static str) -> Self {
        self.name = name;
        self
    }

    /// Blames a file as a whole.
    pub fn in_file(self, file: impl fmt::Display) -> Self {
        self.at(file, 0)
    }

    /// Blames a line of a file.
    pub fn at(mut self, file: impl fmt::Display, line: usize) -> Self {
        self.file = file.to_string();
        self.line = line;
        self
    }

    /// Blames a field of the config. Whoever has the config's text fills in the line.
    pub fn in_field(mut self, field: impl ToString) -> Self {
        self.field = field.to_string();
        self
    }

    /// Keeps the error behind this one, for [`Error::source`].
    pub fn caused_by(mut self, cause: impl Error + Send + Sync + 'static) -> Self {
        self.cause = Some(Arc::new(cause));
        self
    }

    /// The place and the problem.
    pub fn headline(&self) -> String {
        if self.file.is_empty() {
            self.to_string()
        } else if self.line == 0 {
            format!("{}: {self}", self.file)
        } else {
            format!("{}:{}: {self}", self.file, self.line)
        }
    }

    /// The place, the problem and the fix.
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
