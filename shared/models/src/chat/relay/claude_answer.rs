//! Claude's answer, in OpenAI's format.

use serde_json::{Value, json};

use super::claude_messages::Prefix;
use super::{Reader, Thoughts, items};
use crate::chat::anthropic::text_of;
use crate::chat::decode::Progress;
use crate::http::json;
use crate::{Error, Result};

pub(crate) struct ClaudeAnswer {
    prefix: Prefix,
    thinking: Vec<Value>,
    /// The ids of the tool calls so far.
    calls: Vec<Value>,
    /// The open block is a tool call that has had no arguments yet.
    lacks_arguments: bool,
    has_begun: bool,
}

impl ClaudeAnswer {
    pub(super) fn new(prefix: Prefix) -> Self {
        let (thinking, calls) = Default::default();
        Self { prefix, thinking, calls, lacks_arguments: false, has_begun: false }
    }

    /// Notes a block, and gives it as a tool call if it is one.
    fn take(&mut self, block: &Value, arguments: &str) -> Option<Value> {
        match block["type"].as_str()? {
            "thinking" | "redacted_thinking" => self.thinking.push(block.clone()),
            "tool_use" => {
                self.calls.push(block["id"].clone());
                let function = json!({"name": block["name"], "arguments": arguments});
                return Some(json!({"id": block["id"], "type": "function", "function": function}));
            }
            _ => {}
        }
        None
    }

    /// What an event adds to the message.
    fn delta(&mut self, event: &Value) -> Option<Value> {
        let (block, delta) = (&event["content_block"], &event["delta"]);
        let text = [text_of(block), text_of(delta)].concat();
        let arguments = |piece: &str| json!({"function": {"arguments": piece}});
        let mut call = match (event["type"].as_str()?, delta["type"].as_str()) {
            _ if !text.is_empty() => return Some(json!({"content": text})),
            ("content_block_start", _) => self.take(block, "")?,
            (_, Some("input_json_delta")) => {
                arguments(delta["partial_json"].as_str().filter(|piece| !piece.is_empty())?)
            }
            ("content_block_stop", _) if self.lacks_arguments => arguments("{}"),
            (_, Some(kind @ ("thinking_delta" | "signature_delta"))) => {
                let field = kind.trim_end_matches("_delta");
                let thought = self.thinking.last_mut()?.as_object_mut()?;
                if let Value::String(so_far) = thought.entry(field).or_insert(json!("")) {
                    so_far.push_str(delta[field].as_str()?);
                }
                return None;
            }
            _ => return None,
        };
        self.lacks_arguments = call.get("id").is_some();
        call["index"] = json!(self.calls.len().checked_sub(1)?);
        Some(json!({"tool_calls": [call]}))
    }
}

impl Reader for ClaudeAnswer {
    fn completion(&mut self, answer: Value, progress: &Progress) -> Result<Value> {
        let blocks = items(&answer["content"]);
        let text: String = blocks.iter().map(text_of).collect();
        let calls: Vec<_> = blocks
            .iter()
            .filter_map(|block| self.take(block, &block["input"].to_string()))
            .collect();
        let content = (calls.is_empty() || !text.is_empty()).then_some(text);
        let mut message = json!({"role": "assistant", "content": content, "refusal": null});
        if !calls.is_empty() {
            message["tool_calls"] = calls.into();
        }
        let finish = finish_reason(answer["stop_reason"].as_str().unwrap_or_default())?;
        let choice =
            json!({"index": 0, "message": message, "logprobs": null, "finish_reason": finish});
        Ok(json!({"choices": [choice], "usage": usage(progress)}))
    }

    fn chunk(&mut self, data: &str, progress: &Progress) -> Result<Option<Value>> {
        if progress.ended {
            return Ok(Some(json!({"choices": [], "usage": usage(progress)})));
        }
        let event: Value = json::parse(data)?;
        let finish = event["delta"]["stop_reason"].as_str().map(finish_reason).transpose()?;
        let Some(mut delta) = self.delta(&event).or(finish.map(|_| json!({}))) else {
            return Ok(None);
        };
        if !std::mem::replace(&mut self.has_begun, true) {
            delta["role"] = json!("assistant");
        }
        Ok(Some(json!({"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]})))
    }

    fn thoughts(self) -> Thoughts {
        let call = self.calls.first().filter(|_| !self.thinking.is_empty());
        call.map(|id| (self.prefix.key(id), self.thinking)).into_iter().collect()
    }
}

fn finish_reason(stop_reason: &str) -> Result<&'static str> {
    Ok(match stop_reason {
        "tool_use" => "tool_calls",
        "max_tokens" | "model_context_window_exceeded" => "length",
        "refusal" => "content_filter",
        "schema_enforcement_failed" => return Err(Error::transient("the answer broke its schema")),
        _ => "stop",
    })
}

fn usage(progress: &Progress) -> Value {
    let (input, output) = (progress.usage.input_tokens, progress.usage.output_tokens);
    let total = input.saturating_add(output);
    json!({"prompt_tokens": input, "completion_tokens": output, "total_tokens": total})
}
