//! The kinds of field for which a referenced file or variable is read differently.

use crate::fields::Field;

/// What a field holds, as far as that changes how a file or variable is read for the field.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::read) enum Expected {
    /// One line, in which a blank at either end may be intended.
    Password,
    /// Certificates in PEM format.
    Certificates,
    /// A value that may be empty, such as the content of a node's file or the value of a label.
    PossiblyEmpty,
    /// Any other value.
    NotEmpty,
}

impl Expected {
    pub(in crate::read) fn of(field: &Field) -> Self {
        match field.name() {
            "password" | "private-key-password" => Self::Password,
            "additionalTrustBundle" | "certificateAuthority" => Self::Certificates,
            "content" => Self::PossiblyEmpty,
            _ => Self::NotEmpty,
        }
    }

    /// Returns whether `bytes` hold only white space although a value is expected.
    pub(super) fn is_missing_from(self, bytes: &[u8]) -> bool {
        self != Self::PossiblyEmpty && yaml::decode(bytes).is_ok_and(|text| text.trim().is_empty())
    }
}
