//! Rows of the `items` table, as the items that recall works with.

use std::collections::BTreeMap;
use std::str::FromStr;

use keepsake_recall::{Chunk, Item, Kind, Memory, Turn};
use sqlx::postgres::PgRow;
use sqlx::types::Json;
use sqlx::{FromRow, Row};
use uuid::Uuid;

use crate::{Read, Result};

/// Who wrote an item, who may see it, and what the caller attached to it.
#[derive(Clone, Debug, Default)]
pub struct Labels {
    pub agent: Option<String>,
    pub private: bool,
    pub tags: Vec<String>,
    pub metadata: BTreeMap<String, String>,
}

impl Labels {
    /// The one agent that may see the item, if it is private.
    pub fn audience(&self) -> Option<&str> {
        self.agent.as_deref().filter(|_| self.private)
    }

    pub fn of(item: &Item) -> Self {
        let Item { agent, private, tags, metadata, .. } = item.clone();
        Self { agent, private, tags, metadata }
    }
}

/// What [`ItemRow`] reads of `items i`, with an expression for the text.
macro_rules! item_columns {
    ($text:literal) => {
        concat!(
            "i.id, i.seq, i.kind, ", $text, ", i.said_at, i.external_id, i.agent_id, i.private,
                 nullif(i.tags, '{}'), nullif(i.metadata, '{}'), i.superseded_at,
                 i.session_id, i.role, i.speaker,
                 i.memory_type, i.importance, i.category, i.origin, i.standing, i.pinned, i.uses,
                 i.occurred_on, i.expires_at, i.superseded_by, i.conflicts_with,
                 CASE WHEN i.kind = 'memory' THEN ARRAY(
                     SELECT DISTINCT source_id FROM provenance p
                     WHERE p.project_id = $1 AND p.user_id = $2 AND p.item_id = i.id
                         AND relation <> 'input' ORDER BY source_id) END AS sources,
                 i.document_id, i.title, i.headings, i.context"
        )
    };
}
pub(crate) use item_columns;

/// Selects the user's items for [`ItemRow`]; the arguments continue the query.
macro_rules! select_items {
    (extra: $extra:literal, $($rest:expr),*) => {
        concat!(
            "SELECT ", $crate::items::item_columns!("i.text"), $extra,
            " FROM items i WHERE i.project_id = $1 AND i.user_id = $2 ", $($rest),*
        )
    };
    ($($rest:expr),*) => { $crate::items::select_items!(extra: "", $($rest),*) };
}
pub(crate) use select_items;

pub(crate) struct ItemRow(pub Item);

impl FromRow<'_, PgRow> for ItemRow {
    /// The columns that every turn has are read by position, and their types are taken on trust:
    /// a cold user has thousands.
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        let superseded_at = row.try_get_unchecked::<Option<_>, _>(10)?;
        let kind = match row.try_get_unchecked(2)? {
            "turn" => Kind::Turn(Turn {
                session: row.try_get_unchecked(11)?,
                role: parse(row.try_get_unchecked(12)?)?,
                speaker: row.try_get_unchecked(13)?,
                outdated: superseded_at.is_some(),
            }),
            "memory" => Kind::Memory(Box::new(Memory {
                memory_type: parse(row.try_get("memory_type")?)?,
                importance: row.try_get("importance")?,
                category: row.try_get("category")?,
                origin: parse(row.try_get("origin")?)?,
                standing: row.try_get("standing")?,
                pinned: row.try_get("pinned")?,
                uses: row.try_get::<i32, _>("uses")?.cast_unsigned(),
                occurred_on: row.try_get("occurred_on")?,
                expires_at: row.try_get("expires_at")?,
                superseded_at,
                superseded_by: row.try_get("superseded_by")?,
                conflicts_with: row.try_get("conflicts_with")?,
                sources: row.try_get("sources")?,
            })),
            _ => Kind::Chunk(Box::new(Chunk {
                document_id: row.try_get("document_id")?,
                title: row.try_get("title")?,
                headings: row.try_get("headings")?,
                context: row.try_get("context")?,
            })),
        };
        Ok(Self(Item {
            id: row.try_get_unchecked(0)?,
            seq: row.try_get_unchecked(1)?,
            text: row.try_get_unchecked::<Option<_>, _>(3)?.unwrap_or_default(),
            time: row.try_get_unchecked(4)?,
            external_id: row.try_get_unchecked(5)?,
            agent: row.try_get_unchecked(6)?,
            private: row.try_get_unchecked(7)?,
            tags: row.try_get_unchecked::<Option<_>, _>(8)?.unwrap_or_default(),
            metadata: row
                .try_get_unchecked::<Option<Json<_>>, _>(9)?
                .map(|json| json.0)
                .unwrap_or_default(),
            kind,
            passages: Vec::new(),
        }))
    }
}

pub(crate) fn parse<T: FromStr<Err = strum::ParseError>>(name: &str) -> sqlx::Result<T> {
    name.parse().map_err(|error| sqlx::Error::Decode(Box::new(error)))
}

pub(crate) fn unwrap_rows(rows: Vec<ItemRow>) -> Vec<Item> {
    rows.into_iter().map(|row| row.0).collect()
}

impl Read {
    /// Those of `ids` that exist and are not hidden, in the order they were stored.
    pub async fn items(&mut self, ids: &[Uuid]) -> Result<Vec<Item>> {
        let sql = select_items!("AND i.id = ANY($3) AND i.hidden IS NULL ORDER BY i.seq");
        Ok(unwrap_rows(self.query_as(sql).bind(ids).fetch_all(&mut *self.tx).await?))
    }

    /// Whether all of `ids` are still there, in sight and as they were at `version`.
    pub async fn unchanged_since(&mut self, ids: &[Uuid], version: i64) -> Result<bool> {
        let unchanged = self.scalar(
            "SELECT $3 <@ ARRAY(SELECT id FROM items
                 WHERE project_id = $1 AND user_id = $2 AND id = ANY($3) AND version <= $4)",
        );
        Ok(unchanged.bind(ids).bind(version).fetch_one(&mut *self.tx).await?)
    }

    /// Those of `ids` that exist, hidden or not.
    pub(crate) async fn items_even_hidden(&mut self, ids: &[Uuid]) -> Result<Vec<Item>> {
        let sql = select_items!("AND i.id = ANY($3) ORDER BY i.seq");
        Ok(unwrap_rows(self.query_as(sql).bind(ids).fetch_all(&mut *self.tx).await?))
    }
}
