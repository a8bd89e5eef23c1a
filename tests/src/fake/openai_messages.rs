//! What OpenAI requires of a request's messages and tools.

use keepsake_models::Message;
use serde_json::Value;

use super::server::{Checked, check_fields, items, require};
use super::tools::{OpenCalls, check_image, identifier};

/// The system prompt, the spoken messages, and the tools' results since the last of those.
pub(super) fn read(body: &Value) -> Checked<(String, Vec<Message>, Vec<String>)> {
    let (mut system, mut spoken, mut results) = (Vec::new(), Vec::new(), Vec::new());
    let mut calls = OpenCalls::default();
    for message in items(&body["messages"]) {
        // A server takes back the fields that it gave out.
        let known = ["role", "content", "name", "tool_calls", "tool_call_id", "reasoning"];
        check_fields(message, &[&known[..], &["reasoning_content"]].concat())?;
        if message["role"] == "tool" {
            calls.answer(&message["tool_call_id"])?;
            results.push(text(message)?);
            continue;
        }
        calls.require_none()?;
        match (message["role"].as_str().unwrap_or_default(), items(&message["tool_calls"])) {
            ("system", _) if spoken.is_empty() => system.push(text(message)?),
            (role @ ("user" | "assistant"), []) => {
                results.clear();
                spoken.push(Message { from_user: role == "user", text: text(message)? });
            }
            ("assistant", made) => {
                for call in made {
                    require(call["function"]["arguments"].is_string(), "arguments is a string")?;
                    calls.open(&call["id"])?;
                }
            }
            _ => require(false, "unexpected role")?,
        }
    }
    calls.require_none()?;
    Ok((system.join("\n\n"), spoken, results))
}

fn text(message: &Value) -> Checked<String> {
    let mut text = message["content"].as_str().unwrap_or_default().to_owned();
    let mut has_image = false;
    for part in items(&message["content"]) {
        match (part["type"].as_str(), part["image_url"]["url"].as_str()) {
            (Some("text"), _) => text += part["text"].as_str().unwrap_or_default(),
            (Some("image_url"), Some(url)) if message["role"] == "user" => {
                has_image = true;
                match url.strip_prefix("data:").and_then(|it| it.split_once(";base64,")) {
                    Some((media_type, data)) => check_image(media_type, data)?,
                    None => require(url.starts_with("https://"), "the image's URL is not valid")?,
                }
            }
            _ => require(false, "unexpected part")?,
        }
    }
    require(has_image || !text.trim().is_empty(), "content must not be blank").map(|()| text)
}

pub(super) fn check_tools(body: &Value) -> Checked {
    for tool in items(&body["tools"]) {
        require(tool["type"] == "function", "a tool must be a function")?;
        check_fields(&tool["function"], &["name", "description", "parameters", "strict"])?;
        identifier(&tool["function"]["name"])?;
    }
    let chooses = ["tool_choice", "parallel_tool_calls"].iter().any(|it| body.get(it).is_some());
    require(!chooses || body.get("tools").is_some(), "tool_choice needs tools")
}
