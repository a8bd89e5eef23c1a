//! Records the calls of one kind that a fake gets, and makes them go wrong on demand.

use std::collections::VecDeque;
use std::time::Duration;

use axum::response::{IntoResponse, Response};
use parking_lot::Mutex;
use tokio::sync::watch;

use super::server::{Checked, PROVIDER_KEY, Refusal};

/// Long enough for a loaded machine; it only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    /// An error answer with this status.
    Status(u16),
    /// 429, with so many seconds in `retry-after`.
    RateLimit(u64),
    /// The provider's spend limit: 429.
    SpendLimit,
    /// A spend limit that the customer set: 400.
    OwnSpendLimit,
    /// The input does not fit the model: 400.
    TooLong,
    /// No answer until [`Calls::release`] or [`Calls::heal`], and then a normal one.
    Stall,
    /// A normal answer, after this long.
    Slow(Duration),
    /// As `Stall`, but a stream first sends its first piece of text.
    StallMidStream,
    /// A stream stalls after each piece of text or of a tool call, until the next release.
    Lockstep,
    /// The body ends early: a stream just after its first piece of text.
    Cut,
    /// A stream reports an overload after its 200, before any text.
    ErrorEvent,
    /// 200, with a body that is not JSON.
    Rubbish,
    /// One vector or score too few.
    WrongCount,
    /// The vectors are all zeros.
    ZeroVector,
}

/// The calls with requests of type `Q`.
pub struct Calls<Q> {
    requests: watch::Sender<Vec<Q>>,
    next_faults: Mutex<VecDeque<Fault>>,
    lasting_fault: Mutex<Option<Fault>>,
    releases: watch::Sender<()>,
    disconnects: watch::Sender<usize>,
}

impl<Q> Default for Calls<Q> {
    fn default() -> Self {
        let (requests, next_faults, lasting_fault, releases, disconnects) = Default::default();
        Self { requests, next_faults, lasting_fault, releases, disconnects }
    }
}

impl<Q: Clone> Calls<Q> {
    /// Every call meets `fault`, until [`Self::heal`].
    pub fn fail(&self, fault: Fault) {
        *self.lasting_fault.lock() = Some(fault);
    }

    /// One more call meets `fault`. The client retries a transient fault twice by itself.
    pub fn fail_once(&self, fault: Fault) {
        self.next_faults.lock().push_back(fault);
    }

    /// Ends all faults and releases stalled calls.
    pub fn heal(&self) {
        self.next_faults.lock().clear();
        *self.lasting_fault.lock() = None;
        self.release();
    }

    /// Lets the calls that are stalled now go on.
    pub fn release(&self) {
        self.releases.send_replace(());
    }

    /// The valid requests so far, oldest first, with those that met a fault.
    pub fn requests(&self) -> Vec<Q> {
        self.requests.borrow().clone()
    }

    pub fn last_request(&self) -> Q {
        self.requests.borrow().last().expect("the fake got no such request").clone()
    }

    /// Waits until there have been `count` requests in all.
    pub async fn wait_for_requests(&self, count: usize) -> Vec<Q> {
        wait_until(&self.requests, |requests| requests.len() >= count, "requests").await;
        self.requests()
    }

    /// Waits until a client has hung up on a stalled call.
    pub async fn wait_for_disconnect(&self) {
        self.wait_for_disconnects(1).await;
    }

    /// Waits until that has happened `count` times in all.
    pub async fn wait_for_disconnects(&self, count: usize) {
        wait_until(&self.disconnects, |seen| *seen >= count, "a disconnect").await;
    }

    /// Records a request, and refuses it if its fault is an error answer. `input` is echoed.
    pub(super) fn begin(&self, request: Q, input: &str) -> Checked<Call> {
        let released = self.releases.subscribe();
        let fault = self.next_faults.lock().pop_front().or(*self.lasting_fault.lock());
        self.requests.send_modify(|requests| requests.push(request));
        let (status, code, message) = match fault {
            Some(Fault::Status(status)) => (status, "injected", "The call failed"),
            Some(Fault::RateLimit(_)) => (429, "rate_limit_exceeded", "Slow down"),
            Some(Fault::SpendLimit) => (429, "enforced_spend_limit_reached", "Wait a month"),
            Some(Fault::OwnSpendLimit) => (400, "limit", "You have reached your API usage limits"),
            Some(Fault::TooLong) => (400, "invalid_request", "prompt is too long"),
            _ => return Ok(Call { fault, released, disconnects: self.disconnects.clone() }),
        };
        let mut refusal =
            Refusal::new(status, code, format!("{message} ({PROVIDER_KEY}): {input}"));
        if let Some(Fault::RateLimit(seconds)) = fault {
            refusal.retry_after = Some(seconds);
        }
        Err(refusal)
    }
}

/// A call that is being answered.
pub(super) struct Call {
    pub fault: Option<Fault>,
    released: watch::Receiver<()>,
    disconnects: watch::Sender<usize>,
}

impl Call {
    /// Waits to be released. The server drops this future when the client hangs up.
    pub async fn stall(&mut self) {
        let mut stalled = Stalled(Some(&self.disconnects));
        let _ = self.released.changed().await;
        stalled.0.take();
    }

    /// A JSON body, as the call's fault leaves it.
    pub async fn respond(mut self, mut body: String) -> Response {
        match self.fault {
            Some(Fault::Stall | Fault::StallMidStream) => self.stall().await,
            Some(Fault::Slow(delay)) => tokio::time::sleep(delay).await,
            Some(Fault::Cut) => body.truncate(body.floor_char_boundary(body.len() / 2)),
            Some(Fault::Rubbish | Fault::ErrorEvent) => body = format!("<html>{body}"),
            _ => {}
        }
        ([("content-type", "application/json")], body).into_response()
    }
}

struct Stalled<'a>(Option<&'a watch::Sender<usize>>);

impl Drop for Stalled<'_> {
    fn drop(&mut self) {
        if let Some(disconnects) = self.0 {
            disconnects.send_modify(|count| *count += 1);
        }
    }
}

async fn wait_until<T>(value: &watch::Sender<T>, holds: impl FnMut(&T) -> bool, what: &str) {
    let mut value = value.subscribe();
    let waited = tokio::time::timeout(PATIENCE, value.wait_for(holds)).await;
    assert!(waited.is_ok(), "the fake waited in vain for {what}");
}
