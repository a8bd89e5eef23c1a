//! The gRPC service: checks each request against the contract and the key, then makes the call.

use std::sync::Arc;

use axum::extract::State;
use axum::middleware::{self, Next};
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use keepsake_contract::v1::chat_gateway_server::{ChatGateway, ChatGatewayServer, SERVICE_NAME};
use keepsake_contract::{MAX_REQUEST_BYTES, Reason, v1};
use keepsake_runtime::telemetry;
use prost_reflect::ReflectMessage;
use tonic::service::Routes;
use tonic::{Request, Response, Status};
use tracing::Instrument;

use super::Caller;
use crate::App;
use crate::error::Result;

#[derive(Clone)]
pub struct Service(Arc<App>);

pub fn service(app: &Arc<App>) -> ChatGatewayServer<Service> {
    ChatGatewayServer::new(Service(app.clone())).max_decoding_message_size(MAX_REQUEST_BYTES)
}

/// Adds the service to `open`, the routes that need no key.
pub fn routes(app: &Arc<App>, open: Routes) -> Routes {
    let admit =
        async |State(app): State<Arc<App>>, mut request: axum::extract::Request, next: Next| {
            match app.admission.admit(request.headers()).await {
                Ok(caller) => request.extensions_mut().insert(caller),
                Err(error) => return Status::from(error).into_http(),
            };
            let response = next.run(request).await;
            // The only use of this code is tonic's, for a message above the limit.
            match Status::from_header_map(response.headers()) {
                Some(status) if status.code() == tonic::Code::OutOfRange => too_large().into_http(),
                _ => response,
            }
        };
    let guarded = axum::Router::new()
        .route_service(&format!("/{SERVICE_NAME}/{{call}}"), service(app))
        .route_layer(middleware::from_fn_with_state(app.clone(), admit));
    open.into_axum_router().merge(guarded).into()
}

pub fn too_large() -> Status {
    Reason::RequestTooLarge
        .because(format!("a request may have {MAX_REQUEST_BYTES} bytes at most"))
        .into()
}

impl Service {
    async fn serve<In, Out>(
        &self,
        name: &'static str,
        request: Request<In>,
        call: impl AsyncFnOnce(&Arc<App>, &Caller, In) -> Result<Out>,
    ) -> Result<Response<Out>, Status>
    where
        In: ReflectMessage + Default,
    {
        let (metadata, extensions, mut message) = request.into_parts();
        let caller: &Caller =
            extensions.get().ok_or_else(|| Status::internal("the call was not admitted"))?;
        caller.authorize(&keepsake_contract::check(&mut message)?)?;
        let span = tracing::info_span!("call", otel.name = name, otel.kind = "server");
        if let Some(parent) = metadata.get("traceparent").and_then(|value| value.to_str().ok()) {
            telemetry::follow(&span, parent);
        }
        Ok(Response::new(call(&self.0, caller, message).instrument(span).await?))
    }
}

/// Each RPC is the method of [`App`] with the same name. Those after `--` stream.
macro_rules! serve {
    (
        $($call:ident($request:ident) -> $response:ident;)*
        -- $($streaming:ident($input:ident) -> $stream:ident of $event:ident;)*
    ) => {
        #[tonic::async_trait]
        impl ChatGateway for Service {
            $(async fn $call(&self, request: Request<v1::$request>) -> Result<Response<v1::$response>, Status> {
                self.serve(stringify!($call), request, async |app, caller, message| app.$call(caller, message).await).await
            })*

            $(type $stream = BoxStream<'static, Result<v1::$event, Status>>;

            async fn $streaming(&self, request: Request<v1::$input>) -> Result<Response<Self::$stream>, Status> {
                self.serve(stringify!($streaming), request, async |app, caller, message| {
                    let (events, caller) = (app.clone().$streaming(caller, message).await?, caller.clone());
                    // The caller keeps its place until the stream ends.
                    Ok(events.inspect(move |_| { let _ = &caller; }).err_into().boxed())
                })
                .await
            })*
        }
    };
}

serve! {
    chat(ChatRequest) -> ChatResponse;
    capture(CaptureRequest) -> CaptureResponse;
    recall(RecallRequest) -> RecallResponse;
    remember(RememberRequest) -> RememberResponse;
    forget(ForgetRequest) -> ForgetResponse;
    erase_project(EraseProjectRequest) -> EraseProjectResponse;
    list_erasures(ListErasuresRequest) -> ListErasuresResponse;
    get_profile(GetProfileRequest) -> GetProfileResponse;
    list_memories(ListMemoriesRequest) -> ListMemoriesResponse;
    get_memory(GetMemoryRequest) -> GetMemoryResponse;
    edit_memory(EditMemoryRequest) -> EditMemoryResponse;
    archive_memory(ArchiveMemoryRequest) -> ArchiveMemoryResponse;
    restore_memory(RestoreMemoryRequest) -> RestoreMemoryResponse;
    resolve_conflict(ResolveConflictRequest) -> ResolveConflictResponse;
    list_users(ListUsersRequest) -> ListUsersResponse;
    list_sessions(ListSessionsRequest) -> ListSessionsResponse;
    list_turns(ListTurnsRequest) -> ListTurnsResponse;
    get_job(GetJobRequest) -> GetJobResponse;
    list_jobs(ListJobsRequest) -> ListJobsResponse;
    requeue_job(RequeueJobRequest) -> RequeueJobResponse;
    backfill(BackfillRequest) -> BackfillResponse;
    run_maintenance(RunMaintenanceRequest) -> RunMaintenanceResponse;
    get_project(GetProjectRequest) -> GetProjectResponse;
    update_project(UpdateProjectRequest) -> UpdateProjectResponse;
    get_usage(GetUsageRequest) -> GetUsageResponse;
    create_key(CreateKeyRequest) -> CreateKeyResponse;
    list_keys(ListKeysRequest) -> ListKeysResponse;
    rotate_key(RotateKeyRequest) -> RotateKeyResponse;
    revoke_key(RevokeKeyRequest) -> RevokeKeyResponse;
    --
    chat_stream(ChatRequest) -> ChatStreamStream of ChatStreamResponse;
}
