//! The console: how its files are served, and the frame for its tests in a browser.

use std::path::Path;

use axum::routing::{get, post};
use axum::{Json, Router};
use keepsake_tests::fake::{FakeChat, Server};
use keepsake_tests::prelude::*;
use keepsake_tests::{new_dir, program};
use reqwest::Method;

use crate::faults::light_stack;

#[tokio::test]
async fn files_are_served_with_a_strict_policy_and_kept_by_version() {
    let (stack, _embedder) = light_stack(Setup::default().writers(0)).await;
    let get = |path: &str| stack.with_key("").request(Method::GET, path);
    let page = get("/").send().await.unwrap();
    let headers = page.headers().clone();
    let policy = headers["content-security-policy"].to_str().unwrap();
    assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"), "{policy}");
    assert_eq!(headers["cache-control"], "no-cache");
    let again = get("/").header("if-none-match", &headers["etag"]).send().await.unwrap();
    assert_eq!(again.status(), 304);

    let page = page.text().await.unwrap();
    let paths = Vec::from_iter(page.split('"').filter(|part| part.starts_with("console/")));
    assert!(page.contains("modulepreload") && paths.len() > 10, "{page}");
    for path in paths {
        let file = get(&format!("/{path}")).send().await.unwrap();
        assert_eq!(file.status(), 200, "{path}");
        assert!(file.headers()["cache-control"].to_str().unwrap().contains("immutable"));
        assert_eq!(file.headers()["x-content-type-options"], "nosniff");
    }
    let of_another_version = get("/console/other/main.js").send().await.unwrap();
    assert_eq!(of_another_version.headers()["cache-control"], "no-cache");
    for path in ["package.json", "..%2Fpackage.json", "index.html"] {
        assert_eq!(get(&format!("/console/any/{path}")).send().await.unwrap().status(), 404);
    }

    // Only `dev` makes a link.
    for token in ["", &stack.key] {
        let sign_in = stack.request(Method::POST, "/console/sign-in").body(token.to_owned());
        assert_eq!(sign_in.send().await.unwrap().status(), 403);
    }
}

/// Lets the tests in Node script the fake model, and read what it was asked.
fn controls(model: &FakeChat) -> Router {
    let [seen, replies, stalled, healed] = [(); 4].map(|()| model.chat.clone());
    let extractions = model.extraction.clone();
    Router::new()
        .route("/last-message", get(async move || Json(seen.last_request().message)))
        .route("/reply", post(async move |text: String| replies.push(text)))
        .route("/stall", post(async move || stalled.fail(Fault::StallMidStream)))
        .route("/heal", post(async move || healed.heal()))
        .route("/extraction", post(async move |text: String| extractions.push(text)))
}

#[tokio::test]
#[ignore = "needs Node and Chromium; services/chat-gateway/console/check runs it"]
async fn in_a_browser() {
    let model = FakeChat::start(ChatFormat::Anthropic).await;
    let controls = Server::start(controls(&model)).await;
    let mut node = tokio::process::Command::new("node");
    node.args(["--test-reporter=spec", "tests/all.js"]).kill_on_drop(true);
    node.current_dir(
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../services/chat-gateway/console"),
    );
    node.env("KEEPSAKE_PROGRAM", program("keepsake").get_program()).env("SCRATCH", new_dir());
    node.env("MODEL_CONTROLS", &controls.url).env("MODEL_ENV", json!(model.env()).to_string());
    assert!(node.status().await.unwrap().success());
}
