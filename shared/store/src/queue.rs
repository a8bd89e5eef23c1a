//! Jobs as writers see them: claimed by lease, and settled only while the lease holds.

use std::collections::HashSet;
use std::time::Duration;

use sqlx::types::Json;
use uuid::Uuid;

use crate::jobs::{Job, Lane, Report};
use crate::{Error, Result, Store, Write};

/// How an attempt ended.
#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Outcome {
    Done,
    /// It needs a model, and there is none.
    Held,
    Retry {
        after: Duration,
        error: String,
        strike: bool,
    },
    Dead {
        error: String,
    },
}

#[derive(sqlx::FromRow)]
pub struct Depth {
    pub lane: String,
    pub due: i64,
    pub running: i64,
    pub dead: i64,
    pub longest_wait_seconds: f64,
}

impl Store {
    /// Of each lane, over all projects.
    pub async fn queue_depth(&self) -> Result<Vec<Depth>> {
        let depths = sqlx::query_as(
            "SELECT l.lane, open.*, (SELECT count(*) FROM jobs WHERE lane = l.lane AND state = 'dead') AS dead
             FROM unnest($1) l (lane), LATERAL (
                 SELECT count(*) FILTER (WHERE run_at <= now()) AS due,
                     count(*) FILTER (WHERE run_at > now() AND state = 'running') AS running,
                     greatest(date_part('epoch', now() - min(run_at)), 0) AS longest_wait_seconds
                 FROM jobs WHERE lane = l.lane AND state IN ('queued', 'running')) open",
        );
        let lanes = [Lane::Quick, Lane::Model, Lane::Upkeep].map(Lane::name);
        Ok(depths.bind(lanes).fetch_all(&mut *self.system().await?).await?)
    }

    /// Takes the lane's next due job, from the project that has the fewest running. A job whose
    /// lease ran out is due again, with a strike: it may be what killed its writer.
    pub async fn claim(&self, lane: Lane, lease: Duration) -> Result<Option<Job>> {
        let mut tx = self.system().await?;
        let claimed = sqlx::query_as(
            "WITH RECURSIVE waiting (project_id) AS (
                 (SELECT project_id FROM jobs WHERE lane = $1 AND state IN ('queued', 'running')
                  ORDER BY project_id LIMIT 1)
                 UNION ALL
                 SELECT (SELECT project_id FROM jobs
                         WHERE lane = $1 AND state IN ('queued', 'running') AND project_id > w.project_id
                         ORDER BY project_id LIMIT 1)
                 FROM waiting w WHERE w.project_id IS NOT NULL
             ), in_turn AS MATERIALIZED (
                 SELECT project_id FROM waiting w WHERE project_id IS NOT NULL
                 ORDER BY (SELECT count(*) FROM jobs
                           WHERE lane = $1 AND state = 'running' AND project_id = w.project_id), random()
             ), next AS MATERIALIZED (
                 SELECT due.* FROM in_turn p, LATERAL (
                     SELECT project_id, user_id, id FROM jobs j
                     WHERE lane = $1 AND project_id = p.project_id AND state IN ('queued', 'running')
                         AND run_at <= now()
                         AND (lane <> 'model' OR state = 'running' OR NOT EXISTS (
                             SELECT FROM jobs WHERE lane = 'model' AND state = 'running'
                                 AND project_id = j.project_id AND user_id = j.user_id))
                     ORDER BY run_at LIMIT 1 FOR UPDATE SKIP LOCKED) due
                 LIMIT 1)
             UPDATE jobs j SET state = 'running', lease = gen_random_uuid(), attempts = attempts + 1,
                 strikes = strikes + (state = 'running')::int, run_at = now() + make_interval(secs => $2)
             FROM next WHERE (j.project_id, j.user_id, j.id) = (next.project_id, next.user_id, next.id)
             RETURNING j.*",
        )
        .bind(lane.name())
        .bind(lease.as_secs_f64())
        .fetch_optional(&mut *tx)
        .await;
        match claimed {
            Ok(Some(job)) => Ok(tx.commit().await.map(|()| Some(job))?),
            // Another writer has just taken a job of the same user.
            Err(sqlx::Error::Database(refusal)) if refusal.is_unique_violation() => Ok(None),
            other => Ok(other?),
        }
    }

    /// Extends the lease. Fails once another writer has the job, or an erasure has removed it.
    pub async fn renew(&self, job: &Job, lease: Duration) -> Result<()> {
        let renew = leased(
            job,
            "UPDATE jobs SET run_at = now() + make_interval(secs => $5)
             WHERE project_id = $1 AND user_id = $2 AND id = $3 AND lease = $4",
        );
        self.update_leased(job, renew.bind(lease.as_secs_f64())).await
    }

    pub async fn settle(&self, job: &Job, outcome: &Outcome) -> Result<()> {
        let (state, error, after, strike) = match outcome {
            Outcome::Done => ("done", None, Duration::ZERO, false),
            Outcome::Held => ("held", None, Duration::ZERO, false),
            Outcome::Retry { after, error, strike } => ("queued", Some(error), *after, *strike),
            Outcome::Dead { error } => ("dead", Some(error), Duration::ZERO, true),
        };
        let settle = leased(
            job,
            "UPDATE jobs SET state = $5, error = $6, lease = NULL, strikes = strikes + $8::int,
                 run_at = now() + make_interval(secs => $7), report = $9,
                 item_ids = CASE $5 WHEN 'done' THEN '{}' ELSE item_ids END,
                 finished_at = CASE WHEN $5 IN ('done', 'dead') THEN now() END
             WHERE project_id = $1 AND user_id = $2 AND id = $3 AND lease = $4",
        );
        let settle = settle.bind(state).bind(error).bind(after.as_secs_f64()).bind(strike);
        self.update_leased(job, settle.bind(Json(&job.report))).await
    }

    async fn update_leased(&self, job: &Job, update: Update<'_>) -> Result<()> {
        let mut tx = self.tenant(job.owner.project).await?;
        let held = update.execute(&mut *tx).await?.rows_affected() == 1;
        tx.commit().await?;
        held.then_some(()).ok_or(Error::LeaseLost)
    }
}

impl Write {
    /// Commits this write as a step of `job`, which then has `done` behind it and `counts` added
    /// to its report; or fails, and changes nothing, if the lease is lost.
    pub async fn commit_step(mut self, job: &mut Job, done: &[Uuid], counts: Report) -> Result<()> {
        let done = HashSet::<&Uuid>::from_iter(done);
        let left: Vec<_> = job.item_ids.iter().filter(|id| !done.contains(id)).copied().collect();
        let mut report = job.report.clone();
        counts.into_iter().for_each(|(name, count)| *report.entry(name).or_default() += count);
        let step = leased(
            job,
            "UPDATE jobs SET item_ids = $5, report = $6
             WHERE project_id = $1 AND user_id = $2 AND id = $3 AND lease = $4",
        );
        if self.run(step.bind(&left).bind(Json(&report))).await? == 0 {
            return Err(Error::LeaseLost);
        }
        self.commit().await?;
        (job.item_ids, job.report) = (left, report);
        Ok(())
    }
}

type Update<'q> = sqlx::query::Query<'q, sqlx::Postgres, sqlx::postgres::PgArguments>;

fn leased<'q>(job: &Job, sql: &'static str) -> Update<'q> {
    sqlx::query(sql).bind(job.owner.project).bind(&job.owner.user).bind(job.id).bind(job.lease)
}
