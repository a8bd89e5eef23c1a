//! The Rust client of Keepsake: the generated gRPC client, under a layer that adds the key, TLS,
//! retries, request ids and typed errors. `README.md` has examples.

mod calls;
mod connect;
pub mod dev;
mod error;
mod user;

use std::ops::{Deref, DerefMut};
use std::time::Duration;

pub use calls::{Call, List};
pub use connect::{Bearer, Builder, DEFAULT_ADDR, Gateway};
pub use error::{Error, Failure, Result};
use futures::Stream;
pub use keepsake_contract::{Reason, v1};
pub use tonic::Code;
pub use user::User;

const FIRST_BACKOFF: Duration = Duration::from_millis(200);
const LONGEST_BACKOFF: Duration = Duration::from_secs(10);
/// If the server asks for a longer wait, the caller gets the error.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// One connection, which clones share. It derefs to the generated client, which has the streaming
/// calls and neither retries nor request ids.
#[derive(Clone, Debug)]
pub struct Client {
    gateway: Gateway,
    retries: u32,
}

impl Client {
    /// `addr` is HOST:PORT, or `https://HOST:PORT` for TLS.
    pub fn builder(addr: impl Into<String>, key: impl Into<String>) -> Builder {
        Builder::new(addr.into(), key.into())
    }

    /// Connects by `KEEPSAKE_GRPC_ADDR` and `KEEPSAKE_API_KEY`, or with no key to the running
    /// `keepsake dev`.
    pub async fn from_env() -> Result<Self> {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let (addr, key) = (variable("KEEPSAKE_GRPC_ADDR"), variable("KEEPSAKE_API_KEY"));
        Builder::locate(addr, key, variable("KEEPSAKE_DATA_DIR").map(Into::into))?.connect().await
    }

    /// The main calls, for one user.
    pub fn user(&self, id: impl Into<String>) -> User {
        User { client: self.clone(), id: id.into() }
    }

    /// The generated client, on the same connection and with the key.
    pub fn gateway(&self) -> Gateway {
        self.gateway.clone()
    }

    /// Makes any unary call. An empty request id is filled in, and the call is repeated while its
    /// failure may pass, if that is safe.
    pub async fn call<Request: Call>(&self, mut request: Request) -> Result<Request::Response> {
        if let Some(id) = request.request_id().filter(|id| id.is_empty()) {
            *id = uuid::Uuid::now_v7().to_string();
        }
        let mut backoff = FIRST_BACKOFF;
        for _ in 0..self.retries {
            let failure = match request.clone().send(self.gateway()).await {
                Ok(response) => return Ok(response),
                Err(status) => Failure::from(status),
            };
            let asked = failure.retry_after.unwrap_or_default();
            let is_safe = Request::REPEATABLE || failure.did_nothing();
            if !is_safe || !failure.may_pass() || asked > LONGEST_WAIT {
                return Err(failure.into());
            }
            let jittered = backoff.mul_f64(rand::random_range(0.5..1.0));
            tokio::time::sleep(asked.max(jittered)).await;
            backoff = LONGEST_BACKOFF.min(backoff * 2);
        }
        Ok(request.send(self.gateway()).await?)
    }

    /// The entries of a list, whose pages are fetched as they are needed.
    pub fn list<Request: List>(
        &self,
        mut request: Request,
    ) -> impl Stream<Item = Result<Request::Entry>> + Unpin + use<Request> {
        let client = self.clone();
        Box::pin(async_stream::try_stream! {
            loop {
                let page = client.call(request.clone()).await?;
                let (entries, has_more) = request.turn_page(page);
                for entry in entries {
                    yield entry;
                }
                if !has_more {
                    break;
                }
            }
        })
    }
}

impl Deref for Client {
    type Target = Gateway;

    fn deref(&self) -> &Gateway {
        &self.gateway
    }
}

impl DerefMut for Client {
    fn deref_mut(&mut self) -> &mut Gateway {
        &mut self.gateway
    }
}
