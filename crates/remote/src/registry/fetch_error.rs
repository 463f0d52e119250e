//! The errors of reading a release image from one registry or mirror, each with advice for the
//! user.

use crate::proxy::InvalidProxy;

/// Why a release image could not be read from one registry or mirror. Each message is printed after
/// the image's name. None includes a response's body, which might echo a password.
#[derive(Debug, thiserror::Error)]
pub(super) enum FetchError {
    #[error("it does not have this image")]
    NotFound,
    #[error("its source must never be contacted, and no mirror is listed for digests")]
    Blocked,
    #[error("it refuses the login, or wants one")]
    Denied,
    #[error("it wants the password at {0}, which is not in its own domain or not https")]
    ForeignLogin(String),
    #[error("it answers with the status {0}")]
    Status(u16),
    #[error("it redirects {0}")]
    Redirected(&'static str),
    #[error("cannot connect: {0}")]
    Unreachable(String),
    #[error("cannot connect: {0} (through the proxy {1})")]
    UnreachableByProxy(String, String),
    #[error("the connection broke: {0}")]
    Broken(String),
    #[error("it did not finish in time")]
    TimedOut,
    #[error("what it sends does not match the digest")]
    WrongDigest,
    #[error("{0} is larger than {1} MiB, which none of a release is")]
    TooLarge(&'static str, u64),
    #[error("its {0} cannot be read")]
    Malformed(&'static str),
    #[error("this is no release image: it lacks {0}")]
    NotARelease(&'static str),
    #[error("it cannot be pinned: {0}")]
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
            Self::Blocked => "list its mirror in an ImageDigestMirrorSet too",
            Self::Denied => {
                "check this registry's entry in pullSecret, or with no config in the file that REGISTRY_AUTH_FILE names"
            }
            Self::ForeignLogin(_) => {
                "if that host is to have the password, give it an entry of its own in pullSecret"
            }
            Self::Unreachable(_) => {
                "check the name, the proxy and HTTPS_PROXY; a CA of your own goes into additionalTrustBundle or SSL_CERT_FILE, and must not have expired"
            }
            Self::UnreachableByProxy(..) => {
                "to reach it without the proxy, add it to proxy.noProxy, or to NO_PROXY if HTTPS_PROXY is set; otherwise check the name and the proxy, and that a CA of your own is in additionalTrustBundle or SSL_CERT_FILE and has not expired"
            }
            Self::Status(_) | Self::Broken(_) | Self::TimedOut => {
                "try again later, or with a longer --timeout"
            }
            Self::InvalidProxy(_) => "check HTTPS_PROXY, HTTP_PROXY and the config's proxy",
            Self::Redirected(_) => "ask the registry's owner, or use a mirror",
            Self::WrongDigest => "mirror the release again, or ask the registry's owner",
            Self::Local(_) => "check the room in TMPDIR",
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
