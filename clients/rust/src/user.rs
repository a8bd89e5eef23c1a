//! The main calls in short. [`Client::call`] takes the whole request.

use crate::{Client, Result, v1};

/// One user's memory.
#[derive(Clone, Debug)]
pub struct User {
    pub(crate) client: Client,
    pub(crate) id: String,
}

impl User {
    pub async fn remember(&self, text: impl Into<String>) -> Result<v1::Memory> {
        let (user_id, text) = (self.id.clone(), text.into());
        let request = v1::RememberRequest { user_id, text, ..Default::default() };
        Ok(self.client.call(request).await?.memory.unwrap_or_default())
    }

    pub async fn recall(&self, query: impl Into<String>) -> Result<v1::RecallResponse> {
        let (user_id, query) = (self.id.clone(), query.into());
        self.client.call(v1::RecallRequest { user_id, query, ..Default::default() }).await
    }

    /// Stores turns, each given as its role and its text.
    pub async fn capture(
        &self,
        session: impl Into<String>,
        turns: &[(&str, &str)],
    ) -> Result<v1::CaptureResponse> {
        let turn = |&(role, text): &(&str, &str)| v1::Turn {
            role: role.into(),
            text: text.into(),
            ..Default::default()
        };
        let (user_id, session_id) = (self.id.clone(), session.into());
        let turns = turns.iter().map(turn).collect();
        let request = v1::CaptureRequest { user_id, session_id, turns, ..Default::default() };
        self.client.call(request).await
    }

    pub async fn chat(
        &self,
        session: impl Into<String>,
        message: impl Into<String>,
    ) -> Result<v1::ChatResponse> {
        let (user_id, session_id, message) = (self.id.clone(), session.into(), message.into());
        let request = v1::ChatRequest { user_id, session_id, message, ..Default::default() };
        self.client.call(request).await
    }

    /// Erases a memory for good.
    pub async fn forget(&self, memory_id: impl Into<String>) -> Result<v1::ForgetResponse> {
        let (user_id, memory_id) = (self.id.clone(), memory_id.into());
        self.client.call(v1::ForgetRequest { user_id, memory_id, ..Default::default() }).await
    }
}
