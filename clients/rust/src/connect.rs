//! The connection: its address, its TLS and its key.

use std::error::Error as _;
use std::iter::successors;
use std::path::PathBuf;
use std::time::Duration;

use keepsake_contract::v1::chat_gateway_client::ChatGatewayClient;
use tonic::metadata::AsciiMetadataValue;
use tonic::service::Interceptor;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Endpoint};
use tonic::{Request, Status};

use crate::{Client, Error, Result, dev};

/// Where `keepsake dev` listens.
pub const DEFAULT_ADDR: &str = "127.0.0.1:50051";

/// The generated client, with the key.
pub type Gateway = ChatGatewayClient<InterceptedService<Channel, Bearer>>;

#[must_use]
pub struct Builder {
    addr: String,
    key: String,
    authority: Option<Certificate>,
    retries: u32,
}

impl Builder {
    pub(crate) fn new(addr: String, key: String) -> Self {
        Self { addr, key, authority: None, retries: 4 }
    }

    /// Fills in what is missing or empty. With no key, it is for the `keepsake dev` that runs on
    /// `data_dir`, or on the default data folder.
    pub fn locate(
        addr: Option<String>,
        key: Option<String>,
        data_dir: Option<PathBuf>,
    ) -> Result<Self> {
        let [addr, key] = [addr, key].map(|value| value.filter(|value| !value.is_empty()));
        let (addr, key) = match key {
            Some(key) => (addr.unwrap_or_else(|| DEFAULT_ADDR.into()), key),
            None => dev::find(&data_dir.map_or_else(dev::default_folder, Ok)?, addr)?,
        };
        Ok(Self::new(addr, key))
    }

    /// Trusts this certificate authority, in PEM, in place of the system's. It implies TLS.
    pub fn authority(self, pem: impl AsRef<[u8]>) -> Self {
        Self { authority: Some(Certificate::from_pem(pem)), ..self }
    }

    /// How often a call is repeated at most; 4 by default.
    pub fn retries(self, retries: u32) -> Self {
        Self { retries, ..self }
    }

    pub async fn connect(self) -> Result<Client> {
        let mut bearer: AsciiMetadataValue = format!("Bearer {}", self.key.trim())
            .parse()
            .map_err(|_| Error::Settings("the API key must be printable ASCII".into()))?;
        bearer.set_sensitive(true);
        let channel = self.endpoint()?.connect().await.map_err(|error| Error::Unreachable {
            addr: self.addr.clone(),
            cause: root_cause(&error),
        })?;
        let gateway = ChatGatewayClient::with_interceptor(channel, Bearer(bearer))
            .max_decoding_message_size(usize::MAX);
        Ok(Client { gateway, retries: self.retries })
    }

    fn endpoint(&self) -> Result<Endpoint> {
        let addr = &self.addr;
        let scheme = if self.authority.is_some() { "https" } else { "http" };
        let url = if addr.contains("://") { addr.clone() } else { format!("{scheme}://{addr}") };
        let endpoint = Endpoint::from_shared(url)
            .map_err(|_| Error::Settings(format!("the address must be HOST:PORT, not {addr:?}")))?
            .connect_timeout(Duration::from_secs(10))
            .http2_keep_alive_interval(Duration::from_secs(20));
        let tls = match (endpoint.uri().scheme_str(), self.authority.clone()) {
            (Some("https"), Some(authority)) => ClientTlsConfig::new().ca_certificate(authority),
            (Some("https"), None) => ClientTlsConfig::new().with_enabled_roots(),
            (Some("http"), None) => return Ok(endpoint),
            _ => return Err(Error::Settings(format!("{addr:?} must start with https://"))),
        };
        let with_tls = endpoint.tls_config(tls);
        with_tls.map_err(|error| Error::Settings(format!("cannot use TLS: {}", root_cause(&error))))
    }
}

fn root_cause(error: &tonic::transport::Error) -> String {
    let deepest = successors(error.source(), |&cause| cause.source()).last();
    deepest.map_or_else(|| error.to_string(), ToString::to_string)
}

/// Sends the key with each call.
#[derive(Clone, Debug)]
pub struct Bearer(AsciiMetadataValue);

impl Interceptor for Bearer {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        request.metadata_mut().insert("authorization", self.0.clone());
        Ok(request)
    }
}
