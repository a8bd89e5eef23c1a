//! The threads that run inference, away from the async runtime.
//!
//! Each runs one small inference at a time, which gets more out of a core than splitting operators
//! across cores. Queries have threads of their own, so they never queue behind documents.

use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use parking_lot::Mutex;
use rten::{RunOptions, ThreadPool};
use tokio::sync::{oneshot, watch};

use crate::{Error, Result};

/// How long background work gives way to queries, so that a stream of them cannot starve it.
const PATIENCE: Duration = Duration::from_millis(20);

type Job = Box<dyn FnOnce(RunOptions) + Send>;

#[derive(Clone, Copy)]
pub(super) enum Lane {
    Query,
    Background,
}

/// The threads end when this is dropped.
pub(super) struct Workers {
    pub threads: usize,
    queries: mpsc::Sender<Job>,
    background: mpsc::Sender<Job>,
    /// Has one receiver for each query in flight.
    in_flight: watch::Sender<()>,
}

impl Workers {
    pub fn start(threads: NonZeroUsize) -> Self {
        let threads = threads.get();
        let (queries, background) = (start_lane(threads), start_lane(threads));
        Self { threads, queries, background, in_flight: watch::Sender::new(()) }
    }

    /// Runs `work` on a worker, unless the caller has left by the time that one is free.
    pub async fn run<T: Send + 'static>(
        &self,
        lane: Lane,
        work: impl FnOnce(RunOptions) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (queue, _in_flight) = match lane {
            Lane::Query => (&self.queries, Some(self.in_flight.subscribe())),
            Lane::Background => {
                let _ = tokio::time::timeout(PATIENCE, self.in_flight.closed()).await;
                (&self.background, None)
            }
        };
        let (reply, result) = oneshot::channel();
        let _ = queue.send(Box::new(move |options| {
            if !reply.is_closed() {
                let _ = reply.send(work(options));
            }
        }));
        result.await.map_err(|_| Error::unavailable("inference panicked"))?
    }
}

fn start_lane(threads: usize) -> mpsc::Sender<Job> {
    let (sender, receiver) = mpsc::channel::<Job>();
    let receiver = Arc::new(Mutex::new(receiver));
    for _ in 0..threads {
        let receiver = receiver.clone();
        std::thread::spawn(move || {
            let pool = Arc::new(ThreadPool::with_num_threads(1));
            let options = RunOptions::default().with_thread_pool(Some(pool.clone()));
            let next = || receiver.lock().recv().ok();
            // Waiting inside the pool's own thread saves rten a hand-over on every run.
            pool.run(|| {
                while let Some(job) = next() {
                    let _ = catch_unwind(AssertUnwindSafe(|| job(options.clone())));
                }
            });
        });
    }
    sender
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering};

    use futures::FutureExt;

    use super::*;

    #[tokio::test]
    async fn a_query_passes_busy_background_work() {
        let workers = Workers::start(NonZeroUsize::MIN);
        let (release, released) = mpsc::channel();
        let batch = workers.run(Lane::Background, move |_| Ok(released.recv().is_ok()));
        let query = workers.run(Lane::Query, move |_| Ok(release.send(()).is_ok()));
        assert_eq!(tokio::join!(batch, query), (Ok(true), Ok(true)));
    }

    #[tokio::test]
    async fn work_for_a_caller_who_left_is_skipped() {
        let workers = Workers::start(NonZeroUsize::MIN);
        let (release, released) = mpsc::channel();
        let mut busy = workers.run(Lane::Query, move |_| Ok(released.recv())).boxed();
        assert!((&mut busy).now_or_never().is_none());

        static RAN: AtomicBool = AtomicBool::new(false);
        let left = workers.run(Lane::Query, |_| Ok(RAN.swap(true, Ordering::SeqCst)));
        assert!(left.now_or_never().is_none());
        release.send(()).unwrap();
        assert_eq!(workers.run(Lane::Query, |_| Ok(RAN.load(Ordering::SeqCst))).await, Ok(false));
    }

    #[tokio::test]
    async fn a_panic_fails_only_its_own_call() {
        let workers = Workers::start(NonZeroUsize::MIN);
        assert!(workers.run::<()>(Lane::Query, |_| panic!("on purpose")).await.is_err());
        assert_eq!(workers.run(Lane::Query, |_| Ok(1)).await, Ok(1));
    }
}
