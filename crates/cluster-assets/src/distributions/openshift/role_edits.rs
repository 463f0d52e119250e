//! Turns an edit to `master.ign` or `worker.ign` into a MachineConfig, as openshift-install does,
//! so that the machines which the cluster makes later get it too.

use super::{
    certificates::ROOT_CA,
    role_ignition::{RoleIgnition, pointer, role_files},
};
use crate::{
    foundation::{
        identity::CertificateAsset,
        inputs::InstallConfig,
        json::{remove_fields, to_yaml, without_nulls},
    },
    shared::{
        manifests::{edited::bad_edit, shipped::ShippedManifests, split::Manifest},
        objects::MachineConfig,
        platforms::assets::InternalAddresses,
    },
};
use asset_graph::{Error, Files, Result};
use install_config::Config;
use pki::Certificate;
use serde_json::{Value, json};
use std::net::IpAddr;
use user_data::ignition;

asset!(
    /// The path and the text of each MachineConfig, for the bootstrap host.
    RoleEdits = "role-edits", render(
        config: InstallConfig,
        addresses: InternalAddresses,
        root: CertificateAsset = |plan| ROOT_CA.asset(plan),
        roles: Vec<RoleIgnition> = role_files,
        manifests: ShippedManifests,
    ) -> Vec<(String, String)>);

fn render(
    config: &Config,
    addresses: &[IpAddr],
    root: &Certificate,
    roles: Vec<&Files>,
    manifests: &[Manifest],
) -> Result<Vec<(String, String)>> {
    let mut files = Vec::new();
    for (path, bytes) in roles.into_iter().flat_map(Files::iter) {
        let role = path.trim_end_matches(".ign");
        let name = format!("installer-ignition-{role}");
        // An imported directory has openshift-install's own.
        if manifests
            .iter()
            .any(|manifest| manifest.id.name == format!("99-{name}"))
        {
            continue;
        }
        let text = yaml::decode(bytes).map_err(|error| error.in_file(path))?;
        let edited: Value = serde_json::from_str(&text)
            .map_err(|error| bad_edit(path, error.line(), "is not JSON"))?;
        let version = edited["ignition"]["version"].clone();
        let generated = serde_json::from_str(&pointer(config, addresses, role, root)?)
            .map_err(Error::failed)?;
        let mut contents = machine_contents(edited);
        if contents == machine_contents(generated) {
            continue;
        }
        // The machine config operator takes kernel arguments only in a field of its own.
        let arguments = contents["kernelArguments"]["shouldExist"].clone();
        remove_fields(&mut contents, &["kernelArguments"]);
        contents["ignition"] = json!({"version": version});
        let spec = json!({"config": contents, "kernelArguments": arguments});
        let object = without_nulls(MachineConfig::new(name, spec).into_object(role));
        files.push((
            format!("openshift/99_openshift-installer-ignition_{role}.yaml"),
            to_yaml(&object)?,
        ));
    }
    Ok(files)
}

/// What a config puts on a machine, without how it fetches the rest and without empty sections.
fn machine_contents(config: Value) -> Value {
    let config = without_nulls(ignition::flatten(config));
    let sections = config.as_object().cloned().unwrap_or_default().into_iter();
    Value::Object(
        sections
            .filter(|(name, section)| name != "ignition" && *section != json!({}))
            .collect(),
    )
}
