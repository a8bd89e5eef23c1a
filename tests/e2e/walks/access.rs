//! Every call, with every key that must not reach a user's records.

use std::time::Duration;

use keepsake_contract::v1::Access;
use keepsake_contract::{DESCRIPTORS, json};
use keepsake_tests::prelude::*;
use prost_reflect::MethodDescriptor;
use prost_reflect::prost::Message;

use super::requests::{method, methods, with};
use super::subject::{Subject, USER};
use super::{digests, start};
use crate::faults::jobs_end;

const MARKER: &str = "Thessomar";

/// The HTTP status and the body; of a stream that stays open, what comes at once.
pub async fn call(api: &Api, method: &MethodDescriptor, request: &Value) -> (u16, String) {
    let url = format!("http://{}{}", api.http, json::http_path(method));
    let mut response = send(api, client().build().unwrap().post(url).json(request)).await;
    let (status, mut body) = (response.status().as_u16(), Vec::new());
    let patience = Duration::from_secs(if method.is_server_streaming() { 1 } else { 100 });
    while let Ok(Some(chunk)) =
        tokio::time::timeout(patience, async { response.chunk().await.unwrap() }).await
    {
        body.extend(chunk);
    }
    (status, String::from_utf8(body).unwrap())
}

fn client() -> reqwest::ClientBuilder {
    reqwest::Client::builder().no_proxy().tls_certs_only([])
}

async fn send(api: &Api, request: reqwest::RequestBuilder) -> reqwest::Response {
    let request = if api.key.is_empty() { request } else { request.bearer_auth(&api.key) };
    request.send().await.unwrap()
}

/// Both protocols refuse the request.
async fn refuses(api: &Api, method: &MethodDescriptor, request: &Value, code: tonic::Code) {
    let (status, body) = call(api, method, request).await;
    let expected = if code == tonic::Code::Unauthenticated { 401 } else { 403 };
    assert_eq!(status, expected, "{} {request}: {body}", method.name());

    let message = json::decode(method.input(), request.to_string().as_bytes()).unwrap();
    let length = (message.encoded_len() as u32).to_be_bytes();
    let frame = [&[0][..], &length, &message.encode_to_vec()].concat();
    let service = method.parent_service();
    let url = format!("http://{}/{}/{}", api.grpc, service.full_name(), method.name());
    let grpc = client().http2_prior_knowledge().build().unwrap().post(url);
    let response = send(api, grpc.header("content-type", "application/grpc").body(frame)).await;
    let status = tonic::Status::from_header_map(response.headers()).expect("a refusal");
    assert_eq!(status.code(), code, "{} {request}", method.name());
}

fn needs(method: &MethodDescriptor) -> Access {
    let access = DESCRIPTORS.get_extension_by_name("keepsake.v1.access").unwrap();
    let number = method.input().options().get_extension(&access).as_enum_number().unwrap();
    let access = Access::try_from(number).unwrap();
    assert_ne!(access, Access::Unspecified, "{} declares no access", method.name());
    access
}

/// The call may succeed on the caller's own records, but shows nothing of the subject's.
async fn shows_nothing(api: &Api, method: &MethodDescriptor, request: &Value, subject: &Subject) {
    let (status, body) = call(api, method, request).await;
    assert!(status < 500, "{} {request}: {body}", method.name());
    let ids = ["memoryId", "jobId", "keyId"].map(|name| subject.ids[name].as_str().unwrap());
    // A caller's own records hold the names that it sent, but never the subject's texts.
    let texts = [format!("Likes {MARKER}"), format!("Again {MARKER}"), format!("{{\"{MARKER}\":")];
    for private in texts.iter().map(String::as_str).chain(ids) {
        assert!(!body.contains(private), "{} {request}: {body}", method.name());
    }
}

#[tokio::test]
async fn no_call_reaches_a_user_without_the_right_key() {
    use tonic::Code::{PermissionDenied, Unauthenticated};
    let (stack, _embedder) = start(Setup::default().env("KEEPSAKE_EXTRACT_IDLE", "0s")).await;
    let subject = Subject::fill(&stack, &stack, MARKER).await;
    let revoked = stack.post("CreateKey", json!({"name": "old", "access": "admin"})).await;
    stack.post("RevokeKey", json!({"keyId": revoked["key"]["id"]})).await;
    let revoked = stack.with_key(revoked["secret"].as_str().unwrap());
    let (reader, writer) = (stack.new_key("read", "").await, stack.new_key("write", "").await);
    let (neighbour, foreigner) =
        (stack.new_key("write", "eve").await, stack.new_project("x").await);

    let ours = "project_id = (SELECT project_id FROM projects WHERE name = 'default')";
    let project = async || digests(&stack, "project_id", ours).await;
    let (before, prompts) = (project().await, stack.model.chat.requests().len());
    for method in &methods() {
        let request = subject.request(method);
        refuses(&stack.with_key(""), method, &request, Unauthenticated).await;
        refuses(&revoked, method, &request, Unauthenticated).await;
        refuses(&neighbour, method, &request, PermissionDenied).await;
        if method.input().get_field_by_name("project_wide").is_some() {
            let shared = with(request.clone(), json!({"userId": null, "projectWide": true}));
            refuses(&neighbour, method, &shared, PermissionDenied).await;
        }
        if needs(method) == Access::Read {
            assert_eq!(call(&reader, method, &request).await.0, 200, "{}", method.name());
        } else {
            refuses(&reader, method, &request, PermissionDenied).await;
        }
        if needs(method) == Access::Admin {
            refuses(&writer, method, &request, PermissionDenied).await;
        }
        for request in [without_memory_ids(&request), request] {
            shows_nothing(&foreigner, method, &request, &subject).await;
        }
    }
    for api in [&reader, &writer, &neighbour] {
        refuses(api, &method("Export"), &json!({"wholeProject": true}), PermissionDenied).await;
    }
    shows_nothing(&foreigner, &method("Export"), &json!({"wholeProject": true}), &subject).await;
    jobs_end(&stack).await;
    assert_eq!(project().await, before);

    // The neighbour names itself, and the subject's records.
    let merge = json!({"fromUserId": USER, "intoUserId": "eve"});
    refuses(&neighbour, &method("MergeUsers"), &merge, PermissionDenied).await;
    let others = format!("{ours} AND user_id <> 'eve'");
    let before = digests(&stack, "user_id", &others).await;
    for method in methods().iter().filter(|it| it.input().get_field_by_name("user_id").is_some()) {
        let request = with(subject.request(method), json!({"userId": "eve"}));
        for request in [without_memory_ids(&request), request] {
            shows_nothing(&neighbour, method, &request, &subject).await;
        }
    }
    jobs_end(&stack).await;
    assert_eq!(digests(&stack, "user_id", &others).await, before);
    let prompts = &stack.model.chat.requests()[prompts..];
    assert!(!prompts.is_empty() && prompts.iter().all(|it| !it.raw.to_string().contains(MARKER)));
}

/// Searches that name no foreign id get as far as searching.
fn without_memory_ids(request: &Value) -> Value {
    with(request.clone(), json!({"memoryIds": null}))
}

/// Otherwise the refusals above would prove nothing.
#[tokio::test]
async fn with_the_right_key_the_same_requests_reach_the_user() {
    let (stack, _embedder) = start(Setup::default()).await;
    let mut subject = Subject::fill(&stack, &stack, MARKER).await;
    for method in &methods() {
        let (mut status, mut body) = call(&stack, method, &subject.request(method)).await;
        if status == 404 {
            // An earlier call took the record.
            stack.post("Forget", json!({"userId": USER, "all": true})).await;
            subject = Subject::fill(&stack, &stack, MARKER).await;
            (status, body) = call(&stack, method, &subject.request(method)).await;
        }
        assert!(status == 200 || body.contains("WRONG_STATE"), "{}: {body}", method.name());
    }
}
