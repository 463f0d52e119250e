//! What the names given to `rotate` stand for, and which of them an installed cluster refuses.

use super::{installed::WAY_OUT, planning};
use crate::{distributions::kubernetes::authorities, foundation::plan::Plan};
use asset_graph::{Diagnostic, Graph, Result, Rotate, Store};
use pki::Key;
use serde::Deserialize;

/// The parts of the identity that the cluster rests on, beside its CAs.
const FIXED_PARTS: [&str; 7] = [
    "bound-service-account-signing-key",
    "ca",
    "cluster-id",
    "encryption-key",
    "infra-id",
    "sa",
    "service-account",
];

/// Refuses to replace what an installed cluster rests on.
pub(super) fn check(plan: &Plan, rotate: &Rotate) -> Result<()> {
    let what = match rotate {
        Rotate::All => Some("its whole identity"),
        Rotate::Named(names) => names
            .iter()
            .map(String::as_str)
            .find(|name| is_fixed(name) && !plan.has_in_pki_folder(name)),
        Rotate::Nothing => None,
    };
    let Some(what) = what.filter(|_| plan.has_running_cluster()) else {
        return Ok(());
    };
    let problem = format!("the cluster exists, and would not follow a change of {what}");
    let fix = if plan.founds_with_kubeadm() && authorities::stem_in_folder(stem(what)).is_some() {
        format!(
            "replace the CA in the cluster first, copy a node's /etc/kubernetes/pki to pki.folder, and run this again; or, {WAY_OUT}"
        )
    } else {
        WAY_OUT.into()
    };
    let fault = Diagnostic::error(problem, fix).named("cluster-installed");
    Err(fault.in_field("installed").into())
}

fn stem(name: &str) -> &str {
    name.trim_end_matches(".key").trim_end_matches(".crt")
}

fn is_fixed(name: &str) -> bool {
    let stem = stem(name);
    stem.ends_with("-ca") || stem.ends_with("-signer") || FIXED_PARTS.contains(&stem)
}

impl Plan {
    /// Whether a name given to `rotate` is that of a CA in `pki.folder`.
    pub fn has_in_pki_folder(&self, name: &str) -> bool {
        folder_stem(self, name).is_some()
    }
}

/// Where `pki.folder` has the CA of this name, if the config has that folder.
fn folder_stem(plan: &Plan, name: &str) -> Option<&'static str> {
    plan.pki_folder()?;
    authorities::stem_in_folder(stem(name))
}

/// Removes from `names` the CAs of `pki.folder`, which the user replaces and not the program.
/// Returns the pins whose change the user accepts by naming them.
pub(super) fn take_folder_authorities(
    plan: &Plan,
    store: &Store,
    names: &mut Vec<String>,
) -> Vec<String> {
    let taken: Vec<String> = names
        .extract_if(.., |name| plan.has_in_pki_folder(name))
        .collect();
    let stems = taken.iter().filter_map(|name| folder_stem(plan, name));
    let mut pins: Vec<String> = stems.map(planning::authority_pin).collect();
    if !taken.is_empty() && has_same_other_keys(plan, store, &taken) {
        pins.push(planning::SOURCE_PIN.into());
    }
    pins
}

/// Whether `pki.folder` has the identity's own keys, apart from those of the CAs that are `taken`.
fn has_same_other_keys(plan: &Plan, store: &Store, taken: &[String]) -> bool {
    let Some(Ok(folder)) = plan.checked_pki() else {
        return true;
    };
    let mut others = authorities::keys_by_name(&folder.pki)
        .filter(|(name, _)| !taken.iter().any(|own| stem(own) == *name));
    others.all(|(name, key)| {
        let entry = store
            .identity()
            .find(|(own, _)| own.strip_suffix(".key") == Some(name));
        let kept = entry.and_then(|(_, entry)| Key::deserialize(entry).ok());
        kept.is_none_or(|kept| kept.public_pem() == key.public_pem())
    })
}

/// The asset that a name on the command line stands for. A key's name needs no `.key`.
pub(super) fn identity_part(plan: &Plan, graph: &Graph, name: &str) -> Result<String> {
    let found = graph
        .identity()
        .find(|own| *own == name || own.strip_suffix(".key") == Some(name));
    if let Some(own) = found {
        return Ok(own.into());
    }
    let keys = graph.identity().filter(|own| !own.ends_with(".crt"));
    let parts: Vec<&str> = keys.map(|own| own.trim_end_matches(".key")).collect();
    let mut problem = format!("{name} is not part of this identity");
    if plan.pki_folder().is_some() {
        problem += ", and neither is what pki.folder holds";
    }
    let mut fix = if parts.is_empty() {
        "it has no parts yet".into()
    } else {
        format!("name one of: {}", parts.join(", "))
    };
    if let Some(guess) = install_config::nearest(name, parts) {
        fix = format!("did you mean {guess}? Otherwise {fix}");
    }
    Err(Diagnostic::error(problem, fix).into())
}
