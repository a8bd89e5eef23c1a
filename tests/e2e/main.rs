//! The end-to-end tests, in one binary so that they link once.

#![allow(clippy::unwrap_used, reason = "helpers of tests fail by panicking too")]

mod agents;
mod chat;
mod cli;
mod client;
mod commands;
mod console;
mod contract;
mod decay;
#[cfg(target_os = "linux")]
mod deploy;
#[cfg(target_os = "linux")]
mod dev;
mod documents;
mod erasure;
mod fault_run;
mod faults;
mod forming;
mod imports;
mod inspection;
mod isolation;
mod jobs;
mod keys;
mod large;
mod manual;
mod mcp;
mod memories;
mod merging;
mod moving;
mod official_clients;
mod openai;
mod openapi;
mod overload;
mod providers;
mod quality;
mod recall;
mod reembedding;
mod stored;
mod telemetry;
mod tls;
mod walks;
