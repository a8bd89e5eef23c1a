//! The gRPC server that both services use.

use std::time::Duration;

use anyhow::{Context, Result};
use futures::FutureExt;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tonic::service::Routes;
use tonic::transport::server::TcpIncoming;
use tonic::transport::{Server, ServerTlsConfig};
use tonic_health::ServingStatus;
use tonic_health::pb::{FILE_DESCRIPTOR_SET as HEALTH_DESCRIPTORS, health_server};
pub use tonic_health::server::HealthReporter;

/// How often a quiet peer is checked for life.
const KEEP_ALIVE: Duration = Duration::from_secs(20);

/// Health and reflection for one service. It and the server (`""`) start as not serving.
pub fn standard_routes(
    descriptor_set: &'static [u8],
    service_name: &str,
) -> (Routes, HealthReporter) {
    let (reporter, health) = tonic_health::server::health_reporter();
    for name in ["", service_name] {
        tokio::task::unconstrained(reporter.set_service_status(name, ServingStatus::NotServing))
            .now_or_never()
            .expect("nothing else holds a new reporter");
    }
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(descriptor_set)
            .register_encoded_file_descriptor_set(HEALTH_DESCRIPTORS)
            .with_service_name(service_name)
            .with_service_name(health_server::SERVICE_NAME)
    };
    let routes = Routes::new(health)
        .add_service(reflection().build_v1().expect("the build made the descriptors"))
        .add_service(reflection().build_v1alpha().expect("the build made the descriptors"));
    (routes, reporter)
}

/// Serves until `token` is cancelled and the open calls end. Bound that with `shutdown::drain`.
pub async fn serve(
    routes: Routes,
    listener: TcpListener,
    tls: Option<ServerTlsConfig>,
    token: CancellationToken,
) -> Result<()> {
    let mut server = Server::builder().http2_keepalive_interval(Some(KEEP_ALIVE));
    if let Some(tls) = tls {
        server = server.tls_config(tls).context("bad TLS certificate or key")?;
    }
    let incoming =
        TcpIncoming::from(listener).with_nodelay(Some(true)).with_keepalive(Some(KEEP_ALIVE));
    let serving =
        server.add_routes(routes).serve_with_incoming_shutdown(incoming, token.cancelled());
    serving.await.context("the gRPC server failed")
}
