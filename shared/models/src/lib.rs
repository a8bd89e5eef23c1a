//! Chat, embedding and rerank providers: a trait for each, and [`Settings`] to choose among them.

mod chat;
mod embed;
mod error;
mod http;
mod hub;
mod local;
mod rerank;
mod settings;

pub use chat::relay::{Completion, Relayed, Thoughts, parse_request};
pub use chat::{ChatModel, Event, Message, Prompt, Reply, Stop, Usage};
pub use embed::Embedder;
pub use error::{Error, Result, Retry};
pub use hub::Hub;
pub use rerank::Reranker;
pub use settings::{Secret, Settings, positive_duration};

/// The same cases on every run of a property test.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
