//! All that is kept of a user, but vectors and bookkeeping.

use futures::TryStreamExt;
use futures::stream::BoxStream;

use crate::{Read, Result};

/// Each query gives the kind of a row and its members, in an order that an import can follow.
const PARTS: [&str; 6] = [
    "SELECT 'user', jsonb_build_object('time_zone', time_zone, 'last_active_at', last_active_at)
     FROM users WHERE project_id = $1 AND user_id = $2 AND last_active_at IS NOT NULL",
    "SELECT 'session', to_jsonb(s) FROM sessions s WHERE project_id = $1 AND user_id = $2 ORDER BY session_id",
    "SELECT 'document', to_jsonb(d) || jsonb_build_object(
         'cut', EXISTS (
             SELECT FROM items WHERE project_id = $1 AND user_id = $2 AND document_id = d.document_id),
         'awaits_context_from', (
             SELECT min((task ->> 'from')::int) FROM jobs WHERE project_id = $1 AND user_id = $2
                 AND kind = 'situate' AND state <> 'done' AND task ->> 'revision' = d.revision::text))
     FROM documents d WHERE project_id = $1 AND user_id = $2 ORDER BY document_id",
    "WITH awaiting AS (
         SELECT DISTINCT unnest(item_ids) AS id FROM jobs
         WHERE project_id = $1 AND user_id = $2 AND kind = 'extract' AND state <> 'done')
     SELECT i.kind, jsonb_strip_nulls(to_jsonb(i)) || jsonb_build_object(
         'awaits_extraction', i.id IN (TABLE awaiting), 'use_count', u.count, 'last_used_at', u.last_used_at,
         'revision', (
             SELECT revision FROM documents WHERE project_id = $1 AND user_id = $2 AND document_id = i.document_id))
     FROM items i LEFT JOIN LATERAL (
         SELECT * FROM memory_uses
         WHERE i.kind = 'memory' AND project_id = $1 AND user_id = $2 AND item_id = i.id OFFSET 0) u ON true
     WHERE i.project_id = $1 AND i.user_id = $2 ORDER BY i.seq",
    "SELECT 'link', jsonb_build_object('item_id', item_id, 'source_id', source_id, 'relation', relation,
         'ranges', jsonb_agg(jsonb_build_object('start_byte', start_byte, 'end_byte', end_byte)
             ORDER BY start_byte) FILTER (WHERE relation <> 'input' OR end_byte > 0 AND end_byte <= (
                 SELECT octet_length(text) FROM items WHERE project_id = $1 AND user_id = $2 AND id = source_id)))
     FROM provenance WHERE project_id = $1 AND user_id = $2
     GROUP BY item_id, source_id, relation ORDER BY item_id, source_id, relation",
    "SELECT 'state', jsonb_build_object('agent_id', agent_id, 'key', key,
         'versions', jsonb_agg(to_jsonb(s) ORDER BY version))
     FROM state s WHERE project_id = $1 AND user_id = $2 AND coalesce(expires_at > now(), true)
     GROUP BY agent_id, key HAVING bool_or(latest) ORDER BY agent_id, key",
];

impl Read {
    /// The kind and the members of each row. Read it without pause: it holds the transaction.
    pub fn export(&mut self) -> BoxStream<'_, Result<(String, serde_json::Value)>> {
        Box::pin(async_stream::try_stream! {
            let prepare = "SELECT set_config('TimeZone', 'UTC', true), set_config('statement_timeout', '1h', true)";
            sqlx::query(prepare).execute(&mut *self.tx).await?;
            for part in PARTS {
                let mut rows = self.query_as(part).fetch(&mut *self.tx);
                while let Some(row) = rows.try_next().await? {
                    yield row;
                }
            }
        })
    }
}
