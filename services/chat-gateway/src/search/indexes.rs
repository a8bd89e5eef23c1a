//! Users' indexes, kept in memory and brought up to date on each use.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use keepsake_recall::{Index, Item};
use keepsake_runtime::metrics;
use keepsake_store::snapshot::{Changes, Head};
use keepsake_store::{Owner, Read, Store};
use moka::policy::EvictionPolicy;
use tokio::sync::{OwnedRwLockReadGuard, RwLock};
use tokio::task::spawn_blocking;
use tokio_util::task::AbortOnDropHandle;

use crate::error::Result;

/// Also how long another gateway's memory may hold erased text, which it never serves.
const KEPT_IDLE_FOR: Duration = Duration::from_secs(600);
/// More changes than this are applied off the async threads.
const CHANGES_APPLIED_INLINE: usize = 100;
const ITEMS_A_BATCH: usize = 128;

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
        if view.has(head) {
            return Ok(view);
        }
        drop(view);
        self.refresh(owner, head, slot).await
    }

    #[tracing::instrument(name = "load_index", skip_all)]
    async fn refresh(
        &self,
        owner: &Owner,
        mut head: Head,
        slot: Arc<RwLock<Loaded>>,
    ) -> Result<View> {
        let mut loaded = slot.clone().write_owned().await;
        if loaded.has(head) {
            return Ok(loaded.downgrade());
        }
        let mut read = self.store.read(owner).await?;
        // Changes from beyond `head` do no harm, and are read again. A reload must be exact.
        if loaded.head.is_none_or(|known| !known.leads_to(head)) {
            head = read.heads().await?.user.unwrap_or(head);
        }
        if let Some(known) = loaded.head.filter(|known| known.leads_to(head)) {
            let changes = read.changes(known).await?;
            drop(read);
            let is_brief = changes.upserted.len() <= CHANGES_APPLIED_INLINE;
            let apply = move || {
                loaded.apply(head, changes);
                loaded
            };
            loaded = match is_brief {
                true => apply(),
                false => spawn_blocking(apply).await.expect("indexing does not panic"),
            };
        } else {
            let useless = std::mem::take(&mut *loaded);
            spawn_blocking(|| drop(useless));
            *loaded = Loaded { index: load(read, head).await?, head: Some(head) };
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

/// Indexes the items on another thread while they arrive.
async fn load(read: Read, head: Head) -> Result<Index> {
    let (batches, arriving) = mpsc::channel::<Vec<Item>>();
    let passages = head.passages.max(0) as usize;
    let index = spawn_blocking(move || Index::build(arriving.into_iter().flatten(), passages));
    // In a task, it is outside the call's span, which would be entered anew for each row.
    let reading = AbortOnDropHandle::new(tokio::spawn(async move {
        let mut batch = Vec::new();
        let gather = |item| {
            batch.push(item);
            if batch.len() == ITEMS_A_BATCH {
                _ = batches.send(std::mem::take(&mut batch));
            }
        };
        read.all_items(head.model_id, gather).await.inspect(|()| _ = batches.send(batch))
    }));
    reading.await.expect("reading does not panic")?;
    Ok(index.await.expect("indexing does not panic"))
}

impl Loaded {
    fn has(&self, head: Head) -> bool {
        self.head.is_some_and(|known| head.leads_to(known))
    }

    fn apply(&mut self, head: Head, changes: Changes) {
        changes.removed.into_iter().for_each(|id| self.index.remove(id));
        changes.upserted.into_iter().for_each(|item| self.index.upsert(item));
        self.head = Some(head);
    }
}
