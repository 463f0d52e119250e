//! A blocking client for the Kubernetes API. Requests have timeouts, and SIGINT or SIGTERM cancels
//! any request or sleep.

use super::{
    Error, Kind,
    api_error::ApiError,
    kubeconfig::{self, Connection},
};
use crate::lenient;
use jiff::{Timestamp, fmt::rfc2822::DateTimeParser};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::{Method, header};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use std::{
    cell::{Cell, RefCell},
    path::Path,
    time::{Duration, Instant},
};
use tokio::{
    runtime::Runtime,
    signal::unix::{Signal, SignalKind, signal},
};

const MAX_RESPONSE_BYTES: usize = 256 << 20;

/// A Kubernetes object as raw JSON. No field is lost, so it can be changed and sent back.
pub(super) type Object = Map<String, Value>;

/// A blocking client for one cluster's Kubernetes API.
pub(super) struct Api {
    connection: Connection,
    /// The Tokio runtime on which requests run. It is `None` only during `drop`.
    runtime: Option<Runtime>,
    /// The listeners for SIGINT and SIGTERM.
    signals: RefCell<[Signal; 2]>,
    /// Whether SIGINT or SIGTERM has arrived. From then on, every request fails at once.
    is_interrupted: Cell<bool>,
    request_timeout: Duration,
    /// The time at which any API request times out. It is reset for each stage of waiting for the
    /// cluster.
    pub(super) deadline: Cell<Instant>,
    /// The API server's clock, from the `Date` header of its last response (or the local time,
    /// failing that). The ages of objects are measured against it, since the local clock may be
    /// wrong.
    pub(super) time: Cell<Timestamp>,
}

impl Api {
    /// Creates a client for the kubeconfig's current context, and starts to catch SIGINT and
    /// SIGTERM.
    pub(super) fn new(kubeconfig: &Path, request_timeout: Duration) -> Result<Self, Error> {
        let failed = |error| Error::new(Kind::Setup, format!("cannot start: {error}"), "");
        let runtime = crate::runtime().map_err(failed)?;
        let entered = runtime.enter();
        let connection = kubeconfig::read(kubeconfig)?;
        let interrupt = signal(SignalKind::interrupt()).map_err(failed)?;
        let terminate = signal(SignalKind::terminate()).map_err(failed)?;
        drop(entered);
        Ok(Self {
            connection,
            runtime: Some(runtime),
            signals: [interrupt, terminate].into(),
            is_interrupted: false.into(),
            request_timeout,
            deadline: Instant::now().into(),
            time: Timestamp::now().into(),
        })
    }

    /// Returns the API server's URL.
    pub(super) fn server(&self) -> &str {
        &self.connection.server
    }

    /// Fetches the Kubernetes object at the API path `path`. A body that does not fit `T` gives
    /// `T::default()`.
    pub(super) fn get<T: DeserializeOwned + Default>(&self, path: &str) -> Result<T, ApiError> {
        self.send(Method::GET, path, None).map(lenient::from_value)
    }

    /// Fetches the Kubernetes object at the API path `path`, or returns `None` on a 404.
    pub(super) fn find<T: DeserializeOwned + Default>(
        &self,
        path: &str,
    ) -> Result<Option<T>, ApiError> {
        match self.get(path) {
            Err(ApiError::NotFound(_)) => Ok(None),
            other => other.map(Some),
        }
    }

    /// Fetches the Kubernetes list at the API path `path`, and returns its items. An item that does
    /// not fit `T` becomes `T::default()`.
    pub(super) fn list<T: DeserializeOwned + Default>(
        &self,
        path: &str,
    ) -> Result<Vec<T>, ApiError> {
        #[derive(Default, serde::Deserialize)]
        struct List {
            items: Option<Vec<Value>>,
        }
        let items = self.get::<List>(path)?.items.ok_or(ApiError::Malformed)?;
        Ok(items.into_iter().map(lenient::from_value).collect())
    }

    /// Sends a request to the API server, and returns the JSON object in the response. Fails when
    /// the per-request timeout or `self.deadline` passes, or on SIGINT or SIGTERM.
    pub(super) fn send(
        &self,
        method: Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<Object, ApiError> {
        let left = self
            .deadline
            .get()
            .saturating_duration_since(Instant::now());
        let mut request = self
            .connection
            .client
            .request(method, format!("{}{path}", self.server()));
        request = request.header(header::ACCEPT, "application/json");
        if let Some(token) = &self.connection.token {
            request = request.bearer_auth(token);
        }
        if let Some(body) = body {
            request = request
                .header(header::CONTENT_TYPE, "application/json")
                .body(body.to_string());
        }
        self.unless_interrupted(
            self.exchange(request.timeout(left.min(self.request_timeout)), path),
        )?
    }

    /// Sends a prepared request, notes the server's time, and parses the body, which must be a JSON
    /// object. `path` is only for the error message.
    async fn exchange(
        &self,
        request: reqwest::RequestBuilder,
        path: &str,
    ) -> Result<Object, ApiError> {
        let mut response = request.send().await?;
        let date = response.headers().get(header::DATE);
        let time =
            date.and_then(|date| DateTimeParser::new().parse_timestamp(date.as_bytes()).ok());
        self.time.set(time.unwrap_or_else(Timestamp::now));
        match response.status().as_u16() {
            200..300 => {}
            401 | 403 => return Err(ApiError::Denied),
            404 => return Err(ApiError::NotFound(path.into())),
            other => return Err(ApiError::Status(other)),
        }
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            bytes.extend(chunk);
            if bytes.len() > MAX_RESPONSE_BYTES {
                return Err(ApiError::Malformed);
            }
        }
        serde_json::from_slice(&bytes).or(Err(ApiError::Malformed))
    }

    /// Sleeps for `duration`. Fails with [`ApiError::Interrupted`] as soon as SIGINT or SIGTERM
    /// arrives.
    pub(super) fn pause(&self, duration: Duration) -> Result<(), ApiError> {
        self.unless_interrupted(async { tokio::time::sleep(duration).await })
    }

    /// Runs `work` to its end, or fails with [`ApiError::Interrupted`] as soon as a signal arrives.
    fn unless_interrupted<T>(&self, work: impl Future<Output = T>) -> Result<T, ApiError> {
        let runtime = self.runtime.as_ref().filter(|_| !self.is_interrupted.get());
        let [interrupt, terminate] = &mut *self.signals.borrow_mut();
        let result = runtime.ok_or(ApiError::Interrupted)?.block_on(async {
            tokio::select! {
                _ = interrupt.recv() => None,
                _ = terminate.recv() => None,
                result = work => Some(result),
            }
        });
        self.is_interrupted.set(result.is_none());
        result.ok_or(ApiError::Interrupted)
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

/// Replaces the control characters in text from a server, so that printing it cannot control the
/// terminal.
pub(super) fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// Percent-encodes a name as one segment of a URL's path.
pub(super) fn path_segment(name: &str) -> String {
    const KEPT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.');
    utf8_percent_encode(name, KEPT).to_string()
}
