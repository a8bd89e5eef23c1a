//! API keys. Only their hashes are stored.

use std::time::Duration;

use chrono::{DateTime, Utc};
use sha2::{Digest, Sha256};
use sqlx::FromRow;
use uuid::Uuid;

use crate::scope::Transaction;
use crate::{Error, Result, Store};

pub const MIN_KEY_CHARS: usize = 32;

#[derive(Clone, Debug, FromRow)]
pub struct Key {
    pub project_id: Uuid,
    pub id: Uuid,
    pub name: String,
    /// read, write or admin.
    pub access: String,
    pub bound_user_id: Option<String>,
    pub created_at: DateTime<Utc>,
    pub revoked_at: Option<DateTime<Utc>>,
}

pub struct NewKey<'a> {
    pub name: &'a str,
    pub access: &'a str,
    pub bound_user_id: Option<&'a str>,
}

pub fn new_api_key() -> String {
    format!("ks_{}", hex::encode(rand::random::<[u8; 24]>()))
}

/// Keys are long and random, so a fast hash is enough.
pub fn hash(secret: &str) -> [u8; 32] {
    Sha256::digest(secret).into()
}

impl Store {
    pub async fn find_key(&self, hash: &[u8; 32]) -> Result<Option<Key>> {
        let key = sqlx::query_as(
            "SELECT * FROM api_keys WHERE hash = $1 AND (revoked_at IS NULL OR revoked_at > now())",
        );
        Ok(key.bind(hash).fetch_optional(&mut *self.system().await?).await?)
    }

    /// Makes `secret` an admin key of the named project, creating the project if need be. A key
    /// that is already known stays as it is, so a revoked one stays revoked.
    pub async fn adopt_key(&self, project: &str, secret: &str) -> Result<()> {
        if secret.chars().count() < MIN_KEY_CHARS || !secret.bytes().all(|b| b.is_ascii_graphic()) {
            return Err(Error::Setup(format!(
                "KEEPSAKE_API_KEY must have {MIN_KEY_CHARS} or more ASCII characters and no spaces"
            )));
        }
        let mut tx = self.system().await?;
        sqlx::query(
            "WITH project AS (
                 INSERT INTO projects (project_id, name) VALUES ($1, $2)
                 ON CONFLICT (name) DO UPDATE SET name = excluded.name RETURNING project_id)
             INSERT INTO api_keys (project_id, id, hash, name, access)
             SELECT project_id, $3, $4, 'initial', 'admin' FROM project ON CONFLICT DO NOTHING",
        )
        .bind(Uuid::new_v4())
        .bind(project)
        .bind(Uuid::now_v7())
        .bind(hash(secret))
        .execute(&mut *tx)
        .await?;
        Ok(tx.commit().await?)
    }

    /// Gives the key and its secret.
    pub async fn create_key(&self, project: Uuid, new: NewKey<'_>) -> Result<(Key, String)> {
        let mut tx = self.tenant(project).await?;
        let made = insert(&mut tx, project, new).await?;
        tx.commit().await?;
        Ok(made)
    }

    /// Newest first.
    pub async fn list_keys(
        &self,
        project: Uuid,
        before: Option<Uuid>,
        limit: u32,
    ) -> Result<Vec<Key>> {
        let keys = sqlx::query_as(
            "SELECT * FROM api_keys WHERE project_id = $1 AND id < $2 ORDER BY id DESC LIMIT $3",
        );
        let keys = keys.bind(project).bind(before.unwrap_or(Uuid::max())).bind(i64::from(limit));
        Ok(keys.fetch_all(&mut *self.tenant(project).await?).await?)
    }

    pub async fn revoke_key(&self, project: Uuid, id: Uuid) -> Result<Key> {
        let mut tx = self.tenant(project).await?;
        let key = revoke(&mut tx, project, id, Duration::ZERO).await?;
        tx.commit().await?;
        Ok(key)
    }

    /// Makes a key with the same rights; the old one works for `overlap` more.
    pub async fn rotate_key(
        &self,
        project: Uuid,
        id: Uuid,
        overlap: Duration,
    ) -> Result<(Key, String)> {
        let mut tx = self.tenant(project).await?;
        let Key { name, access, bound_user_id, .. } =
            &revoke(&mut tx, project, id, overlap).await?;
        let new = NewKey { name, access, bound_user_id: bound_user_id.as_deref() };
        let made = insert(&mut tx, project, new).await?;
        tx.commit().await?;
        Ok(made)
    }
}

async fn insert(tx: &mut Transaction, project: Uuid, new: NewKey<'_>) -> Result<(Key, String)> {
    let secret = new_api_key();
    let key = sqlx::query_as(
        "INSERT INTO api_keys (project_id, id, hash, name, access, bound_user_id)
         VALUES ($1, $2, $3, $4, $5, $6) RETURNING *",
    )
    .bind(project)
    .bind(Uuid::now_v7())
    .bind(hash(&secret))
    .bind(new.name)
    .bind(new.access)
    .bind(new.bound_user_id)
    .fetch_one(&mut **tx)
    .await?;
    Ok((key, secret))
}

async fn revoke(tx: &mut Transaction, project: Uuid, id: Uuid, after: Duration) -> Result<Key> {
    let key = sqlx::query_as(
        "UPDATE api_keys SET revoked_at = least(revoked_at, now() + make_interval(secs => $3))
         WHERE project_id = $1 AND id = $2 RETURNING *",
    );
    let key = key.bind(project).bind(id).bind(after.as_secs_f64());
    key.fetch_optional(&mut **tx).await?.ok_or(Error::NotFound("key"))
}
