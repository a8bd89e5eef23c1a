//! The OpenAI Chat Completions format, which Ollama, vLLM and llama-server also speak.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use serde_json::{Value, json};

use super::client::{AMPLE_THINKING_TOKENS, Options, Wire};
use super::decode::Progress;
use super::{Prompt, Stop, Usage};
use crate::error::Kind;
use crate::http::{json, refusal};
use crate::{Error, Result};

/// Self-hosted models have small context windows, and vLLM refuses a limit that overruns one.
const MODEST_THINKING_TOKENS: u32 = 1024;
pub(super) const NEWER_LIMIT: &str = "max_completion_tokens";

#[derive(Default)]
pub(crate) struct OpenAi {
    /// Ollama reads only `max_tokens`. OpenAI's reasoning models refuse it and name its successor.
    wants_newer_limit: AtomicBool,
}

impl Wire for OpenAi {
    const PROVIDER: &str = "openai";

    fn request(&self, options: &Options, prompt: &Prompt, stream: bool) -> Result<Value> {
        let conversation = prompt.conversation()?;
        let messages = (prompt.system().map(|text| ("system", text)).into_iter())
            .chain(conversation.iter().map(|message| (message.role(), message.text.as_str())))
            .map(|(role, text)| json!({"role": role, "content": text}));
        let (limit, thinking) = if self.wants_newer_limit.load(Relaxed) {
            (NEWER_LIMIT, AMPLE_THINKING_TOKENS)
        } else {
            ("max_tokens", MODEST_THINKING_TOKENS)
        };
        let format = prompt.schema.as_ref().map(|schema| {
            let schema = json!({"name": "answer", "strict": true, "schema": schema});
            json!({"type": "json_schema", "json_schema": schema})
        });
        Ok(json::without_nulls(json!({
            "model": options.model,
            "messages": messages.collect::<Value>(),
            limit: prompt.max_tokens.saturating_add(options.thinking_tokens.unwrap_or(thinking)),
            "stream": stream,
            "stream_options": stream.then(|| json!({"include_usage": true})),
            "response_format": format,
            "reasoning_effort": options.effort,
            "temperature": options.temperature,
        })))
    }

    fn read_answer(answer: &Value, progress: &mut Progress) -> Result<String> {
        let text = read(answer, "message", progress)?;
        answer["choices"][0]["message"].as_object().ok_or_else(json::malformed)?;
        Ok(text)
    }

    fn read_event(data: &str, progress: &mut Progress) -> Result<String> {
        if data.trim() == "[DONE]" {
            progress.ended = true;
            return Ok(String::new());
        }
        read(&json::parse(data)?, "delta", progress)
    }

    fn adapt(&self, refusal: &Error) -> bool {
        let asked = refusal.kind == Kind::BadOption(NEWER_LIMIT);
        self.wants_newer_limit.fetch_or(asked, Relaxed);
        asked
    }
}

/// Reads an answer or a chunk, which differ only in the name of the `part` that holds the text.
fn read(body: &Value, part: &str, progress: &mut Progress) -> Result<String> {
    if !body["error"].is_null() {
        return Err(refusal::of_event(&body["error"]));
    }
    if let Some(input_tokens) = body["usage"]["prompt_tokens"].as_u64() {
        let output_tokens = body["usage"]["completion_tokens"].as_u64().unwrap_or(0);
        progress.usage = Usage { input_tokens, output_tokens };
    }
    let mut choices = body["choices"].as_array().into_iter().flatten();
    let first = choices.find(|choice| choice["index"].as_u64().unwrap_or(0) == 0);
    let choice = first.unwrap_or(&Value::Null);
    let filled = |value: &Value| value.as_str().filter(|it| !it.is_empty()).map(str::to_owned);
    if let Some(refusal) = filled(&choice[part]["refusal"]) {
        progress.stop = Some(Stop::Refused);
        return Ok(refusal);
    }
    progress.stop = progress.stop.or(filled(&choice["finish_reason"]).as_deref().map(stop));
    Ok(filled(&choice[part]["content"]).unwrap_or_default())
}

fn stop(reason: &str) -> Stop {
    match reason {
        "length" => Stop::Length,
        "content_filter" => Stop::Refused,
        "tool_calls" | "error" | "abort" => Stop::Invalid,
        // Compatible servers have several words for a natural end.
        _ => Stop::Done,
    }
}
