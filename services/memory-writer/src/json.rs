//! The JSON that every job sends to the model and reads from it.

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

/// How many opening braces are tried, which keeps the time linear in the text.
const STARTS_TRIED: usize = 64;

/// The first object in `text` that is a `T`. A server without schemas may have wrapped it.
pub fn parse<T: DeserializeOwned>(text: &str) -> Option<T> {
    // A server that does not part the model's reasoning from its answer leaves drafts before this.
    let text = text
        .rsplit_once("</think>")
        .filter(|_| !text.starts_with('{'))
        .map_or(text, |(_, rest)| rest);
    text.match_indices('{').take(STARTS_TRIED).find_map(|(start, _)| {
        serde_json::Deserializer::from_str(&text[start..]).into_iter().next()?.ok()
    })
}

/// The start and the end of a long text.
pub fn clip(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.to_owned();
    }
    let (head, tail) =
        (text.floor_char_boundary(bytes / 2), text.ceil_char_boundary(text.len() - bytes / 2));
    format!("{} […] {}", &text[..head], &text[tail..])
}

/// The schema of an object that has exactly these properties.
pub fn object(properties: Value) -> Value {
    let required: Vec<_> = properties.as_object().into_iter().flat_map(|all| all.keys()).collect();
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
}

pub fn list(items: &Value) -> Value {
    json!({ "type": "array", "items": items })
}
