//! What the client needs to know of each request. `build.rs` derives it from the contract.

use tonic::{Response, Status};

use crate::{Gateway, v1};

/// The request of a unary call.
pub trait Call: Clone + Send {
    type Response: Send;
    /// Whether sending it twice has the effect of sending it once.
    const REPEATABLE: bool;

    fn request_id(&mut self) -> Option<&mut String>;

    /// Sends it once.
    fn send(self, gateway: Gateway) -> impl Future<Output = Result<Self::Response, Status>> + Send;
}

/// The request of a call that answers in pages.
pub trait List: Call {
    type Entry: Send;

    /// Becomes the request for the next page. Gives this page's entries, and whether more follow.
    fn turn_page(&mut self, page: Self::Response) -> (Vec<Self::Entry>, bool);
}

include!(concat!(env!("OUT_DIR"), "/calls.rs"));
