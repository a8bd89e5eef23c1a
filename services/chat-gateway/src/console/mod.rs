//! The web console: its files, and the link that signs in once. All else that it shows comes from
//! the public API.

mod files;
mod invitation;

use std::sync::Arc;

use axum::Router;
use axum::extract::{DefaultBodyLimit, Path};
use axum::middleware::map_response;
use axum::response::Response;
use axum::routing::{get, post};
use http::{HeaderMap, HeaderValue};

use files::Files;
use invitation::Invitation;

const HEADERS: [(&str, &str); 6] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
         connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
         require-trusted-types-for 'script'; trusted-types 'none'",
    ),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "no-referrer"),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
];

pub struct Console {
    files: Arc<Files>,
    invitation: Invitation,
}

impl Console {
    pub fn new() -> Self {
        Self { files: Arc::new(Files::new()), invitation: Invitation::default() }
    }

    /// The path of a link that gives `key` to the first browser that opens it. Browsers send no
    /// fragment, so the token reaches no proxy's log.
    pub fn invite(&self, key: String) -> String {
        format!("/#sign-in={}", self.invitation.issue(key))
    }

    pub fn routes(self) -> Router {
        let (pages, files, invitation) =
            (self.files.clone(), self.files, Arc::new(self.invitation));
        let page = async move |request: HeaderMap| pages.page(&request);
        let file = async move |Path((version, path)): Path<(String, String)>,
                               request: HeaderMap| {
            files.file(&version, &path, &request)
        };
        let sign_in = async move |token: String| invitation.redeem(&token);
        Router::new()
            .route("/", get(page))
            .route("/console/{version}/{*path}", get(file))
            .route("/console/sign-in", post(sign_in).layer(DefaultBodyLimit::max(1024)))
            .route_layer(map_response(async |mut response: Response| {
                for (name, value) in HEADERS {
                    response.headers_mut().insert(name, HeaderValue::from_static(value));
                }
                response
            }))
    }
}
