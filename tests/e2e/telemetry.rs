//! Traces and metrics, as a collector and Prometheus get them.

use std::sync::Arc;

use axum::body::Bytes;
use axum::routing::post;
use keepsake_devstack::free_port;
use keepsake_tests::prelude::*;
use opentelemetry_proto::tonic::collector::metrics::v1::ExportMetricsServiceRequest;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::trace::v1::Span;
use parking_lot::Mutex;
use prost::Message;
use reqwest::Method;

const TRACE: [u8; 16] = [0xab; 16];
const CALLER: [u8; 8] = [0xcd; 8];

/// An OTLP receiver. It keeps each body that it was sent.
#[derive(Clone, Default)]
struct Collector {
    traces: Arc<Mutex<Vec<Bytes>>>,
    metrics: Arc<Mutex<Vec<Bytes>>>,
}

impl Collector {
    async fn listen(&self) -> String {
        let keep = |bodies: &Arc<Mutex<Vec<Bytes>>>| {
            let bodies = bodies.clone();
            post(async move |body: Bytes| bodies.lock().push(body))
        };
        let routes = axum::Router::new()
            .route("/v1/traces", keep(&self.traces))
            .route("/v1/metrics", keep(&self.metrics));
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.expect("a free port");
        let url = format!("http://{}", listener.local_addr().expect("it is bound"));
        tokio::spawn(axum::serve(listener, routes).into_future());
        url
    }

    /// The spans of the caller's trace, each with what its process says of itself.
    fn trace(&self) -> Vec<(String, Span)> {
        let exports =
            self.traces.lock().clone().into_iter().flat_map(ExportTraceServiceRequest::decode);
        let spans = exports.flat_map(|export| export.resource_spans).flat_map(|process| {
            let resource = format!("{:?}", process.resource);
            process
                .scope_spans
                .into_iter()
                .flat_map(|scope| scope.spans)
                .map(move |span| (resource.clone(), span))
        });
        spans.filter(|(_, span)| span.trace_id == TRACE).collect()
    }

    fn has_metric(&self, name: &str) -> bool {
        let exports =
            self.metrics.lock().clone().into_iter().flat_map(ExportMetricsServiceRequest::decode);
        let scopes = exports
            .flat_map(|export| export.resource_metrics)
            .flat_map(|process| process.scope_metrics);
        scopes.flat_map(|scope| scope.metrics).any(|metric| metric.name == name)
    }

    fn holds(&self, word: &str) -> bool {
        let bodies = [self.traces.lock().concat(), self.metrics.lock().concat()].concat();
        String::from_utf8_lossy(&bodies).contains(word)
    }
}

#[tokio::test]
async fn one_trace_follows_a_chat_through_both_processes_to_the_upsert() {
    let collector = Collector::default();
    let stack = Setup::default()
        .env("OTEL_EXPORTER_OTLP_ENDPOINT", collector.listen().await)
        .env("OTEL_BSP_SCHEDULE_DELAY", 100)
        .env("OTEL_METRIC_EXPORT_INTERVAL", 200)
        .env("KEEPSAKE_EXTRACT_TURNS", 2)
        .start()
        .await;
    stack.model.extraction.answer_with(each_turn);
    let chat = json!({"userId": "Ottoline", "sessionId": "s", "message": "My ferret is Zorblat"});
    let traceparent = format!("00-{}-{}-01", "ab".repeat(16), "cd".repeat(8));
    let sent = stack
        .request(Method::POST, "/v1/chat")
        .header("traceparent", traceparent)
        .json(&chat)
        .send();
    assert_eq!(sent.await.unwrap().status(), 200);

    let expected = [
        ("chat-gateway", "search"),
        ("chat-gateway", "rank"),
        ("chat-gateway", "chat claude"),
        ("memory-writer", "chat claude"),
        ("memory-writer", "upsert"),
    ];
    eventually("every stage has arrived, each under its parent", async || {
        let trace = collector.trace();
        let has = |(service, name)| {
            trace.iter().any(|(of, span)| of.contains(service) && span.name.starts_with(name))
        };
        let is_known = |id: &[u8]| id == CALLER || trace.iter().any(|(_, span)| span.span_id == id);
        expected.into_iter().all(has)
            && trace.iter().all(|(_, span)| is_known(&span.parent_span_id))
    })
    .await;
    for name in ["keepsake.call.duration", "keepsake.job.attempts", "keepsake.tokens"] {
        eventually(name, async || collector.has_metric(name)).await;
    }
    assert!(
        collector.holds("embed_query")
            && !collector.holds("Zorblat")
            && !collector.holds("Ottoline")
    );
}

#[tokio::test]
async fn prometheus_sees_the_queue_grow_with_no_writer_up() {
    let stack = Setup::default().writers(0).start().await;
    stack.capture("mira", "s", &["I keep hens"], false).await;
    let addr = format!("127.0.0.1:{}", free_port().unwrap());
    let gateway =
        stack.try_start("chat-gateway", &[("KEEPSAKE_METRICS_ADDR", &addr)]).await.unwrap();
    let api = Api::new(&gateway.grpc, &gateway.http, &stack.key);
    api.recall("mira", "hens").await;
    api.with_key("wrong").refused("ListUsers", json!({})).await;

    let scrape = async |api: &Api| {
        api.request(Method::GET, "/metrics").send().await.unwrap().text().await.unwrap()
    };
    let prometheus = Api::new("", &addr, "");
    eventually("the queue is read", async || {
        scrape(&prometheus).await.contains("keepsake_job_wait_seconds{")
    })
    .await;
    let text = scrape(&prometheus).await;
    for line in [
        r#"keepsake_jobs{lane="quick",state="due"} 1"#,
        r#"keepsake_call_duration_seconds_count{call="recall",code="Ok"} 1"#,
        r#"keepsake_stage_duration_seconds_count{stage="load_index"} 1"#,
        r#"keepsake_cache_lookups_total{cache="index",result="miss"} 1"#,
        r#"keepsake_refusals_total{reason="KEY_INVALID"} 1"#,
        "keepsake_index_cache_bytes ",
    ] {
        assert!(text.contains(line), "{line} is not in:\n{text}");
    }
    assert!(!scrape(&api).await.contains("keepsake_jobs"), "the public port has no metrics");
}

#[tokio::test]
async fn job_streams_follow_the_writers_as_they_come_and_go() {
    let addrs = [0, 1].map(|_| format!("127.0.0.1:{}", free_port().unwrap()));
    let urls = format!("http://{},http://{}", addrs[0], addrs[1]);
    let stack =
        Setup::default().writers(0).no_model().env("KEEPSAKE_WRITER_URL", urls).start().await;
    let start = async |addr: &str| {
        stack.try_start("memory-writer", &[("KEEPSAKE_WRITER_ADDR", addr)]).await.unwrap()
    };
    let streams = || stack.gateways[0].log().matches("streaming jobs to a writer").count();

    let (mut first, _second) = (start(&addrs[0]).await, start(&addrs[1]).await);
    eventually("both have a stream", async || streams() == 2).await;
    first.kill().await;
    stack.say("mira", "s", &["I keep hens"]).await;
    let _again = start(&addrs[0]).await;
    eventually("the new one has a stream", async || streams() == 3).await;
}
