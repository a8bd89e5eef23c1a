//! Links from a memory to the words behind it, and from a reply or summary to its inputs.

use std::ops::Range;

use chrono::{DateTime, Utc};
use sqlx::FromRow;
use uuid::Uuid;

use crate::{Read, Result, Write};

/// Some bytes of a turn's text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    pub turn: Uuid,
    pub range: Range<usize>,
}

#[derive(Debug, FromRow)]
pub struct Source {
    pub turn_id: Uuid,
    pub session_id: String,
    pub role: String,
    pub said_at: DateTime<Utc>,
    pub quote: String,
}

impl Write {
    /// `relation` is support or mention.
    pub(crate) async fn link_words(
        &mut self,
        memory: Uuid,
        relation: &str,
        spans: &[Span],
    ) -> Result<()> {
        if spans.is_empty() {
            return Ok(());
        }
        let insert = self
            .query(
                "WITH stamped AS (
                     UPDATE items SET version = $8 WHERE project_id = $1 AND user_id = $2 AND id = $3)
                 INSERT INTO provenance (project_id, user_id, item_id, relation, source_id, start_byte, end_byte)
                 SELECT $1, $2, $3, $4, * FROM unnest($5, $6, $7) ON CONFLICT DO NOTHING",
            )
            .bind(memory)
            .bind(relation)
            .bind(spans.iter().map(|span| span.turn).collect::<Vec<_>>())
            .bind(spans.iter().map(|span| span.range.start as i32).collect::<Vec<_>>())
            .bind(spans.iter().map(|span| span.range.end as i32).collect::<Vec<_>>())
            .bind(self.version);
        self.run(insert).await.map(drop)
    }

    /// Records what a reply or summary was written from. Inputs of other owners are passed over.
    pub async fn link_inputs(&mut self, item: Uuid, inputs: &[Uuid]) -> Result<()> {
        let insert = self.query(
            "INSERT INTO provenance (project_id, user_id, item_id, source_id, relation)
             SELECT $1, $2, $3, id, 'input' FROM items
             WHERE project_id = $1 AND user_id = $2 AND id = ANY($4) ON CONFLICT DO NOTHING",
        );
        self.run(insert.bind(item).bind(inputs)).await.map(drop)
    }
}

impl Read {
    pub async fn inputs_of(&mut self, item: Uuid) -> Result<Vec<Uuid>> {
        let inputs = self.scalar(
            "SELECT source_id FROM provenance
             WHERE project_id = $1 AND user_id = $2 AND item_id = $3 AND relation = 'input'",
        );
        Ok(inputs.bind(item).fetch_all(&mut *self.tx).await?)
    }

    /// The words that support a memory; for a summary, the whole turns.
    pub async fn sources_of(&mut self, memory: Uuid) -> Result<Vec<Source>> {
        let sources = self.query_as(
            "SELECT t.id AS turn_id, session_id, role, said_at,
                 CASE relation WHEN 'input' THEN text ELSE convert_from(substring(
                     convert_to(text, 'UTF8') FROM start_byte + 1 FOR end_byte - start_byte), 'UTF8')
                 END AS quote
             FROM provenance p, LATERAL (
                 SELECT * FROM items WHERE project_id = $1 AND user_id = $2 AND id = p.source_id OFFSET 0) t
             WHERE p.project_id = $1 AND p.user_id = $2 AND item_id = $3 AND relation <> 'mention'
                 AND t.kind = 'turn'
             ORDER BY seq, start_byte LIMIT 1000",
        );
        Ok(sources.bind(memory).fetch_all(&mut *self.tx).await?)
    }
}
