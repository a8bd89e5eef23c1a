//! Looking at background work, and starting it by hand.

use chrono::TimeDelta;
use keepsake_contract::time::from_wire;
use keepsake_contract::v1;
use keepsake_store::jobs::{Job, NewJob, Task};
use keepsake_store::{Error, Owner};
use uuid::Uuid;

use super::paging::Page;
use super::wire;
use crate::App;
use crate::api::Caller;
use crate::error::Result;

impl App {
    pub(crate) async fn get_job(
        &self,
        caller: &Caller,
        request: v1::GetJobRequest,
    ) -> Result<v1::GetJobResponse> {
        let job = self.find_job(caller, &request.user_id, wire::id(&request.job_id)).await?;
        Ok(v1::GetJobResponse { job: Some(message(job)) })
    }

    pub(crate) async fn list_jobs(
        &self,
        caller: &Caller,
        request: v1::ListJobsRequest,
    ) -> Result<v1::ListJobsResponse> {
        let (page, user) = (Page::of(&request)?, wire::some(&request.user_id));
        let jobs = self.store.list_jobs(
            caller.project(),
            user.as_deref(),
            &request.states,
            page.after,
            page.limit(),
        );
        let (jobs, next_page_token) = page.close(jobs.await?, |job| job.id, message);
        Ok(v1::ListJobsResponse { jobs, next_page_token })
    }

    pub(crate) async fn get_queue(
        &self,
        caller: &Caller,
        request: v1::GetQueueRequest,
    ) -> Result<v1::GetQueueResponse> {
        let span = TimeDelta::minutes(wire::or_default(request.minutes, 60).into());
        let mut read = self.store.read(&Owner::project_wide(caller.project())).await?;
        let backlog = read.backlog().await?;
        let history = read.backlog_history(span).await?.into_iter().map(|period| v1::QueuePeriod {
            end_time: wire::time(period.ended_at),
            depth: period.depth as u32,
            finished: period.finished as u32,
        });
        Ok(v1::GetQueueResponse {
            queued: backlog.queued as u32,
            running: backlog.running as u32,
            held: backlog.held as u32,
            dead: backlog.dead as u32,
            history: history.collect(),
            maintenance: read.maintenance_runs().await?.into_iter().map(message).collect(),
        })
    }

    pub(crate) async fn requeue_job(
        &self,
        caller: &Caller,
        request: v1::RequeueJobRequest,
    ) -> Result<v1::RequeueJobResponse> {
        let job = self.find_job(caller, &request.user_id, wire::id(&request.job_id)).await?;
        Ok(v1::RequeueJobResponse { job: Some(message(self.store.requeue(&job).await?)) })
    }

    pub(crate) async fn backfill(
        &self,
        caller: &Caller,
        request: v1::BackfillRequest,
    ) -> Result<v1::BackfillResponse> {
        let (jobs, turns) = self
            .store
            .release_held(caller.project(), wire::some(&request.user_id).as_deref())
            .await?;
        Ok(v1::BackfillResponse { jobs: jobs as u32, turns: turns as u32 })
    }

    pub(crate) async fn run_maintenance(
        &self,
        caller: &Caller,
        request: v1::RunMaintenanceRequest,
    ) -> Result<v1::RunMaintenanceResponse> {
        let owner = Owner::project_wide(caller.project());
        let task = Task::Maintain { now: from_wire(request.now), dry_run: request.dry_run };
        let mut write = self.writers.begin(&owner).await?;
        let id = write.enqueue(NewJob::new(task)).await?;
        self.writers.commit(write).await?;
        if request.wait {
            self.writers.wait_for(&owner, &[id], self.settings.wait_timeout).await?;
        }
        Ok(v1::RunMaintenanceResponse { job: Some(message(self.find_job(caller, "", id).await?)) })
    }

    async fn find_job(&self, caller: &Caller, user: &str, id: Uuid) -> Result<Job> {
        let mut jobs =
            self.store.jobs(caller.project(), wire::some(user).as_deref(), &[id]).await?;
        Ok(jobs.pop().ok_or(Error::NotFound("job"))?)
    }
}

fn message(job: Job) -> v1::Job {
    v1::Job {
        id: job.id.to_string(),
        kind: job.task.kind().into(),
        attempts: job.attempts.cast_unsigned(),
        created_at: wire::time(job.created_at),
        run_at: wire::time((job.state == "queued").then_some(job.run_at)),
        finished_at: wire::time(job.finished_at),
        user_id: job.owner.user,
        state: job.state,
        error: job.error.unwrap_or_default(),
        report: job.report,
    }
}
