//! The Keepsake command line. A command's folder says what it works on:
//!
//! - `dev` runs everything on this machine.
//! - `client` and `import` call a running gateway, through the Rust client.
//! - `admin` works on the database itself.
//! - `models` needs models only, and no server.
//!
//! All of them write through `terminal`, and end through `exit`.

// These panic on a closed pipe.
#![deny(clippy::print_stdout, clippy::print_stderr)]

mod admin;
mod client;
mod dates;
mod dev;
mod exit;
mod import;
mod models;
mod terminal;

use std::io::{Write, stdout};

use anyhow::Result;
use clap::CommandFactory;
use tokio_util::sync::CancellationToken;

use admin::{migrate, project, reembed};
use client::{chat, export, forget, jobs, keys, mcp, memories, recall, remember, verify};
pub use exit::conclude;
use exit::interruptible;
use models::{eval, fetch, fit};

/// Long-term memory for AI chat and agents.
#[derive(clap::Parser)]
#[command(name = "keepsake", version, defer = true)]
pub enum Command {
    /// Run all of Keepsake on this machine, installing what it needs
    Dev(Box<dev::Args>),
    /// Check that a running server remembers, recalls and forgets
    Verify(verify::Args),
    /// Chat in the terminal
    Chat(chat::Args),
    /// Serve one user's memory to an agent, as MCP tools over stdio
    Mcp(mcp::Args),
    /// Find what matters for a query
    Recall(recall::Args),
    /// Store a memory
    Remember(Box<remember::Args>),
    /// Erase a memory, a session, a document or a user, for good
    Forget(forget::Args),
    /// List, show, archive and restore memories
    Memories(memories::Args),
    /// Look at background work, and start what waits
    Jobs(jobs::Args),
    /// Manage a project's API keys
    Keys(keys::Args),
    /// Make a project, and print an admin key for it
    Project(project::Args),
    /// Score how well a model forms memories
    Eval(Box<eval::Args>),
    /// Fit the ranker's weights to labelled questions, and measure recall
    Fit(Box<fit::Args>),
    /// Write a user or a project as JSON Lines
    Export(export::Args),
    /// Add a chat export, a mem0 dump, JSON Lines, CSV or documents to a project
    Import(Box<import::Args>),
    /// Move the whole installation to another embedding model
    Reembed(Box<reembed::Args>),
    /// Bring a database's schema up to date
    Migrate(migrate::Args),
    /// Download the local models, so that the services need no network for them
    FetchModels(Box<keepsake_models::Settings>),
    /// Print a shell's completions
    Completions { shell: clap_complete::Shell },
}

impl Command {
    /// Runs the command. SIGINT and SIGTERM cancel `stop`, which every command must heed.
    pub async fn run(self, stop: CancellationToken) -> Result<()> {
        match self {
            Self::Dev(args) => dev::run(*args, stop).await,
            Self::Verify(args) => verify::run(args, stop).await,
            Self::Chat(args) => stop.run_until_cancelled(chat::run(args)).await.unwrap_or(Ok(())),
            Self::Mcp(args) => stop.run_until_cancelled(mcp::run(args)).await.unwrap_or(Ok(())),
            Self::Recall(args) => interruptible(&stop, recall::run(args)).await,
            Self::Remember(args) => interruptible(&stop, remember::run(*args)).await,
            Self::Forget(args) => interruptible(&stop, forget::run(args)).await,
            Self::Memories(args) => interruptible(&stop, memories::run(args)).await,
            Self::Jobs(args) => interruptible(&stop, jobs::run(args)).await,
            Self::Keys(args) => interruptible(&stop, keys::run(args)).await,
            Self::Project(args) => interruptible(&stop, project::run(args)).await,
            Self::Eval(args) => interruptible(&stop, eval::run(*args)).await,
            Self::Fit(args) => interruptible(&stop, fit::run(*args)).await,
            Self::Export(args) => interruptible(&stop, export::run(args)).await,
            Self::Import(args) => interruptible(&stop, import::run(*args)).await,
            Self::Reembed(args) => interruptible(&stop, reembed::run(*args)).await,
            Self::Migrate(args) => interruptible(&stop, migrate::run(args)).await,
            Self::FetchModels(models) => interruptible(&stop, fetch::run(&models)).await,
            Self::Completions { shell } => {
                // The generator panics when its output is closed.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "keepsake", &mut script);
                Ok(stdout().write_all(&script)?)
            }
        }
    }
}
