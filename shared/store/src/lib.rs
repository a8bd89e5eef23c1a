//! All SQL and Redis, and the job queue.
//!
//! Users' data is reached only through a [`Read`] or a [`Write`]: a transaction for one user, under
//! a role that row-level security binds to that user's project.
//!
//! The planner takes every user to have a few rows, so it gladly reads all of a large one's. A
//! lookup by id is therefore written so that only the primary key serves it: `id = ANY(…)` or a
//! subquery behind `OFFSET 0` in place of a join, and no condition on `kind`, which other indexes have.

pub mod aging;
pub mod backlog;
pub mod cache;
pub mod changes;
pub mod consolidation;
pub mod directory;
pub mod documents;
mod embedded;
pub mod erasure;
mod error;
pub mod installation;
mod items;
pub mod jobs;
pub mod keys;
pub mod large;
pub mod memories;
pub mod moving;
pub mod projects;
mod provenance;
pub mod queue;
pub mod receipts;
pub mod reembedding;
mod schema;
mod scope;
pub mod snapshot;
pub mod state;
mod transaction;
pub mod turns;
mod vectors;

use std::str::FromStr;
use std::time::Duration;

use sqlx::postgres::{PgConnectOptions, PgPool, PgPoolOptions};
use sqlx::{ConnectOptions, Executor, PgConnection, SqlStr};

use cache::Cache;
pub use error::{Error, Result};
pub use items::Labels;
pub use keys::new_api_key;
pub use provenance::Span;
pub use schema::{grant_service_role, migrate};
pub use scope::{Owner, Read, Write};

#[derive(clap::Args, Clone)]
#[group(id = "store")]
#[command(next_help_heading = "Storage")]
pub struct Settings {
    /// PostgreSQL with pgvector; add ?sslmode=verify-full for TLS
    #[arg(long, env = "DATABASE_URL", hide_env_values = true)]
    pub database_url: String,
    /// Redis; rediss:// for TLS
    #[arg(long, env = "REDIS_URL", hide_env_values = true)]
    pub redis_url: String,
    /// REDIS_URL is a node of a Redis Cluster
    #[arg(long, env = "KEEPSAKE_REDIS_CLUSTER")]
    pub redis_cluster: bool,
    /// The most connections to PostgreSQL
    #[arg(long, env = "KEEPSAKE_DATABASE_POOL", default_value_t = 16, value_parser = clap::value_parser!(u32).range(1..))]
    pub database_pool: u32,
    /// How long Redis keeps an idle user's recent turns, and queries that a provider embedded
    #[arg(long, env = "KEEPSAKE_CACHE_TTL", default_value = "1h", value_parser = humantime::parse_duration)]
    pub cache_ttl: Duration,
}

#[derive(Clone)]
pub struct Store {
    pool: PgPool,
    pub cache: Cache,
}

impl Store {
    /// Connects, and brings the schema up to date if it is behind.
    pub async fn open(settings: &Settings) -> Result<Self> {
        let pool = PgPoolOptions::new()
            .max_connections(settings.database_pool)
            .acquire_timeout(Duration::from_secs(5))
            // Opening a transaction tests the connection, and is tried again if it is dead.
            .test_before_acquire(false)
            .after_connect(|connection, _| Box::pin(learn_types(connection)))
            .connect_with(connect_options(&settings.database_url)?)
            .await?;
        let store = Self { pool, cache: Cache::new(settings)? };
        store.ensure_schema(&settings.database_url).await?;
        Ok(store)
    }

    /// For an operator's command that never uses the cache, which connects only on use.
    pub async fn open_database(url: &str) -> Result<Self> {
        let (database_url, redis_url) = (url.into(), "redis://unused.invalid".into());
        Self::open(&Settings {
            database_url,
            redis_url,
            redis_cluster: false,
            database_pool: 1,
            cache_ttl: Duration::ZERO,
        })
        .await
    }

    /// Fails when PostgreSQL does not answer.
    pub async fn ping(&self) -> Result<()> {
        self.system().await.map(drop)
    }
}

/// sqlx looks a type up when it first meets it, in the midst of a query. That destroys an unnamed
/// statement, the only kind that an old PgBouncer can pass on, so it is done ahead.
async fn learn_types(connection: &mut PgConnection) -> sqlx::Result<()> {
    match connection.prepare(SqlStr::from_static("SELECT NULL::halfvec")).await {
        // A database that is not yet migrated lacks the type.
        Ok(_) | Err(sqlx::Error::Database(_)) => Ok(()),
        Err(error) => Err(error),
    }
}

fn connect_options(url: &str) -> Result<PgConnectOptions> {
    let options = PgConnectOptions::from_str(url)
        .map_err(|_| Error::Setup("DATABASE_URL is not a valid postgresql:// URL".into()))?;
    // PgBouncer refuses extra_float_digits as a start-up parameter.
    Ok(options.extra_float_digits(None).disable_statement_logging())
}
