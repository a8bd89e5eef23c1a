//! The job that moves a collection to the large path, or back, when its size calls for it.

use keepsake_store::Owner;
use keepsake_store::jobs::{Job, Report};

use crate::Workshop;
use crate::failure::Result;

impl Workshop {
    /// Whatever changes a collection's size queues an embedding or a purge, and both come here.
    pub(crate) async fn check_size(&self, owner: &Owner) -> Result<()> {
        let limit = self.settings.large_passages;
        let is_due = self.store.read(owner).await?.needs_resizing(limit).await?;
        if is_due {
            let mut write = self.store.write(owner).await?;
            write.start_resizing(limit).await?;
            write.commit().await?;
        }
        Ok(())
    }

    pub(crate) async fn resize(&self, job: &mut Job) -> Result<()> {
        let mut goes_on = true;
        while goes_on {
            let mut write = self.store.write(&job.owner).await?;
            goes_on = write.resize_step(self.settings.large_passages).await?;
            write.commit_step(job, &[], Report::from([("steps".into(), 1)])).await?;
        }
        Ok(())
    }
}
