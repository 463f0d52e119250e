//! How long the Secrets of the bootstrap tokens are valid. A rerun renews that as it renews a certificate.

use crate::foundation::{declare::FromPlan, inputs::Clock, plan::Plan};
use asset_graph::{Asset, Error, Kind, Result, Values};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

/// The time from a token's renewal to its expiry.
#[derive(Hash, Serialize, Deserialize)]
pub(crate) struct Period {
    start: Timestamp,
    pub(super) end: Timestamp,
}

/// The asset of the period, which has the length of `kubernetes.bootstrapTokenTTL`.
#[derive(Hash)]
pub(crate) struct TokenValidity(SignedDuration);

impl TokenValidity {
    /// `None` if no pool has a token, or tokens never expire.
    pub(super) fn of(plan: &Plan) -> Option<Self> {
        let ttl = plan.config.kubernetes.bootstrap_token_ttl?;
        let mut pools = plan.config.pools_and_variants();
        let has_token = pools.any(|pool| pool.node.bootstrap_token.is_some());
        has_token.then_some(Self(ttl))
    }
}

impl Asset for TokenValidity {
    type Plan = Plan;
    type Output = Period;
    type Parents = Clock;
    const KIND: Kind<Period> = Kind::RENEWABLE;

    fn name(&self) -> String {
        "bootstrap-token-validity".into()
    }

    fn parents(&self, plan: &Plan) -> Clock {
        Clock::from_plan(plan)
    }

    fn generate(&self, now: Values<'_, Self>) -> Result<Period> {
        let start = Timestamp::from_second(now.0.as_second()).map_err(Error::failed)?;
        let end = start.checked_add(self.0).map_err(Error::failed)?;
        Ok(Period { start, end })
    }

    fn renewal(&self, kept: &Period, now: Values<'_, Self>) -> Option<String> {
        let reason = if kept.end.duration_since(kept.start) != self.0 {
            "bootstrapTokenTTL has changed"
        } else if now.0.duration_since(kept.start) > self.0 / 2 {
            "half of its life is over"
        } else if now.0 < kept.start {
            "it was made by a clock that was ahead"
        } else {
            return None;
        };
        Some(reason.into())
    }
}
