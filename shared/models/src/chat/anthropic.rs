//! The Anthropic Messages format.

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde_json::{Value, json};

use super::client::{AMPLE_THINKING_TOKENS, Options, Wire};
use super::decode::Progress;
use super::{Prompt, Stop};
use crate::Result;
use crate::http::{json, refusal};

pub(super) const MAX_OUTPUT_TOKENS: u32 = 128_000;

pub(crate) struct Anthropic;

impl Anthropic {
    pub fn headers() -> HeaderMap {
        let version = HeaderValue::from_static("2026-10-21");
        HeaderMap::from_iter([(HeaderName::from_static("anthropic-version"), version)])
    }
}

impl Wire for Anthropic {
    const PROVIDER: &str = "anthropic";

    fn request(&self, options: &Options, prompt: &Prompt, stream: bool) -> Result<Value> {
        let conversation = prompt.conversation()?;
        // The last message changes with every call, so the cached prefix ends just before it.
        let messages = conversation.iter().enumerate().map(|(index, message)| {
            let content = text_block(&message.text, index + 2 == conversation.len());
            json!({"role": message.role(), "content": content})
        });
        let thinking = options.thinking_tokens.unwrap_or(AMPLE_THINKING_TOKENS);
        let mut request = json!({
            "model": options.model,
            "max_tokens": prompt.max_tokens.saturating_add(thinking).min(MAX_OUTPUT_TOKENS),
            "messages": messages.collect::<Value>(),
            "stream": stream,
        });
        if let Some(system) = prompt.system() {
            request["system"] = text_block(system, true);
        }
        if let Some(effort) = &options.effort {
            request["output_config"]["effort"] = json!(effort);
        }
        if let Some(schema) = &prompt.schema {
            request["output_config"]["format"] = json!({"type": "json_schema", "schema": schema});
        }
        Ok(request)
    }

    fn read_answer(answer: &Value, progress: &mut Progress) -> Result<String> {
        let blocks = answer["content"].as_array().ok_or_else(json::malformed)?;
        read_usage(&answer["usage"], progress);
        progress.stop = answer["stop_reason"].as_str().map(stop);
        Ok(blocks.iter().map(text_of).collect())
    }

    fn read_event(data: &str, progress: &mut Progress) -> Result<String> {
        let event: Value = json::parse(data)?;
        match event["type"].as_str().unwrap_or_default() {
            "content_block_start" => return Ok(text_of(&event["content_block"]).into()),
            "content_block_delta" => return Ok(text_of(&event["delta"]).into()),
            "message_start" => read_usage(&event["message"]["usage"], progress),
            "message_delta" => {
                read_usage(&event["usage"], progress);
                progress.stop = event["delta"]["stop_reason"].as_str().map(stop).or(progress.stop);
            }
            "message_stop" => progress.ended = true,
            "error" => return Err(refusal::of_event(&event["error"])),
            _ => {}
        }
        Ok(String::new())
    }
}

pub(super) fn text_block(text: &str, ends_cached_prefix: bool) -> Value {
    let mut block = json!({"type": "text", "text": text});
    if ends_cached_prefix {
        block["cache_control"] = json!({"type": "ephemeral"});
    }
    json!([block])
}

/// The visible text of a block or a delta. Thinking has none.
pub(super) fn text_of(block: &Value) -> &str {
    match block["type"].as_str() {
        Some("text" | "text_delta") => block["text"].as_str().unwrap_or_default(),
        _ => "",
    }
}

/// Counts are cumulative, and a later event may leave some out.
fn read_usage(usage: &Value, progress: &mut Progress) {
    let count = |field: &str| usage[field].as_u64().unwrap_or(0);
    let input = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
    let total = &mut progress.usage;
    let input = input.map(count).into_iter().fold(0, u64::saturating_add);
    total.input_tokens = total.input_tokens.max(input);
    total.output_tokens = total.output_tokens.max(count("output_tokens"));
}

fn stop(reason: &str) -> Stop {
    match reason {
        "end_turn" | "stop_sequence" => Stop::Done,
        "max_tokens" | "model_context_window_exceeded" => Stop::Length,
        "refusal" => Stop::Refused,
        _ => Stop::Invalid,
    }
}
