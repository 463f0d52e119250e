//! Refuses the variables and the machine settings that are harmless in some runs, but would make
//! this run's files wrong.

use crate::{
    foundation::{
        overrides::{self, OS_IMAGE, OWN_CERTIFICATES, PUBLIC_SUBNETS, SHAPE_OUTPUT},
        plan::Plan,
    },
    shared::{
        checks::{RunResult, check},
        platforms::machines,
    },
};
use asset_graph::{Diagnostic, Severity};
use install_config::{Lint, PlatformName};

/// Returns whether a warning from loading the config is about a setting of a pool's machines.
pub(super) fn is_machine_setting(warning: &Diagnostic) -> bool {
    warning.name == Lint::MachineSetting.name()
}

/// Turns `warnings` about machine settings into errors if the run writes Machines. The config alone
/// does not say so, since under the name `openshift-install` they are written by default.
pub(super) fn machine_settings(plan: &Plan, mut warnings: Vec<Diagnostic>) -> Vec<Diagnostic> {
    if !warnings.is_empty() && machines::are_written(plan) {
        for warning in &mut warnings {
            warning.severity = Severity::Error;
        }
    }
    warnings
}

check!(variables);

/// Reports each variable of [`SHAPE_OUTPUT`] that is set. It is an error if openshift-install would
/// write other files because of it.
fn variables(RunResult { plan, .. }: &RunResult) -> Vec<Diagnostic> {
    let report = |name| match lost_effect(plan, name) {
        Some((effect, fix)) => Lint::IgnoredVariable.error(
            format!("{name} is set, but installer does not support it, so {effect}"),
            fix,
        ),
        None => overrides::ignored_variable(name),
    };
    let is_set = |name: &&str| plan.environment.get(name).is_some();
    SHAPE_OUTPUT
        .into_iter()
        .filter(is_set)
        .map(report)
        .collect()
}

/// Returns what goes wrong in this run because the variable `name` is ignored, and the fix. Returns
/// `None` if the variable would change no file.
fn lost_effect(plan: &Plan, name: &str) -> Option<(&'static str, &'static str)> {
    use PlatformName::{Aws, Azure, Gcp, OpenStack};
    let has_machines_on = |platforms: &[PlatformName]| {
        platforms.contains(&plan.config.platform.name) && machines::are_written(plan)
    };
    match name {
        _ if !plan.is_openshift() => None,
        OS_IMAGE if has_machines_on(&[Aws, Azure, Gcp, OpenStack]) => Some((
            "the Machines would use a different image",
            "unset the variable, and set the image in the config with amiID, osImage or \
             clusterOSImage",
        )),
        PUBLIC_SUBNETS if has_machines_on(&[Aws]) => Some((
            "the Machines would be in private subnets",
            "unset the variable, and set the Machines' subnet and publicIp with a patch",
        )),
        OWN_CERTIFICATES
            if plan.environment.get(name) == Some("true") && has_certificates(plan) =>
        {
            Some((
                "the cluster would not get the certificates in tls/",
                "unset the variable, and use the CAs that installer generates",
            ))
        }
        _ => None,
    }
}

/// Returns whether the folder `tls/` of the install directory holds a certificate.
fn has_certificates(plan: &Plan) -> bool {
    let entries = std::fs::read_dir(plan.dir.join("tls"))
        .into_iter()
        .flatten();
    entries
        .flatten()
        .any(|entry| entry.path().extension().is_some_and(|end| end == "crt"))
}
