//! A token that is exchanged for a key, once.

use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use http::{StatusCode, header};
use keepsake_store::keys;
use parking_lot::Mutex;

/// The token's hash, and the key. Hashes are compared, so timing tells nothing of the token.
#[derive(Default)]
pub struct Invitation(Mutex<Option<([u8; 32], String)>>);

impl Invitation {
    pub fn issue(&self, key: String) -> String {
        let token = URL_SAFE_NO_PAD.encode(rand::random::<[u8; 18]>());
        *self.0.lock() = Some((keys::hash(&token), key));
        token
    }

    pub fn redeem(&self, token: &str) -> Response {
        match self.0.lock().take_if(|(hash, _)| *hash == keys::hash(token)) {
            Some((_, key)) => ([(header::CACHE_CONTROL, "no-store")], key).into_response(),
            None => (StatusCode::FORBIDDEN, "this link is unknown or was used\n").into_response(),
        }
    }
}
