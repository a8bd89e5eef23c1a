//! Turns a response body into a reply or a stream of events, whatever its wire format.

use std::pin::pin;

use async_stream::try_stream;
use eventsource_stream::{EventStreamError, Eventsource};
use futures::stream::{self, BoxStream};
use futures::{Stream, StreamExt, TryStreamExt};

use super::client::Wire;
use super::think::ThinkFilter;
use super::{Event, Reply, Stop, Usage};
use crate::http::json;
use crate::{Error, Result};

/// What an answer has said so far, beside its text.
#[derive(Default)]
pub(crate) struct Progress {
    pub stop: Option<Stop>,
    pub usage: Usage,
    /// The provider has marked the end of the stream.
    pub ended: bool,
}

impl Progress {
    fn stop(&self, has_text: bool) -> Stop {
        match self.stop.unwrap_or(Stop::Done) {
            Stop::Done if !has_text => Stop::Invalid,
            stop => stop,
        }
    }
}

pub(super) fn reply<W: Wire>(body: &str) -> Result<Reply> {
    let (mut progress, mut filter) = (Progress::default(), ThinkFilter::default());
    let text = W::read_answer(&json::parse(body)?, &mut progress)?;
    let text = filter.push(&text) + &filter.finish();
    Ok(Reply { stop: progress.stop(!text.is_empty()), usage: progress.usage, text })
}

/// The data of each server-sent event.
pub(super) fn event_data(
    body: impl Stream<Item = Result<impl AsRef<[u8]>>>,
) -> impl Stream<Item = Result<String>> {
    // The event parser panics on a byte order mark, which the format allows at the start.
    let mut begun = false;
    let body = body.map_ok(move |chunk| {
        let mark = chunk.as_ref().iter().take_while(|it| !begun && b"\xEF\xBB\xBF".contains(it));
        let rest = chunk.as_ref()[mark.count()..].to_vec();
        begun |= !rest.is_empty();
        rest
    });
    body.eventsource().map_ok(|event| event.data).map_err(|error| match error {
        EventStreamError::Transport(error) => error,
        _ => json::malformed(),
    })
}

pub(super) fn cut_off() -> Error {
    Error::transient("the answer was cut off")
}

/// Waits for the first event, so that a fault can be retried until something has flowed.
pub(super) async fn begun<T: Send + 'static>(
    mut events: BoxStream<'static, Result<T>>,
) -> Result<BoxStream<'static, Result<T>>> {
    let first = events.try_next().await?;
    Ok(stream::iter(first.map(Ok)).chain(events).boxed())
}

pub(super) fn events<W: Wire, B: AsRef<[u8]>>(
    body: impl Stream<Item = Result<B>>,
) -> impl Stream<Item = Result<Event>> {
    try_stream! {
        let mut source = pin!(event_data(body));
        let (mut progress, mut filter) = (Progress::default(), ThinkFilter::default());
        let mut has_text = false;
        while !progress.ended {
            let data = source.try_next().await?.ok_or_else(cut_off)?;
            let text = filter.push(&W::read_event(&data, &mut progress)?);
            if !text.is_empty() {
                has_text = true;
                yield Event::Text(text);
            }
        }
        let text = filter.finish();
        if !text.is_empty() {
            has_text = true;
            yield Event::Text(text);
        }
        yield Event::End { stop: progress.stop(has_text), usage: progress.usage };
    }
}

#[cfg(test)]
mod tests {
    use futures::executor::block_on;
    use proptest::prelude::*;
    use proptest::sample::Index;
    use serde_json::json;

    use super::*;
    use crate::chat::anthropic::Anthropic;
    use crate::chat::openai::OpenAi;

    fn anthropic_data(texts: &[String]) -> Vec<String> {
        let delta = |delta| json!({"type": "content_block_delta", "delta": delta});
        let mut data = vec![
            json!({"type": "message_start", "message": {"usage": {"input_tokens": 7}}}),
            delta(json!({"type": "thinking_delta", "thinking": "hm"})),
            json!({"type": "a_future_event"}),
        ];
        data.extend(texts.iter().map(|text| delta(json!({"type": "text_delta", "text": text}))));
        data.push(json!({
            "type": "message_delta",
            "delta": {"stop_reason": "max_tokens"},
            "usage": {"output_tokens": 3},
        }));
        data.push(json!({"type": "message_stop"}));
        data.iter().map(ToString::to_string).collect()
    }

    fn openai_data(texts: &[String]) -> Vec<String> {
        let deltas = texts.iter().map(|text| json!({"choices": [{"delta": {"content": text}}]}));
        let tail = [
            json!({"choices": [{"delta": {}, "finish_reason": "length"}]}),
            json!({"choices": [], "usage": {"prompt_tokens": 7, "completion_tokens": 3}}),
        ];
        deltas.chain(tail).map(|data| data.to_string()).chain(["[DONE]".into()]).collect()
    }

    /// Decodes the events whole in chunks that end at `cuts`, then with their end missing.
    fn check<W: Wire>(data: &[String], texts: &[String], newline: &str, cuts: &[Index]) {
        let body: String = data.iter().map(|data| format!(": ping\ndata: {data}\n\n")).collect();
        let body = body.replace('\n', newline).into_bytes();
        let decode = |chunks: Vec<&[u8]>| -> Result<Vec<Event>> {
            block_on(events::<W, _>(stream::iter(chunks.into_iter().map(Ok))).try_collect())
        };
        let mut ends: Vec<_> = cuts.iter().map(|cut| cut.index(body.len())).collect();
        ends.extend([0, body.len()]);
        ends.sort_unstable();

        let usage = Usage { input_tokens: 7, output_tokens: 3 };
        let texts = texts.iter().cloned().map(Event::Text);
        let expected = texts.chain([Event::End { stop: Stop::Length, usage }]).collect();
        assert_eq!(decode(ends.windows(2).map(|it| &body[it[0]..it[1]]).collect()), Ok(expected));
        assert!(decode(vec![&body[..ends[ends.len() - 2]]]).is_err());
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_chunking_gives_the_same_events_and_any_cut_an_error(
            texts in prop::collection::vec("[a-zé豆🐝](\n|data: |\\PC){0,6}", 1..5),
            newline in "\n|\r\n",
            cuts in prop::collection::vec(any::<Index>(), 1..60),
        ) {
            check::<Anthropic>(&anthropic_data(&texts), &texts, &newline, &cuts);
            check::<OpenAi>(&openai_data(&texts), &texts, &newline, &cuts);
        }
    }

    /// However a body arrives, it reads the same, and its text can be stored.
    fn reads_alike<W: Wire>(body: &[u8]) {
        let [whole, in_pieces] = [body.len().max(1), 1 + body.len() % 61].map(|size| {
            let events = events::<W, _>(stream::iter(body.chunks(size).map(Ok)));
            block_on(events.try_collect::<Vec<_>>()).ok()
        });
        assert_eq!(whole, in_pieces);
        let reply = reply::<W>(&String::from_utf8_lossy(body)).map(|it| Event::Text(it.text));
        let mut events = whole.into_iter().flatten().chain(reply);
        assert!(events.all(|event| !matches!(event, Event::Text(text) if text.contains('\0'))));
    }

    #[test]
    fn fuzz_provider_answers() {
        let texts = ["<think>hm</think>".to_owned(), "豆\0".to_owned()];
        let body = |data: Vec<String>| format!("data: {}\n\n", data.join("\r\n\r\ndata: "));
        let examples = [
            body(anthropic_data(&texts)),
            body(openai_data(&texts)),
            format!("\u{FEFF}{}", body(openai_data(&texts))),
            body(vec![json!({"type": "error", "error": {"code": 429}}).to_string()]),
            json!({"content": [{"type": "text", "text": "a"}], "usage": {}}).to_string(),
            json!({"choices": [{"message": {"content": "a", "refusal": "b"}}]}).to_string(),
        ];
        keepsake_fuzz::bytes(&examples, |body| {
            reads_alike::<Anthropic>(body);
            reads_alike::<OpenAi>(body);
        });
    }
}
