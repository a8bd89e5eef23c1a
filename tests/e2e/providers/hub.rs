//! Downloads, from a hub on loopback.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::body::Body;
use axum::extract::Path;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::get;
use axum::{Json, Router};
use futures::future::try_join_all;
use futures::{StreamExt, stream};
use keepsake_models::Hub;
use keepsake_tests::fake::{PROVIDER_KEY, Server};
use serde_json::json;
use tempfile::TempDir;

use super::{failure, settings};

const FILES: [&str; 5] =
    ["README.md", "m-Q8_0.gguf", "m-Q4_K_M.gguf", "a-mmproj-Q4_K_M.gguf", "m-F16-01-of-02.gguf"];

struct Mirror {
    hub: Hub,
    downloads: Arc<AtomicUsize>,
    server: Server,
    _cache: TempDir,
}

/// Serves `owner/model` to the holder of a token. A file holds its own name and "!", but the first
/// `cut` downloads break off before the "!".
async fn mirror(cut: usize) -> Mirror {
    let downloads = Arc::new(AtomicUsize::new(0));
    let count = downloads.clone();
    let file = async move |Path(file): Path<String>, headers: HeaderMap| {
        if headers.get("authorization").is_none_or(|it| *it != format!("Bearer {PROVIDER_KEY}")) {
            return Err(StatusCode::UNAUTHORIZED);
        }
        let whole = count.fetch_add(1, Ordering::SeqCst) >= cut;
        let end = stream::once(async move {
            tokio::task::yield_now().await;
            if whole { Ok("!".to_owned()) } else { Err(io::Error::other("cut")) }
        });
        Ok(Body::from_stream(stream::iter([Ok(file)]).chain(end)))
    };
    let list = async || Json(json!({"siblings": FILES.map(|file| json!({"rfilename": file}))}));
    let router = Router::new()
        .route("/api/models/owner/model", get(list))
        .route("/owner/model/resolve/main/{*file}", get(file));
    let (server, cache) = (Server::start(router).await, TempDir::new().expect("a folder"));
    let chosen = [
        ("HF_ENDPOINT", &*server.url),
        ("HF_TOKEN", PROVIDER_KEY),
        ("KEEPSAKE_MODEL_DIR", &cache.path().to_string_lossy()),
    ];
    let hub = settings(Vec::new(), &chosen).hub().expect("a hub");
    Mirror { hub, downloads, server, _cache: cache }
}

#[tokio::test]
async fn downloads_once_however_many_ask() {
    let mirror = mirror(0).await;
    let download = || mirror.hub.download("owner/model", "onnx/a.bin");
    for path in try_join_all((0..6).map(|_| download())).await.unwrap() {
        assert_eq!(std::fs::read_to_string(path).unwrap(), "onnx/a.bin!");
    }
    assert_eq!(mirror.downloads.load(Ordering::SeqCst), 1);
}

#[tokio::test]
async fn a_broken_download_is_not_taken_for_the_file() {
    let mirror = mirror(1).await;
    failure(mirror.hub.download("owner/model", "a.bin").await);
    let path = mirror.hub.download("owner/model", "a.bin").await.unwrap();
    assert_eq!(std::fs::read_to_string(path).unwrap(), "a.bin!");
}

#[tokio::test]
async fn finds_the_gguf_and_then_needs_no_hub() {
    let mirror = mirror(0).await;
    let usual = mirror.hub.download_gguf("owner/model").await.unwrap();
    assert!(usual.ends_with("m-Q4_K_M.gguf"));
    assert!(mirror.hub.download_gguf("owner/model:q8_0").await.unwrap().ends_with("m-Q8_0.gguf"));
    failure(mirror.hub.download_gguf("owner/model:F16").await);

    drop(mirror.server);
    assert_eq!(mirror.hub.download_gguf("owner/model").await, Ok(usual));
}

#[tokio::test]
async fn a_bad_name_gets_an_error_that_says_so() {
    let mirror = mirror(0).await;
    for (repo, file, cause) in [
        ("owner/other", "a.bin", "no such model"),
        ("model", "a.bin", "OWNER/NAME"),
        ("../model", "a.bin", "not a valid name"),
        ("owner/model", "../a.bin", "not a valid name"),
    ] {
        let error = failure(mirror.hub.download(repo, file).await).to_string();
        assert!(error.contains(cause), "{error}");
    }
}
