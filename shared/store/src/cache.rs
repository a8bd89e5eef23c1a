//! Redis, which only ever saves time: a miss or an outage changes no answer.
//!
//! Each user and epoch has one hash with a fixed number of slots. That bounds its size, and lets
//! an erasure remove it with one command, on Redis Cluster too.

use std::sync::Arc;
use std::time::{Duration, Instant};

use deadpool_redis::redis::{self, FromRedisValue};
use deadpool_redis::{PoolConfig, Runtime, Timeouts, cluster};
use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use crate::{Error, Owner, Result, Settings};

const DEADLINE: Duration = Duration::from_millis(250);
/// How long reads and writes leave Redis alone after it has failed.
const REST: Duration = Duration::from_secs(2);
const MAX_VALUE_BYTES: usize = 256 << 10;

/// What is cached, under a name that settles its value.
pub enum Entry<'a> {
    /// The last turns of a session, as it stood at a version.
    RecentTurns {
        session: &'a str,
        lineage: i64,
        version: i64,
    },
    QueryVector {
        model: i16,
        query: &'a str,
    },
    /// What a model has thought in a tool loop, by the digest of the conversation before that.
    Thoughts {
        digest: &'a str,
    },
}

impl Entry<'_> {
    /// Its field in the hash, and the tag that tells it from others that share the field.
    fn slot(&self) -> (String, [u8; 32]) {
        match self {
            Self::RecentTurns { session, lineage, version } => {
                let tag = Sha256::digest(format!("{lineage}:{version}:{session}"));
                (format!("turns:{}", Sha256::digest(session)[0] % 32), tag.into())
            }
            Self::QueryVector { model, query } => {
                let tag = Sha256::digest(format!("{model}:{query}"));
                (format!("query:{}", tag[0]), tag.into())
            }
            Self::Thoughts { digest } => {
                let tag = Sha256::digest(digest);
                (format!("thoughts:{}", tag[0] % 32), tag.into())
            }
        }
    }
}

#[derive(Clone)]
enum Pool {
    Single(deadpool_redis::Pool),
    Cluster(cluster::Pool),
}

#[derive(Clone)]
pub struct Cache {
    pool: Pool,
    ttl: Duration,
    failed_at: Arc<Mutex<Option<Instant>>>,
}

impl Cache {
    pub(crate) fn new(settings: &Settings) -> Result<Self> {
        let timeouts = Timeouts::wait_millis(DEADLINE.as_millis() as u64);
        let (url, pool) =
            (settings.redis_url.clone(), Some(PoolConfig { timeouts, ..PoolConfig::new(32) }));
        let runtime = Some(Runtime::Tokio1);
        let pool = match settings.redis_cluster {
            true => cluster::Config { pool, ..cluster::Config::from_urls([url]) }
                .create_pool(runtime)
                .map(Pool::Cluster),
            false => deadpool_redis::Config { pool, ..deadpool_redis::Config::from_url(url) }
                .create_pool(runtime)
                .map(Pool::Single),
        };
        let pool =
            pool.map_err(|_| Error::Setup("REDIS_URL is not a valid redis:// URL".into()))?;
        Ok(Self {
            pool,
            ttl: settings.cache_ttl.max(Duration::from_secs(1)),
            failed_at: Arc::default(),
        })
    }

    pub async fn get(&self, owner: &Owner, epoch: i64, entry: &Entry<'_>) -> Option<Vec<u8>> {
        let (field, tag) = entry.slot();
        let get = redis::pipe().hget(key(owner, epoch), field).clone();
        let (value,): (Option<Vec<u8>>,) = self.try_run(get).await?;
        Some(value?.strip_prefix(&tag)?.to_vec())
    }

    pub async fn put(&self, owner: &Owner, epoch: i64, entry: &Entry<'_>, value: &[u8]) {
        if value.len() <= MAX_VALUE_BYTES {
            let ((field, tag), key) = (entry.slot(), key(owner, epoch));
            let mut put = redis::pipe();
            put.hset(&key, field, [&tag, value].concat()).expire(&key, self.ttl.as_secs() as i64);
            self.try_run::<()>(put).await;
        }
    }

    /// Replaces the epoch's hash with a plain string, so that a request still in flight cannot
    /// write to it either.
    pub async fn purge(&self, owner: &Owner, epoch: i64) -> Result<()> {
        let purge = redis::pipe().set_ex(key(owner, epoch), "", 3600).clone();
        self.run::<()>(purge, 8 * DEADLINE).await.map(drop)
    }

    async fn try_run<T: FromRedisValue>(&self, commands: redis::Pipeline) -> Option<T> {
        if self.failed_at.lock().is_some_and(|at| at.elapsed() < REST) {
            return None;
        }
        self.run(commands, DEADLINE).await.unwrap_or_else(|error| {
            tracing::warn!(%error, "going on without the cache");
            *self.failed_at.lock() = Some(Instant::now());
            None
        })
    }

    /// `None` when the key is a purged one.
    async fn run<T: FromRedisValue>(
        &self,
        commands: redis::Pipeline,
        deadline: Duration,
    ) -> Result<Option<T>> {
        let exchange = async {
            let away = |error: deadpool_redis::PoolError| error.to_string();
            let answer = match &self.pool {
                Pool::Single(pool) => {
                    commands.query_async(&mut pool.get().await.map_err(away)?).await
                }
                Pool::Cluster(pool) => {
                    commands.query_async(&mut pool.get().await.map_err(away)?).await
                }
            };
            match answer {
                Err(error) if error.to_string().contains("WRONGTYPE") => Ok(None),
                answer => answer.map(Some).map_err(|error| error.to_string()),
            }
        };
        let outcome = tokio::time::timeout(deadline, exchange).await;
        outcome.unwrap_or_else(|_| Err("it did not answer in time".into())).map_err(Error::Cache)
    }
}

/// The user's id is hashed: it may be an address, and no id can then read as a pattern.
fn key(owner: &Owner, epoch: i64) -> String {
    let user = hex::encode(&Sha256::digest(&owner.user)[..16]);
    format!("keepsake:{}:{user}:{epoch}", owner.project)
}
