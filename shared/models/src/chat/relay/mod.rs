//! Relays an app's own request, in OpenAI's format, to either kind of provider, and gives the
//! answer in that format too.

mod claude_answer;
mod claude_messages;
mod claude_request;
mod claude_schema;
mod openai;

use std::collections::{BTreeMap, BTreeSet};
use std::pin::pin;

use async_stream::try_stream;
use futures::stream::{self, BoxStream};
use futures::{Stream, StreamExt, TryStreamExt};
use serde_json::{Map, Value};

use super::client::{Client, Options, Wire};
use super::decode::{self, Progress};
use super::think::ThinkFilter;
use super::{Reply, Stop};
use crate::error::Kind;
use crate::http::{json, refusal};
use crate::{Error, Result};

/// What Claude thought before its tool calls. It needs that back in the same tool loop, and
/// OpenAI's format has no place for it.
pub type Thoughts = BTreeMap<String, Vec<Value>>;

/// The options that a provider does not support.
pub(crate) type Unsupported = BTreeSet<&'static str>;

#[derive(Debug, Clone, Default)]
pub struct Completion {
    /// A request to `chat/completions`. The last user message follows the cached prefix.
    pub body: Map<String, Value>,
    /// From the earlier rounds of this tool loop.
    pub thoughts: Thoughts,
}

#[derive(Debug)]
pub enum Relayed {
    /// A chunk of a stream, or else the whole completion.
    Part(Value),
    /// The first choice's text, and the thoughts that this round adds.
    End(Reply, Thoughts),
}

/// A request's body. A text that JavaScript cut in the middle of a character is mended.
pub fn parse_request(body: &[u8]) -> Option<Map<String, Value>> {
    json::parse(str::from_utf8(body).ok()?).ok()
}

impl Completion {
    /// Null if the option is not set.
    pub fn option(&self, name: &str) -> &Value {
        self.body.get(name).unwrap_or(&Value::Null)
    }

    pub fn streams(&self) -> bool {
        self.option("stream") == true
    }

    fn token_limit(&self) -> Option<u64> {
        self.option("max_completion_tokens").as_u64().or(self.option("max_tokens").as_u64())
    }
}

/// A provider's way of taking a request in OpenAI's format.
pub(crate) trait Relay: Wire {
    type Reader: Reader;
    /// The options that a request can do without.
    const DISPENSABLE: &[&str];

    fn translate(
        options: &Options,
        request: &Completion,
        unsupported: &Unsupported,
    ) -> Result<(Value, Self::Reader)>;
}

/// Puts one answer in OpenAI's format.
pub(crate) trait Reader: Send + 'static {
    fn completion(&mut self, answer: Value, progress: &Progress) -> Result<Value>;

    fn chunk(&mut self, data: &str, progress: &Progress) -> Result<Option<Value>>;

    fn thoughts(self) -> Thoughts;
}

impl<W: Relay> Client<W> {
    pub(super) async fn relay_once(
        &self,
        request: &Completion,
    ) -> Result<BoxStream<'static, Result<Relayed>>> {
        let (response, mut reader) = self.post_adapted(request).await?;
        if request.streams() {
            let body = response.bytes_stream().map_err(Error::from);
            return decode::begun(chunks::<W>(body, reader).boxed()).await;
        }
        let (mut progress, mut filter) = (Progress::default(), ThinkFilter::default());
        let answer = json::parse(&response.text().await?)?;
        let text = filter.push(&W::read_answer(&answer, &mut progress)?) + &filter.finish();
        let completion = reader.completion(answer, &progress)?;
        let events = [Relayed::Part(completion), end(text, &progress, reader)];
        Ok(stream::iter(events.map(Ok)).boxed())
    }

    /// Leaves out each option that the provider turns out not to support, also from later requests.
    async fn post_adapted(&self, request: &Completion) -> Result<(reqwest::Response, W::Reader)> {
        let mut unsupported = self.unsupported.lock().clone();
        loop {
            let (body, reader) = W::translate(&self.options, request, &unsupported)?;
            let refusal = match self.endpoint.send(&body).await? {
                Ok(response) => {
                    self.unsupported.lock().extend(unsupported);
                    return Ok((response, reader));
                }
                Err(refusal) => refusal,
            };
            let sent = W::DISPENSABLE.iter().copied().filter(|name| body.get(name).is_some());
            let error = refusal::of_relayed(&refusal, sent);
            match error.kind {
                Kind::BadOption(name) if unsupported.insert(name) => {}
                Kind::BadOption(_) => return Err(Error::new(Kind::Refused, error.to_string())),
                _ => return Err(error),
            }
        }
    }
}

fn chunks<W: Relay>(
    body: impl Stream<Item = Result<impl AsRef<[u8]>>>,
    mut reader: W::Reader,
) -> impl Stream<Item = Result<Relayed>> {
    try_stream! {
        let mut source = pin!(decode::event_data(body));
        let (mut progress, mut filter) = (Progress::default(), ThinkFilter::default());
        let mut text = String::new();
        while !progress.ended {
            let data = source.try_next().await?.ok_or_else(decode::cut_off)?;
            text += &filter.push(&W::read_event(&data, &mut progress)?);
            if let Some(chunk) = reader.chunk(&data, &progress)? {
                yield Relayed::Part(chunk);
            }
        }
        yield end(text + &filter.finish(), &progress, reader);
    }
}

fn end(text: String, progress: &Progress, reader: impl Reader) -> Relayed {
    let stop = progress.stop.unwrap_or(Stop::Done);
    Relayed::End(Reply { text, stop, usage: progress.usage }, reader.thoughts())
}

/// The elements of an array, or none.
fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
