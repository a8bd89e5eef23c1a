//! What a gateway reads to keep its index of a user current.

use chrono_tz::Tz;
use keepsake_recall::Item;
use sqlx::{AssertSqlSafe, Executor, FromRow, PgConnection};
use uuid::Uuid;

use crate::embedded::{Embedded, select_embedded};
use crate::transaction::Transaction;
use crate::{Owner, Read, Result, Store};

/// Where a user's data stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, FromRow)]
pub struct Head {
    pub version: i64,
    pub epoch: i64,
    pub model_id: i16,
    /// Versions compare only within one lineage; a restore or a failover starts another.
    pub lineage: i64,
    /// It is searched in PostgreSQL rather than in memory.
    pub large: bool,
    /// Those that are embedded.
    pub passages: i32,
}

impl Head {
    /// Whether what changed since this head is all that it takes to get to `later`.
    pub fn leads_to(self, later: Self) -> bool {
        (self.lineage, self.epoch, self.model_id) == (later.lineage, later.epoch, later.model_id)
            && self.version <= later.version
    }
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
#[derive(Default)]
pub struct Changes {
    pub upserted: Vec<Item>,
    pub removed: Vec<Uuid>,
}

async fn heads(connection: &mut PgConnection, owner: &Owner) -> sqlx::Result<Heads> {
    // A statement with parameters may take two exchanges, and outside a transaction a pooler can
    // give each to another server. In hex, the id is safe in the statement's text.
    let (project, user) = (owner.project, hex::encode(&owner.user));
    let sql =
        format!("SELECT * FROM heads('{project}', convert_from(decode('{user}', 'hex'), 'UTF8'))");
    let rows = connection.fetch_all(AssertSqlSafe(sql)).await?;
    let mut heads = Heads::default();
    for row in &rows {
        let row = HeadRow::from_row(row)?;
        if row.user_id == owner.user {
            heads.user = Some(row.head);
            heads.time_zone = row.time_zone.and_then(|zone| zone.parse().ok());
            heads.unextracted = row.unextracted;
        } else {
            heads.project = Some(row.head);
        }
    }
    Ok(heads)
}

impl Store {
    /// In one round trip.
    pub async fn heads(&self, owner: &Owner) -> Result<Heads> {
        let read = || async { heads(&mut *Transaction::implicit(&self.pool).await?, owner).await };
        self.on_live_connection(read).await
    }
}

impl Read {
    pub async fn heads(&mut self) -> Result<Heads> {
        Ok(heads(&mut self.tx, &self.owner).await?)
    }

    /// What has changed since `known`. What was deleted is not among it, and has raised the epoch.
    pub async fn changes(&mut self, known: Head) -> Result<Changes> {
        let changed = self.query(concat!(
            "SELECT item.* FROM (
                 SELECT id FROM items WHERE project_id = $1 AND user_id = $2 AND version > $4
                 UNION
                 SELECT item_id FROM vectors WHERE project_id = $1 AND user_id = $2 AND version > $4
             ) changed, LATERAL (",
            select_embedded!("AND i.id = changed.id OFFSET 0"),
            ") item"
        ));
        let changed = changed.bind(known.model_id).bind(known.version);
        let mut changes = Changes::default();
        let note = |Embedded { item, is_hidden }| match is_hidden {
            true => changes.removed.push(item.id),
            false => changes.upserted.push(item),
        };
        self.each_embedded(changed, note).await?;
        Ok(changes)
    }

    /// Gives each item that is in sight, as it arrives.
    pub async fn all_items(mut self, model: i16, mut each: impl FnMut(Item)) -> Result<()> {
        // A merge of the two primary keys is the fastest plan, whatever size the planner expects.
        let merge = "SET LOCAL enable_nestloop = off; SET LOCAL enable_sort = off";
        self.tx.execute(merge).await?;
        let all = self.query(select_embedded!("AND i.hidden IS NULL ORDER BY i.id")).bind(model);
        self.each_embedded(all, |embedded| each(embedded.item)).await
    }

    /// The memories that hold now, with their vectors.
    pub async fn current_memories(&mut self, model: i16) -> Result<Vec<Item>> {
        let current = self.query(concat!(
            "SELECT item.* FROM items memory, LATERAL (",
            select_embedded!("AND i.id = memory.id OFFSET 0"),
            ") item WHERE project_id = $1 AND user_id = $2 AND memory.kind = 'memory'
                 AND hidden IS NULL AND memory.superseded_at IS NULL
                 AND (memory.expires_at IS NULL OR memory.expires_at > now()) ORDER BY memory.seq"
        ));
        let mut memories = Vec::new();
        self.each_embedded(current.bind(model), |embedded| memories.push(embedded.item)).await?;
        Ok(memories)
    }
}
