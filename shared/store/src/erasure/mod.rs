//! Forgetting, for good.

mod echoes;
mod words;

use chrono::{DateTime, Utc};
pub use echoes::Topic;
use serde::{Deserialize, Serialize};
use sqlx::FromRow;
use sqlx::types::Json;
use uuid::Uuid;

use crate::jobs::Task;
use crate::{Error, Owner, Read, Result, Store, Write};

#[derive(Clone, Debug, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Scope {
    Memory(Uuid),
    Session(String),
    Document(String),
    User,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Counts {
    pub memories: u32,
    pub turns: u32,
    pub redacted_turns: u32,
    pub sessions: u32,
    pub documents: u32,
    pub state_keys: u32,
}

impl std::ops::AddAssign for Counts {
    fn add_assign(&mut self, more: Self) {
        self.memories += more.memories;
        self.turns += more.turns;
        self.redacted_turns += more.redacted_turns;
        self.sessions += more.sessions;
        self.documents += more.documents;
        self.state_keys += more.state_keys;
    }
}

/// The audit record of an erasure.
#[derive(Debug, FromRow)]
pub struct Erasure {
    pub id: Uuid,
    pub scope: String,
    pub key_id: Option<Uuid>,
    #[sqlx(json)]
    pub counts: Counts,
    pub erased_at: DateTime<Utc>,
}

impl Write {
    /// `key` is who asked. After the commit, call [`Store::purge_cache`].
    pub async fn erase(&mut self, scope: &Scope, key: Option<Uuid>) -> Result<Erasure> {
        let counts = match scope {
            Scope::Memory(id) => {
                self.memory(*id).await?;
                let versions = self.with_earlier_versions(*id).await?;
                self.erase_items(versions, &[]).await?
            }
            Scope::Session(session) => self.erase_session(session).await?,
            Scope::Document(id) => self.erase_document(id).await?,
            Scope::User => {
                let counts = self.erase_user().await?;
                Counts { state_keys: self.erase_state().await?, ..counts }
            }
        };
        self.raise_epoch().await?;
        // A fingerprint could confirm a guess at what was said.
        let record = self.query_as(
            "WITH cleared AS (
                 UPDATE receipts SET fingerprint = NULL
                 WHERE project_id = $1 AND user_id = $2 AND fingerprint IS NOT NULL)
             INSERT INTO erasures VALUES ($1, $2, $3, $4, $5, $6) RETURNING *",
        );
        let record =
            record.bind(Uuid::now_v7()).bind(<&str>::from(scope)).bind(key).bind(Json(counts));
        Ok(record.fetch_one(&mut *self.tx).await?)
    }

    async fn erase_session(&mut self, session: &str) -> Result<Counts> {
        let turns = self.scalar(
            "SELECT id FROM items WHERE project_id = $1 AND user_id = $2 AND kind = 'turn' AND session_id = $3",
        );
        let turns: Vec<Uuid> = turns.bind(session).fetch_all(&mut *self.tx).await?;
        let resting_on_it = self.scalar(
            "SELECT item_id FROM (
                 SELECT item_id, bool_or(relation = 'support') AS supports FROM provenance
                 WHERE project_id = $1 AND user_id = $2 AND source_id = ANY($3) GROUP BY item_id) linked
             WHERE (SELECT origin <> 'backend' AND (supports OR hidden = 'withdrawn') FROM items
                    WHERE project_id = $1 AND user_id = $2 AND id = linked.item_id)
                 AND NOT EXISTS (
                     SELECT FROM provenance WHERE project_id = $1 AND user_id = $2 AND item_id = linked.item_id
                         AND relation = 'support' AND source_id <> ALL($3) OFFSET 0)",
        );
        let memories = resting_on_it.bind(&turns).fetch_all(&mut *self.tx).await?;
        let counts = self.erase_items(memories, &turns).await?;
        let rest = self.query(
            "WITH jobs AS (
                 DELETE FROM jobs WHERE project_id = $1 AND user_id = $2 AND task ->> 'session' = $3)
             DELETE FROM sessions WHERE project_id = $1 AND user_id = $2 AND session_id = $3",
        );
        Ok(Counts { sessions: self.run(rest.bind(session)).await?, ..counts })
    }

    /// Deletes memories and turns, with the words that repeat them and the summaries of either.
    async fn erase_items(&mut self, mut memories: Vec<Uuid>, turns: &[Uuid]) -> Result<Counts> {
        if memories.is_empty() && turns.is_empty() {
            return Ok(Counts::default());
        }
        let words = self.words_of(&memories, turns, None, None).await?;
        let redacted = self.redact(words).await?;
        memories.extend(self.derived_from(&[&memories, turns, &redacted].concat()).await?);
        let counts = Counts {
            memories: self.delete_items(&memories).await?,
            turns: self.delete_items(turns).await?,
            redacted_turns: redacted.len() as u32,
            ..Counts::default()
        };
        self.settle_hidden_turns(&redacted).await?;
        Ok(counts)
    }

    async fn erase_user(&mut self) -> Result<Counts> {
        for delete in [
            "DELETE FROM vectors WHERE project_id = $1 AND user_id = $2",
            "DELETE FROM provenance WHERE project_id = $1 AND user_id = $2",
            "DELETE FROM jobs WHERE project_id = $1 AND user_id = $2 AND kind NOT IN ('purge', 'maintain')",
            "UPDATE users SET time_zone = NULL, last_active_at = NULL, model_id = (SELECT model_id FROM installation)
             WHERE project_id = $1 AND user_id = $2",
        ] {
            self.run(self.query(delete)).await?;
        }
        let (memories, turns): (i64, i64) = self
            .query_as(
                "WITH gone AS (DELETE FROM items WHERE project_id = $1 AND user_id = $2 RETURNING kind)
                 SELECT count(*) FILTER (WHERE kind = 'memory'), count(*) FILTER (WHERE kind = 'turn') FROM gone",
            )
            .fetch_one(&mut *self.tx)
            .await?;
        let sessions = self.query("DELETE FROM sessions WHERE project_id = $1 AND user_id = $2");
        let sessions = self.run(sessions).await?;
        let documents = self.query("DELETE FROM documents WHERE project_id = $1 AND user_id = $2");
        let counts = Counts { documents: self.run(documents).await?, ..Counts::default() };
        Ok(Counts { memories: memories as u32, turns: turns as u32, sessions, ..counts })
    }

    /// The summaries and merged duplicates that were made from any of `inputs`.
    pub(crate) async fn derived_from(&mut self, inputs: &[Uuid]) -> Result<Vec<Uuid>> {
        let derived = self.scalar(
            "SELECT id FROM items WHERE project_id = $1 AND user_id = $2 AND origin <> 'backend'
                 AND id = ANY(ARRAY(
                     SELECT item_id FROM provenance WHERE project_id = $1 AND user_id = $2
                         AND source_id = ANY($3) AND relation = 'input'))",
        );
        Ok(derived.bind(inputs).fetch_all(&mut *self.tx).await?)
    }

    /// What a deleted memory replaced stays history. The caller raises the epoch.
    pub(crate) async fn delete_items(&mut self, ids: &[Uuid]) -> Result<u32> {
        let delete =
            self.query("DELETE FROM items WHERE project_id = $1 AND user_id = $2 AND id = ANY($3)");
        let deleted = self.run(delete.bind(ids)).await?;
        for unlink in [
            "UPDATE items SET superseded_by = NULL, version = $4
             WHERE project_id = $1 AND user_id = $2 AND superseded_by = ANY($3)",
            "UPDATE items SET conflicts_with = NULL, version = $4
             WHERE project_id = $1 AND user_id = $2 AND conflicts_with = ANY($3)",
        ] {
            self.run(self.query(unlink).bind(ids).bind(self.version)).await?;
        }
        Ok(deleted)
    }
}

impl Read {
    /// What erasing the user would count.
    pub async fn count_all(&mut self) -> Result<Counts> {
        let counts = self.scalar::<Json<Counts>>(
            "SELECT jsonb_build_object(
                 'memories', count(*) FILTER (WHERE kind = 'memory'), 'turns', count(*) FILTER (WHERE kind = 'turn'),
                 'sessions', (SELECT count(*) FROM sessions WHERE project_id = $1 AND user_id = $2),
                 'documents', (SELECT count(*) FROM documents WHERE project_id = $1 AND user_id = $2),
                 'state_keys', (SELECT count(*) FROM state WHERE project_id = $1 AND user_id = $2
                     AND latest AND value IS NOT NULL))
             FROM items WHERE project_id = $1 AND user_id = $2",
        );
        Ok(counts.fetch_one(&mut *self.tx).await?.0)
    }

    pub async fn erasure(&mut self, id: Uuid) -> Result<Erasure> {
        let record = self
            .query_as("SELECT * FROM erasures WHERE project_id = $1 AND user_id = $2 AND id = $3");
        Ok(record.bind(id).fetch_one(&mut *self.tx).await?)
    }

    /// Newest first.
    pub async fn erasures(&mut self, before: Option<Uuid>, limit: u32) -> Result<Vec<Erasure>> {
        let records = self.query_as(
            "SELECT * FROM erasures WHERE project_id = $1 AND user_id = $2 AND id < $3
             ORDER BY id DESC LIMIT $4",
        );
        Ok(records
            .bind(before.unwrap_or(Uuid::max()))
            .bind(i64::from(limit))
            .fetch_all(&mut *self.tx)
            .await?)
    }
}

impl Store {
    /// Removes from Redis, now, every epoch of the user's that a job is still to remove. Gives
    /// false if Redis is away; the jobs then see to it.
    pub async fn purge_cache(&self, owner: &Owner) -> Result<bool> {
        let mut read = self.read(owner).await?;
        let pending = read.scalar(
            "SELECT task FROM jobs WHERE project_id = $1 AND user_id = $2 AND kind = 'purge'
                 AND state IN ('queued', 'running')",
        );
        let pending: Vec<Json<Task>> = pending.fetch_all(&mut *read.tx).await?;
        drop(read);
        for task in pending {
            let Task::Purge { epoch } = task.0 else { continue };
            match self.cache.purge(owner, epoch).await {
                Err(Error::Cache(_)) => return Ok(false),
                outcome => outcome?,
            }
        }
        Ok(true)
    }
}
