//! A request in OpenAI's format, as Claude takes it. Claude has no sampling options.

use serde_json::{Value, json};

use super::claude_answer::ClaudeAnswer;
use super::claude_messages::Conversation;
use super::{Completion, Relay, Unsupported, claude_schema, items};
use crate::chat::anthropic::{Anthropic, MAX_OUTPUT_TOKENS, text_block};
use crate::chat::client::{AMPLE_THINKING_TOKENS, Options};
use crate::error::Kind;
use crate::http::json;
use crate::{Error, Result};

/// Claude needs a limit, where OpenAI needs none.
const DEFAULT_REPLY_TOKENS: u64 = 16_384;
const JSON_ONLY: &str = "Reply with one JSON object and nothing else, not even a code fence.";

impl Relay for Anthropic {
    type Reader = ClaudeAnswer;
    const DISPENSABLE: &[&str] = &["tool_choice"];

    fn translate(
        options: &Options,
        request: &Completion,
        unsupported: &Unsupported,
    ) -> Result<(Value, ClaudeAnswer)> {
        refuse_what_claude_lacks(request)?;
        let mut conversation = Conversation::read(items(request.option("messages")))?;
        let mut output = json!({"effort": effort(options, request)});
        let format = request.option("response_format");
        match (format["type"].as_str(), format["json_schema"].get("schema")) {
            (Some("json_schema"), Some(schema)) => {
                let schema = claude_schema::supported(schema);
                output["format"] = json!({"type": "json_schema", "schema": schema});
            }
            (Some("json_schema" | "json_object"), _) => conversation.system.push(JSON_ONLY.into()),
            _ => {}
        }

        let tools: Vec<_> =
            items(request.option("tools")).iter().map(tool).collect::<Result<_>>()?;
        let choice = (!tools.is_empty()).then(|| tool_choice(request)).transpose()?;
        let choice = choice.map(|mut choice| {
            if unsupported.contains("tool_choice") {
                conversation.remind(ask_instead(&mut choice));
            }
            choice
        });
        let system = conversation.system.join("\n\n");
        let (messages, prefix) = conversation.finish(&json!([system, tools]), &request.thoughts);

        let thinking = options.thinking_tokens.unwrap_or(AMPLE_THINKING_TOKENS);
        let limit = request.token_limit().unwrap_or(DEFAULT_REPLY_TOKENS);
        let (output, stops) = (json::without_nulls(output), stop_sequences(request));
        let body = json!({
            "model": options.model,
            "max_tokens": limit.saturating_add(thinking.into()).min(MAX_OUTPUT_TOKENS.into()),
            "system": (!system.is_empty()).then(|| text_block(&system, true)),
            "messages": messages,
            "tools": (!tools.is_empty()).then_some(tools),
            "tool_choice": choice,
            "stop_sequences": (!stops.is_empty()).then_some(stops),
            "output_config": (output != json!({})).then_some(output),
            "stream": request.streams(),
        });
        Ok((json::without_nulls(body), ClaudeAnswer::new(prefix)))
    }
}

pub(super) fn lacks(what: &str) -> Error {
    Error::new(Kind::Refused, format!("Claude does not take {what}"))
}

fn refuse_what_claude_lacks(request: &Completion) -> Result<()> {
    let is_set = |name| !request.option(name).is_null();
    let asked = [
        (request.option("n").as_u64() > Some(1), "`n` above 1"),
        (request.option("logprobs") == true, "`logprobs`"),
        (is_set("audio"), "`audio`"),
        (is_set("web_search_options"), "`web_search_options`"),
        (is_set("functions"), "`functions`; send `tools`"),
    ];
    asked.into_iter().find(|(is_asked, _)| *is_asked).map_or(Ok(()), |(_, what)| Err(lacks(what)))
}

fn effort<'a>(options: &'a Options, request: &'a Completion) -> Option<&'a str> {
    match request.option("reasoning_effort").as_str() {
        Some("none" | "minimal") => Some("low"),
        asked => asked.or(options.effort.as_deref()),
    }
}

/// Claude refuses one that is only white space.
fn stop_sequences(request: &Completion) -> Vec<&str> {
    let stop = request.option("stop");
    let all = items(stop).iter().chain([stop]).filter_map(Value::as_str);
    all.filter(|sequence| !sequence.trim().is_empty()).collect()
}

fn tool(tool: &Value) -> Result<Value> {
    let function = tool.get("function").ok_or_else(|| lacks("tools other than functions"))?;
    let mut schema = function["parameters"].as_object().cloned().unwrap_or_default();
    schema.entry("type").or_insert(json!("object"));
    Ok(json::without_nulls(json!({
        "name": function["name"],
        "description": function["description"],
        "input_schema": schema,
    })))
}

fn tool_choice(request: &Completion) -> Result<Value> {
    let asked = request.option("tool_choice");
    let mut choice = match (asked.as_str(), asked["function"]["name"].as_str()) {
        (Some("none"), _) => return Ok(json!({"type": "none"})),
        (Some("required"), _) => json!({"type": "any"}),
        (_, Some(name)) => json!({"type": "tool", "name": name}),
        _ if asked.is_null() || asked == "auto" => json!({"type": "auto"}),
        _ => return Err(lacks("this `tool_choice`")),
    };
    if request.option("parallel_tool_calls") == false {
        choice["disable_parallel_tool_use"] = json!(true);
    }
    Ok(choice)
}

/// For a model that cannot be forced to call a tool: frees the choice, and gives words that ask.
fn ask_instead(choice: &mut Value) -> Option<String> {
    let words = match choice["type"].as_str()? {
        "any" => "Respond by calling one of your tools.".into(),
        "tool" => format!("Respond by calling the tool {}.", choice["name"]),
        _ => return None,
    };
    choice["type"] = json!("auto");
    choice.as_object_mut()?.shift_remove("name");
    Some(words)
}
