//! From what was found to text for a prompt.

mod block;
mod chat;
mod lines;
mod pack;

pub use block::strip_context;
pub use chat::{follow_up, window};
pub(crate) use pack::SHORT_QUOTE;
pub use pack::{Context, pack};
