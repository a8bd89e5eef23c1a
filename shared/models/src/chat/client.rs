//! A chat model over HTTP: what all wire formats share.

use async_trait::async_trait;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use parking_lot::Mutex;
use serde_json::Value;
use tracing::{Instrument, Span, field};

use super::decode::{self, Progress};
use super::relay::{Completion, Relay, Relayed, Unsupported};
use super::{ChatModel, Event, Prompt, Reply, Stop, Usage};
use crate::http::{Endpoint, json};
use crate::{Error, Result};

/// The room for thinking that hosted reasoning models get. Only what they use is billed.
pub(super) const AMPLE_THINKING_TOKENS: u32 = 8192;

/// A provider's way of writing requests and answers.
pub(crate) trait Wire: Send + Sync + 'static {
    const PROVIDER: &str;

    fn request(&self, options: &Options, prompt: &Prompt, stream: bool) -> Result<Value>;

    /// Reads a whole answer and returns its text.
    fn read_answer(answer: &Value, progress: &mut Progress) -> Result<String>;

    /// Reads the data of one server-sent event and returns the text that it adds.
    fn read_event(data: &str, progress: &mut Progress) -> Result<String>;

    /// Learns from a refusal, and says whether a new request would fare better.
    fn adapt(&self, _refusal: &Error) -> bool {
        false
    }
}

/// What the operator chose. An option that is not set is not sent.
pub(crate) struct Options {
    pub model: Option<String>,
    pub effort: Option<String>,
    pub temperature: Option<f64>,
    pub thinking_tokens: Option<u32>,
}

pub(crate) struct Client<W> {
    wire: W,
    pub endpoint: Endpoint,
    pub options: Options,
    /// Learned from relayed requests.
    pub unsupported: Mutex<Unsupported>,
}

impl<W: Relay> Client<W> {
    pub fn new(wire: W, endpoint: Endpoint, options: Options) -> Self {
        Self { wire, endpoint, options, unsupported: Mutex::default() }
    }

    /// Opens a stream, with retries, under a span that records what `end` finds in its last event.
    async fn traced<T: 'static, F>(
        &self,
        open: impl Fn() -> F,
        end: fn(&T) -> Option<(Stop, Usage)>,
    ) -> Result<BoxStream<'static, Result<T>>>
    where
        F: Future<Output = Result<BoxStream<'static, Result<T>>>>,
    {
        let (span, subject) = (self.span(), self.subject());
        let opened = self.endpoint.retrying(open).instrument(span.clone());
        let events = opened.await.map_err(|it| it.about(&subject))?;
        let events = events.map_err(move |error| error.about(&subject)).inspect_ok(move |event| {
            if let Some((stop, usage)) = end(event) {
                record(&span, stop, usage);
            }
        });
        Ok(events.boxed())
    }

    async fn post(&self, prompt: &Prompt, stream: bool) -> Result<reqwest::Response> {
        let post = async || {
            let request = self.wire.request(&self.options, prompt, stream)?;
            self.endpoint.post(&request).await
        };
        match post().await {
            Err(refusal) if self.wire.adapt(&refusal) => post().await,
            result => result,
        }
    }

    fn span(&self) -> Span {
        tracing::info_span!(
            "chat",
            otel.name = format!("chat {}", self.name()),
            otel.kind = "client",
            gen_ai.operation.name = "chat",
            gen_ai.provider.name = W::PROVIDER,
            gen_ai.request.model = self.name(),
            gen_ai.response.finish_reasons = field::Empty,
            gen_ai.usage.input_tokens = field::Empty,
            gen_ai.usage.output_tokens = field::Empty,
        )
    }

    fn subject(&self) -> String {
        format!("chat model {}", self.name())
    }
}

#[async_trait]
impl<W: Relay> ChatModel for Client<W> {
    fn name(&self) -> &str {
        self.options.model.as_deref().unwrap_or("default")
    }

    async fn stream(&self, prompt: &Prompt) -> Result<BoxStream<'static, Result<Event>>> {
        let open = || async {
            let body = self.post(prompt, true).await?.bytes_stream().map_err(Error::from);
            decode::begun(decode::events::<W, _>(body).boxed()).await
        };
        let end = |event: &Event| match event {
            Event::End { stop, usage } => Some((*stop, *usage)),
            Event::Text(_) => None,
        };
        self.traced(open, end).await
    }

    async fn relay(&self, request: &Completion) -> Result<BoxStream<'static, Result<Relayed>>> {
        let end = |event: &Relayed| match event {
            Relayed::End(reply, _) => Some((reply.stop, reply.usage)),
            Relayed::Part(_) => None,
        };
        self.traced(|| self.relay_once(request), end).await
    }

    async fn complete(&self, prompt: &Prompt) -> Result<Reply> {
        let span = self.span();
        let call = self.endpoint.retrying(|| async {
            decode::reply::<W>(&self.post(prompt, false).await?.text().await?)
        });
        let mut reply =
            call.instrument(span.clone()).await.map_err(|it| it.about(&self.subject()))?;
        if prompt.schema.is_some() {
            reply.text = json::repair(&reply.text);
        }
        record(&span, reply.stop, reply.usage);
        Ok(reply)
    }
}

fn record(span: &Span, stop: Stop, usage: Usage) {
    span.record("gen_ai.response.finish_reasons", field::debug(stop));
    span.record("gen_ai.usage.input_tokens", usage.input_tokens.cast_signed());
    span.record("gen_ai.usage.output_tokens", usage.output_tokens.cast_signed());
}
