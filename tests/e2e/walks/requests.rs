//! Valid requests, built from the rules that the contract declares.

use keepsake_contract::rules_of;
use keepsake_contract::v1::Format;
use keepsake_tests::prelude::*;
use prost_reflect::{FieldDescriptor, Kind, MessageDescriptor, MethodDescriptor};

/// Strings that must be what the gateway gave out, if they are set at all.
pub const OPAQUE: [&str; 3] = ["pageToken", "cursor", "etag"];

pub fn methods() -> Vec<MethodDescriptor> {
    keepsake_contract::gateway_service().methods().collect()
}

pub fn method(name: &str) -> MethodDescriptor {
    methods().into_iter().find(|method| method.name() == name).expect(name)
}

/// The required fields and no more.
pub fn least(message: &MessageDescriptor) -> Value {
    let required = message.fields().filter(|field| rules_of(field).is_some_and(|it| it.required));
    let entry = |field: FieldDescriptor| {
        (field.json_name().to_owned(), in_list(&field, sample(&field, "sample")))
    };
    Value::Object(required.map(entry).collect())
}

/// The required fields, and `text` in every field that takes any text.
pub fn fullest(message: &MessageDescriptor, text: &str) -> Value {
    let mut request = least(message);
    for field in message.fields().filter(|field| !OPAQUE.contains(&field.json_name())) {
        request[field.json_name()] = match field.kind() {
            _ if field.is_map() => json!({text: text}),
            Kind::String if is_free(&field) => in_list(&field, sample(&field, text)),
            Kind::Message(inner) if is_ours(&inner) => in_list(&field, fullest(&inner, text)),
            _ => continue,
        };
    }
    request
}

/// One valid value of a field: `text` if it may be.
pub fn sample(field: &FieldDescriptor, text: &str) -> Value {
    let rules = rules_of(field).cloned().unwrap_or_default();
    match (field.kind(), rules.format()) {
        (Kind::Message(inner), _) if is_ours(&inner) => least(&inner),
        (Kind::Message(_), _) => json!("2026-01-01T00:00:00Z"),
        (Kind::Uint32 | Kind::Uint64, _) => json!(1),
        _ if !rules.one_of.is_empty() => json!(rules.one_of[0]),
        (_, Format::Uuid) => json!(uuid::Uuid::max().to_string()),
        (_, Format::TimeZone) => json!("Europe/Lisbon"),
        _ if field.name() == "template" => json!(format!("{{{{memory}}}}{text}")),
        _ => json!(text),
    }
}

pub fn in_list(field: &FieldDescriptor, value: Value) -> Value {
    if field.is_list() { json!([value]) } else { value }
}

/// Whether the caller chooses the string.
pub fn is_free(field: &FieldDescriptor) -> bool {
    rules_of(field).is_some_and(|rules| {
        rules.one_of.is_empty() && matches!(rules.format(), Format::Unspecified | Format::Name)
    })
}

pub fn is_ours(message: &MessageDescriptor) -> bool {
    message.package_name() == "keepsake.v1" && !message.is_map_entry()
}

/// `request` with the fields of `changes`, less those that are null there.
pub fn with(mut request: Value, changes: Value) -> Value {
    let fields = request.as_object_mut().unwrap();
    fields.extend(changes.as_object().unwrap().clone());
    fields.retain(|_, value| !value.is_null());
    request
}
