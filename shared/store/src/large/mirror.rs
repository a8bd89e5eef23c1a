//! Keeps a large collection's rows in the indexed tables. Deletions get there by foreign key.

use keepsake_recall::text::lexemes;
use keepsake_recall::{Item, passages};
use serde_json::{Value, json};
use sqlx::types::Json;
use uuid::Uuid;

use super::{INDEXED_DIMENSIONS, SPEAKER, tag};
use crate::{Result, Write};

const ITEMS_A_STATEMENT: usize = 500;

impl Write {
    /// Mirrors the rows that this write stamped, whichever call wrote them.
    pub(crate) async fn mirror_changes(&mut self) -> Result<()> {
        let Some(version) = self.mirrored_from else { return Ok(()) };
        let changed = self.query_as(
            "SELECT ARRAY(SELECT id FROM items WHERE project_id = $1 AND user_id = $2 AND version >= $3),
                 ARRAY(SELECT DISTINCT item_id FROM vectors WHERE project_id = $1 AND user_id = $2 AND version >= $3)",
        );
        let (items, embedded): (Vec<Uuid>, Vec<Uuid>) =
            changed.bind(version).persistent(false).fetch_one(&mut *self.tx).await?;
        self.mirror_keywords(&items).await?;
        self.mirror_vectors(&embedded).await
    }

    pub(super) async fn mirror_keywords(&mut self, ids: &[Uuid]) -> Result<()> {
        for ids in ids.chunks(ITEMS_A_STATEMENT) {
            let delete = self.query(
                "DELETE FROM large_keywords WHERE project_id = $1 AND user_id = $2 AND item_id = ANY($3)",
            );
            self.run(delete.bind(ids).persistent(false)).await?;
            let (items, tag) = (self.items(ids).await?, tag(&self.owner));
            let rows = move || Vec::from_iter(items.iter().flat_map(|item| keywords(item, &tag)));
            let rows = tokio::task::spawn_blocking(rows).await.expect("analysis does not panic");
            let insert = self.query(
                "INSERT INTO large_keywords
                 SELECT $1, $2, id, start, length, said_at, array_to_tsvector(lexemes)
                 FROM jsonb_to_recordset($3) k (id uuid, start int, length int, said_at timestamptz, lexemes text[])",
            );
            self.run(insert.bind(Json(rows))).await?;
        }
        Ok(())
    }

    /// Those of every model, so that a re-embedding finds them ready when it switches.
    pub(super) async fn mirror_vectors(&mut self, ids: &[Uuid]) -> Result<()> {
        for ids in ids.chunks(ITEMS_A_STATEMENT) {
            let insert = self.query(
                "INSERT INTO large_vectors AS l
                 SELECT $1, $2, item_id, model_id, start_byte, subvector(embedding, 1, $4) FROM vectors
                 WHERE project_id = $1 AND user_id = $2 AND item_id = ANY($3)
                 ON CONFLICT (project_id, user_id, item_id, model_id, start_byte) DO UPDATE
                     SET embedding = excluded.embedding WHERE l.embedding <> excluded.embedding",
            );
            self.run(insert.bind(ids).bind(INDEXED_DIMENSIONS as i32).persistent(false)).await?;
        }
        Ok(())
    }
}

/// The lexemes of each passage as the in-memory index has them, and the ends of its speaker's name.
fn keywords(item: &Item, tag: &str) -> Vec<Value> {
    let name = lexemes(item.speaker().unwrap_or_default());
    let name =
        name.first().into_iter().chain(name.last()).map(|end| format!("{tag}{SPEAKER}{end}"));
    let row = |(range, text): (std::ops::Range<usize>, String)| {
        let words = lexemes(&text);
        let tagged = words.iter().map(|lexeme| format!("{tag}{lexeme}")).chain(name.clone());
        json!({"id": item.id, "start": range.start, "length": words.len(), "said_at": item.time,
            "lexemes": Vec::from_iter(tagged)})
    };
    passages(item).into_iter().map(row).collect()
}
