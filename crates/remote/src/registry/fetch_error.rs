//! The errors of reading a release image from one registry or mirror, each with advice for the
//! user.

use crate::proxy::InvalidProxy;

/// Why a release image could not be read from one registry or mirror. Each message is printed after
/// the image's name. None includes a response's body, which might echo a password.
#[derive(Debug, thiserror::Error)]
pub(super) enum FetchError {
    #[error("the registry does not have this image")]
    NotFound,
    #[error(
        "the source registry must never be contacted, and no mirror is configured for pulls by \
         digest"
    )]
    Blocked,
    #[error("the registry requires credentials, or rejected the credentials that were sent")]
    Denied,
    #[error(
        "the registry asks for the password to be sent to {0}, which is outside the registry's \
         domain or does not use https"
    )]
    ForeignLogin(String),
    #[error("the registry returned status {0}")]
    Status(u16),
    #[error("the registry redirects {0}")]
    Redirected(&'static str),
    #[error("cannot connect: {0}")]
    Unreachable(String),
    #[error("cannot connect: {0} (through the proxy {1})")]
    UnreachableByProxy(String, String),
    #[error("the connection was lost: {0}")]
    Broken(String),
    #[error("the request timed out")]
    TimedOut,
    #[error("the downloaded content does not match its digest")]
    WrongDigest,
    #[error("{0} is larger than {1} MiB, which is too large for a release image")]
    TooLarge(&'static str, u64),
    #[error("its {0} cannot be read")]
    Malformed(&'static str),
    #[error("this is not a release image: it is missing {0}")]
    NotARelease(&'static str),
    #[error("the release cannot be pinned: {0}")]
    Unusable(&'static str),
    #[error("{0} is not valid")]
    InvalidSetting(&'static str),
    #[error("the proxy's URL {0}")]
    InvalidProxy(#[from] InvalidProxy),
    #[error("{0}")]
    Local(#[from] std::io::Error),
}

impl FetchError {
    /// Returns the error for an unsuccessful HTTP status.
    pub(super) fn from_status(status: u16) -> Self {
        match status {
            401 | 403 => Self::Denied,
            404 => Self::NotFound,
            other => Self::Status(other),
        }
    }

    /// Returns whether trying again may succeed.
    pub(super) fn is_transient(&self) -> bool {
        matches!(self, Self::Broken(_) | Self::Status(408 | 429 | 500..))
    }

    /// Returns what the user can do about the error.
    pub(super) fn fix(&self) -> &'static str {
        match self {
            Self::Blocked => "also list the mirror in an ImageDigestMirrorSet",
            Self::Denied => {
                "check this registry's entry in pullSecret or, if there is no config, in the \
                 REGISTRY_AUTH_FILE file"
            }
            Self::ForeignLogin(_) => {
                "if you trust that host with the password, add an entry for it to pullSecret"
            }
            Self::Unreachable(_) => {
                "check the registry's name, the proxy and HTTPS_PROXY; a custom CA must be in \
                 additionalTrustBundle or SSL_CERT_FILE, and must not have expired"
            }
            Self::UnreachableByProxy(..) => {
                "to reach the registry without the proxy, add it to proxy.noProxy, or to \
                 NO_PROXY if HTTPS_PROXY is set; otherwise check the registry's name and the \
                 proxy, and that any custom CA is in additionalTrustBundle or SSL_CERT_FILE and \
                 has not expired"
            }
            Self::Status(_) | Self::Broken(_) | Self::TimedOut => {
                "try again later, or with a longer --timeout"
            }
            Self::InvalidProxy(_) => "check HTTPS_PROXY, HTTP_PROXY and the config's proxy",
            Self::Redirected(_) => "ask the registry's owner, or use a mirror",
            Self::WrongDigest => "mirror the release again, or ask the registry's owner",
            Self::Local(_) => "check the free space in TMPDIR",
            Self::NotFound
            | Self::TooLarge(..)
            | Self::Malformed(_)
            | Self::NotARelease(_)
            | Self::Unusable(_)
            | Self::InvalidSetting(_) => "check release, releaseImage and the mirrors",
        }
    }
}

impl From<reqwest::Error> for FetchError {
    fn from(error: reqwest::Error) -> Self {
        let is_unreachable = error.is_connect() || error.is_builder();
        let cause = crate::root_cause(&error.without_url());
        if is_unreachable {
            Self::Unreachable(cause)
        } else {
            Self::Broken(cause)
        }
    }
}
