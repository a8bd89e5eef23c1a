//! What a gateway reads to keep its index of a user current.

use chrono_tz::Tz;
use keepsake_recall::Item;
use sqlx::FromRow;
use uuid::Uuid;

use crate::items::{select_items, unwrap_rows};
use crate::{Read, Result};

/// Where a user's data stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromRow)]
pub struct Head {
    pub version: i64,
    pub epoch: i64,
    pub model_id: i16,
    /// Versions compare only within one lineage; a restore or a failover starts another.
    pub lineage: i64,
    /// It is searched in PostgreSQL rather than in memory.
    pub large: bool,
}

/// All that a search must know before it starts.
#[derive(Debug, Default)]
pub struct Heads {
    /// `None` for a user who has never been written to.
    pub user: Option<Head>,
    /// Of what the project shares; `None` while that is nothing.
    pub project: Option<Head>,
    pub time_zone: Option<Tz>,
    /// The newest turns that await extraction.
    pub unextracted: Vec<Uuid>,
}

#[derive(FromRow)]
struct HeadRow {
    user_id: String,
    #[sqlx(flatten)]
    head: Head,
    time_zone: Option<String>,
    unextracted: Vec<Uuid>,
}

/// The way from an earlier head to a later one.
pub struct Changes {
    /// Drop all that was known before.
    pub from_scratch: bool,
    pub upserted: Vec<Item>,
    pub removed: Vec<Uuid>,
}

impl Read {
    pub async fn heads(&mut self) -> Result<Heads> {
        let rows: Vec<HeadRow> = self
            .query_as(
                "SELECT user_id, version, epoch, model_id, lineage(), tier = 'large' AS large, time_zone, ARRAY(
                     SELECT unnest(item_ids[cardinality(item_ids) - 19:]) FROM (
                         SELECT item_ids FROM jobs j
                         WHERE j.project_id = $1 AND j.user_id = u.user_id AND kind = 'extract'
                             AND state IN ('queued', 'running')
                         ORDER BY id DESC LIMIT 4) newest) AS unextracted
                 FROM users u WHERE project_id = $1 AND user_id IN ($2, '')
                     AND (user_id = $2 OR last_active_at IS NOT NULL)",
            )
            .fetch_all(&mut *self.tx)
            .await?;
        let mut heads = Heads::default();
        for row in rows {
            if row.user_id == self.owner.user {
                heads.user = Some(row.head);
                heads.time_zone = row.time_zone.and_then(|zone| zone.parse().ok());
                heads.unextracted = row.unextracted;
            } else {
                heads.project = Some(row.head);
            }
        }
        Ok(heads)
    }

    /// What leads from `known` to `head`, which must be of this same snapshot.
    pub async fn changes(&mut self, known: Option<Head>, head: Head) -> Result<Changes> {
        let leads_to_head = |known: &Head| {
            (known.lineage, known.epoch, known.model_id)
                == (head.lineage, head.epoch, head.model_id)
                && known.version <= head.version
        };
        let Some(known) = known.filter(leads_to_head) else {
            let all = self.query_as(select_items!("AND i.hidden IS NULL"));
            let mut upserted = unwrap_rows(all.fetch_all(&mut *self.tx).await?);
            upserted.sort_unstable_by_key(|item| item.seq);
            self.attach_vectors(&mut upserted, head.model_id, true).await?;
            return Ok(Changes { from_scratch: true, upserted, removed: Vec::new() });
        };

        let mut removed: Vec<Uuid> = self
            .scalar(
                "SELECT id FROM items WHERE project_id = $1 AND user_id = $2 AND version > $3
                 UNION
                 SELECT item_id FROM vectors WHERE project_id = $1 AND user_id = $2 AND version > $3",
            )
            .bind(known.version)
            .fetch_all(&mut *self.tx)
            .await?;
        let mut upserted = self.items(&removed).await?;
        self.attach_vectors(&mut upserted, head.model_id, false).await?;
        let visible: std::collections::HashSet<_> = upserted.iter().map(|item| item.id).collect();
        removed.retain(|id| !visible.contains(id));
        Ok(Changes { from_scratch: false, upserted, removed })
    }

    /// The memories that hold now, with their vectors.
    pub async fn current_memories(&mut self, model: i16) -> Result<Vec<Item>> {
        let current = self.query_as(select_items!(
            "AND i.kind = 'memory' AND i.hidden IS NULL AND i.superseded_at IS NULL
             AND (i.expires_at IS NULL OR i.expires_at > now()) ORDER BY i.seq"
        ));
        let mut memories = unwrap_rows(current.fetch_all(&mut *self.tx).await?);
        self.attach_vectors(&mut memories, model, false).await?;
        Ok(memories)
    }
}
