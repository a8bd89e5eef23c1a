//! Makes a turn or a memory of a row, with an id that is the same each time the row is read.

use anyhow::{Context, Result, bail, ensure};
use chrono::{DateTime, Utc};
use keepsake_contract::time::to_wire;
use keepsake_contract::v1::record::Body;
use keepsake_contract::v1::{MemoryRecord, Record, TurnRecord};
use serde_json::Value;
use sha2::{Digest, Sha256};
use uuid::Uuid;

use super::fields::{Field, Row};
use super::messages::text_of_blocks;
use super::text::normalised;
use super::{Finding, Kind, NO_USER, Reader};
use crate::dates::cut;

/// As for Remember.
const MAX_MEMORY_BYTES: usize = 16 << 10;
/// Past this, the count of repeated turns starts anew.
const REPEATS_REMEMBERED: usize = 400_000;

pub fn id_of(parts: &[&str]) -> Uuid {
    let add = |hash: Sha256, part: &&str| hash.chain_update(part).chain_update([0]);
    let hash = parts.iter().fold(Sha256::new(), add).finalize();
    uuid::Builder::from_custom_bytes(std::array::from_fn(|at| hash[at])).into_uuid()
}

/// `system` stands for all that instructs the model.
pub fn role_named(name: &str) -> Option<&'static str> {
    Some(match &*name.to_lowercase() {
        "user" | "human" | "customer" | "me" | "you" => "user",
        "assistant" | "ai" | "bot" | "agent" | "model" | "gpt" | "chatgpt" => "assistant",
        "tool" | "function" => "tool",
        "system" | "developer" => "system",
        _ => return None,
    })
}

impl Reader<'_> {
    pub fn row(&mut self, place: &str, row: &Row) -> Result<()> {
        let owned = match row.text(Field::User) {
            Ok(user) => self.owned(place, &user)?,
            Err(cause) => return self.skip(place, cause),
        };
        let body = self.body(row).and_then(|body| Ok((body, owned.context(NO_USER)?)));
        match body {
            Ok((Ok((source, body)), owned)) => {
                let (source_id, body) = (source.to_string(), Some(body));
                self.emit(place, Record { source_id, body, ..owned })
            }
            Ok((Err(omitted), _)) => self.found(place, Finding::Omitted(omitted)),
            Err(cause) => self.skip(place, format_args!("{cause:#}")),
        }
    }

    /// The row's source id and body, or why such rows are left out.
    fn body(&mut self, row: &Row) -> Result<Result<(Uuid, Body), &'static str>> {
        // Such a column holds a flag or a time.
        if row.flag(Field::Deleted).unwrap_or(true) {
            return Ok(Err("rows marked as deleted"));
        }
        let text = match row.get(Field::Text) {
            Some(Value::Array(blocks)) => text_of_blocks(blocks),
            _ => row.text(Field::Text)?,
        };
        // Text copied from a web page has no-break spaces.
        let text = normalised(&text).replace('\0', "").replace('\u{a0}', " ").trim().to_owned();
        ensure!(
            !text.is_empty(),
            "it has no text; if that has another name, pass --column text=NAME"
        );

        let (role, speaker) = (row.text(Field::Role)?, row.text(Field::Speaker)?);
        let implied = role_named(&speaker).or(role_named(&row.text(Field::Type)?));
        let is_said = !role.is_empty() || !speaker.is_empty() || implied.is_some();
        let is_turn = is_said && !row.is_named_a_memory();
        if !self.options.kind.map_or(is_turn, |kind| kind == Kind::Turns) {
            return self.memory(row, text).map(Ok);
        }
        let role = match role_named(&role) {
            None if !role.is_empty() => {
                bail!("the role {:?} is not user, assistant or tool", cut(&role))
            }
            named => named.or(implied).unwrap_or("user"),
        };
        if role == "system" {
            return Ok(Err("system messages"));
        }
        ensure!(!self.options.project_wide, "a turn needs a user, so it cannot be --project-wide");
        let speaker = if role_named(&speaker).is_some() { String::new() } else { speaker };
        self.turn(row, TurnRecord { text, role: role.into(), speaker, ..Default::default() })
            .map(Ok)
    }

    fn turn(&mut self, row: &Row, said: TurnRecord) -> Result<(Uuid, Body)> {
        let (time, id) = (self.time_said(row)?, row.text(Field::Id)?);
        let session_id = match (row.text(Field::Session)?, time) {
            (session, _) if !session.is_empty() => session,
            (_, Some(time)) => format!("imported-{}", time.format("%F")),
            (_, None) => "imported".into(),
        };
        let source = if is_unique(&id) {
            id_of(&[&session_id, &id])
        } else {
            // Someone may well say "yes" twice, in a file that has no times.
            let all = id_of(&[&session_id, &said.role, &said.speaker, &stamp(time), &said.text]);
            let all = all.to_string();
            if self.repeats.len() == REPEATS_REMEMBERED {
                self.repeats.clear();
            }
            let whose = id_of(&[&all, &row.text(Field::User)?]).as_u64_pair().1;
            let count = self.repeats.entry(whose).or_default();
            *count += 1;
            id_of(&[&all, &count.to_string()])
        };
        let turn = TurnRecord {
            id: source.to_string(),
            said_at: Some(to_wire(self.or_file_time(time))),
            agent_id: row.text(Field::Agent)?,
            private: row.flag(Field::Private)?,
            tags: row.list(Field::Tags)?,
            metadata: row.metadata()?,
            session_id,
            external_id: id,
            awaits_extraction: true,
            ..said
        };
        Ok((source, Body::Turn(turn)))
    }

    fn memory(&mut self, row: &Row, text: String) -> Result<(Uuid, Body)> {
        let bytes = text.len();
        ensure!(
            bytes <= MAX_MEMORY_BYTES,
            "it has {bytes} bytes; a memory may have {MAX_MEMORY_BYTES}"
        );
        let (created, updated) = (self.time_said(row)?, self.time(row, Field::Updated)?);
        let (time, last_said) = (created.or(updated), created.max(updated));
        let (id, key) = (row.text(Field::Id)?, row.text(Field::Key)?);
        let (agent_id, private) = (row.text(Field::Agent)?, row.flag(Field::Private)?);

        let mut metadata = row.metadata()?;
        let memory_type = match &*row.text(Field::Type)?.to_lowercase() {
            known @ ("" | "semantic" | "episodic" | "procedural") => known.to_owned(),
            "procedural_memory" => "procedural".into(),
            other => {
                metadata.insert("type".into(), other.into());
                String::new()
            }
        };
        let kept = [
            (Field::Id, "source_id"),
            (Field::Session, "session_id"),
            (Field::Run, "run_id"),
            (Field::App, "app_id"),
            (Field::Actor, "actor_id"),
        ];
        for (field, name) in kept.into_iter().filter(|&(field, _)| row.get(field).is_some()) {
            metadata.entry(name.into()).or_insert(row.text(field)?);
        }
        let (mut tags, mut categories) = (row.list(Field::Tags)?, row.list(Field::Category)?);
        tags.extend(categories.split_off(categories.len().min(1)));
        let importance = match &*row.text(Field::Importance)?.replace(',', ".") {
            "" => None,
            number => Some(number.parse().ok().context("importance must be from 0 to 1")?),
        };

        // A fact is the same whenever it was said, unless it is an event or can be replaced.
        let is_event = memory_type == "episodic";
        let when = stamp(time.filter(|_| is_event || !key.is_empty()));
        let audience = if private { &*agent_id } else { "" };
        let source =
            if is_unique(&id) { id_of(&[&id]) } else { id_of(&[&text, &key, audience, &when]) };
        let origin = match role_named(&row.text(Field::Role)?) {
            // What the backend states, nothing said later in chat can replace.
            _ if !key.is_empty() => "backend",
            Some(role @ ("assistant" | "tool")) => role,
            _ => "user",
        };
        let zone = self.options.time_zone.unwrap_or_default();
        let day = time.filter(|_| is_event).map(|time| time.with_timezone(&zone).date_naive());
        let memory = MemoryRecord {
            id: id_of(&[&source.to_string(), &text, &stamp(last_said)]).to_string(),
            said_at: Some(to_wire(self.or_file_time(time))),
            affirmed_at: last_said.map(to_wire),
            expires_at: self.time(row, Field::Expires)?.map(to_wire),
            occurred_on: day.map(|day| day.to_string()).unwrap_or_default(),
            origin: origin.into(),
            category: categories.pop().unwrap_or_default(),
            standing: row.flag(Field::Standing)?,
            pinned: row.flag(Field::Pinned)?,
            text,
            key,
            agent_id,
            private,
            memory_type,
            importance,
            tags,
            metadata,
            ..MemoryRecord::default()
        };
        Ok((source, Body::Memory(memory)))
    }

    /// A spreadsheet may have the day in one column, and the time of day in another.
    fn time_said(&mut self, row: &Row) -> Result<Option<DateTime<Utc>>> {
        let (day, time) = (row.text(Field::Date)?, row.text(Field::Time)?);
        match time.find(':') {
            Some(1..=2) if !day.is_empty() => self.dates.read(&format!("{day} {time}")).map(Some),
            _ => self.time(row, if time.is_empty() { Field::Date } else { Field::Time }),
        }
    }

    fn time(&mut self, row: &Row, field: Field) -> Result<Option<DateTime<Utc>>> {
        match &*row.text(field)? {
            "" => Ok(None),
            text => self.dates.read(text).map(Some).with_context(|| field.name()),
        }
    }

    fn or_file_time(&mut self, time: Option<DateTime<Utc>>) -> DateTime<Utc> {
        self.undated += u64::from(time.is_none());
        time.unwrap_or(self.file_time)
    }
}

/// Only such an id is trusted to name one row in every file: two files may both have a row 1.
fn is_unique(id: &str) -> bool {
    Uuid::try_parse(id).is_ok_and(|id| !id.is_nil())
}

fn stamp(time: Option<DateTime<Utc>>) -> String {
    time.map(|time| time.timestamp_micros().to_string()).unwrap_or_default()
}
