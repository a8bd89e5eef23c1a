//! OpenAI's messages as Claude's: roles alternate, and the user speaks first and last.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::claude_request::lacks;
use super::{Thoughts, items};
use crate::Result;
use crate::http::json;

#[derive(Default)]
pub(super) struct Conversation {
    pub system: Vec<String>,
    messages: Vec<(&'static str, Vec<Value>)>,
    /// The message and block that come last before the user's last message.
    end_of_prefix: Option<(usize, usize)>,
}

/// A digest of all that precedes an answer. Claude refuses a thought after anything else.
#[derive(Clone)]
pub(super) struct Prefix(Sha256);

impl Prefix {
    /// The name of the thoughts that led to the tool call `id`.
    pub fn key(&self, id: &Value) -> String {
        hex::encode(self.0.clone().chain_update(id.to_string()).finalize())
    }
}

impl Conversation {
    pub fn read(messages: &[Value]) -> Result<Self> {
        let mut read = Self::default();
        for message in messages {
            let mut blocks = blocks(&message["content"])?;
            match message["role"].as_str().unwrap_or_default() {
                "system" | "developer" => {
                    let texts = blocks.iter().filter_map(|block| block["text"].as_str());
                    read.system.extend(texts.map(Into::into));
                }
                "user" => {
                    let last = read.messages.iter().enumerate().next_back();
                    read.end_of_prefix = last.map(|(at, (_, blocks))| (at, blocks.len() - 1));
                    read.add("user", blocks);
                }
                "assistant" => {
                    blocks.extend(items(&message["tool_calls"]).iter().map(tool_use));
                    read.add("assistant", blocks);
                }
                "tool" => read.add("user", vec![tool_result(message, blocks)]),
                _ => return Err(lacks("the role `function`; send `tools`")),
            }
        }
        if read.messages.last().is_none_or(|(role, _)| *role != "user") {
            read.add("user", vec![text("Continue.")]);
        }
        Ok(read)
    }

    /// Adds words to the end of the last message.
    pub fn remind(&mut self, words: Option<String>) {
        self.add("user", words.iter().map(|words| text(words)).collect());
    }

    /// The messages, with those `thoughts` that still follow what they were bound to. `preamble`
    /// is what else the model sees.
    pub fn finish(self, preamble: &Value, thoughts: &Thoughts) -> (Vec<Value>, Prefix) {
        let mut prefix = Prefix(Sha256::new_with_prefix(preamble.to_string()));
        let mut messages = Vec::new();
        for (at, (role, mut blocks)) in self.messages.into_iter().enumerate() {
            let call = blocks.iter().find(|block| block["type"] == "tool_use");
            let thought = call.and_then(|call| thoughts.get(&prefix.key(&call["id"])));
            prefix.0.update(json!([thought, blocks]).to_string());
            if let Some((_, block)) = self.end_of_prefix.filter(|end| end.0 == at) {
                blocks[block]["cache_control"] = json!({"type": "ephemeral"});
            }
            let content: Value = thought.into_iter().flatten().cloned().chain(blocks).collect();
            messages.push(json!({"role": role, "content": content}));
        }
        (messages, prefix)
    }

    fn add(&mut self, role: &'static str, blocks: Vec<Value>) {
        match self.messages.last_mut() {
            _ if blocks.is_empty() => {}
            Some((last, earlier)) if *last == role => earlier.extend(blocks),
            None if role == "assistant" => {
                self.messages.extend([("user", vec![text("Begin.")]), (role, blocks)]);
            }
            _ => self.messages.push((role, blocks)),
        }
    }
}

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

/// Claude refuses a blank text.
fn blocks(content: &Value) -> Result<Vec<Value>> {
    let parts = items(content).iter().map(block);
    let mut blocks: Vec<_> = content.as_str().map(text).map(Ok).into_iter().chain(parts).collect();
    let is_blank = |block: &Value| block["text"].as_str().is_some_and(|it| it.trim().is_empty());
    blocks.retain(|block| !block.as_ref().is_ok_and(is_blank));
    blocks.into_iter().collect()
}

fn block(part: &Value) -> Result<Value> {
    let attached = |kind: &str, url: &Value| {
        let source = url.as_str().and_then(source);
        let source = source.ok_or_else(|| lacks("an attachment that is no base64 or web URL"))?;
        Ok(json!({"type": kind, "source": source}))
    };
    match part["type"].as_str().unwrap_or_default() {
        kind @ ("text" | "refusal") => Ok(text(part[kind].as_str().unwrap_or_default())),
        "image_url" => {
            attached("image", part["image_url"].get("url").unwrap_or(&part["image_url"]))
        }
        "file" => attached("document", &part["file"]["file_data"]),
        _ => Err(lacks("content other than text, images and files")),
    }
}

/// The provider fetches a web URL; Keepsake never does.
fn source(url: &str) -> Option<Value> {
    if url.starts_with("https://") || url.starts_with("http://") {
        return Some(json!({"type": "url", "url": url}));
    }
    let (head, data) = url.strip_prefix("data:")?.split_once(";base64,")?;
    let media_type = head.split(';').next()?.to_lowercase().replace("image/jpg", "image/jpeg");
    Some(json!({"type": "base64", "media_type": media_type, "data": data}))
}

fn tool_use(call: &Value) -> Value {
    let input = match call["function"]["arguments"].as_str().unwrap_or_default().trim() {
        "" => json!({}),
        written => (json::parse(written).ok().filter(Value::is_object))
            .unwrap_or_else(|| json!({"arguments": written})),
    };
    let (id, name) = (call_id(&call["id"]), &call["function"]["name"]);
    json!({"type": "tool_use", "id": id, "name": name, "input": input})
}

fn tool_result(message: &Value, blocks: Vec<Value>) -> Value {
    json::without_nulls(json!({
        "type": "tool_result",
        "tool_use_id": call_id(&message["tool_call_id"]),
        "content": (!blocks.is_empty()).then_some(blocks),
    }))
}

/// Another provider's id, in the characters that Claude allows.
fn call_id(id: &Value) -> String {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || c == '-';
    id.as_str().unwrap_or_default().replace(|c| !is_allowed(c), "_")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn any_message() -> impl Strategy<Value = Value> {
        let roles = prop::sample::select(&["system", "developer", "user", "assistant", "tool"]);
        (roles, "( |a|豆){0,2}", any::<bool>(), r#"(\{\}|\[|"| ){0,2}"#).prop_map(
            |(role, words, in_parts, arguments)| {
                let content = if in_parts { json!([text(&words)]) } else { json!(words) };
                let call = json!({"id": "a.b", "function": {"name": "f", "arguments": arguments}});
                json!({"role": role, "content": content, "tool_calls": in_parts.then_some([call])})
            },
        )
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_messages_alternate_and_lose_no_word(
            sent in prop::collection::vec(any_message(), 0..7),
        ) {
            let conversation = Conversation::read(&sent)?;
            let system = conversation.system.concat();
            let (messages, _) = conversation.finish(&Value::Null, &Thoughts::new());
            prop_assert_eq!(messages.len() % 2, 1);
            for (at, message) in messages.iter().enumerate() {
                prop_assert_eq!(&message["role"], ["user", "assistant"][at % 2]);
                prop_assert!(!items(&message["content"]).is_empty());
                for block in items(&message["content"]) {
                    prop_assert!(block["text"].as_str().is_none_or(|it| !it.trim().is_empty()));
                    prop_assert!(block.get("input").is_none_or(Value::is_object));
                }
            }
            let beans = |all: Value| all.to_string().matches('豆').count();
            prop_assert_eq!(beans(json!([system, messages])), beans(json!(sent)));
        }
    }
}
