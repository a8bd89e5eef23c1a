//! Embeds turns, forms memories from them and ages them.
//!
//! `stream` hears of jobs from the gateways, `runner` claims them from the database, and
//! a module for each kind does them. Those that need the model reach it through `asking`.

mod asking;
mod documents;
mod embedding;
mod extraction;
mod failure;
mod json;
mod maintenance;
mod quiz;
mod reembedding;
mod resizing;
mod runner;
mod settings;
mod stream;

use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::Context;
use futures::FutureExt;
use keepsake_contract::v1::memory_writer_server::SERVICE_NAME;
use keepsake_models::ChatModel;
use keepsake_runtime::embedders::Embedders;
use keepsake_runtime::{grpc, metrics, shutdown, tls};
use keepsake_store::Store;
use keepsake_store::jobs::Report;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;
use tonic::transport::ServerTlsConfig;

pub use extraction::eval;
use maintenance::Schedule;
use runner::Runner;
pub use settings::Settings;

/// What jobs work with.
struct Workshop {
    settings: Settings,
    store: Store,
    embedders: Embedders,
    model: Option<Arc<dyn ChatModel>>,
}

/// Adds to one of a job's counts. A count of nothing is left out.
fn count(report: &mut Report, name: &str, more: u32) {
    if more > 0 {
        *report.entry(name.into()).or_default() += more;
    }
}

pub struct Writer {
    runner: Arc<Runner>,
    schedule: Schedule,
    token: String,
    tls: Option<ServerTlsConfig>,
    listener: TcpListener,
    addr: SocketAddr,
}

impl Writer {
    /// Checks the settings, loads the models and binds the port.
    pub async fn start(
        settings: Settings,
        store: keepsake_store::Settings,
        models: keepsake_models::Settings,
    ) -> anyhow::Result<Self> {
        settings.decay.check()?;
        let tls =
            match (&settings.writer_tls_cert, &settings.writer_tls_key, &settings.writer_client_ca)
            {
                (Some(certificate), Some(key), Some(ca)) => Some(
                    ServerTlsConfig::new()
                        .identity(tls::identity(certificate, key)?)
                        .client_ca_root(tls::authority(ca)?),
                ),
                _ => None,
            };
        let model = models.extraction_model()?;
        let store = Store::open(&store).await?;
        let schedule = Schedule::new(&settings.maintenance_schedule, &store).await?;
        let embedders = Embedders::open(&store, &models).await?;
        store.set_extracting(model.is_some()).await?;
        let token = store.writer_token().await?;

        let listener = TcpListener::bind(settings.writer_addr).await;
        let listener = listener.with_context(|| {
            format!("listening on {} (KEEPSAKE_WRITER_ADDR)", settings.writer_addr)
        })?;
        let addr = listener.local_addr()?;
        let runner = Runner::new(Workshop { settings, store, embedders, model });
        Ok(Self { runner, schedule, token, tls, listener, addr })
    }

    pub fn addr(&self) -> SocketAddr {
        self.addr
    }

    /// Works until `stop`, then hands back the jobs that do not finish in time.
    pub async fn serve(self, stop: CancellationToken) -> anyhow::Result<()> {
        let Self { runner, schedule, token, tls, listener, addr } = self;
        let (routes, health) =
            grpc::standard_routes(keepsake_contract::DESCRIPTOR_SET, SERVICE_NAME);
        let routes = routes.add_service(stream::service(runner.clone(), token, stop.clone()));
        for name in ["", SERVICE_NAME] {
            health.set_service_status(name, tonic_health::ServingStatus::Serving).await;
        }
        tracing::info!(grpc = %addr, "listening");

        let _queue = AbortOnDropHandle::new(tokio::spawn(metrics::watch_queue(
            runner.workshop.store.clone(),
        )));
        let server = grpc::serve(routes, listener, tls, stop.clone());
        let server = shutdown::drain(stop.clone(), runner.workshop.settings.writer_drain, server);
        let server = async { server.await.transpose() };
        tokio::try_join!(server, runner.run(&stop).map(Ok), schedule.run(&stop)).map(drop)
    }
}
