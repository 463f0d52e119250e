//! Classifies the failures of a request to the Kubernetes API, and gives advice for each.

/// Why one request to the Kubernetes API failed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(super) enum ApiError {
    #[error("the API's name does not resolve")]
    Dns,
    #[error("the connection is refused")]
    Refused,
    #[error("the server does not answer")]
    TimedOut,
    #[error("the server's certificate is not signed by this cluster's CA")]
    UnknownCa,
    #[error("the server's certificate is not valid: {0}")]
    BadCertificate(String),
    #[error("the connection fails: {0}")]
    Broken(String),
    #[error("the server does not accept the kubeconfig's user")]
    Denied,
    #[error("{0} does not exist yet")]
    NotFound(String),
    #[error("the server answers with the status {0}")]
    Status(u16),
    #[error("the answer is not that of a Kubernetes API")]
    Malformed,
    #[error("interrupted")]
    Interrupted,
}

impl ApiError {
    /// Returns advice to the user on fixing this error, or `None` if there is no specific advice.
    pub(super) fn fix(&self) -> Option<&'static str> {
        Some(match self {
            Self::Dns => "add its DNS record, or check this machine's resolver",
            Self::Refused => {
                "that is usual in the first minutes; later, check the host and the load balancer"
            }
            Self::TimedOut | Self::Broken(_) => {
                "check the load balancer, the firewall and HTTPS_PROXY"
            }
            Self::UnknownCa => {
                "another cluster answers there, or the machines booted from older files; check DNS, the load balancer and --dir"
            }
            Self::BadCertificate(_) => {
                "check the clocks and the API's name; machines must boot before their certificates expire"
            }
            Self::Denied => "check the clocks, and that auth/kubeconfig is this cluster's",
            Self::NotFound(_) | Self::Status(_) | Self::Malformed | Self::Interrupted => {
                return None;
            }
        })
    }
}

impl From<reqwest::Error> for ApiError {
    fn from(error: reqwest::Error) -> Self {
        let (is_dns, is_timeout) = (error.is_dns(), error.is_timeout());
        let cause = crate::root_cause(&error.without_url());
        // The cause is matched as text, since the libraries in between keep only its message.
        if is_dns {
            Self::Dns
        } else if is_timeout {
            Self::TimedOut
        } else if cause.contains("refused") {
            Self::Refused
        } else if cause.contains("UnknownIssuer") || cause.contains("BadSignature") {
            Self::UnknownCa
        } else if let Some(why) = cause.strip_prefix("invalid peer certificate: ") {
            // The rest of the message holds the current time, so every failure would be logged as a
            // new one.
            Self::BadCertificate(why.split(':').next().unwrap_or(why).into())
        } else {
            Self::Broken(cause)
        }
    }
}
