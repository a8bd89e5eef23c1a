//! Documents, each kept whole beside the passages that it was cut into.

mod passages;

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use keepsake_chunking::{Chunk, Chunking};
pub use passages::MOST_PASSAGES;
use sqlx::FromRow;
use sqlx::types::Json;
use uuid::Uuid;

use crate::erasure::Counts;
use crate::jobs::{NewJob, Task};
use crate::{Error, Labels, Read, Result, Write};

pub struct NewDocument {
    pub id: String,
    pub title: String,
    pub text: String,
    pub chunking: Chunking,
    pub add_context: bool,
    pub labels: Labels,
}

/// All of a document but its text.
#[derive(Debug, FromRow)]
pub struct Document {
    pub document_id: String,
    pub revision: Uuid,
    pub title: String,
    #[sqlx(json)]
    pub chunking: Chunking,
    pub add_context: bool,
    pub agent_id: Option<String>,
    pub private: bool,
    pub tags: Vec<String>,
    #[sqlx(json)]
    pub metadata: BTreeMap<String, String>,
    pub created_at: DateTime<Utc>,
    pub updated_at: DateTime<Utc>,
    pub bytes: i32,
    pub passages: i64,
}

macro_rules! select_documents {
    ($rest:literal) => {
        concat!(
            "SELECT document_id, revision, title, chunking, add_context, agent_id, private, tags, metadata,
                 created_at, updated_at, octet_length(text) AS bytes, coalesce((
                     SELECT max(ordinal) + 1 FROM items i
                     WHERE i.project_id = $1 AND i.user_id = $2 AND i.document_id = d.document_id), 0)::bigint AS passages
             FROM documents d WHERE project_id = $1 AND user_id = $2 ",
            $rest
        )
    };
}

/// Binds `$3` to `$11`.
macro_rules! bind_document {
    ($query:expr, $new:ident) => {
        ($query.bind(&$new.id).bind(&$new.title).bind(&$new.text).bind(Json(&$new.chunking)))
            .bind($new.add_context)
            .bind(&$new.labels.agent)
            .bind($new.labels.private)
            .bind(&$new.labels.tags)
            .bind(Json(&$new.labels.metadata))
    };
}

impl Read {
    pub async fn document(&mut self, id: &str) -> Result<Document> {
        let document = self.query_as(select_documents!("AND document_id = $3")).bind(id);
        document.fetch_optional(&mut *self.tx).await?.ok_or(Error::NotFound("document"))
    }

    /// `None` once the document has been replaced or erased.
    pub async fn document_at(&mut self, revision: Uuid) -> Result<Option<Document>> {
        let document = self.query_as(select_documents!("AND revision = $3")).bind(revision);
        Ok(document.fetch_optional(&mut *self.tx).await?)
    }

    /// By id.
    pub async fn documents(&mut self, after: &str, limit: u32) -> Result<Vec<Document>> {
        let page = select_documents!("AND document_id > $3 ORDER BY document_id LIMIT $4");
        Ok(self.query_as(page).bind(after).bind(i64::from(limit)).fetch_all(&mut *self.tx).await?)
    }

    /// The whole text, or so many characters of its start.
    pub async fn document_text(&mut self, id: &str, characters: Option<i32>) -> Result<String> {
        let text = self.scalar(
            "SELECT coalesce(substr(text, 1, $4), text) FROM documents
             WHERE project_id = $1 AND user_id = $2 AND document_id = $3",
        );
        Ok(text.bind(id).bind(characters).fetch_one(&mut *self.tx).await?)
    }

    /// Whether storing `new` would change nothing.
    pub async fn holds_document(&mut self, new: &NewDocument) -> Result<bool> {
        let same = self.scalar(
            "SELECT EXISTS (
                 SELECT FROM documents WHERE project_id = $1 AND user_id = $2 AND document_id = $3
                     AND (title, text, chunking, add_context, agent_id, private, tags, metadata)
                         IS NOT DISTINCT FROM ($4, $5, $6, $7, $8, $9, $10, $11))",
        );
        Ok(bind_document!(same, new).fetch_one(&mut *self.tx).await?)
    }

    /// The open or dead jobs that cut this revision or write its passages' context.
    pub async fn document_jobs(&mut self, revision: Uuid) -> Result<Vec<Uuid>> {
        let jobs = self.scalar(
            "SELECT id FROM jobs WHERE project_id = $1 AND user_id = $2
                 AND state IN ('queued', 'running', 'dead') AND task ->> 'revision' = $3::text",
        );
        Ok(jobs.bind(revision).fetch_all(&mut *self.tx).await?)
    }
}

impl Write {
    /// Adds or replaces a document. Without `chunks`, a job cuts it.
    pub async fn put_document(
        &mut self,
        new: &NewDocument,
        chunks: Option<&[Chunk]>,
    ) -> Result<()> {
        let revision = Uuid::now_v7();
        let put = self.query(
            "INSERT INTO documents (project_id, user_id, document_id, title, text, chunking, add_context,
                 agent_id, private, tags, metadata, revision, created_at, updated_at)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $13)
             ON CONFLICT (project_id, user_id, document_id) DO UPDATE SET title = $4, text = $5,
                 chunking = $6, add_context = $7, agent_id = $8, private = $9, tags = $10,
                 metadata = $11, revision = $12, updated_at = $13",
        );
        self.run(bind_document!(put, new).bind(revision).bind(self.now)).await?;
        let document = self.document(&new.id).await?;
        self.set_passages(&document, &new.text, chunks.unwrap_or_default()).await?;
        if chunks.is_none() {
            self.enqueue(NewJob::new(Task::Chunk { revision })).await?;
        }
        self.touch(None).await
    }

    pub(crate) async fn erase_document(&mut self, id: &str) -> Result<Counts> {
        self.document(id).await?;
        let delete = self.query(
            "WITH passages AS (DELETE FROM items WHERE project_id = $1 AND user_id = $2 AND document_id = $3)
             DELETE FROM documents WHERE project_id = $1 AND user_id = $2 AND document_id = $3",
        );
        Ok(Counts { documents: self.run(delete.bind(id)).await?, ..Counts::default() })
    }
}
