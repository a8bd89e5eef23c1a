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

#[derive(Debug, FromRow)]
pub struct Holdings {
    pub sessions: i64,
    pub documents: i64,
    pub conflicts: i64,
    pub categories: Vec<String>,
    pub agents: Vec<String>,
    pub state_agents: Vec<String>,
}

/// Users with something stored. They are chosen first, so that only their items are counted.
macro_rules! select_users {
    ($choice:literal, $order:literal) => {
        concat!(
            "SELECT user_id, time_zone, last_active_at,
                 (SELECT count(*) FROM items i
                  WHERE i.project_id = $1 AND i.user_id = u.user_id AND kind = 'turn') AS turns,
                 (SELECT count(*) FROM items i
                  WHERE i.project_id = $1 AND i.user_id = u.user_id AND kind = 'memory'
                      AND hidden IS NULL AND superseded_at IS NULL
                      AND (expires_at IS NULL OR expires_at > now())) AS memories
             FROM (SELECT * FROM users WHERE project_id = $1 AND last_active_at IS NOT NULL AND ",
            $choice,
            ") u ",
            $order
        )
    };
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
        let users = sqlx::query_as(select_users!(
            "user_id > $3 AND user_id >= $2 AND user_id <= $2 || chr(1114111)
             ORDER BY user_id LIMIT $4",
            "ORDER BY user_id"
        ));
        let users = users.bind(project).bind(prefix).bind(after).bind(i64::from(limit));
        Ok(users.fetch_all(&mut *self.tenant(project).await?).await?)
    }

    /// Those whose id holds `text`, the last active first. It reads the row of each of the
    /// project's users: an index on their activity would slow every write.
    pub async fn search_users(
        &self,
        project: Uuid,
        text: &str,
        before: Option<(DateTime<Utc>, String)>,
        limit: u32,
    ) -> Result<Vec<User>> {
        let (time, user) = before.unzip();
        let users = sqlx::query_as(select_users!(
            "user_id <> '' AND strpos(lower(user_id), $2) > 0
                 AND ($3::timestamptz IS NULL OR (last_active_at, user_id) < ($3, $4))
             ORDER BY last_active_at DESC, user_id DESC LIMIT $5",
            "ORDER BY last_active_at DESC, user_id DESC"
        ));
        let users = users.bind(project).bind(text.to_ascii_lowercase()).bind(time).bind(user);
        Ok(users.bind(i64::from(limit)).fetch_all(&mut *self.tenant(project).await?).await?)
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
    /// `None` while nothing is stored.
    pub async fn user(&mut self) -> Result<Option<User>> {
        Ok(self.query_as(select_users!("user_id = $2", "")).fetch_optional(&mut *self.tx).await?)
    }

    pub async fn holdings(&mut self) -> Result<Holdings> {
        let holdings = self.query_as(
            "WITH memories AS (
                 SELECT category, agent_id, conflicts_with IS NOT NULL AND hidden IS NULL
                     AND superseded_at IS NULL AND coalesce(expires_at > now(), true) AS disputes
                 FROM items WHERE project_id = $1 AND user_id = $2 AND kind = 'memory')
             SELECT (SELECT count(*) FROM sessions WHERE project_id = $1 AND user_id = $2) AS sessions,
                 (SELECT count(*) FROM documents WHERE project_id = $1 AND user_id = $2) AS documents,
                 (SELECT count(*) FROM memories WHERE disputes) AS conflicts,
                 ARRAY(SELECT category FROM memories WHERE category <> ''
                       GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT 100) AS categories,
                 ARRAY(SELECT agent_id FROM memories WHERE agent_id <> ''
                       GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT 100) AS agents,
                 ARRAY(SELECT DISTINCT agent_id FROM state WHERE project_id = $1 AND user_id = $2
                           AND latest AND value IS NOT NULL AND coalesce(expires_at > now(), true)
                       ORDER BY 1 LIMIT 100) AS state_agents",
        );
        Ok(holdings.fetch_one(&mut *self.tx).await?)
    }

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
