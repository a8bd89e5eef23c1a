//! A project's settings and the tokens that it has spent.

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};
use sqlx::FromRow;
use sqlx::types::Json;
use uuid::Uuid;

use crate::{Result, Store};

#[derive(Clone, Debug, FromRow)]
pub struct Project {
    pub name: String,
    #[sqlx(json)]
    pub settings: ProjectSettings,
    pub tokens_today: i64,
}

/// Zero or empty means "not set".
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ProjectSettings {
    pub extraction_instructions: String,
    pub categories: Vec<String>,
    pub daily_token_cap: u32,
    pub turn_retention_days: u32,
}

#[derive(Debug, FromRow)]
pub struct TokenUsage {
    pub day: NaiveDate,
    pub purpose: String,
    pub calls: i64,
    pub input_tokens: i64,
    pub output_tokens: i64,
}

impl Project {
    pub fn is_over_cap(&self) -> bool {
        (1..=self.tokens_today).contains(&i64::from(self.settings.daily_token_cap))
    }
}

impl Store {
    pub async fn project(&self, project: Uuid) -> Result<Project> {
        let found = sqlx::query_as(
            "SELECT name, settings, (
                 SELECT coalesce(sum(input_tokens + output_tokens), 0)::bigint FROM token_usage
                 WHERE project_id = $1 AND day = (now() AT TIME ZONE 'UTC')::date) AS tokens_today
             FROM projects WHERE project_id = $1",
        );
        Ok(found.bind(project).fetch_one(&mut *self.tenant(project).await?).await?)
    }

    /// Jobs that wait for the token cap look again at once.
    pub async fn update_project(&self, project: Uuid, settings: &ProjectSettings) -> Result<()> {
        let mut tx = self.tenant(project).await?;
        let update = sqlx::query(
            "WITH saved AS (UPDATE projects SET settings = $2 WHERE project_id = $1)
             UPDATE jobs SET run_at = now()
             WHERE project_id = $1 AND lane = 'model' AND state = 'queued' AND attempts > 0",
        );
        update.bind(project).bind(Json(settings)).execute(&mut *tx).await?;
        Ok(tx.commit().await?)
    }

    /// Counts one model call.
    pub async fn meter(&self, project: Uuid, purpose: &str, input: u64, output: u64) -> Result<()> {
        let mut tx = self.tenant(project).await?;
        sqlx::query(
            "INSERT INTO token_usage AS u VALUES ($1, (now() AT TIME ZONE 'UTC')::date, $2, 1, $3, $4)
             ON CONFLICT (project_id, day, purpose) DO UPDATE SET calls = u.calls + 1,
                 input_tokens = u.input_tokens + $3, output_tokens = u.output_tokens + $4",
        )
        .bind(project)
        .bind(purpose)
        .bind(input.min(u32::MAX.into()).cast_signed())
        .bind(output.min(u32::MAX.into()).cast_signed())
        .execute(&mut *tx)
        .await?;
        Ok(tx.commit().await?)
    }

    pub async fn token_usage(&self, project: Uuid, days: u32) -> Result<Vec<TokenUsage>> {
        let usage = sqlx::query_as(
            "SELECT * FROM token_usage
             WHERE project_id = $1 AND day > (now() AT TIME ZONE 'UTC')::date - $2 ORDER BY day, purpose",
        );
        let usage = usage.bind(project).bind(days.cast_signed());
        Ok(usage.fetch_all(&mut *self.tenant(project).await?).await?)
    }
}
