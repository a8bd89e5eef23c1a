//! Moves a collection to the large path and back, in steps that each hold its lock briefly.

use uuid::Uuid;

use crate::jobs::{NewJob, Task};
use crate::{Read, Result, Write};

const ITEMS_A_STEP: i64 = 100;
const DELETIONS_A_STEP: i64 = 2000;
/// Unless a limit is set, a collection is large when its index might take more than this.
const INDEX_BYTES: u32 = 200_000_000;
/// What a long passage takes of an index beside its vector.
const PASSAGE_BYTES: u32 = 1300;

#[derive(sqlx::FromRow)]
struct Size {
    passages: i32,
    dimensions: Option<i32>,
    tier: String,
    mirrored_to: Option<Uuid>,
    /// A job is seeing to it.
    resizing: bool,
}

impl Size {
    /// A collection goes back only well below the limit, so that one at the limit stays put.
    fn wanted(&self, limit: Option<u32>) -> &'static str {
        let each = PASSAGE_BYTES + self.dimensions.unwrap_or(0).cast_unsigned();
        let limit = limit.unwrap_or(INDEX_BYTES / each);
        let is_mirrored = matches!(&*self.tier, "growing" | "large");
        let limit = if is_mirrored { limit - limit / 5 } else { limit };
        if i64::from(self.passages) > i64::from(limit) { "large" } else { "small" }
    }
}

impl Read {
    /// Whether the collection is on the wrong path for its size, with no job to move it.
    pub async fn needs_resizing(&mut self, limit: Option<u32>) -> Result<bool> {
        let size = self.size().await?;
        Ok(size.is_some_and(|size| size.tier != size.wanted(limit) && !size.resizing))
    }

    async fn size(&mut self) -> Result<Option<Size>> {
        let size = self.query_as(
            "SELECT passages, tier, mirrored_to, tier IN ('growing', 'shrinking') AND EXISTS (
                 SELECT FROM jobs WHERE project_id = $1 AND user_id = $2 AND kind = 'resize'
                     AND state IN ('queued', 'running')) AS resizing,
                 (SELECT vector_dims(embedding) FROM vectors
                  WHERE project_id = $1 AND user_id = $2 AND model_id = users.model_id
                  ORDER BY item_id LIMIT 1) AS dimensions
             FROM users WHERE project_id = $1 AND user_id = $2",
        );
        Ok(size.fetch_optional(&mut *self.tx).await?)
    }
}

impl Write {
    /// Takes the first step, and queues a job for the rest.
    pub async fn start_resizing(&mut self, limit: Option<u32>) -> Result<()> {
        if self.needs_resizing(limit).await? && self.resize_step(limit).await? {
            self.enqueue(NewJob::new(Task::Resize)).await?;
        }
        Ok(())
    }

    /// Gives whether more steps are needed.
    pub async fn resize_step(&mut self, limit: Option<u32>) -> Result<bool> {
        let Some(size) = self.size().await? else { return Ok(false) };
        let wanted = size.wanted(limit);
        let (tier, mirrored_to) = match wanted {
            _ if wanted == size.tier => return Ok(false),
            "large" => {
                let last = self.mirror_next(size.mirrored_to).await?;
                (if last.is_some() { "growing" } else { wanted }, last)
            }
            _ => (if self.unmirror_some().await? > 0 { "shrinking" } else { wanted }, None),
        };
        let update = self.query(
            "UPDATE users SET tier = $3, mirrored_to = $4 WHERE project_id = $1 AND user_id = $2",
        );
        self.run(update.bind(tier).bind(mirrored_to)).await?;
        Ok(tier != wanted)
    }

    /// Gives the last item that it mirrored.
    async fn mirror_next(&mut self, after: Option<Uuid>) -> Result<Option<Uuid>> {
        let next = self.scalar(
            "SELECT id FROM items WHERE project_id = $1 AND user_id = $2 AND id > $3 ORDER BY id LIMIT $4",
        );
        let next = next.bind(after.unwrap_or_default()).bind(ITEMS_A_STEP).persistent(false);
        let ids: Vec<Uuid> = next.fetch_all(&mut *self.tx).await?;
        self.mirror_keywords(&ids).await?;
        self.mirror_vectors(&ids).await?;
        Ok(ids.last().copied())
    }

    async fn unmirror_some(&mut self) -> Result<u32> {
        let mut deleted = 0;
        for delete in [
            "DELETE FROM large_keywords WHERE ctid = ANY(ARRAY(
                 SELECT ctid FROM large_keywords WHERE project_id = $1 AND user_id = $2 LIMIT $3))",
            "DELETE FROM large_vectors WHERE ctid = ANY(ARRAY(
                 SELECT ctid FROM large_vectors WHERE project_id = $1 AND user_id = $2 LIMIT $3))",
        ] {
            deleted += self.run(self.query(delete).bind(DELETIONS_A_STEP)).await?;
        }
        Ok(deleted)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn longer_vectors_make_a_collection_large_sooner() {
        let wanted = |passages, dimensions, limit| {
            let (dimensions, tier) = (Some(dimensions), "small".into());
            Size { passages, dimensions, tier, mirrored_to: None, resizing: false }.wanted(limit)
        };
        assert_eq!(wanted(118_000, 384, None), "small");
        assert_eq!(wanted(119_000, 384, None), "large");
        assert_eq!(wanted(46_000, 3072, None), "large");
        assert_eq!(wanted(46_000, 3072, Some(50_000)), "small");
    }
}
