//! The messages of ChatGPT's and Claude's exports, and of plain `messages` lists, as rows.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::fields::{Alias, Field, Row, column};

/// What Claude's first messages name as their parent.
const CLAUDE_ROOT: &str = "00000000-0000-4000-8000-000000000000";
const TOOLS: &str = "tool calls and results";
const NO_TEXT: &str = "messages without text";

/// A node of a conversation's tree.
pub struct Message {
    pub id: Option<String>,
    pub parent: Parent,
    pub content: Content,
}

pub enum Parent {
    None,
    Id(String),
    /// The message before it in the file.
    Previous,
}

pub enum Content {
    Said(Row),
    Omitted(&'static str),
    /// It only joins others.
    Nothing,
}

pub fn chatgpt(id: &str, node: Value) -> Message {
    /// Private-use characters enclose a citation, which goes, or a name, which stays.
    static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"\u{E200}(?:\w*cite\u{E202}|entity\u{E202}\["[^"]*",\s*"([^"]*)")[^\u{E201}]*\u{E201}"#;
        Regex::new(pattern).expect("the pattern is valid")
    });
    let message = &node["message"];
    let (role, content) = (&message["author"]["role"], &message["content"]);
    let text = match &content["parts"] {
        Value::Array(parts) => text_of_blocks(parts),
        _ => content["text"].as_str().unwrap_or_default().into(),
    };
    let content = match content["content_type"].as_str() {
        _ if message.is_null() => Content::Nothing,
        _ if role == "system" => Content::Omitted("system messages"),
        _ if role == "tool" || message["recipient"].as_str().is_some_and(|to| to != "all") => {
            Content::Omitted(TOOLS)
        }
        _ if message["metadata"]["is_visually_hidden_from_conversation"] == true => {
            Content::Omitted("hidden messages")
        }
        Some("thoughts" | "reasoning_recap") => Content::Omitted("steps of reasoning"),
        _ => said(id, role, &MARKUP.replace_all(&text, "$1"), &message["create_time"]),
    };
    let parent = match node.get("parent") {
        Some(parent) => parent.as_str().map_or(Parent::None, |id| Parent::Id(id.into())),
        None if message.is_null() => Parent::None,
        // No node has this id, so the tree counts as broken.
        None => Parent::Id(String::new()),
    };
    Message { id: Some(id.into()), parent, content }
}

pub fn claude(message: Value) -> Message {
    // Beside blocks, `text` also holds the reasoning, and stand-ins for tool calls. It serves in
    // old exports, and where all that was said is in blocks of a kind that is not known here.
    let blocks = message["content"].as_array().map_or(&[][..], Vec::as_slice);
    let mut text = text_of_blocks(blocks);
    if text.is_empty() && (blocks.is_empty() || blocks.iter().any(|it| it["text"].is_string())) {
        text = message["text"].as_str().unwrap_or_default().into();
    }
    let parent = match message["parent_message_uuid"].as_str() {
        Some(CLAUDE_ROOT) => Parent::None,
        Some(id) => Parent::Id(id.into()),
        None => Parent::Previous,
    };
    let id = message["uuid"].as_str();
    let content = said(id.unwrap_or_default(), &message["sender"], &text, &message["created_at"]);
    Message { id: id.map(str::to_owned), parent, content }
}

pub fn plain(message: Value, aliases: &[Alias]) -> Message {
    let mut row = Row::default();
    for (name, value) in message.as_object().into_iter().flatten() {
        column(name, aliases).into_iter().for_each(|column| row.put(column, value.clone()));
    }
    let calls_tools = row.get(Field::Text).is_none() && message["tool_calls"].is_array();
    let content = if calls_tools { Content::Omitted(TOOLS) } else { Content::Said(row) };
    Message { id: None, parent: Parent::Previous, content }
}

fn said(id: &str, role: &Value, text: &str, time: &Value) -> Content {
    if text.trim().is_empty() {
        return Content::Omitted(NO_TEXT);
    }
    let mut row = Row::default();
    row.fill(Field::Id, Some(&id.into()));
    row.fill(Field::Role, Some(&role.as_str().unwrap_or("missing").into()));
    row.fill(Field::Text, Some(&text.into()));
    row.fill(Field::Time, Some(time).filter(|time| time.as_f64() != Some(0.0)));
    Content::Said(row)
}

/// The strings, text blocks and transcripts among the parts of a message.
pub fn text_of_blocks(blocks: &[Value]) -> String {
    let is_text = |block: &&Value| block["type"].as_str().is_none_or(|kind| kind.ends_with("text"));
    let texts = blocks.iter().filter(is_text).filter_map(|it| it.as_str().or(it["text"].as_str()));
    Vec::from_iter(texts.filter(|text| !text.trim().is_empty())).join("\n\n")
}
