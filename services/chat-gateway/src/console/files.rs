//! The console's files. A release build embeds them, and a debug build reads them from disk.
//!
//! The page names them under a hash of them all, so a browser keeps them until one changes.

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use http::{HeaderMap, StatusCode, header};
use parking_lot::Mutex;
use sha2::{Digest, Sha256};

const PAGE: &str = "index.html";
const CHECK_FIRST: &str = "no-cache";
const KEEP: &str = "public, max-age=31536000, immutable";

#[derive(rust_embed::Embed)]
#[folder = "console/public"]
struct Public;

pub struct Files {
    /// As of the last page served.
    version: Mutex<String>,
}

impl Files {
    pub fn new() -> Self {
        Self { version: Mutex::new(version()) }
    }

    pub fn page(&self, request: &HeaderMap) -> Response {
        let Some(page) = Public::get(PAGE) else { return StatusCode::NOT_FOUND.into_response() };
        let version = version();
        self.version.lock().clone_from(&version);
        let modules = Public::iter().filter(|path| is_module(path));
        let preloads =
            modules.map(|path| format!(r#"<link rel="modulepreload" href="{{root}}/{path}">"#));
        let page = String::from_utf8_lossy(&page.data)
            .replace("<!-- preloads -->", &preloads.collect::<String>())
            .replace("{root}", &format!("console/{version}"));
        respond(request, &version, "text/html; charset=utf-8", CHECK_FIRST, page.into())
    }

    /// During an upgrade another gateway's page may ask for another version, which is not kept.
    pub fn file(&self, version: &str, path: &str, request: &HeaderMap) -> Response {
        let is_served = path != PAGE && Public::iter().any(|known| known == path);
        let Some(file) = is_served.then(|| Public::get(path)).flatten() else {
            return StatusCode::NOT_FOUND.into_response();
        };
        let caching = if *self.version.lock() == version { KEEP } else { CHECK_FIRST };
        let tag = short(&file.metadata.sha256_hash());
        respond(request, &tag, file.metadata.mimetype(), caching, file.data.into())
    }
}

/// The libraries that are not modules have script tags of their own.
fn is_module(path: &str) -> bool {
    path.ends_with(".js") && !path.ends_with(".umd.js")
}

fn version() -> String {
    let mut all = Sha256::new();
    for file in Public::iter().filter_map(|path| Public::get(&path)) {
        all.update(file.metadata.sha256_hash());
    }
    short(&all.finalize())
}

fn short(hash: &[u8]) -> String {
    URL_SAFE_NO_PAD.encode(&hash[..9])
}

fn respond(request: &HeaderMap, tag: &str, kind: &str, caching: &str, body: Body) -> Response {
    let etag = format!("\"{tag}\"");
    let known = request.get(header::IF_NONE_MATCH).and_then(|tags| tags.to_str().ok());
    let headers = [(header::ETAG, etag.as_str()), (header::CACHE_CONTROL, caching)];
    if known.is_some_and(|tags| tags.contains(&etag)) {
        return (StatusCode::NOT_MODIFIED, headers).into_response();
    }
    (headers, [(header::CONTENT_TYPE, kind)], body).into_response()
}
