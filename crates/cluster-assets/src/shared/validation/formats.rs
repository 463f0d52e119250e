//! The forms of strings that the API server checks: names, quantities, addresses and base64.

use crate::foundation::amounts::quantity;
use base64::{
    Engine, alphabet,
    engine::{GeneralPurpose, GeneralPurposeConfig},
};
use install_config::{is_label, is_label_key, is_subdomain};
use ipnet::IpNet;
use std::net::{Ipv4Addr, Ipv6Addr};

/// A value of OpenAPI's `format` keyword.
pub(super) struct Format {
    pub(super) name: &'static str,
    pub(super) is_valid: fn(&str) -> bool,
    pub(super) problem: &'static str,
    pub(super) fix: &'static str,
}

pub(super) const DNS_LABEL_FIX: &str =
    "use up to 63 lower-case letters, digits and hyphens, with a letter or digit at each end";
pub(super) const KEY_FIX: &str = "use up to 63 letters, digits, - _ and ., with a letter or digit \
    at each end, and an optional DOMAIN/ prefix";
pub(super) const SUBDOMAIN_FIX: &str = "use up to 253 lower-case letters, digits, hyphens and dots, with a letter or digit at each end";

/// The formats that are checked. Those that start with `x-` are ours, for the built-in kinds,
/// where an empty string is the same as no value.
pub(super) const FORMATS: &[Format] = &[
    Format {
        name: "byte",
        is_valid: |text| decode_base64(text).is_some(),
        problem: "is not base64",
        fix: "encode it with `base64 -w0`; in a Secret, plain text can go in stringData",
    },
    Format {
        name: "cidr",
        is_valid: |text| text.parse::<IpNet>().is_ok(),
        problem: "is not a network in CIDR notation",
        fix: "use a network such as 10.0.0.0/24",
    },
    Format {
        name: "ipv4",
        is_valid: |text| text.parse::<Ipv4Addr>().is_ok(),
        problem: "is not an IPv4 address",
        fix: "use an address such as 10.0.0.1",
    },
    Format {
        name: "ipv6",
        is_valid: |text| text.parse::<Ipv6Addr>().is_ok(),
        problem: "is not an IPv6 address",
        fix: "use an address such as fd00::1",
    },
    Format {
        name: "x-dns-label",
        is_valid: |text| text.is_empty() || is_label(text),
        problem: "is not a valid name",
        fix: DNS_LABEL_FIX,
    },
    Format {
        name: "x-subdomain",
        is_valid: |text| text.is_empty() || is_subdomain(text),
        problem: "is not a valid name",
        fix: SUBDOMAIN_FIX,
    },
    Format {
        name: "x-ingress-host",
        is_valid: |text| {
            let name = text.strip_prefix("*.").unwrap_or(text);
            text.is_empty() || is_subdomain(name) && text.parse::<Ipv4Addr>().is_err()
        },
        problem: "is not a DNS name",
        fix: "use a lower-case DNS name without a port. A leading `*.` is allowed",
    },
    Format {
        name: "x-port-name",
        is_valid: |text| text.is_empty() || is_port_name(text),
        problem: "is not a valid port name",
        fix: "use up to 15 lower-case letters, digits and hyphens. Write a port number without \
            quotes",
    },
    Format {
        name: "x-qualified-name",
        is_valid: |text| text.is_empty() || is_label_key(&text.to_ascii_lowercase()),
        problem: "is not a valid name",
        fix: KEY_FIX,
    },
    Format {
        name: "x-time",
        is_valid: |text| text.parse::<jiff::Timestamp>().is_ok(),
        problem: "is not a valid timestamp",
        fix: "use a timestamp such as 2030-01-01T00:00:00Z, or remove the field",
    },
    Format {
        name: "x-quantity",
        is_valid: |text| quantity(text.trim()).is_some(),
        problem: "is not a quantity",
        fix: "use a quantity such as 500m, 2, 128Mi or 1G",
    },
];

impl Format {
    pub(super) fn find(name: &str) -> Option<&'static Self> {
        FORMATS.iter().find(|format| format.name == name)
    }
}

/// Returns whether `text` is a service name by RFC 6335, which is how a container's port is named.
fn is_port_name(text: &str) -> bool {
    text.len() <= 15
        && is_label(text)
        && !text.contains("--")
        && text.bytes().any(|byte| byte.is_ascii_lowercase())
}

/// Decodes base64 as Go does, which skips line breaks and ignores spare bits.
pub(super) fn decode_base64(text: &str) -> Option<Vec<u8>> {
    const AS_GO: GeneralPurpose = GeneralPurpose::new(
        &alphabet::STANDARD,
        GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
    );
    AS_GO.decode(text.replace(['\r', '\n'], "")).ok()
}
