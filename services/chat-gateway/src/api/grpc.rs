//! The gRPC service: checks each request against the contract and the key, then makes the call.

use std::sync::Arc;
use std::time::Instant;

use axum::extract::State;
use axum::middleware::{self, Next};
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use keepsake_contract::v1::chat_gateway_server::{ChatGateway, ChatGatewayServer, SERVICE_NAME};
use keepsake_contract::{Reason, size, v1};
use keepsake_runtime::{metrics, telemetry};
use prost_reflect::ReflectMessage;
use tonic::metadata::AsciiMetadataValue;
use tonic::service::{Interceptor, Routes};
use tonic::{Code, Request, Response, Status};
use tracing::Instrument;

use super::Caller;
use crate::App;
use crate::error::Result;

#[derive(Clone)]
pub struct Service(Arc<App>);

pub fn service(app: &Arc<App>) -> ChatGatewayServer<Service> {
    // Admission has checked the size.
    ChatGatewayServer::new(Service(app.clone())).max_decoding_message_size(usize::MAX)
}

/// Adds the service to `open`, the routes that need no key.
pub fn routes(app: &Arc<App>, open: Routes) -> Routes {
    let admit = async |State(app): State<Arc<App>>, request: axum::extract::Request, next: Next| {
        match admitted(&app, request).await {
            Ok(request) => next.run(request).await,
            Err(error) => Status::from(error).into_http(),
        }
    };
    let guarded = axum::Router::new()
        .route_service(&format!("/{SERVICE_NAME}/{{call}}"), service(app))
        .route_layer(middleware::from_fn_with_state(app.clone(), admit));
    open.into_axum_router().merge(guarded).into()
}

async fn admitted(app: &App, request: axum::extract::Request) -> Result<axum::extract::Request> {
    /// A flag for compression, which is not offered, and the message's length.
    const FRAME_HEADER: usize = 5;
    let (mut head, body) = request.into_parts();
    let (caller, body) = app.admission.admit(&head.headers, body).await?;
    let name = head.uri.path().rsplit('/').next();
    let method =
        keepsake_contract::gateway_service().methods().find(|method| Some(method.name()) == name);
    if let (Some(method), Some((&[_, a, b, c, d], message))) =
        (method, body.split_first_chunk::<FRAME_HEADER>())
    {
        if u32::from_be_bytes([a, b, c, d]) as usize != message.len() {
            return Err(Reason::FieldInvalid.in_field("body", "must be one whole message").into());
        }
        size::check_protobuf(&method.input(), message)?;
    }
    head.extensions.insert(caller);
    Ok(axum::extract::Request::from_parts(head, body.into()))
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
        let checked_call = async {
            if let Some(user) = &caller.key.bound_user_id {
                keepsake_contract::imply_user(&mut message, user);
            }
            caller.authorize(&keepsake_contract::check(&mut message)?)?;
            self.0.admission.work(caller, Box::pin(call(&self.0, caller, message))).await
        };
        Ok(Response::new(observed(name, metadata.as_ref(), checked_call).await?))
    }
}

/// Runs a call in its span, which continues the caller's trace, and counts it.
pub(super) async fn observed<T>(
    name: &'static str,
    headers: &http::HeaderMap,
    call: impl Future<Output = Result<T>>,
) -> Result<T> {
    let span = tracing::info_span!("call", otel.name = name, otel.kind = "server");
    if let Some(parent) = headers.get("traceparent").and_then(|value| value.to_str().ok()) {
        telemetry::follow(&span, parent);
    }
    let start = Instant::now();
    let outcome = call.instrument(span).await;
    let code = outcome.as_ref().map_or_else(|error| error.0.reason.code(), |_| Code::Ok);
    metrics::call_ended(name, code, start.elapsed());
    outcome
}

/// Lets the calls of a request that was admitted over HTTP into [`service`], in the same trace.
pub(super) fn admitted_as(
    caller: Caller,
    headers: &http::HeaderMap,
) -> impl Interceptor + Clone + Send + Sync + use<> {
    let parent: Option<AsciiMetadataValue> =
        headers.get("traceparent").and_then(|value| value.as_bytes().try_into().ok());
    move |mut request: Request<()>| {
        request.extensions_mut().insert(caller.clone());
        if let Some(parent) = &parent {
            request.metadata_mut().insert("traceparent", parent.clone());
        }
        Ok(request)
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
            /// A key that is bound to a user asks this to learn whom, so it need not name them.
            async fn get_caller(&self, mut request: Request<v1::GetCallerRequest>) -> Result<Response<v1::GetCallerResponse>, Status> {
                let bound = request.extensions().get().and_then(|caller: &Caller| caller.key.bound_user_id.clone());
                if request.get_ref().user_id.is_empty() {
                    request.get_mut().user_id = bound.unwrap_or_default();
                }
                self.serve("get_caller", request, async |app, caller, _| app.get_caller(caller).await).await
            }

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
    preview_forget(PreviewForgetRequest) -> PreviewForgetResponse;
    erase_project(EraseProjectRequest) -> EraseProjectResponse;
    list_erasures(ListErasuresRequest) -> ListErasuresResponse;
    get_profile(GetProfileRequest) -> GetProfileResponse;
    list_memories(ListMemoriesRequest) -> ListMemoriesResponse;
    search_memories(SearchMemoriesRequest) -> SearchMemoriesResponse;
    preview_context(PreviewContextRequest) -> PreviewContextResponse;
    get_memory(GetMemoryRequest) -> GetMemoryResponse;
    edit_memory(EditMemoryRequest) -> EditMemoryResponse;
    archive_memory(ArchiveMemoryRequest) -> ArchiveMemoryResponse;
    restore_memory(RestoreMemoryRequest) -> RestoreMemoryResponse;
    resolve_conflict(ResolveConflictRequest) -> ResolveConflictResponse;
    put_document(PutDocumentRequest) -> PutDocumentResponse;
    get_document(GetDocumentRequest) -> GetDocumentResponse;
    list_documents(ListDocumentsRequest) -> ListDocumentsResponse;
    delete_document(DeleteDocumentRequest) -> DeleteDocumentResponse;
    list_users(ListUsersRequest) -> ListUsersResponse;
    search_users(SearchUsersRequest) -> SearchUsersResponse;
    get_user(GetUserRequest) -> GetUserResponse;
    list_sessions(ListSessionsRequest) -> ListSessionsResponse;
    list_turns(ListTurnsRequest) -> ListTurnsResponse;
    set_state(SetStateRequest) -> SetStateResponse;
    get_state(GetStateRequest) -> GetStateResponse;
    delete_state(DeleteStateRequest) -> DeleteStateResponse;
    list_state(ListStateRequest) -> ListStateResponse;
    get_state_history(GetStateHistoryRequest) -> GetStateHistoryResponse;
    import(ImportRequest) -> ImportResponse;
    merge_users(MergeUsersRequest) -> MergeUsersResponse;
    get_embedding(GetEmbeddingRequest) -> GetEmbeddingResponse;
    get_job(GetJobRequest) -> GetJobResponse;
    list_jobs(ListJobsRequest) -> ListJobsResponse;
    get_queue(GetQueueRequest) -> GetQueueResponse;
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
    watch(WatchRequest) -> WatchStream of WatchResponse;
    export(ExportRequest) -> ExportStream of ExportResponse;
}
