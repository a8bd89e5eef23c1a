//! The ways in. Both protocols end in the same gRPC service, behind the same admission.

mod admission;
pub mod gate;
pub mod grpc;
pub mod http;
pub mod listen;

pub use admission::{Admission, Caller};
