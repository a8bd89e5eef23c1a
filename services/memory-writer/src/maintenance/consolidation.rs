//! The part of a maintenance run that merges duplicates and has idle sessions summarised. What
//! needs a model becomes a job; with no model, none is queued.

use std::collections::HashMap;
use std::time::Duration;

use chrono::{DateTime, Utc};
use keepsake_store::Owner;
use keepsake_store::consolidation::Mergeable;
use keepsake_store::jobs::{Job, NewJob, Task};
use uuid::Uuid;

use crate::extraction::guards::statement::gist;
use crate::failure::Result;
use crate::{Workshop, count};

/// The time between one run's jobs, which leaves room for extraction.
const SPACING: Duration = Duration::from_secs(2);
/// How many of a user's newest memories one job compares with all the others.
const MOST_COMPARED: usize = 500;

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Consolidation")]
pub struct Consolidation {
    /// The most users searched for duplicates, and sessions summarised, in a project's run; 0 for none
    #[arg(long, env = "KEEPSAKE_CONSOLIDATION_LIMIT", default_value_t = 1000)]
    pub consolidation_limit: u32,
    /// How long a session is idle before it is summarised
    #[arg(long, env = "KEEPSAKE_SUMMARY_IDLE", default_value = "7d", value_parser = humantime::parse_duration)]
    pub summary_idle: Duration,
}

impl Workshop {
    pub(super) async fn consolidate(
        &self,
        job: &mut Job,
        now: DateTime<Utc>,
        dry_run: bool,
    ) -> Result<()> {
        let Consolidation { consolidation_limit: limit, summary_idle } =
            self.settings.consolidation;
        let project = job.owner.project;
        for (owner, place) in self.store.users_to_deduplicate(project, limit).await?.iter().zip(0..)
        {
            self.deduplicate_user(job, owner, dry_run, SPACING * place).await?;
        }

        let idle = chrono::TimeDelta::from_std(summary_idle).ok();
        let cutoff = idle.and_then(|idle| now.checked_sub_signed(idle));
        let Some(cutoff) = cutoff.filter(|_| self.model.is_some()) else { return Ok(()) };
        for (session, place) in
            self.store.idle_sessions(project, cutoff, limit).await?.iter().zip(0..)
        {
            if !dry_run {
                let mut write = self.store.write(&session.owner).await?;
                write.queue_summary(session, cutoff, SPACING * place).await?;
                write.commit().await?;
            }
            count(&mut job.report, "sessions_to_summarise", 1);
        }
        Ok(())
    }

    async fn deduplicate_user(
        &self,
        job: &mut Job,
        owner: &Owner,
        dry_run: bool,
        delay: Duration,
    ) -> Result<()> {
        // A dry run drops this write.
        let mut write = self.store.write(owner).await?;
        let memories = write.mergeable().await?;
        let equal = equal_pairs(&memories);
        let newest = memories.iter().rev().filter(|memory| memory.is_new).take(MOST_COMPARED);
        let item_ids: Vec<_> = newest.map(|memory| memory.id).collect();
        let asks_model =
            self.model.is_some() && !item_ids.is_empty() && memories.len() - equal.len() > 1;
        if !dry_run {
            for &(kept, duplicate) in &equal {
                write.merge_duplicate(kept, duplicate).await?;
            }
            if asks_model {
                write.enqueue(NewJob { item_ids, delay, ..NewJob::new(Task::Deduplicate) }).await?;
            }
            write.mark_deduplicated().await?;
            write.commit().await?;
        }
        count(&mut job.report, "merged", equal.len() as u32);
        count(&mut job.report, "users_to_deduplicate", asks_model.into());
        Ok(())
    }
}

/// Each new memory whose words an older one has, after that older one.
fn equal_pairs(memories: &[Mergeable]) -> Vec<(Uuid, Uuid)> {
    let mut first = HashMap::new();
    let pair = |memory: &Mergeable| {
        let kept = *first.entry((memory.terms.clone(), gist(&memory.text))).or_insert(memory.id);
        (memory.is_new && kept != memory.id).then_some((kept, memory.id))
    };
    memories.iter().filter_map(pair).collect()
}
