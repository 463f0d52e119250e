//! Classifies the failures of a request to the Kubernetes API, and gives advice for each.

use super::{api::printable, transport::ProxyFailure};
use std::error::Error;

/// Why one request to the Kubernetes API failed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(crate) enum ApiError {
    #[error("the API server's DNS name does not resolve")]
    Dns,
    #[error("the connection is refused")]
    Refused,
    #[error("the server does not answer")]
    TimedOut,
    #[error("the server's certificate is not signed by this cluster's CA")]
    UnknownCa,
    #[error("the server's certificate is not valid: {0}")]
    BadCertificate(String),
    #[error("the connection failed: {0}")]
    Broken(String),
    #[error("cannot connect through the proxy: {0}")]
    Proxy(String),
    /// The kubeconfig gives no credentials. Holds its path and the reason.
    #[error("{0}")]
    Login(String),
    #[error("the kubeconfig's exec plugin has not finished")]
    LoginTimedOut,
    /// The status 401: the server does not know the user.
    #[error("the server rejected the kubeconfig's credentials")]
    Denied,
    /// The status 404. Holds what is missing, such as `configmaps "bootstrap"`.
    #[error("{0} does not exist yet")]
    NotFound(String),
    /// The status 409: the object exists already, or has changed since it was read.
    #[error("the object was changed by someone else")]
    Conflict,
    /// Any other status, such as 403 or 422. The message is the server's. It may be empty, and it
    /// may quote a value of the object that was sent.
    #[error("the server returned status {code}{}{message}", if message.is_empty() { "" } else { ": " })]
    Rejected { code: u16, message: String },
    #[error("the response is not from a Kubernetes API server")]
    Malformed,
    /// The request was not sent, for example because an object's name is empty.
    #[error("the request is not valid: {0}")]
    InvalidRequest(String),
    #[error("interrupted")]
    Interrupted,
}

impl ApiError {
    /// Returns whether the same request may succeed later, as it does when an API server restarts.
    pub(crate) fn is_transient(&self) -> bool {
        matches!(
            self,
            Self::Dns
                | Self::Refused
                | Self::TimedOut
                | Self::Broken(_)
                | Self::Proxy(_)
                | Self::Rejected {
                    code: 408 | 410 | 429 | 500..,
                    ..
                }
        )
    }

    /// Returns advice to the user on fixing this error, or `None` if there is no specific advice.
    /// `is_given` says whether the kubeconfig comes from `--kubeconfig`.
    pub(super) fn fix(&self, is_given: bool) -> Option<&'static str> {
        Some(match self {
            Self::Dns => {
                "add a DNS record for the API server, or check this machine's DNS settings"
            }
            Self::Refused => {
                "check that the control plane is running, and that the API server's address points to it"
            }
            Self::TimedOut | Self::Broken(_) => {
                "check that the control plane is running, and that the API server's address points \
                 to it; also check the firewall and HTTPS_PROXY"
            }
            Self::Proxy(_) => {
                "check the proxy's address and credentials, and that the proxy can reach the API \
                 server; the proxy is set by proxy-url in the kubeconfig, or else by HTTPS_PROXY \
                 and NO_PROXY"
            }
            Self::UnknownCa if is_given => {
                "check the server and the certificate authority in the --kubeconfig file"
            }
            Self::UnknownCa => {
                "if the API server uses a custom certificate, pass a kubeconfig that trusts it \
                 with --kubeconfig; otherwise another cluster is at this address, or the \
                 machines booted from older user-data: check DNS, the API server's address and \
                 --dir"
            }
            Self::BadCertificate(_) if is_given => {
                "check the system clocks, and `server` and `tls-server-name` in the --kubeconfig \
                 file"
            }
            Self::BadCertificate(_) => {
                "check the system clocks and the API server's DNS name, or pass another \
                 kubeconfig with --kubeconfig; machines must boot before their certificates \
                 expire"
            }
            Self::Login(_) | Self::LoginTimedOut => {
                "check that kubectl can log in with this kubeconfig"
            }
            Self::Denied if is_given => {
                "check the system clocks, and that the credentials in the --kubeconfig file have \
                 not expired"
            }
            Self::Denied => {
                "check the system clocks, and that auth/kubeconfig belongs to this cluster, or \
                 pass another kubeconfig with --kubeconfig"
            }
            Self::Rejected { code: 403, .. } => {
                "check that the kubeconfig's user is allowed to do this"
            }
            Self::NotFound(_)
            | Self::Conflict
            | Self::Rejected { .. }
            | Self::Malformed
            | Self::InvalidRequest(_)
            | Self::Interrupted => return None,
        })
    }

    /// Classifies a failure of the connection.
    fn of_connection(error: &(dyn Error + 'static)) -> Self {
        let chain = || std::iter::successors(Some(error), |&error| error.source());
        let cause = printable(&crate::root_cause(error));
        // The cause is matched as text, since the libraries in between keep only its message.
        if chain().any(|error| error.is::<ProxyFailure>()) {
            Self::Proxy(cause)
        } else if chain().any(|error| error.to_string() == "dns error") {
            Self::Dns
        } else if cause.contains("refused") {
            Self::Refused
        } else if cause.contains("UnknownIssuer") || cause.contains("BadSignature") {
            Self::UnknownCa
        } else if let Some(why) = cause.strip_prefix("invalid peer certificate: ") {
            // The rest of the message holds the current time, so every failure would be logged as a
            // new one.
            Self::BadCertificate(why.split(": ").next().unwrap_or(why).into())
        } else {
            Self::Broken(cause)
        }
    }
}

impl From<kube::Error> for ApiError {
    fn from(error: kube::Error) -> Self {
        match error {
            kube::Error::Api(status) => match status.code {
                401 => Self::Denied,
                404 => Self::NotFound(match status.details {
                    Some(details) if !details.name.is_empty() => {
                        printable(&format!("{} \"{}\"", details.kind, details.name))
                    }
                    _ => "the resource".into(),
                }),
                409 => Self::Conflict,
                code => Self::Rejected {
                    code,
                    message: printable(&status.message),
                },
            },
            kube::Error::BuildRequest(error) => Self::InvalidRequest(error.to_string()),
            kube::Error::HttpError(error) => Self::InvalidRequest(error.to_string()),
            kube::Error::Service(_) | kube::Error::HyperError(_) => Self::of_connection(&error),
            // serde's message is left out, since it may quote the data of a Secret.
            _ => Self::Malformed,
        }
    }
}
