//! Chat for an app that keeps its own history: recall, relay its request, store what is new.

mod resent;
mod transcript;

use std::sync::Arc;

use chrono::Utc;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use keepsake_contract::{Reason, v1};
use keepsake_models::{Completion, Relayed, Reply, Thoughts};
use keepsake_recall::{Query, follow_up};
use keepsake_store::Owner;
use keepsake_store::cache::Entry;
use serde_json::{Value, json};
use tracing::Instrument;

use self::resent::Placed;
pub use self::resent::Sender;
use self::transcript::Transcript;
use super::chat::FRAME;
use super::chat::reply::Inputs;
use super::recall::Template;
use super::wire;
use crate::App;
use crate::api::{Caller, gate};
use crate::error::{Error, Result, overdue};

/// How many of a session's last turns a new reply is compared with.
const REPLIES_COMPARED: u32 = 32;

/// A request that is ready for the model.
struct Prepared {
    owner: Owner,
    transcript: Transcript,
    placed: Placed,
    inputs: Inputs,
    thoughts: Thoughts,
}

impl App {
    /// The chunks of the answer, or else the whole completion. The last comes once it is stored.
    pub(crate) async fn complete(
        self: &Arc<Self>,
        caller: &Caller,
        sender: &Sender,
        request: Completion,
    ) -> Result<BoxStream<'static, Result<Value>>> {
        if request.streams() {
            return self.relay(caller, sender, request).await;
        }
        let whole = async |sender: &Sender, request| -> Result<Vec<Value>> {
            self.relay(caller, sender, request).await?.try_collect().await
        };
        let parts = match whole(sender, request.clone()).await {
            // Nothing has reached the caller yet, so the model can be asked again without it.
            Err(error) if is_erasure(&error) => {
                whole(&Sender { is_retry: true, ..sender.clone() }, request).await?
            }
            outcome => outcome?,
        };
        Ok(futures::stream::iter(parts).map(Ok).boxed())
    }

    async fn relay(
        self: &Arc<Self>,
        caller: &Caller,
        sender: &Sender,
        mut request: Completion,
    ) -> Result<BoxStream<'static, Result<Value>>> {
        let prepared = self.prepare_completion(caller, sender, &mut request).await?;
        gate::step_aside();
        let mut events = self.model()?.relay(&request).await?;
        let (app, streams, span) = (self.clone(), request.streams(), tracing::Span::current());
        Ok(Box::pin(async_stream::try_stream! {
            // A client may hang up as soon as it sees the end, so that waits for the store.
            let mut ending = Vec::new();
            while let Some(event) = events.try_next().await? {
                match event {
                    Relayed::Part(part) if streams && !is_ending(&part, &ending) => yield part,
                    Relayed::Part(part) => ending.push(part),
                    Relayed::End(reply, thoughts) => {
                        let stored = app.conclude(prepared, reply, thoughts).instrument(span);
                        let stored = tokio::time::timeout(app.settings.call_timeout, stored).await;
                        match stored.map_err(|_| overdue())? {
                            Err(error) if streams && is_erasure(&error) => {}
                            outcome => outcome?,
                        }
                        break;
                    }
                }
            }
            for part in ending {
                yield part;
            }
        }))
    }

    /// Stores the user's message, and puts the context before it.
    async fn prepare_completion(
        &self,
        caller: &Caller,
        sender: &Sender,
        request: &mut Completion,
    ) -> Result<Prepared> {
        let transcript = Transcript::read(request.option("messages"))?;
        check(caller, sender, &transcript)?;
        self.model()?;
        let owner = caller.owner(&sender.user);
        let placed = self.place(&owner, sender, &transcript).await?;

        let mut inputs = Inputs::default();
        if let Some((last, message)) = transcript.last {
            let said = transcript.turns[..last].iter().map(|turn| (turn.role, turn.text.as_str()));
            let text = follow_up(&transcript.turns[last].text, &said.collect::<Vec<_>>());
            let query = Query {
                filter: wire::filter(None, sender.agent.as_deref().unwrap_or_default()),
                exclude: placed.known.clone(),
                ..Query::new(text, Utc::now())
            };
            let searched = self.search(&owner, self.searcher.heads(&owner).await?, query).await?;
            // The half that Chat does not promise to recent turns.
            let budget = self.settings.chat_token_budget as usize / 2;
            let context = self.context(&owner, &searched, budget);
            inputs = Inputs::new(&searched, &context);
            if !context.text.is_empty() {
                let content = &mut request.body["messages"][message]["content"];
                put_before(content, Template(FRAME).fill(&context.text));
            }
        }
        if transcript.in_tool_loop {
            let cached = self
                .store
                .cache
                .get(&owner, placed.epoch, &Entry::Thoughts { digest: &transcript.digest })
                .await;
            request.thoughts =
                cached.and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default();
        }
        Ok(Prepared { owner, transcript, placed, inputs, thoughts: request.thoughts.clone() })
    }

    #[tracing::instrument(name = "store_reply", skip_all)]
    async fn conclude(&self, prepared: Prepared, reply: Reply, new: Thoughts) -> Result<()> {
        let Prepared { owner, mut transcript, placed, inputs, mut thoughts } = prepared;
        self.meter_reply(owner.project, reply.usage).await?;
        self.check_shared(owner.project, &inputs).await?;
        if !new.is_empty() {
            thoughts.extend(new);
            let json = serde_json::to_vec(&thoughts).expect("thoughts are plain values");
            self.store
                .cache
                .put(&owner, placed.epoch, &Entry::Thoughts { digest: &transcript.digest }, &json)
                .await;
        }
        let Some(pending) = &placed.pending else { return Ok(()) };
        let reply = transcript.storable(reply.text, &placed.doubtful);

        let mut write = self.writers.begin(&owner).await?;
        pending.check(&mut write, &inputs).await?;
        let recent = write.turns_before(&pending.session, i64::MAX, REPLIES_COMPARED).await?;
        let mut replies = recent.iter().rev().take_while(|turn| turn.id != pending.message);
        if !reply[0].text.is_empty() && replies.all(|turn| turn.text != reply[0].text) {
            self.add_reply(&mut write, pending, &reply, &inputs).await?;
            self.writers.commit(write).await?;
        }
        Ok(())
    }
}

/// Holds what may be stored to the rules of Capture, and the key to its rights.
fn check(caller: &Caller, sender: &Sender, transcript: &Transcript) -> Result<()> {
    let turn =
        |text: &str| v1::Turn { role: "user".into(), text: text.into(), ..Default::default() };
    let unanswered = transcript.turns[transcript.unanswered()].iter().map(|it| turn(&it.text));
    let mut turns: Vec<_> = unanswered.collect();
    turns.resize(turns.len().max(1), turn(""));
    let mut capture = v1::CaptureRequest {
        user_id: sender.user.clone(),
        session_id: sender.session.clone().unwrap_or_else(|| "any".into()),
        agent_id: sender.agent.clone().unwrap_or_default(),
        turns,
        ..Default::default()
    };
    let needs = keepsake_contract::check(&mut capture).map_err(|fault| {
        let field = fault.field.as_deref().unwrap_or_default();
        let complaint = fault.message.trim_start_matches(field).trim_start();
        match field {
            "userId" => fault.reason.in_field("user", complaint),
            "sessionId" => fault.reason.in_field("x-keepsake-session", complaint),
            "agentId" => fault.reason.in_field("x-keepsake-agent", complaint),
            _ => {
                fault.reason.in_field("messages", format!("end in a user's input that {complaint}"))
            }
        }
    })?;
    caller.authorize(&needs)
}

fn put_before(content: &mut Value, opening: String) {
    match content {
        Value::Array(parts) => parts.insert(0, json!({"type": "text", "text": opening})),
        _ => *content = (opening + content.as_str().unwrap_or_default()).into(),
    }
}

/// A chunk that finishes a choice, or the usage that follows one.
fn is_ending(chunk: &Value, ending: &[Value]) -> bool {
    match chunk["choices"].as_array().filter(|choices| !choices.is_empty()) {
        Some(choices) => choices.iter().any(|it| it["finish_reason"].as_str() > Some("")),
        None => !ending.is_empty(),
    }
}

fn is_erasure(Error(fault): &Error) -> bool {
    matches!(fault.reason, Reason::Erased | Reason::ErasedMeanwhile)
}
