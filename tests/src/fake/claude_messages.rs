//! What Anthropic requires of a request's messages and tools.

use std::hash::{DefaultHasher, Hash, Hasher};

use keepsake_models::Message;
use serde_json::{Value, json};

use super::server::{Checked, check_fields, items, require};
use super::tools::{OpenCalls, check_image, identifier};

/// The spoken messages, and the tools' results since the last. A tool loop counts as its start.
pub(super) fn read(body: &Value) -> Checked<(Vec<Message>, Vec<String>)> {
    let (mut spoken, mut results, mut calls) = (Vec::new(), Vec::new(), OpenCalls::default());
    let messages = items(&body["messages"]);
    for (at, message) in messages.iter().enumerate() {
        check_fields(message, &["role", "content"])?;
        let from_user = at % 2 == 0;
        let role = if from_user { "user" } else { "assistant" };
        require(message["role"] == role, "roles must alternate, starting with the user")?;
        let content = &message["content"];
        let plain = [json!({"type": "text", "text": content})];
        let (mut said, mut is_spoken) = (String::new(), false);
        for block in if items(content).is_empty() { &plain } else { items(content) } {
            match (block["type"].as_str().unwrap_or_default(), from_user) {
                ("tool_result", true) => {
                    check_fields(block, &["type", "tool_use_id", "content", "cache_control"])?;
                    calls.answer(&block["tool_use_id"])?;
                    results.push(block.get("content").map(text).transpose()?.unwrap_or_default());
                }
                ("tool_use", false) => {
                    check_fields(block, &["type", "id", "name", "input", "cache_control"])?;
                    require(block["input"].is_object(), "input must be an object")?;
                    calls.open(&block["id"])?;
                }
                ("thinking", false) => {
                    let is_bound = block["signature"] == signature(body, at) && said.is_empty();
                    require(is_bound, "The block is bound to a different conversation")?;
                }
                (kind, _) => {
                    calls.require_none()?;
                    is_spoken = true;
                    match kind {
                        "image" if from_user => image(block)?,
                        _ => said += &text(&json!([block]))?,
                    }
                }
            }
        }
        if from_user {
            calls.require_none()?;
        }
        if is_spoken && calls.require_none().is_ok() {
            results.clear();
            spoken.push(Message { from_user, text: said });
        }
    }
    require(messages.len() % 2 == 1, "the conversation must end with a user message")?;
    Ok((spoken, results))
}

/// Binds a thought to the system prompt, the tools and the `count` messages before it.
pub(super) fn signature(body: &Value, count: usize) -> String {
    let prefix = json!([body["system"], body["tools"], items(&body["messages"])[..count]]);
    let mut hasher = DefaultHasher::new();
    prefix.to_string().replace(r#","cache_control":{"type":"ephemeral"}"#, "").hash(&mut hasher);
    hasher.finish().to_string()
}

/// The text of a string or of text blocks, none of which may be blank.
pub(super) fn text(content: &Value) -> Checked<String> {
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

fn image(block: &Value) -> Checked {
    check_fields(block, &["type", "source", "cache_control"])?;
    let field = |name: &str| block["source"][name].as_str().unwrap_or_default();
    match field("type") {
        "url" => require(field("url").starts_with("https://"), "the image's URL is not valid"),
        "base64" => check_image(field("media_type"), field("data")),
        _ => require(false, "unexpected source type"),
    }
}

pub(super) fn check_tools(body: &Value) -> Checked {
    for tool in items(&body["tools"]) {
        check_fields(tool, &["name", "description", "input_schema"])?;
        identifier(&tool["name"])?;
        require(tool["input_schema"]["type"] == "object", "input_schema must be of an object")?;
    }
    let Some(choice) = body.get("tool_choice") else { return Ok(()) };
    require(body.get("tools").is_some(), "tool_choice needs tools")?;
    let is_forced = choice["type"] == "any" || choice["type"] == "tool";
    let refusal = r#"tool_choice: type "tool" and "any" are not supported for this model."#;
    require(!is_forced || body["model"] != "claude-sonnet-5-6", refusal)?;
    match choice["type"].as_str() {
        Some("auto" | "any") => check_fields(choice, &["type", "disable_parallel_tool_use"]),
        Some("tool") => check_fields(choice, &["type", "name", "disable_parallel_tool_use"]),
        _ => require(*choice == json!({"type": "none"}), "tool_choice: unexpected type"),
    }
}
