//! Converts the keys, certificates and IDs in openshift-install's state file to entries of this
//! program's secrets file.

use super::{
    state::{FilesByPath, GoBytes, MANIFESTS, UpstreamState, add_files},
    state_file::IDS,
};
use crate::{
    distributions::openshift::{bound_key, certificates},
    foundation::identity::{ClusterId, RandomInfraId},
};
use asset_graph::{Asset, Result};
use pki::{Certificate, Key};
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// The name of the entry with kubeadmin's password in openshift-install's state file.
const PASSWORD: &str = "*password.KubeadminPassword";
/// The private keys that have no certificate. Each pair is the key's name in openshift-install's
/// state file, and its name in this program's secrets file.
const BARE_KEYS: [(&str, &str); 2] = [
    ("*tls.ServiceAccountKeyPair", "service-account.key"),
    ("*tls.BootstrapSSHKeyPair", "bootstrap-ssh.key"),
];

/// The entries of the secrets file, by the names of their assets.
type Identity = BTreeMap<String, Value>;

#[derive(Deserialize)]
struct Ids {
    #[serde(rename = "UUID")]
    cluster_id: String,
    #[serde(rename = "InfraID")]
    infra_id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Password {
    password: String,
    password_hash: GoBytes,
}

/// An entry of openshift-install's state file that has a private key and no certificate.
#[derive(Deserialize)]
struct BareKey {
    #[serde(rename = "Pvt", alias = "Priv")]
    pem: GoBytes,
}

/// The private key and the certificate of a `*tls.` entry in openshift-install's state file. Both
/// are `None` for an entry that is no such pair.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Pair {
    key_raw: Option<GoBytes>,
    cert_raw: Option<GoBytes>,
}

/// Extracts the IDs, keys, certificates and password from openshift-install's state, as entries for
/// the secrets file. Fails if one is damaged, or is missing although openshift-install has
/// generated files from it.
pub(super) fn of(state: &UpstreamState) -> Result<Identity> {
    let ids: Option<Ids> = state.entry(IDS)?;
    let ids = ids.filter(|ids| is_id(&ids.cluster_id) && is_id(&ids.infra_id));
    let ids = ids.ok_or_else(|| state.damaged(IDS))?;
    let mut identity = Identity::from([
        (ClusterId.name(), ids.cluster_id.into()),
        (RandomInfraId.name(), ids.infra_id.into()),
    ]);
    if let Some(Password {
        password,
        password_hash,
    }) = state.entry(PASSWORD)?
    {
        let hash = String::from_utf8(password_hash.0).map_err(|_| state.damaged(PASSWORD))?;
        let entry = json!({"password": password, "hash": hash});
        identity.insert("kubeadmin-password".into(), entry);
    }
    for (entry, name) in BARE_KEYS {
        if let Some(BareKey { pem }) = state.entry(entry)? {
            let key = Key::from_pem(&pem.0).map_err(|_| state.damaged(entry))?;
            identity.insert(name.into(), json!(key));
        }
    }
    for (name, entry) in state
        .entries()
        .filter(|(name, _)| name.starts_with("*tls."))
    {
        add_pair(entry, &mut identity).ok_or_else(|| state.damaged(name))?;
    }
    // The manifests on the disk name the root CA, so a newly generated one would not fit them.
    if state.has(MANIFESTS) && !identity.contains_key("root-ca.key") {
        return Err(state.damaged("*tls.RootCA"));
    }
    let mut needed = certificates::authorities()
        .chain(["service-account"])
        .map(|stem| format!("{stem}.key"));
    let missing = needed
        .find(|name| !identity.contains_key(name))
        .or((!state.has(PASSWORD)).then(|| PASSWORD.into()));
    match missing.filter(|_| state.has_ignition()) {
        Some(name) => Err(state.damaged(&format!("the missing entry for {name}"))),
        None => Ok(identity),
    }
}

fn is_id(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
}

/// Adds to `identity` the key and the certificate in one `*tls.` entry of openshift-install's
/// state, named after their files in `tls/`. Returns `None` if the entry is damaged.
fn add_pair(entry: &Value, identity: &mut Identity) -> Option<()> {
    let mut files = FilesByPath::new();
    add_files(entry, &mut files)?;
    if let Some(pem) = files.get(bound_key::PATH) {
        identity.insert(bound_key::NAME.into(), json!(Key::from_pem(pem).ok()?));
    }
    let pair = Pair::deserialize(entry).ok()?;
    if pair.key_raw.is_none() && pair.cert_raw.is_none() {
        return Some(());
    }
    let stem = files
        .keys()
        .find_map(|path| path.strip_prefix("tls/")?.strip_suffix(".key"))?;
    let key = Key::from_pem(&pair.key_raw?.0).ok()?;
    // A server's certificate is followed by its signer's.
    let chain = Certificate::all_in(&pair.cert_raw?.0).ok()?;
    let certificate = chain.first().filter(|first| first.matches_key(&key))?;
    identity.insert(format!("{stem}.key"), json!(key));
    identity.insert(format!("{stem}.crt"), json!(certificate));
    Some(())
}
