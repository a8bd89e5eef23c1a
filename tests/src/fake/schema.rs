//! The subsets of JSON Schema that providers accept for structured output.

use serde_json::Value;

use super::server::{Checked, items, require};

const KEYWORDS: &[&str] = &[
    "$defs",
    "$ref",
    "$schema",
    "additionalProperties",
    "anyOf",
    "const",
    "description",
    "enum",
    "format",
    "items",
    "minItems",
    "pattern",
    "properties",
    "required",
    "title",
    "type",
];
/// Only a recursive schema goes deeper.
const MAX_DEPTH: usize = 20;

/// Refuses what Anthropic does. With `all_required`, also what OpenAI's strict mode does.
pub(super) fn check(schema: &Value, all_required: bool) -> Checked {
    visit(schema, schema, all_required, 0).map_err(|mut refusal| {
        // A service logs no word of a refusal, so this is the only place to learn its cause.
        eprintln!("the fake provider refused a schema: {}", refusal.message);
        let field = if all_required { "response_format" } else { "output_config.format" };
        refusal.message = format!("{field}: {}", refusal.message);
        refusal
    })
}

fn visit(root: &Value, schema: &Value, all_required: bool, depth: usize) -> Checked {
    require(depth < MAX_DEPTH, "recursive schemas are not supported")?;
    require(schema.is_object(), "a schema must be an object")?;
    for (keyword, _) in fields(schema) {
        require(KEYWORDS.contains(&keyword.as_str()), format!("{keyword} is not supported"))?;
    }
    require(schema["minItems"].as_u64() <= Some(1), "minItems above 1 is not supported")?;
    if schema["type"] == "object" || items(&schema["type"]).contains(&"object".into()) {
        require(schema["additionalProperties"] == false, "additionalProperties must be false")?;
    }
    for (name, _) in fields(&schema["properties"]).filter(|_| all_required) {
        let required = items(&schema["required"]).iter().any(|it| it == name);
        require(required, format!("{name} must be required"))?;
    }

    let target = schema["$ref"].as_str().map(|path| root.pointer(path.trim_start_matches('#')));
    fields(&schema["properties"])
        .map(|(_, property)| property)
        .chain(items(&schema["anyOf"]))
        .chain(schema.get("items"))
        .chain(target.map(|target| target.unwrap_or(&Value::Null)))
        .try_for_each(|child| visit(root, child, all_required, depth + 1))
}

fn fields(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}
