//! The server's side of Anthropic Messages.

use axum::http::HeaderMap;
use keepsake_models::Stop;
use serde_json::{Value, json};

use super::chat::{Answer, ChatRequest, Format, split_last};
use super::claude_messages::{self, check_tools, text};
use super::schema;
use super::server::{Checked, Refusal, check_fields, items, require, tokens};
use super::tools::ToolCall;

const MODELS: [&str; 2] = ["claude-sonnet-5-6", "claude-haiku-5-5"];
/// Sampling options are not among them, nor are thinking budgets.
const FIELDS: &[&str] = &[
    "model",
    "max_tokens",
    "messages",
    "system",
    "stream",
    "output_config",
    "cache_control",
    "tools",
    "tool_choice",
    "stop_sequences",
];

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

        check_tools(&body)?;
        items(&body["stop_sequences"]).iter().try_for_each(|stop| text(stop).map(drop))?;
        let (spoken, tool_results) = claude_messages::read(&body)?;
        let (history, message) = split_last(spoken)?;
        let system = body.get("system").map(text).transpose()?.unwrap_or_default();
        let schema = body.get("output_config").map(output_schema).transpose()?.flatten();
        Ok(ChatRequest {
            model,
            system,
            history,
            message,
            tool_results,
            max_tokens,
            schema,
            raw: body,
        })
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
        let thinking =
            json!({"type": "thinking", "thinking": "Let me see.", "signature": signature(request)});
        let texts = answer.pieces().map(|text| json!({"type": "text", "text": text}));
        let calls = answer.calls.iter().map(|call| tool_use(call, &call.arguments));
        json!({
            "type": "message",
            "role": "assistant",
            "model": request.model,
            "content": Value::from_iter([thinking].into_iter().chain(texts).chain(calls)),
            "stop_reason": stop_reason(answer),
            "usage": usage(request, answer.pieces().count()),
        })
    }

    fn events(request: &ChatRequest, answer: &Answer) -> [Vec<String>; 3] {
        let event = |kind: &str, mut data: Value| {
            data["type"] = json!(kind);
            format!("event: {kind}\ndata: {data}\n\n")
        };
        let start = |index: usize, block: Value| {
            event("content_block_start", json!({"index": index, "content_block": block}))
        };
        let add = |index: usize, delta: Value| {
            event("content_block_delta", json!({"index": index, "delta": delta}))
        };
        let delta = |index: usize, kind: &str, text: &str| {
            add(index, json!({"type": format!("{kind}_delta"), kind: text}))
        };
        let stop = |index: usize| event("content_block_stop", json!({"index": index}));
        let end = json!({
            "delta": {"stop_reason": stop_reason(answer)},
            "usage": {"output_tokens": answer.pieces().count()},
        });
        let before = vec![
            event("message_start", json!({"message": {"content": [], "usage": usage(request, 0)}})),
            start(0, json!({"type": "thinking", "thinking": ""})),
            delta(0, "thinking", "Let me see."),
            delta(0, "signature", &signature(request)),
            stop(0),
            event("ping", json!({})),
            start(1, json!({"type": "text", "text": ""})),
        ];
        let mut pieces: Vec<_> = answer.pieces().map(|text| delta(1, "text", text)).collect();
        for (call, index) in answer.calls.iter().zip(2..) {
            pieces.push(stop(index - 1) + &start(index, tool_use(call, &json!({}))));
            // A call without arguments streams none.
            let written = call.pieces().into_iter().map(|piece| piece.replace("{}", ""));
            let partial = |json| json!({"type": "input_json_delta", "partial_json": json});
            pieces.extend(written.map(|json| add(index, partial(json))));
        }
        let last = stop(1 + answer.calls.len());
        [before, pieces, vec![last, event("message_delta", end), event("message_stop", json!({}))]]
    }
}

fn signature(request: &ChatRequest) -> String {
    claude_messages::signature(&request.raw, items(&request.raw["messages"]).len())
}

fn tool_use(call: &ToolCall, input: &Value) -> Value {
    json!({"type": "tool_use", "id": call.id, "name": call.name, "input": input})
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
        Stop::Done if !answer.calls.is_empty() => "tool_use",
        Stop::Done => "end_turn",
        Stop::Length => "max_tokens",
        Stop::Refused => "refusal",
        Stop::Invalid => "schema_enforcement_failed",
    }
}
