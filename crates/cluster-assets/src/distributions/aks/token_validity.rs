//! The expiry time written into the Secrets of AKS bootstrap tokens. A later run extends it once
//! half of the tokens' lifetime has passed.

use crate::foundation::{declare::FromPlan, inputs::Clock, plan::Plan};
use asset_graph::{Asset, Error, Kind, Result, Values};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

/// The period for which the bootstrap tokens are valid: from their last renewal to their expiry.
#[derive(Hash, Serialize, Deserialize)]
pub(crate) struct ValidityPeriod {
    start: Timestamp,
    pub(super) end: Timestamp,
}

/// The asset that decides when the bootstrap tokens expire. It saves their validity period in the
/// secrets file, and starts a new period once half is over or the lifetime changes. The field is
/// that lifetime, `kubernetes.bootstrapTokenTTL`.
#[derive(Hash)]
pub(crate) struct TokenValidity(SignedDuration);

impl TokenValidity {
    /// Returns the asset that tracks the bootstrap tokens' expiry, or `None` if no pool has a token
    /// or tokens never expire.
    pub(super) fn of(plan: &Plan) -> Option<Self> {
        let ttl = plan.config.kubernetes.bootstrap_token_ttl?;
        let mut pools = plan.config.pools_and_variants();
        let has_token = pools.any(|pool| pool.node.bootstrap_token.is_some());
        has_token.then_some(Self(ttl))
    }
}

impl Asset for TokenValidity {
    type Plan = Plan;
    type Output = ValidityPeriod;
    type Parents = Clock;
    const KIND: Kind<ValidityPeriod> = Kind::RENEWABLE;

    fn name(&self) -> String {
        "bootstrap-token-validity".into()
    }

    fn parents(&self, plan: &Plan) -> Clock {
        Clock::from_plan(plan)
    }

    fn generate(&self, now: Values<'_, Self>) -> Result<ValidityPeriod> {
        let start = Timestamp::from_second(now.0.as_second()).map_err(Error::failed)?;
        let end = start.checked_add(self.0).map_err(Error::failed)?;
        Ok(ValidityPeriod { start, end })
    }

    fn renewal(&self, stored: &ValidityPeriod, now: Values<'_, Self>) -> Option<String> {
        let reason = if stored.end.duration_since(stored.start) != self.0 {
            "bootstrapTokenTTL has changed"
        } else if now.0.duration_since(stored.start) > self.0 / 2 {
            "half of its lifetime has passed"
        } else if now.0 < stored.start {
            "its start time is in the future, so the clock was wrong when it was created"
        } else {
            return None;
        };
        Some(reason.into())
    }
}
