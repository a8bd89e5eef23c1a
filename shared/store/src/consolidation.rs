//! Finds what is due to be consolidated: users with new memories, and sessions that went idle.

use std::time::Duration;

use chrono::{DateTime, Utc};
use sqlx::FromRow;
use uuid::Uuid;

use crate::jobs::{NewJob, Task};
use crate::{Owner, Read, Result, Store, Write};

/// A shorter session is recalled as well from its turns.
const FEWEST_TURNS_SUMMARISED: i64 = 6;
const MOST_TURNS_SUMMARISED: i64 = 400;

#[derive(FromRow)]
pub struct IdleSession {
    #[sqlx(flatten)]
    pub owner: Owner,
    session_id: String,
}

/// A current memory that may be merged with another.
#[derive(Debug, FromRow)]
pub struct Mergeable {
    pub id: Uuid,
    pub seq: i64,
    pub text: String,
    /// Only memories with equal terms are merged: audience, origin, key, dates, tags and metadata.
    pub terms: String,
    /// It was stored after the user's last search for duplicates.
    pub is_new: bool,
}

impl Store {
    /// Users with memories that have not been searched for duplicates, longest waiting first.
    pub async fn users_to_deduplicate(&self, project: Uuid, limit: u32) -> Result<Vec<Owner>> {
        let users = sqlx::query_as(
            "SELECT project_id, user_id FROM users u WHERE project_id = $1
                 AND deduplicated_seq < (
                     SELECT max(seq) FROM items WHERE project_id = $1 AND user_id = u.user_id AND kind = 'memory')
                 AND NOT EXISTS (
                     SELECT FROM jobs WHERE project_id = $1 AND user_id = u.user_id
                         AND kind = 'deduplicate' AND state IN ('queued', 'running'))
             ORDER BY deduplicated_seq LIMIT $2",
        );
        let users = users.bind(project).bind(i64::from(limit));
        Ok(users.fetch_all(&mut *self.tenant(project).await?).await?)
    }

    /// Sessions last written to before `cutoff`, with no summary and no turn that is held or
    /// awaits extraction. Summaries that are still queued count against `limit`.
    pub async fn idle_sessions(
        &self,
        project: Uuid,
        cutoff: DateTime<Utc>,
        limit: u32,
    ) -> Result<Vec<IdleSession>> {
        let sessions = sqlx::query_as(
            "SELECT project_id, user_id, session_id FROM sessions s
             WHERE project_id = $1 AND NOT summarised AND written_at < $2
                 AND EXISTS (
                     SELECT FROM items WHERE project_id = $1 AND user_id = s.user_id AND kind = 'turn'
                         AND session_id = s.session_id OFFSET $4 - 1)
                 AND NOT EXISTS (
                     SELECT FROM jobs WHERE project_id = $1 AND user_id = s.user_id
                         AND task ->> 'session' = s.session_id AND state <> 'done')
             ORDER BY written_at LIMIT greatest(0, $3 - (
                 SELECT count(*) FROM jobs WHERE lane = 'model' AND project_id = $1
                     AND kind = 'summarise' AND state IN ('queued', 'running')))",
        )
        .bind(project)
        .bind(cutoff)
        .bind(i64::from(limit))
        .bind(FEWEST_TURNS_SUMMARISED);
        Ok(sessions.fetch_all(&mut *self.tenant(project).await?).await?)
    }
}

impl Read {
    /// Oldest first.
    pub async fn mergeable(&mut self) -> Result<Vec<Mergeable>> {
        let memories = self.query_as(
            "SELECT id, seq, text, seq > deduplicated_seq AS is_new, ROW(
                 CASE WHEN private THEN agent_id END, origin, key, occurred_on, expires_at, tags, metadata
             )::text AS terms
             FROM items i JOIN users USING (project_id, user_id)
             WHERE project_id = $1 AND user_id = $2 AND kind = 'memory' AND origin <> 'summary'
                 AND hidden IS NULL AND superseded_at IS NULL AND coalesce(expires_at > now(), true)
                 AND conflicts_with IS NULL AND NOT EXISTS (
                     SELECT FROM items WHERE project_id = $1 AND user_id = $2 AND conflicts_with = i.id)
             ORDER BY seq",
        );
        Ok(memories.fetch_all(&mut *self.tx).await?)
    }
}

impl Write {
    pub async fn mark_deduplicated(&mut self) -> Result<()> {
        let mark = self.query(
            "UPDATE users SET deduplicated_seq = (
                 SELECT coalesce(max(seq), 0) FROM items WHERE project_id = $1 AND user_id = $2 AND kind = 'memory')
             WHERE project_id = $1 AND user_id = $2",
        );
        self.run(mark).await.map(drop)
    }

    /// Queues the summary of a session's last turns, unless it has been queued or resumed since.
    pub async fn queue_summary(
        &mut self,
        session: &IdleSession,
        cutoff: DateTime<Utc>,
        delay: Duration,
    ) -> Result<()> {
        let turns = self.scalar(
            "WITH marked AS (
                 UPDATE sessions SET summarised = true
                 WHERE project_id = $1 AND user_id = $2 AND session_id = $3 AND NOT summarised
                     AND written_at < $4 RETURNING session_id)
             SELECT id FROM items JOIN marked USING (session_id)
             WHERE project_id = $1 AND user_id = $2 AND kind = 'turn' ORDER BY seq DESC LIMIT $5",
        );
        let turns = turns.bind(&session.session_id).bind(cutoff).bind(MOST_TURNS_SUMMARISED);
        let item_ids: Vec<Uuid> = turns.fetch_all(&mut *self.tx).await?;
        // An imported session may bring its summary along.
        if !item_ids.is_empty() && !self.is_summarised(&item_ids).await? {
            let task = Task::Summarise { session: session.session_id.clone() };
            self.enqueue(NewJob { item_ids, delay, ..NewJob::new(task) }).await?;
        }
        Ok(())
    }

    async fn is_summarised(&mut self, turns: &[Uuid]) -> Result<bool> {
        let derived = self.derived_from(turns).await?;
        let derived = self.memories(&derived).await?;
        Ok(derived.iter().any(|record| record.memory().origin == keepsake_recall::Origin::Summary))
    }
}
