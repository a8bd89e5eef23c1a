//! A fake chat provider, with scripts for replies and for extractions.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::ops::Deref;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use futures::{StreamExt, stream};
use keepsake_models::{Message, Stop};
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::anthropic::Anthropic;
use super::calls::{Call, Calls, Fault};
use super::openai::OpenAi;
use super::server::{
    Checked, PROVIDER_KEY, Refusal, Server, check_key, require, tokens, variables,
};
use super::tools::ToolCall;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ChatFormat {
    Anthropic,
    /// OpenAI's format, with a model that takes `max_tokens` like a self-hosted one. A model whose
    /// name starts with `reasoning` refuses it, and sampling options too.
    OpenAi,
}

/// A request, whatever its format.
#[derive(Debug, Clone)]
pub struct ChatRequest {
    pub model: String,
    pub system: String,
    pub history: Vec<Message>,
    /// The last user message.
    pub message: String,
    /// What tools have returned since.
    pub tool_results: Vec<String>,
    /// With the room for thinking.
    pub max_tokens: u64,
    pub schema: Option<Value>,
    pub raw: Value,
}

impl ChatRequest {
    pub(super) fn history_tokens(&self) -> usize {
        self.history.iter().map(|message| tokens(&message.text)).sum()
    }
}

/// Parts a conversation into its history and its last message. Like the strictest chat templates,
/// it wants roles that alternate, with the user first and last.
pub(super) fn split_last(mut messages: Vec<Message>) -> Checked<(Vec<Message>, String)> {
    let alternate = messages.iter().enumerate().all(|(at, it)| it.from_user == (at % 2 == 0));
    require(alternate, "roles must alternate, starting with the user")?;
    let last = messages.pop().filter(|last| last.from_user);
    require(last.is_some(), "the conversation must end with a user message")?;
    Ok((messages, last.map(|last| last.text).unwrap_or_default()))
}

/// What the model says. A string or a JSON value converts into a finished answer.
#[derive(Debug, Clone)]
pub struct Answer {
    pub(super) text: Option<String>,
    pub(super) calls: Vec<ToolCall>,
    pub(super) stop: Stop,
}

/// Stands for a backslash that is written to the wire unescaped.
const RAW_BACKSLASH: &str = "\u{F8FF}";

impl Answer {
    /// An answer that ends for another reason than being done.
    pub fn stopped(stop: Stop, text: &str) -> Self {
        Self { stop, ..text.into() }
    }

    /// Null content in OpenAI's format, and no text block in Anthropic's.
    pub fn null() -> Self {
        Self { text: None, ..Self::from("") }
    }

    /// Adds a call of a tool.
    #[must_use]
    pub fn calling(mut self, name: &str, arguments: Value) -> Self {
        let id = format!("call_{}", uuid::Uuid::new_v4().simple());
        self.calls.push(ToolCall { id, name: name.into(), arguments });
        self
    }

    /// Text whose `\uXXXX` escapes reach the wire as written, so that it can hold `\ud83d`.
    pub fn escaped(text: &str) -> Self {
        text.replace(r"\u", &format!("{RAW_BACKSLASH}u")).into()
    }

    /// The text in the pieces that a stream sends.
    pub(super) fn pieces(&self) -> impl Iterator<Item = &str> {
        self.text.iter().flat_map(|text| text.split_inclusive(' '))
    }
}

impl From<String> for Answer {
    fn from(text: String) -> Self {
        Self { text: Some(text), calls: Vec::new(), stop: Stop::Done }
    }
}

impl From<&str> for Answer {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<Value> for Answer {
    fn from(json: Value) -> Self {
        json.to_string().into()
    }
}

type Responder = Box<dyn FnMut(&ChatRequest) -> Answer + Send>;

/// The answers to one kind of request. It derefs to [`Calls`], for faults and recorded requests.
pub struct Script {
    calls: Calls<ChatRequest>,
    queue: Mutex<VecDeque<Answer>>,
    responder: Mutex<Responder>,
}

impl Script {
    fn new(default: Answer) -> Arc<Self> {
        let responder: Responder = Box::new(move |_| default.clone());
        Arc::new(Self {
            calls: Calls::default(),
            queue: Mutex::default(),
            responder: responder.into(),
        })
    }

    /// Queues an answer for one call. A call that gets an error status uses up none.
    pub fn push(&self, answer: impl Into<Answer>) {
        self.queue.lock().push_back(answer.into());
    }

    /// Sets how calls are answered while the queue is empty.
    pub fn answer_with<A: Into<Answer>>(
        &self,
        mut responder: impl FnMut(&ChatRequest) -> A + Send + 'static,
    ) {
        *self.responder.lock() = Box::new(move |request| responder(request).into());
    }
}

impl Deref for Script {
    type Target = Calls<ChatRequest>;

    fn deref(&self) -> &Self::Target {
        &self.calls
    }
}

pub struct FakeChat {
    /// Requests without a schema. The default answer is [`Self::DEFAULT_REPLY`].
    pub chat: Arc<Script>,
    /// Requests with a schema. The default answer finds nothing.
    pub extraction: Arc<Script>,
    format: ChatFormat,
    server: Server,
}

impl FakeChat {
    pub const DEFAULT_REPLY: &str = "Thanks for telling me.";

    pub async fn start(format: ChatFormat) -> Self {
        let chat = Script::new(Self::DEFAULT_REPLY.into());
        let extraction = Script::new(json!({"memories": [], "forget": []}).into());
        let router = match format {
            ChatFormat::Anthropic => Router::new().route("/v1/messages", post(handle::<Anthropic>)),
            ChatFormat::OpenAi => {
                Router::new().route("/v1/chat/completions", post(handle::<OpenAi>))
            }
        };
        let server = Server::start(router.with_state([chat.clone(), extraction.clone()])).await;
        Self { chat, extraction, format, server }
    }

    /// The variables that point a service at this fake.
    pub fn env(&self) -> Vec<(String, String)> {
        let url = &self.server.url;
        match self.format {
            ChatFormat::Anthropic => {
                variables([("ANTHROPIC_BASE_URL", url), ("ANTHROPIC_API_KEY", PROVIDER_KEY)])
            }
            ChatFormat::OpenAi => variables([
                ("KEEPSAKE_OPENAI_BASE_URL", &format!("{url}/v1")),
                ("KEEPSAKE_OPENAI_API_KEY", PROVIDER_KEY),
                ("KEEPSAKE_CHAT_MODEL", "fake-chat"),
            ]),
        }
    }
}

/// A provider's side of a wire format.
pub(super) trait Format {
    fn read(headers: &HeaderMap, body: Value) -> Checked<ChatRequest>;
    fn error(refusal: &Refusal) -> Value;
    fn answer(request: &ChatRequest, answer: &Answer) -> Value;
    /// The server-sent events before the text and tool calls, with them, and after them.
    fn events(request: &ChatRequest, answer: &Answer) -> [Vec<String>; 3];
}

async fn handle<F: Format>(
    State([chat, extraction]): State<[Arc<Script>; 2]>,
    headers: HeaderMap,
    Json(body): Json<Value>,
) -> Response {
    let begun = check_key(&headers).and_then(|()| F::read(&headers, body)).and_then(|request| {
        let script = if request.schema.is_some() { extraction } else { chat };
        let call = script.begin(request.clone(), &request.message)?;
        let queued = script.queue.lock().pop_front();
        Ok((queued.unwrap_or_else(|| script.responder.lock()(&request)), request, call))
    });
    match begun {
        Err(refusal) => refusal.respond(F::error(&refusal)),
        Ok((answer, request, call)) if request.raw["stream"] == true => {
            respond_in_events::<F>(call, F::events(&request, &answer)).await
        }
        Ok((answer, request, call)) => {
            call.respond(F::answer(&request, &answer).to_string().replace(RAW_BACKSLASH, r"\"))
                .await
        }
    }
}

async fn respond_in_events<F: Format>(mut call: Call, events: [Vec<String>; 3]) -> Response {
    let (first_text, pieces) = (events[0].len(), events[1].len());
    let mut head = events.concat();
    let mut tail = head.split_off(first_text + 1);
    let mut broken = |data: String| {
        head[first_text] = format!("event: error\ndata: {data}\n\n");
        tail.clear();
    };
    match call.fault {
        Some(Fault::Stall) => call.stall().await,
        Some(Fault::Slow(delay)) => tokio::time::sleep(delay).await,
        Some(Fault::Rubbish) => broken("<html>".into()),
        Some(Fault::ErrorEvent) => {
            broken(F::error(&Refusal::new(529, "overloaded", "Overloaded")).to_string());
        }
        Some(Fault::Cut) => tail.clear(),
        _ => {}
    }
    let stalls = match call.fault {
        Some(Fault::StallMidStream) => 1,
        Some(Fault::Lockstep) => pieces,
        _ => 0,
    };
    let rest = (call, tail.into_iter().enumerate());
    let tail = stream::unfold(rest, move |(mut call, mut tail)| async move {
        let (at, event) = tail.next()?;
        if at < stalls {
            call.stall().await;
        }
        Some((event, (call, tail)))
    });
    let body = stream::iter(head).chain(tail);
    let body = body.map(|event| Ok::<_, Infallible>(event.replace(RAW_BACKSLASH, r"\")));
    ([("content-type", "text/event-stream")], Body::from_stream(body)).into_response()
}
