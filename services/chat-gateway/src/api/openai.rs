//! OpenAI's `chat/completions` and `models`, so that an app gains memory by changing its base URL.

use std::convert::Infallible;
use std::sync::Arc;

use axum::extract::{Path, Request, State};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use futures::{StreamExt, TryStreamExt};
use keepsake_contract::json::http_status;
use keepsake_contract::{Reason, size};
use keepsake_models::Completion;
use serde_json::{Value, json};

use super::{Caller, grpc, headers};
use crate::App;
use crate::calls::Sender;
use crate::error::{Error, Result};

pub fn routes() -> Router<Arc<App>> {
    let list = async |State(app): State<Arc<App>>, request: Request| {
        let name = model_name(&app, request).await;
        name.map(|name| Json(json!({"object": "list", "data": [model(&name)]}))).map_err(Failure)
    };
    // Every name is served, by the configured model.
    let one = async |State(app): State<Arc<App>>, Path(name): Path<String>, request: Request| {
        model_name(&app, request).await.map(|_| Json(model(&name))).map_err(Failure)
    };
    let unknown = async || {
        Failure(Reason::NotFound.because("only chat/completions and models are served").into())
    };
    Router::new()
        .route("/chat/completions", post(completions))
        .route("/models", get(list))
        .route("/models/{*name}", get(one))
        .fallback(unknown)
}

async fn model_name(app: &App, request: Request) -> Result<String> {
    let (head, body) = request.into_parts();
    app.admission.admit(&head.headers, body).await?;
    Ok(app.model()?.name().into())
}

fn model(name: &str) -> Value {
    json!({"id": name, "object": "model", "created": 0, "owned_by": "keepsake"})
}

async fn completions(State(app): State<Arc<App>>, request: Request) -> Result<Response, Failure> {
    Ok(complete(&app, request).await?)
}

async fn complete(app: &Arc<App>, request: Request) -> Result<Response> {
    let (head, body) = request.into_parts();
    let (caller, body) = app.admission.admit(&head.headers, body).await?;
    size::check_json(&body)?;
    let body = keepsake_models::parse_request(&body)
        .ok_or_else(|| Reason::FieldInvalid.in_field("body", "must be a JSON object"))?;
    let request = Completion { body, ..Completion::default() };
    let sender = sender(&caller, &head.headers, &request)?;
    let streams = request.streams();
    let wants_usage = request.option("stream_options")["include_usage"] == true;

    let call = app.admission.work(&caller, Box::pin(app.complete(&caller, &sender, request)));
    let mut parts = grpc::observed("chat_completions", &head.headers, call).await?;
    let stamp = json!({
        "id": format!("chatcmpl-{}", uuid::Uuid::now_v7().simple()),
        "object": if streams { "chat.completion.chunk" } else { "chat.completion" },
        "created": chrono::Utc::now().timestamp(),
        "model": app.model()?.name(),
    });
    if !streams {
        let completion = parts.try_next().await?.unwrap_or_default();
        return Ok(Json(stamped(completion, &stamp)).into_response());
    }

    let events = async_stream::stream! {
        // The caller keeps its place until the stream ends.
        let _caller = caller;
        while let Some(part) = parts.next().await {
            match part {
                // The provider is always asked for the usage, to meter it.
                Ok(chunk) if !wants_usage && chunk["choices"][0].is_null() => {}
                Ok(chunk) => yield stamped(chunk, &stamp).to_string(),
                Err(error) => {
                    yield Failure(error).body().to_string();
                    return;
                }
            }
        }
        yield "[DONE]".to_owned();
    };
    let events = events.map(|data| Ok::<_, Infallible>(Event::default().data(data)));
    Ok(Sse::new(events).keep_alive(KeepAlive::default()).into_response())
}

fn sender(caller: &Caller, headers: &http::HeaderMap, request: &Completion) -> Result<Sender> {
    let mut named = Vec::from_iter(headers::text(headers, headers::USER)?);
    for field in ["user", "safety_identifier"] {
        match request.option(field) {
            Value::Null => {}
            Value::String(user) => named.extend((!user.is_empty()).then(|| user.clone())),
            _ => return Err(Reason::FieldInvalid.in_field(field, "must be a string").into()),
        }
    }
    let user = named.into_iter().next().or_else(|| caller.key.bound_user_id.clone());
    let advice = "is required: set it, send x-keepsake-user, or use a key that is bound to a user";
    Ok(Sender {
        user: user.ok_or_else(|| Reason::FieldMissing.in_field("user", advice))?,
        session: headers::text(headers, headers::SESSION)?,
        agent: headers::text(headers, headers::AGENT)?,
        // OpenAI's own packages count their retries here.
        is_retry: headers.get("x-stainless-retry-count").is_some_and(|count| count != "0"),
    })
}

/// Gives a part the fields that every one must have, where the provider left them out.
fn stamped(part: Value, stamp: &Value) -> Value {
    let mut whole = stamp.as_object().cloned().unwrap_or_default();
    if let Value::Object(fields) = part {
        whole.extend(fields);
    }
    whole.into()
}

/// An error in OpenAI's shape.
struct Failure(Error);

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl Failure {
    fn body(&self) -> Value {
        let Self(Error(fault)) = self;
        let kind = match http_status(fault.reason.code()).as_u16() {
            429 => "rate_limit_error",
            500.. => "server_error",
            _ => "invalid_request_error",
        };
        // Apps look for these codes of OpenAI's.
        let code = match fault.reason {
            Reason::KeyInvalid => "invalid_api_key".into(),
            Reason::RateLimited => "rate_limit_exceeded".into(),
            Reason::ModelRefused if fault.is_too_long => "context_length_exceeded".into(),
            reason => <&str>::from(reason).to_lowercase(),
        };
        json!({"error": {"message": fault.message, "type": kind, "param": fault.field, "code": code}})
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let body = self.body();
        super::http::failure_with(&self.0.into(), body)
    }
}
