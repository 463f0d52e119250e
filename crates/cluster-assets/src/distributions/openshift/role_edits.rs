//! Turns an edit to `master.ign` or `worker.ign` into a MachineConfig, as openshift-install does,
//! so that the machines which the cluster creates later get it too.

use super::{
    bootstrap_file::BootstrapFile,
    certificates::ROOT_CA,
    checks::{self, inspector::Inspector, will_bootstrap},
    role_ignition::{RoleIgnition, pointer, role_files},
    roles::OpenShiftRole,
};
use crate::{
    foundation::{
        identity::CertificateAsset,
        inputs::InstallConfig,
        json::{remove_fields, to_yaml, without_nulls},
        plan::Plan,
    },
    shared::{
        checks::{RunResult, check, check_content},
        manifests::{edited::bad_edit, shipped::ShippedManifests, split::Manifest},
        objects::MachineConfig,
        platforms::assets::InternalAddresses,
    },
};
use asset_graph::{Asset, Diagnostic, Edit, Files, Result};
use install_config::{Config, Lint};
use pki::Certificate;
use serde_json::{Value, json};
use std::{collections::BTreeSet, net::IpAddr};
use user_data::ignition;

asset!(
    /// Generates a MachineConfig from the user's edits to each role's Ignition file, such as
    /// `worker.ign`. These MachineConfigs are embedded in the bootstrap host's config, and are not
    /// written to the install directory.
    RoleEdits = "role-edits", render(
        config: InstallConfig,
        addresses: InternalAddresses,
        root: CertificateAsset = |plan| ROOT_CA.asset(plan),
        role_files: Vec<RoleIgnition> = role_files,
        manifests: ShippedManifests,
    ) -> Vec<BootstrapFile>
);

fn render(
    config: &Config,
    addresses: &[IpAddr],
    root: &Certificate,
    role_files: Vec<&Files>,
    manifests: &[Manifest],
) -> Result<Vec<BootstrapFile>> {
    let mut files = Vec::new();
    for role in OpenShiftRole::ALL {
        let path = &role.ignition_path();
        let Some(bytes) = role_files.iter().find_map(|files| files.get(path)) else {
            continue;
        };
        let name = format!("installer-ignition-{}", role.name());
        // An imported directory already has the MachineConfig that openshift-install made.
        let object_name = format!("99-{name}");
        if manifests
            .iter()
            .any(|manifest| manifest.id.name == object_name)
        {
            continue;
        }
        let text = yaml::decode(bytes).map_err(|error| error.in_file(path))?;
        let edited: Value = serde_json::from_str(&text)
            .map_err(|error| bad_edit(path, error.line(), "is not valid JSON"))?;
        let version = edited["ignition"]["version"].clone();
        let generated = pointer(config, addresses, role, root.pem())?;
        let contents = machine_contents(edited);
        if contents == machine_contents(generated) {
            continue;
        }
        // The machine config operator takes kernel arguments only in `spec.kernelArguments`.
        let arguments = contents["kernelArguments"]["shouldExist"].clone();
        let spec = json!({"config": spec_config(contents, version), "kernelArguments": arguments});
        let object = without_nulls(MachineConfig::new(name, spec).into_object(role.name()));
        files.push(BootstrapFile::private(
            format!(
                "openshift/99_openshift-installer-ignition_{}.yaml",
                role.name()
            ),
            to_yaml(&object)?,
        ));
    }
    Ok(files)
}

/// Returns the sections of an Ignition config that change a machine. It drops empty sections, and
/// the `ignition` section, which only says how to fetch further configs.
fn machine_contents(config: Value) -> Value {
    let config = without_nulls(ignition::flatten(config));
    let sections = config.as_object().cloned().unwrap_or_default().into_iter();
    Value::Object(
        sections
            .filter(|(name, section)| name != "ignition" && *section != json!({}))
            .collect(),
    )
}

/// Returns the `spec.config` of the MachineConfig for the result of [`machine_contents`].
fn spec_config(mut contents: Value, ignition_version: Value) -> Value {
    remove_fields(&mut contents, &["kernelArguments"]);
    contents["ignition"] = json!({"version": ignition_version});
    contents
}

check_content!(invalid_role_edits, if will_bootstrap);

/// Returns the errors that the machine config operator would find in the MachineConfig which an edit
/// to a role's Ignition file becomes.
fn invalid_role_edits(result: &RunResult) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    for role in OpenShiftRole::ALL {
        let path = role.ignition_path();
        // The check of all user-data reports a file that Ignition itself refuses.
        let Some(edited) =
            edited_config(result, &path).filter(|edited| ignition::validate(edited).is_empty())
        else {
            continue;
        };
        let version = edited["ignition"]["version"].clone();
        let contents = machine_contents(edited);
        if contents == json!({}) {
            continue;
        }
        let config = spec_config(contents, version);
        let mut found = Inspector::new(&config, &path, 1, Lint::InvalidMachineConfig);
        checks::ignition::check(&mut found, "", &BTreeSet::new());
        for mut error in found.errors {
            error.problem += " (an edit to this file becomes a MachineConfig)";
            errors.push(error);
        }
    }
    errors
}

/// Returns the Ignition config in the file at `path`, if the user has edited it.
pub(super) fn edited_config(result: &RunResult, path: &str) -> Option<Value> {
    let file = result.file(path).filter(|file| file.edit == Edit::Edited)?;
    serde_json::from_str(&yaml::decode(file.result()?).ok()?).ok()
}

check!(role_edits_not_applied, if Plan::has_running_cluster);

/// Warns that a new edit to `master.ign` or `worker.ign` does not reach a running cluster. Only the
/// bootstrap host turns such an edit into a MachineConfig.
fn role_edits_not_applied(result: &RunResult) -> Vec<Diagnostic> {
    let warning = |path: &str| {
        let fix = match edited_config(result, path).map(machine_contents) {
            // No MachineConfig can change how a machine fetches its config.
            Some(contents) if contents == json!({}) => {
                "if a MachineSet needs this change, make it in that set's user-data Secret"
            }
            _ => "apply a MachineConfig with the same change",
        };
        let problem =
            "is edited, but machines that the installed cluster creates do not boot from this file";
        Lint::ManifestsNotApplied
            .warning(problem, fix)
            .in_file(path)
    };
    let changed = role_files(result.plan)
        .into_iter()
        .filter(|asset| result.outcome.changed.contains(&asset.name()));
    changed
        .filter_map(|RoleIgnition(role)| result.file(&format!("{}.ign", role.name())))
        .filter(|file| file.edit == Edit::Edited && file.is_newly_changed_by_user())
        .map(|file| warning(&file.path))
        .collect()
}
