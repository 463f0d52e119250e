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

/// For planning and for warnings. It is the asset that reports a fault in them.
fn facts_of(plan: &Plan) -> PlatformData {
    Facts::from_plan(plan)
        .read(&plan.config)
        .unwrap_or_default()
}

/// They are in a certificate, whose content is settled when the graph is planned.
pub(crate) fn internal_addresses(plan: &Plan) -> Vec<IpAddr> {
    match platform(&plan.config) {
        Ok(platform) => platform
            .openshift()
            .internal_addresses(&plan.config, &facts_of(plan)),
        Err(_) => Vec::new(),
    }
}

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

asset!(Credentials as INPUT = CREDENTIALS, read_credentials(
    config: InstallConfig,
    facts: Facts,
    environment: Preloaded<Untracked<Environment>> =
        |plan| Preloaded::new("environment", Ok(Untracked(plan.environment.clone()))),
) -> PlatformData);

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

/// The passwords and keys among the cloud's credentials. Empty if those cannot be read.
pub(crate) fn secret_credentials(plan: &Plan) -> Vec<String> {
    let environment = Untracked(plan.environment.clone());
    let record = read_credentials(&plan.config, &facts_of(plan), &environment);
    credentials::secrets_in(&record.and_then(|record| record.read()).unwrap_or_default())
}

asset!(Account = "account", account(config: InstallConfig, credentials: Credentials) -> PlatformData);

fn account(config: &Config, credentials: &PlatformData) -> Result<PlatformData> {
    platform(config)?.account(credentials)
}

asset!(CloudAsset = "cloud", gather(
    config: InstallConfig,
    infra_id: InfraId,
    facts: Facts,
    account: Option<Account> = account_if_any,
) -> Cloud);

/// Elsewhere, only the assets that hold the credentials need them.
fn account_if_any(plan: &Plan) -> Option<Account> {
    platform(&plan.config)
        .ok()?
        .info()
        .has_account
        .then_some(Account)
}

fn gather(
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
