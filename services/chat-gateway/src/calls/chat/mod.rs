//! Chat: recall, ask the model, store the exchange.

mod exchange;
pub(super) mod reply;

use std::sync::Arc;

use chrono::Utc;
use futures::StreamExt;
use futures::stream::BoxStream;
use keepsake_contract::Reason;
use keepsake_contract::v1::chat_stream_response::Event as Sent;
use keepsake_contract::v1::{ChatRequest, ChatResponse, ChatStreamResponse};
use keepsake_models::{ChatModel, Event, Message, Prompt, Reply, Stop};
use keepsake_recall::text::tokens;
use keepsake_recall::{Query, Role, follow_up, window};
use tracing::Instrument;

use self::exchange::{Answered, Exchange, Opened};
use self::reply::Inputs;
use super::recall::{DEFAULT_LIMIT, Template, items};
use super::stopwatch::Stopwatch;
use super::wire;
use crate::App;
use crate::api::{Caller, gate};
use crate::error::{Error, Result, overdue};

/// Without it, a small model takes the context for a text to repeat or to comment on.
pub(super) const FRAME: &str =
    "You remember this from our earlier conversations:\n{{memory}}\n\nMy message: ";

/// A chat that is ready for the model.
struct Prepared {
    exchange: Box<Exchange>,
    inputs: Inputs,
    /// All of the response but the reply.
    response: ChatResponse,
    watch: Stopwatch,
}

enum Start {
    Ask(Prompt, Box<Prepared>),
    Replay(ChatResponse),
}

impl App {
    pub(crate) async fn chat(&self, caller: &Caller, request: ChatRequest) -> Result<ChatResponse> {
        let once = async || match self.prepare(caller, &request).await? {
            Start::Replay(response) => Ok(response),
            Start::Ask(prompt, prepared) => {
                self.finish(*prepared, self.model()?.complete(&prompt).await?).await
            }
        };
        match once().await {
            // Nothing has reached the caller yet, so the model can be asked again without it.
            Err(Error(fault)) if fault.reason == Reason::ErasedMeanwhile => once().await,
            outcome => outcome,
        }
    }

    pub(crate) async fn chat_stream(
        self: Arc<Self>,
        caller: &Caller,
        request: ChatRequest,
    ) -> Result<BoxStream<'static, Result<ChatStreamResponse>>> {
        let send = |event| ChatStreamResponse { event: Some(event) };
        let (mut events, prepared) = match self.prepare(caller, &request).await? {
            Start::Ask(prompt, prepared) => (self.model()?.stream(&prompt).await?, prepared),
            Start::Replay(response) => {
                let events = [Sent::Delta(response.reply.clone()), Sent::Done(response)];
                return Ok(futures::stream::iter(events.map(send).map(Ok)).boxed());
            }
        };
        let span = tracing::Span::current();
        Ok(Box::pin(async_stream::try_stream! {
            let mut text = String::new();
            while let Some(event) = events.next().await {
                match event? {
                    Event::Text(piece) => {
                        text += &piece;
                        yield send(Sent::Delta(piece));
                    }
                    Event::End { stop, usage } => {
                        let finished = self.finish(*prepared, Reply { text, stop, usage });
                        yield send(Sent::Done(finished.instrument(span).await?));
                        break;
                    }
                }
            }
        }))
    }

    pub(crate) fn model(&self) -> Result<&dyn ChatModel> {
        let missing =
            || Reason::ModelNotConfigured.because(keepsake_models::Settings::NO_CHAT_MODEL).into();
        self.model.as_deref().ok_or_else(missing)
    }

    async fn prepare(&self, caller: &Caller, request: &ChatRequest) -> Result<Start> {
        self.model()?;
        let mut watch = Stopwatch::start(request.explain);
        let template = Template::new(&request.template)?;
        let system =
            wire::some(&request.system).unwrap_or_else(|| self.settings.system_prompt.clone());
        let fixed = tokens(&system)
            + tokens(if request.template.is_empty() { FRAME } else { &request.template });
        let budget = match request.token_budget as usize {
            0 => self.settings.chat_token_budget as usize,
            budget => budget.checked_sub(fixed).ok_or_else(|| {
                Reason::FieldInvalid.in_field(
                    "tokenBudget",
                    format!("is below the {fixed} tokens of the system prompt"),
                )
            })?,
        };
        let exchange = match self.open_exchange(caller.owner(&request.user_id), request).await? {
            Opened::Waiting(exchange) => exchange,
            Opened::Answered(answered) => {
                return Ok(Start::Replay(respond(answered, ChatResponse::default())));
            }
        };

        watch.lap("store message");

        // Recent turns are sure of half the budget, and get what recall leaves of the other half.
        let recent = exchange.history();
        let said: Vec<_> = recent.iter().map(|turn| (turn.role(), turn.text.as_str())).collect();
        let sure = window(&said, budget / 2);
        let limit = wire::or_default(request.limit, DEFAULT_LIMIT) as usize;
        let query = Query {
            limit,
            filter: wire::filter(request.filter.clone(), &request.agent_id),
            forced: request.memory_ids.iter().map(|id| wire::id(id)).collect(),
            only_forced: request.skip_search,
            exclude: sure.iter().map(|&at| recent[at].id).chain([exchange.message.id]).collect(),
            ..Query::new(follow_up(&exchange.message.text, &said), Utc::now())
        };
        let owner = &exchange.pending.owner;
        let heads = self.searcher.heads(owner).await?;
        let searched = self.search(owner, heads, query).await?;
        watch.lap("search");
        let spent: usize = sure.iter().map(|&at| tokens(said[at].1)).sum();
        let context = self.context(owner, &searched, budget.saturating_sub(spent));
        let inputs = Inputs::new(&searched, &context);
        let shown = std::cmp::max_by_key(
            sure,
            window(&said, budget.saturating_sub(context.tokens)),
            Vec::len,
        );

        let history = shown.iter().map(|&at| match said[at] {
            (Role::Tool, text) => {
                Message { from_user: false, text: format!("[tool output]\n{text}") }
            }
            (role, text) => Message { from_user: role == Role::User, text: text.into() },
        });
        let opening = match (request.template.is_empty(), context.text.is_empty()) {
            (true, true) => String::new(),
            (true, false) => Template(FRAME).fill(&context.text),
            (false, _) => format!("{}\n\n", template.fill(&context.text).trim_end()),
        };
        let prompt = Prompt {
            system,
            history: history.collect(),
            message: opening + exchange.message.text.as_str(),
            max_tokens: self.settings.reply_tokens,
            schema: None,
        };
        let left_out =
            (0..recent.len()).filter(|at| !shown.contains(at) && !said[*at].1.trim().is_empty());
        let cut: Vec<_> = context.cut.into_iter().chain(left_out.map(|at| recent[at].id)).collect();
        let (context, tokens) = if request.explain {
            (context.text, context.tokens as u32)
        } else {
            Default::default()
        };
        let response = ChatResponse {
            context,
            tokens,
            cut_ids: wire::strings(&cut),
            degraded: searched.degraded,
            items: items(searched.found, limit, request.explain),
            ..ChatResponse::default()
        };
        watch.lap("pack");
        gate::step_aside();
        Ok(Start::Ask(prompt, Box::new(Prepared { exchange, inputs, response, watch })))
    }

    async fn finish(&self, prepared: Prepared, reply: Reply) -> Result<ChatResponse> {
        let stored =
            tokio::time::timeout(self.settings.call_timeout, self.store_reply(prepared, reply));
        stored.await.map_err(|_| overdue())?
    }

    async fn store_reply(&self, prepared: Prepared, reply: Reply) -> Result<ChatResponse> {
        let Prepared { exchange, inputs, response, mut watch } = prepared;
        watch.lap("model");
        let Reply { text, stop, usage } = reply;
        let project = exchange.pending.owner.project;
        self.meter_reply(project, usage).await?;
        if text.trim().is_empty() {
            return Err(Error(match stop {
                Stop::Refused => Reason::ModelRefused.because("the model refused to reply"),
                _ => Reason::ModelUnavailable.because("the model's reply was empty"),
            }));
        }
        self.check_shared(project, &inputs).await?;
        let answered = self.close_exchange(&exchange, text, &inputs).await?;
        watch.lap("store reply");
        let (truncated, stages) = (stop == Stop::Length, watch.stages);
        Ok(respond(answered, ChatResponse { truncated, stages, ..response }))
    }
}

fn respond(answered: Answered, mut response: ChatResponse) -> ChatResponse {
    if let Some(items) = answered.replayed {
        response = ChatResponse {
            items: items.into_iter().map(wire::item).collect(),
            ..ChatResponse::default()
        };
    }
    ChatResponse { reply: answered.reply, turn_ids: wire::strings(&answered.turn_ids), ..response }
}
