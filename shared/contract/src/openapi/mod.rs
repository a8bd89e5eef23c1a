//! The OpenAPI document of the HTTP calls, made from the contract's descriptors.

mod conditions;
mod schemas;

use prost_reflect::{FileDescriptor, MethodDescriptor};
use serde_json::{Map, Value, json};
use strum::IntoEnumIterator;

use crate::json::{http_path, http_status};
use crate::rules::access_of;
use crate::{Reason, gateway_service};

pub fn document() -> Value {
    let service = gateway_service();
    let mut paths: Map<_, _> =
        service.methods().map(|it| (http_path(&it), json!({"post": operation(&it)}))).collect();
    paths.insert("/healthz".into(), probe("Healthz", "The process is up.", None));
    let unready = "PostgreSQL cannot be reached.";
    paths.insert("/readyz".into(), probe("Readyz", "PostgreSQL can be reached.", Some(unready)));
    let mut schemas = schemas::of(&service);
    schemas.insert("Error".into(), error());
    let about = comment(&service.parent_file(), service.path());
    json!({
        "openapi": "3.1.0",
        "info": {
            "title": "Keepsake",
            "version": env!("CARGO_PKG_VERSION"),
            "description": format!(
                "{}\n\nEvery call is also served over gRPC, as {}. A string's maxLength counts \
                 UTF-8 bytes. A key that is bound to a user may leave out that user's id.",
                about.split("\n\n").next().unwrap_or_default(),
                service.full_name(),
            ),
        },
        "servers": [{"url": "/"}],
        "security": [{"key": []}],
        "paths": paths,
        "components": {
            "schemas": schemas,
            "responses": failures().map(|(status, it)| (format!("Error{status}"), it)).collect::<Value>(),
            "securitySchemes": {
                "key": {"type": "http", "scheme": "bearer", "description": "A project's API key."},
            },
        },
    })
}

fn operation(method: &MethodDescriptor) -> Value {
    let (input, output) = (method.input(), reference(method.output().name()));
    let answer = if method.is_server_streaming() {
        let data = |schema: Value| json!({"type": "string", "contentMediaType": "application/json", "contentSchema": schema});
        let failure = json!({"event": {"const": "error"}, "data": data(reference("Error"))});
        let events = json!({"anyOf": [
            {"type": "object", "properties": {"data": data(output)}, "required": ["data"]},
            {"type": "object", "properties": failure, "required": ["event", "data"]},
        ]});
        json!({
            "description": "Server-sent events, with one message in each. A failure is an event named error.",
            "content": {"text/event-stream": {"schema": events}},
        })
    } else {
        json!({"description": "The answer.", "content": {"application/json": {"schema": output}}})
    };
    let failures = failures().map(|(status, _)| {
        (status.to_string(), json!({"$ref": format!("#/components/responses/Error{status}")}))
    });
    let responses: Value = [("200".to_owned(), answer)].into_iter().chain(failures).collect();
    let access = access_of(&input).as_str_name().trim_start_matches("ACCESS_").to_lowercase();
    let about = comment(&method.parent_file(), method.path());
    let group = input.parent_file().name().rsplit(['/', '.']).nth(1).map(str::to_owned);
    json!({
        "operationId": method.name(),
        "tags": [group],
        "summary": about,
        "description": format!("{about} Needs a key with {access} access."),
        "requestBody": {
            "required": true,
            "content": {"application/json": {"schema": reference(input.name())}},
        },
        "responses": responses,
    })
}

fn probe(name: &str, success: &str, failure: Option<&str>) -> Value {
    let text = |meaning| json!({"description": meaning, "content": {"text/plain": {"schema": {"type": "string"}}}});
    let responses = [("200", text(success))].into_iter().chain(failure.map(|it| ("503", text(it))));
    let responses: Value = responses.collect();
    json!({"get": {"operationId": name, "tags": ["health"], "security": [], "responses": responses}})
}

/// Each HTTP status that an error can have, with its response.
fn failures() -> impl Iterator<Item = (u16, Value)> {
    let mut statuses = std::collections::BTreeMap::<_, Vec<&str>>::new();
    for reason in Reason::iter() {
        statuses.entry(http_status(reason.code()).as_u16()).or_default().push(reason.into());
    }
    statuses.into_iter().map(|(status, reasons)| {
        let mut response = json!({
            "description": reasons.join(", "),
            "content": {"application/json": {"schema": reference("Error")}},
        });
        if [429, 503].contains(&status) {
            let wait = json!({"description": "Seconds to wait.", "schema": {"type": "integer"}});
            response["headers"] = json!({"Retry-After": wait});
        }
        (status, response)
    })
}

fn error() -> Value {
    let text = |meaning| json!({"type": "string", "description": meaning});
    let reasons: Vec<&str> = Reason::iter().map(Into::into).collect();
    let error = json!({
        "type": "object",
        "required": ["code", "status", "reason", "field", "message"],
        "properties": {
            "code": {"type": "integer", "description": "The HTTP status."},
            "status": text("The gRPC code, such as NOT_FOUND."),
            "reason": {"type": "string", "enum": reasons, "description": "The stable cause."},
            "field": text("The field at fault; empty if there is none."),
            "message": text("For people to read."),
        },
    });
    json!({"type": "object", "required": ["error"], "properties": {"error": error}})
}

fn reference(name: &str) -> Value {
    json!({"$ref": format!("#/components/schemas/{name}")})
}

/// The comment above the declaration at `path`, with each paragraph on one line.
fn comment(file: &FileDescriptor, path: &[i32]) -> String {
    let source = file.file_descriptor_proto().source_code_info.iter();
    let location = source.flat_map(|source| &source.location).find(|it| it.path == path);
    let paragraphs = location.map(|it| it.leading_comments()).unwrap_or_default().split("\n\n");
    let lines = paragraphs.map(|text| text.split_whitespace().collect::<Vec<_>>().join(" "));
    lines.collect::<Vec<_>>().join("\n\n")
}
