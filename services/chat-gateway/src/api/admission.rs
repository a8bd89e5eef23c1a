//! Who is calling, and whether there is room for them. Decided before the body is read.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use governor::clock::Clock;
use governor::{DefaultDirectRateLimiter, Quota};
use keepsake_contract::v1::Access;
use keepsake_contract::{Needs, Reason};
use keepsake_store::keys::{self, Key};
use keepsake_store::{Owner, Store};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use uuid::Uuid;

use crate::Settings;
use crate::error::{Error, Result};

/// How long a revoked key may go on working.
const KEY_REMEMBERED_FOR: Duration = Duration::from_secs(2);

/// An admitted caller. It holds one of its project's places until it is dropped.
#[derive(Clone)]
pub struct Caller {
    pub key: Arc<Key>,
    _place: Arc<OwnedSemaphorePermit>,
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
            "this key reaches only the user that it is bound to, who must be named in userId".into()
        } else {
            return Ok(());
        };
        Err(Reason::KeyNotAllowed.because(refusal).into())
    }
}

struct Limits {
    rate: DefaultDirectRateLimiter,
    places: Arc<Semaphore>,
}

pub struct Admission {
    store: Store,
    keys: moka::future::Cache<[u8; 32], Option<Arc<Key>>>,
    limits: moka::sync::Cache<Uuid, Arc<Limits>>,
    rate: NonZeroU32,
    concurrency: NonZeroU32,
}

impl Admission {
    pub fn new(settings: &Settings, store: &Store) -> Self {
        Self {
            store: store.clone(),
            keys: moka::future::Cache::builder()
                .max_capacity(100_000)
                .time_to_live(KEY_REMEMBERED_FOR)
                .build(),
            limits: moka::sync::Cache::builder().time_to_idle(Duration::from_secs(3600)).build(),
            rate: settings.project_rate,
            concurrency: settings.project_concurrency,
        }
    }

    pub async fn admit(&self, headers: &http::HeaderMap) -> Result<Caller> {
        let key = self.key(headers).await?;
        let limits = self.limits.get_with(key.project_id, || {
            let rate = governor::RateLimiter::direct(Quota::per_second(self.rate));
            Arc::new(Limits {
                rate,
                places: Arc::new(Semaphore::new(self.concurrency.get() as usize)),
            })
        });
        if let Err(refusal) = limits.rate.check() {
            let fault = Reason::RateLimited
                .because(format!("the project may make {} calls a second", self.rate));
            return Err(fault
                .retry_after(refusal.wait_time_from(limits.rate.clock().now()))
                .into());
        }
        let Ok(place) = limits.places.clone().try_acquire_owned() else {
            let fault = Reason::RateLimited
                .because(format!("the project may have {} calls open", self.concurrency));
            return Err(fault.retry_after(Duration::from_millis(250)).into());
        };
        Ok(Caller { key, _place: Arc::new(place) })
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
