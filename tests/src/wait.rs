//! Waiting for what happens in the background.

use std::time::Duration;

/// Long enough for a loaded machine; it only turns a hang into a failure.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// Waits until `holds` does; `what` names it in the failure.
pub async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let polling = async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    assert!(tokio::time::timeout(PATIENCE, polling).await.is_ok(), "waited in vain until {what}");
}
