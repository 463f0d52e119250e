//! Works out which stored keys and IDs the arguments of `rotate` name, and rejects those that a
//! running cluster depends on.

pub(crate) mod list;

use super::{installed::FIX_FOR_NEW_CLUSTER, open::Session, pins};
use crate::{distributions::kubernetes::authorities, foundation::plan::Plan};
use asset_graph::{Diagnostic, Graph, Result, Rotate, Store};
use pki::Key;
use serde::Deserialize;

/// The names of the stored keys and IDs that `rotate` must not replace while the cluster is
/// running. Names that end in `-ca` or `-signer` are protected too.
const FIXED_PARTS: [&str; 7] = [
    "bound-service-account-signing-key",
    "ca",
    "cluster-id",
    "encryption-key",
    "infra-id",
    "sa",
    "service-account",
];

impl Session<'_> {
    /// Fails if the cluster is running and depends on something that `rotate` would replace.
    /// [`Session::create`] makes the same check. This is for a caller that asks the user first.
    pub fn check_rotation(&self, rotate: &Rotate) -> Result<()> {
        refuse_for_running_cluster(&self.plan, rotate).map_err(|error| self.reporter.locate(error))
    }
}

/// Fails if the cluster is running and `rotate` would replace a CA, key or ID that it depends on.
pub(super) fn refuse_for_running_cluster(plan: &Plan, rotate: &Rotate) -> Result<()> {
    let fixed = match rotate {
        Rotate::All => Some("all cluster secrets"),
        Rotate::Named(names) => names
            .iter()
            .map(String::as_str)
            .find(|name| is_fixed(name) && !plan.has_in_pki_folder(name)),
        Rotate::Nothing => None,
    };
    let Some(fixed) = fixed.filter(|_| plan.has_running_cluster()) else {
        return Ok(());
    };
    let problem =
        format!("cannot rotate {fixed}: the cluster exists, and would keep using the old values");
    let is_kubeadm_ca =
        plan.creates_kubeadm_cluster() && authorities::stem_in_folder(stem(fixed)).is_some();
    let fix = if is_kubeadm_ca {
        format!(
            "replace the CA in the cluster first, copy a node's /etc/kubernetes/pki to pki.folder, and run this command again; or, {FIX_FOR_NEW_CLUSTER}"
        )
    } else {
        FIX_FOR_NEW_CLUSTER.into()
    };
    let error = Diagnostic::error(problem, fix).named("cluster-installed");
    Err(error.in_field("installed").into())
}

/// Resolves the names given to `rotate`. Returns the assets to regenerate, and the names of the PKI
/// settings in `state/lock.json` that may change in this run.
///
/// The program never replaces a CA in `pki.folder`. Naming one says that the user has replaced it.
pub(super) fn resolve(
    plan: &Plan,
    store: &Store,
    graph: &Graph,
    rotate: &Rotate,
) -> Result<(Rotate, Vec<String>)> {
    let Rotate::Named(names) = rotate else {
        return Ok((rotate.clone(), Vec::new()));
    };
    let (in_folder, in_identity): (Vec<&String>, Vec<&String>) =
        names.iter().partition(|name| plan.has_in_pki_folder(name));
    let stems = in_folder.iter().filter_map(|name| folder_stem(plan, name));
    let mut accepted_pins: Vec<String> = stems.map(pins::for_ca).collect();
    if !in_folder.is_empty() && other_keys_match(plan, store, &in_folder) {
        accepted_pins.push(pins::CA_SOURCE.into());
    }
    let assets = in_identity.iter().map(|name| asset_name(plan, graph, name));
    Ok((Rotate::Named(assets.collect::<Result<_>>()?), accepted_pins))
}

impl Plan {
    /// Whether a name given to `rotate` is that of a CA in `pki.folder`.
    pub fn has_in_pki_folder(&self, name: &str) -> bool {
        folder_stem(self, name).is_some()
    }
}

/// Returns a name without its `.key` or `.crt`.
fn stem(name: &str) -> &str {
    name.trim_end_matches(".key").trim_end_matches(".crt")
}

fn is_fixed(name: &str) -> bool {
    let stem = stem(name);
    stem.ends_with("-ca") || stem.ends_with("-signer") || FIXED_PARTS.contains(&stem)
}

/// Returns the name that `rotate` accepts for each stored secret in `graph`. A key and its
/// certificate share one name.
pub fn rotatable_names(graph: &Graph) -> impl Iterator<Item = &str> {
    let keys = graph.identity().filter(|asset| !asset.ends_with(".crt"));
    keys.map(|asset| asset.trim_end_matches(".key"))
}

/// Returns the path within `pki.folder`, without an extension, of the CA that `rotate` calls
/// `name`. `None` if the config has no such folder, or `name` is not a CA's.
fn folder_stem(plan: &Plan, name: &str) -> Option<&'static str> {
    plan.pki_folder()?;
    authorities::stem_in_folder(stem(name))
}

/// Whether the keys in `pki.folder`, apart from the `named` ones, equal their copies in the secrets
/// file. A key without a copy counts as equal, and so does an unreadable folder.
fn other_keys_match(plan: &Plan, store: &Store, named: &[&String]) -> bool {
    let Some(Ok(folder)) = plan.checked_pki() else {
        return true;
    };
    let mut others = authorities::keys_by_name(&folder.pki)
        .filter(|(name, _)| !named.iter().any(|named| stem(named) == *name));
    others.all(|(name, key)| {
        let entry = store
            .identity()
            .find(|(entry, _)| entry.strip_suffix(".key") == Some(name));
        let kept = entry.and_then(|(_, entry)| Key::deserialize(entry).ok());
        kept.is_none_or(|kept| kept.public_pem() == key.public_pem())
    })
}

/// Returns the name of the key, certificate or ID asset that `name`, an argument of `rotate`,
/// stands for. `name` may leave out `.key`. Fails with a list of valid names if none matches.
fn asset_name(plan: &Plan, graph: &Graph, name: &str) -> Result<String> {
    let found = graph
        .identity()
        .find(|asset| *asset == name || asset.strip_suffix(".key") == Some(name));
    if let Some(asset) = found {
        return Ok(asset.into());
    }
    let parts = Vec::from_iter(rotatable_names(graph));
    let mut problem = format!("the cluster has no secret named {name}");
    if plan.pki_folder().is_some() {
        problem += " in its secrets file. The keys in pki.folder are never replaced";
    }
    let mut fix = if parts.is_empty() {
        "this cluster has no secrets that can be rotated".into()
    } else {
        format!("use one of: {}", parts.join(", "))
    };
    if let Some(guess) = install_config::nearest(name, parts) {
        fix = format!("did you mean {guess}? If not, {fix}");
    }
    Err(Diagnostic::error(problem, fix).into())
}
