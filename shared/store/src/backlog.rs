//! One project's queue as its operator sees it. These reads cover all of the project's users.

use chrono::{DateTime, TimeDelta, Utc};
use sqlx::FromRow;

use crate::jobs::Job;
use crate::{Read, Result};

const PERIODS: i32 = 60;

#[derive(FromRow)]
pub struct Backlog {
    pub queued: i64,
    pub running: i64,
    pub held: i64,
    pub dead: i64,
}

#[derive(FromRow)]
pub struct Period {
    pub ended_at: DateTime<Utc>,
    /// The jobs that were queued or running then.
    pub depth: i64,
    pub finished: i64,
}

impl Read {
    pub async fn backlog(&mut self) -> Result<Backlog> {
        let backlog = sqlx::query_as(
            "SELECT count(*) FILTER (WHERE state = 'queued') AS queued,
                 count(*) FILTER (WHERE state = 'running') AS running,
                 (SELECT count(*) FROM jobs WHERE project_id = $1 AND state = 'held') AS held,
                 (SELECT count(*) FROM jobs WHERE project_id = $1 AND state = 'dead') AS dead
             FROM jobs WHERE project_id = $1 AND state IN ('queued', 'running')",
        );
        Ok(backlog.bind(self.owner.project).fetch_one(&mut *self.tx).await?)
    }

    /// The last `span` in equal periods, oldest first. Nothing samples the queue: a job was open
    /// from its creation to its end, each of which is counted here in whole periods ago.
    pub async fn backlog_history(&mut self, span: TimeDelta) -> Result<Vec<Period>> {
        let periods = sqlx::query_as(
            "WITH lives AS (
                 SELECT greatest(least(floor(date_part('epoch', now() - created_at) / $2), $3), 0) AS began,
                     CASE WHEN finished_at IS NULL THEN -1
                         ELSE greatest(floor(date_part('epoch', now() - finished_at) / $2), 0) END AS ended,
                     count(*) AS jobs
                 FROM jobs WHERE project_id = $1 AND (
                     state IN ('queued', 'running') OR finished_at > now() - make_interval(secs => $2 * $3))
                 GROUP BY 1, 2)
             SELECT now() - make_interval(secs => $2 * ago) AS ended_at,
                 coalesce(sum(jobs) FILTER (WHERE ended < ago), 0)::bigint AS depth,
                 coalesce(sum(jobs) FILTER (WHERE ended = ago), 0)::bigint AS finished
             FROM generate_series(0, $3 - 1) ago LEFT JOIN lives ON ago BETWEEN ended AND began
             GROUP BY ago ORDER BY ago DESC",
        );
        let periods = periods.bind(self.owner.project).bind((span / PERIODS).as_seconds_f64());
        Ok(periods.bind(PERIODS).fetch_all(&mut *self.tx).await?)
    }

    /// The last few, newest first.
    pub async fn maintenance_runs(&mut self) -> Result<Vec<Job>> {
        let runs = sqlx::query_as(
            "SELECT * FROM jobs WHERE project_id = $1 AND user_id = '' AND kind = 'maintain'
             ORDER BY id DESC LIMIT 5",
        );
        Ok(runs.bind(self.owner.project).fetch_all(&mut *self.tx).await?)
    }
}
