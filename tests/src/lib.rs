//! End-to-end tests and their harness.

pub mod fake;
