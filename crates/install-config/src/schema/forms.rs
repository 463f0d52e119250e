//! The patterns with which the JSON Schema checks addresses, names and URLs.
//!
//! A pattern accepts at least what the program does. It may accept more, such as a malformed IPv6
//! address, which loading the config then reports.

use crate::fields::{Field, ValueType};

const IPV4: &str =
    r"((25[0-5]|2[0-4][0-9]|[01]?[0-9]?[0-9])\.){3}(25[0-5]|2[0-4][0-9]|[01]?[0-9]?[0-9])";
const IPV6: &str = "[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:.]*";
const LABEL: &str = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
/// Matches `{file://PATH}` and `{env://NAME}`, which can replace any string.
pub(super) const REFERENCE: &str = r"\{(file|env)://.*\}\n*";

/// The form that a string must have.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Ip,
    Cidr,
    Address,
    Mac,
    Url,
    Guid,
    DnsLabel,
    DnsName,
    /// A DNS name that may end with a dot.
    Domain,
}

/// The fields of type `string` that have a form, by their path in the field table.
pub(super) const OF_STRINGS: [(&str, Form); 15] = [
    ("baseDomain", Form::Domain),
    ("bootArtifactsBaseURL", Form::Url),
    ("compute[].fencing.credentials[].macAddress", Form::Mac),
    ("compute[].hosts[].mac", Form::Mac),
    ("compute[].hosts[].managedIdentity.objectID", Form::Guid),
    ("compute[].hosts[].name", Form::DnsName),
    ("compute[].node.managedIdentity.clientID", Form::Guid),
    ("compute[].node.managedIdentity.objectID", Form::Guid),
    (
        "compute[].node.network.ethernets.match.macaddress",
        Form::Mac,
    ),
    ("infraID", Form::DnsLabel),
    ("kubernetes.packageURL", Form::Url),
    ("metadata.name", Form::DnsName),
    ("pointerURL", Form::Url),
    ("proxy.httpProxy", Form::Url),
    ("proxy.httpsProxy", Form::Url),
];

impl Form {
    /// Returns the form of a field's value, or of each item of its list.
    pub(super) fn of(field: &Field) -> Option<Self> {
        match field.item_type {
            ValueType::Ip => Some(Self::Ip),
            ValueType::Cidr => Some(Self::Cidr),
            ValueType::Address => Some(Self::Address),
            _ => OF_STRINGS
                .iter()
                .find(|(path, _)| *path == field.path)
                .map(|(_, form)| *form),
        }
    }

    /// Returns a regular expression for a whole value. It also matches a reference, and the empty
    /// string, which leaves a field unset.
    pub(super) fn pattern(self) -> String {
        let form = match self {
            Self::Ip => format!("{IPV4}|{IPV6}"),
            Self::Cidr | Self::Address => format!("({IPV4}|{IPV6})/[0-9]{{1,3}}"),
            Self::Mac => "[0-9a-fA-F]{2}([-:][0-9a-fA-F]{2}){5}".into(),
            Self::Url => r"[a-zA-Z][a-zA-Z0-9]*://\S+".into(),
            Self::Guid => "[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}".into(),
            Self::DnsLabel => LABEL.into(),
            Self::DnsName => format!(r"{LABEL}(\.{LABEL})*"),
            Self::Domain => format!(r"{LABEL}(\.{LABEL})*\.?"),
        };
        format!("^({form}|{REFERENCE})?$")
    }

    /// Returns the message that an editor shows for a value of another form.
    pub(super) fn message(self) -> &'static str {
        match self {
            Self::Ip => "Expected an IP address, such as 192.0.2.5.",
            Self::Cidr => "Expected a network in CIDR notation, such as 198.51.100.0/24.",
            Self::Address => "Expected an IP address with a prefix length, such as 192.0.2.21/24.",
            Self::Mac => "Expected a MAC address, such as 52:54:00:12:34:56.",
            Self::Url => "Expected a URL, such as http://example.com.",
            Self::Guid => "Expected a GUID.",
            Self::DnsLabel => "Expected lower-case letters, digits and hyphens.",
            Self::DnsName | Self::Domain => "Expected a lower-case DNS name.",
        }
    }

    /// Returns whether YAML can read a valid value as a number or a boolean, as it does `123`.
    pub(super) fn may_be_any_scalar(self) -> bool {
        matches!(self, Self::DnsLabel | Self::DnsName | Self::Domain)
    }
}
