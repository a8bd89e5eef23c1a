//! Keepsake's own export is a backup, so unlike other files it restores what was erased since.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use chrono::{DateTime, Utc};
use keepsake_client::Client;
use keepsake_contract::time::from_wire;
use keepsake_contract::v1::ListErasuresRequest;

use crate::exit::Ending;
use crate::terminal::{ask, can_ask, note};

/// When each owner in an export was last active. The project has the empty id.
pub type LastActive = BTreeMap<String, Option<DateTime<Utc>>>;

/// Tells of the first owner with a later erasure and, on a terminal, asks whether to go on.
pub async fn confirm(client: &Client, owners: &LastActive) -> Result<()> {
    for (user, last_active) in owners {
        let request = ListErasuresRequest {
            user_id: user.clone(),
            project_wide: user.is_empty(),
            page_size: 1,
            ..Default::default()
        };
        let newest = client.call(request).await?.erasures.into_iter().next();
        let time = newest.and_then(|erasure| from_wire(erasure.time));
        if let Some(time) = time.filter(|_| time > *last_active) {
            let owner = if user.is_empty() { "the project".into() } else { format!("{user:?}") };
            note(format_args!(
                "Data of {owner} was erased at {}. An export from before that brings it back.",
                time.format("%F %R UTC")
            ));
            ensure!(!can_ask() || ask("Import it?").await?, Ending::Declined);
            break;
        }
    }
    Ok(())
}
