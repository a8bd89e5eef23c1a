//! A project's maintenance run, in small transactions. Running it twice does no harm.

mod consolidation;
mod decay;
mod duplicates;
mod schedule;
mod state;
mod summary;

use chrono::{DateTime, TimeDelta, Utc};
pub use consolidation::Consolidation;
pub use decay::Decay;
use keepsake_store::Owner;
use keepsake_store::aging::{Fate, Vitals};
use keepsake_store::jobs::Job;
pub(crate) use schedule::Schedule;

use crate::failure::Result;
use crate::{Workshop, count};

const MEMORIES_A_PAGE: u32 = 2000;
const DONE_JOBS_KEPT_FOR: TimeDelta = TimeDelta::days(7);

impl Workshop {
    pub(crate) async fn maintain(
        &self,
        job: &mut Job,
        now: Option<DateTime<Utc>>,
        dry_run: bool,
    ) -> Result<()> {
        let now = now.unwrap_or_else(Utc::now);
        self.age_memories(job, now, dry_run).await?;
        self.expire_turns(job, now, dry_run).await?;
        if !dry_run {
            self.tidy_state(job).await?;
        }
        self.consolidate(job, now, dry_run).await?;
        let cutoff = Utc::now() - DONE_JOBS_KEPT_FOR;
        while !dry_run && self.store.prune_jobs(job.owner.project, cutoff).await? > 0 {}
        Ok(())
    }

    async fn age_memories(&self, job: &mut Job, now: DateTime<Utc>, dry_run: bool) -> Result<()> {
        let project = job.owner.project;
        let mut page = self.store.vitals(project, None, MEMORIES_A_PAGE).await?;
        while !page.is_empty() {
            count(&mut job.report, "memories", page.len() as u32);
            for memories in page.chunk_by(|a, b| a.user_id == b.user_id) {
                let fate = |memory| Some((memory, self.settings.decay.fate(memory, now)?));
                let fates: Vec<(&Vitals, Fate)> = memories.iter().filter_map(fate).collect();
                let mut met: Vec<_> = fates.iter().map(|&(_, fate)| fate).collect();
                if !dry_run && !fates.is_empty() {
                    let mut write =
                        self.store.write(&Owner::new(project, &memories[0].user_id)).await?;
                    met = write.age(&fates, now).await?;
                    write.commit().await?;
                }
                met.into_iter().for_each(|fate| count(&mut job.report, fate.into(), 1));
            }
            // Publishes the report so far.
            self.store.write(&job.owner).await?.commit_step(job, &[], Default::default()).await?;
            page = self.store.vitals(project, page.last(), MEMORIES_A_PAGE).await?;
        }
        Ok(())
    }

    async fn expire_turns(&self, job: &mut Job, now: DateTime<Utc>, dry_run: bool) -> Result<()> {
        let project = job.owner.project;
        let days = self.store.project(project).await?.settings.turn_retention_days;
        if days == 0 {
            return Ok(());
        }
        let cutoff = now - TimeDelta::days(days.into());
        let mut users = self.store.overdue_turns(project, cutoff, "").await?;
        while let Some((last, _)) = users.last() {
            for (owner, turns) in &users {
                if !dry_run {
                    let mut write = self.store.write(owner).await?;
                    write.expire_turns(cutoff).await?;
                    write.commit().await?;
                }
                count(&mut job.report, "expired_turns", *turns);
            }
            users = self.store.overdue_turns(project, cutoff, &last.user).await?;
        }
        Ok(())
    }
}
