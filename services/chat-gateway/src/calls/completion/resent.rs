//! Finds a resent conversation in the store, and adds only what is new. An app sends no ids, so
//! its history is known by its text.

use std::collections::HashMap;

use chrono::{DateTime, TimeDelta, Utc};
use keepsake_recall::{Item, Kind, Role};
use keepsake_store::receipts::{Receipt, RequestId};
use keepsake_store::turns::{NewTurn, TurnCopy};
use keepsake_store::{Labels, Owner, Write};
use uuid::Uuid;

use super::transcript::Transcript;
use crate::App;
use crate::calls::capture::store_turns;
use crate::calls::chat::reply::Pending;
use crate::error::Result;

/// For this long, the same opening is a regeneration. Later it starts another conversation.
const REGENERATED_WITHIN: TimeDelta = TimeDelta::minutes(10);
/// A tool may wait for a person.
const TOOL_LOOP_WITHIN: TimeDelta = TimeDelta::days(1);
const REPLIES_READ: u32 = 64;

/// Whose conversation it is, and where it belongs.
#[derive(Clone)]
pub struct Sender {
    pub user: String,
    pub session: Option<String>,
    pub agent: Option<String>,
    /// The client says that it has sent this request before.
    pub is_retry: bool,
}

pub(super) struct Placed {
    /// `None` if the user's message is not stored: it was erased, or there is none.
    pub pending: Option<Pending>,
    /// The stored turns that are in the request, and the earlier replies to it.
    pub known: Vec<Uuid>,
    /// Which of the transcript's turns may have been erased.
    pub doubtful: Vec<usize>,
    pub epoch: i64,
}

enum Sent {
    Never,
    /// With the replies that it has had.
    Before {
        id: Uuid,
        session: String,
        replies: Vec<Uuid>,
    },
    AndErased,
}

struct Conversation<'a> {
    transcript: &'a Transcript,
    sender: &'a Sender,
    /// Of the transcript's turns, newest first.
    copies: Vec<TurnCopy>,
    /// Which turn is the message.
    last: usize,
    session: Option<String>,
}

impl App {
    #[tracing::instrument(name = "store_message", skip_all)]
    pub(super) async fn place(
        &self,
        owner: &Owner,
        sender: &Sender,
        transcript: &Transcript,
    ) -> Result<Placed> {
        let labels = Labels { agent: sender.agent.clone(), ..Labels::default() };
        let mut write = self.writers.begin(owner).await?;
        let copies = write.copies_of(&transcript.turns).await?;
        let (version, epoch) = (write.version, write.epoch);
        let mut intact = vec![false; transcript.turns.len()];
        let mut known = Vec::new();
        for copy in copies.iter().filter(|copy| !copy.hidden) {
            intact[copy.at()] = true;
            known.push(copy.id);
        }
        known.sort_unstable();
        known.dedup();
        let history = known.clone();

        let mut stored = None;
        let message = transcript.last.filter(|&(at, _)| !transcript.turns[at].text.is_empty());
        if let Some((last, _)) = message {
            let session = sender.session.clone().or_else(|| likeliest_session(&copies, last));
            let conversation = Conversation { transcript, sender, copies, last, session };
            match conversation.sent(&mut write).await? {
                Sent::AndErased => {}
                Sent::Before { id, session, replies } => {
                    known.extend(replies);
                    stored = Some((id, session));
                }
                Sent::Never => {
                    let new = conversation.new_turns(&mut write).await?;
                    new.iter().for_each(|&at| intact[at] = true);
                    let turns: Vec<_> =
                        new.iter().map(|&at| transcript.turns[at].clone()).collect();
                    let session = conversation.session.clone();
                    let session = session.unwrap_or_else(|| format!("openai-{}", Uuid::now_v7()));
                    let when = self.when_idle();
                    let ids =
                        store_turns(&mut write, &session, &turns, &labels, when).await?.item_ids;
                    let id = ids[ids.len() - 1];
                    conversation.keep_receipt(&mut write, id).await?;
                    write.touch(None).await?;
                    known.extend(ids);
                    stored = Some((id, session));
                }
            }
            self.writers.commit(write).await?;
        }
        let pending = stored.map(|(message, session)| Pending {
            owner: owner.clone(),
            message,
            session,
            labels,
            history,
            version,
            epoch,
        });
        let doubtful = (0..intact.len()).filter(|&at| epoch > 0 && !intact[at]).collect();
        Ok(Placed { pending, known, doubtful, epoch })
    }
}

/// The session that holds the most of the turns before `last`; of equals, the latest.
fn likeliest_session(copies: &[TurnCopy], last: usize) -> Option<String> {
    let mut sessions = HashMap::<_, (Vec<usize>, i64)>::new();
    for copy in copies.iter().filter(|copy| copy.at() < last) {
        let (held, latest) = sessions.entry(&copy.session_id).or_default();
        held.extend((held.last() != Some(&copy.at())).then_some(copy.at()));
        *latest = copy.seq.max(*latest);
    }
    let best = sessions.into_iter().max_by_key(|(_, (held, latest))| (held.len(), *latest));
    best.map(|(session, _)| session.clone())
}

impl Conversation<'_> {
    fn message(&self) -> &NewTurn {
        &self.transcript.turns[self.last]
    }

    /// The copies, in this conversation's session, of the turns before the message.
    fn earlier(&self) -> impl Iterator<Item = &TurnCopy> {
        let is_ours = |copy: &&TurnCopy| Some(&copy.session_id) == self.session.as_ref();
        self.copies.iter().filter(|copy| copy.at() < self.last).filter(is_ours)
    }

    /// This id outlives erasure, so it is kept only when a model's reply makes it unguessable.
    fn lasting_id(&self) -> Option<RequestId> {
        let call = format!("completion {:?}", self.sender.session);
        RequestId::new(&call, &self.transcript.digest, [])
    }

    /// Here the digest is the fingerprint, which an erasure clears.
    fn opening_id(&self, turn: Uuid) -> Option<RequestId> {
        RequestId::new("opening", &turn.to_string(), [self.transcript.digest.as_str()])
    }

    async fn keep_receipt(&self, write: &mut Write, turn: Uuid) -> Result<()> {
        let turns = &self.transcript.turns;
        let has_reply = self.earlier().any(|copy| turns[copy.at()].role == Role::Assistant);
        let id = if has_reply { self.lasting_id() } else { self.opening_id(turn) };
        let receipt = Receipt { item_ids: vec![turn], job_ids: Vec::new() };
        Ok(write.keep_receipt(id.as_ref(), &receipt).await?)
    }

    async fn sent(&self, write: &mut Write) -> Result<Sent> {
        if let Some(receipt) = write.receipt(self.lasting_id().as_ref()).await? {
            let stored = write.items(&receipt.item_ids).await?.pop();
            match stored.filter(|stored| stored.text == self.message().text) {
                Some(Item { id, seq, kind: Kind::Turn(turn), .. }) => {
                    // Otherwise another conversation has gone the same way, word for word.
                    if self.session.as_ref().is_none_or(|session| *session == turn.session) {
                        return Ok(sent_before(write, id, seq, &turn.session).await?.0);
                    }
                }
                _ => return Ok(Sent::AndErased),
            }
        }

        let in_tool_loop = self.transcript.in_tool_loop;
        let since = write.now - if in_tool_loop { TOOL_LOOP_WITHIN } else { REGENERATED_WITHIN };
        let named = self.sender.session.as_ref();
        for copy in self.copies.iter().filter(|copy| copy.at() == self.last) {
            if copy.said_at > since
                && named.is_none_or(|session| *session == copy.session_id)
                && write.has_receipt(self.opening_id(copy.id).as_ref()).await?
            {
                if copy.hidden {
                    return Ok(Sent::AndErased);
                }
                let (sent, went_on) =
                    sent_before(write, copy.id, copy.seq, &copy.session_id).await?;
                if in_tool_loop || !went_on {
                    return Ok(sent);
                }
            }
        }
        let is_resumed = in_tool_loop || self.sender.is_retry;
        let may_be_erased =
            is_resumed && erased_since(write, self.last_said().max(Some(since))).await?;
        Ok(if may_be_erased { Sent::AndErased } else { Sent::Never })
    }

    fn last_said(&self) -> Option<DateTime<Utc>> {
        self.earlier().map(|copy| copy.said_at).max()
    }

    /// The message, after those just before it that are surely new too.
    async fn new_turns(&self, write: &mut Write) -> Result<Vec<usize>> {
        let mut new: Vec<_> = (self.transcript.unanswered().start..self.last)
            .filter(|&at| self.earlier().all(|copy| copy.at() != at))
            .collect();
        let since = self.last_said().or(Some(write.now - TOOL_LOOP_WITHIN));
        if !new.is_empty() && erased_since(write, since).await? {
            new.clear();
        }
        new.push(self.last);
        Ok(new)
    }
}

/// Also says whether the user has spoken in the session since.
async fn sent_before(write: &mut Write, id: Uuid, seq: i64, session: &str) -> Result<(Sent, bool)> {
    let after = write.turns_after(session, seq, REPLIES_READ).await?;
    let is_reply = |item: &&Item| matches!(&item.kind, Kind::Turn(turn) if turn.role != Role::User);
    let replies: Vec<_> = after.iter().take_while(is_reply).map(|reply| reply.id).collect();
    let went_on = replies.len() < after.len();
    Ok((Sent::Before { id, session: session.into(), replies }, went_on))
}

async fn erased_since(write: &mut Write, since: Option<DateTime<Utc>>) -> Result<bool> {
    Ok(write.epoch > 0 && write.erasures(None, 1).await?.pop().map(|last| last.erased_at) > since)
}
