//! The stored side of a chat: the message before the model is asked, the reply after.

use keepsake_contract::Reason;
use keepsake_contract::v1::ChatRequest;
use keepsake_recall::{Item, Role};
use keepsake_store::cache::Entry;
use keepsake_store::receipts::{Receipt, RequestId};
use keepsake_store::turns::NewTurn;
use keepsake_store::{Labels, Owner, Write};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::reply::{Inputs, Pending, erased};
use crate::App;
use crate::calls::capture::{clean, store_turns};
use crate::calls::wire;
use crate::error::Result;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct RecentTurn {
    pub id: Uuid,
    role: String,
    pub text: String,
    /// The one agent that may see it.
    audience: Option<String>,
}

impl RecentTurn {
    pub fn role(&self) -> Role {
        self.role.parse().unwrap_or(Role::Tool)
    }

    fn new(id: Uuid, role: Role, text: &str, labels: &Labels) -> Self {
        let audience = labels.audience().map(Into::into);
        Self { id, role: <&str>::from(role).into(), text: text.into(), audience }
    }

    fn of(item: &Item) -> Self {
        let role = item.turn().map_or(Role::Tool, |turn| turn.role);
        Self::new(item.id, role, &item.text, &Labels::of(item))
    }
}

pub(super) struct Exchange {
    pub pending: Pending,
    pub message: RecentTurn,
    /// The turns before it.
    recent: Vec<RecentTurn>,
    request_id: Option<RequestId>,
}

/// A message with its stored reply.
pub(super) struct Answered {
    pub turn_ids: Vec<Uuid>,
    pub reply: String,
    /// What was recalled for an earlier request's reply; `None` for our own.
    pub replayed: Option<Vec<Item>>,
}

pub(super) enum Opened {
    Waiting(Box<Exchange>),
    Answered(Answered),
}

impl Exchange {
    /// The recent turns that the chatting agent may see.
    pub fn history(&self) -> Vec<&RecentTurn> {
        self.recent
            .iter()
            .filter(|turn| turn.audience.is_none() || turn.audience == self.pending.labels.agent)
            .collect()
    }
}

impl App {
    /// Stores the message, unless an earlier try did.
    #[tracing::instrument(name = "store_message", skip_all)]
    pub(super) async fn open_exchange(
        &self,
        owner: Owner,
        request: &ChatRequest,
    ) -> Result<Opened> {
        let labels =
            wire::labels(&request.agent_id, request.private, Vec::new(), Default::default())?;
        let session = request.session_id.clone();
        let mut turn = [NewTurn::now(Role::User, &request.message)];
        clean(&mut turn);
        let text = &turn[0].text;
        if text.trim().is_empty() {
            return Err(Reason::FieldMissing
                .in_field("message", "holds nothing but recalled context")
                .into());
        }
        let request_id = RequestId::new("chat", &request.request_id, [text.as_str(), &session]);

        let mut write = self.writers.begin(&owner).await?;
        let (id, recent) = if let Some(receipt) = write.receipt(request_id.as_ref()).await? {
            if let Some(answered) = replay(&mut write, &receipt).await? {
                return Ok(Opened::Answered(answered));
            }
            let message =
                write.items(&receipt.item_ids).await?.pop().filter(|turn| turn.text == *text);
            let message = message.ok_or_else(erased)?;
            let before =
                write.turns_before(&session, message.seq, self.settings.recent_turns).await?;
            (message.id, before.iter().map(RecentTurn::of).collect())
        } else {
            let mut recent = self.recent_turns(&mut write, &session).await?;
            // The same message, still unanswered, is a retry without a request id.
            let is_retry = |last: &mut RecentTurn| {
                last.role() == Role::User
                    && last.text == *text
                    && last.audience.as_deref() == labels.audience()
            };
            let receipt = match recent.pop_if(is_retry) {
                Some(stored) => Receipt { item_ids: vec![stored.id], job_ids: Vec::new() },
                None => store_turns(&mut write, &session, &turn, &labels, self.when_idle()).await?,
            };
            write.keep_receipt(request_id.as_ref(), &receipt).await?;
            (receipt.item_ids[0], recent)
        };
        write.touch(wire::some(&request.time_zone).as_deref()).await?;
        let (version, epoch) = (write.version, write.epoch);
        self.writers.commit(write).await?;
        let message = RecentTurn::new(id, Role::User, text, &labels);
        let history = recent.iter().map(|turn| turn.id).collect();
        let pending = Pending { owner, message: id, session, labels, history, version, epoch };
        Ok(Opened::Waiting(Box::new(Exchange { pending, message, recent, request_id })))
    }

    /// Stores the reply, unless an earlier try did.
    #[tracing::instrument(name = "store_reply", skip_all)]
    pub(super) async fn close_exchange(
        &self,
        exchange: &Exchange,
        reply: String,
        inputs: &Inputs,
    ) -> Result<Answered> {
        let Exchange { pending, message, request_id, .. } = exchange;
        let Pending { owner, session, labels, .. } = pending;
        let mut write = self.writers.begin(owner).await?;
        if let Some(receipt) = write.receipt(request_id.as_ref()).await?
            && let Some(answered) = replay(&mut write, &receipt).await?
        {
            return Ok(answered);
        }
        pending.check(&mut write, inputs).await?;

        let undisturbed = write.epoch == pending.epoch
            && write.session_version(session).await? == pending.version;
        let mut turn = [NewTurn::now(Role::Assistant, &reply)];
        clean(&mut turn);
        let mut receipt = self.add_reply(&mut write, pending, &turn, inputs).await?;
        let id = receipt.item_ids[0];
        receipt.item_ids.insert(0, message.id);
        write.keep_receipt(request_id.as_ref(), &receipt).await?;
        let Write { version, epoch, lineage, .. } = write;
        self.writers.commit(write).await?;

        if undisturbed {
            let reply = RecentTurn::new(id, Role::Assistant, &turn[0].text, labels);
            let turns: Vec<_> = exchange.recent.iter().chain([message, &reply]).collect();
            let kept = &turns[turns.len().saturating_sub(self.settings.recent_turns as usize)..];
            let json = serde_json::to_vec(kept).expect("turns are plain values");
            self.store
                .cache
                .put(owner, epoch, &Entry::RecentTurns { session, lineage, version }, &json)
                .await;
        }
        Ok(Answered { turn_ids: receipt.item_ids, reply, replayed: None })
    }

    async fn recent_turns(&self, write: &mut Write, session: &str) -> Result<Vec<RecentTurn>> {
        let (version, lineage) = (write.session_version(session).await?, write.lineage);
        if version == 0 {
            return Ok(Vec::new());
        }
        let cached = self
            .store
            .cache
            .get(write.owner(), write.epoch, &Entry::RecentTurns { session, lineage, version })
            .await;
        keepsake_runtime::metrics::cache_lookup("recent_turns", cached.is_some());
        if let Some(turns) = cached.and_then(|json| serde_json::from_slice(&json).ok()) {
            return Ok(turns);
        }
        let turns = write.turns_before(session, i64::MAX, self.settings.recent_turns).await?;
        Ok(turns.iter().map(RecentTurn::of).collect())
    }
}

/// The reply that an earlier request with the same id stored, if one got that far.
async fn replay(write: &mut Write, receipt: &Receipt) -> Result<Option<Answered>> {
    let Some(&id) = receipt.item_ids.get(1) else { return Ok(None) };
    let reply = write.items(&[id]).await?.pop().ok_or_else(erased)?.text;
    let inputs = write.inputs_of(id).await?;
    let replayed = Some(write.items(&inputs).await?);
    Ok(Some(Answered { turn_ids: receipt.item_ids.clone(), reply, replayed }))
}
