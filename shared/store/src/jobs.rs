//! Jobs as their owners see them: queued with the data that they concern, then looked up.

use std::collections::BTreeMap;
use std::time::Duration;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sqlx::FromRow;
use sqlx::types::Json;
use strum::IntoStaticStr;
use uuid::Uuid;

use crate::{Error, Owner, Read, Result, Store, Write};

/// What a job is to do, beside the ids of its items. Never users' text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, IntoStaticStr)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Task {
    Embed,
    /// Moves the user to the store's embedding model.
    Reembed,
    Extract {
        session: String,
    },
    /// Cuts a document by meaning.
    Chunk {
        revision: Uuid,
    },
    /// Writes the context of a document's next few passages.
    Situate {
        revision: Uuid,
        from: u32,
    },
    /// Merges each of its memories with one that says the same.
    Deduplicate,
    Summarise {
        session: String,
    },
    /// Removes an ended epoch from Redis.
    Purge {
        epoch: i64,
    },
    /// Moves a collection to the large path, or back.
    Resize,
    Maintain {
        now: Option<DateTime<Utc>>,
        dry_run: bool,
    },
}

/// Writers work on each lane apart, so that a slow model holds up no search.
#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Lane {
    Quick,
    /// At most one job runs for a user at a time.
    Model,
    Upkeep,
    /// For days of work, which maintenance must not wait behind.
    Bulk,
}

impl Task {
    pub fn kind(&self) -> &'static str {
        self.into()
    }

    pub fn lane(&self) -> Lane {
        match self {
            Self::Embed | Self::Purge { .. } | Self::Chunk { .. } => Lane::Quick,
            Self::Extract { .. } | Self::Situate { .. } => Lane::Model,
            Self::Deduplicate | Self::Summarise { .. } => Lane::Model,
            Self::Resize | Self::Maintain { .. } => Lane::Upkeep,
            Self::Reembed => Lane::Bulk,
        }
    }
}

impl Lane {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// What a job has done, as counts.
pub type Report = BTreeMap<String, u32>;

#[derive(Clone, Debug, FromRow)]
pub struct Job {
    #[sqlx(flatten)]
    pub owner: Owner,
    pub id: Uuid,
    #[sqlx(json)]
    pub task: Task,
    pub item_ids: Vec<Uuid>,
    pub state: String,
    pub run_at: DateTime<Utc>,
    pub lease: Option<Uuid>,
    pub attempts: i32,
    pub strikes: i32,
    pub error: Option<String>,
    #[sqlx(json)]
    pub report: Report,
    pub traceparent: Option<String>,
    pub created_at: DateTime<Utc>,
    pub finished_at: Option<DateTime<Utc>>,
}

impl Job {
    pub fn is_open(&self) -> bool {
        matches!(self.state.as_str(), "queued" | "running")
    }
}

pub struct NewJob {
    pub task: Task,
    pub item_ids: Vec<Uuid>,
    pub delay: Duration,
    /// Waits for a backfill. So does any job that needs a model while the writers have none.
    pub held: bool,
}

impl NewJob {
    pub fn new(task: Task) -> Self {
        Self { task, item_ids: Vec::new(), delay: Duration::ZERO, held: false }
    }

    pub(crate) fn held_extraction(session: &str, item_ids: Vec<Uuid>) -> Self {
        Self { item_ids, held: true, ..Self::new(Task::Extract { session: session.to_owned() }) }
    }
}

/// When a session's turns are extracted.
#[derive(Clone, Copy)]
pub enum Extraction {
    /// After `idle` with no new turn, or once `turns` have gathered.
    After {
        idle: Duration,
        turns: u32,
    },
    Held,
}

impl Write {
    pub async fn enqueue(&mut self, job: NewJob) -> Result<Uuid> {
        Ok(self.enqueue_all(&[job]).await?[0])
    }

    /// Gives their ids, in order.
    pub(crate) async fn enqueue_all(&mut self, jobs: &[NewJob]) -> Result<Vec<Uuid>> {
        let ids = Vec::from_iter(jobs.iter().map(|_| Uuid::now_v7()));
        let row = |(job, id): (&NewJob, &Uuid)| {
            let (lane, run_at) = (job.task.lane().name(), self.now + job.delay);
            json!({"id": id, "task": job.task, "lane": lane, "item_ids": job.item_ids, "run_at": run_at, "held": job.held})
        };
        let insert = self.scalar::<bool>(
            "INSERT INTO jobs (project_id, user_id, id, task, lane, item_ids, run_at, traceparent, state)
             SELECT $1, $2, id, task, lane, item_ids, run_at, $4, CASE
                 WHEN held OR (lane = 'model' AND NOT (SELECT extracting FROM installation)) THEN 'held'
                 ELSE 'queued' END
             FROM jsonb_to_recordset($3) j (id uuid, task jsonb, lane text, item_ids uuid[], run_at timestamptz, held bool)
             RETURNING state = 'queued'",
        );
        let insert = insert.bind(Value::from_iter(jobs.iter().zip(&ids).map(row)));
        let queued = insert.bind(self.traceparent.clone()).fetch_all(&mut *self.tx).await?;
        let due = jobs.iter().zip(&ids).zip(queued).filter(|(_, queued)| *queued);
        self.due.extend(due.map(|((job, &id), _)| (id, job.task.lane())));
        Ok(ids)
    }

    pub async fn embed(&mut self, item_ids: Vec<Uuid>) -> Result<Uuid> {
        self.enqueue(NewJob { item_ids, ..NewJob::new(Task::Embed) }).await
    }

    /// Adds turns to the job that is gathering their session's, or starts one. The user's other
    /// sessions have gone quiet, so their jobs fall due.
    pub async fn extract(
        &mut self,
        session: &str,
        turns: &[Uuid],
        when: Extraction,
    ) -> Result<Uuid> {
        let mut job = NewJob::held_extraction(session, turns.to_vec());
        let Extraction::After { idle, turns: enough } = when else {
            return self.enqueue(job).await;
        };

        let hastened: Vec<(Uuid, bool)> = self
            .query_as(
                "UPDATE jobs SET
                     item_ids = CASE WHEN task = $3 THEN item_ids || $4 ELSE item_ids END,
                     run_at = CASE WHEN task = $3 AND cardinality(item_ids || $4) < $5 THEN $6 ELSE $7 END
                 WHERE project_id = $1 AND user_id = $2 AND kind = 'extract' AND state = 'queued'
                     AND attempts = 0 AND run_at > $7
                 RETURNING id, task = $3",
            )
            .bind(Json(&job.task))
            .bind(turns)
            .bind(enough.cast_signed())
            .bind(self.now + idle)
            .bind(self.now)
            .fetch_all(&mut *self.tx)
            .await?;
        self.due.extend(hastened.iter().map(|&(id, _)| (id, Lane::Model)));
        if let Some(&(joined, _)) = hastened.iter().find(|(_, joined)| *joined) {
            return Ok(joined);
        }
        job.held = false;
        job.delay = if turns.len() < enough as usize { idle } else { Duration::ZERO };
        self.enqueue(job).await
    }
}

impl Read {
    /// The user's embedding jobs that are not done yet.
    pub async fn open_embed_jobs(&mut self) -> Result<Vec<Uuid>> {
        let open = self.scalar(
            "SELECT id FROM jobs
             WHERE project_id = $1 AND user_id = $2 AND kind = 'embed' AND state IN ('queued', 'running')",
        );
        Ok(open.fetch_all(&mut *self.tx).await?)
    }
}

impl Store {
    /// Those of `ids` that exist; with `user`, only that user's.
    pub async fn jobs(&self, project: Uuid, user: Option<&str>, ids: &[Uuid]) -> Result<Vec<Job>> {
        let jobs = sqlx::query_as(
            "SELECT * FROM jobs WHERE project_id = $1 AND id = ANY($3) AND user_id = coalesce($2, user_id)",
        );
        let jobs = jobs.bind(project).bind(user).bind(ids);
        Ok(jobs.fetch_all(&mut *self.tenant(project).await?).await?)
    }

    /// Newest first. No `states` means all.
    pub async fn list_jobs(
        &self,
        project: Uuid,
        user: Option<&str>,
        states: &[String],
        before: Option<Uuid>,
        limit: u32,
    ) -> Result<Vec<Job>> {
        // Two statements, since each has an index of its own.
        let whose = if user.is_some() { "user_id = $2" } else { "$2::text IS NULL" };
        let jobs = sqlx::query_as(sqlx::AssertSqlSafe(format!(
            "SELECT * FROM jobs WHERE project_id = $1 AND {whose}
                 AND (cardinality($3::text[]) = 0 OR state = ANY($3)) AND id < $4
             ORDER BY id DESC LIMIT $5"
        )))
        .bind(project)
        .bind(user)
        .bind(states)
        .bind(before.unwrap_or(Uuid::max()))
        .bind(i64::from(limit));
        Ok(jobs.fetch_all(&mut *self.tenant(project).await?).await?)
    }

    pub async fn requeue(&self, job: &Job) -> Result<Job> {
        let mut tx = self.tenant(job.owner.project).await?;
        let requeued = sqlx::query_as(
            "UPDATE jobs SET state = 'queued', strikes = 0, run_at = now(), finished_at = NULL
             WHERE project_id = $1 AND user_id = $2 AND id = $3 AND state = 'dead' RETURNING *",
        )
        .bind(job.owner.project)
        .bind(&job.owner.user)
        .bind(job.id)
        .fetch_optional(&mut *tx)
        .await?;
        tx.commit().await?;
        requeued.ok_or_else(|| Error::WrongState(format!("the job is {}, not dead", job.state)))
    }

    /// Queues the held jobs, and gives their number and that of their turns.
    pub async fn release_held(&self, project: Uuid, user: Option<&str>) -> Result<(i64, i64)> {
        let mut tx = self.tenant(project).await?;
        let extracting = sqlx::query_scalar("SELECT extracting FROM installation");
        if !extracting.fetch_one(&mut *tx).await? {
            return Err(Error::WrongState("the writers have no model to extract with".into()));
        }
        let counts = sqlx::query_as(
            "WITH released AS (
                 UPDATE jobs SET state = 'queued', run_at = created_at
                 WHERE project_id = $1 AND ($2::text IS NULL OR user_id = $2) AND state = 'held'
                 RETURNING cardinality(item_ids) AS turns)
             SELECT count(*), coalesce(sum(turns), 0) FROM released",
        );
        let counts = counts.bind(project).bind(user).fetch_one(&mut *tx).await?;
        tx.commit().await?;
        Ok(counts)
    }
}
