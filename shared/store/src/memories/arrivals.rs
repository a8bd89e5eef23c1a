//! Settles memories that arrive by a merge or an import with those that the user had.

use uuid::Uuid;

use super::State;
use crate::{Result, Write};

impl Write {
    /// Folds each current memory among `arrived` into the user's own that says the same, and gives
    /// the latter. The caller raises the epoch.
    pub(crate) async fn fold_twins(&mut self, arrived: &[Uuid]) -> Result<Vec<Uuid>> {
        let twins: Vec<(Uuid, Uuid)> = self
            .query_as(
                "WITH holding AS NOT MATERIALIZED (
                     SELECT id, seq, wording, occurred_on, key, CASE WHEN private THEN agent_id END AS audience
                     FROM items WHERE project_id = $1 AND user_id = $2 AND origin <> 'summary'
                         AND hidden IS NULL AND superseded_at IS NULL AND coalesce(expires_at > now(), true))
                 SELECT DISTINCT ON (ours.id) ours.id, theirs.id FROM holding theirs, LATERAL (
                     SELECT id FROM holding WHERE wording = theirs.wording AND coalesce(key = theirs.key, true)
                         AND (occurred_on, audience) IS NOT DISTINCT FROM (theirs.occurred_on, theirs.audience)
                         AND id NOT IN (SELECT unnest($3::uuid[]))
                     ORDER BY seq LIMIT 1) ours
                 WHERE theirs.id = ANY($3) ORDER BY ours.id, theirs.id",
            )
            .bind(arrived)
            .fetch_all(&mut *self.tx)
            .await?;
        for &(ours, theirs) in &twins {
            self.fold(ours, theirs).await?;
        }
        let (kept, folded): (Vec<_>, Vec<_>) = twins.into_iter().unzip();
        self.delete_items(&folded).await?;
        Ok(kept)
    }

    /// `ours` gains the terms, sources, uses, history and disputes of `theirs`. The backend's terms
    /// outrank those from chat, and else the later stand.
    async fn fold(&mut self, ours: Uuid, theirs: Uuid) -> Result<()> {
        let fold = self.query(
            "WITH sources AS (
                 INSERT INTO provenance
                 SELECT $1, $2, CASE item_id WHEN $4 THEN $3 ELSE item_id END,
                     CASE source_id WHEN $4 THEN $3 ELSE source_id END, relation, start_byte, end_byte
                 FROM provenance WHERE project_id = $1 AND user_id = $2 AND (item_id = $4 OR source_id = $4)
                 ON CONFLICT DO NOTHING
             ), uses AS (
                 INSERT INTO memory_uses AS u SELECT $1, $2, $3, count, last_used_at FROM memory_uses
                 WHERE project_id = $1 AND user_id = $2 AND item_id = $4
                 ON CONFLICT (project_id, user_id, item_id) DO UPDATE SET
                     count = least(u.count + excluded.count, 1000000000),
                     last_used_at = greatest(u.last_used_at, excluded.last_used_at)
             ), relatives AS (
                 UPDATE items SET version = $5,
                     superseded_by = CASE superseded_by WHEN $4 THEN $3 ELSE superseded_by END,
                     conflicts_with = CASE conflicts_with WHEN $4 THEN $3 ELSE conflicts_with END
                 WHERE project_id = $1 AND user_id = $2 AND id <> $3 AND (superseded_by = $4 OR conflicts_with = $4))
             UPDATE items o SET version = $5, said_at = least(o.said_at, t.said_at),
                 affirmed_at = greatest(o.affirmed_at, t.affirmed_at),
                 recorded_at = greatest(o.recorded_at, t.recorded_at),
                 importance = greatest(o.importance, t.importance), standing = o.standing OR t.standing,
                 pinned = o.pinned OR t.pinned, key = coalesce(o.key, t.key),
                 origin = CASE t.origin WHEN 'backend' THEN t.origin ELSE o.origin END,
                 category = coalesce(nullif(o.category, ''), t.category),
                 conflicts_with = CASE WHEN 'backend' NOT IN (o.origin, t.origin)
                     THEN coalesce(o.conflicts_with, t.conflicts_with) END,
                 expires_at = CASE WHEN (t.origin = 'backend', t.affirmed_at) > (o.origin = 'backend', o.affirmed_at)
                     THEN t.expires_at ELSE o.expires_at END,
                 tags = o.tags || ARRAY(SELECT unnest(t.tags) EXCEPT SELECT unnest(o.tags)),
                 metadata = t.metadata || o.metadata
             FROM items t
             WHERE o.project_id = $1 AND o.user_id = $2 AND o.id = $3
                 AND t.project_id = $1 AND t.user_id = $2 AND t.id = $4",
        );
        self.run(fold.bind(ours).bind(theirs).bind(self.version)).await.map(drop)
    }

    /// Of two versions of one fact, or of what has replaced them, the one said last holds.
    pub(crate) async fn settle_versions(&mut self, stored: Uuid, arrived: Uuid) -> Result<()> {
        let ids = [self.latest_version(stored).await?, self.latest_version(arrived).await?];
        let mut versions = [self.memory(ids[0]).await?, self.memory(ids[1]).await?];
        if ids[0] == ids[1] || versions.iter().any(|it| it.state == State::Superseded) {
            return Ok(());
        }
        versions.sort_by_key(|version| version.affirmed_at);
        let [old, new] = &versions;
        self.supersede(old, new, new.affirmed_at).await
    }

    /// Where one of `arrived` has the backend's key of another, the one said last holds. Gives the
    /// number that became history.
    pub(crate) async fn settle_keys(&mut self, arrived: &[Uuid]) -> Result<u32> {
        let outdated: Vec<(Uuid, Uuid)> = self
            .query_as(
                "SELECT id, holder FROM (
                     SELECT id, first_value(id) OVER (
                         PARTITION BY key, CASE WHEN private THEN agent_id END ORDER BY affirmed_at DESC, seq DESC
                     ) AS holder
                     FROM items WHERE project_id = $1 AND user_id = $2
                         AND superseded_at IS NULL AND hidden IS DISTINCT FROM 'withdrawn'
                         AND key IN (SELECT key FROM items WHERE project_id = $1 AND user_id = $2 AND id = ANY($3))
                 ) keyed WHERE id <> holder",
            )
            .bind(arrived)
            .fetch_all(&mut *self.tx)
            .await?;
        for &(old, new) in &outdated {
            let (old, new) = (self.memory(old).await?, self.memory(new).await?);
            self.supersede(&old, &new, new.item.time.max(old.affirmed_at)).await?;
        }
        Ok(outdated.len() as u32)
    }
}
