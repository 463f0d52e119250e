//! The assets (nodes of the build graph) that read `platform-facts.yaml` and the user's cloud
//! credentials.

use super::{
    cloud::{Cloud, CredentialSources, PlatformData},
    credentials,
    facts::FactsFile,
    registry::platform,
};
use crate::foundation::{
    declare::FromPlan,
    environment::Environment,
    identity::InfraId,
    inputs::{InstallConfig, Preloaded, Untracked},
    plan::Plan,
};
use crate::shared::checks::{RunResult, check};
use asset_graph::{Asset, Diagnostic, Kind, Result};
use install_config::{Config, Distribution};
use std::{net::IpAddr, sync::Arc};

/// The name by which the asset graph knows [`Credentials`], which reads the cloud credentials.
pub(crate) const CREDENTIALS: &str = "credentials";

/// The asset that reads the values that the platform needs from `platform-facts.yaml`, the file in
/// which the user writes what only the cloud's API could tell.
#[derive(Hash)]
pub(crate) struct Facts(FactsFile);

impl FromPlan for Facts {
    fn from_plan(plan: &Plan) -> Self {
        Self(FactsFile::of(plan))
    }
}

impl Asset for Facts {
    type Plan = Plan;
    type Output = PlatformData;
    type Parents = InstallConfig;
    const KIND: Kind<PlatformData> = Kind::INPUT;

    fn name(&self) -> String {
        "platform-facts".into()
    }

    fn parents(&self, plan: &Plan) -> InstallConfig {
        InstallConfig::of(plan)
    }

    fn generate(&self, config: &Arc<Config>) -> Result<PlatformData> {
        self.read(config)
    }
}

impl Facts {
    fn read(&self, config: &Config) -> Result<PlatformData> {
        let wanted = platform(config)?.facts(config)?;
        PlatformData::of(&self.0.look_up(config.platform.name.name(), &wanted)?)
    }
}

/// Reads the platform's values from `platform-facts.yaml`, for callers outside the asset graph.
/// Returns empty data on an error, since the [`Facts`] asset reports that error.
fn facts_of(plan: &Plan) -> PlatformData {
    Facts::from_plan(plan)
        .read(&plan.config)
        .unwrap_or_default()
}

/// Returns the IP addresses at which machines reach OpenShift's machine config server, or an empty
/// list if none are known. The addresses go into a certificate, whose content must be decided
/// before any asset runs.
pub(crate) fn internal_addresses(plan: &Plan) -> Vec<IpAddr> {
    match platform(&plan.config) {
        Ok(platform) => platform
            .openshift()
            .internal_addresses(&plan.config, &facts_of(plan)),
        Err(_) => Vec::new(),
    }
}

/// The IP addresses of OpenShift's machine config server (see [`internal_addresses`]), wrapped so
/// that assets can depend on them.
pub(crate) type InternalAddresses = Preloaded<Vec<IpAddr>>;

impl FromPlan for InternalAddresses {
    fn from_plan(plan: &Plan) -> Self {
        Self::new("internal-addresses", Ok(internal_addresses(plan)))
    }
}

check!(missing_facts, if |plan| plan.generates_for(Distribution::Openshift));

/// Warns if `platform-facts.yaml` lacks a value that is not required to generate the files, but
/// that the cluster needs later, such as a load balancer's addresses.
fn missing_facts(RunResult { plan, .. }: &RunResult) -> Option<Diagnostic> {
    platform(&plan.config)
        .ok()?
        .openshift()
        .missing_facts(&facts_of(plan))
}

asset!(
    /// The asset that reads the cloud's credentials on every run.
    Credentials as INPUT = CREDENTIALS, read_credentials(
    config: InstallConfig,
    facts: Facts,
    environment: Preloaded<Untracked<Environment>> =
        |plan| Preloaded::new("environment", Ok(Untracked(plan.environment.clone()))),
) -> PlatformData);

/// Reads the cloud's credentials from the user's files and variables.
fn read_credentials(
    config: &Config,
    facts: &PlatformData,
    environment: &Untracked<Environment>,
) -> Result<PlatformData> {
    platform(config)?.credentials(&CredentialSources {
        config,
        facts,
        environment: &environment.0,
    })
}

/// Returns the values in the user's cloud credentials whose field names mark them as secret, such
/// as `password`, so that they can be censored. The list is empty if the credentials cannot be
/// read.
pub(crate) fn secret_credentials(plan: &Plan) -> Vec<String> {
    let environment = Untracked(plan.environment.clone());
    let data = read_credentials(&plan.config, &facts_of(plan), &environment);
    credentials::secrets_in(&data.and_then(|data| data.read()).unwrap_or_default())
}

asset!(Account = "account", account(config: InstallConfig, credentials: Credentials) -> PlatformData);

/// Extracts the non-secret part of the cloud credentials, such as Azure's subscription ID.
fn account(config: &Config, credentials: &PlatformData) -> Result<PlatformData> {
    platform(config)?.account(credentials)
}

asset!(
    /// The asset that builds a [`Cloud`], the non-secret input to the platform's manifests.
    CloudAsset = "cloud", describe_cloud(
    config: InstallConfig,
    infra_id: InfraId,
    facts: Facts,
    account: Option<Account> = account_if_any,
) -> Cloud);

/// Returns the [`Account`] asset (the non-secret part of the credentials), or `None` if the
/// platform has no such part. With `None`, manifests that hold no credentials can be generated
/// without reading any.
fn account_if_any(plan: &Plan) -> Option<Account> {
    platform(&plan.config)
        .ok()?
        .info()
        .has_account
        .then_some(Account)
}

fn describe_cloud(
    config: &Arc<Config>,
    infra_id: &str,
    facts: &PlatformData,
    account: Option<&PlatformData>,
) -> Result<Cloud> {
    Ok(Cloud {
        config: config.clone(),
        infra_id: infra_id.into(),
        facts: facts.clone(),
        account: account.cloned().unwrap_or_default(),
    })
}
