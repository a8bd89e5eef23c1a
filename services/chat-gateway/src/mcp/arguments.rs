//! What a model may pass to each tool. The comments are what it reads. No argument names a user.

use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Recall {
    /// What you want to know, as a question or a few words. It may name a time, such as "last week".
    pub query: String,
    /// How many items to find; 10 by default.
    #[schemars(range(min = 1, max = 200))]
    pub limit: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Remember {
    /// One statement that will make sense by itself later, with full names and dates.
    pub text: String,
    /// The id of a memory that this one corrects or updates.
    pub supersedes: Option<String>,
    /// True only for what matters in every conversation, such as an allergy or a language to reply in.
    pub standing: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Forget {
    /// The id of the memory, from recall or get_profile.
    pub memory_id: Option<String>,
    /// A name or a few exact words. All that holds every one of these words is hidden.
    pub topic: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetState {
    /// Leave it out to list the keys.
    pub key: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SetState {
    pub key: String,
    /// Any text, such as JSON, of up to 64 KiB.
    pub value: String,
    /// The version that get_state gave. The write fails if the key has changed since.
    pub if_version: Option<u64>,
    /// How long the value lasts; for ever by default.
    pub ttl_seconds: Option<u32>,
}
