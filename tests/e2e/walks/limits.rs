//! Every declared limit of every call: at the limit, just over it, and at 100 times.

use keepsake_contract::rules_of;
use keepsake_contract::size::{MAX_REQUEST_BYTES, MAX_REQUEST_VALUES};
use keepsake_tests::prelude::*;
use prost_reflect::{FieldDescriptor, Kind, MessageDescriptor};

use super::access::call;
use super::requests::{OPAQUE, in_list, is_free, is_ours, least, methods, sample};
use super::subject::Subject;
use super::{digests, start};

const MAX_KEY_BYTES: u32 = 256;

#[derive(Clone, Copy, Debug)]
enum Measure {
    Bytes,
    Number,
    Entries,
    KeyBytes,
}

struct Limit {
    /// From the request down to the field.
    path: Vec<FieldDescriptor>,
    measure: Measure,
    max: u64,
}

/// Fails if a string, a list or a map has no limit.
fn limits(message: &MessageDescriptor, above: &[FieldDescriptor]) -> Vec<Limit> {
    let mut found = Vec::new();
    for field in message.fields() {
        let rules = rules_of(&field).cloned().unwrap_or_default();
        let path = [above, std::slice::from_ref(&field)].concat();
        let mut add = |measure, max: u32| {
            assert!(max > 0, "{} declares no limit on its {measure:?}", field.full_name());
            found.push(Limit { path: path.clone(), measure, max: max.into() });
        };
        if field.is_list() || field.is_map() {
            add(Measure::Entries, rules.max_items);
        }
        match field.kind() {
            _ if field.is_map() => {
                add(Measure::KeyBytes, MAX_KEY_BYTES);
                add(Measure::Bytes, rules.max);
            }
            Kind::Message(inner) if is_ours(&inner) => found.extend(limits(&inner, &path)),
            Kind::String if is_free(&field) || rules_of(&field).is_none() => {
                add(Measure::Bytes, rules.max);
            }
            Kind::String => {}
            _ if rules.max > 0 => add(Measure::Number, rules.max),
            _ => {}
        }
    }
    found
}

impl Limit {
    fn field(&self) -> &FieldDescriptor {
        self.path.last().unwrap()
    }

    /// The field as errors name it, less its own index.
    fn name(&self) -> String {
        let above = self.path[..self.path.len() - 1].iter();
        let above =
            above.map(|it| [it.json_name(), if it.is_list() { "[0]." } else { "." }].concat());
        above.collect::<String>() + self.field().json_name()
    }

    fn may_outgrow_a_request(&self, size: u64) -> bool {
        match self.measure {
            // An entry can be several values.
            Measure::Entries => size as usize >= MAX_REQUEST_VALUES / 4,
            Measure::Bytes | Measure::KeyBytes => size as usize >= MAX_REQUEST_BYTES,
            Measure::Number => false,
        }
    }

    /// `request` with the field at `size`. It stops growing at twice what a request may have.
    fn request(&self, mut request: Value, size: u64) -> Value {
        let (field, count) = (self.field(), (size as usize).min(2 * MAX_REQUEST_BYTES));
        let text = || {
            let mut text = sample(field, "").as_str().unwrap().to_owned();
            text += &"a tiny word ".repeat(count / 12 + 1);
            text.truncate(count);
            text
        };
        let entries = 0..count.min(2 * MAX_REQUEST_VALUES);
        let mut slot = &mut request;
        for step in &self.path[..self.path.len() - 1] {
            slot[step.json_name()] = in_list(step, least(step.kind().as_message().unwrap()));
            slot = &mut slot[step.json_name()];
            slot = if step.is_list() { &mut slot[0] } else { slot };
        }
        slot[field.json_name()] = match self.measure {
            Measure::Number => json!(size),
            Measure::KeyBytes => json!({text(): "value"}),
            Measure::Bytes if field.is_map() => json!({"key": text()}),
            Measure::Bytes => in_list(field, json!(text())),
            Measure::Entries if field.is_map() => {
                entries.map(|n| (n.to_string(), "value")).collect()
            }
            Measure::Entries => entries.map(|n| sample(field, &n.to_string())).collect(),
        };
        request
    }
}

#[tokio::test]
async fn every_limit_holds_and_a_refusal_stores_nothing() {
    let (mut stack, _embedder) = start(Setup::default().env("KEEPSAKE_CALL_TIMEOUT", "10m")).await;
    let subject = Subject::fill(&stack, &stack, "Brellowick").await;
    // What is accepted need not be embedded.
    stack.writers.clear();
    let methods = methods();
    let all =
        methods.iter().flat_map(|it| limits(&it.input(), &[]).into_iter().map(move |l| (it, l)));
    let all = Vec::from_iter(all);

    let before = digests(&stack, "project_id", "true").await;
    for (method, limit) in &all {
        for size in [limit.max + 1, limit.max * 100] {
            let request = limit.request(subject.request(method), size);
            let refusal = stack.refused(method.name(), request).await;
            let is_named = match (refusal.reason.as_str(), limit.measure) {
                ("REQUEST_TOO_LARGE", _) => limit.may_outgrow_a_request(size),
                ("FIELD_TOO_LARGE", _) | ("FIELD_INVALID", Measure::Number) => {
                    refusal.field.trim_end_matches("[0]") == limit.name()
                }
                _ => false,
            };
            assert!(is_named, "{} {} at {size}: {refusal:?}", method.name(), limit.name());
        }
    }
    assert_eq!(digests(&stack, "project_id", "true").await, before);

    let mut refused = Vec::new();
    for (method, limit) in &all {
        let mut request = limit.request(subject.request(method), limit.max);
        // The subject's memory is not another user's, and no writer is left to wait for.
        for id in ["memoryIds", "supersedes", "wait"].into_iter().filter(|id| *id != limit.name()) {
            request.as_object_mut().unwrap().remove(id);
        }
        let (status, body) = call(&stack, method, &request).await;
        if status != 200 {
            let error = body.parse::<Value>().unwrap()["error"].take();
            // Made-up names and tokens mean nothing, but have passed the limit.
            let is_made_up = match error["reason"].as_str().unwrap() {
                "NOT_FOUND" | "WRONG_STATE" | "VERSION_MISMATCH" => true,
                "FIELD_INVALID" => {
                    OPAQUE
                        .iter()
                        .chain(&["language", "chunking.overlap"])
                        .any(|it| error["field"] == *it)
                        || ["Forget", "PreviewForget", "EraseProject", "Import"]
                            .contains(&method.name())
                }
                "REQUEST_TOO_LARGE" => limit.may_outgrow_a_request(limit.max),
                // A document's labels have a further limit together.
                "FIELD_TOO_LARGE" => error["message"].to_string().contains("bytes in all"),
                _ => false,
            };
            if !is_made_up {
                refused.push(format!("{} {}: {error}", method.name(), limit.name()));
            }
        }
    }
    assert!(refused.is_empty(), "refused at the limit: {refused:#?}");
    println!("{} limits of {} calls", all.len(), methods.len());
}
