//! Gets the token or the certificate of a kubeconfig's user, from the file itself, from a token
//! file or from an `exec` plugin.
//!
//! The plugin is run here and not by kube, which runs it several times for one client and cannot
//! stop one that hangs.

use base64::{Engine, prelude::BASE64_STANDARD};
use jiff::{SignedDuration, Timestamp};
use kube::config::{AuthInfo, ExecConfig, ExecInteractiveMode};
use secrecy::ExposeSecret;
use serde::Deserialize;
use serde_json::json;
use std::{
    io::{ErrorKind, IsTerminal},
    process::Stdio,
    time::Duration,
};
use tokio::process::Command;

/// The timeout of a plugin that runs on a terminal, where it may wait for a person.
const INTERACTIVE_TIMEOUT: Duration = Duration::from_mins(5);
/// How long a token from a file is used before the file is read again.
const TOKEN_FILE_LIFETIME: SignedDuration = SignedDuration::from_mins(1);
/// How long before their end credentials are replaced.
const EXPIRY_MARGIN: SignedDuration = SignedDuration::from_secs(10);

/// A user whose token or certificate is at hand.
pub(super) struct Credentials {
    /// The user, with no plugin and no token file.
    pub(super) user: AuthInfo,
    /// When to get new credentials, if they expire.
    pub(super) renew_at: Option<Timestamp>,
}

/// The output of an `exec` plugin.
#[derive(Deserialize)]
struct ExecCredential {
    status: ExecStatus,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ExecStatus {
    token: Option<String>,
    client_certificate_data: Option<String>,
    client_key_data: Option<String>,
    expiration_timestamp: Option<Timestamp>,
}

/// Returns the credentials of `user`. `timeout` bounds a plugin that has no terminal. An error is a
/// phrase that follows the kubeconfig's path, and holds none of the plugin's arguments or output.
pub(super) async fn credentials(user: &AuthInfo, timeout: Duration) -> Result<Credentials, String> {
    let mut user = user.clone();
    let mut renew_at = None;
    let mut token = user.token.take().map(|token| token.expose_secret().into());
    token.take_if(|token: &mut String| token.is_empty());
    if let Some(file) = user.token_file.take() {
        let bytes = yaml::read_file(file.as_ref())
            .map_err(|error| format!("its tokenFile cannot be read: {error}"))?;
        token = Some(String::from_utf8_lossy(&bytes).into());
        renew_at = Timestamp::now().checked_add(TOKEN_FILE_LIFETIME).ok();
    }
    // As in kubectl, credentials in the file win over a plugin.
    let has_credentials = token.is_some()
        || user.client_certificate.is_some()
        || user.client_certificate_data.is_some();
    if let Some(exec) = user.exec.take().filter(|_| !has_credentials) {
        let status = run_plugin(&exec, timeout).await?;
        let encode = |pem: Option<String>| {
            let pem = pem.filter(|pem| !pem.is_empty());
            pem.map(|pem| BASE64_STANDARD.encode(pem))
        };
        token = status.token.filter(|token| !token.is_empty());
        user.client_certificate_data = encode(status.client_certificate_data);
        user.client_key_data = encode(status.client_key_data).map(Into::into);
        if token.is_none() && user.client_certificate_data.is_none() {
            return Err("its exec plugin returned neither a token nor a certificate".into());
        }
        let expiry = status.expiration_timestamp;
        renew_at = expiry.and_then(|expiry| expiry.checked_sub(EXPIRY_MARGIN).ok());
    }
    if let Some(token) = token.as_deref().map(str::trim) {
        // kube panics on a token that cannot be sent in a header.
        if token.contains(char::is_control) {
            return Err("its token has a line break or another control character".into());
        }
        user.token = Some(token.into());
    }
    Ok(Credentials { user, renew_at })
}

/// Runs an `exec` plugin, and returns the credentials that it prints. The plugin is killed when it
/// times out, or when the future is dropped.
async fn run_plugin(exec: &ExecConfig, timeout: Duration) -> Result<ExecStatus, String> {
    let program = exec.command.as_deref();
    let program = program.ok_or("its exec plugin has no command")?;
    let failed = |why: &str| format!("its exec plugin {program} {why}");
    let has_terminal = std::io::stdin().is_terminal();
    let is_interactive = match exec.interactive_mode {
        Some(ExecInteractiveMode::Never) => false,
        Some(ExecInteractiveMode::Always) if !has_terminal => {
            return Err(failed("needs a terminal"));
        }
        _ => has_terminal,
    };
    let (input, timeout) = if is_interactive {
        (Stdio::inherit(), timeout.max(INTERACTIVE_TIMEOUT))
    } else {
        (Stdio::null(), timeout)
    };
    let mut command = plugin_command(program, exec, is_interactive);
    let child =
        command
            .stdin(input)
            .spawn()
            .map_err(|error| match (error.kind(), &exec.install_hint) {
                (ErrorKind::NotFound, Some(hint)) => failed(&format!("is not installed: {hint}")),
                (ErrorKind::NotFound, None) => failed("is not installed"),
                _ => failed(&format!("cannot be run: {error}")),
            })?;
    let output = tokio::time::timeout(timeout, child.wait_with_output())
        .await
        .map_err(|_| failed("did not finish in time"))?
        .map_err(|error| failed(&format!("cannot be run: {error}")))?;
    if !output.status.success() {
        return Err(failed(&format!("failed with {}", output.status)));
    }
    let text = String::from_utf8_lossy(&output.stdout);
    let document = yaml::documents(&text).unwrap_or_default().pop();
    let credential = document.and_then(|value| ExecCredential::deserialize(value).ok());
    let credential = credential.ok_or_else(|| failed("did not print an ExecCredential"))?;
    Ok(credential.status)
}

/// Returns the command that runs a plugin. Its standard error is the user's, as with kubectl, since
/// plugins print their prompts there.
fn plugin_command(program: &str, exec: &ExecConfig, is_interactive: bool) -> Command {
    let mut command = Command::new(program);
    command.args(exec.args.iter().flatten());
    for variable in exec.env.iter().flatten() {
        if let (Some(name), Some(value)) = (variable.get("name"), variable.get("value")) {
            command.env(name, value);
        }
    }
    let mut request = json!({
        "apiVersion": exec.api_version,
        "kind": "ExecCredential",
        "spec": {"interactive": is_interactive},
    });
    if let Some(cluster) = &exec.cluster {
        request["spec"]["cluster"] = json!(cluster);
    }
    command.env("KUBERNETES_EXEC_INFO", request.to_string());
    command.stdout(Stdio::piped()).kill_on_drop(true);
    command
}
