//! Documents in an import or a merge. A document's passages never mix with another's.

use serde_json::Value;
use uuid::Uuid;

use super::{Imported, Rejection, Rename, Row};
use crate::jobs::{NewJob, Task};
use crate::{Result, Write};

impl Write {
    pub(super) async fn import_document(
        &mut self,
        row: &Row,
        imported: &mut Imported,
    ) -> Result<()> {
        let (added, same, revision): (bool, bool, Uuid) = self
            .query_as(
                r#"WITH given AS (
                       SELECT * FROM jsonb_populate_record(NULL::documents,
                           '{"title": "", "add_context": false, "private": false, "tags": [], "metadata": {}}' || $3)
                   ), added AS (
                       INSERT INTO documents (project_id, user_id, document_id, revision, title, text, add_context,
                           agent_id, private, tags, metadata, created_at, updated_at, chunking)
                       SELECT $1, $2, document_id, revision, title, text, add_context,
                           agent_id, private, tags, metadata, created_at, updated_at,
                           '{"language": "", "overlap": 0}' || chunking
                       FROM given ON CONFLICT DO NOTHING RETURNING 1)
                   SELECT EXISTS (TABLE added), EXISTS (
                       SELECT FROM documents WHERE project_id = $1 AND user_id = $2
                           AND document_id = given.document_id AND text = given.text), revision
                   FROM given"#,
            )
            .bind(&row.members)
            .fetch_one(&mut *self.tx)
            .await?;
        imported.count(row.at, added, same);
        if added && row.members["cut"] != true {
            self.enqueue(NewJob::new(Task::Chunk { revision })).await?;
        }
        if let Some(from) = row.members["awaits_context_from"].as_u64().filter(|_| added) {
            let task = Task::Situate { revision, from: from as u32 };
            self.enqueue(NewJob { held: true, ..NewJob::new(task) }).await?;
        }
        Ok(())
    }

    /// Takes out of `items` the passages of which the store has another revision. One whose
    /// document it lacks is rejected.
    pub(super) async fn sift_passages(&mut self, items: &mut Value) -> Result<Option<Rejection>> {
        let strays = self.query_as::<(i32, bool)>(
            "SELECT at, d.revision IS NULL FROM jsonb_to_recordset($3) r (at int, document_id text, revision uuid)
             LEFT JOIN documents d ON d.project_id = $1 AND d.user_id = $2 AND d.document_id = r.document_id
             WHERE r.revision IS DISTINCT FROM d.revision ORDER BY at",
        );
        let strays = strays.bind(&*items).fetch_all(&mut *self.tx).await?;
        if let Some(&(at, _)) = strays.iter().find(|(_, is_orphan)| *is_orphan) {
            let complaint = "has a documentId that no earlier record has".into();
            return Ok(Some(Rejection { at: at.cast_unsigned(), complaint }));
        }
        if let Value::Array(items) = items {
            items.retain(|item| strays.iter().all(|&(at, _)| item["at"] != at));
        }
        Ok(None)
    }

    /// Comes before the items, whose passages it renames or drops: where both users have an id,
    /// ours keeps it, and theirs comes too only if it differs.
    pub(super) async fn take_documents(
        &mut self,
        from: &str,
        renamed: &mut Vec<Rename>,
    ) -> Result<()> {
        let shared = self.query_as::<(String, bool)>(
            "SELECT document_id, (o.title, o.text, o.agent_id, o.private, o.tags, o.metadata)
                 IS DISTINCT FROM (t.title, t.text, t.agent_id, t.private, t.tags, t.metadata)
             FROM documents o JOIN documents t USING (project_id, document_id)
             WHERE project_id = $1 AND o.user_id = $2 AND t.user_id = $3 ORDER BY document_id",
        );
        for (id, differs) in shared.bind(from).fetch_all(&mut *self.tx).await? {
            let rename = differs.then(|| Rename::new("document", "", &id));
            let settle = sqlx::query(match differs {
                true => {
                    "WITH passages AS (
                         UPDATE items SET document_id = $4 WHERE project_id = $1 AND user_id = $2 AND document_id = $3)
                     UPDATE documents SET document_id = $4 WHERE project_id = $1 AND user_id = $2 AND document_id = $3"
                }
                false => "DELETE FROM items WHERE project_id = $1 AND user_id = $2 AND document_id = $3",
            });
            let settle = settle.bind(self.owner.project).bind(from).bind(id);
            self.run(settle.bind(rename.as_ref().map(|rename| &rename.new))).await?;
            renamed.extend(rename);
        }
        let copy = self.query(
            "INSERT INTO documents
             SELECT copy.* FROM documents d, jsonb_populate_record(d, jsonb_build_object('user_id', $2::text)) copy
             WHERE d.project_id = $1 AND d.user_id = $3 ON CONFLICT DO NOTHING",
        );
        self.run(copy.bind(from)).await.map(drop)
    }
}
