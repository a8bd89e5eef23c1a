//! The generated API, its limits and its errors.

mod fault;
pub mod json;
pub mod openapi;
pub mod records;
mod rules;
pub mod size;
pub mod time;

use std::sync::LazyLock;

use prost_reflect::{DescriptorPool, ServiceDescriptor};

pub use fault::{Fault, Reason};
pub use rules::{Needs, check, imply_user, rules_of};

/// The messages and services of `proto/keepsake/v1`.
#[allow(clippy::large_enum_variant)]
pub mod v1 {
    tonic::include_proto!("keepsake.v1");
}

/// The encoded `FileDescriptorSet` of the contract.
pub const DESCRIPTOR_SET: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptor.bin"));

pub static DESCRIPTORS: LazyLock<DescriptorPool> =
    LazyLock::new(|| DescriptorPool::decode(DESCRIPTOR_SET).expect("the build wrote a valid set"));

pub fn gateway_service() -> ServiceDescriptor {
    DESCRIPTORS
        .get_service_by_name(v1::chat_gateway_server::SERVICE_NAME)
        .expect("the contract has the gateway")
}
