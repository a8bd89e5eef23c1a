//! The HTTP server.

use std::time::Duration;

use axum_server::Handle;
use axum_server::accept::NoDelayAcceptor;
use axum_server::tls_rustls::{RustlsAcceptor, RustlsConfig};
use futures::FutureExt;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

/// A connection that sends no request for this long is closed.
const FIRST_REQUEST_WITHIN: Duration = Duration::from_secs(60);

/// Serves until `stop` and the end of the open calls.
pub async fn serve_http(
    routes: axum::Router,
    listener: TcpListener,
    tls: Option<RustlsConfig>,
    stop: &CancellationToken,
) -> anyhow::Result<()> {
    let handle = Handle::new();
    let server = axum_server::from_tcp(listener.into_std()?)?.handle(handle.clone());
    let (server, routes) =
        (server.first_request_timeout(FIRST_REQUEST_WITHIN), routes.into_make_service());
    let serving = match tls {
        Some(tls) => server
            .acceptor(RustlsAcceptor::new(tls).acceptor(NoDelayAcceptor))
            .serve(routes)
            .boxed(),
        None => server.acceptor(NoDelayAcceptor).serve(routes).boxed(),
    };
    let stopping = async {
        stop.cancelled().await;
        handle.graceful_shutdown(None);
        Ok(())
    };
    tokio::try_join!(serving, stopping)?;
    Ok(())
}
