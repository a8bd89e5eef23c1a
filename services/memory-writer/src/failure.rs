//! Why a job's attempt ended early, and what becomes of the job.

use std::time::Duration;

use keepsake_models::Retry;
use keepsake_runtime::embedders::EmbedError;
use keepsake_store::jobs::Job;
use keepsake_store::queue::Outcome;

use crate::Settings;

#[derive(Debug)]
pub enum Failure {
    /// Something outside is at fault. The job waits, for at least so long, and is never used up.
    Outage(String, Option<Duration>),
    /// The job may be at fault itself.
    Strike(String),
    NoModel,
    /// The job is no longer this writer's.
    LeaseLost,
}

pub type Result<T, E = Failure> = std::result::Result<T, E>;

impl Failure {
    pub fn unreadable() -> Self {
        Self::Strike("the model's answer was not the JSON asked for".into())
    }

    pub fn outcome(self, job: &Job, settings: &Settings) -> Option<Outcome> {
        let doublings = (job.attempts - 1).clamp(0, 6);
        let backoff =
            settings.job_backoff.mul_f64(2f64.powi(doublings) * rand::random_range(0.75..1.0));
        Some(match self {
            Self::Outage(error, at_least) => Outcome::Retry {
                after: backoff.max(at_least.unwrap_or_default()),
                error,
                strike: false,
            },
            Self::Strike(error) if job.strikes + 1 >= settings.job_attempts => {
                Outcome::Dead { error }
            }
            Self::Strike(error) => Outcome::Retry { after: backoff, error, strike: true },
            Self::NoModel => Outcome::Held,
            Self::LeaseLost => return None,
        })
    }
}

impl From<keepsake_store::Error> for Failure {
    fn from(error: keepsake_store::Error) -> Self {
        use keepsake_store::Error::{Cache, Changed, LeaseLost, Unavailable};
        match error {
            LeaseLost => Self::LeaseLost,
            Unavailable(_) | Cache(_) | Changed => Self::Outage(error.to_string(), None),
            _ => Self::Strike(error.to_string()),
        }
    }
}

impl From<keepsake_models::Error> for Failure {
    fn from(error: keepsake_models::Error) -> Self {
        match error.retry() {
            Retry::Later(at_least) => Self::Outage(error.to_string(), at_least),
            Retry::Never => Self::Strike(error.to_string()),
        }
    }
}

impl From<EmbedError> for Failure {
    fn from(error: EmbedError) -> Self {
        match error {
            EmbedError::Model(error) => error.into(),
            EmbedError::Store(error) => error.into(),
            EmbedError::Dimensions { .. } => Self::Outage(error.to_string(), None),
        }
    }
}
