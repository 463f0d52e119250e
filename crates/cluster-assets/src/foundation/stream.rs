//! Finds an OpenShift release's CoreOS stream (the JSON document that lists its boot images),
//! without using the network.

use super::environment::Environment;
use asset_graph::{Diagnostic, Result};
use install_config::{OsImageStream, Pin};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::Value;
use std::collections::BTreeMap;

/// The environment variable that names a file with the CoreOS stream, the JSON list of boot images.
const VARIABLE: &str = "INSTALLER_STREAM";

/// The minimal shape of a CoreOS stream (the list of boot images), used to check that a file is
/// one.
#[derive(Deserialize)]
struct Outline {
    #[serde(rename = "architectures")]
    _architectures: BTreeMap<String, IgnoredAny>,
}

/// Returns the CoreOS stream, the JSON list of boot images. It is the one that `pin` (the content of
/// `release.json`) has for `os_stream`, or else the file that `INSTALLER_STREAM` names. `None` if
/// there is neither.
pub(crate) fn find(
    pin: Option<&Pin>,
    os_stream: Option<OsImageStream>,
    environment: &Environment,
) -> Result<Option<Value>> {
    if let Some(stream) = pin.and_then(|pin| pin.boot_images(os_stream)) {
        return Ok(Some(stream.clone()));
    }
    let Some(path) = environment.get(VARIABLE) else {
        return Ok(None);
    };
    let fix = format!(
        "set {VARIABLE} to a file that contains the output of `installer coreos print-stream-json`"
    );
    let invalid = |problem: String| Diagnostic::error(problem, &fix).in_file(path);
    let bytes = yaml::read_file(path.as_ref())
        .map_err(|error| invalid(format!("cannot be read: {error}")))?;
    let text = yaml::decode(&bytes).map_err(|error| error.in_file(path))?;
    let stream: Value = serde_json::from_str(&text).unwrap_or_default();
    if !stream.is_object() || Outline::deserialize(&stream).is_err() {
        return Err(invalid("is not a JSON object with an \"architectures\" key".into()).into());
    }
    Ok(Some(stream))
}
