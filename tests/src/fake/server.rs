//! What every fake does first: listen, and check the key and the request's fields.

use axum::Router;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use serde_json::Value;
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

/// The only key that the fakes accept.
pub const PROVIDER_KEY: &str = "fake-provider-key-7c1e";

/// An HTTP server on a free loopback port. It stops listening when dropped.
pub struct Server {
    pub url: String,
    task: JoinHandle<()>,
}

impl Server {
    pub async fn start(router: Router) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.expect("a free port");
        let url = format!("http://{}", listener.local_addr().expect("a bound address"));
        let task = tokio::spawn(async { axum::serve(listener, router).await.expect("serving") });
        Self { url, task }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// An error answer, before it is put in a provider's words.
pub(super) struct Refusal {
    pub status: u16,
    pub code: &'static str,
    pub message: String,
    pub retry_after: Option<u64>,
}

pub(super) type Checked<T = ()> = Result<T, Refusal>;

impl Refusal {
    pub fn new(status: u16, code: &'static str, message: impl Into<String>) -> Self {
        Self { status, code, message: message.into(), retry_after: None }
    }

    pub fn respond(&self, body: Value) -> Response {
        let status = StatusCode::from_u16(self.status).expect("a valid status");
        let wait = self.retry_after.map(|seconds| [("retry-after", seconds.to_string())]);
        (status, wait, axum::Json(body)).into_response()
    }
}

/// Refuses the request with 400 unless `holds`.
pub(super) fn require(holds: bool, message: impl Into<String>) -> Checked {
    if holds { Ok(()) } else { Err(Refusal::new(400, "invalid_request", message)) }
}

pub(super) fn check_key(headers: &HeaderMap) -> Checked {
    let sent = headers.get("authorization").and_then(|it| it.to_str().ok()).unwrap_or_default();
    if sent.strip_prefix("Bearer ") == Some(PROVIDER_KEY) {
        return Ok(());
    }
    Err(Refusal::new(401, "invalid_api_key", format!("Incorrect API key provided: {sent}")))
}

/// Refuses a null, and any field that is not `known`.
pub(super) fn check_fields(object: &Value, known: &[&str]) -> Checked {
    require(object.is_object(), "expected an object")?;
    object.as_object().into_iter().flatten().try_for_each(|(name, value)| {
        require(known.contains(&name.as_str()), format!("{name}: extra inputs are not permitted"))?;
        require(!value.is_null(), format!("{name}: null is not permitted"))
    })
}

/// The elements of an array, or none.
pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The fakes' tokenizer: four bytes a token.
pub(super) fn tokens(text: &str) -> usize {
    text.len().div_ceil(4)
}

pub(super) fn variables<const N: usize>(pairs: [(&str, &str); N]) -> Vec<(String, String)> {
    pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).into()
}
