//! The writer's own options.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use clap::value_parser;
use humantime::parse_duration;
use keepsake_models::positive_duration;

use crate::maintenance::{Consolidation, Decay};

#[derive(clap::Args, Clone)]
#[group(id = "writer")]
#[command(next_help_heading = "Writer")]
pub struct Settings {
    /// Where gateways reach this writer
    #[arg(long, env = "KEEPSAKE_WRITER_ADDR", default_value = "127.0.0.1:50052")]
    pub writer_addr: SocketAddr,
    /// Serves over mutual TLS with this certificate chain, in PEM
    #[arg(long, env = "KEEPSAKE_WRITER_TLS_CERT", requires = "writer_tls_key")]
    pub writer_tls_cert: Option<PathBuf>,
    /// That certificate's key
    #[arg(long, env = "KEEPSAKE_WRITER_TLS_KEY", requires = "writer_client_ca")]
    pub writer_tls_key: Option<PathBuf>,
    /// The authority of the gateways' certificates
    #[arg(long, env = "KEEPSAKE_WRITER_CLIENT_CA", requires = "writer_tls_cert")]
    pub writer_client_ca: Option<PathBuf>,
    /// How many jobs wait on the extraction model at once
    #[arg(long, env = "KEEPSAKE_MODEL_JOBS", default_value_t = 8, value_parser = value_parser!(u16).range(1..))]
    pub model_jobs: u16,
    /// How long a silent writer keeps a job before another takes it
    #[arg(long, env = "KEEPSAKE_JOB_LEASE", default_value = "30s", value_parser = positive_duration)]
    pub job_lease: Duration,
    /// The wait before a failed job's second attempt; it doubles, up to 64 times this
    #[arg(long, env = "KEEPSAKE_JOB_BACKOFF", default_value = "1s", value_parser = positive_duration)]
    pub job_backoff: Duration,
    /// How often a job may fail through its own fault before it is dead; outages do not count
    #[arg(long, env = "KEEPSAKE_JOB_ATTEMPTS", default_value_t = 8, value_parser = value_parser!(i32).range(1..))]
    pub job_attempts: i32,
    /// A user or shared collection with more passages is searched in PostgreSQL rather than in memory; by default as many as fit in 200 MB
    #[arg(long, env = "KEEPSAKE_LARGE_PASSAGES")]
    pub large_passages: Option<u32>,
    /// When maintenance runs: six cron fields, seconds first, in UTC
    #[arg(long, env = "KEEPSAKE_MAINTENANCE_SCHEDULE", default_value = "0 17 3 * * *")]
    pub maintenance_schedule: String,
    /// How long running jobs get to finish on shutdown
    #[arg(long, env = "KEEPSAKE_WRITER_DRAIN", default_value = "10s", value_parser = parse_duration)]
    pub writer_drain: Duration,
    #[command(flatten)]
    pub decay: Decay,
    #[command(flatten)]
    pub consolidation: Consolidation,
}
