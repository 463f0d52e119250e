//! Writes the endpoints of an Azure Stack Hub, in the form of the Azure SDK's `Environment`.

use crate::{
    foundation::json::overlay,
    shared::platforms::{cloud::PlatformData, lenient::Lenient},
};
use asset_graph::{Diagnostic, Result};
use serde::Deserialize;
use serde_json::{Value, json};

/// The space-separated names of the fields in the Azure SDK's `Environment` that are written as
/// empty strings for an Azure Stack Hub.
const EMPTY_FIELDS: &str = "apiManagementHostNameSuffix batchManagementEndpoint \
    containerRegistryDNSSuffix cosmosDBDNSSuffix datalakeSuffix managedHSMDNSSuffix \
    managedHSMEndpoint managementPortalURL mariaDBDNSSuffix microsoftGraphEndpoint \
    mySqlDatabaseDNSSuffix postgresqlDatabaseDNSSuffix publishSettingsURL \
    resourceManagerVMDNSSuffix serviceBusEndpoint serviceBusEndpointSuffix \
    serviceManagementEndpoint serviceManagementVMDNSSuffix sqlDatabaseDNSSuffix \
    synapseEndpointSuffix trafficManagerDNSSuffix";
/// The space-separated keys of `resourceIdentifiers` in the Azure SDK's `Environment`. Each is
/// written with an empty string as its value.
const RESOURCES: &str = "batch cosmosDB datalake graph keyVault managedHSM microsoftGraph \
    operationalInsights ossRDBMS serviceBus sqlDatabase storage synapse";

/// The value from `platform-facts.yaml` that an Azure Stack Hub needs: its endpoint metadata.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Facts {
    stack_metadata: StackMetadata,
}

/// The response of a Stack Hub's `metadata/endpoints`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct StackMetadata {
    authentication: Lenient<Authentication>,
    gallery_endpoint: Lenient<String>,
    graph_endpoint: Lenient<String>,
}

/// Where a Stack Hub's clients log in, and which audiences their tokens may have.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Authentication {
    login_endpoint: Lenient<String>,
    audiences: Lenient<Vec<Lenient<String>>>,
}

/// Unwraps a value from an Azure Stack Hub's endpoint metadata. If `value` is missing or empty, the
/// error names `field`.
fn required(value: Lenient<String>, field: &str) -> Result<String> {
    value.0.filter(|value| !value.is_empty()).ok_or_else(|| {
        let problem = format!("{field} is missing from azure.stackMetadata in the platform facts");
        Diagnostic::error(
            problem,
            "use the complete response of the Azure Stack Hub's metadata endpoint",
        )
        .into()
    })
}

/// Returns an Azure Stack Hub's service endpoints as JSON, in the form of the Azure SDK's
/// `Environment`. The text goes under the key `endpoints` of the cloud provider's ConfigMap.
pub(super) fn environment(arm_endpoint: &str, facts: &PlatformData) -> Result<String> {
    let metadata = facts.read::<Facts>()?.stack_metadata;
    let authentication = metadata.authentication.0.unwrap_or_default();
    let audience = authentication.audiences.0.into_iter().flatten().next();
    let domain = arm_endpoint
        .split_once('.')
        .map_or("", |(_, domain)| domain.trim_end_matches('/'));
    let known = json!({
        "name": "HybridEnvironment",
        "activeDirectoryEndpoint": required(authentication.login_endpoint, "authentication.loginEndpoint")?,
        "tokenAudience": required(audience.unwrap_or_default(), "authentication.audiences.0")?,
        "galleryEndpoint": required(metadata.gallery_endpoint, "galleryEndpoint")?,
        "graphEndpoint": required(metadata.graph_endpoint, "graphEndpoint")?,
        "resourceManagerEndpoint": arm_endpoint,
        "storageEndpointSuffix": domain,
        "keyVaultDNSSuffix": format!("vault.{domain}"),
        "keyVaultEndpoint": format!("https://vault.{domain}"),
        "resourceIdentifiers": blank(RESOURCES),
    });
    Ok(overlay(blank(EMPTY_FIELDS), known).to_string())
}

/// Returns an object with an empty string for each of the space-separated fields.
fn blank(fields: &str) -> Value {
    fields.split(' ').map(|field| (field, "")).collect()
}
