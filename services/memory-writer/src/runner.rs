//! Claims jobs from the database and holds each by a lease while it runs.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use keepsake_contract::v1::JobProgress;
use keepsake_runtime::{metrics, shutdown, telemetry};
use keepsake_store::jobs::{Job, Lane, Task};
use keepsake_store::queue::Outcome;
use tokio::sync::{Notify, Semaphore, broadcast};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tracing::Instrument;
use uuid::Uuid;

use crate::Workshop;
use crate::failure::{Failure, Result};

/// How often an idle lane looks for jobs that no stream told it of.
const SWEEP: Duration = Duration::from_millis(500);

pub struct Runner {
    pub workshop: Workshop,
    pub progress: broadcast::Sender<(Uuid, JobProgress)>,
    lanes: [(Lane, Notify, Arc<Semaphore>); 4],
}

impl Runner {
    pub fn new(workshop: Workshop) -> Arc<Self> {
        let lane = |lane, slots: u16| (lane, Notify::new(), Arc::new(Semaphore::new(slots.into())));
        let lanes = [
            lane(Lane::Quick, 4),
            lane(Lane::Model, workshop.settings.model_jobs),
            lane(Lane::Upkeep, 2),
            lane(Lane::Bulk, 2),
        ];
        Arc::new(Self { workshop, progress: broadcast::Sender::new(1024), lanes })
    }

    /// Makes a lane look for jobs now.
    pub fn wake(&self, name: &str) {
        self.lanes
            .iter()
            .filter(|(lane, ..)| lane.name() == name)
            .for_each(|(_, bell, _)| bell.notify_one());
    }

    pub async fn run(self: &Arc<Self>, stop: &CancellationToken) {
        let jobs = TaskTracker::new();
        let lanes = self.lanes.iter().map(|lane| self.work_lane(lane, &jobs, stop));
        futures::future::join_all(lanes).await;
        jobs.close();
        jobs.wait().await;
    }

    /// A job is claimed only when there is a slot for it; the rest wait in the database.
    async fn work_lane(
        self: &Arc<Self>,
        (lane, bell, slots): &(Lane, Notify, Arc<Semaphore>),
        jobs: &TaskTracker,
        stop: &CancellationToken,
    ) {
        while let Some(Ok(slot)) = stop.run_until_cancelled(slots.clone().acquire_owned()).await {
            let lease = self.workshop.settings.job_lease;
            let claim = timeout(lease, self.workshop.store.claim(*lane, lease));
            let claimed = claim.await.unwrap_or(Ok(None));
            if let Ok(Some(job)) = claimed {
                let span = tracing::info_span!("job", kind = job.task.kind(), id = %job.id);
                job.traceparent.iter().for_each(|parent| telemetry::follow(&span, parent));
                let attempt = self.clone().attempt(job, stop.clone()).map(|()| drop(slot));
                jobs.spawn(attempt.instrument(span));
                continue;
            }
            if let Err(error) = claimed {
                tracing::warn!(%error, "cannot claim jobs");
            }
            stop.run_until_cancelled(timeout(SWEEP, bell.notified())).await;
        }
    }

    async fn attempt(self: Arc<Self>, mut job: Job, stop: CancellationToken) {
        let Workshop { settings, store, .. } = &self.workshop;
        self.report(job.id, JobProgress::Started);
        let leased = job.clone();
        let work = AssertUnwindSafe(self.workshop.work(&mut job)).catch_unwind();
        let result = tokio::select! {
            result = shutdown::drain(stop, settings.writer_drain, work) => result,
            () = self.keep_lease(&leased) => Some(Ok(Err(Failure::LeaseLost))),
        };
        let outcome = match result {
            Some(Ok(Ok(()))) => Some(Outcome::Done),
            Some(Ok(Err(failure))) => failure.outcome(&job, settings),
            Some(Err(_panic)) => Failure::Strike("the job panicked".into()).outcome(&job, settings),
            None => {
                let error = "its writer was stopped".into();
                Some(Outcome::Retry { after: Duration::ZERO, error, strike: false })
            }
        };

        if let Some(outcome) = &outcome {
            if let Outcome::Retry { error, .. } | Outcome::Dead { error } = outcome {
                tracing::warn!(%error, attempt = job.attempts, "the job failed");
            }
            if let Ok(Err(error)) = timeout(settings.job_lease, store.settle(&job, outcome)).await {
                tracing::info!(%error, "the job's outcome was not recorded");
            }
        }
        metrics::job_attempt_ended(job.task.kind(), outcome.as_ref().map_or("lost", Into::into));
        let done = matches!(outcome, Some(Outcome::Done));
        self.report(job.id, if done { JobProgress::Done } else { JobProgress::Failed });
        if job.task.lane() != Lane::Quick {
            // It may have queued jobs, or kept the user's next one waiting.
            self.lanes.iter().for_each(|(_, bell, _)| bell.notify_one());
        }
    }

    /// Returns when the lease is lost, or has run out for want of a database.
    async fn keep_lease(&self, job: &Job) {
        let lease = self.workshop.settings.job_lease;
        let renewed = async || loop {
            sleep(lease / 4).await;
            match self.workshop.store.renew(job, lease).await {
                Ok(()) => return true,
                Err(keepsake_store::Error::LeaseLost) => return false,
                Err(_) => {}
            }
        };
        while timeout(2 * lease, renewed()).await == Ok(true) {}
    }

    fn report(&self, job: Uuid, progress: JobProgress) {
        // Nobody listens while no gateway is connected.
        self.progress.send((job, progress)).ok();
    }
}

impl Workshop {
    async fn work(&self, job: &mut Job) -> Result<()> {
        if job.strikes >= self.settings.job_attempts {
            return Err(Failure::Strike("its writers kept dying before it was done".into()));
        }
        match job.task.clone() {
            Task::Embed => {
                self.embed(job).await?;
                self.check_size(&job.owner).await
            }
            Task::Resize => self.resize(job).await,
            Task::Reembed => self.reembed(job).await,
            Task::Extract { session } => self.extract(job, &session).await,
            Task::Chunk { revision } => self.chunk(job, revision).await,
            Task::Situate { revision, from } => self.situate(job, revision, from).await,
            Task::Purge { epoch } => {
                self.check_size(&job.owner).await?;
                Ok(self.store.cache.purge(&job.owner, epoch).await?)
            }
            Task::Deduplicate => self.deduplicate(job).await,
            Task::Summarise { .. } => self.summarise(job).await,
            Task::Maintain { now, dry_run } => self.maintain(job, now, dry_run).await,
        }
    }
}
