//! What was said in a conversation that an app sends whole, as OpenAI's `messages`.

use std::collections::HashSet;

use keepsake_contract::{Fault, Reason};
use keepsake_recall::Role;
use keepsake_recall::text::{lexemes, sentences};
use keepsake_store::turns::NewTurn;
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::calls::capture::clean;
use crate::secrets;

const MAX_MESSAGES: usize = 10_000;
/// Stands for a user's message that has no text, so that its reply has a place.
const ATTACHMENT: &str = "[attachment]";

pub(super) struct Transcript {
    /// What the user and the assistant said, as it would be stored.
    pub turns: Vec<NewTurn>,
    /// Which of `turns` is the user's last message, and which of the request's messages.
    pub last: Option<(usize, usize)>,
    /// A tool's result follows it.
    pub in_tool_loop: bool,
    /// Of the conversation up to that message, less system prompts, which may hold the time.
    pub digest: String,
    /// Every message's text as it was sent. A reply may repeat a secret from any of them.
    originals: Vec<String>,
}

impl Transcript {
    pub fn read(messages: &Value) -> Result<Self, Fault> {
        let messages = messages.as_array().filter(|messages| !messages.is_empty());
        let messages = messages.ok_or_else(|| {
            Reason::FieldMissing.in_field("messages", "must list a message or more")
        })?;
        if messages.len() > MAX_MESSAGES {
            let complaint = format!("has {} entries; the limit is {MAX_MESSAGES}", messages.len());
            return Err(Reason::FieldTooLarge.in_field("messages", complaint));
        }
        let (turns, last, in_tool_loop, digest, originals) = Default::default();
        let mut read = Self { turns, last, in_tool_loop, digest, originals };
        let (mut hash, mut hash_at_last) = (Sha256::new(), Sha256::new());
        for (at, message) in messages.iter().enumerate() {
            let invalid = |field, complaint| {
                Reason::FieldInvalid.in_field(&format!("messages[{at}].{field}"), complaint)
            };
            let content = &message["content"];
            let (text, has_attachment) = text_of(content)
                .ok_or_else(|| invalid("content", "must be a string or a list of parts"))?;
            let is_blank = text.trim().is_empty();
            match message["role"].as_str().unwrap_or_default() {
                "user" if has_attachment || !is_blank => {
                    hash.update(format!("user {content}"));
                    hash_at_last = hash.clone();
                    (read.last, read.in_tool_loop) = (Some((read.turns.len(), at)), false);
                    let said = if is_blank { ATTACHMENT } else { text.trim() };
                    read.turns.push(NewTurn::now(Role::User, said));
                }
                "assistant" if !is_blank => {
                    hash.update(format!("assistant {content}"));
                    read.turns.push(NewTurn::now(Role::Assistant, text.trim()));
                }
                "tool" | "function" => read.in_tool_loop = true,
                "user" | "assistant" | "system" | "developer" => {}
                _ => {
                    return Err(invalid(
                        "role",
                        "must be system, developer, user, assistant or tool",
                    ));
                }
            }
            read.originals.push(text);
        }
        read.digest = hex::encode(hash_at_last.finalize());
        clean(&mut read.turns);
        Ok(read)
    }

    /// A reply without the request's secrets, and without the sentences that would bring back a word
    /// that only the `doubtful` turns hold.
    pub fn storable(&mut self, mut text: String, doubtful: &[usize]) -> [NewTurn; 1] {
        secrets::redact(&mut self.originals.iter_mut().chain([&mut text]).collect::<Vec<_>>());
        let words_of = |at: usize| lexemes(&self.turns[at].text);
        let mut telltales: HashSet<_> = doubtful.iter().copied().flat_map(words_of).collect();
        if !telltales.is_empty() {
            let intact = (0..self.turns.len()).filter(|at| doubtful.binary_search(at).is_err());
            intact.flat_map(words_of).for_each(|word| _ = telltales.remove(&word));
            for sentence in sentences(&text).into_iter().rev() {
                if lexemes(&text[sentence.clone()]).iter().any(|word| telltales.contains(word)) {
                    text.replace_range(sentence, "");
                }
            }
        }
        let mut reply = [NewTurn::now(Role::Assistant, text.trim())];
        clean(&mut reply);
        reply
    }

    /// The user's last messages, which no reply stands between.
    pub fn unanswered(&self) -> std::ops::Range<usize> {
        let end = self.last.map_or(0, |(turn, _)| turn + 1);
        let reply = self.turns[..end].iter().rposition(|turn| turn.role != Role::User);
        reply.map_or(0, |at| at + 1)..end
    }
}

/// The text of a message's content, and whether it holds anything else.
fn text_of(content: &Value) -> Option<(String, bool)> {
    let (mut texts, mut has_attachment) = (Vec::new(), false);
    match content {
        Value::Null => {}
        Value::String(text) => texts.push(text.as_str()),
        Value::Array(parts) => {
            for part in parts {
                match part["type"].as_str()? {
                    "text" => texts.push(part["text"].as_str()?),
                    _ => has_attachment = true,
                }
            }
        }
        _ => return None,
    }
    Some((texts.join("\n").replace('\0', ""), has_attachment))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzz_transcripts() {
        let examples = [
            r#"[{"role": "system", "content": "a"}, {"role": "user", "content": " b\u0000"},
                {"role": "assistant", "content": null}, {"role": "tool", "content": "c"}]"#,
            r#"[{"role": "assistant", "content": "a"}, {"role": "user", "content": "b"},
                {"role": "user", "content": [{"type": "image_url"}, {"type": "text", "text": ""}]}]"#,
        ];
        keepsake_fuzz::text(&examples, |text| {
            let Ok(messages) = serde_json::from_str::<Value>(text) else { return };
            let Ok(read) = Transcript::read(&messages) else { return };
            assert!(read.turns.iter().all(|turn| !turn.text.contains('\0')));
            assert!(read.turns[read.unanswered()].iter().all(|turn| turn.role == Role::User));
            assert!(read.turns[read.unanswered().end..].iter().all(|turn| turn.role != Role::User));
            assert!(read.last.is_none_or(|(_, at)| messages[at]["role"] == "user"));
        });
    }
}
