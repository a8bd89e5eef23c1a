//! Bounds the calls that are being worked on. The rest wait in a short queue or are shed, so that
//! under overload what is accepted stays fast.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use keepsake_contract::Reason;
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{sleep, timeout};

use crate::error::{Error, Result, overdue};

/// The queue's usual length, in calls for each one being worked on.
const QUEUED_A_SLOT: usize = 3;
/// For how long the queue may be longer than that, so that a burst is served, not shed.
const BURST: Duration = Duration::from_secs(1);

tokio::task_local! {
    /// The slots of the call that is running.
    static SLOTS: RefCell<Vec<OwnedSemaphorePermit>>;
}

pub struct Gate {
    slots: Arc<Semaphore>,
    usual_queue: usize,
    queued: AtomicUsize,
    /// Since when the queue has been long, without ever emptying.
    long_since: Mutex<Option<Instant>>,
}

impl Gate {
    pub fn new(slots: usize) -> Self {
        Self {
            slots: Arc::new(Semaphore::new(slots)),
            usual_queue: slots * QUEUED_A_SLOT,
            queued: AtomicUsize::new(0),
            long_since: Mutex::default(),
        }
    }

    async fn enter(&self, deadline: Duration) -> Option<OwnedSemaphorePermit> {
        if let Ok(slot) = self.slots.clone().try_acquire_owned() {
            *self.long_since.lock() = None;
            return Some(slot);
        }
        let ahead = self.queued.fetch_add(1, Ordering::Relaxed);
        let _leave = scopeguard::guard((), |()| _ = self.queued.fetch_sub(1, Ordering::Relaxed));
        let patience = match ahead < self.usual_queue {
            true => deadline,
            false if self.long_since.lock().get_or_insert_with(Instant::now).elapsed() < BURST => {
                2 * BURST
            }
            false => return None,
        };
        timeout(patience, self.slots.clone().acquire_owned()).await.ok()?.ok()
    }
}

/// Runs a call once it has passed all the gates. It must end or [`step_aside`] within `deadline`.
pub async fn work<T>(
    gates: [&Gate; 2],
    deadline: Duration,
    call: impl Future<Output = Result<T>>,
) -> Result<T> {
    let mut slots = Vec::new();
    for gate in gates {
        let shed =
            || Reason::Overloaded.because("the gateway is at capacity").retry_after(BURST / 2);
        slots.push(gate.enter(deadline).await.ok_or_else(shed)?);
    }
    let watched = async {
        tokio::select! {
            outcome = call => outcome,
            error = stuck_after(deadline) => Err(error),
        }
    };
    SLOTS.scope(slots.into(), watched).await
}

/// Frees the call's slots, before it waits for something with a deadline of its own.
pub fn step_aside() {
    SLOTS.try_with(RefCell::take).ok();
}

async fn stuck_after(deadline: Duration) -> Error {
    sleep(deadline).await;
    if SLOTS.with(|slots| slots.borrow().is_empty()) {
        std::future::pending().await
    } else {
        overdue()
    }
}

#[cfg(test)]
mod tests {
    use futures::poll;

    use super::*;

    const LONG: Duration = Duration::from_secs(600);

    #[tokio::test]
    async fn a_burst_waits_and_lasting_overload_is_shed_at_once() {
        let gate = Gate::new(1);
        let working = gate.enter(LONG).await;
        let mut waiting: Vec<_> = (0..10).map(|_| Box::pin(gate.enter(LONG))).collect();
        for call in &mut waiting {
            assert!(poll!(call).is_pending());
        }
        *gate.long_since.lock() = Instant::now().checked_sub(BURST);
        assert!(matches!(poll!(Box::pin(gate.enter(LONG))), std::task::Poll::Ready(None)));

        drop((working, waiting));
        assert!(gate.enter(LONG).await.is_some());
        assert_eq!((gate.queued.load(Ordering::Relaxed), *gate.long_since.lock()), (0, None));
    }

    #[tokio::test]
    async fn only_a_call_that_steps_aside_may_outlast_the_deadline() {
        let (first, second, deadline) = (Gate::new(1), Gate::new(1), Duration::from_millis(10));
        let stuck = work::<()>([&first, &second], deadline, std::future::pending()).await;
        assert_eq!(stuck.unwrap_err().0.reason, Reason::StoreUnavailable);

        let waits = async {
            step_aside();
            sleep(3 * deadline).await;
            Ok(first.slots.available_permits())
        };
        assert_eq!(work([&first, &second], deadline, waits).await.unwrap(), 1);
    }
}
