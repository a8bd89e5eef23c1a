//! Does at start-up what would otherwise slow the first recalls.

use chrono::Utc;
use keepsake_contract::v1::RecallRequest;
use keepsake_recall::{Calibration, Index, Item, Kind, Query, Role, Source, Turn, pack, search};
use keepsake_store::snapshot::Head;
use keepsake_store::{Owner, Store};
use uuid::Uuid;

const CONNECTIONS: usize = 4;

pub async fn run(store: &Store) {
    let connections = (0..CONNECTIONS).map(|_| prepare_statements(store));
    let patterns = tokio::task::spawn_blocking(compile_patterns);
    // What fails here is left to the first recall, which can report it.
    _ = tokio::join!(futures::future::join_all(connections), patterns);
}

/// Reads a user who does not exist.
async fn prepare_statements(store: &Store) -> keepsake_store::Result<()> {
    let mut read = store.read(&Owner::project_wide(Uuid::nil())).await?;
    read.heads().await?;
    read.changes(Head::default()).await?;
    read.all_items(0, drop).await
}

/// Takes a question through the checks, and recalls it from an index that holds only itself.
fn compile_patterns() {
    let (mut text, now) = ("Where did I go last May?".to_owned(), Utc::now());
    _ = keepsake_contract::check(&mut RecallRequest::default());
    crate::secrets::redact(&mut [&mut text]);
    let (session, speaker) = Default::default();
    let turn = Kind::Turn(Turn { session, role: Role::User, speaker, outdated: false });
    let index = &Index::build([Item::new(Uuid::nil(), text.clone(), now, turn)], 0);
    let source = Source { index, vector: None, calibration: &Calibration::default() };
    pack(&search(&[source], &Query::new(text, now)), 1000, Default::default());
}
