//! A JSON schema, within the subset that Claude can hold an answer to.

use serde_json::{Map, Value, json};

const KEPT: &[&str] = &[
    "$ref",
    "additionalProperties",
    "const",
    "description",
    "enum",
    "format",
    "pattern",
    "required",
    "title",
    "type",
];

/// A constraint outside the subset moves to the description, where the model still reads it.
pub(super) fn supported(schema: &Value) -> Value {
    let Some(keywords) = schema.as_object() else { return schema.clone() };
    let (mut kept, mut moved) = (Map::new(), Map::new());
    for (keyword, value) in keywords {
        let value = match (keyword.as_str(), value) {
            ("$schema" | "$id", _) => continue,
            ("properties" | "$defs" | "definitions", Value::Object(named)) => {
                named.iter().map(|(name, schema)| (name, supported(schema))).collect()
            }
            ("anyOf" | "allOf" | "oneOf", Value::Array(all)) => all.iter().map(supported).collect(),
            ("items", _) => supported(value),
            ("minItems", _) if value.as_u64() <= Some(1) => value.clone(),
            (keyword, _) if KEPT.contains(&keyword) => value.clone(),
            _ => {
                moved.insert(keyword.clone(), value.clone());
                continue;
            }
        };
        kept.insert(keyword.replace("oneOf", "anyOf"), value);
    }
    if kept.contains_key("properties") {
        kept.insert("additionalProperties".into(), json!(false));
    }
    if !moved.is_empty() {
        let said = schema["description"].as_str().unwrap_or_default();
        kept.insert("description".into(), json!(format!("{said} {}", json!(moved)).trim()));
    }
    kept.into()
}
