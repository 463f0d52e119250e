//! What the names given to `rotate` stand for, and which of them an installed cluster refuses.

use super::{installed::WAY_OUT, planning};
use crate::{distributions::kubernetes::authorities, foundation::plan::Plan};
use asset_graph::{Diagnostic, Graph, Result, Rotate};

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
            .find(|name| is_fixed(name) && folder_stem(plan, name).is_none()),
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

/// Where `pki.folder` has the CA of this name, if the config has that folder.
fn folder_stem(plan: &Plan, name: &str) -> Option<&'static str> {
    plan.pki_folder()?;
    authorities::stem_in_folder(stem(name))
}

/// Removes from `names` the CAs of `pki.folder`, which the user replaces and not the program.
/// Returns the pins whose change the user accepts by naming them.
pub(super) fn take_folder_authorities(plan: &Plan, names: &mut Vec<String>) -> Vec<String> {
    let mut pins = Vec::new();
    for stem in names.iter().filter_map(|name| folder_stem(plan, name)) {
        pins.extend([planning::authority_pin(stem), planning::SOURCE_PIN.into()]);
    }
    names.retain(|name| folder_stem(plan, name).is_none());
    pins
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
