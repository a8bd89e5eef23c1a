//! Who is calling, and whether there is room for them. The key is checked before the body is read.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes};
use futures::StreamExt;
use governor::clock::Clock;
use governor::{DefaultDirectRateLimiter, Quota};
use keepsake_contract::size::{MAX_REQUEST_BYTES, too_many_bytes};
use keepsake_contract::v1::Access;
use keepsake_contract::{Needs, Reason};
use keepsake_store::keys::{self, Key};
use keepsake_store::{Owner, Store};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;
use uuid::Uuid;

use super::gate::{self, Gate};
use crate::Settings;
use crate::error::{Error, Result, overdue};

/// How long a revoked key may go on working.
const KEY_REMEMBERED_FOR: Duration = Duration::from_secs(2);

/// The bytes of all open requests together; one project may have three quarters of them.
const OPEN_BYTES: usize = 4 * MAX_REQUEST_BYTES;
/// The start of each request is not counted, so that large ones cannot lock out ordinary ones.
const UNCOUNTED_BYTES: usize = 16 << 10;
/// How many projects can be fully at work together.
const PROJECTS_AT_WORK: usize = 4;

/// An admitted caller. It holds a share of its project's limits until it is dropped.
#[derive(Clone)]
pub struct Caller {
    pub key: Arc<Key>,
    limits: Arc<Limits>,
    _held: Arc<[OwnedSemaphorePermit]>,
}

impl Caller {
    pub fn project(&self) -> Uuid {
        self.key.project_id
    }

    /// An empty `user` passes the request's check only together with `project_wide`.
    pub fn owner(&self, user: &str) -> Owner {
        Owner::new(self.project(), user)
    }

    pub fn access(&self) -> Access {
        match self.key.access.as_str() {
            "admin" => Access::Admin,
            "write" => Access::Write,
            _ => Access::Read,
        }
    }

    pub fn authorize(&self, needs: &Needs) -> Result<()> {
        let refusal = if self.access() < needs.access {
            format!("a {} key may not make this call", self.key.access)
        } else if self.key.bound_user_id.is_some() && self.key.bound_user_id != needs.user {
            "this key reaches only the user that it is bound to".into()
        } else {
            return Ok(());
        };
        Err(Reason::KeyNotAllowed.because(refusal).into())
    }
}

/// One project's, on this gateway.
struct Limits {
    rate: DefaultDirectRateLimiter,
    places: Arc<Semaphore>,
    bytes: Arc<Semaphore>,
    gate: Gate,
}

pub struct Admission {
    settings: Settings,
    store: Store,
    keys: moka::future::Cache<[u8; 32], Option<Arc<Key>>>,
    limits: moka::sync::Cache<Uuid, Arc<Limits>>,
    bytes: Arc<Semaphore>,
    gate: Gate,
}

impl Admission {
    pub fn new(settings: &Settings, store: &Store) -> Self {
        Self {
            settings: settings.clone(),
            store: store.clone(),
            keys: moka::future::Cache::builder()
                .max_capacity(100_000)
                .time_to_live(KEY_REMEMBERED_FOR)
                .build(),
            limits: moka::sync::Cache::builder().time_to_idle(Duration::from_secs(3600)).build(),
            bytes: Arc::new(Semaphore::new(OPEN_BYTES)),
            gate: Gate::new(PROJECTS_AT_WORK * settings.project_workers.get()),
        }
    }

    /// Checks the key and the project's limits, then reads the body.
    pub async fn admit(&self, headers: &http::HeaderMap, body: Body) -> Result<(Caller, Bytes)> {
        let admitted = self.try_admit(headers, body).await;
        admitted.inspect_err(|Error(fault)| keepsake_runtime::metrics::refused(fault.reason.into()))
    }

    async fn try_admit(&self, headers: &http::HeaderMap, body: Body) -> Result<(Caller, Bytes)> {
        let Settings { project_rate, project_concurrency, project_workers, call_timeout, .. } =
            self.settings;
        let key = timeout(call_timeout, self.key(headers)).await.map_err(|_| overdue())??;
        let limits = self.limits.get_with(key.project_id, || {
            Arc::new(Limits {
                rate: governor::RateLimiter::direct(Quota::per_second(project_rate)),
                places: Arc::new(Semaphore::new(project_concurrency.get() as usize)),
                bytes: Arc::new(Semaphore::new(OPEN_BYTES / 4 * 3)),
                gate: Gate::new(project_workers.get()),
            })
        });
        if let Err(refusal) = limits.rate.check() {
            let fault = Reason::RateLimited
                .because(format!("the project may make {project_rate} calls a second"));
            return Err(fault
                .retry_after(refusal.wait_time_from(limits.rate.clock().now()))
                .into());
        }
        let Ok(place) = limits.places.clone().try_acquire_owned() else {
            let fault = Reason::RateLimited
                .because(format!("the project may have {project_concurrency} calls open"));
            return Err(fault.retry_after(Duration::from_millis(250)).into());
        };

        let mut held = vec![place];
        let body = timeout(call_timeout, self.read(body, &limits, &mut held)).await;
        let body =
            body.map_err(|_| Reason::FieldInvalid.in_field("body", "did not arrive in time"))??;
        Ok((Caller { key, limits, _held: held.into() }, body))
    }

    /// Runs a call in its project's turn.
    pub async fn work<T>(
        &self,
        caller: &Caller,
        call: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        gate::work([&caller.limits.gate, &self.gate], self.settings.call_timeout, call).await
    }

    async fn read(
        &self,
        body: Body,
        limits: &Limits,
        held: &mut Vec<OwnedSemaphorePermit>,
    ) -> Result<Bytes> {
        let (mut chunks, mut read, mut counted) =
            (body.into_data_stream(), Vec::new(), UNCOUNTED_BYTES);
        while let Some(chunk) = chunks.next().await {
            let chunk = chunk.map_err(|_| Reason::FieldInvalid.in_field("body", "was cut off"))?;
            let size = read.len() + chunk.len();
            if size > MAX_REQUEST_BYTES {
                // Many clients read no answer until they have sent all.
                drop(read);
                held.truncate(1);
                let discard = async { while let Some(Ok(_)) = chunks.next().await {} };
                timeout(self.settings.call_timeout / 4, discard).await.ok();
                return Err(too_many_bytes().into());
            }
            if size > counted {
                let more = (size - counted).next_multiple_of(UNCOUNTED_BYTES);
                for budget in [&limits.bytes, &self.bytes] {
                    let full = Reason::Overloaded.because("too many large requests are open");
                    let share = budget.clone().try_acquire_many_owned(more as u32);
                    held.push(share.map_err(|_| full.retry_after(Duration::from_secs(1)))?);
                }
                counted += more;
            }
            read.extend_from_slice(&chunk);
        }
        Ok(read.into())
    }

    async fn key(&self, headers: &http::HeaderMap) -> Result<Arc<Key>> {
        let header = headers.get(http::header::AUTHORIZATION).and_then(|value| value.to_str().ok());
        let bearer = header
            .and_then(|value| value.split_once(' '))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        let (_, secret) = bearer.ok_or_else(|| {
            Reason::KeyInvalid.because("send an API key as \"authorization: Bearer KEY\"")
        })?;
        let hash = keys::hash(secret.trim());
        let lookup = async { Ok::<_, Error>(self.store.find_key(&hash).await?.map(Arc::new)) };
        let key = self.keys.try_get_with(hash, lookup).await.map_err(Arc::unwrap_or_clone)?;
        Ok(key.ok_or_else(|| Reason::KeyInvalid.because("the API key is unknown or revoked"))?)
    }
}
