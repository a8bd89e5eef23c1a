//! What all replicas agree on: the writers' token, the embedding models, the maintenance clock.

use std::time::Duration;

use keepsake_recall::Calibration;
use sqlx::FromRow;
use sqlx::types::Json;

use crate::{Result, Store};

#[derive(Clone, Debug, FromRow)]
pub struct EmbeddingModel {
    pub id: i16,
    pub name: String,
    pub dimensions: i32,
    #[sqlx(json)]
    pub calibration: Calibration,
    /// The model that new users get.
    pub current: bool,
    /// Some user's vectors are of it.
    pub in_use: bool,
    pub query_prefix: Option<String>,
    pub document_prefix: Option<String>,
}

impl Store {
    /// The secret that a gateway shows to a writer.
    pub async fn writer_token(&self) -> Result<String> {
        let token = sqlx::query_scalar("SELECT writer_token FROM installation");
        Ok(token.fetch_one(&mut *self.system().await?).await?)
    }

    /// Records whether the writers have a model to extract with.
    pub async fn set_extracting(&self, extracting: bool) -> Result<()> {
        let mut tx = self.system().await?;
        let update = sqlx::query("UPDATE installation SET extracting = $1");
        update.bind(extracting).execute(&mut *tx).await?;
        Ok(tx.commit().await?)
    }

    pub async fn is_extracting(&self) -> Result<bool> {
        let extracting = sqlx::query_scalar("SELECT extracting FROM installation");
        Ok(extracting.fetch_one(&mut *self.system().await?).await?)
    }

    pub async fn embedding_models(&self) -> Result<Vec<EmbeddingModel>> {
        let models = sqlx::query_as(
            "SELECT m.*, m.id IS NOT DISTINCT FROM i.model_id AS current,
                 (SELECT model_id FROM users WHERE model_id >= m.id ORDER BY model_id LIMIT 1)
                     IS NOT DISTINCT FROM m.id AS in_use
             FROM embedding_models m, installation i",
        );
        Ok(models.fetch_all(&mut *self.system().await?).await?)
    }

    /// Records a model, and makes it the store's if the store has none.
    pub async fn add_embedding_model(
        &self,
        name: &str,
        dimensions: usize,
        calibration: &Calibration,
        (query_prefix, document_prefix): (Option<&String>, Option<&String>),
    ) -> Result<i16> {
        let mut tx = self.system().await?;
        let id = sqlx::query_scalar(
            "WITH model AS (
                 INSERT INTO embedding_models (name, dimensions, calibration, query_prefix, document_prefix)
                 VALUES ($1, $2, $3, $4, $5)
                 ON CONFLICT (name, dimensions) DO UPDATE SET name = excluded.name RETURNING id)
             UPDATE installation SET model_id = coalesce(model_id, model.id) FROM model
             RETURNING model.id",
        )
        .bind(name)
        .bind(dimensions as i32)
        .bind(Json(calibration))
        .bind(query_prefix)
        .bind(document_prefix)
        .fetch_one(&mut *tx)
        .await?;
        tx.commit().await?;
        Ok(id)
    }

    /// Queues maintenance for every project, unless a replica did so within `gap`.
    pub async fn schedule_maintenance(&self, gap: Duration) -> Result<u64> {
        let task = crate::jobs::Task::Maintain { now: None, dry_run: false };
        let mut tx = self.system().await?;
        let queued = sqlx::query(
            "WITH won AS (
                 UPDATE installation SET maintained_at = now()
                 WHERE maintained_at <= now() - make_interval(secs => $1) RETURNING 1)
             INSERT INTO jobs (project_id, user_id, id, task, lane, item_ids, state, run_at)
             SELECT project_id, '', $2, $3, $4, '{}', 'queued', now() FROM projects p, won
             WHERE NOT EXISTS (
                 SELECT FROM jobs j WHERE j.project_id = p.project_id AND user_id = ''
                     AND kind = 'maintain' AND task = $3 AND state IN ('queued', 'running'))",
        )
        .bind(gap.as_secs_f64())
        .bind(uuid::Uuid::now_v7())
        .bind(Json(&task))
        .bind(task.lane().name())
        .execute(&mut *tx)
        .await?;
        tx.commit().await?;
        Ok(queued.rows_affected())
    }
}
