//! Redis, which only ever saves time: a miss or an outage changes no answer.
//!
//! Each user and epoch has one hash with a fixed number of slots. That bounds its size, and lets
//! an erasure remove it with one command, on Redis Cluster too.

use std::sync::Arc;
use std::time::{Duration, Instant};

use deadpool_redis::redis::{self, FromRedisValue};
use deadpool_redis::{Pool, PoolConfig, Runtime, Timeouts};
use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use crate::{Error, Owner, Result};

const DEADLINE: Duration = Duration::from_millis(250);
/// How long reads and writes leave Redis alone after it has failed.
const REST: Duration = Duration::from_secs(2);
const MAX_VALUE_BYTES: usize = 256 << 10;

/// What is cached, under a name that settles its value.
pub enum Entry<'a> {
    /// The last turns of a session, as it stood at a version.
    RecentTurns {
        session: &'a str,
        version: i64,
    },
    QueryVector {
        model: i16,
        query: &'a str,
    },
}

impl Entry<'_> {
    /// Its field in the hash, and the tag that tells it from others that share the field.
    fn slot(&self) -> (String, [u8; 32]) {
        match self {
            Self::RecentTurns { session, version } => {
                let tag = Sha256::digest(format!("{version}:{session}"));
                (format!("turns:{}", Sha256::digest(session)[0] % 32), tag.into())
            }
            Self::QueryVector { model, query } => {
                let tag = Sha256::digest(format!("{model}:{query}"));
                (format!("query:{}", tag[0]), tag.into())
            }
        }
    }
}

#[derive(Clone)]
pub struct Cache {
    pool: Pool,
    ttl: Duration,
    failed_at: Arc<Mutex<Option<Instant>>>,
}

impl Cache {
    pub(crate) fn new(url: &str, ttl: Duration) -> Result<Self> {
        let mut config = deadpool_redis::Config::from_url(url);
        let timeouts = Timeouts::wait_millis(DEADLINE.as_millis() as u64);
        config.pool = Some(PoolConfig { timeouts, ..PoolConfig::new(32) });
        let pool = config
            .create_pool(Some(Runtime::Tokio1))
            .map_err(|_| Error::Setup("REDIS_URL is not a valid redis:// URL".into()))?;
        Ok(Self { pool, ttl: ttl.max(Duration::from_secs(1)), failed_at: Arc::default() })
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
        self.run(purge, 8 * DEADLINE).await?.ok_or_else(|| Error::Cache("it refused".into()))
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

    /// `None` when Redis answers with a refusal, as it does for a purged key.
    async fn run<T: FromRedisValue>(
        &self,
        commands: redis::Pipeline,
        deadline: Duration,
    ) -> Result<Option<T>> {
        let exchange = async {
            let mut connection = self.pool.get().await.map_err(|error| error.to_string())?;
            match commands.query_async(&mut connection).await {
                Err(error) if error.is_io_error() => Err(error.to_string()),
                answer => Ok(answer.ok()),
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
