//! `keepsake keys`: manages a project's API keys, with one of its admin keys.

use std::time::Duration;

use anyhow::Result;
use futures::TryStreamExt;
use keepsake_contract::time::from_wire;
use keepsake_contract::v1::{
    CreateKeyRequest, Key, ListKeysRequest, RevokeKeyRequest, RotateKeyRequest,
};

use crate::client::{Server, answer};
use crate::terminal::{note, print};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Make a key and print its secret, this once
    Create {
        name: String,
        #[arg(long, default_value = "write", value_parser = ["read", "write", "admin"])]
        access: String,
        /// The only user that the key reaches
        #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
        user: Option<String>,
        #[command(flatten)]
        server: Server,
    },
    /// List the keys, newest first
    List {
        #[command(flatten)]
        server: Server,
    },
    /// Replace a key with one that has the same rights, and print its secret
    Rotate {
        id: String,
        /// How long the old key goes on working
        #[arg(long, default_value = "0s", value_parser = humantime::parse_duration)]
        overlap: Duration,
        #[command(flatten)]
        server: Server,
    },
    /// Stop a key
    Revoke {
        id: String,
        #[command(flatten)]
        server: Server,
    },
}

/// A secret is all that goes to standard output, so that a script can capture it.
pub async fn run(args: Args) -> Result<()> {
    let (key, secret) = match args.action {
        Action::Create { name, access, user, server } => {
            let request =
                CreateKeyRequest { name, access, bound_user_id: user.unwrap_or_default() };
            let made = answer(server.connect().await?.create_key(request).await)?;
            (made.key, Some(made.secret))
        }
        Action::Rotate { id, overlap, server } => {
            let overlap_seconds = overlap.as_secs().try_into().unwrap_or(u32::MAX);
            let request = RotateKeyRequest { key_id: id, overlap_seconds };
            let made = answer(server.connect().await?.rotate_key(request).await)?;
            (made.key, Some(made.secret))
        }
        Action::Revoke { id, server } => (
            answer(server.connect().await?.revoke_key(RevokeKeyRequest { key_id: id }).await)?.key,
            None,
        ),
        Action::List { server } => return list(&server).await,
    };
    key.iter().map(describe).for_each(note);
    Ok(secret.iter().try_for_each(print)?)
}

async fn list(server: &Server) -> Result<()> {
    let mut keys = server.connect().await?.list(ListKeysRequest::default());
    while let Some(key) = keys.try_next().await? {
        print(describe(&key))?;
    }
    Ok(())
}

fn describe(key: &Key) -> String {
    let mut line = format!("{}  {:5}  {}", key.id, key.access, key.name);
    if !key.bound_user_id.is_empty() {
        line += &format!("  (only {})", key.bound_user_id);
    }
    if let Some(time) = from_wire(key.revoked_at) {
        line += &format!("  (revoked as of {})", time.format("%F %R UTC"));
    }
    line
}
