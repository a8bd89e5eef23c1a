//! Installs PostgreSQL with pgvector, Redis and llama.cpp from conda-forge, and runs them on
//! loopback behind passwords. For `keepsake dev` and the tests; the services do not link it.

mod data_dir;
mod files;
mod install;
mod llama;
mod postgres;
mod process;
mod redis;

pub use data_dir::DataDir;
pub use llama::Llama;
pub use nix::sys::signal::Signal;
pub use postgres::{Durability, Postgres};
pub use process::{Log, Process, free_port};
pub use redis::Redis;

/// The folder of PostgreSQL's and Redis's programs, such as `pg_dump` and `redis-cli`.
pub async fn database_programs() -> anyhow::Result<std::path::PathBuf> {
    install::Bundle::databases(install::NEW_STORES).programs().await
}

/// A random password that is safe to put in a URL as it is.
pub fn new_password() -> String {
    hex::encode(rand::random::<[u8; 24]>())
}

#[cfg(test)]
mod tests;
