//! Limits on rate, open calls and size, and that one project's flood leaves room for another.

use futures::future::join_all;
use keepsake_contract::size::{MAX_REQUEST_BYTES, MAX_REQUEST_VALUES};
use keepsake_contract::v1::{CaptureRequest, GetProfileRequest, Turn};
use keepsake_tests::prelude::*;
use reqwest::Method;
use tonic::Code;
use tonic_types::StatusExt;

#[tokio::test]
async fn a_project_over_its_rate_is_told_when_to_retry_and_others_go_on() {
    let stack = Setup::default().writers(0).env("KEEPSAKE_PROJECT_RATE", 1).start().await;
    let quiet = stack.new_project("quiet").await;
    let profile = async |_| {
        stack
            .client()
            .get_profile(GetProfileRequest { user_id: "mira".into(), ..Default::default() })
            .await
    };
    let refusal = join_all((0..30).map(profile)).await.into_iter().find_map(Result::err).unwrap();
    assert_eq!(refusal.code(), Code::ResourceExhausted);
    assert!(!refusal.get_details_retry_info().unwrap().retry_delay.unwrap().is_zero());

    let answers =
        join_all((0..30).map(|_| stack.request(Method::POST, "/v1/list-users").body("{}").send()))
            .await;
    let refusal = answers.into_iter().flatten().find(|answer| answer.status() == 429).unwrap();
    assert_eq!(refusal.headers()["retry-after"], "1");
    quiet.post("ListUsers", json!({})).await;
}

#[tokio::test]
async fn chats_that_wait_on_the_model_fill_only_their_own_projects_places() {
    let setup =
        Setup::default().env("KEEPSAKE_PROJECT_CONCURRENCY", 6).env("KEEPSAKE_PROJECT_WORKERS", 2);
    let stack = setup.start().await;
    let quiet = stack.new_project("quiet").await;
    stack.model.chat.fail(Fault::Stall);
    let chats = join_all(["a", "b", "c", "d", "e", "f"].map(|user| stack.chat(user, "s", "Hello")));
    let meanwhile = async {
        stack.model.chat.wait_for_requests(6).await;
        assert_eq!(stack.refused("ListUsers", json!({})).await.reason, "RATE_LIMITED");
        quiet.post("ListUsers", json!({})).await;
        stack.model.chat.release();
    };
    tokio::join!(chats, meanwhile);
    stack.post("ListUsers", json!({})).await;
}

#[tokio::test]
async fn a_request_of_too_many_bytes_or_values_is_refused_whole() {
    let stack = Setup::default().writers(0).start().await;
    let capture = async |turns| {
        let request = CaptureRequest {
            user_id: "mira".into(),
            session_id: "s".into(),
            turns,
            ..Default::default()
        };
        stack.client().capture(request).await
    };
    let reason = |status: tonic::Status| status.get_details_error_info().unwrap().reason;
    let quarter_mebibyte =
        Turn { role: "user".into(), text: " ".repeat((1 << 18) - 64), ..Turn::default() };
    let fitting = MAX_REQUEST_BYTES >> 18;
    for turns in [
        vec![quarter_mebibyte.clone(); fitting + 1],
        vec![Turn::default(); MAX_REQUEST_VALUES * 10],
    ] {
        assert_eq!(reason(capture(turns).await.unwrap_err()), "REQUEST_TOO_LARGE");
    }
    let empty_turns =
        json!({"userId": "mira", "sessionId": "s", "turns": vec![json!({}); MAX_REQUEST_VALUES]});
    assert_eq!(stack.refused("Capture", empty_turns).await.reason, "REQUEST_TOO_LARGE");
    assert_eq!(stack.count("items").await, 0);

    capture(vec![quarter_mebibyte; fitting]).await.unwrap();
    assert_eq!(stack.count("items").await, fitting as u64);
}
