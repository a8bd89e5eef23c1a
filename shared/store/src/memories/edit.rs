//! Changes that a caller makes to a memory.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use keepsake_recall::MemoryType;
use sqlx::types::Json;
use uuid::Uuid;

use super::upsert::wording;
use super::{NewMemory, Record, State};
use crate::{Error, Labels, Result, Write};

/// `None` leaves a field as it is.
#[derive(Default)]
pub struct Edit {
    /// The version that the caller saw.
    pub if_version: Option<i64>,
    pub text: Option<String>,
    pub memory_type: Option<MemoryType>,
    pub importance: Option<f32>,
    pub category: Option<String>,
    pub standing: Option<bool>,
    pub pinned: Option<bool>,
    pub tags: Option<Vec<String>>,
    pub metadata: Option<BTreeMap<String, String>>,
    pub expires_at: Option<Option<DateTime<Utc>>>,
}

impl Record {
    /// Fails unless the memory is in one of `states`.
    pub fn require(&self, states: &[State]) -> Result<()> {
        let state: &str = self.state.into();
        let wrong = || Error::WrongState(format!("the memory is {state}"));
        states.contains(&self.state).then_some(()).ok_or_else(wrong)
    }
}

impl Write {
    pub async fn edit_memory(&mut self, id: Uuid, edit: Edit) -> Result<()> {
        let record = self.memory(id).await?;
        if edit.if_version.is_some_and(|version| version != record.version) {
            return Err(Error::Changed);
        }
        record.require(&[State::Current, State::Expired, State::Archived])?;
        if let Some(text) = edit.text.filter(|text| *text != record.item.text) {
            self.reword(&record, &text).await?;
        }
        let update = self
            .query(
                "UPDATE items SET version = $4, memory_type = coalesce($5, memory_type),
                     importance = coalesce($6, importance), category = coalesce($7, category),
                     standing = coalesce($8, standing), pinned = coalesce($9, pinned),
                     tags = coalesce($10, tags), metadata = coalesce($11, metadata), expires_at = $12
                 WHERE project_id = $1 AND user_id = $2 AND id = $3",
            )
            .bind(id)
            .bind(self.version)
            .bind(edit.memory_type.map(<&str>::from))
            .bind(edit.importance)
            .bind(edit.category)
            .bind(edit.standing)
            .bind(edit.pinned)
            .bind(edit.tags)
            .bind(edit.metadata.map(Json))
            .bind(edit.expires_at.unwrap_or(record.memory().expires_at));
        self.run(update).await.map(drop)
    }

    /// The memory keeps its id. Its former text, with the words behind it, becomes its predecessor.
    async fn reword(&mut self, record: &Record, text: &str) -> Result<()> {
        let (item, memory) = (&record.item, record.memory());
        let former = NewMemory {
            memory_type: memory.memory_type,
            importance: memory.importance,
            category: memory.category.clone(),
            standing: memory.standing,
            key: record.key.clone(),
            occurred_on: memory.occurred_on,
            labels: Labels::of(item),
            ..NewMemory::new(&item.text, memory.origin)
        };
        let former = self.insert_memory(&former, item.time).await?;
        let update = self
            .query(
                "WITH words AS (
                     UPDATE provenance SET item_id = $4 WHERE project_id = $1 AND user_id = $2 AND item_id = $3
                 ), replies AS (
                     UPDATE provenance SET source_id = $4
                     WHERE project_id = $1 AND user_id = $2 AND source_id = $3
                 ), earlier AS (
                     UPDATE items SET superseded_by = $4, version = $5
                     WHERE project_id = $1 AND user_id = $2 AND superseded_by = $3)
                 UPDATE items SET text = $6, wording = $7, said_at = $8, affirmed_at = $8,
                     origin = 'backend', version = $5
                 WHERE project_id = $1 AND user_id = $2 AND id = $3",
            )
            .bind(item.id)
            .bind(former)
            .bind(self.version)
            .bind(text)
            .bind(wording(text))
            .bind(self.now);
        self.run(update).await?;
        let (old, new) = (self.memory(former).await?, self.memory(item.id).await?);
        self.supersede(&old, &new, self.now).await?;
        self.embed_again(vec![item.id, former]).await
    }

    /// `id` holds. Those in conflict with it become its history, unless they hold too.
    pub async fn resolve_conflict(&mut self, id: Uuid, keep_both: bool) -> Result<()> {
        let winner = self.memory(id).await?;
        winner.require(&[State::Current])?;
        let disputing = self.scalar(
            "SELECT id FROM items WHERE project_id = $1 AND user_id = $2 AND conflicts_with = $3",
        );
        let mut rivals: Vec<Uuid> = disputing.bind(id).fetch_all(&mut *self.tx).await?;
        rivals.extend(winner.memory().conflicts_with);
        if rivals.is_empty() {
            return Err(Error::WrongState("the memory is in no conflict".into()));
        }
        self.set_conflict(id, None).await?;
        for rival in self.memories(&rivals).await? {
            if !keep_both {
                self.supersede(&rival, &winner, self.now).await?;
            } else if rival.memory().conflicts_with == Some(id) {
                self.set_conflict(rival.item.id, None).await?;
            }
        }
        Ok(())
    }
}
