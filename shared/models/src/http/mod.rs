//! JSON over HTTP, as all remote providers speak it: authentication, deadlines and quick retries.

pub(crate) mod json;
pub(crate) mod refusal;

use std::time::Duration;

use reqwest::header::{AUTHORIZATION, HeaderMap};
use reqwest::{Client, Response, Url, redirect};
use serde::de::DeserializeOwned;
use serde_json::Value;

use self::refusal::Refusal;
use crate::error::Kind;
use crate::{Error, Result, Secret};

pub(crate) const USER_AGENT: &str = concat!("keepsake/", env!("CARGO_PKG_VERSION"));
pub(crate) const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const RETRY_PAUSES: [Duration; 2] = [Duration::from_millis(100), Duration::from_millis(400)];
/// A provider that asks for a longer wait than this leaves the waiting to the caller.
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// One URL of a provider.
pub(crate) struct Endpoint {
    client: Client,
    url: Url,
    timeout: Duration,
}

impl Endpoint {
    pub fn new(
        url: Url,
        key: Option<&Secret>,
        mut headers: HeaderMap,
        timeout: Duration,
    ) -> Result<Self> {
        headers.extend(key.map(|key| (AUTHORIZATION, key.bearer())));
        let client = Client::builder()
            .user_agent(USER_AGENT)
            .default_headers(headers)
            // A redirect would carry users' text to a server that the operator did not name.
            .redirect(redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .timeout(timeout)
            .build()?;
        Ok(Self { client, url, timeout })
    }

    /// Posts `body` once, and returns a successful response with its body unread.
    pub async fn post(&self, body: &Value) -> Result<Response> {
        self.send(body).await?.map_err(|refusal| refusal::of_response(&refusal))
    }

    /// As [`Self::post`], for a caller that reads a refusal itself.
    pub async fn send(&self, body: &Value) -> Result<Result<Response, Refusal>> {
        let response = self.client.post(self.url.clone()).json(body).send().await?;
        if response.status().is_success() {
            return Ok(Ok(response));
        }
        let (status, headers) = (response.status(), response.headers().clone());
        Ok(Err(Refusal::new(status, headers, &response.text().await.unwrap_or_default())))
    }

    /// Posts `body` once and parses the answer.
    pub async fn call<T: DeserializeOwned>(&self, body: &Value) -> Result<T> {
        json::parse(&self.post(body).await?.text().await?)
    }

    /// Runs `attempt` again after a transient fault, all within the endpoint's timeout.
    pub async fn retrying<T, F>(&self, attempt: impl Fn() -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        let attempts = async {
            for pause in RETRY_PAUSES {
                let result = attempt().await;
                match result.as_ref().map_err(|error| error.kind).err() {
                    Some(Kind::Transient(wait)) if wait <= Some(LONGEST_PAUSE) => {
                        tokio::time::sleep(wait.unwrap_or(pause)).await;
                    }
                    _ => return result,
                }
            }
            attempt().await
        };
        tokio::time::timeout(self.timeout, attempts).await.unwrap_or_else(|_| Err(timed_out()))
    }
}

/// `base` with more path segments. Its query stays, because some servers take a version there.
pub(crate) fn join(base: &Url, path: &str) -> Url {
    let mut url = base.clone();
    if let Ok(mut segments) = url.path_segments_mut() {
        segments.pop_if_empty().extend(path.split('/'));
    }
    url
}

fn timed_out() -> Error {
    Error::unavailable("the call timed out")
}

impl From<reqwest::Error> for Error {
    fn from(error: reqwest::Error) -> Self {
        if error.is_timeout() {
            return timed_out();
        }
        // A URL can hold a password.
        let error = error.without_url();
        let mut cause: &dyn std::error::Error = &error;
        while let Some(deeper) = cause.source() {
            cause = deeper;
        }
        Self::transient(format!("the connection failed: {cause}"))
    }
}
