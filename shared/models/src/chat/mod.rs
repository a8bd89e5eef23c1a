//! Chat models: the provider-neutral types. Each wire format has a module of its own.

pub(crate) mod anthropic;
pub(crate) mod client;
mod decode;
pub(crate) mod openai;
pub(crate) mod relay;
mod think;

use async_trait::async_trait;
use futures::stream::BoxStream;

use self::relay::{Completion, Relayed};
use crate::error::Kind;
use crate::{Error, Result};

/// A model that answers a prompt. Dropping a future or a stream cancels its call.
#[async_trait]
pub trait ChatModel: Send + Sync {
    fn name(&self) -> &str;

    /// The answer in pieces, then one [`Event::End`]. A stream that is cut ends in an error.
    async fn stream(&self, prompt: &Prompt) -> Result<BoxStream<'static, Result<Event>>>;

    /// The whole answer. With a schema, its JSON holds no `\u0000` and no lone surrogate.
    async fn complete(&self, prompt: &Prompt) -> Result<Reply>;

    /// Answers an app's own request: its parts, then one [`Relayed::End`].
    async fn relay(&self, request: &Completion) -> Result<BoxStream<'static, Result<Relayed>>>;
}

#[derive(Debug, Clone, PartialEq)]
pub struct Prompt {
    /// With `history`, the prefix that a provider may cache.
    pub system: String,
    pub history: Vec<Message>,
    /// The last user message. It follows the cached prefix, so recalled context belongs here.
    pub message: String,
    /// The room for the visible answer. The provider adds room for thinking.
    pub max_tokens: u32,
    /// A JSON schema that the answer must follow.
    pub schema: Option<serde_json::Value>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Message {
    pub from_user: bool,
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Event {
    Text(String),
    End { stop: Stop, usage: Usage },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reply {
    pub text: String,
    pub stop: Stop,
    pub usage: Usage,
}

/// Why an answer ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    Done,
    /// It ran out of tokens.
    Length,
    Refused,
    /// It broke the schema, or holds no text.
    Invalid,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Usage {
    /// Cached tokens included.
    pub input_tokens: u64,
    /// Thinking included.
    pub output_tokens: u64,
}

impl Default for Prompt {
    fn default() -> Self {
        let (system, history, message) = Default::default();
        Self { system, history, message, max_tokens: 1024, schema: None }
    }
}

impl Prompt {
    /// The history and the message as every provider accepts them: none is blank, roles alternate,
    /// and the user speaks first and last.
    fn conversation(&self) -> Result<Vec<Message>> {
        if self.message.trim().is_empty() {
            return Err(Error::new(Kind::Refused, "the message is blank"));
        }
        let history = self.history.iter().map(|it| (it.from_user, &it.text));
        let spoken = history
            .chain([(true, &self.message)])
            .filter(|(_, text)| !text.trim().is_empty())
            .skip_while(|(from_user, _)| !from_user);
        let mut messages: Vec<Message> = Vec::new();
        for (from_user, text) in spoken {
            match messages.last_mut() {
                Some(last) if last.from_user == from_user => last.text.extend(["\n\n", text]),
                _ => messages.push(Message { from_user, text: text.clone() }),
            }
        }
        Ok(messages)
    }

    fn system(&self) -> Option<&str> {
        (!self.system.trim().is_empty()).then_some(&self.system)
    }
}

impl Message {
    fn role(&self) -> &'static str {
        if self.from_user { "user" } else { "assistant" }
    }
}
