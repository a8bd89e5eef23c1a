//! Capture: stores turns, with the jobs that embed them and form memories from them.

use std::mem::take;
use std::time::Duration;

use keepsake_contract::Reason;
use keepsake_contract::time::from_wire;
use keepsake_contract::v1::{CaptureRequest, CaptureResponse};
use keepsake_recall::{Role, strip_context};
use keepsake_store::jobs::Extraction;
use keepsake_store::receipts::{Receipt, RequestId};
use keepsake_store::turns::NewTurn;
use keepsake_store::{Labels, Write};

use super::wire;
use crate::api::Caller;
use crate::error::Result;
use crate::{App, secrets};

impl App {
    pub(crate) async fn capture(
        &self,
        caller: &Caller,
        mut request: CaptureRequest,
    ) -> Result<CaptureResponse> {
        let owner = caller.owner(&request.user_id);
        let (tags, metadata) = (take(&mut request.tags), take(&mut request.metadata));
        let labels = wire::labels(&request.agent_id, request.private, tags, metadata)?;
        let turn = |turn: keepsake_contract::v1::Turn| NewTurn {
            role: turn.role.parse().unwrap_or(Role::User),
            speaker: turn.speaker,
            text: turn.text,
            time: from_wire(turn.time),
            external_id: wire::some(&turn.external_id),
        };
        let mut turns: Vec<_> = take(&mut request.turns).into_iter().map(turn).collect();
        clean(&mut turns);
        if !request.action.is_empty() {
            return self.act(&owner, &request, &turns, &labels).await;
        }
        if request.standing || !request.target_id.is_empty() {
            let complaint = "is required with targetId or standing";
            return Err(Reason::FieldMissing.in_field("action", complaint).into());
        }
        let content =
            turns.iter().map(|turn| turn.text.as_str()).chain([request.session_id.as_str()]);
        let request_id = RequestId::new("capture", &request.request_id, content);
        let when = match (request.hold_extraction, request.wait) {
            (true, _) => Extraction::Held,
            (false, true) => Extraction::After { idle: Duration::ZERO, turns: 0 },
            (false, false) => self.when_idle(),
        };

        let mut write = self.writers.begin(&owner).await?;
        let receipt = if let Some(earlier) = write.receipt(request_id.as_ref()).await? {
            drop(write);
            earlier
        } else {
            let receipt =
                store_turns(&mut write, &request.session_id, &turns, &labels, when).await?;
            write.touch(wire::some(&request.time_zone).as_deref()).await?;
            write.keep_receipt(request_id.as_ref(), &receipt).await?;
            self.writers.commit(write).await?;
            receipt
        };

        if request.wait {
            let patience = self.settings.wait_timeout;
            let jobs = self.writers.wait_for(&owner, &receipt.job_ids, patience).await?;
            if jobs.iter().all(|job| job.state == "done") {
                // Extraction ran, and has queued the embedding of its memories.
                let open = self.store.read(&owner).await?.open_embed_jobs().await?;
                self.writers.wait_for(&owner, &open, patience).await?;
            }
        }
        Ok(CaptureResponse {
            turn_ids: wire::strings(&receipt.item_ids),
            job_id: wire::text_of(receipt.job_ids.first()),
            extraction_job_id: wire::text_of(receipt.job_ids.get(1)),
            ..CaptureResponse::default()
        })
    }

    pub(super) fn when_idle(&self) -> Extraction {
        Extraction::After { idle: self.settings.extract_idle, turns: self.settings.extract_turns }
    }
}

/// Takes out what must not be stored: secrets, and our own context where a caller echoes it.
pub(super) fn clean(turns: &mut [NewTurn]) {
    for turn in turns.iter_mut() {
        if let std::borrow::Cow::Owned(stripped) = strip_context(&turn.text) {
            turn.text = stripped;
        }
    }
    secrets::redact(&mut turns.iter_mut().map(|turn| &mut turn.text).collect::<Vec<_>>());
}

pub(super) async fn store_turns(
    write: &mut Write,
    session: &str,
    turns: &[NewTurn],
    labels: &Labels,
    when: Extraction,
) -> Result<Receipt> {
    let item_ids = write.add_turns(session, turns, labels).await?;
    let job_ids =
        vec![write.embed(item_ids.clone()).await?, write.extract(session, &item_ids, when).await?];
    Ok(Receipt { item_ids, job_ids })
}
