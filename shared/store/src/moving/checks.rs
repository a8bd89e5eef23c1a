//! What imported rows must keep to among themselves, for later calls to work.
//!
//! Each row's relatives are looked up by a subquery. On a store that has no statistics yet, a join
//! would read all of the user's items for each row.

use std::collections::HashMap;

use serde_json::Value;
use uuid::Uuid;

use super::Rejection;
use crate::{Result, Write};

impl Write {
    /// Successors and rivals are memories, and no memory succeeds itself. One that is not there
    /// may come in a later batch, which is when it is checked.
    pub(super) async fn check_relatives(
        &mut self,
        items: &Value,
        new: &[Uuid],
    ) -> Result<Option<Rejection>> {
        let misfit = self.query_as(
            "WITH given AS (
                 SELECT * FROM jsonb_to_recordset($3)
                     r (at int, id uuid, kind text, superseded_by uuid, conflicts_with uuid)
                 WHERE id = ANY($4))
             SELECT at, 'names something other than a memory as its successor or rival' AS complaint FROM given g
             WHERE (SELECT kind <> 'memory' FROM items WHERE project_id = $1 AND user_id = $2 AND id = g.superseded_by)
                 OR (SELECT kind <> 'memory' FROM items WHERE project_id = $1 AND user_id = $2 AND id = g.conflicts_with)
             UNION ALL
             SELECT at, 'is not a memory, but an earlier record names it as its successor or rival' FROM given g
             WHERE kind <> 'memory' AND (
                 (SELECT true FROM items WHERE project_id = $1 AND user_id = $2 AND superseded_by = g.id LIMIT 1)
                 OR (SELECT true FROM items WHERE project_id = $1 AND user_id = $2 AND conflicts_with = g.id LIMIT 1))
             ORDER BY at LIMIT 1",
        );
        if let Some(misfit) = misfit.bind(items).bind(new).fetch_optional(&mut *self.tx).await? {
            return Ok(Some(misfit));
        }

        let successors = self.query_as(
            "WITH RECURSIVE chain (id, superseded_by) AS (
                 SELECT NULL::uuid, unnest($3::uuid[])
                 UNION
                 SELECT c.superseded_by, (
                     SELECT i.superseded_by FROM items i
                     WHERE i.project_id = $1 AND i.user_id = $2 AND i.id = c.superseded_by)
                 FROM chain c WHERE c.superseded_by IS NOT NULL)
             SELECT * FROM chain WHERE num_nulls(id, superseded_by) = 0",
        );
        let successors = successors.bind(new).fetch_all(&mut *self.tx).await?;
        let Some(id) = leads_in_a_circle(successors.into_iter().collect(), new) else {
            return Ok(None);
        };
        let rejection = self.query_as(
            "SELECT at, 'is superseded in a circle' AS complaint FROM jsonb_to_recordset($3) r (at int, id uuid)
             WHERE id = $4 LIMIT 1",
        );
        Ok(rejection.bind(items).bind(id).fetch_optional(&mut *self.tx).await?)
    }

    /// Both ends are there, and the ranges are whole characters of the turn.
    pub(super) async fn check_links(&mut self, links: &Value) -> Result<Option<Rejection>> {
        let misfit = self.query_as(
            "SELECT * FROM (
                 SELECT at, CASE
                     WHEN i.id IS NULL THEN 'has an itemId that no earlier record has'
                     WHEN s.id IS NULL THEN 'has a sourceId that no earlier record has'
                     WHEN i.id = s.id THEN 'joins an item to itself'
                     WHEN relation = 'input' AND ranges IS NULL THEN NULL
                     WHEN i.kind <> 'memory' OR s.kind <> 'turn' THEN 'must lead from a memory to a turn'
                     WHEN ranges IS NULL THEN 'needs ranges'
                     WHEN EXISTS (
                         SELECT FROM jsonb_to_recordset(ranges) r (start_byte int, end_byte int),
                             unnest(ARRAY[coalesce(start_byte, 0), coalesce(end_byte, 0)]) edge,
                             convert_to(s.text, 'UTF8') bytes
                         WHERE CASE
                             WHEN coalesce(start_byte, 0) > coalesce(end_byte, 0) OR edge > length(bytes) THEN true
                             WHEN edge < length(bytes) THEN get_byte(bytes, edge) BETWEEN 128 AND 191 END)
                     THEN 'has a range that is not whole characters of its turn, as that is stored'
                 END AS complaint
                 FROM jsonb_to_recordset($3) l (at int, item_id uuid, source_id uuid, relation text, ranges jsonb)
                 LEFT JOIN LATERAL (
                     SELECT id, kind FROM items WHERE project_id = $1 AND user_id = $2 AND id = l.item_id LIMIT 1) i ON true
                 LEFT JOIN LATERAL (
                     SELECT id, kind, text FROM items WHERE project_id = $1 AND user_id = $2 AND id = l.source_id LIMIT 1) s ON true
                 WHERE NOT EXISTS (
                     SELECT FROM provenance p WHERE project_id = $1 AND user_id = $2
                         AND (p.item_id, p.source_id, p.relation) = (l.item_id, l.source_id, l.relation) OFFSET 0)
             ) checked WHERE complaint IS NOT NULL ORDER BY at LIMIT 1",
        );
        Ok(misfit.bind(links).fetch_optional(&mut *self.tx).await?)
    }
}

/// The first of `starts` whose chain of successors never ends.
fn leads_in_a_circle(successors: HashMap<Uuid, Uuid>, starts: &[Uuid]) -> Option<Uuid> {
    let mut reached_from = HashMap::new();
    starts.iter().copied().find(|&start| {
        let mut id = start;
        while let Some(&next) = successors.get(&id) {
            if let Some(earlier) = reached_from.insert(id, start) {
                return earlier == start;
            }
            id = next;
        }
        false
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chains_may_join_but_not_circle() {
        let id = Uuid::from_u128;
        let circle = |links: &[(u128, u128)]| {
            let successors = links.iter().map(|&(old, new)| (id(old), id(new))).collect();
            leads_in_a_circle(successors, &[id(1), id(2), id(3)])
        };
        assert_eq!(circle(&[(1, 3), (2, 3), (3, 4)]), None);
        assert_eq!(circle(&[(1, 4), (2, 5), (5, 6), (6, 2)]), Some(id(2)));
        assert_eq!(circle(&[(3, 3)]), Some(id(3)));
    }
}
