//! The options that say which gateway to call.

use std::path::PathBuf;

use anyhow::{Context, Result};
use keepsake_client::{Builder, Client, Error};

use crate::dev::DataFolder;

/// With the client's backoff, a command outlasts an outage of about twenty seconds.
const RETRIES: u32 = 7;

#[derive(clap::Args)]
#[command(next_help_heading = "Server")]
pub struct Server {
    /// The gateway's gRPC address, as HOST:PORT, or https://HOST:PORT for TLS [default: that of
    /// the running `dev`; with a key, 127.0.0.1:50051]
    #[arg(long, global = true, env = "KEEPSAKE_GRPC_ADDR", value_name = "ADDR")]
    grpc_addr: Option<String>,
    /// A project's key [default: that of the running `dev`]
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
        self.connect_with(RETRIES).await
    }

    pub async fn connect_with(&self, retries: u32) -> Result<Client> {
        let (addr, key) = (self.grpc_addr.clone(), self.api_key.clone());
        let builder = Builder::locate(addr, key, self.data.given()).map_err(advise)?;
        let mut builder = builder.retries(retries);
        if let Some(path) = &self.ca_cert {
            let pem = std::fs::read(path);
            builder = builder.authority(pem.with_context(|| format!("cannot read {path:?}"))?);
        }
        builder.connect().await.map_err(advise)
    }
}

fn advise(error: Error) -> anyhow::Error {
    let Error::Unreachable { .. } = error else { return error.into() };
    let advice = format!(
        "{error}. Start `keepsake dev`, name its folder with --data-dir, or set \
         KEEPSAKE_GRPC_ADDR and KEEPSAKE_API_KEY for another server"
    );
    anyhow::Error::from(error).context(advice)
}
