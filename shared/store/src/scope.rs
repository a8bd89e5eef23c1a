//! Transactions, each bound to a role and to what it may see.

use std::ops::{Deref, DerefMut};
use std::time::Duration;

use chrono::{DateTime, Utc};
use sqlx::postgres::{PgArguments, PgRow};
use sqlx::query::{Query, QueryAs, QueryScalar};
use sqlx::{FromRow, Postgres};
use uuid::Uuid;

use crate::jobs::{Lane, NewJob, Task};
pub(crate) use crate::transaction::Transaction;
use crate::{Error, Result, Store};

const BEGIN_DEADLINE: Duration = Duration::from_secs(6);

/// The idle timeout frees a user's lock from a process that froze while holding it. Queries are
/// short and keyed, so compiling them never pays. Nor does scanning a table that was small when
/// the plan was made.
const LIMITS: &str = "SET LOCAL statement_timeout = '60s'; \
    SET LOCAL idle_in_transaction_session_timeout = '15s'; SET LOCAL jit = off; \
    SET LOCAL enable_seqscan = off";

/// Whose data: the shard key.
#[derive(Clone, Debug, PartialEq, Eq, Hash, FromRow)]
pub struct Owner {
    #[sqlx(rename = "project_id")]
    pub project: Uuid,
    #[sqlx(rename = "user_id")]
    pub user: String,
}

impl Owner {
    pub fn new(project: Uuid, user: &str) -> Self {
        Self { project, user: user.to_owned() }
    }

    /// The reserved user who holds what the whole project shares. No caller's user id is empty.
    pub fn project_wide(project: Uuid) -> Self {
        Self::new(project, "")
    }
}

/// One consistent view of a user's data. In its queries `$1` is the project and `$2` the user.
pub struct Read {
    pub(crate) tx: Transaction,
    pub(crate) owner: Owner,
}

/// A change to a user's data, holding the user's lock. Dropping it undoes the change.
pub struct Write {
    read: Read,
    /// The user's new version, which stamps every row written.
    pub version: i64,
    pub epoch: i64,
    pub model_id: i16,
    /// As in [`crate::snapshot::Head`].
    pub lineage: i64,
    /// The database's clock, which all replicas share.
    pub now: DateTime<Utc>,
    /// The trace that the jobs queued here continue.
    pub traceparent: Option<String>,
    /// The jobs queued, for the writers to hear of after the commit.
    pub(crate) due: Vec<(Uuid, Lane)>,
    /// In a large collection, the first version whose rows the commit must mirror.
    pub(crate) mirrored_from: Option<i64>,
}

impl Store {
    pub async fn read(&self, owner: &Owner) -> Result<Read> {
        self.read_with(owner, "").await
    }

    /// For a page of a list: it keeps to an index's order, so it reads no more than the page.
    pub async fn read_page(&self, owner: &Owner) -> Result<Read> {
        self.read_with(owner, "SET LOCAL enable_sort = off").await
    }

    /// `settings` are `SET LOCAL` statements.
    pub(crate) async fn read_with(&self, owner: &Owner, settings: &str) -> Result<Read> {
        let begin = format!("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {settings}");
        let tx = self.begin_as_tenant(&begin, owner.project).await?;
        Ok(Read { tx, owner: owner.clone() })
    }

    /// Creates the user if need be.
    pub async fn write(&self, owner: &Owner) -> Result<Write> {
        Write::lock(self.tenant(owner.project).await?, owner).await
    }

    /// A transaction over one whole project.
    pub(crate) async fn tenant(&self, project: Uuid) -> Result<Transaction> {
        self.begin_as_tenant("BEGIN ISOLATION LEVEL READ COMMITTED", project).await
    }

    /// A transaction over all projects' keys and jobs, which cannot see any text.
    pub(crate) async fn system(&self) -> Result<Transaction> {
        self.begin("BEGIN; SET LOCAL ROLE keepsake_system").await
    }

    async fn begin_as_tenant(&self, begin: &str, project: Uuid) -> Result<Transaction> {
        let role = "SET LOCAL ROLE keepsake_tenant";
        self.begin(&format!("{begin}; {role}; SET LOCAL keepsake.project = '{project}'")).await
    }

    /// One round trip.
    async fn begin(&self, statements: &str) -> Result<Transaction> {
        self.on_live_connection(|| {
            Transaction::begin(&self.pool, format!("{statements}; {LIMITS}"))
        })
        .await
    }

    /// Passes over connections that died in the pool, as all do on a restart.
    pub(crate) async fn on_live_connection<T, F>(&self, first_use: impl Fn() -> F) -> Result<T>
    where
        F: Future<Output = sqlx::Result<T>>,
    {
        let attempts = async {
            let mut spare = self.pool.size();
            loop {
                match first_use().await.map_err(Error::from) {
                    Err(Error::Unavailable(_)) if spare > 0 => spare -= 1,
                    outcome => return outcome,
                }
            }
        };
        let late = Err(Error::Unavailable(sqlx::Error::PoolTimedOut));
        tokio::time::timeout(BEGIN_DEADLINE, attempts).await.unwrap_or(late)
    }
}

impl Read {
    pub fn owner(&self) -> &Owner {
        &self.owner
    }

    pub(crate) fn query<'q>(&self, sql: &'static str) -> Query<'q, Postgres, PgArguments> {
        sqlx::query(sql).bind(self.owner.project).bind(&self.owner.user)
    }

    pub(crate) fn query_as<'q, T>(&self, sql: &'static str) -> QueryAs<'q, Postgres, T, PgArguments>
    where
        T: for<'r> FromRow<'r, PgRow>,
    {
        sqlx::query_as(sql).bind(self.owner.project).bind(self.owner.user.clone())
    }

    pub(crate) fn scalar<'q, T>(
        &self,
        sql: &'static str,
    ) -> QueryScalar<'q, Postgres, T, PgArguments>
    where
        (T,): for<'r> FromRow<'r, PgRow>,
    {
        sqlx::query_scalar(sql).bind(self.owner.project).bind(self.owner.user.clone())
    }
}

impl Write {
    async fn lock(tx: Transaction, owner: &Owner) -> Result<Self> {
        let mut read = Read { tx, owner: owner.clone() };
        let (version, epoch, model_id, lineage, now, mirrored_from) = read
            .query_as(
                "INSERT INTO users (project_id, user_id, model_id)
                 SELECT $1, $2, model_id FROM installation
                 ON CONFLICT (project_id, user_id) DO UPDATE SET version = users.version + 1
                 RETURNING version, epoch, model_id, lineage(), clock_timestamp(),
                     CASE WHEN tier <> 'small' THEN version END",
            )
            .fetch_one(&mut *read.tx)
            .await?;
        Ok(Self {
            read,
            version,
            epoch,
            model_id,
            lineage,
            now,
            traceparent: None,
            due: Vec::new(),
            mirrored_from,
        })
    }

    /// Goes on in the same transaction with another user of the project, and keeps both locks.
    pub(crate) async fn turn_to(self, owner: &Owner) -> Result<Self> {
        let Self { read, traceparent, due, .. } = self;
        Ok(Self { traceparent, due, ..Self::lock(read.tx, owner).await? })
    }

    /// Raises the user's version to at least `version`, so that no later write has one below.
    pub(crate) async fn advance_to(&mut self, version: i64) -> Result<()> {
        self.version = self.version.max(version);
        let raise =
            self.query("UPDATE users SET version = $3 WHERE project_id = $1 AND user_id = $2");
        self.run(raise.bind(self.version)).await.map(drop)
    }

    /// Runs a statement and counts the rows that it touched.
    pub(crate) async fn run(&mut self, query: Query<'_, Postgres, PgArguments>) -> Result<u32> {
        let rows = query.execute(&mut *self.tx).await?.rows_affected();
        Ok(u32::try_from(rows).unwrap_or(u32::MAX))
    }

    /// The jobs that it has queued so far.
    pub fn queued(&self) -> Vec<Uuid> {
        self.due.iter().map(|&(job, _)| job).collect()
    }

    /// Gives the jobs that it queued.
    pub async fn commit(mut self) -> Result<Vec<(Uuid, Lane)>> {
        self.mirror_changes().await?;
        self.read.tx.commit().await?;
        Ok(self.due)
    }

    /// Notes that the user has something stored and, if given, where they are.
    pub async fn touch(&mut self, time_zone: Option<&str>) -> Result<()> {
        let touch = self.query(
            "UPDATE users SET last_active_at = now(), time_zone = coalesce($3, time_zone)
             WHERE project_id = $1 AND user_id = $2",
        );
        self.run(touch.bind(time_zone)).await.map(drop)
    }

    /// Makes every gateway reload the user, and queues the removal of what Redis holds. Whatever
    /// deletes items or hides turns must call this.
    pub(crate) async fn raise_epoch(&mut self) -> Result<()> {
        self.enqueue(NewJob::new(Task::Purge { epoch: self.epoch })).await?;
        let raise =
            self.query("UPDATE users SET epoch = epoch + 1 WHERE project_id = $1 AND user_id = $2");
        self.run(raise).await?;
        self.epoch += 1;
        Ok(())
    }
}

impl Deref for Write {
    type Target = Read;

    fn deref(&self) -> &Read {
        &self.read
    }
}

impl DerefMut for Write {
    fn deref_mut(&mut self) -> &mut Read {
        &mut self.read
    }
}
