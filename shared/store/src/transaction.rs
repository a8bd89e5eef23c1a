//! A transaction whose connection gets back to the pool in time, or is closed.
//!
//! sqlx's own waits for ever on a connection that went silent, as they do in a failover, and the
//! pool has then lost that place for good.

use std::ops::{Deref, DerefMut};
use std::time::Duration;

use sqlx::pool::PoolConnection;
use sqlx::{AssertSqlSafe, Executor, PgConnection, PgPool, Postgres};
use tokio::time::timeout;

const RELEASE_DEADLINE: Duration = Duration::from_secs(5);

/// Dropping it undoes it.
pub(crate) struct Transaction {
    /// Taken on drop.
    connection: Option<PoolConnection<Postgres>>,
    committed: bool,
}

impl Transaction {
    /// `statements` start with `BEGIN`.
    pub async fn begin(pool: &PgPool, statements: String) -> sqlx::Result<Self> {
        let mut tx = Self { connection: Some(pool.acquire().await?), committed: false };
        tx.execute(AssertSqlSafe(statements)).await?;
        Ok(tx)
    }

    /// For one statement, which is a transaction by itself.
    pub async fn implicit(pool: &PgPool) -> sqlx::Result<Self> {
        Ok(Self { connection: Some(pool.acquire().await?), committed: true })
    }

    pub async fn commit(mut self) -> sqlx::Result<()> {
        self.execute("COMMIT").await?;
        self.committed = true;
        Ok(())
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        if let Some(connection) = self.connection.take() {
            tokio::spawn(release(connection, self.committed));
        }
    }
}

async fn release(mut connection: PoolConnection<Postgres>, committed: bool) {
    let is_clean = committed
        || matches!(timeout(RELEASE_DEADLINE, connection.execute("ROLLBACK")).await, Ok(Ok(_)));
    if is_clean {
        timeout(RELEASE_DEADLINE, connection.return_to_pool()).await.ok();
    } else {
        drop(connection.detach());
    }
}

impl Deref for Transaction {
    type Target = PgConnection;

    fn deref(&self) -> &PgConnection {
        self.connection.as_ref().expect("it is there until the drop")
    }
}

impl DerefMut for Transaction {
    fn deref_mut(&mut self) -> &mut PgConnection {
        self.connection.as_mut().expect("it is there until the drop")
    }
}
