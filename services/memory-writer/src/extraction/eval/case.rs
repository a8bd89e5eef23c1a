//! A case: some known memories, one batch of turns, and what should come of them.

use chrono::{DateTime, NaiveDate, TimeDelta, Utc};
use chrono_tz::Tz;
use keepsake_recall::{Item, Kind, Role};
use serde::{Deserialize, Deserializer};
use uuid::Uuid;

use crate::extraction::prompt::Batch;

/// How long before the turns the known memories were said.
const KNOWN_FOR: TimeDelta = TimeDelta::days(60);

/// Patterns are regular expressions that ignore case. Known memories are numbered from 1, and must
/// stay current unless a list here names them.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub name: String,
    pub category: String,
    #[serde(default = "a_wednesday")]
    time: DateTime<Utc>,
    #[serde(default, deserialize_with = "parsed")]
    zone: Tz,
    #[serde(default)]
    pub(super) known: Vec<String>,
    turns: Vec<Turn>,
    /// Each must be met by a new, current memory.
    #[serde(default)]
    pub(super) keep: Vec<Expected>,
    /// No new, current memory may match this.
    pub(super) never: Option<String>,
    /// There may be no new, current memory at all.
    #[serde(default)]
    pub(super) nothing: bool,
    #[serde(default)]
    pub(super) retire: Vec<usize>,
    #[serde(default)]
    pub(super) withdraw: Vec<usize>,
    /// May stay or be superseded, but not withdrawn.
    #[serde(default)]
    pub(super) either: Vec<usize>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Turn {
    #[serde(deserialize_with = "parsed")]
    role: Role,
    #[serde(default)]
    speaker: String,
    text: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Expected {
    pub says: String,
    #[serde(rename = "type")]
    pub memory_type: Option<String>,
    pub standing: Option<bool>,
    /// As the day of the event, or in the text.
    pub date: Option<NaiveDate>,
    /// The first and last day that are right. Without them it must not expire, unless it is dated.
    pub expires: Option<[NaiveDate; 2]>,
}

fn a_wednesday() -> DateTime<Utc> {
    "2026-03-11T10:00:00Z".parse().expect("it is a time")
}

fn parsed<'de, D: Deserializer<'de>, T: std::str::FromStr>(input: D) -> Result<T, D::Error> {
    let text = String::deserialize(input)?;
    text.parse().map_err(|_| serde::de::Error::custom(format!("{text:?} is not valid here")))
}

impl Case {
    pub(super) fn batch(&self) -> Batch {
        let mut seq = 0;
        let mut item = |text: &str, time, kind| {
            seq += 1;
            Item { seq, ..Item::new(Uuid::from_u128(seq as u128), text.into(), time, kind) }
        };
        let fact = Kind::Memory(Box::default());
        let known = self.known.iter().map(|text| item(text, self.time - KNOWN_FOR, fact.clone()));
        let known = known.collect();
        let turns = self.turns.iter().map(|Turn { role, speaker, text }| {
            let (session, speaker) = (String::new(), speaker.clone());
            let turn = keepsake_recall::Turn { session, role: *role, speaker, outdated: false };
            item(text, self.time, Kind::Turn(turn))
        });
        Batch { known, earlier: Vec::new(), turns: turns.collect(), zone: self.zone }
    }
}
