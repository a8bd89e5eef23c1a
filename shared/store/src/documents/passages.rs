//! A document's passages, which are items.

use std::collections::HashMap;

use keepsake_chunking::Chunk;
use keepsake_recall::Item;
use serde_json::json;
use uuid::Uuid;

use super::Document;
use crate::items::{select_items, unwrap_rows};
use crate::jobs::{NewJob, Task};
use crate::{Read, Result, Write};

pub const MOST_PASSAGES: usize = 50_000;
const PASSAGES_A_STATEMENT: usize = 1000;
/// Each step of a job rewrites its list of ids.
const PASSAGES_A_JOB: usize = 10_000;

impl Read {
    /// In the order of the text, from the ordinal `from`.
    pub async fn passages(&mut self, document: &str, from: u32, limit: usize) -> Result<Vec<Item>> {
        let passages = self.query_as(select_items!(
            "AND i.document_id = $3 AND i.ordinal >= $4 ORDER BY i.ordinal LIMIT $5"
        ));
        let passages = passages.bind(document).bind(from.cast_signed()).bind(limit as i64);
        Ok(unwrap_rows(passages.fetch_all(&mut *self.tx).await?))
    }

    /// The parent sections of those `passages` that are the user's or the project's.
    pub async fn sections(&mut self, passages: &[Uuid]) -> Result<HashMap<Uuid, String>> {
        let sections = self.query_as(
            "SELECT id, section FROM items i, LATERAL (
                 SELECT substr(d.text, section_start + 1, section_end - section_start) AS section FROM documents d
                 WHERE project_id = $1 AND user_id = i.user_id AND document_id = i.document_id OFFSET 0) d
             WHERE project_id = $1 AND user_id IN ($2, '') AND id = ANY($3)",
        );
        Ok(sections.bind(passages).fetch_all(&mut *self.tx).await?.into_iter().collect())
    }
}

impl Write {
    /// Makes `chunks` of `text` the document's passages. One that is already there keeps its id
    /// and vectors, unless it has a line of context, which may tell of the earlier text.
    pub async fn set_passages(
        &mut self,
        document: &Document,
        text: &str,
        chunks: &[Chunk],
    ) -> Result<()> {
        let earlier: Vec<(Uuid, String, Vec<String>)> = self
            .query_as(
                "SELECT id, text, headings FROM items
                 WHERE project_id = $1 AND user_id = $2 AND document_id = $3 AND title = $4 AND context = ''",
            )
            .bind(&document.document_id)
            .bind(&document.title)
            .fetch_all(&mut *self.tx)
            .await?;
        let mut reusable = HashMap::<_, Vec<_>>::new();
        for (id, text, headings) in &earlier {
            reusable.entry((text.as_str(), headings)).or_default().push(*id);
        }

        let (mut starts, mut ends) = (characters_before(text), characters_before(text));
        let mut added = Vec::new();
        for (batch, chunks) in chunks.chunks(PASSAGES_A_STATEMENT).enumerate() {
            let mut rows = Vec::new();
            for (ordinal, chunk) in (batch * PASSAGES_A_STATEMENT..).zip(chunks) {
                let words = &text[chunk.range.clone()];
                let kept = reusable.get_mut(&(words, &chunk.headings)).and_then(Vec::pop);
                let id = kept.unwrap_or_else(Uuid::now_v7);
                added.extend(kept.is_none().then_some(id));
                rows.push(json!({
                    "id": id, "text": words, "headings": chunk.headings, "ordinal": ordinal,
                    "first": starts(chunk.section.start), "last": ends(chunk.section.end),
                }));
            }
            let upsert = self.query(
                "INSERT INTO items (project_id, user_id, version, kind, context, document_id, title, said_at,
                     agent_id, private, tags, metadata, id, text, headings, ordinal, section_start, section_end)
                 SELECT $1, $2, $4, 'passage', '', document_id, title, updated_at,
                     agent_id, private, tags, metadata, p.*
                 FROM documents, jsonb_to_recordset($5)
                     p (id uuid, text text, headings text[], ordinal int, first int, last int)
                 WHERE project_id = $1 AND user_id = $2 AND document_id = $3
                 ON CONFLICT (project_id, user_id, id) DO UPDATE SET version = $4,
                     said_at = excluded.said_at, agent_id = excluded.agent_id, private = excluded.private,
                     tags = excluded.tags, metadata = excluded.metadata, ordinal = excluded.ordinal,
                     section_start = excluded.section_start, section_end = excluded.section_end",
            );
            let upsert = upsert.bind(&document.document_id).bind(self.version);
            self.run(upsert.bind(sqlx::types::Json(rows))).await?;
        }

        let delete = self.query(
            "DELETE FROM items WHERE project_id = $1 AND user_id = $2 AND document_id = $3 AND version < $4",
        );
        if self.run(delete.bind(&document.document_id).bind(self.version)).await? > 0 {
            self.raise_epoch().await?;
        }
        for ids in added.chunks(PASSAGES_A_JOB) {
            self.embed(ids.to_vec()).await?;
        }
        if document.add_context && !chunks.is_empty() {
            let revision = document.revision;
            self.enqueue(NewJob::new(Task::Situate { revision, from: 0 })).await?;
        }
        Ok(())
    }

    /// Gives passages their lines of context, and has them embedded with those.
    pub async fn set_contexts(&mut self, contexts: Vec<(Uuid, String)>) -> Result<()> {
        let lines = HashMap::<_, _>::from_iter(contexts);
        let ids = Vec::from_iter(lines.keys().copied());
        let update = self.query(
            "UPDATE items SET context = $4::jsonb ->> id::text, version = $5
             WHERE project_id = $1 AND user_id = $2 AND id = ANY($3)",
        );
        self.run(update.bind(&ids).bind(sqlx::types::Json(lines)).bind(self.version)).await?;
        self.embed_again(ids).await
    }
}

/// Turns byte offsets into character offsets, in one pass if they rise.
fn characters_before(text: &str) -> impl FnMut(usize) -> usize {
    let (mut bytes, mut characters) = (0, 0);
    move |at| {
        characters += text[bytes.min(at)..at].chars().count();
        characters -= text[at..bytes.max(at)].chars().count();
        bytes = at;
        characters
    }
}
