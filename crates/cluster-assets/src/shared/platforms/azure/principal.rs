//! Finds the Azure service principal: the credentials with which the cluster logs in to Azure.
//!
//! The subscription and tenant IDs are taken from `platform-facts.yaml` if it has them. All other
//! values come from `osServicePrincipal.json`, or from environment variables if there is no such
//! file.

use crate::{
    foundation::environment::Environment,
    shared::platforms::{
        cloud::CredentialSources,
        credentials::{locate, missing, read_values},
        lenient::{self, Lenient},
    },
};
use asset_graph::Result;
use serde::{Deserialize, Serialize};
use serde_json::Map;
use std::path::PathBuf;

/// The text that tells the user where to put Azure credentials, in errors when no credentials file
/// was found.
const DEFAULT_LOCATION: &str =
    "~/.azure/osServicePrincipal.json or the file at AZURE_AUTH_LOCATION";
const SUBSCRIPTION_VARIABLE: &str = "AZURE_SUBSCRIPTION_ID";
const TENANT_VARIABLE: &str = "AZURE_TENANT_ID";

/// The non-secret part of the Azure credentials: the subscription and tenant IDs.
#[derive(Serialize, Deserialize)]
pub(super) struct Account {
    pub(super) subscription_id: String,
    pub(super) tenant_id: String,
}

/// An Azure service principal. Its client ID and secret are `None` unless the credentials are to be
/// written into OpenShift's manifests.
#[derive(Serialize, Deserialize)]
pub(super) struct Principal {
    pub(super) account: Account,
    pub(super) client_id: Option<String>,
    pub(super) client_secret: Option<String>,
}

/// The subscription and tenant IDs from `platform-facts.yaml`, which override those in the Azure
/// credentials file.
#[derive(Deserialize)]
struct Facts {
    #[serde(rename = "subscriptionID")]
    subscription_id: Option<String>,
    #[serde(rename = "tenantID")]
    tenant_id: Option<String>,
}

/// The content of Azure's credentials file, `osServicePrincipal.json`. Its keys are
/// case-insensitive, so they are lowercased before this struct is deserialized.
#[derive(Default, Deserialize)]
struct PrincipalFile {
    #[serde(rename = "subscriptionid")]
    subscription_id: Lenient<String>,
    #[serde(rename = "tenantid")]
    tenant_id: Lenient<String>,
    #[serde(rename = "clientid")]
    client_id: Lenient<String>,
    #[serde(rename = "clientsecret")]
    client_secret: Lenient<String>,
}

/// Reads the Azure service principal. The credentials file is not opened if `platform-facts.yaml`
/// has the subscription and tenant IDs and the cluster needs no client secret.
pub(super) fn find(sources: &CredentialSources) -> Result<Principal> {
    let facts: Facts = sources.facts.read()?;
    let needs_client = sources.config.ships_credentials();
    let mut finder = Finder {
        environment: sources.environment,
        path: None,
    };
    let mut file = PrincipalFile::default();
    if needs_client || facts.subscription_id.is_none() || facts.tenant_id.is_none() {
        file = finder.read_file()?;
    }
    let subscription_id = match facts.subscription_id {
        Some(id) => id,
        None => finder.require(
            file.subscription_id,
            "subscriptionId",
            SUBSCRIPTION_VARIABLE,
            &fact_advice("subscriptionID"),
        )?,
    };
    let tenant_id = match facts.tenant_id {
        Some(id) => id,
        None => finder.require(
            file.tenant_id,
            "tenantId",
            TENANT_VARIABLE,
            &fact_advice("tenantID"),
        )?,
    };
    let mut principal = Principal {
        account: Account {
            subscription_id,
            tenant_id,
        },
        client_id: None,
        client_secret: None,
    };
    if needs_client {
        let advice = "`az ad sp create-for-rbac` creates a service principal. With \
            `credentialsMode: Manual`, none is needed.";
        principal.client_id =
            Some(finder.require(file.client_id, "clientId", "AZURE_CLIENT_ID", advice)?);
        principal.client_secret = Some(finder.require(
            file.client_secret,
            "clientSecret",
            "AZURE_CLIENT_SECRET",
            advice,
        )?);
    }
    Ok(principal)
}

/// Returns whether there is a credentials file or a variable to read the subscription's ID from.
pub(super) fn has_subscription(environment: &Environment) -> bool {
    credentials_file(environment).is_some() || environment.get(SUBSCRIPTION_VARIABLE).is_some()
}

/// Returns whether there is a credentials file or a variable to read the tenant's ID from.
pub(super) fn has_tenant(environment: &Environment) -> bool {
    credentials_file(environment).is_some() || environment.get(TENANT_VARIABLE).is_some()
}

/// Returns the path of the Azure credentials file, if there is one.
fn credentials_file(environment: &Environment) -> Option<PathBuf> {
    let default = environment.in_home(".azure/osServicePrincipal.json");
    locate(environment, "AZURE_AUTH_LOCATION", default)
}

/// Returns the advice, for an error message, to add the key `fact` to `platform-facts.yaml`.
fn fact_advice(fact: &str) -> String {
    format!(
        "Or add the value from `az account show` to platform-facts.yaml:\n\nazure:\n  {fact}: ..."
    )
}

/// Looks up Azure credentials in the credentials file if there is one, and otherwise in environment
/// variables.
struct Finder<'a> {
    environment: &'a Environment,
    /// The path of the credentials file, once one is read.
    path: Option<PathBuf>,
}

impl Finder<'_> {
    /// Finds and reads the Azure credentials file, and records its path. If no file is found, every
    /// field of the result is empty.
    fn read_file(&mut self) -> Result<PrincipalFile> {
        self.path = credentials_file(self.environment);
        let Some(path) = &self.path else {
            return Ok(PrincipalFile::default());
        };
        let mut lower_case = Map::new();
        for (key, value) in read_values(path)?.as_object().into_iter().flatten() {
            lower_case
                .entry(key.to_ascii_lowercase())
                .or_insert_with(|| value.clone());
        }
        Ok(lenient::read(&lower_case.into()).unwrap_or_default())
    }

    /// Returns one required Azure credential: `in_file` if a credentials file was read, or else the
    /// environment variable `variable`. If the value is missing or empty, the error names `key` and
    /// ends with `advice`.
    fn require(
        &self,
        in_file: Lenient<String>,
        key: &str,
        variable: &str,
        advice: &str,
    ) -> Result<String> {
        let (value, location) = match &self.path {
            Some(path) => (in_file.0, path.display().to_string()),
            None => (
                self.environment.get(variable).map(String::from),
                DEFAULT_LOCATION.into(),
            ),
        };
        value.filter(|value| !value.is_empty()).ok_or_else(|| {
            let fix = format!(
                "add the value to {location}. If you have no such file, set {variable}. {advice}"
            );
            missing(&format!("Azure credentials with {key}"), fix)
        })
    }
}
