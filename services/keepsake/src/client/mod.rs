//! Commands that call a running gateway, and the options that they share.

pub mod chat;
pub mod export;
pub mod forget;
pub mod jobs;
pub mod keys;
pub mod mcp;
pub mod memories;
pub mod recall;
pub mod remember;
mod server;
pub mod verify;
mod whose;

pub use server::Server;

/// The most that a list gives at once.
pub const PAGE_SIZE: u32 = 1000;
