//! MCP over HTTP. Each request stands alone, so any replica can serve it.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::response::Response;
use keepsake_contract::v1::chat_gateway_client::ChatGatewayClient;
use keepsake_contract::{Needs, Reason, size, v1};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};

use super::{grpc, headers};
use crate::App;
use crate::error::Result;
use crate::mcp::Tools;

pub async fn handle(State(app): State<Arc<App>>, request: Request) -> Response {
    serve(&app, request).await.unwrap_or_else(|error| super::http::failure(&error.into()))
}

async fn serve(app: &Arc<App>, request: Request) -> Result<Response> {
    let (head, body) = request.into_parts();
    let (caller, body) = app.admission.admit(&head.headers, body).await?;
    size::check_json(&body)?;
    let user = headers::text(&head.headers, headers::USER)?.or(caller.key.bound_user_id.clone());
    let advice = "is required, unless the key is bound to a user";
    let user = user.ok_or_else(|| Reason::FieldMissing.in_field(headers::USER, advice))?;
    caller.authorize(&Needs { access: v1::Access::Read, user: Some(user.clone()) })?;
    let agent = headers::text(&head.headers, headers::AGENT)?.unwrap_or_default();

    let admitted = grpc::admitted_as(caller, &head.headers);
    let client = ChatGatewayClient::with_interceptor(grpc::service(app), admitted);
    let tools = Tools::new(client.max_decoding_message_size(usize::MAX), user, agent);
    // A page that rebinds a name to this host has no key, so any name may be served.
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(size::MAX_REQUEST_BYTES);
    let sessions = Arc::new(NeverSessionManager::default());
    let service = StreamableHttpService::new(move || Ok(tools.clone()), sessions, config);
    Ok(service.handle(Request::from_parts(head, Body::from(body))).await.map(Body::new))
}
