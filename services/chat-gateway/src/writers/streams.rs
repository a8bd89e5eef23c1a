//! One job stream to each writer, as they come and go.

use std::collections::{BTreeMap, HashSet};
use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Result, ensure};
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use http::Uri;
use keepsake_contract::v1::memory_writer_client::MemoryWriterClient;
use keepsake_contract::v1::stream_jobs_request::Message;
use keepsake_contract::v1::{JobProgress, StreamJobsRequest};
use keepsake_runtime::tls;
use parking_lot::Mutex;
use rand::seq::IteratorRandom;
use tokio::sync::{broadcast, mpsc};
use tokio::time::{MissedTickBehavior, timeout};
use tokio_stream::wrappers::ReceiverStream;
use tonic::metadata::AsciiMetadataValue;
use tonic::transport::{ClientTlsConfig, Endpoint};
use uuid::Uuid;

use crate::Settings;

const QUEUED_MESSAGES: usize = 1024;
const LOOK_FOR_WRITERS_EVERY: Duration = Duration::from_secs(1);
const PATIENCE: Duration = Duration::from_secs(5);

pub struct Streams {
    urls: Vec<Uri>,
    tls: Option<ClientTlsConfig>,
    authorization: AsciiMetadataValue,
    open: Mutex<BTreeMap<SocketAddr, mpsc::Sender<StreamJobsRequest>>>,
    /// Jobs whose attempt has ended.
    pub ended: broadcast::Sender<Uuid>,
}

impl Streams {
    pub fn new(settings: &Settings, token: &str) -> Result<Self> {
        let tls = match (
            &settings.writer_ca,
            &settings.writer_client_cert,
            &settings.writer_client_key,
        ) {
            (Some(ca), Some(certificate), Some(key)) => Some(
                ClientTlsConfig::new()
                    .ca_certificate(tls::authority(ca)?)
                    .identity(tls::identity(certificate, key)?),
            ),
            _ => None,
        };
        let scheme = if tls.is_some() { "https" } else { "http" };
        ensure!(
            settings
                .writer_url
                .iter()
                .all(|url| url.scheme_str() == Some(scheme) && url.port().is_some()),
            "KEEPSAKE_WRITER_URL must be http://HOST:PORT, or https://HOST:PORT if KEEPSAKE_WRITER_CA is set"
        );
        Ok(Self {
            urls: settings.writer_url.clone(),
            tls,
            authorization: format!("Bearer {token}").parse()?,
            open: Mutex::default(),
            ended: broadcast::Sender::new(4096),
        })
    }

    pub fn any_open(&self) -> bool {
        !self.open.lock().is_empty()
    }

    /// To any one writer. It is dropped if there is none, or if that one's stream is full.
    pub fn send(&self, message: Message) {
        if let Some(outbox) = self.open.lock().values().choose(&mut rand::rng()) {
            outbox.try_send(StreamJobsRequest { message: Some(message) }).ok();
        }
    }

    /// Never returns.
    pub async fn keep_open(&self) {
        let (mut streams, mut tried, mut failing) =
            (FuturesUnordered::new(), HashSet::new(), HashSet::new());
        let mut clock = tokio::time::interval(LOOK_FOR_WRITERS_EVERY);
        clock.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let lookups = tokio_stream::wrappers::IntervalStream::new(clock).then(|_| self.addresses());
        let mut lookups = std::pin::pin!(lookups);
        loop {
            tokio::select! {
                Some(writers) = lookups.next() => {
                    failing.retain(|addr| writers.iter().any(|(_, known)| known == addr));
                    for (url, addr) in writers.into_iter().filter(|(_, addr)| tried.insert(*addr)) {
                        streams.push(async move { (addr, self.stream(url, addr).await) });
                    }
                }
                Some((addr, ended)) = streams.next() => {
                    tried.remove(&addr);
                    let was_open = self.open.lock().remove(&addr).is_some();
                    if let Err(error) = ended && (failing.insert(addr) || was_open) {
                        tracing::warn!(%addr, error = format!("{error:#}"), "no stream to this writer");
                    }
                }
            }
        }
    }

    /// A name with no address is normal: it is what a headless service gives while no writer is up.
    async fn addresses(&self) -> Vec<(&Uri, SocketAddr)> {
        let mut addresses = Vec::new();
        for url in &self.urls {
            let host = url.authority().map_or("", |authority| authority.as_str());
            if let Ok(Ok(found)) = timeout(PATIENCE, tokio::net::lookup_host(host)).await {
                addresses.extend(found.map(|addr| (url, addr)));
            }
        }
        addresses
    }

    async fn stream(&self, url: &Uri, addr: SocketAddr) -> Result<()> {
        let mut endpoint =
            Endpoint::from_shared(format!("{}://{addr}", url.scheme_str().unwrap_or_default()))?
                .connect_timeout(PATIENCE)
                .http2_keep_alive_interval(PATIENCE)
                .keep_alive_timeout(PATIENCE);
        if let Some(tls) = &self.tls {
            endpoint =
                endpoint.tls_config(tls.clone().domain_name(url.host().unwrap_or_default()))?;
        }
        let (outbox, messages) = mpsc::channel(QUEUED_MESSAGES);
        let mut request = tonic::Request::new(ReceiverStream::new(messages));
        request.metadata_mut().insert("authorization", self.authorization.clone());
        let mut client = MemoryWriterClient::new(timeout(PATIENCE, endpoint.connect()).await??);
        let mut answers = client.stream_jobs(request).await?.into_inner();
        self.open.lock().insert(addr, outbox);
        tracing::info!(%addr, "streaming jobs to a writer");
        while let Some(answer) = answers.message().await? {
            if matches!(answer.progress(), JobProgress::Done | JobProgress::Failed) {
                // Nobody may be waiting.
                self.ended.send(answer.job_id.parse()?).ok();
            }
        }
        Ok(())
    }
}
