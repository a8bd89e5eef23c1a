//! Replicas that come and go, and providers that fail.

use std::error::Error;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use futures::future::join_all;
use keepsake_contract::v1::ChatRequest;
use keepsake_devstack::free_port;
use keepsake_tests::prelude::*;
use keepsake_tests::{Service, new_dir, program};
use parking_lot::Mutex;
use reqwest::{Method, StatusCode};
use tonic::Code;

use super::{is_serving, redeploy, tool};

const CLIENTS: u64 = 4;
/// The most that a gRPC retry policy allows.
const ATTEMPTS: u32 = 5;

/// One attempt at a chat. `false` for what clients retry: UNAVAILABLE, or a broken connection.
async fn attempt(api: &Api, over_grpc: bool, request: &ChatRequest) -> bool {
    if over_grpc {
        let Err(status) = api.client().chat(request.clone()).await else { return true };
        assert!(status.code() == Code::Unavailable || status.source().is_some(), "{status:?}");
        return false;
    }
    let body = json!({
        "userId": request.user_id, "sessionId": request.session_id,
        "message": request.message, "requestId": request.request_id,
    });
    let Ok(answer) = api.request(Method::POST, "/v1/chat").json(&body).send().await else {
        return false;
    };
    assert!(
        matches!(answer.status(), StatusCode::OK | StatusCode::SERVICE_UNAVAILABLE),
        "{answer:?}"
    );
    answer.status() == StatusCode::OK
}

#[tokio::test]
async fn a_rolling_restart_under_load_fails_no_call_and_loses_no_job() {
    let embeddings = FakeEmbeddings::start(EmbeddingFormat::OpenAi, 32).await;
    let addrs = [(); 2].map(|()| format!("127.0.0.1:{}", free_port().unwrap()));
    let mut stack = Setup::default()
        .embeddings(&embeddings)
        .writers(0)
        .env("KEEPSAKE_WRITER_URL", format!("http://{},http://{}", addrs[0], addrs[1]))
        .env("KEEPSAKE_EXTRACT_IDLE", "100ms")
        // Shorter than the model takes, so that a writer stops with jobs unfinished.
        .env("KEEPSAKE_WRITER_DRAIN", "50ms")
        // So long that a job which is not handed back fails the test.
        .env("KEEPSAKE_JOB_LEASE", "1h")
        .start()
        .await;
    stack.model.chat.fail(Fault::Slow(Duration::from_millis(150)));
    stack.model.extraction.fail(Fault::Slow(Duration::from_millis(500)));
    stack.model.extraction.answer_with(each_turn);
    let start_writer = async |stack: &Stack, n: usize| {
        stack.try_start("memory-writer", &[("KEEPSAKE_WRITER_ADDR", &addrs[n])]).await.unwrap()
    };
    let mut writers = [start_writer(&stack, 0).await, start_writer(&stack, 1).await];
    let gateways = Mutex::new([Api::clone(&stack), stack.add_gateway().await]);

    let (answered, finished) = (AtomicU64::new(0), AtomicBool::new(false));
    let chat = async |client: u64| {
        for call in (0..).take_while(|_| !finished.load(Relaxed)) {
            let request = ChatRequest {
                user_id: format!("user{client}"),
                session_id: "talk".into(),
                message: format!("I own parcel number {call}."),
                request_id: call.to_string(),
                ..Default::default()
            };
            for tried in 0.. {
                assert!(tried < ATTEMPTS, "a call failed");
                let api = gateways.lock()[(call + tried) as usize % 2].clone();
                if attempt(&api, client.is_multiple_of(2), &request).await {
                    break;
                }
                tokio::time::sleep(Duration::from_millis(50 << tried)).await;
            }
            answered.fetch_add(1, Relaxed);
        }
    };
    let more_calls = async || {
        let wanted = answered.load(Relaxed) + 2 * CLIENTS;
        eventually("calls are answered", async || answered.load(Relaxed) >= wanted).await;
    };
    let roll = async {
        for (n, writer) in writers.iter_mut().enumerate() {
            more_calls().await;
            // With no pause: clients go on calling it while it stops, and after.
            let (old_gateway, old_writer) =
                tokio::join!(stack.gateways[n].terminate(), writer.terminate());
            assert!(old_gateway.success() && old_writer.success());
            more_calls().await;
            *writer = start_writer(&stack, n).await;
            let api = stack.add_gateway().await;
            gateways.lock()[n] = api;
        }
        more_calls().await;
        finished.store(true, Relaxed);
    };
    tokio::join!(join_all((0..CLIENTS).map(chat)), roll);

    let open = "jobs WHERE state <> 'done'";
    eventually("every job is done", async || stack.count(open).await == 0).await;
    let chats = answered.into_inner();
    for rows in ["role = 'user'", "role = 'assistant'", "kind = 'memory'"] {
        assert_eq!(stack.count(&format!("items WHERE {rows}")).await, chats, "{rows}");
    }
    assert_eq!(stack.count("items WHERE id NOT IN (SELECT item_id FROM vectors)").await, 0);
}

#[tokio::test]
async fn a_gateway_may_open_as_many_sockets_as_the_system_allows() {
    let stack = Setup::default().writers(0).start().await;
    let mut command = tool("/bin/sh");
    command.args(["-c", r#"ulimit -S -n 64 && exec "$0""#]);
    let gateway = program("chat-gateway");
    command.arg(gateway.get_program()).envs(stack.env.iter().cloned());
    command.envs(gateway.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let gateway = Service::start(command, &new_dir(), r#""message":"listening""#).await.unwrap();

    let mut held = Vec::new();
    for _ in 0..100 {
        let api = Api::new(&gateway.grpc, &gateway.http, &stack.key);
        api.request(Method::GET, "/healthz").send().await.unwrap();
        held.push(api);
    }
    let open = std::fs::read_dir(format!("/proc/{}/fd", gateway.pid())).unwrap().count();
    assert!(open > held.len(), "{open}");
}

#[tokio::test]
async fn an_outage_of_the_providers_leaves_pods_ready_and_lets_new_ones_start() {
    let embeddings = FakeEmbeddings::start(EmbeddingFormat::OpenAi, 32).await;
    let mut stack = Setup::default().embeddings(&embeddings).start().await;
    embeddings.fail(Fault::Status(503));
    stack.model.chat.fail(Fault::Status(503));

    let api = redeploy(&mut stack, &[]).await;
    let chat = json!({"userId": "mira", "sessionId": "talk", "message": "I keep hens."});
    assert_eq!(api.refused("Chat", chat).await.reason, "MODEL_UNAVAILABLE");
    eventually("a job has failed", async || stack.count("jobs WHERE error IS NOT NULL").await > 0)
        .await;

    assert!(is_serving(&api.grpc).await && is_serving(&stack.writers[0].grpc).await);
    assert_eq!(api.request(Method::GET, "/readyz").send().await.unwrap().status(), 200);
    assert_eq!(api.recall("mira", "hens").await, ["I keep hens."]);
}
