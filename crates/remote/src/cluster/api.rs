//! A blocking wrapper around kube's client for the Kubernetes API. Requests have timeouts, and
//! SIGINT or SIGTERM cancels any request or sleep.

use super::{
    ApiError, Error, Kind, Kubeconfig,
    kubeconfig::Context,
    login,
    transport::{self, Observed},
};
use jiff::Timestamp;
use kube::{
    Resource,
    api::{GetParams, ListParams, ObjectList},
    core::Request,
};
use serde::de::DeserializeOwned;
use std::{
    cell::{Cell, RefCell},
    sync::Arc,
    time::{Duration, Instant},
};
use tokio::{
    runtime::Runtime,
    signal::unix::{Signal, SignalKind, signal},
};

/// How many objects one request for a list asks for.
const PAGE_SIZE: u32 = 250;

/// A blocking client for one cluster's Kubernetes API. Several may exist, each on its own thread.
pub(crate) struct Api {
    kubeconfig: Kubeconfig,
    context: Context,
    /// The client with the user's current credentials, or `None` if the next request must log in.
    session: RefCell<Option<Session>>,
    observed: Arc<Observed>,
    /// The Tokio runtime on which requests run. It is `None` only during `drop`.
    runtime: Option<Runtime>,
    /// The listeners for SIGINT and SIGTERM.
    signals: RefCell<[Signal; 2]>,
    /// Whether SIGINT or SIGTERM has arrived. From then on, every request fails at once.
    is_interrupted: Cell<bool>,
    request_timeout: Duration,
    /// The time at which any request times out, if one is set.
    deadline: Cell<Option<Instant>>,
}

/// A kube client, and the time at which its credentials must be replaced.
struct Session {
    client: kube::Client,
    renew_at: Option<Timestamp>,
}

impl Api {
    /// Creates a client for the kubeconfig's current context, and starts to catch SIGINT and
    /// SIGTERM. It neither contacts the server nor runs an `exec` plugin yet.
    pub(crate) fn new(kubeconfig: &Kubeconfig, request_timeout: Duration) -> Result<Self, Error> {
        let context = kubeconfig.read()?;
        // kube takes the process's default provider. Only the first call installs one.
        let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
        let failed = |error| Error::new(Kind::Setup, format!("cannot start: {error}"), "");
        let runtime = crate::runtime().map_err(failed)?;
        let entered = runtime.enter();
        let interrupt = signal(SignalKind::interrupt()).map_err(failed)?;
        let terminate = signal(SignalKind::terminate()).map_err(failed)?;
        drop(entered);
        Ok(Self {
            kubeconfig: kubeconfig.clone(),
            context,
            session: None.into(),
            observed: Arc::default(),
            runtime: Some(runtime),
            signals: [interrupt, terminate].into(),
            is_interrupted: false.into(),
            request_timeout,
            deadline: None.into(),
        })
    }

    /// Returns the API server's URL.
    pub(crate) fn server(&self) -> &str {
        &self.context.server
    }

    /// Returns the kubeconfig that this client was made from.
    pub(crate) fn kubeconfig(&self) -> &Kubeconfig {
        &self.kubeconfig
    }

    /// Makes every request time out at `deadline` at the latest. `None` removes the deadline.
    pub(crate) fn set_deadline(&self, deadline: Option<Instant>) {
        self.deadline.set(deadline);
    }

    /// Returns the time until the deadline, or `Duration::MAX` if none is set.
    pub(crate) fn time_left(&self) -> Duration {
        self.deadline.get().map_or(Duration::MAX, |deadline| {
            deadline.saturating_duration_since(Instant::now())
        })
    }

    /// Returns the API server's time at its last response, or else the local time. The ages of
    /// objects are measured against it, since the local clock may be wrong.
    pub(crate) fn time(&self) -> Timestamp {
        self.observed.time.borrow().unwrap_or_else(Timestamp::now)
    }

    /// Returns the certificate that the API server last presented, as DER.
    pub(super) fn served_certificate(&self) -> Option<Vec<u8>> {
        self.observed.certificate.borrow().clone()
    }

    /// Returns the end of the certificate that the API server last presented, or `None` before the
    /// first request.
    pub(crate) fn served_certificate_expiry(&self) -> Option<Timestamp> {
        let der = self.served_certificate()?;
        let (_, certificate) = x509_parser::parse_x509_certificate(&der).ok()?;
        Timestamp::from_second(certificate.validity().not_after.timestamp()).ok()
    }

    /// Runs `request` with a kube client. Fails when the request timeout or the deadline passes, or
    /// on SIGINT or SIGTERM.
    pub(crate) fn call<T, F: Future<Output = kube::Result<T>>>(
        &self,
        request: impl FnOnce(kube::Client) -> F,
    ) -> Result<T, ApiError> {
        let client = self.client()?;
        let timeout = self.request_timeout.min(self.time_left());
        let result = self
            .unless_interrupted(async { tokio::time::timeout(timeout, request(client)).await })?
            .or(Err(ApiError::TimedOut))?
            .map_err(ApiError::from);
        if matches!(result, Err(ApiError::Denied)) {
            // A plugin or a token file may have newer credentials.
            self.session.take();
        }
        result
    }

    /// Returns the kube client, after logging in if there are no current credentials.
    fn client(&self) -> Result<kube::Client, ApiError> {
        if let Some(session) = &*self.session.borrow()
            && session.renew_at.is_none_or(|time| Timestamp::now() < time)
        {
            return Ok(session.client.clone());
        }
        let log_in = async {
            let mut config = self.context.config.clone();
            let credentials = login::credentials(&config.auth_info, self.request_timeout).await?;
            config.auth_info = credentials.user;
            Ok(Session {
                client: transport::client(config, self.context.proxy.as_ref(), &self.observed)?,
                renew_at: credentials.renew_at,
            })
        };
        let session = self
            .unless_interrupted(async { tokio::time::timeout(self.time_left(), log_in).await })?
            .or(Err(ApiError::LoginTimedOut))?
            .map_err(|why: String| ApiError::Login(self.kubeconfig.unusable(why).problem))?;
        let client = session.client.clone();
        self.session.replace(Some(session));
        Ok(client)
    }

    /// Fetches the object called `name`. `namespace` is `None` for a kind that has no namespaces.
    pub(crate) fn get<K>(&self, namespace: Option<&str>, name: &str) -> Result<K, ApiError>
    where
        K: Resource<DynamicType = ()> + DeserializeOwned,
    {
        let request = Request::new(K::url_path(&(), namespace)).get(name, &GetParams::default());
        self.send(request).map_err(|error| match error {
            ApiError::NotFound(_) => ApiError::NotFound(format!("{} {name}", K::kind(&()))),
            other => other,
        })
    }

    /// Fetches the object called `name`, or returns `None` if it does not exist.
    pub(crate) fn find<K>(&self, namespace: Option<&str>, name: &str) -> Result<Option<K>, ApiError>
    where
        K: Resource<DynamicType = ()> + DeserializeOwned,
    {
        optional(self.get(namespace, name))
    }

    /// Fetches the objects that match the selector `labels`, which may be empty. Without a
    /// `namespace`, those of all namespaces are fetched.
    pub(crate) fn list<K>(&self, namespace: Option<&str>, labels: &str) -> Result<Vec<K>, ApiError>
    where
        K: Resource<DynamicType = ()> + DeserializeOwned + Clone,
    {
        let mut objects = Vec::new();
        self.for_each(namespace, labels, |object| objects.push(object))?;
        Ok(objects)
    }

    /// Calls `visit` with each object that [`Self::list`] would return, and holds only one page of
    /// them at a time.
    pub(crate) fn for_each<K>(
        &self,
        namespace: Option<&str>,
        labels: &str,
        mut visit: impl FnMut(K),
    ) -> Result<(), ApiError>
    where
        K: Resource<DynamicType = ()> + DeserializeOwned + Clone,
    {
        let collection = Request::new(K::url_path(&(), namespace));
        let mut parameters = ListParams::default().limit(PAGE_SIZE);
        parameters.label_selector = (!labels.is_empty()).then(|| labels.into());
        loop {
            let page: ObjectList<K> = self.send(collection.list(&parameters))?;
            page.items.into_iter().for_each(&mut visit);
            parameters.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
            if parameters.continue_token.is_none() {
                return Ok(());
            }
        }
    }

    /// Sends a request that [`kube::core::Request`] has built, and parses the response.
    pub(crate) fn send<T: DeserializeOwned>(
        &self,
        request: Result<http::Request<Vec<u8>>, kube::core::request::Error>,
    ) -> Result<T, ApiError> {
        let request = request.map_err(kube::Error::BuildRequest)?;
        let text = self.call(|client| async move { client.request_text(request).await })?;
        // kube's own parsing logs the whole response if it fails, and that may be a Secret.
        serde_json::from_str(&text).or(Err(ApiError::Malformed))
    }

    /// Sleeps for `duration`. Fails with [`ApiError::Interrupted`] as soon as SIGINT or SIGTERM
    /// arrives.
    pub(crate) fn pause(&self, duration: Duration) -> Result<(), ApiError> {
        self.unless_interrupted(async { tokio::time::sleep(duration).await })
    }

    /// Returns whether SIGINT or SIGTERM has arrived, during a request or between two.
    pub(crate) fn is_interrupted(&self) -> bool {
        self.unless_interrupted(async {}).is_err()
    }

    /// Forgets the signals that have arrived, so that requests can clean up after one.
    pub(crate) fn clear_interrupt(&self) {
        self.is_interrupted.set(false);
        while self.is_interrupted() {
            self.is_interrupted.set(false);
        }
    }

    /// Runs `work` to its end, or fails with [`ApiError::Interrupted`] as soon as a signal arrives.
    fn unless_interrupted<T>(&self, work: impl Future<Output = T>) -> Result<T, ApiError> {
        let runtime = self.runtime.as_ref().filter(|_| !self.is_interrupted.get());
        let [interrupt, terminate] = &mut *self.signals.borrow_mut();
        let work = async {
            // This lets the runtime deliver a signal that came while it was not running.
            tokio::task::yield_now().await;
            work.await
        };
        let result = runtime.ok_or(ApiError::Interrupted)?.block_on(async {
            tokio::select! {
                biased;
                _ = interrupt.recv() => None,
                _ = terminate.recv() => None,
                result = work => Some(result),
            }
        });
        self.is_interrupted.set(result.is_none());
        result.ok_or(ApiError::Interrupted)
    }

    /// Returns the message of `error`, with the proxy if that may be the cause.
    pub(crate) fn describe(&self, error: &ApiError) -> String {
        use ApiError::{BadCertificate, Broken, Proxy, TimedOut, UnknownCa};
        match (&self.context.proxy, error) {
            (Some(proxy), Proxy(cause)) => {
                format!("cannot connect through the proxy {proxy}: {cause}")
            }
            (Some(proxy), TimedOut | Broken(_) | UnknownCa | BadCertificate(_)) => {
                format!("{error} (through the proxy {proxy})")
            }
            _ => error.to_string(),
        }
    }

    /// Returns the error "cannot `doing`: ...", with the server and the advice for `error`.
    pub(crate) fn error(&self, doing: &str, error: ApiError) -> Error {
        let cause = self.describe(&error);
        let (kind, problem) = match error {
            ApiError::Interrupted => (Kind::Interrupted, cause),
            ApiError::Login(_) => (Kind::Failed, format!("cannot {doing}: {cause}")),
            _ => (
                Kind::Failed,
                format!("cannot {doing}: {}: {cause}", self.server()),
            ),
        };
        let fix = error.fix(self.kubeconfig.is_given).unwrap_or(match kind {
            Kind::Interrupted => "run the command again",
            _ => "check the cluster with kubectl, and run the command again",
        });
        Error::new(kind, problem, fix)
    }
}

impl Drop for Api {
    /// Shuts the runtime down without waiting for it, so that a DNS lookup that hangs cannot delay
    /// the exit.
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

/// Turns [`ApiError::NotFound`] into `None`.
pub(crate) fn optional<T>(result: Result<T, ApiError>) -> Result<Option<T>, ApiError> {
    match result {
        Err(ApiError::NotFound(_)) => Ok(None),
        other => other.map(Some),
    }
}

/// Replaces the control characters in text from a server, so that printing it cannot control the
/// terminal.
pub(crate) fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
