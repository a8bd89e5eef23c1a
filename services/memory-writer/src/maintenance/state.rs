//! Clears away agents' expired state, and changes too old for a watcher to resume from.

use chrono::{TimeDelta, Utc};
use keepsake_store::jobs::Job;

use crate::failure::Result;
use crate::{Workshop, count};

const CHANGES_KEPT_FOR: TimeDelta = TimeDelta::days(7);

impl Workshop {
    /// It ignores the run's own clock, since an agent may hold a lock by a value's expiry.
    pub(super) async fn tidy_state(&self, job: &mut Job) -> Result<()> {
        let project = job.owner.project;
        while self.store.prune_changes(project, Utc::now() - CHANGES_KEPT_FOR).await? > 0 {}
        loop {
            let owners = self.store.owners_with_expired_state(project).await?;
            if owners.is_empty() {
                return Ok(());
            }
            for owner in owners {
                let mut write = self.store.write(&owner).await?;
                let keys = write.expire_state().await?;
                write.commit().await?;
                count(&mut job.report, "expired_state", keys);
            }
        }
    }
}
