//! Documents from another system, which keep its dates.

use chrono::{DateTime, Utc};
use keepsake_chunking::Chunk;

use super::Imported;
use super::sourced::source_hash;
use crate::documents::NewDocument;
use crate::{Result, Write};

pub struct SourcedDocument {
    /// Its place in the batch.
    pub at: u32,
    pub source: String,
    pub new: NewDocument,
    /// Without them, a job cuts it.
    pub chunks: Option<Vec<Chunk>>,
    pub created_at: DateTime<Utc>,
    pub updated_at: DateTime<Utc>,
}

impl Write {
    /// Adds a document, or replaces one that is not newer.
    pub async fn import_sourced_document(
        &mut self,
        document: &SourcedDocument,
        restore: bool,
        imported: &mut Imported,
    ) -> Result<()> {
        let (new, source) = (&document.new, source_hash("document", &document.source));
        let updated_at = document.updated_at.min(self.now);
        let standing = self.query_as::<(bool, Option<bool>, Option<bool>)>(
            "SELECT EXISTS (SELECT FROM receipts WHERE project_id = $1 AND user_id = $2 AND request_hash = $3),
                 d.text = $5, d.updated_at > $6
             FROM (SELECT) one LEFT JOIN documents d ON project_id = $1 AND user_id = $2 AND document_id = $4",
        );
        let standing = standing.bind(source).bind(&new.id).bind(&new.text).bind(updated_at);
        let (known, same, newer) = standing.fetch_one(&mut *self.tx).await?;
        if !known {
            self.keep_source_receipts([(source, Default::default())].into()).await?;
        }
        match same {
            None if known && !restore => imported.erased += 1,
            Some(same) if same || newer == Some(true) => {
                imported.present += 1;
                imported.differing.extend((!same).then_some(document.at));
            }
            _ => {
                *(if same.is_none() { &mut imported.added } else { &mut imported.updated }) += 1;
                self.put_document(new, document.chunks.as_deref()).await?;
                let date = self.query(
                    "WITH passages AS (
                         UPDATE items SET said_at = $5 WHERE project_id = $1 AND user_id = $2 AND document_id = $3)
                     UPDATE documents SET created_at = least(created_at, $4, $5), updated_at = $5
                     WHERE project_id = $1 AND user_id = $2 AND document_id = $3",
                );
                self.run(date.bind(&new.id).bind(document.created_at).bind(updated_at)).await?;
            }
        }
        Ok(())
    }
}
