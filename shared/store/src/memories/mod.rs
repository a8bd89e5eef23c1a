//! Memories: reading them here; forming, editing and hiding them in the modules below.

mod arrivals;
mod duplicates;
mod edit;
mod hide;
mod upsert;

use chrono::{DateTime, Utc};
use keepsake_recall::{Filter, Item, Kind, Memory};
use sqlx::postgres::PgRow;
use sqlx::types::Json;
use sqlx::{FromRow, Row};
use uuid::Uuid;

use crate::items::{ItemRow, select_items};
use crate::{Error, Read, Result};
pub use edit::Edit;
pub(crate) use upsert::wording;
pub use upsert::{Effect, NewMemory, Relation};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum State {
    Current,
    Superseded,
    Expired,
    Archived,
    Withdrawn,
}

/// A memory with all that is kept about it.
#[derive(Clone, Debug)]
pub struct Record {
    pub item: Item,
    pub state: State,
    pub version: i64,
    pub key: Option<String>,
    pub recorded_at: DateTime<Utc>,
    /// When it was last said.
    pub affirmed_at: DateTime<Utc>,
    pub uses: i32,
    pub last_used_at: Option<DateTime<Utc>>,
}

impl Record {
    pub fn memory(&self) -> &Memory {
        match &self.item.kind {
            Kind::Memory(memory) => memory,
            _ => unreachable!("records are selected by kind"),
        }
    }
}

macro_rules! select_records {
    ($($rest:expr),*) => {
        concat!(
            "SELECT r.*, coalesce(u.count, 0) AS use_count, u.last_used_at FROM (",
            select_items!(
                extra: ", i.version, i.key, i.recorded_at, i.affirmed_at, coalesce(i.hidden, CASE
                    WHEN i.superseded_at IS NOT NULL THEN 'superseded'
                    WHEN i.expires_at <= now() THEN 'expired' ELSE 'current' END) AS state,
                    i.tags, i.metadata",
                "AND i.memory_type IS NOT NULL"
            ),
            ") r LEFT JOIN LATERAL (
                 SELECT * FROM memory_uses WHERE project_id = $1 AND user_id = $2 AND item_id = r.id OFFSET 0
             ) u ON true ",
            $($rest),*
        )
    };
}

impl FromRow<'_, PgRow> for Record {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        Ok(Self {
            item: ItemRow::from_row(row)?.0,
            state: crate::items::parse(row.try_get("state")?)?,
            version: row.try_get("version")?,
            key: row.try_get("key")?,
            recorded_at: row.try_get("recorded_at")?,
            affirmed_at: row.try_get("affirmed_at")?,
            uses: row.try_get("use_count")?,
            last_used_at: row.try_get("last_used_at")?,
        })
    }
}

pub struct Listing<'a> {
    pub filter: &'a Filter,
    pub states: &'a [String],
    pub in_conflict: bool,
    /// The `seq` of the previous page's last.
    pub before: Option<i64>,
    pub limit: u32,
}

impl Read {
    pub async fn memory(&mut self, id: Uuid) -> Result<Record> {
        self.memories(&[id]).await?.pop().ok_or(Error::NotFound("memory"))
    }

    /// Those of `ids` that exist, in any state, oldest first.
    pub async fn memories(&mut self, ids: &[Uuid]) -> Result<Vec<Record>> {
        let sql = select_records!("WHERE r.id = ANY($3) ORDER BY r.said_at, r.seq");
        Ok(self.query_as(sql).bind(ids).fetch_all(&mut *self.tx).await?)
    }

    /// The last recorded first.
    pub async fn list_memories(&mut self, listing: Listing<'_>) -> Result<Vec<Record>> {
        let Listing { filter, states, in_conflict, before, limit } = listing;
        if !filter.admits_kind("memory") {
            return Ok(Vec::new());
        }
        let list = self
            .query_as(select_records!(
                "WHERE r.kind = 'memory' AND r.seq < $3 AND r.state = ANY($4)
                     AND (r.conflicts_with IS NOT NULL OR NOT $5)
                     AND (cardinality($6::text[]) = 0 OR r.memory_type = ANY($6))
                     AND (cardinality($7::text[]) = 0 OR r.category = ANY($7))
                     AND r.tags @> $8 AND r.metadata @> $9 AND ($10::text IS NULL OR r.agent_id = $10)
                     AND r.said_at >= coalesce($11, '-infinity') AND r.said_at < coalesce($12, 'infinity')
                 ORDER BY r.seq DESC LIMIT $13"
            ))
            .bind(before.unwrap_or(i64::MAX))
            .bind(states)
            .bind(in_conflict)
            .bind(filter.memory_types.iter().map(Into::into).collect::<Vec<&str>>())
            .bind(&filter.categories)
            .bind(&filter.tags)
            .bind(Json(&filter.metadata))
            .bind(&filter.by_agent)
            .bind(filter.after)
            .bind(filter.before)
            .bind(i64::from(limit));
        Ok(list.fetch_all(&mut *self.tx).await?)
    }

    /// Every version before and after a memory, and itself, oldest first; at most the last 1,000.
    pub async fn history(&mut self, id: Uuid) -> Result<Vec<Record>> {
        let latest = self.latest_version(id).await?;
        let mut ids = self.with_earlier_versions(latest).await?;
        ids.truncate(1000);
        self.memories(&ids).await
    }

    /// The end of the chain of successors.
    pub(crate) async fn latest_version(&mut self, id: Uuid) -> Result<Uuid> {
        let chain = self.scalar(
            "WITH RECURSIVE chain AS (
                 SELECT id, superseded_by FROM items WHERE project_id = $1 AND user_id = $2 AND id = $3
                 UNION
                 SELECT later.* FROM chain c, LATERAL (
                     SELECT id, superseded_by FROM items
                     WHERE project_id = $1 AND user_id = $2 AND id = c.superseded_by OFFSET 0) later)
             SELECT id FROM chain WHERE superseded_by IS NULL",
        );
        Ok(chain.bind(id).fetch_optional(&mut *self.tx).await?.unwrap_or(id))
    }

    /// The memory first, then what it replaced, and so on.
    pub(crate) async fn with_earlier_versions(&mut self, id: Uuid) -> Result<Vec<Uuid>> {
        let chain = self.scalar(
            "WITH RECURSIVE chain (id) AS (
                 SELECT $3::uuid
                 UNION
                 SELECT earlier.id FROM chain c, LATERAL (
                     SELECT id FROM items
                     WHERE project_id = $1 AND user_id = $2 AND superseded_by = c.id OFFSET 0) earlier)
             SELECT id FROM chain",
        );
        Ok(chain.bind(id).fetch_all(&mut *self.tx).await?)
    }
}
