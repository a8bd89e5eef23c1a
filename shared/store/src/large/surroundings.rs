//! What the ranker needs of a large collection beside the best matches.

use keepsake_recall::Item;
use uuid::Uuid;

use super::Search;
use crate::Result;
use crate::embedded::select_embedded;
use crate::items::{select_items, unwrap_rows};

impl Search {
    /// The standing memories, and the `newest` items, which may not be embedded yet.
    pub async fn standing_and_newest(&mut self, newest: usize) -> Result<Vec<Uuid>> {
        let ids = self.0.scalar(
            "SELECT id FROM items WHERE project_id = $1 AND user_id = $2 AND standing
             UNION ALL
             (SELECT id FROM items WHERE project_id = $1 AND user_id = $2 AND version > 0
              ORDER BY version DESC LIMIT $3)",
        );
        Ok(ids.bind(newest as i64).fetch_all(&mut *self.0.tx).await?)
    }

    /// The turns that lie just `before` and `after` these in their sessions.
    pub async fn neighbours(
        &mut self,
        turns: &[Uuid],
        (before, after): (usize, usize),
    ) -> Result<Vec<Uuid>> {
        let ids = self.0.scalar(
            "SELECT near.id FROM unnest($3::uuid[]) turn, LATERAL (
                 SELECT session_id, seq FROM items WHERE project_id = $1 AND user_id = $2 AND id = turn OFFSET 0
             ) t, LATERAL (
                 (SELECT id FROM items WHERE project_id = $1 AND user_id = $2 AND kind = 'turn' AND hidden IS NULL
                      AND session_id = t.session_id AND seq < t.seq ORDER BY seq DESC LIMIT $4)
                 UNION ALL
                 (SELECT id FROM items WHERE project_id = $1 AND user_id = $2 AND kind = 'turn' AND hidden IS NULL
                      AND session_id = t.session_id AND seq > t.seq ORDER BY seq LIMIT $5)) near",
        );
        Ok(ids
            .bind(turns)
            .bind(before as i64)
            .bind(after as i64)
            .fetch_all(&mut *self.0.tx)
            .await?)
    }

    /// Gives the items with their vectors, and all that tells whether they are outdated: the memories
    /// that cite them, and those memories' successors.
    pub async fn load(
        &mut self,
        ids: &[Uuid],
        model: i16,
        mut each: impl FnMut(Item),
    ) -> Result<()> {
        let items = self.0.query(concat!(
            "WITH RECURSIVE related (id) AS (
                 SELECT item_id FROM unnest($4::uuid[]) source, LATERAL (
                     SELECT item_id FROM provenance WHERE project_id = $1 AND user_id = $2
                         AND source_id = source AND relation <> 'input' OFFSET 0) citing
                 UNION
                 SELECT (SELECT superseded_by FROM items i
                         WHERE project_id = $1 AND user_id = $2 AND i.id = related.id) FROM related)
             SELECT item.* FROM (SELECT unnest($4) UNION SELECT id FROM related) wanted (id), LATERAL (",
            select_embedded!("AND i.id = wanted.id AND i.hidden IS NULL OFFSET 0"),
            ") item"
        ));
        self.0.each_embedded(items.bind(model).bind(ids), |embedded| each(embedded.item)).await
    }

    /// The current memories that `agent` may see: standing, then important, then new ones first.
    pub async fn profile(&mut self, agent: Option<&str>, limit: usize) -> Result<Vec<Item>> {
        let memories = self.0.query_as(select_items!(
            "AND i.kind = 'memory' AND i.hidden IS NULL AND i.superseded_at IS NULL
             AND (i.expires_at IS NULL OR i.expires_at > now()) AND (NOT i.private OR i.agent_id = $3)
             ORDER BY i.standing AND i.conflicts_with IS NULL DESC, i.importance DESC, i.said_at DESC, i.seq DESC
             LIMIT $4"
        ));
        Ok(unwrap_rows(memories.bind(agent).bind(limit as i64).fetch_all(&mut *self.0.tx).await?))
    }
}
