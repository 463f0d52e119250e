//! The assets that hand the plan's own inputs to the graph.

use crate::{Overrides, Plan, declare::FromPlan};
use asset_graph::{Asset, Kind, Result};
use install_config::Config;
use jiff::Timestamp;
use std::{
    hash::{Hash, Hasher},
    sync::Arc,
};

/// A value that was read before the graph was planned. A graph has one of each name, so the name tells it apart.
pub(crate) struct Given<T> {
    name: &'static str,
    value: Result<T>,
}

impl<T> Given<T> {
    pub(crate) fn new(name: &'static str, value: Result<T>) -> Self {
        Self { name, value }
    }
}

impl<T> Hash for Given<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl<T: Clone + Hash + Send + Sync + 'static> Asset for Given<T> {
    type Plan = Plan;
    type Output = T;
    type Parents = ();
    const KIND: Kind<T> = Kind::INPUT;

    fn name(&self) -> String {
        self.name.into()
    }

    fn parents(&self, _: &Plan) {}

    fn generate(&self, (): ()) -> Result<T> {
        self.value.clone()
    }
}

pub(crate) type InstallConfig = Given<Arc<Config>>;

impl FromPlan for InstallConfig {
    fn from_plan(plan: &Plan) -> Self {
        Self::new("install-config", Ok(plan.config.clone()))
    }
}

pub(crate) type Environment = Given<Overrides>;

impl FromPlan for Environment {
    fn from_plan(plan: &Plan) -> Self {
        Self::new("overrides", Ok(plan.overrides.clone()))
    }
}

#[derive(Clone)]
pub(crate) struct Now(pub(crate) Timestamp);

/// Time passing is no change. Only a certificate's own check for renewal reads it.
impl Hash for Now {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

pub(crate) type Clock = Given<Now>;

impl FromPlan for Clock {
    fn from_plan(plan: &Plan) -> Self {
        Self::new("clock", Ok(Now(plan.now)))
    }
}
