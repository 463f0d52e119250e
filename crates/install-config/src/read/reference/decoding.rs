//! Turns the content of a referenced file or variable into a field's text, so that the blanks and
//! line ends that editors and shells add do not become a part of the value.

use super::{Reference, Resolver, expected::Expected};
use crate::lint::Lint;

impl Resolver<'_> {
    /// Resolves a `{file://PATH}` or `{env://NAME}` value as [`Self::resolve`] does, and decodes
    /// the content as text. Content of a single line loses the white space around it, except that
    /// a password keeps the blanks on its own line.
    pub(in crate::read) fn resolve_text(
        &mut self,
        path: &str,
        typed: &str,
        expected: Expected,
    ) -> Option<String> {
        if Reference::parse(typed).is_none() {
            return Some(typed.into());
        }
        let reference = typed.trim();
        let bytes = self.resolve(path, typed, expected)?;
        let Ok(text) = yaml::decode(&bytes) else {
            self.report_binary(path, reference, &bytes, expected);
            return None;
        };
        if expected == Expected::Password {
            return self.password(path, reference, &text);
        }
        let trimmed = text.trim();
        Some(if trimmed.contains('\n') {
            text
        } else {
            trimmed.into()
        })
    }

    /// Returns the only line of `text` that is not blank. A second such line is an error.
    fn password(&mut self, path: &str, reference: &str, text: &str) -> Option<String> {
        let lines = text.split(['\n', '\r']);
        let mut lines = lines.filter(|line| !line.trim().is_empty());
        let password = lines.next()?;
        if lines.next().is_some() {
            let problem = format!("{reference} has more than one line");
            self.draft
                .error(path, problem, "keep only the line with the password");
            return None;
        }
        if password != password.trim() {
            self.draft.warn(
                Lint::PlatformSetting,
                path,
                format!("the password in {reference} starts or ends with a space or a tab"),
                "remove the space or tab, unless it is part of the password",
            );
        }
        Some(password.into())
    }

    /// Records the error for `bytes`, the content of `reference`, which are not text.
    fn report_binary(&mut self, path: &str, reference: &str, bytes: &[u8], expected: Expected) {
        let (problem, fix) = match expected {
            Expected::Certificates if x509_parser::parse_x509_certificate(bytes).is_ok() => (
                "is a certificate in DER format, but PEM is required",
                "convert it with `openssl x509 -inform der -in FILE -out ca.pem`",
            ),
            _ => ("is not UTF-8 text", "save it as UTF-8"),
        };
        self.draft
            .error(path, format!("{reference} {problem}"), fix);
    }
}
