//! The gateway's own options.

use std::net::SocketAddr;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::value_parser;
use humantime::parse_duration;
use keepsake_models::positive_duration;
use keepsake_recall::Weights;

#[derive(clap::Args, Clone)]
#[group(id = "gateway")]
#[command(next_help_heading = "Gateway")]
pub struct Settings {
    /// Where gRPC is served
    #[arg(long, env = "KEEPSAKE_GRPC_ADDR", default_value = "127.0.0.1:50051")]
    pub grpc_addr: SocketAddr,
    /// Where HTTP is served
    #[arg(long, env = "KEEPSAKE_HTTP_ADDR", default_value = "127.0.0.1:8420")]
    pub http_addr: SocketAddr,
    /// Where the writers are, separated by commas; every address of each host gets a stream
    #[arg(long, env = "KEEPSAKE_WRITER_URL", default_value = "http://127.0.0.1:50052")]
    #[arg(value_delimiter = ',')]
    pub writer_url: Vec<http::Uri>,
    /// Adopted at start as an admin key of the project "default"; 32 characters or more
    #[arg(long, env = "KEEPSAKE_API_KEY", hide_env_values = true)]
    pub api_key: Option<String>,
    /// The system prompt of a chat that sends none
    #[arg(long, env = "KEEPSAKE_SYSTEM_PROMPT", default_value = "You are a helpful assistant.")]
    pub system_prompt: String,
    /// The tokens that a chat may spend on memories and recent turns, beside its system prompt
    #[arg(long, env = "KEEPSAKE_CHAT_TOKEN_BUDGET", default_value_t = 6000)]
    pub chat_token_budget: u32,
    /// The longest reply of Chat, in tokens
    #[arg(long, env = "KEEPSAKE_REPLY_TOKENS", default_value_t = 4096, value_parser = value_parser!(u32).range(1..))]
    pub reply_tokens: u32,
    /// How many of the session's last turns the model may see
    #[arg(long, env = "KEEPSAKE_RECENT_TURNS", default_value_t = 20)]
    pub recent_turns: u32,
    /// How long a session is quiet before memories are formed from it
    #[arg(long, env = "KEEPSAKE_EXTRACT_IDLE", default_value = "30s", value_parser = parse_duration)]
    pub extract_idle: Duration,
    /// How many turns gather before that happens anyway
    #[arg(long, env = "KEEPSAKE_EXTRACT_TURNS", default_value_t = 16, value_parser = value_parser!(u32).range(1..=1000))]
    pub extract_turns: u32,
    /// How long a call with `wait` waits for its jobs
    #[arg(long, env = "KEEPSAKE_WAIT_TIMEOUT", default_value = "5m", value_parser = parse_duration)]
    pub wait_timeout: Duration,
    /// How long a search waits for its query's embedding before it goes by keywords alone
    #[arg(long, env = "KEEPSAKE_QUERY_EMBED_TIMEOUT", default_value = "5s", value_parser = parse_duration)]
    pub query_embed_timeout: Duration,
    /// A file from `keepsake fit`, in place of the ranker's own weights
    #[arg(long, env = "KEEPSAKE_RANKER_WEIGHTS", value_parser = read_weights)]
    pub ranker_weights: Option<Arc<Weights>>,
    /// The memory for users' indexes, in MiB; by default 40% of the container's limit, or 512
    #[arg(long, env = "KEEPSAKE_INDEX_CACHE_MB")]
    pub index_cache_mb: Option<u32>,
    /// The most calls a second for one project, on each gateway
    #[arg(long, env = "KEEPSAKE_PROJECT_RATE", default_value = "5000")]
    pub project_rate: NonZeroU32,
    /// The most calls that one project may have open, on each gateway
    #[arg(long, env = "KEEPSAKE_PROJECT_CONCURRENCY", default_value = "4096")]
    pub project_concurrency: NonZeroU32,
    /// How many of a project's calls are worked on at once; those that wait on a model do not count
    #[arg(long, env = "KEEPSAKE_PROJECT_WORKERS", default_value = "32")]
    pub project_workers: NonZeroUsize,
    /// How long a call may take, beside its waits for the model and for jobs
    #[arg(long, env = "KEEPSAKE_CALL_TIMEOUT", default_value = "60s", value_parser = positive_duration)]
    pub call_timeout: Duration,
    /// Serves gRPC and HTTP over TLS with this certificate chain, in PEM
    #[arg(long, env = "KEEPSAKE_TLS_CERT", requires = "tls_key")]
    pub tls_cert: Option<PathBuf>,
    /// That certificate's key
    #[arg(long, env = "KEEPSAKE_TLS_KEY", requires = "tls_cert")]
    pub tls_key: Option<PathBuf>,
    /// The authority of the writers' certificates, for an https:// writer URL
    #[arg(long, env = "KEEPSAKE_WRITER_CA", requires = "writer_client_cert")]
    pub writer_ca: Option<PathBuf>,
    /// The certificate that this gateway shows to writers
    #[arg(long, env = "KEEPSAKE_WRITER_CLIENT_CERT", requires = "writer_client_key")]
    pub writer_client_cert: Option<PathBuf>,
    /// That certificate's key
    #[arg(long, env = "KEEPSAKE_WRITER_CLIENT_KEY", requires = "writer_ca")]
    pub writer_client_key: Option<PathBuf>,
    /// How long open calls get to finish on shutdown; the gateway stops as soon as they have
    #[arg(long, env = "KEEPSAKE_GATEWAY_DRAIN", default_value = "3m", value_parser = parse_duration)]
    pub gateway_drain: Duration,
}

impl Settings {
    pub(crate) fn index_cache_bytes(&self) -> u64 {
        let of_container = || {
            let mut system = sysinfo::System::new().ok()?;
            system.refresh_memory();
            let limit = system.cgroup_limits()?.total_memory;
            (limit < system.total_memory()).then_some(limit / 5 * 2)
        };
        let chosen = self.index_cache_mb.map(|mebibytes| u64::from(mebibytes) << 20);
        chosen.or_else(of_container).unwrap_or(512 << 20)
    }
}

fn read_weights(path: &str) -> anyhow::Result<Arc<Weights>> {
    Ok(Arc::new(serde_json::from_slice(&std::fs::read(path)?)?))
}
