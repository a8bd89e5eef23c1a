//! Every call of the contract as JSON over HTTP. A request is transcoded and handed to the gRPC
//! service in this process, so the two protocols cannot differ.

use std::convert::Infallible;
use std::sync::{Arc, LazyLock};

use axum::Router;
use axum::extract::{Request, State};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get, post};
use futures::StreamExt;
use http::{StatusCode, header};
use keepsake_contract::json::http_status;
use keepsake_contract::{Reason, json, openapi};
use prost::Message;
use prost_reflect::{DynamicMessage, MessageDescriptor, MethodDescriptor};
use serde_json::{Value, json};
use tonic::codec::{Codec, DecodeBuf, Decoder, EncodeBuf, Encoder};
use tonic::service::interceptor::InterceptedService;
use tonic::{Code, Status};
use tonic_types::StatusExt;

use super::{grpc, mcp, openai};
use crate::App;

static OPENAPI: LazyLock<String> = LazyLock::new(|| openapi::document().to_string());

pub fn routes(app: &Arc<App>) -> Router {
    let ready = async |State(app): State<Arc<App>>| match app.store.ping().await {
        Ok(()) => (StatusCode::OK, "ready\n"),
        Err(_) => (StatusCode::SERVICE_UNAVAILABLE, "the database is unavailable\n"),
    };
    let document = async || ([(header::CONTENT_TYPE, "application/json")], OPENAPI.as_str());
    let mut router = Router::new()
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(ready))
        .route("/openapi.json", get(document))
        .route("/mcp", any(mcp::handle))
        .nest("/openai/v1", openai::routes());
    for method in keepsake_contract::gateway_service().methods() {
        let path = json::http_path(&method);
        let handler = async move |State(app): State<Arc<App>>, request: Request| {
            transcode(&app, &method, request).await.unwrap_or_else(|status| failure(&status))
        };
        router = router.route(&path, post(handler));
    }
    let unknown = async || failure(&Reason::NotFound.because("there is no such call").into());
    router.fallback(unknown).with_state(app.clone())
}

async fn transcode(
    app: &Arc<App>,
    method: &MethodDescriptor,
    request: Request,
) -> Result<Response, Status> {
    let (head, body) = request.into_parts();
    let (caller, body) = app.admission.admit(&head.headers, body).await?;
    let request = tonic::Request::new(json::decode(method.input(), &body)?);
    let service =
        InterceptedService::new(grpc::service(app), grpc::admitted_as(caller, &head.headers));
    let mut client = tonic::client::Grpc::new(service).max_decoding_message_size(usize::MAX);
    let path = format!("/{}/{}", method.parent_service().full_name(), method.name());
    let (path, codec) =
        (path.parse().expect("a method's name is a path"), Dynamic(method.output()));
    if !method.is_server_streaming() {
        let answer = json::encode(client.unary(request, path, codec).await?.get_ref());
        return Ok(([(header::CONTENT_TYPE, "application/json")], answer).into_response());
    }
    let events = client.server_streaming(request, path, codec).await?.into_inner().map(|event| {
        Ok::<_, Infallible>(match event {
            Ok(message) => Event::default().data(json::encode(&message)),
            Err(status) => Event::default().event("error").data(error_body(&status).to_string()),
        })
    });
    Ok(Sse::new(events).keep_alive(KeepAlive::default()).into_response())
}

pub(super) fn failure(status: &Status) -> Response {
    failure_with(status, error_body(status))
}

/// The HTTP status and headers of a failure, around a body of any shape.
pub(super) fn failure_with(status: &Status, body: Value) -> Response {
    let mut response = (http_status(status.code()), axum::Json(body)).into_response();
    if let Some(delay) = status.get_details_retry_info().and_then(|info| info.retry_delay) {
        response
            .headers_mut()
            .insert(header::RETRY_AFTER, (delay.as_secs_f64().ceil() as u64).into());
    }
    if status.code() == Code::Unauthenticated {
        response
            .headers_mut()
            .insert(header::WWW_AUTHENTICATE, header::HeaderValue::from_static("Bearer"));
    }
    response
}

fn error_body(status: &Status) -> Value {
    let details = status.get_error_details();
    let violation = details.bad_request().and_then(|request| request.field_violations.first());
    json!({ "error": {
        "code": http_status(status.code()).as_u16(),
        "status": heck::AsShoutySnakeCase(format!("{:?}", status.code())).to_string(),
        "reason": details.error_info().map_or("INTERNAL", |info| &info.reason),
        "field": violation.map_or("", |violation| &violation.field),
        "message": status.message(),
    }})
}

/// Encodes any message, and decodes those of one type.
#[derive(Clone)]
struct Dynamic(MessageDescriptor);

impl Codec for Dynamic {
    type Encode = DynamicMessage;
    type Decode = DynamicMessage;
    type Encoder = Self;
    type Decoder = Self;

    fn encoder(&mut self) -> Self {
        self.clone()
    }

    fn decoder(&mut self) -> Self {
        self.clone()
    }
}

impl Encoder for Dynamic {
    type Item = DynamicMessage;
    type Error = Status;

    fn encode(
        &mut self,
        message: DynamicMessage,
        buffer: &mut EncodeBuf<'_>,
    ) -> Result<(), Status> {
        message.encode(buffer).map_err(|error| Status::internal(error.to_string()))
    }
}

impl Decoder for Dynamic {
    type Item = DynamicMessage;
    type Error = Status;

    fn decode(&mut self, buffer: &mut DecodeBuf<'_>) -> Result<Option<DynamicMessage>, Status> {
        DynamicMessage::decode(self.0.clone(), buffer)
            .map(Some)
            .map_err(|error| Status::internal(error.to_string()))
    }
}
