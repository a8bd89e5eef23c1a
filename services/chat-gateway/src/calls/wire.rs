//! Between the contract's messages and the program's types.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use keepsake_contract::time::{from_wire, to_wire};
use keepsake_contract::{Reason, v1};
use keepsake_recall::{Filter, Hit, Item, Kind};
use keepsake_store::Labels;
use keepsake_store::memories::Record;
use uuid::Uuid;

use crate::error::Result;

/// Proto3 has no null: an empty string is an absent one.
pub fn some(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_owned())
}

/// A field that the contract has checked to hold an id.
pub fn id(text: &str) -> Uuid {
    text.parse().unwrap_or_default()
}

pub fn or_default(number: u32, default: u32) -> u32 {
    if number == 0 { default } else { number }
}

pub fn text_of(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

pub fn strings(ids: &[Uuid]) -> Vec<String> {
    ids.iter().map(Uuid::to_string).collect()
}

pub fn time(time: impl Into<Option<DateTime<Utc>>>) -> Option<prost_types::Timestamp> {
    time.into().map(to_wire)
}

pub fn labels(
    agent: &str,
    private: bool,
    tags: Vec<String>,
    metadata: BTreeMap<String, String>,
) -> Result<Labels> {
    if private && agent.is_empty() {
        return Err(Reason::FieldMissing.in_field("agentId", "is required with private").into());
    }
    Ok(Labels { agent: some(agent), private, tags, metadata })
}

/// `asker` is the agent whose private items may pass.
pub fn filter(filter: Option<v1::Filter>, asker: &str) -> Filter {
    let filter = filter.unwrap_or_default();
    Filter {
        agent: some(asker),
        by_agent: some(&filter.agent_id),
        kinds: filter.kinds,
        memory_types: filter.types.iter().filter_map(|name| name.parse().ok()).collect(),
        categories: filter.categories,
        tags: filter.tags,
        metadata: filter.metadata,
        after: from_wire(filter.after),
        before: from_wire(filter.before),
        ..Filter::default()
    }
}

pub fn item(item: Item) -> v1::Item {
    let common = v1::Item {
        id: item.id.to_string(),
        kind: item.kind.name().into(),
        text: item.text,
        time: time(item.time),
        external_id: item.external_id.unwrap_or_default(),
        agent_id: item.agent.unwrap_or_default(),
        tags: item.tags,
        metadata: item.metadata,
        ..v1::Item::default()
    };
    match item.kind {
        Kind::Turn(turn) => v1::Item {
            session_id: turn.session,
            role: <&str>::from(turn.role).into(),
            speaker: turn.speaker,
            outdated: turn.outdated,
            ..common
        },
        Kind::Memory(memory) => v1::Item {
            standing: memory.standing,
            conflicts_with: text_of(memory.conflicts_with),
            ..common
        },
        Kind::Chunk(chunk) => v1::Item {
            document_id: chunk.document_id,
            title: chunk.title,
            headings: chunk.headings,
            ..common
        },
    }
}

pub fn hit(hit: Hit, explain: bool) -> v1::Item {
    let quote = &hit.item.text[hit.quote];
    let signals = hit.signals.into_iter().filter(|_| explain);
    v1::Item {
        quote: if quote.len() < hit.item.text.trim().len() { quote.into() } else { String::new() },
        score: hit.score,
        outdated: hit.outdated,
        signals: signals.map(|(name, share)| (name.into(), share)).collect(),
        ..item(hit.item)
    }
}

pub fn memory(record: Record) -> v1::Memory {
    let (memory, item) = (record.memory().clone(), record.item);
    v1::Memory {
        id: item.id.to_string(),
        text: item.text,
        r#type: <&str>::from(memory.memory_type).into(),
        importance: memory.importance,
        category: memory.category,
        origin: <&str>::from(memory.origin).into(),
        standing: memory.standing,
        pinned: memory.pinned,
        key: record.key.unwrap_or_default(),
        state: <&str>::from(record.state).into(),
        agent_id: item.agent.unwrap_or_default(),
        private: item.private,
        tags: item.tags,
        metadata: item.metadata,
        time: time(item.time),
        recorded_at: time(record.recorded_at),
        occurred_on: text_of(memory.occurred_on),
        expires_at: time(memory.expires_at),
        superseded_at: time(memory.superseded_at),
        superseded_by: text_of(memory.superseded_by),
        conflicts_with: text_of(memory.conflicts_with),
        uses: record.uses.cast_unsigned(),
        last_used_at: time(record.last_used_at),
        etag: record.version.to_string(),
    }
}
