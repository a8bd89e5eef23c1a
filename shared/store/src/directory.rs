//! Lists of a project's users and of their sessions.

use chrono::{DateTime, Utc};
use sqlx::FromRow;
use uuid::Uuid;

use crate::{Owner, Read, Result, Store};

#[derive(Debug, FromRow)]
pub struct User {
    pub user_id: String,
    pub time_zone: Option<String>,
    pub last_active_at: DateTime<Utc>,
    pub turns: i64,
    pub memories: i64,
}

#[derive(Debug, FromRow)]
pub struct Session {
    pub session_id: String,
    pub version: i64,
    pub turns: i64,
    pub started_at: DateTime<Utc>,
    pub last_turn_at: DateTime<Utc>,
}

impl Store {
    /// Those with something stored, by id.
    pub async fn list_users(
        &self,
        project: Uuid,
        prefix: &str,
        after: &str,
        limit: u32,
    ) -> Result<Vec<User>> {
        let users = sqlx::query_as(
            "SELECT user_id, time_zone, last_active_at,
                 (SELECT count(*) FROM items i
                  WHERE i.project_id = $1 AND i.user_id = u.user_id AND kind = 'turn') AS turns,
                 (SELECT count(*) FROM items i
                  WHERE i.project_id = $1 AND i.user_id = u.user_id AND kind = 'memory'
                      AND hidden IS NULL AND superseded_at IS NULL
                      AND (expires_at IS NULL OR expires_at > now())) AS memories
             FROM users u
             WHERE project_id = $1 AND user_id > $3 AND last_active_at IS NOT NULL
                 AND user_id >= $2 AND user_id <= $2 || chr(1114111)
             ORDER BY user_id LIMIT $4",
        );
        let users = users.bind(project).bind(prefix).bind(after).bind(i64::from(limit));
        Ok(users.fetch_all(&mut *self.tenant(project).await?).await?)
    }

    /// The next few of all the project's owners, by id; the reserved user comes first.
    pub async fn owners(&self, project: Uuid, after: Option<&Owner>) -> Result<Vec<Owner>> {
        let owners = sqlx::query_as(
            "SELECT project_id, user_id FROM users
             WHERE project_id = $1 AND user_id >= coalesce($2, '') AND user_id IS DISTINCT FROM $2
             ORDER BY user_id LIMIT 500",
        );
        let owners = owners.bind(project).bind(after.map(|owner| &owner.user));
        Ok(owners.fetch_all(&mut *self.tenant(project).await?).await?)
    }
}

impl Read {
    /// The last written first. `before` is the version and id of the previous page's last.
    pub async fn list_sessions(
        &mut self,
        before: Option<(i64, String)>,
        limit: u32,
    ) -> Result<Vec<Session>> {
        let (version, session) = before.unwrap_or((i64::MAX, String::new()));
        let sessions = self.query_as(
            "SELECT s.*, (
                 SELECT count(*) FROM items i WHERE i.project_id = $1 AND i.user_id = $2
                     AND kind = 'turn' AND i.session_id = s.session_id) AS turns
             FROM sessions s
             WHERE project_id = $1 AND user_id = $2 AND (version, session_id) < ($3, $4)
             ORDER BY version DESC, session_id DESC LIMIT $5",
        );
        let sessions = sessions.bind(version).bind(session).bind(i64::from(limit));
        Ok(sessions.fetch_all(&mut *self.tx).await?)
    }
}
