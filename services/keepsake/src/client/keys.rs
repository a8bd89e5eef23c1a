//! `keepsake keys`: manages a project's API keys, with one of its admin keys.

use std::time::Duration;

use anyhow::Result;
use futures::TryStreamExt;
use keepsake_client::Client;
use keepsake_contract::time::from_wire;
use keepsake_contract::v1::{
    CreateKeyRequest, Key, ListKeysRequest, RevokeKeyRequest, RotateKeyRequest,
};

use super::Server;
use crate::terminal::{note, print};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    server: Server,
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
    },
    /// List the keys, newest first
    List,
    /// Replace a key with one that has the same rights, and print its secret
    Rotate {
        id: String,
        /// How long the old key goes on working
        #[arg(long, default_value = "0s", value_parser = humantime::parse_duration)]
        overlap: Duration,
    },
    /// Stop a key
    Revoke { id: String },
}

/// A secret is all that goes to standard output, so that a script can capture it.
pub async fn run(args: Args) -> Result<()> {
    let client = args.server.connect().await?;
    let (key, secret) = match args.action {
        Action::Create { name, access, user } => {
            let request =
                CreateKeyRequest { name, access, bound_user_id: user.unwrap_or_default() };
            let made = client.call(request).await?;
            (made.key, Some(made.secret))
        }
        Action::Rotate { id, overlap } => {
            let overlap_seconds = overlap.as_secs().try_into().unwrap_or(u32::MAX);
            let request = RotateKeyRequest { key_id: id, overlap_seconds };
            let made = client.call(request).await?;
            (made.key, Some(made.secret))
        }
        Action::Revoke { id } => (client.call(RevokeKeyRequest { key_id: id }).await?.key, None),
        Action::List => return list(&client).await,
    };
    key.iter().map(describe).for_each(note);
    Ok(secret.iter().try_for_each(print)?)
}

async fn list(client: &Client) -> Result<()> {
    let mut keys = client.list(ListKeysRequest::default());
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
