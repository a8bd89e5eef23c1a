//! The server's side of OpenAI chat completions and embeddings.

use axum::http::HeaderMap;
use keepsake_models::{Message, Stop};
use serde_json::{Value, json};

use super::chat::{Answer, ChatRequest, Format, split_last};
use super::embeddings::{Caps, EmbeddingRequest, texts};
use super::schema;
use super::server::{Checked, Refusal, check_fields, items, require, tokens};

const FIELDS: &[&str] = &[
    "model",
    "messages",
    "max_tokens",
    "max_completion_tokens",
    "stream",
    "stream_options",
    "response_format",
    "reasoning_effort",
    "temperature",
];
pub(super) const CAPS: Caps = Caps { texts: 2048, tokens: 300_000, tokens_per_text: 8192 };

pub(super) struct OpenAi;

impl Format for OpenAi {
    fn read(_: &HeaderMap, body: Value) -> Checked<ChatRequest> {
        check_fields(&body, FIELDS)?;
        let model = body["model"].as_str().unwrap_or_default().to_owned();
        let limit = if model.starts_with("reasoning") {
            let advice = "'max_tokens' is not supported. Use 'max_completion_tokens' instead.";
            require(body.get("max_tokens").is_none(), advice)?;
            require(body.get("temperature").is_none(), "'temperature' is not supported.")?;
            "max_completion_tokens"
        } else {
            "max_tokens"
        };
        let max_tokens = body[limit].as_u64().unwrap_or(u64::MAX);
        let streams = body["stream"] == true;
        require(streams || body.get("stream_options").is_none(), "stream_options needs stream")?;

        let mut messages = items(&body["messages"]).iter().peekable();
        let system = messages.next_if(|message| message["role"] == "system");
        let system = system.map(text).transpose()?.unwrap_or_default();
        let history = messages.map(|message| {
            let from_user = message["role"] == "user";
            require(from_user || message["role"] == "assistant", "unexpected role")?;
            Ok(Message { from_user, text: text(message)? })
        });
        let (history, message) = split_last(history.collect::<Checked<_>>()?)?;
        let schema = body.get("response_format").map(response_schema).transpose()?;
        Ok(ChatRequest { model, system, history, message, max_tokens, schema, raw: body })
    }

    fn error(refusal: &Refusal) -> Value {
        let kind = if refusal.status < 500 { "invalid_request_error" } else { "server_error" };
        let code = refusal.code.replace("enforced_spend_limit_reached", "insufficient_quota");
        json!({"error": {"message": refusal.message, "type": kind, "param": null, "code": code}})
    }

    fn answer(request: &ChatRequest, answer: &Answer) -> Value {
        let message = json!({
            "role": "assistant",
            "reasoning": "Let me see.",
            "content": answer.text,
            "refusal": null,
        });
        let choice =
            json!({"index": 0, "message": message, "finish_reason": finish_reason(answer)});
        json!({"object": "chat.completion", "choices": [choice], "usage": usage(request, answer)})
    }

    fn events(request: &ChatRequest, answer: &Answer) -> [Vec<String>; 3] {
        let chunk = |delta: Value, finish: Option<&str>| {
            let choice = json!({"index": 0, "delta": delta, "finish_reason": finish});
            format!("data: {}\n\n", json!({"choices": [choice], "usage": null}))
        };
        let before = vec![
            chunk(json!({"role": "assistant", "content": null, "refusal": null}), None),
            ": keep-alive\n\n".into(),
            chunk(json!({"reasoning_content": "Let me see."}), None),
        ];
        let mut after = vec![chunk(json!({}), Some(finish_reason(answer)))];
        if request.raw["stream_options"]["include_usage"] == true {
            let last = json!({"choices": [], "usage": usage(request, answer)});
            after.push(format!("data: {last}\n\n"));
        }
        after.push("data: [DONE]\n\n".into());
        [before, answer.pieces().map(|text| chunk(json!({"content": text}), None)).collect(), after]
    }
}

pub(super) fn read_embedding(body: Value, caps: Caps) -> Checked<EmbeddingRequest> {
    check_fields(&body, &["model", "input", "dimensions"])?;
    require(body["model"].is_string(), "model is required")?;
    let texts = texts(&body["input"], caps)?;
    let fit = texts.iter().all(|text| tokens(text) <= caps.tokens_per_text);
    require(fit, format!("The maximum context length is {} tokens", caps.tokens_per_text))?;
    let dimensions = body["dimensions"].as_u64().map(|it| it as usize);
    Ok(EmbeddingRequest { texts, dimensions, raw: body })
}

fn text(message: &Value) -> Checked<String> {
    check_fields(message, &["role", "content"])?;
    let text = message["content"].as_str().unwrap_or_default();
    require(!text.trim().is_empty(), "content must not be blank")?;
    Ok(text.to_owned())
}

fn response_schema(format: &Value) -> Checked<Value> {
    check_fields(format, &["type", "json_schema"])?;
    let named = &format["json_schema"];
    let nested = format["type"] == "json_schema" && named["name"].is_string();
    require(nested, "response_format needs json_schema.name")?;
    schema::check(&named["schema"], named["strict"] == true)?;
    Ok(named["schema"].clone())
}

fn usage(request: &ChatRequest, answer: &Answer) -> Value {
    let input = tokens(&request.system) + request.history_tokens() + tokens(&request.message);
    json!({"prompt_tokens": input, "completion_tokens": answer.pieces().count()})
}

fn finish_reason(answer: &Answer) -> &'static str {
    match answer.stop {
        Stop::Done => "stop",
        Stop::Length => "length",
        Stop::Refused => "content_filter",
        Stop::Invalid => "tool_calls",
    }
}
