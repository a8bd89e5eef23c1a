//! Builds the chat and extraction models from the settings.

use std::sync::Arc;
use std::time::Duration;

use reqwest::header::HeaderMap;

use super::{OPENAI_URL, Secret, Settings, base_url, invalid};
use crate::chat::anthropic::Anthropic;
use crate::chat::client::{Client, Options};
use crate::chat::openai::OpenAi;
use crate::http::{self, Endpoint};
use crate::{ChatModel, Result};

const CLAUDE_FOR_CHAT: &str = "claude-sonnet-5-6";
const CLAUDE_FOR_EXTRACTION: &str = "claude-haiku-5-5";

impl Settings {
    /// What to tell a caller who needs a chat model when there is none.
    pub const NO_CHAT_MODEL: &str = "No chat model is set: set ANTHROPIC_API_KEY for Claude, or \
        KEEPSAKE_OPENAI_BASE_URL and KEEPSAKE_CHAT_MODEL for an OpenAI-compatible server.";

    /// The model that replies, if a provider is set.
    pub fn chat_model(&self) -> Result<Option<Arc<dyn ChatModel>>> {
        let model = self.chat_model.as_deref();
        if self.uses_openai() {
            self.openai(model, self.chat_timeout).map(Some)
        } else {
            self.claude(model.unwrap_or(CLAUDE_FOR_CHAT), self.chat_timeout)
        }
    }

    /// The model that extracts memories, if a provider is set.
    pub fn extraction_model(&self) -> Result<Option<Arc<dyn ChatModel>>> {
        let model = self.extraction_model.as_deref();
        if self.uses_openai() {
            self.openai(model.or(self.chat_model.as_deref()), self.extraction_timeout).map(Some)
        } else {
            self.claude(model.unwrap_or(CLAUDE_FOR_EXTRACTION), self.extraction_timeout)
        }
    }

    /// These settings are Keepsake's own, so they win over a key that other tools may have left.
    fn uses_openai(&self) -> bool {
        self.openai_base_url.is_some() || self.openai_api_key.is_some()
    }

    fn claude(&self, model: &str, timeout: Duration) -> Result<Option<Arc<dyn ChatModel>>> {
        let Some(key) = Secret::checked(&self.anthropic_api_key, "ANTHROPIC_API_KEY")? else {
            return Ok(None);
        };
        if self.temperature.is_some() {
            return Err(invalid("KEEPSAKE_TEMPERATURE", "must be unset, as Claude refuses it"));
        }
        let base = base_url(&self.anthropic_base_url, "ANTHROPIC_BASE_URL")?;
        let has_version = base.path().trim_end_matches('/').ends_with("/v1");
        let url = http::join(&base, if has_version { "messages" } else { "v1/messages" });
        let endpoint = Endpoint::new(url, Some(key), Anthropic::headers(), timeout)?;
        Ok(Some(Arc::new(Client::new(Anthropic, endpoint, self.options(Some(model))))))
    }

    fn openai(&self, model: Option<&str>, timeout: Duration) -> Result<Arc<dyn ChatModel>> {
        let base = self.openai_base_url.as_deref().unwrap_or(OPENAI_URL);
        if model.is_none() && base.starts_with(OPENAI_URL) {
            return Err(invalid("KEEPSAKE_CHAT_MODEL", "must name a model for OpenAI"));
        }
        if self.temperature.is_some_and(|it| !(0.0..=2.0).contains(&it)) {
            return Err(invalid("KEEPSAKE_TEMPERATURE", "must be from 0 to 2"));
        }
        let url = http::join(&base_url(base, "KEEPSAKE_OPENAI_BASE_URL")?, "chat/completions");
        let key = Secret::checked(&self.openai_api_key, "KEEPSAKE_OPENAI_API_KEY")?;
        let endpoint = Endpoint::new(url, key, HeaderMap::new(), timeout)?;
        Ok(Arc::new(Client::new(OpenAi::default(), endpoint, self.options(model))))
    }

    fn options(&self, model: Option<&str>) -> Options {
        Options {
            model: model.map(str::to_owned),
            effort: self.reasoning_effort.clone(),
            temperature: self.temperature,
            thinking_tokens: self.thinking_tokens,
        }
    }
}
