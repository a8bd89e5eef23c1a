//! One signal to stop, and a deadline for the work under way.

use std::time::Duration;

use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

/// A token that the first SIGINT or SIGTERM cancels. A second one ends the process at once.
pub fn on_signal() -> CancellationToken {
    let listen = |kind| signal(kind).expect("SIGINT and SIGTERM can be handled");
    let mut interrupt = listen(SignalKind::interrupt());
    let mut terminate = listen(SignalKind::terminate());
    let token = CancellationToken::new();
    let stopping = token.clone();
    tokio::spawn(async move {
        loop {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
            }
            if stopping.is_cancelled() {
                std::process::exit(130);
            }
            stopping.cancel();
        }
    });
    token
}

/// Awaits `work`, for at most `deadline` after `token` is cancelled. `None` if it was cut short.
pub async fn drain<T>(
    token: CancellationToken,
    deadline: Duration,
    work: impl Future<Output = T>,
) -> Option<T> {
    let overdue = async {
        token.cancelled().await;
        tokio::time::sleep(deadline).await;
    };
    tokio::select! {
        biased;
        output = work => Some(output),
        () = overdue => {
            tracing::warn!(?deadline, "stopping with work unfinished");
            None
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn the_deadline_counts_only_from_cancellation() {
        let token = CancellationToken::new();
        let slow = || tokio::time::sleep(Duration::from_millis(20));
        assert!(drain(token.clone(), Duration::ZERO, slow()).await.is_some());
        token.cancel();
        assert!(drain(token.clone(), Duration::from_secs(60), slow()).await.is_some());
        assert!(drain(token, Duration::ZERO, std::future::pending::<()>()).await.is_none());
    }
}
