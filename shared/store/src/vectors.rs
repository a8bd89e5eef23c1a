//! The embeddings of items' passages.

use std::collections::HashMap;

use futures::TryStreamExt;
use keepsake_recall::{Item, Kind, Passage};
use pgvector::HalfVector;
use uuid::Uuid;

use crate::items::{select_items, unwrap_rows};
use crate::{Read, Result, Write};

impl Read {
    /// Those of `ids`, hidden or not, that have no vector of this model.
    pub async fn unembedded(&mut self, ids: &[Uuid], model: i16) -> Result<Vec<Item>> {
        let items = self.query_as(select_items!(
            "AND i.id = ANY($3) AND NOT EXISTS (
                 SELECT FROM vectors WHERE project_id = $1 AND user_id = $2 AND item_id = i.id AND model_id = $4
                 OFFSET 0)"
        ));
        Ok(unwrap_rows(items.bind(ids).bind(model).fetch_all(&mut *self.tx).await?))
    }
}

/// What can change of all that an item's vectors are made from.
fn wording(item: &Item) -> String {
    match &item.kind {
        Kind::Chunk(chunk) => format!("{}{}", item.text, chunk.context),
        _ => item.text.clone(),
    }
}

impl Write {
    /// Stores the passages of `items`, except where the text has changed or gone since it was
    /// read: whatever changed it has queued a job of its own.
    pub async fn save_vectors(&mut self, items: Vec<Item>, model: i16) -> Result<u32> {
        let ids: Vec<_> = items.iter().map(|item| item.id).collect();
        let stored: HashMap<Uuid, String> = self
            .query_as("SELECT id, concat(text, context) FROM items WHERE project_id = $1 AND user_id = $2 AND id = ANY($3)")
            .bind(&ids)
            .fetch(&mut *self.tx)
            .try_collect()
            .await?;

        let (mut owners, mut starts, mut ends, mut vectors) = (vec![], vec![], vec![], vec![]);
        for item in items.into_iter().filter(|item| stored.get(&item.id) == Some(&wording(item))) {
            for Passage { range, vector } in item.passages {
                owners.push(item.id);
                starts.push(range.start as i32);
                ends.push(range.end as i32);
                vectors.push(HalfVector::from(vector));
            }
        }
        let insert = self
            .query(
                "INSERT INTO vectors
                     (project_id, user_id, model_id, version, item_id, start_byte, end_byte, embedding)
                 SELECT $1, $2, $3, $4, * FROM unnest($5, $6, $7, $8)
                 ON CONFLICT (project_id, user_id, item_id, model_id, start_byte) DO UPDATE SET
                     end_byte = excluded.end_byte, embedding = excluded.embedding, version = $4",
            )
            .bind(model)
            .bind(self.version)
            .bind(owners)
            .bind(starts)
            .bind(ends)
            .bind(vectors);
        self.run(insert).await
    }

    /// For items whose text has changed: drops their vectors and queues new ones.
    pub(crate) async fn embed_again(&mut self, ids: Vec<Uuid>) -> Result<()> {
        let delete = self.query(
            "DELETE FROM vectors WHERE project_id = $1 AND user_id = $2 AND item_id = ANY($3)",
        );
        self.run(delete.bind(&ids)).await?;
        self.embed(ids).await.map(drop)
    }
}
