//! The assets that bring a cloud's facts and credentials into the graph.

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

/// The name of the asset that reads a cloud's credentials.
pub(crate) const CREDENTIALS: &str = "credentials";

/// The asset that reads from `platform-facts.yaml` the facts that the platform asks for.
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

/// Returns the facts outside a run of the graph, for planning and for checks. They are empty if
/// they cannot be read, since the [`Facts`] asset reports that error.
fn facts_of(plan: &Plan) -> PlatformData {
    Facts::from_plan(plan)
        .read(&plan.config)
        .unwrap_or_default()
}

/// Returns the addresses at which machines reach the machine config server. They go into a
/// certificate, whose content is decided when the graph is planned.
pub(crate) fn internal_addresses(plan: &Plan) -> Vec<IpAddr> {
    match platform(&plan.config) {
        Ok(platform) => platform
            .openshift()
            .internal_addresses(&plan.config, &facts_of(plan)),
        Err(_) => Vec::new(),
    }
}

/// The result of [`internal_addresses`], as a parent for assets.
pub(crate) type InternalAddresses = Preloaded<Vec<IpAddr>>;

impl FromPlan for InternalAddresses {
    fn from_plan(plan: &Plan) -> Self {
        Self::new("internal-addresses", Ok(internal_addresses(plan)))
    }
}

check!(missing_facts, if |plan| plan.generates_for(Distribution::Openshift));

/// Warns if an optional fact is missing that the cluster would need later.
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

/// Returns the passwords and keys among the cloud's credentials, or none if those cannot be read.
pub(crate) fn secret_credentials(plan: &Plan) -> Vec<String> {
    let environment = Untracked(plan.environment.clone());
    let data = read_credentials(&plan.config, &facts_of(plan), &environment);
    credentials::secrets_in(&data.and_then(|data| data.read()).unwrap_or_default())
}

asset!(Account = "account", account(config: InstallConfig, credentials: Credentials) -> PlatformData);

/// Returns the part of the credentials that is not secret.
fn account(config: &Config, credentials: &PlatformData) -> Result<PlatformData> {
    platform(config)?.account(credentials)
}

asset!(
    /// The asset that gathers what the platform's manifests are made from.
    CloudAsset = "cloud", describe_cloud(
    config: InstallConfig,
    infra_id: InfraId,
    facts: Facts,
    account: Option<Account> = account_if_any,
) -> Cloud);

/// Returns the [`Account`] asset if the platform's manifests need it. On other platforms, only the
/// assets that hold the credentials then depend on them.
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
