//! Handing work to the writers. Jobs are committed before they are announced, so a broken or
//! full stream costs only the time until a writer's sweep.

mod streams;

use std::collections::HashMap;
use std::time::Duration;

use keepsake_contract::Reason;
use keepsake_contract::v1::stream_jobs_request::Message;
use keepsake_contract::v1::{JobNotice, Use, UseBatch};
use keepsake_store::jobs::Job;
use keepsake_store::{Owner, Store, Write};
use parking_lot::Mutex;
use tokio::time::{Instant, sleep, timeout};
use uuid::Uuid;

use crate::Settings;
use crate::api::gate;
use crate::error::{Result, overdue};
use streams::Streams;

const EMBEDDING_AWAITED_FOR: Duration = Duration::from_secs(2);
const LOOKUP_DEADLINE: Duration = Duration::from_secs(30);
const USES_A_BATCH: usize = 5000;
const USES_SENT_EVERY: Duration = Duration::from_secs(1);

pub struct Writers {
    store: Store,
    streams: Streams,
    uses: Mutex<HashMap<(Owner, Uuid), u32>>,
}

impl Writers {
    pub async fn new(settings: &Settings, store: &Store) -> anyhow::Result<Self> {
        let streams = Streams::new(settings, &store.writer_token().await?)?;
        Ok(Self { store: store.clone(), streams, uses: Mutex::default() })
    }

    /// Starts a write whose jobs continue the caller's trace.
    pub async fn begin(&self, owner: &Owner) -> Result<Write> {
        let mut write = self.store.write(owner).await?;
        write.traceparent = keepsake_runtime::telemetry::traceparent();
        Ok(write)
    }

    /// Commits a write, announces its jobs and gives their ids.
    pub async fn commit(&self, write: Write) -> Result<Vec<Uuid>> {
        let jobs = write.commit().await?;
        for (job, lane) in &jobs {
            self.streams.send(Message::Job(JobNotice {
                job_id: job.to_string(),
                lane: lane.name().into(),
            }));
        }
        Ok(jobs.into_iter().map(|(job, _)| job).collect())
    }

    /// Commits, and gives a writer a moment to embed, so that the next recall goes by meaning too.
    /// What was written is stored and found by keyword whatever comes of that.
    pub async fn commit_embedded(&self, write: Write, jobs: &[Uuid]) -> Result<()> {
        let owner = write.owner().clone();
        self.commit(write).await?;
        if self.streams.any_open() && !jobs.is_empty() {
            self.wait_for(&owner, jobs, EMBEDDING_AWAITED_FOR).await.ok();
        }
        Ok(())
    }

    /// Waits until none of the jobs is queued or running, and gives those that still exist.
    pub async fn wait_for(
        &self,
        owner: &Owner,
        ids: &[Uuid],
        patience: Duration,
    ) -> Result<Vec<Job>> {
        gate::step_aside();
        let (mut ended, deadline) = (self.streams.ended.subscribe(), Instant::now() + patience);
        // Another writer than ours may run a job, so the rows are polled too.
        let mut poll = Duration::from_millis(20);
        loop {
            let jobs = self.store.jobs(owner.project, Some(&owner.user), ids);
            let jobs = timeout(LOOKUP_DEADLINE, jobs).await.map_err(|_| overdue())??;
            if let Some(dead) = jobs.iter().find(|job| job.state == "dead") {
                return Err(Reason::JobDead.because(describe(dead)).into());
            }
            let Some(open) = jobs.iter().find(|job| job.is_open()) else { return Ok(jobs) };
            let Some(left) = deadline.checked_duration_since(Instant::now()) else {
                return Err(Reason::StillWorking.because(describe(open)).into());
            };
            let heard = async { while ended.recv().await.is_ok_and(|job| job != open.id) {} };
            timeout(poll.min(left), heard).await.ok();
            poll = (poll * 2).min(Duration::from_millis(250));
        }
    }

    /// Notes that a memory was recalled. Counts are dropped while no writer takes them.
    pub fn count_use(&self, owner: &Owner, memory: Uuid) {
        let mut uses = self.uses.lock();
        *uses.entry((owner.clone(), memory)).or_default() += 1;
        if uses.len() >= USES_A_BATCH {
            drop(uses);
            self.send_uses();
        }
    }

    /// Keeps the streams open for as long as `work` runs.
    pub async fn while_connected<T>(&self, work: impl Future<Output = T>) -> T {
        let flush = async {
            loop {
                sleep(USES_SENT_EVERY).await;
                if self.streams.any_open() {
                    self.send_uses();
                }
            }
        };
        tokio::select! {
            done = work => done,
            () = self.streams.keep_open() => unreachable!(),
            () = flush => unreachable!(),
        }
    }

    fn send_uses(&self) {
        let uses = std::mem::take(&mut *self.uses.lock());
        let wire = |((owner, memory), count): ((Owner, Uuid), u32)| Use {
            project_id: owner.project.to_string(),
            user_id: owner.user,
            memory_id: memory.to_string(),
            count,
        };
        if !uses.is_empty() {
            self.streams
                .send(Message::Uses(UseBatch { uses: uses.into_iter().map(wire).collect() }));
        }
    }
}

fn describe(job: &Job) -> String {
    let cause = job.error.as_ref().map(|error| format!(": {error}")).unwrap_or_default();
    format!(
        "the request is stored, but its {} job {} is {}{cause}",
        job.task.kind(),
        job.id,
        job.state
    )
}
