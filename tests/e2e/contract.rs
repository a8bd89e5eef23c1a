//! What any client can rely on: discovery, health, limits and the shape of errors.

use futures::stream;
use keepsake_contract::v1::RecallRequest;
use keepsake_tests::prelude::*;
use reqwest::Method;
use tonic::Code;
use tonic::transport::{Channel, Endpoint};
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;
use tonic_types::StatusExt;

/// The services that reflection lists, in one version of its protocol.
macro_rules! listed {
    ($version:ident, $channel:expr) => {{
        use tonic_reflection::pb::$version::{
            ServerReflectionRequest, server_reflection_client::ServerReflectionClient,
            server_reflection_request::MessageRequest, server_reflection_response::MessageResponse,
        };
        let message_request = Some(MessageRequest::ListServices(String::new()));
        let requests =
            stream::iter([ServerReflectionRequest { host: String::new(), message_request }]);
        let answers = ServerReflectionClient::new($channel).server_reflection_info(requests).await;
        match answers.unwrap().into_inner().message().await.unwrap().unwrap().message_response {
            Some(MessageResponse::ListServicesResponse(list)) => {
                Vec::from_iter(list.service.into_iter().map(|it| it.name))
            }
            other => panic!("{other:?}"),
        }
    }};
}

#[tokio::test]
async fn both_services_answer_reflection_and_health_without_a_key() {
    let stack = Stack::start().await;
    let writer: Channel =
        Endpoint::new(format!("http://{}", stack.writers[0].grpc)).unwrap().connect_lazy();
    for (channel, name) in
        [(stack.channel(), "keepsake.v1.ChatGateway"), (writer, "keepsake.v1.MemoryWriter")]
    {
        assert_eq!(listed!(v1, channel.clone()), [name, "grpc.health.v1.Health"]);
        assert_eq!(listed!(v1alpha, channel.clone()), [name, "grpc.health.v1.Health"]);
        for service in ["", name] {
            let request = HealthCheckRequest { service: service.into() };
            let health = HealthClient::new(channel.clone()).check(request).await.unwrap();
            assert_eq!(health.get_ref().status(), ServingStatus::Serving);
        }
    }
}

#[tokio::test]
async fn readiness_follows_the_database_and_liveness_does_not() {
    let stack = Setup::default().proxied().start().await;
    let get =
        async |path| stack.with_key("").request(Method::GET, path).send().await.unwrap().status();
    assert_eq!([get("/healthz").await, get("/readyz").await], [200, 200]);
    stack.postgres_link().cut();
    eventually("it is not ready", async || get("/readyz").await == 503).await;
    assert_eq!(get("/healthz").await, 200);
    stack.postgres_link().restore();
    eventually("it is ready again", async || get("/readyz").await == 200).await;
}

#[tokio::test]
async fn a_bad_field_is_named_and_nothing_is_stored() {
    let stack = Setup::default().writers(0).start().await;
    let turn = json!({"role": "user", "text": "Hello"});
    let chat = json!({"userId": "ada", "sessionId": "one", "message": "Hello"});
    let capture = json!({"userId": "ada", "sessionId": "one", "turns": [turn]});
    let remember = json!({"userId": "ada", "text": "Hello"});
    let bytes = |count| json!("x".repeat(count));
    let late_fault = json!([turn, {"role": "system", "text": "Hello"}]);
    for (rpc, good, name, value, field, reason) in [
        ("Chat", &chat, "userId", json!(""), "userId", "FIELD_MISSING"),
        ("Chat", &chat, "sessionId", json!(""), "sessionId", "FIELD_MISSING"),
        ("Chat", &chat, "message", json!(" \n"), "message", "FIELD_MISSING"),
        ("Chat", &chat, "userId", bytes(257), "userId", "FIELD_TOO_LARGE"),
        ("Chat", &chat, "message", bytes(262_145), "message", "FIELD_TOO_LARGE"),
        ("Chat", &chat, "timeZone", json!("Mars/Olympus"), "timeZone", "FIELD_INVALID"),
        ("Chat", &chat, "message", json!(7), "message", "FIELD_INVALID"),
        ("Capture", &capture, "turns", json!([]), "turns", "FIELD_MISSING"),
        ("Capture", &capture, "turns", json!(vec![&turn; 1001]), "turns", "FIELD_TOO_LARGE"),
        ("Capture", &capture, "turns", late_fault, "turns[1].role", "FIELD_INVALID"),
        ("Remember", &remember, "text", bytes(16_385), "text", "FIELD_TOO_LARGE"),
        ("Remember", &remember, "importance", json!(1.5), "importance", "FIELD_INVALID"),
    ] {
        let mut request = good.clone();
        request[name] = value;
        let refusal = stack.refused(rpc, request).await;
        assert_eq!(
            (refusal.http, &*refusal.field, &*refusal.reason),
            (400, field, reason),
            "{refusal:?}"
        );
    }
    assert_eq!([stack.count("users").await, stack.count("jobs").await], [0, 0]);

    stack.post("Remember", json!({"userId": bytes(256), "text": bytes(16_384)})).await;
}

#[tokio::test]
async fn a_grpc_error_carries_its_reason_and_field() {
    let stack = Setup::default().writers(0).start().await;
    let request = RecallRequest { user_id: "ada".into(), ..Default::default() };
    let status = stack.client().recall(request).await.unwrap_err();
    assert_eq!(status.code(), Code::InvalidArgument);
    assert_eq!(status.get_details_error_info().unwrap().reason, "FIELD_MISSING");
    assert_eq!(status.get_details_bad_request().unwrap().field_violations[0].field, "query");
}

#[tokio::test]
async fn a_callers_trace_id_reaches_the_writers_log() {
    const TRACE: &str = "4bf92f3577b34da6a3ce929d0e0e4736";
    let stack = Setup::default().env("KEEPSAKE_EXTRACT_IDLE", "0s").start().await;
    stack.model.extraction.fail(Fault::Status(401));
    let body =
        json!({"userId": "ada", "sessionId": "one", "turns": [{"role": "user", "text": "Hi"}]});
    let request = stack.request(Method::POST, "/v1/capture").json(&body);
    request.header("traceparent", format!("00-{TRACE}-00f067aa0ba902b7-01")).send().await.unwrap();
    let is_traced = |line: &str| line.parse().is_ok_and(|line: Value| line["trace_id"] == TRACE);
    eventually("the failure is logged", async || stack.writers[0].log().lines().any(is_traced))
        .await;
}
