//! Use counts, and the steps of maintenance. The writer decides; this carries out.

use chrono::{DateTime, Utc};
use sqlx::FromRow;
use uuid::Uuid;

use crate::erasure::Scope;
use crate::{Error, Owner, Result, Span, Store, Write};

/// What decides a memory's fate.
#[derive(Debug, FromRow)]
pub struct Vitals {
    pub user_id: String,
    pub id: Uuid,
    pub seq: i64,
    pub version: i64,
    pub importance: f32,
    pub standing: bool,
    pub pinned: bool,
    pub superseded: bool,
    /// When it was last recorded, restored or recalled.
    pub touched_at: DateTime<Utc>,
    pub uses: i32,
    /// The count that ranking sees.
    pub ranked_uses: i32,
    pub expires_at: Option<DateTime<Utc>>,
    pub archived_at: Option<DateTime<Utc>>,
    pub withdrawn_at: Option<DateTime<Utc>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Fate {
    /// Ranking learns of its latest uses.
    Recounted,
    Archived,
    Pruned,
    /// Withdrawn, and its grace period is over.
    Erased,
}

impl Store {
    /// Adds to the use counts of a project's memories, given as user, memory and count.
    pub async fn count_uses(&self, project: Uuid, uses: &[(String, Uuid, i32)]) -> Result<()> {
        let mut tx = self.tenant(project).await?;
        sqlx::query(
            "INSERT INTO memory_uses AS old
             SELECT $1, user_id, id, count, now() FROM unnest($2, $3, $4) used (user_id, id, count)
             WHERE EXISTS (
                 SELECT FROM items WHERE project_id = $1 AND user_id = used.user_id AND id = used.id
                 FOR KEY SHARE SKIP LOCKED)
             ORDER BY user_id, id
             ON CONFLICT (project_id, user_id, item_id) DO UPDATE
             SET count = least(old.count + excluded.count, 1000000000), last_used_at = now()",
        )
        .bind(project)
        .bind(uses.iter().map(|used| used.0.as_str()).collect::<Vec<_>>())
        .bind(uses.iter().map(|used| used.1).collect::<Vec<_>>())
        .bind(uses.iter().map(|used| used.2).collect::<Vec<_>>())
        .execute(&mut *tx)
        .await?;
        Ok(tx.commit().await?)
    }

    /// The project's next memories, by user.
    pub async fn vitals(
        &self,
        project: Uuid,
        after: Option<&Vitals>,
        limit: u32,
    ) -> Result<Vec<Vitals>> {
        let page = sqlx::query_as(
            "SELECT i.user_id, id, seq, version, importance, standing, pinned, expires_at,
                 superseded_at IS NOT NULL AS superseded, greatest(recorded_at, last_used_at) AS touched_at,
                 coalesce(count, 0) AS uses, uses AS ranked_uses,
                 CASE hidden WHEN 'archived' THEN hidden_at END AS archived_at,
                 CASE hidden WHEN 'withdrawn' THEN hidden_at END AS withdrawn_at
             FROM items i LEFT JOIN memory_uses u
                 ON u.project_id = $1 AND u.user_id = i.user_id AND u.item_id = i.id
             WHERE i.project_id = $1 AND kind = 'memory' AND (i.user_id, seq) > ($2, $3)
             ORDER BY i.user_id, seq LIMIT $4",
        )
        .bind(project)
        .bind(after.map_or("", |last| &last.user_id))
        .bind(after.map_or(0, |last| last.seq))
        .bind(i64::from(limit));
        Ok(page.fetch_all(&mut *self.tenant(project).await?).await?)
    }

    /// The next users after `after` who have turns stored before `cutoff`, with how many.
    pub async fn overdue_turns(
        &self,
        project: Uuid,
        cutoff: DateTime<Utc>,
        after: &str,
    ) -> Result<Vec<(Owner, u32)>> {
        let users: Vec<(String, i64)> = sqlx::query_as(
            "SELECT user_id, count(*) FROM items
             WHERE project_id = $1 AND user_id > $3 AND kind = 'turn' AND recorded_at < $2 AND text <> ''
             GROUP BY user_id ORDER BY user_id LIMIT 100",
        )
        .bind(project)
        .bind(cutoff)
        .bind(after)
        .fetch_all(&mut *self.tenant(project).await?)
        .await?;
        Ok(users.into_iter().map(|(user, turns)| (Owner { project, user }, turns as u32)).collect())
    }

    /// Deletes some of the jobs that were done before `cutoff`; gives how many.
    pub async fn prune_jobs(&self, project: Uuid, cutoff: DateTime<Utc>) -> Result<u64> {
        let mut tx = self.tenant(project).await?;
        let delete = sqlx::query(
            "DELETE FROM jobs WHERE project_id = $1 AND (user_id, id) IN (
                 SELECT user_id, id FROM jobs
                 WHERE project_id = $1 AND state = 'done' AND finished_at < $2 ORDER BY id LIMIT 5000)",
        );
        let deleted = delete.bind(project).bind(cutoff).execute(&mut *tx).await?.rows_affected();
        tx.commit().await?;
        Ok(deleted)
    }
}

impl Write {
    /// Carries out the fates of those memories that have not changed since their vitals were read,
    /// and gives those fates. `now` is the run's clock.
    pub async fn age(
        &mut self,
        fates: &[(&Vitals, Fate)],
        now: DateTime<Utc>,
    ) -> Result<Vec<Fate>> {
        let unchanged: std::collections::HashSet<Uuid> = self
            .scalar(
                "SELECT id FROM items JOIN unnest($3, $4) seen (id, version) USING (id, version)
                 WHERE project_id = $1 AND user_id = $2 AND id = ANY($3)",
            )
            .bind(fates.iter().map(|(vitals, _)| vitals.id).collect::<Vec<_>>())
            .bind(fates.iter().map(|(vitals, _)| vitals.version).collect::<Vec<_>>())
            .fetch_all(&mut *self.tx)
            .await?
            .into_iter()
            .collect();
        let fates: Vec<_> =
            fates.iter().filter(|(vitals, _)| unchanged.contains(&vitals.id)).collect();
        let with = |fate| {
            let ids: Vec<_> = fates.iter().filter(|f| f.1 == fate).map(|f| f.0.id).collect();
            (!ids.is_empty()).then_some(ids)
        };

        if let Some(ids) = with(Fate::Recounted) {
            let recount = self.query(
                "UPDATE items i SET uses = u.count, version = $4 FROM memory_uses u
                 WHERE i.project_id = $1 AND i.user_id = $2 AND i.id = ANY($3)
                     AND u.project_id = $1 AND u.user_id = $2 AND u.item_id = i.id",
            );
            self.run(recount.bind(ids).bind(self.version)).await?;
        }
        if let Some(ids) = with(Fate::Archived) {
            self.archive(&ids, now).await?;
        }
        if let Some(ids) = with(Fate::Pruned) {
            // It may have expired while it was archived.
            self.archive(&ids, now).await?;
            self.delete_items(&ids).await?;
            self.raise_epoch().await?;
        }
        for id in with(Fate::Erased).unwrap_or_default() {
            match self.erase(&Scope::Memory(id), None).await {
                // It went with a later version of itself.
                Ok(_) | Err(Error::NotFound(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(fates.into_iter().map(|&(_, fate)| fate).collect())
    }

    /// Removes turns stored before `cutoff`. One that a memory rests on stays as a blank, so that
    /// forgetting its session still finds the memory.
    pub async fn expire_turns(&mut self, cutoff: DateTime<Utc>) -> Result<()> {
        let cited = self.scalar(
            "WITH old AS (
                 SELECT id, text, EXISTS (
                     SELECT FROM provenance p
                     JOIN items m ON m.project_id = $1 AND m.user_id = $2 AND m.id = p.item_id
                     WHERE p.project_id = $1 AND p.user_id = $2 AND source_id = t.id AND m.kind = 'memory') AS cited
                 FROM items t WHERE project_id = $1 AND user_id = $2 AND kind = 'turn' AND recorded_at < $3
             ), deleted AS (
                 DELETE FROM items
                 WHERE project_id = $1 AND user_id = $2 AND id IN (SELECT id FROM old WHERE NOT cited)
             ), stripped AS (
                 UPDATE items SET speaker = '', external_id = NULL, tags = '{}', metadata = '{}'
                 WHERE project_id = $1 AND user_id = $2
                     AND id IN (SELECT id FROM old WHERE cited AND text <> '')
             ), cleared AS (
                 UPDATE receipts SET fingerprint = NULL
                 WHERE project_id = $1 AND user_id = $2 AND fingerprint IS NOT NULL
                     AND item_ids[1] IN (SELECT id FROM old))
             SELECT id FROM old WHERE cited AND text <> ''",
        );
        let cited: Vec<Uuid> = cited.bind(cutoff).fetch_all(&mut *self.tx).await?;
        self.redact(cited.into_iter().map(|turn| Span { turn, range: 0..usize::MAX }).collect())
            .await?;
        let emptied = self.query(
            "WITH emptied AS (
                 DELETE FROM sessions s WHERE project_id = $1 AND user_id = $2 AND NOT EXISTS (
                     SELECT FROM items
                     WHERE project_id = $1 AND user_id = $2 AND kind = 'turn' AND session_id = s.session_id)
                 RETURNING session_id)
             DELETE FROM jobs WHERE project_id = $1 AND user_id = $2
                 AND task ->> 'session' IN (SELECT session_id FROM emptied)",
        );
        self.run(emptied).await?;
        self.raise_epoch().await
    }
}
