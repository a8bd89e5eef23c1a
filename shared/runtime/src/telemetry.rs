//! Logs on stderr, and traces and metrics over OTLP.

use std::collections::HashMap;
use std::io::{IsTerminal, stderr};
use std::{env, fmt};

use anyhow::{Context as _, Result, bail};
use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::{TraceContextExt, TracerProvider};
use opentelemetry_prometheus_text_exporter::PrometheusExporter;
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::metrics::SdkMeterProvider;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use opentelemetry_sdk::trace::SdkTracerProvider;
use tracing::{Event, Span, Subscriber};
use tracing_opentelemetry::OpenTelemetrySpanExt;
use tracing_subscriber::fmt::format::{JsonFields, Writer};
use tracing_subscriber::fmt::{FmtContext, FormatEvent, format, layer};
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry::LookupSpan;
use tracing_subscriber::{EnvFilter, registry};

use crate::metrics;

const DEFAULT_FILTER: &str =
    "info,sqlx=error,rmcp=error,rattler=error,resolvo=warn,tokio_cron_scheduler=warn";
const TRACEPARENT: &str = "traceparent";

/// Sends the remaining spans and metrics when dropped.
#[must_use]
pub struct Guard(SdkTracerProvider, SdkMeterProvider);

impl Drop for Guard {
    fn drop(&mut self) {
        if let Err(error) = self.0.shutdown().and(self.1.shutdown()) {
            tracing::warn!(%error, "the last telemetry was not sent");
        }
    }
}

/// Sets up logs, traces, metrics and TLS for this process. Call it once.
pub async fn init(service_name: &'static str) -> Result<Guard> {
    // It fails only if a provider is installed already.
    let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();

    let json = match variable("KEEPSAKE_LOG_FORMAT").as_deref() {
        None => !stderr().is_terminal(),
        Some("json") => true,
        Some("text") => false,
        Some(other) => bail!("KEEPSAKE_LOG_FORMAT must be `json` or `text`, not `{other}`"),
    };
    let logs = layer().with_writer(stderr);
    let logs = if json {
        logs.fmt_fields(JsonFields::new()).event_format(JsonWithTraceIds).boxed()
    } else {
        logs.with_ansi(stderr().is_terminal()).boxed()
    };
    let filter = variable("RUST_LOG").unwrap_or_else(|| DEFAULT_FILTER.to_owned());
    let filter = EnvFilter::try_new(filter).context("RUST_LOG is not valid")?;

    let name = variable("OTEL_SERVICE_NAME").unwrap_or_else(|| service_name.to_owned());
    let resource = Resource::builder().with_service_name(name).build();
    let meters = meter_provider(resource.clone()).await?;
    opentelemetry::global::set_meter_provider(meters.clone());
    let provider = tracer_provider(resource)?;
    let traces = tracing_opentelemetry::layer().with_tracer(provider.tracer(service_name));
    registry()
        .with(traces.and_then(metrics::StageTimer).with_filter(EnvFilter::new(DEFAULT_FILTER)))
        .with(logs.with_filter(filter))
        .try_init()?;
    Ok(Guard(provider, meters))
}

/// The W3C `traceparent` of the current span, for another process to `follow`.
pub fn traceparent() -> Option<String> {
    let mut carrier = HashMap::new();
    TraceContextPropagator::new().inject_context(&Span::current().context(), &mut carrier);
    carrier.remove(TRACEPARENT)
}

/// Makes a span that was not yet entered part of another's trace. A malformed value is ignored.
pub fn follow(span: &Span, traceparent: &str) {
    let carrier = HashMap::from([(TRACEPARENT.to_owned(), traceparent.to_owned())]);
    let parent = TraceContextPropagator::new().extract_with_context(&Default::default(), &carrier);
    if parent.span().span_context().is_valid() {
        // It fails for a span that is filtered out, which needs no parent.
        let _ = span.set_parent(parent);
    }
}

/// Spans always get ids, for the logs. They are exported if an endpoint is named.
fn tracer_provider(resource: Resource) -> Result<SdkTracerProvider> {
    let mut provider = SdkTracerProvider::builder().with_resource(resource);
    if exports("TRACES") {
        let exporter = opentelemetry_otlp::SpanExporter::builder().build();
        provider =
            provider.with_batch_exporter(exporter.context("bad OTEL_EXPORTER_OTLP_ setting")?);
    }
    Ok(provider.build())
}

async fn meter_provider(resource: Resource) -> Result<SdkMeterProvider> {
    let mut provider = SdkMeterProvider::builder().with_resource(resource);
    if exports("METRICS") {
        let exporter = opentelemetry_otlp::MetricExporter::builder().build();
        provider =
            provider.with_periodic_exporter(exporter.context("bad OTEL_EXPORTER_OTLP_ setting")?);
    }
    if let Some(addr) = variable("KEEPSAKE_METRICS_ADDR") {
        let addr = addr.parse().context("KEEPSAKE_METRICS_ADDR must be IP:PORT")?;
        let exporter = PrometheusExporter::builder().without_scope_info().build();
        provider = provider.with_reader(exporter.clone());
        metrics::serve(exporter, addr).await?;
    }
    Ok(provider.build())
}

/// Whether the standard variables ask for a signal to be sent over OTLP.
fn exports(signal: &str) -> bool {
    let is = |name: &str, value| variable(name).is_some_and(|set| set.eq_ignore_ascii_case(value));
    let endpoint = variable(&format!("OTEL_EXPORTER_OTLP_{signal}_ENDPOINT"))
        .or_else(|| variable("OTEL_EXPORTER_OTLP_ENDPOINT"));
    endpoint.is_some()
        && !is("OTEL_SDK_DISABLED", "true")
        && !is(&format!("OTEL_{signal}_EXPORTER"), "none")
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// One flat JSON object a line, led by the ids of the current trace and span.
struct JsonWithTraceIds;

impl<S: Subscriber + for<'a> LookupSpan<'a>> FormatEvent<S, JsonFields> for JsonWithTraceIds {
    fn format_event(
        &self,
        context: &FmtContext<'_, S, JsonFields>,
        mut writer: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        let json = format().json().flatten_event(true).with_span_list(false);
        let ids = opentelemetry::Context::map_current(|cx| cx.span().span_context().clone());
        if !ids.is_valid() {
            return json.format_event(context, writer, event);
        }
        let mut object = String::new();
        json.format_event(context, Writer::new(&mut object), event)?;
        let (trace, span) = (ids.trace_id(), ids.span_id());
        write!(writer, r#"{{"trace_id":"{trace}","span_id":"{span}",{}"#, &object[1..])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_span_joins_the_trace_that_it_follows() {
        let tracer = SdkTracerProvider::builder().build().tracer("test");
        let _default =
            registry().with(tracing_opentelemetry::layer().with_tracer(tracer)).set_default();
        let trace_after = |parent: &str| {
            let span = tracing::info_span!("job");
            follow(&span, parent);
            span.in_scope(traceparent).unwrap()[3..35].to_owned()
        };
        assert_eq!(traceparent(), None);
        let request = tracing::info_span!("request").in_scope(traceparent).unwrap();
        assert_eq!(trace_after(&request), request[3..35]);
        assert_ne!(trace_after("rubbish"), request[3..35]);
    }
}
