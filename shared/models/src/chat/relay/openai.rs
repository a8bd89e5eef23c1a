//! To an OpenAI-compatible provider, a request goes nearly as it came.

use serde_json::{Value, json};

use super::{Completion, Reader, Relay, Thoughts, Unsupported, items};
use crate::Result;
use crate::chat::client::{AMPLE_THINKING_TOKENS, Options};
use crate::chat::decode::Progress;
use crate::chat::openai::{NEWER_LIMIT, OpenAi};
use crate::http::json;

/// Without one of these, the app would get another kind of answer than it asked for.
const ESSENTIAL: &[&str] = &[
    "tools",
    "tool_choice",
    "functions",
    "function_call",
    "response_format",
    "n",
    "logprobs",
    "top_logprobs",
    "modalities",
    "audio",
    "web_search_options",
];

impl Relay for OpenAi {
    type Reader = Unchanged;
    const DISPENSABLE: &[&str] = &[
        "max_tokens",
        "temperature",
        "top_p",
        "top_k",
        "min_p",
        "frequency_penalty",
        "presence_penalty",
        "repetition_penalty",
        "logit_bias",
        "seed",
        "reasoning_effort",
        "verbosity",
        "prediction",
        "prompt_cache_key",
        "parallel_tool_calls",
        "stream_options",
        "stop",
    ];

    fn translate(
        options: &Options,
        request: &Completion,
        unsupported: &Unsupported,
    ) -> Result<(Value, Unchanged)> {
        let mut body = json!({
            "model": options.model,
            "messages": items(request.option("messages")).iter().map(message).collect::<Value>(),
            "stream": request.streams(),
            "reasoning_effort": options.effort,
            "temperature": options.temperature,
        });
        for &name in ESSENTIAL.iter().chain(Self::DISPENSABLE) {
            if !request.option(name).is_null() {
                body[name] = request.option(name).clone();
            }
        }
        body["stream_options"] = json!(request.streams().then(|| json!({"include_usage": true})));
        body["max_tokens"] = json!(request.token_limit());
        if unsupported.contains("max_tokens") {
            // Only the newer limit is meant to cover thinking.
            let thinking = options.thinking_tokens.unwrap_or(AMPLE_THINKING_TOKENS);
            let older = request.token_limit().map(|limit| limit.saturating_add(thinking.into()));
            body[NEWER_LIMIT] = json!(request.option(NEWER_LIMIT).as_u64().or(older));
        }
        for &name in unsupported {
            body[name] = Value::Null;
        }
        Ok((json::without_nulls(body), Unchanged))
    }
}

/// Every server knows the role `system`, and few its successor.
fn message(message: &Value) -> Value {
    let mut message = json::without_nulls(message.clone());
    if message["role"] == "developer" {
        message["role"] = json!("system");
    }
    message
}

pub(crate) struct Unchanged;

impl Reader for Unchanged {
    fn completion(&mut self, answer: Value, _: &Progress) -> Result<Value> {
        Ok(answer)
    }

    fn chunk(&mut self, data: &str, progress: &Progress) -> Result<Option<Value>> {
        let chunk = (!progress.ended).then(|| json::parse(data)).transpose()?;
        Ok(chunk.filter(Value::is_object))
    }

    fn thoughts(self) -> Thoughts {
        Thoughts::new()
    }
}
