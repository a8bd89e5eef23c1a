//! The server's side of Anthropic Messages.

use axum::http::HeaderMap;
use keepsake_models::{Message, Stop};
use serde_json::{Value, json};

use super::chat::{Answer, ChatRequest, Format, split_last};
use super::schema;
use super::server::{Checked, Refusal, check_fields, items, require, tokens};

const MODELS: [&str; 2] = ["claude-sonnet-5-6", "claude-haiku-5-5"];
/// Sampling options are not among them, nor are thinking budgets.
const FIELDS: &[&str] =
    &["model", "max_tokens", "messages", "system", "stream", "output_config", "cache_control"];

pub(super) struct Anthropic;

impl Format for Anthropic {
    fn read(headers: &HeaderMap, body: Value) -> Checked<ChatRequest> {
        let version = headers.get("anthropic-version");
        require(version.is_some_and(|it| it == "2026-10-21"), "anthropic-version is not valid")?;
        check_fields(&body, FIELDS)?;
        let model = body["model"].as_str().unwrap_or_default().to_owned();
        if !MODELS.contains(&model.as_str()) {
            return Err(Refusal::new(404, "not_found", format!("model: {model}")));
        }
        let max_tokens = body["max_tokens"].as_u64().unwrap_or(0);
        require((1..=128_000).contains(&max_tokens), "max_tokens is out of range")?;
        let breakpoints = body.to_string().matches(r#""cache_control":"#).count();
        require(breakpoints <= 4, "at most 4 blocks may have cache_control")?;

        let history = items(&body["messages"]).iter().map(|message| {
            check_fields(message, &["role", "content"])?;
            let from_user = message["role"] == "user";
            require(from_user || message["role"] == "assistant", "unexpected role")?;
            Ok(Message { from_user, text: text(&message["content"])? })
        });
        let (history, message) = split_last(history.collect::<Checked<_>>()?)?;
        let system = body.get("system").map(text).transpose()?.unwrap_or_default();
        let schema = body.get("output_config").map(output_schema).transpose()?.flatten();
        Ok(ChatRequest { model, system, history, message, max_tokens, schema, raw: body })
    }

    fn error(refusal: &Refusal) -> Value {
        let kind = match refusal.status {
            400 => "invalid_request_error",
            401 => "authentication_error",
            429 => "rate_limit_error",
            529 => "overloaded_error",
            _ => "api_error",
        };
        let details = json!({"error_code": refusal.code});
        let error = json!({"type": kind, "message": refusal.message, "details": details});
        json!({"type": "error", "error": error, "request_id": "req_1"})
    }

    fn answer(request: &ChatRequest, answer: &Answer) -> Value {
        let thinking = json!({"type": "thinking", "thinking": "Let me see.", "signature": "c2ln"});
        let texts = answer.pieces().map(|text| json!({"type": "text", "text": text}));
        json!({
            "type": "message",
            "role": "assistant",
            "model": request.model,
            "content": Value::from_iter([thinking].into_iter().chain(texts)),
            "stop_reason": stop_reason(answer),
            "usage": usage(request, answer.pieces().count()),
        })
    }

    fn events(request: &ChatRequest, answer: &Answer) -> [Vec<String>; 3] {
        let event = |kind: &str, mut data: Value| {
            data["type"] = json!(kind);
            format!("event: {kind}\ndata: {data}\n\n")
        };
        let start = |index: u8, kind: &str| {
            let block = json!({"type": kind, kind: ""});
            event("content_block_start", json!({"index": index, "content_block": block}))
        };
        let delta = |index: u8, kind: &str, text: &str| {
            let delta = json!({"type": format!("{kind}_delta"), kind: text});
            event("content_block_delta", json!({"index": index, "delta": delta}))
        };
        let stop = |index: u8| event("content_block_stop", json!({"index": index}));
        let end = json!({
            "delta": {"stop_reason": stop_reason(answer)},
            "usage": {"output_tokens": answer.pieces().count()},
        });
        let before = vec![
            event("message_start", json!({"message": {"content": [], "usage": usage(request, 0)}})),
            start(0, "thinking"),
            delta(0, "thinking", "Let me see."),
            delta(0, "signature", "c2ln"),
            stop(0),
            event("ping", json!({})),
            start(1, "text"),
        ];
        let after = vec![stop(1), event("message_delta", end), event("message_stop", json!({}))];
        [before, answer.pieces().map(|text| delta(1, "text", text)).collect(), after]
    }
}

/// The text of a string or of text blocks, none of which may be blank.
fn text(content: &Value) -> Checked<String> {
    let filled = |text: &Value| {
        let text = text.as_str().unwrap_or_default();
        require(!text.trim().is_empty(), "text content must not be blank").map(|()| text.to_owned())
    };
    if items(content).is_empty() {
        return filled(content);
    }
    let block = |block| {
        check_fields(block, &["type", "text", "cache_control"])?;
        require(block["type"] == "text", "unexpected block type")?;
        filled(&block["text"])
    };
    items(content).iter().map(block).collect()
}

fn output_schema(config: &Value) -> Checked<Option<Value>> {
    check_fields(config, &["effort", "format"])?;
    let Some(format) = config.get("format") else { return Ok(None) };
    check_fields(format, &["type", "schema"])?;
    require(format["type"] == "json_schema", "output_config.format: unexpected type")?;
    schema::check(&format["schema"], false)?;
    Ok(Some(format["schema"].clone()))
}

/// The system prompt counts as read from the cache, and the history as written to it.
fn usage(request: &ChatRequest, output_tokens: usize) -> Value {
    json!({
        "input_tokens": tokens(&request.message),
        "cache_read_input_tokens": tokens(&request.system),
        "cache_creation_input_tokens": request.history_tokens(),
        "output_tokens": output_tokens,
    })
}

fn stop_reason(answer: &Answer) -> &'static str {
    match answer.stop {
        Stop::Done => "end_turn",
        Stop::Length => "max_tokens",
        Stop::Refused => "refusal",
        Stop::Invalid => "schema_enforcement_failed",
    }
}
