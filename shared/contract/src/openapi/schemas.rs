//! Each message as a JSON schema, with the limits that its fields declare.

use std::collections::BTreeMap;

use prost_reflect::{FieldDescriptor, Kind, MessageDescriptor, ServiceDescriptor};
use serde_json::{Map, Value, json};

use super::{comment, conditions, reference};
use crate::rules::MAX_NAME_BYTES;
use crate::rules_of;
use crate::v1::{FieldRules, Format};

const NO_CONTROLS: &str = r"[^\x00-\x1f\x7f-\x9f]*";
const VISIBLE: &str = r"[^\s\x00-\x1f\x7f-\x9f]";
const UUID: &str = "[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}";

pub(super) fn of(service: &ServiceDescriptor) -> Map<String, Value> {
    let (mut sent, mut received) = (BTreeMap::new(), BTreeMap::new());
    for method in service.methods() {
        gather(method.input(), &mut sent);
        gather(method.output(), &mut received);
    }
    let answers = received.iter().map(|(name, message)| (name.clone(), answer(message)));
    let mut schemas: BTreeMap<_, _> = answers.collect();
    schemas.extend(sent.iter().map(|(name, message)| (name.clone(), request(message))));
    let zones = [""].into_iter().chain(chrono_tz::TZ_VARIANTS.iter().map(|zone| zone.name()));
    let zone = json!({"type": "string", "enum": zones.collect::<Value>()});
    schemas.into_iter().chain([("TimeZone".into(), zone)]).collect()
}

/// Adds a message of ours, and those that it holds.
fn gather(message: MessageDescriptor, found: &mut BTreeMap<String, MessageDescriptor>) {
    if message.package_name() == "keepsake.v1" && !message.is_map_entry() {
        let inner = message.fields().filter_map(|field| field.kind().as_message().cloned());
        inner.for_each(|inner| gather(inner, found));
        found.insert(message.name().into(), message);
    }
}

/// An answer has every field that cannot be absent, and may gain more in a later release.
fn answer(message: &MessageDescriptor) -> Value {
    object(message, |field| !field.supports_presence(), |field| shape(field, None))
}

fn request(message: &MessageDescriptor) -> Value {
    let may_be_shared = message.get_field_by_name("project_wide").is_some();
    let is_ruled = |field: &FieldDescriptor| rules_of(field).is_some_and(|rules| rules.required);
    let is_required = |field: &_| is_ruled(field) && !(may_be_shared && field.name() == "user_id");
    let mut schema = object(message, is_required, |field| {
        let rules = rules_of(field).cloned().unwrap_or_default();
        let required = is_required(field);
        let schema = shape(field, Some(&FieldRules { required, ..rules }));
        if required { schema } else { or_null(schema) }
    });
    schema["additionalProperties"] = json!(false);
    let conditions = conditions::of(message);
    if !conditions.is_empty() {
        schema["allOf"] = conditions.into();
    }
    if let Some(user) = message.get_field_by_name("user_id").filter(|_| may_be_shared) {
        let shared = json!({"projectWide": {"const": true}});
        schema["if"] = json!({"properties": shared, "required": ["projectWide"]});
        schema["then"] = json!({"properties": {"userId": {"maxLength": 0}}});
        if is_ruled(&user) {
            let named = json!({"userId": shape(&user, rules_of(&user))});
            schema["else"] = json!({"properties": named, "required": ["userId"]});
        }
    }
    schema
}

fn object(
    message: &MessageDescriptor,
    is_required: impl Fn(&FieldDescriptor) -> bool,
    schema_of: impl Fn(&FieldDescriptor) -> Value,
) -> Value {
    let described = |mut schema: Value, path: &[i32]| {
        let about = comment(&message.parent_file(), path);
        if !about.is_empty() {
            schema["description"] = about.into();
        }
        schema
    };
    let name = |field: &FieldDescriptor| field.json_name().to_owned();
    let properties: Value =
        message.fields().map(|it| (name(&it), described(schema_of(&it), it.path()))).collect();
    let required: Value = message.fields().filter(&is_required).map(|it| name(&it)).collect();
    let schema = json!({"type": "object", "properties": properties, "required": required});
    described(schema, message.path())
}

/// In a request, null is the same as leaving a field out.
fn or_null(mut schema: Value) -> Value {
    if let Some(values) = schema.get_mut("enum").and_then(Value::as_array_mut) {
        values.push(Value::Null);
    }
    match schema.get_mut("type") {
        Some(Value::Array(types)) => types.push(json!("null")),
        Some(only) => *only = json!([only, "null"]),
        None => return json!({"anyOf": [schema, {"type": "null"}]}),
    }
    schema
}

/// A field's schema; in a request, with its `rules`.
fn shape(field: &FieldDescriptor, rules: Option<&FieldRules>) -> Value {
    // Where a field has no presence, an empty value counts as none.
    let may_be_empty = !field.is_list() && !field.supports_presence();
    let (mut schema, most) = match field.kind() {
        Kind::Message(entry) if field.is_map() => {
            let values = single(&entry.map_entry_value_field().kind(), rules, false);
            (json!({"type": "object", "additionalProperties": values}), "maxProperties")
        }
        kind if field.is_list() => {
            (json!({"type": "array", "items": single(&kind, rules, false)}), "maxItems")
        }
        kind => return single(&kind, rules, may_be_empty),
    };
    if let Some(rules) = rules {
        schema[most] = rules.max_items.into();
        if field.is_map() {
            let pattern = format!("^{NO_CONTROLS}$");
            schema["propertyNames"] = json!({"maxLength": MAX_NAME_BYTES, "pattern": pattern});
        } else if rules.required {
            schema["minItems"] = json!(1);
        }
    }
    schema
}

fn single(kind: &Kind, rules: Option<&FieldRules>, may_be_empty: bool) -> Value {
    let least = |rules: &FieldRules| u8::from(rules.required && may_be_empty);
    match (kind, rules) {
        (Kind::Message(it), _) if it.name() == "Timestamp" => {
            json!({"type": "string", "format": "date-time"})
        }
        (Kind::Message(it), _) => reference(it.name()),
        (Kind::Bool, _) => json!({"type": "boolean"}),
        (Kind::String, None) => json!({"type": "string"}),
        (Kind::String, Some(rules)) => string(rules, may_be_empty && !rules.required),
        (Kind::Float | Kind::Double, None) => json!({"type": "number"}),
        (Kind::Float | Kind::Double, Some(rules)) => {
            json!({"type": "number", "minimum": 0, "maximum": rules.max})
        }
        (Kind::Uint32, None) => json!({"type": "integer", "minimum": 0}),
        (Kind::Uint32, Some(rules)) => {
            json!({"type": "integer", "minimum": least(rules), "maximum": rules.max})
        }
        // JSON's numbers lose precision, so these are written as strings, and read as either.
        (Kind::Uint64, None) => json!({"type": "string", "pattern": "^[0-9]+$"}),
        (Kind::Uint64, Some(rules)) => json!({
            "type": ["string", "integer"],
            "pattern": "^[0-9]+$",
            "minimum": least(rules),
            "maximum": u64::MAX,
        }),
        _ => unreachable!("the contract has no field of the kind {kind:?}"),
    }
}

fn string(rules: &FieldRules, may_be_empty: bool) -> Value {
    if !rules.one_of.is_empty() {
        let allowed = rules.one_of.iter().map(String::as_str).chain(may_be_empty.then_some(""));
        return json!({"type": "string", "enum": allowed.collect::<Value>()});
    }
    let pattern = match (rules.format(), rules.required) {
        (Format::TimeZone, _) => return reference("TimeZone"),
        (Format::Uuid, _) if may_be_empty => format!("^({UUID})?$"),
        (Format::Uuid, _) => return json!({"type": "string", "format": "uuid"}),
        (Format::Name, true) => format!("^{NO_CONTROLS}{VISIBLE}{NO_CONTROLS}$"),
        (Format::Name, false) => format!("^{NO_CONTROLS}$"),
        (Format::Unspecified, true) => r"[^\s\x00]".into(),
        (Format::Unspecified, false) => return json!({"type": "string", "maxLength": rules.max}),
    };
    json!({"type": "string", "maxLength": rules.max, "pattern": pattern})
}
