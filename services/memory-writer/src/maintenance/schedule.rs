//! Queues maintenance on a cron schedule. Every replica tries; the database lets one through.

use std::time::Duration;

use anyhow::anyhow;
use keepsake_store::Store;
use tokio_cron_scheduler::{Job, JobScheduler};
use tokio_util::sync::CancellationToken;

pub struct Schedule {
    scheduler: JobScheduler,
    store: Store,
    period: Duration,
}

impl Schedule {
    pub async fn new(cron: &str, store: &Store) -> anyhow::Result<Self> {
        let invalid = || {
            anyhow!("KEEPSAKE_MAINTENANCE_SCHEDULE needs six cron fields, such as \"0 17 3 * * *\"")
        };
        let (shortest, longest) = periods(cron).ok_or_else(invalid)?;
        let shared = store.clone();
        let job = Job::new_async(cron, move |_, _| Box::pin(queue(shared.clone(), shortest / 2)));
        let scheduler = JobScheduler::new().await?;
        scheduler.add(job.map_err(|_| invalid())?).await?;
        Ok(Self { scheduler, store: store.clone(), period: longest })
    }

    pub async fn run(mut self, stop: &CancellationToken) -> anyhow::Result<()> {
        // A run that fell due while no writer was up.
        queue(self.store, self.period).await;
        self.scheduler.start().await?;
        stop.cancelled().await;
        Ok(self.scheduler.shutdown().await?)
    }
}

/// The shortest and the longest time between the next runs.
fn periods(cron: &str) -> Option<(Duration, Duration)> {
    let cron: croner::Cron = cron.parse().ok()?;
    let runs: Vec<_> = cron.iter_after(chrono::Utc::now()).take(32).collect();
    let gaps = runs.windows(2).filter_map(|pair| (pair[1] - pair[0]).to_std().ok());
    Some((gaps.clone().min()?, gaps.max()?))
}

async fn queue(store: Store, unless_within: Duration) {
    match store.schedule_maintenance(unless_within).await {
        Ok(0) => {}
        Ok(projects) => tracing::info!(projects, "queued maintenance"),
        Err(error) => tracing::warn!(%error, "maintenance was not queued"),
    }
}
