//! The harness of the end-to-end tests.
//!
//! A [`Stack`] is one test's Keepsake: a gateway and a writer as separate processes, over a
//! database and a Redis of its own, with the real local embedder and a fake chat provider.
//! [`Setup`] varies that. A stack derefs to the [`Api`] of its first gateway.
//!
//! Helpers panic when they fail, and a test that fails prints its services' logs.

mod api;
mod database;
pub mod extraction;
pub mod fake;
mod pki;
mod proxy;
mod residue;
mod scratch;
mod service;
mod setup;
mod stack;
mod wait;

pub use api::{Api, Refusal, texts};
pub use pki::Pki;
pub use proxy::Proxy;
pub use scratch::new_dir;
pub use service::{Service, program};
pub use setup::Setup;
pub use stack::Stack;
pub use wait::{PATIENCE, eventually};

/// What most tests need.
pub mod prelude {
    pub use serde_json::{Value, json};

    pub use crate::extraction::{each_turn, fact, facts};
    pub use crate::fake::{Answer, ChatFormat, EmbeddingFormat, FakeEmbeddings, Fault};
    pub use crate::{Api, Setup, Stack, eventually, texts};
}
