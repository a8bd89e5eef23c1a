//! What the calls require of a request beyond the rules of its single fields.

use prost_reflect::MessageDescriptor;
use serde_json::{Value, json};

/// Schemas that a request must also meet.
pub(super) fn of(message: &MessageDescriptor) -> Vec<Value> {
    let has = |field| message.get_field_by_name(field).is_some();
    let field = |name: &str, schema: Value| json!({"properties": {name: schema}});
    let mut all = match message.name() {
        "ForgetRequest" | "PreviewForgetRequest" => vec![one_of(["memoryId", "sessionId", "all"])],
        "ExportRequest" => vec![one_of(["userId", "wholeProject"])],
        "CaptureRequest" => vec![
            json!({"if": {"anyOf": [set("targetId"), set("standing")]}, "then": set("action")}),
            json!({"if": set("action"), "then": field("turns", json!({"maxItems": 1}))}),
        ],
        "PutDocumentRequest" => {
            let code = field("format", json!({"enum": ["code", "", null]}));
            vec![json!({"if": set("language"), "then": code})]
        }
        "CreateKeyRequest" => {
            let not_admin = field("access", json!({"not": {"const": "admin"}}));
            vec![json!({"if": set("boundUserId"), "then": not_admin})]
        }
        "EditMemoryRequest" => vec![field("text", json!({"pattern": r"[^\s\x00]"}))],
        "Chunking" => vec![field("size", json!({"anyOf": [{"const": 0}, {"minimum": 100}]}))],
        _ => Vec::new(),
    };
    for group in message.oneofs().filter(|group| !group.is_synthetic()) {
        let names: Vec<_> = group.fields().map(|field| field.json_name().to_owned()).collect();
        all.push(one_of(names.iter().map(String::as_str)));
    }
    if has("private") {
        all.push(json!({"if": set("private"), "then": set("agentId")}));
    }
    if has("template") {
        all.push(field("template", json!({"pattern": r"^$|\{\{memory\}\}"})));
    }
    all
}

fn one_of<'a>(fields: impl IntoIterator<Item = &'a str>) -> Value {
    json!({"oneOf": fields.into_iter().map(set).collect::<Value>()})
}

/// The field is there, and not empty.
fn set(field: &str) -> Value {
    json!({"required": [field], "properties": {field: {"not": {"enum": [null, "", false]}}}})
}
