//! Finds a running gateway, by the same variables as `dev` uses.

use std::net::IpAddr;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
pub use keepsake_client::Client;
use keepsake_client::{DEFAULT_ADDR, Error, Reason};
use tonic::transport::Uri;
use tonic::{Response, Status};

use crate::dev::{DataFolder, KEY_FILE};

/// With the client's backoff, a command outlasts an outage of about twenty seconds.
const RETRIES: u32 = 7;
/// The most that a list gives at once.
pub const PAGE_SIZE: u32 = 1000;

#[derive(clap::Args)]
#[command(next_help_heading = "Server")]
pub struct Server {
    /// The gateway's gRPC address, as HOST:PORT, or https://HOST:PORT for TLS
    #[arg(
        long,
        global = true,
        env = "KEEPSAKE_GRPC_ADDR",
        default_value = DEFAULT_ADDR,
        value_name = "ADDR"
    )]
    grpc_addr: String,
    /// A project's key [default: the one that `dev` keeps in its data folder]
    #[arg(
        long,
        global = true,
        env = "KEEPSAKE_API_KEY",
        hide_env_values = true,
        value_name = "KEY"
    )]
    api_key: Option<String>,
    /// The authority of the gateway's certificate, in PEM [default: the system's]
    #[arg(long, global = true, env = "KEEPSAKE_CA_CERT", value_name = "FILE")]
    ca_cert: Option<PathBuf>,
    #[command(flatten)]
    data: DataFolder,
}

impl Server {
    pub async fn connect(&self) -> Result<Client> {
        let mut builder = Client::builder(&self.grpc_addr, self.key()?).retries(RETRIES);
        if let Some(path) = &self.ca_cert {
            let pem = std::fs::read(path);
            builder = builder.authority(pem.with_context(|| format!("cannot read {path:?}"))?);
        }
        builder.connect().await.map_err(|error| match error {
            Error::Unreachable { .. } => {
                let advice = format!("{error}. Start `keepsake dev`, or set KEEPSAKE_GRPC_ADDR");
                anyhow::Error::from(error).context(advice)
            }
            other => other.into(),
        })
    }

    fn key(&self) -> Result<String> {
        if let Some(key) = self.api_key.clone().filter(|key| !key.is_empty()) {
            return Ok(key);
        }
        let addr = &self.grpc_addr;
        let uri: Uri = (addr.parse())
            .with_context(|| format!("KEEPSAKE_GRPC_ADDR must be HOST:PORT, not {addr:?}"))?;
        let host = uri.host().unwrap_or_default();
        ensure!(is_local(host), "set KEEPSAKE_API_KEY to a key of the server at {host}");
        let path = self.data.path()?.join(KEY_FILE);
        std::fs::read_to_string(&path).with_context(|| {
            format!("set KEEPSAKE_API_KEY, or --data-dir as for `dev`; tried {}", path.display())
        })
    }
}

/// The key of `dev` is never sent to another machine.
fn is_local(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host == "localhost" || address.is_ok_and(|ip| ip.is_loopback() || ip.is_unspecified())
}

/// A call's message, or its failure in plain words.
pub fn answer<T>(outcome: Result<Response<T>, Status>) -> Result<T> {
    outcome.map(Response::into_inner).map_err(plain)
}

pub fn plain(status: Status) -> anyhow::Error {
    Error::from(status).into()
}

pub fn is_because(status: &Status, reason: Reason) -> bool {
    Error::from(status.clone()).reason() == Some(reason)
}

/// Text for a terminal, without the control characters that could drive it.
pub fn printable(text: &str) -> String {
    text.replace(|c| drives_terminal(c) && c != '\n' && c != '\t', "")
}

/// Control characters, and those that turn the direction of what follows.
pub fn drives_terminal(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

#[cfg(test)]
mod tests {
    use super::is_local;

    #[test]
    fn only_this_machine_is_local() {
        assert!(["localhost", "127.0.0.1", "[::1]", "0.0.0.0"].into_iter().all(is_local));
        assert!(!["localhost.example", "192.0.2.1", ""].into_iter().any(is_local));
    }
}
