//! Every metric, and the Prometheus endpoint. Labels are fixed names, never an id or a text.

use std::net::SocketAddr;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use keepsake_store::Store;
use opentelemetry::KeyValue;
use opentelemetry::metrics::{Counter, Gauge, Histogram};
use opentelemetry_prometheus_text_exporter::PrometheusExporter;
use tracing::span::{Attributes, Id};
use tracing_subscriber::layer::{Context, Layer};
use tracing_subscriber::registry::LookupSpan;

const QUEUE_READ_EVERY: Duration = Duration::from_secs(10);

struct Instruments {
    call_duration: Histogram<f64>,
    stage_duration: Histogram<f64>,
    refusals: Counter<u64>,
    cache_lookups: Counter<u64>,
    index_cache: Gauge<u64>,
    jobs: Gauge<i64>,
    job_wait: Gauge<f64>,
    job_attempts: Counter<u64>,
    tokens: Counter<u64>,
}

static ALL: LazyLock<Instruments> = LazyLock::new(|| {
    let meter = opentelemetry::global::meter("keepsake");
    // From half a millisecond to two minutes.
    let buckets = || (0..19).map(|doublings| 0.0005 * f64::from(1 << doublings)).collect();
    let seconds =
        |name| meter.f64_histogram(name).with_unit("s").with_boundaries(buckets()).build();
    Instruments {
        call_duration: seconds("keepsake.call.duration"),
        stage_duration: seconds("keepsake.stage.duration"),
        refusals: meter.u64_counter("keepsake.refusals").build(),
        cache_lookups: meter.u64_counter("keepsake.cache.lookups").build(),
        index_cache: meter.u64_gauge("keepsake.index_cache").with_unit("By").build(),
        jobs: meter.i64_gauge("keepsake.jobs").build(),
        job_wait: meter.f64_gauge("keepsake.job.wait").with_unit("s").build(),
        job_attempts: meter.u64_counter("keepsake.job.attempts").build(),
        tokens: meter.u64_counter("keepsake.tokens").build(),
    }
});

pub fn call_ended(call: &'static str, code: tonic::Code, took: Duration) {
    let labels = [KeyValue::new("call", call), KeyValue::new("code", format!("{code:?}"))];
    ALL.call_duration.record(took.as_secs_f64(), &labels);
}

/// A request was turned away before it became a call.
pub fn refused(reason: &'static str) {
    ALL.refusals.add(1, &[KeyValue::new("reason", reason)]);
}

pub fn cache_lookup(cache: &'static str, hit: bool) {
    let result = if hit { "hit" } else { "miss" };
    ALL.cache_lookups.add(1, &[KeyValue::new("cache", cache), KeyValue::new("result", result)]);
}

pub fn index_cache_holds(bytes: u64) {
    ALL.index_cache.record(bytes, &[]);
}

pub fn job_attempt_ended(kind: &'static str, outcome: &'static str) {
    ALL.job_attempts.add(1, &[KeyValue::new("kind", kind), KeyValue::new("outcome", outcome)]);
}

pub fn tokens_used(purpose: &'static str, usage: keepsake_models::Usage) {
    for (direction, tokens) in [("input", usage.input_tokens), ("output", usage.output_tokens)] {
        ALL.tokens.add(
            tokens,
            &[KeyValue::new("purpose", purpose), KeyValue::new("direction", direction)],
        );
    }
}

/// Reports the queue's depth and age, for ever. Gateways do so too, so that it is seen to grow
/// when no writer is up.
pub async fn watch_queue(store: Store) {
    loop {
        for depth in store.queue_depth().await.unwrap_or_default() {
            let lane = KeyValue::new("lane", depth.lane);
            for (state, jobs) in
                [("due", depth.due), ("running", depth.running), ("dead", depth.dead)]
            {
                ALL.jobs.record(jobs, &[lane.clone(), KeyValue::new("state", state)]);
            }
            ALL.job_wait.record(depth.longest_wait_seconds, &[lane]);
        }
        tokio::time::sleep(QUEUE_READ_EVERY).await;
    }
}

/// Serves `/metrics` for as long as the process lives.
pub(crate) async fn serve(exporter: PrometheusExporter, addr: SocketAddr) -> Result<()> {
    let listener = tokio::net::TcpListener::bind(addr).await;
    let listener =
        listener.with_context(|| format!("listening on {addr} (KEEPSAKE_METRICS_ADDR)"))?;
    let scrape = async move || {
        let mut text = Vec::new();
        let written =
            exporter.export(&mut text).map_err(|_| axum::http::StatusCode::INTERNAL_SERVER_ERROR);
        written.map(|()| ([("content-type", "text/plain; version=0.0.4")], text))
    };
    let routes = axum::Router::new().route("/metrics", axum::routing::get(scrape));
    tokio::spawn(axum::serve(listener, routes).into_future());
    Ok(())
}

/// Times every span as a stage of the same name, whether or not its trace is sampled.
pub(crate) struct StageTimer;

impl<S: tracing::Subscriber + for<'a> LookupSpan<'a>> Layer<S> for StageTimer {
    fn on_new_span(&self, _: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        if let Some(span) = context.span(id) {
            span.extensions_mut().insert(Began(Instant::now()));
        }
    }

    fn on_close(&self, id: Id, context: Context<'_, S>) {
        if let Some(span) = context.span(&id)
            && let Some(Began(at)) = span.extensions().get()
        {
            ALL.stage_duration
                .record(at.elapsed().as_secs_f64(), &[KeyValue::new("stage", span.name())]);
        }
    }
}

struct Began(Instant);
