//! Retrieves memories, replies and captures turns, over gRPC and HTTP.
//!
//! `api` admits a request and hands it to one of `calls`, which reads through `search` and writes
//! through the store. `writers` tells the writers of the jobs that a write queued. `console` serves
//! the web pages, which make those same calls.

// A call is many layers of futures deep.
#![recursion_limit = "256"]

mod api;
mod calls;
mod console;
mod error;
pub mod mcp;
mod search;
mod secrets;
mod settings;
mod watchers;
mod writers;

use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::Context;
use axum_server::tls_rustls::RustlsConfig;
use keepsake_contract::v1::chat_gateway_server::SERVICE_NAME;
use keepsake_models::ChatModel;
use keepsake_runtime::{grpc, metrics, shutdown, tls};
use keepsake_store::Store;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;
use tonic::transport::ServerTlsConfig;
use tonic_health::ServingStatus;

use api::Admission;
use console::Console;
use search::Searcher;
pub use settings::Settings;
use watchers::Watchers;
use writers::Writers;

/// What calls work with.
struct App {
    settings: Settings,
    store: Store,
    admission: Admission,
    searcher: Searcher,
    writers: Writers,
    watchers: Watchers,
    model: Option<Arc<dyn ChatModel>>,
}

pub struct Gateway {
    app: Arc<App>,
    console: Console,
    grpc: (TcpListener, SocketAddr),
    http: (TcpListener, SocketAddr),
    tls: Option<(ServerTlsConfig, RustlsConfig)>,
}

impl Gateway {
    /// Checks the settings, loads the models and binds the ports.
    pub async fn start(
        settings: Settings,
        store: keepsake_store::Settings,
        models: keepsake_models::Settings,
    ) -> anyhow::Result<Self> {
        let model = models.chat_model()?;
        let tls = match (&settings.tls_cert, &settings.tls_key) {
            (Some(certificate), Some(key)) => Some((
                ServerTlsConfig::new().identity(tls::identity(certificate, key)?),
                RustlsConfig::from_pem_file(certificate, key)
                    .await
                    .context("KEEPSAKE_TLS_CERT or KEEPSAKE_TLS_KEY")?,
            )),
            _ => None,
        };
        let store = Store::open(&store).await?;
        if let Some(key) = settings.api_key.as_deref().filter(|key| !key.is_empty()) {
            store.adopt_key("default", key).await?;
        }
        let app = App {
            admission: Admission::new(&settings, &store),
            searcher: Searcher::open(&settings, &store, &models).await?,
            watchers: Watchers::default(),
            writers: Writers::new(&settings, &store).await?,
            settings,
            store,
            model,
        };
        Ok(Self {
            grpc: bind(app.settings.grpc_addr, "KEEPSAKE_GRPC_ADDR").await?,
            http: bind(app.settings.http_addr, "KEEPSAKE_HTTP_ADDR").await?,
            app: Arc::new(app),
            console: Console::new(),
            tls,
        })
    }

    pub fn grpc_addr(&self) -> SocketAddr {
        self.grpc.1
    }

    pub fn http_addr(&self) -> SocketAddr {
        self.http.1
    }

    /// A path on the HTTP port that signs one browser in to the console with `key`, once.
    pub fn sign_in_path(&self, key: String) -> String {
        self.console.invite(key)
    }

    /// Serves until `stop`, then lets open calls finish.
    pub async fn serve(self, stop: CancellationToken) -> anyhow::Result<()> {
        let Self { app, console, grpc, http, tls } = self;
        let (routes, health) =
            grpc::standard_routes(keepsake_contract::DESCRIPTOR_SET, SERVICE_NAME);
        let set_health = async |status| {
            for name in ["", SERVICE_NAME] {
                health.set_service_status(name, status).await;
            }
        };
        set_health(ServingStatus::Serving).await;
        tracing::info!(grpc = %grpc.1, http = %http.1, "listening");

        let _queue = AbortOnDropHandle::new(tokio::spawn(metrics::watch_queue(app.store.clone())));
        let (grpc_tls, http_tls) = tls.unzip();
        let grpc = grpc::serve(api::grpc::routes(&app, routes), grpc.0, grpc_tls, stop.clone());
        let pages = api::http::routes(&app).merge(console.routes());
        let http = api::listen::serve_http(pages, http.0, http_tls, &stop);
        let servers = async {
            let unready = async {
                app.watchers.run_until(&stop, &app.store).await;
                set_health(ServingStatus::NotServing).await;
                Ok(())
            };
            tokio::try_join!(unready, grpc, http)
        };
        let served = shutdown::drain(stop.clone(), app.settings.gateway_drain, servers);
        app.writers.while_connected(served).await.transpose().map(drop)
    }
}

async fn bind(addr: SocketAddr, setting: &str) -> anyhow::Result<(TcpListener, SocketAddr)> {
    let listener = TcpListener::bind(addr)
        .await
        .with_context(|| format!("listening on {addr} ({setting})"))?;
    let addr = listener.local_addr()?;
    Ok((listener, addr))
}
