//! Users' indexes, kept in memory and brought up to date on each use.

use std::sync::Arc;
use std::time::Duration;

use keepsake_recall::Index;
use keepsake_runtime::metrics;
use keepsake_store::snapshot::{Changes, Head};
use keepsake_store::{Owner, Store};
use moka::policy::EvictionPolicy;
use tokio::sync::{OwnedRwLockReadGuard, RwLock};

use crate::error::Result;

/// Also how long another gateway's memory may hold erased text, which it never serves.
const KEPT_IDLE_FOR: Duration = Duration::from_secs(600);
/// More changes than this are applied off the async threads.
const CHANGES_APPLIED_INLINE: usize = 100;

#[derive(Default)]
pub struct Loaded {
    /// `None` until the first load ends.
    pub head: Option<Head>,
    pub index: Index,
}

pub type View = OwnedRwLockReadGuard<Loaded>;

pub struct Indexes {
    store: Store,
    /// With each index its size in KiB.
    cache: moka::sync::Cache<Owner, (Arc<RwLock<Loaded>>, u32)>,
}

impl Indexes {
    pub fn new(store: &Store, bytes: u64) -> Self {
        let cache = moka::sync::Cache::builder()
            .max_capacity(bytes / 1024)
            .weigher(|_, (_, kibibytes)| *kibibytes)
            .eviction_policy(EvictionPolicy::lru())
            .time_to_idle(KEPT_IDLE_FOR)
            .build();
        Self { store: store.clone(), cache }
    }

    /// The owner's index as it is cached, however old, unless it is being brought up to date.
    pub fn at_hand(&self, owner: &Owner) -> Option<View> {
        self.cache.get(owner)?.0.try_read_owned().ok()
    }

    /// The owner's index as of `head`, or later.
    pub async fn at(&self, owner: &Owner, head: Head) -> Result<View> {
        let (slot, _) = self.cache.get_with_by_ref(owner, || (Arc::default(), 1));
        let view = slot.clone().read_owned().await;
        metrics::cache_lookup("index", view.head.is_some_and(|known| known.epoch == head.epoch));
        if view.head == Some(head) {
            return Ok(view);
        }
        drop(view);
        self.refresh(owner, head, slot).await
    }

    #[tracing::instrument(name = "load_index", skip_all)]
    async fn refresh(&self, owner: &Owner, head: Head, slot: Arc<RwLock<Loaded>>) -> Result<View> {
        let mut loaded = slot.clone().write_owned().await;
        if loaded.head == Some(head) {
            return Ok(loaded.downgrade());
        }
        let mut read = self.store.read(owner).await?;
        let head = read.heads().await?.user.unwrap_or(head);
        let changes = read.changes(loaded.head, head).await?;
        drop(read);

        if changes.upserted.len() > CHANGES_APPLIED_INLINE {
            let apply = move || {
                loaded.apply(head, changes);
                loaded
            };
            loaded = tokio::task::spawn_blocking(apply).await.expect("indexing does not panic");
        } else {
            loaded.apply(head, changes);
        }
        // The allocator's rounding and its half-used pages add up to a third.
        let resident = loaded.index.bytes() / 3 * 4;
        self.cache.insert(owner.clone(), (slot, (resident / 1024 + 1) as u32));
        // Evicts now, so that the bound holds while many users load at once.
        self.cache.run_pending_tasks();
        metrics::index_cache_holds(self.cache.weighted_size() * 1024);
        Ok(loaded.downgrade())
    }

    /// Frees what an erasure has made useless.
    pub fn evict(&self, owner: &Owner) {
        self.cache.invalidate(owner);
        self.cache.run_pending_tasks();
    }
}

impl Loaded {
    fn apply(&mut self, head: Head, changes: Changes) {
        if changes.from_scratch {
            self.index = Index::default();
        }
        changes.removed.into_iter().for_each(|id| self.index.remove(id));
        changes.upserted.into_iter().for_each(|item| self.index.upsert(item));
        self.head = Some(head);
    }
}
