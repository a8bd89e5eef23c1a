//! Fakes of the paid providers: HTTP servers on loopback that refuse what the real ones refuse.
//!
//! Start a [`FakeChat`] or a [`FakeEmbeddings`] and give a service its `env()`. Their error
//! answers echo the key and the request, as real ones may, so that a leak shows in a test.

mod anthropic;
mod calls;
mod chat;
mod claude_messages;
mod embeddings;
mod openai;
mod openai_messages;
mod schema;
mod server;
mod tools;
mod voyage;

pub use calls::{Calls, Fault};
pub use chat::{Answer, ChatFormat, ChatRequest, FakeChat, Script};
pub use embeddings::{Caps, EmbeddingFormat, EmbeddingRequest, FakeEmbeddings};
pub use server::{PROVIDER_KEY, Server};
