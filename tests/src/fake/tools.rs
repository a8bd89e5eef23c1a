//! The rules of tools and images that both formats share.

use serde_json::Value;

use super::server::{Checked, require};

/// A call that the fake model makes.
#[derive(Debug, Clone)]
pub(super) struct ToolCall {
    pub id: String,
    pub name: String,
    pub arguments: Value,
}

impl ToolCall {
    /// The arguments in the pieces that a stream sends.
    pub fn pieces(&self) -> Vec<String> {
        self.arguments.to_string().split_inclusive([':', ',']).map(Into::into).collect()
    }
}

/// The tool calls of a conversation, each of which needs one result before anything else is said.
#[derive(Default)]
pub(super) struct OpenCalls(Vec<String>);

impl OpenCalls {
    pub fn open(&mut self, id: &Value) -> Checked {
        self.0.push(identifier(id)?.into());
        Ok(())
    }

    pub fn answer(&mut self, id: &Value) -> Checked {
        let open = self.0.len();
        self.0.retain(|call| call != id);
        require(self.0.len() < open, "a result must follow its call")
    }

    pub fn require_none(&self) -> Checked {
        require(self.0.is_empty(), "each call must be followed by its result")
    }
}

pub(super) fn identifier(value: &Value) -> Checked<&str> {
    let text = value.as_str().unwrap_or_default();
    let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    require(is_plain && (1..=64).contains(&text.len()), "a name or id is not valid").map(|()| text)
}

pub(super) fn check_image(media_type: &str, data: &str) -> Checked {
    let types = ["image/png", "image/jpeg", "image/gif", "image/webp"];
    let is_base64 = data.chars().all(|c| c.is_ascii_alphanumeric() || "+/=".contains(c));
    require(types.contains(&media_type) && is_base64 && !data.is_empty(), "the image is not valid")
}
