//! How memories age.

use std::time::Duration;

use chrono::{DateTime, Utc};
use humantime::parse_duration;
use keepsake_store::aging::{Fate, Vitals};

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Decay")]
pub struct Decay {
    /// The time without use in which a memory's recency halves
    #[arg(long, env = "KEEPSAKE_DECAY_HALF_LIFE", default_value = "90d", value_parser = keepsake_models::positive_duration)]
    pub decay_half_life: Duration,
    /// The weight of recency in a memory's utility
    #[arg(long, env = "KEEPSAKE_DECAY_RECENCY_WEIGHT", default_value_t = 0.4)]
    pub decay_recency_weight: f64,
    /// The weight of how often it was recalled
    #[arg(long, env = "KEEPSAKE_DECAY_FREQUENCY_WEIGHT", default_value_t = 0.2)]
    pub decay_frequency_weight: f64,
    /// The weight of its importance
    #[arg(long, env = "KEEPSAKE_DECAY_IMPORTANCE_WEIGHT", default_value_t = 0.4)]
    pub decay_importance_weight: f64,
    /// A memory is archived when its utility, from 0 to 1, falls below this
    #[arg(long, env = "KEEPSAKE_DECAY_THRESHOLD", default_value_t = 0.15)]
    pub decay_threshold: f64,
    /// How long an archived memory can be restored before it is pruned
    #[arg(long, env = "KEEPSAKE_ARCHIVE_GRACE", default_value = "90d", value_parser = parse_duration)]
    pub archive_grace: Duration,
    /// How long a memory withdrawn in chat can be restored before it is erased
    #[arg(long, env = "KEEPSAKE_WITHDRAWAL_GRACE", default_value = "7d", value_parser = parse_duration)]
    pub withdrawal_grace: Duration,
}

/// The number of uses that earns half the weight of frequency.
const HALF_FREQUENT: f64 = 5.0;

impl Decay {
    pub(crate) fn check(&self) -> anyhow::Result<()> {
        let weights = self.weights();
        anyhow::ensure!(
            weights.iter().all(|w| w.is_finite() && *w >= 0.0) && weights.iter().sum::<f64>() > 0.0,
            "the KEEPSAKE_DECAY_*_WEIGHT settings must be zero or more, and not all zero"
        );
        anyhow::ensure!(
            (0.0..1.0).contains(&self.decay_threshold),
            "KEEPSAKE_DECAY_THRESHOLD must be from 0 to under 1"
        );
        Ok(())
    }

    pub(crate) fn fate(&self, memory: &Vitals, now: DateTime<Utc>) -> Option<Fate> {
        let outlasted =
            |since: DateTime<Utc>, grace| (now - since).to_std().is_ok_and(|age| age >= grace);
        if let Some(since) = memory.withdrawn_at {
            return outlasted(since, self.withdrawal_grace).then_some(Fate::Erased);
        }
        if let Some(since) = memory.archived_at {
            return (!memory.pinned && outlasted(since, self.archive_grace))
                .then_some(Fate::Pruned);
        }
        let expired = memory.expires_at.is_some_and(|time| time <= now);
        let faded = !memory.standing && self.utility(memory, now) < self.decay_threshold;
        if (expired || faded) && !memory.pinned && !memory.superseded {
            return Some(Fate::Archived);
        }
        (memory.uses != memory.ranked_uses).then_some(Fate::Recounted)
    }

    fn utility(&self, memory: &Vitals, now: DateTime<Utc>) -> f64 {
        let idle = (now - memory.touched_at).to_std().unwrap_or_default();
        let recency = 0.5f64.powf(idle.div_duration_f64(self.decay_half_life));
        let frequency = f64::from(memory.uses) / (f64::from(memory.uses) + HALF_FREQUENT);
        let (signals, weights) = ([recency, frequency, memory.importance.into()], self.weights());
        signals.iter().zip(weights).map(|(s, w)| s * w).sum::<f64>() / weights.iter().sum::<f64>()
    }

    fn weights(&self) -> [f64; 3] {
        [self.decay_recency_weight, self.decay_frequency_weight, self.decay_importance_weight]
    }
}
