//! Migrations, and the login that the services use.

use sqlx::migrate::{MigrateError, Migrator};
use sqlx::{AssertSqlSafe, ConnectOptions, Connection};

use crate::{Error, Result, Store, connect_options};

static MIGRATIONS: Migrator = sqlx::migrate!("../../migrations");

/// Applies the pending migrations. `url` must reach PostgreSQL directly, as the database's owner.
pub async fn migrate(url: &str) -> Result<()> {
    let mut connection = connect_options(url)?.connect().await?;
    MIGRATIONS.run_direct(None, &mut connection, false).await.map_err(|error| {
        Error::Setup(match error {
            MigrateError::VersionMissing(_) => {
                "a newer Keepsake has migrated this store; upgrade this one".into()
            }
            _ => format!("run `keepsake migrate` as the database's owner: {error}"),
        })
    })?;
    Ok(connection.close().await?)
}

/// Creates or updates a login that has no rights but to take the two service roles.
pub async fn grant_service_role(owner_url: &str, name: &str, password: &str) -> Result<()> {
    let mut connection = connect_options(owner_url)?.connect().await?;
    let statements: String = sqlx::query_scalar(
        "SELECT format(
             '%s ROLE %2$I LOGIN NOINHERIT PASSWORD %3$L;
              GRANT keepsake_tenant, keepsake_system TO %2$I',
             CASE WHEN EXISTS (SELECT FROM pg_roles WHERE rolname = $1) THEN 'ALTER' ELSE 'CREATE' END,
             $1::text, $2::text)",
    )
    .bind(name)
    .bind(password)
    .fetch_one(&mut connection)
    .await?;
    sqlx::raw_sql(AssertSqlSafe(statements)).execute(&mut connection).await?;
    Ok(connection.close().await?)
}

impl Store {
    pub(crate) async fn ensure_schema(&self, url: &str) -> Result<()> {
        match self.applied_migrations().await {
            Ok(applied) if MIGRATIONS.iter().all(|it| applied.contains(&it.version)) => Ok(()),
            // An empty database has no roles and no table of migrations yet.
            Ok(_) | Err(Error::Query(_)) => migrate(url).await,
            Err(error) => Err(error),
        }
    }

    async fn applied_migrations(&self) -> Result<Vec<i64>> {
        let applied = sqlx::query_scalar("SELECT version FROM _sqlx_migrations");
        Ok(applied.fetch_all(&mut *self.system().await?).await?)
    }
}
