//! Finds the service principal: each value in the facts, or else in the credentials file, or else,
//! with no such file, in a variable.

use crate::{
    foundation::environment::Environment,
    shared::platforms::{
        cloud::Search,
        credentials::{locate, missing, read_values},
    },
};
use asset_graph::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::path::PathBuf;

const USUAL_PLACE: &str =
    "~/.azure/osServicePrincipal.json or the file that AZURE_AUTH_LOCATION names";

#[derive(Serialize, Deserialize)]
pub(super) struct Account {
    pub(super) subscription_id: String,
    pub(super) tenant_id: String,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Principal {
    pub(super) account: Account,
    /// These two are read only if the cluster gets them.
    pub(super) client_id: Option<String>,
    pub(super) client_secret: Option<String>,
}

#[derive(Deserialize)]
struct Facts {
    #[serde(rename = "subscriptionID")]
    subscription_id: Option<String>,
    #[serde(rename = "tenantID")]
    tenant_id: Option<String>,
}

pub(super) fn find(search: &Search) -> Result<Principal> {
    let facts: Facts = search.facts.read()?;
    let needs_client = search.config.ships_credentials();
    let mut source = Source {
        environment: search.environment,
        file: None,
    };
    if needs_client || facts.subscription_id.is_none() || facts.tenant_id.is_none() {
        source.open_file()?;
    }
    let subscription_id = match facts.subscription_id {
        Some(id) => id,
        None => source.get(
            "subscriptionId",
            "AZURE_SUBSCRIPTION_ID",
            &or_fact("subscriptionID"),
        )?,
    };
    let tenant_id = match facts.tenant_id {
        Some(id) => id,
        None => source.get("tenantId", "AZURE_TENANT_ID", &or_fact("tenantID"))?,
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
        let advice = "`az ad sp create-for-rbac` makes one; credentialsMode: Manual needs none.";
        principal.client_id = Some(source.get("clientId", "AZURE_CLIENT_ID", advice)?);
        principal.client_secret =
            Some(source.get("clientSecret", "AZURE_CLIENT_SECRET", advice)?);
    }
    Ok(principal)
}

fn or_fact(fact: &str) -> String {
    format!("Or add it to platform-facts.yaml, from `az account show`:\n\nazure:\n  {fact}: ...")
}

struct Source<'a> {
    environment: &'a Environment,
    file: Option<(PathBuf, Value)>,
}

impl Source<'_> {
    fn open_file(&mut self) -> Result<()> {
        let usual = self.environment.in_home(".azure/osServicePrincipal.json");
        if let Some(path) = locate(self.environment, "AZURE_AUTH_LOCATION", usual) {
            let values = read_values(&path)?;
            self.file = Some((path, values));
        }
        Ok(())
    }

    fn get(&self, key: &str, variable: &str, advice: &str) -> Result<String> {
        let (value, place) = match &self.file {
            Some((path, values)) => (in_any_case(values, key), path.display().to_string()),
            None => (self.environment.get(variable), USUAL_PLACE.into()),
        };
        value
            .filter(|value| !value.is_empty())
            .map(String::from)
            .ok_or_else(|| {
                let fix =
                    format!("put it into {place}, or with no such file set {variable}. {advice}");
                missing(&format!("Azure credentials with {key}"), fix)
            })
    }
}

fn in_any_case<'a>(values: &'a Value, key: &str) -> Option<&'a str> {
    let (_, value) = values
        .as_object()?
        .iter()
        .find(|(own, _)| own.eq_ignore_ascii_case(key))?;
    value.as_str()
}
