//! The records of an export: as lines of a file, and as rows of the store.

use chrono::{Datelike, NaiveDate};
use prost_reflect::{DeserializeOptions, DynamicMessage, ReflectMessage, SerializeOptions};
use serde_json::{Value, json};

use crate::v1::record::Body;
use crate::v1::{
    DocumentRecord, HeaderRecord, MemoryRecord, PassageRecord, Record, StateRecord, TurnRecord,
};
use crate::{Fault, Reason};

/// Rises when an older Keepsake could not import an export without loss.
pub const FORMAT_VERSION: u32 = 1;
/// Leaves room for every write to come, also in a reader whose numbers are doubles.
const MAX_STATE_VERSION: u64 = 1 << 52;

pub fn header() -> Record {
    let header = HeaderRecord { format: "keepsake".into(), version: FORMAT_VERSION };
    Record { body: Some(Body::Header(header)), ..Record::default() }
}

/// The same record always gives the same line, which has no line break.
pub fn to_line(record: &Record) -> String {
    // By way of text, since a value would show an f32 with the digits of an f64.
    let line = serde_json::to_string(&record.transcode_to_dynamic()).expect("it has a JSON form");
    let mut line: Value = line.parse().expect("it was just written");
    let bodies = line.as_object_mut().into_iter().flat_map(|members| members.values_mut());
    bodies.filter_map(|body| body.get_mut("metadata")).for_each(Value::sort_all_objects);
    line.to_string()
}

/// Reads a line and checks all that can be told from it alone.
pub fn from_line(line: &[u8]) -> Result<Record, Fault> {
    let message = crate::json::decode(Record::default().descriptor(), line)?;
    let mut record = message.transcode_to().expect("it was read as this type");
    crate::check(&mut record)?;
    check_body(&record).map(|()| record)
}

/// What the limits of single fields cannot say.
pub fn check_body(record: &Record) -> Result<(), Fault> {
    let flaw = match &record.body {
        None => Some(("body", "is missing: there is no turn, memory or other kind of record")),
        Some(Body::Header(header)) if header.version > FORMAT_VERSION => {
            Some(("header.version", "is of a newer Keepsake; upgrade this one to import it"))
        }
        Some(
            Body::Turn(TurnRecord { private: true, agent_id, .. })
            | Body::Memory(MemoryRecord { private: true, agent_id, .. })
            | Body::Document(DocumentRecord { private: true, agent_id, .. })
            | Body::Passage(PassageRecord { private: true, agent_id, .. }),
        ) if agent_id.is_empty() => Some(("agentId", "is required with private")),
        Some(Body::Document(DocumentRecord { chunking: Some(how), .. }))
            if how.size < 100 || how.overlap > how.size / 2 =>
        {
            Some(("document.chunking", "needs a size of 100 or more, and twice the overlap"))
        }
        Some(Body::Passage(passage)) if passage.section_start > passage.section_end => {
            Some(("passage.sectionEnd", "may not lie before sectionStart"))
        }
        Some(Body::Memory(memory)) => memory_flaw(memory),
        Some(Body::State(state)) => state_flaw(state),
        Some(_) => None,
    };
    flaw.map_or(Ok(()), |(field, complaint)| Err(Reason::FieldInvalid.in_field(field, complaint)))
}

type Flaw = Option<(&'static str, &'static str)>;

fn memory_flaw(memory: &MemoryRecord) -> Flaw {
    let day = &memory.occurred_on;
    let is_day = |date: NaiveDate| date.year() > 0 && date.to_string() == *day;
    let id = |text: &str| uuid::Uuid::try_parse(text).ok();
    if !day.is_empty() && !day.parse().is_ok_and(is_day) {
        Some(("memory.occurredOn", "must be a day, as YYYY-MM-DD"))
    } else if !memory.superseded_by.is_empty() && memory.superseded_at.is_none() {
        Some(("memory.supersededAt", "is required with supersededBy"))
    } else if id(&memory.conflicts_with) == id(&memory.id) {
        Some(("memory.conflictsWith", "must be another memory"))
    } else {
        None
    }
}

fn state_flaw(state: &StateRecord) -> Flaw {
    let versions = state.versions.iter().map(|entry| entry.version);
    let rising = versions.chain([MAX_STATE_VERSION]).is_sorted_by(|a, b| a < b);
    (!rising).then_some(("state.versions", "must rise, and stay below 2^52"))
}

/// A row of the store as a record. Columns that the record has no field for are left out.
pub fn from_row(user: &str, kind: &str, members: Value) -> serde_json::Result<Record> {
    let mut row = json!({"user_id": user, "project_wide": user.is_empty()});
    row[kind] = members;
    let options = DeserializeOptions::new().deny_unknown_fields(false);
    let descriptor = Record::default().descriptor();
    let message = DynamicMessage::deserialize_with_options(descriptor, row, &options)?;
    Ok(message.transcode_to().expect("it was read as this type"))
}

/// The kind of a record that has a body, and that body's members, less those not set.
pub fn to_row(record: &Record) -> (String, Value) {
    let mut body = Record { body: record.body.clone(), ..Record::default() }.transcode_to_dynamic();
    keep_microseconds(&mut body);
    let options = SerializeOptions::new().use_proto_field_name(true);
    let row = body.serialize_with_options(serde_json::value::Serializer, &options);
    let Ok(Value::Object(row)) = row else { unreachable!("a checked record has a JSON form") };
    row.into_iter().next().unwrap_or_default()
}

/// PostgreSQL would round a finer time, and the very last of them out of the year 9999.
fn keep_microseconds(message: &mut DynamicMessage) {
    use prost_reflect::Value::{I32, List, Message};
    for (field, value) in message.fields_mut() {
        match value {
            I32(nanos) if field.name() == "nanos" => *nanos -= *nanos % 1000,
            Message(inner) => keep_microseconds(inner),
            List(values) => {
                values.iter_mut().filter_map(|v| v.as_message_mut()).for_each(keep_microseconds);
            }
            _ => {}
        }
    }
}
