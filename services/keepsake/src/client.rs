//! Finds a running gateway, by the same variables as `dev` uses.

use std::net::IpAddr;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use keepsake_contract::Reason;
use keepsake_contract::v1::chat_gateway_client::ChatGatewayClient;
use tonic::metadata::AsciiMetadataValue;
use tonic::service::Interceptor;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::{Channel, Endpoint};
use tonic::{Request, Response, Status};
use tonic_types::StatusExt;

use crate::dev::{DataFolder, KEY_FILE};

pub type Client = ChatGatewayClient<InterceptedService<Channel, Bearer>>;

#[derive(clap::Args)]
#[command(next_help_heading = "Server")]
pub struct Server {
    /// The gateway's gRPC address, as HOST:PORT, or https://HOST:PORT for TLS
    #[arg(
        long,
        env = "KEEPSAKE_GRPC_ADDR",
        default_value = "127.0.0.1:50051",
        value_name = "ADDR"
    )]
    grpc_addr: String,
    /// A project's key [default: the one that `dev` keeps in its data folder]
    #[arg(long, env = "KEEPSAKE_API_KEY", hide_env_values = true, value_name = "KEY")]
    api_key: Option<String>,
    #[command(flatten)]
    data: DataFolder,
}

impl Server {
    pub async fn connect(&self) -> Result<Client> {
        let addr = &self.grpc_addr;
        let url = if addr.contains("://") { addr.clone() } else { format!("http://{addr}") };
        let endpoint = Endpoint::new(url)
            .with_context(|| format!("KEEPSAKE_GRPC_ADDR must be HOST:PORT, not {addr:?}"))?
            .connect_timeout(Duration::from_secs(10))
            .http2_keep_alive_interval(Duration::from_secs(20));
        let channel = endpoint.connect().await.map_err(|error| {
            let cause = anyhow::Error::from(error).root_cause().to_string();
            anyhow!("cannot reach {addr}: {cause}. Start `keepsake dev`, or set KEEPSAKE_GRPC_ADDR")
        })?;
        let bearer = format!("Bearer {}", self.key(&endpoint)?.trim()).parse();
        let bearer = Bearer(bearer.context("KEEPSAKE_API_KEY must be printable ASCII")?);
        Ok(ChatGatewayClient::with_interceptor(channel, bearer)
            .max_decoding_message_size(usize::MAX))
    }

    fn key(&self, endpoint: &Endpoint) -> Result<String> {
        if let Some(key) = self.api_key.clone().filter(|key| !key.is_empty()) {
            return Ok(key);
        }
        let host = endpoint.uri().host().unwrap_or_default();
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

#[derive(Clone)]
pub struct Bearer(AsciiMetadataValue);

impl Interceptor for Bearer {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        request.metadata_mut().insert("authorization", self.0.clone());
        Ok(request)
    }
}

/// A call's message, or its failure in plain words.
pub fn answer<T>(outcome: Result<Response<T>, Status>) -> Result<T> {
    outcome.map(Response::into_inner).map_err(plain)
}

pub fn plain(status: Status) -> anyhow::Error {
    anyhow!("{} ({:?})", status.message(), status.code())
}

pub fn is_because(status: &Status, reason: Reason) -> bool {
    status.get_details_error_info().is_some_and(|info| info.reason == <&str>::from(reason))
}

/// Text for a terminal, without the control characters that could drive it.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', "")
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
