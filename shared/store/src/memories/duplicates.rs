//! Merging two memories that say the same, and bringing a memory back from history.

use uuid::Uuid;

use super::{Record, State};
use crate::{Result, Write};

impl Write {
    /// Makes `duplicate` history of `kept`, which takes on its sources, uses and earlier versions.
    /// Gives false, and does nothing, unless both are current.
    ///
    /// The duplicate's turns become its inputs: they are not outdated, and it is erased with them.
    pub async fn merge_duplicate(&mut self, kept: Uuid, duplicate: Uuid) -> Result<bool> {
        let pair = self.memories(&[kept, duplicate]).await?;
        if pair.iter().filter(|record| record.state == State::Current).count() < 2 {
            return Ok(false);
        }
        let merge = self.query(
            "WITH links AS (
                 DELETE FROM provenance WHERE project_id = $1 AND user_id = $2 AND item_id = $4
                     AND relation <> 'input' RETURNING *
             ), moved AS (
                 INSERT INTO provenance (project_id, user_id, item_id, source_id, relation, start_byte, end_byte)
                 SELECT $1, $2, $3, source_id, relation, start_byte, end_byte FROM links
                 UNION ALL
                 SELECT $1, $2, $4, source_id, 'input', start_byte, end_byte FROM links WHERE relation = 'support'
                 ON CONFLICT DO NOTHING
             ), used AS (
                 INSERT INTO memory_uses AS old
                 SELECT $1, $2, $3, count, last_used_at FROM memory_uses
                 WHERE project_id = $1 AND user_id = $2 AND item_id = $4
                 ON CONFLICT (project_id, user_id, item_id) DO UPDATE SET
                     count = least(old.count + excluded.count, 1000000000),
                     last_used_at = greatest(old.last_used_at, excluded.last_used_at)
             ), history AS (
                 UPDATE items SET superseded_by = $3, superseded_at = coalesce(superseded_at, $6), version = $5
                 WHERE project_id = $1 AND user_id = $2 AND (id = $4 OR superseded_by = $4))
             UPDATE items k SET version = $5, importance = greatest(k.importance, d.importance),
                 standing = k.standing OR d.standing, pinned = k.pinned OR d.pinned,
                 said_at = least(k.said_at, d.said_at), affirmed_at = greatest(k.affirmed_at, d.affirmed_at),
                 recorded_at = greatest(k.recorded_at, d.recorded_at)
             FROM items d WHERE k.project_id = $1 AND k.user_id = $2 AND k.id = $3
                 AND d.project_id = $1 AND d.user_id = $2 AND d.id = $4",
        );
        self.run(merge.bind(kept).bind(duplicate).bind(self.version).bind(self.now)).await?;
        Ok(true)
    }

    /// Makes a superseded or merged memory current again. Its successor stays, unless the two have
    /// one key.
    pub(super) async fn revive(&mut self, record: &Record) -> Result<()> {
        let id = record.item.id;
        let latest = self.latest_version(id).await?;
        let revive = self.query(
            "WITH words AS (
                 UPDATE provenance SET relation = 'support'
                 WHERE project_id = $1 AND user_id = $2 AND item_id = $3 AND relation = 'input'
                     AND end_byte > 0)
             UPDATE items SET superseded_at = NULL, superseded_by = NULL, version = $4
             WHERE project_id = $1 AND user_id = $2 AND id = $3",
        );
        self.run(revive.bind(id).bind(self.version)).await?;
        let successor = self.memory(latest).await?;
        if latest != id && record.key.is_some() && successor.key == record.key {
            self.supersede(&successor, record, self.now).await?;
        }
        Ok(())
    }
}
