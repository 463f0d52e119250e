//! Reads the CAs and the version of a pointer config: an Ignition config, such as `worker.ign`, that
//! sends a machine to the machine config server.

use base64::{Engine, prelude::BASE64_STANDARD};
use install_config::ClusterPin;
use pki::{Certificate, Details};
use serde_json::Value;
use user_data::ignition;

const AUTHORITIES: &str = "/ignition/security/tls/certificateAuthorities";

/// Returns the `cluster` section of `release.json` for the cluster `id`, whose own pointer config
/// is `user_data`. Only the certificates and the version are taken from it, so no secret can be.
/// The error says what is wrong with the config, and quotes nothing of it.
pub fn cluster_pin(id: &str, user_data: &[u8]) -> Result<ClusterPin, &'static str> {
    let config = parse(user_data).ok_or("is not valid JSON")?;
    let mut pin = ClusterPin {
        id: id.into(),
        ignition_version: version(&config).into(),
        ..ClusterPin::default()
    };
    if pin.ignition_minor().is_none() {
        return Err("is not an Ignition spec 3 config");
    }
    for resource in resources(&config) {
        let bundle = ignition::content(resource).ok_or("has a CA that is not in a data URL")?;
        add_authorities(&mut pin, &bundle)?;
    }
    if pin.certificate_authorities.is_empty() {
        return Err("contains no CA");
    }
    Ok(pin)
}

/// Adds to `pin` each certificate in the PEM file `bundle` that it lacks. The error says what is
/// wrong with the file, and quotes nothing of it.
pub fn add_authorities(pin: &mut ClusterPin, bundle: &[u8]) -> Result<(), &'static str> {
    for certificate in Certificate::all_in(bundle).or(Err("has a CA that is not in PEM format"))? {
        certificate
            .details()
            .or(Err("has an invalid certificate"))?;
        let pem = certificate.pem().to_owned();
        if !pin.certificate_authorities.contains(&pem) {
            pin.certificate_authorities.push(pem);
        }
    }
    Ok(())
}

/// Returns the Ignition version that the files get: the cluster's, or the nearest one that this
/// program can write. Ignition reads a config of any earlier version of spec 3.
pub fn ignition_version(pin: &ClusterPin) -> String {
    let minor = pin.ignition_minor().unwrap_or_default();
    format!("3.{}.0", minor.clamp(2, 6))
}

/// Parses an Ignition config, or returns `None` if it is not JSON.
pub(crate) fn parse(bytes: &[u8]) -> Option<Value> {
    serde_json::from_str(&yaml::decode(bytes).ok()?).ok()
}

/// Returns an Ignition config's version, or an empty string if it has none.
pub(crate) fn version(config: &Value) -> &str {
    config["ignition"]["version"].as_str().unwrap_or_default()
}

/// Returns the CAs that are embedded in an Ignition config.
pub(crate) fn authorities(config: &Value) -> Vec<Details> {
    let bundles = resources(config).filter_map(ignition::content);
    bundles.flat_map(|pem| Details::all_in(&pem)).collect()
}

/// Returns whether two Ignition configs, or two user-data Secrets, are equal apart from their CAs
/// and their Ignition versions.
pub(crate) fn are_otherwise_equal(one: &[u8], other: &[u8]) -> bool {
    let rest = |bytes| config_without_trust(bytes).or_else(|| secret_without_trust(bytes));
    rest(one).is_some_and(|one| Some(one) == rest(other))
}

/// Parses an Ignition config, and removes its CAs and its version.
fn config_without_trust(bytes: &[u8]) -> Option<Value> {
    let mut config = parse(bytes)?;
    let section = config.get_mut("ignition")?.as_object_mut()?;
    section.retain(|key, _| key != "security" && key != "version");
    Some(config)
}

/// Parses a user-data Secret, and removes the CAs and the version from its Ignition config.
fn secret_without_trust(bytes: &[u8]) -> Option<Value> {
    let documents = yaml::documents(&yaml::decode(bytes).ok()?).ok()?;
    let [mut secret] = <[Value; 1]>::try_from(documents).ok()?;
    let user_data = secret.pointer_mut("/data/userData")?;
    *user_data = config_without_trust(&BASE64_STANDARD.decode(user_data.as_str()?).ok()?)?;
    Some(secret)
}

fn resources(config: &Value) -> impl Iterator<Item = &Value> {
    let list = config.pointer(AUTHORITIES).and_then(Value::as_array);
    list.into_iter().flatten()
}
