//! A model's tool call, sent as a Capture with an action. It has the authority of chat: it never
//! replaces or hides what the backend wrote, and it erases nothing.

use keepsake_contract::Reason;
use keepsake_contract::v1::{CaptureRequest, CaptureResponse};
use keepsake_recall::{Origin, Role};
use keepsake_store::memories::{NewMemory, Record, Relation, State};
use keepsake_store::receipts::{Receipt, RequestId};
use keepsake_store::turns::NewTurn;
use keepsake_store::{Labels, Owner, Span, Write};
use uuid::Uuid;

use super::chat::reply::erased;
use super::wire;
use crate::App;
use crate::error::Result;

const MAX_MEMORY_BYTES: usize = 16 << 10;

impl App {
    pub(super) async fn act(
        &self,
        owner: &Owner,
        request: &CaptureRequest,
        turns: &[NewTurn],
        labels: &Labels,
    ) -> Result<CaptureResponse> {
        let turn = the_turn(request, turns)?;
        let content = [request.action.as_str(), &request.target_id, &turn.text];
        let request_id = RequestId::new("act", &request.request_id, content);
        let mut write = self.writers.begin(owner).await?;
        if let Some(receipt) = write.receipt(request_id.as_ref()).await? {
            return respond(&mut write, &receipt).await;
        }
        let target = match request.target_id.parse() {
            Ok(id) => Some(visible_memory(&mut write, id, labels).await?),
            Err(_) => None,
        };
        let (receipt, withdrawn) = match request.action.as_str() {
            "remember" => (claim(&mut write, request, turn, target, labels).await?, 0),
            _ => (Receipt::default(), withdraw(&mut write, request, turn, target, labels).await?),
        };
        let response = CaptureResponse { withdrawn, ..respond(&mut write, &receipt).await? };
        write.keep_receipt(request_id.as_ref(), &receipt).await?;
        write.touch(wire::some(&request.time_zone).as_deref()).await?;
        self.writers.commit_embedded(write, &receipt.job_ids).await?;
        Ok(response)
    }
}

fn the_turn<'a>(request: &CaptureRequest, turns: &'a [NewTurn]) -> Result<&'a NewTurn> {
    let needs_text = request.action == "remember" || request.target_id.is_empty();
    let fault = match turns {
        [turn] if turn.text.len() > MAX_MEMORY_BYTES => Reason::FieldTooLarge
            .in_field("turns[0].text", format!("may have {MAX_MEMORY_BYTES} bytes with an action")),
        [turn] if needs_text && turn.text.trim().is_empty() => {
            Reason::FieldMissing.in_field("turns[0].text", "is required")
        }
        [turn] => return Ok(turn),
        _ => Reason::FieldInvalid.in_field("turns", "must be one turn with an action"),
    };
    Err(fault.into())
}

async fn visible_memory(write: &mut Write, id: Uuid, labels: &Labels) -> Result<Record> {
    let record = write.memory(id).await?;
    match record.item.private && record.item.agent != labels.agent {
        true => Err(keepsake_store::Error::NotFound("memory").into()),
        false => Ok(record),
    }
}

async fn claim(
    write: &mut Write,
    request: &CaptureRequest,
    turn: &NewTurn,
    replaced: Option<Record>,
    labels: &Labels,
) -> Result<Receipt> {
    let origin = match turn.role {
        Role::User => Origin::User,
        Role::Assistant => Origin::Assistant,
        Role::Tool => Origin::Tool,
    };
    // What replaces a private memory is private too.
    let private = labels.private || replaced.as_ref().is_some_and(|old| old.item.private);
    let new = NewMemory {
        said_at: turn.time,
        standing: request.standing,
        labels: Labels { private, ..labels.clone() },
        ..NewMemory::new(&turn.text, origin)
    };
    let relation = replaced.map_or(Relation::New, |old| Relation::Supersedes(old.item.id));
    let (id, _) = write.upsert_memory(&new, relation).await?;
    Ok(Receipt { item_ids: vec![id], job_ids: vec![write.embed(vec![id]).await?] })
}

/// As in chat, the request is a turn, which is hidden with what it names.
async fn withdraw(
    write: &mut Write,
    request: &CaptureRequest,
    turn: &NewTurn,
    target: Option<Record>,
    labels: &Labels,
) -> Result<u32> {
    let refusal = target.as_ref().and_then(|target| match target.memory().origin {
        _ if target.state == State::Withdrawn => Some("the memory is already hidden"),
        Origin::Backend => Some("the application stored this memory, and only it can remove it"),
        Origin::Summary => Some("this memory sums up a conversation; name the topic to forget"),
        _ => None,
    });
    if let Some(refusal) = refusal {
        return Err(Reason::WrongState.because(refusal).into());
    }
    let topic = turn.text.trim();
    let said = NewTurn { text: format!("Forget this. {topic}"), ..turn.clone() };
    let range = 0..said.text.len();
    let ids = write.add_turns(&request.session_id, &[said], labels).await?;
    let targets = Vec::from_iter(target.as_ref().map(|target| target.item.id));
    let hidden = write.withdraw(topic, &targets, &Span { turn: ids[0], range }, labels).await?;
    if hidden == 0 {
        let complaint = "holds no word that tells what to forget";
        return Err(Reason::FieldInvalid.in_field("turns[0].text", complaint).into());
    }
    write.embed(ids).await?;
    Ok(hidden)
}

async fn respond(write: &mut Write, receipt: &Receipt) -> Result<CaptureResponse> {
    let memory = write.memories(&receipt.item_ids).await?.pop().map(wire::memory);
    if memory.is_none() && !receipt.item_ids.is_empty() {
        return Err(erased().into());
    }
    let job_id = wire::text_of(receipt.job_ids.first());
    Ok(CaptureResponse { memory, job_id, ..CaptureResponse::default() })
}
