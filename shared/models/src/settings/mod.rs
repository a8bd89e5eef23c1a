//! The flags and environment variables that choose the models.

mod chat;
mod retrieval;
mod secret;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Arg, Args, Command, FromArgMatches};
use reqwest::Url;
pub use secret::Secret;

const OPENAI_URL: &str = "https://api.openai.com/v1";

// Not a doc comment, which clap would take for the description of the whole command.
#[derive(Debug, Clone, Args)]
#[group(skip)]
#[command(next_help_heading = "Models", mut_args(ignore_empty_variable))]
pub struct Settings {
    /// With this key, Claude replies and extracts
    #[arg(long, env = "ANTHROPIC_API_KEY", hide_env_values = true, value_name = "KEY")]
    pub anthropic_api_key: Option<Secret>,

    /// The server that speaks the Anthropic Messages API
    #[arg(long, env = "ANTHROPIC_BASE_URL", hide_env_values = true, value_name = "URL")]
    #[arg(default_value = "https://api.anthropic.com")]
    pub anthropic_base_url: String,

    /// An OpenAI-compatible server that replies and extracts in place of Claude; usually ends in /v1
    #[arg(long, env = "KEEPSAKE_OPENAI_BASE_URL", hide_env_values = true, value_name = "URL")]
    pub openai_base_url: Option<String>,

    /// That server's key. Without a base URL, OpenAI itself is used
    #[arg(long, env = "KEEPSAKE_OPENAI_API_KEY", hide_env_values = true, value_name = "KEY")]
    pub openai_api_key: Option<Secret>,

    /// The model that replies [default for Claude: claude-sonnet-5-6]
    #[arg(long, env = "KEEPSAKE_CHAT_MODEL", value_name = "MODEL")]
    pub chat_model: Option<String>,

    /// The model that extracts memories [default: claude-haiku-5-5, or else the chat model]
    #[arg(long, env = "KEEPSAKE_EXTRACTION_MODEL", value_name = "MODEL")]
    pub extraction_model: Option<String>,

    /// How hard a reasoning model thinks, such as low, medium or high
    #[arg(long, env = "KEEPSAKE_REASONING_EFFORT", value_name = "EFFORT")]
    pub reasoning_effort: Option<String>,

    /// Room for thinking on top of each answer [default: 8192 for hosted reasoning models, else 1024]
    #[arg(long, env = "KEEPSAKE_THINKING_TOKENS", value_name = "TOKENS")]
    pub thinking_tokens: Option<u32>,

    /// The sampling temperature, from 0 to 2, for an OpenAI-compatible server
    #[arg(long, env = "KEEPSAKE_TEMPERATURE", value_name = "NUMBER")]
    pub temperature: Option<f64>,

    /// The longest that a reply may take
    #[arg(long, env = "KEEPSAKE_CHAT_TIMEOUT", value_name = "DURATION")]
    #[arg(default_value = "3m", value_parser = positive_duration)]
    pub chat_timeout: Duration,

    /// The longest that an extraction call may take
    #[arg(long, env = "KEEPSAKE_EXTRACTION_TIMEOUT", value_name = "DURATION")]
    #[arg(default_value = "5m", value_parser = positive_duration)]
    pub extraction_timeout: Duration,

    /// local:HUB_NAME, local:FOLDER, local:multilingual, voyage:MODEL or openai:MODEL
    /// [default: what the store recorded; for a new store Voyage if its key is set, else local:default]
    #[arg(long, env = "KEEPSAKE_EMBEDDING_MODEL", value_name = "SPEC")]
    pub embedding_model: Option<String>,

    /// The size of vector to ask of a remote embedder [default: the model's own]
    #[arg(long, env = "KEEPSAKE_EMBEDDING_DIMENSIONS", value_name = "COUNT")]
    pub embedding_dimensions: Option<NonZeroUsize>,

    /// The server of an openai: embedder; usually ends in /v1 [default: OpenAI's own]
    #[arg(long, env = "KEEPSAKE_EMBEDDING_BASE_URL", hide_env_values = true, value_name = "URL")]
    pub embedding_base_url: Option<String>,

    /// The key for an openai: embedder
    #[arg(long, env = "KEEPSAKE_EMBEDDING_API_KEY", hide_env_values = true, value_name = "KEY")]
    pub embedding_api_key: Option<Secret>,

    /// Text put before each query, for a model that expects it
    #[arg(long, env = "KEEPSAKE_EMBEDDING_QUERY_PREFIX", value_name = "TEXT")]
    pub embedding_query_prefix: Option<String>,

    /// Text put before each document, for a model that expects it
    #[arg(long, env = "KEEPSAKE_EMBEDDING_DOCUMENT_PREFIX", value_name = "TEXT")]
    pub embedding_document_prefix: Option<String>,

    /// The most texts in one call to a remote embedder
    #[arg(long, env = "KEEPSAKE_EMBEDDING_BATCH_TEXTS", value_name = "COUNT")]
    #[arg(default_value = "128")]
    pub embedding_batch_texts: NonZeroUsize,

    /// The most tokens in one call to a remote embedder
    #[arg(long, env = "KEEPSAKE_EMBEDDING_BATCH_TOKENS", value_name = "TOKENS")]
    #[arg(default_value = "60000")]
    pub embedding_batch_tokens: NonZeroUsize,

    /// The most tokens of one text sent to a remote embedder
    #[arg(long, env = "KEEPSAKE_EMBEDDING_TEXT_TOKENS", value_name = "TOKENS")]
    #[arg(default_value = "8000")]
    pub embedding_text_tokens: NonZeroUsize,

    /// The longest that one call to a remote embedder or reranker may take
    #[arg(long, env = "KEEPSAKE_EMBEDDING_TIMEOUT", value_name = "DURATION")]
    #[arg(default_value = "30s", value_parser = positive_duration)]
    pub embedding_timeout: Duration,

    /// How many local inferences run at once [default: the available cores]
    #[arg(long, env = "KEEPSAKE_EMBEDDING_THREADS", value_name = "COUNT")]
    pub embedding_threads: Option<NonZeroUsize>,

    /// A reranker: local:HUB_NAME, local:FOLDER or voyage:MODEL [default: none]
    #[arg(long, env = "KEEPSAKE_RERANK_MODEL", value_name = "SPEC")]
    pub rerank_model: Option<String>,

    /// The key for Voyage's embedders and rerankers
    #[arg(long, env = "VOYAGE_API_KEY", hide_env_values = true, value_name = "KEY")]
    pub voyage_api_key: Option<Secret>,

    /// The server that speaks Voyage's API [default: the one that issued the key]
    #[arg(long, env = "VOYAGE_BASE_URL", hide_env_values = true, value_name = "URL")]
    pub voyage_base_url: Option<String>,

    /// Where downloaded models are kept [default: keepsake/models in the user's cache folder]
    #[arg(long, env = "KEEPSAKE_MODEL_DIR", value_name = "DIR")]
    pub model_dir: Option<PathBuf>,

    /// The model hub, or a mirror of it
    #[arg(long, env = "HF_ENDPOINT", hide_env_values = true, value_name = "URL")]
    #[arg(default_value = "https://huggingface.co")]
    pub hf_endpoint: String,

    /// The hub's token, for private and gated models
    #[arg(long, env = "HF_TOKEN", hide_env_values = true, value_name = "KEY")]
    pub hf_token: Option<Secret>,
}

impl Settings {
    /// The settings that these variables give, whatever the process's own environment holds.
    pub fn from_variables(
        variables: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> Result<Self, clap::Error> {
        let command = Self::augment_args(Command::new("models").no_binary_name(true));
        let flags = variables.into_iter().filter(|(_, value)| !value.as_ref().is_empty());
        // Every flag is its variable's name, less the product's prefix.
        let flags = flags.map(|(name, value)| {
            let flag = name.as_ref().trim_start_matches("KEEPSAKE_").replace('_', "-");
            format!("--{}={}", flag.to_lowercase(), value.as_ref())
        });
        let command = command.args_override_self(true).mut_args(|arg| arg.env(None));
        Self::from_arg_matches(&command.try_get_matches_from(flags)?)
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self::from_variables([("", ""); 0]).expect("the defaults are valid")
    }
}

/// Compose files and Helm charts pass an unset value as an empty variable.
fn ignore_empty_variable(arg: Arg) -> Arg {
    match arg.get_env().and_then(std::env::var_os) {
        Some(value) if value.is_empty() => arg.env(None),
        _ => arg,
    }
}

/// Reads a setting such as `30s`, for which zero makes no sense.
pub fn positive_duration(text: &str) -> Result<Duration, String> {
    match humantime::parse_duration(text) {
        Ok(Duration::ZERO) => Err("it must be above zero".into()),
        parsed => parsed.map_err(|error| error.to_string()),
    }
}

/// Parses a URL without quoting it in the error, since it may hold a password.
fn base_url(text: &str, setting: &str) -> crate::Result<Url> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| invalid(setting, "must be a URL that starts with http:// or https://"))
}

fn invalid(setting: &str, rule: &str) -> crate::Error {
    crate::Error::unavailable(format!("{setting} {rule}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A test may not change its own environment, so this one runs itself in another.
    #[test]
    fn an_empty_variable_counts_as_unset() {
        const MARK: &str = "KEEPSAKE_TEST_EMPTY_VARIABLES";
        let command = Settings::augment_args(Command::new("models"));
        if std::env::var_os(MARK).is_some() {
            let matches = command.try_get_matches_from(["models"]).unwrap();
            let settings = Settings::from_arg_matches(&matches).unwrap();
            assert_eq!(format!("{settings:?}"), format!("{:?}", Settings::default()));
            return;
        }
        let variables = command.get_arguments().filter_map(Arg::get_env).map(|name| (name, ""));
        let output = std::process::Command::new(std::env::current_exe().unwrap())
            .arg("an_empty_variable_counts_as_unset")
            .envs(variables)
            .env(MARK, "1")
            .output();
        let report = String::from_utf8(output.unwrap().stdout).unwrap();
        assert!(report.contains("ok. 1 passed"), "{report}");
    }
}
