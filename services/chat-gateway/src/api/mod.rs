//! The ways in. Both protocols end in the same gRPC service, behind the same admission.

mod admission;
pub mod grpc;
pub mod http;

pub use admission::{Admission, Caller};
