//! Taking memories out of recall, restorably.

use chrono::{DateTime, Utc};
use keepsake_recall::Origin;
use uuid::Uuid;

use super::{NewMemory, State};
use crate::erasure::Topic;
use crate::{Labels, Result, Span, Write};

impl Write {
    pub async fn archive_memory(&mut self, id: Uuid) -> Result<()> {
        self.memory(id).await?.require(&[State::Current, State::Expired, State::Archived])?;
        self.archive(&[id], self.now).await
    }

    /// An expired memory can no longer mark its turns as outdated once it is hidden, so the mark
    /// moves to them.
    pub(crate) async fn archive(&mut self, ids: &[Uuid], now: DateTime<Utc>) -> Result<()> {
        let update = self.query(
            "WITH archived AS (
                 UPDATE items SET hidden = 'archived', version = $4,
                     hidden_at = CASE WHEN hidden IS NULL THEN $5 ELSE hidden_at END
                 WHERE project_id = $1 AND user_id = $2 AND id = ANY($3)
                 RETURNING id, expires_at
             ), marks AS (
                 SELECT source_id, expires_at FROM archived a, LATERAL (
                     SELECT source_id FROM provenance
                     WHERE project_id = $1 AND user_id = $2 AND item_id = a.id AND relation <> 'input' OFFSET 0) p
                 WHERE expires_at <= $5)
             UPDATE items t SET superseded_at = marks.expires_at, version = $4 FROM marks
             WHERE project_id = $1 AND user_id = $2 AND id = source_id
                 AND id = ANY(ARRAY(SELECT source_id FROM marks))",
        );
        self.run(update.bind(ids).bind(self.version).bind(now)).await.map(drop)
    }

    /// A user's "forget about `topic`", said at `request`: hides `memories`, any other that names
    /// the topic, and every turn that erasing them would touch. Gives the number of memories.
    pub async fn withdraw(
        &mut self,
        topic: &str,
        memories: &[Uuid],
        request: &Span,
        labels: &Labels,
    ) -> Result<u32> {
        let topic_words = Topic::new(topic);
        let mut named = self.chat_memories(labels).await?;
        named.retain(|(id, text)| memories.contains(id) || topic_words.is_named_in(text));
        let mut ids: Vec<_> = named.into_iter().map(|(id, _)| id).collect();
        if ids.is_empty() && topic_words.is_named_in(topic) {
            // Only turns speak of it. They hang on a memory all the same, to be restored or erased.
            let handle =
                NewMemory { labels: labels.clone(), ..NewMemory::new(topic, Origin::User) };
            ids.push(self.insert_memory(&handle, self.now).await?);
        }

        let mut turns = Vec::new();
        for &id in &ids {
            self.link_words(id, "mention", std::slice::from_ref(request)).await?;
            let versions = self.with_earlier_versions(id).await?;
            let spans = self.words_of(&versions, &[], Some(topic), None).await?;
            self.link_words(id, "mention", &spans).await?;
            turns.extend(spans.iter().map(|span| span.turn));
            self.set_withdrawn(&versions, true).await?;
        }
        let summaries = self.derived_from(&turns).await?;
        self.delete_items(&summaries).await?;
        self.settle_hidden_turns(&turns).await?;
        self.raise_epoch().await?;
        Ok(ids.len() as u32)
    }

    /// Makes a memory current again, with a fresh start against decay. An expiry that has passed
    /// is lifted.
    pub async fn restore_memory(&mut self, id: Uuid) -> Result<()> {
        let record = self.memory(id).await?;
        if record.state == State::Superseded {
            self.revive(&record).await?;
        }
        let mut turns = record.memory().sources.clone();
        let restore = self.query(
            "WITH marks AS (
                 UPDATE items SET superseded_at = NULL, version = $4
                 WHERE project_id = $1 AND user_id = $2 AND id = ANY($5) AND superseded_at = $6)
             UPDATE items SET hidden = nullif(hidden, 'archived'), recorded_at = now(), version = $4,
                 expires_at = CASE WHEN expires_at > now() OR hidden = 'withdrawn' THEN expires_at END
             WHERE project_id = $1 AND user_id = $2 AND id = $3",
        );
        let expiry = record.memory().expires_at;
        self.run(restore.bind(id).bind(self.version).bind(&turns).bind(expiry)).await?;
        if record.state == State::Withdrawn {
            let versions = self.with_earlier_versions(id).await?;
            self.set_withdrawn(&versions, false).await?;
            let earlier = self.memories(&versions).await?;
            turns.extend(earlier.iter().flat_map(|version| &version.memory().sources));
            self.settle_hidden_turns(&turns).await?;
            // Cached recent turns lack those that are back.
            self.raise_epoch().await?;
        }
        self.embed(vec![id]).await.map(drop)
    }

    /// The id and text of what a chat may withdraw: not what the backend wrote, nor another
    /// agent's private memories.
    async fn chat_memories(&mut self, labels: &Labels) -> Result<Vec<(Uuid, String)>> {
        let memories = self.query_as(
            "SELECT id, text FROM items WHERE project_id = $1 AND user_id = $2 AND kind = 'memory'
                 AND origin NOT IN ('backend', 'summary') AND hidden IS DISTINCT FROM 'withdrawn'
                 AND (NOT private OR agent_id = $3)",
        );
        Ok(memories.bind(&labels.agent).fetch_all(&mut *self.tx).await?)
    }

    async fn set_withdrawn(&mut self, ids: &[Uuid], withdrawn: bool) -> Result<()> {
        let update = self.query(
            "UPDATE items SET version = $4, hidden = CASE WHEN $5 THEN 'withdrawn' END, hidden_at = now()
             WHERE project_id = $1 AND user_id = $2 AND id = ANY($3)",
        );
        self.run(update.bind(ids).bind(self.version).bind(withdrawn)).await.map(drop)
    }

    /// A turn is hidden for as long as a withdrawn memory is linked to it.
    pub(crate) async fn settle_hidden_turns(&mut self, turns: &[Uuid]) -> Result<()> {
        let update = self.query(
            "UPDATE items t SET version = $4, hidden = (
                 SELECT 'withdrawn' FROM provenance p
                 WHERE project_id = $1 AND user_id = $2 AND source_id = t.id AND relation <> 'input'
                     AND (SELECT hidden FROM items WHERE project_id = $1 AND user_id = $2 AND id = p.item_id) = 'withdrawn'
                 LIMIT 1)
             WHERE project_id = $1 AND user_id = $2 AND id = ANY($3)",
        );
        self.run(update.bind(turns).bind(self.version)).await.map(drop)
    }
}
