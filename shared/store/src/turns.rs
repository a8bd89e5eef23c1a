//! What was said, by whom, and when.

use chrono::{DateTime, Utc};
use keepsake_recall::{Item, Role};
use sqlx::types::Json;
use uuid::Uuid;

use crate::items::{select_items, unwrap_rows};
use crate::{Labels, Read, Result, Write};

#[derive(Clone)]
pub struct NewTurn {
    pub role: Role,
    pub speaker: String,
    pub text: String,
    /// Now by default.
    pub time: Option<DateTime<Utc>>,
    pub external_id: Option<String>,
}

impl NewTurn {
    pub fn now(role: Role, text: &str) -> Self {
        Self { role, speaker: String::new(), text: text.into(), time: None, external_id: None }
    }
}

/// A stored turn with the role and text of one that was looked for.
#[derive(sqlx::FromRow)]
pub struct TurnCopy {
    position: i64,
    pub id: Uuid,
    pub seq: i64,
    pub session_id: String,
    pub said_at: DateTime<Utc>,
    pub hidden: bool,
}

impl TurnCopy {
    /// The index of the turn that it is a copy of.
    pub fn at(&self) -> usize {
        self.position as usize - 1
    }
}

impl Write {
    pub async fn add_turns(
        &mut self,
        session: &str,
        turns: &[NewTurn],
        labels: &Labels,
    ) -> Result<Vec<Uuid>> {
        let ids: Vec<_> = turns.iter().map(|_| Uuid::now_v7()).collect();
        let insert = self
            .query(
                "WITH added AS (
                     INSERT INTO items (project_id, user_id, version, kind, session_id, agent_id, private,
                         tags, metadata, id, role, speaker, text, said_at, external_id)
                     SELECT $1, $2, $3, 'turn', $4, $5, $6, $7, $8, *
                     FROM unnest($9, $10, $11, $12, $13, $14)
                     RETURNING said_at)
                 INSERT INTO sessions AS s (project_id, user_id, session_id, version, started_at, last_turn_at)
                 SELECT $1, $2, $4, $3, min(said_at), max(said_at) FROM added
                 ON CONFLICT (project_id, user_id, session_id) DO UPDATE SET
                     version = $3, written_at = now(),
                     started_at = least(s.started_at, excluded.started_at),
                     last_turn_at = greatest(s.last_turn_at, excluded.last_turn_at)",
            )
            .bind(self.version)
            .bind(session)
            .bind(&labels.agent)
            .bind(labels.private)
            .bind(&labels.tags)
            .bind(Json(&labels.metadata))
            .bind(&ids)
            .bind(turns.iter().map(|t| t.role.into()).collect::<Vec<&str>>())
            .bind(turns.iter().map(|t| t.speaker.as_str()).collect::<Vec<_>>())
            .bind(turns.iter().map(|t| t.text.as_str()).collect::<Vec<_>>())
            .bind(turns.iter().map(|t| t.time.unwrap_or(self.now)).collect::<Vec<_>>())
            .bind(turns.iter().map(|t| t.external_id.as_deref()).collect::<Vec<_>>());
        self.run(insert).await?;
        Ok(ids)
    }
}

impl Read {
    /// The last few copies of each of `turns`, in their order and then newest first. Turns that are
    /// private to an agent do not count.
    pub async fn copies_of(&mut self, turns: &[NewTurn]) -> Result<Vec<TurnCopy>> {
        let copies = self
            .query_as(
                "SELECT position, copy.*
                 FROM unnest($3::text[], $4::text[]) WITH ORDINALITY sent (role, text, position),
                     LATERAL (
                         SELECT id, seq, session_id, said_at, hidden IS NOT NULL AS hidden FROM items i
                         WHERE project_id = $1 AND user_id = $2 AND kind = 'turn' AND NOT private
                             AND md5(i.text) = md5(sent.text) AND i.role = sent.role
                         ORDER BY seq DESC LIMIT 8) copy
                 ORDER BY position, seq DESC",
            )
            .bind(turns.iter().map(|turn| turn.role.into()).collect::<Vec<&str>>())
            .bind(turns.iter().map(|turn| turn.text.as_str()).collect::<Vec<_>>());
        Ok(copies.fetch_all(&mut *self.tx).await?)
    }

    /// The user's version when the session last gained a turn; 0 for a new session.
    pub async fn session_version(&mut self, session: &str) -> Result<i64> {
        let version = self.scalar(
            "SELECT version FROM sessions WHERE project_id = $1 AND user_id = $2 AND session_id = $3",
        );
        Ok(version.bind(session).fetch_optional(&mut *self.tx).await?.unwrap_or(0))
    }

    /// The last `limit` turns whose `seq` is below `before`, oldest first.
    pub async fn turns_before(
        &mut self,
        session: &str,
        before: i64,
        limit: u32,
    ) -> Result<Vec<Item>> {
        let turns = self.query_as(select_items!(
            "AND i.kind = 'turn' AND i.session_id = $3 AND i.seq < $4 AND i.hidden IS NULL
             ORDER BY i.seq DESC LIMIT $5"
        ));
        let turns = turns.bind(session).bind(before).bind(i64::from(limit));
        let mut turns = unwrap_rows(turns.fetch_all(&mut *self.tx).await?);
        turns.reverse();
        Ok(turns)
    }

    /// The first `limit` turns whose `seq` is above `after`.
    pub async fn turns_after(
        &mut self,
        session: &str,
        after: i64,
        limit: u32,
    ) -> Result<Vec<Item>> {
        let turns = self.query_as(select_items!(
            "AND i.kind = 'turn' AND i.session_id = $3 AND i.seq > $4 AND i.hidden IS NULL
             ORDER BY i.seq LIMIT $5"
        ));
        let turns = turns.bind(session).bind(after).bind(i64::from(limit));
        Ok(unwrap_rows(turns.fetch_all(&mut *self.tx).await?))
    }
}
