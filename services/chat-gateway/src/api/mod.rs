//! The ways in. All end in the same calls, behind the same admission.

mod admission;
pub mod gate;
pub mod grpc;
mod headers;
pub mod http;
pub mod listen;
mod mcp;
mod openai;

pub use admission::{Admission, Caller};
