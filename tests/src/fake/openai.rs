//! The server's side of OpenAI chat completions and embeddings.

use axum::http::HeaderMap;
use keepsake_models::Stop;
use serde_json::{Value, json};

use super::chat::{Answer, ChatRequest, Format, split_last};
use super::embeddings::{Caps, EmbeddingRequest, texts};
use super::server::{Checked, Refusal, check_fields, require, tokens};
use super::tools::ToolCall;
use super::{openai_messages, schema};

const FIELDS: &[&str] = &[
    "model",
    "messages",
    "max_tokens",
    "max_completion_tokens",
    "stream",
    "stream_options",
    "response_format",
    "reasoning_effort",
    "tools",
    "tool_choice",
    "parallel_tool_calls",
];
const SAMPLING: &[&str] =
    &["temperature", "top_p", "frequency_penalty", "presence_penalty", "seed", "stop"];
pub(super) const CAPS: Caps = Caps { texts: 2048, tokens: 300_000, tokens_per_text: 8192 };

pub(super) struct OpenAi;

impl Format for OpenAi {
    fn read(_: &HeaderMap, body: Value) -> Checked<ChatRequest> {
        check_fields(&body, &[FIELDS, SAMPLING].concat())?;
        require(body["temperature"].as_f64() <= Some(2.0), "Invalid 'temperature': above 2.")?;
        let model = body["model"].as_str().unwrap_or_default().to_owned();
        let limit = if model.starts_with("reasoning") {
            let advice = "'max_tokens' is not supported. Use 'max_completion_tokens' instead.";
            require(body.get("max_tokens").is_none(), advice)?;
            for option in SAMPLING {
                require(body.get(option).is_none(), format!("'{option}' is not supported."))?;
            }
            "max_completion_tokens"
        } else {
            "max_tokens"
        };
        let max_tokens = body[limit].as_u64().unwrap_or(u64::MAX);
        let streams = body["stream"] == true;
        require(streams || body.get("stream_options").is_none(), "stream_options needs stream")?;

        openai_messages::check_tools(&body)?;
        let (system, spoken, tool_results) = openai_messages::read(&body)?;
        let (history, message) = split_last(spoken)?;
        let format = body.get("response_format").filter(|format| format["type"] != "json_object");
        let schema = format.map(response_schema).transpose()?;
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
        let kind = if refusal.status < 500 { "invalid_request_error" } else { "server_error" };
        let code = refusal.code.replace("enforced_spend_limit_reached", "insufficient_quota");
        json!({"error": {"message": refusal.message, "type": kind, "param": null, "code": code}})
    }

    fn answer(request: &ChatRequest, answer: &Answer) -> Value {
        let mut message = json!({
            "role": "assistant",
            "reasoning": "Let me see.",
            "content": answer.text,
            "refusal": null,
        });
        if !answer.calls.is_empty() {
            let calls = answer.calls.iter().map(|it| tool_call(it, &it.arguments.to_string()));
            message["tool_calls"] = calls.collect();
        }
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
        let mut deltas: Vec<_> = answer.pieces().map(|text| json!({"content": text})).collect();
        for (index, call) in answer.calls.iter().enumerate() {
            let pieces = call.pieces().into_iter().map(|it| json!({"function": {"arguments": it}}));
            for mut piece in [tool_call(call, "")].into_iter().chain(pieces) {
                piece["index"] = json!(index);
                deltas.push(json!({"tool_calls": [piece]}));
            }
        }
        [before, deltas.into_iter().map(|delta| chunk(delta, None)).collect(), after]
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

fn tool_call(call: &ToolCall, arguments: &str) -> Value {
    let function = json!({"name": call.name, "arguments": arguments});
    json!({"id": call.id, "type": "function", "function": function})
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
    let output = answer.pieces().count();
    json!({"prompt_tokens": input, "completion_tokens": output, "total_tokens": input + output})
}

fn finish_reason(answer: &Answer) -> &'static str {
    match answer.stop {
        Stop::Done if !answer.calls.is_empty() => "tool_calls",
        Stop::Done => "stop",
        Stop::Length => "length",
        Stop::Refused => "content_filter",
        Stop::Invalid => "tool_calls",
    }
}
